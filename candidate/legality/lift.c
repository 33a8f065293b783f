/* A container's pointer cannot be named in a map, and compilers fail on one behind a reference. So
 * each is lifted into a local variable above the loop, which the loop's text then uses.
 *
 * So is any other pointer member that only the loop's own text names. The other way is to map the
 * object and attach the pointer to its copy, at which gcc fails in many ways. Once an object's
 * other members are lifted too, it need not be copied at all. */
#include "candidate/legality/lift.h"

#include "analysis/ir/gap.h"
#include "analysis/symexec/uses.h"

#include <string.h>

static Lift *lift_find(const Kernel *kernel, LiftKind kind, const Path *place) {
    for (guint l = 0; l < kernel->lifts->len; l++) {
        Lift *lift = kernel->lifts->pdata[l];
        if (lift->kind == kind && lift->place == place)
            return lift;
    }
    return NULL;
}

const Lift *lift_of_pointer(const Kernel *kernel, const Path *place) {
    return lift_find(kernel, LIFT_POINTER, place);
}

Lift *lift_add(Kernel *kernel, LiftKind kind, const Path *place, const char *value) {
    Lift *lift = lift_find(kernel, kind, place);
    const char *precondition = value ? stretch_precondition(kernel->stretch, place) : NULL;
    if (lift || !precondition)
        return lift;
    lift = g_new(Lift, 1);
    *lift = (Lift){.kind = kind,
                   .place = place,
                   .type = place->type,
                   .value = value,
                   .precondition = precondition,
                   .uses = g_array_new(FALSE, FALSE, sizeof(IrSpan))};
    g_ptr_array_add(kernel->lifts, lift);
    return lift;
}

Lift *lift_pointer(Kernel *kernel, const Storage *storage) {
    return lift_add(kernel, LIFT_POINTER, storage->holder, storage->name);
}

static Lift *lift_place(Kernel *kernel, LiftKind kind, const Path *place) {
    return lift_add(kernel, kind, place, stretch_place(kernel->stretch, place));
}

/* False if a text stands for two places, as it may in a macro or a loop that is traced twice. */
static bool add_use(const Kernel *kernel, Lift *lift, IrSpan span) {
    for (guint l = 0; l < kernel->lifts->len; l++) {
        const Lift *other = kernel->lifts->pdata[l];
        for (guint u = 0; u < other->uses->len; u++) {
            const IrSpan *use = &g_array_index(other->uses, IrSpan, u);
            if (use->begin == span.begin && use->end == span.end)
                return other == lift;
        }
    }
    g_array_append_val(lift->uses, span);
    return true;
}

static Lift *lift_data(Kernel *kernel, const Path *pointer) {
    const GPtrArray *storages = kernel->stretch->storages;
    for (guint s = 0; s < storages->len; s++)
        if (((const Storage *)storages->pdata[s])->holder == pointer &&
            !((const Storage *)storages->pdata[s])->table)
            return lift_pointer(kernel, storages->pdata[s]);
    return NULL;
}

static bool is_container_member(const Path *path) {
    return path->field && path->parent->type->is_container;
}

static bool is_behind_reference(const Path *path) {
    const Path *holder = path->root->kind == ROOT_POINTEE ? path->root->atom->path : NULL;
    return path->field && path->type->kind == IR_TYPE_POINTER && !path->field->is_reference &&
           holder && !holder->parent && holder->root->var && holder->root->var->is_reference;
}

/* The range-for whose hidden variables a node sets, or NULL. */
static const IrLoop *range_of(const IrNode *node) {
    while (node->parent && node->parent->kind != IR_LOOP)
        node = node->parent;
    const IrNode *loop = node->parent;
    return loop && loop->loop && loop->loop->form == IR_RANGE_FOR &&
                   node == loop->kids[IR_LOOP_INIT]
               ? loop->loop
               : NULL;
}

