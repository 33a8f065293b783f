/* A run as a parallel job: its ranks, what each region took on each, and who sent what to whom.
 * Memory grows with ranks times regions, and with the pairs of ranks that talked. */
#ifndef OSS_REPORT_JOB_H
#define OSS_REPORT_JOB_H

#include "report/run.h"
#include "report/run_file.h"

typedef struct {
    int rank;
    const char *host;
    double seconds, mpi_seconds; /* its life, and the most that one of its threads spent in MPI */
    bool has_exited;
    RunTimes times;  /* of all its threads, for their counters */
    unsigned column; /* in RunRegionRanks.seconds */
} RunRank;

/* The data that went from one rank to another, by messages and by one-sided accesses. */
typedef struct {
    int from, to;
    uint64_t messages, message_bytes, accesses, access_bytes;
} RunLink;

typedef struct RunJob {
    GPtrArray *ranks;  /* of RunRank, rising */
    GArray *links;     /* of RunLink, by sender and then receiver */
    int size;          /* as MPI gave it; 0 if no rank had the MPI module */
    GArray *checks;    /* of oss_check_record; empty unless it ran under --mpi-check */
    GHashTable *calls; /* then the RunRegion of each MPI call, by its id in a process file */
    GHashTable *by_number;
} RunJob;

typedef struct RunRegionRanks {
    GArray *seconds; /* of double, by column; see run_rank_seconds */
    unsigned entered;
    /* The process that took longest in the region, or made the most trips if it has no time. */
    double slowest_weight;
    uint64_t slowest_visits;
    GArray *slowest_products; /* of RunProduct; may be NULL */
} RunRegionRanks;

/* How a region's time is spread over all ranks. One that never entered it counts with zero. */
typedef struct {
    double min_seconds, mean_seconds, max_seconds;
    const RunRank *slowest;
} RunSpread;

/* A rank's time in a region, on the thread that took longest. It leaves out the MPI calls inside,
 * where a quick rank waits for a slow one. With no region, it is that of the whole rank. */
double run_rank_seconds(const RunRegion *region, const RunRank *rank);
RunSpread run_spread(const RunJob *job, const RunRegion *region);

/* One more than the highest rank that the job is known to have. */
unsigned run_rank_count(const RunJob *job);

/* What one of the MPI module's counters counted; NAN if no rank had the module. */
double run_mpi_count(const Run *run, const RunTimes *times, const char *counter);

/* What the reader calls. A RankTally gathers one process, and is NULL if that is not a rank. */
typedef struct RankTally RankTally;
RankTally *rank_tally_new(Run *run, const ProcessFile *file);
void rank_tally_thread(RankTally *tally, RunRegion *region, const RunTimes *times);
GArray *rank_tally_products(RankTally *tally, RunRegion *region); /* to add RunProducts to */
void rank_tally_finish(RankTally *tally);
void run_job_finish(Run *run);
void run_job_free(RunJob *job);
void run_region_ranks_free(RunRegionRanks *ranks);

#endif
