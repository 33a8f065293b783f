/* The part of the annotation model that tells of a run's ranks. docs/mpi.md explains the figures.
 * The rules of model.h hold.
 *
 * Ranks are taken in blocks of `block_size`, so that the model stays small. Rank R is in the block
 * that is named by R - R % block_size. */
#ifndef OSS_REPORT_ANNOTATIONS_MPI_H
#define OSS_REPORT_ANNOTATIONS_MPI_H

#include "report/annotations/model.h"
#include "report/run.h"

struct Matches;

/* The slowest rank of a block. */
typedef struct {
    double rank, seconds, mpi_seconds;
    const char *host;
} AnnotationMpiRank;

typedef struct {
    double from, to, messages, bytes;
} AnnotationMpiLink;

typedef struct {
    const char *kind, *name, *function, *file;
    unsigned line;
    double min_seconds, mean_seconds, max_seconds, slowest_rank;
} AnnotationMpiSpread;

typedef struct {
    const char *kind, *name, *file, *cause_name, *cause_file;
    unsigned line, cause_line;
    double rank, count, seconds, cause_rank;
} AnnotationMpiWait;

typedef struct {
    double from, to, sent, received;
    const char *fit; /* "missing" or "extra"; otherwise NULL */
} AnnotationMpiMessage;

typedef struct {
    const char *name; /* NULL for messages that follow no pattern */
    const char *description, *remark;
    bool is_halo, is_near;
    double ranks, repeats, message_count, bytes, seconds;
    GPtrArray *sites, *messages; /* the second are those of the first repeat */
} AnnotationMpiPattern;

typedef struct AnnotationMpi {
    const char *summary;
    unsigned rank_count, block_size;
    double slowest_rank;
    GPtrArray *ranks, *links, *spreads, *waits, *patterns;
} AnnotationMpi;

/* NULL unless the run has ranks. */
AnnotationMpi *mpi_from_run(Annotations *model, const Run *run);

/* `waits` is a timeline's. */
void mpi_add_waits(Annotations *model, AnnotationMpi *mpi, const GArray *waits);

/* Of many, it takes those that take longest. */
void mpi_add_matches(Annotations *model, AnnotationMpi *mpi, const struct Matches *matches);

/* A few sentences on a run that has ranks. The caller frees them. */
char *mpi_summary(const Run *run);

#endif
