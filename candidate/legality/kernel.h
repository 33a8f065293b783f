/* A kernel: all that an emitter needs to know to move one loop, or one bulk copy, to a device. */
#ifndef OSS_CANDIDATE_LEGALITY_KERNEL_H
#define OSS_CANDIDATE_LEGALITY_KERNEL_H

#include "analysis/ir/directive.h"
#include "analysis/ir/walk.h"
#include "candidate/legality/legality.h"
#include "candidate/model/variant.h"

/* A part of an array or an object, and the ways in which it must be copied. */
typedef struct {
    Section section;
    bool goes_in, comes_out;
} Copied;

typedef enum {
    MAP_ARRAY,  /* plain data, which may stay on the device between launches */
    MAP_OBJECT, /* a scalar, or data with pointers in it, which is copied at each launch */
    MAP_HOLDER, /* an object whose pointer members the kernel follows */
    MAP_LIFTED  /* an object that the kernel no longer touches, as its members are lifted */
} MapKind;

typedef enum {
    LIFT_POINTER, /* a container's data, or a pointer member */
    LIFT_SIZE,    /* a container's size */
    LIFT_VALUE,   /* a scalar member that is only read */
    LIFT_ARRAY,   /* a member that is an array */
    LIFT_SUM      /* a place that is reduced into, and is stored back after the loop */
} LiftKind;

/* A place that gets a local variable above the loop, which the loop then uses instead. */
typedef struct {
    LiftKind kind;
    const Path *place;
    const IrType *type;       /* of the value, or of an element of the array */
    bool is_written;          /* the array is */
    const char *value;        /* C for it; for a size, for the container */
    const char *precondition; /* see stretch_precondition */
    const char *operation;    /* of a sum */
    GArray *uses;             /* of IrSpan: the texts that the variable replaces */
} Lift;

/* One array or object in a kernel's data clauses. */
typedef struct {
    MapKind kind;
    const Storage *storage;
    const IrType *type; /* of an element, or of the object */
    const Lift *lift;   /* whose variable names it, or NULL */
    Copied touched;     /* the tightest section that is known */
    Copied whole;       /* its allocation; the same as `touched` if that cannot be used */
    bool is_roomy;      /* its allocation is far larger than what is touched */
    bool is_bytes;      /* its type is not mappable, so it is mapped through a pointer to char */

    /* The rest is for a listed kernel. */
    bool is_noted;    /* its allocation is looked up at run time, and its sections say nothing */
    bool is_unnamed;  /* the kernel reaches it only through a holder, so it is in no clause */
    const char *slot; /* C for the pointer or the container in a holder that leads to it, or NULL */
    bool is_referred; /* by a reference member; `slot` is then the object that has it */
    Section row;      /* what is touched of each row, if it is the rows of a table */
    bool is_scattered; /* each of those rows may be an allocation of its own */
} Map;

/* A place where the program must tell the patch's header of an allocation, or of its end. */
typedef struct {
    const IrUnit *unit;
    const IrFunction *function; /* NULL at file scope */
    const IrNode *node;         /* a call, a `new` or a `delete`; or else NULL, */
    const IrVar *var;           /* for a declared array */
} Note;

/* An array of which each iteration gets its own, as a part of one pool. */
typedef struct {
    const Storage *storage;
    const IrVar *var; /* the array, the pointer, or the struct that has the pointer */
    Section section;
    bool needs_first; /* each part starts as a copy of the array */
    bool keeps_last;  /* the last iteration uses the array itself */
} Expansion;

/* A variable that each iteration declares anew, where no clause does what is needed. */
typedef struct {
    const IrVar *var;
    bool keeps_last;       /* the last iteration's value is the variable's afterwards */
    bool is_summed;        /* it is complex, and its parts are reduced apart */
    const Clause *extreme; /* the minimum or maximum that it is, or that it is set along with */
} Shadow;

/* The iterations of a loop, as C that is valid before it. */
typedef struct {
    const IrVar *counter;
    const char *first, *step, *count; /* NULL unless all are known */
} Counting;

/* A variable that every iteration advances alike. */
typedef struct {
    const IrVar *var;
    const char *step;
    bool is_declared; /* in the loop's header */
    bool steps_first; /* in the loop's condition, and so ahead of the body */
    const Lift *base; /* of a pointer: the start of its array */
} Induction;

