# What osscand and ossinstr share to change a user's source.
add_library(oss_rewrite STATIC declarator.c edits.c scope.c sources.c statement.c)
target_link_libraries(oss_rewrite PUBLIC oss_analysis)
