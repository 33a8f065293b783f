#include "candidate/emit/outlined/unused.h"

#include "candidate/legality/outlining.h"
#include "rewrite/declarator.h"

#include <string.h>

/* By the words of the patched function, so that code which is not compiled now counts too. */
static bool is_unused(Emitter *emitter, const IrVar *var, const Declarator *own) {
    const IrSpan *whole = &var->function->span;
    g_autofree char *before = edits_text(emitter->edits, whole->file, whole->begin, own->name.begin,
                                         false),
                    *after =
                        edits_text(emitter->edits, whole->file, own->name.end, whole->end, false);
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    file_scope_words(legality_scope(emitter->legality, var->function->unit),
                     TEXT(emitter, "%s %s", before, after), words);
    return !g_hash_table_contains(words, var->name) && !g_hash_table_contains(words, "include");
}

static bool has_idle_value(const char *text, const Declarator *own) {
    g_autofree char *value = g_strndup(text + own->end, own->value_end - own->end);
    return g_regex_match_simple("^\\s*(=\\s*-?(\\.?\\d[\\w.]*|NULL))?$", value, G_REGEX_RAW, 0);
}

/* Whether a declarator is that of a moved local which can go. */
static bool is_removable(Emitter *emitter, const IrSpan *declaration, const Declarator *own) {
    for (guint v = 0; v < emitter->moved_locals->len; v++) {
        const IrVar *var = emitter->moved_locals->pdata[v];
        if (var->span.file == declaration->file && var->span.begin == declaration->begin &&
            token_is(var->span.file->text, own->name, var->name))
            return !(var->function->unit->is_cxx &&
                     type_of_elements(var->type)->kind == IR_TYPE_RECORD) &&
                   has_idle_value(var->span.file->text, own) && is_unused(emitter, var, own);
    }
    return false;
}

static void shorten(Emitter *emitter, const IrVar *var, GPtrArray *removals) {
    const IrFile *file = var->span.file;
    g_autoptr(GArray) all = declarators_of(file->text, var->span.begin, var->function->span.end);
    if (!all->len)
        return;
    const uint32_t first = g_array_index(all, Declarator, 0).begin,
                   last = g_array_index(all, Declarator, all->len - 1).value_end;
    const Token semicolon = token_next(file->text, file->size, last);
    if (memchr(file->text + var->span.begin, '#', last - var->span.begin))
        return;
    bool has_kept = false;
    g_autoptr(GPtrArray) cuts = edits_new();
    for (guint d = 0; d < all->len; d++) {
        const Declarator *own = &g_array_index(all, Declarator, d);
        if (!is_removable(emitter, &var->span, own))
            has_kept = true;
        else if (has_kept)
            edits_replace(cuts, file, own[-1].value_end, own->value_end, "");
        else if (d + 1 < all->len)
            edits_replace(cuts, file, own->begin, own[1].begin,
                          d || g_ascii_isspace(file->text[first - 1]) ? "" : " ");
    }
    g_autofree char *indent = text_indent(file, var->span.begin);
    if (has_kept)
        edits_move(removals, cuts);
    else if (text_line_start(file, var->span.begin) + strlen(indent) == var->span.begin &&
             token_among(file->text, semicolon, ";"))
        edits_remove(removals, file, var->span.begin, semicolon.end);
}

void unused_locals_remove(Emitter *emitter) {
    g_autoptr(GPtrArray) removals = edits_new();
    for (guint v = 0; v < emitter->moved_locals->len; v++) {
        const IrVar *var = emitter->moved_locals->pdata[v];
        if (var->span.file == var->function->span.file &&
            declarator_of(var, &(Declarator){0}, &(uint32_t){0}))
            shorten(emitter, var, removals);
    }
    edits_move(emitter->edits, removals);
}
