/* A scan, which must stand directly in its loop. */
#include <stdio.h>
int main(void) {
    int sum = 0, out[64];
#pragma omp parallel for reduction(inscan, +:sum) /* expect: omp-parallel-for */
    for (int i = 0; i < 64; i++) {
        sum += i;
#pragma omp scan inclusive(sum)
        out[i] = sum;
    }
    printf("%d %d\n", out[10], out[63]);
    return out[10] != 55 || out[63] != 2016;
}
