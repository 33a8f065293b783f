#ifdef _OPENACC
#include <openacc.h>

static inline int oss_has_device(void) {
    return acc_get_device_type() != acc_device_host;
}

/* Where the device has a byte that is on it. */
static inline uintptr_t oss_address_there(char *byte) {
    return (uintptr_t)acc_deviceptr(byte);
}

static inline char *oss_allocate_there(size_t count) {
    return (char *)acc_malloc(count);
}

#define oss_as_pointer(there) ((uintptr_t)(there))
#define oss_free_there(there, count) oss_free_block(there)

static inline void oss_free_block(char *there) {
    acc_free(there);
}

static inline void oss_copy_to(char *there, char *here, size_t count) {
    acc_memcpy_to_device(there, here, count);
}

static inline void oss_copy_from(char *there, char *here, size_t count) {
    acc_memcpy_from_device(here, there, count);
}

/* Makes kernels find host bytes at `there`; and ends that. */
static inline void oss_associate(char *there, char *here, size_t count) {
    acc_map_data(here, there, count);
}

static inline void oss_dissociate(char *here) {
    acc_unmap_data(here);
}
#define OSS_HAS_DEVICES
#endif
