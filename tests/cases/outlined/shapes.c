/* Sparse rows, a cube and two loops that can be fused, in sizes that fill no block. */
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 37, LONGEST = 70, SIDE = 5 };

static double weight(double x) {
    return 0.5 * x + 1;
}

static void multiply(int n, const int *restrict start, const int *restrict column,
                     const double *restrict value, const double *restrict x, double *restrict y) {
    for (int i = 0; i < n; i++) { // offloaded
        double sum = 0;
        /* Each row has a length of its own. */
        for (int k = start[i]; k < start[i + 1]; k++)
            sum += weight(value[k]) * x[column[k]];
        y[i] = sum;
    }
}

static int start[ROWS + 1], column[ROWS * LONGEST];
static double value[ROWS * LONGEST], x[ROWS], y[ROWS], z[ROWS], cube[SIDE][SIDE + 2][SIDE + 4];

int main(void) {
    for (int i = 0; i < ROWS; i++) {
        start[i + 1] = start[i] + i * 13 % LONGEST;
        x[i] = i % 5;
    }
    for (int k = 0; k < start[ROWS]; k++) {
        column[k] = k * 7 % ROWS;
        value[k] = k % 9;
    }
    multiply(ROWS, start, column, value, x, y);
    for (int i = 0; i < ROWS; i++)
        z[i] = y[i] + 1;
    for (int i = 0; i < ROWS; i++)
        y[i] = 2 * z[i];
    puts("the cube");
    double top = 0;
    for (int i = 0; i < SIDE; i++) // offloaded
        for (int j = 0; j < SIDE + 2; j++)
            for (int k = SIDE + 3; k >= 0; k--) {
                cube[i][j][k] = y[i + 2 * j] - 3 * k;
                top = cube[i][j][k] > top ? cube[i][j][k] : top;
            }
    for (int i = 0; i < ROWS; i++)
        printf("%g %g %g\n", y[i], cube[i % SIDE][i % (SIDE + 2)][i % (SIDE + 4)], top);
    return 0;
}
