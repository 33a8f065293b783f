/* The folder in which a port's work is kept, and what tells whether that still holds. */
#include "candidate/port/work.h"

#include "common/cache_file.h"
#include "common/digest.h"
#include "common/library.h"
#include "common/permissions.h"
#include "common/user_cache.h"
#include "common/write.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* The variables that differ from one terminal or one moment to the next. Any other may matter. */
#define FLEETING_VARIABLES                                                                         \
    "^(_|OLDPWD|SHLVL|COLUMNS|LINES|DISPLAY|WINDOWID|(SSH|TERM|TMUX|XDG_SESSION)\\w*)="

/* One that the user names may hold anything, so ours is inside it. */
static char *make_folder(const PortOptions *options, GError **error) {
    g_autofree char *current = realpath(".", NULL),
                    *base = options->folder ? g_strdup(options->folder) : user_cache_open("port");
    g_autofree char *folder =
        base ? g_strdup_printf("%s/port-%08" PRIx32, base, (uint32_t)digest_with_text(0, current))
             : NULL;
    if (folder && folder_make_private(folder))
        return g_steal_pointer(&folder);
    conclude(error, VERDICT_NONE, "cannot write in %s: %s. Name another folder with --work.",
             base ? base : g_get_user_cache_dir(), g_strerror(errno));
    return NULL;
}

static bool is_open_as(const char *path, int descriptor) {
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/* What we write, and what an earlier `port` has. */
static bool is_ours(const char *path, const void *data) {
    const PortOptions *options = data;
    return g_str_has_suffix(path, ".diff") ||
           (options->output && files_are_same(path, options->output)) ||
           is_open_as(path, STDOUT_FILENO) || is_open_as(path, STDERR_FILENO);
}

static uint64_t key_of(const Work *work) {
    uint64_t key = workspace_digest(work->check.space, is_ours, work->options);
    g_auto(GStrv) variables = g_get_environ();
    for (char **variable = variables; *variable; variable++)
        if (!g_regex_match_simple(FLEETING_VARIABLES, *variable, G_REGEX_RAW, 0))
            key += digest_with_text(0, *variable);
    struct stat program = {0};
    stat("/proc/self/exe", &program);
    key = digest_with_text(digest_with(key, (uint64_t)program.st_mtime), g_get_host_name());
    return digest_with_text(key, work->options->verify.build);
}

bool work_open(Work *work, GError **error) {
    g_autofree char *folder = make_folder(work->options, error);
    work->check.options = &work->options->verify;
    work->start_us = g_get_monotonic_time();
    if (!folder || !(work->check.space = workspace_new(folder, error)))
        return false;
    work->lock = open(work_file(work, "lock"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (flock(work->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return conclude(
            error, VERDICT_NONE,
            "another `osscand port` is at work on this folder. Wait for it, or give --work.");
    work->key = key_of(work);
    return true;
}

void work_clear(Work *work) {
    g_ptr_array_unref(work->shapes);
    g_clear_pointer(&work->check.compiles, g_ptr_array_unref);
    g_clear_pointer(&work->check.space, workspace_free);
    if (work->lock > 0)
        close(work->lock);
}

const char *work_file(const Work *work, const char *name) {
    return workspace_file(work->check.space, name);
}

void work_begin(Work *work, const char *step) {
    work->step = step;
    fprintf(stderr, "osscand: port: [%4.0f s] %s\n",
            (double)(g_get_monotonic_time() - work->start_us) / G_USEC_PER_SEC, step);
}

char *work_recall(const Work *work, const char *name, const char *subject) {
    g_autoptr(GBytes) kept =
        work->options->is_fresh
            ? NULL
            : cache_file_load(work_file(work, name), digest_with_text(work->key, subject));
    return kept ? g_strndup(g_bytes_get_data(kept, NULL), g_bytes_get_size(kept)) : NULL;
}

void work_keep(const Work *work, const char *name, const char *subject, const char *text) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const guint8 *)text, (guint)strlen(text) + 1);
    cache_file_store(work_file(work, name), digest_with_text(work->key, subject), bytes);
}

bool work_run(const Work *work, const char *program, const char *const *arguments, Ending *ending,
              GError **error) {
    const Workspace *space = work->check.space;
    g_autofree char *path = program_path(program);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, path);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder), variables = workspace_environment(space);
    const double limit = work->options->verify.seconds;
    workspace_enter(space);
    return shell_run(&(ShellCommand){(const char *const *)words, space->copy, variables,
                                     work_file(work, "output"), work_file(work, "log"),
                                     limit ? limit : G_MAXDOUBLE},
                     ending, error);
}
