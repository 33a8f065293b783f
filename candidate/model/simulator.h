/* A simulator of set-associative, write-back, write-allocate caches that evict the least recently
 * used line. It runs a nest's own addresses. */
#ifndef OSS_CANDIDATE_SIMULATOR_H
#define OSS_CANDIDATE_SIMULATOR_H

#include "candidate/model/layers.h"
#include "candidate/model/machine.h"

/* Whether every address can be computed, and layer conditions would still misjudge the nest: a
 * subscript is not linear, or a stride sends many lines to the same set. */
bool simulator_is_needed(const Host *host, const Counts *counts, const Layers *layers);

/* Simulates up to `budget` accesses, with `capacities` in place of the caches' sizes. For each
 * cache that filled up in that time, or saw the whole nest, `bytes` gets what it loads and evicts
 * for each innermost iteration; the others get NAN. All do if an address depends on data. */
void simulator_run(const Host *host, const Counts *counts, const double *capacities, double budget,
                   double *bytes);

#endif
