#include "candidate/verify/kernel_log.h"

static void add_line(KernelLog *log, GStrv fields) {
    const guint count = g_strv_length(fields);
    if (count == 3 && g_str_equal(fields[0], "device")) {
        g_free(log->device);
        log->device = g_strdup(fields[2]);
        log->is_gpu = g_str_equal(fields[1], "gpu");
        log->processes++;
    } else if (count == 3 && g_str_equal(fields[0], "copies")) {
        log->bytes_to_device += g_ascii_strtoull(fields[1], NULL, 10);
        log->bytes_to_host += g_ascii_strtoull(fields[2], NULL, 10);
    } else if (count == 4 && g_str_equal(fields[0], "kernel")) {
        KernelTotal *total = g_hash_table_lookup(log->kernels, fields[1]);
        if (!total)
            g_hash_table_insert(log->kernels, g_strdup(fields[1]), total = g_new0(KernelTotal, 1));
        const uint64_t launches = g_ascii_strtoull(fields[2], NULL, 10);
        total->launches += launches;
        total->seconds += 1e-9 * g_ascii_strtod(fields[3], NULL);
        log->launches += launches;
    }
}

KernelLog *kernel_log_read(const char *path) {
    KernelLog *log = g_new0(KernelLog, 1);
    log->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", -1);
        add_line(log, fields);
    }
    return log;
}

void kernel_log_free(KernelLog *log) {
    if (!log)
        return;
    g_free(log->device);
    g_hash_table_unref(log->kernels);
    g_free(log);
}
