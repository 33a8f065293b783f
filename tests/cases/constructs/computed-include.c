/* A header named by a macro is left alone, and still found. */
#include <stdio.h>
#define WHICH "parts/once.h"
#include WHICH
#include "parts/once.h"
#if !__has_include("parts/plain.h")
#error "__has_include must look beside the source"
#endif
int main(void) {
    int sum = count_to(100);
    for (int i = 0; i < 100; i++) sum += i; /* expect: loop*1 */
    printf("%d %d\n", sum, *where() == *plain_file);
    return 0;
}
