/* Every construct that POMP2 has calls for, in the C that every standard and opari2 accept. */
#include <omp.h>
#include <stdio.h>
static int share(int n) {
    int i, j, sum = 0;
#pragma omp parallel for reduction(+:sum) schedule(static) collapse(2)
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++)
            sum += j;
    while (sum > 1000) {
        while (sum % 7)
            sum--;
        sum /= 2;
    }
    return sum;
}
int main(void) {
    int sum = 0, x = 0, i;
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma pomp inst begin(team)
#pragma omp parallel num_threads(2) if(sum < 3) default(none) shared(sum, lock, nest) private(x, i)
    {
#pragma omp for schedule(dynamic,2) ordered
        for (i = 0; i < 3; i++) {
#pragma omp ordered
            sum++;
        }
#pragma omp for nowait
        for (i = 0; i < 3; i++)
            x = i;
#pragma omp sections
        {
#pragma omp section
            x = 1;
#pragma omp section
            x = 2;
        }
#pragma omp single
        {
#pragma omp task shared(sum)
            sum += 10;
#pragma omp taskwait
#pragma omp task if(sum < 0) shared(sum)
            sum += 20;
        }
#pragma omp master
        sum += 100;
#pragma omp barrier
        x = omp_get_thread_num() == 0;
#pragma omp critical(named)
        sum += x;
#pragma omp barrier
#pragma omp atomic
        sum += x;
#pragma omp flush
#pragma omp barrier
        omp_set_lock(&lock);
        sum += x;
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest);
        omp_test_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
    }
#pragma pomp inst end(team)
#pragma pomp inst off
    sum += share(3);
#pragma pomp inst on
    sum += share(40);
    omp_destroy_lock(&lock);
    printf("%d\n", sum);
    return 0;
}
