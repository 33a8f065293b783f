// Probes record the addresses behind iterators, smart pointers and containers.
#include <cstdio>
#include <memory>
#include <vector>
using Cells = std::vector<int>;
static void bump(Cells::const_iterator from, const Cells::const_iterator &end, Cells::iterator to) {
    for (; from != end; ++from, ++to) *to = *from + 1; // expect: loop*2
}
static void add(const std::unique_ptr<int[]> &to, std::shared_ptr<int> one, const Cells &from) {
    for (std::size_t i = 0; i < from.size(); i++) to[i] = from[i] + *one; // expect: loop*1
}
static int *last;
static void shift(const Cells::iterator &first, const Cells::iterator &end) {
#pragma omp parallel for // expect: omp-parallel-for*T
    for (Cells::iterator at = first; at < end; at++) *at += *last; // expect: loop*1
}
int main() {
    Cells a(100, 1), b(100), none;
    std::unique_ptr<int[]> c(new int[100]);
    bump(a.begin(), a.end(), b.begin());
    bump(none.begin(), none.end(), none.begin());
    last = &a[0];
    shift(b.begin(), b.end());
    add(c, std::make_shared<int>(4), b);
    std::printf("%d\n", c[99]);
    return 0;
}
