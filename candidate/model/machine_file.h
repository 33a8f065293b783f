/* The fields of machine files, for the code that reads them and the code that writes them. */
#ifndef OSS_CANDIDATE_MACHINE_FILE_H
#define OSS_CANDIDATE_MACHINE_FILE_H

#include "candidate/model/machine.h"

enum { MACHINE_FILE_VERSION = 1 };

typedef struct {
    const char *name, *text;
} BuiltInMachine;

/* The files of machines/, which the build puts in the program. It ends with a NULL name. */
extern const BuiltInMachine BUILT_IN_MACHINES[];

/* Where a figure of a calibrated machine comes from, given its name in the file. */
typedef const char *(*SourceOf)(const char *field);

/* The text of a machine file. The caller frees it. */
char *host_to_json(const Host *host, SourceOf source_of);

/* Where the machine named "local" is kept; `kind` is "host" or "device". The caller frees it. */
char *machine_local_path(const char *kind);

#endif
