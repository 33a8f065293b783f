#include "candidate/emit/iteration.h"

#include "analysis/symexec/uses.h"
#include "candidate/emit/deferred.h"
#include "candidate/emit/directive.h"
#include "candidate/emit/outlined/call.h"
#include "candidate/legality/counting.h"
#include "candidate/legality/form.h"
#include "candidate/transform/nest.h"

#include <string.h>

typedef struct {
    Iteration *iteration;
    Emitter *emitter;
    Preamble *preamble;
    const Kernel *kernel;
    GHashTable *names;
    GPtrArray *inside;
    const IrLoop *loop;
} Writer;

#define LINE(lines, ...)                                                                           \
    (g_string_append_printf(lines, __VA_ARGS__), g_string_append_c(lines, '\n'))

const char *iteration_pass(Iteration *iteration, Passed passed) {
    for (guint p = 0; p < iteration->passed->len; p++)
        if (strcmp(g_array_index(iteration->passed, Passed, p).name, passed.name) == 0)
            return passed.name;
    g_array_append_val(iteration->passed, passed);
    return passed.name;
}

static void pass(const Writer *w, CaptureKind kind, const char *name, const char *type,
                 const char *operation) {
    iteration_pass(w->iteration, (Passed){kind, name, type, operation, .is_pool = false});
}

/* A number that the device uses too is read once, by the host. */
static const char *named(const Writer *w, const char *stem, const char *suffix, const char *value) {
    g_assert(value);
    return value[strspn(value, "-" G_CSET_DIGITS)]
               ? iteration_pass(w->iteration, (Passed){CAPTURE_VALUE,
                                                       preamble_constant(w->preamble, "const long ",
                                                                         stem, suffix, value),
                                                       .type = "long"})
               : value;
}

static const char *times(Emitter *emitter, const char *number, const char *step) {
    return strcmp(step, "1") == 0 ? number
                                  : TEXT(emitter, "%s * %s", text_operand(emitter, number),
                                         text_operand(emitter, step));
}

static const char *type_of(Emitter *emitter, const IrVar *var) {
    return type_has_plain_name(var->type) ? var->type->name
                                          : TEXT(emitter, "__typeof__(%s)", var->name);
}

static void write_induction(const Writer *w, const Induction *induction, const char *index,
                            const char *count) {
    Emitter *emitter = w->emitter;
    Iteration *it = w->iteration;
    const char *name = induction->var->name, *step = named(w, name, "step", induction->step),
               *first = preamble_name(w->preamble, name, "first"),
               *base = g_hash_table_lookup(w->names, induction->base);
    const char *steps = times(
                   emitter, induction->steps_first ? TEXT(emitter, "%s + 1", index) : index, step),
               *all = times(emitter,
                            induction->steps_first ? TEXT(emitter, "%s + 1", count) : count, step);
    pass(w, CAPTURE_VALUE, first, base ? "long" : induction->var->type->name, NULL);
    if (base) {
        LINE(it->before, "const long %s = %s%s - %s;", first,
             induction->var->is_iterator ? "&*" : "", name, base);
        LINE(it->prologue, "__typeof__(%s) %s = %s + %s + %s;",
             induction->var->is_iterator ? base : name, name, base, first, steps);
    } else {
        LINE(it->before, "const %s %s = %s;", type_of(w->emitter, induction->var), first, name);
        if (node_find(w->loop->node->kids[IR_LOOP_BODY], node_names, (void *)induction->var))
            LINE(it->prologue, "%s %s = %s + %s;", type_of(w->emitter, induction->var), name, first,
                 steps);
    }
    if (!induction->is_declared)
        LINE(it->after, "%s = %s%s + %s;", name, base ? TEXT(emitter, "%s + ", base) : "", first,
             all);
}

