/* The functions of <oss/probe.h>. Each tries the fast route, and then the general one. */
#include "hot.h"

__attribute__((noinline)) static oss_guard enter_generally(oss_region *descriptor, oss_guard *guard,
                                                           const oss_size *sizes) {
    oss_guard token = warm_begin(GET(descriptor->oss_handle), guard, sizes);
    if (token)
        return token;
    CALL(call);
    Region *region = call.thread ? region_of(descriptor) : NULL;
    if (!region || !visit_begin(call.thread, region, guard, sizes)) {
        process_lose_visit();
        return 0;
    }
    return call.thread->token;
}

oss_guard oss_enter(oss_region *oss_descriptor, oss_guard *oss_scope) {
    const Thread *thread = hot_begin(GET(oss_descriptor->oss_handle), oss_scope, NULL);
    return thread ? thread->token : enter_generally(oss_descriptor, oss_scope, NULL);
}

oss_guard oss_enter_sized(oss_region *oss_descriptor, oss_guard *oss_scope,
                          const oss_size *oss_sizes) {
    const Thread *thread = hot_begin(GET(oss_descriptor->oss_handle), oss_scope, oss_sizes);
    return thread ? thread->token : enter_generally(oss_descriptor, oss_scope, oss_sizes);
}

__attribute__((noinline)) static void exit_generally(oss_guard *guard) {
    oss_guard token = *guard;
    *guard = 0;
    if (!token || team_end(guard))
        return;
    if (thread_has_visits()) {
        CALL(call);
        if (!call.thread)
            return;
        Frame *frame = token == call.thread->token ? visit_find(call.thread, guard) : NULL;
        if (frame)
            visit_end_from(call.thread, frame);
        if (token == call.thread->token)
            return;
    }
    thread_report_migration(guard, token);
}

void oss_exit(oss_guard *oss_scope) {
    if (hot_end(NULL, oss_scope))
        *oss_scope = 0;
    else
        exit_generally(oss_scope);
}

__attribute__((noinline)) static void add_trips_generally(oss_region *descriptor, oss_size trips) {
    CALL(call);
    Region *region = call.thread ? region_of(descriptor) : NULL;
    oss_sizes_record *record = region ? sizes_record(call.thread, region) : NULL;
    if (record)
        sizes_add_trips(record, trips);
}

void oss_add_trips(oss_region *oss_descriptor, oss_size oss_trips) {
    if (GET(oss_off_reasons))
        return;
    const Thread *thread = thread_self;
    const Region *region = GET(oss_descriptor->oss_handle);
    if (thread && region && region->index < thread->slot_count &&
        thread->slots[region->index].sizes)
        sizes_add_trips(thread->slots[region->index].sizes, oss_trips);
    else
        add_trips_generally(oss_descriptor, oss_trips);
}

void oss_on(void) {
    __atomic_fetch_and(&oss_off_reasons, ~(unsigned)OFF_BY_USER, __ATOMIC_RELAXED);
}

void oss_off(void) {
    PUT(process_has_been_off, true);
    __atomic_fetch_or(&oss_off_reasons, OFF_BY_USER, __ATOMIC_RELAXED);
}