/* Statements that the host runs after the kernel, in place of an iteration that comes to them. */
typedef enum { DEFERRED_END, DEFERRED_ASSERTION, DEFERRED_MESSAGE } DeferredKind;

typedef struct {
    DeferredKind kind;
    StatementRange range;
    GPtrArray *variables; /* of IrVar: the iteration's own that they read */
    bool reads_arrays;
    const IrNode *check; /* where `range` is a call: the `if` that ends the program in its callee */
} Deferred;

/* A range-for over a vector, which becomes a counted loop. */
typedef struct {
    const IrLoop *loop;
    const Lift *data, *size;
    const char *element; /* its declaration, as written */
} RangeLoop;

/* An update or a store that iterations make to one place, and that must become atomic. */
typedef struct {
    const IrFunction *function;
    const IrNode *statement;
    const IrDirective *existing; /* an `omp atomic` on it, or NULL */
    bool is_store;
    int64_t size_bytes;
} Atomic;

typedef enum {
    GLOBAL_DECLARED, /* the program has a directive for it, or it needs none */
    GLOBAL_CONSTANT, /* is copied to the device once */
    GLOBAL_LINKED,   /* is reached through the kernel's map */
    GLOBAL_PASSED    /* becomes a parameter of each function on the way to it */
} GlobalKind;

/* A variable with static storage that a function on the device names. */
typedef struct {
    GlobalKind kind;
    const IrVar *var;
    const char *name; /* for a directive, which goes after `end` */
    uint32_t end;
    GPtrArray *takers; /* of IrFunction, if it is passed: those that get it as a parameter */
} DeviceGlobal;

/* What is tested before each launch. If a test fails, the loop runs on the host. */
typedef struct {
    const Map *first, *second;
    bool may_coincide; /* the two may also be the very same array */
    /* The loop is parallel only if they are apart. Otherwise it is merely that no run-time maps
     * overlapping sections, which is no obstacle once one larger section is on the device. */
    bool is_assumed;
} OverlapTest;

typedef struct {
    const Map *list;
    const char *most; /* what no value may be above; or NULL, and then */
    bool must_ascend; /* it must do that, or else have no value twice */
} ListTest;

/* One loop as it goes into a kernel. */
typedef struct {
    const IrLoop *loop;
    const Verdict *verdict;
} KernelLoop;

/* A call such as memcpy or std::fill, which becomes a loop over elements. */
typedef struct {
    const Map *to, *from;
    const char *value; /* what is stored, if there is no `from` */
} BulkCopy;

typedef enum {
    CAPTURE_VALUE,
    CAPTURE_ARRAY,  /* by a pointer to its elements */
    CAPTURE_OBJECT, /* by its address */
    CAPTURE_REDUCED,
    CAPTURE_PRIVATE,  /* it is declared anew */
    CAPTURE_CONSTANT, /* and with its value */
} CaptureKind;

/* A variable from outside the loop, or a lift's, as an outlined kernel gets it. */
typedef struct {
    CaptureKind kind;
    const IrVar *var; /* or else NULL, */
    const Lift *lift; /* for this */
    const Map *map;   /* or NULL */
    const char *operation;
    bool is_const, is_restrict; /* of an array's elements, and of the pointer to them */
} Capture;

typedef enum { SPACE_PRIVATE = 1, SPACE_GLOBAL = 2, SPACE_CONSTANT = 4 } Space;

/* The loop itself, or a callee for one choice of its arguments' address spaces. */
typedef struct {
    const IrFunction *function; /* NULL for the loop */
    GHashTable *spaces;         /* the Space that each pointer leads into, by IrVar or IR_CAST */
    unsigned result;
} Instance;

void instance_free(gpointer data);

