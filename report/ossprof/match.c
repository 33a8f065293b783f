/* Regions pair by file name, function, kind and tokens; what is left then pairs by id, which
 * stands for the same place in the function. Among equals, the longest common end of the paths
 * wins, and then the order in the file. */
#include "report/ossprof/match.h"

#include <string.h>

typedef enum { BY_TOKENS, BY_ID } Pass;

static char *key_of(const RunRegion *region, Pass pass) {
    if (pass == BY_ID || !*region->fingerprint)
        return g_strjoin("\n", region->id, region->name, NULL);
    g_autofree char *base = g_path_get_basename(region->path);
    return g_strjoin("\n", base, region->function, region->kind, region->fingerprint, NULL);
}

static size_t common_end(const char *a, const char *b) {
    size_t left = strlen(a), right = strlen(b), common = 0;
    while (common < left && common < right && a[left - 1 - common] == b[right - 1 - common])
        common++;
    return common;
}

static int by_line(gconstpointer a, gconstpointer b) {
    const RunRegion *left = *(RunRegion *const *)a, *right = *(RunRegion *const *)b;
    return (left->line > right->line) - (left->line < right->line);
}

static GPtrArray *group_at(GHashTable *groups, char *key) {
    GPtrArray *group = g_hash_table_lookup(groups, key);
    if (group) {
        g_free(key);
        return group;
    }
    group = g_ptr_array_new();
    g_hash_table_insert(groups, key, group);
    return group;
}

static GHashTable *groups_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

/* Where one run has more twins than the other, order says less than the id does. */
static size_t likeness(const RunRegion *a, const RunRegion *b, bool counts_differ) {
    return 2 * common_end(a->path, b->path) + (counts_differ && strcmp(a->id, b->id) == 0);
}

/* Pairs the likest match and region, again and again. Paired regions leave `unpaired`. */
static void pair_group(GPtrArray *matches, GPtrArray *regions, guint run, GHashTable *unpaired) {
    bool counts_differ = matches->len != regions->len;
    while (matches->len && regions->len) {
        guint best_match = 0, best_region = 0;
        size_t best = 0;
        for (guint m = 0; m < matches->len; m++)
            for (guint r = 0; r < regions->len; r++) {
                size_t score = likeness(((Match *)matches->pdata[m])->latest, regions->pdata[r],
                                        counts_differ);
                if (score > best) {
                    best = score;
                    best_match = m;
                    best_region = r;
                }
            }
        Match *match = g_ptr_array_steal_index(matches, best_match);
        const RunRegion *region = g_ptr_array_steal_index(regions, best_region);
        match->edited |= strcmp(match->latest->fingerprint, region->fingerprint) != 0;
        match->latest = match->in_run[run] = region;
        g_hash_table_remove(unpaired, region);
    }
}

static void pair(const GPtrArray *matches, const GPtrArray *regions, guint run, Pass pass,
                 GHashTable *unpaired) {
    g_autoptr(GHashTable) old = groups_new();
    g_autoptr(GHashTable) new = groups_new();
    for (guint i = 0; i < matches->len; i++) {
        Match *match = matches->pdata[i];
        if (!match->in_run[run])
            g_ptr_array_add(group_at(old, key_of(match->latest, pass)), match);
    }
    for (guint i = 0; i < regions->len; i++)
        if (g_hash_table_contains(unpaired, regions->pdata[i]))
            g_ptr_array_add(group_at(new, key_of(regions->pdata[i], pass)), regions->pdata[i]);
    GHashTableIter iterator;
    gpointer key, group;
    for (g_hash_table_iter_init(&iterator, old); g_hash_table_iter_next(&iterator, &key, &group);)
        if (g_hash_table_contains(new, key))
            pair_group(group, g_hash_table_lookup(new, key), run, unpaired);
}

static void add_run(GPtrArray *matches, const GPtrArray *runs, guint index) {
    const Run *run = runs->pdata[index];
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    g_autoptr(GHashTable) unpaired = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->regions->len; i++) {
        RunRegion *region = run->regions->pdata[i];
        if (region->times.threads) {
            g_ptr_array_add(regions, region);
            g_hash_table_add(unpaired, region);
        }
    }
    g_ptr_array_sort(regions, by_line);
    pair(matches, regions, index, BY_TOKENS, unpaired);
    pair(matches, regions, index, BY_ID, unpaired);
    for (guint i = 0; i < regions->len; i++)
        if (g_hash_table_contains(unpaired, regions->pdata[i])) {
            Match *match = g_malloc0(sizeof *match + runs->len * sizeof *match->in_run);
            match->latest = match->in_run[index] = regions->pdata[i];
            g_ptr_array_add(matches, match);
        }
}

GPtrArray *match_runs(const GPtrArray *runs) {
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < runs->len; i++)
        add_run(matches, runs, i);
    return matches;
}
