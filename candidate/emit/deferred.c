#include "candidate/emit/deferred.h"

#include "candidate/emit/support.h"
#include "candidate/transform/nest.h"

#include <string.h>

static const char SPLIT_ENDING[] = "_or_fail";

typedef struct {
    Iteration *iteration;
    Emitter *emitter;
    Preamble *preamble;
    const Kernel *kernel;
    GPtrArray *inside;
    const char *failure, *counts; /* the variables for the first failure, and for the messages */
    unsigned ends, messages;      /* how many statements of each kind there are */
} Writer;

/* A statement's text, to stand `step` deeper than a line of its own. */
static const char *replayed(const Writer *w, const IrNode *statement, const char *step) {
    const IrSpan *span = &statement->span;
    const bool is_block = span->file->text[span->begin] == '{';
    g_autofree char *text = edits_text(w->emitter->edits, span->file, span->begin + is_block,
                                       statement_end(statement) - is_block, false);
    g_autoptr(GRegex) margin = g_regex_new("(?<!\\\\)\\r?\\n[ \\t]*", G_REGEX_RAW, 0, NULL);
    g_autofree char *lines = g_regex_replace_literal(margin, g_strstrip(text), -1, 0,
                                                     TEXT(w->emitter, "\n%s", step), 0, NULL);
    return TEXT(w->emitter, "%s%s\n", step, lines);
}

static void write_message(const Writer *w, const IrNode *statement, unsigned number) {
    Emitter *emitter = w->emitter;
    const char *indent = statement_indent(emitter->sources, statement),
               *count = TEXT(emitter, "%s[%u]", w->counts, number);
    const bool is_alone = !statement_is_braced(statement) && statement->parent->kind != IR_CASE;
    g_autofree char *text = text_indented(
        TEXT(emitter, "%s\n%s%s", is_alone ? "{" : "/* The host prints the message. */",
             emitter->dialect->language
                 ? TEXT(emitter, "OSS_ATOMIC(%s, +, 1);", count)
                 : TEXT(emitter, "#pragma %s atomic update\n%s++;", emitter->dialect->word, count),
             is_alone ? "\n}" : ""),
        indent);
    g_string_append_printf(w->iteration->after, "for (; %s > 0; %s--)\n%s", count, count,
                           replayed(w, statement, "    "));
    edits_replace(w->inside, statement->span.file, statement->span.begin, statement_end(statement),
                  text);
}

/* Returns the lines that save the iteration's variables, and appends those that declare them for
 * the host. */
static const char *save_variables(const Writer *w, const Deferred *deferred, GString *recalls) {
    Emitter *emitter = w->emitter;
    Iteration *it = w->iteration;
    const char *saves = "",
               *number = w->ends > 1 ? TEXT(emitter, "%s / %u", w->failure, w->ends) : w->failure;
    for (guint v = 0; v < deferred->variables->len; v++) {
        const IrVar *var = deferred->variables->pdata[v];
        const char *pool =
            iteration_add_pool(it, w->preamble, var->name,
                               TEXT(emitter, "(%s *)0", var->type->name), var->type, it->count);
        saves = TEXT(emitter, "%s%s[%s] = %s; ", saves, pool, it->number, var->name);
        g_string_append_printf(recalls, "    %s %s = OSS_RECALL(%s, %s);\n", var->type->name,
                               var->name, pool, number);
    }
    return saves;
}

static const char *leaving(const Writer *w, const IrNode *statement) {
    const IrNode *around = statement->parent;
    while (around->kind != IR_LOOP)
        around = around->parent;
    if (around->loop == loop_at_depth(KERNEL_LOOP(w->kernel, 0)->loop, w->kernel->depth - 1))
        return "continue;";
    if (!w->iteration->label)
        w->iteration->label = TEXT(w->emitter, "failed_%u", w->kernel->range.first->span.line);
    return TEXT(w->emitter, "goto %s;", w->iteration->label);
}

