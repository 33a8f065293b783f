#include "candidate/model/variant.h"

#include <glib.h>
#include <stdlib.h>

char *variant_text(const Variant *variant) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "collapse=%u", variant->depth);
    if (variant->innermost)
        g_string_append_printf(text, ",innermost=%u", variant->innermost);
    if (variant->lanes)
        g_string_append_printf(text, ",lanes=%u", variant->lanes);
    else
        g_string_append_printf(text, ",block=%ux%u", variant->width, variant->height);
    return g_string_free(g_string_append(text, variant->is_apart ? ",apart" : ""), FALSE);
}

bool variant_parse(const char *text, Variant *variant) {
    g_autoptr(GRegex) form = g_regex_new("^collapse=(\\d)(?:,innermost=(\\d))?(?:,block=(\\d{1,3})"
                                         "x(\\d{1,3})|,lanes=(\\d{1,3}))(,apart)?$",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return false;
    *variant = (Variant){.is_apart = g_str_has_suffix(text, "apart")};
    unsigned *numbers[] = {&variant->depth, &variant->innermost, &variant->width, &variant->height,
                           &variant->lanes};
    for (unsigned n = 0; n < G_N_ELEMENTS(numbers); n++) {
        g_autofree char *digits = g_match_info_fetch(match, (int)n + 1);
        *numbers[n] = digits ? (unsigned)strtoul(digits, NULL, 10) : 0;
    }
    return true;
}
