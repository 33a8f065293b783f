/* What the table copies depends on what came before, so its lines become uses, which transfers.c
 * turns into copies. A directive copies whenever it is reached, and so does the map of an array
 * that no region keeps. Those are fixed transfers. */
#include "candidate/plan/price.h"

#include "candidate/plan/choose.h"
#include "candidate/plan/occurrences.h"
#include "candidate/plan/regions.h"
#include "candidate/plan/uses.h"
#include "candidate/plan/workload.h"

#include <math.h>

/* What memcmp does on one core, from the second-level cache. */
static const double COMPARED_BYTES_PER_SECOND = 2e10;

/* One run of a region: a Region of the selection, and the arrays that stay on the device in it. */
typedef struct {
    Region *region;
    GPtrArray *kept;
} RegionRun;

typedef struct {
    Selection *selection;
    const Residency *residency;
    Price *price;
    const Tree *tree;
    ArrayIndex *index;
    Array *others;       /* stands for scalars, and for what the tree does not show */
    GHashTable *runs;    /* of RegionRun, by the region's Occurrence */
    GHashTable *sites;   /* the HostSite of each event that stands for one */
    GHashTable *arrays;  /* by Map: the last array that it stood for */
    GHashTable *mirrors; /* the holders that each run of a region has sent */
    GArray *views;       /* of View */
} Pricer;

/* A part of an allocation that is mapped by itself, as the fields that are carved from a pool are.
 */
typedef struct {
    const Array *whole;
    Array *own;
    double begin, bytes;
} View;

double price_seconds(GHashTable *table, const void *key) {
    const double *seconds = g_hash_table_lookup(table, key);
    return seconds ? *seconds : 0;
}

static void add_seconds(GHashTable *table, const void *key, double seconds) {
    seconds += price_seconds(table, key);
    g_hash_table_insert(table, (gpointer)key, g_memdup2(&seconds, sizeof seconds));
}

static void region_run_free(gpointer data) {
    g_ptr_array_unref(((RegionRun *)data)->kept);
    g_free(data);
}

static RegionRun *run_of(Pricer *p, const Occurrence *occurrence) {
    RegionRun *run = g_hash_table_lookup(p->runs, occurrence);
    if (run)
        return run;
    run = g_new(RegionRun, 1);
    *run = (RegionRun){selection_add_region(p->selection), g_ptr_array_new()};
    run->region->placed = occurrence->region;
    run->region->begin_time = occurrence->at->time;
    run->region->end_time = occurrence->end_time + 1;
    g_hash_table_insert(p->runs, (gpointer)occurrence, run);
    return run;
}

static void add_once(GPtrArray *list, gpointer item) {
    if (!g_ptr_array_find(list, item, NULL))
        g_ptr_array_add(list, item);
}

static Array *array_of(const Pricer *p, const TraceAccess *access, bool makes) {
    const Path *path = access ? count_array_of(p->tree->counts, access->path) : NULL;
    g_autofree char *name = path && makes ? path_array_text(path) : NULL;
    Array *array = path ? array_index_find(p->index, path, name) : NULL;
    if (array)
        array->has_sections = true;
    return array;
}

static const Poly *at_start(const Atom *atom, void *symbols) {
    return atom->kind == ATOM_COUNTER ? poly_int(symbols, 0) : NULL;
}

/* How many bytes into its allocation an access begins; 0 if that is not known. */
static double offset_of(const Pricer *p, const TraceAccess *access) {
    Symbols *symbols = p->tree->counts->trace->symbols;
    const Path *element = access->path->depth ? path_prefix(access->path, 1) : NULL;
    if (!element || !element->index || !element->type || element->type->size_bytes <= 0)
        return 0;
    const Quantity index =
        count_value(p->tree->counts, poly_map(symbols, element->index, at_start, symbols));
    return isfinite(index.value) ? index.value * (double)element->type->size_bytes : 0;
}

/* The view that most of a section lies in. With `makes` it is added if there is none. */
static Array *view_of(const Pricer *p, Array *whole, const TraceAccess *access, double bytes,
                      bool makes) {
    const double begin = whole && !whole->swapped_in ? offset_of(p, access) : 0;
    bool is_first = true;
    for (guint v = 0; whole && v < p->views->len; v++) {
        const View *view = &g_array_index(p->views, View, v);
        const double shared =
            fmin(begin + bytes, view->begin + view->bytes) - fmax(begin, view->begin);
        is_first &= view->whole != whole;
        if (view->whole == whole && 2 * shared >= fmin(bytes, view->bytes))
            return view->own;
    }
    if (!whole || !makes)
        return whole;
    const View view = {whole,
                       is_first ? whole : array_index_add(p->index, whole->root, whole->name),
                       begin, bytes};
    view.own->has_sections = true;
    g_array_append_val(p->views, view);
    return view.own;
}

