/* Reductions in their spellings, scratch, and what only looks like them. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <complex.h>
#define MAX(a, b) ((a) > (b) ? (a) : (b))
static double smaller(double a, double b) { if (a < b) return a; return b; }
static void add(double *total, double x) { *total += x; }
static double mean(double a, double b) { return a < b ? a : (a + b) / 2; }
double out;
int count;

void reductions(int n, const double *x, const int *k, const double complex *z) {
    double s = 0; int c = 0, at = 0; bool ok = true; double complex w = 0; unsigned char small = 0;
    for (int i = 0; i < n; i++) s = s + x[i] - 2 * x[i + 1]; // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) s = x[i] - s; // expect: serial
    for (int i = 0; i < n; i++) s *= x[i]; // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) { s *= x[i]; s += 1; } // expect: serial
    for (int i = 0; i < n; i++) s += s * x[i]; // expect: serial
    for (int i = 0; i < n; i++) if (s < 10) s += x[i]; // expect: serial
    for (int i = 0; i < n; i++) s = x[i] > 0 ? s + x[i] : s; // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) s = MAX(s, fabs(x[i])); // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) s = fmin(x[i], s); // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) s = smaller(s, x[i]); // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) s = mean(s, x[i]); // expect: serial
    for (int i = 0; i < n; i++) s = fmax(s, x[i]) + 1; // expect: serial
    for (int i = 0; i < n; i++) if (x[i] > s) s = x[i] + 1; // expect: serial
    for (int i = 0; i < n; i++) if (k[i] && s > x[i]) s = x[i]; // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) { if (x[i] > s) s = x[i]; if (-x[i] < s) s = -x[i]; } // expect: serial
    for (int i = 0; i < n; i++) add(&s, x[i]); // expect: parallel reduction(s)
    for (int i = 0; i < n; i++) if (x[i] > s) { s = x[i]; at = i; } // expect: parallel reduction(s) reduction(at)
    for (int i = 0; i < n; i++) if (x[i] > s) { s = x[i]; c++; } // expect: serial
    for (int i = 0; i < n; i++) if (x[i] < x[at]) at = i; // expect: parallel reduction(at)
    for (int i = 0; i < n; i++) if (x[i] > 0) c++; // expect: parallel reduction(c)
    for (int i = 0; i < n; i++) c ^= k[i]; // expect: parallel reduction(c)
    for (int i = 0; i < n; i++) c /= k[i]; // expect: serial
    for (int i = 0; i < n; i++) c = (c + k[i]) % 7; // expect: serial
    for (int i = 0; i < n; i++) if (x[i] > c) c = x[i]; // expect: not-parallel
    for (int i = 0; i < n; i++) if (k[i] > small) small = k[i]; // expect: serial
    for (int i = 0; i < n; i++) ok = ok && x[i] > 0; // expect: parallel reduction(ok)
    for (int i = 0; i < n; i++) ok &= x[i] > 0; // expect: parallel reduction(ok)
    for (int i = 0; i < n; i++) if (x[i] < 0) ok = false; // expect: parallel reduction(ok)
    for (int i = 0; i < n; i++) ok = ok && (c += k[i]); // expect: serial
    for (int i = 0; i < n; i++) w += z[i] * conj(z[i]); // expect: parallel reduction(w)
    for (int i = 0; i < n; i++) out += x[i]; // expect: parallel reduction(out)
    for (int i = 0; i < n; i++) if (k[i]) at = i; // expect: serial
    out += s + creal(w);
    count = c + at + ok + small;
}
void records(int n, const double *restrict x, double *restrict best) {
    double top = 0;
    for (int i = 0; i < n; i++) if (x[i] > top) { top = x[i]; best[i] = 1; } // expect: serial
    for (int i = 0; i < n; i++) { int is_new = 0; if (x[i] > top) { top = x[i]; is_new = 1; } best[i] = is_new; } // expect: serial
}
struct totals { double mass, force[3]; int n; };
void array_reductions(int n, const double *restrict x, struct totals *restrict t, int *restrict next, int *restrict slot) {
    for (int i = 0; i < t->n; i++) t->mass += x[i]; // expect: parallel reduction(mass)
    for (int i = 0; i < n; i++) for (int d = 0; d < 3; d++) t->force[d] += x[3 * i + d]; // expect: parallel
    for (int i = 0; i < n; i++) slot[i] = next[(int)x[i]]++; // expect: not-parallel
    for (int i = 0; i < n; i++) { next[i % 2] += 1; next[(i + 1) % 2] *= 2; } // expect: serial
}
struct pair { double x, y; };
double scratch(int n, int m, double *restrict a, const int *restrict k) {
    double t[16], u = 0;
    struct pair p;
    for (int i = 0; i < n; i++) { p.x = a[i]; p.y = 2 * p.x; a[i] = p.y; } // expect: parallel private(p)
    for (int i = 0; i < n; i++) { // expect: parallel private|lastprivate(t)
        t[0] = a[i];
        for (int j = 1; j < m; j++) t[j] = 2 * t[j - 1];
        for (int j = 0; j < m; j++) a[i] += t[j];
    }
    for (int i = 0; i < n; i++) { // expect: serial
        for (int j = 0; j < 8; j++) { a[i] += t[j + 1]; t[j] = a[i]; }
    }
    for (int i = 0; i < n; i++) { // expect: not-parallel
        for (int j = 0; j < 8; j++) { if (k[i] == j) break; t[j] = i; }
        a[i] = t[5];
    }
    for (int i = 0; i < n; i++) { t[k[i]] = i; a[i] = t[0]; } // expect: not-parallel
    for (int i = 0; i < n; i++) { if (a[i] > 0) u = 1; else u = 2; a[i] = u; } // expect: parallel lastprivate(u)
    a[0] = u;
    for (int i = 0; i < n; i++) { for (int j = 0; j < k[i]; j++) u = j; a[i] = u; } // expect: serial
    for (int i = 0; i < n; i++) if (a[i] > 0) { u = a[i]; a[i] = u * u; } // expect: serial
    return u;
}
void own_storage(int n, int m, double *a) {
    for (int i = 0; i < n; i++) { // expect: parallel
        double *t = malloc(m * sizeof *t), vla[m];
        for (int j = 0; j < m; j++) t[j] = vla[j] = a[i] + j;
        a[i] = t[m / 2] + vla[0];
        free(t);
    }
    for (int step = 0; step < m; step++) for (int i = 0; i < 100; i++) a[i] = step; // expect: serial|parallel
}
void live_next_time(int n, int m, double *a) {
    double t = 0;
    for (int k = 0; k < m; k++) { // expect: serial
        a[0] = t;
        for (int i = 1; i < n; i++) { t = a[i]; a[i] = t * t; } // expect: parallel lastprivate(t)
    }
}
void entered_again(int n, int m, double *restrict a, double *restrict buffer) {
    double x = 0, y = 0;
    int i = 0;
    for (int k = 0; k < m; k++) {
        for (int j = 0; j < n; j++) { if (k == 0) x = 5; a[j] = x; } // expect: parallel firstprivate(x) lastprivate(x)
        while (i < n) a[i++] = k; // expect: parallel lastprivate(i)
    }
    for (int j = 0; j < n; j++) if (m > 1) y = j; // expect: parallel firstprivate(y) lastprivate(y)
    for (int j = 0; j < n; j++) { buffer[0] = a[j]; a[j] = buffer[0] * y; } // expect: serial
    for (int j = 1; j < n; j++) { a[j] = 1; a[0] += j; } // expect: parallel atomic(a)
    for (int j = 0; j < n; j++) { a[j] = 1; n--; } // expect: unknown
    for (int j = 0; j < n; j++) { a[j] = 1; j++; } // expect: unknown
}
static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static int tally(int n) { count++; return n ? tally(n - 1) : count; }
static void smear(int *a, int i, int depth) { a[i] = depth; if (depth) smear(a, i + 1, depth - 1); }
static void settle(int *a, int i, int depth) { a[i] += depth; if (depth) settle(a, i, depth - 1); }
static int odd(int n);
static int even(int n) { return n ? odd(n - 1) : 1; }
static int odd(int n) { return n ? even(n - 1) : 0; }
void recursion(int n, int *restrict a) {
    for (int i = 0; i < n; i++) a[i] = fib(i); // expect: parallel
    for (int i = 0; i < n; i++) a[i] = even(i); // expect: parallel
    for (int i = 0; i < n; i++) a[i] = tally(i); // expect: not-parallel
    for (int i = 0; i < n; i++) smear(a, i, 2); // expect: not-parallel
    for (int i = 0; i < n; i++) settle(a, i, 2); // expect: parallel
}
static double twice(double x) { return 2 * x; }
static void apply(double (*f)(double), double *x) { *x = f(*x); }
_Thread_local double own;
void functions(int n, double *a, double (*f)(double)) {
    for (int i = 0; i < n; i++) apply(twice, &a[i]); // expect: parallel
    for (int i = 0; i < n; i++) a[i] = f(a[i]); // expect: unknown
    for (int i = 0; i < n; i++) a[i] = own; // expect: unknown
    int e;
    for (int i = 0; i < n; i++) a[i] = frexp(a[i], &e) + e; // expect: parallel private(e)
}
