/* Reads and checks osscand's command line. */
#include "candidate/options.h"

#include "candidate/emit/dialect.h"
#include "report/annotations/redact.h"
#include "report/words.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 100, LEAST_WIDTH = 60, MOST_WIDTH = 120 };

#define DEFAULT_ANNOTATIONS "annotations.xml"

static const char SUMMARY[] =
    "Says which loops may move to a GPU, what that would gain, and what stands in the way.\n"
    "\n"
    "  osscand port --build CMD --run CMD       measure, plan, patch and verify, in one step\n"
    "  osscand [OPTION...] FILE... [-- COMPILER FLAGS]\n"
    "  osscand [OPTION...] --profile RUN        the sources that were measured\n"
    "  osscand [OPTION...] -p BUILD_DIR [FILE...]\n"
    "  osscand render [OPTION...] FILE.xml      any view of a stored annotation file\n"
    "  osscand lsp [FILE.xml]                   a language server over one (" DEFAULT_ANNOTATIONS
    ")\n"
    "  osscand verify --build CMD --run CMD     check a port, with no GPU or on one\n"
    "  osscand calibrate [-o FILE]              measure this host";

static const char EXAMPLES[] =
    "Examples:\n"
    "  osscand heat.c                           rank the loops from the source alone\n"
    "  osscand heat.c --param n=4096            give a size that the source does not\n"
    "  osscand --profile run1                   use the times and sizes of `ossprof run`\n"
    "  osscand heat.c --explain heat.c:14       tell one loop's whole story\n"
    "  osscand heat.c --patch omp | patch -p1   put in the directives\n"
    "  osscand -p build --format xml -o a.xml   annotate a whole build\n"
    "  osscand render a.xml --format html -o a.html\n";

/* The options that are checked after GLib has split them. */
typedef struct {
    char *format, *sort, *top, *jobs, *threads, *explain, *traffic, *patch, *memory, *compiler,
        *steps, *scale;
    GStrv loops, left_out, shapes;
    gboolean version, omits_source;
} Raw;

static bool choose(const char *option, const char *word, const char *const *words, unsigned *index,
                   GError **error) {
    for (*index = 0; words[*index]; ++*index)
        if (!word || g_ascii_strcasecmp(word, words[*index]) == 0)
            return true;
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    const char *closest = words_closest(word, words);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s takes one of %s, not '%s'%s%s%s", option, list, word,
                closest ? ". Did you mean " : "", closest ? closest : "", closest ? "?" : "");
    return false;
}

static bool read_count(const char *option, const char *text, unsigned *count, GError **error) {
    guint64 value = 0;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &value, NULL)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "%s takes a whole number from 1 up, not '%s'", option, text);
        return false;
    }
    *count = (unsigned)value;
    return true;
}

static bool fail(GError **error, const char *message) {
    g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, message);
    return false;
}

/* FILE:LINE, or FILE:LINE:COLUMN as a compiler prints it. */
static bool read_place(const char *option, const char *text, Place *place, GError **error) {
    g_autoptr(GRegex) form = g_regex_new("^(.+?):([0-9]+)(?::([0-9]+))?:?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "%s takes FILE:LINE, such as heat.c:14, not '%s'", option, text);
        return false;
    }
    g_autofree char *line = g_match_info_fetch(match, 2);
    g_autofree char *what = g_strconcat("the line of ", option, NULL);
    g_autofree char *column = g_match_info_fetch(match, 3);
    place->column = column ? (unsigned)g_ascii_strtoull(column, NULL, 10) : 0;
    place->file = g_match_info_fetch(match, 1);
    return read_count(what, line, &place->line, error);
}

static void place_clear(gpointer place) {
    g_free(((Place *)place)->file);
}

/* `*places` stays NULL if there are none. */
static bool read_places(const char *option, GStrv texts, GArray **places, GError **error) {
    if (!texts)
        return true;
    *places = g_array_new(FALSE, TRUE, sizeof(Place));
    g_array_set_clear_func(*places, place_clear);
    g_array_set_size(*places, g_strv_length(texts));
    for (guint t = 0; texts[t]; t++)
        if (!read_place(option, texts[t], &g_array_index(*places, Place, t), error))
            return false;
    return true;
}

static bool read_scale(const char *text, double *scale, GError **error) {
    char *end = NULL;
    *scale = text ? g_ascii_strtod(text, &end) : 1;
    if (!text || (*scale >= 1e-3 && *scale <= 1e6 && !end[*end == 'x']))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--scale takes a factor from 0.001 to 1000000, such as 8 or 2.5, not '%s'", text);
    return false;
}

