/* Finds a source loop in the compiler's assembly by its line marks, and hands it to llvm-mca. How
 * far it was unrolled and vectorised is the ratio of the flops in the two. */
#include "candidate/model/mca.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The instructions between a label and a jump back to it, with no other such loop among them. */
typedef struct {
    char *text;
    const char *file; /* the base name and line of that jump */
    unsigned line;
    double flops;
} CompiledLoop;

struct Mca {
    const GPtrArray *commands;
    GHashTable *units;  /* GArray of CompiledLoop, by IrUnit */
    GHashTable *cycles; /* double, by IrLoop */
    GError *error;
};

Mca *mca_new(const GPtrArray *commands) {
    Mca *mca = g_new(Mca, 1);
    *mca = (Mca){commands, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                 g_hash_table_new_full(NULL, NULL, NULL, g_free), NULL};
    return mca;
}

void mca_free(Mca *mca) {
    if (!mca)
        return;
    g_hash_table_unref(mca->units);
    g_hash_table_unref(mca->cycles);
    g_clear_error(&mca->error);
    g_free(mca);
}

const GError *mca_error(const Mca *mca) {
    return mca->error;
}

static void add_words(Mca *mca, GStrvBuilder *words, const char *variable, const char *otherwise) {
    const char *text = g_getenv(variable);
    g_auto(GStrv) split = NULL;
    if (!mca->error &&
        g_shell_parse_argv(text && *text ? text : otherwise, NULL, &split, &mca->error))
        g_strv_builder_addv(words, (const char **)split);
}

/* The command's output, or NULL. */
static char *run(Mca *mca, const char *directory, GStrvBuilder *builder) {
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *output = NULL, *messages = NULL;
    int status = 0;
    if (mca->error || !g_spawn_sync(directory, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                                    &output, &messages, &status, &mca->error))
        return NULL;
    if (status == 0)
        return g_steal_pointer(&output);
    g_set_error(&mca->error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "%s failed: %.400s", words[0],
                g_strchomp(messages));
    return NULL;
}

/* For x86-64 and AArch64. */
static double instruction_flops(const char *line) {
    static GRegex *arithmetic;
    if (!arithmetic)
        arithmetic =
            g_regex_new("^(?:v?(?:add|sub|mul|div)|(vfn?m(?:add|sub)\\d+))([ps])([ds])\\s"
                        "|^f(?:add|sub|n?mul|div|(ml[as]|n?madd|n?msub))(?:\\s+v\\d+\\.(\\d))?\\b",
                        0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(arithmetic, line, 0, &match))
        return 0;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    guint count = g_strv_length(parts);
    if (line[0] == 'f')
        return (count > 4 && *parts[4] ? 2 : 1) * (count > 5 ? *parts[5] - '0' : 1);
    double bytes = strstr(line, "%zmm") ? 64 : strstr(line, "%ymm") ? 32 : 16;
    return (*parts[1] ? 2 : 1) * (*parts[2] == 's' ? 1 : bytes / (*parts[3] == 'd' ? 8 : 4));
}

static CompiledLoop cut_loop(char **first, char **last, const char *file, unsigned line) {
    CompiledLoop loop = {.file = file, .line = line};
    GString *text = g_string_new(NULL);
    for (char **at = first; at <= last; at++)
        if (g_ascii_isalpha(**at)) {
            g_string_append_printf(text, "%s\n", *at);
            loop.flops += instruction_flops(*at);
        }
    loop.text = g_string_free(text, FALSE);
    return loop;
}

static const char *marked_file(char *line) {
    char *end = strrchr(line, '"');
    *end = '\0';
    char *name = strrchr(line, '"'), *slash = name ? strrchr(name, '/') : NULL;
    return g_intern_string(slash ? slash + 1 : name ? name + 1 : "");
}

