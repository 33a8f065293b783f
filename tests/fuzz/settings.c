/* Filter files and machine files: how a file is saved changes nothing, and what is taken can be
 * used. */
#include "candidate/model/machine.h"
#include "instrumenter/filter.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

/* What a filter decides of some regions, as bits; -1 if it is refused. */
static int decisions_of(const char *bytes, size_t size) {
    static const IrFile files[] = {{.path = "/home/a b/src/heat.c"}, {.path = "/lib/gr\xFCn.h"}};
    static const IrFunction functions[] = {
        {.name = "step", .qualified = "step", .signature = "step(int)", .span.file = &files[0]},
        {.name = "at",
         .qualified = "Grid<T>::at",
         .signature = "Grid<T>::at()",
         .span.file = &files[1]},
        {.name = "",
         .qualified = "",
         .signature = "",
         .span.file = &files[0],
         .enclosing = functions}};
    fuzz_write("filter", bytes, size);
    GError *error = NULL;
    g_autoptr(Filter) filter = filter_read("filter", &error);
    fuzz_check_outcome(filter, error);
    int decisions = 0;
    for (size_t i = 0; filter && i < G_N_ELEMENTS(functions); i++)
        decisions = 4 * decisions + 2 * filter_allows(filter, &functions[i], "loop") +
                    filter_allows(filter, &functions[i], "omp-parallel-for");
    return filter ? decisions : -1;
}

bool fuzz_filter(const char *bytes, size_t size) {
    const int decisions = decisions_of(bytes, size);
    g_autofree char *saved = fuzz_as_windows(bytes, size);
    g_assert_true(!saved || decisions_of(saved, strlen(saved)) == decisions);
    return decisions >= 0;
}

/* A product of the figures that the models divide by; 0 if the file is refused. */
static double divisors_of(const char *bytes, size_t size) {
    fuzz_write("machine.json", bytes, size);
    GError *host_error = NULL, *device_error = NULL;
    g_autoptr(Host) host = host_load("machine.json", &host_error);
    g_autoptr(Device) device = device_load("machine.json", &device_error);
    fuzz_check_outcome(host, host_error);
    fuzz_check_outcome(device, device_error);
    g_assert_false(host && device);
    double product = host || device;
    if (host)
        product = host->cores * host->clock_hz * host->line_bytes * host->vector_bytes *
                  host->memory_bytes_per_second * host->caches[host->cache_count - 1].size_bytes;
    if (device)
        product = device->units * device->clock_hz * device->warp_threads *
                  device->memory_bytes_per_second * device->link_bytes_per_second;
    g_assert_true((!host && !device) || (isfinite(product) && product > 0));
    return product;
}

bool fuzz_machine(const char *bytes, size_t size) {
    const double product = divisors_of(bytes, size);
    g_autofree char *saved = fuzz_as_windows(bytes, size);
    g_assert_true(!saved || divisors_of(saved, strlen(saved)) == product);
    return product > 0;
}
