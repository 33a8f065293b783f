#include "candidate/legality/legality.h"

#include "candidate/legality/existing.h"
#include "candidate/legality/threads.h"

#include <string.h>

static void watch_callers(Extents *extents, const IrFunction *function, GHashTable *seen) {
    if (!function || !g_hash_table_add(seen, (gpointer)function))
        return;
    const GArray *calls = extents_calls(extents, function);
    extents_watch(extents, function);
    for (guint c = 0; c < calls->len; c++)
        watch_callers(extents, g_array_index(calls, Sighting, c).function, seen);
}

/* Proofs may rest on the callers of any function with a loop that could be a kernel. */
static void watch_candidates(const Legality *legality) {
    const GPtrArray *loops = legality->study->loops;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint l = 0; l < loops->len; l++) {
        const SourceLoop *loop = loops->pdata[l];
        for (guint c = 0; loop->working->kind <= VERDICT_SERIAL && c < loop->copies->len; c++)
            watch_callers(legality->extents, ((const IrLoop *)loop->copies->pdata[c])->function,
                          seen);
    }
}

Legality *legality_new(Study *study, const Abilities *abilities) {
    Legality *legality = g_new(Legality, 1);
    *legality = (Legality){.study = study,
                           .abilities = abilities,
                           .sources = sources_new(),
                           .extents = extents_new(study->tracer),
                           .linked = g_hash_table_new(g_int64_hash, g_int64_equal),
                           .scopes = g_hash_table_new_full(NULL, NULL, NULL, file_scope_free),
                           .refusals = g_ptr_array_new_with_free_func(g_free)};
    if (study->focus)
        extents_ignore_callers(legality->extents);
    watch_candidates(legality);
    legality->existing = existing_new(study->program);
    legality->threads = threads_new(legality);
    return legality;
}

void legality_free(Legality *legality) {
    if (!legality)
        return;
    g_clear_pointer(&legality->allocations, g_array_unref);
    g_hash_table_unref(legality->scopes);
    threads_free(legality->threads);
    existing_free(legality->existing);
    g_ptr_array_unref(legality->refusals);
    g_hash_table_unref(legality->linked);
    extents_free(legality->extents);
    sources_free(legality->sources);
    g_free(legality);
}

const Refusal *refuse(Legality *legality, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Refusal *refusal = g_new(Refusal, 1);
    *refusal = (Refusal){code, sources_printf(legality->sources, "%s", text)};
    g_ptr_array_add(legality->refusals, refusal);
    return refusal;
}

const char *node_location(Legality *legality, const IrNode *node) {
    return sources_printf(legality->sources, "%s:%u",
                          annotation_path(legality->study->model, node->span.file->path),
                          node->span.line);
}

const char *root_label(Legality *legality, const Path *root) {
    g_autofree char *text = path_array_text(root);
    return sources_printf(legality->sources, "%s", text);
}

unsigned event_line(const TraceEvent *at) {
    const IrNode *node = at->node;
    for (const TraceCall *call = at->call; call->site && call->function->is_system;
         call = call->caller)
        node = call->site;
    return node->span.line;
}

const FileScope *legality_scope(Legality *legality, const IrUnit *unit) {
    if (!g_hash_table_contains(legality->scopes, unit))
        g_hash_table_insert(legality->scopes, (gpointer)unit,
                            file_scope_new(legality->sources, unit));
    return g_hash_table_lookup(legality->scopes, unit);
}

bool function_is_editable(const Legality *legality, const IrFunction *function) {
    const GPtrArray *all = legality->study->program->functions;
    const IrSpan *span = &function->span;
    if (function->is_system || function->enclosing || function->is_constexpr ||
        function->has_errors || function->is_coroutine || !span->file || !span->file->text)
        return false;
    for (guint f = 0; function->pattern && f < all->len; f++) {
        const IrFunction *other = all->pdata[f];
        if (other->pattern && other->key != function->key && other->span.begin == span->begin &&
            other->span.file && strcmp(other->span.file->path, span->file->path) == 0)
            return false;
    }
    return true;
}

const char *storage_precondition(Stretch *stretch, const Storage *storage) {
    return storage->holder ? stretch_precondition(stretch, storage->holder) : "";
}

/* gcc 12 follows OpenMP 4.5, where a class with a static member cannot be mapped. */
bool type_is_mappable(const IrType *type) {
    for (unsigned f = 0; f < type->field_count; f++)
        if (!type_is_mappable(type->fields[f].type))
            return false;
    return type->kind == IR_TYPE_ARRAY ? type_is_mappable(type->target) : !type->has_statics;
}

bool type_has_plain_name(const IrType *type) {
    return type->kind == IR_TYPE_FLOAT ||
           (type->kind == IR_TYPE_INT &&
            g_regex_match_simple("^((un)?signed|char|short|int|long| )+$", type->name, G_REGEX_RAW,
                                 0));
}

const IrType *type_of_elements(const IrType *type) {
    return type->kind == IR_TYPE_ARRAY ? type_of_elements(type->target) : type;
}

const void *node_names(const IrNode *node, void *var) {
    return node->kind == IR_VAR && node->var->key == ((const IrVar *)var)->key ? node : NULL;
}
