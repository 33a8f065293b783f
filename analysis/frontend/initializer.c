/* Initialisers: braced lists, objects that are built in place, and a constructor's members.
 *
 * libclang shows a list as it is written, without the members that it leaves out and without the
 * constructors that its elements go through. */
#include "analysis/frontend/lower.h"
#include "analysis/frontend/source.h"

#include <string.h>

static bool is_list(CXCursor cursor) {
    return cursor.kind == CXCursor_InitListExpr || cursor.kind == CXCursor_CXXParenListInitExpr;
}

static bool is_aggregate(const IrType *type) {
    return type->kind == IR_TYPE_ARRAY || type->kind == IR_TYPE_RECORD;
}

static bool is_designation(CXCursor element) {
    return element.kind == CXCursor_UnexposedExpr &&
           clang_getCursorType(element).kind == CXType_Void;
}

/* The field that `.name = value` fills; or the count of fields, for any other designation. */
static unsigned designated_field(const IrType *type, CXCursor element) {
    g_autoptr(GArray) parts = cursor_children(element);
    unsigned at = 0;
    while (at < type->field_count &&
           (parts->len != 2 || CURSOR_AT(parts, 0).kind != CXCursor_MemberRef ||
            strcmp(cursor_name(CURSOR_AT(parts, 0)), type->fields[at].name) != 0))
        at++;
    return at;
}

static const IrType *slot_type(const IrType *type, unsigned at) {
    return type->kind == IR_TYPE_ARRAY ? type->target : type->fields[at].type;
}

/* The elements by the position that each fills, with null cursors in the gaps. NULL if that cannot
 * be told, as when inner braces are left out. */
static GArray *slots_of(Lower *l, const IrType *type, const GArray *elements) {
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    const CXCursor gap = clang_getNullCursor();
    for (unsigned i = 0; i < elements->len; i++) {
        CXCursor element = CURSOR_AT(elements, i);
        unsigned at = slots->len;
        if (is_designation(element)) {
            at = designated_field(type, element);
            element = cursor_last_code(element);
            if (type->kind != IR_TYPE_RECORD || at < slots->len)
                return NULL;
        }
        if (type->kind == IR_TYPE_RECORD &&
            (at >= type->field_count || (at > 0 && type->fields[at].in_union) ||
             (type->fields[at].is_bit_field && !*type->fields[at].name)))
            return NULL;
        const IrType *slot = slot_type(type, at), *given = type_of(l, clang_getCursorType(element));
        if (is_aggregate(slot) && !slot->is_container && slot->kind != given->kind)
            return NULL;
        if (slot->kind == IR_TYPE_RECORD && !slot->is_container && slot->key != given->key)
            return NULL;
        while (slots->len < at)
            g_array_append_val(slots, gap);
        g_array_append_val(slots, element);
    }
    return g_steal_pointer(&slots);
}

static bool is_plain(const IrType *type) {
    return object_is_trivial(type, SPECIAL_CONSTRUCT) && object_is_trivial(type, SPECIAL_COPY) &&
           object_is_trivial(type, SPECIAL_DESTROY);
}

/* Even a class that is copied as bytes may have a constructor for an element to go through. */
static bool has_constructors(const IrType *type) {
    if (type->kind != IR_TYPE_RECORD)
        return type->kind == IR_TYPE_ARRAY && has_constructors(type->target);
    bool is_complete = true, has = false;
    g_autoptr(GArray) methods = cursor_methods(type_origin(type), &is_complete);
    for (unsigned i = 0; i < methods->len; i++)
        has |= CURSOR_AT(methods, i).kind == CXCursor_Constructor &&
               !clang_CXXMethod_isDefaulted(CURSOR_AT(methods, i));
    for (unsigned i = 0; i < type->field_count; i++)
        has |= has_constructors(type->fields[i].type);
    return has;
}

static IrNode *unordered_list(Lower *l, const IrType *type, const GArray *elements) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (unsigned i = 0; i < elements->len; i++) {
        CXCursor element = CURSOR_AT(elements, i);
        IrNode *node =
            lower_expression(l, is_designation(element) ? cursor_last_code(element) : element);
        g_ptr_array_add(values, node->type->kind == IR_TYPE_ARRAY && node_is_place(node)
                                    ? node_decay(l, node)
                                    : node_read(l, node));
    }
    if (!is_plain(type) || has_constructors(type))
        return node_opaque(l, type, "a list of objects with constructors", values);
    IrNode *list = node_of_all(l, is_aggregate(type) ? IR_LIST : IR_UNKNOWN, type, values);
    list->is_unordered = list->kind == IR_LIST;
    for (unsigned i = 0;
         !l->parse->unit->is_cxx && type->kind == IR_TYPE_RECORD && i < elements->len; i++)
        list->is_c_only |= is_designation(CURSOR_AT(elements, i));
    return list;
}

