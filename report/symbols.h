/* Finds the function and source line of a sampled instruction. */
#ifndef OSS_OSSPROF_SYMBOLS_H
#define OSS_OSSPROF_SYMBOLS_H

#include "report/run.h"

typedef struct Symbols Symbols;

/* The strings are interned, so equal ones are the same pointer. */
typedef struct {
    const char *function; /* demangled; the file's name in brackets if it is unknown */
    const char *source;   /* empty without debugging information */
    unsigned line;
} Symbol;

Symbols *symbols_new(void);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

Symbol symbols_find(Symbols *symbols, const RunSample *sample);

/* False if the sample's file is gone, or has been rebuilt since the run. */
bool symbols_are_current(const RunSample *sample);

#endif
