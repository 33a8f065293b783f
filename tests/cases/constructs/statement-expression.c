/* Loops in statement expressions, with empty bodies, and one after another on a line. */
#include <stdio.h>
int main(int argc, char **argv) {
    int n = 99 + argc, k = 0;
    (void)argv;
    int sum = __extension__({ int s = 0; for (int i = 0; i < n; i++) s += i; s; }); /* expect: loop*1 */
    while (k++ < n) {}for (; k > 0; k--);do k++; while (k < n); /* expect: loop*3 */
    printf("%d %d\n", sum, k);
    return 0;
}
