/* C++ constructs that are opaque. */
#include "analysis/frontend/lower.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
IrNode *lower_new(Lower *l, CXCursor e) { return NULL; }
IrNode *lower_delete(Lower *l, CXCursor e, CXCursor o) { return NULL; }
IrNode *lower_lambda(Lower *l, CXCursor e) { return node_opaque(l, type_of(l, clang_getCursorType(e)), "a lambda", NULL); }
const Closure *closure_of(Lower *l, CXCursor f) { return NULL; }
void closure_describe(Lower *l, const Closure *c, IrFunction *f) {}
const IrVar *closure_self(const Closure *c) { return NULL; }
IrVar *closure_variable(const Closure *c, IrVar *v) { return v; }
bool closure_is_callable(const Closure *c) { return false; }
IrEffect library_effect(CXCursor f) { return IR_EFFECT_UNSTATED; }
bool library_hides_body(const Lower *l, CXCursor f) { return true; }
IrNode *lower_container_call(Lower *l, const Call *c) { return NULL; }
IrNode *lower_builtin_call(Lower *l, const Call *c) { return NULL; }
IrNode *lower_atomic_builtin(Lower *l, CXCursor e, const GArray *o) { return NULL; }
IrNode *container_special(Lower *l, Special s, IrNode *p, IrNode *o) { return node_opaque(l, p->type, "a container", NULL); }
IrNode *container_construct(Lower *l, const IrType *t, const GPtrArray *o) { return node_opaque(l, t, "a container", o); }
IrNode *container_data(Lower *l, IrNode *p) { return p->type->is_container ? node_read(l, node_field(l, p, &p->type->fields[0])) : node_decay(l, p); }
IrNode *container_size(Lower *l, IrNode *p) { return p->type->is_container ? node_read(l, node_field(l, p, &p->type->fields[1])) : node_integer(l, type_builtin(l, CXType_ULong), p->type->length); }