/* The old header's first part runs ahead of the kernel. */
static void write_new_header(const Writer *w) {
    Emitter *emitter = w->emitter;
    Iteration *it = w->iteration;
    const Kernel *kernel = w->kernel;
    const IrSpan header = loop_header(w->loop),
                 inner = parentheses_after(header.file, header.begin);
    g_auto(GStrv) parts = g_strsplit(sources_text(emitter->sources, &inner), ";", 2);
    const bool is_for = w->loop->form == IR_FOR;
    it->number = preamble_name(w->preamble, "iteration", NULL);
    it->count = kernel->count ? named(w, "iteration", "count", kernel->count)
                              : preamble_name(w->preamble, "iteration", "count");
    if (!kernel->count)
        pass(w, CAPTURE_VALUE, it->count, "long", NULL);
    LINE(it->before, "{");
    if (is_for && *g_strstrip(parts[0]))
        LINE(it->before, "%s;", parts[0]);
    for (guint i = 0; i < kernel->inductions->len; i++)
        write_induction(w, &g_array_index(kernel->inductions, Induction, i), it->number, it->count);
    if (!kernel->count)
        LINE(it->before, "long %s = 0;\nfor (;%s%s)\n%s%s++;", it->count, parts[is_for],
             is_for ? "" : ";", statement_step(emitter->sources, w->loop->node), it->count);
    edits_replace(w->inside, header.file, header.begin, header.end,
                  TEXT(emitter, "for (long %s = 0; %s < %s; %s++)", it->number, it->number,
                       it->count, it->number));
}

/* Numbers the iterations of all collapsed loops, in the order in which the program ran them. */
static void write_numbers(const Writer *w) {
    Emitter *emitter = w->emitter;
    Iteration *it = w->iteration;
    const char *number = it->number, *count = it->count;
    for (unsigned level = number != NULL; level < w->kernel->depth; level++) {
        const Counting counting =
            loop_counting(emitter->legality, w->kernel, loop_at_depth(w->loop, level));
        const char *name = counting.counter->name, *first = named(w, name, "first", counting.first),
                   *step = named(w, name, "step", counting.step),
                   *own_count = named(w, name, "count", counting.count);
        const char *own = strcmp(first, "0") == 0
                              ? name
                              : TEXT(emitter, "(long)%s - %s", name, text_operand(emitter, first));
        own = strcmp(step, "1") == 0 ? own
                                     : TEXT(emitter, "%s / %s", text_operand(emitter, own),
                                            text_operand(emitter, step));
        number = number ? TEXT(emitter, "%s * (long)%s + %s", text_operand(emitter, number),
                               own_count, text_operand(emitter, own))
                        : own;
        count = count ? TEXT(emitter, "(long)%s * %s", count, own_count) : own_count;
    }
    it->count = text_is_word(count) ? count : named(w, "iteration", "total", count);
    it->number = text_is_word(number) ? number : preamble_name(w->preamble, "iteration", NULL);
    if (it->number != number)
        LINE(it->prologue, "const long %s = %s;", it->number, number);
}

const char *iteration_add_pool(Iteration *iteration, Preamble *preamble, const char *stem,
                               const char *like, const IrType *element, const char *count) {
    const char *name = preamble_name(preamble, stem, "pool");
    LINE(preamble->lines, "%s%s = OSS_POOL(%u, %s, %s);",
         preamble->stretch->function->unit->is_cxx
             ? "auto *"
             : TEXT(preamble->emitter, "__typeof__(&*%s) ", like),
         name, iteration->pools->len, like, count);
    g_ptr_array_add(iteration->pools, (gpointer)name);
    return iteration_pass(iteration, (Passed){CAPTURE_ARRAY, name, element->name, .is_pool = true});
}

