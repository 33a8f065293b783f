/* Copies a run's ranks, traffic and waits into the annotation model. */
#include "report/annotations/mpi.h"

#include "report/job.h"
#include "report/patterns/matches.h"
#include "report/words.h"

enum { MOST_BLOCKS = 64, MOST_WAITS = 1000, MOST_MATCHES = 40 };

char *mpi_summary(const Run *run) {
    const RunJob *job = run->job;
    double seconds = 0, mpi_seconds = 0;
    for (guint i = 0; i < job->ranks->len; i++) {
        const RunRank *rank = job->ranks->pdata[i];
        seconds += rank->seconds;
        mpi_seconds += rank->mpi_seconds;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u rank%s spent %s of the time in MPI.", job->ranks->len,
                    job->ranks->len == 1 ? "" : "s", words_share(mpi_seconds / seconds).text);
    RunSpread spread = run_spread(job, NULL);
    g_autofree char *host = words_visible(spread.slowest->host, false);
    if (job->ranks->len > 1)
        g_string_append_printf(text,
                               " The slowest is rank %d, on %s: it takes %s outside MPI, and the "
                               "mean is %s.",
                               spread.slowest->rank, host, words_seconds(spread.max_seconds).text,
                               words_seconds(spread.mean_seconds).text);
    return g_string_free(text, false);
}

static void add_ranks(Annotations *model, AnnotationMpi *mpi, const RunJob *job) {
    AnnotationMpiRank *block = NULL;
    for (guint i = 0; i < job->ranks->len; i++) {
        const RunRank *rank = job->ranks->pdata[i];
        bool is_new = !block || (unsigned)block->rank / mpi->block_size !=
                                    (unsigned)rank->rank / mpi->block_size;
        if (is_new)
            block = annotation_add(model, mpi->ranks, ANNOTATION_MPI_RANK);
        if (is_new || run_rank_seconds(NULL, rank) > block->seconds - block->mpi_seconds)
            *block = (AnnotationMpiRank){rank->rank, rank->seconds, rank->mpi_seconds,
                                         annotation_text(model, rank->host)};
    }
}

static void add_links(Annotations *model, AnnotationMpi *mpi, const RunJob *job) {
    g_autofree AnnotationMpiLink **cells = g_new0(AnnotationMpiLink *, MOST_BLOCKS * MOST_BLOCKS);
    for (guint i = 0; i < job->links->len; i++) {
        const RunLink *link = &g_array_index(job->links, RunLink, i);
        unsigned from = (unsigned)link->from / mpi->block_size;
        unsigned to = (unsigned)link->to / mpi->block_size;
        AnnotationMpiLink **cell = &cells[from * MOST_BLOCKS + to];
        if (!*cell) {
            *cell = annotation_add(model, mpi->links, ANNOTATION_MPI_LINK);
            **cell = (AnnotationMpiLink){from * mpi->block_size, to * mpi->block_size, 0, 0};
        }
        (*cell)->messages += (double)(link->messages + link->accesses);
        (*cell)->bytes += (double)(link->message_bytes + link->access_bytes);
    }
}

static void add_spread(Annotations *model, AnnotationMpi *mpi, const RunJob *job,
                       const RunRegion *region) {
    RunSpread spread = run_spread(job, region);
    *(AnnotationMpiSpread *)annotation_add(model, mpi->spreads, ANNOTATION_MPI_SPREAD) =
        (AnnotationMpiSpread){annotation_text(model, region->kind),
                              annotation_text(model, region->name),
                              annotation_text(model, region->function),
                              annotation_path(model, region->path),
                              region->line,
                              spread.min_seconds,
                              spread.mean_seconds,
                              spread.max_seconds,
                              spread.slowest->rank};
}

