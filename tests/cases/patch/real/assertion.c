// An assert in a loop should not stop it from being offloaded, nor break the link.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_low(double least, double x) {
    return x < least;
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 1000;
    int steps = argc > 2 ? atoi(argv[2]) : 7;
    double *rho = malloc(n * sizeof *rho), *p = malloc(n * sizeof *p);
    double *least = calloc(n, sizeof *least); // only an assertion reads it
    for (int i = 0; i < n; i++)
        rho[i] = 1 + i % 5;
    for (int t = 0; t < steps; t++)
        for (int i = 0; i < n; i++) { // offloaded
            assert(rho[i] > 0);
            assert(!is_low(least[i], rho[i]));
            p[i] = pow(rho[i], 1.4) + t;
        }
    double check = 0;
    for (int i = 0; i < n; i++)
        check += p[i] * (1 + i % 7);
    printf("%.8g\n", check);
    return 0;
}
