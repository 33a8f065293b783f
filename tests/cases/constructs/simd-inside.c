/* Nothing is probed in a simd loop, or in what it calls. */
#include <stdio.h>
static int steps(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += i; /* expect: !loop */
    return sum;
}
int main(void) {
    int sum = 0, hits = 0;
#pragma omp simd reduction(+:sum) /* expect: omp-simd*1 */
    for (int i = 0; i < 64; i++) { /* expect: loop*1 */
        sum += steps(i);
#pragma omp atomic /* expect: !omp-atomic */
        hits++;
    }
#pragma omp parallel
#pragma omp for simd reduction(+:sum) /* expect: omp-for-simd*T omp-implicit-barrier*T */
    for (int i = 0; i < 64; i++) sum += i;
    printf("%d %d\n", sum, hits);
    return hits != 64;
}
