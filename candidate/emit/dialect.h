/* A dialect: what it can express, and how it spells that. */
#ifndef OSS_CANDIDATE_EMIT_DIALECT_H
#define OSS_CANDIDATE_EMIT_DIALECT_H

#include "candidate/legality/kernel.h"
#include "candidate/model/compiler.h"

/* Where a dialect puts what is needed outside a kernel. */
typedef struct {
    Legality *legality;
    GPtrArray *edits;
    const Kernel *kernel;
} Declaring;

/* What the kernel files of an outlining dialect are written in. */
typedef struct {
    const char *extension;
    const char *header[2]; /* the parts of oss_kernels.h that follow the common one */
    const char *keywords;  /* that a C program may use as names */
    const char *builtins;  /* a pattern of the names that it has at file scope */
    const char *build;     /* in words, with %s for the files */
    const char *make_variables, *make_compiler;
    const char *cmake; /* its lines, with @TARGET@, @FILES@ and @HOST@, the program's language, to
                          fill in */
} KernelLanguage;

typedef struct {
    const char *word; /* for --patch, and after #pragma */
    Abilities abilities;
    KernelKind priced_as;
    const KernelLanguage *language; /* NULL for directives, which most of the rest is for */

    const char *kernel;          /* the directive above a loop */
    const char *teams, *threads; /* the same for an outer loop, and for the loops inside it */
    const char *gcc_lanes;       /* see Emitter.lanes */
    const char *kernel_if;       /* opens the condition on which it runs on the device */
    const char *data;            /* begins the data directives */
    const char *maps[4];         /* open a clause that copies nothing; in; out; both ways */
    const char *release, *update_to_host, *update_to_device;
    const char *update_ending;   /* makes an update of what is not on the device a no-op, or NULL */
    const char *constant, *link; /* open the directives that declare a global for the device */

    bool awakens_openmp;         /* its flag turns on the program's own OpenMP too */
    bool refuses_empty_sections; /* in an update or an exit, with gcc */
    bool maps_holders_apart;     /* from their members, with gcc */
    bool merges_by_libatomic;    /* several reductions, with gcc */

    void (*declare_callee)(const Declaring *declaring, const IrFunction *callee);

    const char *copies;   /* the support header's functions that allocate and copy */
    const char *mirrors;  /* and those that copy holders */
    const char *presence; /* opens a clause for pointers into what is there, if one is needed */
    const char *routine;  /* the directive above a function for the device, or NULL */
    const char *ranks;    /* and the one that picks a device for an MPI rank */
    const char *unified;  /* the line by which a file asks for unified memory, or "" */
    const char *unified_build; /* how to build for it */
    const char *gcc_flags, *gcc_warning, *other_compilers;
} Dialect;

extern const Dialect DIALECT_OMP, DIALECT_ACC, DIALECT_CUDA, DIALECT_HIP, DIALECT_OPENCL;

/* By its word; OpenMP for NULL. */
const Dialect *dialect_named(const char *word);

#endif
