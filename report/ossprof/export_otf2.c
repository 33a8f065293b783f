/* Writes a timeline as an OTF2 archive, one location at a time. */
#include "common/staging.h"
#include "report/ossprof/export.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/otf2.h"

#include <errno.h>
#include <unistd.h>

enum { EVENT_CHUNK_BYTES = 1 << 20, DEFINITION_CHUNK_BYTES = 16 << 20 };

/* The library reports every failure here, so its calls need no checks of their own. */
static OTF2_ErrorCode note_error(void *data, const char *file G_GNUC_UNUSED,
                                 uint64_t line G_GNUC_UNUSED, const char *function G_GNUC_UNUSED,
                                 OTF2_ErrorCode code, const char *format G_GNUC_UNUSED,
                                 va_list list G_GNUC_UNUSED) {
    OTF2_ErrorCode *first = data;
    if (code > OTF2_SUCCESS && *first == OTF2_SUCCESS)
        *first = code;
    return code;
}

static OTF2_FlushType always_flush(void *data G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                                   OTF2_LocationRef location G_GNUC_UNUSED,
                                   void *caller G_GNUC_UNUSED, bool is_final G_GNUC_UNUSED) {
    return OTF2_FLUSH;
}

static void context_free(gpointer data) {
    Context *context = data;
    g_ptr_array_unref(context->members);
    g_hash_table_unref(context->places);
    g_free(context);
}

/* Readers expect a file of local definitions for each location, even an empty one. */
static void write_local_definitions(const Archive *archive) {
    OTF2_Archive_OpenDefFiles(archive->archive);
    for (guint i = 0; i < archive->locations->len; i++) {
        OTF2_LocationRef self = g_array_index(archive->locations, Location, i).self;
        OTF2_Archive_CloseDefWriter(archive->archive,
                                    OTF2_Archive_GetDefWriter(archive->archive, self));
    }
    OTF2_Archive_CloseDefFiles(archive->archive);
}

static void write_archive(Timeline *timeline, OTF2_Archive *handle, const OTF2_ErrorCode *error) {
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(Location));
    g_autoptr(GArray) regions = g_array_new(false, false, sizeof(Region));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) contexts =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, context_free);
    g_autoptr(GPtrArray) communicators = g_ptr_array_new(), windows = g_ptr_array_new();
    g_autoptr(GPtrArray) teams = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) team_numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    Archive archive = {timeline,      handle,  locations, regions, numbers,     contexts,
                       communicators, windows, 0,         teams,   team_numbers};
    otf2_gather_contexts(&archive);
    OTF2_Archive_OpenEvtFiles(handle);
    for (guint i = 0; i < timeline->processes->len && !*error; i++)
        otf2_write_events(&archive, timeline->processes->pdata[i]);
    OTF2_Archive_CloseEvtFiles(handle);
    if (*error)
        return;
    write_local_definitions(&archive);
    otf2_write_definitions(&archive);
}

typedef struct {
    Timeline *timeline;
    const char *name, *anchor;
} Export;

static bool produce(const char *stage, void *data, GError **failure) {
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    const Export *export = data;
    static OTF2_ErrorCode error;
    OTF2_Error_RegisterCallback(note_error, &error);
    OTF2_Archive *archive =
        OTF2_Archive_Open(stage, export->name, OTF2_FILEMODE_WRITE, EVENT_CHUNK_BYTES,
                          DEFINITION_CHUNK_BYTES, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "Offload Scout " OSS_VERSION);
    if (!error)
        write_archive(export->timeline, archive, &error);
    OTF2_Archive_Close(archive);
    if (error)
        g_set_error(failure, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot write %s: %s",
                    export->anchor, OTF2_Error_GetDescription(error));
    return !error;
}

int export_otf2(Timeline *timeline, const char *path) {

    bool names_anchor = g_str_has_suffix(path, ".otf2");
    g_autofree char *folder = names_anchor ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *name = g_path_get_basename(names_anchor ? path : "traces.otf2");
    g_autofree char *anchor = g_build_filename(folder, name, NULL);
    *strrchr(name, '.') = '\0';
    g_autofree char *events = g_build_filename(folder, name, NULL);
    g_autofree char *definitions = g_strconcat(events, ".def", NULL);
    const char *parts[] = {anchor, events, definitions};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (g_file_test(parts[i], G_FILE_TEST_EXISTS))
            return complain(STATUS_FAILED,
                            "%s exists already; remove it, or name another place with -o",
                            parts[i]);
    if (g_mkdir_with_parents(folder, 0777) != 0 || access(folder, W_OK) != 0)
        return complain(STATUS_FAILED, "cannot write to %s: %s", folder, g_strerror(errno));

    g_autoptr(GError) error = NULL;
    return staging_run(folder, produce, &(Export){timeline, name, anchor}, &error)
               ? complain(STATUS_DONE, "the archive is %s", anchor)
               : complain(STATUS_FAILED, "%s", error->message);
}
