add_executable(ossinstr
    bounds.c compile_line.c construct.c copies.c depfile.c edits.c filter.c instrument.c launcher.c
    limits.c main.c nodes.c pomp2.c probes.c sites.c sites_calls.c sites_openmp.c sites_pragmas.c
    text.c weight.c)
target_link_libraries(ossinstr PRIVATE oss_analysis)
add_dependencies(ossinstr ossrt ossrt-static)
