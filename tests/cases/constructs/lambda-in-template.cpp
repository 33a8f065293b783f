// flags: -std=c++17
// Loops in lambdas inside templates, in macro arguments, and in if constexpr.
#include <cstdio>
#include <type_traits>
#define CALL(f) (f)()
template <class T> T total(T n) {
    T sum = 0;
    auto add = [&](T step) {
        for (T i = 0; i < n; i += step) sum += i; // expect: loop*2
    };
    add(1);
    if constexpr (std::is_integral_v<T>)
        for (T i = 0; i < n; i++) sum++; // expect: loop*1
    else
        while (sum > 100) sum /= 2; // expect: loop*1
    return sum;
}
int main() {
    int hits = 0;
    CALL([&] { for (int i = 0; i < 100; i++) hits++; });
    std::printf("%d %g %d\n", total(100), total(100.0), hits);
    return 0;
}
