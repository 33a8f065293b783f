/* Ways in which host code could meet stale data: calls, jumps, aliases, and sizes that change. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define N 200
static double g[N], h[N];
double *gp;
int count;
static void peek(void) {
    printf("%g\n", g[3]);
}
static void (*volatile hook)(void) = peek;
static void inc(int n, double *a) {
    for (int i = 0; i < n; i++)
        a[i] += i;
}
static double f(int i) {
    return g[i] * 2;
}
static void early(int n, double *a) {
    for (int t = 0; t < 9; t++) {
        for (int i = 0; i < n; i++)
            a[i] += 1;
        if (a[0] > 4)
            return;
        for (int i = 0; i < n; i++)
            a[i] *= 1.5;
    }
}
static void brk(int n, double *a) {
    for (int t = 0; t < 9; t++) {
        for (int i = 0; i < n; i++)
            a[i] += 1;
        if (a[5] > 40)
            break;
    }
}
static void rot(int n) {
    double *a = calloc(n, 8), *b = calloc(n, 8), *c = calloc(n, 8);
    a[0] = 1;
    b[0] = 2;
    c[0] = 3;
    for (int t = 0; t < 7; t++) {
        for (int i = 1; i < n; i++)
            c[i] = a[i - 1] + b[i] + 1;
        double *s = a;
        a = b;
        b = c;
        c = s;
    }
    printf("%g %g %g\n", a[3], b[3], c[3]);
}
static void grow(void) {
    int n = 10;
    double *a = calloc(n, 8);
    for (int t = 0; t < 4; t++) {
        for (int i = 0; i < n; i++)
            a[i] += i;
        a = realloc(a, 16 * n);
        memset(a + n, 0, 8 * n);
        n *= 2;
    }
    printf("%g\n", a[9]);
}
static void cond(int n, double *a, const double *b) {
    for (int i = 0; i < n; i++)
        if (b[i] > 50)
            a[i] = b[i];
}
static void odd(int n, double *a) {
    for (int i = 0; i < n; i += 2)
        a[i] = 7;
}
static void tri(int n, double a[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            a[i][j] = i + j;
}
static void neg(int n, double *a) {
    for (int i = -n; i < n; i++)
        a[i] = i;
}
static void uns(unsigned n, double *a) {
    for (unsigned i = 1; i + 1 < n; i++)
        a[i] = -1;
}
static double sum(int n, const double *a) {
    double s = 0;
    for (int i = 0; i < n; i++)
        s += (i + 1) * a[i];
    return s;
}
int main(int argc, char **argv) {
    int i, k;
    double last = 5, m[6][6];
    for (int t = 0; t < 3; t++) {
        for (i = 0; i < N; i++)
            g[i] += i;
        hook();
    }
    for (int t = 0; t < 3; t++) {
        inc(N, g);
        peek();
        g[3] = t;
        for (i = 0; i < N; i++)
            h[i] = f(i);
    }
    printf("%g %g\n", sum(N, g), sum(N, h));
    gp = g;
    for (int t = 0; t < 3; t++) {
        inc(N, g);
        gp[t] = 0;
    }
    printf("%g\n", sum(N, g));
    for (int t = 0; t < 3; t++) {
        inc(N / 2, g + t * 10);
        memcpy(h, g, sizeof g);
        inc(N, h);
    }
    printf("%g\n", sum(N, h));
    early(N, g);
    brk(N, g);
    printf("%g\n", sum(N, g));
    rot(20 * argc);
    grow();
    cond(N, h, g);
    odd(N, h);
    printf("%g\n", sum(N, h));
    for (i = 0; i < 36; i++)
        m[i / 6][i % 6] = -2;
    tri(6, m);
    printf("%g\n", sum(36, &m[0][0]));
    neg(20, h + 50);
    uns(0, h);
    uns(1, h);
    uns(9, h);
    printf("%g\n", sum(N, h));
    for (i = 0; i < argc * 7; i++) {
        last = h[i];
        g[i] = last;
    }
    printf("%d %g\n", i, last);
    for (k = 0; k < argc - 1; k++) {
        last = h[k];
        g[k] = last;
    }
    printf("%d %g\n", k, last);
    for (i = 0; i < N; i++)
        if (g[i] > 9)
            count++;
    printf("%d\n", count);
    int n = N;
    for (int t = 0; t < 4; t++) {
        for (i = 0; i < n; i++)
            g[i] += 1;
        n -= 20;
    }
    printf("%g\n", sum(N, g));
    n = 20;
    for (int t = 0; t < 4; t++) {
        for (i = 0; i < n; i++)
            g[i] += 1;
        n += 20;
    }
    printf("%g\n", sum(N, g));
    for (int t = 0; t < 4; t++) {
        if (t & 1)
            for (i = 0; i < N; i++)
                h[i] = t;
        else
            for (i = 0; i < N; i++)
                g[i] += h[i];
    }
    printf("%g\n", sum(N, g));
    for (int t = 0; t < 4; t++) {
        for (i = 0; i < N; i++)
            h[i] += 1;
        fwrite(h + 1, 8, 1, stdout);
        sscanf("4", "%lf", &h[1]);
    }
    puts("");
    for (int t = 0; t < 4; t++) {
        for (i = 0; i < N; i++)
            h[i] -= 1;
        if (t == 2)
            continue;
        h[0] = h[1];
    }
    printf("%g\n", sum(N, h));
}
