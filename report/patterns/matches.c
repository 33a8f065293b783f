/* Rounds with the same routes have one form, which is examined once. A round may hold several
 * patterns, one after another, so its lines are put in groups, and the longest run of groups that
 * follows a pattern is taken first. */
#include "report/patterns/examine.h"
#include "report/patterns/graph.h"

#include "report/job.h"

#include <math.h>

enum {
    MOST_GROUPS = 24, /* of a round with more, only the whole and single groups are tried */
    UNEVEN_FORMS = 3, /* a line whose rounds take so many forms has no regular ones */
    MOST_SAMPLED = 2000,
    BASE_WORK = 10000000,
    WORK_FOR_MESSAGE = 1,
    MOST_MATCHES = 8, /* of a line, past which it is irregular */
    RARITY = 20 /* a match with less than one in so many of such a line's messages is chance */
};

typedef struct {
    uint64_t forms[UNEVEN_FORMS],
        form; /* that its rounds have had, and that of the round at hand */
    unsigned form_count;
    bool is_uneven;
    uint32_t group; /* in the round at hand */
    uint64_t messages, unmatched, exact_matches;
    Match *leftover; /* for what follows no pattern */
} Site;

typedef struct {
    uint64_t signature;
    guint round, messages; /* the first */
    uint64_t repeats;
    GHashTable *matches; /* by Site */
} Form;

typedef struct {
    Rounds rounds;
    Examiner examiner;
    Site *sites;
    GHashTable *forms, *examined; /* by signature; the second has a Match, or NULL */
    GHashTable *sizes;            /* the messages of each Match */
    GHashTable *families;         /* the first exact Match with some description, lines and ranks */
    Matches *out;
    Match *uneven;
    uint64_t stamp;
} Matcher;

static void form_free(gpointer form) {
    g_hash_table_unref(((Form *)form)->matches);
    g_free(form);
}

static Site *site_of(const Matcher *m, const Message *message) {
    return &m->sites[message->route->site];
}

static Message *round_start(const Matcher *m, guint round) {
    return (Message *)m->rounds.messages->data + g_array_index(m->rounds.starts, guint, round);
}

/* A loop in which `message` is each of a round's. */
#define EACH_MESSAGE(m, round)                                                                     \
    for (const Message *message = round_start(m, round); message < round_start(m, (round) + 1);    \
         message++)

/* A route's share in a signature, the first time that it is seen since the stamp has changed. */
static uint64_t share_of(const Matcher *m, const Message *message) {
    const bool is_new = message->route->stamp != m->stamp;
    message->route->stamp = m->stamp;
    return is_new ? message->route->hash : 0;
}

static Match *kept(Matcher *m, Match *match) {
    if (match)
        g_ptr_array_add(m->out->list, match);
    return match;
}

static void count_site_forms(Matcher *m) {
    for (guint round = 0; round + 1 < m->rounds.starts->len; round++) {
        m->stamp++;
        EACH_MESSAGE(m, round)
            site_of(m, message)->form += share_of(m, message);
        EACH_MESSAGE(m, round) {
            Site *site = site_of(m, message);
            if (site->form && !site->is_uneven && site->form != site->forms[0] &&
                site->form != site->forms[1])
                site->forms[site->form_count++] = site->form;
            site->is_uneven = site->form_count == UNEVEN_FORMS;
            site->form = 0;
        }
    }
}

/* A master's first and last messages have lines of their own, but the workers take them with the
 * others. */
static void find_uneven(Matcher *m) {
    const Message *all = (const Message *)m->rounds.messages->data,
                  *end = all + m->rounds.messages->len;
    g_autoptr(GHashTable) receivers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    count_site_forms(m);
    for (const Message *message = all; message < end; message++)
        if (site_of(m, message)->is_uneven && message->receive)
            g_hash_table_add(receivers, (gpointer)message->receive->call);
    for (const Message *message = all; g_hash_table_size(receivers) && message < end; message++)
        site_of(m, message)->is_uneven |=
            message->receive && g_hash_table_contains(receivers, message->receive->call);
    m->stamp++;
    for (const Message *message = all; message < end; message++)
        if (site_of(m, message)->is_uneven && share_of(m, message))
            g_ptr_array_add(messages, (gpointer)message);
    m->uneven = messages->len ? kept(m, examine_uneven(&m->examiner, messages)) : NULL;
    for (guint s = 0; s < m->rounds.sites->len; s++)
        m->sites[s].is_uneven &= m->uneven != NULL;
}

