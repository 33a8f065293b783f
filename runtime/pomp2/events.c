/* The POMP2 calls for OpenMP constructs and user regions.
 *
 * Fortran passes by reference what C passes by value, but no such argument is read here, so one
 * function serves both. Task handles are not needed: a task's visit nests where it runs. */
#include "construct.h"

static void begin(void **handle, const char *text, Part part) {
    Construct *construct = construct_of(handle, text);
    if (construct)
        pomp2_visit_begin(&construct->parts[part]);
}

static void end(void **handle, Part part) {
    const Construct *construct = GET(*handle);
    if (construct)
        pomp2_visit_end(&construct->parts[part]);
}

/* In a combined construct, the team's visit is the worksharing part's too. */
static bool is_combined(void **handle) {
    const Construct *construct = GET(*handle);
    return construct && construct->starts_team;
}

#define ENTERS(c_name, fortran_name)                                                               \
    POMP2_FUNCTION(void, c_name, fortran_name, void **handle, const char *text) {                  \
        if (!is_combined(handle))                                                                  \
            begin(handle, text, PART_WHOLE);                                                       \
    }

#define EXITS(c_name, fortran_name)                                                                \
    POMP2_FUNCTION(void, c_name, fortran_name, void **handle) {                                    \
        if (!is_combined(handle))                                                                  \
            end(handle, PART_WHOLE);                                                               \
    }

#define ENTERS_WAITING(c_name, fortran_name)                                                       \
    POMP2_FUNCTION(void, c_name, fortran_name, void **handle, const char *text) {                  \
        begin(handle, text, PART_WHOLE);                                                           \
        begin(handle, text, PART_WAIT);                                                            \
    }

#define ENDS_PART(c_name, fortran_name, part)                                                      \
    POMP2_FUNCTION(void, c_name, fortran_name, void **handle) {                                    \
        end(handle, part);                                                                         \
    }

#define SUSPENDS(c_name, fortran_name)                                                             \
    POMP2_FUNCTION(void, c_name, fortran_name, void **handle, int64_t *task, const char *text) {   \
        *task = 0;                                                                                 \
        begin(handle, text, PART_WHOLE);                                                           \
    }

#define CREATES_TASK(c_name, fortran_name)                                                         \
    POMP2_FUNCTION(void, c_name, fortran_name, void **handle, int64_t *task, int64_t *old_task,    \
                   int is_deferred, const char *text) {                                            \
        (void)is_deferred;                                                                         \
        *task = *old_task = 0;                                                                     \
        construct_of(handle, text);                                                                \
    }

#define BEGINS_TASK(c_name, fortran_name)                                                          \
    POMP2_FUNCTION(void, c_name, fortran_name, void **handle) {                                    \
        begin(handle, NULL, PART_WHOLE);                                                           \
    }

#define DOES_NOTHING(c_name, fortran_name)                                                         \
    POMP2_FUNCTION(void, c_name, fortran_name, void) {}

/* clang-format off */
ENTERS(POMP2_Begin, pomp2_begin_)
ENTERS(POMP2_Atomic_enter, pomp2_atomic_enter_)
ENTERS(POMP2_Flush_enter, pomp2_flush_enter_)
ENTERS(POMP2_For_enter, pomp2_do_enter_)
ENTERS(POMP2_Master_begin, pomp2_master_begin_)
ENTERS(POMP2_Sections_enter, pomp2_sections_enter_)
ENTERS(POMP2_Single_enter, pomp2_single_enter_)
ENTERS(POMP2_Workshare_enter, pomp2_workshare_enter_)
ENTERS_WAITING(POMP2_Critical_enter, pomp2_critical_enter_)
ENTERS_WAITING(POMP2_Ordered_enter, pomp2_ordered_enter_)
SUSPENDS(POMP2_Barrier_enter, pomp2_barrier_enter_)
SUSPENDS(POMP2_Taskwait_begin, pomp2_taskwait_begin_)
CREATES_TASK(POMP2_Task_create_begin, pomp2_task_create_begin_)
CREATES_TASK(POMP2_Untied_task_create_begin, pomp2_untied_task_create_begin_)
BEGINS_TASK(POMP2_Task_begin, pomp2_task_begin_)
BEGINS_TASK(POMP2_Untied_task_begin, pomp2_untied_task_begin_)

