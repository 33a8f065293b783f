/* Expressions: names, members, literals, and the choice of how to lower each kind. */
#include "analysis/frontend/lower.h"
#include "analysis/frontend/source.h"

#include <string.h>

IrNode *lower_value(Lower *l, CXCursor expression) {
    return node_read(l, lower_expression(l, expression));
}

IrNode *lower_elsewhere(Lower *l, CXCursor expression) {
    bool was_elsewhere = l->is_elsewhere;
    l->is_elsewhere = true;
    IrNode *node = lower_expression(l, expression);
    l->is_elsewhere = was_elsewhere;
    return node;
}

IrNode *lower_too_deep(Lower *l, const IrType *type, const char *what, int limit) {
    if (l->body->function && !l->body->function->has_errors)
        parse_add_error(l->parse, l->span,
                        arena_printf(l->arena, "%s nested more than %d levels deep", what, limit));
    function_mark_broken(l);
    return node_opaque(l, type, "code that is nested too deeply", NULL);
}

/* Places are shown by their addresses, since anything may be done to them. */
IrNode *lower_opaque(Lower *l, CXCursor cursor, const char *what) {
    g_autoptr(GArray) code = cursor_code(cursor);
    g_autoptr(GPtrArray) contents = g_ptr_array_new();
    for (unsigned i = 0; i < code->len; i++) {
        CXCursor part = CURSOR_AT(code, i);
        IrNode *node =
            clang_isExpression(part.kind) ? lower_expression(l, part) : lower_statement(l, part);
        g_ptr_array_add(contents, node_is_place(node) ? node_address(l, node) : node);
    }
    return node_opaque(l, type_of(l, clang_getCursorType(cursor)), what, contents);
}

IrNode *lower_constant(Lower *l, CXCursor expression) {
    const IrType *type = type_of(l, clang_getCursorType(expression));
    bool is_integer =
        type->kind == IR_TYPE_BOOL || (type->kind == IR_TYPE_INT && type->size_bytes <= 8);
    CXEvalResult result =
        is_integer || type->kind == IR_TYPE_FLOAT ? clang_Cursor_Evaluate(expression) : NULL;
    if (!result)
        return NULL;
    IrNode *node = NULL;
    if (clang_EvalResult_getKind(result) == CXEval_Int && is_integer) {
        node = node_integer(l, type, clang_EvalResult_getAsLongLong(result));
    } else if (clang_EvalResult_getKind(result) == CXEval_Float && !is_integer) {
        node = node_zero(l, type);
        node->real = clang_EvalResult_getAsDouble(result);
    }
    clang_EvalResult_dispose(result);
    return node;
}

static IrNode *constant_or_unknown(Lower *l, CXCursor expression) {
    IrNode *constant = lower_constant(l, expression);
    return constant ? constant : node_unknown(l, type_of_value(l, expression));
}

static IrNode *function_address(Lower *l, CXCursor declaration) {
    const IrType *type = type_pointer(l, type_of(l, clang_getCursorType(declaration)));
    IrNode *node = node_of_all(l, IR_FUNCTION, type, NULL);
    node->function = function_of(l, declaration);
    return node;
}

static IrNode *lower_name(Lower *l, CXCursor expression) {
    CXCursor named = clang_getCursorReferenced(expression);
    if (clang_isInvalidDeclaration(named))
        function_mark_broken(l);
    if (cursor_is_function(named))
        return function_address(l, named);
    if (named.kind == CXCursor_VarDecl || named.kind == CXCursor_ParmDecl ||
        named.kind == CXCursor_UnexposedDecl)
        return variable_use(l, named);
    /* A pointer to a member, as in `&Grid::cells`. */
    if (named.kind == CXCursor_FieldDecl)
        expose_declaration(l, named);
    IrNode *constant = lower_constant(l, expression);
    return constant ? constant : lower_opaque(l, expression, "a name of an unusual kind");
}

