/* Reads and writes machine files. One table for each kind gives its fields and their units. */
#include "candidate/model/layout.h"
#include "candidate/model/machine_file.h"
#include "common/write.h"
#include "report/words.h"

#include <glib/gstdio.h>
#include <jansson.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20 };

/* Lends its speeds to a host that has not been calibrated. */
#define TYPICAL_HOST "epyc-7763"

typedef struct {
    const char *name;
    const char *prefix, *unit; /* as we write it; any other prefix is read too */
    size_t offset;
    double least, most;
} Field;

#define HOST(member) offsetof(Host, member)
static const Field HOST_FIELDS[] = {
    {"cores", "", "", HOST(cores), 1, 1e6},
    {"clock", "G", "Hz", HOST(clock_hz), 1e6, 1e12},
    {"vector_size", "", "B", HOST(vector_bytes), 4, 4096},
    {"adds", "", "/cycle", HOST(adds_per_cycle), 1e-3, 1e3},
    {"multiplies", "", "/cycle", HOST(multiplies_per_cycle), 1e-3, 1e3},
    {"loads", "", "/cycle", HOST(loads_per_cycle), 1e-3, 1e3},
    {"stores", "", "/cycle", HOST(stores_per_cycle), 1e-3, 1e3},
    {"instructions", "", "/cycle", HOST(instructions_per_cycle), 1e-3, 1e3},
    {"add_latency", "", "cycles", HOST(add_latency_cycles), 0, 1e4},
    {"multiply_latency", "", "cycles", HOST(multiply_latency_cycles), 0, 1e4},
    {"divide_latency", "", "cycles", HOST(divide_latency_cycles), 0, 1e4},
    {"forwarding_latency", "", "cycles", HOST(forwarding_cycles), 0, 1e4},
    {"divide_interval", "", "cycles", HOST(divide_cycles), 0, 1e4},
    {"exp_time", "", "cycles", HOST(library_cycles), 0, 1e5},
    {"line_size", "", "B", HOST(line_bytes), 8, 4096},
    {"memory_bandwidth", "G", "B/s", HOST(memory_bytes_per_second), 1e6, 1e16},
    {"core_memory_bandwidth", "G", "B/s", HOST(core_memory_bytes_per_second), 1e6, 1e16},
    {"strided_line_time", "n", "s", HOST(strided_line_seconds), 0, 1e-3},
    {"page_size", "Ki", "B", HOST(page_bytes), 256, 0x1p30},
    {"tlb_entries", "", "", HOST(tlb_entries), 1, 1e6},
    {"page_walk_time", "n", "s", HOST(page_walk_seconds), 0, 1e-3},
    {"transfer_overlap", "", "", HOST(transfer_overlap), 0, 1},
    {0}};

#define CACHE(member) offsetof(HostCache, member)
static const Field CACHE_FIELDS[] = {
    {"size", "Ki", "B", CACHE(size_bytes), 1024, 0x1p36},
    {"ways", "", "", CACHE(ways), 1, 256},
    {"shared_by", "", "", CACHE(shared_by), 1, 1e6},
    {"bandwidth", "", "B/cycle", CACHE(bytes_per_cycle), 1e-2, 1e5},
    {"strided_line_time", "", "cycles", CACHE(strided_line_cycles), 0, 1e5},
    {0}};