static bool read_shapes(Options *options, GStrv texts, GError **error) {
    options->shapes = texts ? g_new0(char *, g_strv_length(texts) + 1) : NULL;
    for (guint t = 0; texts && texts[t]; t++) {
        char *shape = g_strrstr(texts[t], "=collapse=");
        if (!shape || !variant_parse(shape + 1, &(Variant){0})) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "--shape takes a loop and a shape, such as "
                        "heat.c:14=collapse=2,block=32x8, not '%s'",
                        texts[t]);
            return false;
        }
        options->shapes[t] = g_strdup(shape + 1);
        *shape = 0;
    }
    return read_places("--shape", texts, &options->shaped, error);
}

static bool read_patch(Options *options, const Raw *raw, GError **error) {
    static const char *const dialects[] = {"omp", "acc", "cuda", "hip", "opencl", NULL};
    unsigned dialect = 0;
    if (!choose("--patch", raw->patch, dialects, &dialect, error))
        return false;
    options->patch = raw->patch ? dialects[dialect] : NULL;
    options->prints_diff = raw->patch && !raw->format && !raw->explain;
    if (raw->loops && !raw->patch)
        return fail(error, "--loop chooses what to patch, so it needs --patch");
    const bool outlines = dialect_named(options->patch)->abilities.outlines;
    if (raw->shapes && !outlines)
        return fail(error, "--shape is for --patch cuda, hip and opencl");
    if (outlines && raw->memory && g_ascii_strcasecmp(raw->memory, "unified") == 0)
        return fail(
            error,
            "--memory unified is for --patch omp and acc: the others always copy their arrays");
    return read_places("--loop", raw->loops, &options->loops, error) &&
           read_shapes(options, raw->shapes, error) &&
           read_places("--without", raw->left_out, &options->left_out, error);
}

