#include "candidate/legality/offload.h"

#include "candidate/legality/callees.h"
#include "candidate/legality/checks.h"
#include "candidate/legality/clauses.h"
#include "candidate/legality/counting.h"
#include "candidate/legality/deferred.h"
#include "candidate/legality/existing.h"
#include "candidate/legality/form.h"
#include "candidate/legality/maps.h"
#include "candidate/legality/outlining.h"
#include "candidate/legality/scratch.h"
#include "candidate/legality/team.h"
#include "candidate/legality/threads.h"
#include "report/words.h"

static const Refusal *verdict_check(Legality *legality, const Verdict *verdict) {
    if (verdict->kind <= VERDICT_CONDITIONAL)
        return NULL;
    return refuse(legality, "not-parallel", "it is %s: %s",
                  verdict->kind == VERDICT_SERIAL ? "serial" : "not known to be parallel",
                  g_array_index(verdict->blockers, Blocker, 0).text);
}

const Refusal *offload_check_place(Legality *legality, StatementRange range) {
    const IrFunction *function = range.function;
    const Existing *existing = legality->existing;
    const IrSpan span = range_span(range);
    if (function->enclosing)
        return refuse(legality, "lambda", "it is in a lambda, whose captures a map cannot name");
    if (function->is_constexpr || function->is_coroutine)
        return refuse(legality, "function", "its function is %s",
                      function->is_constexpr ? "constexpr" : "a coroutine");
    if (function->is_device || function->unit->is_cuda)
        return refuse(legality, "function", "its file is CUDA");
    if (existing_meets(existing, GOVERNED_DEVICE, &span))
        return refuse(legality, "on-device", "part of it runs on a device already");
    if (existing_reaches(legality, GOVERNED_DEVICE, function) ||
        existing_governs(existing, GOVERNED_DECLARED, &function->span))
        return refuse(legality, "on-device", "%s runs on a device already", function->name);
    if (existing_has_open_data(existing) || existing_meets(existing, GOVERNED_DATA, &span) ||
        existing_reaches(legality, GOVERNED_DATA, function))
        return refuse(legality, "on-device",
                      "it may run inside a data region that the program already has, where the "
                      "device's copies may be older than the host's. Patch all the loops in one "
                      "step");
    return threads_check_own(legality, function);
}

/* A GPU keeps a stack for each of the hundreds of thousands of threads that it runs at once. gcc
 * gives one 128 kB, and CUDA 512 kB at most. */
static const Refusal *stack_check(Legality *legality, Kernel *kernel) {
    enum { MOST_STACK_BYTES = 64 * 1024 };
    const GPtrArray *lists[] = {kernel->locals, kernel->privates, kernel->firstprivates,
                                kernel->lastprivates};
    const IrVar *largest = NULL;
    int64_t bytes = 0;
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++)
        for (guint v = 0; v < lists[l]->len; v++) {
            const IrVar *var = lists[l]->pdata[v];
            bytes += MAX(var->type->size_bytes, 0);
            largest = largest && largest->type->size_bytes >= var->type->size_bytes ? largest : var;
        }
    if (!largest || bytes <= MOST_STACK_BYTES)
        return NULL;
    return refuse(
        legality, "stack",
        "each thread needs %s of private storage, above all for %s, which is too much for "
        "a GPU thread's stack. Give each iteration a part of one scratch array",
        words_bytes((double)bytes).text, largest->name);
}

static const Refusal *text_check(Legality *legality, Kernel *kernel) {
    const Refusal *refusal = NULL;
    for (guint l = 0; !refusal && l < kernel->loops->len; l++)
        if (!(refusal = verdict_check(legality, KERNEL_LOOP(kernel, l)->verdict)))
            refusal = form_check(legality, kernel, KERNEL_LOOP(kernel, l)->loop);
    if (refusal || (refusal = offload_check_place(legality, kernel->range)))
        return refusal;
    return team_check(legality, kernel);
}

static const Refusal *data_check(Legality *legality, Kernel *kernel) {
    kernel_narrow_tracer(kernel, legality->study->tracer);
    kernel->stretch = (kernel->is_listed ? stretch_new_opening : stretch_new)(
        legality->extents, kernel->range.function, kernel->range.first, kernel->range.last);
    kernel_narrow_tracer(NULL, legality->study->tracer);
    if (kernel->is_listed)
        stretch_gather_rows(kernel->stretch);
    const Refusal *(*const checks[])(Legality *, Kernel *) = {
        deferred_check, scratch_check, counting_check,         callees_check, clauses_check,
        stack_check,    maps_check,    threads_check_callback, checks_add,    outlining_check};
    const Refusal *refusal = NULL;
    for (size_t c = 0; !refusal && c < G_N_ELEMENTS(checks); c++)
        refusal = checks[c](legality, kernel);
    return refusal;
}

/* Clauses read better than a list, so they are tried first. */
const Refusal *offload_check(Legality *legality, Kernel *kernel) {
    const Refusal *refusal = text_check(legality, kernel);
    if (refusal || !(refusal = data_check(legality, kernel)) || kernel->is_listed ||
        word_in(refusal->code, "device-code loop-form atomic threads message language"))
        return refusal;
    kernel_reset(kernel);
    kernel->is_listed = true;
    return offload_check(legality, kernel);
}
