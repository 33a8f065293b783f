/* A task reduction, and the wait at the end of its group. */
#include <stdio.h>
int main(void) {
    int sum = 0;
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup task_reduction(+:sum) /* expect: omp-taskgroup*1 omp-taskwait*1 */
    for (int i = 0; i < 40; i++) { /* expect: loop*1 */
#pragma omp task in_reduction(+:sum) /* expect: omp-task*40 */
        sum += i;
#pragma omp taskyield /* expect: omp-taskyield*40 */
    }
    printf("%d\n", sum);
    return sum != 780;
}
