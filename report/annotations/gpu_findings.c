/* Finds the usual ways in which a port loses time, from the annotation model alone. A finding about
 * a line needs a stated part of the devices' time to be at stake, so that a sound program gets
 * none. */
#include "report/annotations/gpu.h"
#include "report/words.h"

#include <math.h>

#define LEAST_STAKE 0.05         /* of all kernels' and transfers' time */
#define LEAST_REPEATS 3          /* of copies, before it is a pattern */
#define LEAST_BUFFER_BYTES 1e3   /* below this it is a scalar, such as a reduction's result */
#define LEAST_PINNED_BYTES 65536 /* smaller copies are as quick from pageable memory */
#define LEAST_LAUNCHES 100
#define LEAST_BUSY_IN_SPAN 0.5
#define LEAST_BUSY_IN_RUN 0.1

typedef struct {
    Annotations *model;
    AnnotationGpu *gpu;
    double least_seconds;
} Finder;

/* The kernels and the transfers of some lines. */
typedef struct {
    double launches, copies, kernel_seconds, transfer_seconds;
    const AnnotationGpuLine *worst; /* with the longest transfers */
} Balance;

const char *gpu_finding_rule(const char *code) {
    static const char *const rules[][2] = {
        {"transfers-outweigh-kernel",
         "Transfers that take longer than the kernels that they serve."},
        {"repeated-copy", "The same host buffer, copied again and again."},
        {"pageable-copy", "Large copies to or from pageable host memory."},
        {"short-launch", "Kernels too short to pay for their launches."},
        {"page-faults", "A kernel that waits for unified memory to migrate."},
        {"idle-device", "A device that has nothing to do most of the time."}};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (annotation_is(code, rules[i][0]))
            return rules[i][1];
    return NULL;
}

G_GNUC_PRINTF(5, 6)
static void add(const Finder *finder, const char *code, const AnnotationGpuLine *line,
                double seconds, const char *format, ...) {
    if (!(seconds >= finder->least_seconds))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    *(AnnotationGpuFinding *)annotation_add(finder->model, finder->gpu->findings,
                                            ANNOTATION_GPU_FINDING) =
        (AnnotationGpuFinding){code, line ? line->file : NULL, annotation_text(finder->model, text),
                               line ? line->line : 0, seconds};
}

static bool is_openmp(const AnnotationGpuLine *line) {
    return g_str_has_prefix(line->name, "omp");
}

static void balance_add(Balance *balance, const AnnotationGpuLine *line) {
    balance->launches += line->launches;
    balance->copies += line->copies;
    balance->kernel_seconds += fmax(line->kernel_seconds, 0);
    balance->transfer_seconds += fmax(line->transfer_seconds, 0);
    if (line->transfer_seconds > (balance->worst ? balance->worst->transfer_seconds : 0))
        balance->worst = line;
}

/* True if there is a finding. With fewer copies than launches, a part of the program may be moving
 * data for kernels elsewhere, so only the whole is judged then. */
static bool weigh(const Finder *finder, const Balance *balance, const char *where, bool is_whole) {
    if (!balance->launches || balance->transfer_seconds <= balance->kernel_seconds ||
        !(balance->kernel_seconds > 0) || (!is_whole && balance->copies < balance->launches) ||
        balance->transfer_seconds < finder->least_seconds)
        return false;
    add(finder, "transfers-outweigh-kernel", balance->worst, balance->transfer_seconds,
        "Transfers %s take %s, %s the %s of the kernels. Keep the data on the device between "
        "launches, or give it more work for each transfer.",
        where, words_seconds(balance->transfer_seconds).text,
        words_ratio(balance->transfer_seconds / balance->kernel_seconds).text,
        words_seconds(balance->kernel_seconds).text);
    return true;
}

/* A line that has both is weighed by itself, the rest by function, and failing all that the run. */
static void weigh_transfers(const Finder *finder) {
    const GPtrArray *lines = finder->gpu->lines;
    g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Balance whole = {0};
    bool is_found = false;
    for (guint i = 0; i < lines->len; i++) {
        const AnnotationGpuLine *line = lines->pdata[i];
        Balance own = {0};
        balance_add(&own, line);
        balance_add(&whole, line);
        if (line->line && line->launches && line->copies) {
            is_found |= weigh(finder, &own, "here", false);
        } else if (line->function) {
            if (!g_hash_table_contains(functions, line->function)) {
                g_hash_table_insert(functions, (gpointer)line->function, g_new0(Balance, 1));
                g_ptr_array_add(names, (gpointer)line->function);
            }
            balance_add(g_hash_table_lookup(functions, line->function), line);
        }
    }
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *where = g_strdup_printf("in `%s`", (const char *)names->pdata[i]);
        is_found |= weigh(finder, g_hash_table_lookup(functions, names->pdata[i]), where, false);
    }
    if (!is_found)
        weigh(finder, &whole, "in the whole run", true);
}

