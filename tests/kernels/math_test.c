/* The functions of every instruction set, and of scalar nodes, against libm in long double. */
#include "support.h"

#include <float.h>
#include <stdlib.h>
#include <tgmath.h>

#include "base/fault_flags.h"
#include "base/memory.h"
#include "base/random.h"
#include "kernels/cpu.h"
#include "kernels/elements.h"
#include "kernels/primitives.h"

/* mingw's long double forms of these are less exact than the library's double forms, and its atanh
 * raises no flag. */
#ifdef GW_REPLACES_LIBM
#undef sin
#undef cos
#undef tan
#undef pow
#undef acosh
#undef GW_FAULT_FLAGS
#define GW_FAULT_FLAGS 0
#endif

#define FUNCTIONS(X) GW_VECTOR_FUNCTIONS(X) GW_LIBM_FUNCTIONS(X)

enum { VARIANTS = 2 * GW_ISA_COUNT, POINTS = 20003 };

/* A function may overflow in a lane that it then discards. */
#if GW_FAULT_FLAGS
enum { TRAPPED = GW_FAULT_FLAGS & ~FE_OVERFLOW };
#else
enum { TRAPPED };
#endif

static const double edges[] = {0,     1,       2,        3,         0.5,     2.5,      88.6,
                               89.3,  103,     709.7,    710.4,     745,     800,      1e-20,
                               1e-40, 1e-310,  0x1p-149, 0x1p-1074, 0x1p17,  1e9,      1e22,
                               1e300, FLT_MAX, DBL_MAX,  FLT_MIN,   DBL_MIN, INFINITY, NAN};
enum { EDGES = 2 * GW_LENGTH(edges), EDGE_PAIRS = EDGES * EDGES };

static gw_type type;
static gw_random chance;
static double operands[2][POINTS], results[POINTS];

static bool begin_variant(int variant) {
    static const char *const names[] = {[GW_ISA_PORTABLE] = "portable",
                                        [GW_ISA_AVX2] = "avx2",
                                        [GW_ISA_AVX512] = "avx512",
                                        [GW_ISA_NEON] = "neon"};
    if (!gw_isa_runs((gw_isa_id)(variant / 2))) return false;
    setenv("GRADWEAVE_ISA", names[variant / 2], 1);
    ck_assert_str_eq(gw_isa(), names[variant / 2]);
    type = (gw_type)(variant % 2);
    chance.state = 1;
    return true;
}

/* The last three special functions have no twin in libm. Their scalar forms stand in, and
 * ops_test.c checks those against known values. */
#define log_gamma(x) lgamma(x)
#define polygamma(x, n) polygamma((double)(x), (double)(n))
#define log_normal_cdf(x) log_normal_cdf((double)(x))
#define inverse_mills(x, n) inverse_mills((double)(x), (double)(n))

static bool has_order(gw_primitive function) {
    return function == GW_DO_POLYGAMMA || function == GW_DO_INVERSE_MILLS;
}

static long double exact_value(gw_primitive function, long double a, long double b) {
    /* musl's powl drops the sign of a result that underflows or overflows. */
    if (function == GW_DO_POW && (pow(a, b) == 0 || isinf(pow(a, b))))
        return pow((double)a, (double)b);
    switch (function) {
#define X(NAME, name, n_operands, value)                                                           \
    case GW_DO_##NAME: return value;
        FUNCTIONS(X)
#undef X
    default: return NAN;
    }
}

static double edge(size_t i) { return gw_rounded(type, i % 2 ? -edges[i / 2] : edges[i / 2]); }

static double any_number(void) {
    const double unit = gw_random_between(&chance, -1, 1);
    switch (gw_random_below(&chance, 8)) {
    case 0: return ldexp(unit, (int)gw_random_below(&chance, 2000) - 1000);
    case 1: return ldexp(unit, (int)gw_random_below(&chance, 70) - 50);
    case 2: return M_PI_2 * round(ldexp(unit, (int)gw_random_below(&chance, 18)));
    case 3: return unit * (type == GW_FLOAT ? 105 : 750);
    case 4: return unit * 30;
    case 5: return unit;
    default: return unit * 3;
    }
}

/* Every pair of edges, then random points. Powers spread over the type's whole range. */
static void choose_points(gw_primitive function, double order) {
    for (size_t i = 0; i < POINTS; i++) {
        double a = any_number(), b = any_number();
        if (function == GW_DO_POW && i % 4 == 0) b = round(b);
        if (function == GW_DO_POW && i % 2)
            a = fabs(a),
            b = gw_random_between(&chance, -1, 1) * (type == GW_FLOAT ? 90 : 710) / log(a);
        operands[0][i] = i < EDGE_PAIRS ? edge(i % EDGES) : gw_rounded(type, a);
        operands[1][i] = i < EDGE_PAIRS ? edge(i / EDGES) : gw_rounded(type, b);
        if (has_order(function)) operands[1][i] = order;
    }
}

/* Fills `results` from the first n points, and returns the flags that this raised. */
static int run_on_tensors(gw_primitive function, size_t n) {
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.type = type, .threads = 1});
    const gw_node x[] = {gw_tensor(graph, NULL, (gw_shape){1, {n}}, operands[0]),
                         has_order(function)
                             ? gw_number(graph, operands[1][0])
                             : gw_tensor(graph, NULL, (gw_shape){1, {n}}, operands[1])};
    feclearexcept(TRAPPED);
    gw_values(gw_apply(gw_primitives[function].name, gw_primitives[function].operands, x), n,
              results);
    const int flags = fetestexcept(TRAPPED);
    ASSERT_NO_ERROR(graph);
    gw_graph_free(graph);
    return flags;
}

