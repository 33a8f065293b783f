/* Where a run's traces are. The reader notes this while it merges, and reads no event. */
#ifndef OSS_REPORT_TIMELINE_SOURCES_H
#define OSS_REPORT_TIMELINE_SOURCES_H

#include "report/run.h"
#include "report/run_file.h"

typedef struct {
    const RunThread *thread;
    GPtrArray *nodes;     /* the RunNode of each of its paths */
    uint64_t length;      /* in words */
    size_t buffer_offset; /* in the process file */
    bool stopped;
} TracedThread;

typedef struct {
    char *path;
    const RunThread *first; /* which tells its host, rank and number */
    oss_file_header header;
    double tick_seconds;
    uint64_t end_ticks;
    bool has_mpi, has_devices;
    GArray *threads; /* of TracedThread */
} TracedProcess;

/* Adds the file to run->traces if it is traced. Its threads are the last of run->thread_list, and
 * `nodes` has a list for each. */
void run_traces_add(Run *run, const ProcessFile *file, const GPtrArray *nodes);
void traced_process_free(gpointer data);

#endif
