/* Nests side by side in a time loop are probed; other inner loops and tiny ones are not. */
#include <stdio.h>
enum { N = 50 };
static double a[N][N], b[N][N], row[N];
int main(int argc, char **argv) {
    int steps = argc + 4;
    (void)argv;
    for (int k = 0; k < 3; k++) row[k] = k; /* expect: !loop */
    for (int t = 0; t < steps; t++) { /* expect: loop*1 */
        for (int j = 0; j < N; j++) a[0][j] = row[t]; /* expect: loop*5 */
        for (int i = 1; i < N; i++) /* expect: loop*5 */
            for (int j = 0; j < N; j++) b[i][j] = a[i - 1][j] + 1; /* expect: !loop */
    }
    for (int i = 0; i < N; i++) { /* expect: loop*1 */
        for (int j = 0; j < N; j++) a[i][j] *= 2; /* expect: !loop */
        for (int j = 0; j < N; j++) row[i] += b[i][j]; /* expect: !loop */
    }
    printf("%g\n", row[1]);
    return 0;
}
