/* Puts what a run's devices did into the annotation model, by source line. */
#include "report/annotations/gpu.h"

#include "report/device/place.h"
#include "report/words.h"

#include <inttypes.h>
#include <math.h>

/* A line, and its works as they are summed over the call paths that lead to it. */
typedef struct {
    AnnotationGpuLine *line;
    GArray *works;    /* of RunWork */
    GArray *counters; /* of RunKernelCounters */
} Group;

typedef struct {
    Annotations *model;
    AnnotationGpu *gpu;
    Places *places;
    GHashTable *groups; /* from a text made of the place to Group */
} Builder;

static double seconds(uint64_t ns) {
    return 1e-9 * (double)ns;
}

static double unless_zero(double value) {
    return value > 0 ? value : NAN;
}

static int by_number(gconstpointer a, gconstpointer b, gpointer offset) {
    double left = G_STRUCT_MEMBER(double, *(gpointer const *)a, GPOINTER_TO_SIZE(offset));
    double right = G_STRUCT_MEMBER(double, *(gpointer const *)b, GPOINTER_TO_SIZE(offset));
    return (fmax(left, 0) < fmax(right, 0)) - (fmax(left, 0) > fmax(right, 0));
}

void gpu_sort(GPtrArray *list, size_t offset) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's way to pass a number */
    g_ptr_array_sort_with_data(list, by_number, GSIZE_TO_POINTER(offset));
}

static void group_free(gpointer data) {
    Group *group = data;
    g_array_unref(group->works);
    g_array_unref(group->counters);
    g_free(group);
}

/* Paging has a line of its own, apart from other work whose place is not known. */
static Group *group_at(Builder *builder, RunSite site, const char *name, bool is_paging) {
    Symbol place = places_find(builder->places, site, name);
    g_autofree char *key = g_strdup_printf("%s\n%u\n%s", place.source, place.line,
                                           place.line  ? ""
                                           : is_paging ? "\n"
                                                       : place.function);
    Group *group = g_hash_table_lookup(builder->groups, key);
    if (group)
        return group;
    AnnotationGpuLine *line =
        annotation_add(builder->model, builder->gpu->lines, ANNOTATION_GPU_LINE);
    line->file = place.line ? annotation_path(builder->model, place.source) : NULL;
    line->line = place.line;
    line->function = *place.function && (place.line || !is_paging) ? place.function : NULL;
    group = g_new(Group, 1);
    *group = (Group){line, g_array_new(false, false, sizeof(RunWork)),
                     g_array_new(false, false, sizeof(RunKernelCounters))};
    g_hash_table_insert(builder->groups, g_steal_pointer(&key), group);
    return group;
}

static bool is_same_work(const RunWork *a, const RunWork *b) {
    const oss_tally_key *left = &a->sums.key, *right = &b->sums.key;
    return a->name == b->name && a->device == b->device && a->peer == b->peer &&
           left->stream == right->stream && left->work == right->work &&
           left->direction == right->direction && left->memory == right->memory &&
           left->flags == right->flags;
}

static void group_work(Builder *builder, const RunWork *work) {
    oss_work kind = work->sums.key.work;
    GArray *works = group_at(builder, work->site, work->name,
                             kind == OSS_WORK_MIGRATION || kind == OSS_WORK_FAULT)
                        ->works;
    for (guint i = 0; i < works->len; i++)
        if (is_same_work(&g_array_index(works, RunWork, i), work)) {
            tally_add(&g_array_index(works, RunWork, i).sums, &work->sums);
            return;
        }
    g_array_append_vals(works, work, 1);
}

static void group_counters(Builder *builder, const RunKernelCounters *part) {
    GArray *counters = group_at(builder, part->site, part->name, false)->counters;
    for (guint i = 0; i < counters->len; i++) {
        RunKernelCounters *sum = &g_array_index(counters, RunKernelCounters, i);
        if (sum->name != part->name)
            continue;
        sum->launches += part->launches;
        for (unsigned m = 0; m < OSS_METRIC_COUNT; m++)
            sum->values[m] += part->values[m];
        return;
    }
    g_array_append_vals(counters, part, 1);
}

static const char *dimensions(Annotations *model, const uint32_t size[3]) {
    if (size[2] > 1)
        return annotation_printf(model, "%ux%ux%u", size[0], size[1], size[2]);
    if (size[1] > 1)
        return annotation_printf(model, "%ux%u", size[0], size[1]);
    return size[0] ? annotation_printf(model, "%u", size[0]) : NULL;
}

