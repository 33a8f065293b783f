#include "candidate/transform/shape.h"

#include "candidate/study/join.h"
#include "candidate/transform/lanes.h"
#include "candidate/transform/nest.h"

#include "report/words.h"

#include <math.h>
#include <string.h>

/* An array goes to the device whole unless that is this many times what a launch touches. */
static const double MOST_EXCESS = 4;

typedef struct {
    Study *study;
    const Kernel *kernel;
    unsigned depth;
    Legality *legality; /* while the shape is being chosen; otherwise NULL */
} Shape;

/* A loop that is neither collapsed nor shared out has no verdict, so the model leaves it serial. */
static const Verdict *verdict_in_shape(const IrLoop *loop, void *data) {
    const Shape *shape = data;
    const Kernel *kernel = shape->kernel;
    bool is_parallel =
        !kernel->source || (shape->legality ? threads_can_share(shape->legality, kernel, loop)
                                            : g_ptr_array_find(kernel->threaded, loop, NULL));
    for (guint l = 0; l < kernel->loops->len; l++) {
        const KernelLoop *part = KERNEL_LOOP(kernel, l);
        if (loop == part->loop)
            return part->verdict;
        for (unsigned level = 1; level < shape->depth; level++)
            is_parallel |= loop == loop_at_depth(part->loop, level);
    }
    return is_parallel ? study_standing_verdict(loop, shape->study) : NULL;
}

DeviceEstimate shape_estimate(Study *study, const Kernel *kernel, const Counts *counts) {
    const Variant *variant = &kernel->variant;
    if (kernel->variants->len)
        return model_kernel_in_form(study->device, counts, verdict_in_shape,
                                    &(Shape){study, kernel, kernel->depth, NULL}, kernel->depth,
                                    variant->innermost - 1, variant->lanes);
    return model_kernel_to_depth(study->device, counts, verdict_in_shape,
                                 &(Shape){study, kernel, kernel->depth, NULL},
                                 kernel->source ? kernel->depth : DEVICE_MAX_MAPPED);
}

static void decline(GArray *declined, const char *rule, const IrLoop *loop,
                    const Refusal *refusal) {
    g_array_append_vals(declined, &(Declined){rule, &loop->node->span, refusal}, 1);
}

/* The pools of one kernel may take half of the device's memory. */
static const Refusal *pools_check(Legality *legality, const Kernel *kernel, const Counts *counts,
                                  const DeviceEstimate *estimate) {
    const Device *device = legality->study->device;
    double bytes = 0;
    for (guint e = 0; e < kernel->expansions->len && counts->trace; e++) {
        const Expansion *expansion = &g_array_index(kernel->expansions, Expansion, e);
        const Poly *count = expansion->section.count;
        bytes += count
                     ? estimate->threads * poly_value(count, section_atom_value, counts->bindings) *
                           (double)expansion->storage->type->size_bytes
                     : 0;
    }
    return bytes > device->memory_bytes / 2
               ? refuse(legality, "scratch",
                        "a copy of its scratch arrays for each iteration would take %s, and %s has "
                        "%s. Run the loop in batches",
                        words_bytes(bytes).text, device->name,
                        words_bytes(device->memory_bytes).text)
               : NULL;
}

static DeviceEstimate estimate_of(Legality *legality, const Kernel *kernel, const Counts *counts,
                                  const Variant *variant) {
    return counts->trace
               ? model_kernel_in_form(legality->study->device, counts, verdict_in_shape,
                                      &(Shape){legality->study, kernel, variant->depth, legality},
                                      variant->depth, variant->innermost - 1, variant->lanes)
               : (DeviceEstimate){.seconds = NAN};
}

