/* osscand's command line. */
#ifndef OSS_CANDIDATE_OPTIONS_H
#define OSS_CANDIDATE_OPTIONS_H

#include "candidate/model/model.h"
#include "report/annotations/views.h"

typedef enum { TASK_ANALYSE, TASK_RENDER, TASK_SERVE, TASK_VERSION } Task;

typedef struct {
    char *file;
    unsigned line, column; /* the second is 0 if not given */
} Place;

typedef struct {
    GStrv files, compiler_flags, parameters, models; /* each may be NULL */
    char *build, *output, *profile, *host, *device, *cache;
    Place explained;
    GArray *loops;                 /* of Place: those of --loop, or NULL */
    GArray *left_out;              /* the same for --without */
    GArray *shaped;                /* and for --shape, */
    GStrv shapes;                  /* with what it gives for each */
    const char *patch;             /* a dialect's word, or NULL */
    const char *memory, *compiler; /* as given, or NULL */
    bool prints_diff;
    unsigned jobs;
    unsigned threads; /* of the host's baseline; 0 leaves it to the directives */
    unsigned steps;   /* of the job; 0 if not given */
    double scale;     /* of its data */
    char *phase;
    TrafficMethod traffic;
    gboolean uses_mca, refuses_cache, shows_full_command;
    Task task;
    View *format;
    ViewOptions view;
} Options;

/* Whether the view shows a patch: that of the plan, or of the loops that are named. */
bool options_need_patch(const Options *options);

/* Returns NULL, with an error, for wrong usage. --help is printed here, and ends the program. */
Options *options_parse(int argc, char **argv, GError **error);
void options_free(Options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, options_free)

#endif
