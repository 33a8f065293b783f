/* Lowering: from libclang's cursors to the IR. Private to the front end.
 *
 * libclang does not say what kind of conversion an implicit cast is, nor whether an expression is
 * an lvalue. So lower_expression gives a place for as long as it can, and whoever uses the result
 * reads it (node_read), binds it (node_address) or drops it (node_discard).
 *
 * New nodes take the span of the cursor that is being lowered. Functions are lowered one at a time
 * from a queue: first those written in the user's files, then whatever they name. */
#ifndef OSS_ANALYSIS_FRONTEND_LOWER_H
#define OSS_ANALYSIS_FRONTEND_LOWER_H

#include "analysis/frontend/cursor.h"
#include "analysis/frontend/parse.h"

typedef struct Closure Closure;
typedef struct Exposure Exposure;

/* The function that is being lowered, or the initialiser of a global variable. */
typedef struct {
    IrFunction *function;   /* NULL for an initialiser */
    CXType result;          /* as declared, so perhaps a reference */
    const IrVar *self;      /* `this`, which in a lambda is the enclosing method's */
    const IrNode *object;   /* `*this` instead, in the default value of a member */
    const Closure *closure; /* whose body this is */
    GHashTable *labels;     /* location -> IR_LABEL */
    GPtrArray *cleanups;    /* destructors to run at the end of the full expression */
    GPtrArray *captures;    /* IrVars that the lambdas of the current statement hold */
    unsigned choices;       /* conditional operands around the current expression */
    unsigned variable_count, lambda_count, open_loops;
} Body;

typedef struct {
    Parse *parse;
    Arena *arena;
    Body *body;
    IrSpan span;
    IrSpan last_statement; /* of the one lowered last, with its semicolon */
    bool is_elsewhere;     /* lowering a default value, whose nodes take the span of its use */
    unsigned depth, releases, global_lambda_count;
    bool replaces_allocation; /* the user declares an operator new or delete */

    GHashTable *types;     /* canonical type -> IrType */
    GHashTable *pointers;  /* IrType -> the IrType that points to it */
    GHashTable *variables; /* declaration -> IrVar */
    GHashTable *bindings;  /* declaration of a structured binding -> the place that it names */
    GHashTable *constants; /* IrVar -> the IR_INT or IR_FLOAT that it always holds */
    GHashTable *functions; /* declaration -> IrFunction */
    GHashTable *made_up;   /* name -> IrFunction */
    GHashTable *keys;      /* that are taken */
    GHashTable *closures;  /* IrType -> Closure */
    GHashTable *written; /* location of a body or a loop -> the first IrFunction or IrLoop there */
    GQueue pending;      /* functions whose bodies are still to be lowered */
    GQueue pending_classes; /* of IrType: see virtual.c */
    GPtrArray *defined, *globals, *undefined_names;
    GArray *operators;                 /* of CXCursor: the user's operators that are not members */
    GHashTable *tame_classes, *taming; /* see tame.c: the answers, and the open questions */
    GHashTable *weak_names;
    Exposure *exposure;
} Lower;

/* The most levels of statements and expressions inside one another. Deeper ones are opaque. */
enum { LOWER_DEPTH_LIMIT = 1000 };

/* unit.c: fills the unit's functions and globals. */
void lower_unit(Parse *parse);
/* Lowers the functions and variables that a declaration defines, at any depth. */
void lower_definitions(Lower *l, CXCursor declaration);

/* key.c: the same in every unit for what they share, and different for all else. */
uint64_t lower_key(Lower *l, CXCursor declaration);
/* What the keys of a record's fields are made from: see IrField. */
uint64_t lower_members_key(const IrType *record);

