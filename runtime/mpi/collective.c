/* Collectives. A rank sends what its send buffer holds and receives what its receive buffer does,
 * whatever way the library takes. MPI_IN_PLACE counts as the buffer that it stands for. */
#include "module.h"

typedef enum { BY_ALL, BY_ROOT, BY_OTHERS } Who;

/* How many blocks a buffer has. */
typedef enum { ONE, EACH_PEER, EACH_MEMBER, EACH_SOURCE, EACH_TARGET } Extent;

typedef struct {
    Who who;
    Extent extent;
} Side;

static const struct {
    Side sent, received;
} shapes[OSS_OPERATION_COUNT] = {
    [OSS_BCAST] = {{BY_ROOT, ONE}, {BY_OTHERS, ONE}},
    [OSS_REDUCE] = {{BY_ALL, ONE}, {BY_ROOT, ONE}},
    [OSS_GATHER] = {{BY_ALL, ONE}, {BY_ROOT, EACH_PEER}},
    [OSS_GATHERV] = {{BY_ALL, ONE}, {BY_ROOT, EACH_PEER}},
    [OSS_SCATTER] = {{BY_ROOT, EACH_PEER}, {BY_ALL, ONE}},
    [OSS_SCATTERV] = {{BY_ROOT, EACH_PEER}, {BY_ALL, ONE}},
    [OSS_ALLGATHER] = {{BY_ALL, ONE}, {BY_ALL, EACH_PEER}},
    [OSS_ALLGATHERV] = {{BY_ALL, ONE}, {BY_ALL, EACH_PEER}},
    [OSS_ALLTOALL] = {{BY_ALL, EACH_PEER}, {BY_ALL, EACH_PEER}},
    [OSS_ALLTOALLV] = {{BY_ALL, EACH_PEER}, {BY_ALL, EACH_PEER}},
    [OSS_ALLTOALLW] = {{BY_ALL, EACH_PEER}, {BY_ALL, EACH_PEER}},
    [OSS_REDUCE_SCATTER] = {{BY_ALL, EACH_MEMBER}, {BY_ALL, ONE}},
    [OSS_REDUCE_SCATTER_BLOCK] = {{BY_ALL, EACH_MEMBER}, {BY_ALL, ONE}},
    [OSS_NEIGHBOR_ALLGATHER] = {{BY_ALL, ONE}, {BY_ALL, EACH_SOURCE}},
    [OSS_NEIGHBOR_ALLTOALL] = {{BY_ALL, EACH_TARGET}, {BY_ALL, EACH_SOURCE}},
};

static int neighbour_count(MPI_Comm comm, int rank, Extent extent) {
    int topology = MPI_UNDEFINED, sources = 0, targets = 0, is_weighted = 0;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, &sources, &targets, &is_weighted);
        return extent == EACH_SOURCE ? sources : targets;
    }
    if (topology == MPI_CART)
        PMPI_Cartdim_get(comm, &sources);
    else if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(comm, rank, &sources);
    return topology == MPI_CART ? 2 * sources : sources;
}

static uint64_t block_bytes(const Blocks *blocks, int index) {
    return bytes_of(!blocks->counts     ? blocks->count
                    : blocks->are_large ? ((const MPI_Count *)blocks->counts)[index]
                                        : ((const int *)blocks->counts)[index],
                    blocks->types ? blocks->types[index] : blocks->type);
}

/* At the edge of a grid, a neighbour is MPI_PROC_NULL, and its block does not move. */
static bool has_neighbour(MPI_Comm comm, int index) {
    int topology = MPI_UNDEFINED, sides[2] = {0};
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART)
        PMPI_Cart_shift(comm, index / 2, 1, &sides[0], &sides[1]);
    return sides[index % 2] != MPI_PROC_NULL;
}

static uint64_t buffer_bytes(const Blocks *blocks, Extent extent, MPI_Comm comm,
                             const Context *context) {
    if (extent == ONE)
        return block_bytes(blocks, context->rank);
    int count = extent == EACH_PEER     ? context->peers->count
                : extent == EACH_MEMBER ? context->size
                                        : neighbour_count(comm, context->rank, extent);
    if (!blocks->counts && extent < EACH_SOURCE)
        return count ? (uint64_t)count * block_bytes(blocks, 0) : 0;
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += extent < EACH_SOURCE || has_neighbour(comm, i) ? block_bytes(blocks, i) : 0;
    return bytes;
}

/* In an intercommunicator, the root's own group takes no other part. */
static bool takes_part(Who who, const Context *context, int root) {
    bool is_root = root == (context->is_inter ? MPI_ROOT : context->rank);
    if (who == BY_ROOT)
        return is_root;
    return context->is_inter ? root != MPI_ROOT && root != MPI_PROC_NULL
                             : who == BY_ALL || !is_root;
}

static int root_rank(const Context *context, int root) {
    int own = OSS_NO_RANK;
    if (!context->is_inter || root != MPI_ROOT)
        return world_rank_of(context->peers, root);
    PMPI_Comm_rank(MPI_COMM_WORLD, &own);
    return own;
}

void collective(oss_operation operation, MPI_Comm comm, int root, Blocks sent, Blocks received,
                const MPI_Request *request, bool is_persistent) {
    Context *context = communicator_context(comm);
    if (!context)
        return;
    Side out = shapes[operation].sent, in = shapes[operation].received;
    bool has_root = out.who == BY_ROOT || in.who == BY_ROOT;
    oss_mpi_event event = {.context = context->id,
                           .order = context->collective_count++,
                           .peer = has_root            ? root_rank(context, root)
                                   : context->is_inter ? OSS_TWO_GROUPS
                                                       : OSS_NO_RANK,
                           .tag = (int32_t)operation};
    if (takes_part(out.who, context, root))
        event.sent_bytes = buffer_bytes(sent.address == MPI_IN_PLACE ? &received : &sent,
                                        out.extent, comm, context);
    if (takes_part(in.who, context, root))
        event.received_bytes = buffer_bytes(received.address == MPI_IN_PLACE ? &sent : &received,
                                            in.extent, comm, context);
    if (is_persistent) {
        event.order = UINT64_C(1) << 62 | event.order << 32;
        request_keep(*request, (Transfer){TRANSFER_COLLECTIVE, context->peers, .event = event},
                     true);
        return;
    }
    tally_bytes(event.sent_bytes, event.received_bytes);
    trace(request ? OSS_MPI_COLLECTIVE_STARTED : OSS_MPI_COLLECTIVE, &event);
    if (request && module_is_tracing)
        request_keep(*request, (Transfer){TRANSFER_COLLECTIVE, context->peers, .event = event},
                     false);
}

/* Members may start persistent collectives in different orders, so each counts its own rounds, in
 * the low half of its order. */
void collective_restart(Transfer *persistent) {
    persistent->event.order++;
    tally_bytes(persistent->event.sent_bytes, persistent->event.received_bytes);
    trace(OSS_MPI_COLLECTIVE_STARTED, &persistent->event);
}

void collective_meet(oss_operation operation, Context *context) {
    if (context && context->peers)
        trace(OSS_MPI_COLLECTIVE, &(oss_mpi_event){.context = context->id,
                                                   .order = context->collective_count++,
                                                   .peer = OSS_NO_RANK,
                                                   .tag = (int32_t)operation});
}
