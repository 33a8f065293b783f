/* Turns one thread's records into times and counts, and adds such figures up. */
#include "report/run_merge.h"

#include <math.h>

bool run_counter(const RunTimes *times, unsigned index, double *value) {
    if (!times->counters || index >= times->counters->len)
        return false;
    *value = g_array_index(times->counters, double, index);
    return !isnan(*value);
}

static void add_count(RunTimes *times, unsigned index, double amount) {
    static const double unknown = NAN;
    if (!times->counters)
        times->counters = g_array_new(false, false, sizeof(double));
    while (times->counters->len <= index)
        g_array_append_val(times->counters, unknown);
    double *sum = &g_array_index(times->counters, double, index);
    *sum = isnan(*sum) ? amount : *sum + amount;
}

void run_times_clear(gpointer times) {
    g_clear_pointer(&((RunTimes *)times)->counters, g_array_unref);
}

static void add_sums(RunTimes *sum, const RunTimes *part) {
    sum->visits += part->visits;
    sum->unfinished += part->unfinished;
    sum->untimed_visits += part->untimed_visits;
    sum->recursions += part->recursions;
    sum->total_seconds += part->total_seconds;
    sum->self_seconds += part->self_seconds;
    sum->wait_seconds += part->wait_seconds;
    sum->mpi_seconds += part->mpi_seconds;
    sum->time_known |= part->time_known;
    if (part->extremes_known) {
        sum->min_seconds =
            sum->extremes_known ? fmin(sum->min_seconds, part->min_seconds) : part->min_seconds;
        sum->max_seconds = fmax(sum->max_seconds, part->max_seconds);
        sum->extremes_known = true;
    }
    double value = 0;
    for (unsigned i = 0; part->counters && i < part->counters->len; i++)
        if (run_counter(part, i, &value))
            add_count(sum, i, value);
}

/* Sets the figures that compare threads, for times that are all one thread's. */
static void set_single_thread(RunTimes *times) {
    times->wall_seconds = times->total_seconds;
    times->wall_visits = times->visits;
    times->min_busy_seconds = fmax(0, times->total_seconds - times->wait_seconds);
    times->max_busy_seconds = times->min_busy_seconds;
}

void run_times_add_path(RunTimes *sum, const RunTimes *path) {
    add_sums(sum, path);
    sum->threads |= path->threads;
    set_single_thread(sum);
}

void run_times_add_thread(RunTimes *sum, const RunTimes *thread) {
    add_sums(sum, thread);
    if (!thread->threads)
        return;
    sum->wall_seconds = fmax(sum->wall_seconds, thread->wall_seconds);
    sum->wall_visits = MAX(sum->wall_visits, thread->wall_visits);
    sum->max_busy_seconds = fmax(sum->max_busy_seconds, thread->max_busy_seconds);
    sum->min_busy_seconds = sum->threads ? fmin(sum->min_busy_seconds, thread->min_busy_seconds)
                                         : thread->min_busy_seconds;
    sum->threads++;
}

/* A path's own record. Its self time is only the adjustment so far. */
static RunTimes times_of_record(const ProcessFile *file, const oss_path_record *record) {
    bool open = record->ticks < 0;
    double ticks = (double)(int64_t)((uint64_t)record->ticks + (open ? file->end_ticks : 0));
    RunTimes times = {.visits = record->visits,
                      .unfinished = open,
                      .untimed_visits = MIN(record->untimed_visits, record->visits),
                      .recursions = MIN(record->recursions, record->visits),
                      .total_seconds =
                          (fmax(0, ticks) + (double)record->untimed_ticks) * file->tick_seconds,
                      .self_seconds = (double)record->self_adjustment_ticks * file->tick_seconds,
                      .threads = record->visits || record->ticks,
                      .extremes_known = record->min_ticks <= record->max_ticks};
    times.time_known = times.total_seconds > 0 || times.extremes_known;
    if (times.extremes_known) {
        times.min_seconds = (double)record->min_ticks * file->tick_seconds;
        times.max_seconds = (double)record->max_ticks * file->tick_seconds;
    }
    return times;
}

/* Scales throttled paths' estimates down where they exceed the time that was measured around them.
 * Below a path that is itself an estimate, its factor goes on. */
static void fit_estimates(const ProcessFile *file, const FileThread *thread, RunTimes *times) {
    g_autofree double *below = g_new0(double, thread->paths->len + 1);
    g_autofree double *estimated_below = g_new0(double, thread->paths->len + 1);
    g_autofree double *factors = g_new0(double, thread->paths->len + 1);
    for (guint i = 0; i < thread->paths->len; i++) {
        const oss_path_record *record = thread->paths->pdata[i];
        below[record->parent] += times[record->path].total_seconds;
        estimated_below[record->parent] += (double)record->untimed_ticks * file->tick_seconds;
    }
    for (guint i = 0; i < thread->paths->len; i++) {
        const oss_path_record *record = thread->paths->pdata[i];
        const RunTimes *parent = &times[record->parent];
        double excess = below[record->parent] - parent->total_seconds - parent->self_seconds;
        double factor = 1;
        if (parent->untimed_visits)
            factor = factors[record->parent];
        else if (parent->threads && excess > 0 && record->untimed_ticks)
            factor = fmax(0, 1 - excess / estimated_below[record->parent]);
        factors[record->path] = factor;
        times[record->path].total_seconds -=
            (1 - factor) * (double)record->untimed_ticks * file->tick_seconds;
    }
}

