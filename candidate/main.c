/* osscand: says which loops may move to a GPU, what that would gain, and what stands in the way. */
#include "analysis/frontend/frontend.h"
#include "candidate/advice/advice.h"
#include "candidate/emit/patch.h"
#include "candidate/plan/workload.h"
#include "candidate/port/port.h"
#include "candidate/result.h"
#include "candidate/study/annotate.h"
#include "candidate/study/join.h"
#include "candidate/study/workers.h"
#include "candidate/verify/verify.h"
#include "common/write.h"
#include "report/annotations/diff.h"
#include "report/annotations/redact.h"
#include "report/protect.h"
#include "report/words.h"

#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE };

enum { KEPT_BYTES = 32 << 20 };

static int complain(const GError *error, int status) {
    g_assert(error);
    g_autofree char *message = words_visible(error->message, true);
    fprintf(stderr, "osscand: %s\n", message);
    return status;
}

/* What a diff cannot say: what was left out of it, and why. */
static void tell_patch(const Annotations *model) {
    for (guint r = 0; r < model->patch->rules->len; r++) {
        const AnnotationRule *rule = model->patch->rules->pdata[r];
        const bool is_offload = annotation_is(rule->name, "offload");
        g_autofree char *text = g_strdup_printf("%s:%u: %s: %s", rule->file, rule->line,
                                                is_offload ? "not offloaded" : "note", rule->text);
        g_autofree char *visible = words_visible(text, false);
        if (annotation_is(rule->name, "awaken") ||
            (annotation_is(rule->status, "refused") &&
             (is_offload || annotation_is(rule->name, "hoist"))))
            fprintf(stderr, "osscand: %s\n", visible);
    }
    const bool is_plan = annotation_is(model->patch->subject, "plan");
    if (is_plan && !annotation_is(model->plan->advice, "offload") && model->patch->rules->len)
        fprintf(stderr, "osscand: note: %s\n", model->plan->text);
    g_autofree char *summary = patch_summary(model->patch), *figures = patch_figures(model->patch);
    fprintf(stderr, "osscand: %s%s\n", summary,
            is_plan && !model->patch->rules->len
                ? ": the plan moves none, but --loop FILE:LINE patches any"
                : "");
    if (figures)
        fprintf(stderr, "osscand: %s%s\n", model->plan->open_size ? "at the assumed sizes, " : "",
                figures);
    if (model->patch->build)
        fprintf(stderr, "osscand: build it with %s\n", model->patch->build);
}

static GString *diff_of(const Annotations *model, const char *dialect, GError **error) {
    if (!model->patch || !annotation_is(model->patch->dialect, dialect)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "the file holds no such patch: write it with --patch %s --format xml", dialect);
        return NULL;
    }
    tell_patch(model);
    return annotations_to_diff(model, error);
}

static void redact(Annotations *model, const Options *options) {
    if (model->run && !options->shows_full_command) {
        g_autofree char *command = redact_command(model->run->command);
        model->run->command = annotation_text(model, command);
    }
    if (options->view.omits_source)
        redact_source(model);
}

static int show(Annotations *model, const Options *options, bool has_failed) {
    redact(model, options);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text =
        options->prints_diff ? diff_of(model, options->patch, &error)
        : options->explained.file
            ? annotations_explain(model, options->explained.file, options->explained.line,
                                  options->explained.column, &options->view, &error)
            : options->format(model, &options->view);
    if (!text)
        return complain(error, has_failed || options->prints_diff ? STATUS_FAILED : STATUS_USAGE);
    if (!write_result(text, options->output, &error))
        return complain(error, write_failure_status(error));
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
    run_protect(folder, inputs->run);
    if (!inputs->run)
        complain(error, STATUS_FAILED);
    for (guint p = 0; inputs->run && p < inputs->run->problems->len; p++)
        fprintf(stderr, "osscand: %s\n", (char *)inputs->run->problems->pdata[p]);
    return inputs->run && inputs->run->problems->len == 0;
}

/* Returns whether there were any. */
static bool warn_of_unused_parameters(const Counter *counter) {
    g_auto(GStrv) unused = counter_unused_parameters(counter);
    for (char **text = unused; text && *text; text++)
        fprintf(stderr,
                "osscand: --param %s was not used: no size of that name is left open "
                "(--explain lists a loop's sizes)\n",
                *text);
    return unused && *unused;
}

static SourceLoop *find_loop(const Study *study, const Place *place, GError **error) {
    const AnnotationLoop *found =
        annotations_find_loop(study->model, place->file, place->line, place->column, error);
    for (guint l = 0; found && l < study->loops->len; l++)
        if (((SourceLoop *)study->loops->pdata[l])->annotation == found)
            return study->loops->pdata[l];
    return NULL;
}

