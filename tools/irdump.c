/* irdump [--system] [--spans] FILE... [-- FLAGS]: prints the IR, for tests and for debugging.
 * It also checks the rules of ir.h, and exits with 3 if a tree breaks one. */
#include "analysis/frontend/frontend.h"

#include <inttypes.h>
#include <string.h>

static const char *const kinds[] = {
    "var",    "deref",    "field",   "string",   "temporary", "int",    "float",  "function",
    "load",   "address",  "decay",   "offset",   "unary",     "binary", "cast",   "assign",
    "choice", "sequence", "call",    "list",     "new",       "delete", "throw",  "unknown",
    "opaque", "block",    "declare", "cleanup",  "if",        "loop",   "switch", "case",
    "label",  "goto",     "break",   "continue", "return",    "try"};
G_STATIC_ASSERT(G_N_ELEMENTS(kinds) == IR_TRY + 1);

static const char *const operators[] = {"",   "+",  "-",  "*",   "/",   "%", "<<", ">>",
                                        "&",  "|",  "^",  "min", "max", "<", "<=", ">",
                                        ">=", "==", "!=", "&&",  "||",  "-", "!",  "~"};
G_STATIC_ASSERT(G_N_ELEMENTS(operators) == IR_OP_COMPLEMENT + 1);

static const char *const effects[] = {"",          " reads", " mutates", " constructs",
                                      " destroys", " stream"};

typedef struct {
    bool shows_system, shows_spans;
    unsigned broken_rules;
} Dump;

static void print_variable(const IrVar *var) {
    if (*var->name)
        fputs(var->name, stdout);
    else
        printf("t%02x", (unsigned)(var->key >> 32 & 0xff));
}

static void print_detail(const IrNode *node) {
    if (node->op)
        printf(" %s", operators[node->op]);
    if (node->kind == IR_DECLARE || node->kind == IR_TEMPORARY) {
        putchar(' ');
        print_variable(node->var);
        printf(" <%s>", node->var->type->name);
    } else if (node->kind == IR_FIELD) {
        printf(" .%s", node->field->name);
    } else if ((node->kind == IR_CALL || node->kind == IR_FUNCTION) && node->function) {
        printf(" %s%s", node->function->qualified, effects[node->function->effect]);
    } else if (node->kind == IR_STRING || node->kind == IR_OPAQUE || node->kind == IR_LABEL ||
               node->kind == IR_GOTO) {
        g_autofree char *text =
            g_strescape(node->kind == IR_GOTO ? node->target->text : node->text, NULL);
        printf(" \"%s\"", text);
    } else if (node->kind == IR_LOOP && node->loop) {
        printf(" \"%s\" %s %s", node->loop->name, node->loop->region.ordinal,
               node->loop->region.id);
    } else if (node->kind == IR_CAST || node->kind == IR_NEW) {
        printf(" <%s>", node->type->name);
    }
    printf("%s%s%s%s%s", node->is_postfix ? " postfix" : "", node->is_unordered ? " unordered" : "",
           node->is_virtual ? " virtual" : "", node->is_launch ? " launch" : "",
           node->is_atomic ? " atomic" : "");
}

static bool may_be_place(const IrNode *node) {
    return node->kind <= IR_TEMPORARY || node->kind == IR_OPAQUE;
}

static bool takes_place(const IrNode *node, unsigned kid) {
    return kid == 0 && (node->kind == IR_FIELD || node->kind == IR_ASSIGN ||
                        (node->kind >= IR_LOAD && node->kind <= IR_DECAY));
}

