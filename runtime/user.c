/* The functions of <oss/user.h>. */
#include "hot.h"

#include <oss/user.h>

/* Begins that were not recorded, whose ends are therefore no mistake of the program's. */
static __thread uint64_t skipped_begins __attribute__((tls_model("initial-exec")));

static Region *cached(void **cache) {
    return cache ? GET(*cache) : NULL;
}

static Region *look_up(void **cache, const char *kind, const char *name, const char *path,
                       const char *function, unsigned line) {
    Region *region = cached(cache);
    if (!region) {
        region = region_named(kind, name, path, function, line);
        if (cache)
            PUT(*cache, region);
    }
    return region;
}

__attribute__((noinline)) static oss_guard begin_generally(void **cache, const char *name,
                                                           const char *path, const char *function,
                                                           unsigned line, oss_guard *guard) {
    CALL(call);
    Region *region = call.thread ? look_up(cache, "user", name, path, function, line) : NULL;
    if (region && visit_begin(call.thread, region, guard, NULL))
        return call.thread->token;
    process_lose_visit();
    skipped_begins += !guard;
    return 0;
}

void oss_user_begin(void **oss_cache, const char *oss_name, const char *oss_path,
                    const char *oss_function, unsigned oss_line) {
    if (GET(process_off))
        skipped_begins++;
    else if (UNLIKELY(!hot_begin(cached(oss_cache), NULL, NULL)))
        begin_generally(oss_cache, oss_name, oss_path, oss_function, oss_line, NULL);
}

oss_guard oss_user_scope(void **oss_cache, const char *oss_name, const char *oss_path,
                         const char *oss_function, unsigned oss_line, oss_guard *oss_scope) {
    if (GET(process_off))
        return 0;
    oss_guard token = hot_begin(cached(oss_cache), oss_scope, NULL);
    return LIKELY(token)
               ? token
               : begin_generally(oss_cache, oss_name, oss_path, oss_function, oss_line, oss_scope);
}

static Frame *find_by_name(Thread *thread, const Region *region) {
    if (!region || !thread_is_inside(thread, region))
        return NULL;
    for (Frame *frame = thread->top; frame > thread->frames; frame--)
        if (frame->node->region == region && !frame->guard)
            return frame;
    return NULL;
}

__attribute__((noinline)) static void end_generally(void **cache, const char *name) {
    if (skipped_begins && !thread_has_visits()) {
        skipped_begins--;
        return;
    }
    CALL(call);
    if (!call.thread)
        return;
    Region *region = cached(cache) ? cached(cache) : region_find_named("user", name);
    if (cache && region)
        PUT(*cache, region);
    Frame *frame = find_by_name(call.thread, region);
    if (frame)
        visit_end_from(call.thread, frame);
    else if (skipped_begins)
        skipped_begins--;
    else
        BUMP_SHARED(store_header->unmatched_ends, 1);
}

void oss_user_end(void **oss_cache, const char *oss_name) {
    const Region *region = cached(oss_cache);
    if (UNLIKELY(skipped_begins) && region && thread_self && !thread_is_inside(thread_self, region))
        skipped_begins--;
    else if (UNLIKELY(!region || !hot_end(region, NULL)))
        end_generally(oss_cache, oss_name);
}

void oss_user_phase(const char *oss_name, const char *oss_path, const char *oss_function,
                    unsigned oss_line) {
    CALL(call);
    if (!call.thread)
        return;
    Region *phase =
        oss_name ? region_named("user", oss_name, oss_path, oss_function, oss_line) : NULL;
    visit_switch_phase(call.thread, phase);
}

void oss_user_count(void **oss_cache, const char *oss_name, double oss_amount) {
    if (GET(process_off))
        return;
    CALL(call);
    Region *counter = call.thread ? look_up(oss_cache, "counter", oss_name, "", "", 0) : NULL;
    Node *node = counter ? path_counter(call.thread, call.thread->top->node, counter) : NULL;
    if (node)
        value_add(&node->values->values[0], oss_amount);
    if (counter && plugins.consumer_count)
        stream_count(call.thread, counter, oss_amount);
}
