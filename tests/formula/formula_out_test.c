#include "support.h"

#include <stdlib.h>

#include "base/memory.h"
#include "random_graph.h"

static const gw_parse_options open_inputs = {.make_variables = true};

static char *text_of(gw_node node, gw_formula_options options) {
    const size_t length = gw_formula_to_string(node, NULL, 0, &options);
    ASSERT_NO_ERROR(node.graph);
    char *text = malloc(length + 1);
    ck_assert_uint_eq(gw_formula_to_string(node, text, length + 1, &options), length);
    return text;
}

static void expect_text(gw_node node, gw_formula_options options, const char *expected) {
    char *text = text_of(node, options);
    ck_assert_str_eq(text, expected);
    free(text);
}

/* In a graph of its own, so that nothing but the text carries over. */
static void expect_round_trip(gw_node node, double tolerance) {
    char *text = text_of(node, (gw_formula_options){.values = true});
    const gw_graph_options options = gw_graph_options_of(node.graph);
    gw_graph *other = gw_graph_new_with(&options);
    const gw_node parsed = gw_parse(other, text, NULL);
    ck_assert_msg(!gw_error(other), "%s in %.2000s", gw_error(other), text);
    ck_assert_uint_eq(gw_shape_of(parsed).rank, gw_shape_of(node).rank);
    for (size_t axis = 0; axis < gw_shape_of(node).rank; axis++)
        ck_assert_uint_eq(gw_shape_of(parsed).dims[axis], gw_shape_of(node).dims[axis]);
    for (size_t i = 0; i < gw_size(node); i++)
        ck_assert_msg(is_close(gw_value_at(parsed, i), gw_value_at(node, i), tolerance, 1),
                      "%.17g became %.17g in %.2000s", gw_value_at(node, i), gw_value_at(parsed, i),
                      text);
    gw_graph_free(other);
    free(text);
}

/* The book's form leaves out what only guards a hard point, so it is compared where it is finite.
 */
static void expect_book_form(gw_node node, double tolerance) {
    gw_graph *g = node.graph;
    for (size_t as_typed = 0; as_typed < 2; as_typed++) {
        char *text = text_of(node, (gw_formula_options){.pretty = true, .as_typed = as_typed});
        const gw_position mark = gw_mark(g);
        const gw_node parsed = gw_parse(g, text, NULL);
        ck_assert_msg(!gw_error(g), "%s in %.2000s", gw_error(g), text);
        ck_assert_msg(gw_size(parsed) == gw_size(node) || gw_size(parsed) == 1, "%.2000s", text);
        for (size_t i = 0; i < gw_size(node); i++) {
            const double value = gw_value_at(parsed, gw_size(parsed) > 1 ? i : 0);
            ck_assert_msg(!isfinite(gw_value_at(node, i)) ||
                              is_close(value, gw_value_at(node, i), tolerance, 1),
                          "%.17g became %.17g in %.2000s", gw_value_at(node, i), value, text);
        }
        gw_rewind(mark);
        free(text);
    }
}

START_TEST(the_delta_rule_reads_as_in_the_books) {
    gw_graph *g = gw_graph_new();
    const char *neuron = "net = w * x + b; o = sigmoid(net); E = (t - o)^2 / 2";
    const gw_node error = gw_parse(g, neuron, &open_inputs),
                  delta = gw_derive(error, gw_find(g, "net"));
    expect_text(delta, (gw_formula_options){0}, "-(t - o) * o * (1 - o)");
    expect_text(delta, (gw_formula_options){.latex = true},
                "-\\left(t - o\\right) \\cdot o \\cdot \\left(1 - o\\right)");
    expect_text(delta, (gw_formula_options){.pretty = true}, "-(t - o)o(1 - o)");
    expect_text(error, (gw_formula_options){0}, "(t - o)^2 / 2");
    expect_text(error, (gw_formula_options){.definitions = true}, neuron);
    expect_text(gw_find(g, "net"), (gw_formula_options){.values = true},
                "w = 0; x = 0; b = 0; net = w * x + b");
    gw_graph_free(g);
}
END_TEST

