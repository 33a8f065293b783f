#include "candidate/advice/rules.h"

#include <string.h>

typedef struct {
    const Port *port;
    Legality *legality;
    Annotations *model;
    AnnotationPatch *patch;
    GHashTable *told;
} Teller;

/* With a refusal, the rule is a refused one. Returns NULL if the same has been told. */
static AnnotationRule *add_rule(const Teller *t, const char *name, const IrSpan *span,
                                const Refusal *refusal, const char *text) {
    if (!g_hash_table_add(t->told,
                          g_strdup_printf("%u %s %s %s", span->line, name, span->file->path, text)))
        return NULL;
    AnnotationRule *rule = annotation_add(t->model, t->patch->rules, ANNOTATION_RULE);
    rule->name = name;
    rule->status = refusal ? "refused" : "applied";
    rule->file = annotation_path(t->model, span->file->path);
    rule->line = span->line;
    rule->text = annotation_text(t->model, text);
    rule->code = refusal ? refusal->code : NULL;
    return rule;
}

static void tell_declined(const Teller *t, const GArray *list) {
    for (guint d = 0; d < list->len; d++) {
        const Declined *declined = &g_array_index(list, Declined, d);
        add_rule(t, declined->rule, declined->span, declined->refusal, declined->refusal->text);
    }
}

static void append_name(GString *names, const char *name) {
    if (!text_mentions(names->str, name))
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
}

static bool reorders_sums(const Kernel *kernel) {
    bool reorders = false;
    for (guint r = 0; r < kernel->reductions->len; r++) {
        const Clause *clause = kernel->reductions->pdata[r];
        reorders |= clause->var->type->kind == IR_TYPE_FLOAT && strchr("+*", clause->operation[0]);
    }
    for (guint l = 0; l < kernel->lifts->len; l++) {
        const Lift *lift = kernel->lifts->pdata[l];
        reorders |= lift->kind == LIFT_SUM && lift->type->kind == IR_TYPE_FLOAT &&
                    strchr("+*", lift->operation[0]);
    }
    return reorders;
}

static char *kernel_text(const Teller *t, const Kernel *kernel) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint m = 0; m < kernel->maps->len; m++) {
        const Map *map = kernel->maps->pdata[m];
        if (map->kind != MAP_LIFTED)
            append_name(names, root_label(t->legality, map->storage->root));
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the kernel maps %s", names->len ? names->str : "nothing");
    if (kernel_is_versioned(kernel))
        g_string_append(text,
                        ". Its assumptions are checked at run time, and the loop runs as it was "
                        "if they fail");
    else if (kernel->overlap_tests->len && !residency_tells_table(t->port->residency, kernel))
        g_string_append(text, ". It stays on the host if its sections turn out to overlap");
    for (guint d = 0; d < kernel->teams->len; d++)
        g_string_append_printf(text, ". The parallel region at line %u is dissolved",
                               ((const IrDirective *)kernel->teams->pdata[d])->span.line);
    if (reorders_sums(kernel))
        g_string_append(text, ". Its reduction changes the order of a sum, and so its rounding");
    return g_string_free(text, FALSE);
}

static void tell_mends(const Teller *t, const Kernel *kernel) {
    static const char *const deferrals[] = {
        "an iteration that comes here stops, and the host then ends the program in the same way",
        "an iteration that fails it stops, and the host then fails it",
        "the kernel counts how often it is reached, and the host then prints it"};
    Sources *sources = t->legality->sources;
    const IrSpan *own = &kernel->range.first->span;
    for (guint l = 0; l < kernel->loops->len; l++) {
        const KernelLoop *part = KERNEL_LOOP(kernel, l);
        if (part->verdict->trusted)
            add_rule(
                t, "trust", &part->loop->node->span, NULL,
                sources_printf(sources,
                               "that its iterations are independent rests on the `%s` at line %u",
                               part->verdict->trusted->name, part->verdict->trusted->span.line));
    }
    for (guint e = 0; e < kernel->expansions->len; e++)
        add_rule(t, "expand", own, NULL,
                 sources_printf(
                     sources, "each iteration gets its own %s",
                     root_label(t->legality,
                                g_array_index(kernel->expansions, Expansion, e).storage->root)));
    for (guint d = 0; d < kernel->deferred->len; d++) {
        const Deferred *deferred = &g_array_index(kernel->deferred, Deferred, d);
        add_rule(t, "defer", &deferred->range.first->span, NULL, deferrals[deferred->kind]);
    }
    for (guint l = 0; l < kernel->threaded->len; l++)
        add_rule(t, "threads", &((const IrLoop *)kernel->threaded->pdata[l])->node->span, NULL,
                 sources_printf(sources,
                                "the threads of a team share it out, and teams the loop at line %u",
                                own->line));
}

