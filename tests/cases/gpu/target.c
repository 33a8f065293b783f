/* OpenMP target constructs of every kind. The tests find lines by the words after "@". */
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 200000, STEPS = 12 };
static double a[N], b[N];

static void naive(void) {
    for (int t = 0; t < STEPS; t++) {
#pragma omp target map(to : a) map(from : b) /* @naive */
        b[0] = a[0] + 1;
    }
}

static double resident(void) {
    double sum = 0;
#pragma omp target data map(to : a[0 : 1000]) map(from : b[0 : 500]) /* @data */
    {
        for (int t = 0; t < 5; t++) {
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(1) reduction(+ : sum) /* @reduce */
            for (int i = 0; i < 500; i++)
                sum += b[i] = a[i] + 1;
        }
#pragma omp target update from(a[0 : 10]) /* @update */
    }
    return sum;
}

static void unstructured(void) {
    int host = omp_get_initial_device();
#pragma omp target enter data map(to : a[0 : 300]) device(1) /* @enter */
#pragma omp target exit data map(from : a[0 : 300]) device(1) /* @exit */
    void *memory = omp_target_alloc(80, 2); /* @alloc */
    omp_target_memcpy(memory, a, 80, 0, 0, 2, host); /* @memcpy */
    omp_target_free(memory, 2);
}

/* The host sleeps through the first third of the kernel, and waits for the rest. */
static void deferred(void) {
#pragma omp target nowait device(3) /* @nowait */
    usleep(300000);
    usleep(100000);
#pragma omp taskwait /* @taskwait */
}

static void threaded(void) {
#pragma omp parallel num_threads(4)
    for (int t = 0; t < 50; t++) {
        int x[4] = {0};
#pragma omp target map(x) device(omp_get_thread_num()) /* @threads */
        x[0]++;
    }
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    naive();
    if (strcmp(mode, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(mode, "fork") == 0) {
        if (fork() == 0)
            exit(0);
        wait(NULL);
    }
    if (*mode)
        return 0;
    printf("%g\n", resident());
    unstructured();
    deferred();
    threaded();
    return 0;
}
