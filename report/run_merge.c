/* Merges process files: equal regions, call paths, counters and samples become one. */
#include "report/run_merge.h"

#include "report/device/devices.h"
#include "report/job.h"
#include "report/symbols.h"
#include "report/timeline/sources.h"

#include <math.h>

/* The file that is being added. */
typedef struct {
    Merger *merger;
    const ProcessFile *file;
    GHashTable *regions; /* from FileRegion to RunRegion */
    unsigned *counter_indices;
    GPtrArray *nodes; /* for each thread so far, the RunNode of each path */
    RankTally *rank;
} Process;

static guint node_hash(gconstpointer key) {
    const RunNode *node = key;
    return g_direct_hash(node->parent) * 31 + g_direct_hash(node->region);
}

static gboolean node_equal(gconstpointer a, gconstpointer b) {
    const RunNode *left = a, *right = b;
    return left->parent == right->parent && left->region == right->region;
}

static guint sample_hash(gconstpointer key) {
    const RunSample *sample = key;
    return g_direct_hash(sample->node) * 31 + (guint)sample->offset;
}

static gboolean sample_equal(gconstpointer a, gconstpointer b) {
    const RunSample *left = a, *right = b;
    return left->node == right->node && left->file == right->file &&
           left->modified_ns == right->modified_ns && left->offset == right->offset;
}

Merger merger_make(Run *run, bool keeps_shares) {
    return (Merger){
        run,
        keeps_shares,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new(node_hash, node_equal),
        g_hash_table_new(g_str_hash, g_str_equal),
        symbols_open(),
        g_hash_table_new(sample_hash, sample_equal),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
}

void merger_clear(Merger *merger) {
    g_hash_table_unref(merger->regions);
    g_hash_table_unref(merger->nodes);
    g_hash_table_unref(merger->counters);
    g_hash_table_unref(merger->samples);
    g_hash_table_unref(merger->entries);
    symbols_close(merger->symbols);
}

static char *intern(Run *run, const char *text) {
    return g_string_chunk_insert_const(run->strings, text);
}

static void sizes_clear(gpointer data) {
    RunSizes *sizes = data;
    g_free(sizes->names);
    g_free(sizes->values);
}

static RunRegion *new_region(Run *run, const char *const *texts, unsigned line, unsigned end_line) {
    RunRegion *region = g_new(RunRegion, 1);
    *region = (RunRegion){.id = intern(run, texts[OSS_TEXT_ID]),
                          .kind = intern(run, texts[OSS_TEXT_KIND]),
                          .name = intern(run, texts[OSS_TEXT_NAME]),
                          .path = intern(run, texts[OSS_TEXT_PATH]),
                          .function = intern(run, texts[OSS_TEXT_FUNCTION]),
                          .ordinal = intern(run, texts[OSS_TEXT_ORDINAL]),
                          .fingerprint = intern(run, texts[OSS_TEXT_FINGERPRINT]),
                          .line = line,
                          .end_line = end_line,
                          .products = g_array_new(false, false, sizeof(RunProduct)),
                          .sizes = g_array_new(false, false, sizeof(RunSizes))};
    g_array_set_clear_func(region->sizes, sizes_clear);
    g_ptr_array_add(run->regions, region);
    return region;
}

static char *key_of(const char *const *texts) {
    const char *path = strcmp(texts[OSS_TEXT_KIND], "user") == 0 ? "" : texts[OSS_TEXT_PATH];
    return g_strjoin("\n", texts[OSS_TEXT_ID], texts[OSS_TEXT_FINGERPRINT], path,
                     texts[OSS_TEXT_NAME], NULL);
}

/* An MPI call with no probe is known by its offset in a program. Those on one line are one. */
static RunRegion *region_of_caller(Merger *merger, const char *const *texts) {
    RunSample caller = {.file = intern(merger->run, texts[OSS_TEXT_PATH]),
                        .modified_ns = g_ascii_strtoull(texts[OSS_TEXT_FINGERPRINT], NULL, 16),
                        .offset = g_ascii_strtoull(texts[OSS_TEXT_ORDINAL] + 1, NULL, 16)};
    Symbol symbol = symbols_find(merger->symbols, &caller);
    const char *found[OSS_TEXT_COUNT];
    memcpy(found, texts, sizeof found);
    found[OSS_TEXT_FUNCTION] = symbol.function;
    found[OSS_TEXT_PATH] = symbol.source;
    found[OSS_TEXT_ORDINAL] = found[OSS_TEXT_FINGERPRINT] = "";
    g_autofree char *key = g_strdup_printf("%s\n%s:%u %s", texts[OSS_TEXT_NAME], symbol.source,
                                           symbol.line, symbol.function);
    RunRegion *region = g_hash_table_lookup(merger->regions, key);
    if (!region) {
        region = new_region(merger->run, found, symbol.line, symbol.line);
        g_hash_table_insert(merger->regions, g_steal_pointer(&key), region);
    }
    return region;
}

static RunRegion *region_at(const Process *process, uint32_t index) {
    const FileRegion *source = process_file_region(process->file, index);
    RunRegion *region = g_hash_table_lookup(process->regions, source);
    if (region)
        return region;
    const char *const *texts = source->strings;
    g_autofree char *key = key_of(texts);
    region = g_hash_table_lookup(process->merger->regions, key);
    if (!region) {
        region = texts[OSS_TEXT_ORDINAL][0] == '+'
                     ? region_of_caller(process->merger, texts)
                     : new_region(process->merger->run, texts, source->record->line,
                                  source->record->end_line);
        g_hash_table_insert(process->merger->regions, g_steal_pointer(&key), region);
    }
    g_hash_table_insert(process->regions, (gpointer)source, region);
    if (process->rank && process->file->checks->len && oss_kind_is_mpi(region->kind))
        g_hash_table_insert(process->merger->run->job->calls, g_strdup(texts[OSS_TEXT_ID]), region);
    return region;
}

static RunNode *child_of(Merger *merger, RunNode *parent, RunRegion *region) {
    RunNode key = {.region = region, .parent = parent};
    RunNode *node = g_hash_table_lookup(merger->nodes, &key);
    if (node)
        return node;
    node = g_memdup2(&key, sizeof key);
    node->children = g_ptr_array_new();
    g_ptr_array_add(parent->children, node);
    g_ptr_array_add(merger->run->nodes, node);
    g_hash_table_add(merger->nodes, node);
    return node;
}

static unsigned counter_index(Merger *merger, const oss_counter_record *record) {
    Run *run = merger->run;
    char *name = intern(run, (const char *)(record + 1));
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(merger->counters, name));
    if (!number) {
        RunCounter counter = {name, intern(run, (const char *)(record + 1) + strlen(name) + 1),
                              .user = record->flags & OSS_COUNTER_USER,
                              .shared = record->flags & OSS_COUNTER_SHARED};
        g_array_append_val(run->counters, counter);
        number = run->counters->len;
        g_hash_table_insert(merger->counters, name, GUINT_TO_POINTER(number));
    }
    if (record->flags & OSS_COUNTER_MULTIPLEXED)
        g_array_index(run->counters, RunCounter, number - 1).multiplexed = true;
    return number - 1;
}

