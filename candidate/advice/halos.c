#include "candidate/advice/halos.h"

#include "report/annotations/mpi.h"
#include "report/words.h"

/* The copies that the plan makes for the calls of one pattern, or for those of none. */
typedef struct {
    GPtrArray *arrays, *places;
    double times, bytes, seconds;
} Copies;

static const AnnotationMpiPattern *pattern_at(const GPtrArray *patterns, const char *file,
                                              unsigned line) {
    for (guint p = 0; patterns && p < patterns->len; p++) {
        const AnnotationMpiPattern *pattern = patterns->pdata[p];
        for (guint s = 0; pattern->name && !pattern->is_near && s < pattern->sites->len; s++) {
            const AnnotationSite *site = pattern->sites->pdata[s];
            if (site->line == line && annotation_is(site->file, file))
                return pattern;
        }
    }
    return NULL;
}

/* A trace has the line that completes a receive, and not the one that posts it. So such a call
 * belongs to the nearest line of a pattern that has copies of the same array. */
static const AnnotationMpiPattern *pattern_of(const GPtrArray *patterns,
                                              const AnnotationRegion *region,
                                              const AnnotationUpdate *update) {
    const AnnotationMpiPattern *found = NULL;
    unsigned nearest = G_MAXUINT;
    for (guint u = 0; u < region->updates->len; u++) {
        const AnnotationUpdate *other = region->updates->pdata[u];
        const unsigned apart = MAX(other->line, update->line) - MIN(other->line, update->line);
        const AnnotationMpiPattern *pattern = apart < nearest &&
                                                      annotation_is(other->file, update->file) &&
                                                      annotation_is(other->array, update->array)
                                                  ? pattern_at(patterns, other->file, other->line)
                                                  : NULL;
        found = pattern ? pattern : found;
        nearest = pattern ? apart : nearest;
    }
    return found;
}

static bool is_message(const AnnotationUpdate *update) {
    return update->cause &&
           g_regex_match_simple("^MPI_(I?[bsr]?send|I?m?recv|Start|Wait|Neighbor|Ineighbor)",
                                update->cause, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void gather(const Adviser *adviser, const GPtrArray *patterns,
                   const AnnotationMpiPattern *pattern, Copies *copies) {
    for (guint r = 0; r < adviser->out->regions->len; r++) {
        const AnnotationRegion *region = adviser->out->regions->pdata[r];
        for (guint u = 0; u < region->updates->len; u++) {
            const AnnotationUpdate *update = region->updates->pdata[u];
            if (!is_message(update) || pattern_of(patterns, region, update) != pattern)
                continue;
            g_ptr_array_add(copies->arrays, (gpointer)update->array);
            g_ptr_array_add(copies->places,
                            (gpointer)annotation_printf(adviser->study->model, "%s:%u",
                                                        update->file, update->line));
            copies->times += update->times;
            copies->bytes += update->bytes;
            copies->seconds += update->seconds;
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
    add_note(adviser, annotation_printf(
                          adviser->study->model,
                          "With a GPU-aware MPI, the messages of %s at %s%s%s%s could go from "
                          "device to device. Giving those calls the device's addresses would spare "
                          "each rank %s copies, with %s, and %s.",
                          advice_list_names(adviser, copies->arrays),
                          advice_list_names(adviser, copies->places), pattern ? " (" : "",
                          pattern ? pattern->description : "", pattern ? ")" : "",
                          words_count(advice_two_digits(copies->times)).text,
                          words_bytes(copies->bytes).text, words_seconds(copies->seconds).text));
}

void halos_write(const Adviser *adviser) {
    const AnnotationRun *run = adviser->study->model->run;
    const GPtrArray *patterns = run && run->mpi ? run->mpi->patterns : NULL;
    const guint count = patterns ? patterns->len : 0;
    for (guint p = 0; adviser->out->regions->len && p <= count; p++) {
        const AnnotationMpiPattern *pattern = p < count ? patterns->pdata[p] : NULL;
        const AnnotationSite *site =
            pattern && pattern->sites->len ? pattern->sites->pdata[0] : NULL;
        g_autoptr(GPtrArray) arrays = g_ptr_array_new(), places = g_ptr_array_new();
        Copies copies = {arrays, places, 0, 0, 0};
        gather(adviser, patterns, pattern, &copies);
        if (copies.seconds > 0)
            note_direct(adviser, pattern, &copies);
        else if (site && site->line && pattern->is_halo &&
                 pattern_at(patterns, site->file, site->line) == pattern &&
                 !adviser->study->device->shares_host_memory)
            note_packed(adviser, pattern);
    }
}
