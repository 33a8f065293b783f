pkg_check_modules(ISL REQUIRED IMPORTED_TARGET GLOBAL isl)
target_sources(oss_analysis PRIVATE alias.c array.c census.c conflict.c control.c dependence.c
    finding.c formula.c judge.c layout.c list.c meeting.c origin.c private.c reference.c report.c
    rotation.c size.c solver.c subscript.c update.c)
target_sources(oss_analysis PRIVATE linear.c query.c query_read.c)
target_link_libraries(oss_analysis PRIVATE PkgConfig::ISL)
