# libossrt-device, and the modules that feed it. They stay loaded, as their threads and callbacks do.
function(oss_device_library name kind)
    oss_runtime_library(${name} ${kind} ${ARGN})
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
# Not cached: installing another version of libomp removes this one.
find_path(OMPT_INCLUDE_DIR omp-tools.h PATHS ${clang_headers} NO_CACHE)
if(OMPT_INCLUDE_DIR)
    oss_device_library(ossrt-ompt MODULE ompt/tool.c)
    target_compile_options(ossrt-ompt PRIVATE -idirafter${OMPT_INCLUDE_DIR})
    target_link_libraries(ossrt-ompt PRIVATE ossrt-device)
    message(STATUS "OpenMP target (OMPT): on")
else()
    message(STATUS "OpenMP target (OMPT): off (install libomp-dev, or set OMPT_INCLUDE_DIR)")
endif()

set(OSS_CUDA_ROOT "" CACHE PATH "The CUDA toolkit; by default that of nvcc")
option(OSS_CUDA "Measure CUDA devices, if the toolkit is found" ON)
find_program(OSS_NVCC nvcc HINTS ${OSS_CUDA_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
             PATH_SUFFIXES bin)
# The nvcc that was found may be a script. A dry run names the folder of the real one.
execute_process(COMMAND ${OSS_NVCC} --dryrun x.o OUTPUT_QUIET ERROR_VARIABLE nvcc_settings)
set(roots ${OSS_CUDA_ROOT})
if(nvcc_settings MATCHES " _HERE_=([^\n]*)")
    get_filename_component(toolkit "${CMAKE_MATCH_1}/.." REALPATH)
    list(APPEND roots ${toolkit})
endif()
list(TRANSFORM roots APPEND /extras/CUPTI OUTPUT_VARIABLE extras)
list(TRANSFORM roots APPEND /targets/${CMAKE_SYSTEM_PROCESSOR}-linux OUTPUT_VARIABLE targets)
set(places "")
foreach(place IN ZIP_LISTS roots extras targets)
    if(CMAKE_CROSSCOMPILING AND NOT OSS_CUDA_ROOT) # the rest of nvcc's toolkit is for this machine
        set(place_0 "")
        set(place_1 "")
    endif()
    foreach(folder ${place_0} ${place_1} ${place_2})
        get_filename_component(folder ${folder} ABSOLUTE)
        list(APPEND places ${folder})
    endforeach()
endforeach()
find_path(CUDA_INCLUDE_DIR cuda_occupancy.h HINTS ${places} PATH_SUFFIXES include)
find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${places} PATH_SUFFIXES include)
find_library(CUPTI_LIBRARY cupti HINTS ${places} PATH_SUFFIXES lib64 lib)
if(OSS_CUDA AND CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR AND CUPTI_LIBRARY)
    # cupti_profiler_host.h is C but for including <string>, of which it uses nothing.
    file(CONFIGURE OUTPUT cupti-c/string CONTENT "")
    add_library(oss_cupti INTERFACE)
    target_include_directories(oss_cupti SYSTEM INTERFACE ${CUPTI_INCLUDE_DIR} ${CUDA_INCLUDE_DIR}
                                                          ${CMAKE_CURRENT_BINARY_DIR}/cupti-c)
    target_link_libraries(oss_cupti INTERFACE ${CUPTI_LIBRARY})
    set(counters cupti/counters.c)
    if(NOT EXISTS ${CUPTI_INCLUDE_DIR}/cupti_range_profiler.h)
        set(counters cupti/counters_absent.c)
        message(STATUS "CUDA kernel counters: off (this CUPTI has no range profiler)")
    endif()
    oss_device_library(ossrt-cupti MODULE cupti/calls.c cupti/decode.c cupti/join.c
                       cupti/occupancy.c cupti/session.c cupti/stalls.c ${counters})
    target_link_libraries(ossrt-cupti PRIVATE ossrt-device oss_cupti)
    message(STATUS "CUDA devices (CUPTI): on, ${CUPTI_LIBRARY}")
else()
    message(STATUS "CUDA devices (CUPTI): off (install the CUDA toolkit, or set OSS_CUDA_ROOT)")
endif()
