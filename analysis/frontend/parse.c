/* One parse: libclang's arguments, the compiler's errors, and the unit. */
#include "analysis/frontend/cursor.h"
#include "analysis/frontend/directives.h"
#include "analysis/frontend/inputs.h"
#include "analysis/frontend/lower.h"
#include "analysis/frontend/search_path.h"
#include "analysis/frontend/source.h"
#include "common/toolkit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The files of headers/, as {path, text, size}. */
static struct CXUnsavedFile builtin_headers[] = {
#include "builtin_headers.inc"
};

const char *parse_string(Parse *parse, CXString string) {
    const char *text = clang_getCString(string);
    char *copy = arena_strdup(parse->arena, text ? text : "");
    clang_disposeString(string);
    return copy;
}

bool parse_is_omp_mark(CXDiagnostic diagnostic) {
    return strstr(cursor_intern(clang_getDiagnosticSpelling(diagnostic)), "poisoned identifier");
}

static void add_words(GPtrArray *arguments, const char *words) {
    for (char **word = g_strsplit(words, " ", 0); *word; word++)
        g_ptr_array_add(arguments, *word);
}

static bool is_cuda_root(const char *root) {
    g_autofree char *header = g_strconcat(root, "/include/cuda_runtime.h", NULL);
    return header && g_file_test(header, G_FILE_TEST_EXISTS);
}

static gpointer ask_nvcc(gpointer unused G_GNUC_UNUSED) {
    return toolkit_cuda_root();
}

/* The toolkit that the command, the environment or PATH names, or NULL. `--cuda-path=` with no
 * toolkit there asks for none. */
static char *find_cuda(const Command *command) {
    const char *named = NULL;
    for (unsigned i = 0; i < command->flags->len; i++)
        if (g_str_has_prefix(command->flags->pdata[i], "--cuda-path="))
            named = strchr(command->flags->pdata[i], '=') + 1;
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    g_autofree char *real = nvcc ? realpath(nvcc, NULL) : NULL;
    g_autofree char *beside = real ? g_canonicalize_filename("../..", real) : NULL;
    const char *roots[] = {named, g_getenv("CUDA_HOME"), g_getenv("CUDA_PATH"), beside,
                           "/usr/local/cuda"};
    for (size_t i = 0; i < (named ? 1 : G_N_ELEMENTS(roots)); i++)
        if (is_cuda_root(roots[i]))
            return g_strdup(roots[i]);
    /* Last, since running nvcc takes as long as a small parse. */
    static GOnce once = G_ONCE_INIT;
    const char *told = nvcc && !named ? g_once(&once, ask_nvcc, NULL) : NULL;
    return is_cuda_root(told) ? g_strdup(told) : NULL;
}

/* Host files may include the toolkit's headers too. Without `property`, threadIdx.x is a member. */
static void add_cuda(GPtrArray *arguments, const Command *command) {
    g_autofree char *root = find_cuda(command);
    if (root) {
        g_ptr_array_add(arguments, g_strconcat("-idirafter", root, "/include", NULL));
        g_ptr_array_add(arguments, g_strconcat("-idirafter", root, "/include/cccl", NULL));
    }
    g_ptr_array_add(arguments, "-idirafter" PARSE_BUILTIN_FOLDER "/cuda");
    if (command->language != LANGUAGE_CUDA)
        return;
    add_words(arguments, "--cuda-host-only -nocudalib");
    if (root) {
        g_ptr_array_add(arguments, g_strconcat("--cuda-path=", root, NULL));
        g_ptr_array_add(arguments, "-Dproperty(...)=");
    } else {
        add_words(arguments, "-nocudainc -include" PARSE_BUILTIN_FOLDER "/cuda/cuda_runtime.h");
    }
}

static GPtrArray *arguments_of(const Command *command) {
    static const char *const languages[] = {
        [LANGUAGE_C] = "-xc", [LANGUAGE_CXX] = "-xc++", [LANGUAGE_CUDA] = "-xcuda"};
    GPtrArray *arguments = g_ptr_array_new();
    add_words(arguments, languages[command->language]);
    add_words(arguments, "-Wno-everything -ferror-limit=0 -fno-spell-checking "
                         "-fbracket-depth=2048 -include" PARSE_BUILTIN_FOLDER "/prelude.h");
    g_ptr_array_add(arguments, "-resource-dir=" OSS_CLANG_RESOURCES);
    if (command->has_openmp)
        add_words(arguments, "-D_OPENMP=201511");
    for (unsigned i = 0; i < command->flags->len; i++) {
        const char *flag = command->flags->pdata[i];
        /* One set of flags may be given for files in both languages. */
        bool is_other_standard = g_str_has_prefix(flag, "-std=") &&
                                 (strstr(flag, "++") != NULL) == (command->language == LANGUAGE_C);
        if (!is_other_standard && !g_str_has_prefix(flag, "--cuda-path="))
            g_ptr_array_add(arguments, (gpointer)flag);
    }
    add_words(arguments, "-U_FORTIFY_SOURCE -isystem" PARSE_BUILTIN_FOLDER "/include");
    add_cuda(arguments, command);
    add_words(arguments, OSS_MPI_FLAGS);
    return arguments;
}

char *parse_setting(const Command *command) {
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
    g_autofree char *cuda = find_cuda(command);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n%s\n%s\n%d %d %d %d %d %d\n", command->directory, command->file,
                    command->path, cuda ? cuda : "", command->language, command->has_openmp,
                    command->strict_aliasing, command->wraps_signed, command->has_fast_math,
                    command->has_wide_vectors);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_string_append_printf(text, "%s\n", g_getenv(variables[i]) ? g_getenv(variables[i]) : "");
    for (unsigned i = 0; i < command->flags->len; i++)
        g_string_append_printf(text, "%s\n", (char *)command->flags->pdata[i]);
    return g_string_free(text, FALSE);
}

