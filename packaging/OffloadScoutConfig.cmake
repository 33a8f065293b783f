# find_package(OffloadScout) gives the targets OffloadScout::runtime and ::runtime-static; and, unless
# only the runtime is installed, ::osscand, ::ossinstr, ::ossprof and
#
#   oss_instrument(TARGET... [OPTIONS option...])
#
# which builds the targets with probes. The options are ossinstr's.
include("${CMAKE_CURRENT_LIST_DIR}/OffloadScoutTargets.cmake")

function(oss_instrument)
    cmake_parse_arguments(PARSE_ARGV 0 given "" "" OPTIONS)
    if(NOT TARGET OffloadScout::ossinstr)
        message(FATAL_ERROR "oss_instrument needs ossinstr, but ${OffloadScout_DIR} belongs to an "
                            "installation of the runtime alone")
    endif()
    get_target_property(ossinstr OffloadScout::ossinstr LOCATION)
    foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
        # A launcher that the target has already, such as ccache, runs after ours.
        foreach(step C_COMPILER CXX_COMPILER CUDA_COMPILER C_LINKER CXX_LINKER)
            get_property(launcher TARGET ${target} PROPERTY ${step}_LAUNCHER)
            set_property(TARGET ${target} PROPERTY ${step}_LAUNCHER
                         "${ossinstr}" ${given_OPTIONS} ${launcher})
        endforeach()
        # Not target_link_libraries, whose two signatures may not be mixed on one target.
        set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES OffloadScout::runtime)
        get_target_property(type ${target} TYPE)
        if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
            set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
                         $<LINK_ONLY:OffloadScout::runtime>)
        endif()
    endforeach()
endfunction()
