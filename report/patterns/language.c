#include "report/patterns/language.h"

#include "report/patterns/resources.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_FILE_BYTES = 1 << 20 };

typedef struct {
    Scanner scanner;
    Pattern *pattern;
} Reader;

static void pattern_free(gpointer data) {
    Pattern *pattern = data;
    g_ptr_array_unref(pattern->conditions);
    g_array_unref(pattern->sends);
    g_array_unref(pattern->phrases);
    g_ptr_array_unref(pattern->owned);
    g_free(pattern);
}

/* Takes so many bytes of the line. */
static const char *take_text(Reader *r, size_t length) {
    g_autofree char *raw = g_strndup(r->scanner.at, length);
    char *text = g_utf8_validate(raw, -1, NULL)
                     ? g_strdup(raw)
                     : g_convert(raw, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    g_ptr_array_add(r->scanner.owned, text);
    r->scanner.at += length;
    return text;
}

static const char *take_rest(Reader *r) {
    r->scanner.at += strspn(r->scanner.at, " \t");
    if (!*r->scanner.at)
        scanner_fail(&r->scanner, "a text is missing at the end");
    return take_text(r, strlen(r->scanner.at));
}

static Range read_range(Scanner *scanner) {
    Range range = {.slot = scanner_declare(scanner)};
    scanner_expect(scanner, "in");
    range.first = formula_read(scanner);
    scanner_expect(scanner, "..");
    range.last = formula_read(scanner);
    return range;
}

static void read_ranks(Reader *r) {
    Pattern *pattern = r->pattern;
    if (pattern->dimensions)
        scanner_fail(&r->scanner, "a pattern has one `ranks` line");
    do {
        if (pattern->dimensions == MOST_DIMENSIONS) {
            scanner_fail(&r->scanner, "a rank may have %d coordinates", MOST_DIMENSIONS);
            return;
        }
        pattern->coordinates[pattern->dimensions] = scanner_declare(&r->scanner);
        scanner_expect(&r->scanner, "<");
        pattern->sides[pattern->dimensions++] = scanner_declare(&r->scanner);
    } while (scanner_takes(&r->scanner, ","));
}

static void read_choice(Reader *r) {
    if (r->pattern->choice_count == MOST_LOOPS)
        scanner_fail(&r->scanner, "a pattern may have %d `choose` lines", MOST_LOOPS);
    else
        r->pattern->choices[r->pattern->choice_count++] = read_range(&r->scanner);
}

static void read_condition(Reader *r) {
    g_ptr_array_add(r->pattern->conditions, (gpointer)formula_read(&r->scanner));
}

/* The target comes first but uses the names of the loops, so it is read last. */
static void read_send(Reader *r) {
    Scanner *scanner = &r->scanner;
    SendRule rule = {.loop_count = 0};
    const guint outer_names = scanner->names->len;
    scanner_expect(scanner, "(");
    const char *target = scanner->at;
    for (int depth = 1; depth && *scanner->at; scanner->at++)
        depth += (*scanner->at == '(') - (*scanner->at == ')');
    while (scanner_takes(scanner, "for"))
        if (rule.loop_count < MOST_LOOPS)
            rule.loops[rule.loop_count++] = read_range(scanner);
        else
            scanner_fail(scanner, "a line may have %d loops", MOST_LOOPS);
    rule.condition = scanner_takes(scanner, "if") ? formula_read(scanner) : NULL;
    rule.step = scanner_takes(scanner, "step") ? formula_read(scanner) : NULL;
    const char *rest = scanner->at;
    scanner->at = target;
    for (unsigned d = 0; d < r->pattern->dimensions; d++) {
        rule.to[d] = formula_read(scanner);
        const bool is_last = d + 1 == r->pattern->dimensions;
        if (scanner_takes(scanner, is_last ? "," : ")"))
            scanner_fail(scanner, "a rank of this pattern has %u coordinate%s",
                         r->pattern->dimensions, r->pattern->dimensions > 1 ? "s" : "");
        scanner_expect(scanner, is_last ? ")" : ",");
    }
    scanner->at = rest;
    g_ptr_array_set_size(scanner->names, (gint)outer_names);
    g_array_append_val(r->pattern->sends, rule);
}

static void read_about(Reader *r) {
    Scanner *scanner = &r->scanner;
    Phrase phrase = {.begins_clause = true};
    if (scanner_takes(scanner, "if")) {
        phrase.condition = formula_read(scanner);
        scanner_expect(scanner, ":");
    }
    for (scanner->at += strspn(scanner->at, " \t"); *scanner->at; phrase.begins_clause = false) {
        phrase.text = *scanner->at == '{' ? NULL : take_text(r, strcspn(scanner->at, "{"));
        if (!phrase.text) {
            scanner_expect(scanner, "{");
            phrase.number = formula_read(scanner);
            scanner_expect(scanner, "}");
        }
        g_array_append_val(r->pattern->phrases, phrase);
    }
}

static void read_replacement(Reader *r) {
    r->pattern->replacement = take_rest(r);
}

static void read_halo(Reader *r) {
    r->pattern->is_halo = true;
}

static void read_uneven(Reader *r) {
    r->pattern->is_uneven = true;
}

/* A pattern's lines are read in this order, so that each finds its names declared. */
static const struct {
    const char *word;
    void (*read)(Reader *);
} LINES[] = {{"ranks", read_ranks},     {"choose", read_choice}, {"send", read_send},
             {"where", read_condition}, {"about", read_about},   {"replace", read_replacement},
             {"halo", read_halo},       {"uneven", read_uneven}};

static bool starts_with(const char *line, const char *word) {
    return scanner_takes(&(Scanner){.at = line}, word);
}

static void read_line(Reader *r, const char *line, size_t kind) {
    r->scanner.at = line;
    r->scanner.depth = 0;
    if (!scanner_takes(&r->scanner, LINES[kind].word))
        return;
    r->scanner.hidden = 0;
    for (unsigned d = 0; LINES[kind].read != read_send && d < r->pattern->dimensions; d++)
        r->scanner.hidden |= 1U << r->pattern->coordinates[d];
    LINES[kind].read(r);
    r->scanner.at += strspn(r->scanner.at, " \t");
    if (*r->scanner.at)
        scanner_fail(&r->scanner, "`%.20s` is not understood", r->scanner.at);
}

static bool is_known(const char *line) {
    for (size_t kind = 0; kind < G_N_ELEMENTS(LINES); kind++)
        if (starts_with(line, LINES[kind].word))
            return true;
    return !*line;
}

/* Of `count` lines, from its heading on. Returns the index of the line that has a problem, if one
 * has. */
static size_t read_pattern(Reader *r, char *const *lines, size_t count) {
    r->scanner.at = lines[0];
    scanner_expect(&r->scanner, "pattern");
    r->pattern->name = take_rest(r);
    for (size_t l = 1; l < count && !r->scanner.problem; l++)
        if (!is_known(lines[l])) {
            scanner_fail(&r->scanner,
                         "`%.*s` is none of pattern, ranks, choose, where, send, about, replace, "
                         "halo and uneven",
                         (int)MIN(strcspn(lines[l], " \t"), 20), lines[l]);
            return l;
        }
    for (size_t kind = 0; kind < G_N_ELEMENTS(LINES) && !r->scanner.problem; kind++) {
        for (size_t l = 1; l < count; l++) {
            read_line(r, lines[l], kind);
            if (r->scanner.problem)
                return l;
        }
        if (!r->pattern->dimensions || (LINES[kind].read == read_send && !r->pattern->sends->len))
            scanner_fail(&r->scanner, "%s has no `%s` line", r->pattern->name, LINES[kind].word);
    }
    return 0;
}

static bool read_file(GPtrArray *patterns, const char *path, const char *text, GError **error) {
    g_auto(GStrv) lines = g_regex_split_simple(
        "\\r\\n?|\\n", text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), G_REGEX_RAW, 0);
    size_t first = 0;
    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, "#")] = 0;
        g_strstrip(*line);
    }
    while (lines[first] && !*lines[first])
        first++;
    if (!lines[first])
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s has no pattern", path);
    for (size_t end = first + 1; lines[first]; first = end++) {
        while (lines[end] && !starts_with(lines[end], "pattern"))
            end++;
        Pattern *pattern = g_new(Pattern, 1);
        *pattern = (Pattern){.conditions = g_ptr_array_new(),
                             g_array_new(false, false, sizeof(SendRule)),
                             g_array_new(false, false, sizeof(Phrase)),
                             g_ptr_array_new_with_free_func(g_free)};
        g_ptr_array_add(patterns, pattern);
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        static const char *const traits[TRAIT_COUNT] = {"SIZES", "KINDS", "SWAPS", "RINGS"};
        for (unsigned t = 0; t < TRAIT_COUNT; t++)
            g_ptr_array_add(names, g_strdup(traits[t]));
        Reader reader = {{.names = names, pattern->owned}, pattern};
        const size_t line = first + read_pattern(&reader, lines + first, end - first) + 1;
        g_autofree char *problem = reader.scanner.problem;
        if (problem) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s:%zu: %s", path, line,
                        problem);
            return false;
        }
        if (!lines[end])
            return true;
    }
    return false;
}

