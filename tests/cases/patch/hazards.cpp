// Ways in which containers could be left stale: swaps, growth, algorithms, lambdas and temporaries.
#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <vector>
using V = std::vector<double>;
struct P {
    double x, y;
};
static void add(V &a, const V &b) {
    for (size_t i = 0; i < a.size(); i++)
        a[i] += b[i] + i;
}
template <class T> void sc(std::vector<T> &a) {
    for (size_t i = 0; i < a.size(); i++)
        a[i] *= 2;
}
static double S(const V &a) {
    double s = 0;
    for (size_t i = 0; i < a.size(); i++)
        s = s * 0.99 + a[i];
    return s;
}
int main(int c, char **) {
    V a(50 * c, 1), b(50 * c, 2);
    std::vector<int> k(9, 1);
    for (int t = 0; t < 5; t++) {
        add(a, b);
        std::swap(a, b);
    }
    printf("%g %g\n", S(a), S(b));
    for (int t = 0; t < 5; t++) {
        add(a, b);
        a.swap(b);
    }
    printf("%g %g\n", S(a), S(b));
    for (int t = 0; t < 5; t++) {
        add(a, b);
        b = a;
    }
    printf("%g %g\n", S(a), S(b));
    for (int t = 0; t < 5; t++) {
        add(a, b);
        a.push_back(1);
        b.push_back(2);
    }
    printf("%g %g\n", S(a), S(b));
    for (int t = 0; t < 5; t++) {
        add(a, b);
        std::reverse(a.begin(), a.end());
    }
    printf("%g\n", S(a));
    for (int t = 0; t < 5; t++) {
        add(a, b);
        printf("%g %g\n", std::accumulate(a.begin(), a.end(), 0.0), a.back());
    }
    for (int t = 0; t < 3; t++) {
        add(a, a);
        sc(a);
        sc(k);
    }
    printf("%g %d\n", S(a), k[2]);
    for (int t = 0; t < 3; t++) {
        for (auto &x : a)
            x *= 0.5;
        a.front() = t;
    }
    printf("%g\n", S(a));
    std::vector<P> p(20, {1, 2});
    std::array<double, 8> r{};
    for (int t = 0; t < 3; t++) {
        for (size_t i = 0; i < p.size(); i++)
            p[i].x = i + t;
        p[2].y += 1;
        for (int i = 0; i < 8; i++)
            r[i] += p[i].x + p[i].y;
    }
    printf("%g %g %g\n", p[3].x, p[2].y, r[2]);
    auto show = [&] { printf("%g\n", b[1]); };
    for (int t = 0; t < 3; t++) {
        add(b, a);
        show();
    }
    for (int t = 0; t < 3; t++) {
        V w(a.size(), t);
        add(w, a);
        add(b, w);
    }
    printf("%g\n", S(b));
    std::array<std::array<double, 3>, 4> q{};
    q[3][2] = 5;
    for (int t = 0; t < 3; t++) {
        for (int i = 0; i < 3; i++)
            q[i][1] = t + i;
        r[7] = q[1][1];
        for (int i = 0; i < 4; i++)
            r[i] = q[i][2] + r[7];
    }
    printf("%g %g %g\n", q[3][2], r[3], r[6]);
    V e;
    add(e, e);
}
