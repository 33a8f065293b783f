/* Merges the sizes, addresses and trip counts that probes recorded. */
#include "report/job.h"
#include "report/run_merge.h"

#include <math.h>

enum { MAX_KEPT_ENTRIES = 64 };

static RunProduct *find_product(const GArray *products, const char *name) {
    for (guint i = 0; products && i < products->len; i++) {
        RunProduct *product = &g_array_index(products, RunProduct, i);
        if (strcmp(product->name, name) == 0)
            return product;
    }
    return NULL;
}

bool run_region_mean(const RunRegion *region, const char *product, double *mean) {
    const RunProduct *found =
        find_product(region->ranks ? region->ranks->slowest_products : NULL, product);
    if (!found)
        found = find_product(region->products, product);
    if (found)
        *mean = found->sum / (double)found->entries;
    return found;
}

static void add_product(Run *run, GArray *products, RunProduct part) {
    if (!part.entries || !isfinite(part.sum))
        return;
    RunProduct *product = find_product(products, part.name);
    if (product) {
        product->sum += part.sum;
        product->entries += part.entries;
    } else {
        part.name = g_string_chunk_insert_const(run->strings, part.name);
        g_array_append_val(products, part);
    }
}

static bool is_same_entry(const RunSizes *kept, unsigned count, const char *const *names,
                          const int64_t *values) {
    if (kept->count != count)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (kept->values[i] != values[i] || strcmp(kept->names[i], names[i]) != 0)
            return false;
    return true;
}

static void keep(Run *run, RunRegion *region, unsigned count, const char *const *names,
                 const int64_t *values) {
    for (guint i = 0; i < region->sizes->len; i++)
        if (is_same_entry(&g_array_index(region->sizes, RunSizes, i), count, names, values))
            return;
    if (region->sizes->len == MAX_KEPT_ENTRIES) {
        region->sizes_complete = false;
        return;
    }
    RunSizes entry = {count, g_new(const char *, count), g_memdup2(values, count * sizeof *values)};
    for (unsigned i = 0; i < count; i++)
        entry.names[i] = g_string_chunk_insert_const(run->strings, names[i]);
    g_array_append_val(region->sizes, entry);
}

void run_products_add(Run *run, GArray *products, const FileRegion *source,
                      const oss_sizes_record *record) {
    const oss_region_record *shape = source->record;
    const char *banks = (const char *)(record + 1);
    const oss_sizes_bank *bank =
        (const oss_sizes_bank *)(banks + record->bank * oss_bank_bytes(shape));
    const char *const *names = source->strings + OSS_TEXT_COUNT;
    unsigned width = shape->size_count + shape->address_count;
    for (unsigned i = 0; i < shape->product_count; i++)
        add_product(run, products,
                    (RunProduct){names[width + i], oss_bank_sum(bank, shape, i),
                                 bank->summed_entries + bank->repeats});
    add_product(run, products, (RunProduct){"trips", (double)record->trips, record->trip_entries});
}

void run_region_add_sizes(Run *run, RunRegion *region, const FileRegion *source,
                          const oss_sizes_record *record) {
    run_products_add(run, region->products, source, record);
    const oss_region_record *shape = source->record;
    const char *banks = (const char *)(record + 1);
    const char *const *names = source->strings + OSS_TEXT_COUNT;
    unsigned width = shape->size_count + shape->address_count;
    const int64_t *kept = (const int64_t *)(banks + 2 * oss_bank_bytes(shape));
    for (unsigned entry = 0; width && entry < record->kept_count; entry++, kept += width)
        keep(run, region, width, names, kept);
    if (record->kept_overflow)
        region->sizes_complete = false;
}
