/* Recognises the expressions that C allows and C++ does not. CUDA and HIP compile C as C++. */
#include "analysis/frontend/lower.h"

static CXType canonical_type_of(CXCursor expression) {
    return clang_getCanonicalType(clang_getCursorType(expression));
}

/* C gives an enumerator the type int, and C++ that of its enumeration. */
static bool is_of_enumeration(CXCursor value, CXCursor enumeration) {
    value = cursor_stripped(value);
    if (value.kind == CXCursor_ConditionalOperator) {
        g_autoptr(GArray) parts = cursor_code(value);
        return parts->len == 3 && is_of_enumeration(CURSOR_AT(parts, 1), enumeration) &&
               is_of_enumeration(CURSOR_AT(parts, 2), enumeration);
    }
    const CXCursor named = clang_getCursorReferenced(value);
    return clang_equalCursors(enumeration,
                              named.kind == CXCursor_EnumConstantDecl
                                  ? clang_getCursorSemanticParent(named)
                                  : clang_getTypeDeclaration(canonical_type_of(value)));
}

static bool needs_pointer_cast(CXType from, CXType to) {
    if (from.kind != CXType_Pointer || clang_equalTypes(from, to))
        return false;
    from = clang_getPointeeType(from), to = clang_getPointeeType(to);
    return (clang_isConstQualifiedType(from) && !clang_isConstQualifiedType(to)) ||
           (to.kind != CXType_Void && to.kind != from.kind && !type_is_array(to));
}

static bool steps(CXCursor expression) {
    return expression.kind == CXCursor_CompoundAssignOperator ||
           (expression.kind == CXCursor_UnaryOperator &&
            clang_getCursorUnaryOperatorKind(expression) <= CXUnaryOperator_PreDec);
}

bool expression_is_c_only(CXCursor expression, const IrNode *node) {
    if (expression.kind != CXCursor_UnexposedExpr && !steps(expression))
        return false;
    const CXType type = canonical_type_of(expression);
    if (type.kind == CXType_Enum)
        return steps(expression) || !is_of_enumeration(expression, clang_getTypeDeclaration(type));
    return type.kind == CXType_Pointer && !steps(expression) && node->kind != IR_INT &&
           needs_pointer_cast(canonical_type_of(cursor_wrapped(expression)), type);
}
