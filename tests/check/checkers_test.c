/* The gradient checker, the claim check and tracing. */
#include "support.h"

#include "base/memory.h"
#include "random_graph.h"

static double identity_of(const double *x, void *data) {
    (void)data;
    return x[0];
}

static gw_node skewed_gradient(const gw_node *x, gw_node y, gw_node grad, size_t wrt, void *data) {
    (void)x, (void)y, (void)wrt;
    return gw_scale(grad, *(const double *)data);
}

/* skew(x) is x, with a gradient that is `skew` times too large. opaque(x) has none. */
static double skew = 1;
static const gw_custom_op skew_op = {"skew", 1, identity_of, .derivative = skewed_gradient,
                                     .data = &skew};
static const gw_custom_op opaque_op = {"opaque", 1, identity_of, .data = NULL};
static const gw_custom_op *const test_ops[] = {&skew_op, &opaque_op, NULL};

static gw_node parse(gw_graph *g, const char *text) {
    const gw_node node =
        gw_parse(g, text, &(gw_parse_options){.make_variables = true, .ops = test_ops});
    ASSERT_NO_ERROR(g);
    return node;
}

static gw_gradient_report check_gradient_at(const char *formula, double x, gw_type type) {
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = type});
    gw_var(g, "x", x);
    const gw_gradient_report report = gw_check_gradient(parse(g, formula), NULL);
    ASSERT_NO_ERROR(g);
    gw_graph_free(g);
    return report;
}

static const struct {
    const char *formula;
    double x;
} scales[] = {
    {"sin(skew(x))", 0.7},           {"1e-200 * sin(skew(x))", 0.7}, {"1e200 * sin(skew(x))", 0.7},
    {"log(skew(x))", 1e-200},        {"log(skew(x))", 1e200},        {"1 + sin(skew(x))", 1e-200},
    {"sin(skew(x))", 1e6},           {"sin(1e12 * skew(x))", 0},     {"1e6 + sin(skew(x))", 0.7},
    {"(skew(x) + 1e6) - 1e6", 0.3},  {"sigmoid(skew(x))", -300},     {"exp(skew(x))", 700},
    {"sqrt(skew(x) - 1)", 1.000001}, {"abs(skew(x))", 1e-9},         {"exp(skew(x)) - 1", 0},
};

START_TEST(the_gradient_check_works_at_every_scale) {
    static const double skews[] = {1, 0, -1, 1.001, 1e9, NAN};
    for (size_t i = 0; i < GW_LENGTH(scales); i++) {
        for (size_t s = 0; s < GW_LENGTH(skews); s++) {
            skew = skews[s];
            const gw_gradient_report report =
                check_gradient_at(scales[i].formula, scales[i].x, GW_DOUBLE);
            ck_assert_msg(report.verdict == (s ? GW_REFUTED : GW_HOLDS), "%s at %g, skew %g: %s",
                          scales[i].formula, scales[i].x, skew, report.message);
        }
    }
    skew = 1.00001;
    ck_assert_int_eq(check_gradient_at("sin(skew(x))", 0.7, GW_DOUBLE).verdict, GW_REFUTED);
    ck_assert_int_eq(check_gradient_at("sin(skew(x))", 0.7, GW_FLOAT).verdict, GW_HOLDS);
    skew = 1.1;
    ck_assert_int_eq(check_gradient_at("sin(skew(x))", 0.7, GW_FLOAT).verdict, GW_REFUTED);
}
END_TEST

START_TEST(the_gradient_check_passes_nothing_that_it_could_not_test) {
    static const char *const untestable[] = {"relu(x - 1)", "relu(x)", "sign(x)", "1e30 + x",
                                             "x^1.875",     "x^2",     "2"};
    for (size_t i = 0; i < GW_LENGTH(untestable); i++) {
        const gw_gradient_report report = check_gradient_at(untestable[i], 0, GW_DOUBLE);
        ck_assert_msg(report.verdict == GW_UNDECIDED, "%s: %s", untestable[i], report.message);
    }
    ck_assert_int_eq(check_gradient_at("log(x)", -1, GW_DOUBLE).verdict, GW_REFUTED);
    ck_assert_int_eq(check_gradient_at("sqrt(x)^2", 0, GW_DOUBLE).verdict, GW_REFUTED);
}
END_TEST

