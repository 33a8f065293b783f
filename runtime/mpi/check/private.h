/* What the files of the check call in one another. One lock guards it all. */
#ifndef OSS_RUNTIME_MPI_CHECK_PRIVATE_H
#define OSS_RUNTIME_MPI_CHECK_PRIVATE_H

#include "check.h"

/* An array that grows. It keeps what it has if memory runs out. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, room;                                                                        \
    }
#define LIST_ADD(list, ...)                                                                        \
    (list_grow((void **)&(list).items, (list).count, &(list).room, sizeof *(list).items) &&        \
     ((list).items[(list).count] = (__VA_ARGS__), (list).count += 1))
bool list_grow(void **items, size_t count, size_t *room, size_t item_bytes);

/* layout.c */

/* Bytes from a buffer's address, or from a place in a window. */
typedef struct {
    int64_t begin, end;
} Piece;
typedef LIST(Piece) Pieces;

void layouts_open(void);

/* The bytes that so many items take. None if they are too many or too far apart. The caller frees
 * the items. */
Pieces layout_pieces(MPI_Count count, MPI_Datatype type);

/* False for a device's memory, for one. */
bool memory_is_readable(const void *address);

/* conflict.c */

typedef enum { ACCESS_READ, ACCESS_ATOMIC_READ, ACCESS_WRITE, ACCESS_ATOMIC } AccessKind;

/* What an operation does to one piece of memory. Ranks send these to each other as bytes. */
typedef struct {
    Piece piece;
    oss_check_call call;
    uint64_t host, begin_ns, end_ns; /* under a shared lock, when it was unfinished; otherwise 0 */
    int32_t target;                  /* in the window's group */
    uint16_t kind, op;
} Access;
typedef LIST(Access) Accesses;

/* Which accesses of a list can be at the same time. */
typedef enum { AMONG_BUFFERS, WITHIN_ORIGIN, BETWEEN_ORIGINS } Scope;

/* Sorts the list. `target` is its rank in MPI_COMM_WORLD. */
void conflicts_find(Accesses *accesses, Scope scope, int target);

void findings_open(int world_rank);
oss_check_call call_here(void);
void finding_add(oss_check_kind kind, oss_check_call operation, oss_check_call other, int target,
                 int64_t offset);

/* hold.c */

typedef struct Operation Operation;
typedef LIST(Operation *) Operations;

typedef struct {
    Operations held;
    int unit;       /* of its displacements */
    bool is_shared; /* the last lock on it was */
} Target;

/* A list of accesses that is on its way to a target. */
typedef struct {
    MPI_Request request;
    Access *accesses;
} Letter;

typedef struct Window {
    MPI_Win handle;
    MPI_Comm comm; /* the check's own */
    const Members *members;
    int rank;
    bool orders_accumulates;
    Target *targets;
    Operations flying;   /* given to MPI, until the end of an active epoch */
    Accesses log;        /* of what was done under shared locks */
    Accesses lent;       /* of this rank's buffers that lie in its own window, in an active epoch */
    LIST(int) groups[2]; /* of MPI_Win_start, and of MPI_Win_post */
    LIST(Letter) letters;
    const char *base;
    char *snapshot; /* of its memory, as the last fence left it; or NULL */
    size_t bytes;
    uint64_t quiet_count; /* module_call_count, if all calls since that fence were its operations */
    struct Window *next;
} Window;

void check_acquire(void);
void check_release(void);
Window *window_checked(MPI_Win handle); /* or NULL */
void holding_open(uint64_t seed);

/* Names the faults that the origin can see among what is held, and adds the accesses to `out` and
 * to the window's `lent`. */
void held_examine(Window *window, Accesses *out);

/* Gives MPI all that is held, in an active epoch; and frees it once that has ended. */
void held_issue(Window *window);
void flying_free(Window *window);

/* In a passive epoch: completes what is held for these targets at the origin, or at them too. */
void held_complete(Window *window, int first, int end, bool is_remote);

/* Names all that is held as unfinished. */
void held_name(Window *window);
void held_drop(Window *window);

#endif
