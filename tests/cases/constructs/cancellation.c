/* Constructs that may be cancelled keep their own barriers. */
#include <stdio.h>
int main(void) {
    int found = -1;
#pragma omp parallel /* expect: omp-parallel*T */
    {
#pragma omp for /* expect: omp-for*T !omp-implicit-barrier */
        for (int i = 0; i < 1000; i++) {
            if (i == 77) {
                found = i;
#pragma omp cancel for
            }
#pragma omp cancellation point for
        }
#pragma omp cancel parallel if(found < 0)
    }
#pragma omp parallel for /* expect: omp-parallel-for */
    for (int i = 0; i < 1000; i++) {
        if (i == 2000) {
#pragma omp cancel for
        }
    }
    printf("%d\n", found);
    return found != 77;
}
