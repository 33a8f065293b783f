/* The loop IR: one immutable tree for each function, free of libclang.
 *
 * Every expression is either a place (it names storage) or a value. Reading a place is always an
 * explicit IR_LOAD, and every implicit conversion an explicit IR_CAST. C++ is reduced to C:
 *
 * - A reference is a pointer: each use is IR_DEREF(IR_LOAD(...)), each binding an IR_ADDRESS.
 * - `this` is a method's first parameter. A base class is a field with `is_base` set.
 * - std::array is an array, std::complex is IR_TYPE_COMPLEX, and a contiguous iterator a pointer.
 * - std::vector (not of bool), valarray, string, span, unique_ptr and shared_ptr are records with
 *   `is_container` set and two made-up fields, a pointer `data` and an integer `size`. So `v[i]` is
 *   IR_DEREF(IR_OFFSET(IR_LOAD(IR_FIELD data), i)), and a range-for is a plain loop on a pointer.
 * - A pointer to a member function is a pointer to a function, and so is the one made-up field of
 *   a std::function.
 * - A lambda's body is a function of its own with no `this`, which names the captured variables of
 *   the enclosing function directly. Where that would be untrue, calls to it are IR_OPAQUE.
 *
 * What cannot be said exactly is IR_OPAQUE, which may do anything. Each unit has its own copy of
 * what it shares with others, so types, fields, variables and functions are compared by `key`. */
#ifndef OSS_ANALYSIS_IR_H
#define OSS_ANALYSIS_IR_H

#include <stdbool.h>
#include <stdint.h>

typedef struct IrDirective IrDirective;
typedef struct IrFunction IrFunction;
typedef struct IrNode IrNode;
typedef struct IrType IrType;
typedef struct IrUnit IrUnit;

typedef struct {
    const char *path;    /* absolute, with symbolic links resolved */
    const char *spelled; /* as the compiler names it in __FILE__ */
    const char *text;    /* NULL for a system file */
    uint64_t digest;     /* of the text */
    uint32_t size;
    bool is_system;
} IrFile;

/* Where a node is written. What a macro made maps to the whole of the outermost invocation.
 * A statement's span includes its final semicolon. */
typedef struct {
    const IrFile *file;
    uint32_t begin, end; /* byte offsets */
    uint32_t line, column, end_line;
    bool begins_in_macro, ends_in_macro;
} IrSpan;

static inline bool span_contains(const IrSpan *outer, const IrSpan *inner) {
    return outer->file == inner->file && outer->begin <= inner->begin && inner->end <= outer->end;
}

typedef enum {
    IR_TYPE_VOID,
    IR_TYPE_BOOL,
    IR_TYPE_INT, /* characters and enumerations too */
    IR_TYPE_FLOAT,
    IR_TYPE_COMPLEX,
    IR_TYPE_POINTER,
    IR_TYPE_ARRAY,
    IR_TYPE_RECORD,
    IR_TYPE_FUNCTION,
    IR_TYPE_OTHER /* SIMD vectors, member pointers, dependent types */
} IrTypeKind;

typedef struct {
    /* Of the record and the member. Records with no tag and the same members share their fields'
     * keys, because they are one type if they are in different units. */
    uint64_t key;
    const IrUnit *unit;
    const char *name;
    const IrType *type;
    int64_t offset_bytes;
    const IrSpan *span; /* of a member that is not public; otherwise NULL */
    bool is_base, is_bit_field, is_public, is_restrict, is_reference;
    bool in_union;
    bool is_iterator; /* a class in the source, though a pointer here */
    bool owns;        /* a container's `data`, where no other container can hold the same storage */
} IrField;

/* Canonical and unqualified. Arrays whose length is not constant share a key, but each
 * declaration of one has a type of its own. */
struct IrType {
    uint64_t key;
    IrTypeKind kind;
    const char *name;
    int64_t size_bytes;   /* -1 if not constant */
    const IrType *target; /* what is pointed to; an element; one part of a complex number */
    int64_t length;       /* of an array; -1 if not constant */
    /* The length of a variable-length array as it was declared, or NULL. It stands outside every
     * function's tree, and its variables may have changed since. */
    const IrNode *written_length;
    const IrField *fields;
    unsigned field_count;
    bool is_signed;
    bool aliases_all;  /* a character type, std::byte, or may_alias */
    bool is_container; /* fields[0] is `data`, and fields[1] `size` */
    bool is_library;   /* a class of a system header whose members are not shown */
    bool hides_bases;  /* a class with bases that are not among its fields, such as virtual ones */
    bool has_statics;  /* a class that declares a static data member */
};

