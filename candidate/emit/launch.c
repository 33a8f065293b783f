#include "candidate/emit/launch.h"

#include "candidate/emit/directive.h"
#include "candidate/emit/list.h"
#include "candidate/emit/support.h"
#include "candidate/legality/form.h"
#include "candidate/legality/listed.h"
#include "candidate/legality/maps.h"
#include "candidate/transform/nest.h"

#include <string.h>

#define MAP(launch, index) ((const Map *)(launch)->kernel->maps->pdata[index])
#define ITEM(launch, index) (&g_array_index((launch)->items, Item, index))

/* A lifted object is named only in tests, and then as it is written. */
static Item item_of(Preamble *preamble, const Kernel *kernel, const Map *map, GHashTable *lifts) {
    const Copied *mapped = residency_mapped(preamble->emitter->residency, kernel, map);
    const char *base = map->lift ? g_hash_table_lookup(lifts, map->lift) : map->storage->name;
    if (map->kind == MAP_LIFTED)
        return (Item){
            .base = base, .lower = mapped->section.lower, .length = mapped->section.length};
    const bool is_member = map->lift && map->lift->kind == LIFT_ARRAY;
    if (map->is_unnamed && list_names_vector(preamble->emitter, kernel, map))
        return (Item){.base = base,
                      .lower = mapped->section.lower,
                      .length = mapped->section.length,
                      .goes_in = mapped->goes_in,
                      .comes_out = mapped->comes_out,
                      .may_be_empty = true};
    Item item = preamble_item(preamble, is_member ? map->lift->place : map->storage->root, base,
                              mapped, false);
    item.is_holder = map->kind == MAP_HOLDER && !kernel->is_listed;
    item.goes_in &= !residency_is_fresh(preamble->emitter->residency, kernel, map);
    return item;
}

Launch launch_new(Preamble *preamble, const Kernel *kernel, GHashTable *lifts,
                  const Iteration *iteration) {
    Launch launch = {preamble->emitter,
                     kernel,
                     preamble,
                     lifts,
                     g_array_new(FALSE, FALSE, sizeof(Item)),
                     g_array_new(FALSE, FALSE, sizeof(Item)),
                     kernel->depth,
                     .iteration = iteration};
    for (guint m = 0; m < kernel->maps->len; m++) {
        const Map *map = kernel->maps->pdata[m];
        Item item = item_of(preamble, kernel, map, lifts);
        g_array_append_val(launch.items, item);
        item = map->is_bytes ? preamble_bytes(preamble, map->storage->root, item) : item;
        g_array_append_val(launch.clauses, item);
    }
    return launch;
}

void launch_clear(Launch *launch) {
    g_array_unref(launch->items);
    g_array_unref(launch->clauses);
}

static const char *verb_of(const Map *map) {
    return map->storage->is_written ? "UPDATES" : "READS";
}

const char *launch_before_lifts(Emitter *emitter, const Kernel *kernel) {
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    for (guint m = 0; emitter->residency->uses_table && m < kernel->maps->len; m++) {
        const Map *map = kernel->maps->pdata[m];
        const Section *section = &map->touched.section;
        if (map->kind != MAP_LIFTED ||
            !residency_has(emitter->residency, kernel, map, MAP_MEETS_KEPT))
            continue;
        const Item item = {
            .base = map->storage->name, .lower = section->lower, .length = section->length};
        g_ptr_array_add(uses, (gpointer)(section->kind ? support_use(emitter, verb_of(map), &item)
                                                       : "OSS_MOVES_ANYTHING"));
    }
    if (!uses->len)
        return "";
    support_need(emitter, kernel->range.function, SUPPORT_TABLE);
    return TEXT(emitter, "%s;\n",
                support_call(emitter, "OSS_HOST", uses, "         ",
                             statement_indent(emitter->sources, kernel->range.first)));
}

static const char *use_of(const Launch *launch, const Map *map) {
    guint index = 0;
    g_ptr_array_find(launch->kernel->maps, map, &index);
    return support_use(launch->emitter, verb_of(map), ITEM(launch, index));
}

