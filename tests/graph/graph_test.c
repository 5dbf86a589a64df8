/* The rules of the design, and the worked examples. */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/random.h"

static gw_graph *g;
static void new_graph(void) { g = gw_graph_new(); }
static void free_graph(void) { gw_graph_free(g); }

START_TEST(sigmoid_neuron_obeys_the_delta_rule) {
    gw_node w = gw_vector(g, "w", 3, (double[]){0.5, -0.3, 0.8});
    gw_node x = gw_vector(g, "x", 3, (double[]){1, 2, -1});
    gw_node b = gw_var(g, "b", 0.1), t = gw_const(g, 1);
    gw_node net = gw_add(gw_dot(w, x), b), o = gw_sigmoid(net);
    const gw_node error = gw_scale(gw_square(gw_sub(t, o)), 0.5);
    ck_assert_int_eq(gw_backward(error), GW_OK);
    ASSERT_CLOSE(gw_value(net), -0.8, 1e-15);
    ASSERT_CLOSE(gw_value(o), 0.310025518872388, 1e-15);
    ASSERT_CLOSE(-gw_grad(net), 0.147592231864755, 1e-15);
    gw_random random = {1};
    for (int point = 0; point < 10000; point++) {
        for (size_t i = 0; i < 3; i++) gw_set_at(w, i, gw_random_between(&random, -3, 3));
        gw_set(t, gw_random_between(&random, 0, 1));
        gw_backward(error);
        const double out = gw_value(o), delta = (gw_value(t) - out) * out * (1 - out);
        ASSERT_RELATIVE(-gw_grad(net), delta, 1e-14);
        ASSERT_RELATIVE(-gw_grad_at(w, 1), delta * 2, 1e-14);
    }
}
END_TEST

START_TEST(two_layer_net_from_scalars_and_from_matrices) {
    const double weights[2][4] = {{0.15, 0.20, 0.25, 0.30}, {0.40, 0.45, 0.50, 0.55}};
    const double biases[] = {0.35, 0.60}, inputs[] = {0.05, 0.10}, targets[] = {0.01, 0.99};
    gw_node first[2], x[2] = {gw_const(g, inputs[0]), gw_const(g, inputs[1])};
    gw_node vector = gw_stack(2, x);
    for (size_t layer = 0; layer < 2; layer++) {
        gw_node next[2];
        if (_i == 0) {
            first[layer] = gw_matrix(g, NULL, 2, 2, weights[layer]);
            vector = gw_sigmoid(gw_shift(gw_matmul(first[layer], vector), biases[layer]));
            continue;
        }
        for (size_t j = 2; j-- > 0;) {
            first[layer] = gw_var(g, NULL, weights[layer][2 * j]);
            const gw_node second = gw_var(g, NULL, weights[layer][2 * j + 1]);
            next[j] = gw_sigmoid(
                gw_shift(gw_add(gw_mul(first[layer], x[0]), gw_mul(second, x[1])), biases[layer]));
        }
        memcpy(x, next, sizeof x);
        vector = gw_stack(2, x);
    }
    const gw_node error = gw_squared_error(vector, gw_vector(g, "t", 2, targets));
    ck_assert_int_eq(gw_backward(error), GW_OK);
    ASSERT_RELATIVE(gw_value(error), 0.298371108760003, 1e-14);
    ASSERT_RELATIVE(gw_grad_at(first[0], 0), 0.000438567734474347, 1e-14);
    ASSERT_RELATIVE(gw_grad_at(first[1], 0), 0.0821670405642308, 1e-14);
}
END_TEST

START_TEST(surface_has_its_known_gradient) {
    const gw_node x = gw_var(g, "x", 0.1), y = gw_var(g, "y", 0.3);
    const gw_node f = gw_mul(
        gw_sin(gw_shift(gw_sub(gw_scale(gw_square(x), 0.5), gw_scale(gw_square(y), 0.25)), 3)),
        gw_cos(gw_sub(gw_shift(gw_scale(x, 2), 1), gw_exp(y))));
    gw_backward(f);
    ASSERT_RELATIVE(gw_value(f), 0.156646812497399, 1e-14);
    ASSERT_RELATIVE(gw_grad(x), -0.0503260578179146, 1e-14);
    ASSERT_RELATIVE(gw_grad(y), 0.114518602612607, 1e-14);
}
END_TEST

