#include <math.h>
#include <stdlib.h>
static int next_id(void) { static int c; return c++; }
static double total, scratch[8];
static void add(double x) { total += x; }
static double through_scratch(double x) { scratch[0] = x; return 2 * scratch[0]; }
static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int comparisons;
static int counting(const void *a, const void *b) { comparisons = 2 * comparisons + 1; return ascending(a, b); }

double callees(int n, double *restrict a, int *restrict ids, int (*restrict rows)[16]) {
    double s = 0, t = 0, *p = &t;
    for (int i = 0; i < n; i++) ids[i] = next_id(); // expect: serial
    for (int i = 0; i < n; i++) add(a[i]); // expect: parallel atomic(total)
    for (int i = 0; i < n; i++) a[i] = through_scratch(a[i]); // expect: serial
    for (int i = 0; i < n; i++) { *p = a[i]; a[i] = *p + 1; } // expect: serial
    for (int i = 0; i < n; i++) qsort(rows[i], 16, sizeof(int), ascending); // expect: parallel
    for (int i = 0; i < n; i++) qsort(rows[i], 16, sizeof(int), counting); // expect: serial
    for (int i = 0; i < n; i++) qsort(ids + i, 2, sizeof(int), ascending); // expect: not-parallel
    for (int i = 0; i < n; i++) s = fma(a[i], a[i], s); // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) s = fma(s, a[i], 1.0); // expect: serial
    return s;
}

void packed(int n, double *a) {
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = 0; j <= i; j++) a[i * (i + 1) / 2 + j] = i;
    for (int i = 0; i < n; i++) // expect: not-parallel
        for (int j = 0; j <= i + 1; j++) a[i * (i + 1) / 2 + j] = i;
    for (int i = 0; i < n; i++) // expect: not-parallel
        for (int j = 0; j <= i; j++) a[i * (i - 1) / 2 + j] = i;
}