static void describe_kernel(Annotations *model, AnnotationGpuWork *work,
                            const oss_device_tally_record *sums) {
    work->short_count = (double)sums->short_count;
    work->faults = unless_zero((double)sums->charges.faults);
    work->migrated_bytes = unless_zero((double)sums->charges.migrated_bytes);
    work->migration_seconds = unless_zero(seconds(sums->charges.migration_ns));
    work->grid = dimensions(model, sums->shape.grid);
    work->block = dimensions(model, sums->shape.block);
    work->shape_varies = sums->shape_varies;
    if (work->block) {
        work->registers = sums->shape.registers;
        work->shared_bytes = sums->shape.shared_bytes;
        work->occupancy = unless_zero(sums->occupancy);
    }
}

static AnnotationGpuWork *add_work(Annotations *model, GPtrArray *list, const RunWork *from) {
    static const char *const kinds[] = {"kernel", "memset",     "copy", "migration",
                                        "fault",  "allocation", "call", "wait"};
    static const char *const directions[] = {NULL,      "to-device",  "to-host", "within-device",
                                             "to-peer", "within-host"};
    static const char *const memories[] = {NULL, "pageable", "pinned", "managed"};
    const oss_device_tally_record *sums = &from->sums;
    const oss_tally_key *key = &sums->key;
    AnnotationGpuWork *work = annotation_add(model, list, ANNOTATION_GPU_WORK);
    work->kind = kinds[key->work];
    work->name = *from->name ? symbols_demangle(from->name) : NULL;
    work->device = from->device ? annotation_text(model, from->device->label) : NULL;
    work->peer = from->peer ? annotation_text(model, from->peer->label) : NULL;
    work->stream = key->stream == OSS_NO_STREAM ? NAN : (double)key->stream;
    work->direction = directions[key->direction];
    work->memory = memories[key->memory];
    work->in_graph = key->flags & OSS_WORK_IN_GRAPH;
    work->is_replayed = key->flags & OSS_WORK_REPLAYED;
    work->count = (double)sums->count;
    if (sums->count > sums->untimed_count) {
        work->seconds = seconds(sums->ns);
        work->min_seconds = seconds(sums->min_ns);
        work->max_seconds = seconds(sums->max_ns);
    }
    if (key->work <= OSS_WORK_MIGRATION) {
        work->waited_seconds = seconds(sums->charges.waited_ns);
        work->idle_before_seconds = seconds(sums->charges.idle_before_ns);
    }
    if (key->work == OSS_WORK_KERNEL)
        describe_kernel(model, work, sums);
    else if (key->work != OSS_WORK_FAULT && key->work < OSS_WORK_CALL)
        work->bytes = (double)sums->bytes;
    if (key->work <= OSS_WORK_MIGRATION && sums->ns && !sums->untimed_count)
        work->bytes_per_second = work->bytes / work->seconds;
    if (key->work == OSS_WORK_COPY) {
        work->repeated_count = (double)sums->repeated_count;
        work->repeated_bytes = (double)sums->repeated_bytes;
        work->repeated_seconds = seconds(sums->repeated_ns);
    }
    return work;
}

/* A sum is absent until something known is added to it. */
static void add_known(double *sum, double value) {
    *sum = isnan(*sum) ? value : *sum + fmax(value, 0);
}

static void add_to_line(AnnotationGpuLine *line, const AnnotationGpuWork *work,
                        const oss_tally_key *key) {
    add_known(&line->waited_seconds, work->waited_seconds);
    if (key->work <= OSS_WORK_MEMSET) {
        line->launches += key->work == OSS_WORK_KERNEL ? work->count : 0;
        add_known(&line->kernel_seconds, work->seconds);
    } else if (key->work <= OSS_WORK_MIGRATION) {
        line->copies += work->count;
        add_known(&line->transfer_seconds, work->seconds);
        *(key->direction == OSS_TO_DEVICE ? &line->bytes_to_device
          : key->direction == OSS_TO_HOST ? &line->bytes_to_host
                                          : &line->bytes_between) += work->bytes;
    } else if (key->work == OSS_WORK_ALLOCATION) {
        add_known(&line->allocated_bytes, work->bytes);
    } else if (key->work == OSS_WORK_CALL) {
        add_known(&line->call_seconds, work->seconds);
    }
}

