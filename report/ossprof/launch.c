/* ossprof run: picks the run folder, turns options into the runtime's variables, runs the command,
 * and prints a summary. Standard output is the command's alone. */
#include "common/library.h"
#include "common/permissions.h"
#include "report/ossprof/child.h"
#include "report/ossprof/mpi_check.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/view.h"
#include "report/run_file.h"

#include <errno.h>
#include <oss/job.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SUMMARY_ROWS = 10 };

static const char MPI_MODULE[] = "libossrt-mpi.so";

typedef struct {
    char *folder, *events, *sample_event, *gpu;
    char **plugins;
    gint64 sample_period, seed;
    double snapshot_seconds;
    gboolean trace, mpi, checks_mpi, sample, append, quiet;
} Options;

static void options_clear(Options *options) {
    g_free(options->folder);
    g_free(options->events);
    g_free(options->sample_event);
    g_free(options->gpu);
    g_strfreev(options->plugins);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static GStrv parse(char **words, Options *options) {
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->folder,
         "The run folder (default: the first free oss-PROGRAM-N)", "RUN"},
        {"append", 0, 0, G_OPTION_ARG_NONE, &options->append,
         "Add to the measurements that RUN holds already", NULL},
        {"events", 0, 0, G_OPTION_ARG_FILENAME, &options->events,
         "Count these PAPI events or sets; see `ossprof events`", "LIST"},
        {"trace", 0, 0, G_OPTION_ARG_NONE, &options->trace,
         "Record every event too, for wait states and for `ossprof export`", NULL},
        {"mpi", 0, 0, G_OPTION_ARG_NONE, &options->mpi,
         "Measure the MPI calls of a program that ossinstr has not linked", NULL},
        {"mpi-check", 0, 0, G_OPTION_ARG_NONE, &options->checks_mpi,
         "Delay and reorder one-sided MPI calls, and name their faults", NULL},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &options->seed,
         "The order that --mpi-check gives them (default: 0)", "N"},
        {"sample", 0, 0, G_OPTION_ARG_NONE, &options->sample,
         "Sample, so that code without probes shows up", NULL},
        {"sample-event", 0, 0, G_OPTION_ARG_FILENAME, &options->sample_event,
         "Sample when this PAPI event overflows, and not by CPU time", "EVENT"},
        {"sample-period", 0, 0, G_OPTION_ARG_INT64, &options->sample_period,
         "Events or nanoseconds to a sample (default: 1000000)", "N"},
        {"gpu", 0, 0, G_OPTION_ARG_FILENAME, &options->gpu,
         "on (the default), off, or also measure kernels' counters or stalls", "MODE"},
        {"plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->plugins,
         "Load a plugin; may be repeated", "FILE"},
        {"snapshot", 0, 0, G_OPTION_ARG_DOUBLE, &options->snapshot_seconds,
         "Write the profile this often, and do not map it", "SECONDS"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "Print no summary", NULL},
        {0}};
    return parse_options(words, "-- COMMAND...",
                         "Measures a command, and prints a summary on standard error.", entries,
                         true);
}

/* Creates the first free oss-PROGRAM-N. On failure errno is set, and is not EEXIST. */
static char *new_folder(const char *program) {
    g_autofree char *base = g_path_get_basename(program);
    for (unsigned number = 1;; number++) {
        char *folder = g_strdup_printf("oss-%.100s-%u", base, number);
        if (mkdir(folder, 0700) == 0 || errno != EEXIST)
            return folder;
        g_free(folder);
    }
}

static int prepare_folder(Options *options, const char *program, bool is_rank) {
    const char *variable = g_getenv("OSS_OUTPUT");
    if (!options->folder && variable && *variable)
        options->folder = g_strdup(variable);
    if (!options->folder && is_rank) {
        complain(STATUS_USAGE, "the ranks of a job need -o RUN, to share one folder");
        return STATUS_USAGE;
    }
    if (!options->folder)
        options->folder = new_folder(program);
    if (!folder_make_private(options->folder))
        return complain(STATUS_FAILED, "cannot write to %s: %s; name another folder with -o",
                        options->folder, g_strerror(errno));
    if (is_rank || options->append)
        return STATUS_DONE;
    g_autoptr(GPtrArray) files = process_file_list(options->folder, NULL);
    if (files && files->len)
        return complain(STATUS_USAGE,
                        "%s holds an earlier run, which is never overwritten. Name another "
                        "folder, remove this one, or add to it with --append",
                        options->folder);
    return STATUS_DONE;
}

/* Takes `value`. With a separator, what the variable held comes after it. */
static void set(GStrv *environment, const char *name, char *value, const char *separator) {
    const char *old = separator ? g_environ_getenv(*environment, name) : NULL;
    g_autofree char *whole = old && *old ? g_strconcat(value, separator, old, NULL) : NULL;
    *environment = g_environ_setenv(*environment, name, whole ? whole : value, true);
    g_free(value);
}

/* LD_PRELOAD cannot spell a path with a space, so the folder goes in the search path then.
 * AddressSanitizer would refuse to start behind a preloaded library. */
static void preload(GStrv *environment, const char *name) {
    g_autofree char *path = library_path(name);
    if (strchr(path, ' '))
        set(environment, "LD_LIBRARY_PATH", g_path_get_dirname(path), ":");
    set(environment, "LD_PRELOAD", g_strdup(strchr(path, ' ') ? name : path), ":");
    set(environment, "ASAN_OPTIONS", g_strdup("verify_asan_link_order=0"), ":");
}

