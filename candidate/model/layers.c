/* Working sets and traffic by layer conditions. */
#include "candidate/model/layers.h"

#include <math.h>
#include <string.h>

enum { MAX_STREAMS = 128, PREFETCH_REACH_LINES = 8, MIN_BLOCK_ITERATIONS = 4 };

/* Accesses of one stage to one array that every loop moves alike. */
typedef struct {
    unsigned stage;
    const NestAccess *first;
    GPtrArray *members;
} Group;

typedef struct {
    double touched, read, written;
} Volume;

/* What some groups need of one part of an array: the most that any one of them does. */
typedef struct {
    const Path *array;
    double place; /* stands for the strides of the loops further out */
    Volume volume;
    const Group *reader, *writer;
} Part;

struct Layers {
    const Counts *counts;
    double line_bytes;
    GArray *stages, *groups; /* the groups are in the order of their stages */
    GArray *first_groups;    /* of each stage, and one more */
    GArray **parts;          /* of each stage: for one iteration, then for one entry */
};

double access_stride(const NestAccess *access, const NestLoop *loop) {
    return loop->depth <= NEST_MAX_DEPTH ? access->strides[loop->depth] : 0;
}

bool access_jumps(const NestAccess *access, const NestLoop *loop) {
    return loop->depth <= NEST_MAX_DEPTH && ((access->indirect >> loop->depth) & 1);
}

static const Stage *stage_at(const Layers *layers, unsigned index) {
    return &g_array_index(layers->stages, Stage, index);
}

static bool moves_alike(const NestAccess *a, const NestAccess *b) {
    bool is_alike = a->array == b->array && a->indirect == b->indirect;
    for (unsigned depth = 1; is_alike && depth <= NEST_MAX_DEPTH; depth++)
        is_alike = a->strides[depth] == b->strides[depth];
    return is_alike;
}

static void add_stage(Layers *layers, const NestLoop *loop, unsigned parent, double entries) {
    unsigned index = layers->stages->len, first = layers->groups->len;
    Stage stage = {loop, parent, 0, entries, entries * loop->trips};
    g_array_append_val(layers->stages, stage);
    g_array_append_val(layers->first_groups, first);
    for (guint i = 0; i < loop->accesses->len; i++) {
        NestAccess *access = &g_array_index(loop->accesses, NestAccess, i);
        unsigned at = first;
        if (access->is_local)
            continue;
        while (at < layers->groups->len &&
               !moves_alike(g_array_index(layers->groups, Group, at).first, access))
            at++;
        if (at == layers->groups->len)
            g_array_append_val(layers->groups, ((Group){index, access, g_ptr_array_new()}));
        g_ptr_array_add(g_array_index(layers->groups, Group, at).members, access);
    }
    for (guint i = 0; i < loop->inner->len; i++) {
        const NestLoop *inner = loop->inner->pdata[i];
        add_stage(layers, inner, index, stage.iterations * inner->share);
    }
    g_array_index(layers->stages, Stage, index).end = layers->stages->len;
}

Layers *layers_new(const Counts *counts, double line_bytes) {
    Layers *layers = g_new(Layers, 1);
    *layers = (Layers){counts,
                       line_bytes,
                       g_array_new(FALSE, FALSE, sizeof(Stage)),
                       g_array_new(FALSE, FALSE, sizeof(Group)),
                       g_array_new(FALSE, FALSE, sizeof(unsigned)),
                       NULL};
    add_stage(layers, nest_of(counts), 0, 1);
    g_array_append_val(layers->first_groups, layers->groups->len);
    layers->parts = g_new0(GArray *, 2 * layers->stages->len);
    return layers;
}

void layers_free(Layers *layers) {
    if (!layers)
        return;
    for (guint i = 0; i < layers->groups->len; i++)
        g_ptr_array_unref(g_array_index(layers->groups, Group, i).members);
    for (guint i = 0; i < 2 * layers->stages->len; i++)
        g_clear_pointer(&layers->parts[i], g_array_unref);
    g_free(layers->parts);
    g_array_unref(layers->stages);
    g_array_unref(layers->groups);
    g_array_unref(layers->first_groups);
    g_free(layers);
}

const Stage *layers_stages(const Layers *layers, unsigned *count) {
    *count = layers->stages->len;
    return stage_at(layers, 0);
}

/* Leaves the motions in order of rising stride. */
double lines_touched(Motion *motions, unsigned count, double size_bytes, double line_bytes) {
    for (unsigned i = 1; i < count; i++)
        for (unsigned at = i; at > 0 && motions[at - 1].stride > motions[at].stride; at--) {
            Motion later = motions[at - 1];
            motions[at - 1] = motions[at];
            motions[at] = later;
        }
    double extent = size_bytes, pieces = 1;
    for (unsigned i = 0; i < count; i++)
        if (motions[i].stride <= fmax(extent, line_bytes))
            extent += motions[i].stride * fmax(motions[i].trips - 1, 0);
        else
            pieces *= motions[i].trips;
    return pieces * fmax(extent, line_bytes);
}

