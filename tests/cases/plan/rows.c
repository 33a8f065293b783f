#include <stdio.h>
#include <stdlib.h>

#define N 2000

static double **matrix(void) {
    double **rows = malloc(N * sizeof *rows);
    for (int i = 0; i < N; i++)
        rows[i] = malloc(N * sizeof **rows);
    return rows;
}

int main(void) {
    double **u = matrix(), **w = matrix();
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            u[i][j] = w[i][j] = rand();
    for (int t = 0; t < 1000; t++) { /* time */
        for (int i = 1; i < N - 1; i++) /* sweep */
            for (int j = 1; j < N - 1; j++)
                w[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                u[i][j] = w[i][j];
        if (t % 100 == 0)
            for (int i = 0; i < N; i++) /* dump */
                for (int j = 0; j < N; j++)
                    printf("%g\n", u[i][j]);
    }
    return 0;
}
