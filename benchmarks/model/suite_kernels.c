/* The computations of 30 kernels of the RAJA Performance Suite, at its problem size of 2^23, for
 * device_model.py. They are analysed, never run. Each function is one repetition, and has its
 * kernel's name in lower case. A loop marked "launch" is one that the suite's CUDA variant
 * launches.
 */
#include <math.h>

enum { LENGTH = 1 << 23, SIDE = 2897, EDGE = 203 };

typedef double *restrict Out;
typedef const double *restrict In;
typedef double (*restrict Square)[SIDE];

void algorithm_memcpy(Out to, In from) {
    for (long i = 0; i < LENGTH; i++) /* launch */
        to[i] = from[i];
}

double algorithm_reduce_sum(In values) {
    double total = 0;
    for (long i = 0; i < LENGTH; i++) /* launch */
        total += values[i];
    return total;
}

static double viscosity(double stiffness, double volume, double pressure, double linear,
                        double quadratic, double density) {
    double speed = (stiffness + volume * volume * pressure) / density;
    return (speed <= 1e-37 ? 3e-19 : sqrt(speed)) * linear + quadratic;
}

static double floored(double energy, double cut, double least) {
    energy = fabs(energy) < cut ? 0 : energy;
    return energy < least ? least : energy;
}

void apps_energy(Out e, Out q, In e0, In q0, In p0, In p, In p_half, In dv, In work, In squeeze,
                 In bulk, In slope, In volume, In linear, In quadratic, double density, double cut,
                 double least) {
    for (long i = 0; i < LENGTH; i++) /* launch */
        e[i] = e0[i] + 0.5 * work[i] - 0.5 * dv[i] * (p0[i] + q0[i]);
    for (long i = 0; i < LENGTH; i++) /* launch */
        q[i] = dv[i] > 0 ? 0
                         : viscosity(slope[i] * e[i], 1 / (1 + squeeze[i]), bulk[i] * p_half[i],
                                     linear[i], quadratic[i], density);
    for (long i = 0; i < LENGTH; i++) /* launch */
        e[i] += 0.5 * dv[i] * (3 * (p0[i] + q0[i]) - 4 * (p_half[i] + q[i]));
    for (long i = 0; i < LENGTH; i++) /* launch */
        e[i] = floored(e[i] + 0.5 * work[i], cut, least);
    for (long i = 0; i < LENGTH; i++) { /* launch */
        double trial = dv[i] > 0 ? 0
                                 : viscosity(slope[i] * e[i], volume[i], bulk[i] * p[i], linear[i],
                                             quadratic[i], density);
        double stress = 7 * (p0[i] + q0[i]) - 8 * (p_half[i] + q[i]) + p[i] + trial;
        e[i] = floored(e[i] - stress * dv[i] / 6, cut, least);
    }
    for (long i = 0; i < LENGTH; i++) /* launch */
        if (dv[i] <= 0)
            q[i] = floored(viscosity(slope[i] * e[i], volume[i], bulk[i] * p[i], linear[i],
                                     quadratic[i], density),
                           cut, -INFINITY);
}

static void exchange(int neighbours, int cells, Out field, Out message, const int *restrict sent,
                     const int *restrict received) {
    enum { VARIABLES = 3 };
    for (int side = 0; side < neighbours * VARIABLES; side++) {
        for (int i = 0; i < cells; i++) /* launch */
            message[i] = field[sent[i]];
        for (int i = 0; i < cells; i++) /* launch */
            field[received[i]] = message[i];
    }
}

/* Across the faces, edges and corners of a cube. */
void apps_haloexchange(Out field, Out message, const int *restrict sent,
                       const int *restrict received) {
    exchange(6, EDGE * EDGE, field, message, sent, received);
    exchange(12, EDGE, field, message, sent, received);
    exchange(8, 1, field, message, sent, received);
}

enum { DIRECTIONS = 64, GROUPS = 32, MOMENTS = 25, ZONES = LENGTH / DIRECTIONS / GROUPS };

