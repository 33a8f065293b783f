/* The problem size from which the plan pays for its launches, transfers and start-up.
 *
 * All arrays are taken to grow by one factor, with as many entries as now. Each loop's work grows
 * as a power of that factor, which its formulas give. */
#include "candidate/plan/planner.h"

#include "report/words.h"

#include <math.h>

/* The range of the factor that is searched. */
static const double LEAST_FACTOR = 1e-9, MOST_FACTOR = 1e6;

/* The curve of speed-ups has this many points on either side of the present size. */
enum { CURVE_STEPS = 8 };
static const double CURVE_RATIO = 2.5;

typedef struct {
    const Counts *counts;
    GHashTable *sizes; /* the atoms of its footprint */
    const Atom *largest;
    double factor, largest_value;
} Scaling;

/* A kernel at the present size, and the power of its data that its work grows with. */
typedef struct {
    double host_seconds, launch_seconds, work_seconds, power;
} Growth;

static double atom_value(const Counts *counts, const Atom *atom) {
    return count_value(counts, poly_atom(counts->trace->symbols, atom)).value;
}

static double note_size(const Atom *atom, void *data) {
    Scaling *scaling = data;
    const double value = atom_value(scaling->counts, atom);
    g_hash_table_add(scaling->sizes, (gpointer)atom);
    if (value > scaling->largest_value) {
        scaling->largest = atom;
        scaling->largest_value = value;
    }
    return value;
}

static double scaled_size(const Atom *atom, void *data) {
    const Scaling *scaling = data;
    return atom_value(scaling->counts, atom) *
           (g_hash_table_contains(scaling->sizes, atom) ? scaling->factor : 1);
}

/* The power of the sizes that a quantity grows with, or 0. */
static double degree(Scaling *scaling, Quantity quantity) {
    if (!quantity.formula)
        return 0;
    scaling->factor = 4;
    const double smaller = poly_value(quantity.formula, scaled_size, scaling);
    scaling->factor = 8;
    const double power = log2(poly_value(quantity.formula, scaled_size, scaling) / smaller);
    return isfinite(power) ? power : 0;
}

/* The size that stands for the problem: one of the kernel that takes longest. */
typedef struct {
    char *name;
    double value, degree, host_seconds;
} Measure;

static double work_power(const Planner *planner, const Node *kernel, Measure *measure) {
    const Counts *counts =
        kernel->source ? count_loop(planner->study->counter, kernel->loop->source) : kernel->counts;
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    Scaling scaling = {.counts = counts, .sizes = sizes};
    if (counts->trace && counts->footprint.formula)
        poly_value(counts->footprint.formula, note_size, &scaling);
    const double data = scaling.largest ? degree(&scaling, counts->footprint) : 0;
    const bool grows = data > 0.5;
    if (kernel->host_seconds > measure->host_seconds) {
        g_free(measure->name);
        *measure = (Measure){NULL, scaling.largest_value, data, kernel->host_seconds};
        if (grows && counts->trace)
            measure->name = count_formula(
                counts, (Quantity){.formula = poly_atom(counts->trace->symbols, scaling.largest)});
    }
    return grows ? fmax(degree(&scaling, counts->flops) / data, 1) : 1;
}

typedef struct {
    GArray *growths;
    double fixed_seconds, copy_seconds, bytes;
} Problem;

static double gain_at(const Problem *problem, double factor) {
    double gain = -problem->fixed_seconds - problem->copy_seconds * factor;
    for (guint g = 0; g < problem->growths->len; g++) {
        const Growth *growth = &g_array_index(problem->growths, Growth, g);
        gain += (growth->host_seconds - growth->work_seconds) * pow(factor, growth->power) -
                growth->launch_seconds;
    }
    return gain;
}

static void add_transfers(const Planner *planner, Problem *problem) {
    for (guint a = 0; a < planner->arrays->len; a++) {
        const Array *array = planner->arrays->pdata[a];
        problem->bytes += array->transfers->len ? array->bytes : 0;
        for (guint t = 0; t < array->transfers->len; t++) {
            const Transfer *transfer = &g_array_index(array->transfers, Transfer, t);
            const double latency =
                model_transfer_seconds(planner->study->device, 0, transfer->times);
            problem->fixed_seconds += latency;
            problem->copy_seconds += transfer->seconds - latency;
        }
    }
}

/* NAN if the plan pays at every size in the range, or at none. */
static double solve(const Problem *problem) {
    double low = LEAST_FACTOR, high = gain_at(problem, 1) > 0 ? 1 : MOST_FACTOR;
    if (gain_at(problem, low) > 0 || !(gain_at(problem, high) > 0))
        return NAN;
    while (high > low * 1.001) {
        const double middle = sqrt(low * high);
        *(gain_at(problem, middle) > 0 ? &high : &low) = middle;
    }
    return high;
}

/* Host code that stays is taken to grow as the data does. */
static void add_curve(const Planner *planner, const Problem *problem, double degree) {
    AnnotationBreakEven *even = planner->plan->break_even;
    for (int step = -CURVE_STEPS; step <= CURVE_STEPS; step++) {
        const double factor = pow(CURVE_RATIO, step);
        double seconds = planner->plan->host_seconds * factor;
        for (guint g = 0; g < problem->growths->len; g++) {
            const Growth *growth = &g_array_index(problem->growths, Growth, g);
            seconds += growth->host_seconds * (pow(factor, growth->power) - factor);
        }
        const AnnotationPoint point = {even->present * pow(factor, 1 / degree),
                                       seconds / (seconds - gain_at(problem, factor))};
        if (point.size >= 1)
            *(AnnotationPoint *)annotation_add(planner->study->model, even->points,
                                               ANNOTATION_POINT) = point;
    }
}

static void record(const Planner *planner, const Problem *problem, const Measure *measure) {
    Annotations *model = planner->study->model;
    const double factor = solve(problem);
    if (isnan(factor) || !(measure->name || problem->bytes > 0))
        return;
    AnnotationBreakEven *even = annotation_new(model, ANNOTATION_BREAK_EVEN);
    planner->plan->break_even = even;
    if (measure->name) {
        even->size = annotation_text(model, measure->name);
        even->value = plan_two_digits(measure->value * pow(factor, 1 / measure->degree));
        even->text =
            annotation_printf(model, "It breaks even at about %s = %s (now %s).", even->size,
                              words_count(even->value).text, words_count(measure->value).text);
    } else {
        even->size = "bytes";
        even->value = plan_two_digits(problem->bytes * factor);
        even->text =
            annotation_printf(model, "It breaks even at about %s of data (now %s).",
                              words_bytes(even->value).text, words_bytes(problem->bytes).text);
    }
    even->present = measure->name ? measure->value : problem->bytes;
    add_curve(planner, problem, measure->name ? measure->degree : 1);
}

void break_even_write(Planner *planner) {
    g_autoptr(GArray) growths = g_array_new(FALSE, FALSE, sizeof(Growth));
    Problem problem = {.growths = growths, .fixed_seconds = planner->plan->startup_seconds};
    Measure measure = {0};
    for (guint n = 0; n < planner->nodes->len; n++) {
        const Node *node = planner->nodes->pdata[n];
        if (!node_is_kernel(node))
            continue;
        const double launches = node->entries * node->device.launch_seconds;
        const Growth growth = {node->host_seconds, launches, node->device_seconds - launches,
                               work_power(planner, node, &measure)};
        g_array_append_val(growths, growth);
    }
    add_transfers(planner, &problem);
    if (growths->len)
        record(planner, &problem, &measure);
    g_free(measure.name);
}
