/* What the views that are written as JSON share. */
#ifndef OSS_REPORT_ANNOTATIONS_JSON_H
#define OSS_REPORT_ANNOTATIONS_JSON_H

#include "report/annotations/model.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A string of any bytes: see words_visible. */
json_t *json_visible(const char *text);

/* The model, with the names of the XML. */
json_t *json_from_annotations(const Annotations *model);

/* One element of it; NULL for NULL. */
json_t *json_from_element(const void *element, AnnotationKind kind);

/* `flags` are jansson's. The caller frees the text, which ends with a newline. */
GString *json_to_text(const json_t *value, size_t flags);

#endif
