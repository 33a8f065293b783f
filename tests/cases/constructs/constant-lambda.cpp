// flags: -std=c++17
// A lambda that is constexpr without saying so, beside one that is not.
#include <cstdio>
int main() {
    auto triangle = [](int n) { int sum = 0; for (int i = 0; i <= n; i++) sum += i; return sum; };
    constexpr int size = triangle(10);
    int sum = 0;
    [&] { for (int i = 0; i < size; i++) sum += i; }(); // expect: loop*1
    std::printf("%d\n", sum);
    return sum != 1485;
}