static const RangeLoop *range_loop_of(const Kernel *kernel, const IrLoop *loop) {
    for (guint r = 0; r < kernel->range_loops->len; r++)
        if (g_array_index(kernel->range_loops, RangeLoop, r).loop == loop)
            return &g_array_index(kernel->range_loops, RangeLoop, r);
    return NULL;
}

static bool lift_range(Legality *legality, Kernel *kernel, const IrLoop *loop, const Path *member) {
    if (range_loop_of(kernel, loop))
        return range_loop_of(kernel, loop)->size->place == member->parent;
    const IrSpan header = loop_header(loop);
    const IrNode *block = loop->node->kids[IR_LOOP_BODY], *body = block->kids[block->kid_count - 1];
    RangeLoop range = {loop, lift_data(kernel, member),
                       lift_place(kernel, LIFT_SIZE, member->parent), NULL};
    g_autoptr(GRegex) form =
        g_regex_new("^for\\s*\\(\\s*((?:[^:;#]|::)*?)\\s*:(?!:)[^;#]*$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!range.data || !range.size || header.begins_in_macro || body->span.begins_in_macro ||
        body->span.begin < header.end ||
        !g_regex_match(form, sources_text(legality->sources, &header), 0, &match))
        return false;
    g_autofree char *element = g_match_info_fetch(match, 1);
    range.element = sources_printf(legality->sources, "%s", element);
    g_array_append_val(kernel->range_loops, range);
    return true;
}

/* The end of these tokens if they follow an offset, or 0. */
static uint32_t followed_by(const IrFile *file, uint32_t offset, const char *const *tokens) {
    for (; *tokens; tokens++) {
        const Token token = token_next(file->text, file->size, offset);
        if (!token_is(file->text, token, *tokens))
            return 0;
        offset = token.end;
    }
    return offset;
}

static bool is_plain_name(Legality *legality, const IrSpan *span) {
    return !span->begins_in_macro && !span->ends_in_macro &&
           g_regex_match_simple("^(\\w+|\\(\\*\\w+\\))((\\.|->|::)\\w+)*$",
                                sources_text(legality->sources, span), G_REGEX_RAW, 0);
}

static const void *has_effect(const IrNode *node, G_GNUC_UNUSED void *unused) {
    return node->kind == IR_ASSIGN || node->kind == IR_CALL ? node : NULL;
}

/* Whether a variable's name can stand for the text of a place. */
static bool is_replaceable(const IrNode *place) {
    return !place->span.begins_in_macro && !place->span.ends_in_macro &&
           !node_find(place, has_effect, NULL);
}

/* Lifts one read of a pointer member, or of a container's data or size. */
static bool lift_read(Legality *legality, Kernel *kernel, const IrNode *load, const Path *path) {
    const IrNode *member = load->kind == IR_LOAD ? load->kids[0] : NULL;
    if (!member)
        return false;
    const bool is_container = is_container_member(path),
               is_size = is_container && path->type->kind == IR_TYPE_INT;
    IrSpan span = is_container ? member->kids[0]->span : member->span;
    if (is_container ? !is_plain_name(legality, &span) : !is_replaceable(member))
        return false;
    if (is_container && (is_size || !followed_by(span.file, span.end, (const char *[]){"[", NULL})))
        span.end = followed_by(span.file, span.end,
                               (const char *[]){".", is_size ? "size" : "data", "(", ")", NULL});
    Lift *lift = is_size ? lift_place(kernel, LIFT_SIZE, path->parent) : lift_data(kernel, path);
    return span.end && lift && add_use(kernel, lift, span);
}