static Form *form_of(Matcher *m, guint round) {
    Form wanted = {.round = round};
    m->stamp++;
    EACH_MESSAGE(m, round) {
        wanted.signature += site_of(m, message)->is_uneven ? 0 : share_of(m, message);
        wanted.messages++;
    }
    Form *form = g_hash_table_lookup(m->forms, &wanted);
    if (!form) {
        wanted.matches = g_hash_table_new(NULL, NULL);
        g_hash_table_add(m->forms, form = g_memdup2(&wanted, sizeof wanted));
    }
    return form;
}

/* The messages of lines that share phases. */
typedef struct {
    GPtrArray *messages;
    double start;
    uint64_t signature;
    uint64_t pairs; /* the same for groups with the same senders and receivers */
} Group;

static void group_clear(gpointer group) {
    g_ptr_array_unref(((Group *)group)->messages);
}

static int by_start(gconstpointer a, gconstpointer b) {
    return COMPARE(((const Group *)a)->start, ((const Group *)b)->start);
}

static uint32_t root_of(const Matcher *m, uint32_t site) {
    while (m->sites[site].group != site)
        site = m->sites[site].group;
    return site;
}

static gpointer pair_of(const Message *message) {
    return GSIZE_TO_POINTER(
        hash_mix((uint64_t)message->route->from << 32 | (uint32_t)message->route->to));
}

static GArray *groups_of(Matcher *m, guint round) {
    GArray *groups = g_array_new(false, false, sizeof(Group));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL),
                          pairs = g_hash_table_new(NULL, NULL);
    g_array_set_clear_func(groups, group_clear);
    EACH_MESSAGE(m, round)
        site_of(m, message)->group = message->route->site;
    EACH_MESSAGE(m, round)
        if (message > round_start(m, round) && message[-1].phase == message->phase)
            m->sites[root_of(m, message->route->site)].group = root_of(m, message[-1].route->site);
    m->stamp++;
    EACH_MESSAGE(m, round) {
        gpointer root = GUINT_TO_POINTER(root_of(m, message->route->site));
        if (site_of(m, message)->is_uneven)
            continue;
        if (!g_hash_table_contains(numbers, root)) {
            g_hash_table_insert(numbers, root, GUINT_TO_POINTER(groups->len));
            g_array_append_vals(groups, &(Group){g_ptr_array_new(), .start = INFINITY}, 1);
        }
        Group *group =
            &g_array_index(groups, Group, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, root)));
        g_ptr_array_add(group->messages, (gpointer)message);
        group->start = fmin(group->start, message->send->enter);
        group->signature += share_of(m, message);
        if (g_hash_table_add(pairs, GSIZE_TO_POINTER(GPOINTER_TO_SIZE(pair_of(message)) +
                                                     GPOINTER_TO_SIZE(root))))
            group->pairs += GPOINTER_TO_SIZE(pair_of(message));
    }
    g_array_sort(groups, by_start);
    return groups;
}

/* NULL if one group repeats only some pairs of another, which makes them two patterns. Two
 * of one size may be the two directions of a grid with a periodic side of 2. */
static GPtrArray *messages_of(const Group *groups, guint count) {
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    for (const Group *group = groups; group < groups + count; group++)
        for (guint i = 0; i < group->messages->len; i++) {
            const Group *owner = g_hash_table_lookup(owners, pair_of(group->messages->pdata[i]));
            if (owner && owner->pairs != group->pairs &&
                owner->messages->len != group->messages->len)
                return NULL;
            g_hash_table_insert(owners, pair_of(group->messages->pdata[i]), (gpointer)group);
            g_ptr_array_add(messages, group->messages->pdata[i]);
        }
    return g_steal_pointer(&messages);
}

/* A fan-out from each rank in turn is one match, and so is a sweep from each corner. */
static Match *first_of_family(Matcher *m, Match *match, const GPtrArray *messages) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t family = hash_mix(g_str_hash(match->description)) + GPOINTER_TO_SIZE(match->pattern);
    for (guint i = 0; i < messages->len; i++) {
        const Route *route = ((const Message *)messages->pdata[i])->route;
        const uint64_t members[] = {hash_mix(route->from), hash_mix(route->to),
                                    hash_mix(~(uint64_t)route->site)};
        for (size_t k = 0; k < G_N_ELEMENTS(members); k++)
            family += g_hash_table_add(seen, GSIZE_TO_POINTER(members[k])) ? members[k] : 0;
    }
    if (!g_hash_table_contains(m->families, GSIZE_TO_POINTER(family)))
        g_hash_table_insert(m->families, GSIZE_TO_POINTER(family), match);
    return g_hash_table_lookup(m->families, GSIZE_TO_POINTER(family));
}