START_TEST(the_gradient_check_names_the_worst_element) {
    gw_graph *g = gw_graph_new();
    const gw_node m = gw_matrix(g, "M", 2, 3, (double[]){0.1, 0.2, 0.3, 0.4, -INFINITY, 0.6});
    const gw_node y =
        parse(g, "sum(logsumexp(M)) + skew(M[1, 2]) + skew(M[0, 1]) / 100 + 0 * dead");
    skew = 1;
    gw_gradient_report report = gw_check_gradient(y, NULL);
    ck_assert_int_eq(report.verdict, GW_HOLDS);
    ck_assert_uint_eq(report.checked, 6);
    ck_assert_uint_eq(report.unresolved, 1);
    skew = 2;
    report = gw_check_gradient(y, NULL);
    ck_assert(report.verdict == GW_REFUTED && gw_same(report.leaf, m) && report.element == 5);
    ASSERT_RELATIVE(report.gradient - report.estimate, 1, 1e-6);
    ASSERT_CONTAINS(report.message, "wrong at M[1, 2]");
    report = gw_check_gradient(
        y, &(gw_gradient_check_options){.leaves = &m, .n_leaves = 1, .max_elements = 3});
    ck_assert_uint_eq(report.checked, 2);
    gw_graph_free(g);
}
END_TEST

/* A claim that is right, but computed another way. */
START_TEST(random_graphs_raise_no_false_alarm) {
    size_t held = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        gw_graph *g = gw_graph_new();
        const random_graph graph = random_graph_new(g, seed, 12, _i);
        const gw_gradient_report gradient = gw_check_gradient(graph.output, NULL);
        ck_assert_msg(gradient.verdict != GW_REFUTED, "%zu: %s", (size_t)seed, gradient.message);
        const gw_node y = graph.output, x = graph.inputs[0];
        const gw_node claim = gw_div(gw_derive(gw_scale(y, 3), x), gw_number(g, 3));
        const gw_claim_report report =
            gw_check_claim(y, x, claim, &(gw_claim_options){.points = 50});
        ASSERT_NO_ERROR(g);
        ck_assert_msg(report.verdict != GW_REFUTED, "%zu: %g against %g", (size_t)seed,
                      report.claimed, report.derived);
        held += gradient.verdict == GW_HOLDS && report.verdict == GW_HOLDS;
        gw_graph_free(g);
    }
    ck_assert_uint_ge(held, 28);
}
END_TEST

#define NEURON "net = w*x + b; o = sigmoid(net); E = (t-o)^2/2"

