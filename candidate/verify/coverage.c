/* Tells how much a verification has covered, and what it has not. */
#include "candidate/verify/check.h"

#include <inttypes.h>

static void tell_idle_kernels(Check *check, const GArray *launched) {
    enum { MOST_SHOWN = 8 };
    g_autoptr(GArray) written = g_array_new(false, false, sizeof(Site));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint c = 0; c < check->compiles->len; c++) {
        const GPtrArray *sources = ((Compile *)check->compiles->pdata[c])->sources;
        for (guint s = 0; s < sources->len; s++)
            if (g_hash_table_add(seen, sources->pdata[s]))
                sites_of_kernels(sources->pdata[s], check->is_openacc, written);
    }
    for (guint k = 0; k < launched->len; k++)
        for (guint w = written->len; w-- > 0;)
            if (sites_are_same(g_array_index(launched, Site, k), g_array_index(written, Site, w)))
                g_array_remove_index(written, w);
    for (guint w = 0; w < MIN(written->len, MOST_SHOWN); w++)
        g_string_append_printf(check->report, "%s %s",
                               w ? "," : "Not launched, and so not checked:",
                               site_name(check->space, g_array_index(written, Site, w)));
    if (written->len > MOST_SHOWN)
        g_string_append_printf(check->report, " and %u more", written->len - MOST_SHOWN);
    check->has_idle_kernels = written->len;
    g_string_append(check->report, written->len ? ".\n" : "");
}

void coverage_tell_kernels(Check *check, const Findings *findings) {
    g_string_append_printf(check->report, "%u %s, %" PRIu64 " %s", findings->kernels->len,
                           findings->kernels->len == 1 ? "kernel" : "kernels", findings->launches,
                           findings->launches == 1 ? "launch" : "launches");
    if (!check->options->is_on_gpu)
        g_string_append_printf(check->report,
                               ", %" PRIu64 " bytes to the device and %" PRIu64 " back",
                               findings->bytes_to_device, findings->bytes_to_host);
    g_string_append(check->report, ".\n");
    tell_idle_kernels(check, findings->kernels);
}

bool coverage_test_sight(Check *check, Target target, const Outcome *port, GError **error) {
    g_autoptr(Outcome) spoiled = outcome_of(check, (RunKind){target, .is_spoiled = true}, error);
    g_autoptr(Difference) difference = spoiled ? outcome_compare(check, port, spoiled) : NULL;
    check->is_blind = spoiled && !difference;
    if (check->is_blind)
        g_string_append(
            check->report,
            "The run gives the same when the kernels' results are spoiled. To check those, "
            "have it print one, or name a file with --compare.\n");
    return spoiled;
}

bool coverage_tell_output(Check *check, const Difference *survey, GError **error) {
    if (!survey->compared && survey->varying)
        return conclude(
            error, VERDICT_NONE,
            "all of the output differs between two reference runs, "
            "so no result is left to compare. Print one, or name a file with --compare.\n%s",
            survey->varying_text->str);
    if (!survey->compared)
        g_string_append(check->report,
                        "The program printed nothing, so only its status was compared.\n");
    const GPtrArray *binary = check->first->passed_over;
    if (binary->len)
        g_string_append_printf(
            check->report,
            "Not compared, being binary: %s%s. --compare takes NAME, NAME:double or NAME:float.\n",
            (const char *)binary->pdata[0], binary->len > 1 ? " and more" : "");
    if (check->first->ending.status)
        g_string_append_printf(check->report, "Both ended with status %d.\n",
                               check->first->ending.status);
    if (survey->varying)
        g_string_append_printf(check->report,
                               "What differs between two reference runs was ignored, in "
                               "%" PRIu64 " %s:\n%s",
                               survey->varying, survey->varying == 1 ? "line" : "lines",
                               survey->varying_text->str);
    return true;
}
