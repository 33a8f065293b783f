#include <cstdio>
#include <cstdlib>
#include <vector>

namespace sizes {
int columns;
}

class Mesh {
  public:
    explicit Mesh(int n) : count_(n), parts_(new int[2]{n / 4, n / 2}), values_(size_t(n)) {}
    ~Mesh() { delete[] parts_; }
    int count() const { return count_; }
    int &part(int index) { return parts_[index]; }
    int counted() { return ++calls_, count_; }
    double &at(int i) { return values_[size_t(i)]; }
    int calls() const { return calls_; }

    void own() {
        for (int i = 0; i < count_; i++) /* own */
            values_[size_t(i)] += 1;
    }

  private:
    int count_, calls_ = 0, *parts_;
    std::vector<double> values_;
};

void sweep(Mesh &mesh, int part, std::vector<double> &v) {
    for (int i = 0; i < mesh.count(); i++) /* by_value */
        mesh.at(i) += 1;
    for (int i = 0; i < mesh.part(part); i++) /* by_reference */
        mesh.at(i) += 1;
    for (int i = 0; i < mesh.counted(); i++) /* with_effect */
        mesh.at(i) += 1;
    for (double &x : v) /* range */
        x += 1;
    for (int i = 0; i < sizes::columns; i++) /* qualified */
        v[size_t(i)] += 1;
}

int main(int argc, char **argv) {
    Mesh mesh(std::atoi(argv[argc - 1]));
    std::vector<double> v(size_t(3 * mesh.count()));
    sizes::columns = 2 * mesh.count();
    mesh.own();
    sweep(mesh, argc - 1, v);
    std::printf("%d\n", mesh.calls());
}