/* Each comes out as it went in, and then in LaTeX. */
static const char *const writings[][2] = {
    {"a - (b - c) - (a + b)"},
    {"a / (b * c) * (a / b)"},
    {"(a^b)^c + a^(b^c)"},
    {"(-a)^2 - (-a^2)"},
    {"-a * b + (-2) * c - 1"},
    {"a * (-b) + (-3)^a + a^(-1)"},
    {"(a < b) == (b + 1 >= c)"},
    {"-(-a)"},
    {"leaky_relu(-a, -0.1) + atan2(a, -1)"},
    {"[a, -b][1] + ([a, b] + 1)[0]"},
    {"[[1, -2], [3, inf]] @ [a, b]"},
    {"sum_axis([[[1], [2]], [[3], [4]]], 1)"},
    {"[[a, b, 1]][:, 0:3:2][:, 1]"},
    {"a", "a"},
    {"(a + 1) / sqrt(b) - exp(-a^2)", "\\frac{a + 1}{\\sqrt{b}} - \\mathrm{e}^{-{a}^{2}}"},
    {"(a / b)^2", "{\\left(\\frac{a}{b}\\right)}^{2}"},
    {"δ + w₁ + w_ij + x12' + net + theta2 + Δw",
     "\\delta + w_{1} + w_{\\mathrm{ij}} + x_{12}' + \\mathrm{net} + \\theta_{2} + \\Delta w"},
    {"`50% {a}\\` + 変数", "\\text{50\\% \\{a\\}\\textbackslash{}} + \\text{変数}"},
    {"1e-07 * tanh(a) - inf",
     "\\left(1 \\times 10^{-7}\\right) \\cdot \\operatorname{tanh}\\left(a\\right) - \\infty"},
    {"where(a > 0, sigmoid(a), nan)",
     "\\begin{cases} \\sigma\\left(a\\right) & \\text{if } \\left[a > 0\\right] \\\\ \\mathrm{NaN} "
     "& \\text{otherwise} \\end{cases}"},
    {"[[1, 2], [3, 4]] * [a, b]", "\\begin{bmatrix} 1 & 2 \\\\ 3 & 4 \\end{bmatrix} \\odot "
                                  "\\begin{bmatrix} a \\\\ b \\end{bmatrix}"},
};

START_TEST(parentheses_stand_where_needed) {
    for (size_t i = 0; i < GW_LENGTH(writings); i++) {
        gw_graph *g = gw_graph_new();
        const gw_node node = gw_parse(g, writings[i][0], &open_inputs);
        expect_text(node, (gw_formula_options){0}, writings[i][0]);
        if (writings[i][1]) expect_text(node, (gw_formula_options){.latex = true}, writings[i][1]);
        gw_graph_free(g);
    }
}
END_TEST

START_TEST(shared_parts_are_named_once) {
    gw_graph *g = gw_graph_new();
    gw_var(g, "u1", 0);
    const gw_node x = gw_var(g, "x", 0.3), part = gw_sin(gw_shift(x, 1)), small = gw_shift(x, 2);
    expect_text(gw_mul(part, part), (gw_formula_options){0}, "u2 = sin(x + 1); u2 * u2");
    expect_text(gw_add(part, part), (gw_formula_options){.latex = true},
                "\\begin{aligned} u_{2} &= \\operatorname{sin}\\left(x + 1\\right) \\\\ & u_{2} + "
                "u_{2} \\end{aligned}");
    expect_text(gw_mul(small, small), (gw_formula_options){0}, "(x + 2) * (x + 2)");
    /* Written out in full, this would have 2¹⁰⁰⁰ terms. */
    gw_node y = x;
    for (size_t i = 0; i < 1000; i++) y = gw_sub(gw_cos(y), y);
    ck_assert_uint_lt(gw_formula_to_string(y, NULL, 0, NULL), 30000);
    expect_round_trip(y, 0);
    gw_graph_free(g);
}
END_TEST

