/* TAU profiles: profile.PROCESS.0.THREAD, with a line for each region and for each call path.
 *
 * Time is in microseconds. With counters, each metric has a folder MULTI__NAME of such files. */
#include "report/ossprof/export.h"
#include "report/ossprof/ossprof.h"
#include "report/ossprof/view.h"
#include "report/words.h"

#include <errno.h>
#include <math.h>

enum { METRIC_TIME = -1 };

static const char top_name[] = ".TAU application";

typedef struct {
    const RunNode *node;
    const RunTimes *times; /* NULL if the thread only passed through, to join a team */
    double calls, child_calls, exclusive, inclusive, below;
} Line;

/* One thread's lines for one metric, parents first. */
typedef struct {
    GPtrArray *lines;
    GHashTable *by_node;
} Profile;

/* Names stand between quotes, and an arrow in one would read as a step of a call path. */
static void append_name(GString *out, const RunRegion *region) {
    g_autofree char *label = region_label(region);
    g_autofree char *whole = g_strdup_printf("%s [{%s} {%u,1}-{%u,1}]", label, region->path,
                                             region->line, region->end_line);
    g_autofree char *visible = words_visible(whole, false);
    g_autoptr(GString) name = g_string_new(g_strdelimit(visible, "\"", '\''));
    g_string_replace(name, "=>", "= >", 0);
    g_string_append(out, name->str);
}

static void append_path(GString *out, const RunNode *node) {
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    for (; node->region; node = node->parent)
        g_ptr_array_add(regions, node->region);
    g_string_append(out, top_name);
    for (guint i = regions->len; i > 0; i--) {
        g_string_append(out, " => ");
        append_name(out, regions->pdata[i - 1]);
    }
}

static void append_figures(GString *out, const Line *line, const char *group) {
    g_string_append_printf(out, "\" %.0f %.0f %.16G %.16G 0 GROUP=\"%s\" \n", line->calls,
                           line->child_calls, line->exclusive, line->inclusive, group);
}

/* The node's line, made together with those of its ancestors that are missing. */
static Line *line_of(const Profile *profile, const RunNode *node) {
    guint place = profile->lines->len;
    for (const RunNode *up = node; up && !g_hash_table_contains(profile->by_node, up);
         up = up->parent) {
        Line *line = g_new0(Line, 1);
        line->node = up;
        g_ptr_array_insert(profile->lines, (gint)place, line);
        g_hash_table_insert(profile->by_node, (gpointer)up, line);
    }
    return g_hash_table_lookup(profile->by_node, node);
}

/* TAU needs inclusive = exclusive + the children's inclusive, on every line. */
static void measure(const Profile *profile, int metric) {
    for (guint i = 0; i < profile->lines->len; i++) {
        Line *line = profile->lines->pdata[i];
        line->below = line->child_calls = line->exclusive = 0;
    }
    for (guint i = profile->lines->len; i > 0; i--) {
        Line *line = profile->lines->pdata[i - 1];
        double value = 0;
        if (line->times && metric == METRIC_TIME)
            line->exclusive = 1e6 * line->times->self_seconds;
        else if (line->times && run_counter(line->times, (unsigned)metric, &value))
            line->exclusive = fmax(0, value - line->below);
        line->inclusive = line->exclusive + line->below;
        line->calls = !line->node->region ? 1 : line->times ? (double)line->times->visits : 0;
        Line *parent = g_hash_table_lookup(profile->by_node, line->node->parent);
        if (parent) {
            parent->below += line->inclusive;
            parent->child_calls += line->calls;
        }
    }
}

/* Appends the sums by region, and returns how many there are. */
static guint append_flat_lines(GString *out, const Profile *profile) {
    g_autoptr(GHashTable) by_region = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 1; i < profile->lines->len; i++) {
        const Line *line = profile->lines->pdata[i];
        Line *sum = g_hash_table_lookup(by_region, line->node->region);
        if (!sum) {
            sum = g_new0(Line, 1);
            sum->node = line->node;
            g_ptr_array_add(sums, sum);
            g_hash_table_insert(by_region, line->node->region, sum);
        }
        sum->calls += line->calls;
        sum->child_calls += line->child_calls;
        sum->exclusive += line->exclusive;
        sum->inclusive += line->inclusive;
    }
    for (guint i = 0; i < sums->len; i++) {
        const Line *sum = sums->pdata[i];
        g_string_append_c(out, '"');
        append_name(out, sum->node->region);
        append_figures(out, sum, "TAU_USER");
    }
    return sums->len;
}