static IrNode *lower_self(Lower *l) {
    IrVar *self = (IrVar *)l->body->self;
    if (l->body->object)
        return node_address(l, node_copy(l, l->body->object));
    if (!self)
        return node_opaque(l, type_pointer(l, type_builtin(l, CXType_Void)), "`this`", NULL);
    self->is_captured |= self->function != l->body->function;
    return node_read(l, node_variable(l, self));
}

/* libclang shows neither an implicit `this` nor the anonymous members on the way. */
IrNode *lower_object(Lower *l, CXCursor member) {
    CXCursor base = cursor_last_code(member);
    IrNode *object = cursor_exists(base) ? lower_expression(l, base) : lower_self(l);
    CXType written = clang_getCanonicalType(clang_getCursorType(base));
    if (!cursor_exists(base) || written.kind == CXType_Pointer || type_is_array(written))
        object = node_deref(l, node_read(l, object));
    CXCursor class = clang_getCursorSemanticParent(clang_getCursorReferenced(member));
    return convert_to_part(l, node_place(l, object), type_of(l, clang_getCursorType(class)));
}

static IrNode *lower_member(Lower *l, CXCursor expression) {
    CXCursor member = clang_getCursorReferenced(expression);
    if (member.kind != CXCursor_FieldDecl) {
        if (!cursor_exists(member) || cursor_is_method(member))
            return lower_opaque(l, expression, "a member of an unusual kind");
        g_autoptr(GPtrArray) steps = g_ptr_array_new();
        CXCursor base = cursor_last_code(expression);
        IrNode *object = cursor_exists(base) ? lower_expression(l, base) : NULL;
        if (object && !node_is_simple(object))
            g_ptr_array_add(steps, node_discard(l, object));
        return node_after(l, steps, lower_name(l, expression));
    }
    IrNode *object = lower_object(l, expression);
    const IrField *field = type_field_of(object->type, member);
    if (field) {
        IrNode *place = node_field(l, object, field);
        return field->is_reference ? node_deref(l, node_read(l, place)) : place;
    }
    IrNode *node =
        NODE(l, IR_OPAQUE, type_of(l, clang_getCursorType(expression)), node_address(l, object));
    node->text = arena_strdup(l->arena, "a hidden member of a class");
    return node;
}

static IrNode *lower_subscript(Lower *l, CXCursor expression, const GArray *code) {
    IrNode *left = lower_expression(l, CURSOR_AT(code, 0));
    IrNode *right = lower_value(l, CURSOR_AT(code, 1));
    /* One lane of a SIMD vector. */
    if (left->type->kind == IR_TYPE_OTHER) {
        const IrType *lane = type_of(l, clang_getCursorType(expression));
        left = node_cast(l, node_address(l, left), type_pointer(l, lane));
    }
    return node_deref(l, node_binary(l, IR_OP_ADD, left->type, node_read(l, left), right));
}

static IrNode *lower_string(Lower *l, CXCursor expression) {
    IrNode *node = node_of_all(l, IR_STRING, type_of(l, clang_getCursorType(expression)), NULL);
    const char *quoted = cursor_name(expression), *open = strchr(quoted, '"');
    g_autofree char *escaped = open ? g_strndup(open + 1, strlen(open) - 2) : g_strdup("");
    g_autofree char *text = g_strcompress(escaped);
    node->text = arena_strdup(l->arena, text);
    return node;
}

