#include "candidate/emit/outlined/file.h"

#include "analysis/symexec/library.h"
#include "candidate/emit/outlined/callee.h"
#include "candidate/emit/outlined/code.h"
#include "candidate/emit/outlined/slice.h"
#include "candidate/emit/resources.h"
#include "candidate/emit/support.h"
#include "candidate/legality/outlining.h"
#include "rewrite/declarator.h"

#include <string.h>

static const char OPENING[] =
    "/* What the kernels of this program need. Offload Scout wrote this file, and it is part of "
    "the\n"
    " * program now: change it as you like. */\n"
    "#ifndef OSS_KERNELS_H\n#define OSS_KERNELS_H\n#pragma GCC system_header\n";

static void piece_clear(gpointer piece) {
    g_ptr_array_unref(((Piece *)piece)->own);
}

static void kernel_file_free(gpointer data) {
    KernelFile *file = data;
    g_ptr_array_unref(file->kernels);
    g_ptr_array_unref(file->stems);
    g_array_unref(file->pieces);
    g_free(file);
}

GPtrArray *kernel_files_new(void) {
    return g_ptr_array_new_with_free_func(kernel_file_free);
}

static KernelFile *file_of(Emitter *emitter, const IrUnit *unit) {
    for (guint f = 0; f < emitter->kernel_files->len; f++)
        if (((KernelFile *)emitter->kernel_files->pdata[f])->unit == unit)
            return emitter->kernel_files->pdata[f];
    KernelFile *file = g_new(KernelFile, 1);
    *file = (KernelFile){unit, g_ptr_array_new(), g_ptr_array_new(),
                         g_array_new(FALSE, FALSE, sizeof(Piece)), NULL};
    g_array_set_clear_func(file->pieces, piece_clear);
    g_ptr_array_add(emitter->kernel_files, file);
    return file;
}

void kernel_files_add(Emitter *emitter, const Kernel *kernel, const Outlined *outlined) {
    KernelFile *file = file_of(emitter, kernel->range.function->unit);
    const IrSpan *span = &kernel->range.first->span;
    const Piece piece = {file->unit,
                         span->file,
                         span->begin,
                         function_kernel(emitter, outlined),
                         function_launcher(emitter, outlined),
                         .own = g_ptr_array_new()};
    for (guint p = 0; p < outlined->parameters->len; p++)
        g_ptr_array_add(piece.own,
                        (gpointer)g_array_index(outlined->parameters, Parameter, p).name);
    g_array_append_val(file->pieces, piece);
    g_ptr_array_add(file->kernels, (gpointer)kernel);
    g_ptr_array_add(file->stems, (gpointer)outlined->stem);
}

bool kernel_files_have(const Emitter *emitter, const char *stem) {
    for (guint f = 0; f < emitter->kernel_files->len; f++)
        if (g_ptr_array_find_with_equal_func(((KernelFile *)emitter->kernel_files->pdata[f])->stems,
                                             stem, g_str_equal, NULL))
            return true;
    return false;
}

static void add_copy(Emitter *emitter, KernelFile *file, const Kernel *kernel,
                     const IrFunction *callee, const Instance *instance) {
    Piece piece = {callee->unit, callee->span.file, callee->span.begin, .name = callee->name,
                   .own = g_ptr_array_new()};
    piece.is_static = callee->span.file == callee->unit->main_file &&
                      tokens_have(callee->span.file->text, callee->span.begin,
                                  callee->body->span.begin, "static");
    g_autoptr(GPtrArray) globals = code_globals_taken(kernel, callee);
    piece.device = callee_copy(emitter, file->kernels, callee, instance, &piece.prototype);
    for (guint g = 0; g < globals->len; g++)
        g_ptr_array_add(piece.own, (gpointer)((const IrVar *)globals->pdata[g])->name);
    g_array_append_val(file->pieces, piece);
}

static bool is_called(const KernelFile *file, const IrFunction *function) {
    for (guint k = 0; k < file->kernels->len; k++) {
        const GPtrArray *callees = ((const Kernel *)file->kernels->pdata[k])->callees;
        for (guint c = 0; c < callees->len; c++) {
            const IrSpan *span = &((const IrFunction *)callees->pdata[c])->span;
            if (span->file == function->span.file && span->end == function->span.end)
                return true;
        }
    }
    return false;
}

