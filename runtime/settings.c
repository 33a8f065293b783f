/* Reads the OSS_ variables, once, before the program can change them or its working directory. */
#include "runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Settings settings;

#ifdef __x86_64__
#include <cpuid.h>

/* The kernel drops the counter as a clock source when it finds the cores out of step. */
static bool kernel_offers_tsc(void) {
    char sources[256] = "";
    int file = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                    O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    bool offered = read(file, sources, sizeof sources - 1) <= 0 || strstr(sources, "tsc");
    close(file);
    return offered;
}

static bool tsc_is_invariant(void) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && (edx & 1U << 8) &&
           kernel_offers_tsc();
}
#else
static bool tsc_is_invariant(void) {
    return false;
}
#endif

/* NULL if it is unset or empty, and always in a set-user-ID program. */
static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* True if the variable is `other`. Warns if it is neither that nor `usual`. */
static bool departs(const char *name, const char *usual, const char *other) {
    const char *value = variable(name);
    if (value && strcmp(value, usual) != 0 && strcmp(value, other) != 0)
        warn("%s=%s is ignored: it must be %s or %s", name, value, usual, other);
    return value && strcmp(value, other) == 0;
}

static void read_folder(void) {
    const char *folder = variable("OSS_OUTPUT");
    char made_up[NAME_MAX];
    if (!folder) {
        snprintf(made_up, sizeof made_up, "oss-%.100s-%lld-%d", program_invocation_short_name,
                 (long long)time(NULL), (int)getpid());
        folder = made_up;
    }
    char here[PATH_MAX] = "";
    if (folder[0] != '/' && !getcwd(here, sizeof here))
        here[0] = '\0';
    int length = snprintf(settings.folder, sizeof settings.folder, "%s%s%s", here,
                          here[0] ? "/" : "", folder);
    if (length < 0 || (size_t)length >= sizeof settings.folder)
        settings.folder[0] = '\0';
}

void settings_read(void) {
    read_folder();
    settings.throttle = !departs("OSS_THROTTLE", "1", "0");
    bool monotonic = departs("OSS_CLOCK", "auto", "monotonic") || !tsc_is_invariant();
    settings.clock = monotonic ? OSS_CLOCK_MONOTONIC : OSS_CLOCK_TSC;
}
