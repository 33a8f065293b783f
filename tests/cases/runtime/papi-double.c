/* Preloaded beside the real PAPI, to give it a machine that the tests need.
 *
 * If libpfm4 does not know the processor, it is shown one that it does know, so that PAPI's
 * perf_event component starts. With TWO_COUNTERS set, a set that is not multiplexed holds only two
 * events. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <papi.h>
#include <stdlib.h>
#include <string.h>

/* The start of pfm_pmu_info_t, whose header need not be installed. */
typedef struct {
    const char *name, *description;
    size_t size;
    int pmu, type, events, first_event, max_encoding, counters, fixed_counters;
    unsigned is_present : 1;
} Pmu;

enum { CORE = 1, INVALID = -2 };

static void *real(const char *library, const char *name) {
    return dlsym(dlopen(library, RTLD_NOW), name);
}

int pfm_get_pmu_info(int number, Pmu *pmu) {
    int (*get)(int, Pmu *) = real("libpfm.so.4", "pfm_get_pmu_info");
    int result = get(number, pmu), first_core = -1;
    if (result != 0 || pmu->type != CORE)
        return result;
    for (int i = 0;; i++) {
        Pmu other = {.size = sizeof other};
        int status = get(i, &other);
        if (status == INVALID)
            break;
        if (status != 0 || other.type != CORE || strcmp(other.name, "ix86arch") == 0)
            continue;
        if (other.is_present)
            return result;
        if (first_core < 0 || strcmp(other.name, "amd64_fam19h_zen3") == 0)
            first_core = i;
    }
    pmu->is_present |= number == first_core;
    return result;
}

static char is_multiplexed[1024];

/* The real one needs a hardware counter. Software events count all the time without it. */
int PAPI_set_multiplex(int set) {
    is_multiplexed[set] = 1;
    return PAPI_OK;
}

int PAPI_destroy_eventset(int *set) {
    int (*destroy)(int *) = real("libpapi.so", "PAPI_destroy_eventset");
    is_multiplexed[*set] = 0;
    return destroy(set);
}

int PAPI_add_event(int set, int code) {
    int (*add)(int, int) = real("libpapi.so", "PAPI_add_event");
    int (*count)(int) = real("libpapi.so", "PAPI_num_events");
    if (getenv("TWO_COUNTERS") && count(set) >= 2 && !is_multiplexed[set])
        return PAPI_ECNFLCT;
    return add(set, code);
}
