/* Loads a process file and checks it. Nothing in the file is trusted: it may be cut short, damaged,
 * or still being written. */
#include "report/run_file.h"

#include "report/device/file.h"

#include <errno.h>
#include <fcntl.h>
#include <oss/ticks.h>
#include <stddef.h>
#include <sys/file.h>
#include <unistd.h>

static void thread_free(gpointer data) {
    FileThread *thread = data;
    g_ptr_array_unref(thread->paths);
    g_ptr_array_unref(thread->values);
    g_ptr_array_unref(thread->samples);
    g_free(thread);
}

static void region_free(gpointer data) {
    FileRegion *region = data;
    g_free(region->strings);
    g_free(region);
}

void process_file_free(ProcessFile *file) {
    if (!file)
        return;
    g_hash_table_unref(file->regions);
    g_ptr_array_unref(file->threads);
    g_ptr_array_unref(file->sizes);
    g_ptr_array_unref(file->entries);
    g_ptr_array_unref(file->counters);
    g_ptr_array_unref(file->compiles);
    g_ptr_array_unref(file->mappings);
    g_ptr_array_unref(file->peers);
    g_ptr_array_unref(file->checks);
    device_file_free(file->devices);
    g_free(file->damage);
    g_free(file->bytes);
    g_free(file);
}

const FileRegion *process_file_region(const ProcessFile *file, uint32_t index) {
    return g_hash_table_lookup(file->regions, GUINT_TO_POINTER(index));
}

bool record_has_strings(const oss_record *record, size_t offset, size_t count, const char **found) {
    const char *bytes = (const char *)record;
    for (size_t i = 0; i < count; i++) {
        const char *end =
            offset < record->bytes ? memchr(bytes + offset, 0, record->bytes - offset) : NULL;
        if (!end)
            return false;
        if (found)
            found[i] = bytes + offset;
        offset = (size_t)(end - bytes) + 1;
    }
    return true;
}

static bool products_are_valid(const oss_region_record *record) {
    const oss_file_product *products = (const oss_file_product *)(record + 1);
    for (unsigned i = 0; i < record->product_count; i++) {
        if (products[i].degree > sizeof products[i].factors)
            return false;
        for (unsigned j = 0; j < products[i].degree; j++)
            if (products[i].factors[j] >= record->size_count)
                return false;
    }
    return true;
}

static bool add_region(ProcessFile *file, const oss_region_record *record) {
    size_t count =
        (size_t)OSS_TEXT_COUNT + record->size_count + record->address_count + record->product_count;
    if (count > record->head.bytes || process_file_region(file, record->region))
        return false;
    g_autofree const char **strings = g_new(const char *, count);
    size_t offset = sizeof *record + record->product_count * sizeof(oss_file_product);
    if (!record_has_strings(&record->head, offset, count, strings) || !products_are_valid(record))
        return false;
    FileRegion *region = g_new(FileRegion, 1);
    *region = (FileRegion){record, g_steal_pointer(&strings)};
    g_hash_table_insert(file->regions, GUINT_TO_POINTER(record->region), region);
    return true;
}

static bool add_thread(ProcessFile *file, const oss_thread_record *record) {
    if (record->thread != file->threads->len)
        return false;
    FileThread *thread = g_new(FileThread, 1);
    *thread = (FileThread){record, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), NULL};
    g_ptr_array_add(file->threads, thread);
    return true;
}

static FileThread *thread_at(const ProcessFile *file, uint32_t index) {
    return index < file->threads->len ? file->threads->pdata[index] : NULL;
}

static bool add(GPtrArray *list, const void *record) {
    g_ptr_array_add(list, (gpointer)record);
    return true;
}

/* A thread cannot have spent longer on a path than the process had lived at the path's last event.
 * A running process may have moved on between the reading of one member and of the next. */
static bool times_are_possible(const ProcessFile *file, const oss_path_record *record) {
    uint64_t start = file->header->start.ticks;
    if (file->running || (file->header->snapshot_ns && !file->header->exited) || !record->ticks)
        return true;
    uint64_t spent = (uint64_t)record->ticks + (record->ticks < 0 ? record->last_ticks : 0);
    uint64_t slack = (uint64_t)(1 / file->tick_seconds);
    uint64_t limit = file->header->exited ? file->end_ticks + 3600 * slack : INT64_MAX;
    return record->last_ticks <= limit && record->last_ticks + slack >= start &&
           spent <= record->last_ticks + slack - start;
}

