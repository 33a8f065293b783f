/* Counters with the names in NAMES, which count the program's `cells`. One whose name starts with a
 * minus is multiplexed, and falls. */
#include <oss/plugin.h>
#include <stdlib.h>
#include <string.h>

extern long long cells;
static int signs[9], count;

static bool open_source(const oss_host *host) {
    for (char *name = strtok(strdup(getenv("NAMES")), "+"); name; name = strtok(NULL, "+")) {
        signs[count++] = *name == '-' ? -1 : 1;
        host->add_counter(name + (*name == '-'), "", *name == '-' ? OSS_SOURCE_MULTIPLEXED : 0);
    }
    return true;
}

static void read_counters(void *thread, int64_t *values) {
    for (int i = 0; i < count; i++)
        values[i] = signs[i] * cells;
}

const oss_source_plugin oss_source = {.version = OSS_PLUGIN_VERSION, .open = open_source, .read = read_counters};