static void write_end(const Writer *w, const Deferred *deferred, unsigned number) {
    Emitter *emitter = w->emitter;
    Iteration *it = w->iteration;
    const IrNode *statement = deferred->range.first;
    const IrSpan *span = &statement->span, arguments = parentheses_after(span->file, span->begin);
    const uint32_t end = statement_end(statement);
    const char *code = !it->number || !(w->ends > 1 || deferred->variables->len) ? NULL
                       : w->ends > 1 ? TEXT(emitter, "%s * %uL + %u", it->number, w->ends, number)
                                     : it->number;
    g_string_append_printf(
        it->recalls, "if (%s < __LONG_MAX__%s) {\n", w->failure,
        w->ends > 1 ? TEXT(emitter, " && %s %% %u == %u", w->failure, w->ends, number) : "");
    const char *saves = save_variables(w, deferred, it->recalls);
    const char *record =
        TEXT(emitter, "{ %s%s = %s; %s }", saves, w->failure,
             code ? TEXT(emitter, "%s < %s ? %s : %s", code, w->failure, code, w->failure) : "0",
             leaving(w, statement));
    if (deferred->reads_arrays || deferred->variables->len)
        g_string_append(it->recalls, "    OSS_FINISH();\n    OSS_STOP();\n");
    g_string_append_printf(
        it->recalls, "%s}\n",
        deferred->kind == DEFERRED_ASSERTION
            ? TEXT(emitter, "    OSS_FAIL(%s);\n", sources_text(emitter->sources, &arguments))
            : replayed(w, statement, "    "));
    if (deferred->kind == DEFERRED_END && !deferred->check) {
        edits_replace(w->inside, span->file, span->begin, end, record);
        return;
    }
    const Token name = token_next(span->file->text, span->end, span->begin);
    const bool is_alone = !statement_is_braced(statement);
    edits_replace(w->inside, span->file, name.begin, name.end,
                  TEXT(emitter, "%sif (%s", is_alone ? "{ " : "",
                       deferred->check
                           ? TEXT(emitter, "%s%s", statement->function->name, SPLIT_ENDING)
                           : "OSS_FAILS"));
    edits_replace(w->inside, span->file, end - 1, end,
                  TEXT(emitter, ") %s%s", record, is_alone ? " }" : ""));
    if (!deferred->check)
        support_need(emitter, w->kernel->range.function, SUPPORT_ASSERTIONS);
}

void deferred_write(Iteration *iteration, Preamble *preamble, const Kernel *kernel,
                    GPtrArray *inside) {
    Writer w = {iteration, preamble->emitter, preamble, kernel, inside, NULL, NULL, 0, 0};
    for (guint d = 0; d < kernel->deferred->len; d++)
        (*(g_array_index(kernel->deferred, Deferred, d).kind == DEFERRED_MESSAGE ? &w.messages
                                                                                 : &w.ends))++;
    if (w.ends) {
        w.failure = preamble_name(preamble, "first_failure", NULL);
        g_string_append_printf(iteration->before, "long %s = __LONG_MAX__;\n", w.failure);
        iteration_pass(iteration, (Passed){CAPTURE_REDUCED, w.failure, "long", .operation = "min"});
    }
    if (w.messages) {
        w.counts = preamble_name(preamble, "message_counts", NULL);
        g_string_append_printf(iteration->before, "int %s[%u] = {0};\n", w.counts, w.messages);
        iteration_pass(iteration, (Passed){CAPTURE_ARRAY, w.counts, .type = "int"});
    }
    for (guint d = 0, ends = 0, messages = 0; d < kernel->deferred->len; d++) {
        const Deferred *deferred = &g_array_index(kernel->deferred, Deferred, d);
        if (deferred->kind == DEFERRED_MESSAGE)
            write_message(&w, deferred->range.first, messages++);
        else
            write_end(&w, deferred, ends++);
    }
}

static void return_zero(const IrNode *node, void *emitter) {
    if (node->kind == IR_RETURN)
        edits_replace(((Emitter *)emitter)->edits, node->span.file, node->span.begin,
                      statement_end(node), "return 0;");
}

void deferred_split_callee(Emitter *emitter, const IrFunction *callee, const IrNode *check,
                           const char *arguments) {
    const IrSpan *span = &callee->span, parameters = parentheses_after(span->file, span->begin);
    const IrFile *file = span->file;
    const char *step = statement_indent(emitter->sources, check), *names = "",
               *routine = emitter->dialect->routine
                              ? TEXT(emitter, "#pragma %s\n", emitter->dialect->routine)
                              : "";
    const char *head = TEXT(emitter, "static int %s%s", callee->name, SPLIT_ENDING);
    g_autofree char *opening = edits_text(emitter->edits, file, span->begin + 1,
                                          statement_end(check), false),
                    *list = edits_text(emitter->edits, file, parameters.begin - 1,
                                       parameters.end + 1, false);
    g_autoptr(GArray) prototypes = function_prototypes(callee->unit, callee);
    for (unsigned p = 0; p < callee->parameter_count; p++)
        names = TEXT(emitter, "%s, %s", names, callee->parameters[p]->name);
    names = TEXT(emitter, "%s%s", names, arguments);
    if (prototypes->len)
        edits_below(emitter->edits, g_array_index(prototypes, IrSpan, 0).file,
                    g_array_index(prototypes, IrSpan, 0).end, "", 0,
                    TEXT(emitter, "%s%s%s;\n", routine, head, list));
    edits_replace(emitter->edits, file, span->begin, parameters.begin - 1,
                  TEXT(emitter, "%s%s", prototypes->len ? "" : routine, head));
    node_each(callee->body, return_zero, emitter);
    edits_replace(emitter->edits, file, check->kids[1]->span.begin, statement_end(check->kids[1]),
                  "{ return 1; }");
    edits_above(emitter->edits, file, span->end - 1, step, 0, "return 0;\n");
    edits_below(emitter->edits, file, span->end, "", -1,
                TEXT(emitter, "\n%c%s\n%s%s%s(%s);\n}\n", file->text[span->begin], opening, step,
                     callee->name, SPLIT_ENDING, names + (*names ? strlen(", ") : 0)));
}
