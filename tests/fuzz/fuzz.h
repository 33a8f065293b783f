/* Targets that feed any bytes to one of our readers, and assert what must hold whatever they are.
 * libFuzzer drives them, or else mutate.c does. $FUZZ_TARGET names the one to run. */
#ifndef OSS_TESTS_FUZZ_H
#define OSS_TESTS_FUZZ_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The bytes are followed by a zero. The working folder is the target's own, and is emptied after
 * each call. Returns whether the reader took the input. */
typedef bool FuzzTarget(const char *bytes, size_t size);

FuzzTarget fuzz_annotations, fuzz_directives, fuzz_filter, fuzz_lsp, fuzz_machine, fuzz_run,
    fuzz_solver;

void fuzz_write(const char *name, const char *bytes, size_t size);

/* The same text as Windows saves it, with a BOM and CRLF. NULL if it has either already. */
char *fuzz_as_windows(const char *bytes, size_t size);

/* Asserts that a reader gave a result or a message, and not both. Frees the error. */
void fuzz_check_outcome(const void *result, GError *error);

extern unsigned fuzz_taken_count;

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
