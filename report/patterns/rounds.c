/* One message comes before another if a thread sends or receives it first. Those that come before
 * each other, as in an exchange, are a phase: a strongly connected component, found by Tarjan's
 * algorithm. A phase joins the latest round of those before it, or the next if it would repeat a
 * route or comes after a turn. No clock is used, so the rounds do not depend on timing.
 */
#include "report/patterns/rounds.h"

#include "report/patterns/graph.h"

/* Each end of a message is followed by one other, may share its call with the one before, and may
 * be the last before a turn, of its line and of its thread. */
enum { MOST_SUCCESSORS = 8 };

typedef struct {
    uint32_t successors[MOST_SUCCESSORS];
    uint8_t count, next;
    uint8_t turns;        /* a bit for each successor that must be in a later round */
    uint32_t number, low; /* Tarjan's; the first is 0 until it is visited */
    uint32_t least_round;
} Vertex;

static guint route_hash(gconstpointer route) {
    return (guint)((const Route *)route)->hash;
}

static gboolean route_equal(gconstpointer a, gconstpointer b) {
    const Route *left = a, *right = b;
    return left->from == right->from && left->to == right->to && left->site == right->site &&
           left->job == right->job;
}

static Route *route_of(Rounds *rounds, GHashTable *site_numbers, const MpiStep *send) {
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(site_numbers, send->call));
    if (!number) {
        g_ptr_array_add(rounds->sites, (gpointer)send->call);
        g_hash_table_insert(site_numbers, (gpointer)send->call,
                            GUINT_TO_POINTER(number = rounds->sites->len));
    }
    Route wanted = {step_rank(send), send->event.peer, number - 1, .job = send->process->job,
                    .latest_step = NO_INDEX};
    wanted.hash = hash_mix(hash_mix((uint64_t)wanted.from << 32 | (uint32_t)wanted.to) + number);
    Route *route = g_hash_table_lookup(rounds->routes, &wanted);
    if (!route)
        g_hash_table_add(rounds->routes, route = g_memdup2(&wanted, sizeof wanted));
    return route;
}

/* Returns the message of each step, or NO_INDEX. */
static uint32_t *gather(Rounds *rounds, const GArray *list) {
    const MpiStep *steps = (const MpiStep *)list->data;
    uint32_t *indices = g_new(uint32_t, list->len + 1);
    g_autoptr(GHashTable) site_numbers = g_hash_table_new(NULL, NULL);
    for (guint s = 0; s < list->len; s++) {
        const MpiStep *step = &steps[s];
        const bool is_message =
            (step->kind == OSS_MPI_SEND || step->kind == OSS_MPI_SEND_STARTED) &&
            step->event.peer >= 0 && step_rank(step) >= 0 && step->event.peer != step_rank(step);
        indices[s] = is_message ? rounds->messages->len : NO_INDEX;
        if (is_message)
            g_array_append_vals(
                rounds->messages,
                &(Message){step, NULL, route_of(rounds, site_numbers, step), NO_INDEX, 0}, 1);
    }
    for (guint s = 0; s < list->len; s++)
        if (step_is_receive(&steps[s]) && steps[s].cause &&
            (indices[s] = indices[steps[s].cause - steps]) != NO_INDEX)
            g_array_index(rounds->messages, Message, indices[s]).receive = &steps[s];
    return indices;
}

static void link_vertices(Vertex *vertices, const GArray *list, const uint32_t *indices) {
    const MpiStep *steps = (const MpiStep *)list->data;
    for (guint s = 0, last = NO_INDEX; s < list->len; s++) {
        if (indices[s] == NO_INDEX)
            continue;
        if (last != NO_INDEX && steps[last].thread == steps[s].thread) {
            Vertex *before = &vertices[indices[last]], *own = &vertices[indices[s]];
            before->successors[before->count++] = indices[s];
            if (steps[last].enter == steps[s].enter)
                own->successors[own->count++] = indices[last];
        }
        last = s;
    }
}

/* For each step, the nearest one of the same thread and route in that direction, or NO_INDEX. */
static uint32_t *recurrences(const Message *messages, const GArray *list, const uint32_t *indices,
                             bool is_later) {
    const MpiStep *steps = (const MpiStep *)list->data;
    uint32_t *nearest = g_new(uint32_t, list->len + 1);
    for (guint i = 0; i < list->len; i++) {
        const guint s = is_later ? list->len - 1 - i : i;
        nearest[s] = NO_INDEX;
        if (indices[s] == NO_INDEX)
            continue;
        Route *route = messages[indices[s]].route;
        const uint32_t other = route->latest_step;
        if (other != NO_INDEX && (is_later ? other > s : other < s) &&
            steps[other].thread == steps[s].thread)
            nearest[s] = other;
        route->latest_step = s;
    }
    return nearest;
}

/* A thread, or one of its lines, turns where it stops repeating some routes and starts repeating
 * others, as on the next level of a multigrid cycle. The order of two receives may be chance, and
 * so tells nothing. */
