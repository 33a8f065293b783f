#include "physics.h"

#define DAMPING 0.5
static const real weight = 2;

static real helper(real u) {
    return DAMPING * u + weight;
}

real flux(real u) {
    return helper(u);
}