static void find_loops(const char *assembly, GArray *loops) {
    g_auto(GStrv) lines = g_strsplit(assembly, "\n", -1);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal),
                          files = g_hash_table_new(NULL, NULL);
    gulong file = 0, line = 0;
    for (char **at = lines; *at; at++) {
        char *text = g_strstrip(*at), *end = NULL;
        if (g_str_has_prefix(text, ".file") && strchr(text, '"')) {
            gulong number = strtoul(text + strlen(".file"), NULL, 10);
            g_hash_table_insert(files, GSIZE_TO_POINTER(number), (gpointer)marked_file(text));
        } else if (g_str_has_prefix(text, ".loc") && g_ascii_isspace(text[4])) {
            file = strtoul(text + strlen(".loc"), &end, 10);
            line = strtoul(end, NULL, 10);
        } else if (g_str_has_prefix(text, ".L") && (end = strchr(text, ':'))) {
            *end = '\0';
            g_hash_table_insert(labels, text, at);
        } else if (g_ascii_isalpha(*text) && (end = strstr(text, ".L")) &&
                   g_hash_table_contains(labels, end)) {
            CompiledLoop loop =
                cut_loop(g_hash_table_lookup(labels, end), at,
                         g_hash_table_lookup(files, GSIZE_TO_POINTER(file)), (unsigned)line);
            g_array_append_val(loops, loop);
            g_hash_table_remove_all(labels);
        }
    }
}

static void compiled_loop_clear(void *loop) {
    g_free(((CompiledLoop *)loop)->text);
}

static GArray *compile(Mca *mca, const IrUnit *unit) {
    GArray *loops = g_hash_table_lookup(mca->units, unit);
    if (loops)
        return loops;
    g_hash_table_insert(mca->units, (gpointer)unit,
                        loops = g_array_new(FALSE, FALSE, sizeof(CompiledLoop)));
    g_array_set_clear_func(loops, compiled_loop_clear);
    const Command *command = commands_find(mca->commands, unit->main_file->path);
    if (!command || unit->is_cuda)
        return loops;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(mca, words, unit->is_cxx ? "CXX" : "CC", unit->is_cxx ? "c++" : "cc");
    for (guint i = 0; i < command->flags->len; i++)
        g_strv_builder_add(words, command->flags->pdata[i]);
    add_words(mca, words, "OSS_MCA_FLAGS", "-O3 -march=native");
    g_strv_builder_addv(words, (const char *[]){"-g1", "-S", "-o", "-", command->path,
                                                command->has_openmp ? "-fopenmp" : NULL, NULL});
    g_autofree char *assembly = run(mca, command->directory, words);
    if (assembly)
        find_loops(assembly, loops);
    return loops;
}

static double analyse(Mca *mca, const CompiledLoop *loop) {
    enum { PASSES = 100 };
    const int file = mca->error ? -1 : memfd_create("loop.s", MFD_CLOEXEC);
    if (file < 0)
        return 0;
    dprintf(file, "%s", loop->text);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(mca, words, "OSS_MCA", "llvm-mca");
    g_strv_builder_addv(words, (const char *[]){"-iterations=100", path, NULL});
    g_autofree char *report = run(mca, NULL, words);
    close(file);
    const char *total = report ? strstr(report, "Total Cycles:") : NULL;
    return total ? g_ascii_strtod(total + strlen("Total Cycles:"), NULL) / PASSES : 0;
}

double mca_cycles(Mca *mca, const NestLoop *loop) {
    const IrLoop *source = loop->loop ? loop->loop->source : NULL;
    double flops = loop->operations.adds + loop->operations.multiplies + loop->operations.divides;
    if (!source || flops == 0)
        return 0;
    double *cycles = g_hash_table_lookup(mca->cycles, source);
    if (cycles)
        return *cycles;
    g_hash_table_insert(mca->cycles, (gpointer)source, cycles = g_new0(double, 1));
    GArray *loops = compile(mca, source->function->unit);
    IrSpan span = source->node->span;
    g_autofree char *name = g_path_get_basename(span.file->path);
    const CompiledLoop *widest = NULL;
    for (guint i = 0; i < loops->len; i++) {
        const CompiledLoop *compiled = &g_array_index(loops, CompiledLoop, i);
        if (g_strcmp0(compiled->file, name) == 0 && compiled->line >= span.line &&
            compiled->line <= span.end_line && compiled->flops > (widest ? widest->flops : 0))
            widest = compiled;
    }
    if (widest)
        *cycles = analyse(mca, widest) / exp2(fmax(round(log2(widest->flops / flops)), 0));
    return *cycles;
}
