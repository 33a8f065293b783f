#include "candidate/plan/placement.h"

#include "analysis/symexec/uses.h"
#include "candidate/legality/existing.h"
#include "candidate/legality/threads.h"
#include "candidate/plan/exits.h"
#include "candidate/plan/holding.h"
#include "candidate/plan/host_site.h"
#include "candidate/plan/host_uses.h"

/* A region counts as one try, and one more for each so many accesses in its trace. */
enum { MOST_REGIONS_TRIED = 400, ACCESSES_PER_TRY = 5000 };

typedef struct {
    Residency *residency;
    GHashTable *visited; /* the keys of functions */
    unsigned tries_left;
    bool only_loops;
} Search;

/* Why a range is no region. Either may be NULL. */
typedef struct {
    bool has_failed;
    const Refusal *refusal;
    const IrNode *statement; /* of the range, where it is best cut */
} Obstacle;

static Obstacle obstacle_at(StatementRange range, const IrNode *node, const Refusal *refusal) {
    while (node && node->parent != range.first->parent)
        node = node->parent;
    return (Obstacle){true, refusal, node};
}

static const Refusal *lines_check(Legality *legality, StatementRange range) {
    const IrSpan span = range_span(range);
    const Outline *outline = sources_outline(legality->sources, range.function, span.file);
    if (!statement_is_placed(legality->sources, range.function, range.first) ||
        !statement_is_placed(legality->sources, range.function, range.last) ||
        !branches_go_together(outline, outline_branch_at(outline, span.begin),
                              outline_branch_at(outline, span.end - 1)))
        return refuse(legality, "no-place",
                      "the text of its statements leaves no sure place for a data region");
    for (unsigned l = outline_index(outline, span.begin); l < outline_index(outline, span.end);
         l++) {
        const Line *line = OUTLINE_LINE(outline, l);
        const char *text = sources_line(legality->sources, outline, line);
        if (line->branch->is_skipped && !range.function->unit->has_openmp &&
            (text_mentions(text, "_OPENMP") || text_mentions(text, "_OPENACC")))
            return refuse(legality, "inactive-code", "`%s` may turn on code that was not analysed",
                          text);
    }
    return existing_has_device_code(legality->existing, &span)
               ? refuse(legality, "on-device", "it holds device code that the program already has")
               : NULL;
}

/* The first object that is declared among the statements and has a destructor, or NULL. */
static const IrNode *first_cleanup(StatementRange range) {
    for (const IrNode *statement = range.first; statement;
         statement = statement_next(statement, range.last))
        if (statement->kind == IR_CLEANUP)
            return statement;
    return NULL;
}

static Obstacle text_obstacle(const Residency *residency, StatementRange range) {
    Legality *legality = residency->legality;
    const IrNode *jump = statements_jump(range.first, range.last);
    const Refusal *refusal = lines_check(legality, range);
    if (refusal)
        return (Obstacle){true, refusal, NULL};
    if (jump && !residency->uses_table)
        return obstacle_at(range, jump,
                           refuse(legality, "leaves",
                                  "a data region cannot be left or entered by the jump at line %u",
                                  jump->span.line));
    if (jump && first_cleanup(range))
        return (Obstacle){true, NULL, first_cleanup(range)};
    const bool needs_braces = statement_may_be_jumped(range.first);
    return (Obstacle){.has_failed = needs_braces &&
                                    (range.first != range.last || range.first->kind == IR_DECLARE ||
                                     uses_jump_into(tracer_uses(legality->study->tracer),
                                                    range.function, range.first))};
}

static const Refusal *trace_check(Legality *legality, const Trace *trace) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (trace->is_cut)
        return refuse(legality, "too-large", "it runs too much code to be followed");
    for (guint a = 0; a < trace->accesses->len; a++)
        for (const TraceCall *call = g_array_index(trace->accesses, TraceAccess, a).at.call;
             call->site && g_hash_table_add(seen, (gpointer)call); call = call->caller)
            if (existing_has_device_code(legality->existing, &call->function->span))
                return refuse(legality, "on-device",
                              "it runs device code that the program already has");
    return threads_check_handshake(legality, trace);
}

