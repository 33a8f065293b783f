/* Stands in for export_otf2.c where the OTF2 library is missing. */
#include "report/ossprof/export.h"
#include "report/ossprof/ossprof.h"

int export_otf2(Timeline *timeline G_GNUC_UNUSED, const char *path G_GNUC_UNUSED) {
    return complain(STATUS_FAILED, "this build has no OTF2. Install libotf2-trace-dev and build "
                                   "again, or use --format chrome");
}