/* The views that show a patch get that of the plan, or of a loop outside it that is explained. */
static bool add_plan(Study *study, const Options *options, GError **error) {
    const Dialect *dialect = dialect_named(options->patch);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    for (guint l = 0; options->loops && l < options->loops->len; l++) {
        g_ptr_array_add(named, find_loop(study, &g_array_index(options->loops, Place, l), error));
        if (!named->pdata[l])
            return false;
    }
    for (guint l = 0; options->left_out && l < options->left_out->len; l++) {
        SourceLoop *loop = find_loop(study, &g_array_index(options->left_out, Place, l), error);
        if (!loop)
            return false;
        loop->is_left_out = true;
    }
    for (guint l = 0; options->shaped && l < options->shaped->len; l++) {
        SourceLoop *loop = find_loop(study, &g_array_index(options->shaped, Place, l), error);
        if (!loop)
            return false;
        loop->shape = options->shapes[l];
    }
    SourceLoop *explained =
        options->explained.file ? find_loop(study, &options->explained, NULL) : NULL;
    g_autoptr(GPtrArray) wanted = g_ptr_array_copy(named, NULL, NULL);
    if (explained)
        g_ptr_array_add(wanted, explained);
    study_choose_focus(study, wanted);
    g_autoptr(Plan) plan = plan_new(study, &dialect->abilities, named->len ? named : NULL);
    if (!workload_check(plan->by_hand, error))
        return false;
    advice_write(plan);
    if (explained && !named->len && !explained->annotation->rank &&
        !annotation_is(explained->annotation->advice->action, "data-region")) {
        g_ptr_array_add(named, explained);
        plan_force(plan, named);
    }
    if (options_need_patch(options) && (explained || !options->explained.file))
        emit_patch(plan->port, dialect, advice_write_patch(plan));
    return true;
}

static int study_project(const Project *project, const Inputs *inputs, const Options *options,
                         uint64_t result) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Annotations) model = annotations_new();
    g_autoptr(Mca) mca = options->uses_mca ? mca_new(project->commands) : NULL;
    g_autoptr(Study) study = study_new(project->program, project->reported, model);
    study->host = inputs->host;
    study->device = inputs->device;
    study->compiler = project->compiler;
    study->run = inputs->run;
    study->threads = options->threads;
    study->jobs = options->jobs;
    study->workload =
        (Workload){.steps = options->steps, .scale = options->scale, .phase = options->phase};
    study->traffic = options->traffic;
    study->mca = mca;
    study->cache = options->models ? NULL : project->cache;
    study->parameters = options->parameters;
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
    /* Counts and the plan trace the whole program. If that fails, the verdicts still stand. */
    if (!worker_takes_over()) {
        fputs("osscand: the counts and the plan crashed, or ran out of memory; only verdicts "
              "follow\n",
              stderr);
        advice_write_failure(study);
        exit(show(model, options, true));
    }
    annotate_costs(study);
    annotate_kernels(study);
    if (!add_plan(study, options, &error))
        return complain(error, project->has_failed ? STATUS_FAILED : STATUS_USAGE);
    if (!warn_of_unused_parameters(study->counter) && !study->has_failed)
        result_store(project, result, model);
    const bool has_mca_failed = mca && mca_error(mca) && complain(mca_error(mca), STATUS_FAILED);
    /* Freeing a large study piece by piece would take seconds. */
    exit(show(model, options, project->has_failed || study->has_failed || has_mca_failed));
}

static bool load_machines(Inputs *inputs, const Options *options, GError **error) {
    return (inputs->host =
                host_load(options->host ? options->host : MACHINE_DEFAULT_HOST, error)) &&
           (inputs->device =
                device_load(options->device ? options->device : MACHINE_DEFAULT_DEVICE, error));
}

static bool check_planning(const GPtrArray *planning, bool *outlines, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "osscand");
    g_ptr_array_add(words, "--profile=run");
    g_ptr_array_extend(words, (GPtrArray *)planning, NULL, NULL);
    g_autoptr(Options) options = options_parse((int)words->len, (char **)words->pdata, error);
    g_auto(Inputs) inputs = {0};
    *outlines = options && dialect_named(options->patch)->abilities.outlines;
    return options && load_machines(&inputs, options, error);
}

static int analyse(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Inputs) inputs = {0};
    if (!load_machines(&inputs, options, &error))
        return complain(error, STATUS_USAGE);
    if (options->memory)
        inputs.device->is_unified = strcmp(options->memory, "unified") == 0;
    inputs.device->is_unified &= !dialect_named(options->patch)->abilities.outlines;
    const bool is_run_whole = !options->profile || read_run(&inputs, options->profile);
    g_autoptr(Project) project = project_load(options, inputs.run, &error);
    if (!project)
        return complain(error, STATUS_FAILED);
    if (write_is_refused(options->output, &error))
        return complain(error, STATUS_USAGE);
    project->has_failed |= !is_run_whole;
    compiler_price(project->compiler, dialect_named(options->patch)->priced_as, inputs.device);
    const uint64_t result = result_key(project, options, inputs.host, inputs.device);
    g_autoptr(Annotations) kept = result_load(project, result);
    return kept ? show(kept, options, project->has_failed)
                : study_project(project, &inputs, options, result);
}

static int render(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Annotations) model = annotations_read(options->files[0], &error);
    if (!model)
        return complain(error, STATUS_FAILED);
    annotations_protect_sources(model);
    annotations_note_changes(model);
    return show(model, options, false);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    /* Traces come and go by the thousand, and fresh pages cost more than making them does. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 2);
    mallopt(M_TOP_PAD, KEPT_BYTES);
    if (argc > 1 && strcmp(argv[1], "calibrate") == 0)
        return calibrate_main(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "verify") == 0)
        return verify_main(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "port") == 0)
        return port_main(argc - 1, argv + 1, check_planning);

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
