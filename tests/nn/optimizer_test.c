#include "support.h"

#include "base/memory.h"

enum { SIZE = 3, STEPS = 25 };

typedef struct {
    double w[SIZE], m[SIZE], v[SIZE];
} textbook;

/* One step on Σ w⁴/4 + sin w, as the papers write it. */
static void textbook_step(textbook *s, const gw_optimizer_options *o, int t) {
    double g[SIZE], norm = 0;
    for (size_t i = 0; i < SIZE; i++) {
        g[i] = pow(s->w[i], 3) + cos(s->w[i]);
        norm = hypot(norm, g[i]);
    }
    for (size_t i = 0; i < SIZE; i++) {
        if (o->clip_norm > 0 && norm > o->clip_norm) g[i] *= o->clip_norm / norm;
        if (o->method == GW_ADAMW)
            s->w[i] -= o->rate * o->weight_decay * s->w[i];
        else
            g[i] += o->weight_decay * s->w[i];
        if (o->method == GW_SGD) {
            s->w[i] -= o->rate * g[i];
        } else if (o->method == GW_MOMENTUM || o->method == GW_NESTEROV) {
            s->m[i] = o->momentum * s->m[i] + g[i];
            s->w[i] -=
                o->rate * (o->method == GW_MOMENTUM ? s->m[i] : g[i] + o->momentum * s->m[i]);
        } else if (o->method == GW_RMSPROP) {
            s->v[i] = o->beta2 * s->v[i] + (1 - o->beta2) * g[i] * g[i];
            s->m[i] = o->momentum * s->m[i] + g[i] / (sqrt(s->v[i]) + o->epsilon);
            s->w[i] -= o->rate * s->m[i];
        } else {
            s->m[i] = o->momentum * s->m[i] + (1 - o->momentum) * g[i];
            s->v[i] = o->beta2 * s->v[i] + (1 - o->beta2) * g[i] * g[i];
            const double m = s->m[i] / (1 - pow(o->momentum, t));
            const double v = s->v[i] / (1 - pow(o->beta2, t));
            s->w[i] -= o->rate * m / (sqrt(v) + o->epsilon);
        }
    }
}

static gw_node bumpy(gw_node w) {
    return gw_sum(gw_add(gw_scale(gw_square(gw_square(w)), 0.25), gw_sin(w)));
}

static void compare_with_textbook(gw_type type, const gw_optimizer_options *given,
                                  const gw_optimizer_options *meant) {
    textbook expected = {.w = {1.5, -0.25, 0.5}};
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = type});
    const gw_node pair = gw_vector(g, "pair", 2, expected.w), single = gw_var(g, "single", 0.5);
    const gw_node loss = gw_add(bumpy(pair), bumpy(single));
    gw_optimizer *optimizer = gw_optimizer_new(loss, 0, NULL, given);
    ASSERT_NO_ERROR(g);
    const gw_compile_options compile = {.n_updates = optimizer->n_updates,
                                        .updates = optimizer->updates};
    gw_program *program = gw_compile_with(0, NULL, 1, &loss, &compile);
    gw_optimizer_free(optimizer);
    for (int t = 1; t <= STEPS; t++) {
        double value;
        textbook_step(&expected, meant, t);
        ck_assert_int_eq(gw_run(program, NULL, &value), GW_OK);
        gw_program_store(program, g);
        const double actual[SIZE] = {gw_value_at(pair, 0), gw_value_at(pair, 1), gw_value(single)};
        for (size_t i = 0; i < SIZE; i++)
            ASSERT_CLOSE(actual[i], expected.w[i], type == GW_FLOAT ? 1e-5 : 1e-13);
    }
    gw_program_free(program);
    gw_graph_free(g);
}

START_TEST(each_method_follows_its_formula) {
    const gw_optimizer_options options = {.method = (gw_method)(_i / 4),
                                          .rate = 0.05,
                                          .momentum = 0.8,
                                          .beta2 = 0.95,
                                          .epsilon = 0.01,
                                          .weight_decay = _i & 1 || _i / 4 == GW_ADAMW ? 0.2 : 0,
                                          .clip_norm = _i & 2 ? 1.5 : 0};
    compare_with_textbook(GW_DOUBLE, &options, &options);
    compare_with_textbook(GW_FLOAT, &options, &options);
}
END_TEST

