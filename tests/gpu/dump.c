/* Prints the device records of a process file that check.sh has just made, with libc alone.
 *
 * A line is "WHAT VALUE VALUE VALUE PLACE...". A place is a probe's line, or else the offset of a
 * frame in the program whose path is the second argument. */
#include <inttypes.h>
#include <oss/devicefile.h>
#include <stdio.h>

enum { MAX_ITEMS = 1 << 14, MAX_BYTES = 1 << 24 };

static uint32_t region_lines[MAX_ITEMS], path_lines[MAX_ITEMS];
static bool is_program[MAX_ITEMS];
static const oss_device_stack_record *stacks[MAX_ITEMS];

static void print_places(oss_site site) {
    const oss_device_stack_record *stack = stacks[site.stack];
    if (!stack)
        printf(" %u", site.thread == 0 ? path_lines[site.path] : 0);
    for (uint32_t i = 0; stack && i < stack->count; i++)
        if (is_program[stack->frames[i].mapping])
            printf(" 0x%" PRIx64, stack->frames[i].offset);
    putchar('\n');
}

static void print_tally(const oss_device_tally_record *tally) {
    static const char *const works[] = {"kernel", "memset", "copy", "migration", "fault"};
    static const char *const directions[] = {
        "", "-to-device", "-to-host", "-within-device", "-to-peer", "-within-host"};
    static const char *const memories[] = {"", "-pageable", "-pinned", "-managed"};
    const oss_tally_key *key = &tally->key;
    if (key->work > OSS_WORK_FAULT)
        return;
    printf("%s%s%s%s %" PRIu64 " %" PRIu64 " %" PRIu64, works[key->work],
           directions[key->direction], memories[key->memory],
           key->flags & OSS_WORK_IN_GRAPH ? "-in-graph" : "", tally->count, tally->bytes,
           tally->ns);
    print_places(key->site);
    if (key->work == OSS_WORK_KERNEL)
        printf("occupancy %.2f 0 0\n", tally->occupancy);
}

static void print_record(const oss_record *head, const char *program) {
    const void *record = head;
    const oss_region_record *region = record;
    const oss_path_record *path = record;
    const oss_mapping_record *mapping = record;
    const oss_device_stack_record *stack = record;
    const oss_device_summary_record *summary = record;
    const oss_device_counters_record *counters = record;
    const oss_device_stall_record *stall = record;
    switch (head->type) {
    case OSS_RECORD_REGION:
        region_lines[region->region] = region->line;
        break;
    case OSS_RECORD_PATH:
        path_lines[path->path] = region_lines[path->region];
        break;
    case OSS_RECORD_MAPPING:
        is_program[mapping->mapping] = strcmp((const char *)(mapping + 1), program) == 0;
        break;
    case OSS_RECORD_DEVICE_STACK:
        stacks[stack->stack] = stack;
        break;
    case OSS_RECORD_DEVICE_SUMMARY:
        printf("lost %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", summary->dropped, summary->late,
               summary->untimed);
        printf("waiting %" PRIu64 " 0 0\n", summary->split_ns[OSS_SPLIT_HOST_WAITING]);
        break;
    case OSS_RECORD_DEVICE_TALLY:
        print_tally(record);
        break;
    case OSS_RECORD_DEVICE_COUNTERS:
        printf("counters %.0f %u 0", counters->values[OSS_METRIC_FLOPS_DOUBLE], counters->passes);
        print_places(counters->site);
        break;
    case OSS_RECORD_DEVICE_STALL:
        printf("stall %" PRIu64 " 0 0 %u\n", stall->samples, stall->line);
        break;
    default:
        break;
    }
}

int main(int count, char **words) {
    static _Alignas(OSS_RECORD_ALIGN) char bytes[MAX_BYTES];
    FILE *file = count == 3 ? fopen(words[1], "rb") : NULL;
    if (!file)
        return 1;
    size_t length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    const oss_file_header *header = (const oss_file_header *)bytes;
    if (length < header->used_bytes)
        return 1;
    for (size_t at = header->header_bytes; at < header->used_bytes;
         at += ((const oss_record *)(bytes + at))->bytes)
        print_record((const oss_record *)(bytes + at), words[2]);
    return 0;
}