START_TEST(values_follow_leaves_and_gradients_stay) {
    const gw_node x = gw_var(g, "x", 2), v = gw_vector(g, "v", 2, (double[]){1, 2});
    const gw_node y = gw_mul(x, gw_sum(gw_square(v))), slope = gw_derive(y, x);
    ck_assert(isnan(gw_grad(x)));
    ASSERT_ERROR(g, "call gw_backward first");
    gw_backward(y);
    gw_backward(y);
    ASSERT_CLOSE(gw_grad_at(v, 1), 8, 0);
    const uint64_t revision = gw_revision(v);
    gw_set(x, 3);
    ck_assert_uint_eq(gw_revision(v), revision);
    gw_set_values(v, 2, (double[]){3, 4});
    ck_assert_uint_ne(gw_revision(v), revision);
    const gw_node later = gw_shift(y, 1), tensor_later = gw_mul(v, y);
    ASSERT_CLOSE(gw_grad_at(v, 1), 8, 0);
    ck_assert(!gw_gradients_are_current(g));
    ASSERT_CLOSE(gw_value(later), 76, 0);
    ASSERT_CLOSE(gw_value_at(tensor_later, 1), 300, 0);
    ASSERT_CLOSE(gw_value(slope), 25, 0);
    ASSERT_CLOSE(gw_grad(later), 0, 0);
    ASSERT_NO_ERROR(g);
}
END_TEST

START_TEST(data_gets_its_gradient_on_demand) {
    const gw_node w = gw_vector(g, "w", 2, (double[]){3, 4}), c = gw_const(g, 2);
    const gw_node x = gw_const_tensor(g, "x", (gw_shape){1, {2}}, (double[]){1, 2});
    gw_backward(gw_dot(w, gw_mul(x, c)));
    ASSERT_CLOSE(gw_grad_at(w, 1), 4, 0);
    ASSERT_CLOSE(gw_grad(c), 11, 0);
    ASSERT_CLOSE(gw_grad_at(x, 1), 8, 0);
}
END_TEST

START_TEST(descend_moves_each_leaf_once) {
    const gw_node x = gw_var(g, "x", 2), v = gw_vector(g, "v", 2, (double[]){1, 2}),
                  unused = gw_var(g, NULL, 7);
    const gw_position mark = gw_mark(g);
    gw_backward(gw_mul(x, gw_dot(v, gw_vector(g, NULL, 2, (double[]){1, 1}))));
    gw_rewind(mark);
    gw_vector(g, NULL, 2, (double[]){99, 99});
    ck_assert_int_eq(gw_descend(5, (gw_node[]){x, v, x, v, unused}, 0.5), GW_OK);
    ASSERT_CLOSE(gw_value(x), 0.5, 0);
    ASSERT_CLOSE(gw_value_at(v, 1), 1, 0);
    ASSERT_CLOSE(gw_value(unused), 7, 0);
    ASSERT_CLOSE(gw_grad(x), 3, 0);
}
END_TEST

START_TEST(errors_stick_and_change_nothing) {
    const gw_node column = gw_matrix(g, "col", 3, 1, NULL), v = gw_vector(g, "v", 3, NULL);
    const size_t count = gw_node_count(g);
    const gw_node bad = gw_sum(gw_tanh(gw_add(column, v)));
    gw_dot(v, column);
    ck_assert(isnan(gw_value(bad)));
    ck_assert_int_eq(gw_backward(bad), GW_ERROR_SHAPE);
    ck_assert_uint_eq(gw_node_count(g), count);
    ASSERT_CONTAINS(gw_error(g), "gw_reshape");
    ASSERT_ERROR(g, "add: 'col' (3,1) and 'v' (3)");
    ck_assert_int_eq(gw_backward(gw_sum(v)), GW_OK);
    gw_neg(bad);
    ASSERT_ERROR(g, "a call that failed");
}
END_TEST

