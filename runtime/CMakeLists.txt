# libossrt needs libc alone. It stays loaded once loaded, since threads and exit call back into it.
add_library(ossrt SHARED counter.c memory.c message.c path.c probe.c process.c region.c settings.c sizes.c
                         store.c thread.c throttle.c user.c visit.c)
target_include_directories(ossrt PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_options(ossrt PRIVATE -fno-semantic-interposition -fno-plt)
target_link_options(ossrt PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                  LINKER:-z,nodelete LINKER:-z,defs LINKER:--as-needed)
target_link_libraries(ossrt PRIVATE pthread ${CMAKE_DL_LIBS})
set_target_properties(ossrt PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/oss/*.h)
foreach(header ${headers})
    configure_file(${header} ${PROJECT_BINARY_DIR}/include/oss/ COPYONLY)
endforeach()

include(pomp2/pomp2.cmake OPTIONAL)
