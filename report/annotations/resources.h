/* Files of this folder that the build turns into strings. */
#ifndef OSS_REPORT_ANNOTATIONS_RESOURCES_H
#define OSS_REPORT_ANNOTATIONS_RESOURCES_H

extern const char RESOURCE_ANNOTATIONS_XSD[];
extern const char RESOURCE_PAGE_HTML[], RESOURCE_PAGE_CSS[], RESOURCE_PAGE_JS[],
    RESOURCE_CHARTS_JS[], RESOURCE_GPU_JS[], RESOURCE_MPI_JS[];

#endif