static bool load_file(GPtrArray *patterns, const char *path, GError **error) {
    g_autofree char *text = NULL;
    gsize size = 0;
    GStatBuf status;
    const bool is_plain = g_stat(path, &status) != 0 ||
                          (!S_ISCHR(status.st_mode) && status.st_size <= MOST_FILE_BYTES);
    if (is_plain && !g_file_get_contents(path, &text, &size, error))
        return false;
    if (is_plain && strlen(text) == size)
        return read_file(patterns, path, text, error);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s is no text in UTF-8 or Latin-1 of up to 1 MiB", path);
    return false;
}

GPtrArray *patterns_load(char *const *paths, GError **error) {
    const char *const built_in[] = {RESOURCE_PIPELINES_PATTERN, RESOURCE_COLLECTIVES_PATTERN,
                                    RESOURCE_HALOS_PATTERN, RESOURCE_UNORDERED_PATTERN};
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(pattern_free);
    for (; paths && *paths; paths++)
        if (!load_file(patterns, *paths, error))
            return NULL;
    for (size_t b = 0; b < G_N_ELEMENTS(built_in); b++)
        if (!read_file(patterns, "a built-in file", built_in[b], error))
            return NULL;
    return g_steal_pointer(&patterns);
}

char *pattern_describe(const Pattern *pattern, const int64_t *variables) {
    GString *text = g_string_new(NULL);
    for (guint p = 0; p < pattern->phrases->len; p++) {
        const Phrase *phrase = &g_array_index(pattern->phrases, Phrase, p);
        if (!formula_holds(phrase->condition, variables))
            continue;
        g_string_append(text, phrase->begins_clause && text->len ? ", " : "");
        const int64_t number = phrase->text ? NO_VALUE : formula_value(phrase->number, variables);
        if (number == NO_VALUE)
            g_string_append(text, phrase->text ? phrase->text : "?");
        else
            g_string_append_printf(text, "%" PRId64, number);
    }
    return g_string_free(text->len ? text : g_string_append(text, pattern->name), false);
}
