# What all three programs need, and none of the other folders is about.
add_library(oss_common STATIC cache_file.c digest.c library.c pack.c permissions.c staging.c
            toolkit.c user_cache.c write.c)
target_link_libraries(oss_common PUBLIC oss_tool)
