/* A header that is included twice to make two functions, and one under #pragma once. */
#include <stdio.h>
#include "parts/once.h"
#include "parts/../parts/once.h"
#define TYPE int
#define NAME sum_int
#include "parts/generic.h"
#define TYPE double
#define NAME sum_double
#include "parts/generic.h"
int main(void) {
    printf("%d %g %d %s %s\n", sum_int(100), sum_double(100), count_to(100), where(), plain_file);
    return 0;
}
