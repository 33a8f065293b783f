/* CUDA programs for the test double, one for each argument. The tests find lines by the words after
 * the at signs. */
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20, LONG_GRID = 1 << 19 }; /* of 1024 threads: 67 ms in the double */

__global__ void plain(double *) {}
static __global__ void local(double *) {}
namespace physics {
template <typename T> __global__ void scale(T *, T) {}
}

static double *device;
static char pageable[MEGABYTE];

template <typename T> static inline void inlined(T *data) {
    physics::scale<<<dim3(4, 3, 2), dim3(16, 8), 4096>>>(data, T(2)); /* @template */
}

/* As a library does, it launches through an interface that ossinstr does not know. */
extern "C" void library_call(void *kernel);

/* Optimised, this leaves no frame on the stack. */
__attribute__((noinline)) void last_call(double *data) {
    plain<<<1, 32>>>(data); /* @tail */
}

static void kinds() {
    char *pinned;
    cudaMallocHost(&pinned, MEGABYTE);
    for (int i = 0; i < 5; i++) {
        cudaMemcpy(device, pageable, MEGABYTE, cudaMemcpyHostToDevice); /* @in */
        plain<<<100, 256>>>(device); /* @first */
        plain<<<100 + i, 256>>>(device); /* @second */
        local<<<1, 32>>>(device); /* @local */
        inlined(device);
        last_call(device);
        library_call((void *)plain); /* @library */
        cudaMemcpyAsync(pinned + 4096 * i, device, 4096, cudaMemcpyDeviceToHost); /* @out */
    }
    cudaMemset(device, 0, 1000); /* @memset */
    cudaMemcpy(device + 100, device, 800, cudaMemcpyDeviceToDevice); /* @within */
}

static void waits() {
    cudaStream_t quick, slow;
    cudaStreamCreate(&quick);
    cudaSetDevice(1);
    cudaStreamCreate(&slow);
    plain<<<6 * LONG_GRID, 1024, 0, slow>>>(device); /* @slow */
    cudaSetDevice(0);
    plain<<<2 * LONG_GRID, 1024, 0, quick>>>(device); /* @quick */
    cudaStreamSynchronize(quick); /* @wait_quick */
    cudaSetDevice(1);
    cudaDeviceSynchronize(); /* @wait_slow */
}

static void graph() {
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    plain<<<1, 32, 0, stream>>>(device); /* @captured */
    local<<<1, 32, 0, stream>>>(device);
    cudaStreamEndCapture(stream, &captured);
    cudaGraphInstantiate(&ready, captured, 0);
    for (int i = 0; i < 150; i++)
        cudaGraphLaunch(ready, stream); /* @graph */
}

static void managed() {
    double *shared;
    cudaMallocManaged(&shared, 4 * MEGABYTE);
    plain<<<100, 256>>>(shared); /* @managed */
}

static void *launch_many(void *) {
    for (int i = 0; i < 500; i++)
        plain<<<1, 32>>>(device); /* @short */
    return NULL;
}

static void threads() {
    pthread_t threads[4];
    for (pthread_t &thread : threads)
        pthread_create(&thread, NULL, launch_many, NULL);
    for (pthread_t thread : threads)
        pthread_join(thread, NULL);
}

static void *launch_once(void *) {
    plain<<<1, 32>>>(device); /* @crowd */
    return NULL;
}

static void crowd() {
    pthread_t threads[400];
    for (pthread_t &thread : threads)
        pthread_create(&thread, NULL, launch_once, NULL);
    for (pthread_t thread : threads)
        pthread_join(thread, NULL);
}

static void many_streams() {
    for (int i = 0; i < 100; i++) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        plain<<<1, 32, 0, stream>>>(device); /* @streams */
    }
}

static void pause_between() {
    for (int i = 0; i < 3; i++) {
        usleep(30000);
        plain<<<1000, 256>>>(device); /* @after_pause */
    }
}

static void unfinished() {
    plain<<<LONG_GRID, 1024>>>(device); /* @unfinished */
    cudaGetLastError();
}

static void forked() {
    if (fork() == 0)
        exit(0);
    int status = 0;
    wait(&status);
    if (status)
        exit(1);
}

static void killed() {
    usleep(900000);
    raise(SIGKILL);
}

static void reset() {
    cudaDeviceReset();
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*play)();
    } scenes[] = {{"kinds", kinds}, {"waits", waits}, {"graph", graph}, {"managed", managed},
                  {"threads", threads}, {"crowd", crowd}, {"streams", many_streams}, {"pause", pause_between},
                  {"unfinished", unfinished}, {"fork", forked}, {"kill", killed}, {"reset", reset}};
    if (getenv("SLEEP_FIRST"))
        usleep(200000);
    cudaMalloc(&device, MEGABYTE);
    for (int i = 1; i < argc; i++)
        for (auto scene : scenes)
            if (strcmp(argv[i], scene.name) == 0)
                scene.play();
    errno = EDOM;
    cudaMalloc(&device, 8);
    return errno != EDOM;
}
