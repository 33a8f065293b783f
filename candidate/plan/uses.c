/* Follows each array of the candidates through its tree, and lists what reads and writes it. */
#include "candidate/plan/planner.h"

#include "report/job.h"

#include <math.h>

typedef struct {
    Planner *planner;
    Tree *tree;
    GHashTable *by_key, *by_path;
    GPtrArray *arrays; /* of this tree */
} Gatherer;

/* One array has several roots where its pointer is swapped in a loop, or is one of a table of rows.
 * They are all known by the place that holds the pointer. */
static void append_key(GString *key, const Path *path) {
    if (path->parent) {
        append_key(key, path->parent);
        if (path->step == STEP_FIELD)
            g_string_append_printf(key, ".%s", path->field->name);
        return;
    }
    const Root *root = path->root;
    const Path *holder = root->home;
    if (root->kind == ROOT_POINTEE)
        holder = root->atom->kind == ATOM_LOAD && !root->atom->version ? root->atom->path
                 : root->atom->home                                    ? root->atom->home
                                                                       : root->atom->path;
    if (root->kind == ROOT_VARIABLE || !holder) {
        g_string_append_printf(key, "%u", root->id);
    } else {
        append_key(key, holder);
        g_string_append_c(key, '*');
    }
}

static const TraceLoop *swapping_loop(const Root *root) {
    if (root->kind != ROOT_POINTEE)
        return NULL;
    const Atom *atom = root->atom;
    return atom->kind == ATOM_LOAD ? atom->written_in : atom->scope;
}

/* Makes the array if it is new and has a `name`. */
static Array *find_array(Gatherer *gatherer, const Path *path, const char *name) {
    Array *array = NULL;
    if (g_hash_table_lookup_extended(gatherer->by_path, path, NULL, (gpointer *)&array))
        return array;
    g_autoptr(GString) key = g_string_new(NULL);
    append_key(key, path);
    array = g_hash_table_lookup(gatherer->by_key, key->str);
    if (!array && name) {
        array = g_new0(Array, 1);
        array->name = g_strdup(name);
        array->root = path->root;
        array->uses = g_array_new(FALSE, FALSE, sizeof(Use));
        array->transfers = g_array_new(FALSE, FALSE, sizeof(Transfer));
        array->choices = g_ptr_array_new();
        g_ptr_array_add(gatherer->planner->arrays, array);
        g_ptr_array_add(gatherer->arrays, array);
        g_hash_table_insert(gatherer->by_key, g_strdup(key->str), array);
    }
    if (array && !array->swapped_in)
        array->swapped_in = swapping_loop(path->root);
    g_hash_table_insert(gatherer->by_path, (gpointer)path, array);
    return array;
}

static double known(Quantity quantity) {
    return isfinite(quantity.value) ? fmax(quantity.value, 0) : 0;
}

/* Elements that are scattered over an array cannot be copied without the rest. */
static double copied_bytes(const ArrayCounts *counts, Quantity touched) {
    const bool is_whole = counts->is_indirect && known(touched) > 0 && counts->allocated_bytes > 0;
    return is_whole ? counts->allocated_bytes : known(touched);
}

static void add_whole_uses(Gatherer *gatherer, Node *node) {
    for (guint a = 0; node->counts && a < node->counts->arrays->len; a++) {
        const ArrayCounts *counts = &g_array_index(node->counts->arrays, ArrayCounts, a);
        Array *array = find_array(gatherer, counts->path, node->choice ? counts->name : NULL);
        if (!array)
            continue;
        const Use use = {.node = node,
                         .at = &node->loop->at,
                         .is_whole = true,
                         .writes_surely =
                             counts->bytes_out.origin != ORIGIN_BOUND && !counts->is_indirect,
                         .times = node->entries,
                         .bytes_in = copied_bytes(counts, counts->bytes_in),
                         .bytes_out = copied_bytes(counts, counts->bytes_out)};
        g_array_append_val(array->uses, use);
        g_ptr_array_add(node->arrays, array);
        array->bytes = fmax(array->bytes, fmax(known(counts->footprint), counts->allocated_bytes));
    }
}

static void add_wholes(Gatherer *gatherer, Node *node, Role role) {
    if (node->role == role)
        add_whole_uses(gatherer, node);
    for (guint c = 0; node->role == ROLE_AROUND && c < node->children->len; c++)
        add_wholes(gatherer, node->children->pdata[c], role);
}

/* One item of a datatype that the program has made may be anything: a column, or a face. A run
 * gives the mean size of its messages. */
static double message_bytes(const Gatherer *gatherer, const TraceAccess *access) {
    const double count = known(count_value(gatherer->tree->counts, access->elements));
    const Run *run = gatherer->planner->study->run;
    if (access->element_bytes && (count != 1 || access->has_basic_type))
        return count * access->element_bytes;
    return run ? run_mpi_count(run, &run->root->times, OSS_BYTES_SENT) /
                     run_mpi_count(run, &run->root->times, OSS_MESSAGES_SENT)
               : NAN;
}

static double access_bytes(const Gatherer *gatherer, const TraceAccess *access,
                           const Array *array) {
    const IrType *type = access->path->type;
    if (access->elements)
        return fmin(array->bytes, message_bytes(gatherer, access));
    if (access->is_partial || !type || type->size_bytes < 0)
        return array->bytes;
    return (double)type->size_bytes;
}

