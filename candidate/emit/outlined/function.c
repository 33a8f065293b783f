#include "candidate/emit/outlined/function.h"

#include "candidate/emit/outlined/code.h"
#include "candidate/emit/outlined/text.h"
#include "candidate/emit/support.h"

#include <string.h>

#define PARAMETER(outlined, index) (&g_array_index((outlined)->parameters, Parameter, index))
#define ADD(list, ...) g_ptr_array_add(list, (gpointer)TEXT(emitter, __VA_ARGS__))

static const char *const COUNTS[] = {"oss_x", "oss_y", "oss_z"};

const char *function_list(Emitter *emitter, const char *head, const GPtrArray *texts,
                          const char *indent) {
    enum { WIDEST_MARGIN = 40, SHORT_MARGIN = 8 };
    const size_t width = strlen(head) + 1;
    return texts->len ? support_call(emitter, head, texts,
                                     TEXT(emitter, "%*s",
                                          (int)(width > WIDEST_MARGIN ? SHORT_MARGIN : width), ""),
                                     indent)
                      : TEXT(emitter, "%s()", head);
}

static bool has_spaces(const Emitter *emitter) {
    return emitter->dialect->abilities.has_spaces;
}

static const char *scalar_type(Emitter *emitter, const Parameter *parameter) {
    return text_unqualified(emitter, parameter->type.specifiers);
}

/* OpenCL takes no argument whose size differs between hosts. */
static const char *argument_type(Emitter *emitter, const Parameter *parameter) {
    const char *type = scalar_type(emitter, parameter);
    return !has_spaces(emitter)                          ? type
           : parameter->is_bool                          ? "char"
           : word_in(type, "size_t uintptr_t")           ? "unsigned long"
           : word_in(type, "ptrdiff_t intptr_t ssize_t") ? "long"
                                                         : type;
}

static void add_pointer(Emitter *emitter, const char *name, Typed type, bool is_restrict,
                        GPtrArray *list, GString *lines) {
    if (!has_spaces(emitter)) {
        ADD(list, "%s",
            typed_text(emitter, type, is_restrict ? TEXT(emitter, "__restrict__ %s", name) : name));
        return;
    }
    ADD(list, "OSS_%sBUFFER(%s)", is_restrict ? "OWN_" : "", name);
    g_string_append_printf(lines, "%s = OSS_START(%s);\n",
                           typed_text(emitter, typed_in_space(emitter, type, SPACE_GLOBAL), name),
                           name);
}

static void add_reduced(Emitter *emitter, const Outlined *outlined, const Parameter *parameter,
                        GPtrArray *list, GString *above, GString *below) {
    const char *name = parameter->name, *type = scalar_type(emitter, parameter),
               *identity = code_identity(parameter->operation);
    add_pointer(emitter, TEXT(emitter, "%s_parts", name), (Typed){type, "*", ""}, false, list,
                above);
    if (identity)
        g_string_append_printf(above, "%s %s = %s;\n", type, name, identity);
    else
        ADD(list, "%s %s", argument_type(emitter, parameter), name);
    if (identity && outlined->variant.lanes)
        g_string_append_printf(below, "%s = OSS_LEADS ? %s : %s;\n", name, name, identity);
    g_string_append_printf(below, "OSS_REDUCE(%s, %s, %s, %s_parts);\n",
                           code_fold(parameter->operation), type, name, name);
}

const char *function_kernel(Emitter *emitter, const Outlined *outlined) {
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_autoptr(GString) above = g_string_new(NULL), below = g_string_new(NULL);
    const char *loop = outlined->loop;
    for (guint p = 0; p < outlined->parameters->len; p++) {
        const Parameter *parameter = PARAMETER(outlined, p);
        const char *name = parameter->name;
        const Typed type =
            parameter->is_const ? typed_const(emitter, parameter->type) : parameter->type;
        if (parameter->kind == CAPTURE_VALUE) {
            ADD(list, "%s %s", argument_type(emitter, parameter), name);
        } else if (parameter->kind == CAPTURE_REDUCED) {
            add_reduced(emitter, outlined, parameter, list, above, below);
        } else if (parameter->kind == CAPTURE_PRIVATE) {
            g_string_append_printf(above, "%s;\n",
                                   typed_text(emitter,
                                              has_spaces(emitter)
                                                  ? typed_in_space(emitter, type, parameter->space)
                                                  : type,
                                              name));
        } else if (parameter->kind == CAPTURE_CONSTANT) {
            g_string_append_printf(
                above, "%s %s = %s;\n", has_spaces(emitter) ? "const" : "constexpr",
                TEXT(emitter, "%s %s", scalar_type(emitter, parameter), name), parameter->argument);
        } else if (parameter->kind == CAPTURE_OBJECT && !has_spaces(emitter)) {
            add_pointer(emitter, TEXT(emitter, "%s_there", name), type, false, list, above);
            const Typed reference = {
                type.specifiers, TEXT(emitter, "%.*s&", (int)strlen(type.before) - 1, type.before),
                type.after};
            g_string_append_printf(above, "%s = *%s_there;\n", typed_text(emitter, reference, name),
                                   name);
        } else {
            add_pointer(emitter, name, type, parameter->is_restrict, list, above);
            loop =
                parameter->kind == CAPTURE_OBJECT ? text_dereferenced(emitter, loop, name) : loop;
        }
    }
    if (has_spaces(emitter) && (below->len || strstr(loop, "OSS_TEAM_REDUCE")))
        g_string_prepend(above, "OSS_ROOM_TO_REDUCE;\n");
    g_autofree char *body =
        text_indented(TEXT(emitter, "%s%s\n%s", above->str, loop, below->str), outlined->step);
    const char *head = TEXT(emitter, "%s void %s_kernel",
                            has_spaces(emitter) ? "__kernel" : "static __global__", outlined->stem);
    return TEXT(emitter, "%s%s {\n%s%s}\n", outlined->comment,
                function_list(emitter, head, list, ""), outlined->step, body);
}