static bool is_same_stream(double apart, const Motion *motions, unsigned count, double line_bytes) {
    for (unsigned i = count; i-- > 0;) {
        double steps = round(apart / motions[i].stride);
        apart -= fabs(steps) <= motions[i].trips / 2 ? steps * motions[i].stride : 0;
    }
    return fabs(apart) < line_bytes;
}

static Volume count_streams(const Group *group, const Motion *motions, unsigned count,
                            double line_bytes) {
    struct {
        double offset;
        Volume share;
    } streams[MAX_STREAMS];
    unsigned used = 0;
    for (guint i = 0; i < group->members->len; i++) {
        const NestAccess *access = group->members->pdata[i];
        unsigned at = 0;
        while (
            at < used && at < MAX_STREAMS - 1 &&
            !is_same_stream(access->offset_bytes - streams[at].offset, motions, count, line_bytes))
            at++;
        if (at == used) {
            streams[used].offset = access->offset_bytes;
            streams[used++].share = (Volume){0};
        }
        double *share =
            access->access->is_write ? &streams[at].share.written : &streams[at].share.read;
        *share = fmax(*share, access->share);
    }
    Volume sum = {0};
    for (unsigned i = 0; i < used; i++) {
        sum.touched += fmax(streams[i].share.read, streams[i].share.written);
        sum.read += streams[i].share.read;
        sum.written += streams[i].share.written;
    }
    return sum;
}

/* What a group touches in one iteration of a stage around it, or with `is_entry` in all of them. */
static Volume group_volume(const Layers *layers, const Group *group, unsigned top, bool is_entry) {
    Motion motions[NEST_MAX_DEPTH];
    unsigned count = 0;
    const NestLoop *jumping = NULL;
    double share = 1;
    for (unsigned at = group->stage; is_entry || at != top; at = stage_at(layers, at)->parent) {
        const NestLoop *loop = stage_at(layers, at)->loop;
        double stride = fabs(access_stride(group->first, loop));
        if (stride > 0)
            motions[count++] = (Motion){stride, loop->trips};
        jumping = access_jumps(group->first, loop) ? loop : jumping;
        if (at == top)
            break;
        share *= loop->share;
    }
    double bytes = lines_touched(motions, count, group->first->size_bytes, layers->line_bytes);
    Volume streams = count_streams(group, motions, count, layers->line_bytes);
    if (jumping) {
        double fields = 0;
        for (guint i = 0; i < group->members->len; i++) {
            const NestAccess *access = group->members->pdata[i];
            fields +=
                !access->is_twin && access->access->is_write == group->first->access->is_write;
        }
        double scale = fmax(fields, 1) / fmax(ceil(streams.touched), 1);
        if (group->first->is_random)
            scale = fmax(scale, layers->line_bytes / group->first->size_bytes);
        bytes = fmax(layers->line_bytes,
                     nest_spread_bytes(layers->counts, group->first, jumping, scale));
    }
    bytes *= share;
    return (Volume){bytes * streams.touched, bytes * streams.read, bytes * streams.written};
}

static guint part_hash(const void *data) {
    const Part *part = data;
    return g_direct_hash(part->array) ^ g_double_hash(&part->place);
}

static gboolean part_equal(const void *first, const void *second) {
    const Part *a = first, *b = second;
    return a->array == b->array && a->place == b->place;
}

