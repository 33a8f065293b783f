/* Named critical sections inside one another, as an unbraced body with an else. */
#include <stdio.h>
int main(void) {
    int odd = 0, even = 0;
#pragma omp parallel for
    for (int i = 0; i < 50; i++)
        if (i % 2)
#pragma omp critical(outer) /* expect: omp-critical*25 omp-critical-wait*25 */
#pragma omp critical(inner) /* expect: omp-critical*25 omp-critical-wait*25 */
            odd++;
        else
#pragma omp critical /* expect: omp-critical*25 */
            (even++);
    printf("%d %d\n", odd, even);
    return odd != 25 || even != 25;
}
