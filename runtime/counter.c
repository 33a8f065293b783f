/* Writes the records of counters, be they the program's or a plugin's. The lock must be held. */
#include "runtime.h"

#include <string.h>

static uint32_t counter_count;

/* Declares a counter. Those declared one after another get consecutive numbers. */
bool counter_write(const char *name, const char *unit, uint32_t flags, uint32_t *number) {
    oss_counter_record *record = store_reserve(sizeof *record + strlen(name) + strlen(unit) + 2);
    if (!record)
        return false;
    record->counter = *number = counter_count++;
    record->flags = flags;
    stpcpy(stpcpy((char *)(record + 1), name) + 1, unit);
    store_commit(OSS_RECORD_COUNTER);
    return true;
}

void counter_after_fork(void) {
    counter_count = 0;
}

oss_values_record *counter_write_values(const Thread *thread, const Node *node, uint32_t first,
                                        uint32_t count) {
    oss_values_record *record = store_reserve(sizeof *record + count * sizeof(oss_value));
    if (!record)
        return NULL;
    record->thread = thread->record->thread;
    record->path = node->path;
    record->first_counter = first;
    record->count = count;
    store_commit(OSS_RECORD_VALUES);
    return record;
}