/* Gives the kernel a variant, and returns whether that is legal. */
static bool take_variant(Legality *legality, Kernel *kernel, const Counts *counts,
                         Variant variant) {
    const IrLoop *loop = KERNEL_LOOP(kernel, 0)->loop;
    const DeviceEstimate estimate = estimate_of(legality, kernel, counts, &variant);
    variant.seconds = kernel->seconds = estimate.seconds;
    variant.threads = estimate.threads;
    variant.strided_share = estimate.strided_share;
    kernel->variant = variant;
    kernel->depth = variant.depth;
    kernel->interchanged = variant.innermost ? loop_at_depth(loop, variant.innermost - 1) : NULL;
    kernel->sinks = false;
    for (unsigned level = 1; level < variant.depth; level++)
        kernel->sinks |= declarations_above(loop_at_depth(loop, level)) > 0;
    g_ptr_array_set_size(kernel->threaded, 0);
    g_ptr_array_set_size(kernel->guarded, 0);
    g_ptr_array_extend(kernel->threaded,
                       &(GPtrArray){(gpointer *)estimate.threaded, estimate.threaded_count}, NULL,
                       NULL);
    return !(kernel->interchanged && interchange_check(legality, kernel)) &&
           (!variant.lanes ||
            (kernel->threaded->len &&
             lanes_can_share(legality, kernel, kernel->threaded, kernel->guarded)));
}

/* The model does not tell blocks apart, so the usual one comes first. */
static void add_variants(Legality *legality, Kernel *kernel, const Counts *counts, unsigned depth) {
    static const unsigned blocks[2][4][2] = {{{256, 1}, {128, 1}, {64, 1}, {32, 1}},
                                             {{32, 8}, {256, 1}, {16, 16}, {32, 2}}};
    for (unsigned innermost = 0; innermost < depth; innermost++) {
        const bool is_legal =
            take_variant(legality, kernel, counts, (Variant){depth, .innermost = innermost});
        for (size_t b = 0; is_legal && b < G_N_ELEMENTS(blocks[0]); b++) {
            kernel->variant.width = blocks[depth > 1][b][0];
            kernel->variant.height = blocks[depth > 1][b][1];
            g_array_append_val(kernel->variants, kernel->variant);
        }
    }
    for (unsigned lanes = WARP_THREADS; lanes <= BLOCK_THREADS;
         lanes *= BLOCK_THREADS / WARP_THREADS)
        if (take_variant(legality, kernel, counts, (Variant){depth, .lanes = lanes}))
            g_array_append_val(kernel->variants, kernel->variant);
}

/* Of two that are about as fast, the deeper and the plainer is taken. */
static double rating(const Variant *variant) {
    return variant->seconds *
           (variant->lanes       ? 1.25
            : variant->innermost ? 1.05
                                 : 1) *
           (1 - 0.01 * variant->depth);
}

static const Refusal *choose_variant(Legality *legality, Kernel *kernel, const Counts *counts,
                                     GArray *declined) {
    const IrLoop *loop = KERNEL_LOOP(kernel, 0)->loop;
    for (unsigned depth = 1; depth <= MOST_AXES && loop_at_depth(loop, depth - 1); depth++) {
        const Refusal *refusal = depth > 1 ? collapse_check(legality, kernel, depth) : NULL;
        if (!refusal) {
            const DeviceEstimate estimate =
                estimate_of(legality, kernel, counts, &(Variant){.depth = depth});
            refusal = pools_check(legality, kernel, counts, &estimate);
        }
        if (refusal && depth == 1)
            return refusal;
        if (refusal) {
            decline(declined, "collapse", loop_at_depth(loop, depth - 1), refusal);
            break;
        }
        add_variants(legality, kernel, counts, depth);
    }
    Variant best = g_array_index(kernel->variants, Variant, 0), wanted = {0};
    const bool is_asked = kernel->source->shape && variant_parse(kernel->source->shape, &wanted);
    g_autoptr(GString) legal = g_string_new(NULL);
    for (guint v = 0; v < kernel->variants->len; v++) {
        Variant variant = g_array_index(kernel->variants, Variant, v);
        variant.is_apart = wanted.is_apart;
        g_autofree char *text = variant_text(&variant);
        g_string_append_printf(legal, " %s", text);
        if (is_asked && strcmp(text, kernel->source->shape) == 0) {
            take_variant(legality, kernel, counts, variant);
            return NULL;
        }
        best = rating(&variant) < rating(&best) ? variant : best;
    }
    take_variant(legality, kernel, counts, best);
    return is_asked ? refuse(legality, "shape", "%s is none of its legal shapes:%s",
                             kernel->source->shape, legal->str)
                    : NULL;
}

