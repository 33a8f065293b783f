/* A file that ends in its last brace, with a splice inside a directive's words. */
#include <stdio.h>
int main(void) {
    int sum = 0;
#  pragma /* a comment
    */ omp parallel \
       for reduction( + : sum ) // more
    for (int i = 0; i < 100; i++) sum += i; /* expect: loop*1 */
    printf("%d %d\n", sum, __LINE__);
    return 0; }