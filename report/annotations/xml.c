/* Writes the annotation model as XML. */
#include "report/annotations/schema.h"
#include "report/annotations/views.h"
#include "report/words.h"

#include <libxml/tree.h>
#include <libxml/xmlsave.h>
#include <math.h>

static void set_text(xmlNode *node, const SchemaMember *member, const char *text) {
    if (!text)
        return;
    g_autofree char *visible = words_visible(text, true);
    if (member->type == MEMBER_CONTENT)
        xmlNodeAddContent(node, BAD_CAST visible);
    else
        xmlNewProp(node, BAD_CAST member->name, BAD_CAST visible);
}

static void set_number(xmlNode *node, const char *name, double value) {
    if (!isfinite(value))
        return;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    value = annotation_stored(value);
    const bool is_whole = value == rint(value) && fabs(value) < 9e18;
    g_ascii_formatd(text, sizeof text, is_whole ? "%.0f" : "%.9g", value);
    xmlNewProp(node, BAD_CAST name, BAD_CAST text);
}

static void fill(xmlNode *node, const void *element, AnnotationKind kind);

static void add_child(xmlNode *node, const SchemaMember *member, const void *element) {
    if (element)
        fill(xmlNewChild(node, NULL, BAD_CAST member->name, NULL), element, member->kind);
}

static void fill(xmlNode *node, const void *element, AnnotationKind kind) {
    const SchemaElement *schema = annotation_schema(kind);
    for (unsigned m = 0; m < schema->member_count; m++) {
        const SchemaMember *member = &schema->members[m];
        const void *value = (const char *)element + member->offset;
        switch (member->type) {
        case MEMBER_TEXT:
        case MEMBER_CONTENT:
            set_text(node, member, *(const char *const *)value);
            break;
        case MEMBER_COUNT:
            if (*(const unsigned *)value)
                set_number(node, member->name, *(const unsigned *)value);
            break;
        case MEMBER_NUMBER:
            set_number(node, member->name, *(const double *)value);
            break;
        case MEMBER_FLAG:
            set_text(node, member, *(const bool *)value ? "true" : NULL);
            break;
        case MEMBER_CHILD:
            add_child(node, member, *(const void *const *)value);
            break;
        case MEMBER_LIST: {
            const GPtrArray *list = *(GPtrArray *const *)value;
            for (guint i = 0; i < list->len; i++)
                add_child(node, member, list->pdata[i]);
        }
        }
    }
}

static int append(void *out, const char *bytes, int count) {
    g_string_append_len(out, bytes, count);
    return count;
}

GString *annotations_to_xml(const Annotations *model, const ViewOptions *options G_GNUC_UNUSED) {
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *root = xmlNewDocNode(document, NULL, BAD_CAST "annotations", NULL);
    xmlDocSetRootElement(document, root);
    fill(root, model, ANNOTATION_ROOT);

    GString *out = g_string_new(NULL);
    xmlSaveCtxt *saver = xmlSaveToIO(append, NULL, out, "UTF-8", XML_SAVE_FORMAT);
    xmlSaveDoc(saver, document);
    xmlSaveClose(saver);
    xmlFreeDoc(document);
    return out;
}
