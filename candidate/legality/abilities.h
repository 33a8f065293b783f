/* What a dialect and its compilers can express. Legality asks this, and never which dialect it is.
 */
#ifndef OSS_CANDIDATE_LEGALITY_ABILITIES_H
#define OSS_CANDIDATE_LEGALITY_ABILITIES_H

#include <stdbool.h>

typedef struct {
    const char *name;          /* for messages: "OpenMP" */
    bool takes_not_equal;      /* as the test of a kernel's loop */
    bool copies_privates;      /* a loop can have firstprivate and lastprivate variables */
    bool keeps_omp_directives; /* `omp simd` and `omp atomic` work inside its kernels */
    bool links_globals;        /* a map reaches a global that a device function names */
    bool maps_bytes;           /* an array of an unmappable class can be mapped as bytes */
    bool finds_callees;        /* a callee in the kernel's own unit needs no directive */
    bool outlines;   /* a kernel is a function in a file of its own, with copies of its callees */
    bool has_spaces; /* that file is C alone, and each pointer there has an address space */
} Abilities;

#endif
