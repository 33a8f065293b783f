#include "report/ossprof/mpi_check.h"

#include "report/job.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/view.h"
#include "report/words.h"

#include <inttypes.h>

static char *call_text(const RunJob *job, oss_check_call call) {
    g_autofree char *id = g_strdup_printf("%016" PRIx64, call.region);
    const RunRegion *region = g_hash_table_lookup(job->calls, id);
    g_autofree char *place =
        region && region->line ? place_label(region->path, region->line) : NULL;
    return g_strdup_printf("%s%s%s on rank %d", region ? region->name : "a call",
                           place ? " at " : "", place ? place : "", call.rank);
}

static char *sentence_of(const RunJob *job, const oss_check_record *found) {
    g_autofree char *one = call_text(job, found->operation), *other = call_text(job, found->other);
    switch (found->kind) {
    case OSS_CHECK_BUFFER_CHANGED:
        return g_strdup_printf(
            "buffer-changed: the buffer of %s is changed or freed before %s completes it", one,
            other);
    case OSS_CHECK_BUFFER_SHARED:
        return g_strdup_printf(
            "buffer-shared: %s and %s use one buffer at once, and one of them writes it", one,
            other);
    case OSS_CHECK_CONFLICT:
        return g_strdup_printf("conflict: %s and %s access byte %" PRId64
                               " of rank %d's window, and nothing orders them",
                               one, other, found->offset, found->target);
    case OSS_CHECK_LOCAL_STORE:
        return g_strdup_printf("local-store: %s accesses rank %d's window from byte %" PRId64
                               ", where that rank stores in the same epoch, before %s",
                               one, found->target, found->offset, other);
    default:
        return g_strdup_printf("unfinished: nothing completes %s before %s", one, other);
    }
}

static int compare_faults(const oss_check_record *a, const oss_check_record *b) {
    return a->kind != b->kind ? COMPARE(a->kind, b->kind)
           : a->operation.region != b->operation.region
               ? COMPARE(a->operation.region, b->operation.region)
               : COMPARE(a->other.region, b->other.region);
}

static int by_fault_and_rank(gconstpointer a, gconstpointer b) {
    const oss_check_record *left = a, *right = b;
    return compare_faults(left, right) ? compare_faults(left, right)
                                       : COMPARE(left->operation.rank, right->operation.rank);
}

static int finder_of(const oss_check_record *found) {
    const bool is_targets =
        found->kind == OSS_CHECK_LOCAL_STORE || found->operation.rank != found->other.rank;
    return is_targets ? found->target : found->operation.rank;
}

unsigned mpi_check_faults(const Run *run, int rank, GPtrArray *sentences) {
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(oss_check_record));
    const guint before = sentences->len;
    for (guint c = 0; run->job && c < run->job->checks->len; c++) {
        const oss_check_record *found = &g_array_index(run->job->checks, oss_check_record, c);
        g_array_append_vals(
            sorted, found, found->kind != OSS_CHECK_HELD && (rank < 0 || finder_of(found) == rank));
    }
    g_array_sort(sorted, by_fault_and_rank);
    const oss_check_record *all = (const oss_check_record *)sorted->data;
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        double times = 0;
        for (; end < sorted->len && !compare_faults(all + first, all + end); end++)
            times += (double)all[end].count;
        g_autofree char *sentence = sentence_of(run->job, all + first);
        g_autofree char *repeats =
            times > 1 ? g_strdup_printf(" (%s times, found by %u rank%s)", words_count(times).text,
                                        end - first, end - first > 1 ? "s" : "")
                      : g_strdup("");
        g_ptr_array_add(sentences, g_strconcat(sentence, repeats, ".", NULL));
    }
    return sentences->len - before;
}

int mpi_check_report(const Run *run, int rank) {
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    double held = 0;
    if (!run || !run->job || !run->job->checks->len)
        return complain(STATUS_FAILED,
                        "nothing was checked: no process called MPI through the MPI module. That "
                        "needs C or C++, a shared MPI library of the module's own kind, and a "
                        "launcher that passes the environment on");
    if (mpi_check_faults(run, rank, sentences))
        return complain_of(sentences);
    for (guint c = 0; c < run->job->checks->len; c++)
        held += (double)g_array_index(run->job->checks, oss_check_record, c).count;
    return rank >= 0 ? STATUS_DONE
                     : complain(STATUS_DONE,
                                "no fault was named among %s one-sided operations. Some show only "
                                "in the results, so compare those with a plain run's",
                                words_count(held).text);
}
