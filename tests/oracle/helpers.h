/* The functions that generated loops call. */
#include "world.h"

#include <string.h>

static inline T get(const T *from, int at) {
    return from[at];
}

static inline void put(T *to, int at, T value) {
    to[at] = value;
}

static inline T *place(T *base, int at) {
    return base + at;
}

static inline void add_to(T *sum, T value) {
    *sum += value;
}

static inline void put_if_positive(T *to, T value) {
    if (value <= 0)
        return;
    *to = value;
}

static inline void exchange(T *x, T *y) {
    T kept = *x;
    *x = *y;
    *y = kept;
}

static inline void spread(T *to, int count, T value) {
    for (int e = 0; e < count; e++)
        to[e] = value + e;
}

static inline T gather(const T *from, int count) {
    T sum = 0;
    while (count-- > 0)
        sum += *from++;
    return sum;
}

static inline T counted(T value) {
    calls++;
    return value;
}

static inline int next(int *cursor) {
    return (*cursor)++;
}

static inline int flat(int outer, int inner, int pitch) {
    return outer * pitch + inner;
}

static inline int clamp(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

static inline T larger(T x, T y) {
    return x > y ? x : y;
}

static inline void descend(T *to, int depth) {
    if (depth > 0)
        descend(to + 1, depth - 1);
    *to = depth;
}
