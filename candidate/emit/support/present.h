/* The host's bytes that have a copy on the device.
 *
 * OSS_ENTER makes such a copy, and the matching OSS_EXIT ends it. OSS_MAP does the first for one
 * argument of a kernel and gives its address on the device, and OSS_UNMAP does the second for all
 * of them. `way` is TO, FROM, TOFROM or ALLOC. Inside another copy of the same bytes these move
 * nothing, and OSS_UPDATE moves a part of it. */
#define OSS_ENTER(way, array, first, count) oss_enter(OSS_WAY_##way, OSS_READS(array, first, count))
#define OSS_EXIT(way, array, first, count) oss_exit(OSS_WAY_##way, OSS_READS(array, first, count))
#define OSS_UPDATE(way, array, first, count)                                                       \
    oss_update(OSS_WAY_##way, OSS_READS(array, first, count))
#define OSS_MAP(way, array, first, count)                                                          \
    ((__typeof__(&*(array)))oss_map(OSS_WAY_##way, OSS_READS(array, first, count)))
#define OSS_UNMAP() oss_unmap()

/* The device's address for a pointer into what is there already; or null. */
#define OSS_THERE(array) ((__typeof__(&*(array)))oss_there((uintptr_t)(array)))

enum { OSS_WAY_ALLOC, OSS_WAY_TO, OSS_WAY_FROM, OSS_WAY_TOFROM };

#include <stdio.h>

/* These are in oss_kernels.h, and end the program with a message if the device fails. */
#ifdef __cplusplus
extern "C" {
#endif
uintptr_t oss_new_block(size_t count);
void oss_free_block(uintptr_t there, size_t count);
void oss_copy_to(char *there, char *here, size_t count);
void oss_copy_from(char *there, char *here, size_t count);
uintptr_t oss_as_pointer(char *there);
void oss_pick_device(int rank);
#ifdef __cplusplus
}
#endif

typedef struct {
    uintptr_t begin, end, there;
    long holders;
} oss_copy;

typedef struct {
    int way;
    oss_use use;
} oss_argument;

/* All files share one. The copies are in order of address. */
__attribute__((weak)) __thread struct oss_present {
    oss_copy *copies;
    oss_argument *arguments; /* of the kernel that is being launched */
    size_t count, room, argument_count, argument_room;
} oss_present;

/* Makes room for one more item. */
static inline void *oss_grown(void *items, size_t count, size_t *room, size_t size) {
    if (count == *room && !(items = realloc(items, (*room = 2 * count + 16) * size)))
        abort();
    return items;
}

/* The first copy that ends after an address. */
static inline size_t oss_copy_after(uintptr_t address) {
    size_t low = 0, high = oss_present.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (oss_present.copies[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The first copy that meets these bytes, or NULL. */
static inline oss_copy *oss_copy_of(uintptr_t begin, uintptr_t end) {
    const size_t at = oss_copy_after(begin);
    return begin < end && at < oss_present.count && oss_present.copies[at].begin < end
               ? &oss_present.copies[at]
               : NULL;
}

static inline uintptr_t oss_there(uintptr_t address) {
    const oss_copy *copy = oss_copy_of(address, address + 1);
    copy = copy ? copy : oss_copy_of(address - 1, address);
    return copy ? copy->there + (address - copy->begin) : 0;
}

static inline void oss_associate(char *there, char *here, size_t count) {
    const oss_copy copy = {(uintptr_t)here, (uintptr_t)here + count, (uintptr_t)there, 1};
    const size_t at = oss_copy_after(copy.begin);
    oss_present.copies = (oss_copy *)oss_grown(oss_present.copies, oss_present.count,
                                               &oss_present.room, sizeof copy);
    memmove(oss_present.copies + at + 1, oss_present.copies + at,
            (oss_present.count++ - at) * sizeof copy);
    oss_present.copies[at] = copy;
}

static inline void oss_dissociate(char *here) {
    const size_t at = oss_copy_after((uintptr_t)here);
    memmove(oss_present.copies + at, oss_present.copies + at + 1,
            (--oss_present.count - at) * sizeof(oss_copy));
}

static inline void oss_update(int way, oss_use use) {
    const oss_copy *copy;
    for (; (copy = oss_copy_of(use.begin, use.end)); use.begin = copy->end) {
        const uintptr_t begin = use.begin > copy->begin ? use.begin : copy->begin,
                        end = use.end < copy->end ? use.end : copy->end;
        (way == OSS_WAY_TO ? oss_copy_to : oss_copy_from)(
            (char *)(copy->there + (begin - copy->begin)), (char *)begin, end - begin);
    }
}

static inline void oss_enter(int way, oss_use use) {
    oss_copy *copy = oss_copy_of(use.begin, use.end);
    if (copy && (use.begin < copy->begin || use.end > copy->end)) {
        fputs("oss_device.h: only a part of this array is on the device\n", stderr);
        abort();
    }
    if (copy) {
        copy->holders++;
    } else if (use.end) {
        oss_associate((char *)oss_new_block(use.end - use.begin), (char *)use.begin,
                      use.end - use.begin);
        if (way & OSS_WAY_TO)
            oss_update(OSS_WAY_TO, use);
    }
}

static inline void oss_exit(int way, oss_use use) {
    oss_copy *copy = oss_copy_of(use.begin, use.end);
    if (!copy || --copy->holders)
        return;
    if (way & OSS_WAY_FROM)
        oss_update(OSS_WAY_FROM, use);
    oss_free_block(copy->there, copy->end - copy->begin);
    oss_dissociate((char *)copy->begin);
}

static inline uintptr_t oss_map(int way, oss_use use) {
    const oss_argument argument = {way, use};
    oss_present.arguments =
        (oss_argument *)oss_grown(oss_present.arguments, oss_present.argument_count,
                                  &oss_present.argument_room, sizeof argument);
    oss_present.arguments[oss_present.argument_count++] = argument;
    oss_enter(way, use);
    return use.end ? oss_there(use.begin) + (use.pointer - use.begin) : oss_there(use.pointer);
}

static inline void oss_unmap(void) {
    while (oss_present.argument_count) {
        const oss_argument *last = &oss_present.arguments[--oss_present.argument_count];
        oss_exit(last->way, last->use);
    }
}
