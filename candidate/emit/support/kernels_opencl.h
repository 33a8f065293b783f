#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <ctype.h>

/* OSS_CODE holds OpenCL C, which the device compiles at the first launch. This file's compiler
 * expands the program's macros in it. OSS_BOTH holds what is C for the host as well. */
#define OSS_CODE(...) OSS_PIECE(__COUNTER__, __VA_ARGS__)
#define OSS_BOTH(...) __VA_ARGS__ OSS_CODE(__VA_ARGS__)
#define OSS_PIECE(number, ...) OSS_QUOTED(number, __VA_ARGS__)
#define OSS_QUOTED(number, ...)                                                                    \
    static void __attribute__((constructor(101))) oss_piece_##number(void) {                       \
        oss_pieces[number] = #__VA_ARGS__;                                                         \
    }

static const char *oss_pieces[4096];

/* What the device's compiler reads first. Without the first pragma, results would be a little
 * faster, and would round otherwise than the host's. */
static const char oss_prelude[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    "typedef char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;\n"
    "typedef uchar uint8_t; typedef ushort uint16_t; typedef uint uint32_t;\n"
    "typedef ulong uint64_t;\n"
    "#define OSS_BUFFER(name) __global char *name##_bytes, long name##_offset\n"
    "#define OSS_OWN_BUFFER(name) __global char *restrict name##_bytes, long name##_offset\n"
    "#define OSS_OVERLOADED __attribute__((overloadable))\n"
    "#define OSS_START(name) ((__global void *)(name##_bytes + name##_offset))\n"
    "#define OSS_FOR(axis, type, i, first, test, step) "
    "for (long i##_wide = (long)(type)(first) + (long)axis(id) * (step); i##_wide test; "
    "i##_wide += (long)axis(size) * (step)) "
    "for (type i = (type)i##_wide, i##_once = 1; i##_once; i##_once = 0)\n"
    "#define OSS_X(what) get_global_##what(0)\n"
    "#define OSS_Y(what) get_global_##what(1)\n"
    "#define OSS_Z(what) get_global_##what(2)\n"
    "#define OSS_TEAM_X(what) oss_team_##what(0)\n"
    "#define OSS_TEAM_Y(what) oss_team_##what(1)\n"
    "#define OSS_TEAM_Z(what) oss_team_##what(2)\n"
    "#define OSS_LANE(what) get_local_##what(0)\n"
    "#define oss_team_id get_group_id\n"
    "#define oss_team_size get_num_groups\n"
    "#define OSS_LEADS (get_local_id(0) == 0)\n"
    "#define OSS_WAIT() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"
    "#define OSS_SUM(a, b) ((a) + (b))\n"
    "#define OSS_PRODUCT(a, b) ((a) * (b))\n"
    "#define OSS_MIN(a, b) ((b) < (a) ? (b) : (a))\n"
    "#define OSS_MAX(a, b) ((b) > (a) ? (b) : (a))\n"
    "#define OSS_AND(a, b) ((a) & (b))\n"
    "#define OSS_OR(a, b) ((a) | (b))\n"
    "#define OSS_XOR(a, b) ((a) ^ (b))\n"
    "#define OSS_ALL(a, b) ((a) && (b))\n"
    "#define OSS_ANY(a, b) ((a) || (b))\n"
    "#define oss_flat(at, size) (at(0) + size(0) * (at(1) + size(1) * at(2)))\n"
    "#define oss_rank oss_flat(get_local_id, get_local_size)\n"
    "#define OSS_ROOM_TO_REDUCE __local ulong oss_room[256]\n"
    "#define OSS_TEAM_REDUCE(fold, type, value) do { "
    "__local type *oss_all = (__local type *)oss_room; oss_all[oss_rank] = value; OSS_WAIT(); "
    "for (size_t oss_half = get_local_size(0) * get_local_size(1) * get_local_size(2) / 2; "
    "oss_half; oss_half /= 2) { if (oss_rank < oss_half) "
    "oss_all[oss_rank] = fold(oss_all[oss_rank], oss_all[oss_rank + oss_half]); OSS_WAIT(); } "
    "value = oss_all[0]; OSS_WAIT(); } while (0)\n"
    "#define OSS_REDUCE(fold, type, value, parts) do { OSS_TEAM_REDUCE(fold, type, value); "
    "if (oss_rank == 0) parts[oss_flat(get_group_id, get_num_groups)] = value; } while (0)\n"
    "#define oss_swap(bits, swap, place, operation, value) do { "
    "union { bits word; __typeof__((place) + 0) number; } oss_seen = {0}, oss_old, oss_new; "
    "__global bits *oss_place = (__global bits *)&(place); "
    "const __typeof__((value) + 0) oss_value = value; "
    "do { oss_old = oss_seen; oss_new.number = oss_old.number operation oss_value; "
    "oss_seen.word = swap(oss_place, oss_old.word, oss_new.word); "
    "} while (oss_seen.word != oss_old.word); } while (0)\n"
    "#define OSS_ATOMIC(place, operation, value) do { if (sizeof(place) == 4) "
    "oss_swap(uint, atomic_cmpxchg, place, operation, value); "
    "else oss_swap(ulong, atom_cmpxchg, place, operation, value); } while (0)\n"
    "#define oss_copying(to, from) __attribute__((overloadable)) static void oss_memcpy("
    "to void *a, from const void *b, size_t n) { "
    "while (n--) ((to char *)a)[n] = ((from const char *)b)[n]; }\n"
    "#define oss_filling(to) oss_copying(to, __global) oss_copying(to, __private) "
    "oss_copying(to, __constant) __attribute__((overloadable)) static void oss_memset("
    "to void *a, int byte, size_t n) { while (n--) ((to char *)a)[n] = (char)byte; }\n"
    "oss_filling(__global) oss_filling(__private)\n"
    "#define memcpy oss_memcpy\n"
    "#define memset oss_memset\n"
    "static long oss_abs(long x) { return x < 0 ? -x : x; }\n"
    "#undef abs\n"
    "#define abs(x) ((int)oss_abs((int)(x)))\n"
    "#define labs oss_abs\n"
    "#define llabs oss_abs\n"
    "#define lround(x) ((long)round((double)(x)))\n"
    "#define lrint(x) ((long)rint((double)(x)))\n"
    "#define lroundf lround\n"
    "#define lrintf lrint\n";

/* OpenCL picks these functions by their arguments' types, where C converts the arguments. The digit
 * is the number of arguments, and `n` stands for a number and an integer. */
static const char oss_library[] =
    "1acos 1acosh 1asin 1asinh 1atan 1atanh 1cbrt 1ceil 1cos 1cosh 1erf 1erfc 1exp 1exp2 1exp10 "
    "1expm1 1fabs 1floor 1lgamma 1log 1log10 1log1p 1log2 1logb 1rint 1round 1sin 1sinh 1sqrt "
    "1tan 1tanh 1tgamma 1trunc 2atan2 2copysign 2fdim 2fmax 2fmin 2fmod 2hypot 2nextafter 2pow "
    "2remainder 3fma nldexp ";

/* A device address here is a buffer's number times this, plus half of it, plus an offset. */
#define OSS_BUFFER_SPAN ((uintptr_t)1 << 40)

typedef struct {
    cl_mem memory;
    cl_ulong pointer; /* what kernels see; 0 until it is asked for */
    size_t next_free;
} oss_buffer;

__attribute__((weak)) __thread struct oss_opencl {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel locate;
    oss_buffer *buffers; /* the first stays empty, for null pointers */
    size_t count, first_free;
    unsigned rank;
} oss_opencl;

static inline void oss_checked(cl_int status, const char *what) {
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "oss_kernels.h: %s failed with OpenCL error %d\n", what, (int)status);
    exit(EXIT_FAILURE);
}

