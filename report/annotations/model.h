/* The annotation model: all that osscand has to say about a program, free of analysis structures.
 *
 * Each structure is one XML element, which schema.c spells out and docs/annotations.md
 * explains. Every view is rendered from this model alone. What is absent is NULL for a text or an
 * element, 0 for a line or a rank, and NAN for a number; an element's own text is empty instead.
 * Lists are never NULL. Texts hold the user's bytes, so each writer escapes them. */
#ifndef OSS_REPORT_ANNOTATIONS_MODEL_H
#define OSS_REPORT_ANNOTATIONS_MODEL_H

#include <glib.h>
#include <stdbool.h>

enum { ANNOTATION_VERSION = 1 };

/* A line that something points to. */
typedef struct {
    const char *file;
    unsigned line, column;
    const char *text, *chain;
} AnnotationSite;

typedef struct {
    const char *kind, *variable, *operation, *note;
} AnnotationClause;

typedef struct {
    const char *kind, *status, *evidence, *text;
} AnnotationAssumption;

typedef struct {
    const char *code, *fix, *text;
    unsigned line; /* of the first site */
    double distance;
    bool is_proved, is_minor;
    GPtrArray *sites;
} AnnotationBlocker;

typedef struct {
    const char *code, *text;
    unsigned line, column;
} AnnotationFinding;

typedef struct {
    const char *verdict;
    GPtrArray *clauses, *assumptions, *blockers, *findings;
} AnnotationParallelism;

typedef struct {
    const char *name, *formula, *origin;
    double value;
} AnnotationQuantity;

/* A symbol of the formulas, and the value that it was given. */
typedef struct {
    const char *name, *function, *origin;
    double value;
} AnnotationSize;

typedef struct {
    const char *name;
    double footprint, bytes_in, bytes_out;
} AnnotationArray;

typedef struct {
    const char *level;
    double bytes_per_iteration;
    const char *method, *text;
} AnnotationTraffic;

/* A hardware counter's total, or a metric that is derived from several. */
typedef struct {
    const char *name, *unit;
    double value, estimate;
} AnnotationCounter;

typedef struct {
    const char *status; /* absent if it is current; else stale or ambiguous, with no figures */
    double visits, seconds, share;
    unsigned threads;
    const char *text;
    GPtrArray *counters;
} AnnotationMeasured;

/* The host model's time for one entry. */
typedef struct {
    const char *host, *bound;
    double seconds, roofline_seconds, ecm_seconds;
    unsigned cores, saturation_cores;
} AnnotationPrediction;

/* One entry on the device. `speedup` leaves transfers out, and `speedup_alone` pays them all. */
typedef struct {
    const char *device, *bound, *mapping;
    double speedup, speedup_alone, seconds, transfer_seconds, parallel_iterations;
} AnnotationProjection;

/* What to do with a loop. The figures cover all its entries in one run of the program. */
typedef struct {
    const char *action, *origin, *text;
    double entries, host_seconds, share, device_seconds, saving_seconds;
    double work_share; /* of a ranked loop, where the plan is undecided */
} AnnotationAdvice;

typedef struct {
    const char *function;
    AnnotationParallelism *parallelism;
    GPtrArray *quantities;
} AnnotationInstantiation;

typedef struct {
    const char *id, *parent, *function, *name, *fingerprint;
    unsigned line, column, end_line, rank;
    AnnotationParallelism *parallelism;
    GPtrArray *quantities, *sizes, *arrays, *traffic;
    AnnotationMeasured *measured;
    AnnotationPrediction *prediction;
    AnnotationProjection *projection;
    AnnotationAdvice *advice;
    GPtrArray *instantiations;
} AnnotationLoop;

/* An access of a kernel to device memory, and how a warp's addresses fall. */
typedef struct {
    const char *file, *kind, *pattern, *text;
    unsigned line, column;
    double stride_bytes, sectors;
    bool is_atomic;
} AnnotationAccess;

typedef struct {
    const char *file, *function, *grid, *block;
    unsigned line;
} AnnotationLaunch;

/* A CUDA kernel. Its quantities are for one thread. */
typedef struct {
    const char *name;
    unsigned line, column, end_line;
    GPtrArray *quantities, *accesses, *launches;
} AnnotationKernel;

/* The compiler's message, or why a file could not be read at all. */
typedef struct {
    unsigned line, column;
    const char *function, *text;
} AnnotationError;

typedef struct {
    const char *path, *sha256;
    GPtrArray *errors, *loops, *kernels;
    bool has_changed; /* since it was analysed; never stored */
} AnnotationFile;

/* An array that is copied where a data region begins or ends. */
typedef struct {
    const char *array, *direction;
    double bytes;
} AnnotationMap;

/* An array that host code inside a data region forces across, `times` times for `bytes` in all. */
typedef struct {
    const char *array, *direction, *cause, *file;
    unsigned line;
    double times, bytes, seconds;
} AnnotationUpdate;

typedef struct {
    const char *file, *function, *loop;
    unsigned line, end_line;
    double entries, bytes_in, bytes_out, seconds;
    GPtrArray *maps, *updates;
} AnnotationRegion;

/* One thing to do. `speedup` is the whole program's once it and the earlier steps are done. */
typedef struct {
    const char *kind, *file, *text;
    unsigned line, column;
    double saving_seconds, speedup;
    GPtrArray *sites;
} AnnotationStep;

typedef struct {
    const char *size, *text;
    double value, present;
    GPtrArray *points;
} AnnotationBreakEven;

/* The whole program's speed-up if the break-even size had this value. */
typedef struct {
    double size, speedup;
} AnnotationPoint;