#define DEVICE(member) offsetof(Device, member)
static const Field DEVICE_FIELDS[] = {
    {"units", "", "", DEVICE(units), 1, 1e6},
    {"clock", "G", "Hz", DEVICE(clock_hz), 1e6, 1e12},
    {"threads_per_unit", "", "", DEVICE(threads_per_unit), 1, 1e6},
    {"warp_threads", "", "", DEVICE(warp_threads), 1, 1024},
    {"fp64", "T", "FLOP/s", DEVICE(fp64_flops_per_second), 1e6, 1e20},
    {"fp32", "T", "FLOP/s", DEVICE(fp32_flops_per_second), 1e6, 1e20},
    {"memory_size", "Gi", "B", DEVICE(memory_bytes), 1024, 1e18},
    {"memory_bandwidth", "G", "B/s", DEVICE(memory_bytes_per_second), 1e6, 1e18},
    {"memory_latency", "n", "s", DEVICE(memory_latency_seconds), 0, 1e-3},
    {"sector", "", "B", DEVICE(sector_bytes), 4, 4096},
    {"l2_size", "Mi", "B", DEVICE(l2_bytes), 1024, 1e15},
    {"l2_bandwidth", "G", "B/s", DEVICE(l2_bytes_per_second), 1e6, 1e18},
    {"l1_size", "Ki", "B", DEVICE(l1_bytes), 1024, 1e12},
    {"l1_bandwidth", "", "B/cycle", DEVICE(l1_bytes_per_cycle), 4, 1e5},
    {"atomic_rate", "G", "/s", DEVICE(atomics_per_second), 1e3, 1e15},
    {"launch_time", "u", "s", DEVICE(launch_seconds), 0, 1},
    {"reduction_time", "u", "s", DEVICE(reduction_seconds), 0, 1},
    {"link_bandwidth", "G", "B/s", DEVICE(link_bytes_per_second), 1e3, 1e18},
    {"link_latency", "u", "s", DEVICE(link_latency_seconds), 0, 1},
    {"startup_time", "m", "s", DEVICE(startup_seconds), 0, 1e3},
    {0}};

/* NAN if it is no prefix. */
static double prefix_scale(const char *prefix, size_t length) {
    static const struct {
        const char *text;
        double scale;
    } prefixes[] = {{"", 1},     {"n", 1e-9},    {"u", 1e-6},    {"µ", 1e-6},    {"m", 1e-3},
                    {"k", 1e3},  {"K", 1e3},     {"M", 1e6},     {"G", 1e9},     {"T", 1e12},
                    {"P", 1e15}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (strlen(prefixes[i].text) == length && strncmp(prefixes[i].text, prefix, length) == 0)
            return prefixes[i].scale;
    return NAN;
}

static double unit_scale(const Field *field, const char *unit) {
    size_t length = strlen(unit), base = strlen(field->unit);
    if (length < base || g_ascii_strcasecmp(unit + length - base, field->unit) != 0)
        return NAN;
    return prefix_scale(unit, length - base);
}

G_GNUC_PRINTF(2, 3) static bool fail(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_INVAL, format, arguments));
    va_end(arguments);
    return false;
}

static bool read_figure(const json_t *object, const Field *field, char *into, GError **error) {
    json_t *figure = json_object_get(object, field->name);
    const char *unit = "", *source = NULL;
    double value = 0;
    json_error_t problem;
    if (!figure)
        return fail(error, "%s is missing", field->name);
    if (json_unpack_ex(figure, &problem, JSON_STRICT, "{s:F,s?s,s?s}", "value", &value, "unit",
                       &unit, "source", &source) != 0)
        return fail(error,
                    "%s must be like {\"value\": 2, \"unit\": \"%s%s\", \"source\": \"...\"}: %s",
                    field->name, field->prefix, field->unit, problem.text);
    double scale = unit_scale(field, unit);
    if (isnan(scale))
        return fail(error, "%s has the unit \"%s\", where one like \"%s%s\" is needed", field->name,
                    unit, field->prefix, field->unit);
    if (!(value * scale >= field->least && value * scale <= field->most))
        return fail(error, "%s is %g%s%s, but must be from %g to %g%s%s", field->name, value,
                    *unit ? " " : "", unit, field->least, field->most, *unit ? " " : "",
                    field->unit);
    value *= scale;
    memcpy(into + field->offset, &value, sizeof value);
    return true;
}

/* `others` are the members that are not figures. A misspelt name is reported before the field that
 * it leaves missing. */