void parse_add_error(Parse *parse, IrSpan span, const char *message) {
    IrError error = {.span = span, .message = message};
    g_array_append_val(parse->errors, error);
    parse->unit->error_count = parse->errors->len;
}

static IrSpan place_of(Parse *parse, CXDiagnostic diagnostic) {
    CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
    return source_span(parse, clang_getRange(location, location));
}

/* An error in a system header is put where a note says that the user's code led to it. */
static void collect_errors(Parse *parse) {
    CXDiagnosticSet all = clang_getDiagnosticSetFromTU(parse->tu);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(all); i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(all, i);
        if (clang_getDiagnosticSeverity(diagnostic) < CXDiagnostic_Error ||
            parse_is_omp_mark(diagnostic))
            continue;
        IrSpan span = place_of(parse, diagnostic);
        CXDiagnosticSet notes = clang_getChildDiagnostics(diagnostic);
        for (unsigned k = 0; span.file->is_system && k < clang_getNumDiagnosticsInSet(notes); k++) {
            IrSpan noted = place_of(parse, clang_getDiagnosticInSet(notes, k));
            span = noted.file->is_system ? span : noted;
        }
        parse_add_error(parse, span, parse_string(parse, clang_getDiagnosticSpelling(diagnostic)));
    }
}

static int compare_errors(gconstpointer a, gconstpointer b) {
    const IrSpan *x = &(*(IrError *const *)a)->span, *y = &(*(IrError *const *)b)->span;
    return directive_compare_places(x, y);
}

/* Marks each function that holds an error, and gives each error its innermost function. */
static void assign_errors(Parse *parse) {
    IrUnit *unit = parse->unit;
    IrError *errors =
        arena_copy(parse->arena, parse->errors->data, parse->errors->len * sizeof(IrError));
    unit->errors = errors;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (unsigned i = 0; i < unit->error_count; i++)
        g_ptr_array_add(sorted, &errors[i]);
    g_ptr_array_sort(sorted, compare_errors);
    for (unsigned f = 0; f < unit->function_count; f++) {
        IrFunction *function = (IrFunction *)unit->functions[f];
        unsigned low = 0;
        for (unsigned high = sorted->len; low < high;) {
            unsigned middle = low + (high - low) / 2;
            if (directive_compare_places(&((IrError *)sorted->pdata[middle])->span,
                                         &function->span) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        for (; low < sorted->len; low++) {
            IrError *error = sorted->pdata[low];
            if (error->span.file != function->span.file || error->span.begin > function->span.end)
                break;
            function->has_errors = true;
            error->function = function->pattern ? function->pattern : function;
        }
    }
}

/* The attribute is on a typedef, and canonical types have lost it. */
static bool mentions_may_alias(const IrUnit *unit) {
    for (unsigned i = 0; i < unit->file_count; i++)
        if (memmem(unit->files[i]->text, unit->files[i]->size, "may_alias", strlen("may_alias")))
            return true;
    return false;
}

static bool run_clang(Parse *parse, bool is_verbose) {
    const Command *command = parse->command;
    GPtrArray *arguments = arguments_of(command);
    if (is_verbose)
        g_ptr_array_add(arguments, "-v");
    g_autofree char *file = g_strconcat(*command->file == '-' ? "./" : "", command->file, NULL);
    unsigned options = CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_KeepGoing;
    return clang_parseTranslationUnit2(clang_createIndex(0, 0), file,
                                       (const char *const *)arguments->pdata, (int)arguments->len,
                                       builtin_headers, G_N_ELEMENTS(builtin_headers), options,
                                       &parse->tu) == CXError_Success;
}

void parse_unit(const Command *command, Arena *arena, bool is_cached, Outcome *outcome) {
    if (chdir(command->directory) != 0) {
        outcome->failure = arena_printf(arena, "cannot enter %s, where it is compiled: %s",
                                        command->directory, g_strerror(errno));
        return;
    }
    Parse parse = {.command = command,
                   .arena = arena,
                   .unit = ARENA_NEW(arena, IrUnit, 1),
                   .errors = g_array_new(FALSE, FALSE, sizeof(IrError))};
    const Capture capture = is_cached ? capture_begin() : CAPTURE_NONE;
    const bool is_parsed = run_clang(&parse, capture.file >= 0);
    g_autofree char *log = capture_end(capture);
    if (!is_parsed) {
        g_ptr_array_add(command->flags, NULL);
        g_autofree char *flags = g_strjoinv(" ", (char **)command->flags->pdata);
        outcome->failure = arena_printf(arena, "clang cannot read it with these flags: %s", flags);
        return;
    }
    IrUnit *unit = parse.unit;
    sources_load(&parse);
    unit->is_cxx = command->language != LANGUAGE_C;
    unit->is_cuda = command->language == LANGUAGE_CUDA;
    unit->has_openmp = command->has_openmp;
    unit->strict_aliasing = command->strict_aliasing && !mentions_may_alias(unit);
    unit->has_fast_math = command->has_fast_math;
    unit->has_wide_vectors = command->has_wide_vectors;
    unit->wraps_signed = command->wraps_signed;
    collect_errors(&parse);
    lower_unit(&parse);
    assign_errors(&parse);
    directives_collect(&parse);
    outcome->inputs = inputs_collect(&parse, log, &outcome->input_count);
    outcome->unit = unit;
}
