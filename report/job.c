/* Adds each rank's process to the job as its file is merged. */
#include "report/job.h"

#include "report/run_merge.h"

#include <math.h>

/* One process in one region. The times and visits are the largest of any of its threads. */
typedef struct {
    double seconds, mpi_seconds;
    uint64_t visits;
    GArray *products;
} Part;

struct RankTally {
    RunRank *rank;
    double mpi_seconds;
    GHashTable *parts; /* by RunRegion */
};

static void rank_free(gpointer data) {
    run_times_clear(&((RunRank *)data)->times);
    g_free(data);
}

static void part_free(gpointer data) {
    g_clear_pointer(&((Part *)data)->products, g_array_unref);
    g_free(data);
}

void run_job_free(RunJob *job) {
    if (!job)
        return;
    g_ptr_array_unref(job->ranks);
    g_array_unref(job->links);
    g_array_unref(job->checks);
    g_hash_table_unref(job->calls);
    g_hash_table_unref(job->by_number);
    g_free(job);
}

void run_region_ranks_free(RunRegionRanks *ranks) {
    if (!ranks)
        return;
    g_array_unref(ranks->seconds);
    g_clear_pointer(&ranks->slowest_products, g_array_unref);
    g_free(ranks);
}

static RunRank *rank_of(Run *run, const oss_file_header *header) {
    if (!run->job) {
        run->job = g_new(RunJob, 1);
        *run->job = (RunJob){g_ptr_array_new_with_free_func(rank_free),
                             g_array_new(false, false, sizeof(RunLink)),
                             0,
                             g_array_new(false, false, sizeof(oss_check_record)),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             g_hash_table_new(NULL, NULL)};
    }
    RunJob *job = run->job;
    RunRank *rank = g_hash_table_lookup(job->by_number, GINT_TO_POINTER(header->rank));
    if (rank)
        return rank;
    rank = g_new(RunRank, 1);
    *rank = (RunRank){.rank = header->rank,
                      .host = g_string_chunk_insert_const(run->strings, header->host),
                      .has_exited = true,
                      .column = job->ranks->len};
    g_ptr_array_add(job->ranks, rank);
    g_hash_table_insert(job->by_number, GINT_TO_POINTER(rank->rank), rank);
    return rank;
}

static void add_links(RunJob *job, int rank, const oss_peer_record *peer) {
    RunLink out = {
        rank, peer->rank, peer->sends.count, peer->sends.bytes, peer->puts.count, peer->puts.bytes};
    RunLink in = {peer->rank, rank, 0, 0, peer->gets.count, peer->gets.bytes};
    if (out.messages || out.accesses)
        g_array_append_val(job->links, out);
    if (in.accesses)
        g_array_append_val(job->links, in);
}

/* A rank's helpers inherit its number, and live beside it. */
RankTally *rank_tally_new(Run *run, const ProcessFile *file) {
    const oss_file_header *header = file->header;
    if (header->rank < 0 || (!file->mpi && (header->forked || !g_hash_table_size(file->regions))))
        return NULL;
    RunRank *rank = rank_of(run, header);
    rank->seconds += (double)(file->end_ticks - header->start.ticks) * file->tick_seconds;
    rank->has_exited &= header->exited != 0;
    if (file->mpi)
        run->job->size = MAX(run->job->size, file->mpi->size);
    for (guint i = 0; i < file->peers->len; i++)
        add_links(run->job, rank->rank, file->peers->pdata[i]);
    for (guint i = 0; i < file->checks->len; i++)
        g_array_append_vals(run->job->checks, file->checks->pdata[i], 1);
    RankTally *tally = g_new(RankTally, 1);
    *tally = (RankTally){rank, 0, g_hash_table_new_full(NULL, NULL, NULL, part_free)};
    return tally;
}

static Part *part_of(RankTally *tally, RunRegion *region) {
    Part *part = g_hash_table_lookup(tally->parts, region);
    if (!part) {
        part = g_new0(Part, 1);
        g_hash_table_insert(tally->parts, region, part);
    }
    return part;
}

void rank_tally_thread(RankTally *tally, RunRegion *region, const RunTimes *times) {
    if (tally && !region) {
        run_times_add_thread(&tally->rank->times, times);
        tally->mpi_seconds = fmax(tally->mpi_seconds, times->mpi_seconds);
    } else if (tally && times->threads) {
        Part *part = part_of(tally, region);
        part->seconds = fmax(part->seconds, times->total_seconds);
        part->mpi_seconds = fmax(part->mpi_seconds, times->mpi_seconds);
        part->visits = MAX(part->visits, times->visits);
    }
}

GArray *rank_tally_products(RankTally *tally, RunRegion *region) {
    Part *part = part_of(tally, region);
    if (!part->products)
        part->products = g_array_new(false, false, sizeof(RunProduct));
    return part->products;
}

