/* Merges the device records of process files. Equal things are found by a text made of their keys,
 * in which strings and other merged things stand as their addresses. */
#include "report/device/devices.h"

#include "report/device/file.h"

#include <inttypes.h>

typedef struct {
    Run *run;
    const ProcessFile *file;
    const GPtrArray *nodes;
    GPtrArray *devices, *stacks; /* by their numbers in the file */
} Process;

typedef struct {
    gpointer thing;
    GDestroyNotify free;
} Entry;

static void entry_free(gpointer data) {
    Entry *entry = data;
    entry->free(entry->thing);
    g_free(entry);
}

void run_devices_free(RunDevices *devices) {
    if (!devices)
        return;
    g_ptr_array_unref(devices->devices);
    g_ptr_array_unref(devices->works);
    g_ptr_array_unref(devices->counters);
    g_ptr_array_unref(devices->stalls);
    g_ptr_array_unref(devices->messages);
    g_hash_table_unref(devices->keys);
    g_free(devices);
}

bool run_has_device_work(const Run *run) {
    for (guint i = 0; run->devices && i < run->devices->works->len; i++)
        if (((const RunWork *)run->devices->works->pdata[i])->sums.key.work < OSS_WORK_CALL)
            return true;
    return run->devices && (run->devices->counters->len || run->devices->stalls->len);
}

static const char *intern(const Process *process, const void *text) {
    return g_string_chunk_insert_const(process->run->strings, text);
}

static gpointer keep(const Process *process, char *key, gpointer thing, GDestroyNotify free) {
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){thing, free};
    g_hash_table_insert(process->run->devices->keys, key, entry);
    return thing;
}

/* The thing with this key, which is a copy of `fresh` if there was none. Takes the key. */
static gpointer find(const Process *process, GPtrArray *list, char *key, const void *fresh,
                     size_t bytes) {
    const Entry *entry = g_hash_table_lookup(process->run->devices->keys, key);
    if (entry) {
        g_free(key);
        return entry->thing;
    }
    g_ptr_array_add(list, keep(process, key, g_memdup2(fresh, bytes), g_free));
    return list->pdata[list->len - 1];
}

static uint64_t covered_ns(const oss_device_summary_record *summary) {
    uint64_t ns = 0;
    for (unsigned i = 0; i < OSS_SPLIT_COUNT; i++)
        ns += summary->split_ns[i];
    return ns;
}

static RunDevice *add_device(const Process *process, const oss_device_record *record) {
    g_autofree char *label =
        g_strdup_printf("%s %u", record->api == OSS_API_CUDA ? "CUDA" : "OpenMP", record->number);
    RunDevice fresh = {.label = intern(process, label), .sums = *record};
    fresh.sums.busy_ns = fresh.sums.kernel_ns = fresh.sums.span_ns = 0;
    RunDevice *device = find(process, process->run->devices->devices,
                             g_strdup_printf("d%s %s", label, record->name), &fresh, sizeof fresh);
    if (record->span_ns) {
        device->processes++;
        device->life_ns += covered_ns(process->file->devices->summary);
    }
    device->sums.busy_ns += record->busy_ns;
    device->sums.kernel_ns += record->kernel_ns;
    device->sums.span_ns += record->span_ns;
    return device;
}

static GArray *add_stack(const Process *process, const oss_device_stack_record *record) {
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(RunSample));
    g_autoptr(GString) key = g_string_new("f");
    for (const oss_frame *from = record->frames; from < record->frames + record->count; from++) {
        if (!from->mapping)
            continue;
        const oss_mapping_record *mapping = process->file->mappings->pdata[from->mapping - 1];
        RunSample frame = {NULL, intern(process, mapping + 1), mapping->modified_ns, from->offset,
                           0};
        g_array_append_val(frames, frame);
        g_string_append_printf(key, "%p %" PRIx64 " %" PRIx64 ",", (const void *)frame.file,
                               frame.modified_ns, frame.offset);
    }
    const Entry *entry = g_hash_table_lookup(process->run->devices->keys, key->str);
    return entry ? entry->thing
                 : keep(process, g_strdup(key->str), g_steal_pointer(&frames),
                        (GDestroyNotify)g_array_unref);
}

static RunSite site_of(const Process *process, oss_site site) {
    const GPtrArray *paths =
        site.thread == OSS_NO_THREAD ? NULL : process->nodes->pdata[site.thread];
    return (RunSite){paths ? paths->pdata[site.path] : process->run->root,
                     site.stack ? process->stacks->pdata[site.stack - 1] : NULL};
}

void tally_add(oss_device_tally_record *sum, const oss_device_tally_record *part) {
    if (!part->count)
        return;
    sum->shape_varies |= part->shape_varies ||
                         (sum->count && memcmp(&sum->shape, &part->shape, sizeof sum->shape) != 0);
    if (part->max_ns >= sum->max_ns) {
        sum->shape = part->shape;
        sum->occupancy = part->occupancy;
        sum->max_ns = part->max_ns;
    }
    sum->min_ns = sum->count ? MIN(sum->min_ns, part->min_ns) : part->min_ns;
    sum->count += part->count;
    sum->bytes += part->bytes;
    sum->untimed_count += part->untimed_count;
    sum->ns += part->ns;
    sum->short_count += part->short_count;
    sum->repeated_count += part->repeated_count;
    sum->repeated_bytes += part->repeated_bytes;
    sum->repeated_ns += part->repeated_ns;
    sum->charges.waited_ns += part->charges.waited_ns;
    sum->charges.idle_before_ns += part->charges.idle_before_ns;
    sum->charges.faults += part->charges.faults;
    sum->charges.migrated_bytes += part->charges.migrated_bytes;
    sum->charges.migration_ns += part->charges.migration_ns;
}

