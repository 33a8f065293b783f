/* Point-to-point messages. A send counts when it starts, and a receive when it completes, since
 * only then are its sender and size known. */
#include "module.h"

static uint64_t next_order(void) {
    static uint64_t count;
    return module_is_tracing ? __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) : 0;
}

Transfer p2p_from(MPI_Comm comm, int peer) {
    const Context *context = peer == MPI_PROC_NULL ? NULL : communicator_context(comm);
    if (!context)
        return (Transfer){.kind = TRANSFER_NONE};
    return (Transfer){TRANSFER_RECEIVE, context->peers, .event.context = context->id};
}

Transfer p2p_to(MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type) {
    Transfer send = p2p_from(comm, peer);
    if (send.kind == TRANSFER_NONE)
        return send;
    send.kind = TRANSFER_SEND;
    send.event.sent_bytes = bytes_of(count, type);
    send.event.peer = world_rank_of(send.peers, peer);
    send.event.tag = tag;
    return send;
}

Transfer p2p_expecting(MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type) {
    Transfer receive = p2p_to(comm, peer, tag, count, type);
    if (receive.kind == TRANSFER_NONE)
        return receive;
    receive.kind = TRANSFER_RECEIVE;
    receive.is_expected = true;
    receive.event.received_bytes = receive.event.sent_bytes;
    receive.event.sent_bytes = 0;
    return receive;
}

Transfer p2p_begin(Transfer transfer) {
    if (!transfer.event.order)
        transfer.event.order = next_order();
    if (transfer.kind == TRANSFER_SEND) {
        tally_send(transfer.event.peer, transfer.event.sent_bytes);
        trace(OSS_MPI_SEND_STARTED, &transfer.event);
    } else if (transfer.kind == TRANSFER_RECEIVE) {
        trace(OSS_MPI_RECEIVE_STARTED, &transfer.event);
    }
    return transfer;
}

/* Only a trace needs to see a send complete. */
void p2p_sent(Transfer send, const MPI_Request *request) {
    if (request) {
        send = p2p_begin(send);
        if (module_is_tracing)
            request_keep(*request, send, false);
    } else if (send.kind == TRANSFER_SEND) {
        send.event.order = next_order();
        tally_send(send.event.peer, send.event.sent_bytes);
        trace(OSS_MPI_SEND, &send.event);
    }
}

void p2p_posted(Transfer receive, MPI_Request request) {
    request_keep(request, p2p_begin(receive), false);
}

/* A blocking receive takes its place in the order before it blocks. */
MPI_Status *p2p_prepare(Call *call, MPI_Status *status) {
    call->order = next_order();
    return status == MPI_STATUS_IGNORE ? call->few_statuses : status;
}

static oss_mpi_event event_of(Transfer receive, const MPI_Status *status) {
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    if (receive.is_expected && (bytes <= 0 || (uint64_t)bytes > receive.event.received_bytes))
        return receive.event;
    receive.event.received_bytes = bytes > 0 ? (uint64_t)bytes : 0;
    receive.event.peer = world_rank_of(receive.peers, status->MPI_SOURCE);
    receive.event.tag = status->MPI_TAG;
    return receive.event;
}

void p2p_deliver(oss_mpi_kind kind, Transfer receive, const MPI_Status *status) {
    if (receive.kind != TRANSFER_RECEIVE)
        return;
    oss_mpi_event event = event_of(receive, status);
    tally_receive(event.received_bytes);
    trace(kind, &event);
}

void p2p_received(const Call *call, MPI_Comm comm, const MPI_Status *status) {
    Transfer receive = p2p_from(comm, status->MPI_SOURCE);
    receive.event.order = call->order;
    p2p_deliver(OSS_MPI_RECEIVE, receive, status);
}

/* A probe that gives a handle has taken the message, as a receive would. */
void p2p_probed(const Call *call, MPI_Comm comm, const MPI_Status *status,
                const MPI_Message *message) {
    Transfer receive = p2p_from(comm, status->MPI_SOURCE);
    if (receive.kind == TRANSFER_NONE)
        return;
    receive.event.order = call->order;
    oss_mpi_event event = event_of(receive, status);
    trace(OSS_MPI_PROBE, &event);
    if (message)
        request_keep_message(*message, receive);
}