/* Its value is kept in a temporary, so that the block's own variables may end before it is used. */
static IrNode *lower_statement_expression(Lower *l, CXCursor expression, CXCursor compound) {
    const IrType *type = type_of_value(l, expression);
    if (type->kind == IR_TYPE_VOID)
        return NODE(l, IR_SEQUENCE, type, lower_statement(l, compound), node_unknown(l, type));
    g_autoptr(GArray) code = cursor_code(compound);
    if (code->len == 0 || !clang_isExpression(CURSOR_AT(code, code->len - 1).kind))
        return NULL;
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    for (unsigned i = 0; i + 1 < code->len; i++)
        lower_statement_into(l, CURSOR_AT(code, i), statements);
    const IrVar *result = variable_new(l, "", type);
    IrNode *value = lower_value(l, CURSOR_AT(code, code->len - 1));
    g_ptr_array_add(statements, node_assign(l, IR_OP_NONE, node_variable(l, result), value));
    return NODE(l, IR_SEQUENCE, type, node_declare(l, result, NULL), node_block(l, statements),
                node_read(l, node_variable(l, result)));
}

/* The size of an array whose length is not constant is not worked out. Its operand is such an
 * array, or a type whose lengths are read. */
static IrNode *lower_size(Lower *l, CXCursor expression) {
    IrNode *constant = lower_constant(l, expression);
    if (constant)
        return constant;
    g_autoptr(GArray) code = cursor_code(expression);
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    bool is_array = false;
    for (unsigned i = 0; i < code->len; i++) {
        IrNode *operand = lower_expression(l, CURSOR_AT(code, i));
        is_array = operand->type->kind == IR_TYPE_ARRAY;
        g_ptr_array_add(operands, is_array ? node_address(l, operand) : node_read(l, operand));
    }
    IrNode *node =
        node_of_all(l, IR_UNKNOWN, type_of(l, clang_getCursorType(expression)), operands);
    /* In `sizeof(typeof(a)[2])`, the array is only a part of the type. */
    node->is_size =
        is_array && code->len == 1 &&
        clang_equalLocations(clang_getRangeEnd(clang_getCursorExtent(expression)),
                             clang_getRangeEnd(clang_getCursorExtent(CURSOR_AT(code, 0))));
    return node;
}

/* `a ?: b` shows `a` three times. */
static IrNode *lower_fallback(Lower *l, CXCursor expression, const GArray *code) {
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    const IrType *type = type_of_value(l, expression);
    IrNode *first = node_save(l, lower_value(l, CURSOR_AT(code, 0)), steps);
    IrNode *choice = NODE(l, IR_CHOICE, type, first, node_cast(l, node_copy(l, first), type),
                          lower_value(l, CURSOR_AT(code, 3)));
    return node_after(l, steps, choice);
}

/* `(a <=> b) < 0` on iterators is `a < b`.  */
static IrNode *lower_rewritten(Lower *l, CXCursor comparison) {
    bool assigns = false;
    IrOp op = operator_named(cursor_name(comparison), &assigns);
    CXCursor inner = cursor_stripped(clang_Cursor_getArgument(comparison, 0));
    if (!op || strcmp(cursor_name(inner), "operator<=>") != 0 ||
        type_class(clang_getCursorType(clang_Cursor_getArgument(inner, 0))) != CLASS_ITERATOR)
        return lower_expression(l, comparison);
    IrNode *left = lower_value(l, clang_Cursor_getArgument(inner, 0));
    return node_binary(l, op, type_builtin(l, CXType_Bool), left,
                       lower_value(l, clang_Cursor_getArgument(inner, 1)));
}

