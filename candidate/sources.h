/* The source files that osscand is asked about, parsed and linked. */
#ifndef OSS_CANDIDATE_SOURCES_H
#define OSS_CANDIDATE_SOURCES_H

#include "candidate/options.h"
#include "candidate/study.h"

typedef struct {
    GPtrArray *commands, *parsed; /* of Command and Parsed, in the same order */
    Program *program;
    bool has_failed; /* some input could not be read, or has errors */
} Sources;

/* Prints the problems of single files. Returns NULL, with an error, if there is nothing to read. */
Sources *sources_load(const Options *options, GError **error);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/* Adds each failure and parse error to the annotation of its file. */
void sources_annotate_errors(const Sources *sources, Study *study);

#endif
