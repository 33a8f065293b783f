/* A macro whose directive depends on the compiler must not be replaced by the parser's. */
#include <stdio.h>
#ifdef __clang__
#define TEAM _Pragma("omp parallel num_threads(2) reduction(+:count)")
#define WIDTH num_threads(2)
#else
#define TEAM _Pragma("omp parallel num_threads(3) reduction(+:count)")
#define WIDTH num_threads(3)
#endif
int main(void) {
    int count = 0;
    TEAM /* expect: omp-parallel */
    count++;
#pragma omp parallel WIDTH reduction(+:count) /* expect: omp-parallel */
    count += 10;
    printf("%d\n", count);
    return 0;
}
