/* heat.c, ported the way a first port often is: each step copies the grid to the GPU and back.
 *
 *     heat [SIDE [STEPS]]
 *
 * `ossprof report --view gpu` shows what that costs. */
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "heat: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

__global__ void relax(int n, double rate, const double *grid, double *next) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1)
        return;
    double around =
        grid[(i - 1) * n + j] + grid[(i + 1) * n + j] + grid[i * n + j - 1] + grid[i * n + j + 1];
    next[i * n + j] = grid[i * n + j] + rate * (around - 4.0 * grid[i * n + j]);
}

static double *device_grid, *device_next;

static void step(int n, double rate, const double *grid, double *next) {
    size_t bytes = sizeof(double) * n * n;
    dim3 block(32, 8), blocks((n + 31) / 32, (n + 7) / 8);
    check(cudaMemcpy(device_grid, grid, bytes, cudaMemcpyHostToDevice));
    relax<<<blocks, block>>>(n, rate, device_grid, device_next);
    check(cudaMemcpy(next, device_next, bytes, cudaMemcpyDeviceToHost));
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 1024;
    int steps = argc > 2 ? atoi(argv[2]) : 200;
    if (n < 3 || n > 40000 || steps < 0) {
        fprintf(stderr, "usage: heat [SIDE from 3 to 40000 [STEPS]]\n");
        return 2;
    }
    std::vector<double> grid(size_t(n) * n), next(grid.size());
    for (int j = 0; j < n; j++)
        grid[j] = 100.0;
    size_t bytes = sizeof(double) * grid.size();
    check(cudaMalloc(&device_grid, bytes));
    check(cudaMalloc(&device_next, bytes));
    check(cudaMemcpy(device_next, grid.data(), bytes, cudaMemcpyHostToDevice));

    for (int t = 0; t < steps; t++) {
        step(n, 0.2, grid.data(), next.data());
        std::swap(grid, next);
    }

    double sum = 0.0;
    for (double value : grid)
        sum += value;
    printf("mean temperature after %d steps: %.6f\n", steps, sum / n / n);
    check(cudaFree(device_grid));
    check(cudaFree(device_next));
    return 0;
}
