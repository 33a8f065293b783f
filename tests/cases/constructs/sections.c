/* Sections, with a first one that has no directive, and the combined form. */
#include <stdio.h>
int main(void) {
    int a = 0, b = 0, c = 0, last = 0;
#pragma omp parallel /* expect: omp-parallel */
    {
#pragma omp sections lastprivate(last) /* expect: omp-sections omp-implicit-barrier */
        {
            a = 1; /* expect: omp-section*1 */
#pragma omp section /* expect: omp-section*1 */
            { b = 2; last = 7; }
        }
    }
#pragma omp parallel sections reduction(+:c) /* expect: omp-parallel-sections*T */
    {
#pragma omp section /* expect: omp-section*1 */
        c += 3;
#ifdef _OPENMP
#pragma omp section /* expect: omp-section*1 */
#endif
        if (a) c += 4;
    }
    printf("%d %d %d %d\n", a, b, c, last);
    return a + b + c + last != 17;
}
