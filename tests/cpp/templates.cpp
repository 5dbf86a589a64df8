/* Templates that know nothing of gradweave, run on double and on nodes. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <sstream>
#include <type_traits>
#include <vector>

#include <gradweave.hpp>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *text, int line) {
    if (holds) return;
    std::fprintf(stderr, "line %d: %s\n", line, text);
    std::exit(EXIT_FAILURE);
}

static bool close(double a, double b, double tolerance) {
    return std::fabs(a - b) <= tolerance * (1 + std::fabs(b));
}

static_assert(!std::is_constructible<double, gw_real>::value, "a cast would lose the derivative");
static_assert(!std::is_constructible<bool, gw_real>::value, "a test would not be recorded");
static_assert(!std::is_convertible<gw_real, gw_node>::value, "a number has no graph");
static_assert(std::is_same<decltype(2 * sin(gw_node()) / 3), gw_node>::value, "nodes stay nodes");
static_assert(std::is_same<decltype(gw_node() * gw_real()), gw_real>::value, "gw_real prevails");

static gw_node result(gw_node y, gw_graph *) { return y; }
static gw_node result(gw_real y, gw_graph *graph) { return y.on(graph); }

/* The value and both derivatives, from the graph and from a program, against f on doubles. */
template <class T, class F> void compare(F f, int line) {
    const double at[] = {0.3, 0.7}, h = 1e-6;
    const double wanted[] = {f(at[0], at[1]), (f(at[0] + h, at[1]) - f(at[0] - h, at[1])) / (2 * h),
                             (f(at[0], at[1] + h) - f(at[0], at[1] - h)) / (2 * h)};
    gw_graph *graph = gw_graph_new();
    const gw_node in[] = {gw_var(graph, "x", at[0]), gw_var(graph, "y", at[1])};
    gw_node out[3] = {result(f(T(in[0]), T(in[1])), graph)};
    gw_derive_all(out[0], 2, in, out + 1);
    gw_program *program = gw_compile(2, in, 3, out);
    double ran[3];
    expect(gw_backward(out[0]) == GW_OK, gw_error(graph), line);
    expect(gw_run(program, at, ran) == GW_OK, "the program runs", line);
    const double read[] = {gw_value(out[0]), gw_grad(in[0]), gw_grad(in[1])};
    for (int i = 0; i < 3; i++)
        expect(close(read[i], wanted[i], i ? 1e-7 : 1e-14) && close(ran[i], read[i], 1e-13),
               i ? "a derivative" : "the value", line);
    expect(close(f(gw_real(at[0]), gw_real(at[1])).value(), wanted[0], 1e-15), "numbers", line);
    gw_program_free(program);
    gw_graph_free(graph);
}

#define TEMPLATE(name, ...)                                                                        \
    struct name {                                                                                  \
        template <class T> T operator()(T x, T y) const {                                          \
            using namespace std;                                                                   \
            return __VA_ARGS__;                                                                    \
        }                                                                                          \
    };

/* clang-format off */
TEMPLATE(arithmetic, (x + y) * (x - y) / y + (2 - x) * (y - 3U) - 4.0F / x + +y / 5 * -x + (1L + x) * (y + 2) + 3 * y * 7)
TEMPLATE(assignments, (x += y, y *= x, x -= 2, y /= x, x *= 3, y += 1, x /= 4, y -= x, x *= x, x + y))
TEMPLATE(exponentials, exp(x) + 2 * expm1(y) + 3 * exp2(x) + 4 * log(y) + 5 * log1p(x) + 6 * log2(y) + 7 * log10(x))
TEMPLATE(powers, pow(x, y) + pow(-x, 3) + pow(2, y) + sqrt(x) + cbrt(-y) + hypot(x, y) + hypot(3, x) + fma(x, y, x))
TEMPLATE(angles, sin(x) + 2 * cos(y) + 3 * tan(x) + 4 * asin(y) + 5 * acos(x) + 6 * atan(y) + atan2(x, -y) + atan2(2, x) + atan2(y, 3))
TEMPLATE(hyperbolas, sinh(x) + 2 * cosh(y) + 3 * tanh(x) + 4 * asinh(y) + 5 * acosh(x + 1) + 6 * atanh(y))
TEMPLATE(specials, erf(x) + 2 * erfc(y) + lgamma(x))
TEMPLATE(steps, abs(x - y) + 2 * fabs(y) + x * floor(-9 * y) + y * ceil(9 * x) + x * x * trunc(-9 * x))
TEMPLATE(extremes, max(x, y) + 2 * min(x, y) + 3 * fmax(x, 0.5) + 4 * fmin(0.8, y) + 5 * fmax(NAN, x) + 6 * fmin(y, NAN) + 7 * std::max(x * x, y))
TEMPLATE(comparisons, x < y && x <= 0.4 && 1 > y && y >= x && x != y && !(x == 0) && !(x < x) && x <= x && !(y > y) && y >= y ? x * y : x + y)
TEMPLATE(classes, isfinite(x) && !isfinite(y / 0.0) && isinf(-y / 0.0) && !isinf(x) && isnan(sqrt(-x)) && !isnan(y / 0.0) ? x * y : x + y)
/* clang-format on */