typedef enum { IR_LOCAL, IR_PARAMETER, IR_STATIC_LOCAL, IR_GLOBAL } IrStorage;

typedef struct {
    uint64_t key;
    const char *name;   /* bare; empty for a temporary */
    const IrType *type; /* a parameter written as an array is a pointer */
    IrStorage storage;
    const IrFunction *function; /* whose local or parameter it is */
    unsigned position;          /* among the parameters */
    IrSpan span;
    /* The written lengths of an array, or of the array that a pointer or parameter stands for,
     * outermost first. Entry 0 is NULL for a true pointer, as is any that is not written here. */
    IrNode *const *lengths;
    unsigned length_count;
    const IrNode *initial; /* of a global or static variable, where this unit has it */
    const IrNode *final;   /* the destructors that run for it as the program ends, or NULL */
    bool is_const, is_restrict, is_reference, is_thread_local, is_register;
    bool is_iterator; /* a class in the source, though a pointer here */
    bool is_external; /* other units can name it */
    bool is_captured; /* a lambda or a nested function names it */
    bool is_bound;    /* it has no name, but a structured binding names its parts */
    bool refers_to_const;
    bool is_gpu_shared;
} IrVar;

typedef enum {
    IR_OP_NONE,
    IR_OP_ADD,
    IR_OP_SUB,
    IR_OP_MUL,
    IR_OP_DIV,
    IR_OP_MOD,
    IR_OP_SHL,
    IR_OP_SHR,
    IR_OP_AND,
    IR_OP_OR,
    IR_OP_XOR,
    IR_OP_MIN, /* std::min and std::max, as values */
    IR_OP_MAX,
    IR_OP_LT,
    IR_OP_LE,
    IR_OP_GT,
    IR_OP_GE,
    IR_OP_EQ,
    IR_OP_NE,
    IR_OP_LOGICAL_AND,
    IR_OP_LOGICAL_OR,
    IR_OP_NEGATE,
    IR_OP_NOT,
    IR_OP_COMPLEMENT
} IrOp;

/* Each comment lists the node's kids. A kid in brackets may be NULL. */
typedef enum {
    /* Places. */
    IR_VAR,       /* none: `var` */
    IR_DEREF,     /* pointer value. `a[i]` is IR_DEREF(IR_OFFSET(pointer, i)) */
    IR_FIELD,     /* record place: `field` */
    IR_STRING,    /* none: `text` */
    IR_TEMPORARY, /* statement: declares `var`, then runs the statement to fill it; is `var` */

    /* Values. */
    IR_INT,      /* none: `integer`; any folded integer constant, and the null pointer */
    IR_FLOAT,    /* none: `real`; any folded floating constant */
    IR_FUNCTION, /* none: the address of `function` */
    IR_LOAD,     /* place */
    IR_ADDRESS,  /* place */
    IR_DECAY,    /* array place: the address of its first element */
    IR_OFFSET,   /* pointer, integer: `op` is IR_OP_ADD or IR_OP_SUB */
    IR_UNARY,    /* operand: `op` */
    IR_BINARY,   /* left, right: `op`. Pointers are compared and subtracted here too */
    IR_CAST,     /* operand, converted to `type` */
    /* place, value; is a value. With an `op` it is a compound assignment, and the value has the
     * type that the operation is done in. `x++` is `x += 1` with `is_postfix` set. */
    IR_ASSIGN,
    IR_CHOICE,   /* condition, value, value. A choice of places is IR_DEREF of one of addresses */
    IR_SEQUENCE, /* statements or values..., value: a comma, or a statement expression */
    /* arguments...: `function`. With no `function` the first kid is the pointer that is called.
     * A constructor is a call on the address of an object that is already declared. */
    IR_CALL,
    IR_LIST,    /* values...: an aggregate's members in order, the rest being zero. With
                   `is_unordered`, as for designators, which value goes where is not known */
    IR_NEW,     /* element count: fresh storage, not initialised */
    IR_DELETE,  /* pointer */
    IR_THROW,   /* [value] */
    IR_UNKNOWN, /* values...: evaluates them, does nothing else, and gives some value */
    IR_OPAQUE,  /* statements or values that it contains...: `text` says what it is. May be a
                   place, a value or a statement */

    /* Statements. A value may stand as a statement; its span then includes no semicolon. */
    IR_BLOCK,   /* statements... */
    IR_DECLARE, /* [value]: `var`. Static variables are declared too, with no value */
    IR_CLEANUP, /* statement: to run when the enclosing block is left, as a destructor is */
    IR_IF,      /* condition, statement, [statement] */
    IR_LOOP,    /* see IR_LOOP_INIT: `loop` */
    IR_SWITCH,  /* value, statement */
    IR_CASE,    /* [low], [high], statement: with neither it is `default` */
    IR_LABEL,   /* statement: `text` */
    IR_GOTO,    /* none: `target` is the IR_LABEL */
    IR_BREAK,
    IR_CONTINUE,
    IR_RETURN, /* [value] */
    IR_TRY     /* statement, handlers... */
} IrKind;

