/* Recursive tasks with if and final clauses. */
#include <stdio.h>
static int fib(int n) {
    int a, b;
    if (n < 2) return n;
#pragma omp task shared(a) if(n > 4) /* expect: omp-task*88 */
    a = fib(n - 1);
#pragma omp task shared(b) final(n < 4) /* expect: omp-task*88 */
    b = fib(n - 2);
#pragma omp taskwait /* expect: omp-taskwait*88 */
    return a + b;
}
int main(void) {
    int result = 0;
#pragma omp parallel
#pragma omp single
    result = fib(10);
    printf("%d\n", result);
    return result != 55;
}
