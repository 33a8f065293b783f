/* Finds accesses that conflict, and writes findings to the process file at once, since a faulty
 * program may well crash. */
#include "../../offload.h"
#include "private.h"

#include <stdlib.h>

/* Each access is compared with so many that overlap it. More would take quadratic time. */
enum { MOST_OPEN = 64, MOST_FINDINGS = 256 };

static oss_check_record *findings[MOST_FINDINGS];
static size_t finding_count;
static int own_rank;

oss_check_call call_here(void) {
    return (oss_check_call){oss_mpi_region(), own_rank, 0};
}

void finding_add(oss_check_kind kind, oss_check_call operation, oss_check_call other, int target,
                 int64_t offset) {
    for (size_t f = 0; f < finding_count; f++)
        if (findings[f]->kind == kind && findings[f]->operation.region == operation.region &&
            findings[f]->other.region == other.region) {
            findings[f]->count++;
            return;
        }
    const oss_check_record record = {
        .kind = kind, .target = target, .count = 1, .offset = offset, operation, other};
    if (finding_count < MOST_FINDINGS &&
        (findings[finding_count] = oss_offload_record(OSS_RECORD_MPI_CHECK, &record, sizeof record,
                                                      (const char *[]){NULL})))
        finding_count++;
}

void findings_open(int world_rank) {
    own_rank = world_rank;
    finding_add(OSS_CHECK_HELD, (oss_check_call){0}, (oss_check_call){0}, world_rank, 0);
    if (finding_count)
        findings[0]->count = 0;
}

static int by_place_and_time(const void *a, const void *b) {
    const Access *left = a, *right = b;
    if (left->piece.begin != right->piece.begin)
        return left->piece.begin < right->piece.begin ? -1 : 1;
    return (left->begin_ns > right->begin_ns) - (left->begin_ns < right->begin_ns);
}

static bool is_atomic(const Access *access) {
    return access->kind == ACCESS_ATOMIC || access->kind == ACCESS_ATOMIC_READ;
}

/* One origin's accumulates are ordered. Under locks, programs mix operators to build locks of their
 * own. */
static bool conflict(const Access *a, const Access *b, Scope scope) {
    if ((a->kind < ACCESS_WRITE && b->kind < ACCESS_WRITE) ||
        (scope == BETWEEN_ORIGINS && a->call.rank == b->call.rank))
        return false;
    if (is_atomic(a) && is_atomic(b))
        return scope == BETWEEN_ORIGINS && !a->host && a->kind == b->kind && a->op != b->op;
    return scope != BETWEEN_ORIGINS ||
           (a->host == b->host && a->begin_ns <= b->end_ns && b->begin_ns <= a->end_ns);
}

void conflicts_find(Accesses *accesses, Scope scope, int target) {
    const Access *open[MOST_OPEN];
    size_t open_count = 0;
    if (accesses->count > 1)
        qsort(accesses->items, accesses->count, sizeof *accesses->items, by_place_and_time);
    for (size_t a = 0; a < accesses->count; a++) {
        const Access *access = &accesses->items[a], *rival = NULL;
        size_t kept = 0;
        for (size_t o = 0; o < open_count; o++) {
            if (open[o]->piece.end <= access->piece.begin)
                continue;
            rival = conflict(open[o], access, scope) ? open[o] : rival;
            open[kept++] = open[o];
        }
        if (rival) {
            const bool is_first = rival->call.region <= access->call.region;
            finding_add(scope == AMONG_BUFFERS ? OSS_CHECK_BUFFER_SHARED : OSS_CHECK_CONFLICT,
                        (is_first ? rival : access)->call, (is_first ? access : rival)->call,
                        target, scope == AMONG_BUFFERS ? 0 : access->piece.begin);
        }
        if (kept == MOST_OPEN)
            memmove((void *)open, (const void *)(open + 1), --kept * sizeof *open);
        open[kept] = access;
        open_count = kept + 1;
    }
}
