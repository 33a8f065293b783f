# One program holds every target. It takes what it needs of the three programs' own objects.
add_executable(fuzz annotations.c directives.c fuzz.c run.c settings.c solver.c
               $<FILTER:$<TARGET_OBJECTS:ossprof>,EXCLUDE,/main[.]c>
               $<FILTER:$<TARGET_OBJECTS:ossinstr>,INCLUDE,/filter[.]c>)
add_dependencies(fuzz ossprof ossinstr)
get_target_property(ossprof_libraries ossprof LINK_LIBRARIES)
target_link_libraries(fuzz PRIVATE oss_model oss_isl ${ossprof_libraries})
target_include_directories(fuzz SYSTEM PRIVATE ${OSS_LIBCLANG_INCLUDE})
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
if(OSS_FUZZ)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
    target_sources(fuzz PRIVATE mutate.c)
endif()
