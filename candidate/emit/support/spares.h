#ifdef OSS_HAS_DEVICES
/* Allocating on a device is slow, so the blocks of arrays that are freed serve the next ones. An
 * array that the program allocates at each step is then allocated there once. */
#define OSS_REUSES_BLOCKS

enum { oss_most_spares = 512 };

__attribute__((weak)) __thread struct oss_spares {
    struct {
        char *there;
        size_t count;
    } blocks[oss_most_spares];
    size_t count;
} oss_spares;

static inline void oss_drop_spares(void) {
    while (oss_spares.count)
        oss_free_block(oss_spares.blocks[--oss_spares.count].there);
}

static inline void oss_allocate(char *bytes, size_t count) {
    size_t at = oss_spares.count;
    char *there;
    if (!oss_has_device())
        return;
    while (at && oss_spares.blocks[at - 1].count != count)
        at--;
    if (at) {
        there = oss_spares.blocks[at - 1].there;
        oss_spares.blocks[at - 1] = oss_spares.blocks[--oss_spares.count];
    } else if (!(there = oss_allocate_there(count))) {
        oss_drop_spares();
        if (!(there = oss_allocate_there(count)))
            abort();
    }
    oss_associate(there, bytes, count);
}

static inline void oss_deallocate(char *bytes, size_t count) {
    if (!oss_has_device())
        return;
    if (oss_spares.count == oss_most_spares)
        oss_free_block(oss_spares.blocks[--oss_spares.count].there);
    oss_spares.blocks[oss_spares.count].there = (char *)oss_address_there(bytes);
    oss_spares.blocks[oss_spares.count++].count = count;
    oss_dissociate(bytes);
}
#endif
