/* Every hard point, from every way of differentiating, as scalars and elementwise. */
#include "hard_points.h"
#include "support.h"

#include "base/memory.h"

typedef struct {
    const hard_point *row;
    gw_node inputs[HARD_MAX_INPUTS];
    gw_node result, total;
    size_t copies;
} built_row;

static double expected_gradient(const built_row *built, size_t k, size_t i) {
    return built->row->inputs[k].gradient[built->copies ? 0 : i];
}

static void expect_gradient(const built_row *built, const char *engine, size_t k, gw_node node,
                            double (*read)(gw_node, size_t)) {
    ck_assert_uint_eq(gw_size(node), gw_size(built->inputs[k]));
    for (size_t i = 0; i < gw_size(node); i++)
        hard_point_expect(built->row, engine, read(node, i), expected_gradient(built, k, i));
}

static void by_backward(const built_row *built) {
    for (size_t i = 0; i < gw_size(built->result); i++)
        hard_point_expect(built->row, "the value", gw_value_at(built->result, i),
                          built->row->value);
    ck_assert_int_eq(gw_backward(built->total), GW_OK);
    for (size_t k = 0; k < built->row->input_count; k++)
        expect_gradient(built, "gw_backward", k, built->inputs[k], gw_grad_at);
}

static void by_derive(const built_row *built) {
    gw_node all[HARD_MAX_INPUTS];
    ck_assert_int_eq(gw_derive_all(built->total, built->row->input_count, built->inputs, all),
                     GW_OK);
    for (size_t k = 0; k < built->row->input_count; k++) {
        expect_gradient(built, "gw_derive_all", k, all[k], gw_value_at);
        expect_gradient(built, "gw_derive", k, gw_derive(built->total, built->inputs[k]),
                        gw_value_at);
    }
}

/* A derivative built at an ordinary point must not have frozen a choice made there. */
static void by_derive_built_elsewhere(const built_row *built) {
    const size_t count = built->row->input_count;
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < gw_size(built->inputs[k]); i++)
            gw_set_at(built->inputs[k], i, 0.7 + (double)(i + k));
    gw_node all[HARD_MAX_INPUTS];
    ck_assert_int_eq(gw_derive_all(built->total, count, built->inputs, all), GW_OK);
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < gw_size(built->inputs[k]); i++)
            gw_set_at(built->inputs[k], i, built->row->inputs[k].at[built->copies ? 0 : i]);
    for (size_t k = 0; k < count; k++)
        expect_gradient(built, "gw_derive and gw_set", k, all[k], gw_value_at);
}

static void by_forward_mode(const built_row *built) {
    for (size_t k = 0; k < built->row->input_count; k++) {
        const gw_node x = built->inputs[k];
        for (size_t i = 0; i < gw_size(x); i++) {
            double direction[HARD_MAX_COPIES] = {0};
            direction[i] = 1;
            const gw_node v = gw_const_tensor(x.graph, NULL, gw_shape_of(x), direction);
            const gw_node slope = gw_jvp(built->result, 1, &x, &v);
            hard_point_expect(built->row, "gw_jvp", gw_value_at(slope, built->copies ? i : 0),
                              expected_gradient(built, k, i));
        }
    }
}

static void by_formula_out(const built_row *built) {
    for (size_t k = 0; k < built->row->input_count; k++) {
        char text[8192];
        const gw_node derivative = gw_derive(built->total, built->inputs[k]);
        ck_assert_uint_lt(gw_formula_to_string(derivative, text, sizeof text, NULL), sizeof text);
        const gw_node parsed = gw_parse(derivative.graph, text, NULL);
        ASSERT_NO_ERROR(derivative.graph);
        expect_gradient(built, text, k, parsed, gw_value_at);
    }
}

static void (*const engines[])(const built_row *) = {
    by_backward, by_derive, by_derive_built_elsewhere, by_forward_mode, by_formula_out};

/* 19 elements fill whole vector registers and leave a tail. */
static const size_t copy_counts[] = {0, 1, 19};

START_TEST(every_row_holds) {
    hard_point rows[HARD_MAX_ROWS];
    const size_t count = hard_points_read(rows);
    ck_assert_uint_ge(count, 27);
    for (size_t r = 0; r < count; r++) {
        for (size_t c = 0; c < (hard_point_is_scalar(&rows[r]) ? GW_LENGTH(copy_counts) : 1); c++) {
            gw_graph *g = gw_graph_new();
            built_row built = {.row = &rows[r], .copies = copy_counts[c]};
            built.result = hard_point_build(g, built.row, built.copies, built.inputs);
            built.total = built.copies ? gw_sum(built.result) : built.result;
            engines[_i](&built);
            ASSERT_NO_ERROR(g);
            gw_graph_free(g);
        }
    }
}
END_TEST

START_TEST(high_derivatives_of_a_gaussian) {
    static const double expected[] = {0, -2, 0, 12, 0, -120};
    static const char *const spellings[] = {"exp(−x^2)", "exp(-x*x)", "exp(-pow(x, 2))",
                                            "sum(exp(-[x]^2))"};
    for (size_t s = 0; s < GW_LENGTH(spellings); s++) {
        gw_graph *g = gw_graph_new();
        const gw_node x = gw_var(g, "x", 0);
        gw_node y = gw_parse(g, spellings[s], NULL);
        for (size_t order = 0; order < GW_LENGTH(expected); order++) {
            gw_backward(y);
            ASSERT_RELATIVE(gw_grad(x), expected[order], 0);
            y = gw_derive(y, x);
            ASSERT_RELATIVE(gw_value(y), expected[order], 0);
        }
        gw_graph_free(g);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_row_holds, 0, GW_LENGTH(engines));
    tcase_add_test(tests, high_derivatives_of_a_gaussian);
}
