#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

static void smooth(const std::vector<double> &now, std::vector<double> &next) {
    for (std::size_t i = 1; i + 1 < now.size(); i++) /* sweep */
        next[i] = 0.5 * (now[i - 1] + now[i + 1]);
}

int main() {
    std::vector<double> now(4000000), next(4000000);
    for (std::size_t i = 0; i < now.size(); i++)
        now[i] = next[i] = std::rand();
    for (int t = 0; t < 1000; t++) { /* time */
        smooth(now, next);
        std::swap(now, next);
        if (t % 100 == 0)
            for (double value : now) /* dump */
                std::printf("%g\n", value);
    }
}
