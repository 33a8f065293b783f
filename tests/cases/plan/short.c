#include <math.h>
#include <stdio.h>

#define N 20000

static double a[N], b[N], c[N], total[1];

static void relax(void) {
    for (int i = 0; i < N; i++) /* first */
        b[i] = exp(a[i]);
    for (int i = 0; i < N; i++) /* second */
        c[i] = sin(b[i]);
    for (int i = 0; i < N; i++) /* third */
        a[i] = cos(c[i]);
    for (int i = 0; i < 64; i++) /* edge */
        a[i] = b[N - 1 - i];
}

int main(void) {
    for (int t = 0; t < 1000; t++) /* time */
        for (int sweep = 0; sweep < 10; sweep++)
            relax();
    printf("%g\n", a[100]);
    return 0;
}
