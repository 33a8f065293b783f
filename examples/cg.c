/* Solves Poisson's equation on a square grid by conjugate gradients.
 *
 *     cg [SIDE [ITERATIONS]]
 *
 * The matrix is stored in compressed sparse rows. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int rows;
    int *row_start; /* rows + 1 offsets into the two arrays below */
    int *column;
    double *value;
} Matrix;

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        perror("cg");
        exit(1);
    }
    return memory;
}

/* The five-point Laplacian. Each row starts where the one before it ends. */
static void assemble(int side, Matrix *a) {
    static const int across[5] = {0, -1, 0, 1, 0}, down[5] = {-1, 0, 0, 0, 1};
    a->rows = side * side;
    a->row_start = allocate(a->rows + 1, sizeof(int));
    a->column = allocate(a->rows, 5 * sizeof(int));
    a->value = allocate(a->rows, 5 * sizeof(double));
    int filled = 0;
    for (int row = 0; row < a->rows; row++) {
        for (int k = 0; k < 5; k++) {
            int x = row % side + across[k], y = row / side + down[k];
            if (x < 0 || x >= side || y < 0 || y >= side)
                continue;
            a->column[filled] = y * side + x;
            a->value[filled++] = k == 2 ? 4.0 : -1.0;
        }
        a->row_start[row + 1] = filled;
    }
}

static void multiply(const Matrix *a, const double *x, double *y) {
    for (int row = 0; row < a->rows; row++) {
        double sum = 0.0;
        for (int k = a->row_start[row]; k < a->row_start[row + 1]; k++)
            sum += a->value[k] * x[a->column[k]];
        y[row] = sum;
    }
}

static double dot(int n, const double *x, const double *y) {
    double sum = 0.0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Improves x, which starts at zero, and returns the norm of the residual. */
static double solve(const Matrix *a, const double *b, double *x, int iterations) {
    int n = a->rows;
    double *residual = allocate(n, sizeof(double));
    double *direction = allocate(n, sizeof(double));
    double *product = allocate(n, sizeof(double));
    for (int i = 0; i < n; i++)
        residual[i] = direction[i] = b[i];

    double norm = dot(n, residual, residual);
    for (int iteration = 0; iteration < iterations && norm > 1e-20; iteration++) {
        multiply(a, direction, product);
        double alpha = norm / dot(n, direction, product);
        for (int i = 0; i < n; i++) {
            x[i] += alpha * direction[i];
            residual[i] -= alpha * product[i];
        }
        double previous = norm;
        norm = dot(n, residual, residual);
        double beta = norm / previous;
        for (int i = 0; i < n; i++)
            direction[i] = residual[i] + beta * direction[i];
    }
    free(residual);
    free(direction);
    free(product);
    return sqrt(norm);
}

int main(int argc, char **argv) {
    int side = argc > 1 ? atoi(argv[1]) : 500;
    int iterations = argc > 2 ? atoi(argv[2]) : 200;
    if (side < 1 || side > 20000 || iterations < 0) {
        fprintf(stderr, "usage: cg [SIDE from 1 to 20000 [ITERATIONS]]\n");
        return 2;
    }
    Matrix a;
    assemble(side, &a);
    double *b = allocate(a.rows, sizeof(double));
    double *x = allocate(a.rows, sizeof(double));
    for (int i = 0; i < a.rows; i++)
        b[i] = 1.0 / a.rows;

    double residual = solve(&a, b, x, iterations);
    printf("residual %.4e, centre %.6f\n", residual, x[side / 2 * side + side / 2]);
    free(b);
    free(x);
    free(a.row_start);
    free(a.column);
    free(a.value);
    return 0;
}