/* What the table hears of a launch, on the device or else on the host. The caller frees it. */
static GPtrArray *table_uses(const Launch *launch, bool is_on_device) {
    const Residency *residency = launch->emitter->residency;
    const Kernel *kernel = launch->kernel;
    GPtrArray *uses = g_ptr_array_new();
    for (guint m = 0;
         residency_tells_table(residency, kernel) && !kernel->is_listed && m < kernel->maps->len;
         m++) {
        const Map *map = MAP(launch, m);
        const bool is_array_member = map->lift && map->lift->kind == LIFT_ARRAY;
        if (map->kind == MAP_LIFTED ||
            !(map->kind == MAP_ARRAY || is_array_member || kernel_tests_map(kernel, map) ||
              residency_has(residency, kernel, map, MAP_MEETS_KEPT)))
            continue;
        const char *verb = verb_of(map);
        if (is_on_device && !residency_keeps(residency, kernel, map))
            verb = "COPIES";
        else if (is_on_device && !ITEM(launch, m)->goes_in)
            verb = "OVERWRITES";
        else if (!is_on_device && map == kernel->copy.to)
            verb = "MOVES";
        g_ptr_array_add(uses, (gpointer)support_use(launch->emitter, verb, ITEM(launch, m)));
    }
    if (uses->len)
        support_need(launch->emitter, kernel->range.function, SUPPORT_TABLE);
    return uses;
}

/* C that must all be true, put on as few lines as hold it. */
typedef struct {
    const Launch *launch;
    GString *text;
    const char *indent;
    unsigned count;
} Conjunction;

static void add_term(Conjunction *all, const char *macro, const GPtrArray *arguments) {
    Emitter *emitter = all->launch->emitter;
    if (all->count++)
        g_string_append(all->text, arguments ? " &&\n    " : " && ");
    const char *line = strrchr(all->text->str, '\n');
    line = line ? line + 1 : all->text->str;
    const char *head = TEXT(emitter, "%s%s", line, macro);
    g_string_truncate(all->text, (gsize)(line - all->text->str));
    g_string_append(all->text, arguments
                                   ? support_call(emitter, head, arguments, "        ", all->indent)
                                   : head);
}

static void add_once(GPtrArray *texts, const char *text) {
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, (gpointer)text);
}

/* Without the table, sections that overlap cannot be mapped, whether or not that is assumed. */
static void add_overlap_tests(Conjunction *all, bool has_table) {
    const Launch *launch = all->launch;
    const GArray *tests = launch->kernel->overlap_tests;
    g_autoptr(GPtrArray) together = g_ptr_array_new();
    bool goes_by_pairs = false;
    for (guint t = 0; has_table && t < tests->len; t++)
        goes_by_pairs |= g_array_index(tests, OverlapTest, t).may_coincide;
    for (guint t = 0; t < tests->len; t++) {
        const OverlapTest *test = &g_array_index(tests, OverlapTest, t);
        gpointer pair[] = {(gpointer)use_of(launch, test->first),
                           (gpointer)use_of(launch, test->second)};
        if (has_table && !test->is_assumed)
            continue;
        if (goes_by_pairs)
            add_term(all, test->may_coincide ? "OSS_SAME_OR_APART" : "OSS_APART",
                     &(GPtrArray){pair, 2});
        for (int side = 0; !goes_by_pairs && side < 2; side++)
            add_once(together, pair[side]);
    }
    if (together->len)
        add_term(all, has_table ? "OSS_APART" : "OSS_DISJOINT", together);
    if (tests->len)
        support_need(launch->emitter, launch->kernel->range.function,
                     has_table ? SUPPORT_TABLE : SUPPORT_SECTIONS);
}

static void add_list_test(Conjunction *all, const ListTest *test) {
    const Launch *launch = all->launch;
    const Map *list = test->list;
    const Section *section = &list->touched.section;
    const char *base =
        list->lift ? g_hash_table_lookup(launch->lifts, list->lift) : list->storage->name;
    const Item item =
        preamble_item(launch->preamble, list->storage->root, base, &list->touched, false);
    const char *arguments[] = {
        base, section->length ? item.lower : "0",
        section->length ? item.length : TEXT(launch->emitter, "sizeof %s / sizeof *%s", base, base),
        test->most};
    add_term(all,
             test->most          ? "OSS_AT_MOST"
             : test->must_ascend ? "OSS_ASCENDS"
                                 : "OSS_NEVER_REPEATS",
             &(GPtrArray){(gpointer *)arguments, test->most ? 4 : 3});
    support_need(launch->emitter, launch->kernel->range.function, SUPPORT_LISTS);
}

