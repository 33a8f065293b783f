/* The MPI module's private types, and what the wrappers of calls.txt call.
 *
 * Apart from check/, the module never communicates. It looks at a call's arguments only once MPI
 * has accepted them, so a wrong one meets the same error as without it. */
#ifndef OSS_MPI_MODULE_H
#define OSS_MPI_MODULE_H

#include "../mpi_host.h"

#include <mpi.h>

#define OSS_EXPORT __attribute__((visibility("default")))

/* The processes that a communicator addresses. Equal lists are one, which is never freed. */
typedef struct Members {
    uint64_t hash;
    uint64_t made_count; /* of contexts that have been named after them */
    struct Members *next;
    int count;
    int world_ranks[]; /* OSS_NO_RANK for a process of another job */
} Members;

/* A communicator or a window. */
typedef struct {
    uint64_t id;
    uint64_t collective_count;
    const Members *peers;
    int rank, size; /* in the local group */
    int group;      /* of an intercommunicator, 1 or 2; otherwise 0 */
    bool is_inter;
    struct Window *checked; /* see check/check.h; NULL unless it is a window under --mpi-check */
} Context;

typedef enum {
    TRANSFER_NONE,
    TRANSFER_SEND,
    TRANSFER_RECEIVE,
    TRANSFER_COLLECTIVE,
    TRANSFER_DUPLICATION
} TransferKind;

/* An operation, with all that is needed to finish it after its communicator has been freed. */
typedef struct {
    TransferKind kind;
    const Members *peers;
    oss_mpi_event event;
    bool is_expected; /* the event has what the receive was posted for */
    MPI_Comm made;    /* by a duplication, */
    Context *context; /* and what it is to get */
} Transfer;

typedef struct Request Request;

enum { FEW_REQUESTS = 16 };

/* One call of a wrapper. Apart from the first two, a member is set by the step that needs it. */
typedef struct {
    oss_guard guard;
    bool is_understood; /* MPI is running, and is the one that the module was built with */
    uint64_t order;
    Transfer matched;
    Context window;
    int claim_count;
    Request **claims;
    MPI_Request *handles;
    MPI_Status *statuses;
    void *memory;
    Request *few_claims[FEW_REQUESTS];
    MPI_Status few_statuses[FEW_REQUESTS];
} Call;

/* module.c */
extern bool module_is_tracing, module_is_checking;
extern uint64_t module_call_count; /* of all wrappers, while it is checking */
bool module_is_ready(void);
void module_finalized(void);
void module_lock(void); /* these two do nothing unless threads may call MPI at once */
void module_unlock(void);
void module_out_of_memory(void);
void call_begin(Call *call, const char *kind, const char *name, const void *caller);

static inline void trace(oss_mpi_kind kind, const oss_mpi_event *event) {
    if (module_is_tracing)
        oss_mpi_trace(kind, event);
}

/* tally.c: the profile's counts. */
bool tally_open(int size);
uint64_t bytes_of(MPI_Count count, MPI_Datatype type);
void tally_bytes(uint64_t sent, uint64_t received);
void tally_send(int world_rank, uint64_t bytes);
void tally_receive(uint64_t bytes);
void tally_access(int world_rank, uint64_t put_bytes, uint64_t got_bytes);

/* context.c. A context is NULL if memory has run out. */
bool contexts_open(void);
Context *communicator_context(MPI_Comm comm);
Context *window_context(MPI_Win window);
void communicator_made(MPI_Comm parent, MPI_Comm made);
void communicator_promised(MPI_Comm parent, MPI_Comm made, MPI_Request request);
void communicator_arrived(const Transfer *duplication);
void window_made(MPI_Comm comm, MPI_Win made);
void window_remember(Call *call, const MPI_Win *window);
int world_rank_of(const Members *peers, int rank);

/* p2p.c */
Transfer p2p_to(MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type);
Transfer p2p_from(MPI_Comm comm, int peer);

/* For the calls whose status some libraries leave empty. */
Transfer p2p_expecting(MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type);
Transfer p2p_begin(Transfer transfer); /* for a request: gives it an order unless it has one */
void p2p_sent(Transfer send, const MPI_Request *request);
void p2p_posted(Transfer receive, MPI_Request request);
MPI_Status *p2p_prepare(Call *call, MPI_Status *status);
void p2p_received(const Call *call, MPI_Comm comm, const MPI_Status *status);
void p2p_deliver(oss_mpi_kind kind, Transfer receive, const MPI_Status *status);
void p2p_probed(const Call *call, MPI_Comm comm, const MPI_Status *status,
                const MPI_Message *message);

/* request.c */
void request_keep(MPI_Request handle, Transfer transfer, bool is_persistent);
void request_forget(const MPI_Request *handle);
void request_keep_message(MPI_Message handle, Transfer transfer);
void request_take_message(Call *call, const MPI_Message *handle);
void requests_started(int count, const MPI_Request *handles);

/* These return the status or statuses to give MPI, and must be followed by requests_settle. */
MPI_Status *requests_claim(Call *call, int count, MPI_Request *handles, MPI_Status *statuses);
MPI_Status *requests_claim_for_one(Call *call, int count, MPI_Request *handles, MPI_Status *status);

/* Unless `*done` is false, the requests at `indices` are complete, or all if that is NULL. */
void requests_settle(Call *call, int result, const int *done, const int *count, const int *indices);

/* collective.c */

/* One side of a collective: a block for each peer, all alike or each with its own count or type. */
typedef struct {
    const void *address;
    MPI_Count count;
    const void *counts;
    bool are_large; /* the counts are MPI_Count, and not int */
    MPI_Datatype type;
    const MPI_Datatype *types;
} Blocks;

#define NOTHING ((Blocks){0})
#define EVEN(data, each, of) ((Blocks){.address = (data), .count = (each), .type = (of)})
#define UNEVEN(data, each, of)                                                                     \
    ((Blocks){.address = (data),                                                                   \
              .counts = (each),                                                                    \
              .are_large = sizeof *(each) > sizeof(int),                                           \
              .type = (of)})
#define MIXED(data, each, of)                                                                      \
    ((Blocks){.address = (data),                                                                   \
              .counts = (each),                                                                    \
              .are_large = sizeof *(each) > sizeof(int),                                           \
              .types = (of)})

#define OSS_NEIGHBOR_ALLGATHERV OSS_NEIGHBOR_ALLGATHER
#define OSS_NEIGHBOR_ALLTOALLV OSS_NEIGHBOR_ALLTOALL
#define OSS_NEIGHBOR_ALLTOALLW OSS_NEIGHBOR_ALLTOALL

void collective(oss_operation operation, MPI_Comm comm, int root, Blocks sent, Blocks received,
                const MPI_Request *request, bool is_persistent);
void collective_restart(Transfer *persistent);
void collective_meet(oss_operation operation, Context *context); /* one that moves no data */

/* rma.c. Without a peer, it concerns every rank. */
void rma_moved(oss_mpi_kind kind, MPI_Win window, int peer, uint64_t sent, uint64_t received);
void rma_synchronised(oss_mpi_kind kind, MPI_Win window, const int *peer, bool is_exclusive);

#endif
