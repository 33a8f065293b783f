#include "candidate/legality/captures.h"

#include "analysis/symexec/uses.h"
#include "candidate/legality/outlining.h"
#include "rewrite/declarator.h"

#include <string.h>

typedef struct {
    Legality *legality;
    Kernel *kernel;
    GPtrArray *nodes; /* all of the loop's own */
    const Refusal *refusal;
} Capturing;

const Capture *kernel_capture(const Kernel *kernel, const IrVar *var) {
    for (guint c = 0; c < kernel->captures->len; c++) {
        const Capture *capture = &g_array_index(kernel->captures, Capture, c);
        if (capture->var && capture->var->key == var->key)
            return capture;
    }
    return NULL;
}

static bool is_in_header(const IrLoop *loop, const IrNode *node) {
    const IrSpan header = loop_header(loop);
    return span_contains(&header, &node->span);
}

bool captures_replace(const Kernel *kernel, const IrNode *node) {
    const IrNode *viewed = node_viewed(node);
    for (guint l = 0; l < kernel->lifts->len; l++) {
        const GArray *uses = ((const Lift *)kernel->lifts->pdata[l])->uses;
        for (guint u = 0; u < uses->len; u++)
            if (span_contains(&g_array_index(uses, IrSpan, u), &(viewed ? viewed : node)->span))
                return true;
    }
    for (guint r = 0; r < kernel->range_loops->len; r++)
        if (is_in_header(g_array_index(kernel->range_loops, RangeLoop, r).loop, node))
            return true;
    return kernel->inductions->len && is_in_header(KERNEL_LOOP(kernel, 0)->loop, node);
}

/* The map of a variable itself; or with `is_target`, of what it points to. */
static const Map *map_of(const Kernel *kernel, const IrVar *var, bool is_target) {
    for (guint m = 0; m < kernel->maps->len; m++) {
        const Map *map = kernel->maps->pdata[m];
        const Path *place = is_target ? map->storage->holder : map->storage->root;
        if (map->kind != MAP_LIFTED && !map->lift && place && !place->parent &&
            (is_target || !map->storage->holder) && place->root->var &&
            place->root->var->key == var->key)
            return map;
    }
    return NULL;
}

/* Whether a pointer leads at once to a number that is loaded. */
static bool is_only_loaded(const IrNode *node) {
    for (const IrNode *user = node->parent; user && user->kid_count && user->kids[0] == node;
         node = user, user = user->parent) {
        if (user->kind == IR_LOAD && user->type->kind != IR_TYPE_POINTER)
            return true;
        if (user->kind != IR_LOAD && user->kind != IR_OFFSET && user->kind != IR_DEREF &&
            user->kind != IR_FIELD && user->kind != IR_DECAY)
            return false;
    }
    return false;
}

static bool stands_for(const Capture *capture, const IrNode *node) {
    for (guint u = 0; capture->lift && u < capture->lift->uses->len; u++) {
        const IrSpan *use = &g_array_index(capture->lift->uses, IrSpan, u);
        if (span_contains(use, &node->span) && !span_contains(use, &node->parent->span))
            return true;
    }
    return capture->var && node_names(node, (void *)capture->var);
}

/* A pointer to const could not be given to a callee, or to another pointer, as it is now. */
static bool can_be_const(const Capturing *c, const Capture *capture) {
    const Kernel *kernel = c->kernel;
    for (guint n = 0; n < c->nodes->len; n++)
        if (stands_for(capture, c->nodes->pdata[n]) && !is_only_loaded(c->nodes->pdata[n]))
            return false;
    return capture->map && !capture->map->storage->is_written && !kernel->inductions->len &&
           !kernel->range_loops->len && !type_has_pointers(capture->map->type) &&
           !(capture->var &&
             (kernel_global(kernel, capture->var) || kernel_expansion(kernel, capture->var)));
}

static bool are_tested_apart(const Kernel *kernel, const Map *a, const Map *b) {
    for (guint t = 0; t < kernel->overlap_tests->len; t++) {
        const OverlapTest *test = &g_array_index(kernel->overlap_tests, OverlapTest, t);
        if (((test->first == a && test->second == b) || (test->first == b && test->second == a)))
            return test->is_assumed && !test->may_coincide;
    }
    return false;
}

