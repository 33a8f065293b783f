/* The records of a process file that tell of its trace and of MPI, and the events of a trace.
 * docs/traces.md and docs/mpi.md explain them. */
#ifndef OSS_TRACEFILE_H
#define OSS_TRACEFILE_H

#include "runfile.h"

/* Thread T of HOST-PID-N.ossp writes HOST-PID-N-T.osst. */
#define OSS_TRACE_SUFFIX ".osst"
#define OSS_TRACE_WORDS 8192

/* The counters that the MPI module keeps for each call path. */
#define OSS_MESSAGES_SENT "mpi_messages_sent"
#define OSS_MESSAGES_RECEIVED "mpi_messages_received"
#define OSS_BYTES_SENT "mpi_bytes_sent"
#define OSS_BYTES_RECEIVED "mpi_bytes_received"

enum {
    OSS_RECORD_TRACE = 48,
    OSS_RECORD_MPI = 49,
    OSS_RECORD_PEER = 50,
    OSS_RECORD_MPI_CHECK = 51
};

/* A thread's trace is a sequence of words. Word N is stored at N % OSS_TRACE_WORDS here, and is in
 * the thread's trace file before it is overwritten. */
typedef struct {
    oss_record head;
    uint32_t thread;
    uint32_t stopped; /* 1 if later events had no room */
    uint64_t length;  /* in words; a kill may cut the last event short */
    uint64_t reserved[5];
    uint64_t words[OSS_TRACE_WORDS];
} oss_trace_record;

/* An event's first word has its code in the low bits, and as much of its ticks as fits above. */
#define OSS_CODE_BITS 14
enum {
    OSS_CODE_LEAVE = 1,
    OSS_CODE_ENTER_FAR = 2, /* followed by a word with the path */
    OSS_CODE_MPI = 16,      /* plus an oss_mpi_kind; followed by an oss_mpi_event */
    OSS_CODE_ENTER = 64,    /* plus a path of up to OSS_NEAR_PATHS */
    OSS_NEAR_PATHS = (1 << OSS_CODE_BITS) - 1 - OSS_CODE_ENTER
};

/* One for each process that has initialised MPI. */
typedef struct {
    oss_record head;
    int32_t rank, size; /* in MPI_COMM_WORLD */
} oss_mpi_record;

typedef struct {
    uint64_t count, bytes;
} oss_traffic;

/* What the process did to one other rank, or to itself. Gets move data the other way. */
typedef struct {
    oss_record head;
    int32_t rank;
    uint32_t reserved;
    oss_traffic sends, puts, gets;
} oss_peer_record;

typedef enum {
    OSS_CHECK_HELD, /* no fault: the process is checked, and `count` is of the operations that it
                       has held */
    OSS_CHECK_BUFFER_CHANGED, /* between the operation and the other call, which completes it */
    OSS_CHECK_BUFFER_SHARED,  /* one gets into a buffer that the other is using */
    OSS_CHECK_CONFLICT,       /* of two operations at `target` */
    OSS_CHECK_LOCAL_STORE,    /* by `target`, in the epoch that the other call ends */
    OSS_CHECK_UNFINISHED, /* when the other call frees the window, or denies that there is any */
    OSS_CHECK_KIND_COUNT
} oss_check_kind;

/* One rank's call. */
typedef struct {
    uint64_t region; /* its id as a number; 0 if measurement was off */
    int32_t rank;
    uint32_t reserved;
} oss_check_call;

/* What `ossprof run --mpi-check` has found, once for each kind and pair of regions. Ranks are those
 * of the first time. */
typedef struct {
    oss_record head;
    uint32_t kind; /* an oss_check_kind */
    int32_t target;
    uint64_t count;
    int64_t offset; /* in the target's window, in bytes */
    oss_check_call operation, other;
} oss_check_record;

typedef enum {
    OSS_MPI_COMMUNICATOR, /* the process is member `order` of `context`, and of its group `tag` if
                             it has two */
    OSS_MPI_WINDOW,       /* `context` is a new window over the communicator `order` */
    OSS_MPI_SEND,
    OSS_MPI_SEND_STARTED,
    OSS_MPI_SEND_DONE,
    OSS_MPI_RECEIVE,
    OSS_MPI_RECEIVE_STARTED,
    OSS_MPI_RECEIVE_DONE,
    OSS_MPI_CANCELLED,
    OSS_MPI_PROBE,
    OSS_MPI_COLLECTIVE,
    OSS_MPI_COLLECTIVE_STARTED,
    OSS_MPI_COLLECTIVE_DONE,
    OSS_MPI_LOCK, /* `tag` is 1 if it is exclusive */
    OSS_MPI_UNLOCK,
    OSS_MPI_FLUSH,
    OSS_MPI_PUT,
    OSS_MPI_GET,
    OSS_MPI_ACCUMULATE,
    OSS_MPI_KIND_COUNT
} oss_mpi_kind;

typedef enum {
    OSS_BARRIER,
    OSS_BCAST,
    OSS_GATHER,
    OSS_GATHERV,
    OSS_SCATTER,
    OSS_SCATTERV,
    OSS_ALLGATHER,
    OSS_ALLGATHERV,
    OSS_ALLTOALL,
    OSS_ALLTOALLV,
    OSS_ALLTOALLW,
    OSS_ALLREDUCE,
    OSS_REDUCE,
    OSS_REDUCE_SCATTER,
    OSS_REDUCE_SCATTER_BLOCK,
    OSS_SCAN,
    OSS_EXSCAN,
    OSS_NEIGHBOR_ALLGATHER,
    OSS_NEIGHBOR_ALLTOALL,
    OSS_FENCE,
    OSS_CREATE, /* of a communicator or a window */
    OSS_DESTROY,
    OSS_OPERATION_COUNT
} oss_operation;

#define OSS_NO_RANK (-1)    /* for a lock or a flush, every rank */
#define OSS_TWO_GROUPS (-2) /* the root of a collective on an intercommunicator that has none */

/* Something that the innermost open visit did. */
typedef struct {
    uint64_t context; /* the communicator or window, by a number that all its members agree on */
    /* For a collective, how many the context had before it. For a message, when it was posted, in
     * a count that the process's sends and receives share. */
    uint64_t order;
    uint64_t sent_bytes, received_bytes;
    int32_t peer; /* in MPI_COMM_WORLD; a collective's root */
    int32_t tag;  /* a collective's oss_operation */
} oss_mpi_event;

static inline bool oss_kind_is_mpi(const char *kind) {
    return strncmp(kind, "mpi-", strlen("mpi-")) == 0;
}

#endif
