#include "candidate/emit/patch.h"

#include "candidate/emit/awaken.h"

#include "candidate/emit/data.h"
#include "candidate/emit/kernel.h"
#include "candidate/emit/names.h"
#include "candidate/emit/notes.h"
#include "candidate/emit/outlined/build.h"
#include "candidate/emit/outlined/file.h"
#include "candidate/emit/outlined/unused.h"
#include "candidate/emit/outside.h"
#include "candidate/emit/setup.h"
#include "candidate/emit/support.h"
#include "report/annotations/diff.h"

/* Something to write at a statement. Exactly one of the last four is set. */
typedef struct {
    const IrNode *node;
    const DataRegion *region;
    const LocalArray *local;
    const HostSite *site;
    const Kernel *kernel;
} Task;

/* The sort is stable, so that at one statement the outer layers come first. */
static int by_place(const void *a, const void *b) {
    const uint32_t left = ((const Task *)a)->node->order, right = ((const Task *)b)->node->order;
    return (left > right) - (left < right);
}

static GArray *tasks_of(const Residency *residency) {
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(Task));
    for (guint r = 0; r < residency->regions->len; r++) {
        const DataRegion *region = residency->regions->pdata[r];
        g_array_append_vals(tasks, &(Task){region->range.first, .region = region}, 1);
    }
    for (guint l = 0; l < residency->locals->len; l++) {
        const LocalArray *local = &g_array_index(residency->locals, LocalArray, l);
        g_array_append_vals(tasks, &(Task){local->statement, .local = local}, 1);
    }
    for (guint s = 0; s < residency->host_sites->len; s++) {
        const HostSite *site = residency->host_sites->pdata[s];
        g_array_append_vals(tasks, &(Task){site->node, .site = site}, 1);
    }
    for (guint k = 0; k < residency->launches->kernels->len; k++) {
        const Kernel *kernel = residency->launches->kernels->pdata[k];
        g_array_append_vals(tasks, &(Task){kernel->range.first, .kernel = kernel}, 1);
    }
    g_array_sort(tasks, by_place);
    return tasks;
}

static void store_edit(Study *study, AnnotationPatch *patch, AnnotationEdit edit) {
    g_autofree char *text = edit_encode(edit.text);
    edit.text = annotation_text(study->model, text);
    *(AnnotationEdit *)annotation_add(study->model, patch->edits, ANNOTATION_EDIT) = edit;
}

static void store_edits(Emitter *emitter, AnnotationPatch *patch) {
    Study *study = emitter->legality->study;
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(NewFile));
    g_autoptr(GPtrArray) build_files = g_ptr_array_new_with_free_func(g_free);
    unused_locals_remove(emitter);
    kernel_files_write(emitter, files);
    if (emitter->kernel_files->len)
        patch->build = build_files_write(emitter, build_files);
    support_write(emitter, files);
    edits_settle(emitter->edits);
    for (guint e = 0; e < emitter->edits->len; e++) {
        const Edit *edit = emitter->edits->pdata[e];
        store_edit(study, patch,
                   (AnnotationEdit){study_add_file(study, edit->file)->annotation->path, edit->text,
                                    edit->begin, edit->end - edit->begin, false});
    }
    for (guint f = 0; f < files->len; f++) {
        const NewFile *file = &g_array_index(files, NewFile, f);
        store_edit(
            study, patch,
            (AnnotationEdit){annotation_path(study->model, file->path), file->text, 0, 0, true});
    }
}

static bool kernels_call(const Emitter *emitter, bool (*test)(const IrFunction *callee)) {
    const GPtrArray *kernels = emitter->residency->launches->kernels;
    for (guint k = 0; k < kernels->len; k++) {
        const GPtrArray *callees = ((const Kernel *)kernels->pdata[k])->callees;
        for (guint c = 0; c < callees->len; c++)
            if (test(callees->pdata[c]))
                return true;
    }
    return false;
}

/* gcc 12 crashes on such a function for nvptx, in its named return value optimisation. */
static bool returns_struct(const IrFunction *callee) {
    return callee->result->kind == IR_TYPE_RECORD;
}

/* It was analysed without the host's SIMD instructions, and a device has none of them. */
static bool is_eigens(const IrFunction *callee) {
    return g_str_has_prefix(callee->qualified, "Eigen::");
}

static const char *build_line(const Emitter *emitter) {
    const Dialect *dialect = emitter->dialect;
    return annotation_printf(
        emitter->legality->study->model,
        "%s, or gcc %s -foffload=nvptx-none -foffload-options=-lm%s%s%s%s%s",
        dialect->other_compilers, dialect->gcc_flags,
        emitter->needs_libatomic ? " -foffload-options=-latomic" : "",
        kernels_call(emitter, returns_struct) ? " -foffload-options=-fdisable-tree-nrv" : "",
        dialect->gcc_warning,
        *dialect->gcc_lanes && !*emitter->lanes ? " (slow, unless patched with --compiler gcc)"
                                                : "",
        kernels_call(emitter, is_eigens) ? "; with any of them, add -DEIGEN_DONT_VECTORIZE" : "");
}

void emit_patch(const Port *port, const Dialect *dialect, AnnotationPatch *patch) {
    const Residency *residency = port->residency;
    g_autoptr(GPtrArray) edits = edits_new(), kernel_files = kernel_files_new(),
                         moved_locals = g_ptr_array_new();
    g_autoptr(GHashTable) includable = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) names = names_new(), tasks = tasks_of(residency), users = support_users_new();
    Emitter emitter = {
        .dialect = dialect,
        .residency = residency,
        .legality = residency->legality,
        .sources = residency->legality->sources,
        .edits = edits,
        .names = names,
        .support_users = users,
        .kernel_files = kernel_files,
        .moved_locals = moved_locals,
        .includable = includable,
        .patch = patch,
        .lanes = residency->legality->study->compiler->needs_lanes ? dialect->gcc_lanes : ""};
    emit_setup(&emitter);
    emit_outside(&emitter);
    for (guint t = 0; t < tasks->len; t++) {
        const Task *task = &g_array_index(tasks, Task, t);
        if (task->region)
            emit_region(&emitter, task->region);
        else if (task->local)
            emit_local(&emitter, task->local);
        else if (task->site)
            emit_host_site(&emitter, task->site);
        else
            emit_kernel(&emitter, task->kernel);
    }
    emit_openings(&emitter);
    store_edits(&emitter, patch);
    patch->dialect = dialect->word;
    if (tasks->len && dialect->awakens_openmp)
        awaken_tell(residency->legality->study, patch);
    if (tasks->len && residency->legality->study->device->is_unified)
        patch->build = dialect->unified_build;
    else if (tasks->len && !dialect->language)
        patch->build = build_line(&emitter);
}
