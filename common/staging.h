/* Output that takes long to write, and must still appear whole or not at all. */
#ifndef OSS_COMMON_STAGING_H
#define OSS_COMMON_STAGING_H

#include <glib.h>
#include <stdbool.h>

typedef bool Producer(const char *stage, void *data, GError **error);

/* Has `produce` fill a new folder, and then moves all that it made into `folder`. After a failure
 * or an interrupt nothing is left. Call it while there is only one thread. */
bool staging_run(const char *folder, Producer *produce, void *data, GError **error);

/* Removes a folder of ours with all that is in it, and follows no link. */
void tree_remove(const char *path);

#endif