static const struct {
    const char *formula, *wrt, *claim;
    gw_verdict verdict;
    double factor;
} claims[] = {
    {NEURON, "net", "-(t-o)*o*(1-o)", GW_HOLDS, 0},
    {NEURON, "net", "(t-o)*o*(1-o)", GW_REFUTED, -1},
    {NEURON, "net", "-(t-o)*o", GW_REFUTED, 0},
    {NEURON, "net", "-(t-o)*o*(1-o)*1.000001", GW_REFUTED, 1.000001},
    {NEURON, "net", "-(t-o)*o*(1.000001-o)", GW_REFUTED, 0},
    {NEURON, "net", "-(t-o)*o*(1-o) + 1e-9", GW_REFUTED, 0},
    {NEURON, "w", "-2*(t-o)*o*(1-o)*x", GW_REFUTED, 2},
    /* Right, though they round, cancel or overflow differently. */
    {NEURON, "w", "(o-t)*x*exp(-net)/(1+exp(-net))^2", GW_HOLDS, 0},
    {NEURON, "b", "-o^3 + (1+t)*o^2 - t*o", GW_HOLDS, 0},
    {"tanh(x)", "x", "1/cosh(x)^2", GW_HOLDS, 0},
    {"tanh(x)", "x", "4*exp(2*x)/(exp(2*x)+1)^2", GW_HOLDS, 0},
    {"tanh(x) - tanh(x)^3/3", "x", "1/cosh(x)^4", GW_HOLDS, 0},
    {"softplus(x) - x + sigmoid(-x)", "x", "-(1-sigmoid(x))*(1+sigmoid(x))", GW_HOLDS, 0},
    {"softplus(-x) + sigmoid(x)", "x", "-sigmoid(-x)^2", GW_HOLDS, 0},
    {"o = sigmoid(z); -t*log(o) - (1-t)*log(1-o)", "z", "o - t", GW_HOLDS, 0},
    {"log(x + sqrt(x^2+1))", "x", "1/sqrt(x^2+1)", GW_HOLDS, 0},
    {"sin(x)^2 + cos(x)^2 + x", "x", "1", GW_HOLDS, 0},
    {"sin(x)^2 + cos(x)^2", "x", "0", GW_HOLDS, 0},
    {"x/sqrt(1+x^2)", "x", "(1+x^2)^-1.5", GW_HOLDS, 0},
    {"exp(-(x-y)^2)", "x", "2*(y-x)*exp(-x^2)*exp(-y^2)*exp(x*y)*exp(x*y)", GW_HOLDS, 0},
    {"sign(x)", "x", "0", GW_HOLDS, 0},
    {"x^2", "x", "2*opaque(x)", GW_HOLDS, 0},
    /* Narrow domains. */
    {"asin(x)", "x", "1/sqrt(1-x^2)", GW_HOLDS, 0},
    {"log(x - 5000)", "x", "1/(x - 5000)", GW_HOLDS, 0},
    {"x^n", "x", "n*x^(n-1)", GW_HOLDS, 0},
    {"log(a*b) + sqrt(a) + sqrt(c) + sqrt(d) + sqrt(f) + sqrt(g) + sqrt(h) + x^2", "x", "2*abs(x)",
     GW_REFUTED, 0},
    {"sqrt(-1 - x^2)", "x", "1", GW_UNDECIDED, 0},
    /* Wrong only for one sign, or at one scale. */
    {"sqrt(x^2)", "x", "1", GW_REFUTED, 0},
    {"x^2", "x", "2*sqrt(x)^2", GW_REFUTED, 0},
    {"min(x, 1000)", "x", "1", GW_REFUTED, 0},
    {"max(abs(x), 0.001)", "x", "sign(x)", GW_REFUTED, 0},
    {"(max(a, b) - a)^2", "b", "where(b > a, 2*(b-a), 1)", GW_REFUTED, 0},
    {"1e-30 * x^2", "x", "0", GW_REFUTED, 0},
    {"1e30 * x^2", "x", "1e30 * x", GW_REFUTED, 0.5},
    {"x^2", "x", "0/0", GW_REFUTED, 0},
    {"x^2", "x", "opaque(x)", GW_REFUTED, 0.5},
    /* v is a vector. */
    {"logsumexp(v)", "v", "exp(v)/sum(exp(v))", GW_HOLDS, 0},
    {"sum(v)", "v", "1", GW_HOLDS, 0},
    {"sum(v*log(v) + (1-v)*log(1-v))", "v", "log(v/(1-v))", GW_HOLDS, 0},
    {"p = softmax(v); p[0]", "v", "p[0]*([1,0,0,0] - p)", GW_HOLDS, 0},
    {"p = softmax(v); p[0]", "v", "p*(1 - p)", GW_REFUTED, 0},
    {"dot(v^2, [1e20,1,1,1])", "v", "v*[2e20,2,2.000002,2]", GW_REFUTED, 0},
};

START_TEST(claims_get_the_right_verdict_from_any_seed) {
    for (size_t i = 0; i < GW_LENGTH(claims); i++) {
        gw_graph *g = gw_graph_new();
        gw_vector(g, "v", 4, NULL);
        const gw_node y = parse(g, claims[i].formula), claim = parse(g, claims[i].claim);
        const gw_claim_report report = gw_check_claim(y, gw_find(g, claims[i].wrt), claim,
                                                      &(gw_claim_options){.seed = (uint64_t)_i});
        ASSERT_NO_ERROR(g);
        ck_assert_msg(report.verdict == claims[i].verdict &&
                          is_close(report.factor, claims[i].factor, 1e-9, 0),
                      "%s, claim %s: %s (%g against %g)", claims[i].formula, claims[i].claim,
                      report.message, report.claimed, report.derived);
        gw_graph_free(g);
    }
}
END_TEST

