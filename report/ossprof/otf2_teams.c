/* Finds a process's teams of OpenMP threads. The trace names none, but the thread that starts a
 * team enters its parallel region first, and leaves it last. */
#include "report/ossprof/otf2.h"

#include <math.h>

typedef struct {
    GArray *visits, *open; /* the second has indices into the first */
    uint32_t thread;
} Gatherer;

bool region_has_team(const RunRegion *region) {
    return region && g_str_has_prefix(region->kind, "omp-parallel");
}

static void gather(const TimelineEvent *event, void *data) {
    const Gatherer *gatherer = data;
    GArray *open = gatherer->open;
    if (event->type == EVENT_MPI || !region_has_team(event->region))
        return;
    if (event->type == EVENT_ENTER) {
        g_array_append_val(open, gatherer->visits->len);
        g_array_append_vals(gatherer->visits,
                            &(TeamVisit){event->region, event->time, .thread = gatherer->thread},
                            1);
    } else {
        g_array_index(gatherer->visits, TeamVisit, g_array_index(open, guint, open->len - 1))
            .leave = event->time;
        g_array_set_size(open, open->len - 1);
    }
}

static int by_region_and_time(gconstpointer a, gconstpointer b) {
    const TeamVisit *left = *(TeamVisit *const *)a, *right = *(TeamVisit *const *)b;
    return left->region != right->region ? strcmp(left->region->id, right->region->id)
                                         : COMPARE(left->enter, right->enter);
}

static int by_number(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The leader comes first. Teams of the same threads are one. */
static void form_team(Archive *archive, const TimelineProcess *process, TeamVisit **visits,
                      guint count) {
    uint64_t *members = g_new(uint64_t, count);
    for (guint v = 0; v < count; v++)
        members[v] = location_of(process, visits[v]->thread);
    qsort(members + 1, count - 1, sizeof *members, by_number);
    g_autoptr(GBytes) key = g_bytes_new_take(members, count * sizeof *members);
    if (!g_hash_table_contains(archive->team_numbers, key)) {
        g_ptr_array_add(archive->teams, g_bytes_ref(key));
        g_hash_table_insert(archive->team_numbers, key, GUINT_TO_POINTER(archive->teams->len));
    }
    visits[0]->forked = count;
    for (guint v = 0; v < count; v++)
        visits[v]->team = archive->communicators->len +
                          GPOINTER_TO_UINT(g_hash_table_lookup(archive->team_numbers, key)) - 1;
}

GArray *otf2_find_teams(Archive *archive, const TimelineProcess *process) {
    const GArray *threads = process->source->threads;
    GArray *visits = g_array_new(false, false, sizeof(TeamVisit));
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(guint));
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_autofree guint *last_team = g_new0(guint, threads->len + 1);
    for (uint32_t t = 0; t < threads->len; t++)
        timeline_read(process, &g_array_index(threads, TracedThread, t), gather,
                      &(Gatherer){visits, open, t}, NULL);
    for (guint v = 0; v < visits->len; v++)
        g_ptr_array_add(sorted, &g_array_index(visits, TeamVisit, v));
    g_ptr_array_sort(sorted, by_region_and_time);
    TeamVisit **all = (TeamVisit **)sorted->pdata;
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        for (; end < sorted->len && all[end]->region == all[first]->region &&
               all[end]->enter <= fmax(all[first]->leave, all[first]->enter) &&
               last_team[all[end]->thread] != first + 1;
             end++)
            last_team[all[end]->thread] = first + 1;
        form_team(archive, process, all + first, end - first);
    }
    return visits;
}
