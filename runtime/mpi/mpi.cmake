# The MPI module, and the list of its calls that ossinstr needs with or without it.
find_program(AWK awk REQUIRED)
set(table ${CMAKE_CURRENT_LIST_DIR}/calls.txt)
set(generator ${CMAKE_CURRENT_LIST_DIR}/wrappers.awk)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table} ${generator})
foreach(output wrappers names)
    execute_process(COMMAND ${AWK} -v output=${output} -f ${generator} ${table}
                    OUTPUT_VARIABLE ${output} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/mpi_calls.inc CONTENT "${names}")
file(CONFIGURE OUTPUT mpi_wrappers.c CONTENT "${wrappers}")

function(oss_mpi_module name library)
    set(sources collective.c context.c module.c p2p.c request.c rma.c tally.c
                check/conflict.c check/epoch.c check/hold.c check/layout.c)
    list(TRANSFORM sources PREPEND mpi/)
    oss_runtime_library(${name} SHARED ${sources} ${CMAKE_CURRENT_BINARY_DIR}/mpi_wrappers.c)
    target_include_directories(${name} PRIVATE mpi)
    target_link_libraries(${name} PRIVATE ossrt ${library} pthread ${CMAKE_DL_LIBS})
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden BUILD_RPATH_USE_ORIGIN ON
                                             INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

find_package(MPI 3.1 QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
    message(STATUS "MPI: off (install libopenmpi-dev, or set MPI_C_COMPILER)")
    return()
endif()
oss_mpi_module(ossrt-mpi MPI::MPI_C)
set(OSS_MPI_LIBRARIES ${MPI_C_LIBRARIES} PARENT_SCOPE)
message(STATUS "MPI: on (${MPI_C_LIBRARIES})")

# The tests also run a module for MPICH, which is not installed.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND NOT OSS_RUNTIME_ONLY)
    pkg_check_modules(MPICH QUIET mpich)
endif()
if(MPICH_FOUND)
    oss_mpi_module(mpich-module "${MPICH_LINK_LIBRARIES}")
    target_include_directories(mpich-module SYSTEM PRIVATE ${MPICH_INCLUDE_DIRS})
    set_target_properties(mpich-module PROPERTIES OUTPUT_NAME ossrt-mpi BUILD_RPATH_USE_ORIGIN OFF
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mpich)
endif()
