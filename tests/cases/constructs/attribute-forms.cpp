// flags: -std=c++17
// Attribute directives in sequences, under `using`, and from a macro.
#include <cstdio>
#define OMP(...) [[omp::directive(__VA_ARGS__)]]
int main() {
    int sum = 0;
    [[omp::sequence(directive(parallel), directive(for reduction(+:sum)))]] // expect: omp-parallel
    for (int i = 0; i < 100; i++) sum += i;
    [[using omp: directive(parallel for, reduction(+:sum))]] // expect: omp-parallel-for*T
    for (int i = 0; i < 100; i++) sum += i;
    OMP(parallel for reduction(+:sum)) // expect: omp-parallel-for*T
    for (int i = 0; i < 100; i++) sum += i;
    std::printf("%d\n", sum);
    return sum != 14850;
}
