# `osscand port`, which drives the three programs and `verify`.
add_library(oss_port STATIC blame.c measure.c options.c port.c proposal.c trial.c tune.c work.c)
target_link_libraries(oss_port PRIVATE oss_annotations oss_verify oss_tune)
