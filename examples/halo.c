/* Heat spreads through a square plate that is cut into strips of rows, one for each MPI rank.
 *
 *     mpirun -n 4 halo [SIDE [STEPS]]
 *
 * In each step, a rank swaps its edge rows with its neighbours, and its OpenMP threads then sweep
 * its strip. Every tenth step, all ranks add up how much has changed. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHECK_PERIOD = 10, UPWARD = 1, DOWNWARD = 2 };

/* A strip has `rows` rows of its own, between two halo rows. */
static void exchange(int n, int rows, double *grid, int above, int below) {
    MPI_Request requests[4];
    MPI_Irecv(&grid[0], n, MPI_DOUBLE, above, DOWNWARD, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&grid[(rows + 1) * n], n, MPI_DOUBLE, below, UPWARD, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&grid[n], n, MPI_DOUBLE, above, UPWARD, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(&grid[rows * n], n, MPI_DOUBLE, below, DOWNWARD, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void sweep(int n, int rows, const double *restrict grid, double *restrict next) {
#pragma omp parallel for
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j < n - 1; j++)
            next[i * n + j] = 0.25 * (grid[(i - 1) * n + j] + grid[(i + 1) * n + j] +
                                      grid[i * n + j - 1] + grid[i * n + j + 1]);
}

static double change(int n, int rows, const double *grid, const double *next) {
    double own = 0.0, all = 0.0;
#pragma omp parallel for reduction(+ : own)
    for (int i = n; i < (rows + 1) * n; i++)
        own += (next[i] - grid[i]) * (next[i] - grid[i]);
    MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return all;
}

/* The halo row above the first strip is the plate's hot edge. */
static double *new_strip(int n, int rows, int rank) {
    double *grid = malloc(sizeof(double) * (rows + 2) * n);
    if (!grid) {
        perror("halo");
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    for (int i = 0; i < (rows + 2) * n; i++)
        grid[i] = rank == 0 && i < n ? 100.0 : 0.0;
    return grid;
}

int main(int argc, char **argv) {
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int n = argc > 1 ? atoi(argv[1]) : 2048;
    int steps = argc > 2 ? atoi(argv[2]) : 200;
    if (n < 3 || n < size || n > 40000 || steps < 0) {
        if (rank == 0)
            fprintf(stderr, "usage: halo [SIDE from the number of ranks to 40000 [STEPS]]\n");
        MPI_Finalize();
        return 2;
    }
    int rows = n / size + (rank < n % size);
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    double *grid = new_strip(n, rows, rank);
    double *next = new_strip(n, rows, rank);
    double last_change = 0.0;

    for (int t = 1; t <= steps; t++) {
        exchange(n, rows, grid, above, below);
        sweep(n, rows, grid, next);
        if (t % CHECK_PERIOD == 0)
            last_change = change(n, rows, grid, next);
        double *old = grid;
        grid = next;
        next = old;
    }

    if (rank == 0)
        printf("squared change after %d steps: %.6f\n", steps, last_change);
    free(grid);
    free(next);
    MPI_Finalize();
    return 0;
}
