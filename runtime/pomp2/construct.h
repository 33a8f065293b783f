/* What a POMP2 handle points to, and how its visits begin and end.
 *
 * A handle is filled in from its region string on first use, so no registration step is needed.
 * The regions have the kinds and names that ossinstr's own probes give. */
#ifndef OSS_RUNTIME_POMP2_CONSTRUCT_H
#define OSS_RUNTIME_POMP2_CONSTRUCT_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

typedef enum { PART_WHOLE, PART_WAIT, PART_SECTION, PART_COUNT } Part;

typedef struct {
    oss_region parts[PART_COUNT];
    bool starts_team;
    const Node *team; /* the path of its latest visit, for the team's threads to join */
    char ids[PART_COUNT][17];
    char kind[32], name[160], wait_name[168];
    char path[];
} Construct;

/* NULL if the handle is empty and `text` is NULL, or if nothing can be recorded. The text need not
 * end with a zero byte, as from Fortran it does not. */
Construct *construct_of(void **handle, const char *text);

/* A visit has no guard. Ending one that never began does nothing. */
void pomp2_visit_begin(oss_region *descriptor);
void pomp2_visit_end(const oss_region *descriptor);

/* Whether this thread is number 0 of its team. */
bool pomp2_is_primary_thread(void);

#pragma GCC visibility pop

/* Defines a function under its C name and under the name that Fortran compilers give it. */
#define POMP2_FUNCTION(type, c_name, fortran_name, ...)                                            \
    type c_name(__VA_ARGS__);                                                                      \
    type fortran_name(__VA_ARGS__) __attribute__((alias(#c_name)));                                \
    type c_name(__VA_ARGS__)

#endif