/* In a list, even the conversion of an array to a pointer may be missing. */
static IrNode *element_value(Lower *l, CXCursor element, const IrType *type, bool binds) {
    if (is_list(element) && !is_aggregate(type) && !binds) {
        g_autoptr(GArray) inner = cursor_code(element);
        if (inner->len != 1)
            return inner->len ? unordered_list(l, type, inner) : node_zero(l, type);
        element = CURSOR_AT(inner, 0);
    }
    IrNode *node = lower_expression(l, element);
    if (binds)
        return node_address(l, node);
    if (is_aggregate(type))
        return object_adopt(l, node_read(l, node));
    return node_cast(
        l, node->type->kind == IR_TYPE_ARRAY ? node_decay(l, node) : node_read(l, node), type);
}

static IrNode *plain_list(Lower *l, const IrType *type, const GArray *slots) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (unsigned i = 0; i < slots->len; i++) {
        bool binds = type->kind == IR_TYPE_RECORD && type->fields[i].is_reference;
        g_ptr_array_add(values,
                        cursor_exists(CURSOR_AT(slots, i))
                            ? element_value(l, CURSOR_AT(slots, i), slot_type(type, i), binds)
                            : node_zero(l, slot_type(type, i)));
    }
    return node_of_all(l, IR_LIST, type, values);
}

static IrNode *fill_slot(Lower *l, IrNode *place, CXCursor element, bool binds) {
    const IrType *type = place->type;
    if (binds || (is_plain(type) && !type->is_container))
        return node_assign(l, IR_OP_NONE, place, element_value(l, element, type, binds));
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    if (type_of(l, clang_getCursorType(element))->key != type->key) {
        g_autoptr(GArray) parts = is_list(element) ? cursor_code(element) : NULL;
        g_ptr_array_add(steps, node_address(l, place));
        for (unsigned i = 0; i < (parts ? parts->len : 1); i++)
            g_ptr_array_add(
                steps, node_address(l, lower_expression(l, parts ? CURSOR_AT(parts, i) : element)));
        return container_construct(l, type, steps);
    }
    if (initializer_is_in_place(l, element))
        return lower_initialization(l, element, place, clang_getCursorType(element));
    IrNode *source = lower_expression(l, element);
    if (!node_is_place(source) || source->kind == IR_TEMPORARY)
        return node_assign(l, IR_OP_NONE, place, object_adopt(l, node_read(l, source)));
    bool moves = cursor_stripped(element).kind == CXCursor_CallExpr &&
                 word_in(cursor_name(cursor_stripped(element)), "move forward");
    source = node_settle(l, source, steps);
    g_ptr_array_add(steps, object_special(l, moves ? SPECIAL_MOVE : SPECIAL_COPY, place, source));
    return node_block(l, steps);
}

static IrNode *fill_list(Lower *l, CXCursor list, IrNode *place) {
    const IrType *type = place->type;
    g_autoptr(GArray) elements = cursor_code(list);
    g_autoptr(GArray) slots = slots_of(l, type, elements);
    if (!slots || type->is_container || type->is_library)
        return node_assign(l, IR_OP_NONE, place, unordered_list(l, type, elements));
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_ptr_array_add(steps, node_assign(l, IR_OP_NONE, node_copy(l, place), node_zero(l, type)));
    for (unsigned i = 0; i < MAX(slots->len, type->field_count); i++) {
        const IrField *field = type->kind == IR_TYPE_RECORD ? &type->fields[i] : NULL;
        IrNode *index = node_integer(l, type_builtin(l, CXType_Int), i);
        if (i >= slots->len || !cursor_exists(CURSOR_AT(slots, i))) {
            g_ptr_array_add(steps, object_default_member(l, place, field));
            continue;
        }
        IrNode *whole = node_copy(l, place);
        IrNode *slot = field
                           ? node_field(l, whole, field)
                           : node_deref(l, node_offset(l, IR_OP_ADD, node_decay(l, whole), index));
        g_ptr_array_add(steps,
                        fill_slot(l, slot, CURSOR_AT(slots, i), field && field->is_reference));
    }
    if (type->kind == IR_TYPE_ARRAY && slots->len < type->length) {
        IrNode *given = node_integer(l, type_builtin(l, CXType_Int), slots->len);
        IrNode *rest = node_offset(l, IR_OP_ADD, node_decay(l, node_copy(l, place)), given);
        g_ptr_array_add(steps, object_each(l, SPECIAL_CONSTRUCT, rest));
    }
    return node_block(l, steps);
}

