/* Turns the user's names into groups of events that are known to count together. */
#include "module.h"

#include <stdio.h>
#include <string.h>

enum { MAX_PACKAGES = 16 };

/* Where only PAPI_FP_OPS exists, it counts both precisions. */
#define FLOPS "PAPI_DP_OPS|PAPI_FP_OPS", "PAPI_SP_OPS|PAPI_FP_OPS"

/* Lines that come from memory, on Intel, Zen 4, Zen 3, Zen 2 and Neoverse. Zen 2 counts prefetched
 * ones apart. */
#define ZEN2_DRAM ":LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM"
#define MEMORY_LINES                                                                               \
    "PAPI_L3_TCM|"                                                                                 \
    "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR:DRAM_IO_FAR|"                                   \
    "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL:MEM_IO_RMT|"                                      \
    "DATA_CACHE_REFILLS_FROM_SYSTEM" ZEN2_DRAM "+HARDWARE_PREFETCH_DATA_CACHE_FILLS" ZEN2_DRAM     \
    "|LL_CACHE_MISS_RD|PAPI_L3_DCM"

const NamedSet named_sets[] = {
    {"flops", {FLOPS}},
    {"cache",
     {"PAPI_L1_DCM|REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X", "PAPI_L2_TCM|PAPI_L2_DCM",
      MEMORY_LINES}},
    {"roofline", {FLOPS, MEMORY_LINES}},
    {"ipc", {"PAPI_TOT_INS|perf::INSTRUCTIONS", "PAPI_TOT_CYC|perf::CYCLES"}},
    {"energy", {"rapl:::PACKAGE_ENERGY:PACKAGE#|powercap:::ENERGY_UJ:ZONE#"}},
    {"system", {"perf::TASK-CLOCK", "perf::PAGE-FAULTS"}},
    {0}};

const NamedSet *named_set(const char *name) {
    for (const NamedSet *set = named_sets; set->name; set++)
        if (strcasecmp(set->name, name) == 0)
            return set;
    return NULL;
}

static Group *group_of(Choice *choice, const Event *event) {
    Group *group = choice->groups;
    while (group < choice->groups + choice->group_count &&
           group->events[0].component != event->component)
        group++;
    return group < choice->groups + MAX_GROUPS ? group : NULL;
}

static int try_alone(const Event *event) {
    static Group alone = {.count = 1};
    alone.events[0] = *event;
    return group_try(&alone);
}

/* Only the kernel's multiplexing is used, since PAPI's own takes over the program's timer. */
static int add_to_group(Group *group, const Event *event) {
    int error = try_alone(event);
    if (error != PAPI_OK)
        return error;
    group->events[group->count++] = *event;
    error = group->count > 1 ? group_try(group) : PAPI_OK;
    if (error != PAPI_OK && !group->multiplexed && event->component != KERNEL_COMPONENT &&
        PAPI_get_component_info(event->component)->kernel_multiplex) {
        group->multiplexed = true;
        PAPI_multiplex_init();
        error = group_try(group);
        group->multiplexed = error == PAPI_OK;
    }
    group->count -= error != PAPI_OK;
    return error;
}

bool choose_event(Choice *choice, const char *name, int overflow_period, Message *problem) {
    Event event;
    int error = event_find(name, &event);
    if (error != PAPI_OK) {
        *problem = event_explain(name, false, error);
        return false;
    }
    event.overflow_period = overflow_period;
    Group *group = group_of(choice, &event);
    for (unsigned i = 0; group && i < group->count; i++)
        if (group->events[i].code == event.code)
            return true;
    error =
        group && choice->event_count < OSS_MAX_COUNTERS ? add_to_group(group, &event) : PAPI_ECOUNT;
    if (error != PAPI_OK) {
        *problem = event_explain(name, true, error);
        return false;
    }
    choice->event_count++;
    choice->group_count += group->count == 1;
    return true;
}

/* `pattern` is `length` bytes long. If it ends in #, all packages that count are added. A plus
 * joins two events. */
static bool choose_alternative(Choice *choice, const char *pattern, int length, Message *problem) {
    char name[NAME_BYTES];
    const char *plus = memchr(pattern, '+', (size_t)length);
    if (plus)
        return choose_alternative(choice, pattern, (int)(plus - pattern), problem) &&
               choose_alternative(choice, plus + 1, length - (int)(plus + 1 - pattern), problem);
    if (pattern[length - 1] != '#') {
        snprintf(name, sizeof name, "%.*s", length, pattern);
        return choose_event(choice, name, 0, problem);
    }
    int packages = 0;
    do
        snprintf(name, sizeof name, "%.*s%d", length - 1, pattern, packages);
    while (choose_event(choice, name, 0, problem) && ++packages < MAX_PACKAGES);
    return packages > 0;
}

/* The problem is that of the first alternative. */
static bool choose_member(Choice *choice, const char *member, Message *problem) {
    Message later;
    for (const char *at = member; *at; at += *at == '|') {
        int length = (int)strcspn(at, "|");
        if (choose_alternative(choice, at, length, at == member ? problem : &later))
            return true;
        at += length;
    }
    return false;
}

bool choose_set(Choice *choice, const NamedSet *set, Message *problem) {
    char missing[NAME_BYTES / 2] = "";
    Message cause = {""}, latest;
    for (const char *const *member = set->members; *member; member++)
        if (!choose_member(choice, *member, &latest)) {
            size_t length = strlen(missing);
            snprintf(missing + length, sizeof missing - length, "%s%.*s", length ? ", " : "",
                     (int)strcspn(*member, "|#"), *member);
            cause = latest;
        }
    if (missing[0])
        snprintf(problem->text, sizeof problem->text, "for %s, %.370s", missing, cause.text);
    return !missing[0];
}
