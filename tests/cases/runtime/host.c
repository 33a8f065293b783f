/* Not linked with the runtime: a library brings it in, and is unloaded before a thread ends. */
#include <dlfcn.h>
#include <pthread.h>

static void *use(void *path) {
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(double))dlsym(library, "work"))(0);
    dlclose(library);
    return 0;
}

int main(int count, char **words) {
    pthread_t thread;
    pthread_create(&thread, 0, use, words[1]);
    pthread_join(thread, 0);
    use(words[1]);
}
