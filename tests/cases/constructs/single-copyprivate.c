/* copyprivate needs the construct's own barrier, and nowait has none. */
#include <stdio.h>
int main(void) {
    int wrong = 0, once = 0;
#pragma omp parallel reduction(+:wrong)
    {
        int value = 0;
#pragma omp single copyprivate(value) /* expect: omp-single*T !omp-implicit-barrier */
        value = 42;
        wrong += value != 42;
#pragma omp single nowait /* expect: omp-single*T !omp-implicit-barrier */
        once++;
    }
    printf("%d %d\n", wrong, once);
    return wrong || once != 1;
}
