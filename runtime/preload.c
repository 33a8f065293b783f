/* libossrt-preload, which `ossprof run --sample` puts into every process. It brings the runtime
 * in, and tells it of new threads and of unloaded libraries. */
#include "preload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct {
    void *(*function)(void *);
    void *argument;
} Start;

static void *begin_thread(void *data) {
    Start start = *(Start *)data;
    free(data);
    oss_sample_thread();
    return start.function(start.argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument) {
    __typeof__(pthread_create) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "pthread_create");
    Start *start = oss_samples_new_threads() ? malloc(sizeof *start) : NULL;
    if (!start)
        return real(thread, attributes, function, argument);
    *start = (Start){function, argument};
    int error = real(thread, attributes, begin_thread, start);
    if (error)
        free(start);
    return error;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int dlclose(void *library) {
    __typeof__(dlclose) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "dlclose");
    int result = real(library);
    oss_library_unloaded();
    return result;
}
