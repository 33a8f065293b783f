/* Sums the products of the sizes that a thread passes to a region.
 *
 * A run of entries with equal sizes is only counted. When the sizes change, the run is folded into
 * the sums in the spare bank, which one store then makes the valid one. */
#include "hot.h"

static oss_sizes_record *new_record(const Thread *thread, Region *region) {
    if (store_is_full())
        return NULL;
    size_t kept_bytes = sizeof(int64_t) * OSS_KEPT_ENTRIES * entry_width(region);
    runtime_lock();
    oss_sizes_record *record =
        region_write(region)
            ? store_reserve(sizeof *record + 2 * oss_bank_bytes(region->record) + kept_bytes)
            : NULL;
    if (record) {
        record->thread = thread->record->thread;
        record->region = region->index;
        record->kept_capacity = OSS_KEPT_ENTRIES;
        store_commit(OSS_RECORD_SIZES);
    }
    runtime_unlock();
    return record;
}

static void keep(oss_sizes_record *record, const Region *region, const oss_size *sizes) {
    if (record->kept_count == record->kept_capacity) {
        PUT(record->kept_overflow, 1);
        return;
    }
    size_t width = entry_width(region);
    int64_t *kept = (int64_t *)sizes_bank(record, region, 2) + record->kept_count * width;
    for (size_t i = 0; i < width; i++)
        PUT(kept[i], sizes[i]);
    BUMP(record->kept_count, 1);
}

static void switch_bank(oss_sizes_record *record, const Region *region, const oss_size *sizes) {
    const oss_region_record *shape = region->record;
    const oss_sizes_bank *old = sizes_bank(record, region, record->bank);
    oss_sizes_bank *spare = sizes_bank(record, region, !record->bank);
    for (unsigned i = 0; i < shape->size_count; i++)
        PUT(spare->words[i].size, sizes[i]);
    for (unsigned i = 0; i < shape->product_count; i++)
        put_double(&spare->words[shape->size_count + i].sum, oss_bank_sum(old, shape, i));
    PUT(spare->summed_entries, old->summed_entries + old->repeats);
    PUT(spare->repeats, 1);
    PUT(record->bank, !record->bank);
}

/* NULL if there is no room. */
oss_sizes_record *sizes_record(Thread *thread, Region *region) {
    Slot *slot = thread_slot(thread, region);
    if (slot && !slot->sizes)
        slot->sizes = new_record(thread, region);
    return slot ? slot->sizes : NULL;
}

void sizes_note(oss_sizes_record *record, const Region *region, const oss_size *sizes) {
    if (sizes_repeat(record, region, sizes))
        return;
    switch_bank(record, region, sizes);
    if (!sizes_are_kept(record, region, sizes))
        keep(record, region, sizes);
}