const char *function_launcher_head(Emitter *emitter, const Outlined *outlined, const char *lead) {
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (unsigned axis = outlined->variant.depth; axis-- > 0;)
        ADD(list, "long %s", COUNTS[axis]);
    for (guint p = 0; p < outlined->parameters->len; p++) {
        const Parameter *parameter = PARAMETER(outlined, p);
        /* C makes no pointer to a const array from a pointer to an array. */
        const bool is_const = parameter->is_const && !*parameter->type.after;
        if (parameter->kind == CAPTURE_VALUE || parameter->kind == CAPTURE_REDUCED)
            ADD(list, "%s %s%s", scalar_type(emitter, parameter),
                parameter->kind == CAPTURE_REDUCED ? "*" : "", parameter->name);
        else if (parameter->kind <= CAPTURE_OBJECT)
            ADD(list, "%s",
                typed_text(emitter,
                           is_const ? typed_const(emitter, parameter->type) : parameter->type,
                           parameter->name));
    }
    return function_list(emitter, TEXT(emitter, "%svoid %s_on_device", lead, outlined->stem), list,
                         "");
}

static const char *grid_text(Emitter *emitter, const Variant *variant, bool reduces) {
    const char *counts =
                   TEXT(emitter, "%s, %s, %s", COUNTS[0], variant->depth > 1 ? COUNTS[1] : "1",
                        variant->depth > 2 ? COUNTS[2] : "1"),
               *most = reduces ? "oss_most_parts" : "oss_most_blocks";
    return variant->lanes ? TEXT(emitter, "OSS_TEAMS(%s, %u, %s)", counts, variant->lanes, most)
                          : TEXT(emitter, "oss_tiles(%s, %u, %u, %s)", counts, variant->width,
                                 variant->height, most);
}

const char *function_launcher(Emitter *emitter, const Outlined *outlined) {
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_autoptr(GString) above = g_string_new(NULL), below = g_string_new(NULL);
    const char *value = has_spaces(emitter) ? "OSS_VALUE(" : "",
               *array = has_spaces(emitter) ? "OSS_ARRAY(" : "",
               *end = has_spaces(emitter) ? ")" : "";
    ADD(list, "%s_kernel", outlined->stem);
    ADD(list, "oss_shape");
    for (guint p = 0; p < outlined->parameters->len; p++) {
        const Parameter *parameter = PARAMETER(outlined, p);
        const char *name = parameter->name;
        if (parameter->kind <= CAPTURE_OBJECT)
            ADD(list, "%s%s%s", parameter->kind == CAPTURE_VALUE ? value : array, name, end);
        if (parameter->kind != CAPTURE_REDUCED)
            continue;
        const char *type = scalar_type(emitter, parameter);
        g_string_append_printf(above, "%s *%s_parts = OSS_PARTS(%s, oss_shape);\n", type, name,
                               type);
        g_string_append_printf(below, "OSS_FOLD(%s, %s, %s, %s_parts, oss_shape);\n",
                               code_fold(parameter->operation), type, name, name);
        ADD(list, "%s%s_parts%s", array, name, end);
        if (!code_identity(parameter->operation))
            ADD(list, "%s*%s%s", value, name, end);
    }
    g_autofree char *body =
        text_indented(TEXT(emitter, "const oss_grid oss_shape = %s;\n%s%s;\n%s",
                           grid_text(emitter, &outlined->variant, below->len), above->str,
                           function_list(emitter, "OSS_RUN", list, outlined->step), below->str),
                      outlined->step);
    return TEXT(
        emitter, "%s {\n%s%s}\n",
        function_launcher_head(emitter, outlined, has_spaces(emitter) ? "" : "extern \"C\" "),
        outlined->step, body);
}
