/* One process file, loaded and checked. Every index in it is valid, and every string ends. */
#ifndef OSS_REPORT_RUN_FILE_H
#define OSS_REPORT_RUN_FILE_H

#include <glib.h>
#include <oss/tracefile.h>

typedef struct {
    const oss_region_record *record;
    const char **strings; /* the texts, and then the names of sizes, addresses and products */
} FileRegion;

typedef struct {
    const oss_thread_record *record;
    GPtrArray *paths;              /* of oss_path_record; path N is at N - 1 */
    GPtrArray *values;             /* of oss_values_record */
    GPtrArray *samples;            /* of oss_samples_record */
    const oss_trace_record *trace; /* may be NULL */
} FileThread;

typedef struct {
    const char *path; /* the caller's */
    const oss_file_header *header;
    bool running;
    double tick_seconds;
    uint64_t end_ticks; /* the last moment at which the process is known to have been alive */
    const oss_command_record *command;   /* may be NULL */
    const oss_sampling_record *sampling; /* may be NULL */
    GHashTable *regions;                 /* from index to FileRegion */
    GPtrArray *threads;                  /* of FileThread */
    GPtrArray *sizes;                    /* of oss_sizes_record */
    GPtrArray *entries;                  /* of oss_entries_record */
    GPtrArray *compiles;                 /* of oss_command_record */
    GPtrArray *counters;                 /* of oss_counter_record */
    GPtrArray *mappings;                 /* of oss_mapping_record; mapping N is at N - 1 */
    const oss_mpi_record *mpi;           /* may be NULL */
    GPtrArray *peers;                    /* of oss_peer_record */
    GPtrArray *checks;                   /* of oss_check_record */
    struct DeviceFile *devices;          /* may be NULL; see device/file.h */
    char *damage; /* what is wrong, if only the records before some point are listed */
    char *bytes;
} ProcessFile;

/* Returns NULL and sets `error` if nothing in the file can be used. */
ProcessFile *process_file_load(const char *path, GError **error);
void process_file_free(ProcessFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcessFile, process_file_free)

/* True if `count` strings start at `offset` and end within the record. `found` may be NULL. */
bool record_has_strings(const oss_record *record, size_t offset, size_t count, const char **found);

const FileRegion *process_file_region(const ProcessFile *file, uint32_t index);

/* The paths of a run folder's process files, sorted. NULL if the folder cannot be listed. */
GPtrArray *process_file_list(const char *folder, GError **error);

/* Notes in the file of a process on this host that it is alive now. False, with nothing noted, if
 * it is not running, unless it is the process `ended_pid`, which has ended just now. */
bool process_file_watch(const char *path, uint32_t ended_pid);

#endif