START_TEST(a_counterexample_can_be_replayed) {
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = _i ? GW_FLOAT : GW_DOUBLE});
    const gw_node y = parse(g, NEURON), net = gw_find(g, "net"), claim = parse(g, "-(t-o)*o");
    ck_assert_int_eq(gw_check_claim(y, net, parse(g, "(o-t)*(o-o^2)"), NULL).verdict, GW_HOLDS);
    double point[4];
    const gw_claim_report report =
        gw_check_claim(y, net, claim, &(gw_claim_options){.counterexample = point, .capacity = 4});
    gw_node variables[4];
    ck_assert_uint_eq(gw_variables(y, 4, variables), 4);
    for (size_t k = 0; k < 4; k++) gw_set(variables[k], point[k]);
    ASSERT_RELATIVE(gw_value(claim), report.claimed, 0);
    ASSERT_RELATIVE(gw_value(gw_derive(y, net)), report.derived, 0);
    ck_assert(!is_close(report.claimed, report.derived, 1e-3, 0));
    gw_graph_free(g);
}
END_TEST

static const struct {
    const char *formula;
    gw_trace_kind kind;
    const char *message;
} traces[] = {
    {"x + sum(v)", GW_TRACE_NONE, "finite"},
    {"a = x - 1; b = log(a); sin(b) * 2", GW_TRACE_VALUE, "b = log(a = -1) is nan"},
    {"sum(exp(1000 * v)) - exp(1000 + x)", GW_TRACE_VALUE, "exp(scale(...)[0] = 4000) is inf"},
    {"sum([[1], [2]] * [[1, 1, 1], [1, 1, 1]] / v)", GW_TRACE_VALUE, "v[1] = 0) is inf"},
    {"where(x > 0, sqrt(x - 1), 0) + 1 / x", GW_TRACE_VALUE, "div(1, x = 0) is inf"},
    {"sum(where(v >= 0, log(v), 1))", GW_TRACE_VALUE, "log(v[1] = 0) is -inf"},
    {"c = nan; c * x", GW_TRACE_VALUE, "c is nan"},
    {"a = x^2; 3 * sqrt(a) + a", GW_TRACE_GRADIENT,
     "the gradient of a is inf, from the derivative of sqrt(a = 0)"},
    {"sum(abs(v)^0.5)", GW_TRACE_GRADIENT,
     "abs(...)[1] is inf, from the derivative of power(abs(...)[1] = 0, 0.5)"},
    {"(x - 2)^(1 + 1)", GW_TRACE_NONE, "finite"},
    {"where(x > 0, sqrt(x - 1), 0)", GW_TRACE_HIDDEN, "sqrt(shift(...) = -1) is nan, but"},
};

START_TEST(tracing_finds_the_cause) {
    for (size_t i = 0; i < GW_LENGTH(traces); i++) {
        gw_graph *g = gw_graph_new();
        gw_vector(g, "v", 3, (double[]){4, 0, -1});
        const gw_trace_report report = gw_trace(parse(g, traces[i].formula));
        ASSERT_NO_ERROR(g);
        ASSERT_CONTAINS(report.message, traces[i].message);
        ck_assert_int_eq(report.kind, traces[i].kind);
        if (report.kind != GW_TRACE_NONE)
            ck_assert(!isfinite((report.kind == GW_TRACE_GRADIENT ? gw_grad_at : gw_value_at)(
                report.node, report.element)));
        gw_graph_free(g);
    }
}
END_TEST