static void write_expansion(const Writer *w, const Expansion *expansion) {
    Emitter *emitter = w->emitter;
    Iteration *it = w->iteration;
    const Section *section = &expansion->section;
    const IrVar *var = expansion->var;
    const char *array = expansion->storage->name, *stem = path_bare_name(expansion->storage->root);
    const char *length =
                   named(w, stem, "length",
                         section->length ? section->length
                                         : TEXT(emitter, "sizeof %s / sizeof *%s", array, array)),
               *lower = named(w, stem, "first", section->length ? section->lower : "0");
    const char *pool = iteration_add_pool(it, w->preamble, stem, array, expansion->storage->type,
                                          TEXT(emitter, "%s * %s", it->count, length));
    if (var->type->kind != IR_TYPE_RECORD)
        g_array_index(it->passed, Passed, it->passed->len - 1).like = var;
    const char *part = TEXT(emitter, "%s + (long)%s * %s%s", pool, it->number, length,
                            strcmp(lower, "0") == 0
                                ? ""
                                : TEXT(emitter, " - %s", text_operand(emitter, lower))),
               *type = TEXT(emitter, "__typeof__(%s)", pool);
    const bool is_member = var->type->kind == IR_TYPE_RECORD;
    if (!expansion->keeps_last && !expansion->needs_first && !is_member) {
        LINE(it->prologue, "%s %s = %s;", type, array, part);
        return;
    }
    const char *own = preamble_name(w->preamble, stem, "own");
    LINE(it->prologue, "%s %s = %s%s;", type, own,
         expansion->keeps_last ? TEXT(emitter, "%s == %s - 1 ? %s : ", it->number, it->count, array)
                               : "",
         part);
    if (expansion->needs_first)
        LINE(it->prologue, "if (%s != %s)\n    memcpy(%s + %s, %s + %s, %s * sizeof *%s);", own,
             array, own, lower, array, lower, length, own);
    if (!is_member) {
        LINE(it->prologue, "%s %s = %s;", type, array, own);
        return;
    }
    const char *outer = preamble_name(w->preamble, var->name, "outer");
    LINE(it->prologue, "const __typeof__(%s) %s = %s;\n__typeof__(%s) %s = %s;\n%s = %s;",
         var->name, outer, var->name, var->name, var->name, outer, array, own);
}

static void write_complex_sum(const Writer *w, const IrVar *var) {
    Iteration *it = w->iteration;
    const char *part = var->type->target->name;
    LINE(it->prologue, "%s %s = 0;", type_of(w->emitter, var), var->name);
    for (int p = 0; p < 2; p++) {
        const char *name = preamble_name(w->preamble, var->name, p ? "imaginary" : "real"),
                   *place = TEXT(w->emitter, "((%s *)&%s)[%d]", part, var->name, p);
        LINE(it->before, "%s %s = 0;", part, name);
        LINE(it->epilogue, "%s += %s;", name, place);
        LINE(it->after, "%s += %s;", place, name);
        pass(w, CAPTURE_REDUCED, name, part, "+");
    }
}

static const char *search_directive(const Writer *w, const char *values, const char *winner) {
    Emitter *emitter = w->emitter;
    const Dialect *dialect = emitter->dialect;
    const char *clauses[] = {
        TEXT(emitter, "%s%s", dialect->kernel, emitter->lanes),
        TEXT(emitter, "%sOSS_IS_LAUNCHED)", dialect->kernel_if),
        TEXT(emitter, "reduction(min: %s)", winner),
        TEXT(emitter, "%s%s)", dialect->maps[3], winner),
        dialect->presence ? TEXT(emitter, "%s%s[0:1])", dialect->presence, values) : NULL};
    return directive_lines(emitter, &(GPtrArray){(gpointer *)clauses, dialect->presence ? 5 : 4},
                           statement_indent(emitter->sources, w->loop->node));
}

