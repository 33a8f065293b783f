/* Nothing may come between teams and what is strictly nested in it. */
#include <stdio.h>
int main(void) {
    int a[64];
#pragma omp teams num_teams(2) /* expect: omp-teams*1 */
#pragma omp distribute parallel for
    for (int i = 0; i < 64; i++) a[i] = i;
    printf("%d\n", a[63]);
    return a[63] != 63;
}
