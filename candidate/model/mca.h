/* In-core cycles from llvm-mca, on the loops that the compiler really makes.
 *
 * The compiler is $CC or $CXX (cc, c++), given each unit's flags and then $OSS_MCA_FLAGS
 * (-O3 -march=native). The analyser is $OSS_MCA (llvm-mca). Each may be several words. */
#ifndef OSS_CANDIDATE_MCA_H
#define OSS_CANDIDATE_MCA_H

#include "analysis/count/nest.h"
#include "analysis/frontend/frontend.h"

typedef struct Mca Mca;

/* The Commands must outlive it. */
Mca *mca_new(const GPtrArray *commands);
void mca_free(Mca *mca);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mca, mca_free)

/* For one iteration of an innermost loop. 0 if it has no floating-point operation, if it cannot be
 * found in the compiler's output, or if a tool failed. */
double mca_cycles(Mca *mca, const NestLoop *loop);

/* The first failure of a tool, or NULL. */
const GError *mca_error(const Mca *mca);

#endif
