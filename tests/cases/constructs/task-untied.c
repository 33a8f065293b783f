/* An untied task with scheduling points, at which it may change threads. */
#include <stdio.h>
int main(void) {
    int done[40] = {0}, sum = 0;
#pragma omp parallel
#pragma omp single
#pragma omp task untied shared(done) /* expect: omp-task*1 */
    for (int i = 0; i < 40; i++) { /* expect: !loop */
#pragma omp task shared(done) /* expect: omp-task*40 */
        done[i] = i;
    }
    for (int i = 0; i < 40; i++) sum += done[i];
    printf("%d\n", sum);
    return sum != 780;
}
