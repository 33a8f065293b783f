/* The runtime's private types, and what its files call in one another.
 *
 * Measurements go straight into records in the process file (store.c). What only serves to find a
 * record stays in private memory and is never freed, so a pointer to a Region or Node is always
 * valid. A Thread, with its Nodes and Frames, is changed by its own thread alone. Everything shared
 * is changed under one lock, which only the first visit to a call path takes. */
#ifndef OSS_RUNTIME_H
#define OSS_RUNTIME_H

#include <oss/probe.h>
#include <oss/runfile.h>
#include <oss/ticks.h>

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Single loads and stores, in program order, of what another thread or process may be reading. */
#define GET(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUT(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define BUMP(place, amount) PUT(place, (place) + (amount)) /* for a place with one writer */
#define BUMP_SHARED(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A region, or the name of a user counter. */
typedef struct Region {
    uint32_t index;
    uint32_t counter; /* a user counter's number in the file */
    bool waits;       /* its times are too erratic to estimate, so it is never throttled */
    bool in_file;
    unsigned string_count;
    uint64_t hash;
    size_t record_bytes;
    oss_region_record *record; /* a private copy */
    const char *texts[OSS_TEXT_COUNT];
    struct Region *next; /* in its hash bucket */
} Region;

/* One call path of one thread, or one user counter on such a path. */
typedef struct Node {
    struct Node *parent; /* NULL at the root */
    Region *region;      /* NULL at the root */
    oss_path_record *record;
    uint32_t open_depth; /* where its outermost open visit is in the stack, or 0 */
    uint32_t countdown;  /* visits until throttling is reviewed */
    bool throttled;
    uint32_t path;
    uint64_t estimate_ticks;   /* of one throttled visit */
    int64_t reviewed_ticks;    /* record->ticks at the last review */
    const struct Node *joined; /* the other thread's path that this one last stood for */
    struct Node *next;         /* in its hash bucket */
    oss_values_record *values;
    int64_t *entry_readings; /* of the counters, when the open visit began */
} Node;

/* How a visit differs from the common one, which is timed and lies under its parent path. */
enum {
    VISIT_UNTIMED = 1,    /* only counted */
    VISIT_RECURSIVE = 2,  /* its path was open already */
    VISIT_DISPLACED = 4,  /* the frame below is not its parent path */
    VISIT_CONTINUED = 8,  /* a piece of a visit that a fork or a phase has split */
    VISIT_TRIAL = 16,     /* timed, to keep a throttled path's estimate current */
    VISIT_GENERAL = 32    /* needs the monotonic clock, or plugins */
};

/* An open visit. */
typedef struct {
    Node *node;
    const oss_guard *guard; /* NULL if it is ended by name */
    uint64_t start_ticks;
    unsigned flags;
} Frame;

/* What one thread knows of one region. */
typedef struct {
    Node *node; /* the open path to it if there is one, else the latest */
    oss_sizes_record *sizes;
} Slot;

enum { MIGRATED_CAPACITY = 16 };

typedef struct Thread {
    uintptr_t busy; /* while inside the runtime, the stack address of that call; else 0 */
    Frame *top, *last_frame;
    Slot *slots;              /* by region index */
    uint32_t fast_slot_count; /* slot_count, or 0 if every visit needs the general route */
    oss_guard token;          /* the value of this thread's guards */
    uintptr_t stack_low, stack_high;

    Frame *frames; /* frames[0] holds the root and is never closed */
    uint32_t slot_count;
    uint32_t bucket_count, node_count, path_count;
    Node **buckets; /* every Node, by parent and region */
    Node root;
    oss_thread_record *record;
    bool in_phase; /* frames[1] is a phase */
    bool retired;
    bool has_migrated;
    struct Thread *next;
    const oss_guard *migrated[MIGRATED_CAPACITY]; /* visits that other threads have ended */
} Thread;

/* settings.c: the environment, as it was when the library was loaded. */
typedef struct {
    char folder[PATH_MAX]; /* absolute; empty if the name is too long */
    bool throttle;
    uint32_t clock;
} Settings;

extern Settings settings;
void settings_read(void);

/* message.c. Writes one line to standard error. */
__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);

/* memory.c. Allocation needs the lock, gives zeros aligned to a cache line, and may give NULL. */
void runtime_lock(void);
void runtime_unlock(void);
void *memory_take(size_t bytes);
void *memory_enlarge(const void *old, size_t old_bytes, size_t new_bytes);
void memory_after_fork(void);

/* store.c. With the lock held, reserve zeroed room for a record, fill it, and commit it. */
extern oss_file_header *store_header;
bool store_open(const oss_file_header *header);
bool store_is_full(void);
void *store_reserve(size_t bytes);
void store_commit(uint32_t type);
void store_after_fork(void);

/* process.c */
enum { OFF_BY_USER = 1, OFF_BY_FAILURE = 2 };
extern unsigned process_off;
extern uint64_t process_ticks_per_us;
bool process_start(void);
oss_moment process_note_time(void);
void process_lose_visit(void);

static inline uint64_t clock_now(void) {
    return settings.clock == OSS_CLOCK_TSC ? oss_tsc() : oss_clock_ns(CLOCK_MONOTONIC);
}

/* region.c. Looking up a region that exists takes no lock. */
Region *region_of(oss_region *descriptor);
Region *region_named(const char *kind, const char *name, const char *path, const char *function,
                     unsigned line);
Region *region_find_named(const char *kind, const char *name);
bool region_write(Region *region); /* needs the lock */
void region_after_fork(void);

/* thread.c */
extern __thread Thread *thread_self __attribute__((tls_model("initial-exec")));
extern Thread *thread_list;

/* A call into the runtime by the general route. */
typedef struct {
    Thread *thread; /* NULL if the call must do nothing */
    int saved_errno;
} Call;

Call call_begin(void);
void call_end(Call *call);
#define CALL(name) __attribute__((cleanup(call_end))) Call name = call_begin()

Slot *thread_slot(Thread *thread, const Region *region);
bool thread_reserve_frame(Thread *thread);
bool thread_has_visits(void);
void thread_report_migration(const oss_guard *guard, oss_guard token);
void thread_after_fork(void);

/* path.c. Each returns NULL if there is no room for a new path. */
Node *path_child(Thread *thread, Node *parent, Region *region);
Node *path_mirror(Thread *thread, const Node *foreign);
Node *path_counter(Thread *thread, Node *parent, Region *counter);

/* visit.c */
bool visit_begin(Thread *thread, Region *region, const oss_guard *guard, const oss_size *sizes);
bool visit_join(Thread *thread, const Node *team, const oss_guard *guard);
void visit_end_from(Thread *thread, Frame *frame);
void visit_continue(Thread *thread, Region *region, const oss_guard *guard);
void visit_switch_phase(Thread *thread, Region *phase);
Frame *visit_find(Thread *thread, const oss_guard *guard);

/* counter.c */
bool counter_write(const char *name, const char *unit, uint32_t flags, uint32_t *number);
oss_values_record *counter_write_values(const Thread *thread, const Node *node, uint32_t first, uint32_t count);

/* throttle.c */
enum { THROTTLE_WINDOW = 20000 };
unsigned throttle_next_visit(Node *node);
void throttle_trial_ended(Node *node, uint64_t ticks);

/* sizes.c */
oss_sizes_record *sizes_record(Thread *thread, Region *region);
void sizes_note(Thread *thread, Region *region, const oss_size *sizes);

#pragma GCC visibility pop
#endif
