# The cost models, the built-in machine files and calibration.
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2)

# Sets `result` to a C initialiser for the bytes of a file and a final zero.
function(file_as_initialiser path result)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    set(${result} "{${bytes}0}" PARENT_SCOPE)
endfunction()

file(GLOB machine_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/machines/*.json)
foreach(path ${machine_files})
    get_filename_component(name ${path} NAME_WE)
    file_as_initialiser(${path} text)
    string(APPEND machines "{\"${name}\", (const char[])${text}},\n")
endforeach()
file_as_initialiser(${CMAKE_CURRENT_SOURCE_DIR}/calibrate.ptx ptx)
file(CONFIGURE OUTPUT built_in.c CONTENT "#include \"candidate/model/machine_file.h\"
const BuiltInMachine BUILT_IN_MACHINES[] = {${machines}{0}};
const char CALIBRATION_PTX[] = ${ptx};
")

add_library(oss_model STATIC calibrate.c calibrate_device.c calibrate_host.c compiler.c core.c library.c device.c host.c
            instructions.c kernels.c layers.c layout.c machine.c mca.c simulator.c variant.c
            ${CMAKE_CURRENT_BINARY_DIR}/built_in.c)
set_source_files_properties(kernels.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
target_link_libraries(oss_model PUBLIC oss_analysis
                      PRIVATE oss_report PkgConfig::HWLOC PkgConfig::JANSSON ${CMAKE_DL_LIBS})
