/* Builds a timeline: its hosts and processes, then MPI's steps, and then what follows from them. */
#include "report/timeline/timeline.h"

#include "report/words.h"

#include <math.h>

typedef struct {
    GArray *steps;
    const TimelineProcess *process;
    const RunThread *thread;
} Gatherer;

static int by_number(gconstpointer a, gconstpointer b) {
    return COMPARE((*(TracedProcess *const *)a)->first->process,
                   (*(TracedProcess *const *)b)->first->process);
}

static const TimelineHost *host_named(Timeline *timeline, GHashTable *hosts, const char *name) {
    TimelineHost *host = g_hash_table_lookup(hosts, name);
    if (!host) {
        host = g_new(TimelineHost, 1);
        *host = (TimelineHost){.name = name, .index = timeline->hosts->len};
        g_ptr_array_add(timeline->hosts, host);
        g_hash_table_insert(hosts, (gpointer)name, host);
    }
    return host;
}

/* Processes are numbered by rank and then by start, so a rank's second is of a second job. */
static void add_processes(Timeline *timeline) {
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_ptr_array_extend(sources, timeline->run->traces, NULL, NULL);
    g_ptr_array_sort(sources, by_number);
    const TimelineProcess *last_rank = NULL;
    for (guint i = 0; i < sources->len; i++) {
        const TracedProcess *source = sources->pdata[i];
        TimelineProcess *process = g_new(TimelineProcess, 1);
        *process = (TimelineProcess){
            .source = source, .host = host_named(timeline, hosts, source->first->host), .index = i};
        if (last_rank && last_rank->source->first->rank == source->first->rank)
            process->job = last_rank->job + 1;
        if (source->has_mpi)
            last_rank = process;
        g_ptr_array_add(timeline->processes, process);
    }
}

static void gather(const TimelineEvent *event, void *data) {
    if (event->type != EVENT_MPI || event->kind == OSS_MPI_SEND_DONE ||
        event->kind == OSS_MPI_RECEIVE_STARTED)
        return;
    const Gatherer *gatherer = data;
    bool is_in_call = event->region && oss_kind_is_mpi(event->region->kind);
    MpiStep step = {.kind = event->kind,
                    .event = event->mpi,
                    .process = gatherer->process,
                    .thread = gatherer->thread,
                    .call = is_in_call ? event->region : NULL,
                    .enter = is_in_call ? event->start : event->time,
                    .leave = event->time};
    g_array_append_val(gatherer->steps, step);
}

static void gather_steps(Timeline *timeline, const TimelineProcess *process) {
    const GArray *threads = process->source->threads;
    for (guint i = 0; i < threads->len; i++) {
        const TracedThread *thread = &g_array_index(threads, TracedThread, i);
        g_autoptr(GError) error = NULL;
        Gatherer gatherer = {timeline->steps, process, thread->thread};
        if (!timeline_read(process, thread, gather, &gatherer, &error))
            g_ptr_array_add(timeline->problems, g_strdup(error->message));
    }
}

Timeline *timeline_new(const Run *run) {
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.run = run,
                           .hosts = g_ptr_array_new_with_free_func(g_free),
                           .processes = g_ptr_array_new_with_free_func(g_free),
                           .steps = g_array_new(false, false, sizeof(MpiStep)),
                           .waits = g_array_new(false, false, sizeof(WaitState)),
                           .problems = g_ptr_array_new_with_free_func(g_free)};
    add_processes(timeline);
    clocks_guess(timeline);
    for (guint i = 0; i < timeline->processes->len; i++)
        gather_steps(timeline, timeline->processes->pdata[i]);
    causes_match_messages(timeline);
    clocks_align(timeline);
    causes_find_last_arrivals(timeline);
    causes_find_lock_holders(timeline);
    waits_sum(timeline);
    return timeline;
}

void timeline_free(Timeline *timeline) {
    if (!timeline)
        return;
    g_ptr_array_unref(timeline->hosts);
    g_ptr_array_unref(timeline->processes);
    g_array_unref(timeline->steps);
    g_array_unref(timeline->waits);
    g_ptr_array_unref(timeline->problems);
    g_free(timeline);
}

char *timeline_process_name(const TimelineProcess *process) {
    const RunThread *first = process->source->first;
    return first->rank >= 0 && (process->source->has_mpi || !process->source->header.forked)
               ? g_strdup_printf("rank %d", first->rank)
               : g_strdup_printf("process %u", first->pid);
}

static void note_clocks(const GPtrArray *hosts, GPtrArray *notes) {
    double doubt = 0;
    unsigned unbounded = 0;
    for (guint i = 0; i < hosts->len; i++) {
        const TimelineHost *host = hosts->pdata[i];
        doubt = fmax(doubt, host->doubt_seconds);
        unbounded += isnan(host->doubt_seconds) != 0;
    }
    if (hosts->len - unbounded > 1)
        g_ptr_array_add(notes,
                        g_strdup_printf("The clocks of %u hosts are aligned by their messages, "
                                        "each to within %s of its neighbours.",
                                        hosts->len - unbounded, words_seconds(doubt).text));
    if (unbounded)
        g_ptr_array_add(notes, g_strdup_printf("%u of %u hosts exchanged no messages both ways, so "
                                               "their times are only as good as their own clocks.",
                                               unbounded, hosts->len));
}

void timeline_notes(const Timeline *timeline, GPtrArray *notes) {
    note_clocks(timeline->hosts, notes);
    if (timeline->unmatched)
        g_ptr_array_add(notes, g_strdup_printf("Sends or receives whose other end is not in the "
                                               "trace: %" G_GUINT64_FORMAT ".",
                                               timeline->unmatched));
}
