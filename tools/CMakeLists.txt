# Programs for developers, tests and benchmarks. They are not installed.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)

add_executable(irdump irdump.c)
target_link_libraries(irdump PRIVATE oss_analysis)

add_executable(modeldump modeldump.c)
target_link_libraries(modeldump PRIVATE oss_model PkgConfig::JANSSON)

add_executable(sectiondump sectiondump.c)
target_link_libraries(sectiondump PRIVATE oss_analysis)

add_executable(tuningdump tuningdump.c)
target_link_libraries(tuningdump PRIVATE oss_tune)
