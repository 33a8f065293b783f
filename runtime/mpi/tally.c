/* Counts messages and bytes: for the current call path, and for each peer. */
#include "module.h"

#include <oss/user.h>
#include <stdlib.h>

static oss_peer_record **peers; /* by rank in MPI_COMM_WORLD */

bool tally_open(int size) {
    peers = calloc((size_t)size, sizeof *peers);
    return peers;
}

/* With no elements, the type need not be valid. */
uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static oss_peer_record *peer_record(int world_rank) {
    if (world_rank == OSS_NO_RANK || !oss_is_on())
        return NULL;
    if (!peers[world_rank])
        peers[world_rank] = oss_mpi_add_peer(world_rank);
    return peers[world_rank];
}

/* A snapshot may be reading it. */
static void add(oss_traffic *traffic, uint64_t bytes) {
    __atomic_store_n(&traffic->bytes, traffic->bytes + bytes, __ATOMIC_RELAXED);
    __atomic_store_n(&traffic->count, traffic->count + 1, __ATOMIC_RELAXED);
}

void tally_bytes(uint64_t sent, uint64_t received) {
    if (sent)
        OSS_COUNTER_ADD(OSS_BYTES_SENT, sent);
    if (received)
        OSS_COUNTER_ADD(OSS_BYTES_RECEIVED, received);
}

void tally_send(int world_rank, uint64_t bytes) {
    OSS_COUNTER_ADD(OSS_MESSAGES_SENT, 1);
    tally_bytes(bytes, 0);
    module_lock();
    oss_peer_record *record = peer_record(world_rank);
    if (record)
        add(&record->sends, bytes);
    module_unlock();
}

void tally_receive(uint64_t bytes) {
    OSS_COUNTER_ADD(OSS_MESSAGES_RECEIVED, 1);
    tally_bytes(0, bytes);
}

void tally_access(int world_rank, uint64_t put_bytes, uint64_t got_bytes) {
    tally_bytes(put_bytes, got_bytes);
    module_lock();
    oss_peer_record *record = peer_record(world_rank);
    if (record && put_bytes)
        add(&record->puts, put_bytes);
    if (record && got_bytes)
        add(&record->gets, got_bytes);
    module_unlock();
}