/* A line is named after its longest kernel, or else its longest call. */
static const char *name_of(Annotations *model, const AnnotationGpuLine *line) {
    const char *kernel = NULL, *call = NULL;
    bool has_more = false;
    for (guint i = 0; i < line->works->len; i++) {
        const AnnotationGpuWork *work = line->works->pdata[i];
        if (annotation_is(work->kind, "kernel")) {
            has_more |= kernel && work->name != kernel;
            kernel = kernel ? kernel : work->name;
        } else if (annotation_is(work->kind, "migration") || annotation_is(work->kind, "fault")) {
            return "unified memory";
        } else if (work->name && !annotation_is(work->kind, "wait")) {
            has_more |= !line->launches && call && work->name != call;
            call = call ? call : work->name;
        }
    }
    if (kernel && !g_str_has_prefix(kernel, "omp "))
        kernel = bare_function(kernel);
    if (has_more && !kernel && g_str_has_prefix(call, "omp target e"))
        return "omp target data";
    return annotation_printf(model, "%s%s",
                             kernel ? kernel
                             : call ? call
                                    : "",
                             has_more ? " and others" : "");
}

static void fill_line(Annotations *model, const Group *group) {
    AnnotationGpuLine *line = group->line;
    line->launches = line->copies = 0;
    line->bytes_to_device = line->bytes_to_host = line->bytes_between = 0;
    double timed_bytes = 0, timed_seconds = 0;
    for (guint i = 0; i < group->works->len; i++) {
        const RunWork *from = &g_array_index(group->works, RunWork, i);
        const AnnotationGpuWork *work = add_work(model, line->works, from);
        add_to_line(line, work, &from->sums.key);
        if (from->device && from->device->sums.api == OSS_API_OPENMP)
            add_known(&line->allocated_bytes, 0);
        if (work->direction && !isnan(work->bytes_per_second)) {
            timed_bytes += work->bytes;
            timed_seconds += work->seconds;
        }
    }
    line->bytes_per_second = timed_seconds > 0 ? timed_bytes / timed_seconds : NAN;
    for (guint i = 0; i < group->counters->len; i++)
        gpu_add_counters(model, line, &g_array_index(group->counters, RunKernelCounters, i));
    gpu_sort(line->works, offsetof(AnnotationGpuWork, seconds));
    line->name = name_of(model, line);
}

static int by_device_time(gconstpointer a, gconstpointer b) {
    const AnnotationGpuLine *left = *(gpointer const *)a, *right = *(gpointer const *)b;
    double first = fmax(left->kernel_seconds, 0) + fmax(left->transfer_seconds, 0);
    double second = fmax(right->kernel_seconds, 0) + fmax(right->transfer_seconds, 0);
    return (first < second) - (first > second);
}

static void add_lines(Annotations *model, AnnotationGpu *gpu, const Run *run) {
    g_autoptr(Places) places = places_new(run);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, group_free);
    Builder builder = {model, gpu, places, groups};
    for (guint i = 0; i < run->devices->works->len; i++)
        if (((const RunWork *)run->devices->works->pdata[i])->sums.count)
            group_work(&builder, run->devices->works->pdata[i]);
    for (guint i = 0; i < run->devices->counters->len; i++)
        group_counters(&builder, run->devices->counters->pdata[i]);
    GHashTableIter iterator;
    gpointer group;
    for (g_hash_table_iter_init(&iterator, groups);
         g_hash_table_iter_next(&iterator, NULL, &group);)
        fill_line(model, group);
    gpu_sort(gpu->lines, offsetof(AnnotationGpuLine, call_seconds));
    g_ptr_array_sort(gpu->lines, by_device_time);
}

G_GNUC_PRINTF(3, 4)
static void add_note(Annotations *model, AnnotationGpu *gpu, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ((AnnotationSite *)annotation_add(model, gpu->notes, ANNOTATION_SITE))->text =
        annotation_text(model, text);
}

