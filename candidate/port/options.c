/* Reads and checks the command line of `osscand port`. */
#include "candidate/model/machine.h"
#include "candidate/port/work.h"

static const char SUMMARY[] =
    "Takes a program to a verified port. In a copy of the current folder it builds with probes,\n"
    "measures, plans, patches and verifies. It prints the decision, the diff and how to build it.\n"
    "The status is 0 for a verified port or \"do not offload\", 1 if no kernel passed its check,\n"
    "and 2 if a step could not be done.";

static const char EXAMPLES[] =
    "Examples:\n"
    "  osscand port --build make --run './app 100'\n"
    "  osscand port --build make --run './app 100' --check './app 8' --steps 50000 -o port.diff\n";

/* The options that are the analysis's own. */
static const struct {
    const char *name, *help, *argument;
} PLANNING[] = {
    {"steps", "Plan for this many steps of the time loop", "N"},
    {"scale", "Plan for this many times the data", "FACTOR"},
    {"phase", "Plan for the calls of one function alone", "FUNCTION"},
    {"param", "Give a size that the run does not; may be repeated", "[FUNCTION:]NAME=VALUE"},
    {"without", "Keep this loop out of the plan and the patch; may be repeated", "FILE:LINE"},
    {"host", "The host (this one)", "NAME|FILE"},
    {"device", "The device (" MACHINE_DEFAULT_DEVICE ")", "NAME|FILE"},
    {"compiler", "Whose directives to price and write (the build's)", "nvc|clang|gcc"},
};

enum { PLANNING_COUNT = G_N_ELEMENTS(PLANNING), OWN_COUNT = 8, DEFAULT_TRIALS = 8 };

/* The analysis runs in the copy, so a file gets its whole path. */
static void add_planning(GPtrArray *words, const char *name, GStrv values) {
    for (; values && *values; values++) {
        g_autofree char *value = g_file_test(*values, G_FILE_TEST_IS_REGULAR) &&
                                         (g_str_equal(name, "host") || g_str_equal(name, "device"))
                                     ? g_canonicalize_filename(*values, NULL)
                                     : g_strdup(*values);
        g_ptr_array_add(words, g_strdup_printf("--%s=%s", name, value));
    }
}

bool port_options_parse(PortOptions *options, int argc, char **argv, GError **error) {
    GStrv values[PLANNING_COUNT] = {0};
    GOptionEntry entries[OWN_COUNT + PLANNING_COUNT + 1] = {
        {"check", 0, 0, G_OPTION_ARG_FILENAME, &options->check,
         "A smaller run, for the slow checks", "COMMAND"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output, "Write the diff to a file",
         "DIFF"},
        {"patch", 0, 0, G_OPTION_ARG_FILENAME, &options->dialect, "The dialect (omp)",
         "omp|acc|cuda|hip|opencl"},
        {"tune", 0, 0, G_OPTION_ARG_NONE, &options->tunes,
         "Measure each kernel's variants on the device at hand", NULL},
        {"trials", 0, 0, G_OPTION_ARG_INT, &options->trials,
         "Measure at most this many of each (8)", "N"},
        {"records", 0, 0, G_OPTION_ARG_FILENAME, &options->records,
         "Keep the measurements here (under ~/.local/share/offload-scout)", "FILE"},
        {"work", 0, 0, G_OPTION_ARG_FILENAME, &options->folder,
         "Keep the work here (under ~/.cache/offload-scout)", "DIR"},
        {"fresh", 0, 0, G_OPTION_ARG_NONE, &options->is_fresh, "Use nothing that was kept", NULL}};
    for (unsigned p = 0; p < PLANNING_COUNT; p++)
        entries[OWN_COUNT + p] = (GOptionEntry){
            PLANNING[p].name,    0, 0, G_OPTION_ARG_FILENAME_ARRAY, &values[p], PLANNING[p].help,
            PLANNING[p].argument};
    options->trials = DEFAULT_TRIALS;
    const bool is_read = verify_options_parse(
        &options->verify, &(VerifyCommand){"port", SUMMARY, EXAMPLES, entries}, argc, argv, error);
    options->planning = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(options->planning,
                    g_strconcat("--patch=", options->dialect ? options->dialect : "omp", NULL));
    for (unsigned p = 0; p < PLANNING_COUNT; p++) {
        add_planning(options->planning, PLANNING[p].name, values[p]);
        g_strfreev(values[p]);
    }
    options->verify.tests_sight = true;
    const bool has_tuning = options->records || options->trials != DEFAULT_TRIALS;
    if (!options->records)
        options->records =
            g_build_filename(g_get_user_data_dir(), "offload-scout", "tuning.tsv", NULL);
    if (is_read && (options->tunes ? options->trials < 1 : has_tuning))
        return conclude(error, VERDICT_NONE, "--trials, from 1 up, and --records go with --tune");
    return is_read;
}

void port_options_clear(PortOptions *options) {
    verify_options_clear(&options->verify);
    g_free(options->check);
    g_free(options->output);
    g_free(options->folder);
    g_free(options->dialect);
    g_free(options->records);
    g_clear_pointer(&options->planning, g_ptr_array_unref);
}
