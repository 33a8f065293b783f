/* ossprof export: writes a run for other tools. */
#include "report/ossprof/export.h"
#include "report/ossprof/ossprof.h"

enum { FORMAT_TAU, FORMAT_FOLDED };
static const char *const format_names[] = {"tau", "folded", NULL};

int command_export(char **words) {
    g_autofree char *format_name = NULL, *path = NULL;
    const GOptionEntry entries[] = {{"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
                                     "tau, for ParaProf, or folded, for flame graphs", "FORMAT"},
                                    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
                                     "A folder for tau, and a file for folded", "PATH"},
                                    {0}};
    g_auto(GStrv) folders =
        parse_options(words, "RUN", "Writes a run in another tool's format.", entries, false);
    int format = parse_choice("--format", format_name, format_names);
    if (!folders || format < 0)
        return STATUS_USAGE;
    if (g_strv_length(folders) != 1 || !format_name || (format == FORMAT_TAU && !path))
        return complain(STATUS_USAGE, "usage: ossprof export RUN --format tau|folded -o PATH");
    int status = STATUS_DONE;
    g_autoptr(Run) run = read_run(folders[0], format == FORMAT_TAU, &status);
    if (!run)
        return status;
    return (format == FORMAT_TAU ? export_tau(run, path) : export_folded(run, path)) | status;
}
