/* What restrict promises, and what it does not. */
double pool[1000], other[1000], *restrict window, *copy;
struct grid { double *restrict u, *restrict v, *plain; };

void aim(void) { window = pool + 8; copy = window; }
void globals(int n, double *given, double *restrict promised) {
    for (int i = 0; i < n; i++) window[i] = other[i + 1]; // expect: parallel
    for (int i = 0; i < n; i++) window[i] = promised[i + 1]; // expect: parallel
    for (int i = 0; i < n; i++) window[i] = copy[i + 1]; // expect: conditional
    for (int i = 0; i < n; i++) window[i] = given[i + 1]; // expect: conditional
    for (int i = 0; i < n; i++) window[i] = pool[i]; // expect: conditional
}
extern const double weights[4];
void constants(int n, double *a) {
    for (int i = 0; i < n; i++) a[i] *= weights[i % 4]; // expect: parallel
}
void members(int n, struct grid *g, double *given) {
    for (int i = 0; i < n; i++) g->u[i] = g->v[i + 1]; // expect: parallel
    for (int i = 0; i < n; i++) g->u[i] = g->plain[i + 1]; // expect: conditional
    for (int i = 0; i < n; i++) g->u[i] = given[i + 1]; // expect: conditional
}
void parameters(int n, double *restrict a, double *b, int choose) {
    for (int i = 0; i < n; i++) a[i] = b[i + 1]; // expect: parallel
    double *based = b;
    if (choose) based = a;
    for (int i = 0; i < n; i++) a[i] = based[i + 1]; // expect: conditional
}