/* The one element of a list that only passes it on, as in `int i{1}` or `std::array a{{1, 2}}`. */
static CXCursor sole_element(Lower *l, CXCursor list) {
    g_autoptr(GArray) elements = cursor_code(list);
    const IrType *type = type_of(l, clang_getCursorType(list));
    CXCursor first = elements->len == 1 ? CURSOR_AT(elements, 0) : clang_getNullCursor();
    bool is_string = cursor_stripped(first).kind == CXCursor_StringLiteral &&
                     type->kind == IR_TYPE_ARRAY && type->target->kind == IR_TYPE_INT;
    return cursor_exists(first) &&
                   (is_string || type_of(l, clang_getCursorType(first))->key == type->key)
               ? first
               : clang_getNullCursor();
}

IrNode *lower_list(Lower *l, CXCursor list) {
    CXCursor sole = sole_element(l, list);
    if (cursor_exists(sole))
        return lower_expression(l, sole);
    const IrType *type = type_of(l, clang_getCursorType(list));
    if (!is_aggregate(type))
        return element_value(l, list, type, false);
    if (is_plain(type)) {
        g_autoptr(GArray) elements = cursor_code(list);
        g_autoptr(GArray) slots = slots_of(l, type, elements);
        return slots ? plain_list(l, type, slots) : unordered_list(l, type, elements);
    }
    const IrVar *var = variable_new(l, "", type);
    IrNode *temporary = NODE(l, IR_TEMPORARY, type, fill_list(l, list, node_variable(l, var)));
    temporary->var = var;
    return object_expire(l, temporary);
}

IrNode *lower_initial_value(Lower *l, CXCursor expression, CXType type) {
    IrNode *node = lower_expression(l, expression);
    if (type_is_reference(type) && node->kind != IR_FUNCTION)
        return node_address(l, node);
    return object_adopt(l, node_read(l, node));
}

/* The constructor call or the list that builds the whole object, or a null cursor. */
static CXCursor builder_of(Lower *l, CXCursor expression) {
    const IrType *type = type_of(l, clang_getCursorType(expression));
    while (is_aggregate(type) && cursor_exists(expression) &&
           type_of(l, clang_getCursorType(expression))->key == type->key) {
        CXCursor sole = is_list(expression) ? sole_element(l, expression) : clang_getNullCursor();
        if (call_constructs(expression) ||
            (is_list(expression) && !cursor_exists(sole) && !is_plain(type)))
            return expression;
        if (expression.kind == CXCursor_ParenExpr ||
            expression.kind == CXCursor_CXXFunctionalCastExpr)
            expression = cursor_last_code(expression);
        else
            expression = is_list(expression) ? sole : cursor_wrapped(expression);
    }
    return clang_getNullCursor();
}

bool initializer_is_in_place(Lower *l, CXCursor expression) {
    return l->parse->unit->is_cxx && cursor_exists(builder_of(l, expression));
}

IrNode *lower_initialization(Lower *l, CXCursor expression, IrNode *place, CXType type) {
    CXCursor builder = type_is_reference(type) ? clang_getNullCursor() : builder_of(l, expression);
    if (!cursor_exists(builder))
        return node_assign(l, IR_OP_NONE, place, lower_initial_value(l, expression, type));
    IrSpan outer = l->span;
    if (!l->is_elsewhere)
        l->span = source_span(l->parse, clang_getCursorExtent(builder));
    IrNode *node =
        is_list(builder) ? fill_list(l, builder, place) : lower_construction(l, builder, place);
    l->span = outer;
    return node;
}

typedef struct {
    CXCursor member; /* null for a base */
    CXCursor value;
    bool is_done;
} Written;

static GArray *written_initializers(CXCursor constructor) {
    g_autoptr(GArray) children = cursor_children(constructor);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Written));
    for (unsigned i = 1; i < children->len; i++) {
        CXCursor before = CURSOR_AT(children, i - 1);
        Written written = {clang_getNullCursor(), CURSOR_AT(children, i), false};
        if (before.kind == CXCursor_MemberRef)
            written.member = clang_getCursorReferenced(before);
        if (clang_isExpression(written.value.kind) &&
            (cursor_exists(written.member) ||
             clang_getCanonicalType(clang_getCursorType(written.value)).kind == CXType_Record))
            g_array_append_val(all, written);
    }
    return all;
}

static IrNode *run_written(Lower *l, Written *written, IrNode *self) {
    bool is_member = cursor_exists(written->member);
    CXCursor owner = is_member ? clang_getCursorSemanticParent(written->member) : written->value;
    IrNode *place = convert_to_part(l, node_copy(l, self), type_of(l, clang_getCursorType(owner)));
    const IrField *field = type_field_of(place->type, written->member);
    GPtrArray *outer = full_expression_begin(l);
    written->is_done = true;
    IrNode *node =
        lower_initialization(l, written->value, field ? node_field(l, place, field) : place,
                             clang_getCursorType(is_member ? written->member : owner));
    return full_expression_end(l, outer, node);
}

