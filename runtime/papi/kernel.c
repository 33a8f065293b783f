/* The kernel's generic events, counted without PAPI.
 *
 * PAPI switches its perf_event component off on a processor that is newer than its libpfm4. Events
 * that need no table of the processor are then still counted, under the same names. */
#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Descriptors go this high, so that the program's own get the numbers that they always had. */
enum { FIRST_DESCRIPTOR = 512 };

#define SOFTWARE(name) "PERF_COUNT_SW_" #name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) "PERF_COUNT_HW_" #name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

const KernelEvent kernel_events[] = {
    {"perf::TASK-CLOCK", "", "CPU time of the thread, in nanoseconds", SOFTWARE(TASK_CLOCK)},
    {"perf::CPU-CLOCK", "", "CPU time by the processor's clock", SOFTWARE(CPU_CLOCK)},
    {"perf::PAGE-FAULTS", "perf::FAULTS", "Page faults", SOFTWARE(PAGE_FAULTS)},
    {"perf::MINOR-FAULTS", "", "Page faults that read no disk", SOFTWARE(PAGE_FAULTS_MIN)},
    {"perf::MAJOR-FAULTS", "", "Page faults that read a disk", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"perf::CONTEXT-SWITCHES", "perf::CS", "Context switches", SOFTWARE(CONTEXT_SWITCHES)},
    {"perf::CPU-MIGRATIONS", "perf::MIGRATIONS", "Moves between cores", SOFTWARE(CPU_MIGRATIONS)},
    {"perf::CYCLES", "PAPI_TOT_CYC", "Processor cycles", HARDWARE(CPU_CYCLES)},
    {"perf::INSTRUCTIONS", "PAPI_TOT_INS", "Completed instructions", HARDWARE(INSTRUCTIONS)},
    {"perf::BRANCHES", "PAPI_BR_INS", "Branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"perf::BRANCH-MISSES", "PAPI_BR_MSP", "Mispredicted branches", HARDWARE(BRANCH_MISSES)},
    {"perf::CACHE-MISSES", "", "Misses, as the kernel defines them", HARDWARE(CACHE_MISSES)},
    {0}};

static const char *without_prefix(const char *name) {
    return strncasecmp(name, "perf::", strlen("perf::")) == 0 ? name + strlen("perf::") : name;
}

static bool is_named(const char *name, const char *known) {
    return *known && strcasecmp(without_prefix(name), without_prefix(known)) == 0;
}

const KernelEvent *kernel_event(const char *name) {
    for (const KernelEvent *event = kernel_events; event->name; event++)
        if (is_named(name, event->name) || is_named(name, event->alias) ||
            is_named(name, event->long_name))
            return event;
    return NULL;
}

bool kernel_event_needs_kernel_mode(const KernelEvent *event) {
    return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                 event->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static int move_up(int descriptor) {
    int high = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR);
    if (high < 0)
        return descriptor;
    close(descriptor);
    return high;
}

/* A pinned counter is never multiplexed: it counts all the time, or cannot be read. */
int kernel_start(const Event *event, int signal_number, int *descriptor) {
    const KernelEvent *generic = &kernel_events[event->code];
    struct perf_event_attr attributes = {.type = generic->type,
                                         .size = sizeof attributes,
                                         .config = generic->config,
                                         .sample_period = (uint64_t)event->overflow_period,
                                         .pinned = 1,
                                         .exclude_kernel = !kernel_event_needs_kernel_mode(generic),
                                         .exclude_hv = 1};
    *descriptor = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (*descriptor < 0)
        return errno == ENOENT || errno == EOPNOTSUPP ? PAPI_ENOEVNT : PAPI_ESYS;
    *descriptor = move_up(*descriptor);
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
    bool failed = event->overflow_period && signal_number &&
                  (fcntl(*descriptor, F_SETOWN_EX, &owner) != 0 ||
                   fcntl(*descriptor, F_SETSIG, signal_number) != 0 ||
                   fcntl(*descriptor, F_SETFL, O_ASYNC) != 0);
    return failed ? PAPI_ESYS : PAPI_OK;
}

/* Not read(), at which the thread could be cancelled. */
int kernel_read(int descriptor, long long *value) {
    return syscall(SYS_read, descriptor, value, sizeof *value) == sizeof *value ? PAPI_OK
                                                                                : PAPI_ECNFLCT;
}