static void share_clear(gpointer share) {
    run_times_clear(&((RunShare *)share)->times);
}

static void add_share(const Merger *merger, RunTimes *sum, GArray **shares, const RunThread *thread,
                      const RunTimes *times) {
    run_times_add_thread(sum, times);
    if (!merger->keeps_shares || !times->threads)
        return;
    if (!*shares) {
        *shares = g_array_new(false, false, sizeof(RunShare));
        g_array_set_clear_func(*shares, share_clear);
    }
    RunShare share = {.thread = thread};
    run_times_add_thread(&share.times, times);
    g_array_append_val(*shares, share);
}

/* A running process may have taken a sample on a path or mapping that is newer than our copy. */
static void add_samples(const Process *process, const oss_samples_record *record,
                        const GPtrArray *nodes) {
    Run *run = process->merger->run;
    const GPtrArray *mappings = process->file->mappings;
    for (unsigned i = 0; i < record->capacity; i++) {
        const oss_sample *entry = &record->samples[i];
        if (!entry->count || entry->path >= nodes->len || entry->mapping > mappings->len)
            continue;
        const oss_mapping_record *mapping =
            entry->mapping ? mappings->pdata[entry->mapping - 1] : NULL;
        RunSample key = {nodes->pdata[entry->path],
                         intern(run, mapping ? (const char *)(mapping + 1) : ""),
                         mapping ? mapping->modified_ns : 0, entry->offset, 0};
        RunSample *sample = g_hash_table_lookup(process->merger->samples, &key);
        if (!sample) {
            sample = g_memdup2(&key, sizeof key);
            g_ptr_array_add(run->samples, sample);
            g_hash_table_add(process->merger->samples, sample);
        }
        sample->count += entry->count;
    }
}

static void times_free(gpointer times) {
    run_times_clear(times);
    g_free(times);
}

static RunTimes *times_for(GHashTable *table, gpointer key) {
    RunTimes *times = g_hash_table_lookup(table, key);
    if (!times) {
        times = g_new0(RunTimes, 1);
        g_hash_table_insert(table, key, times);
    }
    return times;
}

