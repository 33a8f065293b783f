#include "candidate/emit/outlined/call.h"

#include "candidate/emit/body.h"
#include "candidate/emit/directive.h"
#include "candidate/emit/outlined/file.h"
#include "candidate/emit/outlined/function.h"
#include "candidate/emit/outlined/text.h"
#include "candidate/emit/support.h"
#include "candidate/legality/form.h"
#include "candidate/legality/listed.h"
#include "candidate/legality/outlining.h"
#include "candidate/legality/spaces.h"
#include "candidate/transform/nest.h"
#include "rewrite/declarator.h"

#include <string.h>

typedef struct {
    Emitter *emitter;
    const Kernel *kernel;
    const Launch *launch; /* or NULL */
    const char *loop;
    GArray *parameters;
    GHashTable *words; /* that the loop uses */
    bool maps;
} Call;

static const char *mapped(Call *call, const Item *item) {
    call->maps = true;
    return TEXT(call->emitter, "OSS_MAP(%s, %s)", directive_way(item, true, true),
                directive_section(call->emitter, item));
}

/* The device's address of an array's first element, or of an object. */
static const char *address_of(Call *call, const Map *map, const char *name, bool is_object) {
    Emitter *emitter = call->emitter;
    guint index = 0;
    if (!map || map_is_loose(map) || map->is_unnamed ||
        !g_ptr_array_find(call->kernel->maps, map, &index))
        return TEXT(emitter, "OSS_THERE(%s%s)", is_object ? "&" : "", name);
    const Item *item = &g_array_index(call->launch->clauses, Item, index);
    if (map->is_bytes)
        return TEXT(emitter, "(__typeof__(&*%s))%s", name, mapped(call, item));
    return TEXT(emitter, "%s%s", item->length || is_object ? "" : "*", mapped(call, item));
}

/* A variable-length array is passed as a flat one, with the lengths of its rows. */
static void flatten(Call *call, Parameter *parameter, unsigned rank) {
    Emitter *emitter = call->emitter;
    g_autofree const char **lengths = g_new(const char *, rank);
    const char *row = TEXT(emitter, "%s[0]", parameter->name);
    for (unsigned d = 0; d < rank; d++, row = TEXT(emitter, "%s[0]", row)) {
        lengths[d] = TEXT(emitter, "%s_length%u", parameter->name, d + 1);
        const Parameter length = {CAPTURE_VALUE,
                                  lengths[d],
                                  {"long", "", ""},
                                  .argument = TEXT(emitter, "sizeof %s / sizeof %s[0]", row, row)};
        g_array_append_val(call->parameters, length);
    }
    call->loop = text_flattened(emitter, call->loop, parameter->name, lengths, rank);
    parameter->argument =
        TEXT(emitter, "(%s)%s", typed_text(emitter, parameter->type, ""), parameter->argument);
}

static bool counts_a_level(const Call *call, const IrVar *var) {
    for (unsigned level = 0; !call->kernel->inductions->len && level < call->kernel->depth; level++)
        if (loop_counter(call->emitter->legality,
                         loop_at_depth(KERNEL_LOOP(call->kernel, 0)->loop, level)) == var)
            return true;
    return false;
}

static const char *value_of_constant(Emitter *emitter, const IrVar *var) {
    Declarator declarator;
    uint32_t unused = 0;
    if (!var || !declarator_of(var, &declarator, &unused) || declarator.value_end == declarator.end)
        return NULL;
    const char *text = var->span.file->text;
    const uint32_t begin = token_next(text, declarator.value_end,
                                      token_next(text, declarator.value_end, declarator.end).end)
                               .begin;
    return TEXT(emitter, "%.*s", (int)(declarator.value_end - begin), text + begin);
}

static Typed type_of_lift(Emitter *emitter, const IrUnit *unit, const Lift *lift) {
    const char *enumeration = body_enumeration(emitter, unit, lift);
    if (enumeration)
        return typed_named(emitter, enumeration);
    if (lift->kind == LIFT_SIZE)
        return (Typed){"size_t", "", ""};
    if (lift->kind == LIFT_ARRAY)
        return typed_pointer_to(emitter, typed_of(emitter, lift->type));
    return typed_of(emitter, lift->type);
}

