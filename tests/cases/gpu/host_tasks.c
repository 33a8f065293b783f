/* A deferred target task that stays on the host, and later a wait for a task of the host's own. */
#include <unistd.h>

int main(int count, char **words) {
    int x = 0;
#pragma omp target map(tofrom : x)
    x++;
#pragma omp target map(tofrom : x) if (count > 9) nowait
    x++;
#pragma omp taskwait
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
        usleep(200000);
        usleep(10000);
#pragma omp taskwait /* @host */
    }
    return x != 2;
}
