/* The directives that a program already has: what runs on a device, inside a data region or in a
 * team of threads, and what is declared for the device. The front end knows OpenMP's; OpenACC's are
 * read from the preprocessor lines. */
#include "candidate/patch/patcher.h"

#include <string.h>

static void add_zone(Patcher *p, ZoneKind kind, const IrFile *file, uint32_t begin, uint32_t end) {
    const Zone zone = {file->path, begin, end};
    g_array_append_val(p->zones[kind], zone);
}

static const void *begins_at(const IrNode *node, void *offset) {
    return node->span.begin == *(uint32_t *)offset ? node : NULL;
}

static const IrFunction *function_at(const IrUnit *unit, const IrFile *file, uint32_t offset) {
    for (unsigned f = 0; f < unit->function_count; f++) {
        const IrSpan *span = &unit->functions[f]->span;
        if (span->file == file && span->begin <= offset && offset < span->end)
            return unit->functions[f];
    }
    return NULL;
}

static char *pragma_text(const Outline *outline, const Line *line) {
    GString *text = g_string_new(NULL);
    for (Token token = outline_line_token(outline, line, line->keyword.end);
         line->kind == LINE_PRAGMA && token.kind != TOKEN_END;
         token = outline_line_token(outline, line, token.end))
        g_string_append_printf(text, "%.*s ", (int)(token.end - token.begin),
                               outline->file->text + token.begin);
    return g_string_free(text, FALSE);
}

static bool is_like(const char *text, const char *pattern) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* The end of the last later line before `limit` that matches, or with `is_first` of the first. */
static uint32_t closing_line(const Outline *outline, unsigned from, uint32_t limit,
                             const char *pattern, bool is_first) {
    uint32_t end = 0;
    for (unsigned l = from + 1;
         l < outline->lines->len && OUTLINE_LINE(outline, l)->begin < limit && !(end && is_first);
         l++) {
        g_autofree char *text = pragma_text(outline, OUTLINE_LINE(outline, l));
        end = is_like(text, pattern) ? OUTLINE_LINE(outline, l)->end : end;
    }
    return end;
}

static void read_line(Patcher *p, const IrUnit *unit, const Outline *outline, unsigned index) {
    const Line *line = OUTLINE_LINE(outline, index);
    const IrFile *file = outline->file;
    g_autofree char *text = pragma_text(outline, line);
    if (!g_str_has_prefix(text, "acc ") && !g_str_has_prefix(text, "omp "))
        return;
    const IrFunction *function = function_at(unit, file, line->begin);
    uint32_t next = outline_code_token(outline, line->end).begin;
    const IrNode *statement = function ? node_find(function->body, begins_at, &next) : NULL;
    if (is_like(text, "^omp (begin )?declare target $")) {
        add_zone(p, ZONE_DECLARED, file, line->begin,
                 closing_line(outline, index, file->size, "^omp end declare target ", true));
    } else if (is_like(text, "^(omp declare target|acc declare|acc routine) ")) {
        add_zone(p, ZONE_DECLARED, file, line->begin,
                 is_like(text, "^acc routine [^(]") ? next + 1 : line->end);
    } else if (is_like(text, "^(omp target|acc) enter data ")) {
        const uint32_t end = function ? closing_line(outline, index, function->span.end,
                                                     "^(omp target|acc) exit data ", false)
                                      : 0;
        p->has_open_data |= !end;
        add_zone(p, ZONE_DATA, file, line->begin, MAX(end, line->end));
    } else if (is_like(text, "^(omp target|acc) (exit data|update) ")) {
        add_zone(p, ZONE_DATA, file, line->begin, line->end);
    } else if (statement && is_like(text, "^(omp target|acc) (host_)?data ")) {
        add_zone(p, ZONE_DATA, file, line->begin, statement->span.end);
    } else if (statement && is_like(text, "^(omp target|acc (parallel|kernels|serial|loop)) ")) {
        add_zone(p, ZONE_DEVICE, file, line->begin, statement->span.end);
    }
}

