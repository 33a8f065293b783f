/* A test program is a list of scenarios, of which its first argument picks one. */
#define _GNU_SOURCE 1
#include <oss/probe.h>
#include <oss/user.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define JOINED(a, b) a##b
#define NUMBERED(a, b) JOINED(a, b)

/* A probe as ossinstr writes it. */
#define PROBE(name)                                                                                \
    static oss_region NUMBERED(region, __LINE__) =                                                 \
        OSS_REGION(name, "loop", name, __FILE__, "", "1", "f", __LINE__, __LINE__);                \
    OSS_PROBE(NUMBERED(guard, __LINE__), NUMBERED(region, __LINE__))

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(99)))

#define SCENARIO(name)                                                                             \
    if (strcmp(words[1], #name) == 0)                                                              \
        return name(words + 2), 0

static inline double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void visit(void) {
    PROBE("visit");
}

static inline void visits(long count) {
    for (long i = 0; i < count; i++)
        visit();
}

static inline void on_threads(int count, void *(*work)(void *)) {
    pthread_t threads[16];
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
