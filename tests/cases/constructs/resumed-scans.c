/* Scans that go on from where they stopped are inner loops, not the nests of a time loop. */
#include <stdio.h>
static int partition(int *a, int left, int right, int pivot) {
    for (;;) { /* expect: loop*1 */
        while (a[left] < pivot) left++; /* expect: !loop */
        while (a[right] > pivot) right--; /* expect: !loop */
        if (left >= right) return left;
        int kept = a[left];
        a[left++] = a[right];
        a[right--] = kept;
    }
}
int main(int argc, char **argv) {
    int a[100], n = 99 + argc + !argv, i;
    for (int step = 0; step < 3; step++) {
        i = 0;
        while (i < n) { a[i] = i * 37 % 100; i++; } /* expect: loop*3 */
        for (int j = 0; j < n; j++) a[j]++; /* expect: loop*3 */
    }
    printf("%d\n", partition(a, 0, n - 1, 50));
    return 0;
}
