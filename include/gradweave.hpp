/* Operators and <cmath> for C++11 and later, so that a template records its arithmetic.
 * They work on gw_node, and on gw_real, which can also be made from a number. */
#ifndef GRADWEAVE_HPP
#define GRADWEAVE_HPP

#include <cmath>
#include <iosfwd>
#include <limits>

#include <gradweave.h>

/* A node, or a number that has met no node and so has no graph yet. It converts to neither: a
 * double would lose the derivative, and a number becomes a node only on a given graph. */
class gw_real {
  public:
    constexpr gw_real(double number = 0) : node_(), number_(number), is_number_(true) {}
    constexpr gw_real(gw_node node) : node_(node), number_(0), is_number_(false) {}

    /* The result as a new node of `graph`, which the comparisons made so far guard. */
    gw_node on(gw_graph *graph) const {
        return gw_copy(is_number_ ? gw_number(graph, number_) : node_);
    }

    /* The current value. What you compute from it has no derivative. */
    double value() const { return is_number_ ? number_ : gw_value(node_); }

  private:
    friend struct gw_parts_of;
    gw_node node_;
    double number_;
    bool is_number_;
};

/* Not for direct use. */
struct gw_parts_of {
    explicit gw_parts_of(const gw_real &x)
        : node(x.node_), number(x.number_), is_number(x.is_number_) {}
    gw_node node;
    double number;
    bool is_number;
};

/* clang-format off */

/* The macros take expressions in x and y, for each way in which those are nodes or numbers. */
#define GW_UNARY(name, of_number, of_node)                                                         \
    inline gw_node name(gw_node x) { return of_node; }                                             \
    inline gw_real name(const gw_real &operand) {                                                  \
        const gw_parts_of a(operand);                                                              \
        const double x = a.number;                                                                 \
        return a.is_number ? gw_real(of_number) : gw_real(name(a.node));                           \
    }

#define GW_BINARY(node_result, real_result, name, of_numbers, of_nodes, node_first, number_first)  \
    inline node_result name(gw_node x, gw_node y) { return of_nodes; }                             \
    inline node_result name(gw_node x, double y) { return node_first; }                            \
    inline node_result name(double x, gw_node y) { return number_first; }                          \
    inline real_result name(const gw_real &left, const gw_real &right) {                           \
        const gw_parts_of a(left), b(right);                                                       \
        const double x = a.number, y = b.number;                                                   \
        if (!a.is_number) return b.is_number ? name(a.node, y) : name(a.node, b.node);             \
        if (!b.is_number) return name(x, b.node);                                                  \
        return of_numbers;                                                                         \
    }

#define GW_X gw_number(y.graph, x)
#define GW_Y gw_number(x.graph, y)
#define GW_FUNCTION(name) GW_UNARY(name, std::name(x), gw_##name(x))
#define GW_OF_TWO(name, of_numbers, op)                                                            \
    GW_BINARY(gw_node, gw_real, name, of_numbers, op(x, y), op(x, GW_Y), op(GW_X, y))
#define GW_COMPARISON(sign, op)                                                                    \
    GW_BINARY(bool, bool, operator sign, x sign y, gw_branch(op(x, y)), gw_branch(op(x, GW_Y)),    \
              gw_branch(op(GW_X, y)))
#define GW_ARITHMETIC(sign, op, node_first, number_first)                                          \
    GW_BINARY(gw_node, gw_real, operator sign, x sign y, op(x, y), node_first, number_first)       \
    inline gw_real &operator sign##=(gw_real &x, const gw_real &y) { return x = x sign y; }        \
    inline gw_node &operator sign##=(gw_node &x, const gw_real &y) {                               \
        return x = gw_parts_of(x sign y).node;                                                     \
    }

GW_ARITHMETIC(+, gw_add, gw_shift(x, y), gw_shift(y, x))
GW_ARITHMETIC(-, gw_sub, gw_shift(x, -y), gw_sub(GW_X, y))
GW_ARITHMETIC(*, gw_mul, gw_scale(x, y), gw_scale(y, x))
GW_ARITHMETIC(/, gw_div, gw_div(x, GW_Y), gw_div(GW_X, y))
GW_UNARY(operator+, x, x)
GW_UNARY(operator-, -x, gw_neg(x))

