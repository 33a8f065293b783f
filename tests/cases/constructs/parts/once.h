/* Has a loop, and includes a neighbour by its bare name. */
#pragma once
#include "plain.h"
static inline const char *where(void) { return __FILE__; }
static inline int count_to(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum++;
    return sum;
}
