#include "candidate/emit/dialect.h"

const Dialect *dialect_named(const char *word) {
    const Dialect *const others[] = {&DIALECT_ACC, &DIALECT_CUDA, &DIALECT_HIP, &DIALECT_OPENCL};
    for (size_t d = 0; d < G_N_ELEMENTS(others); d++)
        if (g_strcmp0(word, others[d]->word) == 0)
            return others[d];
    return &DIALECT_OMP;
}
