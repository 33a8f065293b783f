/* CUDA, HIP and OpenCL. */
#include "candidate/emit/dialect.h"
#include "candidate/emit/resources.h"

static const char CXX_KEYWORDS[] =
    "and catch class delete explicit export friend mutable namespace new not operator or private "
    "protected public template this throw try typeid typename using virtual xor";

#define VECTOR_TYPES "u?(char|short|int|long)(1|2|3|4|8|16)|(float|double)(1|2|3|4|8|16)"
#define MATH_EXTRAS                                                                                \
    "min|max|[jy][01n]|l?gamma|round|trunc|rint|cbrt|hypot|erfc?|log2|exp2|exp10|rsqrt|fmax|fmin|" \
    "fma|sincos|abs|fabs|select"
static const char CUDA_BUILTINS[] =
    VECTOR_TYPES "|" MATH_EXTRAS "|dim3|norm|saturate|clock|random|index|time";

/* CMake gives each language flags of its own, and kernels need the program's macros and headers. */
#define CMAKE_LINES(language)                                                                      \
    "enable_language(" language ")\n"                                                              \
    "target_sources(@TARGET@ PRIVATE @FILES@)\n"                                                   \
    "get_directory_property(kernel_users BUILDSYSTEM_TARGETS)\n"                                   \
    "set_property(TARGET ${kernel_users} PROPERTY " language "_ARCHITECTURES ${CMAKE_" language    \
    "_ARCHITECTURES})\n"                                                                           \
    "string(TOUPPER \"${CMAKE_BUILD_TYPE}\" kernel_type)\n"                                        \
    "string(REGEX MATCHALL \" -[DUI] ?[^ ]+\" kernel_flags \" ${CMAKE_@HOST@_FLAGS} "              \
    "${CMAKE_@HOST@_FLAGS_${kernel_type}}\")\n"                                                    \
    "string(APPEND CMAKE_" language "_FLAGS ${kernel_flags})\n"

static const KernelLanguage CUDA = {
    ".cu",
    {RESOURCE_API_CUDA_H, RESOURCE_KERNELS_CUDA_H},
    CXX_KEYWORDS,
    CUDA_BUILTINS,
    "nvcc -O3 -arch=native, which compiles %s with the program's own -D and -I flags, and links",
    "NVCC ?= nvcc\nNVCCFLAGS ?= -O3 -arch=sm_75\n"
    "KERNEL_LIBS = $(shell $(NVCC) --dryrun x.o 2>&1 | sed -n 's/^.. LIBRARIES=//p') "
    "-lcudart_static -lstdc++ -lm -ldl -lrt -lpthread\n",
    "$(NVCC) $(NVCCFLAGS)",
    "if(NOT CMAKE_CUDA_ARCHITECTURES)\n    set(CMAKE_CUDA_ARCHITECTURES 75)\nendif()\n" CMAKE_LINES(
        "CUDA")};

static const KernelLanguage HIP = {
    ".hip",
    {RESOURCE_API_HIP_H, RESOURCE_KERNELS_CUDA_H},
    CXX_KEYWORDS,
    CUDA_BUILTINS,
    "hipcc -O3 -std=c++14 -fPIC -c %s, with the program's own -D and -I flags; link that with "
    "-L$(hipconfig --path)/lib -lamdhip64 -lstdc++",
    "HIPCC ?= hipcc\nHIPCCFLAGS ?= -O3 -std=c++14 -fPIC\n"
    "KERNEL_LIBS = -L\"$(shell $(HIPCC:hipcc=hipconfig) --path)/lib\" -lamdhip64 -lstdc++ -lm\n",
    "$(HIPCC) $(HIPCCFLAGS)",
    CMAKE_LINES("HIP")};

static const KernelLanguage OPENCL = {
    ".c",
    {RESOURCE_KERNELS_OPENCL_H, ""},
    "constant generic global half kernel local pipe private read_only read_write write_only "
    "vec_step "
    "uniform uchar ushort uint ulong",
    VECTOR_TYPES "|" MATH_EXTRAS
                 "|all|any|barrier|clamp|clz|cross|degrees|distance|dot|fract|hadd|length|mad|mix|"
                 "normalize|popcount|pown|powr|prefetch|radians|rotate|shuffle|sign|smoothstep|"
                 "step|event_t|sampler_t",
    "your C compiler, with %s among the sources, and -lOpenCL",
    "KERNEL_LIBS = -lOpenCL\n",
    "$(CC) -O2",
    "find_package(OpenCL REQUIRED)\ntarget_sources(@TARGET@ PRIVATE @FILES@)\n"
    "set_property(TARGET @TARGET@ APPEND PROPERTY LINK_LIBRARIES OpenCL::OpenCL)\n"
    "set_property(TARGET @TARGET@ APPEND PROPERTY INTERFACE_LINK_LIBRARIES OpenCL::OpenCL)\n"};

#define OUTLINING(own_word, own_name, own_language, spaces)                                        \
    {.word = (own_word),                                                                           \
     .abilities = {.name = (own_name),                                                             \
                   .takes_not_equal = true,                                                        \
                   .maps_bytes = true,                                                             \
                   .finds_callees = true,                                                          \
                   .outlines = true,                                                               \
                   .has_spaces = (spaces)},                                                        \
     .priced_as = KERNELS_NATIVE,                                                                  \
     .language = &(own_language),                                                                  \
     .gcc_lanes = "",                                                                              \
     .copies = RESOURCE_COPIES_OUTLINED_H,                                                         \
     .mirrors = RESOURCE_MIRRORS_OUTLINED_H,                                                       \
     .ranks = ""}

const Dialect DIALECT_CUDA = OUTLINING("cuda", "CUDA", CUDA, false),
              DIALECT_HIP = OUTLINING("hip", "HIP", HIP, false),
              DIALECT_OPENCL = OUTLINING("opencl", "OpenCL", OPENCL, true);