const char *launch_condition(const Launch *launch, const char *head, const char *indent) {
    const Kernel *kernel = launch->kernel;
    g_autoptr(GString) text = g_string_new(head);
    g_autoptr(GPtrArray) uses = table_uses(launch, true);
    Conjunction all = {launch, text, indent, 0};
    for (guint c = 0; c < kernel->conditions->len; c++)
        add_term(&all, kernel->conditions->pdata[c], NULL);
    add_overlap_tests(&all, uses->len > 0 || kernel->is_listed ||
                                launch->emitter->legality->study->device->is_unified);
    for (guint t = 0; t < kernel->list_tests->len; t++)
        add_list_test(&all, &g_array_index(kernel->list_tests, ListTest, t));
    if (kernel->overlap_tests->len && uses->len)
        add_term(&all, "OSS_DEVICE", uses);
    g_autoptr(GPtrArray) list = kernel->is_listed ? list_of_uses(launch) : NULL;
    if (list)
        add_term(&all, kernel->must_be_apart ? "OSS_LAUNCH_APART" : "OSS_LAUNCH", list);
    return all.count ? TEXT(launch->emitter, "%s", text->str) : NULL;
}

static const char *table_line(const Launch *launch, bool is_on_device, const char *indent) {
    g_autoptr(GPtrArray) uses = table_uses(launch, is_on_device);
    return uses->len ? TEXT(launch->emitter, "%s;\n",
                            support_call(launch->emitter, is_on_device ? "OSS_DEVICE" : "OSS_HOST",
                                         uses, is_on_device ? "           " : "         ", indent))
                     : "";
}

const char *launch_on_device(const Launch *launch, const char *indent) {
    return launch->kernel->overlap_tests->len ? "" : table_line(launch, true, indent);
}

const char *launch_on_host(const Launch *launch, const char *indent) {
    return launch->kernel->is_listed ? "OSS_HOST(OSS_MOVES_ANYTHING);\n"
                                     : table_line(launch, false, indent);
}

/* Such a counter is private by itself, unless `simd` makes it lastprivate. */
static bool counts_a_level(const Launch *launch, const IrVar *var) {
    const Kernel *kernel = launch->kernel;
    for (unsigned level = 0; level < kernel->depth; level++)
        if (loop_counter(launch->emitter->legality,
                         loop_at_depth(KERNEL_LOOP(kernel, 0)->loop, level)) == var)
            return true;
    return false;
}

static const char *name_of(const Kernel *kernel, const IrVar *var) {
    return stretch_place(kernel->stretch, path_variable(kernel->stretch->trace->symbols, var));
}

static void add_variables(const Launch *launch, GPtrArray *clauses, const char *name,
                          const GPtrArray *variables) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint v = 0; v < variables->len; v++)
        if (variables != launch->kernel->privates ||
            (*iteration_lanes(launch->emitter, launch->kernel)
                 ? !iteration_declares(launch->emitter, launch->kernel, variables->pdata[v])
                 : !counts_a_level(launch, variables->pdata[v])))
            g_string_append_printf(list, "%s%s", list->len ? ",\t" : "",
                                   name_of(launch->kernel, variables->pdata[v]));
    if (list->len)
        g_ptr_array_add(clauses, (gpointer)TEXT(launch->emitter, "%s(%s)", name, list->str));
}