/* With x = −1000 and v = [1000, 0, −1000]. A NULL op means that no advice fits. */
static const struct {
    const char *formula, *op;
} spelled_out[] = {
    {"1 / (1 + exp(-x))", "sigmoid"},
    {"(exp(-x) + 1)^-1", "sigmoid"},
    {"one = 1; one / (exp(-x) + one)", "sigmoid"},
    {"z = exp(-x); z / (1 + z)", "sigmoid"},
    {"x / (1 + exp(-x))", "sigmoid"},
    {"sum(exp(v) / (exp(v) + [1, 1, 1]))", "sigmoid"},
    {"1 / (1 + exp(-v))", "sigmoid"},
    {"-log(sigmoid(x))", "bce_logits"},
    {"-log(1 - sigmoid(x / -20))", "bce_logits"},
    {"-log1p(-sigmoid(-x))", "bce_logits"},
    {"-log(-1 * sigmoid(-x) + 1)", "bce_logits"},
    {"p = 1 / (1 + exp(-v)); t = [1, 0, 1]; -mean(t*log(p) + (1-t)*log(1-p))", "bce_logits"},
    {"log(1 + exp(-x))", "softplus"},
    {"sum(log1p(exp(v)))", "softplus"},
    {"log(sum(exp(v)))", "logsumexp"},
    {"log(mean(exp(v - 3000)))", "logsumexp"},
    {"log(0 + exp(x) + exp(2 * x) + exp(3 * x))", "logsumexp"},
    {"log(dot([0.2, 0.3, 0.5], exp(v)))", "logsumexp"},
    {"log(sum([exp(-x), exp(x)]))", "logsumexp"},
    {"sum(log(sum(exp(outer(v, v)), 1))) - x", "logsumexp"},
    {"exp(v) / sum(exp(v))", "softmax"},
    {"exp(x) * (1 / (exp(x) + exp(2 * x)))", "softmax"},
    {"-log(softmax(v)[2])", "log_softmax"},
    {"-sum([0, 0, 1] * log(softmax(v)))", "log_softmax"},
    {"-log(sum([0, 0, 1] * softmax(v)))", "log_softmax"},
    {"z = exp(v - max(v)); log(z / sum(z))", "log_softmax"},
    {"z = exp(outer(v, v)); log(z / expand(sum(z, 1), 1))", "log_softmax"},
    {"-log(exp(x) / (exp(x) + exp(-x)))", "log_softmax"},
    {"(exp(x) - exp(-x)) / (exp(x) + exp(-x))", "tanh"},
    {"z = exp(-2 * x); (z - 1) / (z + 1)", "tanh"},
    {"exp(-x)", NULL},
    {"exp(-x) + exp(x)", NULL},
    {"log(x + 1000)", NULL},
    {"log(1 + exp(sqrt(x)))", NULL},
    {"log(1 + exp(exp(-x)))", NULL},
    {"log(1 + exp(x)) + exp(-x)", NULL},
    {"log(1 - exp(x + 1000))", NULL},
    {"log(dot([1, -2, 1], exp(v / 1e6)) - 1)", NULL},
    {"log(dot([1, -5, 1], exp(v / 1e6)))", NULL},
    {"sqrt(sigmoid(x))", NULL},
};

START_TEST(tracing_names_the_stable_op) {
    for (size_t i = 0; i < GW_LENGTH(spelled_out); i++) {
        gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = _i ? GW_FLOAT : GW_DOUBLE});
        gw_var(g, "x", -1000);
        gw_vector(g, "v", 3, (double[]){1000, 0, -1000});
        const gw_trace_report report = gw_trace(parse(g, spelled_out[i].formula));
        const char *op = spelled_out[i].op, *advice = strstr(report.message, "; use the op ");
        ck_assert_int_ne(report.kind, GW_TRACE_NONE);
        ck_assert_msg(op ? advice && strncmp(advice + 13, op, strlen(op)) == 0 : !advice, "%s: %s",
                      spelled_out[i].formula, report.message);
        ck_assert_pstr_eq(report.stable_op, op);
        gw_graph_free(g);
    }
}
END_TEST

static bool run_checker(int which, gw_node y, gw_node x, gw_node claim) {
    if (which == 0) return gw_check_gradient(y, NULL).verdict != GW_UNDECIDED;
    if (which == 1)
        return gw_check_claim(y, x, claim, &(gw_claim_options){.points = 20}).verdict !=
               GW_UNDECIDED;
    return gw_trace(y).kind != GW_TRACE_NONE;
}

/* Also when they run out of memory, at any allocation, and when the gradients are old. */
START_TEST(checkers_leave_the_graph_as_it_was) {
    const bool outdated = _i >= 3;
    for (size_t failing = 1, failed = 1; failed; failing++) {
        ledger book = {0};
        gw_graph *g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        const gw_node v = gw_vector(g, "v", 2, (double[]){3, 0}), claim = parse(g, "1 / sqrt(v)");
        const gw_node y = parse(g, "sum(sqrt(v))"), other = parse(g, "dot(v, v)");
        gw_backward(other);
        if (outdated) gw_set_at(v, 0, 4);
        const size_t count = gw_node_count(g);
        book.fail_at = book.requests + failing;
        const bool answered = run_checker(_i % 3, y, v, claim);
        failed = book.requests >= book.fail_at;
        book.fail_at = 0;
        ck_assert_int_eq(answered, !failed);
        if (failed) ASSERT_ERROR(g, "memory");
        ck_assert_uint_eq(gw_node_count(g), count);
        ASSERT_RELATIVE(gw_value(other), outdated ? 16 : 9, 0);
        ASSERT_RELATIVE(gw_grad_at(v, 0), 6, 0);
        ck_assert(gw_same(gw_backward_output(g), other));
        ck_assert_int_eq(gw_gradients_are_current(g), !outdated);
        gw_graph_free(g);
        ck_assert_uint_eq(book.blocks, 0);
    }
}
END_TEST