/* The graph records each answer, and fails if a later value would change it; see gw_branch. */
GW_COMPARISON(<, gw_less)     GW_COMPARISON(<=, gw_less_equal)
GW_COMPARISON(>, gw_greater)  GW_COMPARISON(>=, gw_greater_equal)
GW_COMPARISON(==, gw_equal)   GW_COMPARISON(!=, gw_not_equal)

GW_FUNCTION(abs)   GW_FUNCTION(floor)  GW_FUNCTION(sqrt)
GW_FUNCTION(exp)   GW_FUNCTION(expm1)  GW_FUNCTION(log)    GW_FUNCTION(log1p)
GW_FUNCTION(log2)  GW_FUNCTION(log10)  GW_FUNCTION(erf)    GW_FUNCTION(erfc)   GW_FUNCTION(lgamma)
GW_FUNCTION(sin)   GW_FUNCTION(cos)    GW_FUNCTION(tan)
GW_FUNCTION(asin)  GW_FUNCTION(acos)   GW_FUNCTION(atan)
GW_FUNCTION(sinh)  GW_FUNCTION(cosh)   GW_FUNCTION(tanh)
GW_FUNCTION(asinh) GW_FUNCTION(acosh)  GW_FUNCTION(atanh)

GW_BINARY(gw_node, gw_real, pow, std::pow(x, y), gw_pow(x, y), gw_power(x, y), gw_pow(GW_X, y))
GW_OF_TWO(atan2, std::atan2(x, y), gw_atan2)
GW_OF_TWO(hypot, std::hypot(x, y), gw_hypot)

/* These record no comparison, so they follow the values. */
GW_OF_TWO(min, y < x ? y : x, gw_min)
GW_OF_TWO(max, x < y ? y : x, gw_max)
#define GW_SKIPPING_NAN(name, op)                                                                  \
    GW_BINARY(gw_node, gw_real, name, std::name(x, y),                                             \
              gw_where(gw_equal(x, x), gw_where(gw_equal(y, y), op(x, y), x), y),                  \
              name(x, GW_Y), name(GW_X, y))
GW_SKIPPING_NAN(fmin, gw_min)
GW_SKIPPING_NAN(fmax, gw_max)

GW_UNARY(fabs, std::fabs(x), abs(x))
GW_UNARY(ceil, std::ceil(x), -floor(-x))
GW_UNARY(trunc, std::trunc(x), gw_sign(x) * floor(abs(x)))
GW_UNARY(exp2, std::exp2(x), pow(2.0, x))
GW_UNARY(cbrt, std::cbrt(x), gw_sign(x) * pow(abs(x), 1.0 / 3))

#undef GW_UNARY
#undef GW_BINARY
#undef GW_X
#undef GW_Y
#undef GW_FUNCTION
#undef GW_OF_TWO
#undef GW_COMPARISON
#undef GW_ARITHMETIC
#undef GW_SKIPPING_NAN

inline gw_node fma(gw_node x, gw_node y, gw_node z) { return x * y + z; }
inline gw_real fma(const gw_real &x, const gw_real &y, const gw_real &z) { return x * y + z; }
inline bool isnan(const gw_real &x) { return !(x <= HUGE_VAL); }
inline bool isinf(const gw_real &x) { return abs(x) == HUGE_VAL; }
inline bool isfinite(const gw_real &x) { return abs(x) < HUGE_VAL; }

template <class Char, class Traits>
std::basic_ostream<Char, Traits> &operator<<(std::basic_ostream<Char, Traits> &stream,
                                             const gw_real &x) {
    return stream << x.value();
}

/* Without these, epsilon() would compile and be 0. */
namespace std {
template <> struct numeric_limits<gw_node> : numeric_limits<double> {};
template <> struct numeric_limits<gw_real> : numeric_limits<double> {
#define GW_LIMIT(name)                                                                             \
    static constexpr gw_real name() noexcept { return numeric_limits<double>::name(); }
    GW_LIMIT(min) GW_LIMIT(max) GW_LIMIT(lowest) GW_LIMIT(epsilon) GW_LIMIT(infinity)
    GW_LIMIT(quiet_NaN) GW_LIMIT(denorm_min)
#undef GW_LIMIT
};
} // namespace std

/* clang-format on */

#endif
