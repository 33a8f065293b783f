/* A thread's call tree, kept as a hash table from a parent and a region to the child path. */
#include "runtime.h"

enum { FIRST_BUCKET_COUNT = 64 };

static Node **bucket_of(const Thread *thread, const Node *parent, const Region *region) {
    uint32_t hash = parent->path * 0x9e3779b1U + region->index;
    return &thread->buckets[hash & (thread->bucket_count - 1)];
}

Node *path_find(const Thread *thread, const Node *parent, const Region *region) {
    Node *node = thread->buckets ? *bucket_of(thread, parent, region) : NULL;
    while (node && (node->parent != parent || node->region != region))
        node = node->next;
    return node;
}

static void insert(Thread *thread, Node *node) {
    Node **bucket = bucket_of(thread, node->parent, node->region);
    node->next = *bucket;
    *bucket = node;
}

static bool make_room(Thread *thread) {
    uint32_t old_count = thread->bucket_count;
    if (thread->node_count < old_count)
        return true;
    uint32_t count = old_count ? 2 * old_count : FIRST_BUCKET_COUNT;
    Node **old = thread->buckets;
    Node **buckets = memory_take(count * sizeof *buckets);
    if (!buckets)
        return false;
    thread->buckets = buckets;
    thread->bucket_count = count;
    for (uint32_t i = 0; i < old_count; i++)
        for (Node *node = old[i], *next; node; node = next) {
            next = node->next;
            insert(thread, node);
        }
    return true;
}

static bool write_path(Thread *thread, Node *node) {
    oss_path_record *record = region_write(node->region) ? store_reserve(sizeof *record) : NULL;
    if (!record)
        return false;
    record->thread = thread->record->thread;
    record->region = node->region->index;
    record->path = node->path = ++thread->path_count;
    record->parent = node->parent->path;
    record->min_ticks = UINT64_MAX;
    store_commit(OSS_RECORD_PATH);
    node->record = record;
    node->countdown = THROTTLE_WINDOW;
    node->flags = thread->trace ? VISIT_TRACED : 0;
    thread_choose_route(thread);
    if (plugins.counter_count) {
        node->entry_readings = memory_take(plugins.counter_count * sizeof *node->entry_readings);
        if (node->entry_readings)
            node->values = counter_write_values(thread, node, 0, plugins.counter_count);
    }
    return true;
}

static bool write_counter(Thread *thread, Node *node) {
    Region *counter = node->region;
    if (!counter->in_file)
        counter->in_file =
            counter_write(counter->info.name, "", OSS_COUNTER_USER, &counter->counter);
    if (counter->in_file)
        node->values = counter_write_values(thread, node->parent, counter->counter, 1);
    return node->values;
}

static Node *find_or_add(Thread *thread, Node *parent, Region *region,
                         bool (*write)(Thread *, Node *)) {
    Node *node = path_find(thread, parent, region);
    if (node || store_is_full())
        return node;
    runtime_lock();
    node = make_room(thread) ? memory_take(sizeof *node) : NULL;
    if (node) {
        node->parent = parent;
        node->region = region;
    }
    bool written = node && write(thread, node);
    runtime_unlock();
    if (!written)
        return NULL;
    insert(thread, node);
    thread->node_count++;
    return node;
}

Node *path_child(Thread *thread, Node *parent, Region *region) {
    return find_or_add(thread, parent, region, write_path);
}

Node *path_counter(Thread *thread, Node *parent, Region *counter) {
    return find_or_add(thread, parent, counter, write_counter);
}

/* This thread's path through the same regions as another thread's. It reads only the members of
 * `foreign` that never change. */
Node *path_mirror(Thread *thread, const Node *foreign) {
    if (!foreign->parent)
        return &thread->root;
    Node *parent = path_mirror(thread, foreign->parent);
    return parent ? path_child(thread, parent, foreign->region) : NULL;
}
