/* Reads "WINDOW COUNT END" and then spans, and prints what they come to as JSON. Halfway, a
 * copy is finished, which must change nothing. */
#include "runtime/device/timeline.c"

#include <inttypes.h>
#include <stdio.h>

static void print(const Timeline *timeline) {
    printf("{\"late\": %" PRIu64 ", \"kernel\": %" PRIu64 ", \"transfer\": %" PRIu64 ", \"split\": [",
           timeline->late, timeline->kernel_ns, timeline->transfer_ns);
    for (int i = 0; i < OSS_SPLIT_COUNT; i++)
        printf("%s%" PRIu64, i ? "," : "", timeline->split_ns[i]);
    printf("], \"devices\": [");
    for (int i = 0; i < 8; i++) {
        const DeviceTimes *device = &timeline->devices[i];
        printf("%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", i ? "," : "", device->busy_ns,
               device->kernel_ns, device->last_ns - device->first_ns);
    }
    printf("], \"charges\": [");
    for (uint32_t i = 0; i < timeline->tally_count; i++) {
        const oss_charges *charges = &timeline->charges[i];
        printf("%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", i ? "," : "", charges->waited_ns,
               charges->idle_before_ns, charges->faults, charges->migrated_bytes);
    }
    puts("]}");
}

int main(void) {
    unsigned window, count;
    for (uint64_t end_ns; scanf("%u %u %" SCNu64, &window, &count, &end_ns) == 3;) {
        Timeline *timeline = timeline_new(0, window), *copy = timeline_new(0, window);
        for (unsigned i = 0; i < count; i++) {
            Span span = {0};
            if (scanf("%" SCNu64 "%" SCNu64 "%u %u %u %hu %hhu %hhu", &span.start_ns, &span.end_ns,
                      &span.correlation, &span.stream, &span.context, &span.tally, &span.work,
                      &span.device) != 8)
                return 1;
            timeline_add(timeline, &span);
            if (i == count / 2) {
                timeline_copy(copy, timeline);
                timeline_finish(copy, 0);
            }
        }
        timeline_copy(copy, timeline);
        timeline_finish(copy, end_ns);
        print(copy);
        free(timeline);
        free(copy);
    }
    return 0;
}