/* type.c */
typedef enum {
    CLASS_PLAIN,    /* its members are shown, and its methods lowered */
    CLASS_SEQUENCE, /* vector, string, valarray */
    CLASS_VIEW,     /* span, string_view, initializer_list */
    CLASS_UNIQUE,
    CLASS_SHARED,
    CLASS_ARRAY,
    CLASS_COMPLEX,
    CLASS_ITERATOR, /* a contiguous one */
    CLASS_ATOMIC,
    CLASS_COLLECTION, /* map, list, vector<bool> */
    CLASS_STREAM,
    CLASS_HIDDEN /* nothing is known of it */
} ClassKind;

/* A reference is a pointer. */
const IrType *type_of(Lower *l, CXType type);
/* The same, but an array is a pointer too, as it is in a parameter. */
const IrType *type_decayed(Lower *l, CXType type);
/* Of an expression that is a value. libclang shows a parameter's decayed type as an array. */
const IrType *type_of_value(Lower *l, CXCursor expression);
const IrType *type_builtin(Lower *l, enum CXTypeKind kind); /* Void, Bool, Int, Long or ULong */
const IrType *type_pointer(Lower *l, const IrType *target);
/* The class that a record was made from. */
CXType type_origin(const IrType *record);
CXCursor type_field_origin(const IrType *record, const IrField *field);
const IrField *type_field_of(const IrType *record, CXCursor member); /* or NULL */
bool type_is_std_function(CXType type);
bool type_points_to_method(CXType type);
ClassKind type_class(CXType type);
/* Of a unique_ptr. */
bool type_has_own_deleter(CXType class);
/* Gives the variable-length arrays in a written type their lengths, which are the first `count`
 * expressions under `declarator`. */
void type_note_lengths(Lower *l, CXType type, CXCursor declarator, unsigned count);
/* Adds the evaluation of those lengths to `steps`, if the type has any that is not constant. */
void type_read_lengths(Lower *l, CXType type, CXCursor declarator, unsigned count,
                       GPtrArray *steps);

/* node.c */
IrNode *node_make(Lower *l, IrKind kind, const IrType *type, unsigned count, IrNode *const *kids);
#define NODE(l, kind, type, ...)                                                                   \
    node_make(l, kind, type, sizeof((IrNode *[]){__VA_ARGS__}) / sizeof(IrNode *),                 \
              (IrNode *[]){__VA_ARGS__})
#define STATEMENT(l, kind, ...) NODE(l, kind, type_builtin(l, CXType_Void), __VA_ARGS__)
IrNode *node_of_all(Lower *l, IrKind kind, const IrType *type, const GPtrArray *kids);
IrNode *node_block(Lower *l, const GPtrArray *statements); /* which may be NULL */
IrNode *node_integer(Lower *l, const IrType *type, int64_t value);
IrNode *node_function(Lower *l, const IrType *pointer, CXCursor function);
IrNode *node_zero(Lower *l, const IrType *type);
IrNode *node_one(Lower *l, const IrType *type); /* what `++` adds to this type */
IrNode *node_unknown(Lower *l, const IrType *type);
IrNode *node_opaque(Lower *l, const IrType *type, const char *what, const GPtrArray *contents);
/* An opaque statement that works on an object, and perhaps on a source; the places are copied. */
IrNode *node_opaque_on(Lower *l, const char *what, const IrNode *object, const IrNode *source);
IrNode *node_variable(Lower *l, const IrVar *var);
IrNode *node_declare(Lower *l, const IrVar *var, IrNode *value);
IrNode *node_field(Lower *l, IrNode *record, const IrField *field);
IrNode *node_deref(Lower *l, IrNode *pointer);
IrNode *node_decay(Lower *l, IrNode *array);
IrNode *node_offset(Lower *l, IrOp op, IrNode *pointer, IrNode *index);
IrNode *node_binary(Lower *l, IrOp op, const IrType *type, IrNode *left, IrNode *right);
IrNode *node_cast(Lower *l, IrNode *value, const IrType *type);
IrNode *node_assign(Lower *l, IrOp op, IrNode *place, IrNode *value);
IrNode *node_call(Lower *l, const IrFunction *function, unsigned count, IrNode *const *arguments);
/* A statement that may or may not run. */
IrNode *node_perhaps(Lower *l, IrNode *statement);
/* Runs the steps, then is `last`, be it a place or a value. */
IrNode *node_after(Lower *l, const GPtrArray *steps, IrNode *last);