START_TEST(deep_graphs_stay_within_the_parsers_limit) {
    gw_graph *g = gw_graph_new();
    const gw_node x = gw_var(g, "x", 0.3);
    gw_node y = x;
    for (size_t i = 0; i < 3 * (size_t)GW_MAX_NESTING; i++) y = gw_sub(x, gw_scale(y, 0.5));
    expect_round_trip(y, 0);
    gw_graph_free(g);
}
END_TEST

START_TEST(odd_names_survive) {
    static const char *const names[] = {"0.weight", "a b", "inf", "x`y", "a;\nb", "e", "exp",
                                        "x²",       "w",   "w",   "w_1", NULL,    "v1"};
    gw_graph *g = gw_graph_new();
    gw_node sum = gw_const(g, 0.5);
    for (size_t i = 0; i < GW_LENGTH(names); i++)
        sum = gw_add(sum, gw_var(g, names[i], ldexp(1, (int)i)));
    expect_text(sum, (gw_formula_options){0},
                "0.5 + `0.weight` + `a b` + `inf` + `x``y` + `a;\nb` + e + exp + `x²` + w_2 + w + "
                "w_1 + v2 + v1");
    expect_round_trip(sum, 0);
    gw_graph_free(g);
}
END_TEST

START_TEST(tensor_ops_and_their_derivatives_round_trip) {
    static const char *const formulas[] = {
        "dot(v, v * v) + sum(outer(v, v)^2) + sum(tanh(M @ v)) + sum(transpose(M) @ M) + norm(M)",
        "mean(M^3) + sum(sum_axis(M, 0)^2) + sum(mean_axis(M, 1)^2) + sum(max_axis(M * v, 1)^2)",
        "sum(softmax(M) * v) + sum(log_softmax(M)^2) + sum(logsumexp(M)^2)",
        "cross_entropy(M, softmax(M * v)) + squared_error(v, v^2)",
        "sum(reshape(M, [3, 2])^2 * expand(v, 1)) + sum(broadcast(v, [2, 2, 3])^3)",
        "v[0] * v[1] * v[2] + M[1, 2]^3 + sum([v, M[0]]^3)",
        "sum(concat(M, [v], 0)^3) + sum(slice(M, 1, 1, 3)^3) + sum(sin(pad(v, 0, 1, 5)))",
        "sum(gather(M, [1, 1, 0])^3) + sum(sin(M[[0]]))",
        "prod(M) + sum(prod(M, 0)) + sum(cumsum(M, 1)^3) + sum(min_axis(M, 1)^3)",
        "std(M) + sum(sample_std(M, 1)) + variance(v)^2 + sum(v * one_hot(argmax(M, 1), 3))^2",
        "tr(diag(v) @ Mᵀ @ M) + sum(diag(M)^3) + sum(M[:, ::2]^3) + sum(M[::-1, -1]^3)",
        "A = M @ Mᵀ + identity(2); det(A) + logdet(A) + tr(inv(A)) + sum(solve(A, M @ v)^2)",
        "sum(cholesky(M @ Mᵀ + diag(v[:2]^2))^3)",
        "sum(scatter(v, [1, 1, 0], 4)^3) / row_count(M)",
        "sum(where(M > 0, sqrt(M), v) + clamp(M, -1, v) + abs(M)^v + gelu(M) + bce_logits(v, 0.3))",
    };
    for (size_t i = 0; i < GW_LENGTH(formulas); i++) {
        gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = _i ? GW_FLOAT : GW_DOUBLE});
        const gw_node inputs[] = {
            gw_vector(g, "v", 3, (double[]){0.3, -1.1, 0.7}),
            gw_matrix(g, "M", 2, 3, (double[]){0.1, 0.9, -0.4, 1.3, -0.8, 0.6})};
        const gw_node y = gw_parse(g, formulas[i], NULL);
        const gw_node all[] = {y, gw_derive(y, inputs[0]), gw_derive(y, inputs[1]),
                               gw_hessian(y, 2, inputs)};
        for (size_t k = 0; k < GW_LENGTH(all); k++) {
            expect_round_trip(all[k], _i ? 1e-5 : 1e-14);
            if (!_i) expect_book_form(all[k], 1e-10);
            ck_assert_uint_gt(
                gw_formula_to_string(all[k], NULL, 0, &(gw_formula_options){.latex = true}), 0);
        }
        gw_graph_free(g);
    }
}
END_TEST