static bool add_path(ProcessFile *file, const oss_path_record *record) {
    FileThread *thread = thread_at(file, record->thread);
    if (record->head.bytes < sizeof *record || !thread || record->path != thread->paths->len + 1 ||
        record->parent >= record->path || !process_file_region(file, record->region) ||
        !times_are_possible(file, record))
        return false;
    file->end_ticks = MAX(file->end_ticks, record->last_ticks);
    return add(thread->paths, record);
}

static bool add_sizes(ProcessFile *file, const oss_sizes_record *record) {
    const FileRegion *region = process_file_region(file, record->region);
    if (!region || record->bank > 1 || record->kept_count > record->kept_capacity ||
        record->kept_capacity > record->head.bytes)
        return false;
    uint64_t width = (uint64_t)region->record->size_count + region->record->address_count;
    uint64_t bytes = sizeof *record + 2 * oss_bank_bytes(region->record) +
                     sizeof(int64_t) * width * record->kept_capacity;
    return bytes <= record->head.bytes && add(file->sizes, record);
}

static bool add_entries(ProcessFile *file, const oss_entries_record *record) {
    const FileRegion *region = process_file_region(file, record->region);
    if (!region || record->count > record->capacity || record->capacity > record->head.bytes)
        return false;
    uint64_t width = (uint64_t)region->record->size_count + region->record->address_count;
    return sizeof *record + sizeof(int64_t) * width * record->capacity <= record->head.bytes &&
           add(file->entries, record);
}

static bool add_values(ProcessFile *file, const oss_values_record *record) {
    FileThread *thread = thread_at(file, record->thread);
    return thread && record->path <= thread->paths->len &&
           (uint64_t)record->first_counter + record->count <= file->counters->len &&
           sizeof *record + record->count * sizeof(oss_value) <= record->head.bytes &&
           add(thread->values, record);
}

static bool add_samples(ProcessFile *file, const oss_samples_record *record) {
    FileThread *thread = thread_at(file, record->thread);
    return thread && sizeof *record + record->capacity * sizeof(oss_sample) <= record->head.bytes &&
           add(thread->samples, record);
}

static bool add_trace(ProcessFile *file, const oss_trace_record *record) {
    FileThread *thread = thread_at(file, record->thread);
    return thread && record->head.bytes >= sizeof *record && (thread->trace = record);
}

static bool add_peer(ProcessFile *file, const oss_peer_record *record) {
    return file->mpi && record->rank >= 0 && record->rank < file->mpi->size &&
           add(file->peers, record);
}

/* The record's first OSS_RECORD_ALIGN bytes, and all that its head claims, are in the file. */
static bool add_record(ProcessFile *file, const oss_record *head) {
    const void *record = head;
    switch (head->type) {
    case OSS_RECORD_COMMAND: {
        const oss_command_record *command = record;
        return record_has_strings(head, sizeof *command, command->word_count, NULL) &&
               (file->command = command);
    }
    case OSS_RECORD_COMPILE: {
        const oss_command_record *compile = record;
        return compile->word_count >= OSS_COMPILE_FLAGS &&
               record_has_strings(head, sizeof *compile, compile->word_count, NULL) &&
               add(file->compiles, compile);
    }
    case OSS_RECORD_REGION:
        return add_region(file, record);
    case OSS_RECORD_THREAD:
        return add_thread(file, record);
    case OSS_RECORD_PATH:
        return add_path(file, record);
    case OSS_RECORD_SIZES:
        return add_sizes(file, record);
    case OSS_RECORD_ENTRIES:
        return add_entries(file, record);
    case OSS_RECORD_COUNTER: {
        const oss_counter_record *counter = record;
        return counter->counter == file->counters->len &&
               record_has_strings(head, sizeof *counter, 2, NULL) && add(file->counters, counter);
    }
    case OSS_RECORD_VALUES:
        return add_values(file, record);
    case OSS_RECORD_SAMPLING:
        return record_has_strings(head, sizeof *file->sampling, 1, NULL) &&
               (file->sampling = record);
    case OSS_RECORD_MAPPING: {
        const oss_mapping_record *mapping = record;
        return mapping->mapping == file->mappings->len + 1 &&
               record_has_strings(head, sizeof *mapping, 1, NULL) && add(file->mappings, mapping);
    }
    case OSS_RECORD_SAMPLES:
        return add_samples(file, record);
    case OSS_RECORD_TRACE:
        return add_trace(file, record);
    case OSS_RECORD_MPI: {
        const oss_mpi_record *mpi = record;
        return mpi->rank >= 0 && mpi->rank < mpi->size && (file->mpi = mpi);
    }
    case OSS_RECORD_PEER:
        return add_peer(file, record);
    case OSS_RECORD_MPI_CHECK:
        return file->mpi && head->bytes >= sizeof(oss_check_record) &&
               ((const oss_check_record *)record)->kind < OSS_CHECK_KIND_COUNT &&
               add(file->checks, record);
    default:
        if (head->type >= OSS_RECORD_DEVICE_SUMMARY && head->type <= OSS_RECORD_DEVICE_NOTE)
            return device_file_add(file, head);
        return head->type != 0;
    }
}

