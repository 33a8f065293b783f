/* ossprof report for the device views. */
#include "report/annotations/profile.h"
#include "report/device/devices.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/view.h"
#include "report/ossprof/view_gpu.h"

static int explain_absence(const Run *run, const char *folder, GpuView view) {
    const GPtrArray *messages = run->devices ? run->devices->messages : NULL;
    const char *what = view == GPU_COUNTERS ? "kernel counters"
                       : view == GPU_STALLS ? "samples of kernels"
                                            : "work on a device";
    if (messages && messages->len)
        return complain(STATUS_FAILED, "%s has no %s. During the run: %s", folder, what,
                        (const char *)messages->pdata[0]);
    if (view >= GPU_COUNTERS)
        return complain(STATUS_FAILED, "%s has no %s; measure with `ossprof run --gpu %s`", folder,
                        what, view == GPU_COUNTERS ? "counters" : "stalls");
    return complain(STATUS_FAILED,
                    "%s has no %s. CUDA is measured, and OpenMP target with clang's runtime; "
                    "`ossprof --version` says whether this build has them",
                    folder, what);
}

/* CSV has no place for these. */
static void print_notes(const AnnotationGpu *gpu) {
    g_autofree char *split = view_gpu_split(gpu);
    complain(STATUS_DONE, "%s", split);
    for (guint i = 0; i < gpu->notes->len; i++)
        complain(STATUS_DONE, "%s", ((const AnnotationSite *)gpu->notes->pdata[i])->text);
}

int report_gpu(const Run *run, const char *folder, int view, const char *format,
               const ViewOptions *options, GString *out) {
    if (!run_has_device_work(run) || (view == GPU_COUNTERS && !run->devices->counters->len) ||
        (view == GPU_STALLS && !run->devices->stalls->len))
        return explain_absence(run, folder, view);
    if (strcmp(format, "html") == 0) {
        g_autoptr(GPtrArray) notes = summary_notes(run);
        g_autoptr(GString) page = run_to_html(run, NULL, NULL, notes, options);
        g_string_append(out, page->str);
        return STATUS_DONE;
    }
    g_autoptr(Annotations) model = annotations_new();
    bool is_text = strcmp(format, "text") == 0;
    if (!is_text)
        model->directory = "/"; /* programs get whole paths, as in the other views */
    const AnnotationGpu *gpu = gpu_from_run(model, run);
    g_autoptr(Sheet) sheet = view_gpu(gpu, view);
    if (is_text) {
        summary_heading(run, out);
        if (view == GPU_LINES)
            view_gpu_text(gpu, out, options->top, false);
        else
            sheet_to_text(sheet, out, options->top);
        summary_footing(run, out);
    } else if (strcmp(format, "csv") == 0) {
        print_notes(gpu);
        sheet_to_csv(sheet, out);
    } else {
        struct json_t *head = summary_json(run);
        view_gpu_json(gpu, head);
        sheet_to_json(sheet, out, head);
    }
    return STATUS_DONE;
}
