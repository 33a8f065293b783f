/* The combined forms of taskloop. */
#include <stdio.h>
int main(void) {
    int a[64], b[64], sum = 0;
#pragma omp parallel master taskloop grainsize(4) shared(a) /* expect: omp-parallel-master-taskloop*T */
    for (int i = 0; i < 64; i++) a[i] = i;
#pragma omp parallel
#pragma omp masked taskloop simd num_tasks(3) /* expect: omp-masked-taskloop-simd*T */
    for (int i = 0; i < 64; i++) b[i] = 2 * a[i];
#pragma omp parallel masked taskloop reduction(+:sum) /* expect: omp-parallel-masked-taskloop*T */
    for (int i = 0; i < 64; i++) sum += b[i];
    printf("%d\n", sum);
    return sum != 4032;
}