static inline void *oss_allocated(void *memory) {
    oss_checked(memory ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "an allocation");
    return memory;
}

/* A GPU, if any platform has one. */
static inline void oss_open(void) {
    cl_platform_id platforms[16];
    cl_device_id devices[64];
    cl_uint platform_count = 0, count = 0, tried;
    cl_device_type type = 0;
    cl_int status;
    char name[200] = "";
    if (oss_opencl.queue)
        return;
    oss_checked(clGetPlatformIDs(16, platforms, &platform_count), "finding a platform");
    platform_count = OSS_MIN(platform_count, 16);
    for (tried = 0; tried < 2 * platform_count && !count; tried++)
        if (clGetDeviceIDs(platforms[tried % platform_count],
                           tried < platform_count ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, 64,
                           devices, &count) != CL_SUCCESS)
            count = 0;
    if (!count)
        oss_checked(CL_DEVICE_NOT_FOUND, "finding a device");
    oss_opencl.device = devices[oss_opencl.rank % OSS_MIN(count, 64)];
    oss_opencl.context = clCreateContext(NULL, 1, &oss_opencl.device, NULL, NULL, &status);
    oss_checked(status, "clCreateContext");
    oss_opencl.queue =
        clCreateCommandQueue(oss_opencl.context, oss_opencl.device,
                             oss_is_logged() ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    oss_checked(status, "clCreateCommandQueue");
    oss_checked(clGetDeviceInfo(oss_opencl.device, CL_DEVICE_TYPE, sizeof type, &type, NULL),
                "clGetDeviceInfo");
    oss_checked(clGetDeviceInfo(oss_opencl.device, CL_DEVICE_NAME, sizeof name, name, NULL),
                "clGetDeviceInfo");
    snprintf(oss_log.device, sizeof oss_log.device, "%s\t%s",
             type & CL_DEVICE_TYPE_CPU ? "other" : "gpu", name);
    oss_opencl.buffers =
        (oss_buffer *)oss_allocated(calloc(oss_opencl.count = 1, sizeof(oss_buffer)));
}

static inline cl_program oss_compile(const char *text) {
    cl_device_fp_config single = 0;
    cl_int status;
    char log[4096] = "";
    const cl_program program =
        clCreateProgramWithSource(oss_opencl.context, 1, &text, NULL, &status);
    oss_checked(status, "clCreateProgramWithSource");
    oss_checked(clGetDeviceInfo(oss_opencl.device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof single,
                                &single, NULL),
                "clGetDeviceInfo");
    status = clBuildProgram(program, 1, &oss_opencl.device,
                            single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                                ? "-w -cl-fp32-correctly-rounded-divide-sqrt"
                                : "-w",
                            NULL, NULL);
    if (status != CL_SUCCESS &&
        clGetProgramBuildInfo(program, oss_opencl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log,
                              NULL) == CL_SUCCESS)
        fputs(log, stderr);
    oss_checked(status, "compiling the kernels");
    return program;
}

/* Copies a piece, with a line for each statement. OpenCL's `long` has 64 bits, and its `long long`
 * and `long double` more, so the second `long` goes, and so does the `L` that would ask for them.
 */
static inline char *oss_copy_code(char *out, const char *code) {
    int was_long = 0;
    while (*code) {
        const char *start = code;
        const int is_number = isdigit((unsigned char)*code);
        int is_real = 0, longs = 0;
        for (; isalnum((unsigned char)*code) || *code == '_' ||
               (is_number && (*code == '.' || (strchr("eEpP", code[-1]) && *code &&
                                               strchr("+-", *code) && is_real)));
             code++) {
            is_real |=
                is_number && (*code == '.' || (strchr("eE", *code) && !strchr("xX", start[1])));
            if (!(is_number && strchr("lL", *code) && (is_real || longs++)))
                *out++ = *code;
        }
        if (code == start) {
            *out++ = *code == ' ' && strchr(";{}", code[-1]) && code[1] != '\'' ? '\n' : *code;
            was_long &= *code++ == ' ';
        } else if (code - start == 4 && memcmp(start, "long", 4) == 0 && was_long++) {
            out -= 4;
        }
    }
    *out++ = '\n';
    return out;
}

static inline char *oss_add_library(char *out, const char *code) {
    static const char *const lists[][2] = {
        {"T a", "a"}, {"T a, T b", "a, b"}, {"T a, T b, T c", "a, b, c"}, {"T a, int b", "a, b"}};
    const char *word;
    for (word = oss_library; *word; word = strchr(word, ' ') + 1) {
        const char *const *list = lists[*word == 'n' ? 3 : *word - '1'];
        char name[16];
        sscanf(word + 1, "%15s", name);
        if (strstr(code, name))
            out += sprintf(out,
                           "#define T float\nstatic T %sf(%s) { return %s(%s); }\n#undef T\n"
                           "#ifdef cl_khr_fp64\n#define T double\nstatic T oss_%s(%s) { return "
                           "%s(%s); }\n#undef T\n"
                           "#undef %s\n#define %s oss_%s\n#endif\n",
                           name, list[0], name, list[1], name, list[0], name, list[1], name, name,
                           name);
    }
    return out;
}

/* All pieces of this file. */
static inline cl_program oss_program(void) {
    static __thread cl_program program;
    size_t size = 1, piece;
    char *code, *end, *text;
    if (program)
        return program;
    for (piece = 0; piece < sizeof oss_pieces / sizeof *oss_pieces; piece++)
        size += oss_pieces[piece] ? strlen(oss_pieces[piece]) + 1 : 0;
    end = code = (char *)oss_allocated(calloc(size, 1));
    for (piece = 0; piece < sizeof oss_pieces / sizeof *oss_pieces; piece++)
        end = oss_pieces[piece] ? oss_copy_code(end, oss_pieces[piece]) : end;
    *end = 0;
    text = (char *)oss_allocated(malloc(sizeof oss_prelude + 64 * sizeof oss_library + size));
    strcpy(oss_add_library(text + sprintf(text, "%s", oss_prelude), code), code);
    program = oss_compile(text);
    free(code);
    free(text);
    return program;
}

static inline oss_buffer *oss_buffer_at(const volatile void *there) {
    return &oss_opencl.buffers[(uintptr_t)there / OSS_BUFFER_SPAN];
}

static inline cl_long oss_offset_at(const volatile void *there) {
    return there ? (cl_long)((uintptr_t)there % OSS_BUFFER_SPAN) - (cl_long)(OSS_BUFFER_SPAN / 2)
                 : 0;
}

static uintptr_t oss_device_allocate(size_t count, int must) {
    oss_buffer buffer = {NULL, 0, 0};
    size_t at;
    cl_int status;
    oss_open();
    buffer.memory = clCreateBuffer(oss_opencl.context, CL_MEM_READ_WRITE, count, NULL, &status);
    if (status != CL_SUCCESS && !must)
        return 0;
    oss_checked(status, "an allocation on the device");
    if ((at = oss_opencl.first_free))
        oss_opencl.first_free = oss_opencl.buffers[at].next_free;
    else if (at = oss_opencl.count++, !(at & (at - 1)))
        oss_opencl.buffers =
            (oss_buffer *)oss_allocated(realloc(oss_opencl.buffers, 2 * at * sizeof buffer));
    oss_opencl.buffers[at] = buffer;
    return at * OSS_BUFFER_SPAN + OSS_BUFFER_SPAN / 2;
}

static void oss_device_free(uintptr_t there) {
    oss_buffer *buffer = oss_buffer_at((void *)there);
    if (oss_opencl.locate) /* a kernel that has not ended may reach it without being given it */
        oss_checked(clFinish(oss_opencl.queue), "a kernel");
    oss_checked(clReleaseMemObject(buffer->memory), "clReleaseMemObject");
    buffer->next_free = oss_opencl.first_free;
    oss_opencl.first_free = there / OSS_BUFFER_SPAN;
}

OSS_SHARED void oss_copy_to(char *there, char *here, size_t count) {
    oss_checked(clEnqueueWriteBuffer(oss_opencl.queue, oss_buffer_at(there)->memory, CL_TRUE,
                                     (size_t)oss_offset_at(there), count, here, 0, NULL, NULL),
                "a copy to the device");
    oss_log.bytes_to += count;
}

OSS_SHARED void oss_copy_from(char *there, char *here, size_t count) {
    oss_checked(clEnqueueReadBuffer(oss_opencl.queue, oss_buffer_at(there)->memory, CL_TRUE,
                                    (size_t)oss_offset_at(there), count, here, 0, NULL, NULL),
                "a copy from the device");
    oss_log.bytes_from += count;
}

/* For a pointer that is stored in the device's memory, a kernel tells where the buffer is. That
 * takes a device which does not move its buffers, and which OpenCL 1.2 does not promise. */
OSS_SHARED uintptr_t oss_as_pointer(char *there) {
    const size_t one = 1;
    cl_event event;
    cl_int status = CL_SUCCESS;
    if (there && !oss_buffer_at(there)->pointer) {
        char *answer = (char *)oss_new_block(sizeof(cl_ulong));
        if (!oss_opencl.locate)
            oss_opencl.locate =
                clCreateKernel(oss_compile("__kernel void locate(__global char *buffer, __global "
                                           "ulong *answer) { *answer = (ulong)buffer; }"),
                               "locate", &status);
        oss_checked(status, "locating a buffer");
        oss_checked(
            clSetKernelArg(oss_opencl.locate, 0, sizeof(cl_mem), &oss_buffer_at(there)->memory),
            "locating a buffer");
        oss_checked(
            clSetKernelArg(oss_opencl.locate, 1, sizeof(cl_mem), &oss_buffer_at(answer)->memory),
            "locating a buffer");
        oss_checked(clEnqueueNDRangeKernel(oss_opencl.queue, oss_opencl.locate, 1, NULL, &one, &one,
                                           0, NULL, NULL),
                    "locating a buffer");
        oss_checked(clEnqueueReadBuffer(oss_opencl.queue, oss_buffer_at(answer)->memory, CL_FALSE,
                                        0, sizeof(cl_ulong), &oss_buffer_at(there)->pointer, 0,
                                        NULL, &event),
                    "locating a buffer");
        oss_checked(clWaitForEvents(1, &event), "locating a buffer");
        oss_checked(clReleaseEvent(event), "locating a buffer");
        oss_free_block((uintptr_t)answer, sizeof(cl_ulong));
    }
    return there ? (uintptr_t)(oss_buffer_at(there)->pointer + (cl_ulong)oss_offset_at(there)) : 0;
}

OSS_SHARED void oss_pick_device(int rank) {
    oss_opencl.rank = (unsigned)rank;
}

/* One argument of a kernel. An array, which has no size here, takes a buffer and an offset. */
typedef struct {
    const volatile void *address;
    size_t size;
} oss_given;

#define OSS_VALUE(name) {&name, sizeof name}
#define OSS_ARRAY(name) {name, 0}
#define OSS_TEAMS(x, y, z, lanes, most) oss_teams(x, y, z, lanes, 1, most)
#define OSS_RUN(kernel, grid, ...)                                                                 \
    do {                                                                                           \
        static __thread cl_kernel oss_made;                                                        \
        const oss_given oss_all[] = {{NULL, 0}, __VA_ARGS__};                                      \
        oss_run(#kernel, &oss_made, grid, oss_all + 1, sizeof oss_all / sizeof *oss_all - 1);      \
    } while (0)

static inline void oss_run(const char *name, cl_kernel *kernel, oss_grid grid,
                           const oss_given *given, size_t count) {
    size_t all[3], most = 0, at;
    cl_uint position = 0;
    cl_ulong start = 0, end = 0;
    cl_event event;
    cl_int status = CL_SUCCESS;
    oss_open();
    if (!*kernel)
        *kernel = clCreateKernel(oss_program(), name, &status);
    oss_checked(status, name);
    for (; count--; given++) {
        const cl_long offset = oss_offset_at(given->address);
        if (!given->size)
            oss_checked(clSetKernelArg(*kernel, position++, sizeof(cl_mem),
                                       &oss_buffer_at(given->address)->memory),
                        name);
        oss_checked(clSetKernelArg(*kernel, position++, given->size ? given->size : sizeof offset,
                                   given->size ? (const void *)given->address : &offset),
                    name);
    }
    oss_checked(clGetKernelWorkGroupInfo(*kernel, oss_opencl.device, CL_KERNEL_WORK_GROUP_SIZE,
                                         sizeof most, &most, NULL),
                name);
    for (at = 3; at-- > 0; all[at] = grid.blocks[at] * grid.threads[at])
        while (grid.threads[at] > 1 && grid.threads[0] * grid.threads[1] * grid.threads[2] > most)
            grid.threads[at] /= 2;
    oss_checked(clEnqueueNDRangeKernel(oss_opencl.queue, *kernel, 3, NULL, all, grid.threads, 0,
                                       NULL, oss_is_logged() ? &event : NULL),
                name);
    if (!oss_is_logged())
        return;
    oss_checked(clWaitForEvents(1, &event), name);
    oss_checked(
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL),
        name);
    oss_checked(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL),
                name);
    oss_checked(clReleaseEvent(event), name);
    oss_add_launch(name, (double)(end - start) * 1e-9);
}