static bool is_user_counter(const ProcessFile *file, unsigned counter) {
    return ((const oss_counter_record *)file->counters->pdata[counter])->flags & OSS_COUNTER_USER;
}

/* Visits that were only counted are taken to count as much as those that were read. A multiplexed
 * total is scaled anew at each reading, so a small difference of two is noise, and may even be
 * negative. */
static void add_values(const ProcessFile *file, const oss_values_record *record,
                       const unsigned *counter_indices, RunTimes *times) {
    for (unsigned i = 0; i < record->count; i++) {
        const oss_value *value = &record->values[i];
        unsigned counter = record->first_counter + i;
        const oss_counter_record *kind = file->counters->pdata[counter];
        if (!value->readings || !isfinite(value->sum) ||
            (value->sum < 0 && kind->flags & OSS_COUNTER_MULTIPLEXED))
            continue;
        double unread = is_user_counter(file, counter) ? 0 : (double)times->untimed_visits;
        add_count(times, counter_indices[counter],
                  value->sum + value->sum * unread / (double)value->readings);
    }
}

/* User counters are recorded without children. The others include them, except at the root and on a
 * path that only leads to a team that the thread joined. */
static void pass_counters_up(const ProcessFile *file, const unsigned *counter_indices,
                             const RunTimes *child, RunTimes *parent) {
    double value = 0;
    for (unsigned i = 0; child->counters && i < file->counters->len; i++)
        if ((is_user_counter(file, i) || !parent->threads) &&
            run_counter(child, counter_indices[i], &value))
            add_count(parent, counter_indices[i], value);
}

/* By now `self_seconds` holds the adjustment, less the children's totals. An estimated total can
 * fall short of the children's, which were measured. */
static void finish_path(RunTimes *times, const char *kind) {
    bool waits = oss_kind_waits(kind), is_mpi = oss_kind_is_mpi(kind);
    if (times->untimed_visits)
        times->total_seconds = fmax(times->total_seconds, -times->self_seconds);
    /* Only timed visits have extremes, and an estimate may lie outside them. */
    if (times->extremes_known && times->visits > times->recursions) {
        double mean = times->total_seconds / (double)(times->visits - times->recursions);
        times->min_seconds = fmin(times->min_seconds, mean);
        times->max_seconds = fmax(times->max_seconds, times->untimed_visits ? mean : 0);
    }
    times->self_seconds = times->threads ? fmax(0, times->self_seconds + times->total_seconds) : 0;
    times->wait_seconds =
        fmin(times->wait_seconds + (waits ? times->self_seconds : 0), times->total_seconds);
    times->mpi_seconds =
        fmin(times->mpi_seconds + (is_mpi ? times->self_seconds : 0), times->total_seconds);
    set_single_thread(times);
}

GArray *run_times_of_thread(const ProcessFile *file, const FileThread *thread,
                            const unsigned *counter_indices) {
    GArray *array = g_array_new(false, true, sizeof(RunTimes));
    g_array_set_clear_func(array, run_times_clear);
    g_array_set_size(array, thread->paths->len + 1);
    RunTimes *times = &g_array_index(array, RunTimes, 0);
    for (guint i = 0; i < thread->paths->len; i++)
        times[i + 1] = times_of_record(file, thread->paths->pdata[i]);
    fit_estimates(file, thread, times);
    for (guint i = 0; i < thread->values->len; i++) {
        const oss_values_record *record = thread->values->pdata[i];
        add_values(file, record, counter_indices, &times[record->path]);
    }
    for (guint path = thread->paths->len; path > 0; path--) {
        const oss_path_record *record = thread->paths->pdata[path - 1];
        RunTimes *child = &times[path], *parent = &times[record->parent];
        const char *kind = process_file_region(file, record->region)->strings[OSS_TEXT_KIND];
        finish_path(child, kind);
        parent->self_seconds -= child->total_seconds;
        parent->wait_seconds += child->wait_seconds;
        parent->mpi_seconds += child->mpi_seconds;
        pass_counters_up(file, counter_indices, child, parent);
    }
    times[0] = (RunTimes){.threads = 1, .time_known = true, .counters = times[0].counters};
    for (guint path = 1; path < array->len; path++) {
        const oss_path_record *record = thread->paths->pdata[path - 1];
        times[0].total_seconds += times[path].self_seconds;
        if (!times[record->parent].threads || !record->parent) {
            times[0].wait_seconds += times[path].wait_seconds;
            times[0].mpi_seconds += times[path].mpi_seconds;
        }
    }
    set_single_thread(times);
    return array;
}