static Use use_at(const Occurrence *occurrence) {
    const bool is_whole = occurrence->whole && !occurrence->region;
    return (Use){.node = is_whole ? occurrence->whole : occurrence->around,
                 .at = is_whole ? &occurrence->whole->loop->at : occurrence->at,
                 .is_whole = is_whole,
                 .times = occurrence->times,
                 .end_time = occurrence->end_time};
}

static void add_use(Array *array, Use use, double bytes_in, double bytes_out) {
    use.bytes_in = bytes_in;
    use.bytes_out = bytes_out;
    if (use.times > 0)
        g_array_append_val(array->uses, use);
}

/* Returns the time that it takes. */
static double add_fixed(const Pricer *p, Array *array, const Occurrence *occurrence,
                        bool is_to_device, double bytes) {
    if (!(bytes > 0) || !(occurrence->times > 0))
        return 0;
    Use *use = symbols_alloc(p->tree->counts->trace->symbols, sizeof *use);
    *use = use_at(occurrence);
    bytes = workload_bytes(p->selection->study, bytes);
    const Transfer transfer = {.host = occurrence->site ? use : NULL,
                               .device = use,
                               .is_to_device = is_to_device,
                               .times = use->times,
                               .bytes = use->times * bytes,
                               .seconds = model_transfer_seconds(p->selection->study->device,
                                                                 use->times * bytes, use->times)};
    g_array_append_val(array->fixed, transfer);
    return transfer.seconds;
}

/* Launches that each map another part of an array, such as a row, have more of it on the device
 * together. */
static double spread_bytes(const Occurrence *occurrence, const TraceAccess *access,
                           const Section *section, double bytes) {
    double spread = bytes, objects = 1;
    for (const Node *node = occurrence->around; node->loop; node = node->parent) {
        const double trips = node->entries > 0 ? node->iterations / node->entries : 1;
        void *counter = (void *)node->loop->counter;
        if (path_any(path_prefix(access->path, 0), atom_is, counter))
            objects *= trips;
        else if (section->kind != SECTION_WHOLE && path_any(access->path, atom_is, counter))
            spread *= trips;
    }
    return objects * fmax(fmin(spread, occurrence_allocated_bytes(occurrence, access)), bytes);
}

/* A block of the table that is too short for a later kernel comes back, and is sent anew. */
static void add_regrowth(const Pricer *p, Array *array, const Occurrence *region,
                         const Copied *mapped) {
    bool is_written = false;
    for (guint u = 0; u < array->uses->len; u++) {
        const Use *use = &g_array_index(array->uses, Use, u);
        if (use->at->time < region->at->time)
            return;
        is_written |= use->bytes_out > 0;
    }
    add_fixed(p, array, region, false, is_written * array->bytes);
    add_fixed(p, array, region, true, mapped->goes_in * array->bytes);
}

/* Time that goes with a kernel's copies, and moves no bytes of its own. */
static void add_delay(const Pricer *p, const Occurrence *occurrence, const Kernel *kernel,
                      double seconds) {
    Use *use = symbols_alloc(p->tree->counts->trace->symbols, sizeof *use);
    *use = use_at(occurrence);
    const Transfer transfer = {
        .device = use, .is_to_device = true, .seconds = use->times * seconds};
    if (!(transfer.seconds > 0))
        return;
    g_array_append_val(p->others->fixed, transfer);
    add_seconds(p->price->kernel_seconds, kernel->original, transfer.seconds);
}

/* A holder is sent once in a region. At each launch the host compares it with what it was. */
static void add_mirror(Pricer *p, const Occurrence *occurrence, const Map *map, double bytes) {
    const Occurrence *first = occurrence->enclosing ? occurrence->enclosing : occurrence;
    const TraceAccess *access = g_hash_table_lookup(occurrence->accesses, map->storage);
    g_autoptr(GBytes) key =
        g_bytes_new((const void *[]){first, access ? (const void *)access->path->root : map},
                    2 * sizeof(void *));
    if (g_hash_table_add(p->mirrors, g_bytes_ref(key)))
        add_fixed(p, p->others, first, true, bytes);
    add_fixed(p, p->others, occurrence, false, map->storage->is_written * bytes);
    add_delay(p, occurrence, occurrence->kernel, bytes / COMPARED_BYTES_PER_SECOND);
}

static double mapped_bytes(const Pricer *p, const Occurrence *launch, const Map *map,
                           const Copied *mapped);