START_TEST(checkers_leave_no_gradients_of_their_own) {
    gw_graph *g = gw_graph_new();
    const gw_node x = gw_var(g, "x", 0);
    ck_assert(run_checker(_i, gw_sqrt(x), x, x));
    gw_grad(x);
    ASSERT_ERROR(g, "gw_backward first");
    gw_graph_free(g);
}
END_TEST

START_TEST(checkers_stay_on_their_side_of_a_branch) {
    gw_graph *g = gw_graph_new();
    const gw_node x = gw_var(g, "x", 1 + 1e-9);
    const gw_node y = gw_branch(gw_greater(x, gw_number(g, 1))) ? parse(g, "1e3 + x^2") : x;
    gw_check_gradient(y, NULL);
    ASSERT_NO_ERROR(g);
    const gw_claim_report report = gw_check_claim(y, x, gw_scale(x, 2), NULL);
    ck_assert_int_eq(report.verdict, GW_HOLDS);
    ck_assert_uint_gt(report.outside, 0);
    ck_assert_int_eq(gw_check_claim(y, x, x, NULL).verdict, GW_REFUTED);
    ASSERT_RELATIVE(gw_value(y), 1001, 1e-9);
    gw_graph_free(g);
}
END_TEST

START_TEST(bad_arguments_are_errors) {
    gw_graph *g = gw_graph_new(), *other = gw_graph_new();
    const gw_node v = gw_vector(g, "v", 2, NULL), y = gw_sum(v), none = {0};
    for (int which = 0; which < 3; which++) ck_assert(!run_checker(which, none, v, v));
    gw_check_gradient(v, NULL);
    ASSERT_ERROR(g, "2 elements");
    gw_check_gradient(y, &(gw_gradient_check_options){.leaves = &y, .n_leaves = 1});
    ASSERT_ERROR(g, "not a variable");
    gw_check_gradient(y, &(gw_gradient_check_options){.leaves = &v, .n_leaves = SIZE_MAX});
    ASSERT_ERROR(g, "memory");
    gw_check_gradient(y, &(gw_gradient_check_options){.tolerance = NAN});
    ASSERT_ERROR(g, "tolerance");
    gw_check_claim(y, none, v, NULL);
    ASSERT_ERROR(g, "zeroed");
    gw_check_claim(y, v, gw_var(other, NULL, 1), NULL);
    ASSERT_ERROR(g, "another graph");
    const gw_claim_report report = gw_check_claim(y, v, gw_outer(v, v), NULL);
    ASSERT_CONTAINS(report.message, "the claim has shape (2,2), but the derivative has shape (2)");
    gw_graph_reset(g);
    ck_assert_int_eq(gw_trace(y).kind, GW_TRACE_NONE);
    ck_assert_int_eq(gw_error_status(g), GW_ERROR_HANDLE);
    gw_graph_free(g);
    gw_graph_free(other);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_gradient_check_works_at_every_scale);
    tcase_add_test(tests, the_gradient_check_passes_nothing_that_it_could_not_test);
    tcase_add_test(tests, the_gradient_check_names_the_worst_element);
    tcase_add_loop_test(tests, random_graphs_raise_no_false_alarm, 0, 2);
    tcase_add_loop_test(tests, claims_get_the_right_verdict_from_any_seed, 0, 4);
    tcase_add_loop_test(tests, a_counterexample_can_be_replayed, 0, 2);
    tcase_add_test(tests, tracing_finds_the_cause);
    tcase_add_loop_test(tests, tracing_names_the_stable_op, 0, 2);
    tcase_add_loop_test(tests, checkers_leave_the_graph_as_it_was, 0, 6);
    tcase_add_loop_test(tests, checkers_leave_no_gradients_of_their_own, 0, 3);
    tcase_add_test(tests, checkers_stay_on_their_side_of_a_branch);
    tcase_add_test(tests, bad_arguments_are_errors);
}
