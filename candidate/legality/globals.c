/* A constant is copied to the device once. Any other global is linked where the dialect can do
 * that, so that the kernel's map reaches it. Otherwise each function on the way to it gets a
 * parameter of the same name, which hides it. */
#include "candidate/legality/globals.h"

#include "analysis/ir/gap.h"
#include "analysis/symexec/uses.h"
#include "candidate/legality/existing.h"
#include "candidate/legality/outlining.h"

#include <string.h>

static const Refusal *refuse_global(Legality *legality, const IrFunction *user, const IrVar *var) {
    return refuse(legality, "global",
                  "it calls %s, which names the static variable %s. Pass it as an argument instead",
                  user->name, var->name);
}

static bool is_defined_in(const IrUnit *unit, const IrVar *var) {
    for (unsigned g = 0; g < unit->global_count; g++)
        if (unit->globals[g] == var)
            return true;
    return false;
}

/* The end of the braces around an offset. */
static uint32_t block_end(const IrFile *file, uint32_t offset) {
    Token token = {.kind = TOKEN_WORD, .end = offset};
    for (int depth = 1; depth > 0 && token.kind != TOKEN_END;) {
        token = token_next_code(file->text, file->size, token.end);
        depth += token_is(file->text, token, "{") - token_is(file->text, token, "}");
    }
    return token.end;
}

/* A directive goes after the declaration, or after the class that has it. */
static bool place_directive(Legality *legality, DeviceGlobal *global) {
    const IrSpan *span = &global->var->span;
    const IrFile *file = span->file;
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t start = 0;
    global->end = declaration_end(file, span->end, true);
    for (Token token = token_next_code(file->text, span->begin, 0); token.kind != TOKEN_END;
         token = token_next_code(file->text, span->begin, token.end)) {
        const int first = token.kind == TOKEN_PUNCTUATION ? file->text[token.begin] : ' ';
        if (first == '{')
            g_array_append_val(open, start);
        else if (first == '}' && open->len)
            g_array_set_size(open, open->len - 1);
        start = strchr("{};", first) ? token.end : start;
    }
    for (guint depth = 0; depth < open->len; depth++) {
        const Token word = token_next_code(file->text, file->size,
                                           g_array_index(open, uint32_t, depth)),
                    name = token_next_code(file->text, file->size, word.end);
        if (token_is(file->text, word, "namespace") || token_is(file->text, word, "extern"))
            continue;
        global->name = sources_printf(legality->sources, "%.*s::%s", (int)(name.end - name.begin),
                                      file->text + name.begin, global->name);
        global->end = declaration_end(file, block_end(file, span->begin), false);
        return (global->kind == GLOBAL_CONSTANT && depth + 1 == open->len && global->end &&
                (token_is(file->text, word, "struct") || token_is(file->text, word, "class")));
    }
    return true;
}

static bool is_fixed(const IrNode *node, G_GNUC_UNUSED void *unused) {
    return node->kind != IR_CALL && node->kind != IR_LOAD && node->kind != IR_OPAQUE;
}

const Refusal *global_check(Legality *legality, Kernel *kernel, const IrFunction *user,
                            const IrVar *var) {
    if (kernel_global(kernel, var))
        return NULL;
    const bool is_plain = !type_has_pointers(var->type) && var->type->size_bytes > 0,
               is_constant = var->is_const && var->initial && !type_has_pointers(var->type);
    /* Only the kernel has the device's value of a pointer, and an iteration's own scratch. */
    const bool is_passed =
        kernel_expansion(kernel, var) ||
        (!is_plain && (var->type->kind == IR_TYPE_POINTER || !user->unit->is_cxx));
    DeviceGlobal *global = g_new(DeviceGlobal, 1);
    *global = (DeviceGlobal){GLOBAL_DECLARED, var, var->name, 0, g_ptr_array_new()};
    g_ptr_array_add(kernel->globals, global);
    if (legality->abilities->outlines) {
        global->kind =
            is_constant && node_all(var->initial, is_fixed, NULL) ? GLOBAL_CONSTANT : GLOBAL_PASSED;
        return global->kind == GLOBAL_PASSED && var->storage != IR_GLOBAL
                   ? refuse_global(legality, user, var)
                   : NULL;
    }
    if (existing_declares(legality, &var->span, var->name) != DECLARED_NOT ||
        (is_constant && var->storage == IR_STATIC_LOCAL && legality->abilities->finds_callees))
        return NULL;
    if (!var->span.file || !var->span.file->text || var->span.begins_in_macro ||
        !declaration_end(var->span.file, var->span.end, true) || var->storage != IR_GLOBAL ||
        !(is_constant || ((is_plain || is_passed) && is_defined_in(user->unit, var))))
        return refuse_global(legality, user, var);
    const bool can_link = !is_passed && legality->abilities->links_globals &&
                          user->unit == kernel->range.function->unit &&
                          (!var->is_external || legality->study->program->units->len == 1);
    global->kind = is_constant ? GLOBAL_CONSTANT : can_link ? GLOBAL_LINKED : GLOBAL_PASSED;
    if (global->kind != GLOBAL_PASSED && !place_directive(legality, global))
        return refuse_global(legality, user, var);
    if (global->kind == GLOBAL_LINKED)
        g_hash_table_add(legality->linked, (gpointer)&var->key);
    return NULL;
}

