/* The subcommands of ossprof, and what they share. */
#ifndef OSS_OSSPROF_H
#define OSS_OSSPROF_H

#include "report/annotations/views.h"
#include "report/run.h"

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_USAGE = 2 };

static inline int status_worse(int a, int b) {
    return MAX(a, b);
}

/* Each takes the words from its own name on, and returns the exit status. */
int command_run(char **words);
int command_report(char **words);
int command_diff(char **words);
int command_export(char **words);
int command_events(char **words);

/* report_gpu.c */

/* The names of the device views, which start with "gpu". */
#define GPU_VIEW_NAMES "gpu", "gpu-work", "gpu-counters", "gpu-stalls"

/* Renders the view with this index among those. Returns the exit status, after a message if the run
 * has nothing for it. */
int report_gpu(const Run *run, const char *folder, int view, const char *format,
               const ViewOptions *options, GString *out);

/* report_mpi.c. As report_gpu, but it renders what it can of a damaged trace. */
#define MPI_VIEW_NAMES "mpi", "mpi-ranks", "mpi-matrix", "mpi-waits", "mpi-patterns"
int report_mpi(const Run *run, const char *folder, int view, const char *format,
               const GPtrArray *patterns, const ViewOptions *options, GString *out);

/* cli.c */

/* Prints a message on standard error, and returns `status`. */
int complain(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints each text, and returns the exit status: a failure if there are any. */
int complain_of(const GPtrArray *problems);

/* Returns the words that are not options, or NULL after a message. With `stop_at_operand`, all
 * from the first such word on is left alone. */
GStrv parse_options(char **words, const char *operands, const char *summary,
                    const GOptionEntry *entries, bool stop_at_operand);

/* The index of `value` among `choices`, 0 if it is NULL, or -1 after a message. */
int parse_choice(const char *option, const char *value, const char *const *choices);

/* What read_run keeps that it otherwise leaves out: each thread's share, and those arguments of the
 * command that are not numbers. */
enum { READ_THREADS = 1, READ_FULL_COMMAND = 2 };

/* NULL after a message. Names damaged files, and sets `status` if there are any. */
Run *read_run(const char *folder, unsigned flags, int *status);

/* Writes to the file, or to standard output if `path` is NULL. Returns the exit status. */
int write_output(const char *path, const GString *text);

#endif
