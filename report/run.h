/* A run folder, read and merged over threads and processes.
 *
 * A Run owns everything that it points to, and does not change once run_read has returned.
 * Strings are never NULL, and hold the measured program's bytes: they need not be UTF-8 and may
 * contain control characters. docs/ossprof.md says what each figure means. */
#ifndef OSS_REPORT_RUN_H
#define OSS_REPORT_RUN_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What was measured for a region, or for one call path to it. */
typedef struct {
    uint64_t visits;      /* entries, summed over threads; unfinished and recursive ones too */
    uint64_t unfinished;  /* visits still open at the end; the times are then lower bounds */
    double total_seconds; /* summed over threads, with children; recursion counted once */
    double self_seconds;  /* summed over threads, without children */
    double wall_seconds;  /* the largest total of any one thread */
    uint64_t wall_visits; /* the most visits by any one thread: a team's entry counts once */
    unsigned threads;     /* how many threads entered it, in all processes */
    bool time_known;      /* false if nothing was seen after the entry: show no time at all */
} RunTimes;

/* A product of sizes, summed over the entries that recorded it. */
typedef struct {
    const char *name;
    double sum;
    uint64_t entries;
} RunProduct;

/* The raw sizes of one entry. */
typedef struct {
    unsigned count;
    const char **names;
    int64_t *values;
} RunSizes;

/* Descriptors with the same id, path, name and fingerprint are one region. So are user regions
 * with the same name. */
typedef struct {
    const char *id; /* 16 hex digits */
    const char *kind;
    const char *name;
    const char *path;
    const char *function;
    const char *ordinal;     /* "2.1"; empty for a user region */
    const char *fingerprint; /* 16 hex digits; empty for a user region */
    unsigned line, end_line;
    RunTimes times;
    GArray *products; /* of RunProduct */
    GArray *sizes;    /* of RunSizes: the first few distinct entries */
} RunRegion;

/* A call path. A recursive visit is counted at the path of the outermost one. */
typedef struct RunNode {
    RunRegion *region;      /* NULL at the root */
    struct RunNode *parent; /* NULL at the root */
    GPtrArray *children;    /* of RunNode, longest wall time first */
    RunTimes times;
} RunNode;

typedef struct {
    const char *command; /* of the first process to start, quoted as for a shell */
    double wall_seconds; /* how long at least one measured process was alive */
    unsigned processes;
    unsigned threads;        /* that entered a region */
    unsigned running;        /* processes that are still alive */
    unsigned cut_short;      /* processes that were killed, or left through exec or _exit */
    uint64_t lost_visits;    /* not recorded, as when the disk was full */
    uint64_t unmatched_ends; /* OSS_REGION_END with no such region open */
    GPtrArray *regions;      /* of RunRegion, longest self time first */
    RunNode *root;
    GPtrArray *problems; /* of char *, "FILE: cause" for each damaged file: print them, exit 1 */

    GPtrArray *nodes;      /* storage: every RunNode, parents before their children */
    GStringChunk *strings; /* storage */
} Run;

/* Reads every process file in `folder`. Damaged files are listed in `problems`, and what is sound
 * in them is kept. Returns NULL and sets `error` if no file at all can be read. */
Run *run_read(const char *folder, GError **error);

void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Sets `mean` to the named product's mean per entry. False if no entry recorded that product. */
bool run_region_mean(const RunRegion *region, const char *product, double *mean);

#endif
