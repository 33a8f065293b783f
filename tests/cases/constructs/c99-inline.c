/* flags: -std=c99 -pedantic-errors */
/* An inline function with external linkage may have no static variable. */
#include <stdio.h>
inline int total(int n) {
    int sum = 0;
#pragma omp parallel default(none) shared(n, sum) /* expect: omp-parallel*T */
#pragma omp for reduction(+:sum) /* expect: omp-for*T */
    for (int i = 0; i < n; i++) sum += i; /* expect: loop*T */
    return sum;
}
extern inline int total(int n);
int main(void) {
    printf("%d\n", total(100));
    return 0;
}