static bool read_figures(json_t *object, const Field *fields, const char *const *others, void *into,
                         GError **error) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = json_object_iter_key(at);
        const Field *field = fields;
        while (field->name && strcmp(field->name, name) != 0)
            field++;
        if (!field->name && !g_strv_contains(others, name))
            return fail(error, "%s is not a known field", name);
    }
    for (const Field *field = fields; field->name; field++)
        if (!read_figure(object, field, into, error))
            return false;
    return true;
}

static bool read_caches(const json_t *caches, Host *host, GError **error) {
    if (json_array_size(caches) < 1 || json_array_size(caches) > HOST_MAX_CACHES)
        return fail(error, "caches must be a list of 1 to %d levels", HOST_MAX_CACHES);
    for (; host->cache_count < json_array_size(caches); host->cache_count++)
        if (!read_figures(json_array_get(caches, host->cache_count), CACHE_FIELDS,
                          (const char *const[]){NULL}, &host->caches[host->cache_count], error)) {
            g_prefix_error(error, "caches[%u].", host->cache_count);
            return false;
        }
    return true;
}

char *machine_local_path(const char *kind) {
    g_autofree char *file = g_strconcat(kind, ".json", NULL);
    return g_build_filename(g_get_user_config_dir(), "offload-scout", file, NULL);
}

static bool is_of_kind(const BuiltInMachine *machine, const char *kind) {
    g_autofree char *member = g_strdup_printf("\"kind\": \"%s\"", kind);
    return strstr(machine->text, member) != NULL;
}

static char *read_text(const char *name, const char *kind, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const BuiltInMachine *machine = BUILT_IN_MACHINES; machine->name; machine++) {
        if (g_ascii_strcasecmp(machine->name, name) == 0)
            return g_strdup(machine->text);
        if (is_of_kind(machine, kind))
            g_strv_builder_add(builder, machine->name);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *list = g_strjoinv(", ", names);
    const char *closest = words_closest(name, (const char *const *)names);
    g_autofree char *hint = closest ? g_strdup_printf(". Did you mean %s?", closest) : g_strdup("");
    GStatBuf status;
    char *text = NULL;
    write_protect(name);
    if (g_stat(name, &status) != 0)
        fail(error, "no such file or %s; the names are %s, and local after `osscand calibrate`%s",
             kind, list, hint);
    else if (status.st_size > MAX_FILE_BYTES || S_ISCHR(status.st_mode))
        fail(error, "a machine file has at most %d bytes", MAX_FILE_BYTES);
    else
        g_file_get_contents(name, &text, NULL, error);
    return text;
}

/* Parses a file, and checks what all kinds have. */
static json_t *parse(const char *name, const char *kind, GError **error) {
    g_autofree char *text = read_text(name, kind, error);
    if (!text)
        return NULL;
    g_autofree char *valid =
        g_utf8_make_valid(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), -1);
    json_error_t problem;
    json_t *root = json_loads(valid, JSON_REJECT_DUPLICATES, &problem);
    const char *found = json_string_value(json_object_get(root, "kind"));
    if (!root)
        fail(error, "line %d: %s", problem.line, problem.text);
    else if (json_number_value(json_object_get(root, "version")) != MACHINE_FILE_VERSION)
        fail(error, "version must be %d; a higher one needs a newer osscand", MACHINE_FILE_VERSION);
    else if (!found || g_ascii_strcasecmp(found, kind) != 0)
        fail(error, "kind is \"%s\", where \"%s\" is needed", found ? found : "", kind);
    else if (!json_string_length(json_object_get(root, "name")))
        fail(error, "name must be a text that is not empty");
    else
        return root;
    json_decref(root);
    return NULL;
}

static char *resolve(const char *name, const char *kind) {
    g_autofree char *local = machine_local_path(kind);
    bool is_default = strcmp(kind, "host") == 0 && strcmp(name, MACHINE_DEFAULT_HOST) == 0;
    if (is_default && !g_file_test(local, G_FILE_TEST_EXISTS))
        return g_strdup(TYPICAL_HOST);
    return g_strdup(is_default || g_ascii_strcasecmp(name, "local") == 0 ? local : name);
}

