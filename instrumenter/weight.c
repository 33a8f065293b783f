/* Which loops and functions are too small to be worth a probe, and which loops step through time.
 * Both are guesses: a wrong one costs some overhead or some detail, and nothing else. */
#include "instrumenter/job.h"

#include <math.h>
#include <string.h>

enum { TINY_ITERATIONS = 32, TINY_FUNCTION_NODES = 400, DEEPEST_CALL = 32, UNROLLED_TRIPS = 8 };

/* What one run does at most; infinite where that is not known. */
typedef struct {
    double iterations; /* of innermost loops */
    double nodes;
} Weight;

static const Weight UNBOUNDED = {INFINITY, INFINITY};

static const IrVar *variable_of(const IrNode *node) {
    node = node_bare(node);
    if (node && node->kind == IR_LOAD)
        node = node->kids[0];
    return node && node->kind == IR_VAR ? node->var : NULL;
}

static bool is_constant(const IrNode *node, double *value) {
    node = node_bare(node);
    *value = node && node->kind == IR_INT ? (double)node->integer : 0;
    return node && node->kind == IR_INT;
}

static bool starts_at(const IrNode *init, const IrVar *counter, double *start) {
    g_autoptr(GPtrArray) nodes = nodes_under(init);
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        if (node->kind == IR_DECLARE && node->var == counter && node->kid_count)
            return is_constant(node->kids[0], start);
        if (node->kind == IR_ASSIGN && !node->op && variable_of(node->kids[0]) == counter)
            return is_constant(node->kids[1], start);
    }
    return false;
}

static bool is_in_loop(const IrNode *node) {
    while (node && !(node->kind == IR_LOOP && node->loop))
        node = node->parent;
    return node != NULL;
}

/* Finds the parameters to which every call, each in a loop, passes a small constant. A compiler
 * unrolls the loop that one bounds, and may then vectorise the caller's, which a probe would stop.
 */
void weights_note_calls(Job *job) {
    for (unsigned i = 0; i < job->unit->function_count; i++) {
        g_autoptr(GPtrArray) nodes = nodes_under(job->unit->functions[i]->body);
        for (unsigned j = 0; j < nodes->len; j++) {
            const IrNode *node = nodes->pdata[j];
            const IrFunction *callee = node_callee(node);
            for (unsigned k = 0; callee && callee->loop_count && k < callee->parameter_count; k++) {
                void *parameter = (void *)callee->parameters[k];
                bool so_far = !g_hash_table_contains(job->small_parameters, parameter) ||
                              g_hash_table_lookup(job->small_parameters, parameter);
                double value;
                bool is_small = so_far && k < node->kid_count &&
                                is_constant(node->kids[k], &value) && value <= UNROLLED_TRIPS &&
                                is_in_loop(node) && (!callee->is_external || callee->is_inline);
                g_hash_table_insert(job->small_parameters, parameter, is_small ? parameter : NULL);
            }
        }
    }
}

static bool is_bounded(const Job *job, const IrNode *node, double *bound) {
    if (is_constant(node, bound))
        return true;
    *bound = UNROLLED_TRIPS;
    return g_hash_table_lookup(job->small_parameters, variable_of(node)) != NULL;
}

/* For `for (i = A; i < B; i += C)` with constants, and its kin. */
static double constant_trips(const Job *job, const IrNode *loop) {
    const IrNode *test = node_bare(loop->kids[IR_LOOP_CONDITION]),
                 *step = node_bare(loop->kids[IR_LOOP_STEP]);
    double start, bound, stride;
    if (!loop->loop)
        return 1;
    if (!test || test->kind != IR_BINARY || !step || step->kind != IR_ASSIGN ||
        (step->op != IR_OP_ADD && step->op != IR_OP_SUB))
        return INFINITY;
    const IrVar *counter = variable_of(step->kids[0]);
    if (!counter || variable_of(test->kids[0]) != counter ||
        !is_bounded(job, test->kids[1], &bound) || !is_constant(step->kids[1], &stride) ||
        stride == 0 || !starts_at(loop->kids[IR_LOOP_INIT], counter, &start))
        return INFINITY;
    return fmax(1, ceil((fabs(bound - start) + (test->op == IR_OP_LE || test->op == IR_OP_GE)) /
                        fabs(stride)));
}

static bool is_mathematical(const IrFunction *function) {
    const char *path = function->span.file ? function->span.file->path : "";
    return function->is_system &&
           (function->is_const || strstr(path, "math") || strstr(path, "std_abs") ||
            g_str_has_prefix(function->name, "__builtin_expect") ||
            (g_str_has_prefix(function->name, "__builtin_") &&
             function->result->kind == IR_TYPE_FLOAT));
}

static Weight weigh(Job *job, const IrNode *root, unsigned depth);

static Weight weigh_function(Job *job, const IrFunction *function, unsigned depth) {
    if (!function || !function->body || depth > DEEPEST_CALL)
        return function && is_mathematical(function) ? (Weight){0, 1} : UNBOUNDED;
    Weight *known = g_hash_table_lookup(job->weights, function);
    if (!known) {
        known = arena_copy(job->arena, &UNBOUNDED, sizeof UNBOUNDED); /* as recursion finds it */
        g_hash_table_insert(job->weights, (void *)function, known);
        IrSpan span = function->body->span;
        if (!span.file->text ||
            !(constructs_within(job->unit, span) & ~(unsigned)(OMP_ATOMIC | OMP_SIMD)))
            *known = weigh(job, function->body, depth + 1);
    }
    return *known;
}

