# The manual pages are the pages of docs/, so that there is one text to keep true.
find_program(MD2MAN go-md2man)
if(NOT MD2MAN)
    message(STATUS "Manual pages: off (install go-md2man)")
    return()
endif()

function(manual_page name section page summary)
    set(source ${PROJECT_SOURCE_DIR}/docs/${page})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    string(FIND "${text}" "\n" title_end)
    string(SUBSTRING "${text}" ${title_end} -1 text)
    string(REGEX REPLACE "!\\[[^]\n]*\\]\\([^)]*\\)" "" text "${text}")
    string(REGEX REPLACE "\\[([^][]+)\\]\\(#[^)]*\\)" "\\1" text "${text}")
    string(REGEX REPLACE "\\[[a-z]+\\.md\\]\\(([a-z]+\\.md)[^)]*\\)" "\\1" text "${text}")
    string(REGEX REPLACE "\\[([^][]+)\\]\\(([a-z]+\\.md)[^)]*\\)" "\\1 (\\2)" text "${text}")
    string(TOUPPER ${name} title)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.${section})
    file(WRITE ${output}.md
         "# ${title} ${section} \"\" \"Offload Scout ${PROJECT_VERSION}\"\n\n"
         "## NAME\n\n${name} - ${summary}\n\n## DESCRIPTION\n${text}\n## SEE ALSO\n\n"
         "**osscand**(1), **ossinstr**(1), **ossprof**(1), **libossrt**(7), and the `.md` pages in "
         "`share/doc/offload-scout/docs`.\n")
    execute_process(COMMAND ${MD2MAN} -in ${output}.md -out ${output} COMMAND_ERROR_IS_FATAL ANY)
    install(FILES ${output} DESTINATION share/man/man${section})
endfunction()

manual_page(osscand 1 osscand.md "rank the loops that may move to a GPU")
manual_page(ossinstr 1 ossinstr.md "add probes to C, C++ and CUDA source")
manual_page(ossprof 1 ossprof.md "measure a program, and show the result")
manual_page(libossrt 7 runtime.md "the measurement runtime of Offload Scout")