static GString *profile_text(const Profile *profile, const RunThread *thread, const char *metric) {
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "\"%s", top_name);
    append_figures(out, profile->lines->pdata[0], "TAU_DEFAULT");
    guint count = profile->lines->len + append_flat_lines(out, profile);
    for (guint i = 1; i < profile->lines->len; i++) {
        const Line *line = profile->lines->pdata[i];
        g_string_append_c(out, '"');
        append_path(out, line->node);
        append_figures(out, line, "TAU_CALLPATH|TAU_USER");
    }
    g_string_append(out, "0 aggregates\n0 userevents\n");
    g_autofree char *host = words_visible(thread->host, false);
    g_autofree char *head = g_markup_printf_escaped(
        "%u templated_functions_MULTI_%s\n# Name Calls Subrs Excl Incl ProfileCalls # <metadata>"
        "<attribute><name>Metric Name</name><value>%s</value></attribute>"
        "<attribute><name>Hostname</name><value>%s</value></attribute>"
        "<attribute><name>pid</name><value>%u</value></attribute></metadata>\n",
        count, metric, metric, host, thread->pid);
    return g_string_prepend(out, head);
}

/* A counter's name as part of a folder's, and different from those before it. */
static GPtrArray *metric_names(const Run *run) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup("TIME"));
    for (guint i = 0; i < run->counters->len; i++) {
        GString *name = g_string_new(g_array_index(run->counters, RunCounter, i).name);
        g_strcanon(name->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
        while (g_ptr_array_find_with_equal_func(names, name->str, g_str_equal, NULL))
            g_string_append_c(name, '_');
        g_ptr_array_add(names, g_string_free(name, false));
    }
    return names;
}

static int write_thread(const Profile *profile, const RunThread *thread, const GPtrArray *metrics,
                        const char *top) {
    for (guint i = 0; i < metrics->len; i++) {
        const char *metric = metrics->pdata[i];
        g_autofree char *folder =
            metrics->len > 1 ? g_strdup_printf("%s/MULTI__%s", top, metric) : g_strdup(top);
        if (g_mkdir_with_parents(folder, 0777) != 0)
            return complain(STATUS_FAILED, "cannot create %s: %s", folder, g_strerror(errno));
        measure(profile, (int)i + METRIC_TIME);
        g_autoptr(GString) text = profile_text(profile, thread, metric);
        g_autofree char *path =
            g_strdup_printf("%s/profile.%u.0.%u", folder, thread->process, thread->thread);
        if (write_output(path, text) != STATUS_DONE)
            return STATUS_FAILED;
    }
    return STATUS_DONE;
}

static void profile_free(gpointer data) {
    Profile *profile = data;
    g_ptr_array_unref(profile->lines);
    g_hash_table_unref(profile->by_node);
    g_free(profile);
}

/* From RunThread to Profile. */
static GHashTable *gather_profiles(const Run *run) {
    GHashTable *profiles = g_hash_table_new_full(NULL, NULL, NULL, profile_free);
    for (guint i = 0; i < run->thread_list->len; i++) {
        Profile *profile = g_new(Profile, 1);
        *profile = (Profile){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(profiles, run->thread_list->pdata[i], profile);
    }
    for (guint i = 0; i < run->nodes->len; i++) {
        const RunNode *node = run->nodes->pdata[i];
        for (guint j = 0; node->shares && j < node->shares->len; j++) {
            const RunShare *share = &g_array_index(node->shares, RunShare, j);
            line_of(g_hash_table_lookup(profiles, share->thread), node)->times = &share->times;
        }
    }
    return profiles;
}

/* ParaProf would mix the files of an earlier export with ours. */
static bool holds_profiles(const char *folder) {
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if (g_str_has_prefix(name, "profile.") || g_str_has_prefix(name, "MULTI__"))
            return true;
    return false;
}

int export_tau(const Run *run, const char *folder) {
    if (holds_profiles(folder))
        return complain(STATUS_FAILED, "%s holds TAU profiles already; name another folder",
                        folder);
    g_autoptr(GHashTable) profiles = gather_profiles(run);
    g_autoptr(GPtrArray) metrics = metric_names(run);
    int status = STATUS_DONE;
    for (guint i = 0; i < run->thread_list->len && status == STATUS_DONE; i++) {
        const RunThread *thread = run->thread_list->pdata[i];
        status = write_thread(g_hash_table_lookup(profiles, thread), thread, metrics, folder);
    }
    return status;
}
