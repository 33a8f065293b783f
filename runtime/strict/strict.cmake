# The strict device, and the modules that `osscand verify` preloads into builds and runs.
function(oss_verify_library name kind)
    list(TRANSFORM ARGN PREPEND strict/)
    add_library(${name} ${kind} ${ARGN})
    # Optimised in every kind of build, since a kernel calls it for each load and store.
    target_compile_options(${name} PRIVATE -O2 -ftls-model=initial-exec -fno-plt
                           $<$<BOOL:${OSS_CAN_ALIGN_JUMPS}>:-Wa,-mbranches-within-32B-boundaries>)
    target_link_libraries(${name} PRIVATE pthread ${CMAKE_DL_LIBS})
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
endfunction()

oss_verify_library(ossrt-strict MODULE access.c conflict.c directive.c gcc.c gcc_globals.c gcc_hooks.c
                  gcc_threads.c heap.c memory.c pause.c ranges.c remedy.c session.c transfer.c)
target_link_options(ossrt-strict PRIVATE LINKER:-Bsymbolic)
# It defines malloc, so a call to that is not the compiler's to rewrite.
set_property(SOURCE strict/heap.c PROPERTY COMPILE_OPTIONS -fno-builtin)
if(OMPT_INCLUDE_DIR)
    target_sources(ossrt-strict PRIVATE strict/clang.c)
    oss_verify_library(ossrt-strict-hooks STATIC clang_hooks.c)
    set_property(TARGET ossrt-strict-hooks PROPERTY ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    add_dependencies(ossrt-strict ossrt-strict-hooks)
    target_compile_options(ossrt-strict PRIVATE -idirafter${OMPT_INCLUDE_DIR})
    set(OSS_STRICT_HAS_CLANG ON PARENT_SCOPE)
endif()

oss_verify_library(ossrt-strict-gomp MODULE gcc_plugin.c)
target_link_options(ossrt-strict-gomp PRIVATE LINKER:-soname,libgomp-plugin-nvptx.so.1
                    LINKER:-Bsymbolic-functions)
oss_verify_library(ossrt-strict-grid STATIC grid.c)
set_property(TARGET ossrt-strict-grid PROPERTY ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
oss_verify_library(ossrt-verify-run MODULE clocks.c conditions.c session.c)
oss_verify_library(ossrt-verify-spoil MODULE spoil.c)
target_link_libraries(ossrt-verify-run PRIVATE m)
oss_verify_library(ossrt-verify-compiler MODULE compiler.c)
oss_verify_library(ossrt-verify-gpu MODULE watch.c session.c)
