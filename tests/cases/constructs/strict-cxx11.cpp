// flags: -std=c++11 -pedantic-errors -Wold-style-cast -Wzero-as-null-pointer-constant -Wshadow -Wconversion
// Strict C++11, with range-for, iterators and members in clauses.
#include <cstdio>
#include <vector>
struct Tally {
    long sum = 0;
    std::vector<int> values;
    explicit Tally(std::size_t n) : values(n) {
        for (std::size_t i = 0; i < n; i++) values[i] = static_cast<int>(i); // expect: loop*1
    }
    void add() {
#pragma omp parallel for reduction(+:sum) // expect: omp-parallel-for
        for (std::vector<int>::iterator at = values.begin(); at < values.end(); ++at) sum += *at;
        for (int value : values) sum += value; // expect: loop*1
    }
};
int main() {
    Tally tally(100);
    tally.add();
    std::printf("%ld\n", tally.sum);
    return tally.sum != 9900;
}
