# The reader of run folders, and what lays out text and writes it for both programs.
add_library(oss_report STATIC job.c run.c run_file.c run_merge.c run_metric.c run_sizes.c run_times.c
                              symbols.c table.c words.c write.c
                              device/devices.c device/file.c device/place.c
                              timeline/causes.c timeline/clocks.c timeline/events.c timeline/locks.c
                              timeline/sources.c timeline/timeline.c timeline/tracks.c
                              timeline/waits.c)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
# libstdc++ is there for its demangler.
target_link_libraries(oss_report PUBLIC oss_tool PRIVATE PkgConfig::LIBDW elf stdc++)

set(sources child.c cli.c diff.c events.c export.c export_folded.c export_tau.c launch.c main.c
            match.c report.c report_gpu.c sheet.c summary.c view.c view_gpu.c view_samples.c view_sizes.c)
list(TRANSFORM sources PREPEND ossprof/)
add_executable(ossprof ${sources})
target_link_libraries(ossprof PRIVATE oss_annotations PkgConfig::JANSSON ${CMAKE_DL_LIBS})

add_subdirectory(annotations)
