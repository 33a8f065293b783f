static inline void oss_send(char *bytes, size_t count) {
    OSS_UPDATE(TO, bytes, 0, count);
}

static inline void oss_fetch(char *bytes, size_t count) {
    OSS_UPDATE(FROM, bytes, 0, count);
}

#define oss_allocate(bytes, count) OSS_ENTER(ALLOC, bytes, 0, count)
#define oss_deallocate(bytes, count) OSS_EXIT(ALLOC, bytes, 0, count)
#define oss_drop_spares() ((void)0)
