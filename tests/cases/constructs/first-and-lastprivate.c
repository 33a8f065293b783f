/* Clauses that must go to the right half of a combined directive, under default(none). */
#include <stdio.h>
int main(void) {
    int n = 40, both = 5, last = 0, step = 0, scratch, h[4] = {0}, sum = 0, chunk = 3;
#pragma omp parallel for default(none) shared(n) firstprivate(both, chunk) lastprivate(both, last) private(scratch) reduction(+:h[0:4]) schedule(static, chunk) /* expect: omp-parallel-for*T */
    for (int i = 0; i < n; i++) {
        scratch = i % 4;
        h[scratch]++;
        if (i == n - 1) both += 100;
        last = i;
    }
#pragma omp parallel for simd default(none) shared(n) linear(step:2) reduction(+:sum) /* expect: omp-parallel-for-simd*T */
    for (int i = 0; i < n; i++) { sum += step; step += 2; }
    printf("%d %d %d %d %d\n", both, last, h[3], step, sum);
    return both != 105 || last != 39 || h[3] != 10 || step != 80 || sum != 1560;
}