START_TEST(defaults_are_the_documented_ones) {
    const gw_optimizer_options meant[] = {{GW_ADAM, 0.001, 0.9, 0.999, 1e-8, 0, .clip_norm = 0},
                                          {GW_ADAMW, 0.001, 0.9, 0.999, 1e-8, 0.01, .clip_norm = 0},
                                          {.method = GW_SGD, .rate = 0.1},
                                          {.method = GW_MOMENTUM, .rate = 0.01, .momentum = 0.9},
                                          {GW_NESTEROV, 0.01, .momentum = 0.9},
                                          {GW_RMSPROP, 0.001, .beta2 = 0.99, .epsilon = 1e-8}};
    compare_with_textbook(GW_DOUBLE, NULL, &meant[0]);
    for (size_t i = 0; i < GW_LENGTH(meant); i++)
        compare_with_textbook(GW_DOUBLE, &(gw_optimizer_options){.method = meant[i].method},
                              &meant[i]);
}
END_TEST

START_TEST(zero_can_be_asked_for) {
    const gw_optimizer_options cases[][2] = {
        {{.momentum = GW_ZERO}, {GW_ADAM, 0.001, 0, 0.999, 1e-8, 0, .clip_norm = 0}},
        {{.beta2 = GW_ZERO, .epsilon = GW_ZERO}, {GW_ADAM, 0.001, 0.9, 0, 0, 0, .clip_norm = 0}},
        {{GW_ADAMW, .weight_decay = GW_ZERO},
         {GW_ADAM, 0.001, 0.9, 0.999, 1e-8, 0, .clip_norm = 0}},
        {{GW_MOMENTUM, .momentum = GW_ZERO, .clip_norm = GW_ZERO}, {GW_SGD, .rate = 0.01}},
        {{GW_SGD, .rate = GW_ZERO}, {GW_SGD, .rate = 0}}};
    for (size_t i = 0; i < GW_LENGTH(cases); i++)
        compare_with_textbook(GW_DOUBLE, &cases[i][0], &cases[i][1]);
}
END_TEST

/* One step with a gradient of 1, −1 or 0, and then thousands with none. */
START_TEST(decaying_state_never_becomes_denormal) {
    enum { WIDTH = 300, MOST_STATE = 3 * WIDTH + 2 };
    const gw_optimizer_options options = {.method = (gw_method)(_i / 4),
                                          .rate = 0.5,
                                          .momentum = 0.6,
                                          .beta2 = 0.7,
                                          .epsilon = 1,
                                          .weight_decay = _i & 1 ? 0.5 : GW_ZERO};
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = _i & 2 ? GW_FLOAT : GW_DOUBLE});
    const gw_node w = gw_vector(g, "w", WIDTH, NULL), gradient = gw_vector(g, "g", WIDTH, NULL);
    gw_optimizer *optimizer = gw_optimizer_from_gradients(1, &w, &gradient, &options);
    const gw_compile_options compile = {.n_updates = optimizer->n_updates,
                                        .updates = optimizer->updates};
    gw_program *program = gw_compile_with(1, &gradient, 0, NULL, &compile);
    const size_t size = gw_program_inspect(program).state_size;
    double in[WIDTH] = {1, -1}, state[MOST_STATE];
    for (int step = 0; step < 4000; step++) {
        gw_run(program, in, NULL);
        in[0] = in[1] = 0;
        gw_program_state(program, size, state);
        for (size_t i = 0; i < size; i++)
            if (state[i] != 0 && !(fabs(state[i]) >= (_i & 2 ? FLT_MIN : DBL_MIN)))
                ck_abort_msg("element %zu is %g after step %d", i, state[i], step);
    }
    ck_assert(_i & 1 ? fabs(state[0]) < 1e-20 : state[0] < -0.1);
    ck_assert(state[2] == 0);
    gw_program_free(program);
    gw_optimizer_free(optimizer);
    gw_graph_free(g);
}
END_TEST

START_TEST(plain_descent_builds_two_nodes_for_each_variable) {
    gw_graph *g = gw_graph_new();
    const gw_node w = gw_vector(g, "w", 4, NULL), gradient = gw_vector(g, "g", 4, NULL);
    gw_optimizer *sgd =
        gw_optimizer_from_gradients(1, &w, &gradient, &(gw_optimizer_options){.method = GW_SGD});
    ck_assert_uint_eq(sgd->n_updates, 1);
    ck_assert_uint_eq(gw_node_count(g), 5); /* and the rate */
    gw_optimizer_free(sgd);
    gw_graph_free(g);
}
END_TEST

