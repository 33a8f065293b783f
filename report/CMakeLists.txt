# The reader of run folders, and what lays out text for both programs.
set(patterns pipelines collectives halos unordered)
list(TRANSFORM patterns REPLACE .+ ${PROJECT_SOURCE_DIR}/patterns/\\0.pattern)
oss_embed(report/patterns/resources.h ${patterns})
add_library(oss_report STATIC job.c run.c run_file.c run_merge.c run_metric.c run_sizes.c run_times.c
                              protect.c symbols.c table.c words.c
                              device/devices.c device/file.c device/place.c
                              timeline/causes.c timeline/clocks.c timeline/events.c timeline/locks.c
                              timeline/sources.c timeline/timeline.c timeline/tracks.c
                              timeline/waits.c
                              patterns/examine.c patterns/formula.c patterns/fit.c patterns/graph.c
                              patterns/instance.c patterns/language.c patterns/matches.c
                              patterns/rounds.c
                              patterns/traits.c ${CMAKE_CURRENT_BINARY_DIR}/resources.c)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
# libstdc++ is there for its demangler.
target_link_libraries(oss_report PUBLIC oss_common PRIVATE PkgConfig::LIBDW elf stdc++)

set(sources child.c cli.c diff.c events.c export.c export_folded.c export_tau.c launch.c main.c
            match.c port.c report.c report_gpu.c sheet.c summary.c view.c view_gpu.c
            view_samples.c view_sizes.c)
list(APPEND sources export_chrome.c mpi_check.c report_mpi.c view_mpi.c view_patterns.c)
pkg_check_modules(OTF2 QUIET IMPORTED_TARGET GLOBAL otf2>=3.0)
if(OTF2_FOUND)
    list(APPEND sources export_otf2.c otf2_definitions.c otf2_events.c otf2_teams.c)
    message(STATUS "OTF2 export: on")
else()
    list(APPEND sources export_no_otf2.c)
    message(STATUS "OTF2 export: off (install libotf2-trace-dev, or set PKG_CONFIG_PATH)")
endif()
list(TRANSFORM sources PREPEND ossprof/)
add_executable(ossprof ${sources})
target_link_libraries(ossprof PRIVATE oss_annotations PkgConfig::JANSSON ${CMAKE_DL_LIBS})
target_link_libraries(ossprof PRIVATE $<TARGET_NAME_IF_EXISTS:PkgConfig::OTF2>)
set_property(SOURCE ossprof/main.c
             PROPERTY COMPILE_DEFINITIONS OSS_HAS_OTF2="$<IF:$<BOOL:${OTF2_FOUND}>,yes,no>")

add_subdirectory(annotations)
