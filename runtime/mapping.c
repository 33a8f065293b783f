/* Turns a sampled address into a file and an offset, which still mean something after the run.
 *
 * Known ranges are in a list that only grows, and is read without the lock. An unknown address
 * sends the signal handler to /proc/self/maps, with nothing but system calls and static buffers. */
#include "runtime.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Range {
    uintptr_t start, end;
    uint64_t offset;
    unsigned epoch; /* it is known to hold until another library is unloaded */
    const oss_mapping_record *record;
    struct Range *next;
} Range;

static Range *ranges;
static uint32_t mapping_count;
static unsigned epoch;

/* The line of /proc/self/maps that holds the address, or NULL. */
static char *find_line(int file, uintptr_t address) {
    static char buffer[2 * PATH_MAX];
    size_t kept = 0;
    for (ssize_t got; (got = read(file, buffer + kept, sizeof buffer - kept)) > 0;) {
        char *line = buffer, *limit = buffer + kept + got;
        for (char *end; (end = memchr(line, '\n', (size_t)(limit - line))); line = end + 1) {
            *end = '\0';
            char *dash = NULL;
            if (strtoull(line, &dash, 16) <= address && address < strtoull(dash + 1, NULL, 16))
                return line;
        }
        kept = (size_t)(limit - line);
        memmove(buffer, line, kept);
    }
    return NULL;
}

static char *next_field(char *field) {
    field += strcspn(field, " ");
    return field + strspn(field, " ");
}

static const oss_mapping_record *write_mapping(const char *path, uint64_t modified_ns) {
    oss_mapping_record *record = store_reserve(sizeof *record + strlen(path) + 1);
    if (!record)
        return NULL;
    record->mapping = ++mapping_count;
    record->modified_ns = modified_ns;
    memcpy(record + 1, path, strlen(path) + 1);
    store_commit(OSS_RECORD_MAPPING);
    return record;
}

/* A line reads: start-end permissions offset device inode path. Needs the lock. */
static const Range *add_range(char *line) {
    char *dash = NULL, *offset = next_field(next_field(line));
    Range found = {.start = strtoull(line, &dash, 16), .epoch = GET(epoch), .next = ranges};
    found.end = strtoull(dash + 1, NULL, 16);
    found.offset = strtoull(offset, NULL, 16);
    const char *path = next_field(next_field(next_field(offset)));
    struct stat status = {0};
    stat(path, &status);
    uint64_t modified_ns =
        (uint64_t)status.st_mtim.tv_sec * 1000000000U + (uint64_t)status.st_mtim.tv_nsec;
    for (Range *old = ranges; old; old = old->next)
        if (old->start == found.start && old->end == found.end && old->offset == found.offset &&
            old->record->modified_ns == modified_ns &&
            strcmp((const char *)(old->record + 1), path) == 0) {
            PUT(old->epoch, found.epoch);
            return old;
        }
    found.record = write_mapping(path, modified_ns);
    Range *range = found.record ? memory_take(sizeof *range) : NULL;
    if (range) {
        *range = found;
        PUT(ranges, range);
    }
    return range;
}

static const Range *learn_range(uintptr_t address) {
    const Range *range = NULL;
    runtime_lock();
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        char *line = find_line(file, address);
        close(file);
        range = line ? add_range(line) : NULL;
    }
    runtime_unlock();
    return range;
}

static const Range *range_of(uintptr_t address) {
    const Range *range = GET(ranges);
    while (range &&
           (address < range->start || address >= range->end || GET(range->epoch) != GET(epoch)))
        range = range->next;
    return !range && address ? learn_range(address) : range;
}

const char *mapping_file(uintptr_t address, uint64_t *offset, uint64_t *modified_ns) {
    const Range *range = range_of(address);
    if (!range)
        return "";
    *offset = address - range->start + range->offset;
    *modified_ns = range->record->modified_ns;
    return (const char *)(range->record + 1);
}

void mapping_find(uintptr_t address, oss_sample *sample) {
    const Range *range = range_of(address);
    if (range) {
        sample->mapping = range->record->mapping;
        sample->offset = address - range->start + range->offset;
    }
}

void mapping_forget_all(void) {
    __atomic_fetch_add(&epoch, 1, __ATOMIC_RELEASE);
}

void mapping_after_fork(void) {
    ranges = NULL;
    mapping_count = 0;
}