/* Two descriptors may be one region, so even a node may have several of one thread's paths. */
static void add_paths(const Process *process, const FileThread *source, const RunThread *thread,
                      const RunTimes *times) {
    Merger *merger = process->merger;
    g_autoptr(GHashTable) by_node = g_hash_table_new_full(NULL, NULL, NULL, times_free);
    g_autoptr(GHashTable) by_region = g_hash_table_new_full(NULL, NULL, NULL, times_free);
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_add(process->nodes, nodes);
    g_ptr_array_add(nodes, merger->run->root);
    run_times_add_path(times_for(by_node, merger->run->root), times);
    for (guint i = 0; i < source->paths->len; i++) {
        const oss_path_record *record = source->paths->pdata[i];
        RunRegion *region = region_at(process, record->region);
        RunNode *node = child_of(merger, nodes->pdata[record->parent], region);
        g_ptr_array_add(nodes, node);
        run_times_add_path(times_for(by_node, node), &times[i + 1]);
        run_times_add_path(times_for(by_region, region), &times[i + 1]);
    }
    GHashTableIter iterator;
    gpointer key, sum;
    for (g_hash_table_iter_init(&iterator, by_node); g_hash_table_iter_next(&iterator, &key, &sum);)
        add_share(merger, &((RunNode *)key)->times, &((RunNode *)key)->shares, thread, sum);
    for (g_hash_table_iter_init(&iterator, by_region);
         g_hash_table_iter_next(&iterator, &key, &sum);) {
        add_share(merger, &((RunRegion *)key)->times, &((RunRegion *)key)->shares, thread, sum);
        rank_tally_thread(process->rank, key, sum);
    }
    rank_tally_thread(process->rank, NULL, times);
    for (guint i = 0; i < source->samples->len; i++)
        add_samples(process, source->samples->pdata[i], nodes);
}

static double overhead_ticks(const oss_file_header *header, const FileThread *thread) {
    double timed = 0, counted = 0;
    for (guint i = 0; i < thread->paths->len; i++) {
        const oss_path_record *record = thread->paths->pdata[i];
        double untimed = (double)record->untimed_visits + (double)record->untimed_recursions;
        counted += untimed;
        timed += fmax(0, (double)record->visits - untimed);
    }
    double probes =
        timed * (double)header->timed_probe_ticks + counted * (double)header->counted_probe_ticks;
    return probes / OSS_TIMED_PROBES + (double)thread->record->plugin_ticks;
}

/* The time of the process that no region accounts for goes to the thread that has the most. */
static void add_time_outside(const ProcessFile *file, GPtrArray *times_by_thread) {
    RunTimes *longest = NULL;
    for (guint i = 0; i < times_by_thread->len; i++) {
        RunTimes *root = &g_array_index((GArray *)times_by_thread->pdata[i], RunTimes, 0);
        if (!longest || root->total_seconds > longest->total_seconds)
            longest = root;
    }
    double lifetime = (double)(file->end_ticks - file->header->start.ticks) * file->tick_seconds;
    if (longest && lifetime > longest->total_seconds) {
        longest->self_seconds = lifetime - longest->total_seconds;
        longest->total_seconds = lifetime;
    }
}

static void add_threads(const Process *process) {
    const ProcessFile *file = process->file;
    Run *run = process->merger->run;
    g_autoptr(GPtrArray) times = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < file->threads->len; i++)
        g_ptr_array_add(
            times, run_times_of_thread(file, file->threads->pdata[i], process->counter_indices));
    add_time_outside(file, times);
    for (guint i = 0; i < file->threads->len; i++) {
        const FileThread *source = file->threads->pdata[i];
        RunThread *thread = g_new(RunThread, 1);
        *thread = (RunThread){.host = intern(run, file->header->host),
                              .pid = file->header->pid,
                              .rank = file->header->rank,
                              .thread = i};
        g_ptr_array_add(run->thread_list, thread);
        add_paths(process, source, thread, &g_array_index((GArray *)times->pdata[i], RunTimes, 0));
        run->threads += source->paths->len > 0;
        const double overhead = overhead_ticks(file->header, source) * file->tick_seconds;
        run->probe_seconds += overhead;
        run->overhead_seconds += overhead;
    }
}

void merger_add(Merger *merger, const ProcessFile *file) {
    g_autoptr(GHashTable) regions = g_hash_table_new(NULL, NULL);
    g_autofree unsigned *counter_indices = g_new(unsigned, file->counters->len);
    for (guint i = 0; i < file->counters->len; i++)
        counter_indices[i] = counter_index(merger, file->counters->pdata[i]);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    Process process = {merger,          file,  regions,
                       counter_indices, nodes, rank_tally_new(merger->run, file)};
    add_threads(&process);
    run_traces_add(merger->run, file, nodes);
    if (file->devices)
        run_devices_add(merger->run, file, nodes);
    for (guint i = 0; i < file->sizes->len; i++) {
        const oss_sizes_record *record = file->sizes->pdata[i];
        RunRegion *region = region_at(&process, record->region);
        const FileRegion *source = process_file_region(file, record->region);
        run_region_add_sizes(merger, region, source, record);
        if (process.rank)
            run_products_add(merger->run, rank_tally_products(process.rank, region), source,
                             record);
    }
    for (guint i = 0; i < file->entries->len; i++) {
        const oss_entries_record *record = file->entries->pdata[i];
        run_region_add_entries(merger, region_at(&process, record->region),
                               process_file_region(file, record->region), record);
    }
    rank_tally_finish(process.rank);
}
