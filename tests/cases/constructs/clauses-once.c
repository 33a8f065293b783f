/* Each clause expression has a side effect, which must happen as often as without probes. */
#include <stdio.h>
static int calls[4];
static int count(int which, int value) { __atomic_fetch_add(&calls[which], 1, __ATOMIC_RELAXED); return value; }
int main(void) {
    int sum = 0;
#pragma omp parallel for num_threads(count(0, 3)) if(count(1, 1)) schedule(dynamic, count(2, 5)) reduction(+:sum) /* expect: omp-parallel-for*3 */
    for (int i = 0; i < 100; i++) sum += i;
#pragma omp task if(count(3, 1)) shared(sum) /* expect: omp-task*1 */
    sum++;
#pragma omp taskwait
    printf("%d %d %d %d %d\n", sum, calls[0], calls[1], calls[2], calls[3]);
    return calls[0] != 1 || calls[1] != 1 || calls[3] != 1;
}
