#include <stdio.h>
#include <stdlib.h>

static void step(int n, const double *grid, double *next) {
    for (int i = 1; i < n - 1; i++) /* stencil */
        for (int j = 1; j < n - 1; j++) /* row */
            next[i * n + j] = 0.25 * (grid[(i - 1) * n + j] + grid[(i + 1) * n + j] +
                                      grid[i * n + j - 1] + grid[i * n + j + 1]);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    int n = atoi(argv[1]), steps = atoi(argv[2]);
    double *a = malloc(sizeof(double) * n * n), *b = malloc(sizeof(double) * n * n);
    unsigned seed = 1;
    for (int k = 0; k < n * n; k++) { /* fill */
        seed = seed * 1103515245u + 12345u;
        a[k] = b[k] = seed % 100;
    }
    for (int t = 0; t < steps; t++) { /* time */
        step(n, a, b);
        double *old = a;
        a = b;
        b = old;
    }
    double smooth = 0;
    for (int k = 0; k < n * n; k++) /* result */
        smooth = 0.5 * smooth + a[k];
    printf("%.6f\n", smooth);
    free(a);
    free(b);
    return 0;
}
