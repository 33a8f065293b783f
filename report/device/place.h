/* The source line that asked for work on a device. */
#ifndef OSS_REPORT_DEVICE_PLACE_H
#define OSS_REPORT_DEVICE_PLACE_H

#include "report/device/devices.h"
#include "report/symbols.h"

typedef struct Places Places;

/* The run must have devices. */
Places *places_new(const Run *run);
void places_free(Places *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Places, places_free)

/* `name` is that of the work. The function has no parameters. What is not known is empty, or 0. */
Symbol places_find(Places *places, RunSite site, const char *name);

/* "void ns::f<int>(int) const" gives "ns::f<int>", and "f.omp_outlined" gives "f". It is interned.
 */
const char *bare_function(const char *signature);

#endif