struct containers {
    template <class T> T operator()(T x, T y) const {
        using std::abs;
        using std::sin;
        std::vector<T> terms(4);
        terms[0] = y, terms[1] = T(2) * x, terms[2] += sin(x * y);
        std::sort(terms.begin(), terms.end());
        T sum = 0, root = 1;
        sum += std::accumulate(terms.begin(), terms.end(), T());
        sum += std::inner_product(terms.begin(), terms.end(), terms.rbegin(), T(1) / 3);
        while (abs(root * root - sum) > 16 * std::numeric_limits<T>::epsilon())
            root = (root + sum / root) / 2;
        return std::max(root, std::numeric_limits<T>::epsilon()) * terms[1];
    }
};

template <class T> void compare_all() {
    compare<T>(arithmetic(), __LINE__);
    compare<T>(assignments(), __LINE__);
    compare<T>(exponentials(), __LINE__);
    compare<T>(powers(), __LINE__);
    compare<T>(angles(), __LINE__);
    compare<T>(hyperbolas(), __LINE__);
    compare<T>(specials(), __LINE__);
    compare<T>(steps(), __LINE__);
    compare<T>(extremes(), __LINE__);
    compare<T>(comparisons(), __LINE__);
    compare<T>(classes(), __LINE__);
}

/* The result of f at x = 2 is recorded, and x = −1 takes the other side of a comparison. */
template <class F> gw_status on_the_other_side(F f, double *slope) {
    gw_graph *graph = gw_graph_new();
    const gw_node x = gw_var(graph, "x", 2), y = result(f(x), graph), dydx = gw_derive(y, x);
    gw_program *program = gw_compile(1, &x, 1, &dydx);
    const double other = -1;
    const gw_status status = gw_run(program, &other, slope);
    gw_set(x, other);
    EXPECT(gw_backward(y) == status);
    gw_program_free(program);
    gw_graph_free(graph);
    return status;
}

static void comparisons_are_guarded() {
    double slope;
    EXPECT(on_the_other_side([](gw_real x) { return std::max(x, gw_real(0)); }, &slope) ==
           GW_ERROR_BRANCH);
    EXPECT(on_the_other_side([](gw_real x) { return x > 0 ? gw_real(1) : x; }, &slope) ==
           GW_ERROR_BRANCH);
    EXPECT(on_the_other_side([](gw_node x) { return x > 0 ? x * x : x; }, &slope) ==
           GW_ERROR_BRANCH);
    EXPECT(on_the_other_side([](gw_real x) { return max(x, -3 * x); }, &slope) == GW_OK);
    EXPECT(slope == -3);
}

static void mistakes_are_errors() {
    gw_graph *graph = gw_graph_new(), *other = gw_graph_new();
    const gw_node x = gw_var(graph, "x", 2), v = gw_vector(graph, "v", 2, nullptr);
    gw_node sum{};
    sum += x;
    EXPECT(gw_error_status(graph) == GW_ERROR_HANDLE);
    gw_error_clear(graph);
    EXPECT(std::isnan((gw_real(gw_node()) * 2 + x).value()) && gw_error(graph));
    gw_error_clear(graph);
    EXPECT(std::isnan(gw_value(x * gw_var(other, "y", 1))) && gw_error(graph));
    gw_error_clear(graph);
    EXPECT(gw_value(gw_sum(exp(v) * x + 1)) == 6);
    EXPECT(!(v < 1) && gw_error_status(graph) == GW_ERROR_SHAPE);
    gw_error_clear(graph);
    std::ostringstream text;
    text << x << ' ' << gw_real(x) / 4 << ' ' << 7;
    EXPECT(text.str() == "2 0.5 7");
    gw_graph_free(other);
    gw_graph_free(graph);
}

int main() {
    compare_all<gw_node>();
    compare_all<gw_real>();
    compare<gw_real>(containers(), __LINE__);
    comparisons_are_guarded();
    mistakes_are_errors();
}