START_TEST(each_mistake_names_its_cause) {
    const gw_node s = gw_var(g, "s", 1), v = gw_vector(g, "v", 3, NULL),
                  m = gw_matrix(g, "m", 2, 3, NULL);
    const gw_node deep = gw_tensor(g, NULL, (gw_shape){4, {2, 3, 3, 3}}, NULL),
                  other = gw_tensor(g, NULL, (gw_shape){3, {2, 3, 3}}, NULL);
#define REFUSED(call, part)                                                                        \
    (void)(call);                                                                                  \
    ASSERT_ERROR(g, part)
    REFUSED(gw_matmul(m, m), "as many columns");
    REFUSED(gw_matmul(s, m), "use gw_mul");
    REFUSED(gw_matmul(deep, other), "broadcast one way");
    REFUSED(gw_dot(m, v), "gw_matmul");
    REFUSED(gw_outer(m, v), "not both vectors");
    REFUSED(gw_squared_error(m, v), "equal shapes");
    REFUSED(gw_bce_logits(m, v), "equal shapes");
    REFUSED(gw_cross_entropy(s, s), "no axis");
    REFUSED(gw_sum_axis(m, 2), "no axis 2");
    REFUSED(gw_expand(v, 2), "no axis 2");
    REFUSED(gw_expand(v, -3), "no axis -3");
    REFUSED(gw_reshape(s, (gw_shape){9, {0}}), "at most 8 axes");
    REFUSED(gw_permute(m, (size_t[]){1, 1}), "each axis from 0 to 1 once");
    REFUSED(gw_reshape(m, (gw_shape){1, {5}}), "number of elements");
    REFUSED(gw_broadcast(m, (gw_shape){1, {3}}), "must match or have length 1");
    REFUSED(gw_slice(v, 0, 2, 4), "do not lie within");
    REFUSED(gw_at(v, 3), "no entry 3");
    REFUSED(gw_stack(2, (gw_node[]){s, v}), "differ in shape");
    REFUSED(gw_concat(2, (gw_node[]){m, other}, 0), "other than the one being joined");
    ck_assert(isnan(gw_value_at(gw_gather(v, gw_const(g, 1.5)), 0)));
    ASSERT_ERROR(g, "index 1.5");
    REFUSED(gw_scatter(m, v, 4), "must begin with");
    REFUSED(gw_vector(g, NULL, 0, NULL), "is empty");
    REFUSED(gw_matrix(g, NULL, SIZE_MAX / 2, 4, NULL), SIZE_MAX > UINT32_MAX ? "2^40" : "2^28");
    REFUSED(gw_batch(g, NULL, (gw_shape){0}), "first axis");
    REFUSED(gw_value(v), "gw_value_at");
    REFUSED(gw_value_at(v, 3), "no element 3");
    REFUSED(gw_set_values(v, 2, (double[]){1, 2}), "not 2");
    REFUSED(gw_set(gw_neg(s), 1), "cannot be set");
    REFUSED(gw_backward(v), "not a scalar");
    REFUSED(gw_name(s, "caf\xE9"), "UTF-8");
    REFUSED(gw_apply("frob", 1, &s), "'frob'");
    REFUSED(gw_apply("add", 1, &s), "takes 2");
    REFUSED(gw_apply("scale", 2, (gw_node[]){s, s}), "must be a number");
    REFUSED(gw_scope_end(g), "no scope");
    ck_assert_str_eq(gw_name_of(s), "s");
}
END_TEST

