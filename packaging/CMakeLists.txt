# What `cmake --install` and CPack deliver.
#
# The programs, libraries and headers go in a tree of their own, laid out like the build folder, and
# the usual folders get links into it. ossinstr adds that tree to users' search paths, where a shared
# lib/ such as conda's would change which libstdc++ or libgomp their programs get.
set(tree lib/offload-scout)
set(package lib/cmake/OffloadScout)

function(install_link folder name)
    set(link ${CMAKE_CURRENT_BINARY_DIR}/links/${folder}/${name})
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/${folder})
    file(RELATIVE_PATH target /${folder} /${tree}/${folder}/${name})
    file(CREATE_LINK ${target} ${link} SYMBOLIC)
    install(FILES ${link} DESTINATION ${folder})
endfunction()

# Every library of runtime/ whose name starts with ossrt- is a module, and is installed beside it.
get_directory_property(modules DIRECTORY ${PROJECT_SOURCE_DIR}/runtime BUILDSYSTEM_TARGETS)
list(FILTER modules INCLUDE REGEX ^ossrt-)
list(REMOVE_ITEM modules ossrt-static)
set_target_properties(${modules} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${modules} DESTINATION ${tree}/lib)

set_target_properties(ossrt PROPERTIES EXPORT_NAME runtime)
set_target_properties(ossrt-static PROPERTIES EXPORT_NAME runtime-static)
install(TARGETS ossrt ossrt-static EXPORT targets DESTINATION ${tree}/lib
        INCLUDES DESTINATION ${tree}/include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/oss DESTINATION ${tree}/include)
get_target_property(abi ossrt SOVERSION)
foreach(name libossrt.so libossrt.so.${abi} libossrt.a)
    install_link(lib ${name})
endforeach()
install_link(include oss)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(OffloadScoutConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT targets NAMESPACE OffloadScout:: FILE OffloadScoutTargets.cmake
        DESTINATION ${package})
install(FILES OffloadScoutConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/OffloadScoutConfigVersion.cmake
        DESTINATION ${package})
configure_file(ossrt.pc.in ossrt.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ossrt.pc DESTINATION lib/pkgconfig)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/offload-scout RENAME copyright)

if(NOT OSS_RUNTIME_ONLY)
    set(programs osscand ossinstr ossprof)
    set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${programs} EXPORT targets DESTINATION ${tree}/bin)
    foreach(program ${programs})
        install_link(bin ${program})
        install(FILES completion.bash DESTINATION share/bash-completion/completions
                RENAME ${program})
    endforeach()
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/machines ${PROJECT_SOURCE_DIR}/patterns
            DESTINATION share/offload-scout)
    install(FILES ${PROJECT_SOURCE_DIR}/report/annotations/annotations.xsd
            DESTINATION share/offload-scout)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples
            DESTINATION share/doc/offload-scout)
    install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
                  ${PROJECT_SOURCE_DIR}/LICENSE
            DESTINATION share/doc/offload-scout)
    include(manual.cmake)
endif()

include(debian.cmake)