void apps_ltimes(double (*restrict moments)[GROUPS][MOMENTS],
                 const double (*restrict weights)[DIRECTIONS],
                 const double (*restrict flux)[GROUPS][DIRECTIONS]) {
    for (long zone = 0; zone < ZONES; zone++) /* launch */
        for (long group = 0; group < GROUPS; group++)
            for (long moment = 0; moment < MOMENTS; moment++)
                for (long way = 0; way < DIRECTIONS; way++)
                    moments[zone][group][moment] += weights[moment][way] * flux[zone][group][way];
}

enum { ROW = EDGE + 4, PLANE = ROW * ROW };

void apps_nodal_accumulation_3d(Out nodes, In volumes, const long *restrict zones) {
    for (long i = 0; i < (long)EDGE * EDGE * EDGE; i++) { /* launch */
        double *corner = nodes + zones[i], part = volumes[zones[i]] / 8;
        corner[0] += part;
        corner[1] += part;
        corner[ROW] += part;
        corner[ROW + 1] += part;
        corner[PLANE] += part;
        corner[PLANE + 1] += part;
        corner[PLANE + ROW] += part;
        corner[PLANE + ROW + 1] += part;
    }
}

/* The triple product of three diagonals of a cell; a and b share its far corner, c and d its near.
 */
static double wedge(const double *x, const double *y, const double *z, int a, int b, int c, int d) {
    enum { FAR = PLANE + ROW + 1 };
    double bx = x[FAR] - x[b], by = y[FAR] - y[b], bz = z[FAR] - z[b];
    double dx = x[d] - x[0], dy = y[d] - y[0], dz = z[d] - z[0];
    return (x[FAR] - x[a] + x[c] - x[0]) * (by * dz - bz * dy) +
           (y[FAR] - y[a] + y[c] - y[0]) * (bz * dx - bx * dz) +
           (z[FAR] - z[a] + z[c] - z[0]) * (bx * dy - by * dx);
}

void apps_vol3d(Out volumes, In x, In y, In z, double scale) {
    for (long i = 0; i < (long)PLANE * (EDGE + 2); i++) /* launch */
        volumes[i] = scale * (wedge(x + i, y + i, z + i, 1, ROW, PLANE + ROW, ROW + 1) +
                              wedge(x + i, y + i, z + i, ROW, PLANE, PLANE + 1, PLANE + ROW) +
                              wedge(x + i, y + i, z + i, PLANE, 1, ROW + 1, PLANE + 1));
}

void basic_copy8(double (*restrict to)[LENGTH], const double (*restrict from)[LENGTH]) {
    for (long i = 0; i < LENGTH; i++) { /* launch */
        to[0][i] = from[0][i];
        to[1][i] = from[1][i];
        to[2][i] = from[2][i];
        to[3][i] = from[3][i];
        to[4][i] = from[4][i];
        to[5][i] = from[5][i];
        to[6][i] = from[6][i];
        to[7][i] = from[7][i];
    }
}

void basic_daxpy_atomic(_Atomic double *restrict y, In x, double a) {
    for (long i = 0; i < LENGTH; i++) /* launch */
        y[i] += a * x[i];
}

long basic_indexlist(int *restrict negatives, In values) {
    long found = 0;
    for (int i = 0; i < LENGTH; i++) /* launch */
        if (values[i] < 0)
            negatives[found++] = i;
    return found;
}

void basic_init3(Out a, Out b, Out c, In x, In y) {
    for (long i = 0; i < LENGTH; i++) /* launch */
        a[i] = b[i] = c[i] = -x[i] - y[i];
}

void basic_init_view1d_offset(Out ramp, double step) {
    for (long i = 1; i <= LENGTH; i++) /* launch */
        ramp[i - 1] = (double)i * step;
}

void basic_muladdsub(Out product, Out sum, Out difference, In x, In y) {
    for (long i = 0; i < LENGTH; i++) { /* launch */
        product[i] = x[i] * y[i];
        sum[i] = x[i] + y[i];
        difference[i] = x[i] - y[i];
    }
}

