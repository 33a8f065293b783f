#include "scenario.h"

static void thrower(int depth) {
    OSS_REGION_SCOPE("scope");
    OSS_REGION_BEGIN("marked");
    if (depth == 0)
        throw depth;
    thrower(depth - 1);
    OSS_REGION_END("marked");
}

static struct Global {
    Global() { visit(); }
    ~Global() { visit(); }
} global;

int main() {
    PROBE("outer");
    for (int i = 0; i < 100; i++) {
        try {
            thrower(2);
        } catch (int) {
            PROBE("handler");
        }
    }
}
