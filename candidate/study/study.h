/* A study of one program: its loops as the user wrote them, and what is known of each.
 *
 * The IR has a copy of a loop for each instantiation of a template and each unit that includes a
 * header. A SourceLoop stands for all of them, and is what gets one verdict and one annotation. */
#ifndef OSS_CANDIDATE_STUDY_H
#define OSS_CANDIDATE_STUDY_H

#include "analysis/count/count.h"
#include "analysis/summary/basis.h"
#include "candidate/model/compiler.h"
#include "candidate/model/model.h"
#include "candidate/study/proofs.h"
#include "report/annotations/model.h"
#include "report/run.h"

typedef enum {
    JOIN_NONE,    /* the run says nothing about it */
    JOIN_NOT_RUN, /* in an unchanged, measured file, where ossinstr puts probes; no visit */
    JOIN_MEASURED,
    JOIN_STALE,
    JOIN_AMBIGUOUS
} JoinStatus;

typedef struct SourceFile SourceFile;

typedef struct SourceLoop {
    unsigned index;
    SourceFile *file;
    struct SourceLoop *parent;
    const IrLoop *written;  /* the first copy; a template's pattern */
    GPtrArray *copies;      /* of IrLoop: those that can run, one for each function */
    const IrLoop *weakest;  /* the copy with the weakest verdict, or else the pattern */
    const Verdict *verdict; /* reduced, as the next is: see reduced.h */
    const Verdict *working; /* of the weakest copy: see study_working_verdict */
    JoinStatus join;
    const RunRegion *region; /* if measured or stale */
    double visits, seconds;  /* over the whole run, if it is probed */
    unsigned threads;        /* that shared it in one process of the run */
    bool is_violated;        /* the run contradicts an assumption */
    bool is_left_out;        /* by --without */
    const char *shape;       /* from --shape, or NULL */
    AnnotationLoop *annotation;
} SourceLoop;

struct SourceFile {
    const char *path;
    GPtrArray *loops; /* of SourceLoop, in source order */
    bool is_measured; /* the run has some loop of it */
    AnnotationFile *annotation;
};

/* What is planned for, where that is not the run itself; see plan/workload.h. */
typedef struct {
    double steps;                /* of the time loop; 0 leaves them as they are */
    double scale;                /* of all arrays */
    const char *phase;           /* the function whose calls alone count, or NULL */
    const SourceLoop *time_loop; /* these two once a plan has found them */
    double run_steps;
} Workload;

typedef struct {
    const Program *program;
    bool is_partial; /* the loops of some of its units are left out */
    const Host *host;
    const Device *device;
    const Run *run;         /* or NULL */
    double probe_seconds;   /* what measuring added to its time */
    unsigned threads, jobs; /* as in Options */
    Workload workload;
    TrafficMethod traffic;
    char *const *parameters; /* those that `counter` was given, or NULL */
    Mca *mca;                /* or NULL */
    Annotations *model;
    Tracer *tracer;
    const Compiler *compiler;
    Counter *counter;
    GPtrArray *files; /* of SourceFile: those with loops or errors, and those that were named */
    GPtrArray *loops; /* of SourceLoop */

    const char *cache; /* the folder that keeps results, or NULL */
    Judge *judge;
    Proofs *proofs;   /* from study_judge on */
    GPtrArray *focus; /* of IrFunction: the only ones that the plan is for; or NULL */
    bool has_failed;  /* the analysis of some function has */

    /* Private from here on. */
    Facts *facts; /* with a cache */
    bool wants_all_reasons;
    GPtrArray *results; /* of GBytes, which hold the texts of reduced verdicts */
    GHashTable *files_by_path, *loops_by_place, *loops_by_copy, *verdicts, *working_verdicts,
        *site_files;
} Study;

/* Gathers the loops of these units and of the headers that they include. The program and the model
 * must outlive the study. */
Study *study_new(const Program *program, const GPtrArray *units, Annotations *model);
void study_free(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_free)

/* judging.c: gives every loop its `weakest` copy and its `verdict`. */
void study_judge(Study *study);

/* focus.c: gives a large library its `focus`, once it is counted. That includes the functions of
 * these SourceLoops. */
void study_choose_focus(Study *study, const GPtrArray *wanted);

/* Tells the user that the analysis of a function has crashed. */
void study_note_failure(Study *study, const IrFunction *function);

/* The file with this absolute path, which is added if it is new. */
SourceFile *study_file(Study *study, const char *path);

/* The same, with its checksum. */
SourceFile *study_add_file(Study *study, const IrFile *source);

/* What a copy stands for; NULL for a loop that was not gathered, or for NULL. */
SourceLoop *study_loop(Study *study, const IrLoop *copy);

/* The reduced verdict on one copy, as a VerdictOf whose `data` is the study. */
const Verdict *study_verdict(const IrLoop *copy, void *data);

/* The reduced verdict that a patch goes by: see working.h. */
const Verdict *study_working_verdict(Study *study, const IrLoop *copy);

/* The same in full, for a kernel. */
const Verdict *study_proof(Study *study, const IrLoop *copy);

/* The reduced one as a VerdictOf, but NULL if the run has violated one of the loop's assumptions.
 */
const Verdict *study_standing_verdict(const IrLoop *copy, void *data);

/* Whether a loop can run, and is measured or small enough for its counts to be worth their cost. */
bool study_may_count(const SourceLoop *loop);

/* Whether a loop could be a kernel, perhaps after a small fix. */
bool study_may_offload(const SourceLoop *loop);

/* Whether a loop is serial only for its scratch arrays, and never looks at its counter, as the
 * repeats of a benchmark do. Those arrays are then its result, and it has no work to share out. */
bool study_redoes_work(const Study *study, const SourceLoop *loop, const TraceLoop *traced);

/* Whether a loop is written to run on a device already. */
bool study_is_on_device(const SourceLoop *loop);

/* Whether the run has a loop's visits, and not only a count of its iterations. */
bool study_is_probed(const SourceLoop *loop);

/* How long the run would have taken without probes; 0 if there is none. */
double study_run_seconds(const Study *study);

/* Whether the plan is for something else than the run. */
bool study_has_workload(const Study *study);

/* How many host cores share a loop in the baseline. */
unsigned study_threads(const Study *study, const SourceLoop *loop);

/* One entry on the host, with the methods that the user chose. */
HostEstimate study_host_estimate(const Study *study, const Counts *counts, unsigned threads);

#endif
