/* The parser and the compiler may take different branches. */
#include <stdio.h>
int main(void) {
    int sum = 0, line;
#if defined(__clang__)
#pragma omp parallel for schedule(dynamic) reduction(+:sum) /* expect-clang: omp-parallel-for*T */
#else
#pragma omp parallel for schedule(guided) reduction(+:sum) /* expect-gcc: omp-parallel-for*T */
#endif
    for (int i = 0; i < 100; i++) sum += i; /* expect: loop*1 */
#ifdef __clang__
    for (int i = 0; i < 100; i++) sum += i;
#else
    sum += 4950;
#endif
    line = __LINE__;
    printf("%d %d\n", sum, line);
    return sum != 9900 || line != 16;
}
