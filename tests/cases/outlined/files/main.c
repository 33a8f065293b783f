/* Callees from files that give the same names other meanings. */
#include "physics.h"

#include <stdio.h>

#define SCALE 7
static double out[40], rows[8][70];

static double helper(double u) {
    return u - SCALE;
}

int main(void) {
    for (int i = 0; i < 40; i++) // offloaded
        out[i] = flux(i) + 100 * viscosity(i) + helper(i);
    for (int i = 0; i < 8 * 70; i++)
        rows[i / 70][i % 70] = i % 11;
    for (int i = 0; i < 8; i++) { // offloaded
        double sum = 0; out[i] += 1;
        for (int j = 0; j < 70; j++) sum += rows[i][j];
        if (sum > 345) out[i] += sum;
    }
    for (int i = 0; i < 40; i++)
        printf("%g\n", out[i]);
    return 0;
}
