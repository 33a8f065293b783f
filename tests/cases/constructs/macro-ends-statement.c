/* Loops that end in a macro argument or begin after a macro, and loops inside arguments. */
#include <stdio.h>
#define SAME(x) x
#define NOTHING
#define UNROLL _Pragma("GCC unroll 2")
#define TWICE(code) do { code; code; } while (0)
#define CLEAR(a, n) do { int k_; for (k_ = 0; k_ < (n); k_++) (a)[k_] = 0; } while (0)
#define FOREVER for (;;)
int main(int argc, char **argv) {
    int a[100], n = 99 + argc, sum = 0;
    (void)argv;
    CLEAR(a, n); /* expect: loop*1 */
    for (int i = 0; i < n; i++) a[i] += SAME(2); /* expect: loop*1 */
    if (n) NOTHING UNROLL for (int i = 0; i < n; i++) sum += a[i]; /* expect: loop*1 */
    else sum = -1;
    TWICE(for (int i = 0; i < n; i++) sum++);
    FOREVER if (++sum > 450) break; /* expect: loop*1 */
    printf("%d\n", sum);
    return sum != 451;
}
