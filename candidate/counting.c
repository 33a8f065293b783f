/* Counts a study's loops on all cores.
 *
 * Loops that take their sizes from one function share its trace, so they go in one part. The first
 * part has those of `main`, and the study's own counter. A run ties any loop to any other, and
 * llvm-mca keeps state, so with either that part has them all. */
#include "candidate/annotate.h"
#include "candidate/parallel.h"
#include "candidate/progress.h"

#include <stdatomic.h>

enum { LEAST_PART_LOOPS = 16 };

typedef struct {
    GPtrArray *loops;
    Study study; /* a shallow copy, with the part's counter */
} Part;

typedef struct {
    GArray *parts;
    atomic_uint done;
} Counting;

static const IrFunction *context_of(const Study *study, const SourceLoop *loop) {
    const IrFunction *main = study->program->main;
    if (study->run || study->mca || !loop->copies->len)
        return main;
    for (guint c = 0; c < loop->copies->len && main; c++)
        if (counter_context(study->counter, loop->copies->pdata[c]) == main)
            return main;
    return counter_context(study->counter, loop->weakest);
}

/* Of arrays of SourceLoop, one for each context; that of `main` comes first. */
static GPtrArray *group_loops(const Study *study) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_context = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(groups, g_ptr_array_new());
    g_hash_table_insert(by_context, (gpointer)study->program->main, groups->pdata[0]);
    for (guint l = 0; l < study->loops->len; l++) {
        const IrFunction *context = context_of(study, study->loops->pdata[l]);
        GPtrArray *group = g_hash_table_lookup(by_context, context);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(by_context, (gpointer)context, group);
        }
        g_ptr_array_add(group, study->loops->pdata[l]);
    }
    return groups;
}

static void count_part(unsigned number, void *data) {
    Counting *counting = data;
    Part *part = &g_array_index(counting->parts, Part, number);
    for (guint l = 0; l < part->loops->len; l++) {
        annotate_cost(&part->study, part->loops->pdata[l]);
        progress_show("counting loop", ++counting->done, part->study.loops->len);
    }
}

void annotate_costs(Study *study, unsigned jobs) {
    g_autoptr(GPtrArray) groups = group_loops(study);
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    const guint least = MAX(study->loops->len / MOST_PARTS, LEAST_PART_LOOPS);
    for (guint g = 0; g < groups->len; g++) {
        GPtrArray *last = g > 1 ? g_array_index(parts, Part, parts->len - 1).loops : NULL;
        if (last && last->len < least) {
            g_ptr_array_extend(last, groups->pdata[g], NULL, NULL);
            continue;
        }
        Part part = {groups->pdata[g], *study};
        part.study.counter = g ? counter_fork(study->counter) : study->counter;
        g_array_append_val(parts, part);
    }
    parallel_run(parts->len, jobs, count_part, &(Counting){parts, 0});
    for (guint p = 1; p < parts->len; p++)
        counter_join(study->counter, g_array_index(parts, Part, p).study.counter);
}