EXITS(POMP2_End, pomp2_end_)
EXITS(POMP2_Atomic_exit, pomp2_atomic_exit_)
EXITS(POMP2_Barrier_exit, pomp2_barrier_exit_)
EXITS(POMP2_Critical_exit, pomp2_critical_exit_)
EXITS(POMP2_Flush_exit, pomp2_flush_exit_)
EXITS(POMP2_For_exit, pomp2_do_exit_)
EXITS(POMP2_Master_end, pomp2_master_end_)
EXITS(POMP2_Ordered_exit, pomp2_ordered_exit_)
EXITS(POMP2_Sections_exit, pomp2_sections_exit_)
EXITS(POMP2_Single_exit, pomp2_single_exit_)
EXITS(POMP2_Task_end, pomp2_task_end_)
EXITS(POMP2_Taskwait_end, pomp2_taskwait_end_)
EXITS(POMP2_Untied_task_end, pomp2_untied_task_end_)
EXITS(POMP2_Workshare_exit, pomp2_workshare_exit_)
ENDS_PART(POMP2_Critical_begin, pomp2_critical_begin_, PART_WAIT)
ENDS_PART(POMP2_Ordered_begin, pomp2_ordered_begin_, PART_WAIT)
ENDS_PART(POMP2_Implicit_barrier_exit, pomp2_implicit_barrier_exit_, PART_WAIT)
ENDS_PART(POMP2_Section_end, pomp2_section_end_, PART_SECTION)
ENDS_PART(POMP2_Parallel_join, pomp2_parallel_join_, PART_WHOLE)

DOES_NOTHING(POMP2_Init, pomp2_init_)
DOES_NOTHING(POMP2_Finalize, pomp2_finalize_)
DOES_NOTHING(POMP2_Assign_handle, pomp2_assign_handle_)
DOES_NOTHING(POMP2_USER_Assign_handle, pomp2_user_assign_handle_)
DOES_NOTHING(POMP2_Critical_end, pomp2_critical_end_)
DOES_NOTHING(POMP2_Ordered_end, pomp2_ordered_end_)
DOES_NOTHING(POMP2_Single_begin, pomp2_single_begin_)
DOES_NOTHING(POMP2_Single_end, pomp2_single_end_)
DOES_NOTHING(POMP2_Task_create_end, pomp2_task_create_end_)
DOES_NOTHING(POMP2_Untied_task_create_end, pomp2_untied_task_create_end_)

POMP2_FUNCTION(void, POMP2_On, pomp2_on_, void) {
    /* clang-format on */
    oss_on();
}

POMP2_FUNCTION(void, POMP2_Off, pomp2_off_, void) {
    oss_off();
}

POMP2_FUNCTION(int64_t, POMP2_Get_new_task_handle, pomp2_get_new_task_handle_, void) {
    static int64_t last;
    return BUMP_SHARED(last, 1) + 1;
}

POMP2_FUNCTION(void, POMP2_Section_begin, pomp2_section_begin_, void **handle, const char *text) {
    begin(handle, text, PART_SECTION);
}

POMP2_FUNCTION(void, POMP2_Implicit_barrier_enter, pomp2_implicit_barrier_enter_, void **handle,
               int64_t *task) {
    *task = 0;
    begin(handle, NULL, PART_WAIT);
}

static bool is_innermost(const Construct *construct) {
    return thread_has_visits() &&
           thread_self->top->node->region == GET(construct->parts[PART_WHOLE].oss_handle);
}

POMP2_FUNCTION(void, POMP2_Parallel_fork, pomp2_parallel_fork_, void **handle, int condition,
               int threads, int64_t *task, const char *text) {
    (void)condition, (void)threads;
    *task = 0;
    begin(handle, text, PART_WHOLE);
    Construct *construct = GET(*handle);
    if (construct)
        PUT(construct->team, is_innermost(construct) ? thread_self->top->node : NULL);
}

/* The thread that forked has its visit already, and keeps it until the join. */
POMP2_FUNCTION(void, POMP2_Parallel_begin, pomp2_parallel_begin_, void **handle) {
    const Construct *construct = GET(*handle);
    const Node *team = construct ? GET(construct->team) : NULL;
    if (!team || GET(oss_off_reasons) || pomp2_is_primary_thread())
        return;
    CALL(call);
    if (!call.thread || !visit_join(call.thread, team, NULL))
        process_lose_visit();
}

POMP2_FUNCTION(void, POMP2_Parallel_end, pomp2_parallel_end_, void **handle) {
    if (!pomp2_is_primary_thread())
        end(handle, PART_WHOLE);
}
