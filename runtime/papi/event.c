/* Finds PAPI events, and explains why one does not count. */
#include "module.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static unsigned long thread_identity(void) {
    return (unsigned long)pthread_self();
}

/* The program may have started PAPI itself. */
int library_start(void) {
    int state = PAPI_is_initialized();
    int version = state == PAPI_NOT_INITED ? PAPI_library_init(PAPI_VER_CURRENT) : PAPI_OK;
    if (version < 0)
        return version;
    return state & PAPI_THREAD_LEVEL_INITED ? PAPI_OK : PAPI_thread_init(thread_identity);
}

static bool is_from(int component, const char *name) {
    const PAPI_component_info_t *info = PAPI_get_component_info(component);
    return info && strcmp(info->name, name) == 0;
}

bool library_counts_cpu_events(void) {
    const PAPI_component_info_t *info =
        PAPI_get_component_info(PAPI_get_component_index("perf_event"));
    return info && !info->disabled;
}

static int look_up(const char *name, const char *qualifier, int *code) {
    char whole[NAME_BYTES + 16];
    snprintf(whole, sizeof whole, "%s%s", name, qualifier);
    return PAPI_event_name_to_code(whole, code);
}

/* An uncore event needs a CPU, whose socket it counts. */
int event_find(const char *name, Event *event) {
    *event = (Event){0};
    if (strlen(name) >= sizeof event->name)
        return PAPI_ENOEVNT;
    memcpy(event->name, name, strlen(name));
    const KernelEvent *generic = kernel_event(name);
    if (generic && !library_counts_cpu_events()) {
        event->component = KERNEL_COMPONENT;
        event->code = (int)(generic - kernel_events);
        return PAPI_OK;
    }
    bool in_kernel = generic ? kernel_event_needs_kernel_mode(generic)
                             : strcasestr(name, "CGROUP") && !strchr(name, '=');
    int error = look_up(name, in_kernel ? ":u=1:k=1" : "", &event->code);
    if (error != PAPI_OK)
        return error;
    event->component = PAPI_get_event_component(event->code);
    if (is_from(event->component, "perf_event_uncore") && !strstr(name, ":cpu="))
        error = look_up(name, ":cpu=0", &event->code);
    PAPI_event_info_t info;
    if (PAPI_get_event_info(event->code, &info) == PAPI_OK) {
        memcpy(event->unit, info.units, sizeof event->unit - 1);
        event->is_real = info.data_type == PAPI_DATATYPE_FP64;
    }
    return event->component < 0 ? event->component : error;
}

bool event_is_shared(const Event *event) {
    return event->component != KERNEL_COMPONENT && !is_from(event->component, "perf_event") &&
           !is_from(event->component, "sde") && !is_from(event->component, "appio");
}

/* The event's component, if it is switched off. */
static const PAPI_component_info_t *disabled_component(const char *name) {
    const char *end = strstr(name, ":::");
    char prefix[NAME_BYTES] = "perf_event";
    if (end)
        snprintf(prefix, sizeof prefix, "%.*s", (int)(end - name), name);
    const PAPI_component_info_t *info = PAPI_get_component_info(PAPI_get_component_index(prefix));
    return info && info->disabled && info->disabled != PAPI_EDELAY_INIT ? info : NULL;
}

static const char *usual_explanation(const char *name, bool found, int error) {
    if (error == PAPI_EPERM || (error == PAPI_ESYS && (errno == EACCES || errno == EPERM)))
        return "permission is denied. Ask for `sysctl kernel.perf_event_paranoid=0`, or for the "
               "capability CAP_PERFMON";
    if (error == PAPI_EISRUN)
        return "the program runs PAPI counters of the same component. Switch those off";
    if (!found && strstr(name, ":::"))
        return "this PAPI has no such event, or was built without its component. `ossprof events` "
               "lists what counts here";
    if (!found)
        return "PAPI knows no such event. `ossprof events` lists what counts here";
    if (error == PAPI_ENOEVNT)
        return "this processor offers no such counter; virtual machines often hide them all. "
               "Run on a physical node, or see `ossprof events`";
    return NULL;
}

Message event_explain(const char *name, bool found, int error) {
    Message message;
    const char *usual = usual_explanation(name, found, error);
    const PAPI_component_info_t *disabled =
        found && error != PAPI_ECMP_DISABLED ? NULL : disabled_component(name);
    if (disabled && strstr(disabled->disabled_reason, "PMU"))
        snprintf(message.text, sizeof message.text,
                 "PAPI does not know this processor (%.200s), so only the events in `ossprof "
                 "events` count. For more, install a newer PAPI and libpfm4",
                 disabled->disabled_reason);
    else if (disabled)
        snprintf(message.text, sizeof message.text,
                 "PAPI's component %.40s is off (%.200s). It needs its hardware and the right to "
                 "read it; see `papi_component_avail`",
                 disabled->name, disabled->disabled_reason);
    else if (usual)
        snprintf(message.text, sizeof message.text, "%s", usual);
    else
        snprintf(message.text, sizeof message.text,
                 "PAPI says \"%s\". Ask for fewer events, or see `ossprof events`",
                 PAPI_strerror(error));
    return message;
}
