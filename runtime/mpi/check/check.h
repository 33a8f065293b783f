/* `ossprof run --mpi-check`: holds one-sided operations for as long as the standard allows, and
 * names those that break its rules. docs/mpi-check.md has the method.
 *
 * These are what the wrappers call. Each does nothing for a window that is not checked. */
#ifndef OSS_RUNTIME_MPI_CHECK_CHECK_H
#define OSS_RUNTIME_MPI_CHECK_CHECK_H

#include "../module.h"

/* Memory of the origin. A call that has no such buffer leaves it zero. */
typedef struct {
    void *address;
    MPI_Count count;
    MPI_Datatype type;
} Buffer;

/* The arguments of a one-sided call. */
typedef struct {
    enum { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP } kind;
    Buffer data, room, expected;
    struct {
        int rank;
        MPI_Aint place;
        MPI_Count count;
        MPI_Datatype type;
    } target;
    MPI_Op op;
} Arguments;

/* hold.c. False if the caller must make the call itself. */
bool check_hold(MPI_Win handle, MPI_Request *request, const Arguments *arguments);
#define HELD(window, request, ...)                                                                 \
    (module_is_checking && check_hold(window, request, &(Arguments){__VA_ARGS__}))

/* epoch.c. Without a peer, a call concerns every rank. */
void check_open(uint64_t seed, int world_rank);
void check_close(void);
struct Window *check_window_made(MPI_Comm comm, MPI_Win made, const Members *members);
void check_free(const MPI_Win *handle);
void check_fence(MPI_Win handle, int hints);
void check_fenced(MPI_Win handle, int hints);
void check_group(MPI_Win handle, MPI_Group group, bool exposes);
void check_complete(MPI_Win handle);
void check_completed(MPI_Win handle);
void check_waited(MPI_Win handle);
void check_lock(MPI_Win handle, const int *peer, int type);
void check_flush(MPI_Win handle, const int *peer, bool is_remote);
void check_requests(int count, const MPI_Request *handles, bool only_tests);

#endif