static void tell_variants(const Teller *t, AnnotationRule *rule, const Kernel *kernel) {
    g_autofree char *chosen = variant_text(&kernel->variant);
    for (guint v = 0; v < kernel->variants->len; v++) {
        const Variant *variant = &g_array_index(kernel->variants, Variant, v);
        g_autofree char *shape = variant_text(variant);
        *(AnnotationVariant *)annotation_add(t->model, rule->variants, ANNOTATION_VARIANT) =
            (AnnotationVariant){annotation_text(t->model, shape), variant->seconds,
                                variant->threads, variant->strided_share,
                                strcmp(shape, chosen) == 0};
    }
}

static void tell_kernel(const Teller *t, const Kernel *kernel) {
    Sources *sources = t->legality->sources;
    const IrSpan *own = &kernel->range.first->span;
    g_autofree char *text = kernel_text(t, kernel);
    if (!kernel->source)
        add_rule(t, "copy", own, NULL, text);
    if (kernel->serial_first)
        add_rule(t, "split", own, NULL,
                 sources_printf(sources, "lines %u to %u stay on the host, in a loop of their own",
                                kernel->serial_first->span.line,
                                kernel->serial_last->span.end_line));
    for (guint l = 0; l < kernel->loops->len; l++) {
        const IrSpan *span = &KERNEL_LOOP(kernel, l)->loop->node->span;
        AnnotationRule *rule = add_rule(t, "offload", span, NULL, text);
        if (rule && !l)
            tell_variants(t, rule, kernel);
        if (l)
            add_rule(t, "fuse", span, NULL,
                     sources_printf(sources, "it joins the loop at line %u", own->line));
    }
    tell_mends(t, kernel);
    if (kernel->depth > 1)
        add_rule(
            t, "collapse", own, NULL,
            sources_printf(sources, "%u loops share out their iterations together", kernel->depth));
    if (kernel->interchanged)
        add_rule(t, "interchange", &kernel->interchanged->node->span, NULL,
                 sources_printf(sources,
                                "`%s` goes innermost, so that neighbouring threads touch "
                                "neighbouring elements",
                                kernel->interchanged->name));
}

static const char *resident_label(const Teller *t, const Resident *array) {
    return root_label(t->legality, array->storage && array->storage->name
                                       ? array->storage->root
                                       : g_array_index(array->uses, MapUse, 0).map->storage->root);
}

static void add_kernel_sites(const Teller *t, AnnotationRule *rule, const DataRegion *region) {
    for (guint k = 0; rule && k < region->kernels->len; k++) {
        const IrSpan *span = &((const Kernel *)region->kernels->pdata[k])->range.first->span;
        *(AnnotationSite *)annotation_add(t->model, rule->sites, ANNOTATION_SITE) =
            (AnnotationSite){annotation_path(t->model, span->file->path), span->line, span->column,
                             "a kernel in it", NULL};
    }
}

static void tell_region(const Teller *t, const DataRegion *region) {
    Sources *sources = t->legality->sources;
    const IrSpan *span = &region->range.first->span;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint a = 0; a < region->arrays->len; a++)
        if (!((const Resident *)region->arrays->pdata[a])->is_refused)
            append_name(names, resident_label(t, region->arrays->pdata[a]));
    const char *text = sources_printf(
        sources, "the device keeps %s from here to line %u%s", names->str,
        region->range.last->span.end_line,
        t->port->residency->uses_table ? ", with a table that copies what is stale" : "");
    add_kernel_sites(t, add_rule(t, "hoist", span, NULL, text), region);
    for (guint a = 0; a < region->arrays->len; a++) {
        const Resident *array = region->arrays->pdata[a];
        if (array->refusal)
            add_kernel_sites(
                t,
                add_rule(t, "hoist", span, array->refusal,
                         sources_printf(sources, "%s is copied at each launch: %s",
                                        resident_label(t, array), array->refusal->text)),
                region);
    }
}

void rules_write(const Plan *plan, AnnotationPatch *patch) {
    const Port *port = plan->port;
    const Residency *residency = port->residency;
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Teller t = {port, plan->workshop.legality, plan->study->model, patch, told};
    tell_declined(&t, plan->declined);
    tell_declined(&t, port->declined);
    for (guint k = 0; k < port->launches->kernels->len; k++)
        tell_kernel(&t, port->launches->kernels->pdata[k]);
    for (guint r = 0; r < residency->regions->len; r++)
        tell_region(&t, residency->regions->pdata[r]);
    for (guint r = 0; r < residency->refused->len; r++) {
        const RefusedRegion *refused = &g_array_index(residency->refused, RefusedRegion, r);
        add_rule(&t, "hoist", &refused->range.first->span, refused->refusal,
                 refused->refusal->text);
    }
}
