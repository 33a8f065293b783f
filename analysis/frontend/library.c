/* What functions of the C++ library do, where their bodies are not followed.
 *
 * A container runs its elements' constructors, destructors and comparisons. So its methods have a
 * stated effect only if those are tame: they touch nothing but the elements themselves. */
#include "analysis/frontend/lower.h"

#include <string.h>

enum { TAME_DEPTH_LIMIT = 8 };

static const char reading_methods[] =
    "at back begin cbegin cend crbegin crend data end equal_range find front lower_bound rbegin "
    "rend top upper_bound";

static const char mutating_methods[] =
    "append assign clear emplace emplace_back emplace_front emplace_hint erase insert "
    "insert_or_assign operator%= operator&= operator*= operator+= operator-= operator/= operator= "
    "operator[] operator^= operator|= pop pop_back pop_front push push_back push_front rehash "
    "replace reserve resize shrink_to_fit try_emplace";

typedef struct {
    unsigned depth;
    bool is_tame;
} Taming;

static bool is_tame_function(CXCursor function, unsigned depth);

static bool is_tame_callee(CXCursor callee, unsigned depth) {
    if (!cursor_is_function(callee))
        return false;
    if (cursor_is_system(callee))
        return cursor_is_std(callee) ||
               word_in(cursor_name(callee), "sqrt fabs sin cos exp log pow");
    return is_tame_function(callee, depth + 1);
}

static enum CXChildVisitResult visit_tame(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                          CXClientData data) {
    Taming *taming = data;
    CXCursor named = clang_getCursorReferenced(cursor);
    CXType type = clang_getCanonicalType(clang_getCursorType(named));
    if (cursor.kind == CXCursor_CallExpr)
        taming->is_tame = is_tame_callee(named, taming->depth);
    else if (cursor.kind == CXCursor_ParmDecl)
        taming->is_tame = (type.kind != CXType_Pointer && type.kind != CXType_LValueReference) ||
                          clang_isConstQualifiedType(clang_getPointeeType(type));
    else if (clang_isExpression(cursor.kind) && named.kind == CXCursor_VarDecl)
        taming->is_tame =
            !clang_Cursor_hasVarDeclGlobalStorage(named) || clang_isConstQualifiedType(type);
    return taming->is_tame ? CXChildVisit_Recurse : CXChildVisit_Break;
}

static bool is_tame_function(CXCursor function, unsigned depth) {
    if (clang_CXXMethod_isDefaulted(function) || clang_CXXMethod_isDeleted(function))
        return true;
    CXCursor definition = clang_getCursorDefinition(function);
    if (!cursor_exists(definition))
        definition = clang_getCursorDefinition(clang_getSpecializedCursorTemplate(function));
    Taming taming = {depth, depth < TAME_DEPTH_LIMIT && cursor_exists(definition)};
    if (taming.is_tame)
        clang_visitChildren(definition, visit_tame, &taming);
    return taming.is_tame;
}

static bool is_tame(CXType type, unsigned depth);

/* A class that holds pointers and defines its own copy or end may share what they lead to. */
static bool is_tame_class(CXType type, unsigned depth) {
    bool is_complete = true, holds_pointers = false;
    g_autoptr(GArray) parts = cursor_bases(type, &is_complete);
    g_autoptr(GArray) fields = cursor_fields(type);
    g_array_append_vals(parts, fields->data, fields->len);
    Taming taming = {depth, is_complete};
    for (unsigned i = 0; taming.is_tame && i < parts->len; i++) {
        CXType part = clang_getCanonicalType(clang_getCursorType(CURSOR_AT(parts, i)));
        holds_pointers |= part.kind == CXType_Pointer || type_is_reference(part);
        clang_visitChildren(CURSOR_AT(parts, i), visit_tame, &taming);
        taming.is_tame &= part.kind == CXType_Pointer || is_tame(part, depth + 1);
    }
    g_autoptr(GArray) methods = cursor_methods(type, &is_complete);
    for (unsigned i = 0; taming.is_tame && i < methods->len; i++) {
        CXCursor method = CURSOR_AT(methods, i);
        bool manages = method.kind == CXCursor_Destructor ||
                       call_is_special(method, SPECIAL_COPY) ||
                       word_in(cursor_name(method), "operator= operator()");
        if (manages && holds_pointers && !clang_CXXMethod_isDefaulted(method))
            return false;
        if (manages || method.kind == CXCursor_Constructor ||
            word_in(cursor_name(method), "operator< operator== operator<=>"))
            taming.is_tame = is_tame_function(method, depth);
    }
    return taming.is_tame;
}