static unsigned output_width(const Options *options) {
    struct winsize window = {0};
    if (options->output || ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
        return DEFAULT_WIDTH;
    return CLAMP(window.ws_col, LEAST_WIDTH, MOST_WIDTH);
}

static bool has_colour(const Options *options) {
    const char *refusal = g_getenv("NO_COLOR");
    return !options->output && isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

/* A stored file is shown as it is, so what would change an analysis does not go with it. */
static bool check_stored(Options *options, GError **error) {
    if (options->build || options->profile || options->parameters || options->host ||
        options->device || options->threads || options->traffic || options->uses_mca ||
        options->compiler_flags || options->loops || options->left_out || options->memory ||
        options->compiler || options->models || options->steps || options->scale != 1 ||
        options->phase)
        return fail(error, "render and lsp analyse nothing, so they take no build, run, size, "
                           "machine, loop or compiler flag");
    if (!options->files && options->task == TASK_SERVE)
        options->files = g_strdupv((char *[]){DEFAULT_ANNOTATIONS, NULL});
    if (!options->files || options->files[1])
        return fail(error, "name one annotation file, as written by --format xml");
    return true;
}

static bool check(Options *options, const Raw *raw, GError **error) {
    static const char *const formats[] = {"text",  "xml",     "json", "diagnostics",
                                          "sarif", "listing", "html", NULL};
    static View *const views[] = {annotations_to_text,  annotations_to_xml,
                                  annotations_to_json,  annotations_to_diagnostics,
                                  annotations_to_sarif, annotations_to_listing,
                                  annotations_to_html};
    static const char *const sorts[] = {"saving", "intensity", "time", NULL};
    static const char *const methods[] = {"auto", "layers", "simulated", NULL};
    static const char *const memories[] = {"separate", "unified", NULL};
    static const char *const compilers[] = {"nvc", "clang", "gcc", NULL};
    unsigned format = 0, sort = 0, method = 0, memory = 0, compiler = 0;
    const bool all_threads = g_strcmp0(raw->threads, "all") == 0;
    if (!choose("--format", raw->format, formats, &format, error) ||
        !choose("--sort", raw->sort, sorts, &sort, error) ||
        !choose("--traffic", raw->traffic, methods, &method, error) ||
        !choose("--memory", raw->memory, memories, &memory, error) ||
        !choose("--compiler", raw->compiler, compilers, &compiler, error) ||
        !read_count("--top", raw->top, &options->view.top, error) ||
        !read_count("-j", raw->jobs, &options->jobs, error) ||
        !read_count("--steps", raw->steps, &options->steps, error) ||
        !read_scale(raw->scale, &options->scale, error) ||
        !read_count("--threads", all_threads ? NULL : raw->threads, &options->threads, error) ||
        (raw->explain && !read_place("--explain", raw->explain, &options->explained, error)) ||
        !read_patch(options, raw, error))
        return false;
    options->threads = all_threads ? G_MAXINT : options->threads;
    options->jobs = options->jobs ? options->jobs : g_get_num_processors();
    options->format = views[format];
    options->memory = raw->memory ? memories[memory] : NULL;
    options->compiler = raw->compiler ? compilers[compiler] : NULL;
    options->traffic = (TrafficMethod)method;
    options->view.sort = (ViewSort)sort;
    options->view.width = output_width(options);
    options->view.has_colour = has_colour(options);
    options->view.omits_source = raw->omits_source;
    options->task = raw->version ? TASK_VERSION : options->task;

    if (raw->explain && options->format != annotations_to_text)
        return fail(error, "--explain prints text, so it takes no other --format");
    if (raw->omits_source &&
        (raw->explain || raw->patch || options->format == annotations_to_listing))
        return fail(error,
                    "--explain, --patch and the listing show source, so they take no --no-source");
    if (options->task == TASK_RENDER || options->task == TASK_SERVE)
        return check_stored(options, error);
    if (raw->explain && !options->files && !options->build && !options->profile)
        options->files = g_strdupv((char *[]){options->explained.file, NULL});
    if (!options->files && !options->build && !options->profile && !raw->version)
        return fail(error,
                    "name the source files, a build folder with -p, or a run with --profile");
    return true;
}

static void explain_unknown(const GOptionEntry *entries, GStrv words, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; *entries->long_name; entries++)
        g_ptr_array_add(names, (gpointer)entries->long_name);
    g_ptr_array_add(names, NULL);
    const char *closest = NULL;
    for (; *words; words++) {
        const char *start = *words + strspn(*words, "-");
        g_autofree char *name = g_strndup(start, strcspn(start, "="));
        if (start > *words && g_str_has_suffix((*error)->message, *words))
            closest = words_closest(name, (const char *const *)names->pdata);
    }
    char *message = closest ? g_strdup_printf("%s. Did you mean --%s?", (*error)->message, closest)
                            : g_strdup_printf("%s. Compiler flags go after --", (*error)->message);
    g_free((*error)->message);
    (*error)->message = message;
}

/* Every text is taken as a file name, which GLib passes on whatever the locale. */
#define TEXT_OPTION(name, letter, where, help, argument)                                           \
    {name, letter, 0, G_OPTION_ARG_FILENAME, where, help, argument}

static bool split(Options *options, Raw *raw, GStrv *words, GError **error) {
    const GOptionEntry entries[] = {
        TEXT_OPTION("build", 'p', &options->build, "Read compile_commands.json from here",
                    "BUILD_DIR"),
        TEXT_OPTION("profile", 0, &options->profile, "Join a run's times and sizes", "RUN"),
        {"param", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->parameters,
         "Give a size; may be repeated", "[FUNCTION:]NAME=VALUE"},
        TEXT_OPTION("steps", 0, &raw->steps, "Plan for this many steps of the time loop", "N"),
        TEXT_OPTION("scale", 0, &raw->scale, "Plan for this many times the data", "FACTOR"),
        TEXT_OPTION("phase", 0, &options->phase, "Plan for the calls of one function alone",
                    "FUNCTION"),
        {"model", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->models,
         "Say in C what a library's functions do; may be repeated", "FILE"},
        TEXT_OPTION("host", 0, &options->host, "The host (this one)", "NAME|FILE"),
        TEXT_OPTION("device", 0, &options->device, "The device (" MACHINE_DEFAULT_DEVICE ")",
                    "NAME|FILE"),
        TEXT_OPTION("threads", 0, &raw->threads, "Compare with parallel loops on N host cores",
                    "N|all"),
        TEXT_OPTION("traffic", 0, &raw->traffic, "How cache traffic is found (auto)",
                    "layers|simulated"),
        {"mca", 0, 0, G_OPTION_ARG_NONE, &options->uses_mca, "Take in-core cycles from llvm-mca",
         NULL},
        TEXT_OPTION("explain", 0, &raw->explain, "Tell one loop's whole story", "FILE:LINE"),
        TEXT_OPTION("patch", 0, &raw->patch, "Print a diff that offloads the plan's loops",
                    "omp|acc|cuda|hip|opencl"),
        TEXT_OPTION("memory", 0, &raw->memory,
                    "Whether arrays are mapped (as the device file says)", "separate|unified"),
        TEXT_OPTION("compiler", 0, &raw->compiler,
                    "Whose directives to price and write (the build's, or nvc)", "nvc|clang|gcc"),
        {"loop", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw->loops,
         "Patch this loop instead; may be repeated", "FILE:LINE"},
        {"without", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw->left_out,
         "Keep this loop out of the plan and the patch; may be repeated", "FILE:LINE"},
        {"shape", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw->shapes,
         "Map this kernel to threads in this way; may be repeated", "FILE:LINE=SHAPE"},
        TEXT_OPTION("format", 0, &raw->format,
                    "text (the default), xml, json, diagnostics, sarif, listing or html", "FORMAT"),
        TEXT_OPTION("output", 'o', &options->output, "Write it to a file", "FILE"),
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &raw->omits_source,
         "Leave all source text out of the report", NULL},
        FULL_COMMAND_OPTION(&options->shows_full_command),
        TEXT_OPTION("sort", 0, &raw->sort, "The order of the rows (saving)",
                    "saving|intensity|time"),
        TEXT_OPTION("top", 0, &raw->top, "Show up to N rows", "N"),
        TEXT_OPTION("jobs", 'j', &raw->jobs, "Use N cores (all)", "N"),
        TEXT_OPTION("cache", 0, &options->cache,
                    "Keep work for the next run here (with -p, in BUILD_DIR)", "DIR"),
        {"no-cache", 0, 0, G_OPTION_ARG_NONE, &options->refuses_cache, "Neither use nor keep any",
         NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &raw->version, "Print the version", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->files, NULL, NULL},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("FILE...");
    g_option_context_set_summary(context, SUMMARY);
    g_option_context_set_description(context, EXAMPLES);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) given = g_strdupv(*words);
    if (g_option_context_parse_strv(context, words, error))
        return true;
    if (g_error_matches(*error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        explain_unknown(entries, given, error);
    return false;
}

/* Our own words, with "-j4" as two, and the compiler's from `--` on. */
static GStrv own_words(Options *options, int argc, char **argv) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (int i = 0; i < argc && !options->compiler_flags; i++) {
        if (i == 1 && (strcmp(argv[i], "render") == 0 || strcmp(argv[i], "lsp") == 0)) {
            options->task = strcmp(argv[i], "lsp") == 0 ? TASK_SERVE : TASK_RENDER;
        } else if (options->task == TASK_SERVE && strcmp(argv[i], "--stdio") == 0) {
            continue; /* some editors add it */
        } else if (strcmp(argv[i], "--") == 0) {
            options->compiler_flags = g_strdupv(argv + i + 1);
        } else if (g_str_has_prefix(argv[i], "-j") && g_ascii_isdigit(argv[i][2])) {
            g_strv_builder_add(words, "-j");
            g_strv_builder_add(words, argv[i] + 2);
        } else {
            g_strv_builder_add(words, argv[i]);
        }
    }
    return g_strv_builder_end(words);
}

Options *options_parse(int argc, char **argv, GError **error) {
    g_autoptr(Options) options = g_new0(Options, 1);
    g_auto(GStrv) words = own_words(options, argc, argv);
    Raw raw = {0};
    const bool is_right = split(options, &raw, &words, error) && check(options, &raw, error);
    char *texts[] = {raw.format,  raw.sort,  raw.top,    raw.jobs,     raw.threads, raw.explain,
                     raw.traffic, raw.patch, raw.memory, raw.compiler, raw.steps,   raw.scale};
    g_strfreev(raw.loops);
    g_strfreev(raw.shapes);
    g_strfreev(raw.left_out);
    for (unsigned t = 0; t < G_N_ELEMENTS(texts); t++)
        g_free(texts[t]);
    return is_right ? g_steal_pointer(&options) : NULL;
}

void options_free(Options *options) {
    if (!options)
        return;
    g_strfreev(options->files);
    g_strfreev(options->compiler_flags);
    g_strfreev(options->parameters);
    g_strfreev(options->models);
    g_strfreev(options->shapes);
    g_clear_pointer(&options->shaped, g_array_unref);
    g_clear_pointer(&options->loops, g_array_unref);
    g_clear_pointer(&options->left_out, g_array_unref);
    char *texts[] = {options->build,  options->output, options->profile,        options->host,
                     options->device, options->cache,  options->explained.file, options->phase};
    for (unsigned t = 0; t < G_N_ELEMENTS(texts); t++)
        g_free(texts[t]);
    g_free(options);
}

bool options_need_patch(const Options *options) {
    if (options->view.omits_source)
        return false;
    return options->patch || options->explained.file || options->format == annotations_to_xml ||
           options->format == annotations_to_json || options->format == annotations_to_html;
}
