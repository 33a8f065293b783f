
# The stand-in for a CUDA driver. It is kept out of lib/, where programs would find it.
if(TARGET oss_cupti)
    add_library(cuda-double SHARED gpu/double/cuda.c gpu/double/cupti.c gpu/double/profiler.c)
    target_include_directories(cuda-double PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(cuda-double PUBLIC oss_cupti PRIVATE pthread ${CMAKE_DL_LIBS})
    set_target_properties(cuda-double PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/double)
endif()

add_subdirectory(fuzz)
