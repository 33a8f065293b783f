/* Decodes one thread's trace: the whole blocks in its own file, and then the rest, which is still
 * in the buffer in the process file. */
#include "report/timeline/timeline.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { TICK_BITS = 64 - OSS_CODE_BITS, MPI_WORDS = sizeof(oss_mpi_event) / sizeof(uint64_t) };

typedef struct {
    const RunRegion *region;
    double start;
} Visit;

typedef struct {
    const TimelineProcess *process;
    const TracedThread *thread;
    EventCall *call;
    void *data;
    char *path;
    int file;
    const char *damage;
    uint64_t position, ticks;
    GArray *open; /* of Visit */
    uint64_t block[OSS_TRACE_WORDS];
} Reader;

static bool read_block(Reader *reader, int file, uint64_t offset) {
    return pread(file, reader->block, sizeof reader->block, (off_t)offset) == sizeof reader->block;
}

/* The buffer is read first: a running process saves a block before it overwrites it. */
static bool load_block(Reader *reader) {
    const TracedThread *thread = reader->thread;
    uint64_t offset = reader->position * sizeof(uint64_t);
    bool is_read = false;
    if (thread->length - reader->position <= OSS_TRACE_WORDS) {
        int own = open(reader->process->source->path, O_RDONLY | O_CLOEXEC);
        is_read = own >= 0 && read_block(reader, own, thread->buffer_offset);
        if (own >= 0)
            close(own);
    }
    if (reader->file < 0)
        reader->file = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *cause = reader->file < 0 ? g_strerror(errno) : "truncated";
    if (reader->file >= 0 &&
        lseek(reader->file, 0, SEEK_END) >= (off_t)(offset + sizeof reader->block))
        is_read = read_block(reader, reader->file, offset);
    reader->damage = is_read ? NULL : cause;
    return is_read;
}

/* False at the end, which a kill may have put inside an event. */
static bool take(Reader *reader, uint64_t *words, unsigned count) {
    if (reader->thread->length - reader->position < count)
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (reader->position % OSS_TRACE_WORDS == 0 && !load_block(reader))
            return false;
        words[i] = reader->block[reader->position++ % OSS_TRACE_WORDS];
    }
    return true;
}

/* The word has the low bits of the clock. Another core's may be a little behind the one before. */
static double time_of(Reader *reader, uint64_t word) {
    const uint64_t range = UINT64_C(1) << TICK_BITS;
    uint64_t elapsed = ((word >> OSS_CODE_BITS) - reader->ticks) % range;
    reader->ticks += elapsed < range - UINT32_MAX ? elapsed : 0;
    return timeline_time(reader->process, reader->ticks);
}

static void give(Reader *reader, TimelineEvent *event) {
    if (reader->open->len) {
        const Visit *visit = &g_array_index(reader->open, Visit, reader->open->len - 1);
        event->region = visit->region;
        event->start = visit->start;
    }
    reader->call(event, reader->data);
}

static bool enter(Reader *reader, uint64_t path, double time) {
    if (!path || path >= reader->thread->nodes->len) {
        reader->damage = "corrupt";
        return false;
    }
    Visit visit = {((const RunNode *)reader->thread->nodes->pdata[path])->region, time};
    g_array_append_val(reader->open, visit);
    give(reader, &(TimelineEvent){.type = EVENT_ENTER, .time = time});
    return true;
}

static void leave(Reader *reader, double time, bool is_unfinished) {
    if (!reader->open->len)
        return;
    give(reader,
         &(TimelineEvent){.type = EVENT_LEAVE, .time = time, .is_unfinished = is_unfinished});
    g_array_set_size(reader->open, reader->open->len - 1);
}

static bool read_event(Reader *reader) {
    uint64_t words[MPI_WORDS];
    if (!take(reader, words, 1))
        return false;
    unsigned code = words[0] % (1U << OSS_CODE_BITS);
    bool is_mpi = code >= OSS_CODE_MPI && code < OSS_CODE_MPI + OSS_MPI_KIND_COUNT;
    if (code < OSS_CODE_ENTER && !is_mpi && code != OSS_CODE_LEAVE && code != OSS_CODE_ENTER_FAR)
        return enter(reader, 0, 0);
    double time = time_of(reader, words[0]);
    if (code >= OSS_CODE_ENTER)
        return enter(reader, code - OSS_CODE_ENTER, time);
    if (code == OSS_CODE_ENTER_FAR)
        return take(reader, words, 1) && enter(reader, words[0], time);
    if (code == OSS_CODE_LEAVE) {
        leave(reader, time, false);
        return true;
    }
    if (!take(reader, words, MPI_WORDS))
        return false;
    TimelineEvent event = {.type = EVENT_MPI, .time = time, .kind = code - OSS_CODE_MPI};
    memcpy(&event.mpi, words, sizeof event.mpi);
    event.mpi.context += reader->process->job;
    if (event.kind == OSS_MPI_WINDOW)
        event.mpi.order += reader->process->job;
    give(reader, &event);
    return true;
}

bool timeline_read(const TimelineProcess *process, const TracedThread *thread, EventCall *call,
                   void *data, GError **error) {
    const TracedProcess *source = process->source;
    g_autofree char *path = g_strdup_printf("%.*s-%u" OSS_TRACE_SUFFIX,
                                            (int)(strlen(source->path) - strlen(OSS_FILE_SUFFIX)),
                                            source->path, thread->thread->thread);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(Visit));
    Reader reader = {
        process,     thread, call, data, path, .file = -1, .ticks = source->header.start.ticks,
        .open = open};
    while (read_event(&reader))
        continue;
    bool is_whole = !thread->stopped && !reader.damage;
    double end =
        timeline_time(process, is_whole ? MAX(reader.ticks, source->end_ticks) : reader.ticks);
    while (open->len)
        leave(&reader, end, true);
    if (reader.file >= 0)
        close(reader.file);
    if (reader.damage)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s: %s; the events before byte %" G_GUINT64_FORMAT " are read", path,
                    reader.damage, reader.position * sizeof(uint64_t));
    return !reader.damage;
}
