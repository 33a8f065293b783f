/* A row's cells for programs are all the members of its element, under their stored names. Those
 * for people are the few that a table below picks. */
#include "report/ossprof/view_gpu.h"

#include "report/annotations/json.h"
#include "report/annotations/schema.h"
#include "report/device/place.h"
#include "report/ossprof/view.h"
#include "report/words.h"

#include <math.h>

enum { PARAGRAPH_WIDTH = 100, DETAIL_ROWS = 20 };

/* A column for people, in which a zero is left blank. */
typedef struct {
    const char *heading;
    size_t offset;
    CellType type;
    double scale;
} Shown;

#define SHOWN(heading, owner, member, type, scale)                                                 \
    {heading, offsetof(AnnotationGpu##owner, member), CELL_##type, scale}

static const Shown DEVICE_COLUMNS[] = {SHOWN("Device", Device, name, TEXT, 1),
                                       SHOWN("Busy", Device, busy_seconds, SECONDS, 1),
                                       SHOWN("Of the run", Device, share, PERCENT, 100),
                                       SHOWN("In kernels", Device, kernel_seconds, SECONDS, 1),
                                       SHOWN("Model", Device, description, LABEL, 1),
                                       {0}};

static const Shown LINE_COLUMNS[] = {SHOWN("Kernels", Line, kernel_seconds, SECONDS, 1),
                                     SHOWN("Launches", Line, launches, INTEGER, 1),
                                     SHOWN("Transfers", Line, transfer_seconds, SECONDS, 1),
                                     SHOWN("Copies", Line, copies, INTEGER, 1),
                                     SHOWN("To device", Line, bytes_to_device, BYTES, 1),
                                     SHOWN("To host", Line, bytes_to_host, BYTES, 1),
                                     SHOWN("Between", Line, bytes_between, BYTES, 1),
                                     SHOWN("GB/s", Line, bytes_per_second, COUNT, 1e-9),
                                     SHOWN("Waited for", Line, waited_seconds, SECONDS, 1),
                                     SHOWN("In calls", Line, call_seconds, SECONDS, 1),
                                     SHOWN("What", Line, name, LABEL, 1),
                                     {0}};

static const Shown WORK_COLUMNS[] = {SHOWN("Time", Work, seconds, SECONDS, 1),
                                     SHOWN("Count", Work, count, INTEGER, 1),
                                     SHOWN("Device", Work, device, TEXT, 1),
                                     SHOWN("Stream", Work, stream, INTEGER, 1),
                                     SHOWN("Grid", Work, grid, TEXT, 1),
                                     SHOWN("Block", Work, block, TEXT, 1),
                                     SHOWN("Registers", Work, registers, INTEGER, 1),
                                     SHOWN("Shared", Work, shared_bytes, BYTES, 1),
                                     SHOWN("Occupancy", Work, occupancy, PERCENT, 100),
                                     SHOWN("Faults", Work, faults, INTEGER, 1),
                                     SHOWN("Bytes", Work, bytes, BYTES, 1),
                                     SHOWN("GB/s", Work, bytes_per_second, COUNT, 1e-9),
                                     {0}};

static const Shown COUNTER_COLUMNS[] = {SHOWN("A launch", Counters, seconds, SECONDS, 1),
                                        SHOWN("FP64", Counters, flops_double, COUNT, 1),
                                        SHOWN("FP32", Counters, flops_single, COUNT, 1),
                                        SHOWN("FP16", Counters, flops_half, COUNT, 1),
                                        SHOWN("DRAM", Counters, dram_bytes, BYTES, 1),
                                        SHOWN("L2", Counters, l2_bytes, BYTES, 1),
                                        SHOWN("Flop/B", Counters, intensity, COUNT, 1),
                                        SHOWN("GFLOP/s", Counters, flops_per_second, COUNT, 1e-9),
                                        SHOWN("Of its roof", Counters, share, PERCENT, 100),
                                        SHOWN("Roof", Counters, bound, TEXT, 1),
                                        SHOWN("Occupancy", Counters, occupancy, PERCENT, 100),
                                        {0}};

static const Shown STALL_COLUMNS[] = {SHOWN("Share", Stall, share, PERCENT, 100),
                                      SHOWN("Samples", Stall, samples, INTEGER, 1),
                                      SHOWN("Reason", Stall, reason, TEXT, 1),
                                      {0}};

static void add_shown(Sheet *sheet, const void *element, const Shown *columns) {
    for (const Shown *column = columns; column->heading; column++) {
        const void *member = (const char *)element + column->offset;
        if (column->type == CELL_LABEL) {
            sheet_label(sheet, column->heading, *(const char *const *)member);
        } else if (column->type == CELL_TEXT) {
            sheet_text(sheet, NULL, column->heading, *(const char *const *)member);
        } else {
            double number = *(const double *)member * column->scale;
            sheet_number(sheet, NULL, column->heading, column->type, number > 0 ? number : NAN);
        }
    }
}

static void add_stored(Sheet *sheet, const void *element, AnnotationKind kind) {
    const SchemaElement *schema = annotation_schema(kind);
    for (const SchemaMember *m = schema->members; m < schema->members + schema->member_count; m++) {
        g_autofree char *key = g_strdelimit(g_strdup(m->name), "-", '_');
        const void *member = (const char *)element + m->offset;
        if (m->type == MEMBER_TEXT)
            sheet_text(sheet, key, NULL, *(const char *const *)member);
        else if (m->type == MEMBER_NUMBER)
            sheet_number(sheet, key, NULL, CELL_COUNT, *(const double *)member);
        else if (m->type == MEMBER_FLAG)
            sheet_number(sheet, key, NULL, CELL_INTEGER, *(const bool *)member);
        else if (m->type == MEMBER_COUNT)
            sheet_number(sheet, key, NULL, CELL_INTEGER,
                         *(const unsigned *)member ? (double)*(const unsigned *)member : NAN);
    }
}

static void add_where(Sheet *sheet, const char *file, unsigned line, const char *function) {
    g_autofree char *place = file ? place_label(file, line) : NULL;
    sheet_text(sheet, NULL, "Where", place ? place : function);
}

static void begin_row_under(Sheet *sheet, const AnnotationGpuLine *line) {
    sheet_begin_row(sheet);
    sheet_text(sheet, "file", NULL, line->file);
    sheet_number(sheet, "line", NULL, CELL_INTEGER, line->line ? (double)line->line : NAN);
    sheet_text(sheet, "function", NULL, line->function);
}

/* Findings that have no line are in the first row. */
static void add_line(Sheet *sheet, const AnnotationGpu *gpu, const AnnotationGpuLine *line) {
    g_autoptr(GString) codes = g_string_new(NULL), texts = g_string_new(NULL);
    for (guint i = 0; i < gpu->findings->len; i++) {
        const AnnotationGpuFinding *finding = gpu->findings->pdata[i];
        if (finding->line ? finding->line != line->line || !annotation_is(line->file, finding->file)
                          : sheet->rows > 0)
            continue;
        g_string_append_printf(codes, "%s%s", codes->len ? " " : "", finding->code);
        g_string_append_printf(texts, "%s%s", texts->len ? " " : "", finding->text);
    }
    sheet_begin_row(sheet);
    add_stored(sheet, line, ANNOTATION_GPU_LINE);
    sheet_text(sheet, "findings", NULL, codes->str);
    sheet_text(sheet, "advice", NULL, texts->str);
    add_shown(sheet, line, LINE_COLUMNS);
    add_where(sheet, line->file, line->line, line->function);
}

static void add_work(Sheet *sheet, const AnnotationGpuLine *line, const AnnotationGpuWork *work) {
    g_autoptr(GString) what = g_string_new(work->kind);
    if (annotation_is(work->kind, "kernel") && work->block && work->name)
        g_string_assign(what, bare_function(work->name));
    const char *const words[] = {work->kind[0] == 'c' && !work->direction ? work->name : NULL,
                                 work->direction,
                                 work->peer,
                                 work->memory,
                                 work->in_graph ? "(graph)" : NULL,
                                 work->is_replayed ? "(replayed)" : NULL,
                                 work->shape_varies ? "(shape varies)" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i])
            g_string_append_printf(what, " %s", words[i]);
    begin_row_under(sheet, line);
    add_stored(sheet, work, ANNOTATION_GPU_WORK);
    add_shown(sheet, work, WORK_COLUMNS);
    sheet_label(sheet, "What", what->str);
    add_where(sheet, line->file, line->line, line->function);
}

static void add_counters(Sheet *sheet, const AnnotationGpuLine *line,
                         const AnnotationGpuCounters *counters) {
    begin_row_under(sheet, line);
    add_stored(sheet, counters, ANNOTATION_GPU_COUNTERS);
    add_shown(sheet, counters, COUNTER_COLUMNS);
    sheet_label(sheet, "Kernel", bare_function(counters->name));
    add_where(sheet, line->file, line->line, line->function);
}

static void add_stall(Sheet *sheet, const AnnotationGpuStall *stall) {
    sheet_begin_row(sheet);
    add_stored(sheet, stall, ANNOTATION_GPU_STALL);
    add_shown(sheet, stall, STALL_COLUMNS);
    sheet_label(sheet, "Kernel", bare_function(stall->kernel));
    add_where(sheet, stall->file, stall->line, NULL);
}

/* Calls, waits and allocations, which are the host's, are left out unless `with_host`. */
static Sheet *sheet_of(const AnnotationGpu *gpu, GpuView view, bool with_host) {
    static const char *const on_host[] = {"call", "wait", "allocation", NULL};
    Sheet *sheet = sheet_new();
    for (guint i = 0; view == GPU_STALLS && i < gpu->stalls->len; i++)
        add_stall(sheet, gpu->stalls->pdata[i]);
    for (guint i = 0; i < gpu->lines->len; i++) {
        const AnnotationGpuLine *line = gpu->lines->pdata[i];
        if (view == GPU_LINES)
            add_line(sheet, gpu, line);
        for (guint j = 0; view == GPU_WORK && j < line->works->len; j++) {
            const AnnotationGpuWork *work = line->works->pdata[j];
            if (with_host || !g_strv_contains(on_host, work->kind))
                add_work(sheet, line, work);
        }
        for (guint j = 0; view == GPU_COUNTERS && j < line->counters->len; j++)
            add_counters(sheet, line, line->counters->pdata[j]);
    }
    return sheet;
}

Sheet *view_gpu(const AnnotationGpu *gpu, GpuView view) {
    return sheet_of(gpu, view, true);
}

/* Tenths of a percent, rounded so that they add up to the whole. */
char *view_gpu_split(const AnnotationGpu *gpu) {
    const struct {
        const char *name;
        double seconds;
    } parts[] = {{"host only", gpu->host_only_seconds},
                 {"overlapped", gpu->overlapped_seconds},
                 {"device only", gpu->device_only_seconds},
                 {"host waiting", gpu->host_waiting_seconds},
                 {"idle", gpu->idle_seconds}};
    if (!(gpu->seconds > 0))
        return g_strdup("The run ended before its time was split.");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Of %s", words_seconds(gpu->seconds).text);
    double sum = 0, shown = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        sum += parts[i].seconds;
        double tenths = rint(1000 * sum / gpu->seconds);
        g_string_append_printf(text, "%s %s %.1f%%", i ? "," : ":", parts[i].name,
                               (tenths - shown) / 10);
        shown = tenths;
    }
    g_string_append_printf(text, ". Kernels run for %s, and transfers alone for %s.",
                           words_seconds(gpu->kernel_seconds).text,
                           words_seconds(gpu->transfer_seconds).text);
    return g_string_free(text, false);
}

