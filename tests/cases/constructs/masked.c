/* Only the thread that runs a masked body visits it. */
#include <stdio.h>
int main(void) {
    int a = 0, b = 0, c = 0;
#pragma omp parallel
    {
#pragma omp master /* expect: omp-master*1 */
        a++;
#pragma omp masked filter(0) /* expect: omp-masked*1 */
        b++;
#pragma omp barrier /* expect: omp-barrier*T */
    }
#pragma omp parallel masked /* expect: omp-parallel-masked*T */
    c++;
    printf("%d %d %d\n", a, b, c);
    return a != 1 || b != 1 || c != 1;
}
