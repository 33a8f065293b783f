/* Links units: finds the one definition of each function. */
#include "analysis/ir/program.h"

#include <string.h>

/* An inline function is defined by every unit that includes it. Two programs of one build may
 * also give a name two meanings, and then neither can be relied on. */
static bool is_same_definition(const IrFunction *a, const IrFunction *b) {
    return a->span.begin == b->span.begin && strcmp(a->span.file->path, b->span.file->path) == 0;
}

static void add_function(Program *program, const IrFunction *function) {
    gpointer known = NULL;
    if (!g_hash_table_lookup_extended(program->definitions, &function->key, NULL, &known))
        g_hash_table_insert(program->definitions, (gpointer)&function->key, (gpointer)function);
    else if (known && is_same_definition(known, function))
        return;
    else
        g_hash_table_insert(program->definitions, (gpointer)&function->key, NULL);
    g_ptr_array_add(program->functions, (gpointer)function);
}

Program *program_new(const IrUnit *const *units, unsigned count, bool whole_build) {
    Program *program = g_new0(Program, 1);
    program->units = g_ptr_array_new();
    program->functions = g_ptr_array_new();
    program->definitions = g_hash_table_new(g_int64_hash, g_int64_equal);
    unsigned mains = 0, errors = 0;
    for (unsigned u = 0; u < count; u++) {
        g_ptr_array_add(program->units, (gpointer)units[u]);
        errors += units[u]->error_count;
        for (unsigned f = 0; f < units[u]->function_count; f++) {
            const IrFunction *function = units[u]->functions[f];
            add_function(program, function);
            if (strcmp(function->qualified, "main") == 0)
                program->main = mains++ ? NULL : function;
        }
    }
    program->is_closed = whole_build && program->main && errors == 0;
    return program;
}

void program_free(Program *program) {
    if (!program)
        return;
    g_ptr_array_unref(program->units);
    g_ptr_array_unref(program->functions);
    g_hash_table_unref(program->definitions);
    g_free(program);
}

const IrFunction *program_definition(const Program *program, const IrFunction *function) {
    return function->body ? function : g_hash_table_lookup(program->definitions, &function->key);
}
