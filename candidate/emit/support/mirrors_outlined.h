#define OSS_HAS_DEVICES
#define oss_has_device() 1
#define oss_address_there(byte) oss_as_pointer((char *)oss_there((uintptr_t)(byte)))
#define oss_allocate_there(count) ((char *)oss_new_block(count))
#define oss_free_there(there, count) oss_free_block((uintptr_t)(there), count)
