#include "candidate/emit/support.h"

#include "analysis/ir/gap.h"
#include "analysis/ir/token.h"
#include "candidate/emit/directive.h"
#include "candidate/emit/resources.h"

#include <string.h>

static const char OPENING[] = "/* What the offloaded loops of this program need at run time. "
                              "Offload Scout wrote this file, and\n"
                              " * it is part of the program now: change it as you like. */\n"
                              "#ifndef OSS_DEVICE_H\n"
                              "#define OSS_DEVICE_H\n"
                              "#pragma GCC system_header\n";

/* The first and the last code in one file that needs the header. */
typedef struct {
    const IrFunction *function;
    IrSpan span;
} User;

GArray *support_users_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(User));
}

void support_need_at(Emitter *emitter, const IrUnit *unit, const IrSpan *span, unsigned parts) {
    emitter->support_parts |= parts | (parts & SUPPORT_LAUNCH ? SUPPORT_TABLE : 0);
    for (guint u = 0; u < emitter->support_users->len; u++) {
        IrSpan *all = &g_array_index(emitter->support_users, User, u).span;
        if (strcmp(all->file->path, span->file->path) != 0)
            continue;
        all->begin = MIN(all->begin, span->begin);
        all->end = MAX(all->end, span->end);
        return;
    }
    g_array_append_vals(emitter->support_users, &(User){unit->functions[0], *span}, 1);
}

void support_need(Emitter *emitter, const IrFunction *function, unsigned parts) {
    support_need_at(emitter, function->unit, &function->span, parts);
}

const char *support_use(Emitter *emitter, const char *verb, const Item *item) {
    return TEXT(emitter, "OSS_%s(%s)", verb, directive_section(emitter, item));
}

const char *support_call(Emitter *emitter, const char *head, const GPtrArray *texts,
                         const char *margin, const char *indent) {
    const size_t room = (size_t)MAX(COLUMNS - 4 - (int)strlen(indent), LEAST_COLUMNS);
    g_autoptr(GString) text = g_string_new(head);
    size_t start = 0;
    for (guint t = 0; t < texts->len; t++) {
        const bool breaks = text->len - start + 2 + strlen(texts->pdata[t]) > room && t;
        g_string_append(text, !t ? "(" : breaks ? ",\n" : ", ");
        start = breaks ? text->len : start;
        g_string_append_printf(text, "%s%s", breaks ? margin : "", (const char *)texts->pdata[t]);
    }
    return TEXT(emitter, "%s)", text->str);
}

/* Whether every build that has some of the code also has what is at an offset, and at file scope.
 */
static bool serves(const Outline *outline, uint32_t offset, const IrSpan *code) {
    const Branch *branch = outline_branch_at(outline, offset);
    return branch_holds(branch, outline_branch_at(outline, code->begin)) &&
           branch_holds(branch, outline_branch_at(outline, code->end - 1)) &&
           span_is_outside_braces(&(IrSpan){.file = code->file, .begin = offset, .end = offset});
}

/* After the last #include above the code that serves it; else ahead of all code. */
static void write_include(Emitter *emitter, const User *user, const char *text) {
    const IrFile *file = user->span.file;
    const Outline *outline = sources_outline(emitter->sources, user->function, file);
    for (unsigned l = outline_index(outline, user->span.begin); l-- > 0;) {
        const Line *line = OUTLINE_LINE(outline, l);
        if (token_is(file->text, line->keyword, "include") &&
            serves(outline, line->begin, &user->span)) {
            edits_below(emitter->edits, file, line->end, "", 0, text);
            return;
        }
    }
    const uint32_t first = token_next_code(file->text, file->size, 0).begin;
    edits_above(emitter->edits, file,
                serves(outline, first, &user->span)
                    ? first
                    : token_next(file->text, file->size, text_line_start(file, 0)).begin,
                "", 0, TEXT(emitter, "%s\n", text));
}

