/* `osscand calibrate`: measures this machine, and says where the files went. */
#include "candidate/model/calibrate.h"

#include "common/write.h"

#include "candidate/model/calibrate_device.h"
#include "candidate/model/machine_file.h"

#include <stdio.h>
#include <string.h>

static bool save_as_local(const char *kind, const char *text, GError **error) {
    g_autofree char *path = machine_local_path(kind);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    if (!write_bytes(path, text, strlen(text), error))
        return false;
    fprintf(stderr, "osscand: saved %s; it is `--%s local`\n", path, kind);
    return true;
}

static bool deliver(const char *kind, const char *text, const char *output, GError **error) {
    return write_bytes(output, text, strlen(text), error) &&
           (output || save_as_local(kind, text, error));
}

/* The error is G_FILE_ERROR_NODEV if there is no GPU. */
static char *device_file(GError **error) {
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    const DeviceFailure failure = calibrate_device(file);
    fclose(file);
    if (*failure.text)
        g_set_error_literal(error, G_FILE_ERROR,
                            failure.is_absent ? G_FILE_ERROR_NODEV : G_FILE_ERROR_FAILED,
                            failure.text);
    return *failure.text ? NULL : g_steal_pointer(&text);
}

/* With no options, a GPU is measured too if there is one. */
static bool calibrate(bool is_device, const char *output, GError **error) {
    fprintf(stderr, "osscand: measuring this %s; other work on it will skew the figures\n",
            is_device ? "GPU" : "host");
    g_autofree char *text = is_device ? device_file(error) : calibrate_host(error);
    if (!text || !deliver(is_device ? "device" : "host", text, output, error))
        return false;
    if (is_device || output)
        return true;
    g_autofree char *device = device_file(error);
    if (device)
        return save_as_local("device", device, error);
    if (!g_error_matches(*error, G_FILE_ERROR, G_FILE_ERROR_NODEV))
        return false;
    g_clear_error(error);
    return true;
}

int calibrate_main(int argc, char **argv) {
    g_autofree char *output = NULL;
    gboolean is_device = FALSE;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the machine file here, and nowhere else", "FILE"},
        {"device", 0, 0, G_OPTION_ARG_NONE, &is_device, "Measure the first NVIDIA GPU alone", NULL},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("calibrate");
    g_option_context_set_summary(
        context, "Measures this host, prints its machine file, and keeps it as the default host.\n"
                 "An NVIDIA GPU is measured too, and kept as `--device local`.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc > 1) {
        fprintf(stderr, "osscand: calibrate: %s%s\n",
                error ? error->message : "unexpected argument ", error ? "" : argv[1]);
        return 2;
    }
    if (calibrate(is_device, output, &error))
        return 0;
    fprintf(stderr, "osscand: calibrate: %s\n", error->message);
    return 1;
}
