/* Checks device records. As in the rest of the file, nothing is trusted. */
#include "report/device/file.h"

#include <errno.h>
#include <stdio.h>

void device_file_free(DeviceFile *devices) {
    if (!devices)
        return;
    g_ptr_array_unref(devices->devices);
    g_ptr_array_unref(devices->tallies);
    g_ptr_array_unref(devices->stacks);
    g_ptr_array_unref(devices->counters);
    g_ptr_array_unref(devices->stalls);
    g_ptr_array_unref(devices->notes);
    g_free(devices);
}

static bool add_summary(ProcessFile *file, const oss_device_summary_record *summary) {
    if (file->devices || !record_has_strings(&summary->head, sizeof *summary, 1, NULL) ||
        strchr((const char *)(summary + 1), '/'))
        return false;
    file->devices = g_new(DeviceFile, 1);
    *file->devices =
        (DeviceFile){summary,           g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                     g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    return true;
}

static bool site_is_valid(const ProcessFile *file, oss_site site) {
    if (site.stack > file->devices->stacks->len)
        return false;
    if (site.thread == OSS_NO_THREAD)
        return true;
    return site.thread < file->threads->len &&
           site.path <= ((const FileThread *)file->threads->pdata[site.thread])->paths->len;
}

static bool device_is_valid(const DeviceFile *devices, const oss_device_record *device) {
    return device->head.bytes >= sizeof *device && device->device == devices->devices->len &&
           device->api <= OSS_API_OPENMP && memchr(device->name, 0, sizeof device->name);
}

static bool stack_is_valid(const ProcessFile *file, const oss_device_stack_record *stack) {
    if (stack->stack != file->devices->stacks->len + 1 ||
        sizeof *stack + stack->count * sizeof(oss_frame) > stack->head.bytes)
        return false;
    for (uint32_t i = 0; i < stack->count; i++)
        if (stack->frames[i].mapping > file->mappings->len)
            return false;
    return true;
}

static bool tally_is_valid(const ProcessFile *file, const oss_device_tally_record *tally) {
    const oss_tally_key *key = &tally->key;
    guint devices = file->devices->devices->len;
    return record_has_strings(&tally->head, sizeof *tally, 1, NULL) &&
           tally->tally == file->devices->tallies->len && site_is_valid(file, key->site) &&
           (key->device < devices ||
            (key->device == OSS_NO_DEVICE && key->work >= OSS_WORK_FAULT)) &&
           (key->peer < devices || key->peer == OSS_NO_DEVICE) && key->work < OSS_WORK_COUNT &&
           key->direction < OSS_DIRECTION_COUNT && key->memory < OSS_MEMORY_COUNT;
}

/* The list that a sound record belongs in, or NULL. */
static GPtrArray *list_for(const ProcessFile *file, const oss_record *head) {
    const DeviceFile *devices = file->devices;
    const void *record = head;
    switch (head->type) {
    case OSS_RECORD_DEVICE:
        return device_is_valid(devices, record) ? devices->devices : NULL;
    case OSS_RECORD_DEVICE_STACK:
        return stack_is_valid(file, record) ? devices->stacks : NULL;
    case OSS_RECORD_DEVICE_TALLY:
        return tally_is_valid(file, record) ? devices->tallies : NULL;
    case OSS_RECORD_DEVICE_COUNTERS:
        return record_has_strings(head, sizeof(oss_device_counters_record), 1, NULL) &&
                       site_is_valid(file, ((const oss_device_counters_record *)record)->site)
                   ? devices->counters
                   : NULL;
    case OSS_RECORD_DEVICE_STALL:
        return record_has_strings(head, sizeof(oss_device_stall_record), 3, NULL) ? devices->stalls
                                                                                  : NULL;
    default:
        return record_has_strings(head, sizeof *head, 1, NULL) ? devices->notes : NULL;
    }
}

bool device_file_add(ProcessFile *file, const oss_record *head) {
    if (head->type == OSS_RECORD_DEVICE_SUMMARY)
        return add_summary(file, (const oss_device_summary_record *)head);
    GPtrArray *list = file->devices ? list_for(file, head) : NULL;
    if (list)
        g_ptr_array_add(list, (gpointer)head);
    return list;
}

/* The trace of a running process may name tallies that are newer than our copy of its file. */
static const char *read_events(const ProcessFile *file, FILE *trace, DeviceTraceCall *call,
                               void *data) {
    const GPtrArray *tallies = file->devices->tallies;
    bool may_be_ahead = file->running || (file->header->snapshot_ns && !file->header->exited);
    for (oss_device_event event; fread(&event, sizeof event, 1, trace) == 1;) {
        if (event.end_ns < event.start_ns || (event.tally >= tallies->len && !may_be_ahead))
            return "corrupt; the events before the damage are read";
        if (event.tally < tallies->len)
            call(&event, tallies->pdata[event.tally], data);
    }
    return ferror(trace) ? g_strerror(errno) : NULL;
}

bool device_trace_read(const ProcessFile *file, const char *folder, DeviceTraceCall *call,
                       void *data, GError **error) {
    const char *name = file->devices ? (const char *)(file->devices->summary + 1) : "";
    if (!*name || !file->devices->tallies->len)
        return true;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    FILE *trace = fopen(path, "rbe");
    if (!trace && errno == ENOENT && !file->header->exited)
        return true;
    const char *cause = trace ? read_events(file, trace, call, data) : g_strerror(errno);
    if (trace)
        fclose(trace);
    if (cause)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s: %s", path, cause);
    return !cause;
}
