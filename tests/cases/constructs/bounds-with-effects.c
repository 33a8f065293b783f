/* Bounds that each thread would find different, if it worked them out itself. */
#include <omp.h>
#include <stdio.h>
static int calls, mine = 5;
#pragma omp threadprivate(mine)
static int limit(void) { __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED); return 40; }
int main(void) {
    int sum = 0;
    mine = 40;
#pragma omp parallel for reduction(+:sum) /* expect: omp-parallel-for*1 */
    for (int i = 0; i < limit(); i++) sum += i;
#pragma omp parallel for copyin(mine) reduction(+:sum) /* expect: omp-parallel-for*1 */
    for (int i = 0; i < mine; i++) sum += i;
    printf("%d %d\n", sum, calls);
    return sum != 1560;
}
