#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 1000000

int MPI_Send(const void *, int, int, int, int, int);

static double u[N], v[N], flags[N];

int main(void) {
    for (int t = 0; t < 200; t++) { /* time */
        for (int i = 0; i < N; i++) { /* heavy */
            v[i] = exp(u[i]) + sin(v[i]);
            if (v[i] > 1e30)
                exit(1); /* exit */
        }
        for (int i = 0; i < N; i++) /* cheap */
            u[i] = 0.5 * v[i];
        for (int i = 0; i < N; i++) /* marks */
            flags[i] = cos(u[i]) * sin(v[i]);
        for (int i = 0; i < N; i++) /* search */
            if (flags[i] > 2) {
                printf("%d\n", i);
                break;
            }
        MPI_Send(u, 1000, 0, 1, 0, 0); /* send */
    }
    return 0;
}
