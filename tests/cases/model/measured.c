#include <stdio.h>
#include <stdlib.h>

struct shape {
    int width;
};

static void smooth(int n, const double *in, double *out) {
    for (int i = 1; i < n - 1; i++) /* smooth */
        for (int j = 1; j < n - 1; j++) /* row */
            out[i * n + j] = 0.5 * (in[i * n + j - 1] + in[i * n + j + 1]);
}

static void lower(int n, double *a) {
    for (int i = 0; i < n; i++) /* lower */
        for (int j = 0; j < i; j++)
            for (int k = 0; k < j; k++)
                a[i * n + j] += a[k];
}

/* With no rows there is no shape either. */
static void shaped(int rows, const struct shape *shape, double *a) {
    for (int i = 0; i < rows; i++) /* shaped */
        for (int j = 0; j < shape->width; j++)
            a[j] += 1;
}

static void flagged(int n, int is_scaled, double *a) {
    for (int i = 0; i < n; i++) { /* flagged */
        a[i] += 1;
        if (is_scaled)
            a[i] = a[i] * 2 / 3;
    }
}

static void sparse(int n, const int *start, const double *value, double *y) {
    for (int i = 0; i < n; i++) /* sparse */
        for (int k = start[i]; k < start[i + 1]; k++) /* entries */
            y[i] += 2 * value[k];
}

static void ragged(int n, const int *length, double *y) {
    for (int i = 0; i < n; i++) /* ragged */
        for (int k = 0; k < length[i]; k++)
            y[i] += k;
}

static double halve(double x) {
    while (x > 1) /* halve */
        x /= 2;
    return x;
}

void apart(int n, const double *from, double *to) {
    for (int i = 0; i < n; i++) /* apart */
        to[i] = 2 * from[i];
}

void overlapping(int n, const double *from, double *to) {
    for (int i = 0; i < n; i++) /* overlapping */
        to[i] = 2 * from[i];
}

void wide_rows(int n, int pitch, double *a) {
    for (int i = 0; i < n; i++) /* wide_rows */
        for (int j = 0; j < n; j++)
            a[i * pitch + j] += 1;
}

void narrow_rows(int n, int pitch, double *a) {
    for (int i = 0; i < n; i++) /* narrow_rows */
        for (int j = 0; j < n; j++)
            a[i * pitch + j] += 1;
}

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]);
    double *a = calloc((size_t)(4 * n * n), sizeof *a), *b = calloc((size_t)(n * n), sizeof *b);
    int *start = calloc((size_t)n + 1, sizeof *start), *length = calloc((size_t)n, sizeof *length);
    for (int i = 0; i < n; i++)
        start[i + 1] = start[i] + (length[i] = i % 7);
    smooth(1, a, b);
    smooth(n / 4, a, b);
    smooth(n, a, b);
    lower(n / 2, a);
    lower(n, a);
    shaped(n - n, NULL, a);
    shaped(n, &(struct shape){n / 2}, a);
    flagged(n, 0, a);
    flagged(3 * n, argc, a);
    sparse(n, start, a, b);
    ragged(n, length, b);
    apart(n, a, a + n);
    overlapping(n, a, a + n - 1);
    wide_rows(n, n + argc - 2, a);
    narrow_rows(n, n + argc - 3, a);
    printf("%g\n", halve(n) + a[0] + b[0]);
    return 0;
}
