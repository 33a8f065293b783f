#include "candidate/advice/halos.h"

#include "candidate/plan/tree.h"
#include "report/annotations/mpi.h"
#include "report/words.h"

/* The copies that the plan makes for the calls of one pattern, or for those of none. */
typedef struct {
    GPtrArray *arrays, *places;
    double times, bytes, seconds;
} Copies;

static const AnnotationMpiPattern *pattern_at(const GPtrArray *patterns, const char *file,
                                              unsigned line) {
    for (guint p = 0; p < patterns->len; p++) {
        const AnnotationMpiPattern *pattern = patterns->pdata[p];
        for (guint s = 0; pattern->name && !pattern->is_near && s < pattern->sites->len; s++) {
            const AnnotationSite *site = pattern->sites->pdata[s];
            if (site->line == line && annotation_is(site->file, file))
                return pattern;
        }
    }
    return NULL;
}

/* Lists the MPI calls of the host code behind a use that take the device's arrays. The list stays
 * empty if other code there touches one too, since that would need the copies anyway. */
static void list_calls(const Use *use, GHashTable *roots, GPtrArray *calls) {
    const Tree *tree = use->node->tree;
    const GArray *accesses = tree->counts->trace->accesses;
    const unsigned end =
        MAX(use->end_time, use->is_whole ? use->node->loop->end_time : use->at->time + 1);
    guint first = 0;
    for (guint last = accesses->len; first < last;)
        if (g_array_index(accesses, TraceAccess, (first + last) / 2).at.time < use->at->time)
            first = (first + last) / 2 + 1;
        else
            last = (first + last) / 2;
    for (; first < accesses->len && g_array_index(accesses, TraceAccess, first).at.time < end;
         first++) {
        const TraceAccess *access = &g_array_index(accesses, TraceAccess, first);
        const Path *array = count_array_of(tree->counts, access->path);
        if (!array || !g_hash_table_contains(roots, array->root))
            continue;
        if (!access->elements) {
            g_ptr_array_set_size(calls, 0);
            return;
        }
        g_ptr_array_add(calls, (gpointer)event_span(&access->at));
    }
}

/* `copies` has an entry for each pattern, and a last one for calls of none. */
static void add_transfer(const Adviser *adviser, const GPtrArray *patterns, Copies *copies,
                         const Array *array, const Transfer *transfer, const GPtrArray *calls) {
    Annotations *model = adviser->study->model;
    guint index = patterns->len;
    for (guint c = 0; c < calls->len && index == patterns->len; c++) {
        const IrSpan *call = calls->pdata[c];
        g_ptr_array_find((GPtrArray *)patterns,
                         pattern_at(patterns, annotation_path(model, call->file->path), call->line),
                         &index);
    }
    for (guint c = 0; c < calls->len; c++) {
        const IrSpan *call = calls->pdata[c];
        g_ptr_array_add(copies[index].places,
                        (gpointer)annotation_printf(
                            model, "%s:%u", annotation_path(model, call->file->path), call->line));
    }
    g_ptr_array_add(copies[index].arrays, array->name);
    copies[index].times += transfer->times;
    copies[index].bytes += transfer->bytes;
    copies[index].seconds += transfer->seconds;
}

static void gather(const Adviser *adviser, const GPtrArray *patterns, Copies *copies) {
    const GPtrArray *arrays = adviser->selection->arrays;
    g_autoptr(GHashTable) roots = g_hash_table_new(NULL, NULL);
    for (guint a = 0; a < arrays->len; a++)
        if (((const Array *)arrays->pdata[a])->transfers->len)
            g_hash_table_add(roots, (gpointer)((const Array *)arrays->pdata[a])->root);
    for (guint a = 0; a < arrays->len; a++) {
        const Array *array = arrays->pdata[a];
        for (guint t = 0; t < array->transfers->len; t++) {
            const Transfer *transfer = &g_array_index(array->transfers, Transfer, t);
            g_autoptr(GPtrArray) calls = g_ptr_array_new();
            if (transfer->host && transfer->host->at && array->root)
                list_calls(transfer->host, roots, calls);
            if (calls->len)
                add_transfer(adviser, patterns, copies, array, transfer, calls);
        }
    }
}

static void add_note(const Adviser *adviser, const char *text) {
    Annotations *model = adviser->study->model;
    ((AnnotationSite *)annotation_add(model, model->notes, ANNOTATION_SITE))->text = text;
}

/* Its buffers are the host's. Each message would be copied once at each end, if they were the
 * device's. */
static void note_packed(const Adviser *adviser, const AnnotationMpiPattern *pattern) {
    const Device *device = adviser->study->device;
    const AnnotationSite *site = pattern->sites->pdata[0];
    const double seconds = 2 *
                           (pattern->message_count * device->link_latency_seconds +
                            pattern->bytes / device->link_bytes_per_second) /
                           pattern->ranks;
    add_note(adviser,
             annotation_printf(adviser->study->model,
                               "At %s:%u, %s, sends buffers that the plan leaves on the host. A "
                               "GPU-aware MPI helps only once kernels pack them. It would then "
                               "spare each rank %s of copies in the measured run.",
                               site->file, site->line, pattern->description,
                               words_seconds(seconds).text));
}

static void note_direct(const Adviser *adviser, const AnnotationMpiPattern *pattern,
                        const Copies *copies) {
    add_note(adviser,
             annotation_printf(
                 adviser->study->model,
                 "With a GPU-aware MPI, the calls at %s%s%s%s could take the device's addresses of "
                 "%s, and send from device to device. The copies that the patch makes for them "
                 "would go: for each rank %s copies, with %s, and %s.",
                 advice_list_names(adviser, copies->places), pattern ? " (" : "",
                 pattern ? pattern->description : "", pattern ? ")" : "",
                 advice_list_names(adviser, copies->arrays),
                 words_count(advice_two_digits(copies->times)).text,
                 words_bytes(copies->bytes).text, words_seconds(copies->seconds).text));
}

void halos_write(const Adviser *adviser) {
    const AnnotationRun *run = adviser->study->model->run;
    g_autoptr(GPtrArray) patterns =
        run && run->mpi ? g_ptr_array_ref(run->mpi->patterns) : g_ptr_array_new();
    g_autofree Copies *copies = g_new(Copies, patterns->len + 1);
    for (guint p = 0; p <= patterns->len; p++)
        copies[p] = (Copies){g_ptr_array_new(), g_ptr_array_new(), 0, 0, 0};
    gather(adviser, patterns, copies);
    for (guint p = 0; p <= patterns->len; p++) {
        const AnnotationMpiPattern *pattern = p < patterns->len ? patterns->pdata[p] : NULL;
        const AnnotationSite *site =
            pattern && pattern->sites->len ? pattern->sites->pdata[0] : NULL;
        if (copies[p].seconds > 0)
            note_direct(adviser, pattern, &copies[p]);
        else if (site && site->line && pattern->is_halo &&
                 pattern_at(patterns, site->file, site->line) == pattern &&
                 adviser->totals.moved_seconds > 0 && !adviser->study->device->shares_host_memory)
            note_packed(adviser, pattern);
        g_ptr_array_unref(copies[p].arrays);
        g_ptr_array_unref(copies[p].places);
    }
}
