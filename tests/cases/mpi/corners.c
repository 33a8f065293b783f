/* Calls that are easy to miscount, for three ranks. Tests find lines by the words after the at signs. */
#include <mpi.h>
#include <unistd.h>

static double in[512], out[512];
static int rank, size, next, previous;
static MPI_Request q[2];
#define WORLD MPI_COMM_WORLD

static void two_groups(void) {
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank > 0, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank ? 0 : 1, 5, &inter);
    if (rank == 0)
        MPI_Send(out, 10, MPI_DOUBLE, 1, 77, inter);
    if (rank == 2)
        MPI_Recv(in, 10, MPI_DOUBLE, 0, 77, inter, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 100, MPI_CHAR, rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, inter);
}

static void duplicates(void) {
    MPI_Comm a, b;
    MPI_Comm_idup(WORLD, &a, q);
    MPI_Comm_idup(WORLD, &b, q + 1);
    MPI_Waitall(2, q, MPI_STATUSES_IGNORE);
    if (rank == 0) {
        MPI_Isend(out, 1, MPI_INT, 1, 0, a, q);
        usleep(200000);
        MPI_Send(out, 100, MPI_INT, 1, 0, b); /* @late */
        MPI_Wait(q, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Recv(in, 100, MPI_INT, 0, 0, b, MPI_STATUS_IGNORE);
        MPI_Recv(in, 1, MPI_INT, 0, 0, a, MPI_STATUS_IGNORE);
    }
}

#if MPI_VERSION >= 4
static void version_4(void) {
    MPI_Isend_c(out, 100, MPI_DOUBLE, next, 0, WORLD, q); /* @large_send */
    MPI_Recv_c(in, 100, MPI_DOUBLE, previous, 0, WORLD, MPI_STATUS_IGNORE); /* @large_receive */
    MPI_Wait(q, MPI_STATUS_IGNORE);
    MPI_Isendrecv(out, 10, MPI_DOUBLE, next, 1, in, 10, MPI_DOUBLE, previous, 1, WORLD, q); /* @both */
    MPI_Wait(q, MPI_STATUS_IGNORE); /* @both_done */
    MPI_Allreduce_init(out, in, 5, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, q); /* @prepared */
    for (int round = 0; round < 2; round++) {
        MPI_Start(q); /* @started */
        MPI_Wait(q, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(q);
    MPI_Count counts[] = {1, 2, 3};
    MPI_Aint places[] = {0, 1, 3};
    MPI_Allgatherv_c(out, rank + 1, MPI_DOUBLE, in, counts, places, MPI_DOUBLE, WORLD); /* @large_gather */
    MPI_Psend_init(out, 4, 2, MPI_DOUBLE, next, 2, WORLD, MPI_INFO_NULL, q);
    MPI_Precv_init(in, 4, 2, MPI_DOUBLE, previous, 2, WORLD, MPI_INFO_NULL, q + 1);
    MPI_Startall(2, q); /* @parts */
    MPI_Pready_range(0, 3, q[0]);
    MPI_Waitall(2, q, MPI_STATUSES_IGNORE); /* @parts_done */
    MPI_Request_free(q);
    MPI_Request_free(q + 1);
}
#endif

int main(int count, char **words) {
    MPI_Init(&count, &words);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(out, 100, MPI_DOUBLE, in, 100, MPI_DOUBLE, line); /* @edges */
    for (int waits = 0; waits < 2; waits++) {
        MPI_Irecv(in, 100, MPI_DOUBLE, previous, 0, WORLD, q);
        MPI_Send(out, 100, MPI_DOUBLE, next, 0, WORLD);
        for (int done = 0; !done;)
            MPI_Request_get_status(q[0], &done, MPI_STATUS_IGNORE); /* @peeked */
        if (waits)
            MPI_Wait(q, MPI_STATUS_IGNORE); /* @again */
        else
            MPI_Request_free(q);
    }
    duplicates();
    two_groups();
#if MPI_VERSION >= 4
    version_4();
#endif
    return MPI_Finalize();
}
