// Vectors as arguments, as members, and in a range loop.
#include <cstdio>
#include <vector>

struct Body {
    std::vector<double> x, v;
    void move(double dt) {
        for (std::size_t i = 0; i < x.size(); i++) // offloaded
            x[i] += dt * v[i];
    }
};

static double dot(const std::vector<double> &a, const std::vector<double> &b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); i++) // offloaded
        sum += a[i] * b[i];
    return sum;
}

int main(int argc, char **) {
    Body body;
    body.x.assign(200 * argc, 1.0);
    body.v.resize(200 * argc);
    for (std::size_t i = 0; i < body.v.size(); i++) // offloaded
        body.v[i] = i % 7;
    for (int t = 0; t < 4; t++)
        body.move(0.25);
    std::printf("%.10g %.10g\n", dot(body.x, body.v), dot(body.x, body.x));
}
