#include "candidate/emit/outlined/typed.h"

#include "candidate/legality/outlining.h"
#include "rewrite/declarator.h"

#include <string.h>

static const char UNSAID[] = "static extern register inline restrict __restrict __restrict__ "
                             "_Thread_local thread_local __thread";

/* The tokens from `begin` to `end` on one line, without comments, attributes and storage classes.
 */
static const char *tidied(Emitter *emitter, const char *text, uint32_t begin, uint32_t end) {
    g_autoptr(GString) out = g_string_new(NULL);
    uint32_t done = begin;
    for (Token token = token_next(text, end, begin); token.kind != TOKEN_END;
         done = token.end, token = token_next(text, end, done))
        if (token_is(text, token, "__attribute__") || token_is(text, token, "alignas") ||
            token_is(text, token, "_Alignas"))
            token = token_closing(text, end, token_next(text, end, token.end));
        else
            g_string_append_printf(out, "%s%.*s", out->len && token.begin > done ? " " : "",
                                   (int)(token.end - token.begin), text + token.begin);
    g_string_replace(out, "constexpr", "const", 1);
    g_autofree char *plain = text_without(out->str, UNSAID);
    return TEXT(emitter, "%s", g_strstrip(plain));
}

Typed typed_named(Emitter *emitter, const char *type_name) {
    const uint32_t size = (uint32_t)strlen(type_name);
    Token token = token_next(type_name, size, 0);
    for (; token.kind != TOKEN_END && !token_among(type_name, token, "*&([");
         token = token_next(type_name, size, token.end))
        token = token_among(type_name, token, "<") ? token_closing(type_name, size, token) : token;
    const uint32_t begin = token.kind == TOKEN_END ? size : token.begin,
                   name = begin + (uint32_t)strcspn(type_name + begin, ")[");
    g_autofree char *before =
        g_strdelimit(g_strdup(tidied(emitter, type_name, begin, name)), "&", '*');
    return (Typed){tidied(emitter, type_name, 0, begin), TEXT(emitter, "%s", before),
                   TEXT(emitter, "%s", type_name + name)};
}

/* The IR names a pointer that it has made itself by a star after what it points to. */
Typed typed_of(Emitter *emitter, const IrType *type) {
    return type->kind == IR_TYPE_POINTER &&
                   g_regex_match_simple("[])] ?[*&]$", type->name, G_REGEX_RAW, 0)
               ? typed_pointer_to(emitter, typed_of(emitter, type->target))
               : typed_named(emitter, type->name);
}

static const void *names_local(const IrNode *node, void *words) {
    return node->kind == IR_DECLARE && g_hash_table_contains(words, node->var->name) ? node : NULL;
}

/* Whether a spelling means the same outside the function that has it. */
static bool is_portable(Emitter *emitter, const Kernel *kernel, const FileScope *scope,
                        const IrVar *var, const char *text) {
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    file_scope_words(scope, text, words);
    g_autoptr(GList) list = g_hash_table_get_keys(words);
    for (const GList *word = list; word; word = word->next)
        if (word_in(word->data, "auto typeof __typeof__ __typeof decltype __auto_type") ||
            (kernel && name_is_inner(emitter->legality, kernel, word->data)))
            return false;
    return !var->function || !node_find(var->function->body, names_local, words);
}

static bool read_written(Emitter *emitter, const char *text, const IrVar *var, Typed *type) {
    g_autoptr(GArray) all = declarators_of(text, 0, (uint32_t)strlen(text));
    const Declarator *own = all->len ? &g_array_index(all, Declarator, all->len - 1) : NULL;
    if (!own || !token_is(text, own->name, var->name))
        return false;
    g_autofree char *before =
        g_strdelimit(g_strdup(tidied(emitter, text, own->begin, own->name.begin)), "&", '*');
    *type = (Typed){tidied(emitter, text, 0, g_array_index(all, Declarator, 0).begin),
                    TEXT(emitter, "%s", before), tidied(emitter, text, own->name.end, own->end)};
    const bool is_derived = var->type->kind == IR_TYPE_POINTER || var->type->kind == IR_TYPE_ARRAY;
    return *type->specifiers && is_derived == (strchr(before, '*') || *type->after == '[') &&
           (*type->after != '[' || var->storage == IR_PARAMETER || type->after[1] != ']');
}

