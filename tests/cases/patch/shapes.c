/* Loops to interchange, to fuse, and to split. */
#include <math.h>
#include <stdio.h>

enum { N = 300 };
static double m[N][N], x[N], y[N], z[N];

int main(void) {
    double running = 0;
    for (int j = 0; j < N; j++) // offloaded: collapse interchange
        for (int i = 0; i < N; i++)
            m[i][j] = i + 2 * j;
    printf("%g\n", m[7][9]);
    for (int i = 0; i < N; i++) x[i] = /* offloaded */ i;
    for (int i = 0; i < N; i++) y[i] = /* offloaded: fuse */ 2 * x[i];
    for (int i = 0; i < N; i++) // offloaded
        z[i] = y[N - 1 - i];
    printf("%g\n", z[5]);
    for (int i = 0; i < N; i++) { // offloaded: split
        x[i] = sin(z[i]) + cos(y[i]);
        running = 0.5 * running + x[i];
    }
    printf("%.10g\n", running);
    return 0;
}