static const Refusal *lift_access(Legality *legality, Kernel *kernel, const TraceAccess *access) {
    const Path *path = access->path;
    const char *label = root_label(legality, is_container_member(path) ? path->parent : path);
    const IrLoop *range = access->at.call->site ? NULL : range_of(access->at.node);
    const Storage *owner = stretch_storage(kernel->stretch, path->root);
    if (path->scope || (owner && owner->table))
        return refuse(legality, "pointer-table",
                      "%s is one of a table of containers, whose storage would each need a map. "
                      "Use one flat array",
                      label);
    if (access->is_write)
        return refuse(legality, "container", "it changes the container %s", label);
    if (access->at.call->site)
        return refuse(legality, "accessor",
                      "%s reaches the storage of %s, and only the loop's own uses of it can be "
                      "given a mapped pointer",
                      access->at.call->function->name, label);
    if (range && is_container_member(path) ? lift_range(legality, kernel, range, path)
                                           : lift_read(legality, kernel, access->at.node, path))
        return NULL;
    if (!stretch_precondition(kernel->stretch, path))
        return refuse(legality, "pointer",
                      "%s is used only on a condition, and the pointer that leads to it may not be "
                      "valid where a map would read it",
                      label);
    return refuse(legality, "container",
                  "line %u uses %s other than by a subscript, data() or size() that is written out",
                  access->at.node->span.line, label);
}

/* The place that an access in the loop's own text reads or assigns, or NULL. */
static const IrNode *written_place(const TraceAccess *access) {
    const IrNode *node = access->at.node;
    return !access->at.call->site && (node->kind == IR_LOAD || node->kind == IR_ASSIGN)
               ? node->kids[0]
               : NULL;
}

static bool is_named_read(Legality *legality, const TraceAccess *access) {
    const IrNode *place = written_place(access);
    return place && !access->is_write && place->kind == IR_FIELD &&
           is_plain_name(legality, &place->span);
}

/* Whether all that the kernel does with a pointer member could be done with a local copy of it. */
static bool is_liftable_pointer(const Kernel *kernel, const Storage *storage, GHashTable *lifted) {
    const Stretch *stretch = kernel->stretch;
    const Path *member = storage->holder;
    const Storage *owner = member ? stretch_storage(stretch, member->root) : NULL;
    if (!owner || !member->parent || member->scope || storage->is_object || !storage->name ||
        storage->table || (member->root->var && kernel_expansion(kernel, member->root->var)) ||
        type_has_pointers(storage->type))
        return false;
    for (guint a = 0; a < owner->accesses->len; a++) {
        const TraceAccess *access = owner->accesses->pdata[a];
        const IrNode *place = written_place(access);
        if (!g_hash_table_contains(lifted, access) &&
            (access->path == member ? !place || access->is_write || !is_replaceable(place)
                                    : path_prefix(member, access->path->depth) == access->path))
            return false;
    }
    return true;
}

static bool is_number(const IrType *type) {
    return type && (type_is_integer(type) || type->kind == IR_TYPE_FLOAT);
}

/* For `level[i][j]`, where `level` is a member: its place in the text. Sets its path. */
static const IrNode *subscripted_member(Legality *legality, const TraceAccess *access,
                                        const Path **member) {
    const IrNode *place = written_place(access);
    for (*member = access->path; place && (*member)->index; *member = (*member)->parent) {
        const IrNode *pointer = place->kind == IR_DEREF ? place->kids[0] : NULL;
        pointer = pointer && pointer->kind == IR_OFFSET ? pointer->kids[0] : pointer;
        place = pointer && pointer->kind == IR_DECAY ? pointer->kids[0] : NULL;
    }
    return place && *member != access->path && place->kind == IR_FIELD && (*member)->field &&
                   !(*member)->scope && is_number(access->path->type) &&
                   is_plain_name(legality, &place->span)
               ? place
               : NULL;
}

/* An outlined kernel has no `this`. */
static bool can_be_mapped(const Legality *legality, const Storage *owner) {
    const IrVar *var = owner->holder && !owner->holder->parent ? owner->holder->root->var : NULL;
    return type_is_mappable(owner->type) &&
           !(legality->abilities->outlines && var && strcmp(var->name, "this") == 0);
}

