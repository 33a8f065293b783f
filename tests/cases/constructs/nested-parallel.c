/* A team inside a team. */
#include <omp.h>
#include <stdio.h>
int main(void) {
    int count = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) /* expect: omp-parallel*2 */
#pragma omp parallel for num_threads(2) /* expect: omp-parallel-for*4 */
    for (int i = 0; i < 50; i++) {
#pragma omp atomic /* expect: omp-atomic*100 */
        count++;
    }
    printf("%d\n", count);
    return count != 100;
}
