/* flags: -std=c89 -pedantic-errors -Wno-unknown-pragmas */
/* User regions among C89 declarations, measurement switched off, and code left alone. */
#include <stdio.h>
static int sum_to(int n) {
#pragma pomp inst begin(summing) /* expect: user*2 */
    int i, sum = 0;
    for (i = 0; i < n; i++) sum += i; /* expect: loop*2 */
    if (n > 150) {
#pragma pomp inst altend(summing)
        return sum;
    }
#pragma pomp inst end(summing)
    return sum;
}
int main(void) {
    int i, sum = sum_to(100);
#pragma pomp inst init
#pragma pomp inst off
    sum += sum_to(50);
#pragma pomp inst on
    sum += sum_to(200);
    if (sum < 0)
#pragma pomp inst off
        sum = 0;
#pragma pomp noinstrument
    for (i = 0; i < 100; i++) sum++; /* expect: !loop */
#pragma pomp instrument
    for (i = 0; i < 100; i++) sum++; /* expect: loop*1 */
    printf("%d\n", sum);
    return 0;
}
