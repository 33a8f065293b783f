/* `port --tune`. A trial is one build and one run, in which each kernel has its next variant. */
#include "candidate/model/variant.h"
#include "candidate/port/work.h"
#include "candidate/tune/tree.h"
#include "candidate/verify/outlined.h"
#include "report/words.h"

#include <math.h>

/* One run is a noisy measure, so a variant replaces the model's choice only if it is this much
 * faster. */
static const double LEAST_GAIN = 1.05;

enum { MOST_VERIFICATIONS = 4 };

typedef struct {
    const AnnotationRule *rule; /* of its first loop, in the untuned proposal */
    GArray *variants;           /* of Record; the model's choice is the first */
    guint taken;                /* for the next proposal */
} Search;

#define RECORD(search, index) (&g_array_index((search)->variants, Record, index))
#define SEARCH(searches, index) (&g_array_index(searches, Search, index))

static void search_clear(gpointer search) {
    g_array_unref(((Search *)search)->variants);
}

static int by_model(const void *a, const void *b) {
    const AnnotationVariant *left = *(AnnotationVariant *const *)a,
                            *right = *(AnnotationVariant *const *)b;
    return left->is_chosen != right->is_chosen
               ? right->is_chosen - left->is_chosen
               : (left->seconds > right->seconds) - (left->seconds < right->seconds);
}

static double or_zero(double value) {
    return isfinite(value) ? value : 0;
}

static Search search_of(const AnnotationRule *rule, const char *name) {
    const Search search = {rule, g_array_new(FALSE, FALSE, sizeof(Record)), 0};
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_autofree char *place = kernel_place(rule);
    double best = INFINITY, deepest = 0;
    g_ptr_array_extend(sorted, rule->variants, NULL, NULL);
    g_ptr_array_sort(sorted, by_model);
    for (int is_adding = 0; is_adding < 2; is_adding++)
        for (guint v = 0; v < sorted->len; v++) {
            const AnnotationVariant *own = sorted->pdata[v];
            Variant variant = {0};
            variant_parse(own->shape, &variant);
            best = fmin(best, own->seconds);
            deepest = fmax(deepest, variant.depth);
            const Record record = {NULL,
                                   name,
                                   g_intern_string(place),
                                   g_intern_string(own->shape),
                                   NAN,
                                   v,
                                   or_zero(own->seconds / best),
                                   or_zero(own->seconds),
                                   or_zero(own->threads),
                                   or_zero(own->strided_share),
                                   deepest - variant.depth};
            g_array_append_vals(search.variants, &record, (guint)is_adding);
        }
    return search;
}

/* The same loops as in the untuned one, whatever the model thinks of their shapes. */
static Proposal *propose(Work *work, const Proposal *untuned, const GArray *searches,
                         GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (guint k = 0; k < untuned->kernels->len; k++) {
        g_autofree char *place = kernel_place(untuned->kernels->pdata[k]);
        g_ptr_array_add(words, g_strconcat("--loop=", place, NULL));
    }
    for (guint s = 0; s < searches->len; s++) {
        const Record *record = RECORD(SEARCH(searches, s), SEARCH(searches, s)->taken);
        g_ptr_array_add(words, g_strdup_printf("--shape=%s=%s", record->kernel, record->shape));
    }
    return proposal_with(work, words, error);
}

static bool is_same_loop(const AnnotationRule *a, const AnnotationRule *b) {
    return a->line == b->line && g_str_equal(a->file, b->file);
}

/* The time of all kernels that a search's loops are in now. NAN if one did not run, or has loops of
 * another search in it. */
static double seconds_of(const Search *search, const Proposal *untuned, const Proposal *tried,
                         const KernelLog *log) {
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    double seconds = 0;
    for (int is_foreign = 0; is_foreign < 2; is_foreign++)
        for (guint u = 0; u < untuned->kernels->len; u++)
            for (guint t = 0; t < tried->kernels->len; t++) {
                const AnnotationRule *before = untuned->kernels->pdata[u],
                                     *now = tried->kernels->pdata[t];
                if (!is_same_loop(before, now) || !now->kernel ||
                    is_foreign == (g_strcmp0(before->kernel, search->rule->kernel) == 0))
                    continue;
                const KernelTotal *total = g_hash_table_lookup(log->kernels, now->kernel);
                if (is_foreign ? g_hash_table_contains(own, now->kernel)
                               : g_hash_table_add(own, (gpointer)now->kernel))
                    seconds += total && !is_foreign ? total->seconds : NAN;
            }
    return seconds > 0 ? seconds : NAN;
}

