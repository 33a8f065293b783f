/* C whose meaning libclang does not show plainly. A wrong lowering would give a wrong verdict. */
#include <complex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <tgmath.h>

int shared;
#define FOREVER_FROM(i, first) for (i = first;; i++)
#define UNTIL(condition) for (; !(condition);)
#define STEP_ONLY(i) for (;; i++)
#define MAX(a, b) ({ __typeof__(a) x_ = (a), y_ = (b); x_ > y_ ? x_ : y_; })
#define EMPTY

void folded_comma(int n, int *a) {
    for (int i = 0; i < n; i++) a[i] = (shared = shared * 3 + 1, 2); // expect: serial
}
void folded_initialiser(int n, int *a) {
    for (int i = 0; i < n; i++) { const int k = (shared *= shared, 2); a[i] = k; } // expect: serial
}
void length_with_effect(int n, int *a) {
    for (int i = 0; i < n; i++) { double t[shared = shared % 7 + 1]; t[0] = i; a[i] = t[0]; } // expect: not-parallel
}
void length_that_reads(int n, int *a) {
    for (int i = 0; i < n; i++) { double t[a[i + 1]]; t[0] = i; a[i] = sizeof t; } // expect: not-parallel
}
void size_is_not_evaluated(int n, int *a) {
    for (int i = 0; i < n; i++) a[i] = sizeof(shared++); // expect: parallel
}
void missing_parts(int n, int *a) {
    int i;
    FOREVER_FROM(i, 0) { if (i == n) break; a[i] = 0; } // expect: not-parallel
    i = 0;
    UNTIL(i >= n) a[i++] = 0; // expect: parallel
    for (EMPTY; i < 2 * n; i++) a[i] = a[i - 1]; // expect: not-parallel
}
void header_in_branches(int n, int *a) {
    int i = 0;
#if 0
    for (i = 0; i < n; i++)
#else
    for (; i < n; i++) // expect: parallel
#endif
        a[i] = 0;
}
void statement_expression(int n, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++) a[i] = MAX(b[i], 0.0); // expect: parallel
    for (int i = 0; i < n; i++) a[i] = MAX(a[i + 1], 0.0); // expect: serial
}
void fallback(int n, int *a) {
    for (int i = 0; i < n; i++) a[i] = a[i] ?: 1; // expect: parallel
    for (int i = 0; i < n; i++) a[i] = a[i] ?: a[i + 1]; // expect: serial
}
void swapped_subscript(int n, int *a) {
    for (int i = 0; i < n; i++) i[a] = (i + 1)[a]; // expect: serial
}
void restricted_arrays(int n, double a[restrict n][n], double b[restrict], double c[n]) {
    for (int i = 0; i < n; i++) a[i][0] = b[i]; // expect: parallel
}
void only_elements_restricted(int n, double *restrict a[n], double *restrict b[n]) {
    for (int i = 0; i < n; i++) a[i] = b[i]; // expect: conditional
}
static void count_end(int *unused) { shared = shared * 2 + *unused; }
void cleanup_attribute(int n, int *a) {
    for (int i = 0; i < n; i++) { int k __attribute__((cleanup(count_end))) = i; a[i] = k; } // expect: not-parallel
}
void assembly(int n, int *a) {
    for (int i = 0; i < n; i++) { __asm__ volatile("" ::: "memory"); a[i] = 0; } // expect: unknown
}
void variadic(int n, int *a, va_list rest) {
    for (int i = 0; i < n; i++) a[i] = va_arg(rest, int); // expect: not-parallel
}
struct packed { unsigned low : 4, high : 4; union { int whole; struct { short left, right; }; }; };
void anonymous_union(int n, struct packed *p) {
    for (int i = 0; i < n; i++) p[i].left = p[i + 1].whole; // expect: not-parallel
    for (int i = 0; i < n; i++) p[i].left = p[i].whole; // expect: parallel
}
void complex_parts(int n, double complex *z) {
    for (int i = 0; i < n; i++) __real__ z[i] = creal(z[i + 1]); // expect: not-parallel
    for (int i = 0; i < n; i++) z[i] = z[i] * I + 1; // expect: parallel
}
void type_generic(int n, float *x) {
    for (int i = 0; i < n; i++) x[i] = sqrt(x[i]); // expect: parallel
}
#define PICK(x) _Generic((x), int: shared++, double: 0)
void generic(int n, int *restrict a) {
    for (int i = 0; i < n; i++) a[PICK(i) % 2] = 1 + i; // expect: not-parallel
}
void ticket(int n, int *a, atomic_int *next) {
    for (int i = 0; i < n; i++) a[i] = atomic_fetch_add(next, 1); // expect: not-parallel
}
void literal(int n, int *a) {
    for (int i = 0; i < n; i++) { int *t = (int[2]){i, 1}; t[1] += t[0]; a[i] = t[1]; } // expect: parallel
}
void designated(int n, int *a) {
    for (int i = 0; i < n; i++) { int at[2] = {[1] = i}; a[at[0]] = i; } // expect: not-parallel
}
struct pair { int first, second; };
void designated_members(int n, int *a) {
    for (int i = 0; i < n; i++) { struct pair p = {.second = i}; a[p.first] = i; } // expect: not-parallel
}
static void (*chosen(void))(int *) { return count_end; }
void result_is_called(int n, int *a) {
    for (int i = 0; i < n; i++) chosen()(a + i); // expect: not-parallel
}
extern int twin[64] __attribute__((alias("first")));
int first[64];
void aliased(void) {
    for (int i = 0; i < 63; i++) first[i] = twin[i + 1]; // expect: not-parallel
}
typedef double lanes __attribute__((vector_size(16)));
void vector_lanes(int n, lanes *v) {
    for (int i = 0; i < n; i++) v[i][0] = v[i + 1][0]; // expect: not-parallel
}
void volatile_port(int n, int *a, volatile int *port) {
    for (int i = 0; i < n; i++) { *port; a[i] = 0; } // expect: not-parallel
}
enum { NONE, ONE };
void zero_stride(int n, int *a) {
    static const int stride = NONE;
    for (int i = 0; i < n; i++) a[i * stride] += a[1] * a[0]; // expect: serial
    for (int i = 0; i < n; i++) a[i * ONE] = 0; // expect: parallel
}
