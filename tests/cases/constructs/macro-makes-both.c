/* Macros that make a directive with its loop, two directives, or two statements. */
#include <stdio.h>
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define PARALLEL_EACH(i, n) PRAGMA(omp parallel for reduction(+:sum)) for (int i = 0; i < (n); i++)
#define TEAM_LOOP PRAGMA(omp parallel) PRAGMA(omp for reduction(+:sum))
#define BUMP(x) do { PRAGMA(omp atomic) x++; } while (0)
#define TWO(x) x++; x++
int main(void) {
    int sum = 0, hits = 0, n = 100;
    PARALLEL_EACH(i, n) { /* expect: omp-parallel-for loop*1 */
        sum += i;
        BUMP(hits); /* expect: omp-atomic*100 */
    }
    TEAM_LOOP /* expect: omp-parallel */
    for (int i = 0; i < n; i++) sum += i;
    for (int i = 0; i < n; i++) TWO(hits); /* expect: !loop */
    printf("%d %d\n", sum, hits);
    return sum != 9900 || hits != 201;
}