START_TEST(random_graphs_and_their_derivatives_round_trip) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        gw_graph *g = gw_graph_new();
        const random_graph graph = random_graph_new(g, seed, 25, _i);
        const gw_node first = gw_derive(graph.output, graph.inputs[seed % RANDOM_INPUTS]);
        expect_round_trip(graph.output, 0);
        expect_round_trip(first, 1e-13);
        expect_book_form(first, 1e-9);
        expect_round_trip(gw_derive(gw_sum(gw_square(first)), graph.inputs[0]), 1e-13);
        gw_graph_free(g);
    }
}
END_TEST

START_TEST(strings_streams_and_bad_handles) {
    gw_graph *g = gw_graph_new();
    const gw_node node = gw_parse(g, "δ + δ", &open_inputs);
    char text[16] = "";
    ck_assert_uint_eq(gw_formula_to_string(node, text, 7, NULL), 7);
    ck_assert_str_eq(text, "δ + ");
    FILE *stream = fmemopen(text, sizeof text, "w");
    ck_assert_int_eq(gw_formula_to_stream(node, stream, NULL), GW_OK);
    ck_assert_int_eq(gw_formula_to_stream((gw_node){0}, stream, NULL), GW_ERROR_HANDLE);
    (void)fclose(stream);
    ck_assert_str_eq(text, "δ + δ");
    stream = fmemopen(text, sizeof text, "r");
    ck_assert_int_eq(gw_formula_to_stream(node, stream, NULL), GW_ERROR_SYSTEM);
    (void)fclose(stream);
    ck_assert_int_eq(gw_formula_to_stream(node, NULL, NULL), GW_ERROR_ARGUMENT);
    gw_graph_reset(g);
    ck_assert_uint_eq(gw_formula_to_string(node, text, sizeof text, NULL), 0);
    ck_assert_str_eq(text, "");
    ck_assert_int_eq(gw_error_status(g), GW_ERROR_HANDLE);
    gw_graph_free(g);
}
END_TEST

START_TEST(every_allocation_may_fail) {
    ledger book = {0};
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
    const gw_node part =
        gw_add(gw_parse(g, "a = sin(x); cos(a * [1, 2])", &open_inputs), gw_var(g, NULL, 1));
    const gw_node y = gw_mul(part, part);
    for (size_t failing = 1, failed = 1; failed; failing++) {
        book.fail_at = book.requests + failing;
        const size_t length =
            gw_formula_to_string(y, NULL, 0, &(gw_formula_options){.values = true});
        failed = book.requests >= book.fail_at;
        ck_assert((length == 0) == failed);
        if (failed) ASSERT_ERROR(g, "memory");
    }
    gw_graph_free(g);
    ck_assert_uint_eq(book.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_delta_rule_reads_as_in_the_books);
    tcase_add_test(tests, parentheses_stand_where_needed);
    tcase_add_test(tests, shared_parts_are_named_once);
    tcase_add_test(tests, deep_graphs_stay_within_the_parsers_limit);
    tcase_add_test(tests, odd_names_survive);
    tcase_add_loop_test(tests, tensor_ops_and_their_derivatives_round_trip, 0, 2);
    tcase_add_loop_test(tests, random_graphs_and_their_derivatives_round_trip, 0, 2);
    tcase_add_test(tests, strings_streams_and_bad_handles);
    tcase_add_test(tests, every_allocation_may_fail);
}
