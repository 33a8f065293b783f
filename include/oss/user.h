/* Regions marked by hand, from C or C++. Link with -lossrt, or build through ossinstr.
 *
 *     OSS_REGION_BEGIN("solve");
 *     ...
 *     OSS_REGION_END("solve");
 *
 * A region is known by its name alone. Its begin and end may be in different scopes or files, but
 * must run on one thread. An end also ends whatever was begun after its begin; an end with no begin
 * is counted and ignored. With OSS_DISABLE defined, all of this compiles to nothing. */
#ifndef OSS_USER_H
#define OSS_USER_H

#ifdef OSS_DISABLE

#define OSS_REGION_BEGIN(name) ((void)sizeof("" name))
#define OSS_REGION_END(name) ((void)sizeof("" name))
#define OSS_REGION_BEGIN_DYNAMIC(name) ((void)sizeof(name))
#define OSS_REGION_END_DYNAMIC(name) ((void)sizeof(name))

#else

#include "probe.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `cache` is null, or a static pointer that is always used with the same name. */
OSS_API void oss_user_begin(void **oss_cache, const char *oss_name, const char *oss_path,
                            const char *oss_function, unsigned oss_line);
OSS_API void oss_user_end(void **oss_cache, const char *oss_name);

#ifdef __cplusplus
}
#endif

#define OSS_FUNCTION_NAME (__extension__ __PRETTY_FUNCTION__)

/* The name is a string literal, and is looked up once. */
#define OSS_REGION_BEGIN(name)                                                                     \
    do {                                                                                           \
        static void *oss_cache;                                                                    \
        oss_user_begin(&oss_cache, "" name, __FILE__, OSS_FUNCTION_NAME, __LINE__);                \
    } while (0)

#define OSS_REGION_END(name)                                                                       \
    do {                                                                                           \
        static void *oss_cache;                                                                    \
        oss_user_end(&oss_cache, "" name);                                                         \
    } while (0)

/* The name is any string, and is looked up on each call. The runtime keeps its own copy. */
#define OSS_REGION_BEGIN_DYNAMIC(name)                                                             \
    oss_user_begin(OSS_NULL, name, __FILE__, OSS_FUNCTION_NAME, __LINE__)
#define OSS_REGION_END_DYNAMIC(name) oss_user_end(OSS_NULL, name)

#endif
#endif