/* A variant that fails gets no time, unless all are the model's own. */
static bool measure_trial(Work *work, Check *check, const Proposal *untuned, GArray *searches,
                          guint trial, GError **error) {
    g_autoptr(GError) failure = NULL;
    for (guint s = 0; s < searches->len; s++)
        SEARCH(searches, s)->taken = trial < SEARCH(searches, s)->variants->len ? trial : 0;
    workspace_enter(work->check.space);
    g_autoptr(Proposal) tried = propose(work, untuned, searches, &failure);
    workspace_enter(check->space);
    g_autoptr(KernelLog) log = tried && check_set_diff(check, tried->diff->str, &failure)
                                   ? outlined_time(check, &failure)
                                   : NULL;
    if (!log && (!trial || verdict_of(failure) != VERDICT_FAULT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    for (guint s = 0; log && s < searches->len; s++) {
        Record *record = RECORD(SEARCH(searches, s), SEARCH(searches, s)->taken);
        record->device = g_intern_string(log->device);
        if (isnan(record->seconds))
            record->seconds = seconds_of(SEARCH(searches, s), untuned, tried, log);
    }
    return true;
}

static void order_searches(GArray *searches, const GArray *known) {
    g_autoptr(Tree) tree = tree_learn(known, RECORD(SEARCH(searches, 0), 0)->device);
    for (guint s = 0; tree && s < searches->len; s++)
        tree_order(tree, SEARCH(searches, s)->variants);
}

static bool measure_all(Work *work, const Proposal *untuned, GArray *searches, GError **error) {
    const PortOptions *options = work->options;
    g_autoptr(GArray) known = records_read(options->records, error),
                      measured = g_array_new(FALSE, FALSE, sizeof(Record));
    g_auto(Check) check = {0};
    guint most = 0;
    for (guint s = 0; s < searches->len; s++)
        most = MAX(most, MIN(SEARCH(searches, s)->variants->len, (guint)options->trials));
    if (!known || !check_open(&check, &options->verify, untuned->diff->str, error))
        return false;
    for (guint trial = 0; trial < most; trial++) {
        g_autofree char *step = g_strdup_printf("tuning, trial %u of %u", trial + 1, most);
        work_begin(work, g_intern_string(step));
        if (!measure_trial(work, &check, untuned, searches, trial, error))
            return false;
        if (!trial)
            order_searches(searches, known);
    }
    for (guint s = 0; s < searches->len; s++)
        for (guint v = 0; v < SEARCH(searches, s)->variants->len; v++)
            g_array_append_vals(measured, RECORD(SEARCH(searches, s), v),
                                !isnan(RECORD(SEARCH(searches, s), v)->seconds));
    return records_append(options->records, measured, error);
}

/* Returns whether any is not the model's choice. */
static bool take_fastest(GArray *searches) {
    bool has_gain = false;
    for (guint s = 0; s < searches->len; s++) {
        Search *search = SEARCH(searches, s);
        search->taken = 0;
        for (guint v = 1; v < search->variants->len; v++)
            if (RECORD(search, v)->seconds * (search->taken ? 1 : LEAST_GAIN) <
                RECORD(search, search->taken)->seconds)
                search->taken = v;
        has_gain |= search->taken > 0;
    }
    return has_gain;
}

/* The variant that a fault names loses its time; or all that were taken do. */
static void strike_out(GArray *searches, const AnnotationRule *blamed) {
    bool is_named = false;
    for (guint s = 0; blamed && s < searches->len; s++)
        is_named |= SEARCH(searches, s)->taken && is_same_loop(SEARCH(searches, s)->rule, blamed);
    for (guint s = 0; s < searches->len; s++) {
        Search *search = SEARCH(searches, s);
        if (search->taken && (!is_named || is_same_loop(search->rule, blamed)))
            RECORD(search, search->taken)->seconds = NAN;
    }
}

static void tell(GString *text, const GArray *searches, bool is_tuned) {
    double before = 0, after = 0;
    g_autoptr(GString) changes = g_string_new(NULL);
    for (guint s = 0; s < searches->len; s++) {
        const Search *search = SEARCH(searches, s);
        const Record *first = RECORD(search, 0),
                     *taken = RECORD(search, is_tuned ? search->taken : 0);
        before += or_zero(first->seconds);
        after += or_zero(taken->seconds);
        if (taken != first)
            g_string_append_printf(changes, "    %s=%s: %s, from %s\n", taken->kernel, taken->shape,
                                   words_seconds(taken->seconds).text,
                                   words_seconds(first->seconds).text);
    }
    g_string_append_printf(text, "Tuned on %s: ", RECORD(SEARCH(searches, 0), 0)->device);
    if (changes->len)
        g_string_append_printf(text, "the kernels take %s there, from %s, with these shapes:\n%s",
                               words_seconds(after).text, words_seconds(before).text, changes->str);
    else
        g_string_append_printf(
            text, "the kernels take %s there, and no other shape that verifies is faster.\n",
            words_seconds(before).text);
}

bool tune(Work *work, Trial *trial, GError **error) {
    g_autoptr(GArray) searches = g_array_new(FALSE, FALSE, sizeof(Search));
    g_autofree char *name = g_uuid_string_random();
    g_array_set_clear_func(searches, search_clear);
    for (guint k = 0; k < trial->proposal->kernels->len; k++) {
        const AnnotationRule *rule = trial->proposal->kernels->pdata[k];
        if (rule->variants->len)
            g_array_append_vals(searches, (Search[]){search_of(rule, g_intern_string(name))}, 1);
    }
    if (!searches->len)
        return true;
    if (!measure_all(work, trial->proposal, searches, error))
        return false;
    bool is_tuned = false;
    for (int round = 0; !is_tuned && round < MOST_VERIFICATIONS && take_fastest(searches);
         round++) {
        g_autoptr(GError) fault = NULL;
        workspace_enter(work->check.space);
        g_autoptr(Proposal) tuned = propose(work, trial->proposal, searches, &fault);
        Verified verified = {0};
        if ((is_tuned = tuned && trial_check(work, tuned, &verified, &fault))) {
            g_string_assign(trial->proposal->diff, tuned->diff->str);
            trial->tuned = g_steal_pointer(&tuned);
            g_free(trial->verified.report);
            trial->verified = verified;
        } else if (verdict_of(fault) == VERDICT_FAULT && tuned) {
            strike_out(searches, blame_kernel(tuned, fault->message));
        } else {
            g_propagate_error(error, g_steal_pointer(&fault));
            return false;
        }
    }
    tell(trial->warnings, searches, is_tuned);
    return true;
}
