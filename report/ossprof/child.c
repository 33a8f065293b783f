/* Starts the measured command, passes signals on to it, and watches its processes. */
#include "report/ossprof/child.h"

#include "report/ossprof/ossprof.h"
#include "report/run_file.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

enum { SHORTEST_PAUSE_US = 100000, LONGEST_PAUSE_US = 5000000 };

typedef struct {
    pid_t pid;
    const char *folder;
    bool is_shared;
    GHashTable *ended; /* the paths of files whose processes are known to be gone */
} Watch;

/* The file of the program that the child became last, through exec. NULL if it has none. */
static char *own_file(const Watch *watch) {
    char *path = NULL;
    for (unsigned number = 0;; number++) {
        g_autofree char *next = g_strdup_printf("%s/%s-%d-%u" OSS_FILE_SUFFIX, watch->folder,
                                                g_get_host_name(), watch->pid, number);
        if (!g_file_test(next, G_FILE_TEST_EXISTS))
            return path;
        g_free(path);
        path = g_steal_pointer(&next);
    }
}

static void watch_file(const Watch *watch, const char *path, pid_t ended_pid) {
    if (path && !g_hash_table_contains(watch->ended, path) &&
        !process_file_watch(path, (uint32_t)ended_pid))
        g_hash_table_add(watch->ended, g_strdup(path));
}

static void watch_own_file(const Watch *watch, pid_t ended_pid) {
    g_autofree char *path = own_file(watch);
    watch_file(watch, path, ended_pid);
}

static void watch_files(const Watch *watch) {
    if (watch->is_shared) {
        watch_own_file(watch, 0);
        return;
    }
    g_autofree char *local = g_strdup_printf("%s-", g_get_host_name());
    g_autoptr(GPtrArray) paths = process_file_list(watch->folder, NULL);
    for (guint i = 0; paths && i < paths->len; i++)
        if (g_str_has_prefix(strrchr(paths->pdata[i], '/') + 1, local))
            watch_file(watch, paths->pdata[i], 0);
}

/* The terminal sends its signals to the command itself. */
static bool is_from_terminal(const siginfo_t *info) {
    return info->si_code == SI_KERNEL && (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

/* Looks every 1% of the time so far, so that a long job's file system is left in peace. */
static ChildResult wait_for(const Watch *watch, const sigset_t *signals) {
    gint64 start_us = g_get_monotonic_time();
    bool interrupted = false;
    int status = 0;
    while (waitpid(watch->pid, &status, WNOHANG) == 0) {
        gint64 pause_us = (g_get_monotonic_time() - start_us) / 100;
        pause_us = CLAMP(pause_us, SHORTEST_PAUSE_US, LONGEST_PAUSE_US);
        struct timespec pause = {pause_us / G_USEC_PER_SEC, pause_us % G_USEC_PER_SEC * 1000};
        siginfo_t info;
        if (sigtimedwait(signals, &info, &pause) < 0)
            watch_files(watch);
        else if (is_from_terminal(&info))
            interrupted = true;
        else if (info.si_signo != SIGCHLD)
            kill(watch->pid, info.si_signo);
    }
    watch_own_file(watch, watch->pid);
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return (ChildResult){true, number ? 128 + number : WEXITSTATUS(status), number,
                         interrupted && number == SIGINT};
}

static int spawn(pid_t *pid, char **command, char **environment, const sigset_t *mask) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(pid, command[0], NULL, &attributes, command, environment);
    posix_spawnattr_destroy(&attributes);
    return error;
}

ChildResult child_run(char **command, char **environment, const char *folder, bool is_shared) {
    static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGABRT};
    sigset_t signals, original;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
        sigaddset(&signals, awaited[i]);
    sigprocmask(SIG_BLOCK, &signals, &original);
    signal(SIGCHLD, SIG_DFL);

    g_autoptr(GHashTable) ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Watch watch = {0, folder, is_shared, ended};
    int error = spawn(&watch.pid, command, environment, &original);
    if (error)
        return (ChildResult){.status = complain(error == ENOENT ? 127 : 126, "cannot run %s: %s",
                                                command[0], g_strerror(error))};
    return wait_for(&watch, &signals);
}
