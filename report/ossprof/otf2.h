/* What the writers of an OTF2 archive's events and of its definitions share. The events come first,
 * and number what they use; the definitions follow those numbers. */
#ifndef OSS_OSSPROF_OTF2_H
#define OSS_OSSPROF_OTF2_H

#include "report/timeline/timeline.h"

#include <otf2/otf2.h>

enum { CORRELATION_ATTRIBUTE, BYTES_ATTRIBUTE };

typedef struct {
    OTF2_LocationRef self;
    const TimelineProcess *process;
    const char *name; /* interned */
    bool is_on_device;
    uint64_t event_count;
} Location;

typedef struct {
    const RunRegion *region; /* NULL for work on a device, or a call that asks for it */
    const char *name;        /* of those; interned */
    oss_work work;
    bool is_cuda;
} Region;

/* A communicator or a window. Members whose traces are missing are left out of it. */
typedef struct Context {
    uint32_t self;
    const struct Context *communicator; /* itself, or the one that a window is over */
    GPtrArray *members;                 /* the MpiStep with which each joined, by place */
    GHashTable *places;   /* from a rank in MPI_COMM_WORLD to its place in its group, plus 1 */
    uint32_t first_count; /* the members of an intercommunicator's first group */
    bool is_inter;
} Context;

typedef struct {
    Timeline *timeline;
    OTF2_Archive *archive;
    GArray *locations, *regions;
    GHashTable *region_numbers; /* by RunRegion or name, plus 1 */
    GHashTable *contexts;       /* by id */
    GPtrArray *communicators, *windows;
    uint64_t last_time;
    GPtrArray *teams;         /* of GBytes: the locations of each different team of threads */
    GHashTable *team_numbers; /* by those, plus 1 */
} Archive;

/* A thread's visit to a parallel region. */
typedef struct {
    const RunRegion *region;
    double enter, leave;
    uint32_t thread;
    OTF2_CommRef team;
    uint32_t forked; /* the size of the team, if this thread has started it; otherwise 0 */
} TeamVisit;

/* A process's first location is numbered as the process is. */
static inline OTF2_LocationRef location_of(const TimelineProcess *process, uint64_t index) {
    return index << 32 | process->index;
}

/* otf2_teams.c */
bool region_has_team(const RunRegion *region);

/* Of TeamVisit, thread by thread in the order of entering. The caller frees it. */
GArray *otf2_find_teams(Archive *archive, const TimelineProcess *process);

/* otf2_events.c */
void otf2_write_events(Archive *archive, const TimelineProcess *process);

/* otf2_definitions.c */
void otf2_gather_contexts(Archive *archive);
void otf2_write_definitions(const Archive *archive);

#endif
