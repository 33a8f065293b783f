/* Sums the products of the sizes that a thread passes to a region.
 *
 * A run of entries with equal sizes is only counted. When the sizes change, the run is folded into
 * the sums in the spare bank, which one store then makes the valid one. */
#include "hot.h"

static oss_sizes_bank *sizes_bank(oss_sizes_record *sizes, const Region *region, uint32_t bank) {
    return (oss_sizes_bank *)((char *)(sizes + 1) + bank * oss_bank_bytes(region->record));
}

static unsigned entry_width(const Region *region) {
    return region->record->size_count + region->record->address_count;
}

static bool are_equal(const int64_t *left, const int64_t *right, unsigned count) {
    while (count && left[count - 1] == right[count - 1])
        count--;
    return !count;
}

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

/* The kept copy of these sizes and addresses, or NULL once room has run out. */
static const int64_t *keep(oss_sizes_record *record, const Region *region, const oss_size *sizes) {
    if (record->kept_overflow)
        return NULL;
    unsigned width = entry_width(region);
    int64_t *kept = (int64_t *)sizes_bank(record, region, 2);
    for (unsigned entry = 0; entry < record->kept_count; entry++, kept += width)
        if (are_equal(kept, sizes, width))
            return kept;
    if (record->kept_count == record->kept_capacity) {
        PUT(record->kept_overflow, 1);
        return NULL;
    }
    for (size_t i = 0; i < width; i++)
        PUT(kept[i], sizes[i]);
    BUMP(record->kept_count, 1);
    return kept;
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

void sizes_note(Slot *slot, const Region *region, const oss_size *sizes) {
    oss_sizes_record *record = slot->sizes;
    unsigned size_count = region->record->size_count;
    oss_sizes_bank *bank = sizes_bank(record, region, record->bank);
    PUT(slot->repeats, NULL); /* a signal handler may jump out of what follows */
    if (bank->repeats && are_equal((const int64_t *)bank->words, sizes, size_count)) {
        BUMP(bank->repeats, 1);
    } else {
        switch_bank(record, region, sizes);
        bank = sizes_bank(record, region, record->bank);
    }
    const int64_t *kept = keep(record, region, sizes);
    slot->expected = kept ? kept : (const int64_t *)bank->words;
    slot->expected_count = kept ? entry_width(region) : size_count;
    PUT(slot->repeats, &bank->repeats);
}
