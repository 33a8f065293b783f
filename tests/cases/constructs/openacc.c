/* flags: -Wno-unknown-pragmas */
/* OpenACC's compute regions and routines are device code too. */
#include <stdio.h>
#pragma acc routine seq
static int triangle(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += i; /* expect: !loop */
    return sum;
}
int main(void) {
    int a[100];
#pragma acc parallel loop copyout(a)
    for (int i = 0; i < 100; i++) a[i] = triangle(i); /* expect: loop*1 */
#pragma acc kernels copy(a)
    {
        for (int i = 0; i < 100; i++) a[i]++; /* expect: !loop */
    }
    printf("%d\n", a[99]);
    return 0;
}
