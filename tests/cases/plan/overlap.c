#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void smooth(int n, double *out, const double *in) {
    for (int i = 0; i < n; i++) /* smooth */
        out[i] = sin(in[i]) + exp(-in[i]);
}

int main(int argc, char **argv) {
    int n = 100000, shift = argc > 1 ? atoi(argv[1]) : n;
    double *data = calloc(2 * n, sizeof(double));
    for (int t = 0; t < 20; t++)
        smooth(n, data + shift, data);
    printf("%g\n", data[n]);
    return 0;
}
