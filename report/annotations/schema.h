/* The annotation model's elements as tables, so that one walk serves every stored format. */
#ifndef OSS_REPORT_ANNOTATIONS_SCHEMA_H
#define OSS_REPORT_ANNOTATIONS_SCHEMA_H

#include "report/annotations/model.h"

typedef enum {
    MEMBER_TEXT,    /* const char *, as an attribute */
    MEMBER_COUNT,   /* unsigned */
    MEMBER_NUMBER,  /* double */
    MEMBER_FLAG,    /* bool */
    MEMBER_CONTENT, /* const char *, as the element's own text */
    MEMBER_CHILD,   /* a pointer to one element of `kind` */
    MEMBER_LIST     /* a GPtrArray of them */
} MemberType;

typedef struct {
    const char *name;
    size_t offset;
    MemberType type;
    AnnotationKind kind;
} SchemaMember;

typedef struct {
    size_t size;
    const SchemaMember *members;
    unsigned member_count;
} SchemaElement;

const SchemaElement *annotation_schema(AnnotationKind kind);

/* A number as it is stored: whole numbers are counts and keep all their digits, and others nine. */
double annotation_stored(double value);

#endif
