/* Calibration kernels. An empty asm makes the compiler keep each operation, and keep it as written.
 * This file is always optimised, and never sanitised. */
#include "candidate/model/kernels.h"

#include <math.h>

typedef double Vector __attribute__((vector_size(KERNEL_VECTOR_BYTES)));

#if defined(__x86_64__)
#define VECTOR_REGISTER "x"
#elif defined(__aarch64__)
#define VECTOR_REGISTER "w"
#else
#define VECTOR_REGISTER "v"
#endif

#define KEEP(value) __asm__ volatile("" : "+" VECTOR_REGISTER(value))
#define KEEP_INTEGER(value) __asm__ volatile("" : "+r"(value))
#define UNROLLED _Pragma("GCC unroll 12")

enum { UNROLL = 12, LINE_BYTES = 64 };

void kernel_integer_chain(Buffer buffer, size_t count) {
    size_t sum = 0;
    for (size_t i = 0; i < count; i += UNROLL) {
        UNROLLED for (int j = 0; j < UNROLL; j++) {
            sum ^= buffer.size;
            KEEP_INTEGER(sum);
        }
    }
}

/* `width` chains of `x = x op operand` side by side. */
#define ARITHMETIC_KERNEL(name, op, width)                                                         \
    void name(Buffer buffer, size_t count) {                                                       \
        Vector operand = *(Vector *)buffer.bytes, x[width];                                        \
        UNROLLED for (int j = 0; j < (width); j++) x[j] = operand;                                 \
        for (size_t i = 0; i < count; i += UNROLL) {                                               \
            UNROLLED for (int j = 0; j < UNROLL; j++) {                                            \
                x[j % (width)] op operand;                                                         \
                KEEP(x[j % (width)]);                                                              \
            }                                                                                      \
        }                                                                                          \
    }

ARITHMETIC_KERNEL(kernel_add_chain, +=, 1)
ARITHMETIC_KERNEL(kernel_multiply_chain, *=, 1)
ARITHMETIC_KERNEL(kernel_divide_chain, /=, 1)
ARITHMETIC_KERNEL(kernel_adds, +=, UNROLL)
ARITHMETIC_KERNEL(kernel_multiplies, *=, UNROLL)
ARITHMETIC_KERNEL(kernel_divides, /=, UNROLL)

void kernel_stored_add_chain(Buffer buffer, size_t count) {
    volatile double *sum = (double *)buffer.bytes;
    double first = *sum;
    for (size_t i = 0; i < count; i++)
        *sum += first;
    *sum = first;
}

/* A loop as compilers leave it: two loads, two operations, a store, a step and a branch. */
void kernel_instructions(Buffer buffer, size_t count) {
    enum { INSTRUCTIONS = 7, LENGTH = 256 };
    Vector *a = (Vector *)buffer.bytes, scale = a[0];
    const Vector *b = a + LENGTH + 8, *c = b + LENGTH + 8;
    for (size_t done = 0; done < count; done += (size_t)INSTRUCTIONS * LENGTH) {
        for (size_t i = 0; i < LENGTH; i++)
            a[i] = b[i] + scale * c[i];
        __asm__ volatile("" : : : "memory");
    }
}

void kernel_exps(Buffer buffer, size_t count) {
    double argument = *(double *)buffer.bytes;
    for (size_t i = 0; i < count; i++) {
        KEEP(argument);
        double result = exp(argument);
        KEEP(result);
    }
}

void kernel_loads(Buffer buffer, size_t count) {
    size_t length = buffer.size / sizeof(Vector) / UNROLL * UNROLL;
    for (size_t done = 0; done < count; done += length)
        for (volatile Vector *at = (Vector *)buffer.bytes, *end = at + length; at < end;
             at += UNROLL) {
            UNROLLED for (int j = 0; j < UNROLL; j++) {
                Vector value = at[j];
                KEEP(value);
            }
        }
}

void kernel_stores(Buffer buffer, size_t count) {
    size_t length = buffer.size / sizeof(Vector) / UNROLL * UNROLL;
    Vector value = *(Vector *)buffer.bytes;
    for (size_t done = 0; done < count; done += length)
        for (volatile Vector *at = (Vector *)buffer.bytes, *end = at + length; at < end;
             at += UNROLL) {
            UNROLLED for (int j = 0; j < UNROLL; j++) at[j] = value;
        }
}

void kernel_triads(Buffer buffer, size_t count) {
    size_t length = buffer.size / sizeof(Vector) / 3;
    Vector *a = (Vector *)buffer.bytes, scale = a[length] - 1;
    const Vector *b = a + length, *c = b + length;
    for (size_t done = 0; done < count; done += length) {
        UNROLLED for (size_t i = 0; i < length; i++) a[i] = b[i] + scale * c[i];
        __asm__ volatile("" : : : "memory");
    }
}

static void load_columns(Buffer buffer, size_t count, size_t step_bytes) {
    size_t rows = buffer.size / KERNEL_STRIDE_BYTES, column = 0;
    for (size_t done = 0; done < count; done += rows) {
        for (size_t row = 0; row < rows; row++) {
            double value = *(volatile double *)(buffer.bytes + row * KERNEL_STRIDE_BYTES + column);
            KEEP(value);
        }
        column = (column + step_bytes) % KERNEL_STRIDE_BYTES;
    }
}

void kernel_column_loads(Buffer buffer, size_t count) {
    load_columns(buffer, count, 3 * (size_t)LINE_BYTES);
}

void kernel_every_column_loads(Buffer buffer, size_t count) {
    load_columns(buffer, count, sizeof(double));
}
