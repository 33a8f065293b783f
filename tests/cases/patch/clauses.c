/* Private scalars and arrays, reductions, a histogram, callees with a table, and an OpenMP loop. */
#include <math.h>
#include <stdio.h>

enum { N = 500, BINS = 8 };
static const double weights[3] = {0.25, 0.5, 0.25};
static double a[N], b[N];
static int bins[BINS];

static double blend(const double *window) {
    return weights[0] * window[0] + weights[1] * window[1] + weights[2] * sqrt(window[2]);
}

int main(void) {
    double t, window[3], sum = 1, most = -1;
    int i, k;
#pragma omp parallel for private(t) schedule(static)
    for (i = 0; i < N; i++) { // offloaded
        t = i % 17;
        a[i] = t * t;
    }
    printf("%g\n", a[20]);
    for (i = 1; i < N - 1; i++) { // offloaded
        for (k = 0; k < 3; k++)
            window[k] = a[i - 1 + k];
        b[i] = blend(window);
    }
    printf("%g\n", b[20]);
    for (i = N - 1; i >= 0; i -= 2) { // offloaded
        sum += b[i];
        if (b[i] > most)
            most = b[i];
    }
    printf("%.10g %.10g\n", sum, most);
    for (i = 0; i < N; i++) // offloaded
        bins[(int)a[i] % BINS] += 1;
    printf("%d %d %d\n", bins[0], bins[1], bins[4]);
    for (i = 1; i < N; i++) // declined: serial
        a[i] += a[i - 1];
    for (i = 0; i < 3; i++) // declined: serial
        printf("%g\n", a[N - 1 - i]);
    return 0;
}
