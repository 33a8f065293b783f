/* Writes the annotation model as JSON that mirrors the XML. */
#include "report/annotations/json.h"

#include "report/annotations/schema.h"
#include "report/annotations/views.h"
#include "report/words.h"

#include <math.h>

json_t *json_visible(const char *text) {
    g_autofree char *visible = words_visible(text, true);
    return json_string(visible);
}

static json_t *from_number(double value) {
    value = annotation_stored(value);
    if (value == rint(value) && fabs(value) < 9e18)
        return json_integer((json_int_t)value);
    return json_real(value);
}

/* NULL for what is absent. */
static json_t *from_member(const SchemaMember *member, const void *value) {
    switch (member->type) {
    case MEMBER_TEXT:
    case MEMBER_CONTENT: {
        const char *text = *(const char *const *)value;
        return text && (*text || member->type == MEMBER_TEXT) ? json_visible(text) : NULL;
    }
    case MEMBER_COUNT:
        return *(const unsigned *)value ? json_integer(*(const unsigned *)value) : NULL;
    case MEMBER_NUMBER:
        return from_number(*(const double *)value);
    case MEMBER_FLAG:
        return *(const bool *)value ? json_true() : NULL;
    case MEMBER_CHILD:
        return json_from_element(*(const void *const *)value, member->kind);
    default: {
        const GPtrArray *list = *(GPtrArray *const *)value;
        json_t *array = list->len ? json_array() : NULL;
        for (guint i = 0; i < list->len; i++)
            json_array_append_new(array, json_from_element(list->pdata[i], member->kind));
        return array;
    }
    }
}

json_t *json_from_element(const void *element, AnnotationKind kind) {
    const SchemaElement *schema = annotation_schema(kind);
    json_t *object = element ? json_object() : NULL;
    for (unsigned m = 0; element && m < schema->member_count; m++) {
        const SchemaMember *member = &schema->members[m];
        json_t *value = from_member(member, (const char *)element + member->offset);
        if (value)
            json_object_set_new_nocheck(object, member->name, value);
    }
    return object;
}

json_t *json_from_annotations(const Annotations *model) {
    return json_from_element(model, ANNOTATION_ROOT);
}

static int append(const char *bytes, size_t count, void *out) {
    g_string_append_len(out, bytes, (gssize)count);
    return 0;
}

GString *json_to_text(const json_t *value, size_t flags) {
    GString *out = g_string_new(NULL);
    json_dump_callback(value, append, out, flags | JSON_REAL_PRECISION(9));
    return g_string_append_c(out, '\n');
}

GString *annotations_to_json(const Annotations *model, const ViewOptions *options G_GNUC_UNUSED) {
    g_autoptr(json_t) value = json_from_annotations(model);
    return json_to_text(value, JSON_INDENT(1));
}
