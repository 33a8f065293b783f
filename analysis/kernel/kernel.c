/* Sums what one thread of a kernel does, from the trace of the kernel's function. */
#include "analysis/kernel/kernel.h"

#include "analysis/kernel/launch.h"
#include "analysis/kernel/warp.h"

#include <math.h>

const char *pattern_name(Pattern pattern) {
    static const char *const names[] = {"coalesced", "uniform", "strided", "indirect", "unknown"};
    return names[pattern];
}

typedef struct {
    Kernel *kernel;
    Symbols *symbols;
    int64_t block_size[3];
    const Cond *guard; /* the one that all counted so far is under, apart from none */
    bool branches;
} Thread;

/* The first thread of the first block. */
static const Poly *first_thread(const Atom *atom, void *data) {
    const Thread *thread = data;
    unsigned axis = 0;
    IndexKind kind = warp_index_of(atom, &axis);
    if (kind == INDEX_THREAD || kind == INDEX_BLOCK)
        return poly_int(thread->symbols, 0);
    return kind == INDEX_BLOCK_SIZE && thread->block_size[axis]
               ? poly_int(thread->symbols, thread->block_size[axis])
               : NULL;
}

/* Adds `amount` for each time that the event is reached. Guards outside all loops count as met. */
static void add(Thread *thread, Quantity *sum, const TraceEvent *event, int64_t amount) {
    const TraceLoop *outermost = event->loop;
    while (outermost && outermost->at.loop)
        outermost = outermost->at.loop;
    const Cond *guard = outermost ? outermost->at.guard : event->guard;
    if (guard != COND_TRUE) {
        thread->branches |= thread->guard && thread->guard != guard;
        thread->guard = guard;
    }
    Quantity times = outermost
                         ? count_reached(count_inner(thread->kernel->counts, outermost), event)
                         : (Quantity){poly_int(thread->symbols, 1), 1, ORIGIN_EXACT};
    sum->origin = MAX(sum->origin, times.origin);
    sum->formula = sum->formula && times.formula
                       ? poly_add(thread->symbols, sum->formula,
                                  poly_scale(thread->symbols, times.formula, amount, 1))
                       : NULL;
}

static void finish(Thread *thread, Quantity *sum, Origin least) {
    if (!sum->formula) {
        *sum = (Quantity){NULL, NAN, ORIGIN_UNKNOWN};
        return;
    }
    sum->formula = poly_map(thread->symbols, sum->formula, first_thread, thread);
    Quantity bound = count_value(thread->kernel->counts, sum->formula);
    sum->value = bound.value;
    sum->origin = MAX(MAX(sum->origin, bound.origin), least);
}

static bool is_device_memory(const Path *path) {
    const Root *root = path->root;
    if (root->kind != ROOT_VARIABLE)
        return root->kind != ROOT_CONSTANT;
    return root->var->storage >= IR_STATIC_LOCAL && !root->var->is_gpu_shared &&
           !root->var->span.file->is_system;
}

/* What a system function such as std::max touches is shown at the user's call. */
static IrSpan written_at(const TraceEvent *event) {
    const IrNode *node = event->node;
    if (node->kind == IR_ASSIGN || node->kind == IR_LOAD)
        node = node->kids[0];
    for (const TraceCall *call = event->call; !node->span.file->text && call && call->site;
         call = call->caller)
        node = call->site;
    return node->span;
}

static void add_access(Thread *thread, const TraceAccess *traced) {
    Kernel *kernel = thread->kernel;
    KernelAccess access = {.span = written_at(&traced->at),
                           .is_write = traced->is_write,
                           .is_atomic = traced->is_atomic};
    access.text = access.span.file->text && !access.span.begins_in_macro
                      ? g_strndup(access.span.file->text + access.span.begin,
                                  access.span.end - access.span.begin)
                      : path_text(thread->symbols, traced->path);
    warp_classify(kernel->counts, thread->block_size, traced, &access);
    g_array_append_val(kernel->accesses, access);
    Quantity *sum = traced->is_write ? &kernel->bytes_written : &kernel->bytes_read;
    const IrType *type = traced->path->type;
    add(thread, sum, &traced->at, type ? MAX(type->size_bytes, 0) : 0);
    if (traced->is_partial)
        sum->origin = MAX(sum->origin, ORIGIN_ASSUMED);
}

