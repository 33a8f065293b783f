/* Functions that reach the device without a directive, or through a prototype's. */
#include <stdio.h>
#pragma omp declare target
int declared(int n);
#pragma omp end declare target
int declared(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum++; /* expect: !loop */
    return sum;
}
static int deep(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += i; /* expect: !loop */
    return sum;
}
static int shallow(int n) { return deep(n); }
int main(void) {
    int a[40];
#pragma omp target enter data map(alloc: a) /* expect: omp-target-enter-data*1 */
#pragma omp target /* expect: omp-target*1 */
    {
#pragma omp teams distribute
        for (int i = 0; i < 40; i++) a[i] = shallow(i); /* expect: !loop */
    }
#pragma omp target update from(a) /* expect: omp-target-update*1 */
#pragma omp target exit data map(delete: a) /* expect: omp-target-exit-data*1 */
    printf("%d %d\n", a[39], declared(50));
    return a[39] != 741;
}
