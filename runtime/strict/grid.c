/* The strict device for CUDA and HIP kernels, which are compiled for the host against
 * candidate/verify/cuda.h.in and linked with this. Each of their loads and stores calls a hook
 * here.
 *
 * A block's threads are fibers on the calling thread. One fiber runs thread after thread until one
 * of them waits, so a kernel with no barrier needs no switch. */
#undef _FORTIFY_SOURCE /* which takes a jump to another stack for a fault */
#include "findings.h"

#include <link.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { WARP = 32, MOST_THREADS = 1024, STACK_BYTES = 256 << 10, MOST_AREAS = 8, GAP_BYTES = 64 };

typedef struct {
    unsigned x, y, z;
} Triple;

typedef struct {
    unsigned expected, arrived, round;
    int line; /* of the kernel, at which the last has arrived */
} Barrier;

typedef struct {
    jmp_buf place; /* swapcontext would make a system call at each switch */
    unsigned thread;
    bool is_made, is_done;
} Fiber;

typedef struct {
    uintptr_t begin, end;
} Area;

/* What the header declares. */
_Thread_local struct {
    Triple thread, block, threads, blocks;
} oss_grid_place;
void *oss_grid_allocate(size_t bytes);
void oss_grid_free(void *there);
void oss_grid_copy(void *to, const void *from, size_t bytes, bool is_to_host);
void oss_grid_run(void (*kernel)(void *), void *arguments);
void oss_grid_wait(bool is_for_warp, int line);
const char *oss_grid_fault(void);

static _Thread_local struct {
    Area *blocks; /* of device memory, in order of address */
    size_t block_count;
    Area own[MOST_AREAS]; /* what else a kernel may touch: constants, stacks and __shared__ */
    unsigned own_count;
    Area last; /* that was found valid */
    char *stacks;
    Fiber *fibers, *running;
    jmp_buf scheduler;
    void (*kernel)(void *);
    void *arguments;
    unsigned count, next_thread;
    Barrier whole, warps[MOST_THREADS / WARP];
    unsigned long progress;
    char fault[200];
} grid;

const char *oss_grid_fault(void) {
    return *grid.fault ? grid.fault : NULL;
}

