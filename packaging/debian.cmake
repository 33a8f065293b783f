# The Debian package: `cpack` in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Offload Scout maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

if(OSS_RUNTIME_ONLY)
    set(CPACK_PACKAGE_NAME offload-scout-runtime)
    set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "measurement runtime of Offload Scout")
    set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs and links instrumented programs, and needs no LLVM.")
else()
    set(CPACK_PACKAGE_NAME offload-scout)
    set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "finds and measures the loops to move to a GPU")
    set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
        "osscand ranks the loops of C, C++ and CUDA programs, ossinstr adds probes to\n"
        "a build, and ossprof measures a run.")
    list(JOIN CPACK_DEBIAN_PACKAGE_DESCRIPTION "" CPACK_DEBIAN_PACKAGE_DESCRIPTION)
    # No program links these: the parser reads their headers.
    get_directory_property(llvm DIRECTORY ${PROJECT_SOURCE_DIR}/analysis/frontend
                           DEFINITION libclang_major)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libclang-common-${llvm}-dev, libc6-dev, gcc | c-compiler")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, patch")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "llvm-${llvm}, bash-completion")
    foreach(field PROVIDES CONFLICTS REPLACES)
        set(CPACK_DEBIAN_PACKAGE_${field} offload-scout-runtime)
    endforeach()
endif()
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
