#include "report/patterns/traits.h"

#include "report/patterns/graph.h"
#include "report/patterns/rounds.h"

/* Rings are looked for among ranks with few neighbours, as a grid's are. */
enum { RING_RANKS = 4, MOST_NEIGHBOURS = 6 };

static uint64_t kind_of(const Message *message) {
    return hash_mix(message->route->site) + (uint32_t)message->send->event.tag;
}

static gpointer key_of(uint64_t group, int rank) {
    return GSIZE_TO_POINTER(hash_mix(group) + (uint32_t)rank);
}

static bool all_swap(const GPtrArray *messages) {
    g_autoptr(GHashTable) phases = g_hash_table_new(NULL, NULL);
    for (guint m = 0; m < messages->len; m++) {
        const Message *message = messages->pdata[m];
        const Route *route = message->route;
        gpointer phase = GUINT_TO_POINTER(message->phase + 1),
                 answer = g_hash_table_lookup(phases, key_of(route->to, route->from));
        if ((answer && answer != phase) ||
            !g_hash_table_insert(phases, key_of(route->from, route->to), phase))
            return false;
    }
    return true;
}

/* `targets` has the set of ranks that each sends to, by kind and sender. Whether so many more
 * messages, none of which is answered in kind, lead on from this one to `home`. */
static bool leads_home(GHashTable *targets, uint64_t kind, int from, int to, int home, int more) {
    GHashTable *next = g_hash_table_lookup(targets, key_of(kind, to));
    GHashTableIter iterator;
    gpointer rank;
    if (!next || g_hash_table_size(next) > MOST_NEIGHBOURS ||
        g_hash_table_contains(next, GINT_TO_POINTER(from)))
        return false;
    if (!more)
        return to == home;
    for (g_hash_table_iter_init(&iterator, next); g_hash_table_iter_next(&iterator, &rank, NULL);)
        if (leads_home(targets, kind, to, GPOINTER_TO_INT(rank), home, more - 1))
            return true;
    return false;
}

/* All ranks of a periodic side are alike, so any one will do. */
static unsigned count_rings(const GPtrArray *messages) {
    const int home = ((const Message *)messages->pdata[0])->route->from;
    g_autoptr(GHashTable)
        neighbours = g_hash_table_new(NULL, NULL),
        targets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (guint m = 0; m < messages->len; m++) {
        const Message *message = messages->pdata[m];
        gpointer key = key_of(kind_of(message), message->route->from);
        if (!g_hash_table_contains(targets, key))
            g_hash_table_insert(targets, key, g_hash_table_new(NULL, NULL));
        g_hash_table_add(g_hash_table_lookup(targets, key), GINT_TO_POINTER(message->route->to));
    }
    for (guint m = 0; m < messages->len; m++) {
        const Message *message = messages->pdata[m];
        const Route *route = message->route;
        if (route->from == home &&
            leads_home(targets, kind_of(message), home, route->to, home, RING_RANKS - 1))
            g_hash_table_add(neighbours, GINT_TO_POINTER(route->to));
    }
    return g_hash_table_size(neighbours);
}

void traits_find(const GPtrArray *messages, int64_t traits[TRAIT_COUNT]) {
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL),
                          kinds = g_hash_table_new(NULL, NULL);
    for (guint m = 0; m < messages->len; m++) {
        const Message *message = messages->pdata[m];
        g_hash_table_add(sizes, GSIZE_TO_POINTER(message->send->event.sent_bytes));
        g_hash_table_add(kinds, GSIZE_TO_POINTER(kind_of(message)));
    }
    traits[VARIABLE_SIZES] = g_hash_table_size(sizes);
    traits[VARIABLE_KINDS] = g_hash_table_size(kinds);
    traits[VARIABLE_SWAPS] = all_swap(messages);
    traits[VARIABLE_RINGS] = count_rings(messages);
}
