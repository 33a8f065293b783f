#define MIN(a, b) ((a) < (b) ? (a) : (b))

void stencil(int n, const double *in, double *out) {
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            out[i * n + j] = 0.25 * (in[(i - 1) * n + j] + in[(i + 1) * n + j] + in[i * n + j - 1] +
                                     in[i * n + j + 1]);
}

void triangle(int n, double a[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            a[i][j] *= 2;
}

void tiles(int n, double a[n][n]) {
    for (int ii = 0; ii < n; ii += 32)
        for (int jj = 0; jj < n; jj += 32)
            for (int i = ii; i < MIN(ii + 32, n); i++)
                for (int j = jj; j < jj + 32 && j < n; j++)
                    a[i][j] += 1;
}

void tiles_of_any_size(int n, int m, double *a) {
    for (int ii = 0; ii < n; ii += m)
        for (int i = ii; i < MIN(ii + m, n); i++)
            a[i] += 1;
}

static double dot(int length, const double *x, const double *y) {
    double sum = 0;
    for (int k = 0; k < length; k++)
        sum += x[k] * y[k];
    return sum;
}

void through_callee(int n, int m, const double *a, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = dot(m, a + i * m, x);
}

void off_diagonal(int n, const double *x, double *f) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            if (i == j)
                continue;
            f[i] += x[j];
        }
}

void either_branch(int n, double *a) {
    for (int i = 0; i < n; i++)
        if (a[i] > 0)
            a[i] = a[i] * a[i] + a[i] / 3;
        else
            a[i] = 2 * a[i] + 1;
}

int search(int n, const double *a) {
    for (int i = 0; i < n; i++)
        if (2 * a[i] > 1)
            return i;
    return -1;
}

double elsewhere(double);

void unseen_callee(int n, double *a) {
    for (int i = 0; i < n; i++)
        a[i] = elsewhere(a[i]) + 1;
}

void row_pointers(int n, int m, double **rows) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            rows[i][j] *= 2;
}

struct point {
    double x, y, z;
};

void one_member(int n, struct point *points) {
    for (int i = 0; i < n; i++)
        points[i].y += 1;
}

void every_other(int n, double *a) {
    for (int i = 0; i < n; i++)
        a[2 * i] += 1;
}

void recurrence(int n, double *a) {
    for (int i = 1; i < n; i++)
        a[i] = 2 * a[i - 1];
}

void filled_then_read(int n, int m, double *scratch, double *a) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++)
            scratch[j] = i + j;
        for (int j = 0; j < m; j++)
            a[i] += scratch[j];
    }
}

void sparse(int n, const int *start, const int *column, const double *value, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        for (int k = start[i]; k < start[i + 1]; k++)
            y[i] += value[k] * x[column[k]];
}

void compact(int n, const int *start, const double *value, int *kept, double *out) {
    for (int i = 0; i < n; i++) {
        int count = 0;
        for (int k = start[i]; k < start[i + 1]; k++)
            if (value[k] > 0)
                kept[count++] = k;
        for (int k = 0; k < count; k++)
            out[i] += value[kept[k]];
    }
}
