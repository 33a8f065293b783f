/* Copies a run's call tree into the annotation model. */
#include "report/annotations/profile.h"

#include "report/annotations/gpu.h"
#include "report/annotations/mpi.h"
#include "report/annotations/redact.h"
#include "report/annotations/source.h"
#include "report/patterns/matches.h"

/* Deeper paths are part of their ancestor's time. XML readers refuse much deeper nesting. */
enum { MOST_DEPTH = 100 };

static void add_paths(Annotations *model, GPtrArray *list, const RunNode *parent, unsigned depth) {
    for (guint c = 0; c < parent->children->len && depth < MOST_DEPTH; c++) {
        const RunNode *node = parent->children->pdata[c];
        const RunRegion *region = node->region;
        AnnotationPath *path = annotation_add(model, list, ANNOTATION_PATH);
        path->kind = annotation_text(model, region->kind);
        path->name = annotation_text(model, region->name);
        path->function = annotation_text(model, region->function);
        path->file = annotation_path(model, region->path);
        path->line = region->line;
        path->visits = (double)node->times.wall_visits;
        if (node->times.time_known)
            path->seconds = node->times.wall_seconds;
        add_paths(model, path->paths, node, depth + 1);
    }
}

static void add_run(Annotations *model, const Run *run, const char *folder,
                    const Timeline *timeline, const Matches *matches) {
    model->run = annotation_new(model, ANNOTATION_RUN);
    model->run->folder = annotation_text(model, folder);
    model->run->command = annotation_text(model, run->command);
    model->run->seconds = run->wall_seconds;
    model->run->processes = run->processes;
    model->run->threads = run->threads;
    model->run->gpu = gpu_from_run(model, run);
    model->run->mpi = mpi_from_run(model, run);
    add_paths(model, model->run->paths, run->root, 0);
    if (!model->run->mpi || !run->traces->len)
        return;
    g_autoptr(Timeline) own = timeline ? NULL : timeline_new(run);
    g_autoptr(GPtrArray) patterns = timeline ? NULL : patterns_load(NULL, NULL);
    g_autoptr(Matches) found = timeline ? NULL : matches_find(own, patterns);
    mpi_add_waits(model, model->run->mpi, (timeline ? timeline : own)->waits);
    mpi_add_matches(model, model->run->mpi, timeline ? matches : found);
}

void annotations_add_run(Annotations *model, const Run *run, const char *folder) {
    add_run(model, run, folder, NULL, NULL);
}

static void add_file(Annotations *model, GHashTable *seen, const char *path) {
    if (!path || !g_hash_table_add(seen, (gpointer)path))
        return;
    g_autoptr(SourceText) source = source_read(model, path);
    AnnotationFile *file = annotation_add(model, model->files, ANNOTATION_FILE);
    file->path = path;
    file->sha256 = annotation_text(model, source->sha256);
}

GString *run_to_html(const Run *run, const Timeline *timeline, const Matches *matches,
                     const GPtrArray *notes, const ViewOptions *options) {
    g_autoptr(Annotations) model = annotations_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    add_run(model, run, NULL, timeline, matches);
    for (guint n = 0; n < notes->len; n++)
        ((AnnotationSite *)annotation_add(model, model->notes, ANNOTATION_SITE))->text =
            notes->pdata[n];
    for (guint r = 0; r < run->regions->len; r++)
        add_file(model, seen, annotation_path(model, ((RunRegion *)run->regions->pdata[r])->path));
    const AnnotationGpu *gpu = model->run->gpu;
    for (guint l = 0; gpu && l < gpu->lines->len; l++)
        add_file(model, seen, ((AnnotationGpuLine *)gpu->lines->pdata[l])->file);
    for (guint s = 0; gpu && s < gpu->stalls->len; s++)
        add_file(model, seen, ((AnnotationGpuStall *)gpu->stalls->pdata[s])->file);
    if (options->omits_source)
        redact_source(model);
    return annotations_to_html(model, options);
}
