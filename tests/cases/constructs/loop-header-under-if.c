/* A loop whose header, or whose body, is chosen by the preprocessor. */
#include <stdio.h>
int main(void) {
    int i, sum = 0;
#ifdef _OPENMP
#pragma omp parallel for reduction(+:sum) /* expect: omp-parallel-for*T */
    for (i = 0; i < 100; i++) { /* expect: loop*1 */
#else
    for (i = 99; i >= 0; i--) {
#endif
        sum += i;
    }
    for (i = 0; i < 100; i++) /* expect: loop*1 */
#if 1
        sum += 2;
#else
        sum += 3;
#endif
#ifdef _OPENMP
    int extra = 1;
#pragma omp parallel for reduction(+:sum) /* expect: omp-parallel-for*T */
#endif
    for (i = 0; i < 100; i++) sum++; /* expect: loop*1 */
    printf("%d %d\n", sum + extra, __LINE__);
    return sum != 5250;
}