bool node_is_place(const IrNode *node);
bool node_is_constant(const IrNode *node);
/* Whether evaluating it changes nothing. */
bool node_is_simple(const IrNode *node);
IrNode *node_read(Lower *l, IrNode *node);
/* A value is first put in a temporary. */
IrNode *node_place(Lower *l, IrNode *node);
IrNode *node_address(Lower *l, IrNode *node);
IrNode *node_discard(Lower *l, IrNode *node);
IrNode *node_copy(Lower *l, const IrNode *node);
/* The place or value in a form that node_copy may repeat. What must run first joins `steps`. */
IrNode *node_settle(Lower *l, IrNode *node, GPtrArray *steps);
/* The value as it is now, kept in a temporary that `steps` declares. */
IrNode *node_save(Lower *l, IrNode *value, GPtrArray *steps);

/* variable.c */
IrVar *variable_of(Lower *l, CXCursor declaration);
IrVar *variable_new(Lower *l, const char *name, const IrType *type);
/* The place that a name stands for. */
IrNode *variable_use(Lower *l, CXCursor declaration);
void variable_declare(Lower *l, CXCursor declaration, GPtrArray *statements);
/* The same for an automatic variable, but for its destructor. */
void variable_initialize(Lower *l, CXCursor declaration, GPtrArray *statements);

/* function.c */
IrFunction *function_of(Lower *l, CXCursor declaration);
/* A function of the system that no header need declare. */
IrFunction *function_made_up(Lower *l, const char *name, const IrType *result, IrEffect effect);
void function_lower_pending(Lower *l);
/* Gives a finished tree its parents and order, and its function its loops. */
void function_finish_tree(Lower *l, IrNode *root);
/* Notes that the compiler dropped something of the current function. */
void function_mark_broken(Lower *l);

/* statement.c */
IrNode *lower_statement(Lower *l, CXCursor statement);
void lower_statement_into(Lower *l, CXCursor statement, GPtrArray *statements);
/* `variable` is declared in the condition, or is null. */
IrNode *lower_condition(Lower *l, CXCursor variable, CXCursor condition);
/* Of a statement that ends with the one lowered last. */
IrNode *statement_close(Lower *l, IrNode *statement);

/* loop.c */
IrNode *lower_loop(Lower *l, CXCursor loop);

/* expression.c */
IrNode *lower_expression(Lower *l, CXCursor expression);
IrNode *lower_value(Lower *l, CXCursor expression);
IrNode *lower_elsewhere(Lower *l, CXCursor expression);
/* Whatever it is, with what it contains. */
IrNode *lower_opaque(Lower *l, CXCursor cursor, const char *what);
/* What stands for code past LOWER_DEPTH_LIMIT. It is reported as an error. */
IrNode *lower_too_deep(Lower *l, const IrType *type, const char *what, int limit);
/* Its value if the compiler knows it, whatever its side effects; or NULL. */
IrNode *lower_constant(Lower *l, CXCursor expression);
/* The object that a member expression is applied to, as a place of the member's class. */
IrNode *lower_object(Lower *l, CXCursor member);

/* c_only.c. `node` is what the expression has become. */
bool expression_is_c_only(CXCursor expression, const IrNode *node);

/* conversion.c */
IrNode *lower_implicit_cast(Lower *l, CXCursor cast, CXCursor operand);
IrNode *lower_explicit_cast(Lower *l, CXCursor cast, CXCursor operand);
/* The base or anonymous member of this type. */
IrNode *convert_to_part(Lower *l, IrNode *place, const IrType *part);

