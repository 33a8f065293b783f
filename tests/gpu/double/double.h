/* A stand-in for the CUDA driver, its runtime, and those CUPTI calls that need a driver. It is
 * written from CUPTI's headers, and ends the program with status 99 if a rule of theirs is broken.
 * The calls that need no driver, such as cuptiActivityGetNextRecord, are left to the real library.
 *
 * Kernels compute nothing. Work takes simulated time on its stream, and the host really waits for
 * it.
 *
 *   DOUBLE_FAIL=FUNCTION:CODE   that CUPTI call returns this result
 *   DOUBLE_RECORDS=N            a buffer holds N records, and a flush gives the newest buffer first
 *   DOUBLE_FATAL=N              the Nth call ends in a fatal error, after which CUPTI is gone
 *   DOUBLE_SAMPLES=full|late    the hardware's buffer is full once; or all come as sampling ends
 *   DOUBLE_CHIP=NAME            the chip whose counters the real CUPTI is asked for
 *   DOUBLE_CUBIN=FILE           the module that is loaded, and whose kernel is sampled */
#ifndef OSS_TESTS_DOUBLE_H
#define OSS_TESTS_DOUBLE_H

#include <cupti.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* cupti.c */

/* Starts the driver, which loads CUDA_INJECTION64_PATH, unless it has started. */
void double_start(void);

/* On the clock that CUPTI stamps records with. */
uint64_t double_now(void);

/* Keeps flushes and other threads from the buffers. */
void double_lock(void);
void double_unlock(void);

/* With the lock held: zeroed room for a record, which must be filled before the next is asked for.
 * The records of calls go to a buffer of the calling thread's own, as in CUDA 13. Never NULL: a
 * record that is not enabled, or is dropped, goes nowhere. */
void *double_record(CUpti_ActivityKind kind);

size_t double_record_bytes(CUpti_ActivityKind kind);

/* The last record has its times at `times`, and is incomplete until the second has passed. */
void double_complete_later(uint64_t *times);

void double_require(bool is_met, const char *rule);

/* What a CUPTI function is to return before it does anything. */
CUptiResult double_admit(const char *function);
#define ADMIT()                                                                                    \
    do {                                                                                           \
        CUptiResult refusal = double_admit(__func__);                                              \
        if (refusal)                                                                               \
            return refusal;                                                                        \
    } while (0)

void double_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

/* The records of a call that is ending: its external id, and then its own. */
void double_record_call(CUpti_ActivityKind kind, CUpti_CallbackId id, uint32_t correlation,
                        uint64_t start_ns);

/* profiler.c. Returns how often the kernel runs. */
unsigned double_profile_kernel(const char *name, uint64_t threads, uint64_t ns);
void double_load_module(CUcontext context);
void double_require_profilers_ended(void);

#ifdef __cplusplus
}
#endif

#endif
