/* Tells the user what went wrong in a parse. */
#include "analysis/frontend/frontend.h"

#include <string.h>

enum { MOST_ERRORS_SHOWN = 10, MOST_FUNCTIONS_SHOWN = 8 };

static void print_errors(const IrUnit *unit, FILE *stream) {
    for (unsigned i = 0; i < MIN(unit->error_count, MOST_ERRORS_SHOWN); i++) {
        const IrError *error = &unit->errors[i];
        if (*error->span.file->spelled && error->span.line)
            fprintf(stream, "%s:%u:%u", error->span.file->spelled, error->span.line,
                    error->span.column);
        else
            fputs(unit->main_file->spelled, stream);
        fprintf(stream, ": error: %s\n", error->message);
    }
}

static void print_affected(const IrUnit *unit, FILE *stream) {
    unsigned count = 0;
    for (unsigned i = 0; i < unit->function_count; i++) {
        const IrFunction *function = unit->functions[i];
        if (!function->has_errors || function->pattern || function->is_system)
            continue;
        if (++count <= MOST_FUNCTIONS_SHOWN)
            fprintf(stream, "%s%s", count == 1 ? "; loops may be missing from " : ", ",
                    function->qualified);
    }
    if (count > MOST_FUNCTIONS_SHOWN)
        fprintf(stream, " and %u more functions", count - MOST_FUNCTIONS_SHOWN);
    fputs(count ? "\n" : " outside its functions; whole functions may be missing\n", stream);
}

bool parsed_print_problems(const Parsed *parsed, const char *program, FILE *stream) {
    if (parsed->failure) {
        fprintf(stream, "%s: %s\n", program, parsed->failure);
        return true;
    }
    const IrUnit *unit = parsed->unit;
    if (unit->error_count == 0)
        return false;
    print_errors(unit, stream);
    fprintf(stream, "%s: %s has %u error%s", program, unit->main_file->spelled, unit->error_count,
            unit->error_count == 1 ? "" : "s");
    print_affected(unit, stream);
    for (unsigned i = 0; i < unit->error_count; i++) {
        if (strstr(unit->errors[i].message, "file not found")) {
            fprintf(stream, "%s: a header is missing; give the build's -I and -D flags\n", program);
            break;
        }
    }
    return true;
}