typedef struct {
    const Program *program;
    const DeviceGlobal *global;
} Passing;

static const void *needs_global(const IrNode *node, void *data) {
    const Passing *passing = data;
    const IrFunction *callee = node->kind == IR_CALL && node->function
                                   ? program_definition(passing->program, node->function)
                                   : NULL;
    return (node->kind == IR_VAR && node->var->key == passing->global->var->key) ||
                   (callee && g_ptr_array_find(passing->global->takers, callee, NULL))
               ? node
               : NULL;
}

static const void *hides(const IrNode *node, void *var) {
    return node->kind == IR_DECLARE && strcmp(node->var->name, ((const IrVar *)var)->name) == 0
               ? node
               : NULL;
}

static bool is_hidden_in(const IrFunction *function, const IrVar *var) {
    for (unsigned p = 0; p < function->parameter_count; p++)
        if (strcmp(function->parameters[p]->name, var->name) == 0)
            return true;
    return function->is_method || node_find(function->body, hides, (void *)var);
}

/* Whether a global's name means that global throughout a function. */
static bool sees(const IrFunction *function, const IrVar *var) {
    return function->span.file == var->span.file && function->span.begin > var->span.end &&
           !is_hidden_in(function, var);
}

/* An array is passed as a pointer, and anything else by value. */
static bool means_the_same(Legality *legality, const IrFunction *taker, const IrVar *var) {
    const GArray *uses = uses_in(tracer_uses(legality->study->tracer), taker, var);
    const char *text = sources_text(legality->sources, &taker->span);
    if (var->type->kind == IR_TYPE_ARRAY)
        return g_str_has_suffix(var->type->name, "]") && !text_mentions(text, "sizeof") &&
               !strstr(text, "::");
    for (guint u = 0; u < uses->len; u++)
        if (g_array_index(uses, Use, u).kind != USE_READ)
            return false;
    return !strstr(text, "::");
}

/* Every call and every prototype must be in sight, and below the global in its file. */
static bool can_take(Legality *legality, const IrFunction *taker, const IrVar *var) {
    if (!function_is_editable(legality, taker) || taker->pattern || taker->is_variadic ||
        taker->span.begins_in_macro || extents_is_entry(legality->extents, taker) ||
        !sees(taker, var) || !means_the_same(legality, taker, var))
        return false;
    const GArray *calls = extents_calls(legality->extents, taker);
    for (guint c = 0; c < calls->len; c++) {
        const Sighting *call = &g_array_index(calls, Sighting, c);
        const IrSpan *span = &call->node->span;
        if (!call->function || !sees(call->function, var) || span->begins_in_macro ||
            span->ends_in_macro || span->file->text[span->end - 1] != ')' ||
            call->node->kid_count != taker->parameter_count)
            return false;
    }
    g_autoptr(GArray) prototypes = function_prototypes(taker->unit, taker);
    for (guint p = 0; p < prototypes->len; p++) {
        const IrSpan *span = &g_array_index(prototypes, IrSpan, p);
        if (span->file != var->span.file || span->begin < var->span.end)
            return false;
    }
    const IrSpan parameters = parentheses_after(taker->span.file, taker->span.begin);
    return parameters.end && !strchr(sources_text(legality->sources, &parameters), '=');
}

/* Only the device's copies change, so the program's other calls do not matter. */
static bool can_copy_take(Legality *legality, const IrFunction *taker, const IrVar *var) {
    return callee_is_copied(taker) && !taker->pattern && !is_hidden_in(taker, var) &&
           means_the_same(legality, taker, var);
}

const Refusal *globals_check_passing(Legality *legality, Kernel *kernel) {
    for (guint g = 0; g < kernel->globals->len; g++) {
        const DeviceGlobal *global = kernel->globals->pdata[g];
        Passing passing = {legality->study->program, global};
        for (guint c = 0; global->kind == GLOBAL_PASSED && c < kernel->callees->len; c++) {
            const IrFunction *callee = kernel->callees->pdata[c];
            if (g_ptr_array_find(global->takers, callee, NULL) ||
                !node_find(callee->body, needs_global, &passing))
                continue;
            if (!(legality->abilities->outlines ? can_copy_take : can_take)(legality, callee,
                                                                            global->var))
                return refuse_global(legality, callee, global->var);
            g_ptr_array_add(global->takers, (gpointer)callee);
            c = G_MAXUINT; /* its callers may be among those that were passed over */
        }
    }
    return NULL;
}
