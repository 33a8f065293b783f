/* Loops of every shape, and the jumps in them. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <math.h>
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define MIN(a, b) ((a) < (b) ? (a) : (b))

void counters(int n, size_t m, unsigned u, int s, double *a) {
    for (int i = n - 1; i >= 0; --i) a[i] = 0; // expect: parallel
    for (size_t i = m; i-- > 0;) a[i] += 1; // expect: parallel
    for (size_t i = m - 1; i != (size_t)-1; i--) a[i] += 1; // expect: parallel
    for (unsigned i = 1; i < u - 1; i++) a[i] += 1; // expect: parallel
    for (unsigned i = 1; i < u; i++) a[i] = a[i - 1]; // expect: serial
    for (unsigned i = 1; i < u; i++) a[i] = a[i + -1u]; // expect: serial
    for (int i = 0; i != n; i++) a[i] += 1; // expect: parallel
    for (int i = 0; i < n; i += s) a[i] += 1; // expect: parallel
    for (int i = 0; i < n; i = i + 2) a[i] += a[i + 1]; // expect: parallel
    for (short i = 0; i < 100; i++) a[i] += 1; // expect: parallel
    for (uint8_t i = 250; i != 5; i++) a[i] += 1; // expect: not-parallel
    for (int i = 0; i < 1e3; i++) a[i] += 1; // expect: parallel
    for (int i = 0; i < sqrt(n); i++) a[i] += 1; // expect: parallel
    for (int i = 0; i < (int)(n * 0.5); i++) a[i] += 1; // expect: parallel
    for (int i = 0; i < n && i < s; i++) a[i] += 1; // expect: parallel
    for (int i = 0; i < n && a[i] > 0; i++) a[i] += 1; // expect: serial
    for (int i = 0; i * i < n; i++) a[i] += 1; // expect: unknown
    for (int i = 1; i < n; i *= 2) a[i] += 1; // expect: serial
    for (double x = 0; x < 1; x += 0.1) a[0] = x; // expect: serial
    for (int i = 0, j = n - 1; i < j; i++, j--) { double t = a[i]; a[i] = a[j]; a[j] = t; } // expect: parallel
    EACH(i, n) a[i] += 1; // expect: parallel
}
void while_and_do(int n, double *a) {
    int i = 0;
    do { a[i] += 1; } while (++i < n); // expect: parallel
    i = 0;
    do { a[i + 1] = a[i]; i++; } while (i < n); // expect: serial
    i = 0;
    while (i < n) { if (a[i] < 0) { i++; continue; } a[i++] = 1; } // expect: parallel
    i = 0;
    while (i < n) { if (a[i]++ < 0) continue; i++; } // expect: serial
    while (n--) *a++ = 0; // expect: parallel linear(a)
}
void tiled(int n, int b, double *a) {
    for (int ii = 0; ii < n; ii += b) // expect: parallel
        for (int i = ii; i < MIN(ii + b, n); i++) a[i] += 1; // expect: parallel
    for (int ii = 0; ii < n; ii += 8) // expect: serial
        for (int i = ii; i <= ii + 8; i++) a[i] = ii;
}
void jumps(int n, const int *restrict kind, double *restrict a) {
    for (int i = 0; i < n; i++) { // expect: parallel
        switch (kind[i]) { case 0: a[i] = 1; break; case 1: continue; default: a[i] = 2; }
    }
    double t;
    for (int i = 0; i < n; i++) { // expect: parallel private(t)
        switch (kind[i]) { case 0: t = 1; break; case 1: t = 3; break; default: t = 2; }
        a[i] = t;
    }
    double r = 0;
    for (int i = 0; i < n; i++) { // expect: serial
        switch (kind[i]) { case 0: r = 1; break; case 1: r = 3; }
        a[i] = r;
    }
    for (int i = 0; i < n; i++) { // expect: parallel
        for (int j = 0; j < 4; j++) if (kind[j] == i) goto next; // expect: serial
        a[i] = 0;
    next:;
    }
    double v = 0;
    for (int i = 0; i < n; i++) { // expect: serial
        if (kind[i]) goto skip;
        v = i;
    skip:
        a[i] = v;
    }
    for (int i = 0; i < n; i++) { // expect: not-parallel
    again:
        if (++a[i] < 0) { i++; goto again; }
    }
    for (int i = 0; i < n; i++) { do { if (kind[i]) break; a[i] = 1; } while (0); } // expect: parallel
    for (int i = 0; i < n; i++) if (kind[i]) return; // expect: serial
}
void entered_from_outside(int n, double *a) {
    int i = 0;
    if (n & 1) goto middle;
    for (; i < n; i++) { a[i] = 1; middle: a[i] += 2; } // expect: unknown
}
void text(char *s) {
    for (size_t i = 0; i < strlen(s); i++) s[i] ^= 1; // expect: not-parallel
    for (char *p = s; *p; p++) *p ^= 1; // expect: serial
}
struct node { struct node *next; double value; };
void list(struct node *head) {
    for (struct node *p = head; p; p = p->next) p->value = 0; // expect: serial
}