static IrNode *lower_unexposed(Lower *l, CXCursor expression, const GArray *code) {
    CXType type = clang_getCursorType(expression);
    if (type.kind == CXType_Dependent) {
        function_mark_broken(l);
        return lower_opaque(l, expression, "code with errors");
    }
    CXCursor operand = cursor_wrapped(expression);
    if (cursor_exists(operand))
        return lower_implicit_cast(l, expression, operand);
    Spelling first = spelling_of(expression);
    if (code->len == 0 || spelling_is(&first, "__builtin_offsetof")) {
        IrNode *constant = lower_constant(l, expression);
        if (constant)
            return constant;
        bool is_scalar = type_of(l, type)->kind <= IR_TYPE_POINTER;
        if (code->len == 0 && is_scalar && first.token.kind == TOKEN_WORD)
            return node_unknown(l, type_of(l, type));
    }
    /* A comparison that C++20 rewrites in terms of == or <=>. */
    if (code->len == 1 && type.kind == CXType_Bool &&
        clang_getCursorType(CURSOR_AT(code, 0)).kind == CXType_Bool)
        return lower_rewritten(l, CURSOR_AT(code, 0));
    IrNode *atomic = lower_atomic_builtin(l, expression, code);
    if (atomic)
        return atomic;
    if (code->len == 4 && type_of(l, type)->kind <= IR_TYPE_POINTER &&
        cursor_position(CURSOR_AT(code, 0)) == cursor_position(CURSOR_AT(code, 1)))
        return lower_fallback(l, expression, code);
    const IrNode *picks = code->len == 3 && spelling_is(&first, "__builtin_choose_expr")
                              ? lower_constant(l, CURSOR_AT(code, 0))
                              : NULL;
    if (picks)
        return lower_expression(l, CURSOR_AT(code, picks->integer ? 1 : 2));
    return lower_opaque(l, expression,
                        spelling_is(&first, "__builtin_va_arg") ? "va_arg"
                                                                : "an unusual expression");
}

/* libclang does not say which association was chosen, but its type mostly does. */
static IrNode *lower_generic(Lower *l, CXCursor expression, const GArray *code) {
    CXCursor chosen = clang_getNullCursor();
    unsigned matches = 0;
    for (unsigned i = 1; i < code->len; i++) {
        if (clang_equalTypes(clang_getCursorType(CURSOR_AT(code, i)),
                             clang_getCursorType(expression))) {
            chosen = CURSOR_AT(code, i);
            matches++;
        }
    }
    IrNode *node = matches == 1 ? lower_expression(l, chosen) : NULL;
    return node ? node : lower_opaque(l, expression, "_Generic");
}

static IrNode *lower_leaf(Lower *l, CXCursor expression) {
    switch (expression.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_ImaginaryLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_SizeOfPackExpr:
    case CXCursor_ConceptSpecializationExpr:
    case CXCursor_RequiresExpr:
        return constant_or_unknown(l, expression);
    case CXCursor_GNUNullExpr:
    case CXCursor_CXXNullPtrLiteralExpr:
        return node_zero(l, type_of_value(l, expression));
    case CXCursor_StringLiteral:
        return lower_string(l, expression);
    case CXCursor_UnaryExpr:
        return lower_size(l, expression);
    case CXCursor_DeclRefExpr:
        return lower_name(l, expression);
    case CXCursor_MemberRefExpr:
        return lower_member(l, expression);
    case CXCursor_CXXThisExpr:
        return lower_self(l);
    case CXCursor_CallExpr:
        return lower_call(l, expression);
    case CXCursor_InitListExpr:
    case CXCursor_CXXParenListInitExpr:
        return lower_list(l, expression);
    case CXCursor_LambdaExpr:
        return lower_lambda(l, expression);
    case CXCursor_CXXNewExpr:
        return lower_new(l, expression);
    default:
        return NULL;
    }
}

static IrNode *lower_with_operand(Lower *l, CXCursor expression, CXCursor operand) {
    switch (expression.kind) {
    case CXCursor_ParenExpr:
        return lower_expression(l, operand);
    case CXCursor_UnaryOperator:
        return lower_unary(l, expression, operand);
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXFunctionalCastExpr:
        return lower_explicit_cast(l, expression, operand);
    case CXCursor_CXXDynamicCastExpr:
    case CXCursor_BuiltinBitCastExpr:
        return type_of_value(l, expression)->kind <= IR_TYPE_POINTER
                   ? NODE(l, IR_UNKNOWN, type_of_value(l, expression), lower_value(l, operand))
                   : NULL;
    case CXCursor_CompoundLiteralExpr:
        return node_place(l, lower_expression(l, operand));
    case CXCursor_StmtExpr:
        return lower_statement_expression(l, expression, operand);
    case CXCursor_CXXDeleteExpr:
        return lower_delete(l, expression, operand);
    default:
        return NULL;
    }
}

