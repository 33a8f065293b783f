/* One verification: what the files of this folder share. */
#ifndef OSS_CANDIDATE_VERIFY_CHECK_H
#define OSS_CANDIDATE_VERIFY_CHECK_H

#include "candidate/verify/compare.h"
#include "candidate/verify/compilers.h"
#include "candidate/verify/findings.h"
#include "candidate/verify/kernel_log.h"
#include "candidate/verify/shell.h"
#include "candidate/verify/workspace.h"

#include <stdio.h>

/* The exit statuses, and the codes of errors in VERIFY_ERROR. Any other error gives no verdict. */
typedef enum { VERDICT_VERIFIED, VERDICT_FAULT, VERDICT_NONE } Verdict;

#define VERIFY_ERROR g_quark_from_static_string("verify")

/* Sets such an error, and returns false. */
bool conclude(GError **error, Verdict verdict, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* VERDICT_FAULT or VERDICT_NONE. */
Verdict verdict_of(const GError *error);

typedef struct {
    char *build, *run, *diff, *on;
    GStrv compared; /* patterns of files, each perhaps with :double or :float */
    Comparison comparison;
    double seconds; /* that each command may take; 0 for the defaults */
    bool is_on_gpu;
    bool tests_sight; /* also find out whether a wrong result of a kernel would show */
} VerifyOptions;

/* options.c */
typedef struct {
    const char *name, *summary, *examples;
    const GOptionEntry *entries; /* its own, besides those for building, running and comparing */
} VerifyCommand;

bool verify_options_parse(VerifyOptions *options, const VerifyCommand *command, int argc,
                          char **argv, GError **error);
void verify_options_clear(VerifyOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VerifyOptions, verify_options_clear)

typedef struct {
    Ending ending;
    GPtrArray *streams;     /* of Stream: standard output, standard error, then the named files */
    GPtrArray *passed_over; /* of char *: the binary files that it wrote, and nobody named */
    Findings *findings;
    KernelLog *log; /* of a port with kernel files */
} Outcome;

typedef struct {
    const VerifyOptions *options;
    Workspace *space;
    const char *diff;    /* the path of our copy, or NULL */
    GPtrArray *compiles; /* of Compile, from the reference's build */
    const char *clang;   /* that stands in for the build's own, or NULL */
    bool is_openacc;
    GPtrArray *
        kernel_files; /* of char *: those that the diff creates, if it is for CUDA, HIP or OpenCL */
    char *link_words; /* for TARGET_ARCHIVE, one on each line */
    char nvptx_options[64];  /* that gcc has turned out to need, each after a space */
    Outcome *first, *second; /* the reference's runs */
    bool needs_optimising;   /* to link for nvptx */
    bool can_use_gpu, has_idle_kernels, is_blind;
    double port_seconds;
    GString *report; /* what standard output gets after the verdict */
} Check;

/* verify.c */
typedef struct {
    char *report;
    bool can_use_gpu;                       /* the compiler can build the port for one */
    bool has_idle_kernels;                  /* which the run did not launch */
    double reference_seconds, port_seconds; /* of one run each */
} Verified;

/* Interrupts must be held. The caller frees the report. */
bool verify_port(const VerifyOptions *options, Verified *verified, GError **error);

/* A Check whose reference has run, for a diff that is given as text. */
bool check_open(Check *check, const VerifyOptions *options, const char *diff, GError **error);
bool check_set_diff(Check *check, const char *diff, GError **error);
void check_clear(Check *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)

/* Prints a report or a message, which may hold any bytes. */
void verify_print(FILE *stream, const char *lead, const char *text);

/* build.c */
typedef enum {
    TARGET_REFERENCE, /* the folder as it is, with offloading off */
    TARGET_PROBED,    /* the same, built by ossinstr */
    TARGET_HOST,      /* the port, with offloading off; the rest are of the port too */
    TARGET_STRICT,
    TARGET_NVPTX,
    TARGET_GPU,
    TARGET_OWN,    /* a port with kernel files, by the user's command alone */
    TARGET_ARCHIVE /* the same, but we have compiled those files, and the build sees them empty */
} Target;

/* Makes a fresh copy, with the diff applied unless it is for the reference. */
bool build_prepare(Check *check, Target target, GError **error);

/* Applies the diff to the copy as it is. */
bool build_apply_diff(const Check *check, GError **error);

/* Runs a command, with what it prints in the file "log". */
bool build_run_logged(const Check *check, const char *const *words, const char *folder,
                      GStrv variables, Ending *ending, GError **error);

/* Builds what was prepared. A failure's message ends with the last of what the build printed. */
bool build_run(Check *check, Target target, GError **error);

/* Of the workspace's file "log", indented: from the first error on, or else the end. */
char *build_excerpt(const Check *check);

/* Whether that compiler can build the smallest port for the target. */
bool build_is_possible(const Check *check, const Compile *compile, Target target);

/* What is added to the user's own flags, for compilers of that family. */
GStrv build_flags(const Check *check, Target target, const char *family);

/* outcome.c */
typedef struct {
    Target target;
    bool do_clocks_jump;
    bool is_on_oclgrind;
    bool is_timed;         /* an OpenCL port takes the device that it would by itself */
    bool is_spoiled;       /* see STRICT_SPOIL_VARIABLE */
    const char *rounding;  /* "up", "down" or NULL */
    const GArray *omitted; /* of uint64_t, the keys of remedies; NULL for no remedies at all */
} RunKind;

/* Runs the last build, in the folder as that left it. NULL if we were interrupted, or could not. */
Outcome *outcome_of(const Check *check, RunKind kind, GError **error);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* How `other` differs from `base`, which is the first reference run or agrees with it. NULL if it
 * does not. */
Difference *outcome_compare(const Check *check, const Outcome *base, const Outcome *other);

/* The same, but never NULL, so that it also tells how much was compared. */
Difference *outcome_survey(const Check *check, const Comparison *comparison, const Outcome *base,
                           const Outcome *other);

/* Whether it wrote to standard output, or to a named file. */
bool outcome_has_result(const Outcome *outcome);

/* "ended with status 3" */
char *outcome_ending(const Outcome *outcome);

/* The end of its standard error, as lines of a report. */
char *outcome_last_words(const Check *check, const Outcome *outcome);

/* cause.c: with the strict build in place, finds out why `port` differs, and adds that to the
 * report. Returns whether it is only rounding, or the order of the lines that kernels print. */
bool cause_is_reordering(Check *check, const Outcome *port, const Difference *difference,
                         GError **error);

/* rounding.c: builds the reference again, and returns how far rounding moves each of its numbers.
 */
GHashTable *rounding_measure(Check *check, GError **error);

/* rounding.c: whether that accounts for a difference from the first reference run. */
bool rounding_explains(GHashTable *moves, const Difference *difference);

/* order.c: the lines of a report on what the kernel's threads share besides a sum, or NULL. */
char *order_race(const Check *check, const Findings *findings, Site kernel);

/* order.c: the same, or on whatever else shows that it needs its iterations in order; or NULL. The
 * findings are those of a run with remedies, in which the kernel had several threads. */
char *order_objection(const Check *check, const Findings *findings, Site kernel);

/* coverage.c: each adds to the report. The last fails if nothing was left to compare. */
void coverage_tell_kernels(Check *check, const Findings *findings);
bool coverage_test_sight(Check *check, Target target, const Outcome *port, GError **error);
bool coverage_tell_output(Check *check, const Difference *survey, GError **error);

/* link.c: links the port for nvptx if that can be done here, and adds to the report how to build
 * it. `target` becomes the build for a real GPU that this calls for. */
bool link_for_gpu(Check *check, Target *target, GError **error);

#endif