typedef struct Kernel {
    SourceLoop *source; /* NULL for a bulk copy */
    StatementRange range;
    Stretch *stretch;
    GArray *loops; /* of KernelLoop: several if they are fused, and none for a bulk copy */
    BulkCopy copy;
    GPtrArray *copies;       /* of Kernel: the same text in other instantiations or units */
    struct Kernel *original; /* whose copy it is, or itself */

    const IrNode *serial_first, *serial_last; /* statements that are split off, or NULL */
    Verdict *split_verdict;
    unsigned depth;               /* of the collapsed loops */
    bool sinks;                   /* declarations between those loops move into the innermost */
    const IrLoop *interchanged;   /* goes innermost, or NULL */
    double seconds, host_seconds; /* of one launch; and of the same work on the host */

    GPtrArray *privates, *firstprivates, *lastprivates; /* of IrVar */
    GPtrArray *reductions;                              /* of Clause, each with a `var` */
    GPtrArray *maps, *lifts;
    GArray *range_loops, *atomics;
    GPtrArray *callees; /* of IrFunction: all that run on the device */
    GPtrArray *globals; /* of DeviceGlobal */
    GPtrArray *locals;  /* of IrVar: declared in the loop or in those functions */
    GPtrArray *dropped; /* of IrDirective: inside the loop, and no longer needed */
    GArray *removed;    /* of IrSpan: other text that goes, such as a compiler's own pragma */
    GPtrArray *teams;   /* of IrDirective: the parallel regions around it, which are dissolved */

    /* A listed kernel gets its arrays from a list that is made at each launch, and not from its
     * clauses. So it may follow pointers in memory, and needs no sections. */
    bool is_listed;
    bool must_be_apart; /* its rows and allocations are tested for overlap */

    GArray *expansions, *shadows, *deferred, *notes;
    GPtrArray
        *lambdas; /* of IR_DECLARE: those from above the loop, which are declared again in it */
    GArray *inductions;  /* if there are any, the loop gets a new header that counts from 0 */
    const char *count;   /* of its iterations; NULL if the old header must be run to find out */
    GPtrArray *threaded; /* of IrLoop: inner loops that the threads of a team share out */

    GArray *overlap_tests, *list_tests;
    GPtrArray *conditions; /* of C texts, such as "n <= stride" */

    /* The rest is for an outlined kernel. */
    GArray *captures;
    GPtrArray *instances;
    GPtrArray *guarded; /* of IrNode: the stores that one thread makes for its team */
    Variant variant;
    GArray *variants; /* all that are legal, its own among them */
} Kernel;

#define KERNEL_LOOP(kernel, index) (&g_array_index((kernel)->loops, KernelLoop, index))

Kernel *kernel_new(SourceLoop *source, StatementRange range);
Kernel *kernel_new_of_loop(SourceLoop *source, const IrLoop *loop, const Verdict *verdict);
void kernel_free(gpointer data);

/* Forgets all that checks have found. */
void kernel_reset(Kernel *kernel);

/* Whether a node of its function runs on the device. */
bool kernel_holds(const Kernel *kernel, const IrNode *node);

/* Makes a tracer see only what the kernel holds, until it is called again with NULL. */
void kernel_narrow_tracer(const Kernel *kernel, Tracer *tracer);

/* Whether it is left to the host, ahead of the launch or after it. */
bool kernel_leaves_out(const Kernel *kernel, const IrNode *node);
bool kernel_leaves_out_event(const Kernel *kernel, const TraceEvent *at);

/* As node_find, over the nodes that run on the device. */
const void *kernel_find(const Kernel *kernel, Visit visit, void *data);

Map *kernel_add_map(Kernel *kernel, const Storage *storage);
Map *kernel_map(const Kernel *kernel, const Storage *storage);
const DeviceGlobal *kernel_global(const Kernel *kernel, const IrVar *var);
const Expansion *kernel_expansion(const Kernel *kernel, const IrVar *var);

/* Whether its text needs to know which iteration is running. */
bool kernel_numbers_iterations(const Kernel *kernel);
bool kernel_rewrites_iterations(const Kernel *kernel);

/* The minimum or maximum whose position it finds, by a second launch; or NULL. */
const Clause *kernel_extreme(const Kernel *kernel);

bool kernel_privatises(const Kernel *kernel, const IrVar *var);
void kernel_add_condition(Kernel *kernel, const char *condition);

bool kernel_tests_map(const Kernel *kernel, const Map *map);
bool kernel_has_tests(const Kernel *kernel);

/* Whether a failed test means that the loop must run as it was written, and so needs two versions.
 */
bool kernel_is_versioned(const Kernel *kernel);

#endif