/* A loop's kids, in the order in which they first run. All but the body may be NULL. */
enum { IR_LOOP_INIT, IR_LOOP_CONDITION, IR_LOOP_BODY, IR_LOOP_STEP };

typedef enum { IR_FOR, IR_RANGE_FOR, IR_WHILE, IR_DO } IrLoopForm;

/* What joins a region to its measurements: see region.h. */
typedef struct {
    const char *id;          /* 16 hex digits; the same in every instantiation of a template */
    const char *ordinal;     /* "2.1" */
    const char *fingerprint; /* 16 hex digits */
} IrRegion;

/* A loop as written. `do ... while (0)` is an IR_LOOP whose `loop` is NULL. */
typedef struct IrLoop {
    const IrNode *node;
    const IrFunction *function;
    const struct IrLoop *parent; /* in the same function */
    IrLoopForm form;
    const char *name; /* "for i", "while" */
    IrRegion region;
} IrLoop;

struct IrNode {
    const IrType *type; /* never NULL: void for a statement */
    IrSpan span;
    const IrNode *parent; /* NULL at a function's body */
    IrNode **kids;
    unsigned kid_count;
    uint32_t order,
        last_order; /* its number in its function's pre-order, and its last descendant's */
    IrKind kind : 8;
    IrOp op : 8;
    bool is_volatile : 1; /* a place that is volatile */
    bool is_atomic : 1;   /* a place that is _Atomic or std::atomic */
    bool is_postfix : 1, is_unordered : 1;
    /* An IR_ASSIGN to a container's `data`, or an IR_CALL on a container, by which its storage goes
     * to another owner: a move, a swap or a release. */
    bool is_transfer : 1;
    bool is_c_only : 1; /* C++ would not take it as it is written */
    /* An IR_OFFSET, or an IR_CALL of the library, that throws if a position is out of range, as
     * `at` does. */
    bool is_checked : 1;
    bool is_size : 1;     /* an IR_UNKNOWN that is the size of the array whose address is its kid */
    bool is_virtual : 1;  /* a call that may reach an override of `function` */
    bool holds_label : 1; /* it is or holds an IR_LABEL or an IR_CASE */
    bool is_launch : 1;   /* a kernel launch: the last two kids are its grid and block */
    union {
        const IrVar *var;
        const IrField *field;
        const IrFunction *function;
        const IrLoop *loop;
        const IrNode *target;
        const char *text;
        int64_t integer;
        double real;
    };
};

/* What a bodiless function of the C++ library does. C libraries are known by name instead. */
typedef enum {
    IR_EFFECT_UNSTATED,
    IR_EFFECT_READS,      /* reads its arguments and all they lead to; a pointer that it returns
                             leads into its first argument */
    IR_EFFECT_MUTATES,    /* that, and reads and writes its first argument and all it owns */
    IR_EFFECT_CONSTRUCTS, /* reads the others, and fills the first with fresh storage */
    IR_EFFECT_DESTROYS,   /* ends its first argument and all it owns */
    IR_EFFECT_STREAM      /* input or output */
} IrEffect;

