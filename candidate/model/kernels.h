/* The small kernels that calibration times. Each does `count` of what its comment says. */
#ifndef OSS_CANDIDATE_KERNELS_H
#define OSS_CANDIDATE_KERNELS_H

#include <stddef.h>

/* The vectors of every 64-bit processor, which compilers use unless they are told of wider ones. */
enum { KERNEL_VECTOR_BYTES = 16, KERNEL_STRIDE_BYTES = 8000 };

typedef struct {
    char *bytes; /* aligned to a page, and filled with doubles near 1 */
    size_t size;
} Buffer;

typedef void (*Kernel)(Buffer buffer, size_t count);

/* Operations that each wait for the last. An integer one takes one cycle. */
void kernel_integer_chain(Buffer buffer, size_t count);
void kernel_add_chain(Buffer buffer, size_t count);
void kernel_multiply_chain(Buffer buffer, size_t count);
void kernel_divide_chain(Buffer buffer, size_t count);
void kernel_stored_add_chain(Buffer buffer, size_t count); /* through memory */

/* Independent vector operations, and independent instructions of mixed kinds. */
void kernel_adds(Buffer buffer, size_t count);
void kernel_multiplies(Buffer buffer, size_t count);
void kernel_divides(Buffer buffer, size_t count);
void kernel_instructions(Buffer buffer, size_t count);
void kernel_exps(Buffer buffer, size_t count);

/* Vector loads or stores, that go round the buffer. */
void kernel_loads(Buffer buffer, size_t count);
void kernel_stores(Buffer buffer, size_t count);

/* Vector iterations of a = b + s * c on thirds of the buffer; each moves four vectors. */
void kernel_triads(Buffer buffer, size_t count);

/* Loads down the columns of a matrix with rows of KERNEL_STRIDE_BYTES, one for each line. */
void kernel_column_loads(Buffer buffer, size_t count);

/* The same down every column in turn, so that each line is loaded several times. */
void kernel_every_column_loads(Buffer buffer, size_t count);

#endif
