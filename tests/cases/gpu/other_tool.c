/* The least that an OpenMP tool can be. */
#include <stdio.h>

static int initialize(void) {
    return puts("other tool") > 0;
}

static void finalize(void) {
}

void *ompt_start_tool(void) {
    static void *tool[3] = {initialize, finalize};
    return tool;
}
