/* Stands for a source file before and after an edit. Each argument is one visit to a loop:
 * ID,FINGERPRINT,PATH,LINE,MILLISECONDS. */
#include "scenario.h"

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        char *id = strtok(words[i], ","), *fingerprint = strtok(NULL, ","), *path = strtok(NULL, ",");
        unsigned line = (unsigned)atoi(strtok(NULL, ","));
        oss_region region = OSS_REGION(id, "loop", "for i", path, "step(int)", id, fingerprint, line, line);
        OSS_PROBE(guard, region);
        usleep((useconds_t)(1000 * atoi(strtok(NULL, ","))));
    }
}
