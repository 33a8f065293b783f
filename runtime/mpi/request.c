/* Follows requests from their start to the call that completes them.
 *
 * A completing call claims its requests beforehand, because MPI may give a handle to another thread
 * the moment it is done with it. MPI may also give one handle to several requests that are complete
 * from the start, so the table holds equal keys. */
#include "module.h"

#include <stdlib.h>

enum { FIRST_BUCKET_COUNT = 256 };

struct Request {
    uintptr_t key;
    bool is_message; /* the key is an MPI_Message */
    bool is_persistent, is_active, is_claimed;
    Transfer transfer;
    struct Request *next, **link; /* `link` points to what points to it */
};

static Request **buckets, *spares;
static size_t bucket_count, request_count;

/* These five need the lock. */

static Request **bucket_of(uintptr_t key) {
    return &buckets[(key * 0x9e3779b97f4a7c15U >> 32) & (bucket_count - 1)];
}

static void insert(Request *request) {
    request->link = bucket_of(request->key);
    request->next = *request->link;
    if (request->next)
        request->next->link = &request->next;
    *request->link = request;
}

static void grow(void) {
    size_t old_count = bucket_count, count = old_count ? 2 * old_count : FIRST_BUCKET_COUNT;
    Request **old = buckets, **larger = calloc(count, sizeof *larger);
    if (!larger)
        return;
    buckets = larger;
    bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        for (Request *request = old[i], *next; request; request = next) {
            next = request->next;
            insert(request);
        }
    free(old);
}

static Request *find(uintptr_t key, bool is_message) {
    Request *request = buckets ? *bucket_of(key) : NULL;
    while (request &&
           (request->key != key || request->is_message != is_message || request->is_claimed))
        request = request->next;
    return request;
}

static void discard(Request *request) {
    *request->link = request->next;
    if (request->next)
        request->next->link = request->link;
    request->next = spares;
    spares = request;
    request_count--;
}

static void keep(Request model) {
    if (model.transfer.kind == TRANSFER_NONE)
        return;
    module_lock();
    if (request_count >= bucket_count)
        grow();
    Request *request = spares;
    if (request)
        spares = request->next;
    else if (buckets)
        request = malloc(sizeof *request);
    if (request) {
        *request = model;
        insert(request);
        request_count++;
    }
    module_unlock();
    if (!request)
        module_out_of_memory();
}

void request_keep(MPI_Request handle, Transfer transfer, bool is_persistent) {
    keep((Request){.key = (uintptr_t)handle,
                   .is_persistent = is_persistent,
                   .is_active = !is_persistent,
                   .transfer = transfer});
}

void request_keep_message(MPI_Message handle, Transfer transfer) {
    keep((Request){.key = (uintptr_t)handle, .is_message = true, .transfer = transfer});
}

/* Removes an entry, and returns a copy of it, or zeros. */
static Request take(uintptr_t key, bool is_message) {
    module_lock();
    Request *request = find(key, is_message), copy = request ? *request : (Request){0};
    if (request)
        discard(request);
    module_unlock();
    return copy;
}

void request_take_message(Call *call, const MPI_Message *handle) {
    call->matched =
        handle ? take((uintptr_t)*handle, true).transfer : (Transfer){.kind = TRANSFER_NONE};
}

void request_forget(const MPI_Request *handle) {
    Request request = handle ? take((uintptr_t)*handle, false) : (Request){0};
    if (request.is_active && request.transfer.kind == TRANSFER_SEND)
        trace(OSS_MPI_SEND_DONE, &request.transfer.event);
}

void requests_started(int count, const MPI_Request *handles) {
    for (int i = 0; i < count; i++) {
        module_lock();
        Request *request = find((uintptr_t)handles[i], false);
        module_unlock();
        if (!request)
            continue;
        if (request->transfer.kind == TRANSFER_COLLECTIVE) {
            collective_restart(&request->transfer);
        } else {
            request->transfer.event.order = 0;
            request->transfer = p2p_begin(request->transfer);
        }
        request->is_active = true;
    }
}

/* Returns whether any of them is known. */
static bool claim(Call *call, int count, MPI_Request *handles) {
    bool is_few = count <= FEW_REQUESTS, has_any = false;
    size_t bytes = (size_t)count * (sizeof(Request *) + sizeof(MPI_Status));
    call->memory = is_few ? NULL : malloc(bytes);
    call->claims = is_few ? call->few_claims : call->memory;
    call->claim_count = handles && call->claims && count > 0 ? count : 0;
    if (!call->claims) {
        module_out_of_memory();
        return false;
    }
    call->handles = handles;
    call->statuses = is_few ? call->few_statuses : (MPI_Status *)(call->claims + count);
    module_lock();
    for (int i = 0; i < call->claim_count; i++) {
        call->claims[i] = find((uintptr_t)handles[i], false);
        if (call->claims[i])
            has_any = call->claims[i]->is_claimed = true;
    }
    module_unlock();
    if (!has_any)
        call->claim_count = 0;
    return has_any;
}

MPI_Status *requests_claim(Call *call, int count, MPI_Request *handles, MPI_Status *statuses) {
    if (!claim(call, count, handles) || statuses != MPI_STATUSES_IGNORE)
        call->statuses = statuses;
    return call->statuses;
}

MPI_Status *requests_claim_for_one(Call *call, int count, MPI_Request *handles,
                                   MPI_Status *status) {
    if (!claim(call, count, handles) || status != MPI_STATUS_IGNORE)
        call->statuses = status;
    return call->statuses;
}

static void complete(Request *request, const MPI_Status *status) {
    const Transfer *transfer = &request->transfer;
    int is_cancelled = 0;
    request->is_active = false;
    if (transfer->kind < TRANSFER_COLLECTIVE && !transfer->is_expected)
        PMPI_Test_cancelled(status, &is_cancelled);
    if (is_cancelled)
        trace(OSS_MPI_CANCELLED, &transfer->event);
    else if (transfer->kind == TRANSFER_DUPLICATION)
        communicator_arrived(transfer);
    else if (transfer->kind == TRANSFER_RECEIVE)
        p2p_deliver(OSS_MPI_RECEIVE_DONE, *transfer, status);
    else
        trace(transfer->kind == TRANSFER_SEND ? OSS_MPI_SEND_DONE : OSS_MPI_COLLECTIVE_DONE,
              &transfer->event);
}

void requests_settle(Call *call, int result, const int *done, const int *count,
                     const int *indices) {
    bool has_statuses = call->claim_count && (result == MPI_SUCCESS || result == MPI_ERR_IN_STATUS);
    int done_count = !has_statuses || (done && !*done) ? 0 : indices ? *count : call->claim_count;
    for (int i = 0; i < done_count && i < call->claim_count; i++) {
        int index = indices ? indices[i] : i;
        Request *request = index >= 0 && index < call->claim_count ? call->claims[index] : NULL;
        if (request && request->is_active &&
            (result == MPI_SUCCESS || call->statuses[i].MPI_ERROR == MPI_SUCCESS))
            complete(request, &call->statuses[i]);
    }
    module_lock();
    for (int i = 0; i < call->claim_count; i++) {
        if (call->claims[i] && call->handles[i] == MPI_REQUEST_NULL)
            discard(call->claims[i]);
        else if (call->claims[i])
            call->claims[i]->is_claimed = false;
    }
    module_unlock();
    free(call->memory);
}