/* Adds the statements during which the table must keep nothing: `around`, or from `before` on. */
static Obstacle escapes_obstacle(Residency *residency, const DataRegion *region, GPtrArray *around,
                                 GPtrArray *before) {
    bool writes = false;
    for (guint a = 0; a < region->arrays->len; a++)
        writes |= ((const Resident *)region->arrays->pdata[a])->is_written;
    g_autoptr(GArray) escapes = escapes_find(residency->legality, region->stretch, writes);
    for (guint e = 0; e < escapes->len; e++) {
        const Escape *escape = &g_array_index(escapes, Escape, e);
        const IrNode *statement = range_statement(region->range, escape->at);
        if (statement->kind == IR_CLEANUP)
            continue;
        if (!residency->uses_table)
            return (Obstacle){true, escape->refusal, statement};
        if (escape->kind == ESCAPE_UNWINDS && first_cleanup(region->range))
            return (Obstacle){true, NULL, first_cleanup(region->range)};
        if (escape->kind == ESCAPE_UNWINDS)
            continue;
        HostSite *site = host_site_of_effect(residency, escape->at, escape->kind == ESCAPE_UNSEEN);
        if (!site || node_launches(residency->launches, site->node))
            return (Obstacle){true, escape->refusal, statement};
        const bool is_last = escape->kind == ESCAPE_FOR_GOOD && site->node == escape->at->node;
        GPtrArray *list = is_last ? before : around;
        if (!g_ptr_array_find(list, site, NULL))
            g_ptr_array_add(list, site);
        if (!is_last)
            g_array_append_vals(residency->refused,
                                &(RefusedRegion){stretch_range(site->stretch), escape->refusal}, 1);
    }
    return (Obstacle){0};
}

static bool runs_in_region(const Residency *residency, const IrFunction *function) {
    for (guint r = 0; r < residency->regions->len; r++)
        if (g_hash_table_contains(((const DataRegion *)residency->regions->pdata[r])->functions,
                                  &function->key))
            return true;
    return false;
}

/* Regions of directives do not nest, since the inner one could not know what the outer holds. */
static bool would_nest(const Residency *residency, const DataRegion *region) {
    if (residency->uses_table)
        return false;
    for (guint r = 0; r < residency->regions->len; r++)
        if (g_hash_table_contains(
                region->functions,
                &((const DataRegion *)residency->regions->pdata[r])->range.function->key))
            return true;
    return runs_in_region(residency, region->range.function);
}

/* Whether a call is the only way from one function to another. */
static bool is_only_way(Extents *extents, const TraceCall *from, const TraceCall *to) {
    for (; to != from; to = to->caller)
        if (!to->site || extents_is_entry(extents, to->function) ||
            extents_calls(extents, to->function)->len != 1)
            return false;
    return true;
}

/* Whether the first kernel to use an array always finds it just as malloc or new left it. */
static bool is_fresh(const Residency *residency, const DataRegion *region, const Resident *array,
                     const OtherUses *others) {
    const Root *root = array->id.root;
    const MapUse *first = &g_array_index(array->uses, MapUse, 0);
    const GArray *effects = region->stretch->trace->effects;
    const TraceEvent *made = NULL, *launch = &first->access->at;
    if (root->kind != ROOT_HEAP || !root->is_fresh || !first->access->is_write ||
        !(root->node->kind == IR_NEW ||
          (root->node->kind == IR_CALL && root->node->function &&
           word_in(root->node->function->name, "malloc aligned_alloc posix_memalign"))))
        return false;
    for (guint e = 0; e < effects->len; e++) {
        const TraceEffect *effect = &g_array_index(effects, TraceEffect, e);
        made = effect->kind == EFFECT_ALLOCATES && effect->path->root == root ? &effect->at : made;
    }
    for (guint a = 0; made && a < others->host->len; a++) {
        const TraceAccess *access = others->host->pdata[a];
        if (access->at.time > made->time && access->at.time < launch->time && access->is_write &&
            (access->path->root == root || root_is_unknown(access->path->root)))
            return false;
    }
    const TraceCall *frame = range_frame(first->kernel->range, launch);
    while (launch->loop && range_frame(first->kernel->range, &launch->loop->at) == frame)
        launch = &launch->loop->at;
    const TraceCall *common = made ? made->call : NULL;
    while (common && !is_only_way(residency->legality->extents, common, frame))
        common = common->caller;
    return common && made->guard == launch->guard && made->loop == launch->loop;
}

static void flag_maps(Residency *residency, const DataRegion *region, const OtherUses *others) {
    for (guint a = 0; a < region->arrays->len; a++) {
        const Resident *array = region->arrays->pdata[a];
        const bool is_part = !residency->uses_table && array->held.section.kind != SECTION_WHOLE;
        for (guint u = 0; u < array->uses->len; u++) {
            const MapUse *use = &g_array_index(array->uses, MapUse, u);
            residency_flag(residency, use->kernel, use->map,
                           array->is_refused ? MAP_IS_COPIED : MAP_IS_KEPT);
            residency_flag(residency, use->kernel, use->map,
                           !u && residency->uses_table && is_fresh(residency, region, array, others)
                               ? MAP_IS_FRESH
                               : MAP_IS_FILLED);
            if (is_part)
                residency_flag(residency, use->kernel, use->map, MAP_IS_KEPT_IN_PART);
        }
    }
    for (guint u = 0; u < others->idle->len; u++) {
        const MapUse *use = &g_array_index(others->idle, MapUse, u);
        residency_flag(residency, use->kernel, use->map,
                       residency->uses_table ? MAP_IS_COPIED : MAP_IS_KEPT_IN_PART);
    }
    for (guint k = 0; k < region->kernels->len; k++)
        g_hash_table_add(residency->enclosed, ((Kernel *)region->kernels->pdata[k])->original);
}

