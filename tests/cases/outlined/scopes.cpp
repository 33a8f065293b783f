// What a loop takes from the class and the function around it.
#include <cmath>
#include <cstdio>

enum class Boundary { Wall, Open };
static double out[64];

template <class T> T twice(T x) { return x; }
template <> double twice<double>(double x) { return 2 * x; }

namespace fast {
inline double exp(double x) { return 1 + x; }
}

struct Solver {
    double step = 2;
    Boundary boundary = Boundary::Open;

    void advance() {
        using std::sqrt;
        for (int i = 0; i < 64; i++) // offloaded
            out[i] = boundary == Boundary::Wall ? 0 : step * sqrt(twice(1.0 * i) + twice(i));
    }
};

static void grow() {
    using fast::exp;
    for (int i = 0; i < 64; i++) // declined: using
        out[i] += exp(0.1 * i);
}

int main() {
    Solver().advance();
    grow();
    std::printf("%g\n", out[10]);
}