/* operator.c */
IrNode *lower_unary(Lower *l, CXCursor expression, CXCursor operand);
IrNode *lower_binary(Lower *l, CXCursor expression, CXCursor left, CXCursor right);
IrNode *lower_choice(Lower *l, CXCursor expression, const GArray *operands);
IrNode *lower_step(Lower *l, IrOp op, IrNode *place, bool is_postfix);
/* The place of the real (0) or the imaginary (1) part. */
IrNode *complex_part(Lower *l, IrNode *place, int index);
/* The operation of "+", "+=" or "operator+=". */
IrOp operator_named(const char *name, bool *assigns);

/* call.c: a call with its operands lowered, but neither read nor bound. */
typedef struct {
    CXCursor cursor, callee;
    const char *name;
    const IrType *type; /* of the expression */
    IrNode *object;     /* a place; NULL unless a method or a constructor is called */
    IrNode **arguments;
    unsigned count;
} Call;

IrNode *lower_call(Lower *l, CXCursor call);
bool call_constructs(CXCursor call);
IrNode *call_default_argument(Lower *l, CXCursor callee, unsigned position);
/* Runs a constructor call on a place that node_copy may repeat. */
IrNode *lower_construction(Lower *l, CXCursor cursor, IrNode *place);
/* A call through a pointer to a function of this type. `kids` has the pointer, and any object. */
IrNode *call_indirect(Lower *l, const Call *call, CXType function, GPtrArray *kids);
/* The plain IR_CALL, and the place that it gives if it returns a reference. */
IrNode *call_emit(Lower *l, const Call *call);

/* initializer.c */
IrNode *lower_list(Lower *l, CXCursor list);
/* What a variable, a member or a result of this declared type is given. It takes over a temporary.
 */
IrNode *lower_initial_value(Lower *l, CXCursor expression, CXType type);
/* Whether the initialiser works on the object itself, as a constructor does. */
bool initializer_is_in_place(Lower *l, CXCursor expression);
IrNode *lower_initialization(Lower *l, CXCursor expression, IrNode *place, CXType type);
/* What a constructor does before its body. */
void lower_member_initializers(Lower *l, CXCursor constructor, GPtrArray *statements);

/* object.c: what the compiler does to objects unasked. Places are ones that node_copy may repeat,
 * and NULL is returned where there is nothing to do. */
typedef enum {
    SPECIAL_CONSTRUCT,
    SPECIAL_COPY,
    SPECIAL_MOVE,
    SPECIAL_COPY_ASSIGN,
    SPECIAL_MOVE_ASSIGN,
    SPECIAL_DESTROY
} Special;

bool call_is_special(CXCursor method, Special special);
/* Whether it does no more than copy bytes, or nothing. */
bool object_is_trivial(const IrType *type, Special special);
IrNode *object_special(Lower *l, Special special, IrNode *place, IrNode *source);
/* The same, member by member, as when the class does not define it. */
IrNode *object_memberwise(Lower *l, Special special, IrNode *place, IrNode *source);
/* On each of the elements that a pointer leads to. */
IrNode *object_each(Lower *l, Special special, IrNode *pointer);
IrNode *object_any_element(Lower *l, IrNode *pointer);
/* Gives a member that no initialiser names its default. */
IrNode *object_default_member(Lower *l, IrNode *object, const IrField *field);
/* Has the full expression destroy a new object; and calls that off, for a value that is kept. */
IrNode *object_expire(Lower *l, IrNode *value);
IrNode *object_adopt(Lower *l, IrNode *value);
/* For what a lambda holds, which lasts as long as the closure may: to the end of the block. */
void object_expire_variable(Lower *l, const IrVar *var);
/* Brackets a full expression. `full_expression_end` takes a value or a statement. */
GPtrArray *full_expression_begin(Lower *l);
IrNode *full_expression_end(Lower *l, GPtrArray *outer, IrNode *node);
/* Adds the cleanups of what the last statement's lambdas hold. */
void object_end_captures(Lower *l, GPtrArray *statements);

