/* Notes where the traces of a process file are, so that they can be read later. */
#include "report/timeline/sources.h"

static void thread_clear(gpointer thread) {
    g_ptr_array_unref(((TracedThread *)thread)->nodes);
}

void traced_process_free(gpointer data) {
    TracedProcess *process = data;
    g_free(process->path);
    g_array_unref(process->threads);
    g_free(process);
}

void run_traces_add(Run *run, const ProcessFile *file, const GPtrArray *nodes) {
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(TracedThread));
    g_array_set_clear_func(threads, thread_clear);
    guint first = run->thread_list->len - file->threads->len;
    for (guint i = 0; i < file->threads->len; i++) {
        const oss_trace_record *record = ((const FileThread *)file->threads->pdata[i])->trace;
        if (!record)
            continue;
        TracedThread thread = {run->thread_list->pdata[first + i], g_ptr_array_ref(nodes->pdata[i]),
                               record->length, (size_t)((const char *)record->words - file->bytes),
                               record->stopped};
        g_array_append_val(threads, thread);
    }
    if (!threads->len)
        return;
    TracedProcess *process = g_new(TracedProcess, 1);
    *process = (TracedProcess){.path = g_strdup(file->path),
                               .first = run->thread_list->pdata[first],
                               .header = *file->header,
                               .tick_seconds = file->tick_seconds,
                               .end_ticks = file->end_ticks,
                               .has_mpi = file->mpi,
                               .has_devices = file->devices,
                               .threads = g_steal_pointer(&threads)};
    g_ptr_array_add(run->traces, process);
}
