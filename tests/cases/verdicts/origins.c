/* A whole program, so that every caller and every store is in sight. */
#include <stdlib.h>

struct field { int n; double dt, *u, *v, *view; };
static double *global_a, *global_b, *global_c;
static double *make(int n) { return calloc(n, sizeof(double)); }
static void make_into(double **p, int n) { *p = malloc(n * sizeof **p); }
static double *cached(int n) { static double *kept; if (!kept) kept = malloc(n * sizeof *kept); return kept; }

void apart(int n, double *to, const double *from) {
    for (int i = 1; i < n; i++) to[i] = from[i - 1]; // expect: parallel
}
void once_together(int n, double *to, const double *from) {
    for (int i = 1; i < n; i++) to[i] = from[i - 1]; // expect: not-parallel
}
void passes_on(int n, double *a, double *b) { apart(n, a, b); }
void taken(int n, double *to, const double *from) {
    for (int i = 1; i < n; i++) to[i] = from[i - 1]; // expect: not-parallel
}
void swapped(int n, double *to, const double *from) {
    for (int i = 1; i < n; i++) to[i] = from[i - 1]; // expect: parallel
}
void half_swapped(int n, double *to, const double *from) {
    for (int i = 1; i < n; i++) to[i] = from[i - 1]; // expect: not-parallel
}
void members(struct field *f) {
    for (int i = 1; i < f->n; i++) f->u[i] = f->dt * f->v[i - 1]; // expect: parallel
    for (int i = 1; i < f->n; i++) f->u[i] = f->view[i - 1]; // expect: not-parallel
    double *u = f->u;
    for (int i = 1; i < f->n; i++) u[i] = f->u[i - 1]; // expect: serial
}
void globals(int n) {
    for (int i = 1; i < n; i++) global_a[i] = global_b[i - 1]; // expect: parallel
    for (int i = 1; i < n; i++) global_a[i] = global_c[i - 1]; // expect: not-parallel
}
void locals(int n, int choose) {
    double *a = make(n), *b, *c = cached(n), *d = cached(n), scalar = 1, *to_scalar = &scalar;
    make_into(&b, n);
    for (int i = 1; i < n; i++) a[i] = b[i - 1]; // expect: parallel
    for (int i = 1; i < n; i++) c[i] = d[i - 1]; // expect: not-parallel
    double *either = choose ? a : b;
    for (int i = 1; i < n; i++) either[i] = a[i - 1]; // expect: not-parallel
    double *later = b;
    if (choose) later = a;
    for (int i = 1; i < n; i++) later[i] = a[i - 1]; // expect: not-parallel
    for (int i = 1; i < n; i++) { a[i] = scalar; *to_scalar = i; } // expect: serial
    double *table[2] = {a, b};
    for (int i = 1; i < n; i++) table[choose][i] = a[i - 1]; // expect: not-parallel
    double *stale = a + 1;
    a = b;
    for (int i = 1; i < n; i++) stale[i] = a[i]; // expect: parallel
    int shift = 0, *to_shift = &shift;
    *to_shift = 1;
    for (int i = 1; i < n; i++) a[i] = a[i - shift]; // expect: not-parallel
    int gap = 0;
    for (int k = 0; k < 2; k++) {
        for (int i = 1; i < n; i++) a[i] = a[i - gap]; // expect: not-parallel
        gap = 1;
    }
}
struct base { double *first; };
struct derived { double *first, *own; };
void casts(int n) {
    struct derived d = {make(n), make(n)};
    struct base alone = {make(n)}, *b = n > 5 ? (struct base *)&d : &alone;
    double *other = make(n);
    for (int i = 1; i < n; i++) b->first[i] = d.first[i - 1]; // expect: not-parallel
    for (int i = 1; i < n; i++) d.own[i] = other[i - 1]; // expect: parallel
}
static void exchange(double **p, double **q) { double *t = *p; *p = *q; *q = t; }
static void not_quite(double **p, double **q) { double *t = *p; *p = *q; *q = *p; (void)t; }
void rotated(int n, int steps) {
    double *old = make(n), *now = make(n), *next = make(n), *t;
    for (int s = 0; s < steps; s++) {
        for (int i = 1; i < n; i++) next[i] = now[i - 1] - old[i - 1]; // expect: parallel
        t = old, old = now, now = next, next = t;
        for (int i = 1; i < n; i++) next[i] = t[i - 1]; // expect: not-parallel
    }
    double *a = make(n), *b = make(n), *c = make(n), *d = make(n), *e = make(n), *f = make(n);
    for (int s = 0; s < steps; s++) {
        for (int i = 1; i < n; i++) a[i] = b[i - 1]; // expect: parallel
        for (int i = 1; i < n; i++) c[i] = d[i - 1]; // expect: not-parallel
        for (int i = 1; i < n; i++) e[i] = f[i - 1]; // expect: not-parallel
        if (s % 3) exchange(&a, &b);
        not_quite(&c, &d);
        t = e;
        e = f;
        if (s == 5) continue;
        f = t;
    }
}
int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    double *a = make(n), *b = make(n);
    apart(n, a, b);
    passes_on(n, b, a);
    once_together(n, a, b);
    once_together(n, a, a);
    void (*pointer)(int, double *, const double *) = taken;
    taken(n, a, b);
    pointer(n, a, a);
    double *now = make(n), *next = make(n), *x = make(n), *y = make(n);
    for (int step = 0; step < argc; step++) { // expect: serial
        swapped(n, next, now);
        double *t = now;
        now = next;
        next = t;
        half_swapped(n, x, y);
        x = y;
    }
    struct field f = {n, 0.1, make(n), make(n), NULL};
    f.view = f.u;
    members(&f);
    global_a = make(n);
    global_b = make(n);
    global_c = global_a;
    globals(n);
    locals(n, argc);
    return 0;
}
