#include "common/toolkit.h"

#include <glib.h>

/* A dry run lists nvcc's settings, as lines of "#$ NAME=value". */
static char *nvcc_setting(const char *name) {
    g_autofree char *printed = NULL, *pattern = g_strdup_printf("^#\\$ %s= *(.*)$", name);
    if (!g_spawn_sync(NULL, (char *[]){"nvcc", "--dryrun", "x.o", NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &printed,
                      NULL, NULL))
        return NULL;
    g_autoptr(GRegex) line = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(line, printed, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *toolkit_cuda_root(void) {
    g_autofree char *programs = nvcc_setting("_HERE_");
    return programs ? g_path_get_dirname(programs) : NULL;
}

char *toolkit_cuda_link_flags(void) {
    return nvcc_setting("LIBRARIES");
}

char *toolkit_hip_link_flags(void) {
    g_autofree char *root = NULL;
    if (!g_spawn_sync(NULL, (char *[]){"hipconfig", "--path", NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &root, NULL,
                      NULL, NULL) ||
        *root != '/')
        return NULL;
    g_autofree char *flag = g_strconcat("-L", g_strchomp(root), "/lib", NULL);
    return g_shell_quote(flag);
}