static Weight weigh(Job *job, const IrNode *root, unsigned depth) {
    g_autoptr(GPtrArray) nodes = nodes_under(root);
    Weight sum = {0, 0};
    for (unsigned i = 0; i < nodes->len && isfinite(sum.nodes); i++) {
        const IrNode *node = nodes->pdata[i];
        Weight part = {0, 1};
        if (node->kind == IR_LOOP) {
            double trips = constant_trips(job, node);
            part = isfinite(trips) && depth <= DEEPEST_CALL
                       ? weigh(job, node->kids[IR_LOOP_BODY], depth + 1)
                       : UNBOUNDED;
            part = (Weight){trips * fmax(part.iterations, node->loop != NULL), trips * part.nodes};
            i += node->last_order - node->order;
        } else if (node->kind == IR_CALL) {
            part = node->is_launch || node->is_virtual ? UNBOUNDED
                                                       : weigh_function(job, node->function, depth);
        } else if (node->kind == IR_OPAQUE || node->kind == IR_GOTO) {
            part = UNBOUNDED;
        }
        sum = (Weight){sum.iterations + part.iterations, sum.nodes + part.nodes};
    }
    return sum;
}

bool statement_is_tiny(Job *job, const IrNode *statement) {
    Weight weight = weigh(job, statement, 0);
    return weight.iterations <= TINY_ITERATIONS && isfinite(weight.nodes);
}

bool function_is_tiny(Job *job, const IrFunction *function) {
    Weight weight = weigh_function(job, function, 0);
    return weight.iterations <= TINY_ITERATIONS && weight.nodes <= TINY_FUNCTION_NODES;
}

/* Whether the value depends on one of the variables, other than by choosing one of a few buffers.
 */
static bool depends_on(const IrNode *root, GHashTable *variables) {
    g_autoptr(GPtrArray) nodes = nodes_under(root);
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        double modulus;
        if (node->kind == IR_BINARY && (node->op == IR_OP_MOD || node->op == IR_OP_AND) &&
            is_constant(node->kids[1], &modulus) && modulus <= 4)
            i += node->last_order - node->order;
        else if (node->kind == IR_VAR && g_hash_table_contains(variables, node->var))
            return true;
    }
    return false;
}

/* Adds the integers and pointers that the statement assigns: all, or those made from `sources`. */
static void add_assigned(const IrNode *root, GHashTable *sources, GHashTable *variables) {
    g_autoptr(GPtrArray) nodes = nodes_under(root);
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        const IrVar *var = node->kind == IR_DECLARE  ? node->var
                           : node->kind == IR_ASSIGN ? variable_of(node->kids[0])
                                                     : NULL;
        if (var && var->type->kind != IR_TYPE_FLOAT && node->kid_count &&
            (!sources || depends_on(node->kids[node->kid_count - 1], sources)))
            g_hash_table_add(variables, (void *)var);
    }
}

/* Whether a nest goes on from where it stopped, as the scans of a merge or a partition do: its test
 * reads a cursor that it steps, and that nothing in the outer body sets anew. */
static bool resumes(const IrNode *nest, const IrNode *body) {
    g_autoptr(GHashTable) cursors = g_hash_table_new(NULL, NULL);
    add_assigned(nest, NULL, cursors);
    g_autoptr(GPtrArray) nodes = nodes_under(body);
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        if (node->kind == IR_DECLARE)
            g_hash_table_remove(cursors, node->var);
        else if (node->kind == IR_ASSIGN && !node->op && !node_holds(nest, node))
            g_hash_table_remove(cursors, variable_of(node->kids[0]));
    }
    return !nest->kids[IR_LOOP_INIT] && nest->loop->form != IR_RANGE_FOR &&
           depends_on(nest->kids[IR_LOOP_CONDITION], cursors);
}

/* Whether a nest works on a part of the data that the outer counters choose. */
static bool works_on_slice(const IrNode *nest, GHashTable *outer) {
    g_autoptr(GPtrArray) nodes = nodes_under(nest);
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        if (node->kind == IR_LOOP) {
            if (depends_on(node->kids[IR_LOOP_INIT], outer) ||
                depends_on(node->kids[IR_LOOP_CONDITION], outer))
                return true;
            add_assigned(node->kids[IR_LOOP_STEP], NULL, own);
        } else if (node->kind == IR_DEREF && depends_on(node, outer)) {
            if (depends_on(node, own) ||
                (node->parent->kind == IR_ASSIGN && node->parent->kids[0] == node))
                return true;
        }
    }
    return false;
}

/* A time loop repeats its nests on the same data, where a data loop gives each iteration its own.
 * A single nest is told apart more strictly, and not at all if it is the whole body. */
bool loop_steps_time(const IrLoop *loop) {
    const IrNode *body = loop->node->kids[IR_LOOP_BODY];
    g_autoptr(GHashTable) counters = g_hash_table_new(NULL, NULL);
    add_assigned(loop->node->kids[IR_LOOP_STEP], NULL, counters);
    add_assigned(body, counters, counters);
    g_autoptr(GPtrArray) nodes = nodes_under(body);
    const IrNode *last = NULL;
    unsigned nests = 0;
    bool subscripts = false;
    for (unsigned i = 0; i < nodes->len; i++) {
        const IrNode *node = nodes->pdata[i];
        if (node->kind == IR_LOOP && node->loop) {
            if (works_on_slice(node, counters) || resumes(node, body))
                return false;
            nests++;
            last = node;
            i += node->last_order - node->order;
        } else if (node->kind == IR_DEREF) {
            subscripts |= depends_on(node, counters);
        }
    }
    if (nests != 1)
        return nests > 1;
    bool is_whole_body = last == body || (body->kid_count == 1 && body->kids[0] == last);
    return !is_whole_body && !subscripts && !depends_on(last, counters);
}
