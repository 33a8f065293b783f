/* One-sided communication, which counts at the rank that asks for it. */
#include "module.h"

void rma_moved(oss_mpi_kind kind, MPI_Win window, int peer, uint64_t sent, uint64_t received) {
    if (peer == MPI_PROC_NULL)
        return;
    const Context *context = window_context(window);
    int target = context ? world_rank_of(context->peers, peer) : OSS_NO_RANK;
    tally_access(target, sent, received);
    if (context)
        trace(kind, &(oss_mpi_event){.context = context->id,
                                     .sent_bytes = sent,
                                     .received_bytes = received,
                                     .peer = target});
}

void rma_synchronised(oss_mpi_kind kind, MPI_Win window, const int *peer, bool is_exclusive) {
    const Context *context = module_is_tracing ? window_context(window) : NULL;
    if (context && !(peer && *peer == MPI_PROC_NULL))
        trace(kind,
              &(oss_mpi_event){.context = context->id,
                               .peer = peer ? world_rank_of(context->peers, *peer) : OSS_NO_RANK,
                               .tag = is_exclusive});
}