static const RunDevice *device_at(const Process *process, uint32_t index) {
    return index == OSS_NO_DEVICE ? NULL : process->devices->pdata[index];
}

static void add_tally(const Process *process, const oss_device_tally_record *tally) {
    const oss_tally_key *own = &tally->key;
    RunWork fresh = {site_of(process, own->site), intern(process, tally + 1),
                     device_at(process, own->device), device_at(process, own->peer),
                     .sums.key = *own};
    char *key = g_strdup_printf("w%p %p %p %p %p %x %x %x %x %x", (const void *)fresh.site.node,
                                (const void *)fresh.site.frames, (const void *)fresh.name,
                                (const void *)fresh.device, (const void *)fresh.peer, own->stream,
                                own->work, own->direction, own->memory, own->flags);
    RunWork *work = find(process, process->run->devices->works, key, &fresh, sizeof fresh);
    tally_add(&work->sums, tally);
    work->issuers++;
}

static void add_counters(const Process *process, const oss_device_counters_record *record) {
    RunKernelCounters fresh = {.site = site_of(process, record->site),
                               .name = intern(process, record + 1)};
    char *key = g_strdup_printf("c%p %p %p", (const void *)fresh.site.node,
                                (const void *)fresh.site.frames, (const void *)fresh.name);
    RunKernelCounters *sums =
        find(process, process->run->devices->counters, key, &fresh, sizeof fresh);
    sums->launches++;
    sums->passes = MAX(sums->passes, record->passes);
    for (unsigned i = 0; i < OSS_METRIC_COUNT; i++)
        sums->values[i] += record->values[i];
}

static void add_stall(const Process *process, const oss_device_stall_record *record) {
    const char *texts[3];
    record_has_strings(&record->head, sizeof *record, G_N_ELEMENTS(texts), texts);
    RunStall fresh = {intern(process, texts[0]), intern(process, texts[1]),
                      intern(process, texts[2]), record->line, 0};
    char *key = g_strdup_printf("s%p %p %p %u", (const void *)fresh.kernel,
                                (const void *)fresh.file, (const void *)fresh.reason, fresh.line);
    RunStall *stall = find(process, process->run->devices->stalls, key, &fresh, sizeof fresh);
    stall->samples += record->samples;
}

static void add_summary(RunDevices *devices, const ProcessFile *file) {
    const oss_device_summary_record *part = file->devices->summary;
    oss_device_summary_record *sums = &devices->sums;
    for (unsigned i = 0; i < OSS_SPLIT_COUNT; i++)
        sums->split_ns[i] += part->split_ns[i];
    sums->kernel_ns += part->kernel_ns;
    sums->transfer_ns += part->transfer_ns;
    sums->dropped += part->dropped;
    sums->late += part->late;
    sums->untimed += part->untimed;
    sums->dropped_samples += part->dropped_samples;
    double life_ns =
        1e9 * (double)(file->end_ticks - file->header->start.ticks) * file->tick_seconds;
    if (!file->header->exited && life_ns > (double)covered_ns(part) && life_ns < 0x1p63)
        devices->uncovered_ns += (uint64_t)life_ns - covered_ns(part);
}

static RunDevices *devices_new(void) {
    RunDevices *devices = g_new(RunDevices, 1);
    *devices =
        (RunDevices){.devices = g_ptr_array_new(),
                     .works = g_ptr_array_new(),
                     .counters = g_ptr_array_new(),
                     .stalls = g_ptr_array_new(),
                     .messages = g_ptr_array_new(),
                     .keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free)};
    return devices;
}

void run_devices_add(Run *run, const ProcessFile *file, const GPtrArray *nodes) {
    const DeviceFile *from = file->devices;
    if (!run->devices)
        run->devices = devices_new();
    g_autoptr(GPtrArray) devices = g_ptr_array_new(), stacks = g_ptr_array_new();
    const Process process = {run, file, nodes, devices, stacks};
    add_summary(run->devices, file);
    for (guint i = 0; i < from->devices->len; i++)
        g_ptr_array_add(devices, add_device(&process, from->devices->pdata[i]));
    for (guint i = 0; i < from->stacks->len; i++)
        g_ptr_array_add(stacks, add_stack(&process, from->stacks->pdata[i]));
    for (guint i = 0; i < from->tallies->len; i++)
        add_tally(&process, from->tallies->pdata[i]);
    for (guint i = 0; i < from->counters->len; i++)
        add_counters(&process, from->counters->pdata[i]);
    for (guint i = 0; i < from->stalls->len; i++)
        add_stall(&process, from->stalls->pdata[i]);
    for (guint i = 0; i < from->notes->len; i++) {
        const char *message = intern(&process, (const oss_record *)from->notes->pdata[i] + 1);
        if (!g_ptr_array_find(run->devices->messages, message, NULL))
            g_ptr_array_add(run->devices->messages, (gpointer)message);
    }
}
