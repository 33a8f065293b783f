/* Hints, under conditionals too, on loops that are large enough to be probed. */
#include <stdio.h>
int main(void) {
    int a[200], sum = 0;
#pragma GCC diagnostic push
#pragma GCC unroll 4
    for (int j = 0; j < 200; j++) a[j] = j; /* expect: loop*1 */
#pragma GCC diagnostic pop
#if defined(__clang__)
#pragma clang loop unroll(disable)
#elif defined(__GNUC__)
#  if __GNUC__ >= 5
#pragma GCC ivdep
#  endif
#endif
    for (int j = 0; j < 200; j++) sum += a[j]; /* expect: loop*1 */
#pragma omp barrier /* expect: omp-barrier*1 */
    while (sum > 300) sum -= 300; /* expect: loop*1 */
    printf("%d\n", sum);
    return 0;
}
