set(OSS_LLVM_ROOT "" CACHE PATH "The LLVM whose libclang is used; by default the newest installed")
set(llvm_roots ${OSS_LLVM_ROOT})
if(NOT OSS_LLVM_ROOT)
    file(GLOB llvm_roots /usr/lib/llvm-* /usr/lib64/llvm*)
    list(SORT llvm_roots COMPARE NATURAL ORDER DESCENDING)
    list(APPEND llvm_roots ${CMAKE_PREFIX_PATH} /usr/local /usr)
endif()
foreach(root ${llvm_roots})
    file(GLOB libclang ${root}/lib/libclang.so ${root}/lib64/libclang.so)
    file(GLOB resources ${root}/lib/clang/[0-9][0-9] ${root}/lib64/clang/[0-9][0-9])
    if(libclang AND resources AND EXISTS ${root}/include/clang-c/Index.h)
        list(GET libclang 0 libclang)
        list(GET resources -1 resources)
        get_filename_component(libclang_major ${resources} NAME)
        set(llvm_root ${root})
        break()
    endif()
endforeach()
if(NOT libclang_major OR libclang_major LESS 19)
    message(FATAL_ERROR "libclang 19 or later was not found. Run ./setup.sh build, or give "
                        "-DOSS_LLVM_ROOT=<the folder that has include/clang-c>.")
endif()
set(OSS_LIBCLANG_INCLUDE ${llvm_root}/include CACHE INTERNAL "")
message(STATUS "libclang ${libclang_major}: ${libclang}")

# The headers that every parse can see are compiled in, so that the programs need no data folder.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/headers
     headers/*.in)
set(table "")
foreach(header ${headers})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS headers/${header})
    file(READ headers/${header} bytes HEX)
    file(SIZE ${CMAKE_CURRENT_SOURCE_DIR}/headers/${header} size)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(REGEX REPLACE "\\.in$" "" name ${header})
    string(APPEND table "{PARSE_BUILTIN_FOLDER \"/${name}\", (const char[]){${bytes} 0}, ${size}},\n")
endforeach()
file(CONFIGURE OUTPUT builtin_headers.inc CONTENT "${table}")

target_sources(oss_analysis PRIVATE allocation.c builtin.c c_only.c cache.c call.c command.c
    compile_commands.c container.c conversion.c cursor.c digests.c directives.c directives_clauses.c
    directives_macros.c directives_statements.c exposure.c expression.c frontend.c function.c
    initializer.c inputs.c key.c lambda.c library.c loop.c node.c object.c operator.c parse.c problems.c
    search_path.c source.c statement.c tame.c type.c unit.c variable.c virtual.c weak.c wrapper.c)
target_include_directories(oss_analysis SYSTEM PRIVATE ${llvm_root}/include
                           ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(oss_analysis PRIVATE OSS_LIBCLANG_MAJOR=${libclang_major}
                           OSS_CLANG_RESOURCES="${resources}")
# A file that includes <mpi.h> is parsed without flags for it, as a last resort.
find_package(MPI 3.0 QUIET COMPONENTS C)
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -idirafter OUTPUT_VARIABLE mpi_flags)
list(JOIN mpi_flags " " mpi_flags)
set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/parse.c TARGET_DIRECTORY oss_analysis
             PROPERTY COMPILE_DEFINITIONS OSS_MPI_FLAGS="${mpi_flags}")
find_package(Threads REQUIRED)
target_link_libraries(oss_analysis PRIVATE ${libclang} PkgConfig::JANSSON Threads::Threads)