/* The runtime destroys what is thrown. */
static IrNode *lower_throw(Lower *l, const GArray *code) {
    IrNode *value = code->len ? lower_value(l, CURSOR_AT(code, 0)) : NULL;
    if (value)
        expose_type(l, value->type);
    return STATEMENT(l, IR_THROW, value);
}

static IrNode *lower_any(Lower *l, CXCursor expression) {
    IrNode *node = lower_leaf(l, expression);
    if (node)
        return node;
    g_autoptr(GArray) code = cursor_code(expression);
    enum CXCursorKind kind = expression.kind;
    if (kind == CXCursor_UnexposedExpr)
        return lower_unexposed(l, expression, code);
    if (kind == CXCursor_GenericSelectionExpr)
        return lower_generic(l, expression, code);
    if (kind == CXCursor_CXXThrowExpr)
        return lower_throw(l, code);
    if (kind == CXCursor_ConditionalOperator && code->len == 3)
        return lower_choice(l, expression, code);
    if (kind == CXCursor_ArraySubscriptExpr && code->len == 2)
        return lower_subscript(l, expression, code);
    if ((kind == CXCursor_BinaryOperator || kind == CXCursor_CompoundAssignOperator) &&
        code->len == 2)
        return lower_binary(l, expression, CURSOR_AT(code, 0), CURSOR_AT(code, 1));
    node = code->len ? lower_with_operand(l, expression, CURSOR_AT(code, code->len - 1)) : NULL;
    return node ? node : lower_opaque(l, expression, "an unusual expression");
}

typedef struct {
    Lower *lower;
    GPtrArray *contents;
} Contents;

static enum CXChildVisitResult keep_definitions(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                                CXClientData data) {
    const Contents *found = data;
    if (cursor.kind == CXCursor_LambdaExpr)
        lower_lambda(found->lower, cursor);
    else if (clang_isStatement(cursor.kind))
        g_ptr_array_add(found->contents, lower_statement(found->lower, cursor));
    else
        return CXChildVisit_Recurse;
    return CXChildVisit_Continue;
}

/* Of an expression in a template as written, only its lambdas and statements are kept. */
static IrNode *lower_dependent(Lower *l, CXCursor expression) {
    g_autoptr(GPtrArray) contents = g_ptr_array_new();
    Contents found = {l, contents};
    if (keep_definitions(expression, expression, &found) == CXChildVisit_Recurse)
        clang_visitChildren(expression, keep_definitions, &found);
    return node_opaque(l, type_builtin(l, CXType_Int), "a template that is not instantiated",
                       contents);
}

IrNode *lower_expression(Lower *l, CXCursor expression) {
    IrSpan outer = l->span;
    CXSourceRange extent = clang_getCursorExtent(expression);
    if (!clang_Range_isNull(extent) && !l->is_elsewhere)
        l->span = source_span(l->parse, extent);
    IrNode *node = NULL;
    if (++l->depth > LOWER_DEPTH_LIMIT)
        node = lower_too_deep(l, type_of_value(l, expression), "code is", LOWER_DEPTH_LIMIT);
    else if (l->body->function && l->body->function->is_pattern)
        node = lower_dependent(l, expression);
    else
        node = lower_any(l, expression);
    if (node_is_place(node)) {
        CXType type = clang_getCanonicalType(clang_getCursorType(expression));
        node->is_volatile |= clang_isVolatileQualifiedType(type) && !type_is_array(type);
        node->is_atomic |= type.kind == CXType_Atomic ||
                           (type.kind == CXType_Record && node->type->kind != IR_TYPE_RECORD &&
                            type_class(type) == CLASS_ATOMIC);
    }
    node->is_c_only |= !l->parse->unit->is_cxx && expression_is_c_only(expression, node);
    l->depth--;
    l->span = outer;
    return node;
}