static void add_records(ProcessFile *file, size_t length) {
    const oss_file_header *header = file->header;
    size_t end = MIN(header->used_bytes, length), at = header->header_bytes;
    while (at + OSS_RECORD_ALIGN <= end) {
        const oss_record *head = (const oss_record *)(file->bytes + at);
        if (!head->bytes || head->bytes % OSS_RECORD_ALIGN || head->bytes > end - at ||
            !add_record(file, head))
            break;
        at += head->bytes;
    }
    if (length < header->file_bytes && !file->running)
        file->damage = g_strdup_printf("truncated to %zu of %" G_GUINT64_FORMAT " bytes%s", length,
                                       header->file_bytes,
                                       at < header->used_bytes ? "" : ", but nothing is lost");
    else if (at != header->used_bytes && length >= header->file_bytes)
        file->damage = g_strdup_printf("corrupt at byte %zu; what comes before is read", at);
}

static oss_path_record *path_at(const FileThread *thread, uint32_t path) {
    return thread && path && path <= thread->paths->len ? thread->paths->pdata[path - 1] : NULL;
}

static void add_ticks(int64_t *place, uint64_t ticks) {
    *place = (int64_t)((uint64_t)*place + ticks);
}

/* Adds a worker's last wait at the end of a team, as the runtime did for those before. */
static void settle_wait(const ProcessFile *file, const FileThread *thread, oss_path_record *wait) {
    const oss_path_record *leader =
        path_at(thread_at(file, wait->awaited_thread), wait->awaited_path);
    oss_path_record *team = path_at(thread, wait->parent);
    if (!wait->awaited_visit || !leader || !team || team->ticks < 0)
        return;
    uint64_t end = wait->awaited_end_ticks;
    if (leader->visits == wait->awaited_visit)
        end = leader->ticks < 0 ? file->end_ticks : leader->last_ticks;
    else if (end <= wait->last_ticks)
        return;
    uint64_t ticks = end > wait->last_ticks ? end - wait->last_ticks : 0;
    add_ticks(&wait->ticks, ticks);
    add_ticks(&team->ticks, ticks);
    if (team->parent)
        add_ticks(&path_at(thread, team->parent)->self_adjustment_ticks, ticks);
    wait->min_ticks = MIN(wait->min_ticks, ticks);
    wait->max_ticks = MAX(wait->max_ticks, ticks);
}

static void settle_waits(const ProcessFile *file) {
    for (guint i = 0; i < file->threads->len; i++) {
        const FileThread *thread = file->threads->pdata[i];
        for (guint j = 0; j < thread->paths->len; j++)
            settle_wait(file, thread, thread->paths->pdata[j]);
    }
}

