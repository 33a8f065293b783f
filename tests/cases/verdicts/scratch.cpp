#include <memory>
#include <vector>
void scratch(std::vector<double> &a, int m) {
    std::vector<double> work(m);
    for (size_t i = 0; i < a.size(); i++) { work[0] = a[i]; a[i] = work[0] * 2; } // expect: parallel firstprivate(work)
    auto owned = std::make_unique<double[]>(m);
    for (size_t i = 0; i < a.size(); i++) { owned[0] = a[i]; a[i] = owned[0] * 2; } // expect: serial
}
double scratch_read_later(std::vector<double> &a, int m) {
    std::vector<double> work(m);
    for (size_t i = 0; i < a.size(); i++) { work[0] = a[i]; a[i] = work[0] * 2; } // expect: parallel lastprivate(work)
    return work[0];
}
void scratch_behind_pointer(std::vector<double> &a, int m) {
    std::vector<double> work(m);
    double *w = work.data();
    for (size_t i = 0; i < a.size(); i++) { w[0] = a[i]; a[i] = w[0] * 2; } // expect: serial
    std::vector<double> &same = work;
    for (size_t i = 0; i < a.size(); i++) { same[0] = a[i]; a[i] = same[0] * 2; } // expect: serial
}