static Match *match_groups(Matcher *m, const Form *form, const Group *groups, guint count) {
    uint64_t signature = 0;
    gpointer match = NULL;
    for (guint g = 0; g < count; g++)
        signature += groups[g].signature;
    if (g_hash_table_lookup_extended(m->examined, GSIZE_TO_POINTER(signature), NULL, &match) ||
        m->examiner.work <= 0)
        return match;
    g_autoptr(GPtrArray) messages = messages_of(groups, count);
    match = messages ? kept(m, examine(&m->examiner, messages, form->repeats)) : NULL;
    if (match && !((const Match *)match)->differences->len)
        match = first_of_family(m, match, messages);
    g_hash_table_insert(m->examined, GSIZE_TO_POINTER(signature), match);
    return match;
}

static void segment(Matcher *m, Form *form, const Group *groups, guint count) {
    for (guint length = count; length; length = count > MOST_GROUPS && length > 1 ? 1 : length - 1)
        for (guint first = 0; first + length <= count; first++) {
            Match *match = match_groups(m, form, groups + first, length);
            for (const Group *group = groups + first; match && group < groups + first + length;
                 group++)
                for (guint i = 0; i < group->messages->len; i++)
                    g_hash_table_insert(form->matches, site_of(m, group->messages->pdata[i]),
                                        match);
            if (match && length > 1) {
                segment(m, form, groups, first);
                segment(m, form, groups + first + length, count - first - length);
                return;
            }
        }
}

static int by_falling_repeats(gconstpointer a, gconstpointer b) {
    const Form *left = a, *right = b;
    return left->repeats != right->repeats     ? COMPARE(right->repeats, left->repeats)
           : left->messages != right->messages ? COMPARE(right->messages, left->messages)
                                               : COMPARE(left->round, right->round);
}

static Match *found_for(const Matcher *m, const Form *form, const Message *message) {
    const Site *site = site_of(m, message);
    return site->is_uneven ? m->uneven : g_hash_table_lookup(form->matches, site);
}

/* Each round is taken to be as large as the first of its form. */
static void weigh(Matcher *m, const Form *form) {
    EACH_MESSAGE(m, form->round) {
        Site *site = site_of(m, message);
        Match *match = found_for(m, form, message);
        const gsize before = GPOINTER_TO_SIZE(g_hash_table_lookup(m->sizes, match));
        site->messages += form->repeats;
        site->unmatched += match ? 0 : form->repeats;
        site->exact_matches += match && !before && !match->differences->len;
        g_hash_table_insert(m->sizes, match, GSIZE_TO_POINTER(before + form->repeats));
    }
}

static bool is_irregular(const Site *site) {
    return 2 * site->unmatched > site->messages || site->exact_matches > MOST_MATCHES;
}

static Match *match_for(Matcher *m, const Form *form, const Message *message) {
    Site *site = site_of(m, message);
    Match *match = found_for(m, form, message);
    if (match && is_irregular(site) &&
        RARITY * GPOINTER_TO_SIZE(g_hash_table_lookup(m->sizes, match)) < site->messages)
        match = NULL;
    if (!match && !site->leftover)
        site->leftover = kept(m, match_new(NULL, g_strdup("no pattern")));
    return match ? match : site->leftover;
}

/* A call that completes several receives has a step for each, and its time counts once. */
static double seconds_in(const Timeline *timeline, const MpiStep *step) {
    const bool has_previous =
        step > (const MpiStep *)timeline->steps->data && step[-1].thread == step->thread;
    return fmax(0, step->leave - (has_previous ? fmax(step->enter, step[-1].leave) : step->enter));
}

static void add_call(Match *match, const RunRegion *call) {
    if (call && !g_ptr_array_find(match->calls, call, NULL))
        g_ptr_array_add(match->calls, (gpointer)call);
}

static void add_message(Match *match, const Timeline *timeline, const Message *message,
                        bool is_uneven) {
    const MpiStep *send = message->send, *receive = message->receive;
    match->repeats += match->last_round != message->round && !(is_uneven && match->repeats);
    match->last_round = message->round;
    match->messages++;
    match->bytes += send->event.sent_bytes;
    match->seconds += seconds_in(timeline, send) + (receive ? seconds_in(timeline, receive) : 0);
    match->start = fmin(match->start, send->enter);
    add_call(match, send->call);
    add_call(match, receive ? receive->call : NULL);
    if (match->repeats > 1 || match->sample->len == MOST_SAMPLED)
        return;
    MatchMessage sample = {message->route->from,           message->route->to, send->enter,
                           receive ? receive->leave : NAN, send->call,         MESSAGE_FITS};
    for (guint d = 0; d < match->differences->len; d++) {
        const MatchMessage *difference = &g_array_index(match->differences, MatchMessage, d);
        sample.fit = difference->from == sample.from && difference->to == sample.to
                         ? difference->fit
                         : sample.fit;
    }
    g_array_append_val(match->sample, sample);
}

