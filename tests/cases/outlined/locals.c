/* Counters and temporaries that are declared ahead of their loop. */
#include <stdio.h>

int main(void) {
    int i, n = 9, j, traced;
    double x, y = 0;
    double* p, a[9];
    for (i = 0; i < n; i++) { // offloaded
        p = &a[i];
        x = y = 0;
        for (j = 0; j < i; j++)
            for (traced = 0; traced < j; traced++)
                x += j;
        *p = x + y;
    }
#ifdef TRACE
    traced = 1;
    printf("%d\n", traced);
#else
    (void)sizeof traced;
#endif
    printf("%g\n", a[8]);
    return 0;
}