START_TEST(overrides_set_variables_apart) {
    gw_graph *g = gw_graph_new();
    const gw_node w[] = {gw_var(g, "a.weight", 1), gw_var(g, "a.bias", 1), gw_var(g, "b.bias", 1),
                         gw_var(g, NULL, 1)};
    const gw_node loss = gw_add(gw_add(w[0], w[1]), gw_add(gw_sign(w[2]), w[3]));
    const gw_override overrides[] = {{.names = "b.*", .frozen = true},
                                     {.names = "*.bias", .rate = 4, .weight_decay = GW_ZERO},
                                     {w[1], .rate = 2},
                                     {w[3], .weight_decay = 2}};
    gw_optimizer *sgd =
        gw_optimizer_new(loss, 0, NULL,
                         &(gw_optimizer_options){GW_SGD, 1, .weight_decay = 1, .n_overrides = 4,
                                                 .overrides = overrides});
    ASSERT_NO_ERROR(g);
    ck_assert(sgd->n_variables == 3 && sgd->n_updates == 3 && gw_same(sgd->updates[2].leaf, w[3]));
    gw_set(sgd->rate, 0.25);
    const double expected[] = {1 - 0.25 * 2, 1 - 0.5, 1 - 0.25 * 3};
    for (size_t i = 0; i < 3; i++) ASSERT_RELATIVE(gw_value(sgd->updates[i].value), expected[i], 0);
    gw_optimizer_free(sgd);
    gw_graph_free(g);
}
END_TEST

START_TEST(sign_is_refused_only_where_it_hides_a_variable) {
    gw_graph *g = gw_graph_new();
    const gw_node w = gw_var(g, "w", 1), v = gw_var(g, "v", 2);
    ck_assert_ptr_null(gw_optimizer_new(gw_mul(v, gw_sign(w)), 0, NULL, NULL));
    ASSERT_ERROR(g, "cannot train w through sign");
    ck_assert_ptr_null(gw_optimizer_new(gw_where(w, gw_less(v, w), gw_const(g, 1)), 0, NULL, NULL));
    ASSERT_ERROR(g, "reaches no variable");

    gw_optimizer_free(gw_optimizer_new(gw_mul(v, gw_sign(w)), 1, &v, NULL));
    gw_optimizer_free(gw_optimizer_new(gw_mul(w, gw_sign(w)), 0, NULL, NULL));
    gw_optimizer_free(gw_optimizer_new(gw_straight_through_sign(w), 0, NULL, NULL));
    gw_optimizer_free(gw_optimizer_new(gw_mul(v, gw_sign(gw_stop_gradient(w))), 0, NULL, NULL));
    ASSERT_NO_ERROR(g);
    gw_graph_free(g);
}
END_TEST

START_TEST(bad_options_are_named_and_change_nothing) {
    const struct {
        gw_optimizer_options options;
        const char *cause;
    } cases[] = {
        {{.method = (gw_method)9}, "method"},
        {{.rate = -1}, "rate"},
        {{.rate = NAN}, "rate"},
        {{.momentum = 1}, "momentum"},
        {{.beta2 = -0.5}, "beta2"},
        {{.epsilon = INFINITY}, "epsilon"},
        {{.weight_decay = -1}, "decay"},
        {{.clip_norm = NAN}, "clip_norm"},
        {{.n_overrides = 1}, "overrides are NULL"},
        {{.n_overrides = 1, .overrides = &(gw_override){.rate = 1}}, "a variable or names"},
        {{.n_overrides = 1, .overrides = &(gw_override){.names = "v*"}}, "(v*) applies to none"},
        {{.n_overrides = 1, .overrides = &(gw_override){.names = "w", .rate = -1}}, "negative"},
        {{.n_overrides = 1, .overrides = &(gw_override){.names = "w", .frozen = true}},
         "every variable is frozen"}};
    gw_graph *g = gw_graph_new();
    const gw_node loss = gw_sin(gw_var(g, "w", 1));
    for (size_t i = 0; i < GW_LENGTH(cases); i++) {
        ck_assert_ptr_null(gw_optimizer_new(loss, 0, NULL, &cases[i].options));
        ASSERT_ERROR(g, cases[i].cause);
        ck_assert_uint_eq(gw_node_count(g), 2);
    }
    gw_graph_free(g);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_method_follows_its_formula, 0, 24);
    tcase_add_test(tests, defaults_are_the_documented_ones);
    tcase_add_test(tests, zero_can_be_asked_for);
    tcase_add_loop_test(tests, decaying_state_never_becomes_denormal, 0, 24);
    tcase_add_test(tests, plain_descent_builds_two_nodes_for_each_variable);
    tcase_add_test(tests, overrides_set_variables_apart);
    tcase_add_test(tests, sign_is_refused_only_where_it_hides_a_variable);
    tcase_add_test(tests, bad_options_are_named_and_change_nothing);
}
