/* Loops that are entered from the side, or left by a computed goto. */
#include <stdio.h>
static int side(int n) {
    int sum = 0, i = 0;
    if (n > 50) goto inside;
    for (; i < n; i++) { /* expect: !loop */
        sum += 2;
    inside:
        sum++;
    }
again:
    for (i = 0; i < n; i++) sum++; /* expect: loop*2 */
    if (sum < 500) goto again;
    return sum;
}
static int computed(int n) {
    void *next[] = {&&more, &&done};
    int i = 0;
more:
    while (i++ < n) goto *next[i >= n]; /* expect: !loop */
done:
    return i;
}
int main(void) {
    printf("%d %d\n", side(101), computed(100));
    return 0;
}
