/* Matches the lines of two texts, as a patience diff does: equal lines at both ends first, then a
 * longest rising run of the lines that occur once in each, then the same again between those. */
#include "report/annotations/line_map.h"

#include <string.h>

enum { MOST_DEPTH = 32 };

typedef struct {
    char *const *before, *const *after;
    MappedLine *map;
} Texts;

/* Half-open ranges of line indices. */
typedef struct {
    unsigned old_first, old_end, new_first, new_end;
} Gap;

typedef struct {
    unsigned old_count, new_count, old_index, new_index;
    int previous; /* in the run that ends with it */
} Occurrence;

static const char *unindented(const char *line) {
    return line + strspn(line, " \t");
}

static bool keep_if_equal(const Texts *texts, unsigned old_index, unsigned new_index) {
    const bool is_equal =
        strcmp(unindented(texts->before[old_index]), unindented(texts->after[new_index])) == 0;
    if (is_equal)
        texts->map[old_index + 1] = (MappedLine){new_index + 1, true};
    return is_equal;
}

/* An entry for each old line of the gap, whose counts are set at the first of equal lines. */
static Occurrence *count_lines(const Texts *texts, Gap gap) {
    Occurrence *lines = g_new0(Occurrence, gap.old_end - gap.old_first + 1);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned o = gap.old_first; o < gap.old_end; o++) {
        Occurrence *line = g_hash_table_lookup(by_text, unindented(texts->before[o]));
        line = line ? line : &lines[o - gap.old_first];
        g_hash_table_insert(by_text, (gpointer)unindented(texts->before[o]), line);
        line->old_count++;
        line->old_index = o;
    }
    for (unsigned n = gap.new_first; n < gap.new_end; n++) {
        Occurrence *line = g_hash_table_lookup(by_text, unindented(texts->after[n]));
        if (line) {
            line->new_count++;
            line->new_index = n;
        }
    }
    return lines;
}

/* The last of the longest run of unique lines that keep their order, or -1. */
static int longest_run(Occurrence *lines, unsigned count) {
    g_autofree int *ends = g_new0(int, count + 1);
    unsigned length = 0;
    for (unsigned l = 0; l < count; l++) {
        if (lines[l].old_count != 1 || lines[l].new_count != 1)
            continue;
        unsigned low = 0, high = length;
        while (low < high) {
            const unsigned middle = (low + high) / 2;
            if (lines[ends[middle]].new_index < lines[l].new_index)
                low = middle + 1;
            else
                high = middle;
        }
        lines[l].previous = low ? ends[low - 1] : -1;
        ends[low] = (int)l;
        length = MAX(length, low + 1);
    }
    return length ? ends[length - 1] : -1;
}

static void match(const Texts *texts, Gap gap, unsigned depth) {
    while (gap.old_first < gap.old_end && gap.new_first < gap.new_end &&
           keep_if_equal(texts, gap.old_first, gap.new_first))
        gap.old_first++, gap.new_first++;
    while (gap.old_first < gap.old_end && gap.new_first < gap.new_end &&
           keep_if_equal(texts, gap.old_end - 1, gap.new_end - 1))
        gap.old_end--, gap.new_end--;
    if (gap.old_first == gap.old_end)
        return;
    g_autofree Occurrence *lines = count_lines(texts, gap);
    int anchor = depth < MOST_DEPTH ? longest_run(lines, gap.old_end - gap.old_first) : -1;
    if (anchor < 0) {
        for (unsigned o = gap.old_first; o < gap.old_end; o++) {
            const unsigned line = MIN(gap.new_first + (o - gap.old_first) + 1, gap.new_end);
            texts->map[o + 1] = (MappedLine){MAX(line, 1), false};
        }
        return;
    }
    for (; anchor >= 0; anchor = lines[anchor].previous) {
        const Occurrence *line = &lines[anchor];
        match(texts, (Gap){line->old_index, gap.old_end, line->new_index, gap.new_end}, depth + 1);
        gap.old_end = line->old_index;
        gap.new_end = line->new_index;
    }
    match(texts, gap, depth + 1);
}

MappedLine *line_map_new(const SourceText *before, const SourceText *after) {
    const Texts texts = {before->lines, after->lines, g_new0(MappedLine, before->count + 1)};
    match(&texts, (Gap){0, before->count, 0, after->count}, 0);
    return texts.map;
}
