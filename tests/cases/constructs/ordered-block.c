/* An ordered block keeps its order. */
#include <stdio.h>
int main(void) {
#pragma omp parallel for ordered schedule(dynamic) /* expect: omp-parallel-for*T */
    for (int i = 0; i < 12; i++) {
#pragma omp ordered /* expect: omp-ordered*12 omp-ordered-wait*12 */
        printf("%d\n", i);
    }
    return 0;
}
