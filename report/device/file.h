/* The device records of one process file, checked, and its device trace. */
#ifndef OSS_REPORT_DEVICE_FILE_H
#define OSS_REPORT_DEVICE_FILE_H

#include "report/run_file.h"

#include <oss/devicefile.h>

/* Every index in these records is valid. Each list is of the record of its name. */
typedef struct DeviceFile {
    const oss_device_summary_record *summary;
    GPtrArray *devices, *tallies;
    GPtrArray *stacks; /* stack N is at N - 1 */
    GPtrArray *counters, *stalls, *notes;
} DeviceFile;

/* Adds a record whose type is from OSS_RECORD_DEVICE_SUMMARY to OSS_RECORD_DEVICE_NOTE to
 * file->devices. False if it is damaged. */
bool device_file_add(ProcessFile *file, const oss_record *head);
void device_file_free(DeviceFile *devices);

typedef void DeviceTraceCall(const oss_device_event *event, const oss_device_tally_record *tally,
                             void *data);

/* Gives each event of the process's device trace, if it has one, in constant memory. False, with an
 * error, if the trace cannot be read or is damaged; the events before that have been given. */
bool device_trace_read(const ProcessFile *file, const char *folder, DeviceTraceCall *call,
                       void *data, GError **error);

#endif
