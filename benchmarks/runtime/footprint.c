/* Walks N call paths on each of T threads, and prints its resident memory in KiB while they are all
 * alive. Built with and without OSS_DISABLE, it shows the runtime's memory and its start-up time.
 * Every path has a region of its own, which is the worst case. */
#include <oss/user.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 64 };

static long path_count;
static pthread_barrier_t barrier;

static void walk(void) {
    for (long i = 0; i < path_count; i++) {
        char name[32];
        snprintf(name, sizeof name, "region %ld", i);
        __asm__ volatile("" : : "r"(name) : "memory");
        OSS_REGION_BEGIN_DYNAMIC(name);
        OSS_REGION_END_DYNAMIC(name);
    }
}

static void *work(void *unused) {
    walk();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void print_memory(void) {
    char line[256];
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Rss:", strlen("Rss:")) == 0)
            printf("%ld\n", strtol(line + strlen("Rss:"), NULL, 10));
    if (file)
        fclose(file);
}

int main(int count, char **words) {
    path_count = count > 1 ? strtol(words[1], NULL, 10) : 1;
    long threads = count > 2 ? strtol(words[2], NULL, 10) : 0;
    walk();
    if (threads < 1 || threads > MAX_THREADS)
        return 0;
    pthread_t workers[MAX_THREADS];
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    for (long t = 1; t < threads; t++)
        pthread_create(&workers[t], NULL, work, NULL);
    pthread_barrier_wait(&barrier);
    print_memory();
    pthread_barrier_wait(&barrier);
    for (long t = 1; t < threads; t++)
        pthread_join(workers[t], NULL);
    return 0;
}
