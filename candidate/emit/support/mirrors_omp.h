#ifdef _OPENMP
#include <omp.h>

static inline int oss_has_device(void) {
    return omp_get_default_device() < omp_get_num_devices();
}

/* Where the device has a byte that is on it. */
static inline uintptr_t oss_address_there(char *byte) {
    uintptr_t address = 0;
#pragma omp target data use_device_ptr(byte)
    address = (uintptr_t)byte;
    return address;
}

static inline char *oss_allocate_there(size_t count) {
    return (char *)omp_target_alloc(count, omp_get_default_device());
}

#define oss_as_pointer(there) ((uintptr_t)(there))
#define oss_free_there(there, count) oss_free_block(there)

static inline void oss_free_block(char *there) {
    omp_target_free(there, omp_get_default_device());
}

static inline void oss_copy_to(char *there, char *here, size_t count) {
    omp_target_memcpy(there, here, count, 0, 0, omp_get_default_device(), omp_get_initial_device());
}

static inline void oss_copy_from(char *there, char *here, size_t count) {
    omp_target_memcpy(here, there, count, 0, 0, omp_get_initial_device(), omp_get_default_device());
}

/* Makes kernels find host bytes at `there`; and ends that. */
static inline void oss_associate(char *there, char *here, size_t count) {
    omp_target_associate_ptr(here, there, count, 0, omp_get_default_device());
}

static inline void oss_dissociate(char *here) {
    omp_target_disassociate_ptr(here, omp_get_default_device());
}
#define OSS_HAS_DEVICES
#endif
