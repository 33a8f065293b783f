/* A parallel region whose braces exist only with OpenMP. */
#include <stdio.h>
int main(void) {
    int sum = 0;
#ifdef _OPENMP
#pragma omp parallel reduction(+:sum) /* expect: omp-parallel*T */
    {
#pragma omp for nowait /* expect: omp-for*T */
#endif
        for (int i = 0; i < 100; i++) sum += i; /* expect: loop*T */
#ifdef _OPENMP
    }
#endif
    printf("%d\n", sum);
    return sum != 4950;
}
