// A cluster of stars under their own gravity, with all pairs of forces summed directly.
//
//     particles [STARS [STEPS]]
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Vec3 {
    double x = 0, y = 0, z = 0;

    Vec3 operator-(const Vec3 &other) const {
        return {x - other.x, y - other.y, z - other.z};
    }
    Vec3 operator*(double scale) const {
        return {x * scale, y * scale, z * scale};
    }
    Vec3 &operator+=(const Vec3 &other) {
        x += other.x;
        y += other.y;
        z += other.z;
        return *this;
    }
    double squared() const {
        return x * x + y * y + z * z;
    }
};

struct Star {
    Vec3 position, velocity;
    double mass = 0;
};

class Cluster {
  public:
    // The stars start at rest on a spiral.
    explicit Cluster(int count) : stars_(count), acceleration_(count) {
        for (int i = 0; i < count; i++) {
            double radius = std::sqrt((i + 0.5) / count), angle = 2.4 * i;
            stars_[i].position = {radius * std::cos(angle), radius * std::sin(angle),
                                  0.1 * std::sin(7.0 * i)};
            stars_[i].mass = 1.0 / count;
        }
    }

    void attract() {
        for (std::size_t i = 0; i < stars_.size(); i++) {
            Vec3 pull;
            for (const Star &other : stars_) {
                Vec3 apart = other.position - stars_[i].position;
                double squared = apart.squared() + softening;
                pull += apart * (other.mass / (squared * std::sqrt(squared)));
            }
            acceleration_[i] = pull;
        }
    }

    void advance(double dt) {
        for (std::size_t i = 0; i < stars_.size(); i++) {
            stars_[i].velocity += acceleration_[i] * dt;
            stars_[i].position += stars_[i].velocity * dt;
        }
    }

    double kinetic_energy() const {
        double energy = 0;
        for (const Star &star : stars_)
            energy += 0.5 * star.mass * star.velocity.squared();
        return energy;
    }

  private:
    static constexpr double softening = 1e-3;
    std::vector<Star> stars_;
    std::vector<Vec3> acceleration_;
};

int main(int argc, char **argv) {
    int count = argc > 1 ? std::atoi(argv[1]) : 2000;
    int steps = argc > 2 ? std::atoi(argv[2]) : 20;
    if (count < 1 || steps < 0) {
        std::fprintf(stderr, "usage: particles [STARS [STEPS]]\n");
        return 2;
    }
    Cluster cluster(count);
    for (int step = 0; step < steps; step++) {
        cluster.attract();
        cluster.advance(0.005);
    }
    std::printf("kinetic energy after %d steps: %.6f\n", steps, cluster.kinetic_energy());
}
