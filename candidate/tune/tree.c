#include "candidate/tune/tree.h"

#include "candidate/model/variant.h"

#include <math.h>

enum { FEATURES = 11, DEEPEST = 6, LEAST_LEAF = 8, LEAST_KERNELS = 5 };

typedef struct {
    double features[FEATURES];
    bool is_good;
} Example;

struct Tree {
    double chance; /* of being good, for what comes to this node */
    int feature;
    double threshold;
    Tree *below, *above; /* NULL in a leaf */
};

static Example example_of(const Record *record) {
    Variant variant = {0};
    variant_parse(record->shape, &variant);
    return (Example){{variant.depth, record->levels_left, variant.innermost > 0, variant.lanes,
                      variant.width, variant.width * variant.height, variant.is_apart,
                      record->excess, record->threads, record->strided_share, record->predicted},
                     false};
}

static int by_feature(const void *a, const void *b, void *feature) {
    const double left = ((const Example *)a)->features[*(int *)feature],
                 right = ((const Example *)b)->features[*(int *)feature];
    return (left > right) - (left < right);
}

/* Gini's, times the count. */
static double impurity(double good, double count) {
    return good * (count - good) / count;
}

static Tree *grow(Example *examples, guint count, unsigned depth) {
    Tree *tree = g_new0(Tree, 1);
    double good = 0;
    guint cut = 0;
    for (guint e = 0; e < count; e++)
        good += examples[e].is_good;
    tree->chance = (good + 1) / (count + 2);
    double least = impurity(good, count) - 1; /* a split must be worth one example */
    for (int feature = 0; depth < DEEPEST && feature < FEATURES; feature++) {
        double good_below = 0;
        g_qsort_with_data(examples, (gint)count, sizeof *examples, by_feature, &feature);
        for (guint e = 1; e + LEAST_LEAF <= count; e++) {
            const double lower = examples[e - 1].features[feature],
                         upper = examples[e].features[feature];
            good_below += examples[e - 1].is_good;
            const double left = impurity(good_below, e) + impurity(good - good_below, count - e);
            if (e < LEAST_LEAF || !(lower < upper) || left >= least)
                continue;
            least = left;
            cut = e;
            tree->feature = feature;
            tree->threshold = (lower + upper) / 2;
        }
    }
    if (!cut)
        return tree;
    g_qsort_with_data(examples, (gint)count, sizeof *examples, by_feature, &tree->feature);
    tree->below = grow(examples, cut, depth + 1);
    tree->above = grow(examples + cut, count - cut, depth + 1);
    return tree;
}

Tree *tree_learn(const GArray *records, const char *device) {
    g_autoptr(GHashTable) bests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) examples = g_array_new(FALSE, FALSE, sizeof(Example));
    for (int is_labelling = 0; is_labelling < 2; is_labelling++)
        for (guint r = 0; r < records->len; r++) {
            Record *record = &g_array_index(records, Record, r);
            if (!g_str_equal(record->device, device))
                continue;
            g_autofree char *key = g_strconcat(record->search, "\t", record->kernel, NULL);
            const Record *best = g_hash_table_lookup(bests, key);
            if (!best || record->seconds < best->seconds)
                g_hash_table_insert(bests, g_steal_pointer(&key), record);
            if (!is_labelling || !best)
                continue;
            Example example = example_of(record);
            example.is_good = record->seconds <= GOOD_RATIO * best->seconds;
            g_array_append_val(examples, example);
        }
    return g_hash_table_size(bests) >= LEAST_KERNELS
               ? grow((Example *)examples->data, examples->len, 0)
               : NULL;
}

void tree_free(Tree *tree) {
    if (!tree)
        return;
    tree_free(tree->below);
    tree_free(tree->above);
    g_free(tree);
}

static double chance_of(const Tree *tree, const Record *record) {
    const Example example = example_of(record);
    while (tree->below)
        tree = example.features[tree->feature] < tree->threshold ? tree->below : tree->above;
    return tree->chance;
}

static int by_promise(const void *a, const void *b, void *tree) {
    const Record *left = a, *right = b;
    const double lead = tree && left->position > 0 && right->position > 0
                            ? chance_of(tree, left) - chance_of(tree, right)
                            : 0;
    return lead != 0 ? (lead < 0) - (lead > 0)
                     : (left->position > right->position) - (left->position < right->position);
}

void tree_order(const Tree *tree, GArray *variants) {
    g_array_sort_with_data(variants, by_promise, (gpointer)tree);
}