/* What follows no pattern has the ranks of its line's routes. */
static void count_leftover_ranks(Matcher *m) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTableIter iterator;
    gpointer key;
    for (g_hash_table_iter_init(&iterator, m->rounds.routes);
         g_hash_table_iter_next(&iterator, &key, NULL);) {
        const Route *route = key;
        Match *match = m->sites[route->site].leftover;
        for (int end = 0; match && end < 2; end++)
            match->ranks +=
                g_hash_table_add(seen, GSIZE_TO_POINTER(hash_mix(route->site) +
                                                        (uint32_t)(end ? route->to : route->from)));
    }
}

static int by_place(gconstpointer a, gconstpointer b) {
    const RunRegion *left = *(RunRegion *const *)a, *right = *(RunRegion *const *)b;
    return left->path != right->path ? strcmp(left->path, right->path)
                                     : COMPARE(left->line, right->line);
}

static int by_first_start(gconstpointer a, gconstpointer b) {
    return COMPARE((*(Match *const *)a)->start, (*(Match *const *)b)->start);
}

Matches *matches_find(const Timeline *timeline, const GPtrArray *patterns) {
    Matches *out = g_new(Matches, 1);
    *out = (Matches){g_ptr_array_new_with_free_func(match_free), NULL};
    g_auto(Rounds) rounds = rounds_make(timeline);
    const guint round_count = rounds.starts->len - 1;
    g_autofree Site *sites = g_new0(Site, rounds.sites->len + 1);
    g_autofree Form **round_forms = g_new(Form *, round_count + 1);
    g_autoptr(GHashTable)
        forms = g_hash_table_new_full(g_int64_hash, g_int64_equal, form_free, NULL),
        examined = g_hash_table_new(NULL, NULL), sizes = g_hash_table_new(NULL, NULL),
        families = g_hash_table_new(NULL, NULL);
    const RunJob *job = timeline->run->job;
    Matcher m = {rounds,
                 examiner_make(patterns, job ? (int)run_rank_count(job) : 0,
                               BASE_WORK + WORK_FOR_MESSAGE * (int64_t)rounds.messages->len),
                 sites,
                 forms,
                 examined,
                 sizes,
                 families,
                 out,
                 NULL,
                 0};
    find_uneven(&m);
    for (guint round = 0; round < round_count; round++)
        (round_forms[round] = form_of(&m, round))->repeats++;
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(forms), by_falling_repeats);
    for (const GList *form = sorted; form; form = form->next) {
        g_autoptr(GArray) groups = groups_of(&m, ((const Form *)form->data)->round);
        segment(&m, form->data, (const Group *)groups->data, groups->len);
        weigh(&m, form->data);
    }
    out->costliest = m.examiner.work <= 0 ? examiner_costliest(&m.examiner) : NULL;
    examiner_clear(&m.examiner);
    for (guint round = 0; round < round_count; round++)
        EACH_MESSAGE(&m, round)
            add_message(match_for(&m, round_forms[round], message), timeline, message,
                        site_of(&m, message)->is_uneven);
    count_leftover_ranks(&m);
    for (guint i = out->list->len; i-- > 0;) {
        Match *match = out->list->pdata[i];
        match->seconds /= match->ranks;
        g_ptr_array_sort(match->calls, by_place);
        if (!match->messages)
            g_ptr_array_remove_index_fast(out->list, i);
    }
    g_ptr_array_sort(out->list, by_first_start);
    return out;
}

void matches_free(Matches *matches) {
    if (matches)
        g_ptr_array_unref(matches->list);
    g_free(matches);
}

char *match_remark(const Match *match) {
    GString *text = g_string_new(NULL);
    for (guint d = 0; d < match->differences->len; d++) {
        const MatchMessage *difference = &g_array_index(match->differences, MatchMessage, d);
        g_string_append_printf(text, "The message from rank %d to rank %d", difference->from,
                               difference->to);
        if (difference->call && difference->call->line) {
            g_autofree char *file = g_path_get_basename(difference->call->path);
            g_string_append_printf(text, ", at %s:%u,", file, difference->call->line);
        }
        g_string_append_printf(text, " is %s. ",
                               difference->fit == MESSAGE_MISSING ? "missing" : "extra");
    }
    if (match->pattern && match->pattern->replacement && !match->differences->len)
        g_string_append_printf(text, "One call can replace it: %s. ", match->pattern->replacement);
    if (match->others->len)
        g_string_append_printf(text, "It also fits %s.", match->others->str);
    return g_strchomp(g_string_free(text, false));
}