/* gcc calls libatomic to merge several reductions, and to update what is narrower than an int. */
static void add_reductions(const Launch *launch, GPtrArray *clauses, GArray *items) {
    Emitter *emitter = launch->emitter;
    const Kernel *kernel = launch->kernel;
    const guint first = clauses->len;
    for (guint r = 0; r < kernel->reductions->len; r++) {
        const Clause *clause = kernel->reductions->pdata[r];
        g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "reduction(%s: %s)", clause->operation,
                                                name_of(kernel, clause->var)));
        emitter->needs_libatomic |= clause->var->type->size_bytes < 4;
    }
    for (guint l = 0; l < kernel->lifts->len; l++) {
        const Lift *lift = kernel->lifts->pdata[l];
        const Item item = {
            .base = g_hash_table_lookup(launch->lifts, lift), .goes_in = true, .comes_out = true};
        if (lift->kind != LIFT_SUM)
            continue;
        g_ptr_array_add(clauses,
                        (gpointer)TEXT(emitter, "reduction(%s: %s)", lift->operation, item.base));
        g_array_append_val(items, item);
        emitter->needs_libatomic |= lift->type->size_bytes < 4;
    }
    for (guint p = 0; p < launch->iteration->passed->len; p++) {
        const Passed *passed = &g_array_index(launch->iteration->passed, Passed, p);
        if (passed->kind == CAPTURE_REDUCED)
            g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "reduction(%s: %s)", passed->operation,
                                                    passed->name));
        if (passed->kind != CAPTURE_VALUE && !passed->is_pool)
            g_array_append_vals(
                items, &(Item){.base = passed->name, .goes_in = true, .comes_out = true}, 1);
    }
    emitter->needs_libatomic |= clauses->len > first + 1 && emitter->dialect->merges_by_libatomic;
}

/* For the pointers that the loop names, and that have no section. */
static void add_presence(const Launch *launch, GPtrArray *clauses) {
    const char *opening = launch->emitter->dialect->presence;
    g_autoptr(GPtrArray) names = g_ptr_array_copy(launch->iteration->pools, NULL, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint m = 0; m < launch->kernel->maps->len; m++)
        if (MAP(launch, m)->is_noted && !MAP(launch, m)->is_unnamed)
            g_ptr_array_add(names, (gpointer)ITEM(launch, m)->base);
    for (guint n = 0; n < names->len; n++)
        g_string_append_printf(list, "%s%s[0:1]", n ? ",\t" : "", (const char *)names->pdata[n]);
    if (opening && names->len && !launch->emitter->legality->study->device->is_unified)
        g_ptr_array_add(clauses, (gpointer)TEXT(launch->emitter, "%s%s)", opening, list->str));
}

/* An object that is mapped as bytes must be there before the kernel looks for it by its own
 * pointer, so it is in a data directive around the kernel's. */
const char *launch_directive(const Launch *launch, const char *condition, const char *indent) {
    Emitter *emitter = launch->emitter;
    const Dialect *dialect = emitter->dialect;
    const Kernel *kernel = launch->kernel;
    g_autoptr(GPtrArray) clauses = g_ptr_array_new();
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(Item)),
                      outer = g_array_new(FALSE, FALSE, sizeof(Item));
    g_ptr_array_add(clauses,
                    (gpointer)(kernel->threaded->len ? dialect->teams
                                                     : TEXT(emitter, "%s%s", dialect->kernel,
                                                            iteration_lanes(emitter, kernel))));
    if (launch->depth > 1)
        g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "collapse(%u)", launch->depth));
    if (condition)
        g_ptr_array_add(clauses, (gpointer)TEXT(emitter, "%s%s)", dialect->kernel_if, condition));
    add_variables(launch, clauses, "private", kernel->privates);
    add_variables(launch, clauses, "firstprivate", kernel->firstprivates);
    add_variables(launch, clauses, "lastprivate", kernel->lastprivates);
    for (guint m = 0; m < kernel->maps->len; m++) {
        const Map *map = MAP(launch, m);
        const bool is_apart = map->is_bytes || (dialect->maps_holders_apart && !kernel->is_listed &&
                                                map->kind == MAP_HOLDER && map->storage->is_object);
        if (map->kind != MAP_LIFTED && !map->is_unnamed && !map_is_loose(map) &&
            map_is_in_clause(emitter->legality, map))
            g_array_append_val(is_apart ? outer : own, g_array_index(launch->clauses, Item, m));
    }
    add_presence(launch, clauses);
    add_reductions(launch, clauses, own);
    directive_add_maps(emitter, clauses, DATA_REGION, own);
    return TEXT(emitter, "%s%s", directive_data(emitter, DATA_REGION, outer, condition, indent),
                directive_lines(emitter, clauses, indent));
}
