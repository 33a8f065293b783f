/* The barrier of a loop inside a taskgroup is where the other threads learn of the cancellation. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int cells[40] = {0};
#ifdef __clang__ /* whose own code never ends once this team is cancelled */
    argc = 2;
#endif
    if (argc == 1 && setenv("OMP_CANCELLATION", "true", 1) == 0) execl(argv[0], argv[0], "again", NULL);
#pragma omp parallel num_threads(3) /* expect: omp-parallel*3 */
    {
#pragma omp barrier
#pragma omp cancel parallel if(omp_get_thread_num() == 0)
#pragma omp taskgroup
#pragma omp for
        for (int i = 0; i < 40; i++) cells[i] = i;
    }
    printf("%d %d\n", omp_get_cancellation(), cells[0]);
    return 0;
}