static void set_sampling(GStrv *environment, const Options *options) {
    set(environment, "OSS_SAMPLE",
        g_strdup_printf("%s@%" G_GINT64_FORMAT,
                        options->sample_event ? options->sample_event : "cpu-time",
                        options->sample_period ? options->sample_period : 1000000),
        NULL);
    preload(environment, "libossrt-preload.so");
}

/* The CUDA driver and the OpenMP runtime load these modules if the program uses them. A tool that
 * the user has named to either comes first. */
static void set_devices(GStrv *environment, const Options *options) {
    if (options->gpu)
        set(environment, "OSS_GPU", g_ascii_strdown(options->gpu, -1), NULL);
    if (g_strcmp0(g_environ_getenv(*environment, "OSS_GPU"), "off") == 0)
        return;
    g_autofree char *cupti = library_path("libossrt-cupti.so");
    g_autofree char *ompt = library_path("libossrt-ompt.so");
    if (g_file_test(cupti, G_FILE_TEST_EXISTS))
        *environment = g_environ_setenv(*environment, "CUDA_INJECTION64_PATH", cupti, false);
    const char *tools = g_environ_getenv(*environment, "OMP_TOOL_LIBRARIES");
    if (g_file_test(ompt, G_FILE_TEST_EXISTS))
        set(environment, "OMP_TOOL_LIBRARIES",
            tools && *tools ? g_strconcat(tools, ":", ompt, NULL) : g_strdup(ompt), NULL);
}

static GStrv environment_for(const Options *options, const char *folder) {
    GStrv environment = g_get_environ();
    set(&environment, "OSS_OUTPUT", g_strdup(folder), NULL);
    set_devices(&environment, options);
    if (options->events)
        set(&environment, "OSS_EVENTS", g_strdup(options->events), NULL);
    if (options->trace)
        set(&environment, "OSS_TRACE", g_strdup("1"), NULL);
    if (options->checks_mpi)
        set(&environment, "OSS_MPI_CHECK", g_strdup_printf("%" G_GINT64_FORMAT, options->seed),
            NULL);
    if (options->mpi)
        preload(&environment, MPI_MODULE);
    if (options->snapshot_seconds > 0)
        set(&environment, "OSS_SNAPSHOT", g_strdup_printf("%f", options->snapshot_seconds), NULL);
    if (options->sample || options->sample_event || options->sample_period)
        set_sampling(&environment, options);
    for (char **plugin = options->plugins; plugin && *plugin; plugin++)
        set(&environment, "OSS_PLUGINS",
            g_file_test(*plugin, G_FILE_TEST_IS_REGULAR) ? g_canonicalize_filename(*plugin, NULL)
                                                         : g_strdup(*plugin),
            ":");
    return environment;
}

static void print_summary(const char *folder) {
    int status = STATUS_DONE;
    g_autoptr(Run) run = read_run(folder, READ_FULL_COMMAND, &status);
    if (!run)
        return;
    g_autoptr(GString) out = g_string_new("\n");
    summary_text(run, out, SUMMARY_ROWS);
    fputs(out->str, stderr);
    complain(status, "the run is in %s; `ossprof report` shows all of it", folder);
}

/* A script that runs ossprof stops on Ctrl-C only if ossprof dies of it. */
static void die_of_interrupt(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    raise(SIGINT);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

int command_run(char **words) {
    g_auto(Options) options = {0};
    g_auto(GStrv) command = parse(words, &options);
    if (!command)
        return STATUS_USAGE;
    if (!command[0])
        return complain(STATUS_USAGE, "run needs a command: ossprof run -o RUN -- COMMAND...");
    if (options.sample_period < 0 || !(options.snapshot_seconds >= 0))
        return complain(STATUS_USAGE, "--sample-period and --snapshot must be positive");
    if (parse_choice("--gpu", options.gpu,
                     (const char *[]){"on", "off", "counters", "stalls", NULL}) < 0)
        return STATUS_USAGE;
    if (options.seed < 0 || (options.seed && !options.checks_mpi))
        return complain(STATUS_USAGE, "--seed is from 0 up, and goes with --mpi-check");
    options.mpi |= options.checks_mpi;
    g_autofree char *module = library_path(MPI_MODULE);
    if (options.mpi && !g_file_test(module, G_FILE_TEST_EXISTS))
        return complain(STATUS_FAILED, "this build has no MPI module; build it again with "
                                       "-DMPI_C_COMPILER=mpicc");
    bool is_rank = oss_job_rank() >= 0;
    bool is_new = !options.folder || !g_file_test(options.folder, G_FILE_TEST_EXISTS);
    int status = prepare_folder(&options, command[0], is_rank);
    if (status != STATUS_DONE)
        return status;

    g_autofree char *folder = realpath(options.folder, NULL);
    if (!folder)
        return complain(STATUS_FAILED, "cannot use %s: %s", options.folder, g_strerror(errno));
    g_auto(GStrv) environment = environment_for(&options, folder);
    ChildResult result = child_run(command, environment, folder, is_rank);
    signal(SIGPIPE, SIG_IGN);
    if (result.signal)
        complain(result.status, "%s was ended by signal %d (%s)", command[0], result.signal,
                 g_strsignal(result.signal));
    if (!result.started && is_new && !is_rank)
        rmdir(folder);
    if (result.started && !options.quiet && !is_rank)
        print_summary(options.folder);
    if (result.interrupted)
        die_of_interrupt();
    if (!options.checks_mpi || !result.started)
        return result.status;
    g_autoptr(Run) run = run_read(folder, NULL);
    return mpi_check_report(run, oss_job_rank()) ? STATUS_FAILED : result.status;
}
