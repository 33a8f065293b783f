/* What one entry of a loop costs on a host and on a device. docs/model.md explains the models.
 *
 * The counts may be those of count_loop, count_inner or count_function, and must have a trace. An
 * estimate is no more certain than the origins of its counts. */
#ifndef OSS_CANDIDATE_MODEL_H
#define OSS_CANDIDATE_MODEL_H

#include "analysis/count/count.h"
#include "analysis/dependence/verdict.h"
#include "candidate/model/machine.h"
#include "candidate/model/mca.h"
#include "candidate/model/variant.h"

/* What moves between a level and the one nearer the core, write-allocate and evictions included. */
typedef struct {
    const char *level; /* "L2", "L3" or "memory" */
    double bytes;      /* in one entry */
    double bytes_per_iteration;
    double cycles; /* the ECM term, for each iteration */
    /* Where the nearer cache loses reuse between rows or planes: blocking `block_loop` to
     * `block_iterations` restores the layer condition. Otherwise NULL and 0. */
    const IrLoop *block_loop;
    double block_iterations;
} Traffic;

typedef enum { TRAFFIC_AUTOMATIC, TRAFFIC_LAYERS, TRAFFIC_SIMULATED } TrafficMethod;

/* All zero is one thread, and the usual choices. */
typedef struct {
    unsigned threads;     /* that share the loop; more than the host's cores means all of them */
    TrafficMethod method; /* automatic: simulate the nests that layer conditions do not fit */
    Mca *mca;             /* gives the in-core cycles where it can, or NULL */
    unsigned collapsed;   /* the nested loops whose iterations the threads share; 0 for all */
} HostOptions;

/* "Iteration" is one of an innermost loop. */
typedef struct {
    double seconds; /* the prediction: ECM */
    double roofline_seconds;
    const char *bound; /* "compute", "latency", "L2", "L3", "memory", "TLB" or "threading" */
    double iterations;
    double intensity; /* flops for each byte of memory traffic from cold; NAN if there is none */
    Traffic traffic[HOST_MAX_CACHES]; /* from L2 outwards; the last is memory */
    unsigned traffic_count;
    bool is_simulated;
    double overlapping_cycles, load_cycles; /* the in-core ECM terms, for each iteration */
    unsigned saturation_cores;              /* 0 if memory does not saturate on this host */
} HostEstimate;

HostEstimate model_host(const Host *host, const Counts *counts, HostOptions options);

/* Starting a team of threads on a loop, and waiting for them at its end. */
double model_fork_seconds(double threads);

/* The verdict on a loop, or NULL. The caller keeps it. */
typedef const Verdict *(*VerdictOf)(const IrLoop *loop, void *data);

enum { DEVICE_MAX_MAPPED = 4, DEVICE_MAX_THREADED = 16 };

typedef struct {
    double seconds; /* with launches, and without transfers or start-up */
    double launch_seconds;
    double busy_seconds;     /* its work alone, if it had threads enough to fill the device */
    double roofline_seconds; /* what a plain roofline says, for comparison */
    double flat_seconds;     /* with one level of threads, whatever was chosen */
    double launches;
    double strided_share; /* of the first-level caches' work, what coalescing would save */
    /* The rest is about the kernel that takes longest. Its bound is "device-memory", "cache",
     * "compute", "math", "parallelism", "strided", "atomics", "reduction" or "launch". */
    const char *bound;
    double threads;
    const IrLoop *mapped[DEVICE_MAX_MAPPED]; /* collapsed into threads, outermost first */
    unsigned mapped_count;
    const IrLoop *interchange; /* a mapped loop that would coalesce better innermost, or NULL */
    /* If there are any, the mapped loops go to teams, and the threads of each share these out. */
    const IrLoop *threaded[DEVICE_MAX_THREADED];
    unsigned threaded_count;
} DeviceEstimate;

/* The loop that is all of another's body but for declarations of scalars above it; or NULL. */
const IrLoop *loop_nested(const IrLoop *loop);

/* The loop of `counts` as one kernel, whatever its own verdict. The verdicts say which inner loops
 * can be collapsed into it, and where it needs reductions and atomics. */
DeviceEstimate model_kernel(const Device *device, const Counts *counts, VerdictOf verdict_of,
                            void *data);

/* The same, with no more than `depth` loops collapsed. */
DeviceEstimate model_kernel_to_depth(const Device *device, const Counts *counts,
                                     VerdictOf verdict_of, void *data, unsigned depth);

/* The same in one form: `depth` loops collapsed, the one at level `innermost` from 0 giving
 * neighbouring threads, and teams of `lanes` threads unless that is 0. It takes infinitely long if
 * teams would have no loop to share out. */
DeviceEstimate model_kernel_in_form(const Device *device, const Counts *counts,
                                    VerdictOf verdict_of, void *data, unsigned depth,
                                    unsigned innermost, unsigned lanes);

/* Copying `bytes` one way, in `copies` pieces. */
double model_transfer_seconds(const Device *device, double bytes, double copies);

/* library.c: one entry of a loop in the model of a library, on one core and on the device. */
double model_library_on_host(const Host *host, const Counts *counts);
double model_library_on_device(const Device *device, const Counts *counts);

#endif