static const char *broken_rule(const IrNode *node) {
    for (unsigned i = 0; i < node->kid_count; i++) {
        const IrNode *kid = node->kids[i];
        if (kid && (kid->parent != node || kid->order <= node->order))
            return "a node is used twice";
        if (kid && (takes_place(node, i) ? !may_be_place(kid) : kid->kind <= IR_TEMPORARY))
            return "a place and a value are mixed up";
    }
    if (node->kid_count == 0 || !node->kids[0])
        return NULL;
    const IrType *first = node->kids[0]->type;
    if ((node->kind == IR_DEREF || node->kind == IR_OFFSET) && first->kind != IR_TYPE_POINTER)
        return "a pointer is needed";
    if (node->kind == IR_DECAY && first->kind != IR_TYPE_ARRAY)
        return "an array is needed";
    if (node->kind == IR_ASSIGN && !node->op && node->kids[1] && node->kids[1]->kind != IR_OPAQUE &&
        first->kind != node->kids[1]->type->kind)
        return "a conversion is missing";
    return NULL;
}

static void print_node(Dump *dump, const IrNode *node, int depth) {
    if (!node) {
        putchar('-');
        return;
    }
    const char *broken = broken_rule(node);
    if (broken) {
        fprintf(stderr, "%s:%u: in %s: %s\n", node->span.file->spelled, node->span.line,
                kinds[node->kind], broken);
        dump->broken_rules++;
    }
    if (node->kind == IR_VAR || node->kind == IR_INT || node->kind == IR_FLOAT) {
        if (node->kind == IR_VAR)
            print_variable(node->var);
        else if (node->kind == IR_INT)
            printf("%" PRId64, node->integer);
        else
            printf("%#.3g", node->real);
        return;
    }
    printf("(%s", kinds[node->kind]);
    print_detail(node);
    if (dump->shows_spans && node->kind >= IR_OPAQUE)
        printf(" @%u:%u-%u", node->span.line, node->span.begin, node->span.end);
    for (unsigned i = 0; i < node->kid_count; i++) {
        bool breaks = node->kind == IR_BLOCK || (node->kind == IR_LOOP && i == IR_LOOP_BODY);
        printf("%s%*s", breaks ? "\n" : " ", breaks ? 2 * depth + 2 : 0, "");
        print_node(dump, node->kids[i], depth + breaks);
    }
    putchar(')');
}

static void print_function(Dump *dump, const IrFunction *function) {
    printf("function %s [%s]%s%s%s%s%s", function->qualified, function->signature,
           function->is_pattern ? " pattern" : "", function->pattern ? " instance" : "",
           function->is_kernel ? " kernel" : "", function->is_constexpr ? " constexpr" : "",
           function->has_errors ? " errors" : "");
    for (unsigned i = 0; i < function->parameter_count; i++) {
        const IrVar *var = function->parameters[i];
        printf("\n  parameter %s <%s>%s", var->name, var->type->name,
               var->is_restrict ? " restrict" : "");
        for (unsigned k = 0; k < var->length_count; k++) {
            putchar(' ');
            print_node(dump, var->lengths[k], 0);
        }
    }
    printf("\n  ");
    print_node(dump, function->body, 1);
    putchar('\n');
}

int main(int argc, char **argv) {
    Dump dump = {0};
    int dashes = 1;
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    const char *const *flags = dashes < argc ? (const char *const *)argv + dashes + 1 : NULL;
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)command_free);
    for (int i = 1; i < dashes; i++) {
        if (strcmp(argv[i], "--system") == 0)
            dump.shows_system = true;
        else if (strcmp(argv[i], "--spans") == 0)
            dump.shows_spans = true;
        else
            g_ptr_array_add(commands, command_new(NULL, argv[i], NULL, flags));
    }
    g_autoptr(GPtrArray) results = frontend_parse(commands, &(ParseOptions){0});
    bool has_problems = false;
    for (unsigned i = 0; i < results->len; i++) {
        const Parsed *parsed = results->pdata[i];
        has_problems |= parsed_print_problems(parsed, "irdump", stderr);
        for (unsigned f = 0; parsed->unit && f < parsed->unit->function_count; f++)
            if (dump.shows_system || !parsed->unit->functions[f]->is_system)
                print_function(&dump, parsed->unit->functions[f]);
    }
    return dump.broken_rules ? 3 : has_problems;
}
