/* A stencil under a time loop, whose arrays the host fills and reads. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 1000, STEPS = 3000 };

int main(int argc, char **argv) {
    const int steps = argc > 1 ? atoi(argv[1]) : STEPS;
    double *u = malloc(sizeof *u * N * N), *v = malloc(sizeof *v * N * N), check = 0;
    for (int i = 0; i < N * N; i++)
        u[i] = v[i] = rand() % 100;
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                v[i * N + j] = 0.25 * (u[i * N + j - N] + u[i * N + j + N] + u[i * N + j - 1] + u[i * N + j + 1]);
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                u[i * N + j] = 0.25 * (v[i * N + j - N] + v[i * N + j + N] + v[i * N + j - 1] + v[i * N + j + 1]);
    }
    for (int i = 0; i < N * N; i++)
        check = 0.999 * check + u[i];
    printf("%.10g\n", check);
    return 0;
}
