/* Joins events to the sites of the calls that caused them, by correlation id.
 *
 * A link stays until a call that is a multiple of LINKS later takes its place. It may also come
 * after its events, in another buffer, so those wait in a queue. */
#include "module.h"

#include <stdlib.h>

enum { LINKS = 1 << 19, MAX_WAITING = 1 << 18 };

static struct {
    uint32_t correlation;
    bool has_had_kernel;
    Link link;
} links[LINKS];

/* A ring. Each event owns its name. */
static DeviceEvent waiting[MAX_WAITING];
static size_t first_waiting, waiting_count;
static bool has_new_links;

void join_link(uint32_t correlation, Link link) {
    links[correlation % LINKS].correlation = correlation;
    links[correlation % LINKS].has_had_kernel = false;
    links[correlation % LINKS].link = link;
    has_new_links = true;
}

bool join_is_linked(uint32_t correlation) {
    return correlation && links[correlation % LINKS].correlation == correlation;
}

/* Of a replayed launch, only the first kernel is the program's own. The others are further passes,
 * and the copies save and restore its memory. A call of the driver within one of the runtime is
 * part of that one's time. */
static void add(DeviceEvent *event) {
    __typeof__(&links[0]) entry = &links[event->correlation % LINKS];
    Link link = join_is_linked(event->correlation) ? entry->link : (Link){.id = 0};
    if (event->is_drivers && link.is_runtimes)
        return;
    event->site = link.site;
    if (event->key.work == OSS_WORK_COPY && event->key.direction == OSS_TO_DEVICE)
        event->buffer = link.source;
    if (event->key.work == OSS_WORK_COPY && event->key.direction == OSS_TO_HOST)
        event->buffer = link.target;
    if (link.is_replayed && event->key.work != OSS_WORK_CALL) {
        if (event->key.work != OSS_WORK_KERNEL || entry->has_had_kernel)
            return;
        entry->has_had_kernel = true;
        event->key.flags |= OSS_WORK_REPLAYED;
    }
    oss_device_add(event);
}

static DeviceEvent take_first(void) {
    DeviceEvent event = waiting[first_waiting];
    first_waiting = --waiting_count ? (first_waiting + 1) % MAX_WAITING : 0;
    return event;
}

static void add_and_free(DeviceEvent event) {
    add(&event);
    free((char *)event.name);
}

void join_event(DeviceEvent *event) {
    if (!event->correlation || join_is_linked(event->correlation)) {
        add(event);
        return;
    }
    if (waiting_count == MAX_WAITING)
        add_and_free(take_first());
    event->name = event->name ? strdup(event->name) : NULL;
    waiting[(first_waiting + waiting_count++) % MAX_WAITING] = *event;
}

void join_retry(bool is_last) {
    size_t kept = 0;
    if (!has_new_links && !is_last)
        return;
    for (size_t i = 0; i < waiting_count; i++) {
        const DeviceEvent *event = &waiting[(first_waiting + i) % MAX_WAITING];
        if (is_last || join_is_linked(event->correlation))
            add_and_free(*event);
        else if (kept++ != i)
            waiting[(first_waiting + kept - 1) % MAX_WAITING] = *event;
    }
    waiting_count = kept;
    first_waiting = kept ? first_waiting : 0;
    has_new_links = false;
}
