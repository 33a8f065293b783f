/* Adds each event to its tally in the process file, to the timeline and to the trace. */
#include "private.h"
#include "timeline.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    WINDOW = 1 << 18,
    DISTINCT_STREAMS = 32, /* on a device; a program may make a new stream for every step */
    REMEMBERED_BUFFERS = 1 << 16,
    BUFFER_WAYS = 4
};

typedef struct {
    oss_device_record *record;
    uint32_t streams[DISTINCT_STREAMS], stream_count;
} Device;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static oss_device_summary_record *summary;
static Timeline *timeline, *finished;
static bool has_changed;
static Device devices[MAX_DEVICES];
static uint32_t device_count, tally_count;
static oss_device_tally_record *tallies[MAX_TALLIES], *slots[2 * MAX_TALLIES];
static uint32_t buffers[REMEMBERED_BUFFERS][BUFFER_WAYS];

void oss_device_lock(void) {
    pthread_mutex_lock(&lock);
}

void oss_device_unlock(void) {
    pthread_mutex_unlock(&lock);
}

oss_device_summary_record *oss_device_summary(void) {
    return summary;
}

bool tally_open(uint64_t start_ns, const char *trace_name) {
    timeline = timeline_new(start_ns, WINDOW);
    finished = timeline_new(start_ns, WINDOW);
    if (timeline && finished)
        summary = oss_offload_record(OSS_RECORD_DEVICE_SUMMARY, &(oss_device_summary_record){0},
                                     sizeof *summary, (const char *[]){trace_name, NULL});
    return summary;
}

oss_device_record *oss_device_find(uint32_t api, uint32_t number) {
    for (const Device *device = devices; device < devices + device_count; device++)
        if (device->record->api == api && device->record->number == number)
            return device->record;
    if (device_count == MAX_DEVICES)
        return NULL;
    oss_device_record fresh = {.device = device_count, .api = api, .number = number};
    oss_device_record *record = oss_offload_record(OSS_RECORD_DEVICE, &fresh, sizeof fresh, NULL);
    if (record)
        devices[device_count++].record = record;
    return record;
}

static uint32_t distinct_stream(Device *device, uint32_t stream) {
    for (uint32_t i = 0; i < device->stream_count; i++)
        if (device->streams[i] == stream)
            return stream;
    if (stream == OSS_NO_STREAM || device->stream_count == DISTINCT_STREAMS)
        return OSS_NO_STREAM;
    return device->streams[device->stream_count++] = stream;
}

static oss_device_tally_record *tally_of(const oss_tally_key *key, const char *name) {
    uint64_t at = device_hash(device_hash(0, key, sizeof *key), name, strlen(name));
    oss_device_tally_record **slot;
    for (; *(slot = &slots[at % (2 * (size_t)MAX_TALLIES)]); at++)
        if (memcmp(&(*slot)->key, key, sizeof *key) == 0 &&
            strcmp((const char *)(*slot + 1), name) == 0)
            return *slot;
    if (tally_count == MAX_TALLIES)
        return NULL;
    oss_device_tally_record fresh = {.tally = tally_count, .key = *key, .min_ns = UINT64_MAX};
    *slot = oss_offload_record(OSS_RECORD_DEVICE_TALLY, &fresh, sizeof fresh,
                               (const char *[]){name, NULL});
    if (*slot)
        tallies[tally_count++] = *slot;
    return *slot;
}

/* A cache of fingerprints, so a buffer is forgotten after very many others. */
static bool was_copied(const oss_device_tally_record *tally, const DeviceEvent *event) {
    uint64_t hash =
        device_mix(device_mix(device_mix(1, tally->tally), event->buffer), event->bytes);
    uint32_t *ways = buffers[hash % REMEMBERED_BUFFERS], mark = (uint32_t)(hash >> 32) | 1;
    for (unsigned i = 0; i < BUFFER_WAYS; i++)
        if (ways[i] == mark)
            return true;
    memmove(ways + 1, ways, (BUFFER_WAYS - 1) * sizeof *ways);
    ways[0] = mark;
    return false;
}

