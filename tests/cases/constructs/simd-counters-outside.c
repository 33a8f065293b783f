/* A simd loop's counters get their last values, though default(none) lists them nowhere. */
#include <stdio.h>
int main(void) {
    int a[8][8], i, j, k;
#pragma omp parallel for simd default(none) shared(a) collapse(2) /* expect: omp-parallel-for-simd*T */
    for (i = 0; i < 8; i++)
        for (j = 0; j < 8; j++) a[i][j] = i + j;
#pragma omp parallel for simd default(none) shared(a) /* expect: omp-parallel-for-simd*T */
    for (k = 0; k < 7; k++) a[0][k] = 0;
    printf("%d %d %d %d\n", a[7][7], i, j, k);
    return 0;
}