struct IrFunction {
    uint64_t key; /* static namesakes and instantiations all differ */
    uint64_t
        digest; /* with a cache: changes with all that its analysis reads of it and of its unit */
    const char *name;      /* bare: "step", "operator[]" */
    const char *qualified; /* "Grid<double>::step" */
    const char *signature; /* qualified, with parameter types; the pattern's for an instantiation */
    const char *class_name; /* bare, of a member or a lambda: "Grid"; otherwise NULL */
    const IrUnit *unit;
    IrSpan span;
    const IrType *result;
    const IrVar *const *parameters;
    unsigned parameter_count;
    const IrNode *body;         /* NULL if this unit has none: see program_definition */
    const IrLoop *const *loops; /* in source order, without those of its lambdas */
    unsigned loop_count;
    const IrFunction *enclosing; /* of a lambda */
    const IrFunction *pattern;   /* of an instantiation; its loops match the pattern's by id */
    const char *expanded_text;   /* of a pattern with a body: its source, with macros expanded */
    const char *replacement; /* of a model: the function of a device's library that does the same */
    IrEffect effect;
    bool is_pattern; /* a template as written: only its statements can be relied on */
    bool is_system;  /* declared in a system header, or a builtin */
    bool is_external, is_inline, is_constexpr, is_coroutine, is_method, is_virtual, is_variadic;
    bool is_pure_virtual, never_returns;
    bool runs_at_exit;         /* by the `destructor` attribute */
    bool is_weak;              /* another body may run under its name */
    bool is_const, is_pure;    /* by attribute */
    bool is_kernel, is_device; /* __global__; __device__, with or without __host__ */
    bool has_errors;           /* the compiler may have dropped some of it */
};

typedef struct {
    IrSpan span;
    const char *message;
    const IrFunction *function; /* which it is in, or NULL */
} IrError;

/* An #include line that was obeyed, in a user's file or naming one. */
typedef struct {
    const IrFile *from; /* a system file for -include */
    uint32_t offset;    /* of its `#` */
    const IrFile *file;
} IrInclude;

/* A class that is given to code which the IR does not show. That code may call its constructors,
 * its destructor and its operators. */
typedef struct {
    const IrType *type;
    const char *name; /* as in `class_name` */
    bool is_whole;    /* any of its methods may be called */
    bool is_filled;   /* that code may also store to its members, as it does to an aggregate's */
} IrExposed;

struct IrUnit {
    const IrFile *main_file;
    uint64_t digest; /* with a cache: of its flags, and of all text but its main file's functions */
    const IrFile *const
        *files; /* the user's: the main file, and headers that are not system ones */
    unsigned file_count;
    const IrFunction *const *functions; /* all that have a body, patterns and instantiations too */
    unsigned function_count;
    const IrVar *const *globals; /* that the user's files define */
    unsigned global_count;
    const IrDirective *const *directives; /* in source order: see directive.h */
    unsigned directive_count;
    /* Directives that the parser skipped and another compiler may not: see outline.h. Each is
     * above an active statement, and is nobody's parent. */
    const IrDirective *const *alternatives;
    unsigned alternative_count;
    const IrSpan *skipped; /* what conditionals left out of the user's files; offsets only */
    unsigned skipped_count;
    const IrInclude *includes;
    unsigned include_count;
    const IrExposed *exposed_classes;
    unsigned exposed_class_count;
    const char *const *exposed_names; /* of what such code may call, store to or point at */
    unsigned exposed_name_count;
    const char *const *undefined_names; /* of the C functions that it names and does not define */
    unsigned undefined_name_count;
    const IrError *errors;
    unsigned error_count;
    bool is_cxx, is_cuda, has_openmp;
    bool is_model;         /* its functions stand for a library's, and count as the system's */
    bool strict_aliasing;  /* false under -fno-strict-aliasing */
    bool has_fast_math;    /* sums may be reordered, and functions approximated */
    bool has_wide_vectors; /* of 32 bytes, as with AVX */
    bool wraps_signed;     /* -fwrapv */
};

#endif
