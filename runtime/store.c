/* The process file: creates it, grows it, and hands out room for records.
 *
 * The file is mapped in chunks that never move. A chunk's disk space is allocated before it is
 * mapped, because a store into a hole on a full disk would kill the program with SIGBUS. No
 * descriptor stays open, so the program's own descriptors get the numbers that they always had. */
#include "runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 64 * 1024, /* a multiple of every page size */
    MAX_CHUNKS = 256,
    MAX_NAME_ATTEMPTS = 100000
};

typedef struct {
    char *memory;
    size_t bytes;
} Chunk;

oss_file_header *store_header;

static struct Store {
    char path[PATH_MAX];
    ino_t inode;
    Chunk chunks[MAX_CHUNKS];
    unsigned chunk_count;
    size_t file_bytes;
    char *next; /* where the next record goes */
    size_t left_bytes, reserved_bytes;
    bool full;
} store;

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

/* Passing the limit would raise SIGXFSZ. */
static bool within_size_limit(size_t bytes) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

/* Maps `bytes` more of the file as a new chunk. Returns 0 or an error number. */
static int add_chunk(int file, size_t bytes) {
    if (store.chunk_count == MAX_CHUNKS || !within_size_limit(store.file_bytes + bytes))
        return EFBIG;
    int error;
    do
        error = posix_fallocate(file, (off_t)store.file_bytes, (off_t)bytes);
    while (error == EINTR);
    if (error)
        return error;
    char *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)store.file_bytes);
    if (memory == MAP_FAILED)
        return errno;
    store.chunks[store.chunk_count++] = (Chunk){memory, bytes};
    store.file_bytes += bytes;
    store.next = memory;
    store.left_bytes = bytes;
    return 0;
}

static int reopen_and_add_chunk(size_t bytes) {
    int file = open(store.path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0)
        return errno;
    struct stat status;
    bool same = fstat(file, &status) == 0 && status.st_ino == store.inode;
    int error = same ? add_chunk(file, bytes) : ESTALE;
    close(file);
    return error;
}

/* Grows by a quarter or more, and fills the rest of the old chunk with a free record. */
static bool grow(size_t needed_bytes) {
    char *rest = store.next;
    size_t rest_bytes = store.left_bytes;
    size_t bytes = needed_bytes > store.file_bytes / 4 ? needed_bytes : store.file_bytes / 4;
    int error = bytes > INT32_MAX ? EFBIG : reopen_and_add_chunk(round_up(bytes, CHUNK_BYTES));
    if (error) {
        warn("cannot extend %s: %s; call paths that are new from here on are not recorded",
             store.path, strerror(error));
        PUT(store.full, true);
        return false;
    }
    if (rest_bytes) {
        oss_record head = {.type = OSS_RECORD_FREE, .bytes = (uint32_t)rest_bytes};
        PUT(((oss_record *)rest)->word, head.word);
    }
    PUT(store_header->file_bytes, store.file_bytes);
    BUMP(store_header->used_bytes, rest_bytes);
    return true;
}

bool store_is_full(void) {
    return GET(store.full);
}

void *store_reserve(size_t bytes) {
    bytes = round_up(bytes, OSS_RECORD_ALIGN);
    if (store.full || (bytes > store.left_bytes && !grow(bytes)))
        return NULL;
    store.reserved_bytes = bytes;
    return store.next;
}

void store_commit(uint32_t type) {
    oss_record head = {.type = type, .bytes = (uint32_t)store.reserved_bytes};
    PUT(((oss_record *)store.next)->word, head.word);
    BUMP(store_header->used_bytes, store.reserved_bytes);
    store.next += store.reserved_bytes;
    store.left_bytes -= store.reserved_bytes;
}

/* Like mkdir -p. A failure shows when the file is created. */
static int make_folder(char *path) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return 0;
    char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return errno;
    *slash = '\0';
    int error = make_folder(path);
    *slash = '/';
    return error || mkdir(path, 0777) == 0 || errno == EEXIST ? error : errno;
}

/* Creates HOST-PID-N.ossp, with the first N that is free. Returns -1 and sets errno on failure. */
static int create_file(const oss_file_header *header) {
    errno = settings.folder[0] ? make_folder(settings.folder) : ENAMETOOLONG;
    if (errno)
        return -1;
    for (unsigned attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        int length = snprintf(store.path, sizeof store.path, "%s/%s-%u-%u" OSS_FILE_SUFFIX,
                              settings.folder, header->host, header->pid, attempt);
        errno = ENAMETOOLONG;
        if (length < 0 || (size_t)length >= sizeof store.path)
            break;
        int file = open(store.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
    return -1;
}

/* The magic goes in last, so a file that starts with zeros never held a measurement. */
static void write_header(const oss_file_header *header) {
    oss_file_header *target = (oss_file_header *)store.next;
    *target = *header;
    target->used_bytes = sizeof *target;
    target->file_bytes = store.file_bytes;
    uint64_t magic;
    memcpy(&magic, OSS_FILE_MAGIC, sizeof magic);
    PUT(*(uint64_t *)store.next, magic);
    store.next += sizeof *target;
    store.left_bytes -= sizeof *target;
    PUT(store_header, target);
}

/* The mapping keeps the file's lock alive, which tells readers that the process is running. */
bool store_open(const oss_file_header *header) {
    int file = create_file(header);
    int error = file < 0 ? errno : 0;
    if (file >= 0) {
        struct stat status;
        flock(file, LOCK_EX | LOCK_NB);
        store.inode = fstat(file, &status) == 0 ? status.st_ino : 0;
        error = add_chunk(file, CHUNK_BYTES);
        close(file);
        if (error)
            unlink(store.path);
    }
    if (error) {
        warn("cannot write to %s: %s; nothing is measured. Set OSS_OUTPUT to another folder",
             settings.folder[0] ? settings.folder : "the run folder", strerror(error));
        return false;
    }
    write_header(header);
    return true;
}

/* The child must not write into its parent's file. */
void store_after_fork(void) {
    store_header = NULL;
    for (unsigned i = 0; i < store.chunk_count; i++)
        munmap(store.chunks[i].memory, store.chunks[i].bytes);
    memset(&store, 0, sizeof store);
}
