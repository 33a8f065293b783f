/* A library that launches a kernel, and has no debugging information. */
typedef struct {
    unsigned x, y, z;
} Size;

int cudaLaunchKernel(void *kernel, Size grid, Size block, void **arguments, unsigned long shared,
                     void *stream);

int library_status;

void library_call(void *kernel) {
    library_status = cudaLaunchKernel(kernel, (Size){8, 1, 1}, (Size){64, 1, 1}, 0, 0, 0);
}
