/* Host code in a time loop reads and writes what the kernels use. */
#include <stdio.h>
#include <stdlib.h>

static void smooth(int n, const double *restrict u, double *restrict v) {
    for (int i = 1; i < n - 1; i++) // offloaded
        v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
}

static void copy(int n, const double *restrict v, double *restrict u) {
    for (int i = 1; i < n - 1; i++) // offloaded
        u[i] = v[i];
}

int main(int argc, char **argv) {
    const int n = argc > 1 ? atoi(argv[1]) : 100000;
    double *u = calloc(n, sizeof *u), *v = calloc(n, sizeof *v);
    for (int t = 0; t < 20; t++) {
        u[0] = t;
        smooth(n, u, v);
        copy(n, v, u);
        if (t % 5 == 0)
            printf("%.10g\n", u[2]);
    }
    printf("%.10g %.10g\n", u[3], v[4]);
    free(u);
    free(v);
    return 0;
}