/* Whether no element that is written is reached both through it and in another way. */
static bool can_be_restrict(const Kernel *kernel, const Map *map) {
    for (guint m = 0; m < kernel->maps->len; m++) {
        const Map *other = kernel->maps->pdata[m];
        if (other != map && other->kind != MAP_LIFTED &&
            (map->storage->is_written || other->storage->is_written) &&
            (other->storage == map->storage ||
             stretch_may_overlap(kernel->stretch, map->storage, other->storage)) &&
            !are_tested_apart(kernel, map, other))
            return false;
    }
    return !map->slot;
}

static void add(Capturing *c, Capture capture) {
    if (capture.kind == CAPTURE_ARRAY && capture.map) {
        capture.is_const = can_be_const(c, &capture);
        capture.is_restrict = can_be_restrict(c->kernel, capture.map);
    }
    g_array_append_val(c->kernel->captures, capture);
}

static void fail(Capturing *c, const char *name, const char *why) {
    if (!c->refusal)
        c->refusal = refuse(c->legality, "outline", "%s %s", name, why);
}

static const char *operation_on(const Kernel *kernel, const IrVar *var) {
    for (guint r = 0; r < kernel->reductions->len; r++)
        if (((const Clause *)kernel->reductions->pdata[r])->var->key == var->key)
            return ((const Clause *)kernel->reductions->pdata[r])->operation;
    return NULL;
}

static bool is_inside(const Kernel *kernel, const IrVar *var) {
    const IrSpan *first = &kernel->range.first->span;
    return var->function == kernel->range.function && var->span.file == first->file &&
           var->span.begin >= first->begin && var->span.begin < kernel->range.last->span.end;
}

/* Whether the kernel's file can spell a type, and the host can at file scope. */
static bool is_spelled(Capturing *c, const IrType *type) {
    g_auto(GStrv) words = g_regex_split_simple("\\W+", type->name, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++)
        if (**word && name_is_inner(c->legality, c->kernel, *word))
            return false;
    return !strstr(type->name, "(unnamed") && !strstr(type->name, "(anonymous") &&
           !strstr(type->name, "(lambda");
}

static void capture_variable(Capturing *c, const IrVar *var) {
    const Kernel *kernel = c->kernel;
    const DeviceGlobal *global = kernel_global(kernel, var);
    const Map *own = map_of(kernel, var, false), *target = map_of(kernel, var, true);
    Capture capture = {CAPTURE_VALUE, var, .operation = operation_on(kernel, var)};
    if (!*var->name || kernel_capture(kernel, var) ||
        (global && global->kind == GLOBAL_CONSTANT && !own) ||
        (kernel_expansion(kernel, var) && !own && !target))
        return;
    if (capture.operation || kernel_privatises(kernel, var))
        capture.kind = capture.operation ? CAPTURE_REDUCED : CAPTURE_PRIVATE;
    else if (var->is_reference ||
             (own && var->type->kind != IR_TYPE_ARRAY && var->type->kind != IR_TYPE_POINTER))
        capture = (Capture){CAPTURE_OBJECT, var, .map = var->is_reference ? target : own};
    else if (own || var->type->kind == IR_TYPE_POINTER)
        capture =
            (Capture){CAPTURE_ARRAY, var, .map = var->type->kind == IR_TYPE_POINTER ? target : own};
    if (kernel->range.function->unit->is_cxx && strcmp(var->name, "this") == 0)
        fail(c, "this",
             "is used for more than members that can be copied to locals. Make the loop a function "
             "of its arrays");
    else if (!is_spelled(c, var->type))
        fail(c, var->name, "has a type with no name at file scope");
    else if ((capture.kind == CAPTURE_VALUE && !type_is_scalar(var->type)) ||
             (capture.kind == CAPTURE_OBJECT && !capture.map) ||
             (capture.kind == CAPTURE_PRIVATE && var->is_reference) ||
             (var->is_iterator && capture.kind != CAPTURE_PRIVATE) ||
             (!is_inside(kernel, var) &&
              g_strcmp0(stretch_place(kernel->stretch,
                                      path_variable(kernel->stretch->trace->symbols, var)),
                        var->name) != 0 &&
              !var->is_reference))
        fail(c, var->name, "cannot be given to a kernel by its name");
    add(c, capture);
}