/* The second launch finds the first iteration that has the best value. Its variables win. */
static void write_extreme(const Writer *w, const Clause *extreme) {
    Emitter *emitter = w->emitter;
    Iteration *it = w->iteration;
    const char *name = extreme->var->name,
               *order = strcmp(extreme->operation, "min") == 0 ? "<" : ">",
               *step = statement_step(emitter->sources, w->loop->node);
    const char *all = preamble_name(w->preamble, name, "all"),
               *winner = preamble_name(w->preamble, name, "iteration"),
               *index = preamble_name(w->preamble, "candidate", NULL), *values = NULL, *stores = "";
    LINE(it->before, "%s %s = %s;", extreme->var->type->name, all, name);
    LINE(it->epilogue, "%s = %s %s %s ? %s : %s;", all, name, order, all, name, all);
    pass(w, CAPTURE_REDUCED, all, extreme->var->type->name, extreme->operation);
    for (guint s = 0; s < w->kernel->shadows->len; s++) {
        const Shadow *shadow = &g_array_index(w->kernel->shadows, Shadow, s);
        const IrVar *var = shadow->var;
        if (!shadow->extreme)
            continue;
        const char *pool =
            iteration_add_pool(it, w->preamble, var->name,
                               TEXT(emitter, "(%s *)0", var->type->name), var->type, it->count);
        values = var == extreme->var ? pool : values;
        LINE(it->epilogue, "%s[%s] = %s;", pool, it->number, var->name);
        stores =
            TEXT(emitter, "%s%s%s = OSS_RECALL(%s, %s);\n", stores, step, var->name, pool, winner);
    }
    const char *search = TEXT(
        emitter, "for (long %s = 0; %s < %s; %s++)\n%sif (%s[%s] == %s && %s < %s)\n%s%s%s = %s;\n",
        index, index, it->count, index, step, values, index, all, index, winner, step, step, winner,
        index);
    const Passed passed[] = {{CAPTURE_ARRAY, values, extreme->var->type->name, .is_pool = true},
                             {CAPTURE_VALUE, it->count, .type = "long"},
                             {CAPTURE_VALUE, all, .type = extreme->var->type->name},
                             {CAPTURE_REDUCED, winner, "long", .operation = "min"}};
    LINE(it->recalls, "long %s = %s;", winner, it->count);
    g_string_append(it->recalls,
                    emitter->dialect->language
                        ? call_of_text(emitter, w->kernel, search, passed, G_N_ELEMENTS(passed))
                        : TEXT(emitter, "%s%s", search_directive(w, values, winner), search));
    LINE(it->recalls, "if (%s %s %s) {\n%s}", all, order, name, stores);
}

static void write_shadow(const Writer *w, const Shadow *shadow) {
    Iteration *it = w->iteration;
    const IrVar *var = shadow->var;
    if (shadow->is_summed) {
        write_complex_sum(w, var);
        return;
    }
    if (!w->kernel->inductions->len && var == loop_counter(w->emitter->legality, w->loop)) {
        const Counting own = loop_counting(w->emitter->legality, w->kernel, w->loop);
        LINE(it->after, "%s = %s + %s;", var->name, named(w, var->name, "first", own.first),
             times(w->emitter, named(w, var->name, "count", own.count),
                   named(w, var->name, "step", own.step)));
        return;
    }
    const char *type = type_of(w->emitter, var),
               *first = preamble_name(w->preamble, var->name, "first");
    LINE(it->before, "const %s %s = %s;", type, first, var->name);
    LINE(it->prologue, "%s %s = %s;", type, var->name, first);
    pass(w, CAPTURE_VALUE, first, var->type->name, NULL);
    if (!shadow->keeps_last)
        return;
    const char *last = preamble_name(w->preamble, var->name, "last");
    LINE(it->before, "%s %s = %s;", type, last, var->name);
    LINE(it->epilogue, "if (%s == %s - 1)\n%s%s = %s;", it->number, it->count,
         statement_step(w->emitter->sources, w->loop->node), last, var->name);
    LINE(it->after, "%s = %s;", var->name, last);
    pass(w, CAPTURE_OBJECT, last, var->type->name, NULL);
}

