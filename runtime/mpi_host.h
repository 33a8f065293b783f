/* What libossrt exports for libossrt-mpi alone. */
#ifndef OSS_RUNTIME_MPI_HOST_H
#define OSS_RUNTIME_MPI_HOST_H

#include <oss/plugin.h>
#include <oss/probe.h>
#include <oss/tracefile.h>

/* Opens the process file unless it is open. NULL if nothing can be measured. */
OSS_API const oss_host *oss_mpi_open(bool *is_tracing);

OSS_API void oss_mpi_set_rank(int rank, int size);

/* NULL if there is no room. */
OSS_API oss_peer_record *oss_mpi_add_peer(int rank);

/* As oss_enter, for the call that returns to `caller`. It begins no visit if the call's own probe
 * has just begun one. */
OSS_API oss_guard oss_mpi_enter(const char *kind, const char *name, const void *caller,
                                oss_guard *guard);

/* The id of the MPI call that the thread is in, as a number; 0 if it has no region. */
OSS_API uint64_t oss_mpi_region(void);

OSS_API void oss_mpi_trace(oss_mpi_kind kind, const oss_mpi_event *event);

#endif