static GArray *stage_parts(Layers *layers, unsigned index, bool is_entry) {
    GArray **parts = &layers->parts[2 * index + is_entry];
    if (*parts)
        return *parts;
    const Stage *stage = stage_at(layers, index);
    unsigned first = g_array_index(layers->first_groups, unsigned, index);
    unsigned end = g_array_index(layers->first_groups, unsigned, stage->end);
    *parts = g_array_sized_new(FALSE, FALSE, sizeof(Part), end - first + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(part_hash, part_equal);
    for (unsigned i = first; i < end; i++) {
        const Group *group = &g_array_index(layers->groups, Group, i);
        Part key = {.array = group->first->array};
        for (unsigned depth = 1; depth + is_entry <= MIN(stage->loop->depth, NEST_MAX_DEPTH);
             depth++)
            key.place += group->first->strides[depth] * sqrt(depth + 1);
        Part *part = g_hash_table_lookup(seen, &key);
        if (!part) {
            g_array_append_val(*parts, key);
            g_hash_table_add(seen, part = &g_array_index(*parts, Part, (*parts)->len - 1));
        }
        Volume volume = group_volume(layers, group, index, is_entry);
        part->reader =
            !part->reader || volume.touched > part->volume.touched ? group : part->reader;
        part->writer =
            !part->writer || volume.written > part->volume.written ? group : part->writer;
        part->volume = (Volume){fmax(part->volume.touched, volume.touched),
                                fmax(part->volume.read, volume.read),
                                fmax(part->volume.written, volume.written)};
    }
    return *parts;
}

static double working_set(Layers *layers, unsigned index, bool is_entry) {
    GArray *parts = stage_parts(layers, index, is_entry);
    double bytes = 0;
    for (guint i = 0; i < parts->len; i++)
        bytes += g_array_index(parts, Part, i).volume.touched;
    return bytes;
}

/* Whether every iteration goes over the same data, as a time step does. */
static bool only_repeats(Layers *layers, unsigned index) {
    return working_set(layers, index, true) <= 1.01 * working_set(layers, index, false);
}

static void add_flow(const Layers *layers, LayerCache cache, const Group *group, double loaded,
                     double stored, unsigned fitting, Flow *flows) {
    const NestLoop *outermost = stage_at(layers, 0)->loop;
    double stride = fabs(access_stride(group->first, outermost));
    if (fitting > 0 && cache.side_by_side > 1 && !access_jumps(group->first, outermost)) {
        double sharers = stride ? fmax(layers->line_bytes / stride, 1) : INFINITY;
        loaded /= fmin(sharers, cache.side_by_side);
        stored /= fmin(sharers, cache.side_by_side);
    }
    flows[group->stage].bytes += loaded + (cache.keeps_no_data ? 0 : stored);
    const NestLoop *own = stage_at(layers, group->stage)->loop;
    if (group->first->is_random ||
        (fabs(access_stride(group->first, own)) > PREFETCH_REACH_LINES * layers->line_bytes &&
         !group->first->indirect))
        flows[group->stage].strided_lines += loaded / layers->line_bytes;
}

static void suggest_blocking(Layers *layers, unsigned index, double capacity, Blocking *blocking) {
    const Stage *stage = stage_at(layers, index), *longest = NULL;
    double iteration = working_set(layers, index, false);
    if (only_repeats(layers, index) ||
        working_set(layers, index, true) > 0.9 * iteration * stage->loop->trips)
        return;
    for (unsigned at = index + 1; at < stage->end; at = stage_at(layers, at)->end)
        if (!longest || stage_at(layers, at)->iterations > longest->iterations)
            longest = stage_at(layers, at);
    double block = longest ? floor(longest->loop->trips * capacity / iteration) : 0;
    if (longest && block >= MIN_BLOCK_ITERATIONS && longest->loop->loop->source)
        *blocking = (Blocking){longest->loop->loop->source, block};
}

static void descend(Layers *layers, LayerCache cache, unsigned index, Flow *flows,
                    Blocking *blocking) {
    const Stage *stage = stage_at(layers, index);
    bool is_leaf = stage->end == index + 1;
    if (is_leaf || working_set(layers, index, false) <=
                       cache.capacity_bytes *
                           (cache.threads > 1 && only_repeats(layers, index) ? cache.threads : 1)) {
        GArray *parts = stage_parts(layers, index, true);
        for (guint i = 0; i < parts->len; i++) {
            const Part *part = &g_array_index(parts, Part, i);
            double loaded = cache.allocates ? part->volume.touched : part->volume.read;
            add_flow(layers, cache, part->reader, stage->entries * loaded, 0, index, flows);
            add_flow(layers, cache, part->writer, 0, stage->entries * part->volume.written, index,
                     flows);
        }
        return;
    }
    for (unsigned i = g_array_index(layers->first_groups, unsigned, index);
         i < g_array_index(layers->first_groups, unsigned, index + 1); i++) {
        const Group *group = &g_array_index(layers->groups, Group, i);
        Volume volume = group_volume(layers, group, index, false);
        add_flow(layers, cache, group,
                 stage->iterations * (cache.allocates ? volume.touched : volume.read),
                 stage->iterations * volume.written, index + 1, flows);
    }
    if (blocking)
        suggest_blocking(layers, index, cache.capacity_bytes, blocking);
    for (unsigned at = index + 1; at < stage->end; at = stage_at(layers, at)->end)
        descend(layers, cache, at, flows, blocking);
}

double layers_flows(Layers *layers, LayerCache cache, Flow *flows, Blocking *blocking) {
    memset(flows, 0, layers->stages->len * sizeof *flows);
    if (!cache.is_warm || working_set(layers, 0, true) > cache.capacity_bytes * cache.threads)
        descend(layers, cache, 0, flows, blocking);
    double bytes = 0;
    for (guint i = 0; i < layers->stages->len; i++)
        bytes += flows[i].bytes;
    return bytes;
}
