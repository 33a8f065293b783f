#include <math.h>

static void shift(double *a, int i) {
    a[i] = a[i - 1] + 1; /* callee */
}

void waves(int n, double *restrict x, double *restrict y) {
    for (int t = 0; t < 100; t++) { /* time */
        /* größe 𝛼 */ for (int i = 0; i < n; i++) /* hot */
            x[i] = sin(x[i]) + exp(x[i]);
        for (int i = 0; i < n; i++) /* warm */
            x[i] = 0.5 * x[i] + cos(x[i]);
    }
#pragma omp parallel for
    for (int i = 1; i < n; i++) /* chain </script><img src=x onerror="document.title='run'"> */
        shift(y, i);
}