static void add_capture(Call *call, const Capture *capture) {
    Emitter *emitter = call->emitter;
    const Kernel *kernel = call->kernel;
    const IrVar *var = capture->var;
    const IrType *type = var ? var->type : capture->lift->type;
    const char *name = var ? var->name : g_hash_table_lookup(call->launch->lifts, capture->lift);
    if (capture->kind == CAPTURE_PRIVATE && var && var->storage == IR_LOCAL &&
        !g_ptr_array_find(emitter->moved_locals, var, NULL))
        g_ptr_array_add(emitter->moved_locals, (gpointer)var);
    if ((!g_hash_table_contains(call->words, name) && capture->kind != CAPTURE_CONSTANT) ||
        (capture->kind == CAPTURE_PRIVATE && counts_a_level(call, var)))
        return;
    Parameter parameter = {
        capture->kind,
        name,
        var ? typed_variable(emitter, kernel, kernel->range.function->unit, var)
            : type_of_lift(emitter, kernel->range.function->unit, capture->lift),
        name,
        capture->operation,
        capture->is_const,
        capture->is_restrict && (!kernel->threaded->len || !capture->map->storage->is_written),
        type->kind == IR_TYPE_BOOL,
        kernel->instances->len ? instance_space(kernel->instances->pdata[0], var) : SPACE_GLOBAL};
    if (capture->kind == CAPTURE_ARRAY) {
        const unsigned rank = type->target ? type_varying_rank(type->target) : 0;
        parameter.type = typed_decayed(emitter, parameter.type, rank);
        parameter.argument = address_of(call, capture->map, name, false);
        if (rank)
            flatten(call, &parameter, rank);
        else if (!var && !capture->is_const && !(capture->map && capture->map->storage->is_written))
            parameter.argument = TEXT(emitter, "(%s)%s", typed_text(emitter, parameter.type, ""),
                                      parameter.argument);
    } else if (capture->kind == CAPTURE_OBJECT) {
        g_assert(var);
        parameter.type = var->is_reference ? typed_decayed(emitter, parameter.type, 0)
                                           : typed_pointer_to(emitter, parameter.type);
        parameter.argument = address_of(call, capture->map, name, true);
    } else if (capture->kind == CAPTURE_REDUCED) {
        parameter.argument = TEXT(emitter, "&%s", name);
    } else if (capture->kind == CAPTURE_CONSTANT &&
               !(parameter.argument = value_of_constant(emitter, var))) {
        parameter.kind = CAPTURE_VALUE;
        parameter.argument = name;
    } else if (capture->kind == CAPTURE_PRIVATE && var && var->storage == IR_PARAMETER &&
               *parameter.type.after == '[') {
        parameter.type = typed_decayed(emitter, parameter.type, 0);
    }
    g_array_append_val(call->parameters, parameter);
}

static void add_passed(Call *call, const Passed *passed) {
    Emitter *emitter = call->emitter;
    const Item item = {.base = passed->name, .goes_in = true, .comes_out = true};
    Parameter parameter = {
        passed->kind, passed->name,      typed_named(emitter, passed->type),
        passed->name, passed->operation, .is_bool = word_in(passed->type, "bool _Bool")};
    if (!g_hash_table_contains(call->words, passed->name) || g_ascii_isdigit(*passed->name))
        return;
    if (passed->kind == CAPTURE_ARRAY || passed->kind == CAPTURE_OBJECT) {
        parameter.type =
            passed->like
                ? typed_decayed(emitter,
                                typed_variable(emitter, call->kernel,
                                               call->kernel->range.function->unit, passed->like),
                                0)
                : typed_pointer_to(emitter, parameter.type);
        parameter.argument = passed->is_pool
                                 ? TEXT(emitter, "OSS_THERE(%s)", passed->name)
                                 : TEXT(emitter, "%s%s", passed->kind == CAPTURE_ARRAY ? "*" : "",
                                        mapped(call, &item));
    } else if (passed->kind == CAPTURE_REDUCED) {
        parameter.argument = TEXT(emitter, "&%s", passed->name);
    }
    g_array_append_val(call->parameters, parameter);
}

