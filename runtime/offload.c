/* Loads the CUDA and OpenMP modules into a program that runs by itself, when it first needs them,
 * and lends them the process file. */
#include "offload.h"
#include "runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const oss_host *oss_offload_open(const oss_file_header **header) {
    if (!GET(store_header))
        process_allow_for_late_load();
    CALL(call);
    *header = GET(store_header);
    return *header ? host_services() : NULL;
}

const char *oss_offload_site(oss_site *site) {
    const Thread *thread = thread_self;
    const Node *node = thread && thread->record ? thread->top->node : NULL;
    *site =
        node ? (oss_site){thread->record->thread, node->path, 0} : (oss_site){OSS_NO_THREAD, 0, 0};
    return node && node->region ? node->region->info.kind : "";
}

oss_frame oss_offload_frame(uintptr_t address) {
    oss_sample found = {0};
    mapping_find(address, &found);
    return (oss_frame){found.offset, found.mapping, 0};
}

void *oss_offload_record(uint32_t type, const void *fixed, size_t bytes,
                         const char *const *strings) {
    size_t all_bytes = bytes;
    for (size_t i = 0; strings && strings[i]; i++)
        all_bytes += strlen(strings[i]) + 1;
    runtime_lock();
    char *record = GET(store_header) ? store_reserve(all_bytes) : NULL;
    if (record) {
        size_t head = sizeof(oss_record);
        char *end = mempcpy(record + head, (const char *)fixed + head, bytes - head);
        for (size_t i = 0; strings && strings[i]; i++)
            end = stpcpy(end, strings[i]) + 1;
        store_commit(type);
    }
    runtime_unlock();
    return record;
}

/* NULL, and no message, if the module was not built or the user has switched it off. */
static void *module_function(const char *module, const char *function) {
    const char *mode = secure_getenv("OSS_GPU");
    char folder[PATH_MAX], path[2 * PATH_MAX];
    Dl_info self;
    if ((mode && strcmp(mode, "off") == 0) || !dladdr(&settings, &self) ||
        !realpath(self.dli_fname, folder))
        return NULL;
    *strrchr(folder, '/') = '\0';
    snprintf(path, sizeof path, "%s/libossrt-%s.so", folder, module);
    if (access(path, F_OK) != 0)
        return NULL;
    void *library = dlopen(path, RTLD_NOW);
    void *found = library ? dlsym(library, function) : NULL;
    if (!found)
        warn("%s; the host is still measured, but no device", dlerror());
    return found;
}

static void load_cuda(void) {
    void (*attach)(void);
    *(void **)&attach = module_function("cupti", "oss_cupti_attach");
    if (attach)
        attach();
}

void offload_note_region(const Region *region) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strncmp(region->info.kind, "cuda-", strlen("cuda-")) == 0 && !store_header->forked)
        pthread_once(&once, load_cuda);
}

/* OpenMP runtimes look for this name. The program's own tools come first: those that it links, and
 * those in OMP_TOOL_LIBRARIES, where `ossprof run` names the module last. */
typedef void *StartTool(unsigned version, const char *runtime);
OSS_API __attribute__((weak)) StartTool ompt_start_tool;

void *ompt_start_tool(unsigned version, const char *runtime) {
    int saved_errno = errno;
    StartTool *start;
    *(void **)&start = dlsym(RTLD_NEXT, "ompt_start_tool");
    void *tool = start ? start(version, runtime) : NULL;
    if (!tool && !secure_getenv("OMP_TOOL_LIBRARIES")) {
        *(void **)&start = module_function("ompt", "ompt_start_tool");
        tool = start ? start(version, runtime) : NULL;
    }
    dlerror(); /* the program must not find our error */
    errno = saved_errno;
    return tool;
}
