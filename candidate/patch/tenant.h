/* The arrays that a data region might hold, while that is being decided. */
#ifndef OSS_CANDIDATE_TENANT_H
#define OSS_CANDIDATE_TENANT_H

#include "candidate/patch/patcher.h"

/* One time that a site uses one of its maps for a storage of the region. */
typedef struct {
    MapSite *site;
    Kernel *kernel; /* NULL on the host */
    const TraceCall *frame;
    Map *map;
    double times;
    bool reads, writes;
} Touch;

typedef struct {
    const Storage *storage;
    GArray *touches;
    GHashTable *numbers; /* of the touches, from 1, by map and frame */
    Reason refusal;      /* "" if there is nothing to tell */
    bool is_on_device, is_written_on_device, is_exact;
    Section section;
    double saving_seconds;
} Tenant;

typedef struct {
    Patcher *p;
    Region *region;
    Stretch *stretch;
    GPtrArray *tenants;
    GHashTable *kernels; /* the region's, as a set */
} Draft;

#define TOUCH(tenant, index) (&g_array_index((tenant)->touches, Touch, index))

/* The kernel that an access is in, and the call that it runs in; or NULL. */
Kernel *access_kernel(const Patcher *p, const TraceAccess *access, const TraceCall **frame,
                      bool *is_split_off);

/* Notes what kernels do to it. This comes first, for every tenant. */
void tenant_add_kernels(const Draft *d, Tenant *tenant);

/* Whether the region can hold it, and gains by that. Sets its section and its saving. */
Reason tenant_guard(const Draft *d, Tenant *tenant);

/* One that holds the section of every site in the region. */
Section tenant_section(const Draft *d, const Tenant *tenant);

bool touch_needs_copy(const Tenant *tenant, const Touch *touch);

/* A use of a map, by the calls that lead to it from one frame. The caller frees it. */
char *touch_key(const Touch *touch, const TraceCall *from);

#endif
