/* Lock calls as statements, in an expression and in a macro. */
#include <omp.h>
#include <stdio.h>
#define LOCKED(lock, what) do { omp_set_lock(lock); what; omp_unset_lock(lock); } while (0)
int main(void) {
    omp_lock_t lock;
    omp_nest_lock_t nest;
    int a = 0, b = 0;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel for
    for (int i = 0; i < 20; i++) {
        omp_set_lock(&lock); /* expect: omp-lock-wait*20 */
        a++;
        omp_unset_lock(&lock);
        (void)(omp_set_nest_lock(&nest), b++); /* expect: omp-lock-wait*20 */
        b += omp_test_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        LOCKED(&lock, a++);
    }
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest);
    printf("%d %d\n", a, b);
    return a != 40 || b != 60;
}