/* The size of the terms that cancel near a function's zeros. */
static double cancelling_size(gw_primitive function, double x, double n) {
    if (function == GW_DO_LGAMMA) return x < 0;
    if (function != GW_DO_POLYGAMMA || fmod(n, 2) != 0) return 0;
    return x < 0 ? tgamma(n + 1) * pow(2, n + 2) : n == 0;
}

static void check_result(gw_primitive function, size_t i, double ulps) {
    const double a = operands[0][i], b = operands[1][i], got = results[i];
    const double size = cancelling_size(function, a, b);
    const double least = type == GW_FLOAT ? FLT_MIN : DBL_MIN;
    const long double exact = exact_value(function, a, b);
    const double rounded = gw_rounded(type, (double)exact);
    bool right = isnan(exact) ? isnan(got) : got == rounded && !signbit(got) == !signbit(rounded);
    if (!right && isfinite(rounded) && (exact != 0 || size > 0)) {
        const double ulp = ldexp(type == GW_FLOAT ? FLT_EPSILON : DBL_EPSILON,
                                 ilogb(fmax(fabs(rounded), fmax(size, least))));
        const bool may_vanish = function == GW_DO_SIGMOID && rounded < least;
        right = fabs(got - exact) <= (may_vanish ? least : ulps * ulp) &&
                (size > 0 || !signbit(got) == !signbit(exact));
    }
    if (!right)
        ck_abort_msg("%s(%a, %a) is %a, not %a", gw_primitives[function].name, a, b, got, rounded);
}

START_TEST(functions_keep_their_bounds) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    for (gw_primitive function = GW_DO_EXP; function < GW_PRIMITIVE_COUNT; function++)
        for (int order = 0; order < (has_order(function) ? 4 : 1); order++) {
            choose_points(function, order);
            run_on_tensors(function, POINTS);
            for (size_t i = 0; i < POINTS; i++)
                check_result(function, i,
                             function == GW_DO_FLOOR   ? 0
                             : function < GW_DO_LGAMMA ? 4
                                                       : 16);
        }
}
END_TEST

START_TEST(powers_of_the_base_have_whole_logarithms) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    enum { N = 70, LOWEST = -35 };
    for (int base = 2; base <= 10; base += 8) {
        for (int i = 0; i < N; i++) operands[0][i] = pow(base, LOWEST + i);
        run_on_tensors(base == 2 ? GW_DO_LOG2 : GW_DO_LOG10, N);
        for (int i = 0, power = LOWEST; i < N; i++, power++) ASSERT_RELATIVE(results[i], power, 0);
    }
}
END_TEST

START_TEST(functions_raise_no_flag_that_libm_does_not) {
    SKIP_UNLESS(GW_FAULT_FLAGS, "this machine keeps no floating-point flags");
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    for (gw_primitive function = GW_DO_EXP; function < GW_PRIMITIVE_COUNT; function++) {
        choose_points(function, 0);
        size_t quiet = 0;
        for (size_t i = 0; i < POINTS; i++) {
            feclearexcept(TRAPPED);
            results[i] = gw_primitive_value(function, operands[0][i], operands[1][i], 0);
            if (fetestexcept(TRAPPED)) continue;
            operands[0][quiet] = operands[0][i];
            operands[1][quiet++] = operands[1][i];
        }
        ck_assert_uint_gt(quiet, POINTS / 4);
        /* An odd count leaves lanes to spare. */
        ck_assert_msg(!run_on_tensors(function, (quiet - 1) | 1), "%s raises a flag",
                      gw_primitives[function].name);
    }
}
END_TEST

/* Otherwise a result would change with the way that threads divide a tensor. */
START_TEST(no_result_depends_on_its_neighbours) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    static double before[POINTS];
    for (gw_primitive function = GW_DO_EXP; function < GW_PRIMITIVE_COUNT; function++) {
        choose_points(function, 0);
        run_on_tensors(function, POINTS);
        memcpy(before, results, sizeof before);
        for (size_t i = 1; i < POINTS; i += 2) operands[0][i] = edge(i / 64 % EDGES);
        run_on_tensors(function, POINTS);
        for (size_t i = 0; i < POINTS; i += 2) ASSERT_RELATIVE(results[i], before[i], 0);
    }
}
END_TEST

START_TEST(quick_scalar_functions_keep_their_bounds) {
    const gw_primitive function = (gw_primitive[]){GW_DO_SIN, GW_DO_COS, GW_DO_TANH}[_i];
    type = GW_DOUBLE;
    choose_points(function, 0);
    gw_graph *graph = gw_graph_new();
    for (size_t i = 0; i < POINTS; i++) {
        const gw_node x = gw_const(graph, operands[0][i]);
        feclearexcept(TRAPPED);
        results[i] = gw_value(gw_apply(gw_primitives[function].name, 1, &x));
        if (fetestexcept(TRAPPED) && !isinf(operands[0][i]))
            ck_abort_msg("%a raises a flag", operands[0][i]);
        check_result(function, i, function == GW_DO_TANH ? 3 : 2);
    }
    gw_graph_free(graph);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, functions_keep_their_bounds, 0, VARIANTS);
    tcase_add_loop_test(tests, powers_of_the_base_have_whole_logarithms, 0, VARIANTS);
    tcase_add_loop_test(tests, functions_raise_no_flag_that_libm_does_not, 0, VARIANTS);
    tcase_add_loop_test(tests, no_result_depends_on_its_neighbours, 0, VARIANTS);
    tcase_add_loop_test(tests, quick_scalar_functions_keep_their_bounds, 0, 3);
}
