/* flags: -std=c2x */
/* Attributes, labels and a floating-point pragma next to loops. */
#include <stdio.h>
static double mean([[maybe_unused]] int unused, int n) {
    double sum = 0;
    switch (n > 0) {
    case 1:
        for (int i = 0; i < n; i++) sum += i; /* expect: loop*1 */
        [[fallthrough]];
    default:
        do sum /= 2; while (sum > n); /* expect: loop*1 */
    }
    return sum;
}
int main(void) {
    printf("%g\n", mean(0, 100));
    return 0;
}
