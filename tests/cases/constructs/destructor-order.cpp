// Objects of a loop and of a region are destroyed when they were.
#include <cstdio>
struct Noisy {
    int id;
    explicit Noisy(int n) : id(n) { std::printf("+%d ", id); }
    Noisy(const Noisy &other) : id(other.id + 10) { std::printf("c%d ", id); }
    ~Noisy() { std::printf("-%d ", id); }
};
int main() {
    Noisy outer(1);
    for (Noisy counter(2); counter.id < 4; counter.id++) Noisy inner(9); // expect: loop*1
#pragma omp parallel for num_threads(1) firstprivate(outer) // expect: omp-parallel-for*1
    for (int i = 0; i < 2; i++) std::printf("%d ", outer.id);
    std::printf("end ");
    return 0;
}