/* One element that a thread names twice in the same loop is fetched once. */
static void add_accesses(Thread *thread, const Trace *trace) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < trace->accesses->len; i++) {
        const TraceAccess *traced = &g_array_index(trace->accesses, TraceAccess, i);
        if (is_device_memory(traced->path) &&
            g_hash_table_add(seen,
                             g_strdup_printf("%p %p %d", (const void *)traced->path,
                                             (const void *)traced->at.loop, traced->is_write)))
            add_access(thread, traced);
    }
}

static Origin origin_of_effects(const Trace *trace) {
    for (unsigned i = 0; i < trace->effects->len; i++) {
        const TraceEffect *effect = &g_array_index(trace->effects, TraceEffect, i);
        const IrNode *node = effect->at.node;
        bool is_intrinsic =
            node && node->kind == IR_CALL && node->function && node->function->is_system;
        if (effect->kind >= EFFECT_UNKNOWN_CALL && !is_intrinsic)
            return ORIGIN_ASSUMED;
    }
    return ORIGIN_EXACT;
}

/* The block's size counts only where every launch agrees on it. */
static void choose_block(Thread *thread, const GArray *launches) {
    for (unsigned i = 0; i < launches->len; i++)
        for (unsigned axis = 0; axis < 3; axis++) {
            int64_t size = g_array_index(launches, Launch, i).block_size[axis];
            thread->block_size[axis] = i == 0 || size == thread->block_size[axis] ? size : 0;
        }
}

static void describe(Kernel *kernel) {
    const Trace *trace = kernel->counts->trace;
    Thread thread = {.kernel = kernel, .symbols = trace ? trace->symbols : NULL};
    const Quantity none = {trace ? poly_int(thread.symbols, 0) : NULL, 0, ORIGIN_EXACT};
    kernel->flops = kernel->bytes_read = kernel->bytes_written = none;
    choose_block(&thread, kernel->launches);
    for (unsigned i = 0; trace && i < trace->work->len; i++) {
        const TraceWork *work = &g_array_index(trace->work, TraceWork, i);
        if (work->kind <= WORK_DIVIDE)
            add(&thread, &kernel->flops, &work->at, work->count);
    }
    if (trace)
        add_accesses(&thread, trace);
    Origin least = trace ? origin_of_effects(trace) : ORIGIN_UNKNOWN;
    least = MAX(least, thread.branches ? ORIGIN_BOUND : ORIGIN_EXACT);
    finish(&thread, &kernel->flops, least);
    finish(&thread, &kernel->bytes_read, least);
    finish(&thread, &kernel->bytes_written, least);
}

static void kernel_free(gpointer data) {
    Kernel *kernel = data;
    for (unsigned i = 0; i < kernel->accesses->len; i++)
        g_free(g_array_index(kernel->accesses, KernelAccess, i).text);
    g_array_unref(kernel->accesses);
    g_array_unref(kernel->launches);
    g_free(kernel);
}

GPtrArray *kernels_find(const Program *program, Counter *counter) {
    GPtrArray *kernels = g_ptr_array_new_with_free_func(kernel_free);
    g_autoptr(GHashTable) launches = launches_find(program);
    for (unsigned i = 0; i < program->functions->len; i++) {
        const IrFunction *function = program->functions->pdata[i];
        if (!function->is_kernel || function->is_system || function->is_pattern)
            continue;
        GArray *sites = g_hash_table_lookup(launches, &function->key);
        Kernel *kernel = g_new0(Kernel, 1);
        kernel->function = function;
        kernel->counts = count_function(counter, function);
        kernel->accesses = g_array_new(FALSE, FALSE, sizeof(KernelAccess));
        kernel->launches = sites ? g_array_ref(sites) : g_array_new(FALSE, FALSE, sizeof(Launch));
        describe(kernel);
        g_ptr_array_add(kernels, kernel);
    }
    return kernels;
}
