/* The sites of calls: CUDA's launches, copies and synchronisations, MPI's calls, and waits for
 * OpenMP locks. */
#include "instrumenter/job.h"

#include <fnmatch.h>
#include <string.h>

static const char *mpi_kind_of(const char *name) {
    static const char *const calls[][2] = {
#include "mpi_calls.inc"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (strcmp(calls[i][0], name) == 0)
            return calls[i][1];
    return NULL;
}

static const char *kind_of(const Job *job, const IrNode *call) {
    static const struct {
        const char *pattern, *kind;
    } kinds[] = {
        {"omp_set_lock", "omp-lock-wait"},     {"omp_set_nest_lock", "omp-lock-wait"},
        {"cudaLaunch*Kernel*", "cuda-launch"}, {"cuLaunch*Kernel*", "cuda-launch"},
        {"cudaGraphLaunch", "cuda-launch"},    {"cuGraphLaunch", "cuda-launch"},
        {"cudaMemcpy*", "cuda-copy"},          {"cuMemcpy*", "cuda-copy"},
        {"cudaMemPrefetch*", "cuda-copy"},     {"cuMemPrefetch*", "cuda-copy"},
        {"cudaMemset*", "cuda-memset"},        {"cuMemset*", "cuda-memset"},
        {"cuda*Synchronize*", "cuda-sync"},    {"cuCtxSynchronize*", "cuda-sync"},
        {"cuStreamSynchronize*", "cuda-sync"}, {"cuEventSynchronize", "cuda-sync"},
    };
    const char *kind = call->is_launch ? "cuda-launch" : NULL;
    const char *name = call->function ? call->function->name : "";
    if (g_str_has_prefix(name, "MPI_"))
        return job->options->regions & REGIONS_MPI ? mpi_kind_of(name) : NULL;
    for (size_t i = 0; !kind && (name[0] == 'o' || name[0] == 'c') && i < G_N_ELEMENTS(kinds); i++)
        if (fnmatch(kinds[i].pattern, name, 0) == 0)
            kind = kinds[i].kind;
    unsigned wanted = kind && kind[0] == 'o' ? REGIONS_OPENMP : REGIONS_CUDA;
    return job->options->regions & wanted ? kind : NULL;
}

static bool within(IrSpan inner, IrSpan outer) {
    return inner.file == outer.file && outer.begin <= inner.begin && inner.end <= outer.end;
}

/* The outermost node that the call's macro invocation makes; the call itself if it is written out.
 */
static const IrNode *whole_of(const Outline *outline, const IrNode *call) {
    Token next = outline_code_token(outline, call->span.end);
    uint32_t end = outline_token_is(outline, next, ";") ? next.end : call->span.end;
    const IrNode *node = call;
    while (call->span.begins_in_macro && node->parent->parent &&
           node->parent->span.begin == call->span.begin && node->parent->span.end <= end)
        node = node->parent;
    return node;
}

/* Whether a macro that takes a lock goes on to do something, which is not waiting. */
static bool does_more(const IrNode *whole, const IrNode *call) {
    g_autoptr(GPtrArray) nodes = nodes_under(whole);
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        if (node->order > call->last_order && (node->kind == IR_CALL || node->kind == IR_ASSIGN))
            return true;
    }
    return false;
}

/* Whether a macro makes a value and more, but not all of the expression that it starts. */
static bool is_cut_by_macro(const IrNode *node) {
    const IrNode *parent = node->parent;
    for (unsigned i = 0; node->span.begins_in_macro && i < parent->kid_count; i++)
        if (parent->kids[i] && parent->kids[i] != node &&
            parent->kids[i]->span.begin < node->span.end &&
            parent->kids[i]->span.end > node->span.begin)
            return true;
    return node->span.begins_in_macro && parent->kind >= IR_BLOCK &&
           parent->span.begin == node->span.begin;
}

static const char *check_call(Job *job, ProbeSite *site, const IrFunction *function,
                              const IrNode *call) {
    const Outline *outline = job_outline(job, call->span.file);
    const IrNode *node = site->node = whole_of(outline, call);
    if (node->kind == IR_DECLARE || (site->kind[0] == 'o' && does_more(node, call)))
        return IN_MACRO;
    if (!call->is_launch && !call->span.begins_in_macro &&
        memchr(call->span.file->text + call->span.begin, '{', call->span.end - call->span.begin))
        return "a literal among its arguments must outlive it";
    if (node_is_statement(node))
        return bounds_of_statement(job, node, &site->open, &site->close);
    site->is_expression = true;
    if (node->kind >= IR_BLOCK || is_cut_by_macro(node))
        return IN_MACRO;
    if (outline_branch_at(outline, site->open) != outline_branch_at(outline, site->close))
        return "it ends in another #if branch";
    return within(call->span, function->body->span) ? NULL : "it is outside its function's braces";
}

void sites_find_calls(Job *job, const IrFunction *function) {
    g_autoptr(GPtrArray) nodes = nodes_under(function->body);
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        const char *kind = node->kind == IR_CALL && node->span.file && node->span.file->text
                               ? kind_of(job, node)
                               : NULL;
        if (!kind)
            continue;
        ProbeSite *site = site_add(job, SITE_CALL, function, kind, node->span);
        site->name = node->function ? node->function->name : "kernel";
        site->skip = check_call(job, site, function, node);
    }
}
