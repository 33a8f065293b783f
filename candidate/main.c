/* osscand: says which loops may move to a GPU, what that would gain, and what stands in the way. */
#include "analysis/frontend/frontend.h"
#include "candidate/annotate.h"
#include "candidate/join.h"
#include "candidate/plan/plan.h"
#include "candidate/project.h"
#include "report/annotations/source.h"
#include "report/words.h"
#include "report/write.h"

#include <locale.h>
#include <string.h>

enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE };

static int complain(const GError *error, int status) {
    g_assert(error);
    g_autofree char *message = words_visible(error->message, true);
    fprintf(stderr, "osscand: %s\n", message);
    return status;
}

static int show(const Annotations *model, const Options *options, bool has_failed) {
    g_autoptr(GError) error = NULL;
    for (guint f = 0; f < model->files->len && options->output; f++) {
        g_autofree char *path =
            source_path(model, ((AnnotationFile *)model->files->pdata[f])->path);
        if (write_would_replace(options->output, path, &error))
            return complain(error, STATUS_USAGE);
    }
    g_autoptr(GString) text =
        options->explain_file ? annotations_explain(model, options->explain_file,
                                                    options->explain_line, &options->view, &error)
                              : options->format(model, &options->view);
    if (!text)
        return complain(error, has_failed ? STATUS_FAILED : STATUS_USAGE);
    if (!write_result(text, options->output, &error))
        return complain(error, STATUS_FAILED);
    return has_failed ? STATUS_FAILED : STATUS_DONE;
}

/* What the command line names besides the sources. */
typedef struct {
    Host *host;
    Device *device;
    Run *run;
} Inputs;

static void inputs_clear(Inputs *inputs) {
    host_free(inputs->host);
    device_free(inputs->device);
    run_free(inputs->run);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)

/* Returns whether all of the run could be read. Without it, the source alone is reported on. */
static bool read_run(Inputs *inputs, const char *folder) {
    g_autoptr(GError) error = NULL;
    inputs->run = run_read(folder, &error);
    if (!inputs->run)
        complain(error, STATUS_FAILED);
    for (guint p = 0; inputs->run && p < inputs->run->problems->len; p++)
        fprintf(stderr, "osscand: %s\n", (char *)inputs->run->problems->pdata[p]);
    return inputs->run && inputs->run->problems->len == 0;
}

static void warn_of_unused_parameters(const Counter *counter) {
    g_auto(GStrv) unused = counter_unused_parameters(counter);
    for (char **text = unused; text && *text; text++)
        fprintf(stderr,
                "osscand: --param %s was not used: no size of that name is left open "
                "(--explain lists a loop's sizes)\n",
                *text);
}

static int study_project(const Project *project, const Inputs *inputs, const Options *options) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Annotations) model = annotations_new();
    g_autoptr(Mca) mca = options->uses_mca ? mca_new(project->commands) : NULL;
    g_autoptr(Study) study = study_new(project->program, project->reported, model);
    study->host = inputs->host;
    study->device = inputs->device;
    study->run = inputs->run;
    study->threads = options->threads;
    study->traffic = options->traffic;
    study->mca = mca;
    study->counter =
        counter_new(project->program, study->tracer, inputs->run ? join_mean : NULL, study);
    for (char **text = options->parameters; text && *text; text++)
        if (!counter_add_parameter(study->counter, *text, &error))
            return complain(error, STATUS_USAGE);

    study_judge(study);
    project_annotate_errors(project, study);
    annotate_setting(study, options->profile);
    if (study->run)
        join_run(study);
    annotate_loops(study);
    annotate_kernels(study);
    plan_make(study);
    warn_of_unused_parameters(study->counter);
    const bool has_mca_failed = mca && mca_error(mca) && complain(mca_error(mca), STATUS_FAILED);
    return show(model, options, project->has_failed || has_mca_failed);
}

static int analyse(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Inputs) inputs = {0};
    inputs.host = host_load(options->host ? options->host : MACHINE_DEFAULT_HOST, &error);
    if (inputs.host)
        inputs.device =
            device_load(options->device ? options->device : MACHINE_DEFAULT_DEVICE, &error);
    if (!inputs.device)
        return complain(error, STATUS_USAGE);
    const bool is_run_whole = !options->profile || read_run(&inputs, options->profile);
    g_autoptr(Project) project = project_load(options, &error);
    if (!project)
        return complain(error, STATUS_FAILED);
    project->has_failed |= !is_run_whole;
    return study_project(project, &inputs, options);
}

static int render(const Options *options) {
    g_autoptr(GError) error = NULL;
    if (write_would_replace(options->output, options->files[0], &error))
        return complain(error, STATUS_USAGE);
    g_autoptr(Annotations) model = annotations_read(options->files[0], &error);
    if (!model)
        return complain(error, STATUS_FAILED);
    annotations_note_changes(model);
    return show(model, options, false);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    if (argc > 1 && strcmp(argv[1], "calibrate") == 0)
        return calibrate_main(argc - 1, argv + 1);

    g_autoptr(GError) error = NULL;
    g_autoptr(Options) options = options_parse(argc, argv, &error);
    if (!options) {
        fprintf(stderr, "osscand: %s\nSee osscand --help.\n", error->message);
        return STATUS_USAGE;
    }
    if (options->task == TASK_VERSION) {
        g_autofree char *frontend = frontend_version();
        printf("osscand (Offload Scout) %s, with %s\n", OSS_VERSION, frontend);
        return STATUS_DONE;
    }
    if (options->task == TASK_SERVE)
        return annotations_serve(options->files[0]);
    return options->task == TASK_RENDER ? render(options) : analyse(options);
}
