/* Its kernel needs a macro that only the build file gives. */
#include <stdio.h>

int main(void) {
    static int a[100];
    int sum = 0;
    for (int i = 0; i < 100; i++)
        a[i] = SCALE * i;
    for (int i = 0; i < 100; i++)
        sum += a[i];
    printf("%d\n", sum);
    return 0;
}
