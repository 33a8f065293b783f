#include "candidate/tune/records.h"

#include "candidate/model/variant.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const char HEADING[] = "offload-scout-tuning-"
                              "1\tsearch\tkernel\tshape\tseconds\tposition\texcess\tpredicted\tthre"
                              "ads\tstrided-share\tlevels-left";

enum { TEXTS = 4, NUMBERS = 7 };

#define TEXTS_OF(record) {&(record).device, &(record).search, &(record).kernel, &(record).shape}
#define NUMBERS_OF(record)                                                                         \
    {&(record).seconds, &(record).position,      &(record).excess,     &(record).predicted,        \
     &(record).threads, &(record).strided_share, &(record).levels_left}

static bool read_record(const char *line, Record *record) {
    g_auto(GStrv) fields = g_strsplit(line, "\t", -1);
    const char **texts[] = TEXTS_OF(*record);
    double *numbers[] = NUMBERS_OF(*record);
    if (g_strv_length(fields) != TEXTS + NUMBERS)
        return false;
    for (int t = 0; t < TEXTS; t++) {
        g_autofree char *text = g_uri_unescape_string(fields[t], NULL);
        *texts[t] = g_intern_string(text ? text : fields[t]);
    }
    for (int n = 0; n < NUMBERS; n++) {
        char *end = NULL;
        *numbers[n] = g_ascii_strtod(fields[TEXTS + n], &end);
        if (end == fields[TEXTS + n] || *end || !isfinite(*numbers[n]) || *numbers[n] < 0)
            return false;
    }
    return variant_parse(record->shape, &(Variant){0});
}

GArray *records_read(const char *path, GError **error) {
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(Record));
    g_autofree char *text = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_get_contents(path, &text, NULL, error))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(!text                                    ? ""
                                     : g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3
                                                                              : text,
                                     "\n", -1);
    bool has_heading = false;
    for (unsigned l = 0; lines[l]; l++) {
        Record record;
        if (!*g_strchomp(lines[l]) || (strcmp(lines[l], HEADING) == 0 && (has_heading = true)))
            continue;
        if (!has_heading || !read_record(lines[l], &record)) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s:%u: this is not %s", path,
                        l + 1,
                        has_heading ? "a record of a measured variant"
                                    : "the heading of a file of tuning records, version 1");
            return NULL;
        }
        g_array_append_val(records, record);
    }
    return g_steal_pointer(&records);
}

/* A spreadsheet would take a text that begins with one of "=+-@" for a formula. */
static void append_text(GString *out, const char *text) {
    g_autofree char *escaped = g_uri_escape_string(text, " =,:/()+@", TRUE);
    if (*escaped && strchr("=+-@", *escaped))
        g_string_append_printf(out, "%%%02X%s\t", (unsigned)*escaped, escaped + 1);
    else
        g_string_append_printf(out, "%s\t", escaped);
}

bool records_append(const char *path, const GArray *records, GError **error) {
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    const int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    const off_t size = file >= 0 && flock(file, LOCK_EX) == 0 ? lseek(file, 0, SEEK_END) : -1;
    char last = '\n';
    if (size == 0 || (size > 0 && pread(file, &last, 1, size - 1) == 1 && last != '\n'))
        g_string_append_printf(out, "%s\n", size ? "" : HEADING);
    for (guint r = 0; r < records->len; r++) {
        Record record = g_array_index(records, Record, r);
        const char **texts[] = TEXTS_OF(record);
        const double *numbers[] = NUMBERS_OF(record);
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        for (int t = 0; t < TEXTS; t++)
            append_text(out, *texts[t]);
        for (int n = 0; n < NUMBERS; n++)
            g_string_append_printf(out, "%s%c",
                                   g_ascii_formatd(digits, sizeof digits, "%.6g", *numbers[n]),
                                   n + 1 < NUMBERS ? '\t' : '\n');
    }
    const bool is_written = size >= 0 && write(file, out->str, out->len) == (ssize_t)out->len;
    if (!is_written)
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot add to %s: %s",
                    path, g_strerror(errno));
    if (file >= 0)
        close(file);
    return is_written;
}
