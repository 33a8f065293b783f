/* `osscand port`: from a build command and a run command to a decision and a verified diff. */
#ifndef OSS_CANDIDATE_PORT_PORT_H
#define OSS_CANDIDATE_PORT_PORT_H

#include <glib.h>
#include <stdbool.h>

/* Whether the analysis would take these options, so that a slip is found before the build.
 * Also tells whether their dialect has kernel files. */
typedef bool PlanningCheck(const GPtrArray *words, bool *outlines, GError **error);

int port_main(int argc, char **argv, PlanningCheck *check_planning);

#endif
