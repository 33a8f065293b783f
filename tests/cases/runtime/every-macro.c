/* Uses every macro of the public headers, in the part of C that is both C89 and C++11. */
#include <oss/probe.h>
#include <oss/user.h>

static int sum(const int *values, int n) {
    static const char *const names[] = {"n", "values"};
    static const oss_product products[] = {{"n", 1, {0}}, {"n^2", 2, {0, 0}}};
    static oss_region region = OSS_ADDRESSED_REGION("0000000000000001", "loop", "for i", __FILE__,
        "sum(const int *, int)", "1", "00000000000000f1", 14, 17, 1, names, 2, products, 1);
    int i, total = 0;
    oss_size sizes[2];
    OSS_SIZED_PROBE(guard, region, (sizes[0] = OSS_SIZE(n), sizes[1] = OSS_ADDRESS(values), sizes));
    OSS_TRIP_COUNTER(trips, region);
    for (i = 0; i < n; i++) {
        OSS_TRIP(trips);
        total += values[i];
    }
    return total;
}

static int scoped(const int *values) {
    OSS_REGION_SCOPE("scope");
    OSS_COUNTER_ADD("cells", 5);
    return sum(values, 2) + sum(values, 3);
}

int main(void) {
    static const int values[] = {1, 2, 3};
    static oss_region region = OSS_REGION("0000000000000002", "function", "main", __FILE__,
        "main(void)", "", "00000000000000f2", 27, 48);
    const char *name = "dynamic";
    int total;
    OSS_PROBE(guard, region);
    OSS_TEAM(team, guard);
    OSS_JOIN(joined, team);
    OSS_PHASE("phase");
    OSS_REGION_BEGIN("literal");
    OSS_REGION_BEGIN_DYNAMIC(name);
    total = scoped(values);
    OSS_REGION_END_DYNAMIC(name);
    OSS_REGION_END("literal");
    OSS_PHASE_END();
    OSS_OFF();
    OSS_REGION_BEGIN("hidden");
    OSS_REGION_END("hidden");
    OSS_ON();
    return total != 9;
}
