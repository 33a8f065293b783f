/* A traced run on one clock, with its messages matched and its waits explained.
 *
 * Times are seconds after the first process began. Enters and leaves stay on disk and are read as
 * a stream; only MPI's events are kept in memory. docs/traces.md explains the methods. */
#ifndef OSS_REPORT_TIMELINE_H
#define OSS_REPORT_TIMELINE_H

#include "report/timeline/sources.h"

#include <oss/devicefile.h>

typedef struct {
    const char *name;
    unsigned index;
    double offset_seconds, drift; /* a time t on its own clock is t + offset + drift * t */
    double doubt_seconds;         /* how far the offset may be off; NAN if nothing bounds it */
} TimelineHost;

typedef struct {
    const TracedProcess *source;
    const TimelineHost *host;
    unsigned index;
    unsigned job; /* from 0, where one folder holds several jobs with the same ranks */
    uint64_t origin_ticks;
    double origin_seconds, tick_seconds; /* on its host's own clock */
} TimelineProcess;

typedef enum { WAIT_LATE_SENDER, WAIT_COLLECTIVE, WAIT_LOCK, WAIT_KIND_COUNT } WaitKind;

/* One MPI event, and the call that it is in. */
typedef struct MpiStep {
    oss_mpi_kind kind;
    oss_mpi_event event;
    const TimelineProcess *process;
    const RunThread *thread;
    const RunRegion *call;       /* NULL if measurement was off */
    double enter, leave;         /* of the call, up to when MPI returned */
    const struct MpiStep *cause; /* a receive's send, or what else it may have waited for */
    double until;                /* when that happened */
} MpiStep;

/* All waits of one kind, in one call of the source, on one rank. */
typedef struct {
    WaitKind kind;
    const RunRegion *call;
    int rank;
    uint64_t count;
    double seconds, max_seconds;
    int cause_rank;              /* the one that caused most of it, */
    const RunRegion *cause_call; /* in this call, which may be NULL */
    double cause_seconds;
} WaitState;

typedef struct {
    const Run *run;
    uint64_t start_realtime_ns;
    GPtrArray *hosts;     /* of TimelineHost */
    GPtrArray *processes; /* of TimelineProcess, in the order of the run's */
    GArray *steps;        /* of MpiStep, thread by thread */
    GArray *waits;        /* of WaitState, longest first */
    uint64_t unmatched;   /* sends and receives whose other end is not in the trace */
    GPtrArray *problems;  /* of char *, as the run's */
} Timeline;

/* The run must have traces, and must outlive the timeline. */
Timeline *timeline_new(const Run *run);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* What the reader must know to trust it, as sentences that are appended to `notes`. */
void timeline_notes(const Timeline *timeline, GPtrArray *notes);

/* "rank 3", or "process 1234". The caller frees it. */
char *timeline_process_name(const TimelineProcess *process);

const char *wait_kind_name(WaitKind kind);

static inline int step_rank(const MpiStep *step) {
    return step->thread->rank;
}

static inline bool step_is_receive(const MpiStep *step) {
    return step->kind == OSS_MPI_RECEIVE || step->kind == OSS_MPI_RECEIVE_DONE;
}

/* events.c */

typedef enum { EVENT_ENTER, EVENT_LEAVE, EVENT_MPI } EventType;

typedef struct {
    EventType type;
    double time;
    const RunRegion *region; /* for EVENT_MPI the innermost open one, or NULL */
    double start;            /* of that region's visit */
    bool is_unfinished;      /* a leave that stands for the end of the trace */
    oss_mpi_kind kind;
    oss_mpi_event mpi;
} TimelineEvent;

typedef void EventCall(const TimelineEvent *event, void *data);

/* Gives a thread's events, properly nested and in the order of time. False, with an error, if its
 * trace is damaged; the events before that have been given. */
bool timeline_read(const TimelineProcess *process, const TracedThread *thread, EventCall *call,
                   void *data, GError **error);

/* clocks.c */
void clocks_guess(Timeline *timeline); /* from the headers alone */
void clocks_align(Timeline *timeline); /* from the steps' causes; it corrects the steps' times */
double timeline_time(const TimelineProcess *process, uint64_t ticks);
double timeline_monotonic_time(const TimelineProcess *process, uint64_t ns);

/* causes.c and locks.c, in this order. They set `cause` and, once clocks are aligned, `until`. */
void causes_match_messages(Timeline *timeline);
void causes_find_last_arrivals(Timeline *timeline);
void causes_find_lock_holders(Timeline *timeline);

/* The steps of the kinds whose bits are set, sorted. The caller frees the list. */
GPtrArray *steps_sorted(const Timeline *timeline, unsigned kinds, GCompareFunc compare);

/* Calls `call` with the steps of each collective operation. */
typedef void CollectiveCall(MpiStep **steps, unsigned count, void *data);
void collectives_each(const Timeline *timeline, CollectiveCall *call, void *data);

/* waits.c */
void waits_sum(Timeline *timeline);

/* tracks.c: a process's device events, on tracks in which none overlap. */

typedef struct {
    double start, end;
    const char *name; /* interned */
    oss_work work;
    uint64_t bytes;
    uint32_t correlation;
} DeviceSpan;

typedef struct {
    const char *name; /* interned */
    bool is_on_host, is_cuda;
    GArray *spans; /* of DeviceSpan, by time */
} DeviceTrack;

/* Of DeviceTrack. Damage is added to timeline->problems. The caller frees the list. */
GPtrArray *timeline_device_tracks(Timeline *timeline, const TimelineProcess *process);

#endif
