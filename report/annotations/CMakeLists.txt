# The annotation model and the views that are rendered from it.
find_package(LibXml2 REQUIRED)

oss_embed(report/annotations/resources.h
    annotations.xsd page.html page.css page.js charts.js flame.js gpu.js model.js mpi.js
    patterns.js source.js table.js)
configure_file(annotations.xsd ${PROJECT_BINARY_DIR}/share/offload-scout/annotations.xsd COPYONLY)

add_library(oss_annotations STATIC
    diff.c explain.c html.c json.c line_map.c kernel.c listing.c lsp.c lsp_action.c lsp_features.c lsp_stream.c model.c pack.c profile.c
    redact.c remark.c sarif.c schema.c source.c text.c xml.c xml_read.c
    gpu.c gpu_findings.c gpu_inside.c gpu_schema.c
    mpi.c mpi_schema.c
    ${CMAKE_CURRENT_BINARY_DIR}/resources.c)
target_link_libraries(oss_annotations PUBLIC oss_report PRIVATE LibXml2::LibXml2 PkgConfig::JANSSON)