/* A class that is copied loses the methods that only the host runs, which may need anything. */
static void drop_methods(Emitter *emitter, const KernelFile *file, const IrUnit *unit,
                         GPtrArray *edits) {
    const FileScope *scope = legality_scope(emitter->legality, unit);
    for (unsigned f = 0; unit->is_cxx && f < unit->function_count; f++) {
        const IrFunction *method = unit->functions[f];
        const IrSpan *span = &method->span;
        const ScopeEntry *class =
            method->class_name && !method->enclosing && span->file && span->file->text
                ? file_scope_around(scope, span)
                : NULL;
        if (!class || class->kind != ENTRY_TYPE || span->begin <= class->span.begin ||
            span->file->text[span->end - 1] != '}' || method->body->span.begin <= span->begin ||
            is_called(file, method))
            continue;
        if (method->is_virtual || method->pattern || method->is_pattern)
            edits_replace(
                edits, span->file, parentheses_after(span->file, span->begin).end + 1, span->end,
                TEXT(emitter, "%s;",
                     text_mentions(
                         TEXT(emitter, "%.*s",
                              (int)(method->body->span.begin -
                                    parentheses_after(span->file, span->begin).end),
                              span->file->text + parentheses_after(span->file, span->begin).end),
                         "const")
                         ? " const"
                         : ""));
        else
            edits_remove(edits, span->file, span->begin, span->end);
    }
}

/* Returns whether the file uses what views.h has. */
static bool add_callees(Emitter *emitter, KernelFile *file, GPtrArray *edits, GPtrArray *units) {
    bool has_marks = false;
    for (guint k = 0; k < file->kernels->len; k++) {
        const Kernel *kernel = file->kernels->pdata[k];
        for (guint i = 1; i < kernel->instances->len; i++)
            add_copy(emitter, file, kernel,
                     ((const Instance *)kernel->instances->pdata[i])->function,
                     kernel->instances->pdata[i]);
        for (guint c = 0; c < kernel->callees->len; c++) {
            const IrFunction *callee = kernel->callees->pdata[c];
            if (callee->is_system || callee->enclosing || !callee->span.file->text)
                continue;
            const bool is_included = slice_includes(emitter, callee->unit, callee->span.file),
                       is_copied =
                           callee_is_copied(callee) || (!is_included && !callee->class_name);
            if (!g_ptr_array_find(units, callee->unit, NULL))
                g_ptr_array_add(units, (gpointer)callee->unit);
            if (is_copied && !kernel->instances->len)
                add_copy(emitter, file, kernel, callee, NULL);
            if (is_copied)
                continue;
            callee_mark(emitter, kernel, callee, is_included ? emitter->edits : edits);
            if (is_included)
                support_need(emitter, callee, SUPPORT_VIEWS);
            has_marks = true;
        }
    }
    for (guint p = 0; p < file->pieces->len; p++)
        has_marks |=
            g_regex_match_simple("\\boss_(view|min|max)\\b",
                                 g_array_index(file->pieces, Piece, p).device, G_REGEX_RAW, 0);
    return has_marks;
}

typedef struct {
    Emitter *emitter;
    GString *lines;
} Conversions;

/* C converts the arguments of `exp` to double, where C++ would pick another function. */
static void keep_conversions(const IrNode *call, void *data) {
    const Conversions *conversions = data;
    const Program *program = conversions->emitter->legality->study->program;
    const char *names = "", *values = "";
    bool converts = false;
    if (call->kind != IR_CALL || !call->function || !library_find(program, call->function) ||
        call->function->name[0] == '_')
        return;
    for (unsigned k = 0; k < call->kid_count; k++) {
        if (!type_has_plain_name(call->kids[k]->type))
            return;
        converts |= call->kids[k]->kind != IR_LOAD && call->kids[k]->kind != IR_BINARY &&
                    call->kids[k]->kind != IR_CALL && call->kids[k]->kind != IR_UNARY;
        names = TEXT(conversions->emitter, "%s%s%c", names, k ? ", " : "", 'a' + (int)k);
        values = TEXT(conversions->emitter, "%s%s(%s)(%c)", values, k ? ", " : "",
                      call->kids[k]->type->name, 'a' + (int)k);
    }
    const char *head = TEXT(conversions->emitter, "#define %s(", call->function->name);
    if (converts && !strstr(conversions->lines->str, head))
        g_string_append_printf(conversions->lines, "%s%s) %s(%s) /* as in C */\n", head, names,
                               call->function->name, values);
}

