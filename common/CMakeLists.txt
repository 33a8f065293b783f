# What all three programs need, and none of the other folders is about.
add_library(oss_common STATIC staging.c write.c)
target_link_libraries(oss_common PUBLIC oss_tool)
