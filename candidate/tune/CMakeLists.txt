# What `osscand port --tune` has measured, and what is learned from it.
add_library(oss_tune STATIC records.c tree.c)
target_link_libraries(oss_tune PUBLIC oss_model)