static double weight_of(const Part *part) {
    if (part->visits)
        return part->seconds - part->mpi_seconds;
    double sum = 0;
    for (guint i = 0; part->products && i < part->products->len; i++)
        sum += g_array_index(part->products, RunProduct, i).sum;
    return sum;
}

static void add_part(RunRegion *region, const RunRank *rank, Part *part) {
    if (!region->ranks) {
        region->ranks = g_new(RunRegionRanks, 1);
        *region->ranks = (RunRegionRanks){.seconds = g_array_new(false, true, sizeof(double)),
                                          .slowest_weight = -1};
    }
    RunRegionRanks *ranks = region->ranks;
    if (ranks->seconds->len <= rank->column) {
        g_array_set_size(ranks->seconds, rank->column + 1);
        ranks->entered += part->visits > 0;
    }
    g_array_index(ranks->seconds, double, rank->column) +=
        oss_kind_is_mpi(region->kind) ? part->seconds : fmax(0, part->seconds - part->mpi_seconds);
    double weight = weight_of(part);
    if (weight > ranks->slowest_weight) {
        g_clear_pointer(&ranks->slowest_products, g_array_unref);
        ranks->slowest_products = g_steal_pointer(&part->products);
        ranks->slowest_visits = part->visits;
        ranks->slowest_weight = weight;
    }
}

void rank_tally_finish(RankTally *tally) {
    if (!tally)
        return;
    tally->rank->mpi_seconds += tally->mpi_seconds;
    GHashTableIter iterator;
    gpointer region, part;
    g_hash_table_iter_init(&iterator, tally->parts);
    while (g_hash_table_iter_next(&iterator, &region, &part))
        add_part(region, tally->rank, part);
    g_hash_table_unref(tally->parts);
    g_free(tally);
}

static int by_rank(gconstpointer a, gconstpointer b) {
    return COMPARE((*(RunRank *const *)a)->rank, (*(RunRank *const *)b)->rank);
}

static int by_ends(gconstpointer a, gconstpointer b) {
    const RunLink *left = a, *right = b;
    return left->from != right->from ? COMPARE(left->from, right->from)
                                     : COMPARE(left->to, right->to);
}

static void merge_links(GArray *list) {
    g_array_sort(list, by_ends);
    RunLink *links = (RunLink *)list->data;
    guint count = 0;
    for (guint i = 0; i < list->len; i++) {
        if (!count || by_ends(&links[count - 1], &links[i]) != 0) {
            links[count++] = links[i];
            continue;
        }
        links[count - 1].messages += links[i].messages;
        links[count - 1].message_bytes += links[i].message_bytes;
        links[count - 1].accesses += links[i].accesses;
        links[count - 1].access_bytes += links[i].access_bytes;
    }
    g_array_set_size(list, count);
}

void run_job_finish(Run *run) {
    if (!run->job)
        return;
    g_ptr_array_sort(run->job->ranks, by_rank);
    merge_links(run->job->links);
    for (guint i = 0; i < run->regions->len; i++) {
        RunRegion *region = run->regions->pdata[i];
        if (region->ranks && region->ranks->slowest_visits && run->runs == 1)
            region->times.wall_visits = region->ranks->slowest_visits;
    }
}

double run_rank_seconds(const RunRegion *region, const RunRank *rank) {
    if (!region)
        return fmax(0, rank->seconds - rank->mpi_seconds);
    const GArray *seconds = region->ranks ? region->ranks->seconds : NULL;
    return seconds && rank->column < seconds->len ? g_array_index(seconds, double, rank->column)
                                                  : 0;
}

RunSpread run_spread(const RunJob *job, const RunRegion *region) {
    RunSpread spread = {.min_seconds = INFINITY, .slowest = job->ranks->pdata[0]};
    for (guint i = 0; i < job->ranks->len; i++) {
        double seconds = run_rank_seconds(region, job->ranks->pdata[i]);
        spread.min_seconds = fmin(spread.min_seconds, seconds);
        spread.mean_seconds += seconds / job->ranks->len;
        if (seconds > spread.max_seconds) {
            spread.max_seconds = seconds;
            spread.slowest = job->ranks->pdata[i];
        }
    }
    return spread;
}

unsigned run_rank_count(const RunJob *job) {
    const RunRank *last = job->ranks->pdata[job->ranks->len - 1];
    return MAX((unsigned)job->size, (unsigned)last->rank + 1);
}

double run_mpi_count(const Run *run, const RunTimes *times, const char *counter) {
    double value = 0;
    for (guint i = 0; i < run->counters->len; i++)
        if (strcmp(g_array_index(run->counters, RunCounter, i).name, counter) == 0 &&
            run_counter(times, i, &value))
            return value;
    return run->job && run->job->size ? 0 : NAN;
}