START_TEST(rewind_drops_exactly_the_newer_handles) {
    enum { MOST = 400 };
    gw_node nodes[MOST];
    gw_position marks[MOST];
    bool live[MOST];
    gw_random random = {7};
    for (size_t i = 0; i < MOST; i++) {
        marks[i] = gw_mark(g);
        nodes[i] = i % 3 ? gw_var(g, i % 2 ? "n" : NULL, (double)i)
                         : gw_vector(g, NULL, 1, (double[]){(double)i});
        live[i] = true;
        const size_t back = i - gw_random_below(&random, i < 6 ? 1 : 6);
        if (gw_random_below(&random, 4) || !live[back]) continue;
        ck_assert_int_eq(gw_rewind(marks[back]), GW_OK);
        for (size_t j = back; j <= i; j++) live[j] = false;
    }
    for (size_t i = 0; i < MOST; i++) {
        ASSERT_CLOSE(gw_value(gw_shift(nodes[i], 0.5)), live[i] ? (double)i + 0.5 : NAN, 0);
        if (!live[i]) ASSERT_ERROR(g, "dropped");
    }
    const gw_position last = gw_mark(g);
    gw_graph_reset(g);
    ck_assert_int_eq(gw_rewind(last), GW_ERROR_HANDLE);
}
END_TEST

START_TEST(names_scopes_and_structure_can_be_read) {
    const gw_node x = gw_var(g, "x", 1);
    gw_scope_begin(g, "outer");
    const gw_node w = gw_vector(g, "w", 4, NULL);
    const gw_position mark = gw_mark(g);
    gw_scope_begin(g, "inner");
    const gw_node part = gw_name(gw_slice(w, 0, 1, 3), "x");
    gw_scope_end(g);
    const gw_node y = gw_scale(gw_mul(part, x), 3);
    gw_scope_end(g);
    ck_assert_str_eq(gw_scope_at(g, gw_scope_of(part)).name, "inner");
    ck_assert_uint_eq(gw_scope_at(g, gw_scope_of(part)).parent, gw_scope_of(y));
    ck_assert_uint_eq(gw_scope_of(x), 0);
    ck_assert_uint_eq(gw_inspect(part).begin, 1);
    ASSERT_CLOSE(gw_inspect(y).constant, 3, 0);
    ck_assert(gw_same(gw_operand(gw_operand(y, 0), 1), x) && gw_same(gw_find(g, "x"), part));
    gw_node found[2];
    ck_assert_uint_eq(gw_variables(y, 2, found), 2);
    ck_assert(gw_same(found[1], w));
    gw_rewind(mark);
    ck_assert(gw_same(gw_find(g, "x"), x));
    ck_assert_uint_eq(gw_scope_of(gw_neg(x)), 0);
}
END_TEST

START_TEST(float_graphs_round_every_step) {
    gw_graph *single = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    const gw_node x = gw_var(single, "x", 0.1),
                  y = gw_sum(gw_mul(gw_vector(single, NULL, 2, (double[]){1, 2}), gw_square(x)));
    gw_backward(y);
    ASSERT_CLOSE(gw_value(x), 0.1F, 0);
    ASSERT_CLOSE(gw_value(y), 3 * (0.1F * 0.1F), 0);
    ASSERT_CLOSE(gw_grad(x), 6 * 0.1F, 0);
    gw_graph_free(single);
}
END_TEST

START_TEST(a_long_chain_is_small_and_needs_no_stack) {
    enum { LENGTH = 2000000 };
    ledger book = {0};
    gw_graph *counted =
        gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
    const gw_node x = gw_var(counted, "x", 1);
    gw_node y = x;
    for (int i = 0; i < LENGTH; i++) y = gw_add(y, x);
    gw_backward(gw_name(y, "y"));
    ASSERT_CLOSE(gw_grad(x), LENGTH + 1, 0);
    ck_assert_uint_le(book.peak_bytes / LENGTH, 48);
    gw_graph_free(counted);
    ck_assert_uint_eq(book.blocks, 0);
}
END_TEST

