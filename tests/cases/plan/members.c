#include <stdio.h>
#include <stdlib.h>

#define N 4000000

typedef struct {
    double *now, *next;
} Field;

static double *filled(void) {
    double *values = malloc(N * sizeof *values);
    for (int i = 0; i < N; i++)
        values[i] = rand();
    return values;
}

static void advance(Field *field) {
    for (int i = 1; i < N - 1; i++) /* sweep */
        field->next[i] = 0.5 * (field->now[i - 1] + field->now[i + 1]);
    double *old = field->now;
    field->now = field->next;
    field->next = old;
}

int main(void) {
    Field field = {filled(), filled()};
    for (int t = 0; t < 1000; t++) { /* time */
        advance(&field);
        if (t % 100 == 0)
            fwrite(field.now, sizeof(double), N, stdout); /* dump */
    }
    return 0;
}
