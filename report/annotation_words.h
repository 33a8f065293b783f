/* How annotations are put into words: units, safe text, and paragraphs that fit a width. */
#ifndef OSS_REPORT_ANNOTATION_WORDS_H
#define OSS_REPORT_ANNOTATION_WORDS_H

#include <glib.h>
#include <stdbool.h>

/* Returned by value, so that `words_seconds(t).text` can stand in a list of arguments. */
typedef struct {
    char text[32];
} Words;

/* Each gives "-" for NAN. */
Words words_seconds(double seconds); /* "412 ms" */
Words words_bytes(double bytes);     /* "8.0 MB" */
Words words_count(double count);     /* "5,800", "7.3 M", "0.25" */
Words words_ratio(double ratio);     /* "11x" */
Words words_share(double fraction);  /* "16%" */

/* Valid UTF-8 in which control characters and stray bytes are spelled as \xNN, so that neither a
 * terminal nor an XML parser acts on them. The caller frees it. */
char *words_visible(const char *text, bool keep_layout);

/* The columns that valid UTF-8 takes on a terminal. */
unsigned words_width(const char *text);

/* Appends `lead`, then the text wrapped to `width` columns under its own first word. */
void words_paragraph(GString *out, unsigned width, const char *lead, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Appends item `index` of `count` to a list of the form "a, b and c". */
void words_list_item(GString *list, const char *item, unsigned index, unsigned count);

#endif