static Obstacle nothing_kept(Residency *residency, const DataRegion *region) {
    Obstacle obstacle = {.has_failed = true};
    for (guint a = region->arrays->len; a-- > 0;) {
        const Resident *array = region->arrays->pdata[a];
        if (!array->is_refused)
            return (Obstacle){0};
        if (array->refusal)
            obstacle.refusal = refuse(
                residency->legality, array->refusal->code, "%s is copied at each launch: %s",
                root_label(residency->legality, g_array_index(array->uses, MapUse, 0).access->path),
                array->refusal->text);
    }
    return obstacle;
}

static Obstacle fill_region(Residency *residency, DataRegion *region, bool must_share) {
    const Refusal *refusal = trace_check(residency->legality, region->stretch->trace);
    if (refusal)
        return (Obstacle){true, refusal, NULL};
    g_auto(OtherUses) others = device_uses_find(residency, region);
    if ((must_share && !region_shares_arrays(region)) || would_nest(residency, region))
        return (Obstacle){.has_failed = true};
    g_autoptr(GPtrArray) around = g_ptr_array_new(), before = g_ptr_array_new();
    Obstacle obstacle = escapes_obstacle(residency, region, around, before);
    if (obstacle.has_failed)
        return obstacle;
    device_uses_check(residency, region);
    if (!residency->uses_table)
        holding_check(residency, region);
    g_autoptr(HostUses) host = host_uses_find(residency, region, &others, around);
    if (!residency->uses_table)
        holding_choose_sections(residency, region, &others);
    if ((obstacle = nothing_kept(residency, region)).has_failed)
        return obstacle;
    host_uses_commit(host);
    flag_maps(residency, region, &others);
    for (guint s = 0; s < around->len; s++)
        host_site_pause(residency, around->pdata[s], PAUSE_AROUND);
    for (guint s = 0; s < before->len; s++)
        host_site_pause(residency, before->pdata[s], PAUSE_BEFORE);
    return obstacle;
}

static Obstacle try_region(Search *search, StatementRange range, bool must_share) {
    Residency *residency = search->residency;
    Obstacle obstacle = search->tries_left
                            ? text_obstacle(residency, range)
                            : (Obstacle){true,
                                         refuse(residency->legality, "too-large",
                                                "the search has tried as many regions as it may"),
                                         NULL};
    const guint told = residency->refused->len;
    if (!obstacle.has_failed) {
        DataRegion *region = data_region_new(range, stretches_get(residency->stretches, range));
        search->tries_left -=
            MIN(search->tries_left, 1 + region->stretch->trace->accesses->len / ACCESSES_PER_TRY);
        obstacle = fill_region(residency, region, must_share);
        if (obstacle.has_failed)
            data_region_free(region);
        else
            g_ptr_array_add(residency->regions, region);
    }
    if (obstacle.has_failed)
        g_array_set_size(residency->refused, told);
    if (obstacle.refusal)
        g_array_append_vals(residency->refused, &(RefusedRegion){range, obstacle.refusal}, 1);
    return obstacle;
}

bool kernel_is_seen_to_overlap(const Kernel *kernel) {
    for (guint t = 0; t < kernel->overlap_tests->len; t++) {
        const OverlapTest *test = &g_array_index(kernel->overlap_tests, OverlapTest, t);
        if (stretch_is_seen_to_overlap(kernel->stretch, test->first->storage,
                                       test->second->storage))
            return true;
    }
    return false;
}

static const void *is_fixed_call(const IrNode *node, void *data) {
    const Residency *residency = data;
    const IrFunction *callee =
        node->kind == IR_CALL && node->function && node_launches(residency->launches, node)
            ? program_definition(residency->legality->study->program, node->function)
            : NULL;
    return callee && !function_is_editable(residency->legality, callee) ? node : NULL;
}

/* Whether a simple statement calls a function that launches kernels and can take no lines, such as
 * a template with several instantiations. A region around the call then stands in for its own. */
static bool calls_fixed_text(const Residency *residency, const IrNode *node) {
    return (node->kind < IR_BLOCK || node->kind == IR_DECLARE) && node->parent &&
           node_is_statement(node) && node_find(node, is_fixed_call, (void *)residency);
}

