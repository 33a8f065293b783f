// Spends three times as long in one function as in another, which runs on a thread with no probe.
#include "scenario.h"

#include <signal.h>
#include <sys/wait.h>

namespace work {
__attribute__((noinline)) void heavy(long count) {
    for (volatile long i = 0; i < count; i = i + 1) {} // heavy line
}

__attribute__((noinline)) void light(long count) {
    for (volatile long i = count; i > 0; i = i - 1) {}
}
} // namespace work

static void spend(double seconds, void (*function)(long)) {
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds; seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        function(500000);
}

static void *light_thread(void *) {
    spend(0.1, work::light);
    return nullptr;
}

int main(int count, char **) {
    OSS_REGION_BEGIN("busy");
    spend(0.3, work::heavy);
    OSS_REGION_END("busy");
    if (count > 1 && fork() == 0)
        exit(light_thread(nullptr) != nullptr);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    if (count == 1)
        on_threads(1, light_thread);
    wait(nullptr);
    puts("done");
}
