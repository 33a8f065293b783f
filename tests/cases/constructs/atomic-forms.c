/* Every form of atomic, whose statement must stay as it is. */
#include <stdio.h>
int main(void) {
    int count = 0, seen = 0, flag = 0, *p = &count;
#pragma omp parallel for reduction(+:seen)
    for (int i = 0; i < 40; i++) {
        int old;
#pragma omp atomic capture /* expect: omp-atomic*40 */
        { old = count; count++; }
        seen += old >= 0;
#pragma omp atomic write /* expect: omp-atomic*40 */
        flag = 1;
#pragma omp atomic read seq_cst /* expect: omp-atomic*40 */
        old = flag;
#pragma omp atomic /* expect: omp-atomic*40 */
        (*p)++;
#pragma omp flush /* expect: omp-flush*40 */
    }
    printf("%d %d %d\n", count, seen, flag);
    return count != 80 || seen != 40;
}