/* The accesses of the statements between the nodes that are taken as a whole. */
static void add_accesses(Gatherer *gatherer) {
    const Tree *tree = gatherer->tree;
    const GArray *accesses = tree->counts->trace->accesses;
    for (guint a = 0; a < accesses->len; a++) {
        const TraceAccess *access = &g_array_index(accesses, TraceAccess, a);
        Node *node = g_hash_table_lookup(tree->nodes, access->at.loop);
        if (!node || node->role != ROLE_AROUND)
            continue;
        const Path *path = count_array_of(tree->counts, access->path);
        Array *array = path ? find_array(gatherer, path, NULL) : NULL;
        if (!array)
            continue;
        const double counted = known(count_reached(tree->counts, &access->at));
        const double share = node->counted_iterations > 0 ? counted / node->counted_iterations : 1;
        Use use = {.node = node,
                   .at = &access->at,
                   .is_message = access->elements,
                   .times = share * node->iterations};
        *(access->is_write ? &use.bytes_out : &use.bytes_in) =
            access_bytes(gatherer, access, array);
        if (use.times > 0)
            g_array_append_val(array->uses, use);
    }
}

/* What is written under one name of a swapped pair is next read under the other. */
static void share_swapped_writes(const GPtrArray *arrays) {
    g_autofree guint *own = g_new(guint, arrays->len + 1);
    for (guint a = 0; a < arrays->len; a++)
        own[a] = ((const Array *)arrays->pdata[a])->uses->len;
    for (guint a = 0; a < arrays->len; a++) {
        const Array *array = arrays->pdata[a];
        const TraceLoop *loop = array->swapped_in;
        for (guint b = 0; loop && b < arrays->len; b++) {
            Array *other = arrays->pdata[b];
            for (guint u = 0; a != b && other->swapped_in == loop && u < own[a]; u++) {
                Use use = g_array_index(array->uses, Use, u);
                use.bytes_in = 0;
                if (use.bytes_out > 0 && use.at->time > loop->at.time &&
                    use.at->time < loop->end_time)
                    g_array_append_val(other->uses, use);
            }
        }
    }
}

/* The sort is stable, so a node's own reads stay ahead of the writes that it shares. */
static int by_time(const void *a, const void *b) {
    const unsigned left = ((const Use *)a)->at->time, right = ((const Use *)b)->at->time;
    return (left > right) - (left < right);
}

/* Whether code that the tree does not show may read the array after its last use here. */
static bool is_read_later(const Gatherer *gatherer, const Array *array) {
    const GArray *effects = gatherer->tree->counts->trace->effects;
    const Root *root = array->root;
    const unsigned last = g_array_index(array->uses, Use, array->uses->len - 1).at->time;
    if (root->born)
        return false;
    guint first = effects->len;
    while (first > 0 && g_array_index(effects, TraceEffect, first - 1).at.time > last)
        first--;
    for (guint e = first; e < effects->len; e++) {
        const TraceEffect *effect = &g_array_index(effects, TraceEffect, e);
        if (effect->kind == EFFECT_FREES && effect->path && effect->path->root == root)
            return false;
        if (effect_hides_code(effect))
            return true;
    }
    const bool is_local = root->is_fresh && root->kind == ROOT_VARIABLE;
    return !is_local && (gatherer->tree->counts->loop ||
                         gatherer->tree->function != gatherer->planner->study->program->main);
}

static void link_choices(Array *array) {
    g_autoptr(GHashTable) linked = g_hash_table_new(NULL, NULL);
    for (guint u = 0; u < array->uses->len; u++) {
        const Use *use = &g_array_index(array->uses, Use, u);
        Choice *choice = use->node->choice;
        if (choice && g_hash_table_add(linked, choice)) {
            g_ptr_array_add(array->choices, choice);
            g_ptr_array_add(choice->arrays, array);
        }
    }
}

static void gather_tree(Planner *planner, Tree *tree) {
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) arrays = g_ptr_array_new();
    Gatherer gatherer = {planner, tree, by_key, by_path, arrays};
    add_wholes(&gatherer, tree->root, ROLE_CANDIDATE);
    if (arrays->len == 0)
        return;
    add_wholes(&gatherer, tree->root, ROLE_HOST);
    add_accesses(&gatherer);
    share_swapped_writes(arrays);
    for (guint a = 0; a < arrays->len; a++) {
        Array *array = arrays->pdata[a];
        g_array_sort(array->uses, by_time);
        array->is_read_later = is_read_later(&gatherer, array);
        link_choices(array);
    }
}

static void add_choices(Planner *planner) {
    g_autoptr(GHashTable) choices = g_hash_table_new(NULL, NULL);
    for (guint n = 0; n < planner->nodes->len; n++) {
        Node *node = planner->nodes->pdata[n];
        if (node->role != ROLE_CANDIDATE)
            continue;
        gpointer key =
            node->source ? (gpointer)node->source : (gpointer)event_span(&node->loop->at);
        Choice *choice = g_hash_table_lookup(choices, key);
        if (!choice) {
            choice = g_new0(Choice, 1);
            choice->nodes = g_ptr_array_new();
            choice->arrays = g_ptr_array_new();
            g_ptr_array_add(planner->choices, choice);
            g_hash_table_insert(choices, key, choice);
        }
        node->choice = choice;
        g_ptr_array_add(choice->nodes, node);
        choice->entries += node->entries;
        choice->host_seconds += node->host_seconds;
        choice->device_seconds += node->device_seconds;
    }
}

void uses_gather(Planner *planner) {
    add_choices(planner);
    for (guint t = 0; t < planner->trees->len; t++)
        gather_tree(planner, planner->trees->pdata[t]);
}