static void capture_lift(Capturing *c, const Lift *lift) {
    static const CaptureKind kinds[] = {[LIFT_POINTER] = CAPTURE_ARRAY,
                                        [LIFT_SIZE] = CAPTURE_VALUE,
                                        [LIFT_VALUE] = CAPTURE_VALUE,
                                        [LIFT_ARRAY] = CAPTURE_ARRAY,
                                        [LIFT_SUM] = CAPTURE_REDUCED};
    Capture capture = {kinds[lift->kind], .lift = lift, .operation = lift->operation};
    for (guint m = 0; m < c->kernel->maps->len; m++)
        if (((const Map *)c->kernel->maps->pdata[m])->lift == lift)
            capture.map = c->kernel->maps->pdata[m];
    for (guint i = 0; !capture.map && i < c->kernel->inductions->len; i++)
        if (g_array_index(c->kernel->inductions, Induction, i).base == lift && !lift->place->parent)
            capture.map = map_of(c->kernel, lift->place->root->var,
                                 lift->place->type->kind == IR_TYPE_POINTER);
    if (lift->type && !is_spelled(c, lift->type))
        fail(c, lift->value, "has a type with no name at file scope");
    add(c, capture);
}

/* The compiler has put the values of constants in their places, and the text still names them. */
static void capture_folded(Capturing *c) {
    Kernel *kernel = c->kernel;
    const IrFunction *function = kernel->range.function;
    const FileScope *scope = legality_scope(c->legality, function->unit);
    g_autoptr(GPtrArray) nodes = nodes_under(function->body);
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    const IrSpan span = range_span(kernel->range);
    const char *text = sources_text(c->legality->sources, &span);
    file_scope_words(scope, text, words);
    for (guint n = nodes->len; n-- > 0;) {
        const IrNode *node = nodes->pdata[n];
        const IrVar *var = node->kind == IR_DECLARE ? node->var : NULL;
        if (!var || node->order > kernel->range.first->order ||
            !g_hash_table_contains(words, var->name) ||
            !stretch_place(kernel->stretch, path_variable(kernel->stretch->trace->symbols, var)))
            continue;
        g_autofree char *size = g_strdup_printf("\\bsizeof[\\s(]*%s\\b\\s*[^\\s[]", var->name);
        if (var->type->kind == IR_TYPE_ARRAY && !kernel_privatises(kernel, var) &&
            g_regex_match_simple(size, text, G_REGEX_RAW, 0))
            fail(c, var->name, "is given to sizeof, and would be a pointer in a kernel");
        const IrNode *value = var->initial ? var->initial : node->kid_count ? node->kids[0] : NULL;
        if (kernel_capture(kernel, var) || !var->is_const || !value ||
            (node_bare(value)->kind != IR_INT && node_bare(value)->kind != IR_FLOAT))
            continue;
        g_array_prepend_vals(kernel->captures, &(Capture){CAPTURE_CONSTANT, .var = var}, 1);
        file_scope_words(scope, sources_text(c->legality->sources, &var->span), words);
    }
}

static void add_node(const IrNode *node, void *nodes) {
    g_ptr_array_add(nodes, (gpointer)node);
}

const Refusal *captures_check(Legality *legality, Kernel *kernel) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    Capturing c = {legality, kernel, nodes, NULL};
    kernel_each(kernel, add_node, nodes);
    for (guint l = 0; l < kernel->callees->len; l++)
        if (((const IrFunction *)kernel->callees->pdata[l])->enclosing == kernel->range.function)
            node_each(((const IrFunction *)kernel->callees->pdata[l])->body, add_node, nodes);
    for (guint n = 0; n < nodes->len; n++) {
        const IrNode *node = nodes->pdata[n];
        if (node->kind == IR_VAR && !is_inside(kernel, node->var) &&
            !captures_replace(kernel, node) &&
            (!node->var->function || node->var->function == kernel->range.function))
            capture_variable(&c, node->var);
    }
    for (guint i = 0; i < kernel->inductions->len; i++)
        if (!g_array_index(kernel->inductions, Induction, i).var->is_iterator)
            capture_variable(&c, g_array_index(kernel->inductions, Induction, i).var);
    for (guint g = 0; g < kernel->globals->len; g++)
        capture_variable(&c, ((const DeviceGlobal *)kernel->globals->pdata[g])->var);
    for (guint l = 0; l < kernel->lifts->len; l++)
        capture_lift(&c, kernel->lifts->pdata[l]);
    capture_folded(&c);
    return c.refusal;
}