/* allocation.c */
IrNode *lower_new(Lower *l, CXCursor expression);
IrNode *lower_delete(Lower *l, CXCursor expression, CXCursor operand);
bool allocation_has_virtual_destructor(const IrType *type);
IrNode *allocation_release(Lower *l, IrNode *pointer, bool is_array);

/* lambda.c */
IrNode *lower_lambda(Lower *l, CXCursor lambda);
/* Of a call operator; NULL for any other function. */
const Closure *closure_of(Lower *l, CXCursor function);
/* The conversion of a lambda to a pointer to a function. */
IrNode *lambda_as_pointer(Lower *l, const Call *call);
/* The body of a lambda that may be called from anywhere, since it holds nothing but floating
 * numbers; or a null cursor. */
CXCursor lambda_free_body(Lower *l, CXType type);
/* Names the function after its lambda. */
void closure_describe(Lower *l, const Closure *closure, IrFunction *function);
const IrVar *closure_self(const Closure *closure);
/* The copy that the lambda has of a variable, or the variable itself. */
IrVar *closure_variable(const Closure *closure, IrVar *var);
/* Whether a call may be shown as one, given how the IR names what is captured. */
bool closure_is_callable(const Closure *closure);

/* library.c: what is known of system functions without their bodies. */
IrEffect library_effect(Lower *l, CXCursor function);
/* Whether it throws when it is asked for something that is not there, as `at` does. */
bool library_checks_range(CXCursor function);
bool library_hides_body(const Lower *l, CXCursor function);

/* tame.c: whether the user's code that a class of the library runs touches nothing else; and the
 * same for the types that a function is given. */
bool library_is_tame(Lower *l, CXType class);
bool library_takes_tame(Lower *l, CXCursor function, unsigned depth);

/* exposure.c: fills the unit's exposed classes and names. */
Exposure *exposure_new(void);
void expose_class(Lower *l, CXType type, bool is_whole);
void expose_parameters(Lower *l, CXCursor function, bool is_whole);
void expose_type(Lower *l, const IrType *type); /* or what it points to */
void expose_words(Lower *l, const char *text, size_t size);
void expose_header(Lower *l, CXCursor statement);        /* the words in its parentheses */
void expose_declaration(Lower *l, CXCursor declaration); /* with its attributes */
/* The same for a variable, a member or a parameter, if making it may run code or store a pointer.
 */
void expose_initializer(Lower *l, CXCursor declaration);
/* Goes on to what the exposed classes lead to. False if there was no new one. */
bool exposure_follow_pending(Lower *l);
void exposure_finish(Lower *l);

/* virtual.c: queues the virtual methods of the classes seen so far. False if there was no new one.
 */
bool virtual_lower_pending(Lower *l);

/* weak.c */
void weak_collect(Lower *l);
bool weak_has_label(CXCursor declaration);
bool weak_is_declared(const Lower *l, CXCursor declaration);

/* These give NULL for a call that they do not know. */
IrNode *lower_container_call(Lower *l, const Call *call); /* container.c */
IrNode *lower_wrapper_call(Lower *l, const Call *call);   /* wrapper.c */
IrNode *lower_builtin_call(Lower *l, const Call *call);   /* builtin.c */
IrNode *lower_atomic_builtin(Lower *l, CXCursor expression, const GArray *operands);
/* object_special for a class of the library. */
IrNode *container_special(Lower *l, Special special, IrNode *place, IrNode *source);
/* A constructor that is not shown. The first operand is the address of the object. */
IrNode *container_construct(Lower *l, const IrType *type, const GPtrArray *operands);
/* The address of the first element of an array or a container, and how many there are. */
IrNode *container_data(Lower *l, IrNode *place);
IrNode *container_size(Lower *l, IrNode *place);

#endif
