#include <type_traits>

#define OSS_FOR(axis, type, counter, first, test, step)                                            \
    for (long counter##_wide = (long)(type)(first) + (long)axis##_AT * (step);                     \
         counter##_wide test; counter##_wide += (long)axis##_ALL * (step))                         \
        for (type counter = (type)counter##_wide, counter##_once = 1; counter##_once;              \
             counter##_once = 0)

#define OSS_X_AT (blockIdx.x * blockDim.x + threadIdx.x)
#define OSS_Y_AT (blockIdx.y * blockDim.y + threadIdx.y)
#define OSS_Z_AT (blockIdx.z * blockDim.z + threadIdx.z)
#define OSS_X_ALL (gridDim.x * blockDim.x)
#define OSS_Y_ALL (gridDim.y * blockDim.y)
#define OSS_Z_ALL (gridDim.z * blockDim.z)
#define OSS_TEAM_X_AT (blockIdx.x * blockDim.y + threadIdx.y)
#define OSS_TEAM_Y_AT blockIdx.y
#define OSS_TEAM_Z_AT blockIdx.z
#define OSS_TEAM_X_ALL (gridDim.x * blockDim.y)
#define OSS_TEAM_Y_ALL gridDim.y
#define OSS_TEAM_Z_ALL gridDim.z
#define OSS_LANE_AT threadIdx.x
#define OSS_LANE_ALL blockDim.x

/* A team is a warp, or else a whole block. */
#define OSS_TEAMS(x, y, z, lanes, most) oss_teams(x, y, z, lanes, 256 / (lanes), most)
#define OSS_LEADS (threadIdx.x == 0)
#define OSS_WAIT() (blockDim.x == oss_warp ? OSS_SYNC_WARP() : __syncthreads())

#define OSS_FOLDING(fold, type) [](type a, type b) { return (type)fold(a, b); }
#define OSS_TEAM_REDUCE(fold, type, value)                                                         \
    value = oss_team_reduce<type>(value, OSS_FOLDING(fold, type))
#define OSS_REDUCE(fold, type, value, parts) oss_reduce<type>(value, OSS_FOLDING(fold, type), parts)

#ifdef OSS_REDUCES
static __device__ inline unsigned oss_rank_in_block(void) {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

/* Every thread gets the result. */
template <class T, class Fold> __device__ T oss_block_reduce(T value, Fold fold) {
    __shared__ T of_warp[8];
    const unsigned rank = oss_rank_in_block();
    value = oss_warp_reduce(value, fold, rank / oss_warp);
    __syncthreads();
    if (rank % oss_warp == 0)
        of_warp[rank / oss_warp] = value;
    __syncthreads();
    value = of_warp[0];
    for (unsigned warp = 1; warp < blockDim.x * blockDim.y * blockDim.z / oss_warp; warp++)
        value = fold(value, of_warp[warp]);
    return value;
}

template <class T, class Fold> __device__ T oss_team_reduce(T value, Fold fold) {
    if (blockDim.x != oss_warp)
        return oss_block_reduce(value, fold);
    value = oss_warp_reduce(value, fold, threadIdx.y);
    return (T)OSS_FROM_FIRST_LANE(+value);
}

template <class T, class Fold> __device__ void oss_reduce(T value, Fold fold, T *parts) {
    value = oss_block_reduce(value, fold);
    if (oss_rank_in_block() == 0)
        parts[blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)] = value;
}
#endif

#define OSS_ATOMIC(place, operation, value)                                                        \
    oss_atomic(&(place), value, #operation[0], [](auto a, auto b) { return a operation b; })

/* The hardware adds, and anything else is tried until no other thread has come between. */
template <class T, class Value, class Operation>
__device__ void oss_atomic(T *place, Value value, char sign, Operation operation) {
    typedef typename std::conditional<sizeof(T) == 4, unsigned, unsigned long long>::type Bits;
    typedef typename std::conditional<std::is_integral<T>::value, Bits, T>::type Added;
    if ((sign == '+' || sign == '-') &&
        (!std::is_integral<T>::value || std::is_integral<Value>::value)) {
        atomicAdd((Added *)place, sign == '+' ? (Added)value : (Added)0 - (Added)value);
        return;
    }
    union {
        Bits bits;
        T number;
    } seen = {0}, old, next;
    do {
        old = seen;
        next.number = (T)operation(old.number, value);
        seen.bits = atomicCAS((Bits *)place, old.bits, next.bits);
    } while (seen.bits != old.bits);
}

/* A kernel's failure shows in a later call, as nothing waits for it. */
#define OSS_CHECKED(call) oss_checked(OSS_API(call), #call)

static inline void oss_checked(OSS_API(Error_t) status, const char *what) {
    if (status == OSS_API(Success))
        return;
    fprintf(stderr, "oss_kernels.h: %s failed: %s\n", what, OSS_API(GetErrorString)(status));
    exit(EXIT_FAILURE);
}

static uintptr_t oss_device_allocate(size_t count, int must) {
    void *there = NULL;
    const OSS_API(Error_t) status = OSS_API(Malloc)(&there, count);
    if (must)
        oss_checked(status, "an allocation on the device");
    else if (status != OSS_API(Success))
        (void)OSS_API(GetLastError)();
    return status == OSS_API(Success) ? (uintptr_t)there : 0;
}

static void oss_device_free(uintptr_t there) {
    OSS_CHECKED(Free((void *)there));
}

OSS_SHARED void oss_copy_to(char *there, char *here, size_t count) {
    OSS_CHECKED(Memcpy(there, here, count, OSS_API(MemcpyHostToDevice)));
    oss_log.bytes_to += count;
}

OSS_SHARED void oss_copy_from(char *there, char *here, size_t count) {
    OSS_CHECKED(Memcpy(here, there, count, OSS_API(MemcpyDeviceToHost)));
    oss_log.bytes_from += count;
}

OSS_SHARED uintptr_t oss_as_pointer(char *there) {
    return (uintptr_t)there;
}

OSS_SHARED void oss_pick_device(int rank) {
    int count = 0;
    OSS_CHECKED(GetDeviceCount(&count));
    OSS_CHECKED(SetDevice(rank % count));
}

/* Starts the clock with NULL, and stops it with a kernel's name. */
static inline void oss_time(const char *name) {
    static OSS_API(Event_t) events[2];
    float milliseconds = 0;
    if (!events[0]) {
        oss_properties properties;
        int device = 0;
        OSS_CHECKED(GetDevice(&device));
        OSS_CHECKED(GetDeviceProperties(&properties, device));
        snprintf(oss_log.device, sizeof oss_log.device, "gpu\t%.200s", properties.name);
        OSS_CHECKED(EventCreate(&events[0]));
        OSS_CHECKED(EventCreate(&events[1]));
    }
    OSS_CHECKED(EventRecord(events[name != NULL], 0));
    if (!name)
        return;
    OSS_CHECKED(EventSynchronize(events[1]));
    OSS_CHECKED(EventElapsedTime(&milliseconds, events[0], events[1]));
    oss_add_launch(name, milliseconds * 1e-3);
}

#define OSS_RUN(kernel, ...) oss_run(#kernel, kernel, __VA_ARGS__)

template <class... Parameters, class... Arguments>
static void oss_run(const char *name, void (*kernel)(Parameters...), oss_grid grid,
                    Arguments... values) {
    if (oss_is_logged())
        oss_time(NULL);
    oss_start<Parameters...>(kernel, dim3(grid.blocks[0], grid.blocks[1], grid.blocks[2]),
                             dim3(grid.threads[0], grid.threads[1], grid.threads[2]), values...);
    oss_checked(OSS_API(GetLastError)(), name);
    if (oss_is_logged())
        oss_time(name);
}
