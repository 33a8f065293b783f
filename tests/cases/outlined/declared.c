/* The build chooses the length, and one of two macros declares the array. */
#include <stdio.h>

#ifndef N
#define N 40
#endif
#ifdef KEEP
#define MATRIX(name) static double name[N][N]
#else
#define MATRIX(name) double name[N][N]
#endif

int main(void) {
    MATRIX(a);
    for (int i = 0; i < N; i++) // offloaded
        for (int j = 0; j < N; j++)
            a[i][j] = i - 2 * j;
    printf("%g\n", a[N - 1][N - 2]);
    return 0;
}
