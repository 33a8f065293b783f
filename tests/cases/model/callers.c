#include <stdlib.h>

struct grid {
    int count;
    double *cells;
};

static void square(int n, double *a) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[i * n + j] += 1;
}

static void scale(struct grid *grid) {
    for (int i = 0; i < grid->count; i++)
        grid->cells[i] *= 2;
}

static void optional(long length, double *a) {
    for (long i = 0; i < length; i++)
        a[i] -= 1;
}

int main(int argc, char **argv) {
    double *a = calloc(1 << 20, sizeof *a);
    struct grid grid = {64 * 10, a};
    for (int repeat = 0; repeat < 9; repeat++)
        square(10, a);
    square(100, a);
    scale(&grid);
    long size = argc > 1 ? atol(argv[1]) : 5000;
    optional(size, a);
    return 0;
}