/* The initialiser of this field, or with no field the one that delegates to another constructor. */
static Written *written_for(Lower *l, GArray *all, const IrType *class, const IrField *field) {
    for (unsigned i = 0; i < all->len; i++) {
        Written *written = &g_array_index(all, Written, i);
        const IrType *type = type_of(l, clang_getCursorType(written->value));
        if (cursor_exists(written->member)
                ? field && type_field_of(class, written->member) == field
                : (!field || field->is_base) && type->key == (field ? field->type : class)->key)
            return written;
    }
    return NULL;
}

/* Whether it is a number, or a class of the library that holds nothing else, as std::optional<int>.
 */
static bool holds_only_numbers(const IrType *type) {
    if (type->kind != IR_TYPE_RECORD)
        return type->kind >= IR_TYPE_BOOL && type->kind <= IR_TYPE_COMPLEX;
    bool is_plain = !type->is_library && !type->hides_bases &&
                    cursor_is_std(clang_getTypeDeclaration(type_origin(type)));
    for (unsigned f = 0; is_plain && f < type->field_count; f++)
        is_plain = holds_only_numbers(type->fields[f].type);
    return is_plain;
}

/* Such a class is filled from its arguments, and that is all. NULL for any other. */
static IrNode *filled_from_numbers(Lower *l) {
    const IrFunction *function = l->body->function;
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    IrNode *object = NULL;
    for (unsigned i = 0; i < function->parameter_count; i++) {
        const IrVar *parameter = function->parameters[i];
        IrNode *place = node_variable(l, parameter);
        place = !i || parameter->is_reference ? node_deref(l, node_read(l, place)) : place;
        if (!holds_only_numbers(place->type))
            return NULL;
        if (i)
            g_ptr_array_add(operands, node_read(l, place));
        else
            object = place;
    }
    return object ? node_assign(l, IR_OP_NONE, object,
                                node_of_all(l, IR_UNKNOWN, object->type, operands))
                  : NULL;
}

/* It hands its object and all its arguments to a constructor of a base. */
static IrNode *inherited_constructor(Lower *l) {
    const IrFunction *function = l->body->function;
    IrNode *filled = filled_from_numbers(l);
    if (filled)
        return filled;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (unsigned i = 0; i < function->parameter_count; i++)
        g_ptr_array_add(arguments, node_read(l, node_variable(l, function->parameters[i])));
    return node_opaque(l, type_builtin(l, CXType_Void), "an inherited constructor", arguments);
}

/* A constructor that is defaulted, or inherited, has an empty body that nobody wrote. */
static IrNode *unwritten_constructor(Lower *l, CXCursor constructor, IrNode *self) {
    const IrFunction *function = l->body->function;
    if (!clang_CXXMethod_isDefaulted(constructor))
        return inherited_constructor(l);
    if (function->parameter_count < 2)
        return object_memberwise(l, SPECIAL_CONSTRUCT, self, NULL);
    IrNode *source = node_deref(l, node_read(l, node_variable(l, function->parameters[1])));
    return object_memberwise(
        l, call_is_special(constructor, SPECIAL_MOVE) ? SPECIAL_MOVE : SPECIAL_COPY, self, source);
}

void lower_member_initializers(Lower *l, CXCursor constructor, GPtrArray *statements) {
    IrNode *self = node_deref(l, node_read(l, node_variable(l, l->body->self)));
    const IrType *class = self->type;
    Spelling body = spelling_of(cursor_body(constructor));
    if (!spelling_is(&body, "{") && !spelling_is(&body, "try")) {
        g_ptr_array_add(statements, unwritten_constructor(l, constructor, self));
        return;
    }
    g_autoptr(GArray) all = written_initializers(constructor);
    bool delegates = written_for(l, all, class, NULL) != NULL, names_hidden_base = false;
    for (unsigned i = 0; i < class->field_count && !delegates; i++) {
        Written *written = written_for(l, all, class, &class->fields[i]);
        g_ptr_array_add(statements, written ? run_written(l, written, self)
                                            : object_default_member(l, self, &class->fields[i]));
    }
    for (unsigned i = 0; i < all->len; i++) {
        Written *written = &g_array_index(all, Written, i);
        names_hidden_base |= !written->is_done && !cursor_exists(written->member);
        if (!written->is_done)
            g_ptr_array_add(statements, run_written(l, written, self));
    }
    if (class->kind == IR_TYPE_RECORD && class->hides_bases && !names_hidden_base)
        g_ptr_array_add(statements,
                        node_opaque_on(l, "the constructor of a hidden base class", self, NULL));
}