static void print_devices(const AnnotationGpu *gpu, GString *out) {
    g_autoptr(Sheet) sheet = sheet_new();
    for (guint i = 0; i < gpu->devices->len; i++) {
        sheet_begin_row(sheet);
        add_shown(sheet, gpu->devices->pdata[i], DEVICE_COLUMNS);
    }
    sheet_to_text(sheet, out, G_MAXUINT);
}

static void print_findings(const AnnotationGpu *gpu, GString *out, unsigned rows, unsigned width) {
    if (gpu->findings->len)
        g_string_append(out, "\nFindings\n");
    for (guint i = 0; i < gpu->findings->len && i < rows; i++) {
        const AnnotationGpuFinding *finding = gpu->findings->pdata[i];
        g_autofree char *place = finding->file ? place_label(finding->file, finding->line) : NULL;
        words_paragraph(out, width, "  - ", "%s%s%s [%s]", place ? place : "", place ? ": " : "",
                        finding->text, finding->code);
    }
    if (gpu->findings->len > rows)
        g_string_append_printf(out, "  and %u more\n", gpu->findings->len - rows);
}

void view_gpu_text(const AnnotationGpu *gpu, GString *out, unsigned rows, bool is_brief) {
    static const char *const titles[] = {"Device time by line", "By stream (--view gpu-work)",
                                         "Counters (--view gpu-counters)",
                                         "Stalls (--view gpu-stalls)"};
    unsigned width = MIN(sheet_width(), PARAGRAPH_WIDTH);
    g_autofree char *split = view_gpu_split(gpu);
    g_string_append_c(out, '\n');
    words_paragraph(out, width, "", "%s", split);
    if (!is_brief)
        print_devices(gpu, out);
    for (GpuView view = GPU_LINES; view <= GPU_STALLS; view++) {
        g_autoptr(Sheet) sheet = sheet_of(gpu, view, false);
        if (sheet->rows && (!is_brief || view != GPU_WORK)) {
            g_string_append_printf(out, "\n%s", titles[view]);
            sheet_to_text(sheet, out, view == GPU_LINES ? rows : MIN(rows, DETAIL_ROWS));
        }
    }
    print_findings(gpu, out, rows, width);
    for (guint i = 0; i < gpu->notes->len; i++) {
        g_string_append(out, i ? "" : "\n");
        words_paragraph(out, width, "", "%s", ((const AnnotationSite *)gpu->notes->pdata[i])->text);
    }
}

void view_gpu_json(const AnnotationGpu *gpu, json_t *head) {
    json_object_set_new(head, "gpu", json_from_element(gpu, ANNOTATION_GPU));
}
