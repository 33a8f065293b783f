/* Says which messages of a port could go from device to device with a GPU-aware MPI, and what that
 * saves. */
#ifndef OSS_CANDIDATE_ADVICE_HALOS_H
#define OSS_CANDIDATE_ADVICE_HALOS_H

#include "candidate/advice/adviser.h"

void halos_write(const Adviser *adviser);

#endif