/* Collapsed loops may have nothing between them. A counter's declaration goes into its header. */
static void write_sunk(const Writer *w, const IrLoop *inner) {
    const IrNode *block = inner->node->parent;
    const unsigned count = declarations_above(inner);
    if (!count)
        return;
    const IrFile *file = block->span.file;
    const uint32_t begin = token_next(file->text, file->size, block->span.begin + 1).begin,
                   end = declaration_end(file, block->kids[count - 1]->span.end - 1, true);
    const bool has_values = block->kids[0]->kid_count && block->kids[0]->kids[0];
    g_autofree char *text = edits_text(w->inside, file, begin, end, true);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; has_values && *line; line++)
        LINE(w->iteration->prologue, "%s", g_strstrip(*line));
    for (unsigned k = 0; !has_values && k < count; k++) {
        const IrVar *var = block->kids[k]->var;
        const IrLoop *owner = inner;
        for (unsigned level = 1; level < w->kernel->depth; level++)
            if (loop_counter(w->emitter->legality, loop_at_depth(w->loop, level)) == var)
                owner = loop_at_depth(w->loop, level);
        const uint32_t start = owner->node->kids[IR_LOOP_INIT]->span.begin;
        if (loop_counter(w->emitter->legality, owner) == var)
            edits_replace(w->inside, file, start, start, TEXT(w->emitter, "%s ", var->type->name));
        else
            LINE(w->iteration->prologue, "%s %s;", var->type->name, var->name);
    }
    edits_remove(w->inside, file, begin, end);
}

static const void *continues(const IrNode *node, void *loop) {
    const IrNode *around = node;
    while (around->kind != IR_LOOP)
        around = around->parent;
    return node->kind == IR_CONTINUE && around == loop ? node : NULL;
}

/* A `continue` must not pass the epilogue by, nor a `goto` a declaration. */
static void write_ends(const Writer *w) {
    Emitter *emitter = w->emitter;
    const Iteration *it = w->iteration;
    const IrLoop *loop = loop_at_depth(w->loop, w->kernel->depth - 1);
    const IrNode *body = loop->node->kids[IR_LOOP_BODY];
    body = loop->form == IR_RANGE_FOR ? body->kids[body->kid_count - 1] : body;
    const IrFile *file = body->span.file;
    const bool is_braced = file->text[body->span.begin] == '{',
               has_braces = is_braced || loop->form == IR_RANGE_FOR,
               is_wrapped = it->label ||
                            (it->epilogue->len && node_find(body, continues, (void *)loop->node));
    const char *indent = statement_indent(emitter->sources, loop->node),
               *deeper =
                   TEXT(emitter, "%s%s", indent, statement_step(emitter->sources, loop->node));
    const char *opening = TEXT(emitter, "%s%s", it->prologue->str, is_wrapped ? "do {\n" : ""),
               *closing =
                   TEXT(emitter, "%s%s%s", is_wrapped ? "} while (0);\n" : "",
                        it->label ? TEXT(emitter, "%s:;\n", it->label) : "", it->epilogue->str);
    const uint32_t header_end = loop_header(loop).end;
    const int rank = statement_rank(body, LAYER_BRACES);
    if (!*opening && !*closing)
        return;
    if (!has_braces)
        edits_add(w->inside, (Edit){file, header_end, header_end, G_MININT, g_strdup(" {")});
    if (*opening)
        edits_below(w->inside, file, is_braced ? body->span.begin + 1 : header_end, deeper,
                    rank - 1, opening);
    const IrNode *last = is_braced && body->kid_count ? body->kids[body->kid_count - 1] : NULL;
    if (*closing && is_braced)
        edits_above(w->inside, file, body->span.end - 1, last ? deeper : indent, rank, closing);
    else if (*closing)
        edits_below(w->inside, file, statement_end(body), deeper, rank + 1, closing);
    if (!has_braces)
        edits_below(w->inside, file, statement_end(body), indent, rank, "}\n");
}

static bool is_addressed(const Emitter *emitter, const IrVar *var) {
    return !type_is_scalar(var->type) ||
           uses_is_addressed(tracer_uses(emitter->legality->study->tracer), var);
}

/* The text of a fused or a split loop has no one place for a declaration. */
static bool takes_declarations(const Kernel *kernel) {
    return kernel->loops->len == 1 && !kernel->serial_first &&
           !kernel->range.first->span.begins_in_macro;
}