/* What is wrong with the header, or NULL. */
static const char *check_header(const oss_file_header *header, size_t length) {
    if (length && memcmp(header->magic, OSS_FILE_MAGIC, MIN(length, sizeof header->magic)) != 0)
        return "not a run file, or corrupt at its start";
    if (length < sizeof *header)
        return "truncated within its header";
    if (header->byte_order == GUINT32_SWAP_LE_BE(OSS_FILE_BYTE_ORDER))
        return "written on a machine with the other byte order; read it there";
    if (header->byte_order == OSS_FILE_BYTE_ORDER && header->version > OSS_FILE_VERSION)
        return "written in a newer format; read it with a newer Offload Scout";
    if (header->byte_order != OSS_FILE_BYTE_ORDER || !header->version ||
        header->header_bytes < sizeof *header || header->header_bytes % OSS_RECORD_ALIGN ||
        header->clock > OSS_CLOCK_TSC || header->latest_index > 1 ||
        !memchr(header->host, 0, sizeof header->host))
        return "corrupt in its header";
    return NULL;
}

/* A process holds the lock on its file for as long as it lives. */
static bool is_locked(int descriptor) {
    return flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static bool is_local(const oss_file_header *header) {
    return strncmp(header->host, g_get_host_name(), sizeof header->host) == 0;
}

static bool is_running(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool locked = is_locked(descriptor);
    close(descriptor);
    return locked;
}

/* Sets the tick rate and the end from the latest moment known on both clocks. */
static bool find_clock(ProcessFile *file) {
    const oss_file_header *header = file->header;
    oss_moment end = header->latest[header->latest_index];
    if (file->running && is_local(header))
        end = oss_moment_now(header->clock);
    else if (!header->exited && header->watched.ticks > end.ticks)
        end = header->watched;
    if (end.ticks <= header->start.ticks || end.monotonic_ns <= header->start.monotonic_ns)
        return false;
    file->end_ticks = end.ticks;
    file->tick_seconds = 1e-9 * (double)(end.monotonic_ns - header->start.monotonic_ns) /
                         (double)(end.ticks - header->start.ticks);
    return file->tick_seconds > 1e-11 && file->tick_seconds < 1e-6;
}

static void *fail(GError **error, const char *path, const char *cause) {
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s: %s", path, cause);
    return NULL;
}

ProcessFile *process_file_load(const char *path, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, path, "not a regular file");
    bool running = is_running(path);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, error))
        return NULL;
    const oss_file_header *header = (const oss_file_header *)bytes;
    const char *cause = check_header(header, length);
    if (cause)
        return fail(error, path, cause);

    g_autoptr(ProcessFile) file = g_new(ProcessFile, 1);
    *file = (ProcessFile){.path = path,
                          .header = header,
                          .running = running && !header->exited,
                          .regions = g_hash_table_new_full(NULL, NULL, NULL, region_free),
                          .threads = g_ptr_array_new_with_free_func(thread_free),
                          .sizes = g_ptr_array_new(),
                          .entries = g_ptr_array_new(),
                          .counters = g_ptr_array_new(),
                          .compiles = g_ptr_array_new(),
                          .mappings = g_ptr_array_new(),
                          .peers = g_ptr_array_new(),
                          .checks = g_ptr_array_new(),
                          .bytes = g_steal_pointer(&bytes)};
    if (!find_clock(file))
        return fail(error, path, "corrupt in its header: the clock readings are impossible");
    add_records(file, length);
    settle_waits(file);
    return g_steal_pointer(&file);
}

static int compare_paths(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *process_file_list(const char *folder, GError **error) {
    g_autoptr(GDir) directory = g_dir_open(folder, 0, error);
    if (!directory)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(directory));)
        if (name[0] != '.' && g_str_has_suffix(name, OSS_FILE_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

bool process_file_watch(const char *path, uint32_t ended_pid) {
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (descriptor < 0)
        return false;
    oss_file_header header;
    bool alive = pread(descriptor, &header, sizeof header, 0) == sizeof header &&
                 !check_header(&header, sizeof header) && is_local(&header) &&
                 !header.snapshot_ns && (header.pid == ended_pid || is_locked(descriptor));
    if (alive) {
        oss_moment now = oss_moment_now(header.clock);
        alive = pwrite(descriptor, &now, sizeof now, offsetof(oss_file_header, watched)) > 0;
    }
    close(descriptor);
    return alive;
}