/* The macros that let the program's own names and calls mean what they did. */
static const char *adapting_lines(Emitter *emitter, const KernelFile *file, const GPtrArray *units,
                                  GHashTable *words) {
    const KernelLanguage *language = emitter->dialect->language;
    const bool is_c_as_cxx = !file->unit->is_cxx && !emitter->dialect->abilities.has_spaces;
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(words), (GCompareFunc)strcmp);
    g_autoptr(GRegex) builtin =
        g_regex_new(TEXT(emitter, "^(%s)$", language->builtins), 0, 0, NULL);
    static const char *const spellings[][2] = {{"_Alignas", "alignas"},
                                               {"_Bool", "bool"},
                                               {"_Static_assert", "static_assert"},
                                               {"register", ""},
                                               {"restrict", "__restrict__"}};
    for (const GList *word = sorted; word; word = word->next) {
        bool is_macro = false, is_declared = false;
        for (guint u = 0; u < units->len; u++) {
            const GPtrArray *entries =
                file_scope_named(legality_scope(emitter->legality, units->pdata[u]), word->data);
            for (guint e = 0; e < entries->len; e++) {
                const EntryKind kind = ((const ScopeEntry *)entries->pdata[e])->kind;
                is_macro |= kind == ENTRY_MACRO;
                is_declared |= kind == ENTRY_TYPE || kind == ENTRY_CONSTANT;
            }
        }
        const bool is_system_type = word_in(word->data, "uchar ushort uint ulong") && !is_declared;
        if (!is_macro && !is_system_type &&
            ((!file->unit->is_cxx && word_in(word->data, language->keywords)) ||
             (is_declared && g_regex_match(builtin, word->data, 0, NULL))))
            g_string_append_printf(lines, "#define %s %s_ /* %s has that name */\n",
                                   (const char *)word->data, (const char *)word->data,
                                   emitter->dialect->abilities.name);
        for (size_t s = 0; !is_macro && s < G_N_ELEMENTS(spellings); s++)
            if (strcmp(word->data, spellings[s][0]) == 0 && (is_c_as_cxx || !*spellings[s][1]))
                g_string_append_printf(lines, "#define %s%s%s\n", spellings[s][0],
                                       *spellings[s][1] ? " " : "", spellings[s][1]);
    }
    for (guint k = 0; is_c_as_cxx && k < file->kernels->len; k++) {
        const Kernel *kernel = file->kernels->pdata[k];
        kernel_each(kernel, keep_conversions, &(Conversions){emitter, lines});
        for (guint c = 0; c < kernel->callees->len; c++)
            node_each(((const IrFunction *)kernel->callees->pdata[c])->body, keep_conversions,
                      &(Conversions){emitter, lines});
    }
    return TEXT(emitter, "%s%s", lines->len ? "\n" : "", lines->str);
}

typedef struct {
    const char *text;
    bool has_views;
} Body;

static Body body_of(Emitter *emitter, KernelFile *file, const char *folder) {
    g_autoptr(GPtrArray) edits = edits_new(), units = g_ptr_array_new();
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal),
                          done = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) text = g_string_new(NULL);
    g_ptr_array_add(units, (gpointer)file->unit);
    const bool has_views = add_callees(emitter, file, edits, units);
    emitter->support_parts |= has_views ? SUPPORT_VIEWS : 0;
    for (guint u = units->len; u-- > 0;) { /* callees before their callers */
        drop_methods(emitter, file, units->pdata[u], edits);
        slice_write(&(Slice){emitter, folder, file->pieces, edits, words, done, text},
                    units->pdata[u], u == 0);
    }
    return (Body){
        TEXT(emitter, "%s%s\n", adapting_lines(emitter, file, units, words), g_strchomp(text->str)),
        has_views};
}

/* The host's header is named last, once it is known what that holds. */
void kernel_files_write(Emitter *emitter, GArray *files) {
    const KernelLanguage *language = emitter->dialect->language;
    const GPtrArray *all = emitter->kernel_files;
    g_autofree Body *bodies = g_new(Body, all->len + 1);
    for (guint f = 0; f < all->len; f++) {
        g_autofree char *folder =
            g_path_get_dirname(((KernelFile *)all->pdata[f])->unit->main_file->path);
        bodies[f] = body_of(emitter, all->pdata[f], folder);
    }
    for (guint f = 0; f < all->len; f++) {
        KernelFile *file = all->pdata[f];
        g_autofree char *folder = g_path_get_dirname(file->unit->main_file->path),
                        *source = g_path_get_basename(file->unit->main_file->path);
        const char *header = support_add_file(emitter, files, folder, "oss_kernels", ".h",
                                              TEXT(emitter, "%s\n%s\n%s\n%s\n%s\n#endif\n", OPENING,
                                                   RESOURCE_KERNELS_H, RESOURCE_ASSERTIONS_H,
                                                   language->header[0], language->header[1]));
        const char *text =
            TEXT(emitter,
                 "/* The kernels of one source file, with copies of what they need from it. Build "
                 "this with that\n * file's -D and -I flags, and change both together. "
                 "*/\n%s#include \"%s\"\n%s%s",
                 !emitter->dialect->abilities.has_spaces && strstr(bodies[f].text, "_REDUCE(")
                     ? "#define OSS_REDUCES\n"
                     : "",
                 header,
                 bodies[f].has_views
                     ? TEXT(emitter, "#include \"%s\"\n", support_header_in(emitter, folder, files))
                     : "",
                 bodies[f].text);
        const char *dot = strrchr(source, '.');
        file->path =
            TEXT(emitter, "%s/%s", folder,
                 support_add_file(emitter, files, folder,
                                  TEXT(emitter, "%.*s_kernels",
                                       (int)(dot ? dot - source : (long)strlen(source)), source),
                                  language->extension, text));
    }
}