/* Whether a lift can take over one access to an object. With `adds`, it also
 * does. */
static bool lift_member(Legality *legality, Kernel *kernel, const Storage *owner,
                        const TraceAccess *access, bool adds) {
    const Path *path = access->path;
    const IrNode *place = written_place(access);
    LiftKind kind = LIFT_VALUE;
    if (!is_named_read(legality, access) || !is_number(path->type) || path->scope) {
        kind = LIFT_ARRAY;
        place = can_be_mapped(legality, owner) ? NULL : subscripted_member(legality, access, &path);
    }
    const char *test = place ? stretch_precondition(kernel->stretch, path) : NULL;
    if (!test || (*test && kind == LIFT_ARRAY) || !stretch_place(kernel->stretch, path))
        return false;
    if (!adds)
        return true;
    Lift *lift = lift_place(kernel, kind, path);
    lift->type = kind == LIFT_ARRAY ? path->type->target : path->type;
    lift->is_written |= access->is_write;
    return add_use(kernel, lift, place->span);
}

/* An object with pointers in it would be copied at each launch, and one with a static member cannot
 * be mapped by its type. Neither needs a map if all that the kernel uses of it is lifted. */
static void lift_members(Legality *legality, Kernel *kernel, const Storage *owner,
                         GHashTable *lifted) {
    if (!owner->type || owner->table || owner->type->kind != IR_TYPE_RECORD ||
        (can_be_mapped(legality, owner) && !type_has_pointers(owner->type)))
        return;
    for (int adds = 0; adds < 2; adds++)
        for (guint a = 0; a < owner->accesses->len; a++) {
            const TraceAccess *access = owner->accesses->pdata[a];
            if (g_hash_table_contains(lifted, access))
                continue;
            if (!lift_member(legality, kernel, owner, access, adds))
                return;
            if (adds)
                g_hash_table_add(lifted, (gpointer)access);
        }
}

/* Whether an access is made by a text that a lift's variable replaces. */
static bool is_replaced(const Kernel *kernel, const TraceAccess *access) {
    const IrNode *place = written_place(access);
    for (guint l = 0; place && l < kernel->lifts->len; l++) {
        const Lift *lift = kernel->lifts->pdata[l];
        for (guint u = 0; u < lift->uses->len; u++)
            if (span_contains(&g_array_index(lift->uses, IrSpan, u), &place->span))
                return true;
    }
    return false;
}

/* Whether it reads a pointer member of `this`. */
static bool is_own_pointer(const Kernel *kernel, const TraceAccess *access) {
    const Storage *owner = stretch_storage(kernel->stretch, access->path->root);
    return owner && g_strcmp0(owner->name, "this") == 0 && access->path->field &&
           access->path->type->kind == IR_TYPE_POINTER && !access->path->field->is_reference;
}

const Refusal *lifts_check(Legality *legality, Kernel *kernel, GHashTable *lifted) {
    const Stretch *stretch = kernel->stretch;
    const GArray *accesses = stretch->trace->accesses;
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    for (guint s = 0; s < stretch->storages->len; s++) {
        const Storage *storage = stretch->storages->pdata[s];
        if (is_liftable_pointer(kernel, storage, lifted))
            g_hash_table_add(members, (gpointer)storage->holder);
    }
    for (guint a = 0; a < accesses->len; a++) {
        const TraceAccess *access = &g_array_index(accesses, TraceAccess, a);
        if (g_hash_table_contains(lifted, access) || is_replaced(kernel, access) ||
            !(is_container_member(access->path) || is_behind_reference(access->path) ||
              g_hash_table_contains(members, access->path) ||
              (kernel->is_listed && is_own_pointer(kernel, access))))
            continue;
        /* A listed kernel follows what cannot be lifted. */
        const Refusal *refusal = lift_access(legality, kernel, access);
        if (refusal && (!kernel->is_listed || access->is_write))
            return refusal;
        if (!refusal)
            g_hash_table_add(lifted, (gpointer)access);
    }
    for (guint a = 0; a < accesses->len; a++)
        if (is_replaced(kernel, &g_array_index(accesses, TraceAccess, a)))
            g_hash_table_add(lifted, &g_array_index(accesses, TraceAccess, a));
    for (guint s = 0; s < stretch->storages->len; s++)
        lift_members(legality, kernel, stretch->storages->pdata[s], lifted);
    const IrLoop *loop = KERNEL_LOOP(kernel, 0)->loop;
    return loop->form == IR_RANGE_FOR && !range_loop_of(kernel, loop)
               ? refuse(legality, "loop-form",
                        "only a range-for over a std::vector can be given a counter")
               : NULL;
}

