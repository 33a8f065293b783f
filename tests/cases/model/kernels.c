#include <math.h>

void five_point(int m, int n, double a[m][n], double b[m][n], double s) {
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < n - 1; i++)
            b[j][i] = (a[j][i - 1] + a[j][i + 1] + a[j - 1][i] + a[j + 1][i]) * s;
}

void five_point_flat(int m, int n, const double *a, double *b, double s) {
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < n - 1; i++)
            b[j * n + i] = (a[j * n + i - 1] + a[j * n + i + 1] + a[(j - 1) * n + i] + a[(j + 1) * n + i]) * s;
}

void five_point_rows(int m, int n, double **a, double **b, double s) {
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < n - 1; i++)
            b[j][i] = (a[j][i - 1] + a[j][i + 1] + a[j - 1][i] + a[j + 1][i]) * s;
}

void five_point_periodic(int m, int n, double a[m][n], double b[m][n], double s) {
    for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++)
            b[j][i] = (a[j][(i + n - 1) % n] + a[j][(i + 1) % n] + a[(j + m - 1) % m][i] + a[(j + 1) % m][i]) * s;
}

void seven_point(int m, int n, double a[m][n][n], double b[m][n][n], double s) {
    for (int k = 1; k < m - 1; k++)
        for (int j = 1; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++)
                b[k][j][i] = s * (a[k][j][i] + a[k][j][i - 1] + a[k][j][i + 1] + a[k][j - 1][i] +
                                  a[k][j + 1][i] + a[k - 1][j][i] + a[k + 1][j][i]);
}

#define SHELL(r) c[r] * (v[k][j][i - r] + v[k][j][i + r] + v[k][j - r][i] + v[k][j + r][i] + v[k - r][j][i] + v[k + r][j][i])

void long_range(int m, int n, double u[m][n][n], double v[m][n][n], double speed[m][n][n], const double c[5]) {
    for (int k = 4; k < m - 4; k++)
        for (int j = 4; j < n - 4; j++)
            for (int i = 4; i < n - 4; i++) {
                double laplacian = c[0] * v[k][j][i] + SHELL(1) + SHELL(2) + SHELL(3) + SHELL(4);
                u[k][j][i] = 2 * v[k][j][i] - u[k][j][i] + speed[k][j][i] * laplacian;
            }
}

void triad(int n, double *a, const double *b, const double *c, const double *d) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] + c[i] * d[i];
}

void triad_single(int n, float *a, const float *b, const float *c, const float *d) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] + c[i] * d[i];
}

void by_columns(int m, int n, double a[restrict m][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            a[j][i] += 1;
}

void by_rows(int m, int n, double a[restrict m][n]) {
    for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++)
            a[j][i] += 1;
}

double total(int n, const double *a) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i];
    return sum;
}

void continued_fraction(int n, double *a) {
    for (int i = 1; i < n; i++)
        a[i] = 1 / (1 + a[i - 1]);
}

void few_rows(int n, double a[restrict 8][n]) {
    for (int j = 0; j < 8; j++)
        for (int i = 1; i < n; i++)
            a[j][i] += a[j][i - 1];
}

void one_counter(int n, _Atomic double *sum, const double *restrict a) {
    for (int i = 0; i < n; i++)
        *sum += a[i];
}

void transcendental(int n, double *a) {
    for (int i = 0; i < n; i++)
        a[i] = pow(a[i], sin(a[i])) + tan(a[i]);
}

#define POLYNOMIAL(name, Real) \
    void name(int n, Real *a) { \
        for (int i = 0; i < n; i++) { \
            Real x = a[i], y = 0; \
            for (int k = 0; k < 1000; k++) \
                y = y * x + x; \
            a[i] = y; \
        } \
    }
POLYNOMIAL(polynomial_double, double)
POLYNOMIAL(polynomial_single, float)