/* A part of a loop is counted afresh, with the rest left out. */
const Refusal *shape_choose(Legality *legality, Kernel *kernel, GArray *declined) {
    Study *study = legality->study;
    const IrLoop *loop = KERNEL_LOOP(kernel, 0)->loop;
    g_autoptr(Counter) own =
        kernel->serial_first
            ? counter_new(study->program, study->tracer, study->run ? join_mean : NULL, study)
            : NULL;
    for (char *const *text = study->parameters; own && text && *text; text++)
        counter_add_parameter(own, *text, NULL);
    tracer_leave_out(study->tracer, kernel->serial_first, kernel->serial_last);
    const Counts *counts = count_loop(own ? own : study->counter, loop);
    tracer_leave_out(study->tracer, NULL, NULL);
    kernel->host_seconds =
        counts->trace
            ? study_host_estimate(study, counts, study_threads(study, kernel->source)).seconds
            : NAN;
    kernel->seconds = NAN;
    if (legality->abilities->outlines)
        return choose_variant(legality, kernel, counts, declined);
    const Refusal *too_large = NULL;
    for (unsigned depth = 1; depth <= DEVICE_MAX_MAPPED && loop_at_depth(loop, depth - 1);
         depth++) {
        const Refusal *refusal = depth > 1 ? collapse_check(legality, kernel, depth) : NULL;
        const DeviceEstimate estimate =
            refusal || !counts->trace
                ? (DeviceEstimate){.seconds = NAN}
                : model_kernel_to_depth(study->device, counts, verdict_in_shape,
                                        &(Shape){study, kernel, depth, legality}, depth);
        if (!refusal && depth > 1)
            refusal = pools_check(legality, kernel, counts, &estimate);
        if (!refusal && estimate.seconds > kernel->seconds && !estimate.interchange)
            refusal = refuse(legality, "no-gain", "the kernel would be slower");
        if (refusal) {
            decline(declined, "collapse", loop_at_depth(loop, depth - 1), refusal);
            break;
        }
        kernel->depth = depth;
        kernel->sinks |= depth > 1 && declarations_above(loop_at_depth(loop, depth - 1));
        kernel->seconds = estimate.seconds;
        kernel->interchanged = estimate.interchange;
        g_ptr_array_set_size(kernel->threaded, 0);
        g_ptr_array_extend(kernel->threaded,
                           &(GPtrArray){(gpointer *)estimate.threaded, estimate.threaded_count},
                           NULL, NULL);
        if (depth == 1 && (too_large = pools_check(legality, kernel, counts, &estimate)))
            return too_large;
    }
    const Refusal *refusal = kernel->interchanged ? interchange_check(legality, kernel) : NULL;
    if (refusal) {
        decline(declined, "interchange", kernel->interchanged, refusal);
        kernel->interchanged = NULL;
    }
    return NULL;
}

double section_atom_value(const Atom *atom, void *data) {
    const GArray *bindings = data;
    if (atom->kind != ATOM_LOAD)
        return constant_value_of(atom);
    g_autofree char *name = path_array_text(atom->path);
    for (guint b = 0; bindings && b < bindings->len; b++) {
        const Binding *binding = &g_array_index(bindings, Binding, b);
        if (binding->kind != BINDING_DEFAULT && strcmp(binding->name, name) == 0)
            return binding->value;
    }
    return NAN;
}

/* An array of a fixed size, of which the input decides how much is used, is taken to be roomy. */
static bool is_roomy(const Map *map, GArray *bindings) {
    const Poly *whole = map->whole.section.count, *touched = map->touched.section.count;
    if (!whole || !touched)
        return false;
    const double used = poly_value(touched, section_atom_value, bindings);
    return isnan(used) ? isfinite(poly_value(whole, section_atom_value, NULL))
                       : poly_value(whole, section_atom_value, bindings) > MOST_EXCESS * used;
}

void shape_narrow_maps(Study *study, Kernel *kernel) {
    GArray *bindings =
        kernel->source ? count_loop(study->counter, KERNEL_LOOP(kernel, 0)->loop)->bindings : NULL;
    for (guint m = 0; m < kernel->maps->len; m++) {
        Map *map = kernel->maps->pdata[m];
        if ((map->is_roomy = is_roomy(map, bindings)))
            map->whole = map->touched;
    }
}
