/* Subscripts that need more than a glance. */
#include <stddef.h>
#include <string.h>

void three_d(int nx, int ny, int nz, double *restrict a, const double *restrict b) {
    for (int k = 1; k < nz - 1; k++) // expect: parallel
        for (int j = 1; j < ny - 1; j++) // expect: parallel
            for (int i = 1; i < nx - 1; i++) { // expect: parallel
                size_t at = ((size_t)k * ny + j) * nx + i;
                a[at] += b[at - 1] + b[at + nx] + b[at + nx * ny];
            }
    for (int k = 1; k < nz; k++) // expect: serial
        for (int j = 0; j < ny; j++) // expect: parallel
            for (int i = 0; i < nx; i++) a[(k * ny + j) * nx + i] += a[((k - 1) * ny + j) * nx + i]; // expect: parallel
    for (int i = 0; i < nx; i++) // expect: parallel
        for (int k = 0; k < nz; k++) // expect: parallel
            for (int j = 1; j < ny; j++) a[(k * ny + j) * nx + i] += a[(k * ny + j - 1) * nx + i]; // expect: serial
}
void four_d(int n0, int n1, int n2, int n3, float *a) {
    for (int i = 0; i < n0; i++) // expect: parallel
        for (int j = 0; j < n1; j++) // expect: parallel
            for (int k = 0; k < n2; k++) // expect: parallel
                for (int l = 0; l < n3; l++) a[((i * n1 + j) * n2 + k) * n3 + l] *= 2; // expect: parallel
}
void halos(int nx, int ny, int nz, double *a) {
    for (int k = 1; k <= nz; k++) // expect: parallel
        for (int j = 1; j <= ny; j++) // expect: parallel
            for (int i = 1; i <= nx; i++) a[(k * (ny + 2) + j) * (nx + 2) + i] *= 2;
}
void two_pitches(int nx, int ny, int nz, int row, int plane, double *a) {
    for (int k = 0; k < nz; k++) // expect: conditional
        for (int j = 0; j < ny; j++) // expect: conditional
            for (int i = 0; i < nx; i++) a[k * plane + j * row + i] = i + j + k;
}
void planes_in_turn(int nx, int ny, int nz, int row, int plane, double *a) {
    for (int k = 1; k < nz; k++) // expect: serial|unknown
        for (int j = 0; j < ny; j++) // expect: conditional
            for (int i = 0; i < nx; i++) a[k * plane + j * row + i] += a[(k - 1) * plane + j * row + i];
}
void pitched_volume(int nx, int ny, int nz, int px, int py, double *a) {
    for (int k = 0; k < nz; k++) // expect: conditional
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++) a[(k * py + j) * px + i] = i + j + k;
}
void collapsed(int n, int m, double *a, double b[n][m]) {
    for (int at = 0; at < n * m; at++) { int i = at / m, j = at % m; a[i * m + j] += 1; } // expect: parallel
    for (int at = 0; at < n * m; at++) b[at / m][at % m] += 1; // expect: parallel
    for (int at = 0; at < n * m; at++) a[at / 2] = at; // expect: serial
    for (int at = 0; at < n; at++) a[(at + 1) % n] = at; // expect: parallel
    for (int at = 0; at < n; at++) a[at % m] = at; // expect: not-parallel
}
void red_black(int n, int colour, double a[n][n]) {
    for (int i = 1; i < n - 1; i++) // expect: parallel
        for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2) // expect: parallel
            a[i][j] = a[i][j - 1] + a[i][j + 1];
    for (int i = 1; i < n - 1; i++) // expect: parallel
        for (int j = 1; j < n - 1; j++) // expect: parallel
            if ((i + j) % 2 == 0) a[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j - 1];
}
void strided(int n, int inc, double *y) {
    for (int i = 0; i < n; i++) y[i * inc] = i; // expect: conditional
    for (int i = 0; i < n; i++) y[i] = y[i + 100]; // expect: serial
    for (int i = 0; i < 100; i++) y[i] = y[i + 100]; // expect: parallel
    for (int i = 0; i < n; i++) y[i] = y[i + n]; // expect: parallel
    for (int i = 0; i < n; i++) y[i] = y[n - 1 - i]; // expect: serial
    for (int i = 0; i < n / 2; i++) y[i] = y[n - 1 - i]; // expect: parallel
    for (int i = 0; i < n; i++) y[i] /= y[0]; // expect: serial
    for (int i = 1; i < n; i++) y[i] /= y[0]; // expect: parallel
    for (unsigned i = 0; i < 100000; i++) y[i * 65536u * 1024u] = i; // expect: not-parallel
}
void running_index(int n, int m, double *a) {
    int at = 0;
    for (int i = 0; i < n; i++) // expect: parallel linear(at)
        for (int j = 0; j < m; j++) a[at++] = i; // expect: parallel linear(at)
    double *p = a;
    for (int i = 0; i < n; i++, p += m) // expect: parallel
        for (int j = 0; j < m; j++) p[j] = i;
}
double grid[64][64];
void rows_as_one(int n) {
    double *flat = &grid[0][0];
    for (int i = 0; i < 128; i++) flat[i] = grid[1][0]; // expect: serial
    for (int i = 0; i < 4096; i++) flat[i] *= 2; // expect: parallel
    for (int i = 0; i < 64; i++) memset(grid[i], 0, sizeof grid[i]); // expect: parallel
    for (int i = 1; i < 64; i++) memcpy(grid[i], grid[i - 1], n * sizeof(double)); // expect: serial
}
void copies(int n, int m, double *restrict to, const double *restrict from) {
    for (int i = 0; i < n; i++) memcpy(to + i * m, from, m * sizeof *to); // expect: parallel
    for (int i = 0; i < n; i++) memcpy(&to[i], from, 2 * sizeof *to); // expect: serial
    for (int i = 0; i < n; i++) memset(&to[i], 0, m); // expect: not-parallel
}
void sparse(int n, const int *start, const int *length, const int *col, double *restrict val, double *restrict y) {
    for (int r = 0; r < n; r++) // expect: conditional
        for (int k = start[r]; k < start[r + 1]; k++) val[k] = r;
    for (int r = 0; r < n; r++) // expect: conditional
        for (int k = 0; k < length[r]; k++) val[start[r] + k] = r;
    for (int r = 0; r < n; r++) // expect: parallel atomic(y)
        for (int k = start[r]; k < start[r + 1]; k++) y[col[k]] += val[k];
    for (int r = 0; r < n; r++) // expect: serial
        for (int k = 0; k < 4; k++) y[col[k]] = y[col[k]] * 2 + r;
    for (int r = 0; r < n; r++) // expect: conditional
        for (int d = 0; d < 3; d++) y[3 * col[r] + d] = d;
    for (int r = 0; r < n; r++) // expect: unknown
        for (int k = start[r]; k < start[r + 1]; k++) y[r] -= val[k] * y[col[k]];
}
void cells(int n, int room, const int *count, double (*restrict at)[3], double *restrict list) {
    for (int c = 0; c < n; c++) // expect: conditional
        for (int slot = 64 * c, i = 0; i < count[c]; i++, slot++) { at[slot][0] = 1; at[slot][1] += 2; }
    for (int c = 0; c < n; c++) // expect: conditional
        for (int i = 0; i < count[c]; i++) list[c * room + i] = c;
    for (int c = 1; c < n; c++) // expect: serial
        for (int i = 0; i < count[c]; i++) list[64 * c + i] = list[64 * (c - 1) + i];
    for (int c = 0; c < n; c++) // expect: serial
        for (int i = 0; i < count[c]; i++) list[c + i] = c;
}
union pun { int whole; short half[2]; };
struct bits { unsigned a : 1, b : 1; };
void overlays(int n, union pun *p, struct bits *b, double *a) {
    for (int i = 1; i < n; i++) p[i].whole = p[i - 1].half[0]; // expect: serial
    for (int i = 0; i < n; i++) p[i].whole = p[i].half[0]; // expect: parallel
    for (int i = 1; i < n; i++) { b[i].a = 1; b[i - 1].b = 0; } // expect: serial
    for (int i = 0; i < n; i++) ((char *)a)[i] = (char)a[i]; // expect: not-parallel
}
