/* Lays a process's device events out on tracks: one for each stream, and one for each host thread's
 * calls. Viewers need the events of a track to follow each other, so those that overlap go to
 * further tracks of the same name. */
#include "report/device/file.h"
#include "report/symbols.h"
#include "report/timeline/timeline.h"

typedef struct {
    const TimelineProcess *process;
    const DeviceFile *devices;
    GHashTable *by_name;
    GPtrArray *tracks;
    const char **names; /* by tally, once known */
} Layout;

static void track_free(gpointer track) {
    g_array_unref(((DeviceTrack *)track)->spans);
    g_free(track);
}

static DeviceTrack *add_track(GPtrArray *tracks, DeviceTrack model) {
    DeviceTrack *track = g_new(DeviceTrack, 1);
    *track = model;
    track->spans = g_array_new(false, false, sizeof(DeviceSpan));
    g_ptr_array_add(tracks, track);
    return track;
}

static bool is_cuda(const Layout *layout, const oss_tally_key *key) {
    return key->device == OSS_NO_DEVICE ||
           ((const oss_device_record *)layout->devices->devices->pdata[key->device])->api ==
               OSS_API_CUDA;
}

static char *track_name(const Layout *layout, const oss_device_event *event,
                        const oss_tally_key *key) {
    if (key->work >= OSS_WORK_ALLOCATION)
        return g_strdup_printf("device calls of thread %u", event->system_thread);
    if (key->device == OSS_NO_DEVICE)
        return g_strdup("unified memory");
    const oss_device_record *device = layout->devices->devices->pdata[key->device];
    const char *api = is_cuda(layout, key) ? "GPU" : "OpenMP device";
    return event->stream == OSS_NO_STREAM
               ? g_strdup_printf("%s %u", api, device->number)
               : g_strdup_printf("%s %u, stream %u", api, device->number, event->stream);
}

static const char *span_name(const oss_device_tally_record *tally) {
    static const char *const copies[OSS_DIRECTION_COUNT] = {"copy",         "copy to device",
                                                            "copy to host", "copy within device",
                                                            "copy to peer", "copy within host"};
    static const char *const works[OSS_WORK_COUNT] = {
        "kernel", "memset", "copy", "migration", "page fault", "allocation", "call", "wait"};
    const char *name = (const char *)(tally + 1);
    if (tally->key.work == OSS_WORK_COPY)
        return g_intern_static_string(copies[tally->key.direction]);
    return *name ? symbols_demangle(name) : g_intern_static_string(works[tally->key.work]);
}

/* A wait with no thread only repeats the inside of its call. */
static void add_event(const oss_device_event *event, const oss_device_tally_record *tally,
                      void *data) {
    Layout *layout = data;
    if (tally->key.work == OSS_WORK_WAIT && !event->system_thread)
        return;
    g_autofree char *name = track_name(layout, event, &tally->key);
    DeviceTrack *track = g_hash_table_lookup(layout->by_name, name);
    if (!track) {
        track = add_track(layout->tracks, (DeviceTrack){g_intern_string(name),
                                                        tally->key.work >= OSS_WORK_ALLOCATION,
                                                        is_cuda(layout, &tally->key), NULL});
        g_hash_table_insert(layout->by_name, (gpointer)track->name, track);
    }
    if (!layout->names[tally->tally])
        layout->names[tally->tally] = span_name(tally);
    DeviceSpan span = {
        timeline_monotonic_time(layout->process, event->start_ns),
        timeline_monotonic_time(layout->process, MAX(event->start_ns, event->end_ns)),
        layout->names[tally->tally],
        tally->key.work,
        event->bytes,
        event->correlation};
    g_array_append_val(track->spans, span);
}

static int by_start(gconstpointer a, gconstpointer b) {
    return COMPARE(((const DeviceSpan *)a)->start, ((const DeviceSpan *)b)->start);
}

static int by_name(gconstpointer a, gconstpointer b) {
    return strcmp((*(DeviceTrack *const *)a)->name, (*(DeviceTrack *const *)b)->name);
}

static bool is_free_at(const DeviceTrack *track, double time) {
    return g_array_index(track->spans, DeviceSpan, track->spans->len - 1).end <= time;
}

static void spread_out(const DeviceTrack *crowded, GPtrArray *tracks) {
    g_array_sort(crowded->spans, by_start);
    guint first = tracks->len;
    for (guint i = 0; i < crowded->spans->len; i++) {
        const DeviceSpan *span = &g_array_index(crowded->spans, DeviceSpan, i);
        guint lane = first;
        while (lane < tracks->len && !is_free_at(tracks->pdata[lane], span->start))
            lane++;
        if (lane == tracks->len)
            add_track(tracks, *crowded);
        g_array_append_val(((DeviceTrack *)tracks->pdata[lane])->spans, *span);
    }
}

GPtrArray *timeline_device_tracks(Timeline *timeline, const TimelineProcess *process) {
    GPtrArray *tracks = g_ptr_array_new_with_free_func(track_free);
    g_autoptr(GError) error = NULL;
    const char *path = process->source->path;
    g_autoptr(ProcessFile) file =
        process->source->has_devices ? process_file_load(path, &error) : NULL;
    if (file && file->devices) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
        g_autoptr(GPtrArray) crowded = g_ptr_array_new_with_free_func(track_free);
        g_autofree const char **span_names = g_new0(const char *, file->devices->tallies->len);
        Layout layout = {process, file->devices, names, crowded, span_names};
        device_trace_read(file, folder, add_event, &layout, &error);
        g_ptr_array_sort(crowded, by_name);
        for (guint i = 0; i < crowded->len; i++)
            spread_out(crowded->pdata[i], tracks);
    }
    if (error)
        g_ptr_array_add(timeline->problems, g_strdup(error->message));
    return tracks;
}
