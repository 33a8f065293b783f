/* Writes a process's events. Times are nanoseconds.
 *
 * The trace has an MPI event at the end of its call. What OTF2 expects at the start, such as a
 * send, is moved there. */
#include "report/ossprof/otf2.h"

#include <math.h>

typedef struct {
    Archive *archive;
    OTF2_EvtWriter *events;
    OTF2_LocationRef self;
    uint64_t time, access_count;
    int rank;
    const TeamVisit *next_visit;
    GPtrArray *open_visits;
} Writer;

static uint64_t advance(Writer *writer, double seconds) {
    uint64_t ns = (uint64_t)llround(1e9 * fmax(seconds, 0));
    writer->time = MAX(writer->time, ns);
    return writer->time;
}

static OTF2_RegionRef region_number(Archive *archive, Region region) {
    gpointer key = region.region ? (gpointer)region.region : (gpointer)region.name;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(archive->region_numbers, key));
    if (!number) {
        g_array_append_val(archive->regions, region);
        number = archive->regions->len;
        g_hash_table_insert(archive->region_numbers, key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

/* OTF2_UNDEFINED_UINT32 for a rank that is not a member. */
static uint32_t place_of(const Context *context, int rank) {
    return GPOINTER_TO_UINT(
               g_hash_table_lookup(context->communicator->places, GINT_TO_POINTER(rank))) -
           1;
}

static void put_message(Writer *writer, const TimelineEvent *event, const Context *context,
                        double start) {
    const oss_mpi_event *mpi = &event->mpi;
    OTF2_EvtWriter *out = writer->events;
    uint32_t peer = place_of(context, mpi->peer), tag = (uint32_t)mpi->tag;
    if (event->kind == OSS_MPI_RECEIVE_STARTED)
        OTF2_EvtWriter_MpiIrecvRequest(out, NULL, advance(writer, start), mpi->order);
    else if (event->kind == OSS_MPI_CANCELLED)
        OTF2_EvtWriter_MpiRequestCancelled(out, NULL, advance(writer, event->time), mpi->order);
    else if (peer == OTF2_UNDEFINED_UINT32)
        return;
    else if (event->kind == OSS_MPI_SEND)
        OTF2_EvtWriter_MpiSend(out, NULL, advance(writer, start), peer, context->self, tag,
                               mpi->sent_bytes);
    else if (event->kind == OSS_MPI_SEND_STARTED)
        OTF2_EvtWriter_MpiIsend(out, NULL, advance(writer, start), peer, context->self, tag,
                                mpi->sent_bytes, mpi->order);
    else if (event->kind == OSS_MPI_SEND_DONE)
        OTF2_EvtWriter_MpiIsendComplete(out, NULL, advance(writer, event->time), mpi->order);
    else if (event->kind == OSS_MPI_RECEIVE)
        OTF2_EvtWriter_MpiRecv(out, NULL, advance(writer, event->time), peer, context->self, tag,
                               mpi->received_bytes);
    else if (event->kind == OSS_MPI_RECEIVE_DONE)
        OTF2_EvtWriter_MpiIrecv(out, NULL, advance(writer, event->time), peer, context->self, tag,
                                mpi->received_bytes, mpi->order);
}

/* False for the neighbourhood collectives, which OTF2 has no name for. */
static bool operation_of(const oss_mpi_event *mpi, OTF2_CollectiveOp *operation) {
#define SAME(name) [OSS_##name] = OTF2_COLLECTIVE_OP_##name
    static const OTF2_CollectiveOp operations[OSS_OPERATION_COUNT] = {
        SAME(BARRIER),
        SAME(BCAST),
        SAME(GATHER),
        SAME(GATHERV),
        SAME(SCATTER),
        SAME(SCATTERV),
        SAME(ALLGATHER),
        SAME(ALLGATHERV),
        SAME(ALLTOALL),
        SAME(ALLTOALLV),
        SAME(ALLTOALLW),
        SAME(ALLREDUCE),
        SAME(REDUCE),
        SAME(REDUCE_SCATTER),
        SAME(REDUCE_SCATTER_BLOCK),
        SAME(SCAN),
        SAME(EXSCAN),
        [OSS_FENCE] = OTF2_COLLECTIVE_OP_BARRIER,
        [OSS_CREATE] = OTF2_COLLECTIVE_OP_CREATE_HANDLE,
        [OSS_DESTROY] = OTF2_COLLECTIVE_OP_DESTROY_HANDLE};
    if (mpi->tag < 0 || mpi->tag >= OSS_OPERATION_COUNT || mpi->tag == OSS_NEIGHBOR_ALLGATHER ||
        mpi->tag == OSS_NEIGHBOR_ALLTOALL)
        return false;
    *operation = operations[mpi->tag];
    return true;
}

/* In an intercommunicator, only the other group names the root. */
static uint32_t root_of(const Writer *writer, const Context *context, const oss_mpi_event *mpi) {
    if (!context->is_inter || mpi->peer == OSS_TWO_GROUPS || mpi->tag >= OSS_FENCE)
        return place_of(context, mpi->peer);
    return mpi->peer == writer->rank  ? OTF2_COLLECTIVE_ROOT_SELF
           : mpi->peer == OSS_NO_RANK ? OTF2_COLLECTIVE_ROOT_THIS_GROUP
                                      : place_of(context, mpi->peer);
}

static void put_collective(Writer *writer, const TimelineEvent *event, const Context *context,
                           double start) {
    const oss_mpi_event *mpi = &event->mpi;
    OTF2_EvtWriter *out = writer->events;
    OTF2_CollectiveOp operation = 0;
    if (!operation_of(mpi, &operation))
        return;
    uint32_t root = root_of(writer, context, mpi);
    uint64_t request = (uint64_t)(context->self + 1) << 40 | mpi->order; /* above every message's */
    if (event->kind == OSS_MPI_COLLECTIVE_STARTED) {
        OTF2_EvtWriter_NonBlockingCollectiveRequest(out, NULL, advance(writer, start), request);
    } else if (event->kind == OSS_MPI_COLLECTIVE_DONE) {
        OTF2_EvtWriter_NonBlockingCollectiveComplete(out, NULL, advance(writer, event->time),
                                                     operation, context->self, root,
                                                     mpi->sent_bytes, mpi->received_bytes, request);
    } else if (context->communicator == context) {
        OTF2_EvtWriter_MpiCollectiveBegin(out, NULL, advance(writer, start));
        OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, advance(writer, event->time), operation,
                                        context->self, root, mpi->sent_bytes, mpi->received_bytes);
    } else {
        OTF2_EvtWriter_RmaCollectiveBegin(out, NULL, advance(writer, start));
        if (mpi->tag == OSS_CREATE)
            OTF2_EvtWriter_RmaWinCreate(out, NULL, advance(writer, event->time), context->self);
        if (mpi->tag == OSS_DESTROY)
            OTF2_EvtWriter_RmaWinDestroy(out, NULL, advance(writer, event->time), context->self);
        OTF2_EvtWriter_RmaCollectiveEnd(out, NULL, advance(writer, event->time), operation,
                                        OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY,
                                        context->self, root, 0, 0);
    }
}

static void put_access(Writer *writer, const TimelineEvent *event, const Context *window,
                       double start) {
    const oss_mpi_event *mpi = &event->mpi;
    OTF2_EvtWriter *out = writer->events;
    uint32_t peer = place_of(window, mpi->peer);
    uint64_t number = writer->access_count++;
    if (peer == OTF2_UNDEFINED_UINT32 && mpi->peer != OSS_NO_RANK)
        return;
    if (event->kind == OSS_MPI_LOCK)
        OTF2_EvtWriter_RmaRequestLock(out, NULL, advance(writer, start), window->self, peer, 0,
                                      mpi->tag ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
    else if (event->kind == OSS_MPI_UNLOCK)
        OTF2_EvtWriter_RmaReleaseLock(out, NULL, advance(writer, event->time), window->self, peer,
                                      0);
    else if (event->kind == OSS_MPI_FLUSH)
        OTF2_EvtWriter_RmaSync(out, NULL, advance(writer, event->time), window->self, peer,
                               OTF2_RMA_SYNC_TYPE_MEMORY);
    else if (event->kind == OSS_MPI_PUT)
        OTF2_EvtWriter_RmaPut(out, NULL, advance(writer, start), window->self, peer,
                              mpi->sent_bytes, number);
    else if (event->kind == OSS_MPI_GET)
        OTF2_EvtWriter_RmaGet(out, NULL, advance(writer, start), window->self, peer,
                              mpi->received_bytes, number);
    else
        OTF2_EvtWriter_RmaAtomic(out, NULL, advance(writer, start), window->self, peer,
                                 mpi->received_bytes ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE
                                                     : OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
                                 mpi->sent_bytes, mpi->received_bytes, number);
    if (event->kind >= OSS_MPI_PUT)
        OTF2_EvtWriter_RmaOpCompleteBlocking(out, NULL, advance(writer, event->time), window->self,
                                             number);
}

static void put_mpi(Writer *writer, const TimelineEvent *event) {
    const Context *context = g_hash_table_lookup(writer->archive->contexts, &event->mpi.context);
    if (!context || event->kind < OSS_MPI_SEND)
        return;
    bool is_window = context->communicator != context;
    double start =
        event->region && oss_kind_is_mpi(event->region->kind) ? event->start : event->time;
    if (event->kind >= OSS_MPI_LOCK && is_window)
        put_access(writer, event, context, start);
    else if (event->kind < OSS_MPI_COLLECTIVE && !is_window)
        put_message(writer, event, context, start);
    else if (event->kind >= OSS_MPI_COLLECTIVE && event->kind < OSS_MPI_LOCK)
        put_collective(writer, event, context, start);
}

static void begin_team(Writer *writer, uint64_t time) {
    const TeamVisit *visit = writer->next_visit++;
    g_ptr_array_add(writer->open_visits, (gpointer)visit);
    if (visit->forked)
        OTF2_EvtWriter_ThreadFork(writer->events, NULL, time, OTF2_PARADIGM_OPENMP, visit->forked);
    OTF2_EvtWriter_ThreadTeamBegin(writer->events, NULL, time, visit->team);
}

static void end_team(Writer *writer, uint64_t time) {
    const TeamVisit *visit =
        g_ptr_array_steal_index(writer->open_visits, writer->open_visits->len - 1);
    OTF2_EvtWriter_ThreadTeamEnd(writer->events, NULL, time, visit->team);
    if (visit->forked)
        OTF2_EvtWriter_ThreadJoin(writer->events, NULL, time, OTF2_PARADIGM_OPENMP);
}

static void put_event(const TimelineEvent *event, void *data) {
    Writer *writer = data;
    if (event->type == EVENT_MPI) {
        put_mpi(writer, event);
        return;
    }
    OTF2_RegionRef region = region_number(writer->archive, (Region){.region = event->region});
    const uint64_t time = advance(writer, event->time);
    const bool has_team = region_has_team(event->region);
    if (event->type == EVENT_ENTER) {
        if (has_team)
            begin_team(writer, time);
        OTF2_EvtWriter_Enter(writer->events, NULL, time, region);
    } else {
        OTF2_EvtWriter_Leave(writer->events, NULL, time, region);
        if (has_team)
            end_team(writer, time);
    }
}

static Writer open_location(Archive *archive, const TimelineProcess *process, uint64_t index) {
    OTF2_LocationRef self = location_of(process, index);
    return (Writer){archive, OTF2_Archive_GetEvtWriter(archive->archive, self), self,
                    .rank = process->source->first->rank};
}

static void close_location(const Writer *writer, const TimelineProcess *process, const char *name,
                           bool is_on_device) {
    Archive *archive = writer->archive;
    Location location = {writer->self, process, g_intern_string(name), is_on_device, 0};
    OTF2_EvtWriter_GetNumberOfEvents(writer->events, &location.event_count);
    OTF2_Archive_CloseEvtWriter(archive->archive, writer->events);
    g_array_append_val(archive->locations, location);
    archive->last_time = MAX(archive->last_time, writer->time);
}

/* Writing an event empties the list of attributes. */
static void put_track(Writer *writer, const DeviceTrack *track) {
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    for (guint i = 0; i < track->spans->len; i++) {
        const DeviceSpan *span = &g_array_index(track->spans, DeviceSpan, i);
        OTF2_RegionRef region =
            region_number(writer->archive, (Region){NULL, span->name, span->work, track->is_cuda});
        if (span->correlation)
            OTF2_AttributeList_AddUint64(attributes, CORRELATION_ATTRIBUTE, span->correlation);
        if (span->bytes)
            OTF2_AttributeList_AddUint64(attributes, BYTES_ATTRIBUTE, span->bytes);
        OTF2_EvtWriter_Enter(writer->events, attributes, advance(writer, span->start), region);
        OTF2_EvtWriter_Leave(writer->events, NULL, advance(writer, span->end), region);
    }
    OTF2_AttributeList_Delete(attributes);
}

void otf2_write_events(Archive *archive, const TimelineProcess *process) {
    const GArray *threads = process->source->threads;
    g_autoptr(GArray) visits = otf2_find_teams(archive, process);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    const TeamVisit *next = (const TeamVisit *)visits->data;
    for (guint i = 0; i < threads->len; i++) {
        const TracedThread *thread = &g_array_index(threads, TracedThread, i);
        g_autofree char *name = g_strdup_printf("thread %u", thread->thread->thread);
        Writer writer = open_location(archive, process, i);
        writer.next_visit = next;
        writer.open_visits = open;
        timeline_read(process, thread, put_event, &writer, NULL);
        next = writer.next_visit;
        close_location(&writer, process, name, false);
    }
    g_autoptr(GPtrArray) tracks = timeline_device_tracks(archive->timeline, process);
    for (guint i = 0; i < tracks->len; i++) {
        const DeviceTrack *track = tracks->pdata[i];
        Writer writer = open_location(archive, process, threads->len + i);
        put_track(&writer, track);
        close_location(&writer, process, track->name, !track->is_on_host);
    }
}
