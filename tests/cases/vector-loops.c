/* Loops that gcc vectorises at -O3. */
#include <stdlib.h>
double g[1000], h[1000];
static int count;
void axpy(int n, double a, const double *restrict x, double *restrict y) {
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}
void may_overlap(int n, const float *x, float *y) {
    for (int i = 0; i < n; i++) y[i] = 2 * x[i];
}
void shared_out(int n, double *restrict y) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) y[i] += g[i];
}
int lanes(int n, const int *x) {
    int sum = 0;
#pragma omp parallel for simd reduction(+:sum)
    for (int i = 0; i < n; i++) sum += x[i];
    return sum;
}
double *steps(int n, int times) {
    double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
    count = n;
    for (int t = 0; t < times; t++) {
        for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1];
        for (int i = 1; i < count - 1; i++) a[i] = b[i] / 2 + 1;
    }
    return a;
}
static double horner(double x) {
    double sum = 0;
    for (int k = 0; k < 4; k++) sum = sum * x + k;
    return sum;
}
void through_call(void) {
    for (int i = 0; i < 1000; i++) h[i] = horner(g[i]);
}
static double power(double x, int n) {
    double product = 1;
    for (int k = 0; k < n; k++) product *= x;
    return product;
}
void through_constant_argument(void) {
    for (int i = 0; i < 1000; i++) h[i] = power(g[i], 3);
}