void basic_pi_atomic(_Atomic double *quarter, double width) {
    for (long i = 0; i < LENGTH; i++) { /* launch */
        double middle = ((double)i + 0.5) * width;
        *quarter += width / (1 + middle * middle);
    }
}

int basic_reduce3_int(const int *restrict values) {
    int total = 0, least = values[0], most = values[0];
    for (long i = 0; i < LENGTH; i++) { /* launch */
        total += values[i];
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    return total + least + most;
}

double basic_trap_int(double start, double width, double across, double up) {
    double area = 0;
    for (long i = 0; i < LENGTH; i++) { /* launch */
        double along = start + (double)i * width - across;
        area += 1 / sqrt(along * along + up * up);
    }
    return area;
}

void lcals_eos(Out x, In y, In z, In u, double q, double r, double t) {
    for (long i = 0; i < LENGTH; i++) { /* launch */
        double far = u[i + 6] + q * (u[i + 5] + q * u[i + 4]);
        double near = u[i + 3] + r * (u[i + 2] + r * u[i + 1]);
        x[i] = u[i] + r * (z[i] + r * y[i]) + t * (near + t * far);
    }
}

long lcals_first_min(In values) {
    double least = INFINITY;
    long where = 0;
    for (long i = 0; i < LENGTH; i++) /* launch */
        if (values[i] < least) {
            least = values[i];
            where = i;
        }
    return where;
}

static void recur(Out result, Out state, In offset, In gain, long at) {
    result[at] = offset[at] + state[at] * gain[at];
    state[at] = result[at] - state[at];
}

void lcals_gen_lin_recur(Out result, Out state, In offset, In gain) {
    for (long i = 0; i < LENGTH; i++) /* launch */
        recur(result, state, offset, gain, i);
    for (long i = 1; i <= LENGTH; i++) /* launch */
        recur(result, state, offset, gain, LENGTH - i);
}

static double pull(Square a, Square b, Square x, long k, long j) {
    return a[k][j] * (x[k][j] - x[k][j + 1]) - a[k][j - 1] * (x[k][j] - x[k][j - 1]) -
           b[k][j] * (x[k][j] - x[k - 1][j]) + b[k + 1][j] * (x[k][j] - x[k + 1][j]);
}

void lcals_hydro_2d(Square a, Square b, Square p, Square q, Square r, Square z, Square mass,
                    Square u, Square v, Square next_r, Square next_z, double s, double t) {
    for (long k = 1; k < SIDE - 1; k++) /* launch */
        for (long j = 1; j < SIDE - 1; j++) {
            double west = p[k][j - 1] + q[k][j - 1];
            a[k][j] = (p[k + 1][j - 1] + q[k + 1][j - 1] - west) * (r[k][j] + r[k][j - 1]) /
                      (mass[k][j - 1] + mass[k + 1][j - 1]);
            b[k][j] = (west - p[k][j] - q[k][j]) * (r[k][j] + r[k - 1][j]) /
                      (mass[k][j] + mass[k][j - 1]);
        }
    for (long k = 1; k < SIDE - 1; k++) /* launch */
        for (long j = 1; j < SIDE - 1; j++) {
            u[k][j] += s * pull(a, b, z, k, j);
            v[k][j] += s * pull(a, b, r, k, j);
        }
    for (long k = 1; k < SIDE - 1; k++) /* launch */
        for (long j = 1; j < SIDE - 1; j++) {
            next_r[k][j] = r[k][j] + t * u[k][j];
            next_z[k][j] = z[k][j] + t * v[k][j];
        }
}

void lcals_planckian(Out ratio, Out radiance, In u, In v, In x) {
    for (long i = 0; i < LENGTH; i++) { /* launch */
        ratio[i] = u[i] / v[i];
        radiance[i] = x[i] / (exp(ratio[i]) - 1);
    }
}

static void multiply(long depth, Square c, In a, Square b, double alpha) {
    for (long i = 0; i < SIDE; i++) /* launch */
        for (long j = 0; j < SIDE; j++) {
            double dot = 0;
            for (long k = 0; k < depth; k++)
                dot += alpha * a[i * depth + k] * b[k][j];
            c[i][j] = dot;
        }
}

void polybench_2mm(Square d, Square between, In a, Square b, Square c, double alpha) {
    multiply(1120, between, a, b, alpha);
    multiply(SIDE, d, between[0], c, 1);
}

void polybench_gemm(Square c, In a, Square b, double alpha) {
    multiply(1200, c, a, b, alpha);
}

/* Solves a tridiagonal system along each line of a grid, whose cells are `along` apart in a line.
 */
static void sweep(Out to, In from, Square p, Square q, long along, long across, double a, double b,
                  double d) {
    for (long i = 1; i < SIDE - 1; i++) { /* launch */
        to[i * across] = q[i][0] = to[i * across + (SIDE - 1) * along] = 1;
        p[i][0] = 0;
        for (long j = 1; j < SIDE - 1; j++) {
            const double *cell = from + i * across + j * along;
            double pivot = a * p[i][j - 1] + b;
            p[i][j] = -a / pivot;
            q[i][j] =
                ((1 + 2 * d) * cell[0] - d * cell[-across] - d * cell[across] - a * q[i][j - 1]) /
                pivot;
        }
        for (long j = SIDE - 2; j >= 1; j--)
            to[i * across + j * along] = p[i][j] * to[i * across + (j + 1) * along] + q[i][j];
    }
}

void polybench_adi(Out u, Out v, Square p, Square q, double a, double b, double d) {
    for (int step = 0; step < 4; step++) {
        sweep(v, u, p, q, SIDE, 1, a, b, d);
        sweep(u, v, p, q, 1, SIDE, d, b, a);
    }
}

void polybench_fdtd_2d(Square ex, Square ey, Square hz, In source) {
    for (int step = 0; step < 40; step++) {
        for (long j = 0; j < SIDE; j++) /* launch */
            ey[0][j] = source[step];
        for (long i = 1; i < SIDE; i++) /* launch */
            for (long j = 0; j < SIDE; j++)
                ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
        for (long i = 0; i < SIDE; i++) /* launch */
            for (long j = 1; j < SIDE; j++)
                ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
        for (long i = 0; i < SIDE - 1; i++) /* launch */
            for (long j = 0; j < SIDE - 1; j++)
                hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
    }
}

void polybench_gesummv(Out y, Square a, Square b, In x, double alpha, double beta) {
    for (long i = 0; i < SIDE; i++) { /* launch */
        double first = 0, second = 0;
        for (long j = 0; j < SIDE; j++) {
            first += a[i][j] * x[j];
            second += b[i][j] * x[j];
        }
        y[i] = alpha * first + beta * second;
    }
}

static void smooth(Out to, In from) {
    for (long i = 1; i < LENGTH - 1; i++) /* launch */
        to[i] = (from[i - 1] + from[i] + from[i + 1]) * 0.33333;
}

void polybench_jacobi_1d(Out a, Out b) {
    for (int step = 0; step < 16; step++) {
        smooth(b, a);
        smooth(a, b);
    }
}

void polybench_mvt(Out rows, Out columns, Square a, In x, In y) {
    for (long i = 0; i < SIDE; i++) /* launch */
        for (long j = 0; j < SIDE; j++)
            rows[i] += a[i][j] * x[j];
    for (long i = 0; i < SIDE; i++) /* launch */
        for (long j = 0; j < SIDE; j++)
            columns[i] += a[j][i] * y[i];
}

void stream_copy(Out c, In a) {
    for (long i = 0; i < LENGTH; i++) /* launch */
        c[i] = a[i];
}

void stream_mul(Out b, In c, double scale) {
    for (long i = 0; i < LENGTH; i++) /* launch */
        b[i] = scale * c[i];
}