static void link_turns(Vertex *vertices, const Rounds *rounds, const GArray *list,
                       const uint32_t *indices) {
    const MpiStep *steps = (const MpiStep *)list->data;
    const Message *messages = (const Message *)rounds->messages->data;
    g_autofree uint32_t *earlier = recurrences(messages, list, indices, false),
                        *later = recurrences(messages, list, indices, true),
                        *latest = g_new0(uint32_t, rounds->sites->len + 1);
    for (guint s = 0, previous = 0; s < list->len; s++) {
        if (indices[s] == NO_INDEX)
            continue;
        const uint32_t site = messages[indices[s]].route->site, lasts[] = {latest[site], previous};
        latest[site] = previous = s;
        for (size_t l = 0; l < G_N_ELEMENTS(lasts); l++) {
            const uint32_t last = lasts[l];
            if (steps[last].thread != steps[s].thread || earlier[last] == NO_INDEX ||
                (earlier[s] != NO_INDEX && earlier[s] > earlier[last]) || later[s] >= later[last] ||
                (step_is_receive(&steps[last]) && step_is_receive(&steps[s])))
                continue;
            Vertex *before = &vertices[indices[last]];
            before->turns |= 1U << before->count;
            before->successors[before->count++] = indices[s];
        }
    }
}

/* Sets each message's phase, and fills `order` with the messages from the first phase to the last.
 */
static void find_phases(Message *messages, Vertex *vertices, uint32_t count, uint32_t *order) {
    g_autofree uint32_t *path = g_new(uint32_t, count + 1), *open = g_new0(uint32_t, count + 1);
    uint32_t visited = 0, open_count = 0, left = count;
    for (uint32_t root = 0; root < count; root++) {
        path[0] = root;
        for (uint32_t depth = !vertices[root].number; depth;) {
            const uint32_t index = path[depth - 1];
            Vertex *vertex = &vertices[index];
            if (!vertex->number) {
                vertex->number = vertex->low = ++visited;
                open[open_count++] = index;
            }
            if (vertex->next < vertex->count) {
                const uint32_t next = vertex->successors[vertex->next];
                if (!vertices[next].number) {
                    path[depth++] = next;
                    continue;
                }
                vertex->low = messages[next].phase == NO_INDEX
                                  ? MIN(vertex->low, vertices[next].low)
                                  : vertex->low;
                vertex->next++;
                continue;
            }
            while (vertex->low == vertex->number && messages[index].phase == NO_INDEX)
                messages[order[--left] = open[--open_count]].phase = index;
            depth--;
        }
    }
}

/* Returns how many rounds there are. Each job in the folder has rounds of its own. */
static uint32_t number_rounds(Message *messages, Vertex *vertices, uint32_t count,
                              const uint32_t *order, unsigned job_count) {
    g_autofree uint32_t *lengths = g_new0(uint32_t, job_count + 1);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        uint32_t round = 0;
        for (; end < count && messages[order[end]].phase == messages[order[first]].phase; end++)
            round = MAX(round, MAX(vertices[order[end]].least_round,
                                   messages[order[end]].route->next_round));
        for (uint32_t m = first; m < end; m++) {
            const Vertex *vertex = &vertices[order[m]];
            Route *route = messages[order[m]].route;
            route->next_round = (messages[order[m]].round = round) + 1;
            lengths[route->job + 1] = MAX(lengths[route->job + 1], round + 1);
            for (unsigned s = 0; s < vertex->count; s++)
                vertices[vertex->successors[s]].least_round = MAX(
                    vertices[vertex->successors[s]].least_round, round + (vertex->turns >> s & 1U));
        }
    }
    for (unsigned job = 0; job < job_count; job++)
        lengths[job + 1] += lengths[job];
    for (uint32_t m = 0; m < count; m++)
        messages[m].round += lengths[messages[m].route->job];
    return lengths[job_count];
}

Rounds rounds_make(const Timeline *timeline) {
    Rounds rounds = {g_array_new(false, false, sizeof(Message)),
                     g_array_new(false, true, sizeof(guint)), g_ptr_array_new(),
                     g_hash_table_new_full(route_hash, route_equal, g_free, NULL)};
    g_autofree uint32_t *indices = gather(&rounds, timeline->steps);
    g_autoptr(GArray) unsorted = rounds.messages;
    Message *messages = (Message *)unsorted->data;
    const uint32_t count = unsorted->len;
    g_autofree Vertex *vertices = g_new0(Vertex, count + 1);
    g_autofree uint32_t *order = g_new0(uint32_t, count + 1);
    link_vertices(vertices, timeline->steps, indices);
    link_turns(vertices, &rounds, timeline->steps, indices);
    find_phases(messages, vertices, count, order);
    const uint32_t round_count =
        number_rounds(messages, vertices, count, order, timeline->processes->len);
    guint *starts = (guint *)g_array_set_size(rounds.starts, round_count + 1)->data;
    for (uint32_t m = 0; m < count; m++)
        starts[messages[m].round]++;
    for (uint32_t r = 0; r < round_count; r++)
        starts[r + 1] += starts[r];
    rounds.messages = g_array_set_size(g_array_new(false, false, sizeof(Message)), count);
    for (uint32_t m = count; m-- > 0;)
        g_array_index(rounds.messages, Message, --starts[messages[order[m]].round]) =
            messages[order[m]];
    return rounds;
}

void rounds_clear(Rounds *rounds) {
    g_array_unref(rounds->messages);
    g_array_unref(rounds->starts);
    g_ptr_array_unref(rounds->sites);
    g_hash_table_unref(rounds->routes);
}
