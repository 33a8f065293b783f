/* How results are put into words: units, safe text, and paragraphs that fit a width. */
#ifndef OSS_REPORT_WORDS_H
#define OSS_REPORT_WORDS_H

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

/* Appends an empty line and a heading, which is bold with `has_colour`. */
void words_heading(GString *out, bool has_colour, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Appends a word, with `has_colour` in the colour of the verdict or state that it names. */
void words_append_coloured(GString *out, const char *word, bool has_colour);

/* The one of `words`, which ends with NULL, that `word` is a slip of the pen for, or NULL. */
const char *words_closest(const char *word, const char *const *words);

/* Appends item `index` of `count` to a list of the form "a, b and c". */
void words_list_item(GString *list, const char *item, unsigned index, unsigned count);

#endif
