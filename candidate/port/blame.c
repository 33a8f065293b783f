/* From a line of the patched source, as a compiler or the strict device names it, to its kernel. */
#include "candidate/port/work.h"

#include "report/annotations/diff.h"
#include "report/annotations/views.h"

#include <stdlib.h>
#include <string.h>

/* A compiler may name a file from another folder. */
static bool names_file(const char *name, const char *path) {
    g_autofree char *left = g_canonicalize_filename(name, "/"),
                    *right = g_canonicalize_filename(path, "/");
    return g_str_has_suffix(left, right) || g_str_has_suffix(right, left);
}

/* A line that the patch adds belongs to the one after it, as a directive does to its loop. */
static unsigned original_line(const GPtrArray *changes, const char *path, unsigned line) {
    long shift = 0;
    for (guint c = 0; c < changes->len; c++) {
        const Change *change = changes->pdata[c];
        const long first = change->line + 1 + shift;
        if (strcmp(change->path, path) != 0 || line < first)
            continue;
        if (line < first + change->added->len)
            return change->line + 1;
        shift += (long)change->added->len - change->removed->len;
    }
    return (unsigned)(line - shift);
}

static const AnnotationRule *kernel_at(const Proposal *proposal, const GPtrArray *changes,
                                       const char *name, unsigned line) {
    for (guint k = 0; k < proposal->kernels->len; k++) {
        const AnnotationRule *kernel = proposal->kernels->pdata[k];
        if (!names_file(name, kernel->file))
            continue;
        const AnnotationLoop *loop =
            annotations_find_loop(proposal->model, kernel->file, kernel->line, 0, NULL);
        const unsigned original = original_line(changes, kernel->file, line);
        /* The directive may take the place of one on the line above. */
        if (loop && original + 1 >= loop->line && original <= loop->end_line)
            return kernel;
    }
    return NULL;
}

const AnnotationRule *blame_kernel(const Proposal *proposal, const char *message) {
    for (guint k = 0; k < proposal->kernels->len; k++) {
        const AnnotationRule *outlined = proposal->kernels->pdata[k];
        g_autofree char *name =
            outlined->kernel ? g_strdup_printf("\\b%s\\b", outlined->kernel) : NULL;
        if (name && g_regex_match_simple(name, message, G_REGEX_RAW, 0))
            return outlined;
    }
    g_autoptr(GPtrArray) changes = patch_changes(proposal->model, NULL);
    g_autoptr(GRegex) place = g_regex_new("([^\\s:(]+):([0-9]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const AnnotationRule *kernel = NULL;
    for (g_regex_match(place, message, 0, &match);
         changes && !kernel && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *line = g_match_info_fetch(match, 2);
        kernel = kernel_at(proposal, changes, name, (unsigned)strtoul(line, NULL, 10));
    }
    return kernel;
}
