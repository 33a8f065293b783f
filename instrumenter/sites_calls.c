/* The sites of calls: CUDA's launches, copies and synchronisations, and waits for OpenMP locks. */
#include "instrumenter/job.h"

#include <string.h>

static const char *kind_of(const Job *job, const IrNode *call) {
    static const struct {
        const char *pattern, *kind;
    } kinds[] = {
        {"omp_set_lock", "omp-lock-wait"},  {"omp_set_nest_lock", "omp-lock-wait"},
        {"cudaLaunch*Kernel*", "cuda-launch"}, {"cuLaunch*Kernel*", "cuda-launch"},
        {"cudaGraphLaunch", "cuda-launch"}, {"cuGraphLaunch", "cuda-launch"},
        {"cudaMemcpy*", "cuda-copy"},       {"cuMemcpy*", "cuda-copy"},
        {"cudaMemPrefetch*", "cuda-copy"},  {"cuMemPrefetch*", "cuda-copy"},
        {"cudaMemset*", "cuda-memset"},     {"cuMemset*", "cuda-memset"},
        {"cuda*Synchronize*", "cuda-sync"}, {"cuCtxSynchronize*", "cuda-sync"},
        {"cuStreamSynchronize*", "cuda-sync"}, {"cuEventSynchronize", "cuda-sync"},
    };
    const char *kind = call->is_launch ? "cuda-launch" : NULL;
    const char *name = call->function ? call->function->name : "";
    for (size_t i = 0; !kind && (name[0] == 'o' || name[0] == 'c') && i < G_N_ELEMENTS(kinds); i++)
        if (g_pattern_match_simple(kinds[i].pattern, name))
            kind = kinds[i].kind;
    unsigned wanted = kind && kind[0] == 'o' ? REGIONS_OPENMP : REGIONS_CUDA;
    return job->options->regions & wanted ? kind : NULL;
}

static bool within(IrSpan inner, IrSpan outer) {
    return inner.file == outer.file && outer.begin <= inner.begin && inner.end <= outer.end;
}

/* The outermost node that is written as the call is, or by the same macro invocation. */
static const IrNode *whole_of(const IrNode *call) {
    const IrNode *node = call;
    bool in_macro = call->span.begins_in_macro && call->span.ends_in_macro;
    for (const IrNode *up = node->parent; up->parent; node = up, up = up->parent) {
        bool same = in_macro ? up->span.begin == call->span.begin && up->kind != IR_DECLARE &&
                                   (up->span.end == call->span.end || (up->kind >= IR_BLOCK && up->span.ends_in_macro))
                             : up->kind == IR_CAST && within(up->span, call->span);
        if (!same)
            break;
    }
    return node;
}

/* A declaration would go out of scope with the probe. */
static bool declares(const IrNode *node) {
    while (node->parent && node->kind != IR_BLOCK && node->kind != IR_DECLARE)
        node = node->parent;
    return node->kind == IR_DECLARE;
}

static void find_call(Job *job, const IrFunction *function, const IrNode *call, const char *kind) {
    ProbeSite *site = site_add(job, SITE_CALL, function, kind, call->span);
    site->name = call->function ? call->function->name : "kernel";
    const IrNode *node = site->node = whole_of(call);
    if (node_is_statement(node)) {
        site->skip = bounds_of_statement(job, node, &site->open, &site->close);
        return;
    }
    site->is_expression = true;
    const Outline *outline = job_outline(job, call->span.file);
    bool is_shared = node->span.begins_in_macro && node->parent->span.begin == node->span.begin && declares(node);
    if (is_shared || node->kind >= IR_BLOCK || (node->span.ends_in_macro && !node->span.begins_in_macro && node->span.file->text[node->span.end - 1] != ')'))
        site->skip = "a macro makes it together with other code";
    else if (outline_branch_at(outline, site->open) != outline_branch_at(outline, site->close))
        site->skip = "it ends in another #if branch";
    else if (!within(call->span, function->body->span) || call->span.file->text[function->body->span.begin] == ':')
        site->skip = "it is outside its function's braces";
}

void sites_find_calls(Job *job, const IrFunction *function) {
    g_autoptr(GPtrArray) nodes = nodes_under(function->body);
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        const char *kind = node->kind == IR_CALL && node->span.file && node->span.file->text ? kind_of(job, node) : NULL;
        if (kind)
            find_call(job, function, node, kind);
    }
}