static void add_devices(Annotations *model, AnnotationGpu *gpu, const RunDevices *devices) {
    for (guint i = 0; i < devices->devices->len; i++) {
        const RunDevice *from = devices->devices->pdata[i];
        if (!from->processes)
            continue;
        AnnotationGpuDevice *device = annotation_add(model, gpu->devices, ANNOTATION_GPU_DEVICE);
        *device =
            (AnnotationGpuDevice){annotation_text(model, from->label),
                                  annotation_text(model, from->sums.name),
                                  from->processes,
                                  seconds(from->sums.busy_ns),
                                  seconds(from->sums.kernel_ns),
                                  seconds(from->sums.span_ns),
                                  seconds(from->sums.busy_ns) / unless_zero(seconds(from->life_ns)),
                                  unless_zero((double)from->sums.memory_bytes),
                                  unless_zero((double)from->sums.bytes_per_second)};
        if (from->sums.queues_work)
            add_note(model, gpu,
                     "%s was timed from the host, and it queues its work: counts and bytes are "
                     "exact, but a kernel's time may show up in the copy or construct after it.",
                     from->label);
    }
    gpu_sort(gpu->devices, offsetof(AnnotationGpuDevice, busy_seconds));
}

static void note_lines(Annotations *model, AnnotationGpu *gpu) {
    double unplaced = 0, replayed = 0;
    unsigned passes = 0;
    for (guint i = 0; i < gpu->lines->len; i++) {
        const AnnotationGpuLine *line = gpu->lines->pdata[i];
        if (!line->line && !annotation_is(line->name, "unified memory"))
            unplaced += line->launches + line->copies;
        for (guint j = 0; j < line->counters->len; j++) {
            const AnnotationGpuCounters *counters = line->counters->pdata[j];
            replayed += counters->launches;
            passes = MAX(passes, counters->passes);
        }
    }
    if (unplaced > 0)
        add_note(model, gpu,
                 "%s launches and copies have no line. Build with -g and keep the program until "
                 "the report is made, or build it with ossinstr.",
                 words_count(unplaced).text);
    if (replayed > 0)
        add_note(model, gpu,
                 "%s launches were replayed for counters, in %u passes each and one at a time. "
                 "Take times and overlap from a run without counters.",
                 words_count(replayed).text, passes);
}

static void note_losses(Annotations *model, AnnotationGpu *gpu, const RunDevices *devices) {
    const struct {
        uint64_t count;
        const char *text;
    } losses[] = {
        {devices->sums.dropped, "dropped for want of room, so counts and times are too low"},
        {devices->sums.late, "too late for the split, which may miss their time; each line has it"},
        {devices->sums.untimed, "without times, as of work that never ended; they are counted"}};
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++)
        if (losses[i].count)
            add_note(model, gpu, "%" PRIu64 " device %s %s.", losses[i].count,
                     losses[i].count == 1 ? "record was" : "records were", losses[i].text);
    if (devices->sums.dropped_samples)
        add_note(model, gpu, "The device dropped at least %" PRIu64 " samples.",
                 devices->sums.dropped_samples);
    if (devices->uncovered_ns)
        add_note(model, gpu, "The split leaves out the last %s of processes that did not finish.",
                 words_seconds(seconds(devices->uncovered_ns)).text);
}

AnnotationGpu *gpu_from_run(Annotations *model, const Run *run) {
    if (!run_has_device_work(run))
        return NULL;
    const oss_device_summary_record *sums = &run->devices->sums;
    AnnotationGpu *gpu = annotation_new(model, ANNOTATION_GPU);
    gpu->host_only_seconds = seconds(sums->split_ns[OSS_SPLIT_HOST_ONLY]);
    gpu->overlapped_seconds = seconds(sums->split_ns[OSS_SPLIT_OVERLAPPED]);
    gpu->device_only_seconds = seconds(sums->split_ns[OSS_SPLIT_DEVICE_ONLY]);
    gpu->host_waiting_seconds = seconds(sums->split_ns[OSS_SPLIT_HOST_WAITING]);
    gpu->idle_seconds = seconds(sums->split_ns[OSS_SPLIT_IDLE]);
    gpu->seconds = gpu->host_only_seconds + gpu->overlapped_seconds + gpu->device_only_seconds +
                   gpu->host_waiting_seconds + gpu->idle_seconds;
    gpu->kernel_seconds = seconds(sums->kernel_ns);
    gpu->transfer_seconds = seconds(sums->transfer_ns);
    gpu->dropped_records = (double)sums->dropped;
    gpu->late_records = (double)sums->late;
    add_devices(model, gpu, run->devices);
    add_lines(model, gpu, run);
    gpu_add_stalls(model, gpu, run);
    gpu_add_findings(model, gpu);
    note_lines(model, gpu);
    note_losses(model, gpu, run->devices);
    return gpu;
}