static double count_rows(const Pricer *p, const Occurrence *launch, const Map *map) {
    const Map *table = kernel_map(launch->kernel, map->storage->table);
    return map->storage->table_place
               ? (double)map->storage->table_place->type->length
               : mapped_bytes(p, launch, table, &table->touched) / (double)table->type->size_bytes;
}

/* A loop's counts have one row of a table, or else all that it touches of them. */
static double mapped_bytes(const Pricer *p, const Occurrence *launch, const Map *map,
                           const Copied *mapped) {
    const double bytes =
        occurrence_bytes(launch, p->selection, map->storage, &mapped->section, map->type);
    if (!map->storage->table || !map->row.kind)
        return bytes;
    const double end = occurrence_row_bytes(launch, map->storage, &map->row, map->type);
    return fmax(bytes, end * count_rows(p, launch, map));
}

/* Rows that are allocations of their own are each allocated, copied and freed on the device. */
static void add_rows(const Pricer *p, const Occurrence *first, const Occurrence *launch,
                     const Map *map) {
    const Map *table = kernel_map(launch->kernel, map->storage->table);
    const TraceAccess *access = g_hash_table_lookup(launch->accesses, table->storage);
    const GArray *effects = p->tree->counts->trace->effects;
    bool is_scattered = !access || access->path->root->kind != ROOT_HEAP || !map->is_noted;
    for (guint e = 0; !is_scattered && e < effects->len; e++) {
        const TraceEffect *effect = &g_array_index(effects, TraceEffect, e);
        const Path *home = effect->kind == EFFECT_ALLOCATES ? effect->path->root->home : NULL;
        is_scattered = home && home->root == access->path->root && home->scope;
    }
    if (!is_scattered)
        return;
    const double rows = count_rows(p, launch, map);
    add_delay(p, first, launch->kernel,
              model_transfer_seconds(p->selection->study->device, 0,
                                     (3 + map->storage->is_written) * rows));
}

static void add_map(Pricer *p, const Occurrence *occurrence, RegionRun *run, const Map *map) {
    const Kernel *kernel = occurrence->kernel;
    const Copied *mapped = residency_mapped(p->residency, kernel, map);
    const TraceAccess *access = g_hash_table_lookup(occurrence->accesses, map->storage);
    const double known = mapped_bytes(p, occurrence, map, mapped);
    const double bytes = isfinite(known) ? known : 0;
    const bool is_kept = occurrence->enclosing && residency_keeps(p->residency, kernel, map);
    Array *array = map->kind == MAP_ARRAY ? array_of(p, access, true) : NULL;
    Use use = use_at(occurrence);
    if (kernel->is_listed && map->kind == MAP_HOLDER) {
        add_mirror(p, occurrence, map, bytes);
        return;
    }
    if (map->is_scattered)
        add_rows(p, is_kept ? occurrence->enclosing : occurrence, occurrence, map);
    if (array) {
        const double spread =
            map->storage->table ? bytes : spread_bytes(occurrence, access, &mapped->section, bytes);
        array =
            mapped->section.kind == SECTION_WHOLE ? array : view_of(p, array, access, spread, true);
        if (is_kept && p->residency->uses_table && spread == bytes && bytes > array->bytes)
            add_regrowth(p, array, occurrence->enclosing, mapped);
        array->bytes = fmax(array->bytes, spread);
        add_once(run->region->arrays, array);
        g_hash_table_insert(p->arrays, (gpointer)map, array);
        if (occurrence->whole)
            add_once(occurrence->whole->arrays, array);
    }
    if (array && is_kept) {
        use.is_on_device = p->residency->uses_table;
        add_use(array, use,
                mapped->goes_in && !residency_is_fresh(p->residency, kernel, map) ? bytes : 0,
                map->storage->is_written ? bytes : 0);
        add_once(run->kept, array);
    }
    if (is_kept)
        return;
    /* The table lets go of what a kernel copies for itself. */
    if (array)
        add_use(array, use, bytes, bytes);
    add_seconds(
        p->price->kernel_seconds, kernel->original,
        add_fixed(p, array ? array : p->others, occurrence, true, mapped->goes_in * bytes) +
            add_fixed(p, array ? array : p->others, occurrence, false, mapped->comes_out * bytes));
}

