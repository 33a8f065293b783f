/* What the tables of schema.c, gpu_schema.c and mpi_schema.c are written with. */
#ifndef OSS_REPORT_ANNOTATIONS_SCHEMA_TABLE_H
#define OSS_REPORT_ANNOTATIONS_SCHEMA_TABLE_H

#include "report/annotations/schema.h"

#include <stddef.h>

#define VALUE(type, name, owner, member) {name, offsetof(Annotation##owner, member), type, 0}
#define TEXT(name, owner, member) VALUE(MEMBER_TEXT, name, owner, member)
#define COUNT(name, owner, member) VALUE(MEMBER_COUNT, name, owner, member)
#define NUMBER(name, owner, member) VALUE(MEMBER_NUMBER, name, owner, member)
#define FLAG(name, owner, member) VALUE(MEMBER_FLAG, name, owner, member)
#define CONTENT(owner) VALUE(MEMBER_CONTENT, "text", owner, text)
#define CHILD(name, owner, member, kind)                                                           \
    {name, offsetof(Annotation##owner, member), MEMBER_CHILD, ANNOTATION_##kind}
#define LIST(name, owner, member, kind)                                                            \
    {name, offsetof(Annotation##owner, member), MEMBER_LIST, ANNOTATION_##kind}

#define ELEMENT(kind, owner)                                                                       \
    [ANNOTATION_##kind] = {sizeof(Annotation##owner), kind##_MEMBERS, G_N_ELEMENTS(kind##_MEMBERS)}

/* Of the kinds that start with ANNOTATION_GPU. */
const SchemaElement *gpu_schema(AnnotationKind kind);

/* Of those that start with ANNOTATION_MPI. */
const SchemaElement *mpi_schema(AnnotationKind kind);

#endif