static void search_function(Search *search, const IrFunction *function);
static void search_statements(Search *search, const IrFunction *function, IrNode *const *statements,
                              guint count);

static void search_inside(Search *search, const IrFunction *function, const IrNode *node) {
    const Residency *residency = search->residency;
    g_autoptr(GPtrArray) kids = g_ptr_array_new();
    for (unsigned k = 0; k < node->kid_count; k++)
        if (node->kids[k] && node_launches(residency->launches, node->kids[k]))
            g_ptr_array_add(kids, node->kids[k]);
    if (node->kind == IR_BLOCK)
        search_statements(search, function, (IrNode *const *)kids->pdata, kids->len);
    for (guint k = 0; node->kind != IR_BLOCK && k < kids->len; k++)
        search_statements(search, function, (IrNode *const *)&kids->pdata[k], 1);
    const GPtrArray *launchers = residency->launches->launchers;
    for (guint f = 0; node->kind == IR_CALL && f < launchers->len; f++)
        if (call_may_reach(residency->legality->study->tracer, &(Sighting){node, function},
                           launchers->pdata[f]))
            search_function(search, launchers->pdata[f]);
}

/* `statements` are those of one block that launch kernels, or one node of any kind. */
static void search_statements(Search *search, const IrFunction *function, IrNode *const *statements,
                              guint count) {
    const Residency *residency = search->residency;
    if (!count)
        return;
    const StatementRange range = {function, statements[0], statements[count - 1]};
    const Kernel *kernel = g_hash_table_lookup(residency->launches->by_statement, range.first);
    const bool is_editable = function_is_editable(residency->legality, function);
    if (kernel && range_holds(kernel->range, range.last)) {
        if (is_editable && residency->uses_table && kernel_is_seen_to_overlap(kernel))
            try_region(search, kernel->range, false);
        return;
    }
    const bool stands_in = count == 1 && calls_fixed_text(residency, range.first),
               is_wanted = count > 1 ? !search->only_loops : range.first->kind == IR_LOOP;
    const Obstacle obstacle = is_editable && (is_wanted || stands_in)
                                  ? try_region(search, range, !stands_in)
                                  : (Obstacle){.has_failed = true};
    if (!obstacle.has_failed)
        return;
    if (count == 1) {
        search_inside(search, function, range.first);
        return;
    }
    guint first = 0;
    for (guint s = 1; s <= count; s++) {
        const IrNode *last = statements[s - 1], *next = s < count ? statements[s] : NULL;
        const Kernel *own = g_hash_table_lookup(residency->launches->by_statement, last);
        if (next && ((own && range_holds(own->range, next)) ||
                     (obstacle.statement &&
                      !range_holds((StatementRange){function, last, next}, obstacle.statement))))
            continue;
        search_statements(search, function, statements + first, s - first);
        first = s;
    }
}

static void search_function(Search *search, const IrFunction *function) {
    GPtrArray *focus = search->residency->legality->study->focus;
    if (function && (!focus || g_ptr_array_find(focus, function, NULL)) &&
        g_hash_table_contains(search->residency->launches->launcher_keys, &function->key) &&
        g_hash_table_add(search->visited, (gpointer)&function->key))
        search_inside(search, function, function->body);
}

/* Only the table can take a use that directives had no section for. Should a site of theirs end up
 * with one all the same, they keep nothing. */
static bool finish_sites(Residency *residency) {
    bool is_sound = true;
    for (guint s = 0; s < residency->host_sites->len; s++) {
        HostSite *site = residency->host_sites->pdata[s];
        host_site_finish(residency, site);
        for (guint u = 0; !residency->uses_table && u < site->uses->len; u++)
            is_sound &= g_array_index(site->uses, HostUse, u).reach == REACH_SECTION;
    }
    return is_sound;
}

void placement_run(Residency *residency, bool only_loops) {
    g_autoptr(GHashTable) visited = g_hash_table_new(g_int64_hash, g_int64_equal);
    Search search = {residency, visited, MOST_REGIONS_TRIED, only_loops};
    const GPtrArray *launchers = residency->launches->launchers;
    Extents *extents = residency->legality->extents;

    for (guint f = 0; f < launchers->len; f++)
        if (extents_is_entry(extents, launchers->pdata[f]) &&
            !runs_in_region(residency, launchers->pdata[f]))
            search_function(&search, launchers->pdata[f]);
    if (finish_sites(residency))
        return;
    g_ptr_array_set_size(residency->regions, 0);
    g_ptr_array_set_size(residency->host_sites, 0);
    g_hash_table_remove_all(residency->map_flags);
}
