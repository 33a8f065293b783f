/* On 4 ranks, one planted delay of each kind. A mark names the line on which a rank waits, and the
 * line of the call that it waits for. */
#include <mpi.h>
#include <unistd.h>

static void delay(void) { usleep(300000); }

int main(int argc, char **argv) {
    int rank, value = 0, sum, *cell;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);

    if (rank == 3) {
        delay();
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD); /* @send */
    } else if (rank == 1) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* @receive */
    } else {
        delay();
    }
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == 2)
        delay();
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* @reduce */

    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window); /* @hold */
        MPI_Put(&value, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
        MPI_Win_flush(2, window);
        MPI_Send(&value, 1, MPI_INT, 3, 1, MPI_COMM_WORLD);
        delay();
        MPI_Win_unlock(2, window);
    } else if (rank == 3) {
        MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window); /* @lock */
        MPI_Get(&value, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
        MPI_Win_unlock(2, window);
    } else {
        delay();
    }
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
