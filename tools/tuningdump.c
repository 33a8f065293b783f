/* Tests the learned order on a file of tuning records. Each search, which is one program, is left
 * out of the learning in turn. For each of its kernels this prints how many variants there are, and
 * how many trials the model's order and the learned one take to reach a good one. */
#include "candidate/tune/tree.h"

#include <math.h>
#include <stdio.h>

static unsigned trials_needed(const Tree *tree, GArray *variants) {
    double best = INFINITY;
    unsigned trials = 1;
    tree_order(tree, variants);
    for (guint v = 0; v < variants->len; v++)
        best = fmin(best, g_array_index(variants, Record, v).seconds);
    while (g_array_index(variants, Record, trials - 1).seconds > GOOD_RATIO * best)
        trials++;
    return trials;
}

static void test_kernel(const GArray *records, const Record *first) {
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Record)),
                      own = g_array_new(FALSE, FALSE, sizeof(Record));
    for (guint r = 0; r < records->len; r++) {
        const Record *record = &g_array_index(records, Record, r);
        if (record->search != first->search)
            g_array_append_vals(others, record, 1);
        else if (record->kernel == first->kernel)
            g_array_append_vals(own, record, 1);
    }
    g_autoptr(Tree) tree = tree_learn(others, first->device);
    const unsigned by_model = trials_needed(NULL, own);
    printf("%s\t%u\t%u\t%u\n", first->kernel, own->len, by_model, trials_needed(tree, own));
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) records = argc == 2 ? records_read(argv[1], &error) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!records) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: tuningdump RECORDS");
        return 2;
    }
    puts("kernel\tvariants\tmodel\tlearned");
    for (guint r = 0; r < records->len; r++) {
        const Record *record = &g_array_index(records, Record, r);
        if (g_hash_table_add(seen, g_strconcat(record->search, "\t", record->kernel, NULL)))
            test_kernel(records, record);
    }
    return 0;
}