static char *text_member(const json_t *root, const char *name) {
    const char *text = json_string_value(json_object_get(root, name));
    return g_strdup(text ? text : "");
}

Host *host_load(const char *name_or_path, GError **error) {
    static const char *const others[] = {"version", "kind", "name", "description", "caches", NULL};
    g_autofree char *name = resolve(name_or_path, "host");
    json_auto_t *root = parse(name, "host", error);
    g_autoptr(Host) host = g_new0(Host, 1);
    if (!root || !read_figures(root, HOST_FIELDS, others, host, error) ||
        !read_caches(json_object_get(root, "caches"), host, error)) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    host->name = text_member(root, "name");
    host->description = text_member(root, "description");
    host->source = json_dumps(root, JSON_COMPACT);
    if (strcmp(name_or_path, MACHINE_DEFAULT_HOST) == 0 && strcmp(name, TYPICAL_HOST) == 0)
        layout_adopt(host);
    return g_steal_pointer(&host);
}

Device *device_load(const char *name_or_path, GError **error) {
    static const char *const others[] = {
        "version", "kind", "name", "description", "shares_host_memory", "unified_memory", NULL};
    g_autofree char *name = resolve(name_or_path, "device");
    json_auto_t *root = parse(name, "device", error);
    g_autoptr(Device) device = g_new0(Device, 1);
    const json_t *shares = json_object_get(root, "shares_host_memory"),
                 *unified = json_object_get(root, "unified_memory");
    if (!root || !read_figures(root, DEVICE_FIELDS, others, device, error) ||
        !(!shares || json_is_boolean(shares) ||
          fail(error, "shares_host_memory must be true or false")) ||
        !(!unified || json_is_boolean(unified) ||
          fail(error, "unified_memory must be true or false"))) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    device->shares_host_memory = json_is_true(shares);
    device->is_unified = json_is_true(unified ? unified : shares);
    device->name = text_member(root, "name");
    device->description = text_member(root, "description");
    device->source = json_dumps(root, JSON_COMPACT);
    return g_steal_pointer(&device);
}

void host_free(Host *host) {
    if (!host)
        return;
    g_free(host->name);
    g_free(host->description);
    g_free(host->source);
    g_free(host);
}

void device_free(Device *device) {
    if (!device)
        return;
    g_free(device->name);
    g_free(device->description);
    g_free(device->source);
    g_free(device);
}

static json_t *write_figures(json_t *object, const Field *fields, const void *from,
                             SourceOf source_of) {
    for (const Field *field = fields; field->name; field++) {
        double value = 0;
        memcpy(&value, (const char *)from + field->offset, sizeof value);
        value = fmin(fmax(value, field->least), field->most) /
                prefix_scale(field->prefix, strlen(field->prefix));
        g_autofree char *unit = g_strconcat(field->prefix, field->unit, NULL);
        json_object_set_new(
            object, field->name,
            json_pack("{s:o,s:s*,s:s}", "value",
                      value == floor(value) ? json_integer((json_int_t)value) : json_real(value),
                      "unit", *unit ? unit : NULL, "source", source_of(field->name)));
    }
    return object;
}

static json_t *new_root(const char *kind, const char *name, const char *description) {
    g_autofree char *valid = g_utf8_make_valid(description, -1);
    return json_pack("{s:i,s:s,s:s,s:s}", "version", MACHINE_FILE_VERSION, "kind", kind, "name",
                     name, "description", valid);
}

static char *dump(const json_t *root) {
    char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
    char *line = g_strconcat(text, "\n", NULL);
    free(text);
    return line;
}

char *host_to_json(const Host *host, SourceOf source_of) {
    json_auto_t *root = new_root("host", host->name, host->description);
    json_t *caches = json_array();
    for (unsigned i = 0; i < host->cache_count; i++)
        json_array_append_new(
            caches, write_figures(json_object(), CACHE_FIELDS, &host->caches[i], source_of));
    json_object_set_new(write_figures(root, HOST_FIELDS, host, source_of), "caches", caches);
    return dump(root);
}