const char *call_bulk_copy_loop(Launch *launch, const Item items[2]) {
    memcpy(launch->copied, items, sizeof launch->copied);
    return launch->kernel->copy.from
               ? "for (long element = 0; element < count; element++)\n    to[element] = "
                 "from[element];"
               : "for (long element = 0; element < count; element++)\n    to[element] = value;";
}

/* Its arrays are taken as flat ones. Returns C for the number of their elements. */
static const char *add_bulk_copy(Call *call) {
    Emitter *emitter = call->emitter;
    const BulkCopy *copy = &call->kernel->copy;
    const Map *sides[] = {copy->to, copy->from};
    const Item *items = call->launch->copied;
    const Typed element = typed_named(emitter, type_of_elements(copy->to->type)->name);
    const char *count = copy->to->type->kind == IR_TYPE_ARRAY
                            ? TEXT(emitter, "(%s) * (sizeof *%s / sizeof(%s))", items[0].length,
                                   items[0].base, element.specifiers)
                            : items[0].length;
    g_array_append_vals(call->parameters,
                        &(Parameter){CAPTURE_VALUE, "count", {"long", "", ""}, .argument = count},
                        1);
    for (int s = 0; s < 2 && sides[s]; s++) {
        const char *start = address_of(call, sides[s], items[s].base, false);
        start = strcmp(items[s].lower, "0") == 0
                    ? start
                    : TEXT(emitter, "(%s + (%s))", start, items[s].lower);
        const Parameter side = {CAPTURE_ARRAY,
                                s ? "from" : "to",
                                typed_pointer_to(emitter, element),
                                TEXT(emitter, "(%s *)%s", element.specifiers, start),
                                .is_const = s,
                                .is_restrict = true};
        g_array_append_val(call->parameters, side);
    }
    if (!copy->from)
        g_array_append_vals(
            call->parameters,
            &(Parameter){CAPTURE_VALUE, "value", element, copy->value,
                         .is_bool = type_of_elements(copy->to->type)->kind == IR_TYPE_BOOL},
            1);
    return count;
}

static bool is_taken(Emitter *emitter, const IrUnit *unit, const char *stem) {
    const FileScope *scope = legality_scope(emitter->legality, unit);
    const char *launcher = TEXT(emitter, "%s_on_device", stem);
    return kernel_files_have(emitter, stem) || file_scope_named(scope, launcher)->len ||
           file_scope_named(scope, TEXT(emitter, "%s_kernel", stem))->len;
}

