/* The runtime's side of the MPI module: regions for calls that have no probe, and MPI's records. */
#include "mpi_host.h"
#include "hot.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CACHED_CALLERS = 1021 };

const oss_host *oss_mpi_open(bool *is_tracing) {
    CALL(call);
    *is_tracing = settings.trace_bytes;
    return call.thread ? host_services() : NULL;
}

void oss_mpi_set_rank(int rank, int size) {
    CALL(call);
    if (!call.thread)
        return;
    runtime_lock();
    PUT(store_header->rank, rank);
    oss_mpi_record *record = store_reserve(sizeof *record);
    if (record) {
        *record = (oss_mpi_record){.rank = rank, .size = size};
        store_commit(OSS_RECORD_MPI);
    }
    runtime_unlock();
}

oss_peer_record *oss_mpi_add_peer(int rank) {
    CALL(call);
    if (!call.thread)
        return NULL;
    runtime_lock();
    oss_peer_record *record = store_reserve(sizeof *record);
    if (record) {
        record->rank = rank;
        store_commit(OSS_RECORD_PEER);
    }
    runtime_unlock();
    return record;
}

/* Its path is the program or library, and its ordinal and fingerprint are the call's offset there
 * and the file's modification time. The reader turns them into a source line. */
static Region *region_at(const char *kind, const char *name, const void *caller) {
    uint64_t offset = 0, modified_ns = 0;
    const char *path = mapping_file((uintptr_t)caller - 1, &offset, &modified_ns);
    char id[17], ordinal[20], fingerprint[17];
    snprintf(id, sizeof id, "%016" PRIx64, region_hash(name, path) + offset);
    snprintf(ordinal, sizeof ordinal, "+%" PRIx64, offset);
    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64, modified_ns);
    oss_region descriptor = OSS_REGION(id, kind, name, path, "", ordinal, fingerprint, 0, 0);
    Region *region = region_of(&descriptor);
    if (region)
        PUT(region->caller, caller);
    return region;
}

static bool is_call_to(const Region *region, const char *name) {
    return region && strcmp(region->info.name, name) == 0 && oss_kind_is_mpi(region->info.kind);
}

oss_guard oss_mpi_enter(const char *kind, const char *name, const void *caller, oss_guard *guard) {
    static Region *cache[CACHED_CALLERS];
    const Thread *thread = thread_self;
    if (thread && !thread->busy && is_call_to(thread->top->node->region, name) &&
        !GET(thread->top->node->region->caller))
        return 0;
    Region **place = &cache[(uintptr_t)caller % CACHED_CALLERS], *region = GET(*place);
    if (!is_call_to(region, name) || GET(region->caller) != caller)
        region = NULL;
    if (hot_begin(region, guard))
        return thread_self->token;
    CALL(call);
    if (call.thread && !region) {
        region = region_at(kind, name, caller);
        PUT(*place, region);
    }
    if (call.thread && region && visit_begin(call.thread, region, guard, NULL))
        return call.thread->token;
    process_lose_visit();
    return 0;
}

uint64_t oss_mpi_region(void) {
    const Thread *thread = thread_self;
    const Region *region = thread && !thread->busy ? thread->top->node->region : NULL;
    return region && oss_kind_is_mpi(region->info.kind) ? strtoull(region->info.id, NULL, 16) : 0;
}

void oss_mpi_trace(oss_mpi_kind kind, const oss_mpi_event *event) {
    CALL(call);
    if (call.thread && call.thread->trace)
        trace_mpi(call.thread, kind, event, clock_now());
}