typedef struct {
    const char *advice, *baseline, *origin, *text;
    const char *open_size; /* where the advice is "undecided", the size to give */
    unsigned cores;
    double host_seconds, planned_seconds, kernel_seconds, transfer_seconds, startup_seconds;
    double speedup, speedup_low, speedup_high, steady_speedup, all_cores_speedup;
    double speedup_after_fixes; /* with the hand work too; the others are the patch's */
    AnnotationBreakEven *break_even;
    GPtrArray *regions, *steps;
} AnnotationPlan;

/* A legal way to map a kernel to threads, and what the device model says of one launch. */
typedef struct {
    const char *shape;
    double seconds, threads, strided_share;
    bool is_chosen;
} AnnotationVariant;

/* One rule of the patch at one place: applied, or refused for the reason in its text. */
typedef struct {
    const char *name, *status, *file, *text;
    unsigned line;
    GPtrArray *sites;   /* the kernels in a data region */
    const char *code;   /* of a refusal */
    const char *kernel; /* the function that an offloaded loop has become, or NULL */
    GPtrArray *variants;
} AnnotationRule;

/* Takes the place of `length` bytes. See edit_encode for the text. */
typedef struct {
    const char *file, *text;
    unsigned offset, length;
    bool creates; /* the file is new, and this is all of it */
} AnnotationEdit;

typedef struct {
    const char *dialect, *subject;
    const char *build; /* what the patched program's build needs, in words */
    double speedup, moved_share, launches, bytes_to_device, bytes_to_host; /* of a whole run */
    GPtrArray *rules, *edits; /* edits: by file and offset */
} AnnotationPatch;

/* The ceilings of a machine's roofline, in double precision. */
typedef struct {
    const char *name, *description;
    double flops_per_second, bytes_per_second;
} AnnotationMachine;

/* A measured region at one place in the call tree. */
typedef struct {
    const char *kind, *name, *function, *file;
    unsigned line;
    double visits, seconds;
    GPtrArray *paths;
} AnnotationPath;

typedef struct {
    const char *folder, *command;
    double seconds;
    unsigned processes, threads;
    struct AnnotationGpu *gpu; /* see gpu.h */
    struct AnnotationMpi *mpi; /* see mpi.h */
    GPtrArray *paths;
} AnnotationRun;

typedef struct {
    unsigned version;
    const char *directory; /* that relative paths start from */
    AnnotationMachine *host, *device;
    AnnotationRun *run;
    GPtrArray *sizes; /* that had to be assumed, those that matter most first */
    GPtrArray *notes; /* of AnnotationSite: what else the reader should know */
    AnnotationPlan *plan;
    AnnotationPatch *patch;
    GPtrArray *files;

    GPtrArray *blocks, *lists; /* storage */
    GStringChunk *strings;
} Annotations;

typedef enum {
    ANNOTATION_ROOT,
    ANNOTATION_SITE,
    ANNOTATION_CLAUSE,
    ANNOTATION_ASSUMPTION,
    ANNOTATION_BLOCKER,
    ANNOTATION_FINDING,
    ANNOTATION_PARALLELISM,
    ANNOTATION_QUANTITY,
    ANNOTATION_SIZE,
    ANNOTATION_ARRAY,
    ANNOTATION_TRAFFIC,
    ANNOTATION_COUNTER,
    ANNOTATION_MEASURED,
    ANNOTATION_PREDICTION,
    ANNOTATION_PROJECTION,
    ANNOTATION_ADVICE,
    ANNOTATION_INSTANTIATION,
    ANNOTATION_LOOP,
    ANNOTATION_ACCESS,
    ANNOTATION_LAUNCH,
    ANNOTATION_KERNEL,
    ANNOTATION_ERROR,
    ANNOTATION_FILE,
    ANNOTATION_MAP,
    ANNOTATION_UPDATE,
    ANNOTATION_REGION,
    ANNOTATION_STEP,
    ANNOTATION_BREAK_EVEN,
    ANNOTATION_PLAN,
    ANNOTATION_VARIANT,
    ANNOTATION_RULE,
    ANNOTATION_EDIT,
    ANNOTATION_PATCH,
    ANNOTATION_MACHINE,
    ANNOTATION_RUN,
    ANNOTATION_MPI,
    ANNOTATION_MPI_RANK,
    ANNOTATION_MPI_LINK,
    ANNOTATION_MPI_SPREAD,
    ANNOTATION_MPI_PATTERN,
    ANNOTATION_MPI_MESSAGE,
    ANNOTATION_MPI_WAIT,
    ANNOTATION_GPU,
    ANNOTATION_GPU_DEVICE,
    ANNOTATION_GPU_LINE,
    ANNOTATION_GPU_WORK,
    ANNOTATION_GPU_COUNTERS,
    ANNOTATION_GPU_STALL,
    ANNOTATION_GPU_FINDING,
    ANNOTATION_POINT,
    ANNOTATION_PATH
} AnnotationKind;

/* An empty model whose directory is the working one. */
Annotations *annotations_new(void);
void annotations_free(Annotations *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotations, annotations_free)

/* An element with everything absent, which the model owns. */
void *annotation_new(Annotations *model, AnnotationKind kind);

/* The same, appended to `list`. */
void *annotation_add(Annotations *model, GPtrArray *list, AnnotationKind kind);

/* Copies that the model owns. NULL stays NULL. */
const char *annotation_text(Annotations *model, const char *text);
const char *annotation_printf(Annotations *model, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The named quantity of a list of them, or NULL. */
const AnnotationQuantity *annotation_quantity(const GPtrArray *quantities, const char *name);

/* Whether a text, which may be absent, is this word. */
bool annotation_is(const char *text, const char *word);

/* A path as the model stores it: relative if it is under `directory`. */
const char *annotation_path(Annotations *model, const char *path);

#endif
