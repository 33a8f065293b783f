/* Drives a target without libFuzzer: `fuzz SEED ROUNDS SAMPLE...` runs it on each sample, and then
 * on seeded changes to them. The input is kept in `last-input`, so that a crash can be repeated. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t below(GRand *random, size_t end) {
    return end ? (size_t)g_rand_int_range(random, 0, (gint32)end) : 0;
}

static void change_number(GRand *random, GString *text, size_t at) {
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "-1",
                                          "7",
                                          "1e308",
                                          "1e-320",
                                          "NaN",
                                          "2147483647",
                                          "4294967295",
                                          "18446744073709551616"};
    while (at < text->len && !g_ascii_isdigit(text->str[at]))
        at++;
    g_string_erase(text, (gssize)at, (gssize)strspn(text->str + at, "0123456789."));
    g_string_insert(text, (gssize)at, numbers[below(random, G_N_ELEMENTS(numbers))]);
}

static void change(GRand *random, GString *text, const GString *other) {
    static const char odd[] = "\0\1\2\x40\x80\xFF\n\r\"'\\(){}<>,:#% ";
    const size_t at = below(random, text->len), from = below(random, other->len);
    const size_t length = below(random, 40) + 1;
    switch (below(random, 8)) {
    case 0:
        g_string_erase(text, (gssize)at, (gssize)MIN(length, text->len - at));
        break;
    case 1:
        g_string_insert_len(text, (gssize)at, other->str + from,
                            (gssize)MIN(length, other->len - from));
        break;
    case 2:
        g_string_truncate(text, text->len - below(random, text->len - at));
        break;
    case 3:
    case 4:
    case 5:
        change_number(random, text, at);
        break;
    default:
        g_string_overwrite_len(text, at, &odd[below(random, sizeof odd - 1)], 1);
    }
}

static void run_on(const GString *input) {
    fuzz_write("last-input", input->str, input->len);
    LLVMFuzzerTestOneInput((const uint8_t *)input->str, input->len);
}

static void sample_free(gpointer sample) {
    g_string_free(sample, TRUE);
}

int main(int count, char **words) {
    if (count < 4) {
        fputs("usage: FUZZ_TARGET=NAME fuzz SEED ROUNDS SAMPLE...\n", stderr);
        return 2;
    }
    LLVMFuzzerInitialize(&count, &words);
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(sample_free);
    for (int i = 3; i < count; i++) {
        g_autofree char *bytes = NULL;
        gsize size = 0;
        g_assert_true(g_file_get_contents(words[i], &bytes, &size, NULL));
        g_ptr_array_add(samples, g_string_new_len(bytes, (gssize)size));
        run_on(samples->pdata[samples->len - 1]);
    }
    const unsigned taken = fuzz_taken_count;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)strtoul(words[1], NULL, 10));
    for (long round = strtol(words[2], NULL, 10); round > 0; round--) {
        const GString *sample = samples->pdata[below(random, samples->len)];
        g_autoptr(GString) input = g_string_new_len(sample->str, (gssize)sample->len);
        for (size_t changes = below(random, 3) + 1; changes > 0; changes--)
            change(random, input, samples->pdata[below(random, samples->len)]);
        run_on(input);
    }
    fprintf(stderr, "took %u samples and %u changed ones\n", taken, fuzz_taken_count - taken);
    return 0;
}
