/* The layout of a process file, format version 1. docs/run-format.md explains it.
 *
 * A file is a header and then records, each a multiple of 64 bytes, in the writer's byte order.
 * It is updated in place, in an order that leaves it valid after every single store. Readers skip
 * records of unknown type, and bytes that they do not know at the end of a header or record. */
#ifndef OSS_RUNFILE_H
#define OSS_RUNFILE_H

#include <stdint.h>

#define OSS_FILE_MAGIC "OSSPROF"
#define OSS_FILE_SUFFIX ".ossp"
#define OSS_FILE_VERSION 1
#define OSS_FILE_BYTE_ORDER 0x01020304U
#define OSS_RECORD_ALIGN 64
#define OSS_KEPT_ENTRIES 8

enum { OSS_CLOCK_MONOTONIC = 0, OSS_CLOCK_TSC = 1 };

/* One moment on both clocks. Two of them give the tick rate. */
typedef struct {
    uint64_t ticks;
    uint64_t monotonic_ns;
} oss_moment;

typedef struct {
    char magic[8];
    uint32_t byte_order;
    uint32_t version;
    uint32_t header_bytes;
    uint32_t clock;
    uint64_t used_bytes; /* where the records end */
    uint64_t file_bytes; /* a shorter file has been truncated */
    uint64_t start_realtime_ns;
    oss_moment start;
    oss_moment latest[2]; /* the process's own; only latest[latest_index] is sure to be whole */
    uint32_t latest_index;
    uint32_t exited;    /* 1 once the process has gone through exit() */
    oss_moment watched; /* when `ossprof run` last saw the process alive, or zeros */
    uint64_t lost_visits;
    uint64_t unmatched_ends;
    uint32_t pid, parent_pid;
    char host[72];
    uint64_t reserved[5];
} oss_file_header;

enum {
    OSS_RECORD_FREE = 1,
    OSS_RECORD_COMMAND = 2,
    OSS_RECORD_REGION = 3,
    OSS_RECORD_THREAD = 4,
    OSS_RECORD_PATH = 5,
    OSS_RECORD_SIZES = 6
};

/* A record exists once its head is stored, which is done last and as one word. */
typedef union {
    struct {
        uint32_t type;
        uint32_t bytes;
    };
    uint64_t word;
} oss_record;

/* Followed by `word_count` strings, each ending in a zero byte. */
typedef struct {
    oss_record head;
    uint32_t word_count;
    uint32_t reserved;
} oss_command_record;

enum {
    OSS_TEXT_ID,
    OSS_TEXT_KIND,
    OSS_TEXT_NAME,
    OSS_TEXT_PATH,
    OSS_TEXT_FUNCTION,
    OSS_TEXT_ORDINAL,
    OSS_TEXT_FINGERPRINT,
    OSS_TEXT_COUNT
};

typedef struct {
    uint8_t degree;
    uint8_t factors[8];
} oss_file_product;

/* Followed by `product_count` oss_file_product, and then by strings that end in a zero byte: the
 * OSS_TEXT_COUNT texts, the names of the sizes, and the names of the products. */
typedef struct {
    oss_record head;
    uint32_t region;
    uint32_t line, end_line;
    uint16_t size_count, product_count;
} oss_region_record;

typedef struct {
    oss_record head;
    uint32_t thread;
    uint32_t system_id; /* of the first thread to use this record */
    uint64_t users;     /* threads that have used it, one after another */
} oss_thread_record;

/* One call path of one thread. It comes after its parent in the file. */
typedef struct {
    oss_record head;
    uint32_t thread;
    uint32_t region;
    uint32_t path;   /* counts from 1 within the thread */
    uint32_t parent; /* 0 at the top */
    uint64_t visits; /* entries; 0 on a path that only leads to a team that the thread joined */
    /* An entry subtracts the clock and an exit adds it, so one store opens or closes a visit.
     * While one is open this is at most minus the process's start ticks. */
    int64_t ticks;
    uint64_t last_ticks;     /* the clock at the latest entry or exit */
    int64_t recursion_ticks; /* to add to self time: recursive visits to it, less those from it */
    uint64_t reserved;
} oss_path_record;

/* The sizes that one thread passed to one region. Followed by two banks, and then room for
 * `kept_capacity` entries of `size_count` int64_t and `address_count` uint64_t each. */
typedef struct {
    oss_record head;
    uint32_t thread;
    uint32_t region;
    uint32_t bank; /* the valid one; the other is filled before this changes */
    uint32_t kept_count, kept_capacity;
    uint32_t address_count;
} oss_sizes_record;

/* `words` holds the latest sizes, then a sum for each product. The latest `repeats` entries all
 * had those sizes, and are not in the sums yet. */
typedef struct {
    uint64_t summed_entries;
    uint64_t repeats;
    union {
        int64_t size;
        double sum;
    } words[];
} oss_sizes_bank;

static inline uint64_t oss_bank_bytes(const oss_region_record *region) {
    return sizeof(oss_sizes_bank) + 8U * ((uint64_t)region->size_count + region->product_count);
}

/* The sum of product `index` over all of a bank's entries. */
static inline double oss_bank_sum(const oss_sizes_bank *bank, const oss_region_record *region,
                                  unsigned index) {
    const oss_file_product *product = (const oss_file_product *)(region + 1) + index;
    double pending = (double)bank->repeats;
    for (unsigned i = 0; i < product->degree; i++)
        pending *= (double)bank->words[product->factors[i]].size;
    return bank->words[region->size_count + index].sum + pending;
}

_Static_assert(sizeof(oss_file_header) == 256, "the header is part of the format");
_Static_assert(sizeof(oss_path_record) == 64, "a path fills one cache line");

#endif
