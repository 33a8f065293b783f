// flags: -std=c++17 -Wno-unknown-pragmas
// Forms that OpenMP 5 added, on range-for and in a class template.
#include <array>
#include <cstdio>
template <class T> struct Sum {
    std::array<T, 64> values{};
    T get() {
        T sum = 0;
#pragma omp parallel for reduction(+:sum) // expect: omp-parallel-for*T
        for (T &value : values) sum += ++value;
#pragma omp parallel for order(concurrent) // expect: omp-parallel-for*T
        for (int i = 0; i < 64; i++) values[i] = i;
        return sum;
    }
};
int main() {
    int sum = Sum<int>().get(), last = 0;
#pragma omp parallel
    {
#pragma omp scope reduction(max:last) // expect: omp-scope*T omp-implicit-barrier*T
        last = 3;
#pragma omp loop bind(parallel) reduction(+:sum) // expect: omp-loop*T
        for (int i = 0; i < 64; i++) sum += i;
#pragma omp for reduction(task, +:sum) // expect: omp-for*T
        for (int i = 0; i < 4; i++) {
#pragma omp task in_reduction(+:sum) // expect: omp-task*4
            sum++;
        }
    }
    std::printf("%d %d\n", sum, last);
    return 0;
}