static void note_launch(oss_device_tally_record *tally, const DeviceEvent *event, uint64_t ns) {
    if (tally->count && memcmp(&tally->shape, &event->shape, sizeof event->shape) != 0)
        tally->shape_varies = 1;
    if (ns >= tally->max_ns || (event->occupancy > 0 && tally->occupancy == 0)) {
        tally->shape = event->shape;
        tally->occupancy = event->occupancy;
    }
}

static void add_to_tally(oss_device_tally_record *tally, const DeviceEvent *event, bool is_timed) {
    uint64_t ns = is_timed ? event->end_ns - event->start_ns : 0;
    if (event->key.work == OSS_WORK_KERNEL)
        note_launch(tally, event, ns);
    tally->count += event->key.work == OSS_WORK_FAULT ? event->count : 1;
    tally->bytes += event->bytes;
    if (event->buffer && was_copied(tally, event)) {
        tally->repeated_count++;
        tally->repeated_bytes += event->bytes;
        tally->repeated_ns += ns;
    }
    if (!is_timed) {
        tally->untimed_count++;
        summary->untimed++;
        return;
    }
    tally->ns += ns;
    tally->short_count += event->key.work == OSS_WORK_KERNEL && ns < OSS_SHORT_KERNEL_NS;
    tally->min_ns = ns < tally->min_ns ? ns : tally->min_ns;
    tally->max_ns = ns > tally->max_ns ? ns : tally->max_ns;
}

static void add_to_timeline(const oss_device_tally_record *tally, const DeviceEvent *event) {
    Span span = {event->start_ns,
                 event->end_ns,
                 {event->correlation},
                 event->key.stream,
                 event->context,
                 (uint16_t)tally->tally,
                 event->blocks ? OSS_WORK_WAIT : event->key.work,
                 (uint8_t)event->key.device};
    if (span.work == OSS_WORK_FAULT)
        span.amount = event->count;
    if (span.work == OSS_WORK_MIGRATION)
        span.amount = event->bytes < UINT32_MAX ? (uint32_t)event->bytes : UINT32_MAX;
    timeline_add(timeline, &span);
    has_changed = true;
    trace_add(&(oss_device_event){event->start_ns, event->end_ns, event->bytes, tally->tally,
                                  event->correlation, event->key.stream, event->system_thread});
}

void oss_device_add(const DeviceEvent *event) {
    if (event->site == SITE_OFF)
        return;
    oss_tally_key key = event->key;
    key.site = oss_device_site(event->site);
    bool has_device = key.device < device_count;
    key.stream = has_device ? distinct_stream(&devices[key.device], key.stream) : OSS_NO_STREAM;
    oss_device_tally_record *tally = has_device || key.work > OSS_WORK_MIGRATION
                                         ? tally_of(&key, event->name ? event->name : "")
                                         : NULL;
    if (!tally) {
        summary->dropped++;
        return;
    }
    bool is_timed = event->start_ns && event->end_ns >= event->start_ns;
    add_to_tally(tally, event, is_timed);
    if (is_timed)
        add_to_timeline(tally, event);
}

/* The timeline is finished in a copy, and without the lock, so events go on meanwhile. */
void tally_publish(void) {
    oss_device_lock();
    trace_flush();
    if (has_changed)
        timeline_copy(finished, timeline);
    has_changed = false;
    uint32_t known_devices = device_count;
    oss_device_unlock();

    timeline_finish(finished, device_now_ns());
    memcpy(summary->split_ns, finished->split_ns, sizeof summary->split_ns);
    summary->kernel_ns = finished->kernel_ns;
    summary->transfer_ns = finished->transfer_ns;
    summary->late = finished->late;
    for (uint32_t i = 0; i < known_devices; i++) {
        const DeviceTimes *times = &finished->devices[i];
        devices[i].record->busy_ns = times->busy_ns;
        devices[i].record->kernel_ns = times->kernel_ns;
        devices[i].record->span_ns = times->last_ns - times->first_ns;
    }
    for (uint32_t i = 0; i < finished->tally_count; i++)
        tallies[i]->charges = finished->charges[i];
}
