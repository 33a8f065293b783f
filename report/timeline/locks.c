/* Finds who held a window's lock while another rank wanted it.
 *
 * MPI may take a lock in MPI_Win_lock, or put that off until an access, a flush or the unlock. So
 * any call of an epoch has waited if a conflicting epoch of another rank ended during it. */
#include "report/timeline/timeline.h"

#include <math.h>

typedef struct {
    const MpiStep *lock, *unlock;
} Epoch;

/* A call in an epoch. */
typedef struct {
    MpiStep *step;
    const MpiStep *lock;
} Access;

static int by_window_and_time(gconstpointer a, gconstpointer b) {
    const MpiStep *left = *(MpiStep *const *)a, *right = *(MpiStep *const *)b;
    if (left->event.context != right->event.context)
        return COMPARE(left->event.context, right->event.context);
    return step_rank(left) != step_rank(right) ? COMPARE(step_rank(left), step_rank(right))
                                               : COMPARE(left->leave, right->leave);
}

static int by_release(gconstpointer a, gconstpointer b) {
    return COMPARE(((const Epoch *)a)->unlock->enter, ((const Epoch *)b)->unlock->enter);
}

/* The steps are those of one window, rank by rank. */
static void find_epochs(MpiStep **steps, unsigned count, GArray *epochs, GArray *accesses) {
    g_autoptr(GHashTable) locks = g_hash_table_new(NULL, NULL); /* one rank's, by target */
    for (unsigned i = 0; i < count; i++) {
        MpiStep *step = steps[i];
        gpointer target = GINT_TO_POINTER(step->event.peer);
        if (i && step_rank(step) != step_rank(steps[i - 1]))
            g_hash_table_remove_all(locks);
        if (step->kind == OSS_MPI_LOCK)
            g_hash_table_insert(locks, target, step);
        Access access = {step, g_hash_table_lookup(locks, target)};
        if (!access.lock)
            access.lock = g_hash_table_lookup(locks, GINT_TO_POINTER(OSS_NO_RANK));
        if (!access.lock)
            continue;
        g_array_append_val(accesses, access);
        if (step->kind == OSS_MPI_UNLOCK) {
            g_array_append_val(epochs, ((Epoch){access.lock, step}));
            g_hash_table_remove(locks, target);
        }
    }
}

static bool conflicts(const Access *access, const Epoch *other) {
    int own = access->step->event.peer, target = other->lock->event.peer;
    return step_rank(other->lock) != step_rank(access->step) &&
           (own == target || own == OSS_NO_RANK || target == OSS_NO_RANK) &&
           (access->lock->event.tag || other->lock->event.tag);
}

/* The holder's unlock may return after the lock has passed on. An unlock that began earlier and
 * ends later is one that is itself waiting. */
static bool ends_during(const Epoch *other, const MpiStep *step) {
    return other->unlock->leave > step->enter &&
           (other->unlock->leave <= step->leave ||
            (other->unlock->enter > step->enter && step->kind != OSS_MPI_UNLOCK) ||
            other->unlock->enter - step->enter > step->leave - other->unlock->enter);
}

static guint first_released_from(const GArray *epochs, double time) {
    guint low = 0, high = epochs->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(epochs, Epoch, middle).unlock->enter < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of several holders in a row, the one that held it longest is named. `released_by[i]` is when the
 * last of the first i + 1 epochs ended. */
static void find_holder(const Access *access, const GArray *epochs, const double *released_by) {
    MpiStep *step = access->step;
    double longest = -INFINITY;
    for (guint i = first_released_from(epochs, step->leave);
         i > 0 && released_by[i - 1] > step->enter; i--) {
        const Epoch *other = &g_array_index(epochs, Epoch, i - 1);
        if (!conflicts(access, other) || !ends_during(other, step))
            continue;
        double held = other->unlock->enter - fmax(other->lock->leave, step->enter);
        step->until = fmax(step->until, other->unlock->leave);
        if (held > longest) {
            longest = held;
            step->cause = other->lock;
        }
    }
}

static void find_holders(MpiStep **steps, unsigned count) {
    g_autoptr(GArray) epochs = g_array_new(false, false, sizeof(Epoch));
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(Access));
    find_epochs(steps, count, epochs, accesses);
    g_array_sort(epochs, by_release);
    g_autofree double *released_by = g_new0(double, epochs->len + 1);
    for (guint i = 0; i < epochs->len; i++)
        released_by[i] =
            fmax(i ? released_by[i - 1] : 0, g_array_index(epochs, Epoch, i).unlock->leave);
    for (guint i = 0; i < accesses->len; i++)
        find_holder(&g_array_index(accesses, Access, i), epochs, released_by);
}

void causes_find_lock_holders(Timeline *timeline) {
    const unsigned kinds = 1U << OSS_MPI_LOCK | 1U << OSS_MPI_UNLOCK | 1U << OSS_MPI_FLUSH |
                           1U << OSS_MPI_PUT | 1U << OSS_MPI_GET | 1U << OSS_MPI_ACCUMULATE;
    g_autoptr(GPtrArray) list = steps_sorted(timeline, kinds, by_window_and_time);
    MpiStep **steps = (MpiStep **)list->pdata;
    for (guint first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && steps[end]->event.context == steps[first]->event.context)
            end++;
        find_holders(steps + first, end - first);
    }
}
