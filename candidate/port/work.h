/* One `osscand port`: what the files of this folder share. Errors are those of verify/check.h. */
#ifndef OSS_CANDIDATE_PORT_WORK_H
#define OSS_CANDIDATE_PORT_WORK_H

#include "candidate/verify/check.h"
#include "report/annotations/model.h"

/* options.c */
typedef struct {
    VerifyOptions verify;
    char *check, *output, *folder, *dialect;
    GPtrArray *planning; /* of char *: the options that go to the analysis as they are */
    gboolean is_fresh, tunes;
    int trials;
    char *records;
} PortOptions;

bool port_options_parse(PortOptions *options, int argc, char **argv, GError **error);
void port_options_clear(PortOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PortOptions, port_options_clear)

/* work.c */
typedef struct {
    const PortOptions *options;
    Check check;                        /* its workspace is kept, and has the measured build */
    uint64_t key;                       /* of all that a build's result depends on */
    bool is_unoptimised, suits_openacc; /* of the measured build */
    bool takes_openacc;                 /* which the user did not ask for */
    GPtrArray *shapes; /* of char *: the --shape options that faults have called for */
    const char *step;  /* that is under way */
    gint64 start_us;
    int lock;
} Work;

bool work_open(Work *work, GError **error);
void work_clear(Work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

const char *work_file(const Work *work, const char *name);

/* Shows that a step begins. */
void work_begin(Work *work, const char *step);

/* What an earlier `port` kept under this name, from the same folder, build and `subject`. NULL if
 * there is none. */
char *work_recall(const Work *work, const char *name, const char *subject);
void work_keep(const Work *work, const char *name, const char *subject, const char *text);

/* Runs one of our programs in the copy; its messages go to the file "log". */
bool work_run(const Work *work, const char *program, const char *const *arguments, Ending *ending,
              GError **error);

/* measure.c: leaves the build with probes in the copy, and its run in the folder "run". */
bool measure(Work *work, GError **error);

/* proposal.c */
typedef struct {
    Annotations *model;
    GString *diff;      /* empty if nothing is moved */
    GPtrArray *kernels; /* of AnnotationRule */
} Proposal;

/* Plans and patches without the loops in `left_out`, each a FILE:LINE. */
Proposal *proposal_new(Work *work, const GPtrArray *left_out, GError **error);

/* The same with more options of the analysis. */
Proposal *proposal_with(Work *work, const GPtrArray *words, GError **error);
void proposal_free(Proposal *proposal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Proposal, proposal_free)

/* The first place where the port's -fopenmp changes the program itself, or NULL. */
const AnnotationRule *proposal_awakening(const Proposal *proposal);

/* FILE:LINE */
char *kernel_place(const AnnotationRule *kernel);

/* blame.c: the kernel that holds the first line of the patched source which a fault's message
 * names in any kernel; or NULL. */
const AnnotationRule *blame_kernel(const Proposal *proposal, const char *message);

/* trial.c */
typedef struct {
    Proposal *proposal;
    Proposal *tuned;    /* the one that the diff is from, if that is another */
    Verified verified;  /* its report is NULL if nothing is moved */
    GString *omissions; /* names each loop that was left out, with the cause */
    bool has_faults;
    GString *warnings;
} Trial;

/* Proposes and verifies, and leaves out kernels until the rest passes. */
bool trial_run(Work *work, Trial *trial, GError **error);

/* Verifies a proposal with the run that is meant for that. */
bool trial_check(Work *work, const Proposal *proposal, Verified *verified, GError **error);

/* The same with this command. */
bool trial_verify(Work *work, const Proposal *proposal, const char *run, bool is_on_gpu,
                  Verified *verified, GError **error);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* tune.c: gives a verified trial the fastest variants that verify, and stores what was measured. */
bool tune(Work *work, Trial *trial, GError **error);

#endif
