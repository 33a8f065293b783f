/* An array of one tree, its uses in order of time, and the copies that they cause. */
#ifndef OSS_CANDIDATE_PLAN_ARRAY_H
#define OSS_CANDIDATE_PLAN_ARRAY_H

#include "candidate/plan/node.h"

/* What a node as a whole, or one access of host code, does to one array in one entry. */
typedef struct {
    Node *node; /* that it is, or is directly in */
    const TraceEvent *at;
    bool is_whole;
    bool is_on_device;  /* in an array with sections; otherwise the choices decide */
    bool is_message;    /* MPI's use of a buffer, which is another part than the next one's */
    bool writes_surely; /* all of bytes_out */
    double times, bytes_in, bytes_out;
    unsigned end_time; /* of a patch's host site; otherwise 0 */
} Use;

/* Copies of one array, because of what the host does at `host`. That is NULL for the values that it
 * has where its tree begins or ends. */
typedef struct {
    const Use *host, *device;
    bool is_to_device;
    double times, bytes, seconds;
} Transfer;

typedef struct {
    char *name;
    const Root *root;
    const TraceLoop *swapped_in; /* the loop that exchanges its pointer with another, or NULL */
    double bytes;
    bool is_read_later; /* by code that is not in its tree */
    GArray *uses;       /* of Use, by time */
    GArray *transfers;  /* of Transfer, for the present choices */
    double seconds;     /* their sum */
    GPtrArray *choices;
    /* Its uses are the sections that a patch names, and not what the loops touch. */
    bool has_sections;
    GArray *fixed; /* of Transfer: those that are made whatever has been copied before */
} Array;

/* Finds the arrays of one tree by their paths in its trace. */
typedef struct {
    GPtrArray *all;    /* that owns them, with those of other trees */
    GPtrArray *arrays; /* of this tree */
    GHashTable *by_key, *by_path;
} ArrayIndex;

ArrayIndex array_index_new(GPtrArray *all);
void array_index_clear(ArrayIndex *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ArrayIndex, array_index_clear)

/* Makes the array if it is new and has a `name`. */
Array *array_index_find(ArrayIndex *index, const Path *path, const char *name);

/* One that no path leads to. */
Array *array_index_add(ArrayIndex *index, const Root *root, const char *name);

/* Once all uses are added: puts them in order, and links the arrays with their choices. */
void array_index_finish(const ArrayIndex *index);

void array_free(gpointer data);

#endif