static void read_directive(Patcher *p, const IrDirective *directive) {
    const IrSpan *span = &directive->span;
    const uint32_t end = directive->statement ? directive->statement->span.end : span->end;
    if (directive->constructs & (OMP_PARALLEL | OMP_TASK | OMP_TASKLOOP | OMP_TEAMS))
        add_zone(p, ZONE_TEAM, span->file, span->begin, end);
    if (directive->form == IR_DIRECTIVE_PRAGMA)
        return;
    p->has_open_data |= g_str_has_prefix(directive->name, "target enter");
    if (directive->constructs & (OMP_TARGET | OMP_TARGET_DATA))
        add_zone(p, directive->constructs & OMP_TARGET ? ZONE_DEVICE : ZONE_DATA, span->file,
                 span->begin, end);
}

void zones_find(Patcher *p) {
    const GPtrArray *units = p->study->program->units;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint u = 0; u < units->len; u++) {
        const IrUnit *unit = units->pdata[u];
        g_autoptr(Outlines) outlines = outlines_new(unit);
        for (unsigned d = 0; d < unit->directive_count; d++)
            read_directive(p, unit->directives[d]);
        for (unsigned f = 0; f < unit->file_count; f++) {
            if (!strstr(unit->files[f]->text, "pragma") ||
                !g_hash_table_add(seen, (gpointer)unit->files[f]->path))
                continue;
            const Outline *outline = outline_of(outlines, unit->files[f]);
            for (unsigned l = 0; l < outline->lines->len; l++)
                read_line(p, unit, outline, l);
        }
    }
}

static bool any_zone(const Patcher *p, ZoneKind kind, const IrSpan *span, uint32_t last) {
    for (guint z = 0; span->file && z < p->zones[kind]->len; z++) {
        const Zone *zone = &g_array_index(p->zones[kind], Zone, z);
        if (zone->begin <= last && span->begin < zone->end &&
            strcmp(zone->path, span->file->path) == 0)
            return true;
    }
    return false;
}

bool zone_holds(const Patcher *p, ZoneKind kind, const IrSpan *span) {
    return any_zone(p, kind, span, span->begin);
}

bool zone_meets(const Patcher *p, ZoneKind kind, const IrSpan *span) {
    return any_zone(p, kind, span, span->end - 1);
}

static const void *is_indirect_call(const IrNode *node, void *zoned) {
    const Patcher *p = ((void **)zoned)[0];
    const ZoneKind *kind = ((void **)zoned)[1];
    return node->kind == IR_CALL && (!node->function || node->is_virtual) &&
                   zone_holds(p, *kind, &node->span)
               ? node
               : NULL;
}

static const IrNode *reaches(Patcher *p, ZoneKind kind, const IrFunction *function,
                             GHashTable *seen) {
    const GArray *calls = extents_calls(p->extents, function);
    const GPtrArray *all = p->study->program->functions;
    const IrNode *found = NULL;
    if (!g_hash_table_add(seen, (gpointer)&function->key))
        return NULL;
    for (guint c = 0; !found && c < calls->len; c++) {
        const Sighting *call = &g_array_index(calls, Sighting, c);
        found = zone_holds(p, kind, &call->node->span) ? call->node
                : call->function                       ? reaches(p, kind, call->function, seen)
                                                       : NULL;
    }
    for (guint f = 0; !found && f < all->len && extents_is_pointed_to(p->extents, function); f++)
        found = node_find(((const IrFunction *)all->pdata[f])->body, is_indirect_call,
                          (void *[]){p, &kind});
    return found;
}

const IrNode *zone_reaches(Patcher *p, ZoneKind kind, const IrFunction *function) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    return p->zones[kind]->len ? reaches(p, kind, function, seen) : NULL;
}

/* So is the copy of a loop that runs when a kernel's check fails. */
bool loop_is_offloaded(const Patcher *p, const IrLoop *loop) {
    for (const IrNode *node = loop->node; node->parent; node = node->parent) {
        const IrNode *around = node->parent, *test = around->kids[0];
        if (around->kind == IR_IF && around->kid_count > 2 && node == around->kids[2] &&
            test->span.file->text &&
            g_str_has_prefix(test->span.file->text + test->span.begin, "offload_") &&
            zone_meets(p, ZONE_DEVICE, &around->kids[1]->span))
            return true;
    }
    return loop->function->is_kernel || zone_holds(p, ZONE_DEVICE, &loop->node->span);
}