static bool is_tame(CXType type, unsigned depth) {
    type = clang_getCanonicalType(type);
    while (type_is_array(type))
        type = clang_getArrayElementType(type);
    if (type.kind != CXType_Record)
        return clang_getPointeeType(type).kind != CXType_FunctionProto;
    if (depth >= TAME_DEPTH_LIMIT || type_class(type) >= CLASS_STREAM)
        return false;
    CXCursor class = clang_getTypeDeclaration(type);
    if (!cursor_is_std(class))
        return is_tame_class(type, depth);
    /* An allocator or a deleter of the library adds nothing to what its container holds. */
    int count = word_in(cursor_name(class), "allocator default_delete")
                    ? 0
                    : clang_Type_getNumTemplateArguments(type);
    for (int i = 0; i < count; i++)
        if (!is_tame(clang_Type_getTemplateArgumentAsType(type, (unsigned)i), depth + 1))
            return false;
    return true;
}

bool library_is_tame(CXType class) {
    return is_tame(class, 0);
}

static IrEffect method_effect(CXCursor method, CXType class) {
    ClassKind kind = type_class(class);
    if (kind == CLASS_STREAM)
        return IR_EFFECT_STREAM;
    if ((kind != CLASS_SEQUENCE && kind != CLASS_COLLECTION && kind != CLASS_VIEW) ||
        !library_is_tame(class))
        return IR_EFFECT_UNSTATED;
    const char *name = cursor_name(method);
    if (clang_CXXMethod_isConst(method))
        return word_in(name, "copy apply") ? IR_EFFECT_UNSTATED : IR_EFFECT_READS;
    if (kind == CLASS_VIEW)
        return IR_EFFECT_UNSTATED;
    if (method.kind == CXCursor_Constructor)
        return IR_EFFECT_CONSTRUCTS;
    if (method.kind == CXCursor_Destructor)
        return IR_EFFECT_DESTROYS;
    const char *class_name = cursor_name(clang_getTypeDeclaration(class));
    if (strcmp(name, "operator[]") == 0 && word_in(class_name, "deque valarray"))
        return kind == CLASS_COLLECTION ? IR_EFFECT_READS : IR_EFFECT_UNSTATED;
    if (word_in(name, reading_methods))
        return strcmp(class_name, "vector") == 0 && kind == CLASS_COLLECTION ? IR_EFFECT_MUTATES
                                                                             : IR_EFFECT_READS;
    return word_in(name, mutating_methods) ? IR_EFFECT_MUTATES : IR_EFFECT_UNSTATED;
}

static CXType first_parameter(CXCursor function) {
    return type_referred(
        clang_getArgType(clang_getCanonicalType(clang_getCursorType(function)), 0));
}

/* A user's operator<< is a function like any other, but the library's own is stream output. */
IrEffect library_effect(CXCursor function) {
    if (!cursor_is_std(function))
        return IR_EFFECT_UNSTATED;
    if (cursor_is_method(function))
        return method_effect(function,
                             clang_getCursorType(clang_getCursorSemanticParent(function)));
    const char *name = cursor_name(function);
    ClassKind first = type_class(first_parameter(function));
    if (first == CLASS_STREAM)
        return IR_EFFECT_STREAM;
    bool compares =
        word_in(name, "operator== operator!= operator< operator<= operator> operator>=");
    bool takes_constant = clang_isConstQualifiedType(first_parameter(function));
    if ((first == CLASS_SEQUENCE || first == CLASS_COLLECTION) && takes_constant &&
        (compares || strcmp(name, "operator+") == 0) && library_is_tame(first_parameter(function)))
        return IR_EFFECT_READS;
    return strcmp(name, "to_string") == 0 ? IR_EFFECT_READS : IR_EFFECT_UNSTATED;
}

/* C libraries and the CUDA toolkit are known by name, even where a header has a body. */
bool library_hides_body(const Lower *l, CXCursor function) {
    CXCursor scope = clang_getCursorSemanticParent(function);
    if (cursor_is_class(scope)) {
        ClassKind kind = type_class(clang_getCursorType(scope));
        return kind != CLASS_PLAIN && kind != CLASS_ARRAY;
    }
    while (scope.kind == CXCursor_LinkageSpec)
        scope = clang_getCursorSemanticParent(scope);
    if (scope.kind != CXCursor_TranslationUnit)
        return false;
    bool is_overloadable = strchr(cursor_intern(clang_getCursorUSR(function)), '#') != NULL;
    return (l->parse->unit->is_cuda && !g_str_has_prefix(cursor_name(function), "make_")) ||
           !(is_overloadable || clang_getCursorLinkage(function) == CXLinkage_Internal);
}
