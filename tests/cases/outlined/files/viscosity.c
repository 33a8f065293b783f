#include "physics.h"

#ifndef DAMPING
#define DAMPING 0.9
#endif
static const real weight = 3;

static real helper(real u) {
    return DAMPING * u + weight;
}

real viscosity(real u) {
    return helper(u);
}
