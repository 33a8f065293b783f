/* Preloaded into a user's build. In a process that turns out to be a compiler's driver, it logs the
 * command line and starts the driver again with other flags. So it does not matter how the build
 * names its compiler: by a path, a variable, or through an MPI wrapper. */
#include "compiler.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Set for a driver that has its flags, and so for whatever it starts. */
#define INSIDE_VARIABLE "OSS_VERIFY_INSIDE"

#define VERSIONED(names) "?(*-)@(" names ")?(-+([0-9.]))"

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static const char *family_of(const char *name) {
    if (matches(VERSIONED("clang|clang++"), name))
        return FAMILY_CLANG;
    if (matches(VERSIONED("gcc|g++|cc|c++"), name))
        return FAMILY_GCC;
    if (matches("@(nvcc|nvc|nvc++|pgcc|pgc++|icc|icpc|icx|icpx|hipcc|xlc|xlc_r|xlC|xlC_r|xlc++|"
                "craycc|crayCC|tcc)",
                name))
        return FAMILY_OTHER;
    return NULL;
}

static bool has_word(char **words, const char *pattern) {
    for (words++; *words; words++)
        if (matches(pattern, *words))
            return true;
    return false;
}

/* In one write, as a parallel build's compilers share the log. */
static void log_line(const char *log_path, const char *family, const char *path, int count,
                     char **words) {
    char folder[PATH_MAX], *text = NULL;
    size_t bytes = 0;
    FILE *record = open_memstream(&text, &bytes);
    fprintf(record, "%s%c%s%c%s%c%d%c", family, 0, path, 0,
            getcwd(folder, sizeof folder) ? folder : "", 0, count, 0);
    for (int w = 0; w < count; w++)
        fprintf(record, "%s%c", words[w], 0);
    fclose(record);
    const int log = open(log_path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (write(log, text, bytes) < 0)
        perror("osscand verify: the log of compilers");
    close(log);
    free(text);
}

static char *setting(const char *family, const char *part) {
    char name[64];
    snprintf(name, sizeof name, COMPILER_PREFIX "%s%s", family, part);
    const char *value = getenv(name);
    return strdup(value ? value : "");
}

static char **append_lines(char **end, char *text) {
    for (char *line; (line = strsep(&text, "\n"));)
        if (*line)
            *end++ = line;
    return end;
}

static bool is_dropped(char **patterns, const char *word) {
    while (*patterns && !matches(*patterns, word))
        patterns++;
    return *patterns != NULL;
}

static void restart(const char *family, const char *path, int count, char **words) {
    const bool links = !has_word(words, "-@(c|S|E|M|MM|r|fsyntax-only)");
    char *drop = setting(family, PART_DROP), *first = setting(family, PART_FIRST),
         *always = setting(family, PART_ALWAYS), *last = setting(family, PART_LAST);
    char *openmp = has_word(words, "-fopenmp?(=*)") ? setting(family, PART_OPENMP) : strdup("");
    char **patterns = calloc(strlen(drop) + 1, sizeof *patterns);
    append_lines(patterns, drop);
    char **line =
        calloc((size_t)count + strlen(first) + strlen(always) + strlen(openmp) + strlen(last) + 2,
               sizeof *line);
    char **end = line;
    char *launcher = getenv(COMPILER_LAUNCHER_VARIABLE);
    if (launcher)
        *end++ = launcher;
    *end++ = words[0];
    end = links ? append_lines(end, first) : end;
    for (int w = 1; w < count; w++)
        if (!is_dropped(patterns, words[w]))
            *end++ = words[w];
        else if (matches("-X*", words[w])) /* it passes the next word on */
            w++;
    end = append_lines(append_lines(end, always), openmp);
    if (links)
        append_lines(end, last);
    const char *other = setting(family, PART_PATH);
    execv(launcher ? launcher : *other ? other : path, line);
    perror(path);
    _exit(127);
}

/* What is built here has probes or hooks, and the user's next build would take it for its own. */
static void refuse_outside(char **words) {
    const char *output = "a.out";
    for (char **word = words + 1; *word; word++)
        if (strncmp(*word, "-o", 2) == 0)
            output = (*word)[2] || !word[1] ? *word + 2 : word[1];
    char folder[PATH_MAX], *copy = strdup(output), *roots = setting("ROOTS", ""), *rest = roots;
    bool is_inside = !*roots || has_word(words, "-@(E|M|MM|fsyntax-only)") ||
                     !realpath(dirname(copy), folder) || strcmp(folder, "/dev") == 0;
    for (const char *root; !is_inside && (root = strsep(&rest, "\n"));)
        is_inside =
            *root && strncmp(folder, root, strlen(root)) == 0 && strchr("/", folder[strlen(root)]);
    free(copy);
    free(roots);
    if (is_inside)
        return;
    fprintf(stderr,
            "osscand: error: the build would write in %s, outside the copy of the current "
            "folder. Give a command that builds inside it.\n",
            folder);
    _exit(1);
}

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void intercept(int count, char **words) {
    char path[PATH_MAX];
    const char *given = getenv(COMPILER_LOG_VARIABLE);
    char log_path[PATH_MAX];
    snprintf(log_path, sizeof log_path, "%s", given ? given : "");
    if (count < 2 || !*log_path || getenv(INSIDE_VARIABLE) || !realpath("/proc/self/exe", path))
        return;
    const char *name = strrchr(path, '/') + 1;
    /* These would keep our objects, or have them made where our flags are not added. */
    if (matches("@(sccache|distcc|icecc)", name) &&
        matches("?(*/)@(sccache|distcc|icecc)", words[0]) && words[1][0] != '-')
        execvp(words[1], words + 1);
    const char *family = family_of(name);
    if (!family)
        return;
    setenv(INSIDE_VARIABLE, "1", 1);
    const bool has_input = has_word(words, "@(-|[!-]*)");
    if (!has_input || has_word(words, "-@(cc1*|print-*|-print-*|-version|dumpversion|dumpmachine)"))
        return;
    refuse_outside(words);
    log_line(log_path, family, path, count, words);
    if (strcmp(family, FAMILY_OTHER) != 0 || getenv(COMPILER_PREFIX FAMILY_OTHER PART_LAST))
        restart(family, path, count, words);
}