START_TEST(taking_a_vector_apart_costs_linear_memory) {
    enum { LENGTH = 20000 };
    ledger book = {0};
    gw_graph *counted =
        gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
    const gw_node v = gw_vector(counted, "v", LENGTH, NULL);
    gw_node y = gw_const(counted, 0);
    for (size_t i = 0; i < LENGTH; i++)
        y = gw_add(y, gw_add(gw_scale(gw_at(v, i), (double)i), gw_gather(v, gw_const(counted, 5))));
    gw_backward(y);
    ASSERT_CLOSE(gw_grad_at(v, 5), 5 + LENGTH, 0);
    ASSERT_CLOSE(gw_value_at(gw_derive(y, v), 777), 777, 0);
    ck_assert_uint_le(book.peak_bytes / LENGTH, 4000);
    gw_graph_free(counted);
}
END_TEST

static void *train_on_own_graph(void *result) {
    gw_graph *own = gw_graph_new_with(&(gw_graph_options){.threads = (size_t) * (double *)result});
    gw_node w = gw_matrix(own, "w", 130, 130, NULL);
    for (size_t i = 0; i < gw_size(w); i++) gw_set_at(w, i, sin((double)i) / 10);
    const gw_node loss = gw_mean(gw_tanh(gw_matmul(w, gw_transpose(w))));
    for (int step = 0; step < 3; step++) gw_backward(loss), gw_descend(1, &w, 100);
    *(double *)result = gw_value(loss);
    gw_graph_free(own);
    return NULL;
}

START_TEST(graphs_are_independent_of_each_other_and_of_threads) {
    double results[2] = {1, 2};
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, train_on_own_graph, &results[i]);
    for (size_t i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    ck_assert(results[0] == results[1]);
}
END_TEST

START_TEST(edges_carry_slope_and_flow) {
    const gw_node x = gw_var(g, "x", -3), v = gw_vector(g, "v", 2, (double[]){3, 4});
    const gw_node chosen = gw_where(gw_less(x, gw_const(g, 0)), gw_square(x), gw_sqrt(x));
    const gw_node dot = gw_dot(v, v), total = gw_sum(x), y = gw_mul(gw_add(chosen, total), dot);
    gw_backward(y);
    ck_assert(gw_edge_of(chosen, 0).blocked && !gw_edge_of(chosen, 1).blocked &&
              gw_edge_of(chosen, 2).blocked);
    ASSERT_CLOSE(gw_edge_of(gw_operand(chosen, 1), 0).slope, -6, 0);
    ASSERT_CLOSE(gw_edge_of(gw_operand(chosen, 1), 0).flow, -150, 0);
    ASSERT_CLOSE(gw_edge_of(gw_operand(chosen, 2), 0).flow, 0, 0);
    ASSERT_CLOSE(gw_edge_of(total, 0).flow, 25, 0);
    ASSERT_CLOSE(gw_edge_of(dot, 1).flow, 30, 1e-15);
    ck_assert(gw_same(gw_backward_output(g), y));
    ASSERT_NO_ERROR(g);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_test(tests, sigmoid_neuron_obeys_the_delta_rule);
    tcase_add_loop_test(tests, two_layer_net_from_scalars_and_from_matrices, 0, 2);
    tcase_add_test(tests, surface_has_its_known_gradient);
    tcase_add_test(tests, values_follow_leaves_and_gradients_stay);
    tcase_add_test(tests, data_gets_its_gradient_on_demand);
    tcase_add_test(tests, descend_moves_each_leaf_once);
    tcase_add_test(tests, errors_stick_and_change_nothing);
    tcase_add_test(tests, each_mistake_names_its_cause);
    tcase_add_test(tests, rewind_drops_exactly_the_newer_handles);
    tcase_add_test(tests, names_scopes_and_structure_can_be_read);
    tcase_add_test(tests, float_graphs_round_every_step);
    tcase_add_test(tests, a_long_chain_is_small_and_needs_no_stack);
    tcase_add_test(tests, taking_a_vector_apart_costs_linear_memory);
    tcase_add_test(tests, graphs_are_independent_of_each_other_and_of_threads);
    tcase_add_test(tests, edges_carry_slope_and_flow);
}