bool iteration_declares(const Emitter *emitter, const Kernel *kernel, const IrVar *var) {
    return *iteration_lanes(emitter, kernel) && is_addressed(emitter, var);
}

const char *iteration_lanes(const Emitter *emitter, const Kernel *kernel) {
    for (guint v = 0; v < kernel->privates->len; v++) {
        const IrVar *var = kernel->privates->pdata[v];
        if (is_addressed(emitter, var) &&
            (!takes_declarations(kernel) || var->type->size_bytes < 0 ||
             (var->type->kind == IR_TYPE_RECORD && var->function && var->function->unit->is_cxx &&
              type_has_pointers(var->type))))
            return "";
    }
    const GPtrArray *copied[] = {kernel->firstprivates, kernel->lastprivates};
    for (size_t l = 0; l < G_N_ELEMENTS(copied); l++)
        for (guint v = 0; v < copied[l]->len; v++)
            if (is_addressed(emitter, copied[l]->pdata[v]))
                return "";
    return kernel->threaded->len ? "" : emitter->lanes;
}

Iteration iteration_write(Preamble *preamble, const Kernel *kernel, GHashTable *names,
                          GPtrArray *inside) {
    Iteration it = {g_string_new(NULL),
                    g_string_new(NULL),
                    g_string_new(NULL),
                    g_string_new(NULL),
                    g_string_new(NULL),
                    g_array_new(FALSE, FALSE, sizeof(Passed)),
                    g_ptr_array_new(),
                    NULL,
                    NULL,
                    NULL};
    Emitter *emitter = preamble->emitter;
    for (guint v = 0; v < kernel->privates->len; v++) {
        const IrVar *var = kernel->privates->pdata[v];
        if (iteration_declares(emitter, kernel, var))
            LINE(it.prologue, "%s %s;", type_of(emitter, var), var->name);
    }
    if (!kernel_rewrites_iterations(kernel) && !it.prologue->len)
        return it;
    const Writer w = {&it, emitter, preamble, kernel, names, inside, KERNEL_LOOP(kernel, 0)->loop};
    if (kernel->inductions->len)
        write_new_header(&w);
    for (guint r = 0; r < kernel->range_loops->len; r++) {
        const RangeLoop *range = &g_array_index(kernel->range_loops, RangeLoop, r);
        it.number = range->loop == w.loop ? g_hash_table_lookup(names, range->loop) : it.number;
        it.count = range->loop == w.loop ? g_hash_table_lookup(names, range->size) : it.count;
    }
    if (kernel_numbers_iterations(kernel))
        write_numbers(&w);
    for (guint e = 0; e < kernel->expansions->len; e++)
        write_expansion(&w, &g_array_index(kernel->expansions, Expansion, e));
    for (guint s = 0; s < kernel->shadows->len; s++)
        write_shadow(&w, &g_array_index(kernel->shadows, Shadow, s));
    if (kernel_extreme(kernel))
        write_extreme(&w, kernel_extreme(kernel));
    for (guint l = kernel->lambdas->len; l-- > 0;)
        LINE(it.prologue, "%s",
             sources_text(emitter->sources, &((const IrNode *)kernel->lambdas->pdata[l])->span));
    for (unsigned level = 1; level < kernel->depth; level++)
        write_sunk(&w, loop_at_depth(w.loop, level));
    deferred_write(&it, preamble, kernel, inside);
    if (kernel->inductions->len)
        LINE(it.after, "}");
    write_ends(&w);
    return it;
}

void iteration_clear(Iteration *iteration) {
    GString *texts[] = {iteration->before, iteration->prologue, iteration->epilogue,
                        iteration->recalls, iteration->after};
    for (size_t t = 0; t < G_N_ELEMENTS(texts); t++)
        g_string_free(texts[t], TRUE);
    g_ptr_array_unref(iteration->pools);
    g_array_unref(iteration->passed);
}