/* The first block that ends after an address. */
static size_t block_after(uintptr_t address) {
    size_t low = 0, high = grid.block_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (grid.blocks[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool holds(Area area, uintptr_t address, size_t bytes) {
    return area.begin <= address && address + bytes <= area.end;
}

static bool is_on_device(uintptr_t address, size_t bytes) {
    const size_t at = block_after(address);
    return at < grid.block_count && holds(grid.blocks[at], address, bytes) &&
           (grid.last = grid.blocks[at]).end;
}

/* New memory holds NaNs, and has room around it, so that an overrun reaches no other block. */
void *oss_grid_allocate(size_t bytes) {
    char *all = malloc(bytes + 2 * (size_t)GAP_BYTES);
    Area *blocks = all ? realloc(grid.blocks, (grid.block_count + 1) * sizeof *blocks) : NULL;
    if (!blocks) {
        free(all);
        return NULL;
    }
    const Area block = {(uintptr_t)all + GAP_BYTES, (uintptr_t)all + GAP_BYTES + bytes};
    grid.blocks = blocks;
    const size_t at = block_after(block.begin);
    memmove(blocks + at + 1, blocks + at, (grid.block_count++ - at) * sizeof block);
    blocks[at] = block;
    return memset(all + GAP_BYTES, 0xff, bytes);
}

void oss_grid_free(void *there) {
    const size_t at = block_after((uintptr_t)there);
    memmove(grid.blocks + at, grid.blocks + at + 1, (--grid.block_count - at) * sizeof(Area));
    grid.last = (Area){0};
    free((char *)there - GAP_BYTES);
}

void oss_grid_copy(void *to, const void *from, size_t bytes, bool is_to_host) {
    if (!is_on_device((uintptr_t)(is_to_host ? from : to), bytes)) {
        snprintf(grid.fault, sizeof grid.fault, "a copy of %zu bytes runs out of its block", bytes);
        return;
    }
    memcpy(to, from, bytes);
    for (size_t b = 0, end = is_to_host && getenv(STRICT_SPOIL_VARIABLE) ? bytes : 0; b < end; b++)
        ((char *)to)[b] += 3;
}

static void check(uintptr_t address, size_t bytes, const char *verb) {
    if (!grid.running || holds(grid.last, address, bytes))
        return;
    for (unsigned a = 0; a < grid.own_count; a++)
        if (holds(grid.own[a], address, bytes))
            return;
    if (is_on_device(address, bytes))
        return;
    const size_t at = block_after(address - GAP_BYTES);
    if (at < grid.block_count && address + GAP_BYTES >= grid.blocks[at].begin)
        snprintf(grid.fault, sizeof grid.fault,
                 "it %s at byte %ld of a mapped section that has %lu", verb,
                 (long)(address - grid.blocks[at].begin),
                 (unsigned long)(grid.blocks[at].end - grid.blocks[at].begin));
    else
        snprintf(grid.fault, sizeof grid.fault, "it %s %s", verb,
                 address < STACK_BYTES ? "through a null pointer"
                                       : "memory that is not on the device");
    _longjmp(grid.scheduler, 1);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's names. */
#define HOOK(name, bytes, verb, ...)                                                               \
    void __asan_##name##_noabort(__VA_ARGS__);                                                     \
    void __asan_##name##_noabort(__VA_ARGS__) {                                                    \
        check(address, bytes, verb);                                                               \
    }
#define HOOKS(size, bytes, ...)                                                                    \
    HOOK(load##size, bytes, "reads", __VA_ARGS__) HOOK(store##size, bytes, "writes", __VA_ARGS__)
HOOKS(1, 1, uintptr_t address)
HOOKS(2, 2, uintptr_t address)
HOOKS(4, 4, uintptr_t address)
HOOKS(8, 8, uintptr_t address)
HOOKS(16, 16, uintptr_t address)
HOOKS(N, count, uintptr_t address, size_t count)

#define IDLE(name)                                                                                 \
    void __asan_##name(void);                                                                      \
    void __asan_##name(void) {}
IDLE(handle_no_return)
IDLE(before_dynamic_init)
IDLE(after_dynamic_init)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int add_own_areas(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    bool is_ours = false;
    for (int pass = 0; pass < 2; pass++)
        for (unsigned p = 0; p < object->dlpi_phnum && grid.own_count < MOST_AREAS; p++) {
            const ElfW(Phdr) *part = &object->dlpi_phdr[p];
            const uintptr_t begin = part->p_type == PT_TLS ? (uintptr_t)object->dlpi_tls_data
                                                           : object->dlpi_addr + part->p_vaddr;
            const Area area = {begin, begin + part->p_memsz};
            is_ours |= part->p_type == PT_LOAD && holds(area, (uintptr_t)add_own_areas, 1);
            if (pass && is_ours &&
                (part->p_type == PT_TLS || part->p_type == PT_GNU_RELRO ||
                 (part->p_type == PT_LOAD && !(part->p_flags & PF_W))))
                grid.own[grid.own_count++] = area;
        }
    return is_ours;
}

static void enter(unsigned thread) {
    const Triple size = oss_grid_place.threads;
    oss_grid_place.thread =
        (Triple){thread % size.x, thread / size.x % size.y, thread / size.x / size.y};
}

static const char DIVERGENCE[] = "its threads wait at different barriers";

static void release_if_full(Barrier *barrier) {
    if (barrier->arrived < barrier->expected)
        return;
    barrier->arrived = 0;
    barrier->round++;
    grid.progress++;
}

static void yield(Fiber *own) {
    if (!_setjmp(own->place))
        _longjmp(grid.scheduler, 1);
}

void oss_grid_wait(bool is_for_warp, int line) {
    Fiber *own = grid.running;
    Barrier *barrier = is_for_warp ? &grid.warps[own->thread / WARP] : &grid.whole;
    const unsigned round = barrier->round;
    if (barrier->arrived++ && barrier->line != line)
        snprintf(grid.fault, sizeof grid.fault, "%s", DIVERGENCE);
    barrier->line = line;
    for (release_if_full(barrier); barrier->round == round;)
        yield(own);
    enter(own->thread);
}

static void run_threads(void) {
    for (Fiber *own = grid.running;; yield(own)) {
        while (grid.next_thread < grid.count) {
            enter(own->thread = grid.next_thread++);
            grid.kernel(grid.arguments);
            Barrier *barriers[] = {&grid.whole, &grid.warps[own->thread / WARP]};
            for (int b = 0; b < 2; b++) {
                barriers[b]->expected--;
                release_if_full(barriers[b]);
            }
        }
        own->is_done = true;
    }
}

static void make_running_fiber(void) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = grid.stacks + (grid.running - grid.fibers) * STACK_BYTES,
                                 .ss_size = STACK_BYTES};
    context.uc_link = NULL;
    grid.running->is_made = true;
    makecontext(&context, run_threads, 0);
    setcontext(&context);
}

static void resume(Fiber *fiber) {
    grid.running = fiber;
    grid.running->is_done = false;
    if (_setjmp(grid.scheduler))
        grid.running = NULL;
    else if (grid.running->is_made)
        _longjmp(grid.running->place, 1);
    else
        make_running_fiber();
}

static void run_block(void) {
    size_t used = 0;
    grid.next_thread = 0;
    grid.whole = (Barrier){.expected = grid.count};
    for (unsigned first = 0; first < grid.count; first += WARP)
        grid.warps[first / WARP] =
            (Barrier){.expected = grid.count - first < WARP ? grid.count - first : WARP};
    while (grid.next_thread < grid.count && !*grid.fault)
        resume(&grid.fibers[used++]);
    while (grid.whole.expected && !*grid.fault) {
        const unsigned long progress = grid.progress + grid.count - grid.whole.expected;
        for (size_t f = 0; f < used && !*grid.fault; f++)
            if (!grid.fibers[f].is_done)
                resume(&grid.fibers[f]);
        if (progress == grid.progress + grid.count - grid.whole.expected && !*grid.fault)
            snprintf(grid.fault, sizeof grid.fault, "%s", DIVERGENCE);
    }
}

/* Blocks run from the last to the first, so that a kernel cannot lean on the loop's order. */
void oss_grid_run(void (*kernel)(void *), void *arguments) {
    const Triple blocks = oss_grid_place.blocks, threads = oss_grid_place.threads;
    if (!grid.stacks) {
        const size_t bytes = (size_t)MOST_THREADS * STACK_BYTES;
        grid.stacks = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        grid.fibers = calloc(MOST_THREADS, sizeof(Fiber));
        grid.own[grid.own_count++] = (Area){(uintptr_t)grid.stacks, (uintptr_t)grid.stacks + bytes};
        dl_iterate_phdr(add_own_areas, NULL);
    }
    grid.kernel = kernel;
    grid.arguments = arguments;
    grid.count = threads.x * threads.y * threads.z;
    if (grid.stacks == MAP_FAILED || !grid.fibers || !grid.count || grid.count > MOST_THREADS ||
        !(blocks.x && blocks.y && blocks.z))
        snprintf(grid.fault, sizeof grid.fault, "%s",
                 "its grid is not valid, or there is no memory for it");
    for (size_t b = (size_t)blocks.x * blocks.y * blocks.z; b-- > 0 && !*grid.fault;) {
        oss_grid_place.block =
            (Triple){(unsigned)(b % blocks.x), (unsigned)(b / blocks.x % blocks.y),
                     (unsigned)(b / blocks.x / blocks.y)};
        run_block();
    }
}
