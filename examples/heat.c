/* Heat spreads through a square plate whose top edge is held hot.
 *
 *     heat [SIDE [STEPS]]
 *
 * An explicit five-point stencil, called from a time loop. */
#include <stdio.h>
#include <stdlib.h>

/* Writes the next time level of the interior of an n by n grid. */
static void step(int n, double rate, const double *grid, double *next) {
    for (int i = 1; i < n - 1; i++) {
        for (int j = 1; j < n - 1; j++) {
            double around = grid[(i - 1) * n + j] + grid[(i + 1) * n + j] + grid[i * n + j - 1] +
                            grid[i * n + j + 1];
            next[i * n + j] = grid[i * n + j] + rate * (around - 4.0 * grid[i * n + j]);
        }
    }
}

static void heat_top_edge(int n, double *grid) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            grid[i * n + j] = i == 0 ? 100.0 : 0.0;
}

static double mean(int n, const double *grid) {
    double sum = 0.0;
    for (int i = 0; i < n * n; i++)
        sum += grid[i];
    return sum / n / n;
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 1024;
    int steps = argc > 2 ? atoi(argv[2]) : 200;
    if (n < 3 || n > 40000 || steps < 0) {
        fprintf(stderr, "usage: heat [SIDE from 3 to 40000 [STEPS]]\n");
        return 2;
    }
    double *grid = malloc(sizeof(double) * n * n);
    double *next = malloc(sizeof(double) * n * n);
    if (!grid || !next) {
        perror("heat");
        return 1;
    }
    heat_top_edge(n, grid);
    heat_top_edge(n, next);

    for (int t = 0; t < steps; t++) {
        step(n, 0.2, grid, next);
        double *old = grid;
        grid = next;
        next = old;
    }

    printf("mean temperature after %d steps: %.6f\n", steps, mean(n, grid));
    free(grid);
    free(next);
    return 0;
}
