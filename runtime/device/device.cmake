# libossrt-device, and the modules that feed it. They stay loaded, as their threads and callbacks do.
function(oss_device_library name kind)
    add_library(${name} ${kind} ${ARGN})
    target_link_options(${name} PRIVATE LINKER:-z,nodelete LINKER:-z,defs)
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden BUILD_RPATH_USE_ORIGIN ON
                                             INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

oss_device_library(ossrt-device SHARED device/session.c device/site.c device/tally.c
                                       device/timeline.c device/trace.c device/unwind.c)
target_link_libraries(ossrt-device PUBLIC ossrt pthread ${CMAKE_DL_LIBS})

# The header comes with LLVM's OpenMP runtime, among clang's own, which must not hide the compiler's.
file(GLOB clang_headers /usr/lib/llvm-*/lib/clang/*/include /usr/lib/clang/*/include
     ${OSS_LLVM_ROOT}/lib/clang/*/include)
find_path(OMPT_INCLUDE_DIR omp-tools.h PATHS ${clang_headers})
if(OMPT_INCLUDE_DIR)
    oss_device_library(ossrt-ompt MODULE ompt/tool.c)
    target_compile_options(ossrt-ompt PRIVATE -idirafter${OMPT_INCLUDE_DIR})
    target_link_libraries(ossrt-ompt PRIVATE ossrt-device)
    message(STATUS "OpenMP target (OMPT): on")
else()
    message(STATUS "OpenMP target (OMPT): off (install libomp-dev, or set OMPT_INCLUDE_DIR)")
endif()
