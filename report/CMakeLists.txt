# The reader of run folders, and what lays out text and writes it for both programs.
add_library(oss_report STATIC run.c run_file.c run_merge.c run_metric.c run_sizes.c run_times.c
                              table.c words.c write.c)
target_link_libraries(oss_report PUBLIC oss_tool)

pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
set(sources child.c cli.c diff.c events.c export.c export_folded.c export_tau.c launch.c main.c
            match.c report.c sheet.c summary.c symbols.c view.c view_samples.c view_sizes.c)
list(TRANSFORM sources PREPEND ossprof/)
add_executable(ossprof ${sources})
# libstdc++ is there for its demangler.
target_link_libraries(ossprof PRIVATE oss_annotations PkgConfig::JANSSON PkgConfig::LIBDW elf stdc++
                                      ${CMAKE_DL_LIBS})

add_subdirectory(annotations)
