/* Numbers the sites and stacks from which work is asked for. Both tables only grow, and are read
 * without a lock: an entry is whole before its slot is stored. */
#include "private.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_SITES = 1 << SITE_BITS, MAX_STACKS = 1 << 14 };

typedef struct {
    uint32_t number, count;
    uintptr_t instructions[];
} Stack;

static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static oss_site sites[MAX_SITES];
static uint32_t site_slots[2 * MAX_SITES], site_count = SITE_OFF + 1;
static Stack *stack_slots[2 * MAX_STACKS];
static uint32_t stack_count;
static __thread uint32_t construct_site;

static Stack *write_stack(const uintptr_t *instructions, unsigned count) {
    Stack *stack = malloc(sizeof *stack + count * sizeof *instructions);
    size_t bytes = sizeof(oss_device_stack_record) + count * sizeof(oss_frame);
    oss_device_stack_record *record = malloc(bytes);
    bool is_written = false;
    if (stack && record) {
        *stack = (Stack){stack_count + 1, count};
        *record = (oss_device_stack_record){.stack = stack->number, .count = count};
        for (unsigned i = 0; i < count; i++) {
            stack->instructions[i] = instructions[i];
            record->frames[i] = oss_offload_frame(instructions[i]);
        }
        is_written = oss_offload_record(OSS_RECORD_DEVICE_STACK, record, bytes, NULL);
    }
    free(record);
    stack_count += is_written;
    if (!is_written)
        free(stack);
    return is_written ? stack : NULL;
}

/* The slot that holds the stack, or else the free one for it. */
static Stack **stack_slot(const uintptr_t *instructions, unsigned count, const Stack **found) {
    size_t bytes = count * sizeof *instructions;
    for (uint64_t at = device_hash(0, instructions, bytes);; at++) {
        Stack **slot = &stack_slots[at % (2 * (size_t)MAX_STACKS)];
        const Stack *stack = *found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!stack ||
            (stack->count == count && memcmp(stack->instructions, instructions, bytes) == 0))
            return slot;
    }
}

uint32_t site_stack(const uintptr_t *instructions, unsigned count) {
    const Stack *stack = NULL;
    stack_slot(instructions, count, &stack);
    if (!stack) {
        pthread_mutex_lock(&adding);
        Stack **slot = stack_slot(instructions, count, &stack);
        if (!stack && stack_count < MAX_STACKS)
            __atomic_store_n(slot, write_stack(instructions, count), __ATOMIC_RELEASE);
        stack = *slot;
        pthread_mutex_unlock(&adding);
    }
    return stack ? stack->number : 0;
}

static uint32_t *site_slot(oss_site site, uint32_t *found) {
    for (uint64_t at = device_mix(device_mix(site.thread, site.path), site.stack);; at++) {
        uint32_t *slot = &site_slots[at % (2 * (size_t)MAX_SITES)];
        *found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!*found || memcmp(&sites[*found], &site, sizeof site) == 0)
            return slot;
    }
}

static uint32_t number_of(oss_site site) {
    uint32_t number = SITE_UNKNOWN;
    site_slot(site, &number);
    if (number)
        return number;
    pthread_mutex_lock(&adding);
    uint32_t *slot = site_slot(site, &number);
    if (!number && site_count < MAX_SITES) {
        number = site_count++;
        sites[number] = site;
        __atomic_store_n(slot, number, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&adding);
    return number;
}

uint32_t oss_device_site_at(oss_site path, uintptr_t instruction) {
    if (!oss_is_on())
        return SITE_OFF;
    path.stack = instruction ? site_stack(&instruction, 1) : 0;
    return number_of(path);
}

uint32_t oss_device_site_here(void) {
    if (construct_site || !oss_is_on())
        return construct_site ? construct_site : SITE_OFF;
    oss_site site;
    if (strncmp(oss_offload_site(&site), "cuda-", strlen("cuda-")) != 0)
        site.stack = unwind_stack();
    return number_of(site);
}

void oss_device_enter_construct(uint32_t site) {
    construct_site = site;
}

oss_site oss_device_site(uint32_t site) {
    return site > SITE_OFF && site < MAX_SITES ? sites[site] : (oss_site){OSS_NO_THREAD, 0, 0};
}