static void add_launch(Pricer *p, const Occurrence *occurrence) {
    const Kernel *kernel = occurrence->kernel;
    p->price->launches += occurrence->times * (kernel_extreme(kernel) ? 2 : 1);
    if (kernel_extreme(kernel))
        add_delay(p, occurrence, kernel,
                  p->selection->study->device->launch_seconds +
                      2 * p->selection->study->device->reduction_seconds);
    if (p->selection->study->device->is_unified)
        return;
    RegionRun *run = run_of(p, occurrence->enclosing ? occurrence->enclosing : occurrence);
    const Node *container = (occurrence->enclosing ? occurrence->enclosing : occurrence)->around;
    for (guint c = 0; c < occurrence->around->children->len; c++) {
        Node *node = occurrence->around->children->pdata[c], *part = node;
        if (node->kernel != kernel || node->loop->at.time < occurrence->at->time ||
            node->loop->at.time >= occurrence->end_time)
            continue;
        while (part->parent != container)
            part = part->parent;
        g_ptr_array_add(run->region->kernels, node);
        add_once(run->region->parts, part);
    }
    for (guint m = 0; m < kernel->maps->len; m++)
        if (((const Map *)kernel->maps->pdata[m])->kind != MAP_LIFTED)
            add_map(p, occurrence, run, kernel->maps->pdata[m]);
    for (guint l = 0; l < kernel->lifts->len; l++) {
        const Lift *lift = kernel->lifts->pdata[l];
        for (int is_to_device = 0; lift->kind == LIFT_SUM && is_to_device < 2; is_to_device++)
            add_fixed(p, p->others, occurrence, is_to_device, (double)lift->type->size_bytes);
    }
}

static void use_everything(const RegionRun *run, Use use, bool lets_go) {
    for (guint a = 0; a < run->kept->len; a++) {
        Array *array = run->kept->pdata[a];
        if (!array->root->born || scope_varies_in(use.at->loop, array->root->born))
            add_use(array, use, array->bytes, lets_go ? array->bytes : 0);
    }
}

static double mean_bytes(const GPtrArray *arrays) {
    double bytes = 0;
    for (guint a = 0; a < arrays->len; a++)
        bytes += ((const Array *)arrays->pdata[a])->bytes / arrays->len;
    return bytes;
}

static void add_host_use(Pricer *p, const Occurrence *occurrence, const RegionRun *run,
                         const HostUse *use) {
    const TraceAccess *access = g_hash_table_lookup(occurrence->accesses, use->storage);
    const TraceAccess freeing = {.path = occurrence->freed};
    access = access || !freeing.path || use->kind < HOST_MOVES ? access : &freeing;
    Array *array = array_of(p, access, false);
    double bytes = use->reach == REACH_MEMBER ? (double)use->member->type->size_bytes
                   : use->reach == REACH_SECTION
                       ? occurrence_bytes(occurrence, p->selection, use->storage, &use->section,
                                          use->storage->type)
                       : NAN;
    bytes = isfinite(bytes) ? bytes : array ? array->bytes : mean_bytes(run->kept);
    array = view_of(p, array, access, bytes, false);
    const double bytes_in = use->kind == HOST_OVERWRITES || use->kind == HOST_FREES ? 0 : bytes,
                 bytes_out = use->kind == HOST_READS ? 0 : bytes;
    if (access && !(array && g_ptr_array_find(run->kept, array, NULL)))
        return;
    if (array && p->residency->uses_table) {
        Use own = use_at(occurrence);
        own.is_message = use->reach != REACH_ALLOCATION && bytes < array->bytes;
        add_use(array, own, bytes_in, bytes_out);
    } else if (use->kind != HOST_FREES) {
        add_fixed(p, array ? array : p->others, occurrence, false, use->may_be_stale * bytes_in);
        add_fixed(p, array ? array : p->others, occurrence, true, bytes_out);
    }
}

/* A statement that never returns is taken not to run. */
static void add_site(Pricer *p, const Occurrence *occurrence) {
    const HostSite *site = occurrence->site;
    const RegionRun *run = run_of(p, occurrence->enclosing);
    g_hash_table_insert(p->sites, (gpointer)use_at(occurrence).at, (gpointer)site);
    if (site->pause == PAUSE_AROUND)
        use_everything(run, use_at(occurrence), true);
    for (guint u = 0; u < site->uses->len; u++) {
        const HostUse *use = &g_array_index(site->uses, HostUse, u);
        if (use->reach == REACH_EVERYTHING)
            use_everything(run, use_at(occurrence), use->kind != HOST_READS);
        else
            add_host_use(p, occurrence, run, use);
    }
}

/* The array that a region holds by directives: the one that its maps stand for, if that is not
 * taken yet. The names of swapped arrays lead to each other. */
static Array *held_array(const Pricer *p, const Occurrence *occurrence, const Resident *resident) {
    Array *array = array_of(p, g_hash_table_lookup(occurrence->accesses, resident->storage), false);
    return array ? array
                 : g_hash_table_lookup(p->arrays, g_array_index(resident->uses, MapUse, 0).map);
}