static const char *header_text(Emitter *emitter) {
    const bool is_unified = emitter->legality->study->device->is_unified;
    const unsigned present = emitter->dialect->language
                                 ? SUPPORT_PRESENT | SUPPORT_TABLE | SUPPORT_RANKS
                                 : 0,
                   spares = is_unified || present ? 0 : SUPPORT_SPARES;
    const struct {
        unsigned needs;
        const char *text;
    } parts[] = {{~0U, OPENING},
                 {SUPPORT_SECTIONS | SUPPORT_TABLE | SUPPORT_LISTS | present, RESOURCE_SECTIONS_H},
                 {present, RESOURCE_PRESENT_H},
                 {SUPPORT_VIEWS, RESOURCE_VIEWS_H},
                 {is_unified ? 0 : SUPPORT_LAUNCH | spares, emitter->dialect->mirrors},
                 {spares, RESOURCE_SPARES_H},
                 {is_unified ? 0 : SUPPORT_TABLE, emitter->dialect->copies},
                 {is_unified ? SUPPORT_TABLE : 0, RESOURCE_COPIES_UNIFIED_H},
                 {SUPPORT_TABLE, RESOURCE_TABLE_H},
                 {SUPPORT_LISTS, RESOURCE_LISTS_H},
                 {SUPPORT_LAUNCH, RESOURCE_NOTED_H},
                 {SUPPORT_LAUNCH, RESOURCE_PARTS_H},

                 {SUPPORT_LAUNCH, RESOURCE_LAYOUT_H},
                 {is_unified ? 0 : SUPPORT_LAUNCH, RESOURCE_LAUNCH_H},
                 {is_unified ? SUPPORT_LAUNCH : 0, RESOURCE_LAUNCH_UNIFIED_H},
                 {SUPPORT_ASSERTIONS, RESOURCE_ASSERTIONS_H},
                 {SUPPORT_RANKS, emitter->dialect->ranks},
                 {SUPPORT_RANKS, RESOURCE_RANKS_H}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t p = 0; p < G_N_ELEMENTS(parts); p++)
        if (parts[p].needs & emitter->support_parts && *parts[p].text)
            g_string_append_printf(text, "%s\n", parts[p].text);
    return TEXT(emitter, "%s#endif\n", text->str);
}

const char *support_add_file(Emitter *emitter, GArray *files, const char *folder, const char *stem,
                             const char *extension, const char *text) {
    for (unsigned number = 1;; number++) {
        const char *name = number > 1 ? TEXT(emitter, "%s%u%s", stem, number, extension)
                                      : TEXT(emitter, "%s%s", stem, extension);
        const NewFile file = {TEXT(emitter, "%s/%s", folder, name), text};
        g_autofree char *present = NULL;
        for (guint f = 0; f < files->len; f++)
            if (strcmp(g_array_index(files, NewFile, f).path, file.path) == 0)
                present = g_strdup(g_array_index(files, NewFile, f).text);
        if (!present && !g_file_test(file.path, G_FILE_TEST_EXISTS)) {
            g_array_append_val(files, file);
            return name;
        }
        if ((present || g_file_get_contents(file.path, &present, NULL, NULL)) &&
            strcmp(present, text) == 0)
            return name;
    }
}

const char *support_header_in(Emitter *emitter, const char *folder, GArray *files) {
    return support_add_file(emitter, files, folder, "oss_device", ".h", header_text(emitter));
}

/* Where the first function of a function's file begins. */
static uint32_t first_function(const IrFunction *function) {
    uint32_t begin = function->span.begin;
    for (unsigned f = 0; f < function->unit->function_count; f++)
        if (function->unit->functions[f]->span.file == function->span.file)
            begin = MIN(begin, function->unit->functions[f]->span.begin);
    return begin;
}

void support_write_line(Emitter *emitter, const IrFunction *function, const char *line) {
    if (!strstr(function->span.file->text, line))
        write_include(emitter,
                      &(User){function,
                              {.file = function->span.file,
                               .begin = first_function(function),
                               .end = function->span.end}},
                      line);
}

void support_write(Emitter *emitter, GArray *files) {
    for (guint u = 0; u < emitter->support_users->len; u++) {
        const User *user = &g_array_index(emitter->support_users, User, u);
        g_autofree char *folder = g_path_get_dirname(user->span.file->path);
        const char *line =
            TEXT(emitter, "#include \"%s\"\n", support_header_in(emitter, folder, files));
        if (!strstr(user->span.file->text, line))
            write_include(emitter, user, line);
    }
}
