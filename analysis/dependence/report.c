/* Collects a verdict's clauses, assumptions and blockers, each once, and words them. */
#include "analysis/dependence/judge.h"

#include <string.h>

const char *case_keep(Case *c, char *owned) {
    const char *kept = g_string_chunk_insert_const(c->verdict->strings, owned);
    g_free(owned);
    return kept;
}

const char *case_text(Case *c, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return case_keep(c, text);
}

const char *case_path(Case *c, const Path *path) {
    return case_keep(c, path_text(c->symbols, path));
}

const char *case_array(Case *c, const Path *path) {
    return case_keep(c, path_array_text(path));
}

static bool is_users(const IrSpan *span) {
    return span->file && !span->file->is_system;
}

/* What happens inside a system header is shown where the user's code calls it. */
Site case_site(Case *c, const TraceEvent *at, const char *text) {
    const IrNode *node = at->node;
    const TraceCall *call = at->call;
    for (; !is_users(&node->span) && call->site; call = call->caller)
        node = call->site;
    g_autoptr(GString) chain = g_string_new(NULL);
    for (; call->site; call = call->caller) {
        if (!is_users(&call->site->span))
            continue;
        g_autofree char *file = g_path_get_basename(call->site->span.file->path);
        g_autofree char *step = g_strdup_printf("%s (%s:%u)%s", call->function->name, file,
                                                call->site->span.line, chain->len ? ", " : "");
        g_string_prepend(chain, step);
    }
    return (Site){node->span, text, chain->len ? case_text(c, "through %s", chain->str) : NULL};
}

Site case_access(Case *c, const Ref *ref) {
    const char *verb = !ref->is_write ? "reads" : ref->access->is_partial ? "changes" : "writes";
    return case_site(c, &ref->access->at, case_text(c, "%s %s", verb, case_path(c, ref->path)));
}

void case_block(Case *c, Blocker blocker) {
    GArray *all = c->verdict->blockers;
    for (unsigned i = 0; i < all->len; i++) {
        const Blocker *old = &g_array_index(all, Blocker, i);
        if (strcmp(old->text, blocker.text) == 0 &&
            old->sites[0].span.file == blocker.sites[0].span.file &&
            old->sites[0].span.line == blocker.sites[0].span.line)
            return;
    }
    g_array_append_val(all, blocker);
}

void case_assume(Case *c, Assumption assumption) {
    GArray *all = c->verdict->assumptions;
    for (unsigned i = 0; i < all->len; i++)
        if (strcmp(g_array_index(all, Assumption, i).text, assumption.text) == 0)
            return;
    g_array_append_val(all, assumption);
}

void case_require(Case *c, Clause clause) {
    GArray *all = c->verdict->clauses;
    for (unsigned i = 0; i < all->len; i++) {
        const Clause *old = &g_array_index(all, Clause, i);
        if (strcmp(old->kind, clause.kind) == 0 && strcmp(old->variable, clause.variable) == 0 &&
            g_strcmp0(old->operation, clause.operation) == 0 &&
            g_strcmp0(old->note, clause.note) == 0)
            return;
    }
    if (clause.variable[0])
        g_array_append_val(all, clause);
}

void case_need(Case *c, Need need) {
    g_array_append_val(c->needs, need);
}