static const char *choose_stem(Emitter *emitter, const IrFunction *function) {
    g_autofree char *base =
        g_strcanon(g_strdup(g_str_has_prefix(function->name, "operator") || *function->name == '~'
                                ? "apply"
                                : function->name),
                   G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    const char *stem = TEXT(emitter, "%s", base);
    for (unsigned number = 2; is_taken(emitter, function->unit, stem); number++)
        stem = TEXT(emitter, "%s_%u", base, number);
    return stem;
}

static void name_in_rules(Emitter *emitter, const Kernel *kernel, const char *name) {
    Annotations *model = emitter->legality->study->model;
    for (guint l = 0; l < kernel->loops->len; l++)
        for (guint r = 0; r < emitter->patch->rules->len; r++) {
            AnnotationRule *rule = emitter->patch->rules->pdata[r];
            const IrSpan *span = &KERNEL_LOOP(kernel, l)->loop->node->span;
            if (!rule->kernel && rule->line == span->line && annotation_is(rule->name, "offload") &&
                annotation_is(rule->status, "applied") &&
                annotation_is(rule->file, annotation_path(model, span->file->path)))
                rule->kernel = annotation_text(model, name);
        }
}

/* Above the function's own declaration, or that of its class. */
static void declare_launcher(Emitter *emitter, const IrFunction *function,
                             const Outlined *outlined) {
    const ScopeEntry *entry =
        file_scope_around(legality_scope(emitter->legality, function->unit), &function->span);
    edits_above(emitter->edits, function->span.file, entry ? entry->lead : function->span.begin, "",
                -1,
                TEXT(emitter, "%s;\n\n",
                     function_launcher_head(emitter, outlined,
                                            function->unit->is_cxx ? "extern \"C\" " : "")));
}

/* `counts` are the host's texts for the iterations along each axis. */
static const char *write_call(Call *call, Variant variant, const char *const *counts,
                              const char *indent) {
    Emitter *emitter = call->emitter;
    const Kernel *kernel = call->kernel;
    const IrFunction *function = kernel->range.function;
    const char *unused[MOST_AXES];
    const Outlined outlined = {
        choose_stem(emitter, function),
        TEXT(emitter, "/* A loop of %s. */\n", function->name),
        text_share_loops(emitter, kernel, call->loop, variant.depth, variant.lanes, unused),
        statement_step(emitter->sources, kernel->range.first),
        call->parameters,
        variant};
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (unsigned axis = variant.depth; axis-- > 0;)
        g_ptr_array_add(arguments, (gpointer)counts[axis]);
    for (guint p = 0; p < call->parameters->len; p++)
        if (g_array_index(call->parameters, Parameter, p).kind <= CAPTURE_REDUCED)
            g_ptr_array_add(arguments,
                            (gpointer)g_array_index(call->parameters, Parameter, p).argument);
    kernel_files_add(emitter, kernel, &outlined);
    declare_launcher(emitter, function, &outlined);
    support_need(emitter, function, SUPPORT_PRESENT);
    if (call->launch)
        name_in_rules(emitter, kernel, TEXT(emitter, "%s_kernel", outlined.stem));
    return TEXT(
        emitter, "%s;\n%s",
        function_list(emitter, TEXT(emitter, "%s_on_device", outlined.stem), arguments, indent),
        call->maps ? "OSS_UNMAP();\n" : "");
}

static Call call_new(Emitter *emitter, const Kernel *kernel, const Launch *launch,
                     const char *loop) {
    const Call call = {emitter,
                       kernel,
                       launch,
                       loop,
                       g_array_new(FALSE, FALSE, sizeof(Parameter)),
                       g_hash_table_new(g_str_hash, g_str_equal),
                       false};
    file_scope_words(legality_scope(emitter->legality, kernel->range.function->unit), loop,
                     call.words);
    return call;
}

static void call_clear(Call *call) {
    g_array_unref(call->parameters);
    g_hash_table_unref(call->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_clear)

const char *call_of_kernel(const Launch *launch, const char *loop, const char *indent) {
    Emitter *emitter = launch->emitter;
    const Kernel *kernel = launch->kernel;
    g_auto(Call) call = call_new(
        emitter, kernel, launch,
        text_copied(emitter, loop, statement_indent(emitter->sources, kernel->range.first)));
    const char *plain = call.loop, *count = kernel->copy.to ? add_bulk_copy(&call) : NULL;
    for (guint c = 0; c < kernel->captures->len; c++)
        add_capture(&call, &g_array_index(kernel->captures, Capture, c));
    for (guint p = 0; p < launch->iteration->passed->len; p++)
        add_passed(&call, &g_array_index(launch->iteration->passed, Passed, p));
    Variant variant = kernel->variant;
    variant.depth = kernel->depth;
    const char *counts[MOST_AXES] = {count};
    if (!count)
        text_share_loops(emitter, kernel, plain, variant.depth, false, counts);
    return write_call(&call, variant, counts, indent);
}

const char *call_of_text(Emitter *emitter, const Kernel *kernel, const char *loop,
                         const Passed *passed, size_t count) {
    g_auto(Call) call =
        call_new(emitter, kernel, NULL, g_strchomp((char *)TEXT(emitter, "%s", loop)));
    const char *counts[MOST_AXES] = {NULL};
    for (size_t p = 0; p < count; p++)
        add_passed(&call, &passed[p]);
    text_share_loops(emitter, kernel, loop, 1, false, counts);
    return write_call(&call, VARIANT_PLAIN, counts,
                      statement_indent(emitter->sources, kernel->range.first));
}