static void add_region(Pricer *p, const Occurrence *occurrence) {
    const RegionRun *run = run_of(p, occurrence);
    const GPtrArray *residents = occurrence->region->arrays;
    if (p->residency->uses_table) {
        TraceEvent *end = symbols_alloc(p->tree->counts->trace->symbols, sizeof *end);
        *end = *occurrence->at;
        end->time = occurrence->end_time;
        run->region->end_time = end->time;
        use_everything(
            run, (Use){.node = occurrence->around, .at = end, .times = occurrence->times}, true);
        return;
    }
    for (guint r = 0; r < residents->len; r++) {
        const Resident *resident = residents->pdata[r];
        if (resident->is_refused)
            continue;
        const Copied *held = &resident->held;
        Array *array = held_array(p, occurrence, resident);
        double bytes = occurrence_bytes(occurrence, p->selection, resident->storage, &held->section,
                                        resident->storage->type);
        /* All of an allocation is no less than what its kernels were measured to touch. */
        if (!isfinite(bytes) || held->section.kind == SECTION_WHOLE)
            bytes = fmax(bytes, array ? array->bytes : 0);
        add_fixed(p, array ? array : p->others, occurrence, true, held->goes_in * bytes);
        add_fixed(p, array ? array : p->others, occurrence, false, held->comes_out * bytes);
    }
}

static void price_tree(Pricer *p) {
    g_autoptr(GPtrArray) occurrences = occurrences_find(p->residency, p->tree);
    p->others = array_index_add(p->index, NULL, "scalars");
    p->others->has_sections = true;
    for (guint o = 0; o < occurrences->len; o++)
        if (((const Occurrence *)occurrences->pdata[o])->kernel)
            add_launch(p, occurrences->pdata[o]);
    for (guint o = 0; o < occurrences->len; o++)
        if (((const Occurrence *)occurrences->pdata[o])->site)
            add_site(p, occurrences->pdata[o]);
    for (guint o = 0; o < occurrences->len; o++)
        if (((const Occurrence *)occurrences->pdata[o])->region)
            add_region(p, occurrences->pdata[o]);
    array_index_finish(p->index);
    g_hash_table_remove_all(p->runs);
}

/* Scalars belong to no one kernel, so all pay alike for their copies. */
static void share_the_rest(const Selection *selection) {
    double seconds = 0;
    for (guint a = 0; a < selection->arrays->len; a++) {
        const Array *array = selection->arrays->pdata[a];
        seconds += array->choices->len ? 0 : array->seconds;
    }
    for (guint c = 0; c < selection->choices->len; c++)
        ((Choice *)selection->choices->pdata[c])->saving_seconds -=
            seconds / selection->choices->len;
}

Price price_patch(Selection *selection, const Residency *residency) {
    Price price = {0, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autoptr(GHashTable) mirrors =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
                          sites = g_hash_table_new(NULL, NULL),
                          arrays = g_hash_table_new(NULL, NULL),
                          runs = g_hash_table_new_full(NULL, NULL, NULL, region_run_free);
    for (guint t = 0; residency->launches->kernels->len && t < selection->trees->len; t++) {
        g_auto(ArrayIndex) index = array_index_new(selection->arrays);
        g_autoptr(GArray) views = g_array_new(FALSE, FALSE, sizeof(View));
        price_tree(&(Pricer){selection, residency, &price, selection->trees->pdata[t], &index, NULL,
                             runs, sites, arrays, mirrors, views});
    }
    /* Pages move when the other side touches them, which is the least that any port copies. */
    if (selection->study->device->is_unified)
        uses_gather(selection);
    for (guint c = 0; c < selection->choices->len; c++)
        ((Choice *)selection->choices->pdata[c])->is_chosen = true;
    choices_settle(selection);
    share_the_rest(selection);
    (selection->study->device->is_unified ? regions_find : regions_finish)(selection);
    for (guint a = 0; a < selection->arrays->len; a++) {
        const GArray *transfers = ((const Array *)selection->arrays->pdata[a])->transfers;
        for (guint t = 0; t < transfers->len; t++) {
            const Transfer *transfer = &g_array_index(transfers, Transfer, t);
            const HostSite *site =
                transfer->host ? g_hash_table_lookup(sites, transfer->host->at) : NULL;
            if (site)
                add_seconds(price.site_seconds, site, transfer->seconds);
        }
    }
    return price;
}

void price_clear(Price *price) {
    g_hash_table_unref(price->site_seconds);
    g_hash_table_unref(price->kernel_seconds);
}
