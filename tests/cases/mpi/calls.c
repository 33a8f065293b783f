/* On 3 ranks, each way to send, with a size of its own. With an argument, rank 1 is then killed. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char out[4096], in[4096];
    int rank, count, done = 0;
    MPI_Request requests[2];
    MPI_Status status;
    MPI_Message message;
    MPI_Datatype column;
    MPI_Comm reversed;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int next = (rank + 1) % 3, last = (rank + 2) % 3;

    MPI_Sendrecv(out, 1, MPI_CHAR, next, 0, in, 4096, MPI_CHAR, last, 0, MPI_COMM_WORLD, &status); /* @short */
    MPI_Get_count(&status, MPI_CHAR, &count);
    MPI_Send(out, 99, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD); /* @nowhere */

    MPI_Send_init(out, 2, MPI_CHAR, next, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv_init(in, 50, MPI_CHAR, last, 1, MPI_COMM_WORLD, &requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests); /* @start */
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* @wait */
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Type_vector(2, 1, 10, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Isend(out, 1, column, next, 2, MPI_COMM_WORLD, &requests[0]); /* @column */
    MPI_Mprobe(MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 2, MPI_INT, &message, MPI_STATUS_IGNORE); /* @matched */
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Irecv(in, 16, MPI_CHAR, 2 - next, 3, reversed, &requests[1]);
    MPI_Send(out, 16, MPI_CHAR, 2 - last, 3, reversed); /* @reversed */
    MPI_Comm_free(&reversed);
    while (!done)
        MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE); /* @test */

    MPI_Irecv(in, 32, MPI_CHAR, last, 4, MPI_COMM_WORLD, &requests[1]);
    MPI_Cancel(&requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE); /* @cancelled */

    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == 1)
        raise(SIGKILL);
    MPI_Barrier(MPI_COMM_WORLD); /* @last */
    if (rank == 0)
        printf("%d\n", count);
    MPI_Finalize();
    return 0;
}
