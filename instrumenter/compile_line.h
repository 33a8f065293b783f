/* A compiler's command line, read as far as the launcher needs. */
#ifndef OSS_INSTRUMENTER_COMPILE_LINE_H
#define OSS_INSTRUMENTER_COMPILE_LINE_H

#include "analysis/frontend/frontend.h"

typedef struct {
    unsigned index;       /* among the words */
    const char *language; /* of the -x in force, or NULL */
} LineSource;

typedef struct {
    char *const *given;           /* the line as it was */
    GPtrArray *words;             /* of char *: the same, with response files read */
    unsigned compiler;            /* the index of its name, after any wrapper such as ccache */
    GArray *sources;              /* of LineSource: the C, C++ and CUDA files that it compiles */
    const char *output, *depfile; /* NULL unless named */
    bool is_nvcc, has_response_file, writes_depfile;
    bool makes_code; /* it does not only preprocess, check or answer a question */
    bool links;
    bool is_foreign; /* its target cannot run the runtime */
} CompileLine;

CompileLine *compile_line_new(char *const *argv);
void compile_line_free(CompileLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompileLine, compile_line_free)

/* How one of its sources is parsed. `include_folder` holds our own headers. */
Command *compile_line_command(const CompileLine *line, const LineSource *source,
                              const char *include_folder);

/* The text of a response file that holds these words. */
char *response_file_text(char *const *words, unsigned count);

#endif
