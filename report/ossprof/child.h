/* Runs the measured command. */
#ifndef OSS_OSSPROF_CHILD_H
#define OSS_OSSPROF_CHILD_H

#include <stdbool.h>

typedef struct {
    bool started;
    int status;       /* as a shell gives it: 128 + N after signal N, 127 if it was not found */
    int signal;       /* that ended it, or 0 */
    bool interrupted; /* by Ctrl-C, which must also stop a script that runs ossprof */
} ChildResult;

/* Passes signals on to the command until it ends. Meanwhile it notes in the files of `folder` that
 * their processes are alive, so that visits which a kill leaves open have a length. With
 * `is_shared`, others do the same for their commands, and only this one's file is looked at. */
ChildResult child_run(char **command, char **environment, const char *folder, bool is_shared);

#endif