Typed typed_variable(Emitter *emitter, const Kernel *kernel, const IrUnit *unit, const IrVar *var) {
    enum { MOST_EXPANSIONS = 4 };
    const FileScope *scope = legality_scope(emitter->legality, unit);
    const char *text =
        var->span.file && var->span.file->text ? sources_text(emitter->sources, &var->span) : NULL;
    Typed type;
    for (int round = 0; text && round < MOST_EXPANSIONS;
         round++, text = file_scope_expand(scope, text, var->name))
        if (read_written(emitter, text, var, &type) &&
            is_portable(
                emitter, kernel, scope, var,
                TEXT(emitter, "%s %s", type.specifiers,
                     var->type->target && type_varying_rank(var->type->target) ? "" : type.after)))
            return type;
    type = typed_of(emitter, var->type);
    return var->refers_to_const || (var->is_const && var->type->kind != IR_TYPE_POINTER)
               ? typed_const(emitter, type)
               : type;
}

Typed typed_pointer_to(Emitter *emitter, Typed type) {
    const bool is_array = *type.after == '[';
    return (Typed){type.specifiers, TEXT(emitter, "%s%s", type.before, is_array ? "(*" : "*"),
                   is_array ? TEXT(emitter, ")%s", type.after) : type.after};
}

static const char *past_dimension(const char *text) {
    const uint32_t size = (uint32_t)strlen(text);
    const char *rest = text + token_closing(text, size, token_next(text, size, 0)).end;
    return rest + strspn(rest, " ");
}

Typed typed_decayed(Emitter *emitter, Typed type, unsigned flattened) {
    if (*type.after == '[') {
        type.after = past_dimension(type.after);
    } else if (*type.after == ')' && flattened) {
        type.before =
            TEXT(emitter, "%.*s", (int)(strrchr(type.before, '(') - type.before), type.before);
        type.after += 1 + strspn(type.after + 1, " ");
    } else {
        type.before =
            TEXT(emitter, "%.*s", (int)(strrchr(type.before, '*') + 1 - type.before), type.before);
        return type;
    }
    for (; flattened && *type.after == '['; flattened--)
        type.after = past_dimension(type.after);
    return typed_pointer_to(emitter, type);
}

Typed typed_const(Emitter *emitter, Typed type) {
    if (!tokens_have(type.specifiers, 0, (uint32_t)strlen(type.specifiers), "const"))
        type.specifiers = TEXT(emitter, "const %s", type.specifiers);
    return type;
}

const char *space_word(Space space) {
    return space == SPACE_GLOBAL ? "__global " : space == SPACE_CONSTANT ? "__constant " : "";
}

Typed typed_in_space(Emitter *emitter, Typed type, Space space) {
    const char *last = strrchr(type.before, '*');
    g_autoptr(GString) before = g_string_new(NULL);
    if (!last)
        return type;
    /* Of an array of pointers, or a pointer to them, only the outermost may be a thread's own. */
    const bool is_single = strchr(type.before, '*') == last;
    for (const char *c = type.before; *c; c++)
        g_string_append_printf(before, "%c%s", *c,
                               *c != '*' || c == last
                                   ? ""
                                   : space_word(strchr(c + 1, '*') == last ? space : SPACE_GLOBAL));
    return (Typed){
        TEXT(emitter, "%s%s", space_word(is_single ? space : SPACE_GLOBAL), type.specifiers),
        TEXT(emitter, "%s", before->str), type.after};
}

const char *typed_text(Emitter *emitter, Typed type, const char *name) {
    const size_t length = strlen(type.before);
    return TEXT(emitter, "%s%s%s%s%s%s", type.specifiers, length || *name ? " " : "", type.before,
                length && g_ascii_isalnum(type.before[length - 1]) ? " " : "", name, type.after);
}