AnnotationMpi *mpi_from_run(Annotations *model, const Run *run) {
    const RunJob *job = run->job;
    if (!job)
        return NULL;
    AnnotationMpi *mpi = annotation_new(model, ANNOTATION_MPI);
    g_autofree char *summary = mpi_summary(run);
    mpi->summary = annotation_text(model, summary);
    mpi->rank_count = run_rank_count(job);
    mpi->block_size = (mpi->rank_count + MOST_BLOCKS - 1) / MOST_BLOCKS;
    mpi->slowest_rank = run_spread(job, NULL).slowest->rank;
    add_ranks(model, mpi, job);
    add_links(model, mpi, job);
    for (guint i = 0; i < run->regions->len; i++) {
        const RunRegion *region = run->regions->pdata[i];
        if (region->ranks && region->times.time_known)
            add_spread(model, mpi, job, region);
    }
    return mpi;
}

void mpi_add_waits(Annotations *model, AnnotationMpi *mpi, const GArray *waits) {
    for (guint i = 0; i < waits->len && i < MOST_WAITS; i++) {
        const WaitState *from = &g_array_index(waits, WaitState, i);
        AnnotationMpiWait *wait = annotation_add(model, mpi->waits, ANNOTATION_MPI_WAIT);
        *wait = (AnnotationMpiWait){.kind = wait_kind_name(from->kind),
                                    .name = annotation_text(model, from->call->name),
                                    .file = annotation_path(model, from->call->path),
                                    .line = from->call->line,
                                    .rank = from->rank,
                                    .count = (double)from->count,
                                    .seconds = from->seconds,
                                    .cause_rank = from->cause_rank};
        if (from->cause_call) {
            wait->cause_name = annotation_text(model, from->cause_call->name);
            wait->cause_file = annotation_path(model, from->cause_call->path);
            wait->cause_line = from->cause_call->line;
        }
    }
}

static void add_message(Annotations *model, AnnotationMpiPattern *pattern,
                        const MatchMessage *message) {
    static const char *const fits[] = {[MESSAGE_MISSING] = "missing", [MESSAGE_EXTRA] = "extra"};
    *(AnnotationMpiMessage *)annotation_add(model, pattern->messages, ANNOTATION_MPI_MESSAGE) =
        (AnnotationMpiMessage){message->from, message->to, message->sent, message->received,
                               fits[message->fit]};
}

static void add_match(Annotations *model, AnnotationMpi *mpi, const Match *match) {
    AnnotationMpiPattern *pattern = annotation_add(model, mpi->patterns, ANNOTATION_MPI_PATTERN);
    g_autofree char *remark = match_remark(match);
    *pattern =
        (AnnotationMpiPattern){match->pattern ? annotation_text(model, match->pattern->name) : NULL,
                               annotation_text(model, match->description),
                               *remark ? annotation_text(model, remark) : NULL,
                               match->pattern && match->pattern->is_halo,
                               match->differences->len > 0,
                               match->ranks,
                               (double)match->repeats,
                               (double)match->messages,
                               (double)match->bytes,
                               match->seconds,
                               pattern->sites,
                               pattern->messages};
    for (guint c = 0; c < match->calls->len; c++) {
        const RunRegion *call = match->calls->pdata[c];
        *(AnnotationSite *)annotation_add(model, pattern->sites, ANNOTATION_SITE) =
            (AnnotationSite){annotation_path(model, call->path), call->line,
                             .text = annotation_text(model, call->name)};
    }
    for (guint s = 0; s < match->sample->len; s++)
        add_message(model, pattern, &g_array_index(match->sample, MatchMessage, s));
    for (guint d = 0; d < match->differences->len; d++)
        if (g_array_index(match->differences, MatchMessage, d).fit == MESSAGE_MISSING)
            add_message(model, pattern, &g_array_index(match->differences, MatchMessage, d));
}

static int by_falling_time(gconstpointer a, gconstpointer b) {
    const Match *left = *(Match *const *)a, *right = *(Match *const *)b;
    return COMPARE(right->seconds, left->seconds);
}

void mpi_add_matches(Annotations *model, AnnotationMpi *mpi, const Matches *matches) {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_ptr_array_extend(chosen, matches->list, NULL, NULL);
    g_ptr_array_sort(chosen, by_falling_time);
    g_ptr_array_set_size(chosen, (gint)MIN(chosen->len, MOST_MATCHES));
    for (guint m = 0; m < matches->list->len; m++)
        if (g_ptr_array_find(chosen, matches->list->pdata[m], NULL))
            add_match(model, mpi, matches->list->pdata[m]);
}
