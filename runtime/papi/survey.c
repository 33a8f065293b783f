/* Tries events one by one for `ossprof events`, since PAPI also lists many that do not count. */
#include "module.h"

#include <oss/survey.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    oss_survey_callback *callback;
    void *data;
} Listener;

static Choice choice;

static Choice *fresh_choice(void) {
    for (unsigned i = 0; i < choice.group_count; i++) {
        choice.groups[i].count = 0;
        choice.groups[i].multiplexed = false;
    }
    choice.group_count = choice.event_count = 0;
    return &choice;
}

static void survey_set(const Listener *listener, const NamedSet *set) {
    Message problem, members = {""};
    choose_set(fresh_choice(), set, &problem);
    for (const Group *group = choice.groups; group < choice.groups + choice.group_count; group++)
        for (unsigned i = 0; i < group->count; i++) {
            size_t length = strlen(members.text);
            snprintf(members.text + length, sizeof members.text - length, "%s%s",
                     length ? ", " : "", group->events[i].name);
        }
    bool counts = choice.event_count > 0;
    listener->callback(&(oss_surveyed){set->name, "set", members.text, counts ? NULL : problem.text,
                                       counts && event_is_shared(choice.groups[0].events)},
                       listener->data);
}

static void survey_event(const Listener *listener, const char *name) {
    Message problem;
    oss_surveyed result = {.name = name, .source = "", .description = "", .problem = problem.text};
    PAPI_event_info_t info;
    if (choose_event(fresh_choice(), name, 0, &problem)) {
        const Event *event = choice.groups[0].events;
        result.problem = NULL;
        result.shared = event_is_shared(event);
        if (event->component == KERNEL_COMPONENT) {
            result.source = "kernel";
            result.description = kernel_events[event->code].description;
        } else if (PAPI_get_event_info(event->code, &info) == PAPI_OK) {
            result.source =
                IS_PRESET(event->code) ? "preset" : PAPI_get_component_info(event->component)->name;
            result.description = info.long_descr;
        }
    }
    listener->callback(&result, listener->data);
}

/* The kernel accepts these, but they stand for no event. */
static bool is_placeholder(const char *name) {
    return strstr(name, "DUMMY") || strstr(name, "BPF_OUTPUT") || strstr(name, "BPF-OUTPUT") ||
           strncmp(name, "perf_raw::", strlen("perf_raw::")) == 0;
}

static void survey_all(const Listener *listener, int code, int component) {
    int more = PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, component);
    for (; more == PAPI_OK; more = PAPI_enum_cmp_event(&code, PAPI_ENUM_EVENTS, component)) {
        char name[PAPI_HUGE_STR_LEN];
        if (PAPI_event_code_to_name(code, name) == PAPI_OK && !is_placeholder(name))
            survey_event(listener, name);
    }
}

__attribute__((visibility("default"))) oss_survey_function oss_papi_survey;

const char *oss_papi_survey(const char *const *names, oss_survey_callback *callback, void *data) {
    if (export_statistics)
        export_statistics(NULL);
    int error = library_start();
    if (error != PAPI_OK)
        return PAPI_strerror(error);
    const Listener listener = {callback, data};
    for (const char *const *name = names; *name; name++) {
        if (named_set(*name))
            survey_set(&listener, named_set(*name));
        else
            survey_event(&listener, *name);
    }
    if (!names[0]) {
        for (const NamedSet *set = named_sets; set->name; set++)
            survey_set(&listener, set);
        for (const KernelEvent *event = kernel_events; event->name && !library_counts_cpu_events();
             event++)
            survey_event(&listener, event->name);
        survey_all(&listener, PAPI_PRESET_MASK, 0);
        for (int component = 0; component < PAPI_num_components(); component++)
            survey_all(&listener, PAPI_NATIVE_MASK, component);
    }
    PAPI_shutdown();
    return NULL;
}