static void judge_copies(const Finder *finder, const AnnotationGpuLine *line) {
    AnnotationGpuWork again = {.count = 0}, pageable = {.count = 0};
    for (guint i = 0; i < line->works->len; i++) {
        const AnnotationGpuWork *work = line->works->pdata[i];
        if (work->repeated_bytes >= LEAST_BUFFER_BYTES * work->repeated_count) {
            again.count += work->repeated_count;
            again.bytes += work->repeated_bytes;
            again.seconds += work->repeated_seconds;
        }
        if (annotation_is(work->memory, "pageable") && work->seconds > 0 &&
            work->bytes >= LEAST_PINNED_BYTES * work->count) {
            pageable.bytes += work->bytes;
            pageable.seconds += work->seconds;
        }
    }
    if (again.count >= LEAST_REPEATS)
        add(finder, "repeated-copy", line, again.seconds,
            "%s copies (%s, %s) are of a buffer that this line has copied before. Unless the host "
            "needs it in between, %s.",
            words_count(again.count).text, words_bytes(again.bytes).text,
            words_seconds(again.seconds).text,
            is_openmp(line) ? "map it once, with `target data` around the loop"
                            : "copy it once, outside the loop");
    if (pageable.seconds > 0)
        add(finder, "pageable-copy", line, pageable.seconds,
            "%s cross from or to pageable memory, at %s/s. Pinned memory (`cudaMallocHost`, "
            "`cudaHostRegister`) is faster, and lets copies overlap kernels.",
            words_bytes(pageable.bytes).text, words_bytes(pageable.bytes / pageable.seconds).text);
}

/* A graph's launch is paid once for all its kernels. */
static void judge_kernels(const Finder *finder, const AnnotationGpuLine *line) {
    AnnotationGpuWork sum = {.count = 0};
    for (guint i = 0; i < line->works->len; i++) {
        const AnnotationGpuWork *work = line->works->pdata[i];
        if (annotation_is(work->kind, "kernel") && !work->in_graph)
            sum.short_count += work->short_count;
        sum.faults += fmax(work->faults, 0);
        sum.migrated_bytes += fmax(work->migrated_bytes, 0);
        sum.migration_seconds += fmax(work->migration_seconds, 0);
    }
    if (sum.short_count >= LEAST_LAUNCHES && 2 * sum.short_count >= line->launches)
        add(finder, "short-launch", line, fmax(line->kernel_seconds, line->call_seconds),
            "%s of %s launches run for under 10 us, about what a launch costs (the mean is %s). "
            "Fuse kernels, give each more work%s.",
            words_count(sum.short_count).text, words_count(line->launches).text,
            words_seconds(line->kernel_seconds / line->launches).text,
            is_openmp(line) ? ", or leave these on the host" : ", or launch them as a graph");
    if (sum.faults > 0)
        add(finder, "page-faults", line, sum.migration_seconds,
            "%s page faults moved %s of unified memory while this kernel ran, in %s. Prefetch with "
            "`cudaMemPrefetchAsync`, and keep the host off the data between launches.",
            words_count(sum.faults).text, words_bytes(sum.migrated_bytes).text,
            words_seconds(sum.migration_seconds).text);
}

/* The line whose work ended the most of a device's idle time. */
static const AnnotationGpuLine *line_after_gaps(const AnnotationGpu *gpu, const char *device,
                                                double *most) {
    const AnnotationGpuLine *found = NULL;
    for (guint i = 0; i < gpu->lines->len; i++) {
        const AnnotationGpuLine *line = gpu->lines->pdata[i];
        double gaps = 0;
        for (guint j = 0; j < line->works->len; j++) {
            const AnnotationGpuWork *work = line->works->pdata[j];
            gaps += annotation_is(work->device, device) ? fmax(work->idle_before_seconds, 0) : 0;
        }
        if (gaps > *most) {
            *most = gaps;
            found = line;
        }
    }
    return found;
}

static void judge_device(const Finder *finder, const AnnotationGpuDevice *device) {
    const AnnotationGpu *gpu = finder->gpu;
    double gaps = 0, idle_seconds = device->span_seconds - device->busy_seconds;
    const AnnotationGpuLine *line = line_after_gaps(gpu, device->name, &gaps);
    if (line && device->busy_seconds < LEAST_BUSY_IN_SPAN * device->span_seconds &&
        idle_seconds >= LEAST_BUSY_IN_RUN * device->busy_seconds / device->share)
        add(finder, "idle-device", line, idle_seconds,
            "%s is busy for only %s of the time from its first work to its last. Of the %s in "
            "between, %s come just before the work of this line. Move that host code to the "
            "device, "
            "or overlap it.",
            device->name, words_share(device->busy_seconds / device->span_seconds).text,
            words_seconds(idle_seconds).text, words_seconds(gaps).text);
    else if (device->share < LEAST_BUSY_IN_RUN)
        add(finder, "idle-device", NULL,
            device->busy_seconds / device->share - device->busy_seconds,
            "%s is busy for only %s of the run, so faster kernels can gain little. The host works "
            "alone for %s, and spends %s in set-up and other calls.",
            device->name, words_share(device->share).text,
            words_seconds(gpu->host_only_seconds).text, words_seconds(gpu->idle_seconds).text);
}

void gpu_add_findings(Annotations *model, AnnotationGpu *gpu) {
    Balance whole = {0};
    for (guint i = 0; i < gpu->lines->len; i++)
        balance_add(&whole, gpu->lines->pdata[i]);
    const Finder finder = {model, gpu,
                           LEAST_STAKE * (whole.kernel_seconds + whole.transfer_seconds)};
    weigh_transfers(&finder);
    bool has_replays = false; /* which leave gaps of their own */
    for (guint i = 0; i < gpu->lines->len; i++) {
        has_replays |= ((const AnnotationGpuLine *)gpu->lines->pdata[i])->counters->len > 0;
        judge_copies(&finder, gpu->lines->pdata[i]);
        judge_kernels(&finder, gpu->lines->pdata[i]);
    }
    for (guint i = 0; i < gpu->devices->len && !has_replays; i++)
        judge_device(&finder, gpu->devices->pdata[i]);
    gpu_sort(gpu->findings, offsetof(AnnotationGpuFinding, seconds));
}
