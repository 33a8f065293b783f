/* The table of known functions. */
#include "analysis/trace/library.h"

#include "analysis/ir/token.h"

#include "analysis/trace/uses.h"

#include <string.h>

#define DOES(what, letters, which)                                                                 \
    {.names = (which), .kind = LIBRARY_##what, .arguments = (letters)}
#define HAS(what, letters, which)                                                                  \
    {.names = (which), .kind = LIBRARY_EFFECT, .arguments = (letters), .effect = EFFECT_##what}
#define UPDATES(what, which)                                                                       \
    {.names = (which), .kind = LIBRARY_ATOMIC, .arguments = "m.", .update = UPDATE_##what}

/* Mathematical functions also match with an f or an l at the end. The first prefix that fits wins.
 */
static const Library table[] = {
    DOES(MATH, "r",
         "sqrt cbrt rsqrt exp exp2 exp10 expm1 log log2 log10 log1p logb ilogb pow powi hypot sin "
         "cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh sinpi cospi erf erfc "
         "erfinv tgamma j0 j1 jn y0 y1 yn fabs floor ceil trunc round lround llround rint lrint "
         "llrint nearbyint fmod remainder fdim fma copysign ldexp scalbn scalbln nextafter "
         "nexttoward cabs carg creal cimag conj cproj csqrt cexp clog cpow csin ccos ctan csinh "
         "ccosh ctanh casin cacos catan norm arg polar __expf __logf __sinf __cosf __powf "
         "__fdividef"),
    DOES(MATH, ".o", "frexp modf sincos sincospi remquo"),
    DOES(MIN, ".", "fmin"),
    DOES(MAX, ".", "fmax"),
    DOES(ABS, "r", "abs labs llabs imaxabs"),
    DOES(IDENTITY, ".", "expect expect_with_probability assume_aligned launder"),
    DOES(PLAIN, ".",
         "isnan isinf isinf_sign isfinite isnormal signbit fpclassify finite isgreater isless "
         "isgreaterequal islessequal isunordered __isnan* __isinf* __finite* __fpclassify* "
         "__signbit* nan nanf inf inff huge_val* popcount* clz clzl clzll ctz ctzl ctzll ffs ffsl "
         "ffsll parity* bswap* __popc __popcll __clz __ffs prefetch _mm_prefetch assume "
         "unreachable constant_p is_constant_evaluated object_size div ldiv lldiv toupper tolower "
         "isalpha isdigit isalnum isspace isupper islower ispunct isprint isxdigit htonl htons "
         "ntohl ntohs omp_get_max_threads omp_get_num_procs"),
    DOES(PLAIN, "..o", "add_overflow sub_overflow mul_overflow"),
    DOES(PLAIN, "r",
         "strlen strnlen strcmp strncmp strcasecmp strncasecmp memcmp memchr strchr strrchr strstr "
         "strspn strcspn strpbrk atoi atol atoll atof getenv"),
    DOES(PLAIN, "ro.", "strtol strtoll strtoul strtoull strtod strtof strtold"),
    DOES(PLAIN, "wr", "strcpy strncpy sprintf snprintf vsprintf vsnprintf"),
    DOES(PLAIN, "mr", "strcat strncat rand_r erand48 nrand48 jrand48"),
    DOES(PLAIN, "rrw", "sscanf"),
    DOES(COPY, "wr.", "memcpy"),
    DOES(MOVE, "wr.", "memmove"),
    DOES(FILL, "w.", "memset bzero"),
    DOES(SORT, "m.", "qsort"),
    DOES(ALLOCATE, "n.", "malloc valloc alloca _mm_malloc"),
    DOES(ALLOCATE, "nn", "calloc"),
    DOES(ALLOCATE, ".n", "aligned_alloc memalign"),
    DOES(ALLOCATE, "p.n", "posix_memalign"),
    DOES(ALLOCATE, "fn", "realloc"),
    DOES(ALLOCATE, "r", "strdup strndup"),
    DOES(FREE, "f.", "free _mm_free"),
    UPDATES(SUM, "atomicAdd atomicSub __sync_fetch_and_add __sync_add_and_fetch "
                 "__sync_fetch_and_sub __sync_sub_and_fetch __atomic_fetch_add __atomic_add_fetch "
                 "__atomic_fetch_sub __atomic_sub_fetch"),
    UPDATES(MIN, "atomicMin"),
    UPDATES(MAX, "atomicMax"),
    UPDATES(AND, "atomicAnd __sync_fetch_and_and __atomic_fetch_and"),
    UPDATES(OR, "atomicOr __sync_fetch_and_or __atomic_fetch_or"),
    UPDATES(XOR, "atomicXor __sync_fetch_and_xor __atomic_fetch_xor"),
    UPDATES(NONE, "atomicExch atomicCAS atomicInc atomicDec"),
    HAS(EXITS, ".",
        "exit _exit _Exit quick_exit abort trap terminate longjmp siglongjmp __assert_fail "
        "__assert_rtn __glibcxx_assert_fail __throw_* err errx pthread_exit MPI_Abort"),
    HAS(IO, "r", "printf vprintf puts putchar perror remove rename system fopen open fwrite fputs"),
    HAS(IO, ".r", "fprintf vfprintf dprintf write pwrite"),
    HAS(IO, ".",
        "fputc putc fflush fclose close fseek ftell rewind lseek feof ferror fgetc getc "
        "getchar ungetc"),
    HAS(IO, "w.", "fread fgets"),
    HAS(IO, "rw", "scanf"),
    HAS(IO, ".w", "read pread"),
    HAS(IO, ".rw", "fscanf"),
    HAS(HIDDEN_STATE, ".",
        "rand srand random srandom drand48 lrand48 mrand48 srand48 lgamma lgammaf lgammal clock "
        "omp_get_wtime MPI_Wtime sleep usleep __errno_location fesetround"),
    HAS(HIDDEN_STATE, "o", "time gettimeofday clock_gettime getrusage times localtime ctime"),
    HAS(HIDDEN_STATE, "kr", "strtok"),
    HAS(MPI, "r.o", "MPI_Get_count"),
    HAS(MPI, "r.", "MPI_Send MPI_Ssend MPI_Bsend MPI_Rsend"),
    HAS(MPI, "r.....o", "MPI_Isend MPI_Issend MPI_Ibsend MPI_Irsend"),
    HAS(MPI, "w.....o", "MPI_Recv"),
    HAS(MPI, "v.....o", "MPI_Irecv"),
    HAS(MPI, "r.", "MPI_Put MPI_Accumulate"),
    HAS(MPI, "v.", "MPI_Get"),
    HAS(MPI, "rv....o", "MPI_Iallreduce"),
    HAS(MPI, "m.", "MPI_Bcast MPI_Sendrecv_replace"),
    HAS(MPI, "r....w.....o", "MPI_Sendrecv"),
    HAS(MPI, "rm.", "MPI_Reduce MPI_Allreduce MPI_Scan MPI_Exscan"),
    HAS(MPI, "r..m.", "MPI_Gather MPI_Allgather MPI_Scatter MPI_Alltoall"),
    HAS(MPI, ".o", "MPI_Comm_rank MPI_Comm_size"),
    HAS(MPI, ".", "MPI_Barrier MPI_Finalize"),
    HAS(MPI, "k", "MPI_*"),
    HAS(DEVICE, ".", "cudaDeviceSynchronize cudaGetLastError __syncthreads __syncwarp"),
    HAS(DEVICE, "wr.", "cudaMemcpy cudaMemcpyAsync hipMemcpy hipMemcpyAsync"),
    HAS(DEVICE, "k", "cuda* cublas* cufft* cusparse* curand* hip* acc_* omp_target_* __shfl*"),
    HAS(THREADING, ".", "omp_*"),
    HAS(THREADING, "k", "pthread_* thrd_* mtx_* sem_* __sync_* __atomic_* __c11_atomic_*"),
};

typedef struct {
    GHashTable *exact;   /* of Library, by name */
    GPtrArray *prefixes; /* a prefix and then its Library, in turn */
} Names;

static gpointer read_table(gpointer unused) {
    (void)unused;
    static Names names;
    names.exact = g_hash_table_new(g_str_hash, g_str_equal);
    names.prefixes = g_ptr_array_new();
    for (const Library *known = table; known < table + G_N_ELEMENTS(table); known++) {
        g_autofree char **words = g_strsplit(known->names, " ", -1);
        for (char **word = words; *word; word++) {
            char *star = strchr(*word, '*');
            if (star) {
                *star = '\0';
                g_ptr_array_add(names.prefixes, *word);
                g_ptr_array_add(names.prefixes, (gpointer)known);
            } else {
                g_hash_table_insert(names.exact, *word, (gpointer)known);
            }
        }
    }
    return &names;
}

static const Library *find_name(const char *name, bool is_system) {
    static GOnce once = G_ONCE_INIT;
    const Names *names = g_once(&once, read_table, NULL);
    const Library *known = g_hash_table_lookup(names->exact, name);
    size_t length = strlen(name);
    if (!known && length && strchr("fl", name[length - 1])) {
        g_autofree char *stem = g_strndup(name, length - 1);
        known = g_hash_table_lookup(names->exact, stem);
        known = known && known->kind >= LIBRARY_MATH && known->kind <= LIBRARY_MAX ? known : NULL;
    }
    for (unsigned i = 0; !known && i < names->prefixes->len; i += 2) {
        const Library *family = names->prefixes->pdata[i + 1];
        if ((is_system || family->effect == EFFECT_MPI) &&
            g_str_has_prefix(name, names->prefixes->pdata[i]))
            known = family;
    }
    return known;
}

const char *library_name(const IrFunction *function) {
    static const char prefix[] = "__builtin_";
    return function->name + (g_str_has_prefix(function->name, prefix) ? strlen(prefix) : 0);
}

/* Outside system headers, only a function that is declared the way C's library does it counts. */
static bool may_be_library(const Program *program, const IrFunction *function) {
    if (function->is_method)
        return false;
    if (function->is_system)
        return !strstr(function->qualified, "::") || g_str_has_prefix(function->qualified, "std::");
    return !program_definition(program, function) &&
           strcmp(function->qualified, function->name) == 0;
}

/* C++ overloads some of these names for valarrays and iterators. */
static bool takes_objects(const IrFunction *function) {
    for (unsigned i = 0; i < function->parameter_count; i++) {
        const IrVar *parameter = function->parameters[i];
        const IrType *type = parameter->is_reference ? parameter->type->target : parameter->type;
        if (type->kind == IR_TYPE_RECORD)
            return true;
    }
    return false;
}

const Library *library_find(const Program *program, const IrFunction *function) {
    if (!may_be_library(program, function))
        return NULL;
    const Library *known = find_name(library_name(function), function->is_system);
    if (!known || (g_str_has_prefix(function->qualified, "std::") && takes_objects(function)))
        return NULL;
    /* A name as short as norm or y1 is more likely the user's own, defined in another file. */
    bool is_doubtful = !function->is_system && known->kind != LIBRARY_EFFECT &&
                       known->kind != LIBRARY_ALLOCATE && known->kind != LIBRARY_FREE &&
                       (function->unit->is_cxx || word_in(function->name, "norm arg polar"));
    return is_doubtful ? NULL : known;
}

char library_argument(const Library *known, unsigned position) {
    return known->arguments[MIN(position, strlen(known->arguments) - 1)];
}

unsigned library_flow(const Library *known, unsigned position) {
    char letter = library_argument(known, position);
    if (letter == 'k' || letter == 'v' || strcmp(known->arguments, "ro.") == 0)
        return letter == 'o' ? FLOW_WRITTEN : FLOW_WRITTEN | FLOW_ESCAPES;
    return (position == 0 ? FLOW_RETURNED : 0) | (strchr("wmop", letter) ? FLOW_WRITTEN : 0);
}
