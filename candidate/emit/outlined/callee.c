#include "candidate/emit/outlined/callee.h"

#include "candidate/emit/outlined/code.h"
#include "candidate/emit/outlined/function.h"
#include "candidate/emit/outlined/text.h"
#include "candidate/legality/outlining.h"
#include "candidate/legality/spaces.h"
#include "rewrite/declarator.h"

#include <string.h>

/* Where its specifiers begin. */
static uint32_t past_template(const IrFile *file, uint32_t begin) {
    Token token = token_next(file->text, file->size, begin);
    while (token_is(file->text, token, "template"))
        token = token_next(
            file->text, file->size,
            token_closing(file->text, file->size, token_next(file->text, file->size, token.end))
                .end);
    return token.begin;
}

void callee_mark(Emitter *emitter, const Kernel *kernel, const IrFunction *callee,
                 GPtrArray *edits) {
    const IrSpan *span = &callee->span;
    const uint32_t start = past_template(span->file, span->begin);
    if (span->file->text[span->end - 1] != '}' || callee->body->span.begin <= span->begin)
        return;
    if (!tokens_have(span->file->text, start, callee->body->span.begin, "OSS_HOST_DEVICE"))
        edits_replace(edits, span->file, start, start, "OSS_HOST_DEVICE ");
    code_adapt(emitter, kernel, callee, NULL, edits);
}

/* The lengths of a parameter's rows, as it declares them. */
static const char *flatten_parameter(Emitter *emitter, const char *body, const IrVar *var,
                                     Typed type, unsigned rank) {
    g_autofree const char **lengths = g_new(const char *, rank);
    const uint32_t size = (uint32_t)strlen(type.after);
    Token open = token_next(type.after, size, 0);
    open = token_next(type.after, size,
                      token_among(type.after, open, "[") ? token_closing(type.after, size, open).end
                                                         : open.end);
    for (unsigned d = 0; d < rank; d++) {
        const Token close = token_closing(type.after, size, open);
        lengths[d] =
            TEXT(emitter, "(long)(%.*s)", (int)(close.begin - open.end), type.after + open.end);
        open = token_next(type.after, size, close.end);
    }
    return text_flattened(emitter, body, var->name, lengths, rank);
}

static const char *parameter_text(Emitter *emitter, const IrFunction *callee,
                                  const Instance *instance, const IrVar *var, const char **body) {
    Typed type = typed_variable(emitter, NULL, callee->unit, var);
    const unsigned rank = var->type->target ? type_varying_rank(var->type->target) : 0;
    if (rank)
        *body = flatten_parameter(emitter, *body, var, type, rank);
    if (var->type->kind == IR_TYPE_POINTER || var->type->kind == IR_TYPE_ARRAY)
        type = typed_decayed(emitter, type, rank);
    return typed_text(
        emitter, instance ? typed_in_space(emitter, type, instance_space(instance, var)) : type,
        var->name);
}

const char *callee_copy(Emitter *emitter, const GPtrArray *kernels, const IrFunction *callee,
                        const Instance *instance, const char **prototype) {
    const IrFile *file = callee->span.file;
    const ScopeEntry *entry =
        file_scope_around(legality_scope(emitter->legality, callee->unit), &callee->span);
    const Kernel *user = NULL;
    for (guint k = 0; k < kernels->len; k++) {
        const Kernel *kernel = kernels->pdata[k];
        if (g_ptr_array_find(kernel->callees, callee, NULL) &&
            (!user || kernel->atomics->len > user->atomics->len))
            user = kernel;
    }
    g_assert(user);
    g_autoptr(GPtrArray) edits = edits_new(), list = g_ptr_array_new(),
                         globals = code_globals_taken(user, callee);
    code_adapt(emitter, user, callee, instance, edits);
    g_autofree char *own =
        edits_text(edits, file, callee->body->span.begin, callee->span.end, false);
    const char *body = own;
    const uint32_t begin = callee->pattern ? entry->span.begin : callee->span.begin,
                   start = past_template(file, begin);
    Token name = token_next(file->text, file->size, start);
    while (name.begin < callee->body->span.begin && !token_is(file->text, name, callee->name) &&
           !token_is(file->text, name, "operator"))
        name = token_next(file->text, file->size, name.end);
    const IrSpan written = parentheses_after(file, name.begin);
    /* C's parameters are written anew, since they may be in the old style or have variable lengths.
     */
    if (callee->unit->is_cxx && callee->parameter_count)
        g_ptr_array_add(list, (gpointer)sources_text(emitter->sources, &written));
    for (unsigned p = 0; !callee->unit->is_cxx && p < callee->parameter_count; p++)
        g_ptr_array_add(list, (gpointer)parameter_text(emitter, callee, instance,
                                                       callee->parameters[p], &body));
    for (guint g = 0; g < globals->len; g++)
        g_ptr_array_add(
            list, (gpointer)parameter_text(emitter, callee, instance, globals->pdata[g], &body));
    g_autofree char *result =
        text_without(TEXT(emitter, "%.*s", (int)(name.begin - start), file->text + start),
                     "static extern inline __inline __inline__");
    const char *space = instance && callee->result->kind == IR_TYPE_POINTER
                            ? space_word(instance->result ? instance->result : SPACE_GLOBAL)
                            : "";
    const bool is_special = g_regex_match_simple(
        "^template\\s*<\\s*>", TEXT(emitter, "%.*s", (int)(start - begin), file->text + begin),
        G_REGEX_RAW, 0);
    const char *head =
        TEXT(emitter, "%s %s%s%s%.*s", is_special ? "inline" : "static",
             instance ? "OSS_OVERLOADED " : "__device__ ", space, *result ? result : "int ",
             (int)(written.begin - 1 - name.begin), file->text + name.begin);
    const char *generic = TEXT(emitter, "%.*s", (int)(start - begin), file->text + begin),
               *declaration = TEXT(emitter, "%s%s", generic,
                                   list->len ? function_list(emitter, head, list, "")
                                             : TEXT(emitter, "%s(void)", head));
    *prototype = is_special ? "" : text_copied(emitter, TEXT(emitter, "%s;\n", declaration), "");
    const uint32_t lead = entry->span.begin == begin ? entry->lead : begin;
    return text_copied(
        emitter,
        TEXT(emitter, "%.*s%s %s\n", (int)(begin - lead), file->text + lead, declaration, body),
        "");
}
