/* A directive on a statement that does nothing must not reach the next one. */
#include <stdio.h>
#define SEMICOLON ;
#define BRACES {}
#define NOTHING()
#define VOID() ((void)0)
#define ONCE() do { } while (0)
static int count;
static void add(void) { __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED); }
int main(void) {
#pragma omp parallel num_threads(3)
    {
#pragma omp single
        SEMICOLON
        add();
#pragma omp single
        BRACES
        add();
#pragma omp master
        NOTHING();
        add();
#pragma omp master
        VOID();
        add();
#pragma omp master
        ONCE();
        add();
#pragma omp master
        if (0) add();
        add();
#pragma omp master
        __asm__ volatile("");
        add();
#pragma omp master
        (void)sizeof count;
        add();
    }
    printf("%d\n", count);
    return count != 24;
}