static bool has_constant_subscripts(const Path *path) {
    return !path->parent || ((!path->index || poly_is_int(path->index, NULL)) &&
                             has_constant_subscripts(path->parent));
}

static bool is_liftable_sum(Kernel *kernel, const TraceAccess *access) {
    const IrNode *place = written_place(access);
    const Path *path = access->path;
    return place && access->update && !path->scope && is_number(path->type) &&
           !(path->field && path->field->is_bit_field) && is_replaceable(place) &&
           stretch_place(kernel->stretch, path) && stretch_precondition(kernel->stretch, path);
}

/* Whether a place may be the one that a clause names, and not a namesake in another variable. */
static bool may_be_meant(const Kernel *kernel, const Path *path, const Clause *clause) {
    const Storage *storage = stretch_storage(kernel->stretch, path->root);
    if (!storage || strcmp(path_bare_name(path), clause->variable) != 0)
        return false;
    const UpdateKind opposite = strcmp(clause->operation, "min") == 0   ? UPDATE_MAX
                                : strcmp(clause->operation, "max") == 0 ? UPDATE_MIN
                                                                        : UPDATE_WITH_BEST;
    for (guint a = 0; a < storage->accesses->len; a++) {
        const TraceAccess *access = storage->accesses->pdata[a];
        if (access->is_write && access->update != opposite &&
            strcmp(path_bare_name(access->path), clause->variable) == 0)
            return true;
    }
    return false;
}

bool lift_sums(Kernel *kernel, const Clause *clause) {
    const GArray *accesses = kernel->stretch->trace->accesses;
    g_autoptr(GPtrArray) updates = g_ptr_array_new();
    if (strcmp(clause->operation, "write") == 0 || kernel->loops->len > 1)
        return false;
    for (guint a = 0; a < accesses->len; a++) {
        const TraceAccess *access = &g_array_index(accesses, TraceAccess, a);
        const Path *path = access->path,
                   *first = updates->len ? ((const TraceAccess *)updates->pdata[0])->path : path;
        if (!may_be_meant(kernel, path, clause) ||
            (path->type && path->type->kind == IR_TYPE_POINTER) || is_container_member(path))
            continue;
        /* `sum[k]` and `sum[m]` may be one element. */
        if (!is_liftable_sum(kernel, access) ||
            (updates->len && access->update != ((const TraceAccess *)updates->pdata[0])->update) ||
            (path != first && !(has_constant_subscripts(path) && has_constant_subscripts(first))))
            return false;
        g_ptr_array_add(updates, (gpointer)access);
    }
    for (guint u = 0; u < updates->len; u++) {
        const TraceAccess *access = updates->pdata[u];
        const IrDirective *atomic =
            directive_on(kernel->range.function, access->at.node, OMP_ATOMIC);
        Lift *lift = lift_place(kernel, LIFT_SUM, access->path);
        lift->operation = clause->operation;
        add_use(kernel, lift, written_place(access)->span);
        if (atomic)
            g_ptr_array_add(kernel->dropped, (gpointer)atomic);
    }
    return updates->len > 0;
}
