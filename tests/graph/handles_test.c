/* Every function of the core headers, given what it must refuse: NULL, and zeroed, dropped, failed
 * and foreign handles. A refusal is an error that changes nothing. */
#include "support.h"

#include <limits.h>

typedef enum { ZEROED, REWOUND, RESET, FAILED, FOREIGN, FAULT_COUNT } fault;

/* Each fault comes as a scalar and as a vector, since scalars have a fast path of their own. */
enum { ALONE_CASES = 2 * FOREIGN, MIXED_CASES = 2 * FAULT_COUNT };

static gw_graph *graph, *other;
static gw_node good, loss, bad;
static size_t size, nodes_before;

static gw_node leaf_in(gw_graph *home) {
    return size == 1 ? gw_var(home, "x", 1) : gw_vector(home, "x", 2, (double[]){1, 0});
}

static void prepare(int number) {
    const fault kind = (fault)(number / 2);
    size = 1 + (size_t)number % 2;
    graph = gw_graph_new();
    other = gw_graph_new();
    bad = kind == FOREIGN ? leaf_in(other) : (gw_node){0};
    if (kind == RESET) {
        bad = leaf_in(graph);
        gw_graph_reset(graph);
    }
    good = leaf_in(graph);
    if (kind == REWOUND) {
        const gw_position mark = gw_mark(graph);
        bad = leaf_in(graph);
        gw_rewind(mark);
    }
    if (kind == FAILED) {
        bad = gw_fail(graph, GW_ERROR_ARGUMENT, "on purpose");
        gw_error_clear(graph);
    }
    /* A dropped node's place is taken again, which is what makes it dangerous. */
    loss = gw_sum(gw_square(good));
    ck_assert_int_eq(gw_backward(loss), GW_OK);
    nodes_before = gw_node_count(graph) + gw_node_count(other);
}

static void finish(void) {
    ck_assert_double_eq(gw_value_at(good, 0), 1);
    ck_assert_int_eq(gw_backward(loss), GW_OK);
    ck_assert_double_eq(gw_grad_at(good, 0), 2);
    gw_graph_free(graph);
    gw_graph_free(other);
}

static void expect_refusal(bool refused, bool reaches_graph, const char *call) {
    ck_assert_msg(refused, "%s was accepted", call);
    ck_assert_msg(!reaches_graph || gw_error(graph) || gw_error(other), "%s left no error", call);
    ck_assert_msg(gw_node_count(graph) + gw_node_count(other) == nodes_before, "%s left nodes",
                  call);
    gw_error_clear(graph);
    gw_error_clear(other);
}

static bool is_failed(gw_node node) { return gw_inspect(node).kind == GW_NODE_INVALID; }

/* Looking at a failed node records an error itself, so the call's own is noted first. */
static void expect_failed_node(gw_node node, bool reaches_graph, const char *call) {
    ck_assert_msg(!reaches_graph || gw_error(graph) || gw_error(other), "%s left no error", call);
    expect_refusal(is_failed(node) && isnan(gw_value(node)), false, call);
}

/* A zeroed handle alone names no graph that could hold the error. */
#define ALONE(refused) expect_refusal(refused, bad.graph != NULL, #refused)
#define ALONE_NODE(call) expect_failed_node(call, bad.graph != NULL, #call)
#define MIXED(refused) expect_refusal(refused, true, #refused)
#define MIXED_NODE(call) expect_failed_node(call, true, #call)
#define QUIET(refused) expect_refusal(refused, false, #refused)
#define QUIET_NODE(call) expect_failed_node(call, false, #call)
#define COUNT(array) (sizeof(array) / sizeof *(array))

static double first_operand(const double *x, void *data) {
    (void)data;
    return x[0];
}

static const gw_custom_op one_operand = {.name = "one", .operands = 1, .scalar = first_operand};
static const gw_custom_op two_operands = {.name = "two", .operands = 2, .scalar = first_operand};

START_TEST(ops_refuse_their_only_operand) {
    /* clang-format off */
    gw_node (*const plain[])(gw_node) = {
        gw_square, gw_neg, gw_sqrt, gw_exp, gw_expm1, gw_log, gw_log1p, gw_erf, gw_erfc, gw_sin,
        gw_cos, gw_tan, gw_asin, gw_acos, gw_atan, gw_sinh, gw_cosh, gw_tanh, gw_sigmoid, gw_relu,
        gw_softplus, gw_gelu, gw_sign, gw_straight_through_sign, gw_stop_gradient, gw_abs,
        gw_transpose, gw_sum, gw_mean, gw_norm, gw_softmax, gw_log_softmax, gw_logsumexp,
        gw_row_count, gw_floor, gw_log2, gw_log10, gw_asinh, gw_acosh, gw_atanh, gw_lgamma,
        gw_log_normal_cdf, gw_prod, gw_variance, gw_sample_variance, gw_std, gw_sample_std,
        gw_keep_axis, gw_diag, gw_tr};
    gw_node (*const with_number[])(gw_node, double) = {
        gw_scale, gw_shift, gw_power, gw_leaky_relu, gw_polygamma, gw_inverse_mills};
    gw_node (*const with_index[])(gw_node, size_t) = {gw_at, gw_operand, gw_one_hot};
    gw_node (*const with_axis[])(gw_node, int) = {
        gw_sum_axis, gw_mean_axis, gw_max_axis, gw_expand, gw_min_axis, gw_prod_axis,
        gw_variance_axis, gw_sample_variance_axis, gw_std_axis, gw_sample_std_axis, gw_argmax,
        gw_argmin, gw_cumsum, gw_reverse_cumsum};
    /* clang-format on */
    prepare(_i);
    for (size_t i = 0; i < COUNT(plain); i++) ALONE_NODE(plain[i](bad));
    for (size_t i = 0; i < COUNT(with_axis); i++) ALONE_NODE(with_axis[i](bad, 0));
    ALONE_NODE(gw_permute(bad, (size_t[]){0}));
    for (size_t i = 0; i < COUNT(with_number); i++) ALONE_NODE(with_number[i](bad, 1));
    for (size_t i = 0; i < COUNT(with_index); i++) ALONE_NODE(with_index[i](bad, 0));
    ALONE_NODE(gw_reshape(bad, (gw_shape){1, {size}}));
    ALONE_NODE(gw_broadcast(bad, (gw_shape){2, {2, 2}}));
    ALONE_NODE(gw_slice(bad, 0, 0, 1));
    ALONE_NODE(gw_pad(bad, 0, 0, 3));
    ALONE_NODE(gw_slice_step(bad, 0, 0, 1, 2));
    ALONE_NODE(gw_pad_step(bad, 0, 0, 3, 2));
    ALONE_NODE(gw_at_axis(bad, 0, 0));
    ALONE_NODE(gw_recurrence(bad, bad, 0, 0));
    ALONE_NODE(gw_reverse_recurrence(bad, bad, 0, 0));
    ALONE_NODE(gw_stack(1, &bad));
    ALONE_NODE(gw_concat(1, &bad, 0));
    ALONE_NODE(gw_apply("exp", 1, &bad));
    ALONE_NODE(gw_custom(&one_operand, &bad));
    ALONE_NODE(gw_name(bad, "name"));
    finish();
}
END_TEST

START_TEST(ops_refuse_any_one_operand) {
    /* clang-format off */
    gw_node (*const binary[])(gw_node, gw_node) = {
        gw_add, gw_sub, gw_mul, gw_div, gw_pow, gw_hypot, gw_atan2, gw_bce_logits, gw_min, gw_max,
        gw_less, gw_less_equal, gw_greater, gw_greater_equal, gw_equal, gw_not_equal, gw_dot,
        gw_outer, gw_matmul, gw_cross_entropy, gw_squared_error, gw_gather};
    /* clang-format on */
    prepare(_i);
    for (size_t k = 0; k < 3; k++) {
        gw_node x[] = {good, good, good};
        x[k] = bad;
        MIXED_NODE(gw_clamp(x[0], x[1], x[2]));
        MIXED_NODE(gw_where(x[0], x[1], x[2]));
        MIXED_NODE(gw_apply("where", 3, x));
        MIXED_NODE(gw_stack(3, x));
        MIXED_NODE(gw_concat(3, x, 0));
        if (k == 2) break;
        for (size_t i = 0; i < COUNT(binary); i++) MIXED_NODE(binary[i](x[0], x[1]));
        MIXED_NODE(gw_scatter(x[0], x[1], 2));
        MIXED_NODE(gw_custom(&two_operands, x));
    }
    ck_assert(!gw_same(good, bad));
    finish();
}
END_TEST

START_TEST(reads_and_writes_refuse) {
    double values[2] = {7, 7};
    prepare(_i);
    ALONE(gw_validate(bad, "test") != GW_OK);
    ALONE(isnan(gw_value(bad)));
    ALONE(isnan(gw_value_at(bad, 0)));
    ALONE(gw_values(bad, size, values) != GW_OK);
    ALONE(gw_set(bad, 7) != GW_OK);
    ALONE(gw_set_at(bad, 0, 7) != GW_OK);
    ALONE(gw_set_values(bad, size, values) != GW_OK);
    ALONE(gw_backward(bad) != GW_OK);
    ALONE(isnan(gw_grad(bad)));
    ALONE(isnan(gw_grad_at(bad, 0)));
    ALONE(gw_grads(bad, size, values) != GW_OK);
    ALONE(gw_descend(1, &bad, 1) != GW_OK);
    ALONE(isnan(gw_edge_of(bad, 0).flow));
    ALONE(gw_compile(0, NULL, 1, &bad) == NULL);
    finish();
}
END_TEST

START_TEST(inspection_finds_nothing) {
    gw_node found;
    prepare(_i);
    QUIET(is_failed(bad));
    QUIET(gw_size(bad) == 0);
    QUIET(gw_shape_of(bad).rank == 0);
    QUIET(gw_name_of(bad) == NULL);
    QUIET(gw_operand_begin(bad, 0) == 0);
    QUIET(gw_variables(bad, 1, &found) == 0);
    QUIET(gw_scope_of(bad) == 0);
    finish();
}
END_TEST

START_TEST(derivatives_refuse) {
    gw_node out[2];
    prepare(_i);
    const gw_node both[] = {good, bad}, goods[] = {good, good};
    MIXED_NODE(gw_derive(bad, good));
    MIXED_NODE(gw_derive(loss, bad));
    ALONE(gw_derive_all(bad, 1, &good, out) != GW_OK);
    MIXED(gw_derive_all(loss, 2, both, out) != GW_OK);
    ALONE(gw_vjp(bad, good, 1, &good, out) != GW_OK);
    MIXED(gw_vjp(good, bad, 1, &good, out) != GW_OK);
    MIXED(gw_vjp(loss, loss, 2, both, out) != GW_OK);
    MIXED_NODE(gw_jvp(bad, 1, &good, &good));
    MIXED_NODE(gw_jvp(loss, 2, both, goods));
    MIXED_NODE(gw_jvp(loss, 1, &good, &bad));
    MIXED_NODE(gw_jacobian(bad, 1, &good));
    MIXED_NODE(gw_jacobian(loss, 2, both));
    MIXED_NODE(gw_root(bad, good, good, NULL));
    MIXED_NODE(gw_root(good, good, bad, NULL));
    MIXED(!gw_sparse_jacobian(bad, 1, &good));
    MIXED(!gw_sparse_hessian(loss, 2, both));
    MIXED_NODE(gw_hessian(bad, 1, &good));
    MIXED_NODE(gw_hessian(loss, 2, both));
    ALONE(gw_hvp(bad, 1, &good, &good, out) != GW_OK);
    MIXED(gw_hvp(loss, 2, both, goods, out) != GW_OK);
    MIXED(gw_hvp(loss, 1, &good, &bad, out) != GW_OK);
    MIXED(gw_descend(2, both, 1) != GW_OK);
    finish();
}
END_TEST

static gw_program *compile_update(gw_node leaf, gw_node value) {
    const gw_compile_options options = {.n_updates = 1, .updates = &(gw_update){leaf, value}};
    return gw_compile_with(0, NULL, 1, &loss, &options);
}

START_TEST(compiling_refuses) {
    prepare(_i);
    MIXED(gw_compile(1, &bad, 1, &loss) == NULL);
    MIXED(gw_compile(1, &good, 1, &bad) == NULL);
    MIXED(gw_compile(1, &good, 2, (gw_node[]){loss, bad}) == NULL);
    MIXED(compile_update(bad, good) == NULL);
    MIXED(compile_update(good, bad) == NULL);
    finish();
}
END_TEST

START_TEST(a_null_graph_is_refused) {
    const gw_shape pair = {1, {2}};
    prepare(0);
    QUIET_NODE(gw_var(NULL, "x", 1));
    QUIET_NODE(gw_const(NULL, 1));
    QUIET_NODE(gw_number(NULL, 1));
    QUIET_NODE(gw_vector(NULL, "x", 2, NULL));
    QUIET_NODE(gw_matrix(NULL, "x", 2, 2, NULL));
    QUIET_NODE(gw_tensor(NULL, "x", pair, NULL));
    QUIET_NODE(gw_const_tensor(NULL, "x", pair, NULL));
    QUIET_NODE(gw_batch(NULL, "x", pair));
    QUIET_NODE(gw_fail(NULL, GW_ERROR_STATE, "nowhere"));
    QUIET_NODE(gw_find(NULL, "x"));
    QUIET_NODE(gw_node_at(NULL, 0));
    QUIET_NODE(gw_backward_output(NULL));
    QUIET(gw_rewind(gw_mark(NULL)) != GW_OK);
    QUIET(gw_scope_begin(NULL, "scope") != GW_OK);
    QUIET(gw_scope_end(NULL) != GW_OK);
    QUIET(gw_scope_at(NULL, 1).name == NULL);
    QUIET(gw_node_count(NULL) == 0);
    QUIET(gw_graph_options_of(NULL).allocator.resize == NULL);
    QUIET(gw_error(NULL) != NULL && gw_error_status(NULL) != GW_OK);
    gw_error_clear(NULL);
    gw_graph_reset(NULL);
    gw_graph_free(NULL);
    finish();
}
END_TEST

START_TEST(null_arrays_are_refused) {
    gw_node out;
    prepare(_i);
    MIXED(gw_values(good, size, NULL) != GW_OK);
    MIXED(gw_grads(good, size, NULL) != GW_OK);
    MIXED(gw_set_values(good, size, NULL) != GW_OK);
    MIXED(gw_derive_all(loss, 1, NULL, &out) != GW_OK);
    MIXED(gw_derive_all(loss, 1, &good, NULL) != GW_OK);
    MIXED(gw_vjp(loss, loss, 1, NULL, &out) != GW_OK);
    MIXED(gw_vjp(loss, loss, 1, &good, NULL) != GW_OK);
    MIXED(gw_hvp(loss, 1, NULL, &good, &out) != GW_OK);
    MIXED(gw_hvp(loss, 1, &good, NULL, &out) != GW_OK);
    MIXED(gw_hvp(loss, 1, &good, &good, NULL) != GW_OK);
    MIXED_NODE(gw_jvp(loss, 1, NULL, &good));
    MIXED_NODE(gw_jvp(loss, 1, &good, NULL));
    MIXED_NODE(gw_jacobian(loss, 1, NULL));
    MIXED_NODE(gw_hessian(loss, 1, NULL));
    MIXED_NODE(gw_apply(NULL, 1, &good));
    MIXED(gw_compile(1, NULL, 1, &loss) == NULL);
    MIXED(gw_compile(1, &good, 1, NULL) == NULL);
    MIXED(gw_compile_with(0, NULL, 1, &loss, &(gw_compile_options){.n_updates = 1}) == NULL);
    QUIET_NODE(gw_apply("exp", 1, NULL));
    QUIET_NODE(gw_stack(1, NULL));
    QUIET_NODE(gw_concat(1, NULL, 0));
    QUIET_NODE(gw_custom(NULL, &good));
    QUIET_NODE(gw_custom(&one_operand, NULL));
    QUIET_NODE(gw_find(graph, NULL));
    QUIET(gw_descend(1, NULL, 1) != GW_OK);
    QUIET(gw_compile(0, NULL, 0, NULL) == NULL);
    ck_assert_uint_eq(gw_variables(loss, 0, NULL), 1);
    ck_assert_uint_le(gw_variables(loss, 1, NULL), 1);
    gw_error_clear(graph);
    finish();
}
END_TEST

START_TEST(a_dropped_mark_is_refused) {
    prepare(_i);
    const gw_position outer = gw_mark(graph);
    leaf_in(graph);
    const gw_position inner = gw_mark(graph);
    ck_assert_int_eq(gw_rewind(outer), GW_OK);
    MIXED(gw_rewind(inner) != GW_OK);
    leaf_in(graph);
    leaf_in(graph);
    nodes_before = gw_node_count(graph);
    MIXED(gw_rewind(inner) != GW_OK);
    QUIET(gw_rewind((gw_position){0}) != GW_OK);
    finish();
}
END_TEST

START_TEST(a_null_program_is_refused) {
    double number = 0;
    ck_assert_int_ne(gw_run(NULL, &number, &number), GW_OK);
    ck_assert_int_ne(gw_run_rows(NULL, 1, NULL, NULL), GW_OK);
    ck_assert_int_ne(gw_run_rows_float(NULL, 1, NULL, NULL), GW_OK);
    ck_assert_int_ne(gw_program_state(NULL, 1, &number), GW_OK);
    ck_assert_int_ne(gw_program_set_state(NULL, 1, &number), GW_OK);
    ck_assert_int_ne(gw_program_store(NULL, NULL), GW_OK);
    ck_assert_int_ne(gw_program_fetch(NULL, NULL), GW_OK);
    ck_assert_int_ne(gw_program_print(NULL, stdout), GW_OK);
    ck_assert_int_ne(gw_program_write_c(NULL, "f", stdout), GW_OK);
    ck_assert_ptr_null(gw_program_clone(NULL));
    ck_assert_ptr_nonnull(gw_program_error(NULL));
    ck_assert_uint_eq(gw_program_inspect(NULL).instructions, 0);
    gw_program_free(NULL);
}
END_TEST

START_TEST(a_program_refuses_and_goes_on) {
    double in[2] = {3, 4}, out = 0;
    prepare(_i);
    gw_program *program = gw_compile(1, &good, 1, &loss);
    ck_assert_int_ne(gw_run(program, NULL, &out), GW_OK);
    ck_assert_ptr_nonnull(gw_program_error(program));
    ck_assert_int_ne(gw_run(program, in, NULL), GW_OK);
    ck_assert_int_ne(gw_run_rows(program, 1, NULL, (double *[]){&out}), GW_OK);
    ck_assert_int_ne(gw_run_rows(program, 1, (const double *[]){NULL}, (double *[]){&out}), GW_OK);
    ck_assert_int_ne(gw_run_rows(program, SIZE_MAX, (const double *[]){in}, (double *[]){&out}),
                     GW_OK);
    ck_assert_int_ne(gw_run_rows_float(program, 1, NULL, NULL), GW_OK);
    ck_assert_int_ne(gw_program_print(program, NULL), GW_OK);
    ck_assert_int_ne(gw_program_write_c(program, NULL, stdout), GW_OK);
    ck_assert_int_ne(gw_program_write_c(program, "f", NULL), GW_OK);
    finish();
    ck_assert_int_eq(gw_run(program, in, &out), GW_OK);
    ck_assert_double_eq(out, size == 1 ? 9 : 25);
    gw_program_free(program);
}
END_TEST

START_TEST(state_goes_only_to_its_own_leaves) {
    double state[2] = {0};
    prepare(_i);
    leaf_in(other);
    gw_program *program = compile_update(good, gw_neg(good));
    ck_assert_int_eq(gw_run(program, NULL, state), GW_OK);
    ck_assert_int_ne(gw_program_state(program, size, NULL), GW_OK);
    ck_assert_int_ne(gw_program_state(program, SIZE_MAX, state), GW_OK);
    ck_assert_int_ne(gw_program_set_state(program, size, NULL), GW_OK);
    ck_assert_int_ne(gw_program_set_state(program, SIZE_MAX, state), GW_OK);
    gw_graph_reset(graph);
    const gw_node successor = leaf_in(graph);
    gw_graph *const strangers[3] = {NULL, other, graph};
    for (size_t i = 0; i < 3; i++) {
        ck_assert_int_ne(gw_program_store(program, strangers[i]), GW_OK);
        ck_assert_int_ne(gw_program_fetch(program, strangers[i]), GW_OK);
    }
    ck_assert_double_eq(gw_value_at(successor, 0), 1);
    ck_assert_int_eq(gw_program_state(program, size, state), GW_OK);
    ck_assert_double_eq(state[0], -1);
    gw_program_free(program);
    gw_graph_free(graph);
    gw_graph_free(other);
}
END_TEST

/* Products of these wrap around to 0, or to a small number, in elements or in bytes. */
static const size_t huge[] = {SIZE_MAX, SIZE_MAX / 2 + 1, SIZE_MAX / 2 + 2, SIZE_MAX / 8 + 2,
                              SIZE_MAX / 16 + 2};

START_TEST(sizes_that_overflow_are_refused) {
    const size_t n = huge[_i], root = (size_t)1 << 4 * sizeof(size_t);
    const gw_shape shapes[] = {{1, {n}},          {2, {n, 2}},
                               {3, {n, n, 2}},    {3, {root, root, 2}},
                               {n, {1, 1, 1, 2}}, {GW_MAX_RANK + 1, {1, 1, 1, 2}}};
    double values[2] = {0};
    prepare(1);
    for (size_t i = 0; i < COUNT(shapes); i++) {
        MIXED_NODE(gw_tensor(graph, "t", shapes[i], NULL));
        MIXED_NODE(gw_const_tensor(graph, "t", shapes[i], NULL));
        MIXED_NODE(gw_batch(graph, "t", shapes[i]));
        MIXED_NODE(gw_reshape(good, shapes[i]));
        MIXED_NODE(gw_broadcast(good, shapes[i]));
    }
    const int axis = n % 2 ? INT_MAX : INT_MIN;
    MIXED_NODE(gw_vector(graph, "v", n, NULL));
    MIXED_NODE(gw_matrix(graph, "m", n, 2, NULL));
    MIXED_NODE(gw_matrix(graph, "m", root, root, NULL));
    MIXED_NODE(gw_pad(good, 0, 0, n));
    MIXED_NODE(gw_pad(good, 0, n, 3));
    MIXED_NODE(gw_pad(good, axis, 0, 3));
    MIXED_NODE(gw_slice(good, 0, 0, n));
    MIXED_NODE(gw_slice(good, 0, n, n + 1));
    MIXED_NODE(gw_slice(good, axis, 0, 1));
    MIXED_NODE(gw_scatter(good, good, n));
    MIXED_NODE(gw_concat(1, &good, axis));
    MIXED_NODE(gw_at(good, n));
    MIXED_NODE(gw_expand(good, axis));
    MIXED_NODE(gw_sum_axis(good, axis));
    MIXED_NODE(gw_mean_axis(good, axis));
    MIXED_NODE(gw_max_axis(good, axis));
    MIXED_NODE(gw_operand(loss, n));
    MIXED_NODE(gw_node_at(graph, n));
    MIXED(isnan(gw_value_at(good, n)));
    MIXED(isnan(gw_grad_at(good, n)));
    MIXED(isnan(gw_edge_of(loss, n).flow));
    MIXED(gw_set_at(good, n, 7) != GW_OK);
    MIXED(gw_values(good, n, values) != GW_OK);
    MIXED(gw_grads(good, n, values) != GW_OK);
    MIXED(gw_set_values(good, n, values) != GW_OK);
    QUIET(gw_operand_begin(loss, n) == 0);
    QUIET(gw_scope_at(graph, n).name == NULL);
    QUIET(gw_op_at(n).name == NULL);
    finish();
}
END_TEST

START_TEST(empty_tensors_are_refused) {
    const gw_shape shapes[] = {{1, {0}}, {2, {0, 2}}, {2, {2, 0}}, {4, {SIZE_MAX, 0, 1, 2}}};
    prepare(1);
    for (size_t i = 0; i < COUNT(shapes); i++) {
        MIXED_NODE(gw_tensor(graph, "t", shapes[i], NULL));
        MIXED_NODE(gw_const_tensor(graph, "t", shapes[i], NULL));
        MIXED_NODE(gw_batch(graph, "t", shapes[i]));
        MIXED_NODE(gw_reshape(good, shapes[i]));
        MIXED_NODE(gw_broadcast(good, shapes[i]));
    }
    MIXED_NODE(gw_vector(graph, "v", 0, NULL));
    MIXED_NODE(gw_matrix(graph, "m", 0, 0, NULL));
    MIXED_NODE(gw_slice(good, 0, 1, 1));
    MIXED_NODE(gw_pad(good, 0, 0, 0));
    MIXED_NODE(gw_scatter(good, good, 0));
    MIXED_NODE(gw_jacobian(loss, 0, &good));
    MIXED_NODE(gw_hessian(loss, 0, &good));
    QUIET_NODE(gw_stack(0, &good));
    QUIET_NODE(gw_concat(0, &good, 0));
    finish();
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, ops_refuse_their_only_operand, 0, ALONE_CASES);
    tcase_add_loop_test(tests, reads_and_writes_refuse, 0, ALONE_CASES);
    tcase_add_loop_test(tests, inspection_finds_nothing, 0, ALONE_CASES);
    tcase_add_loop_test(tests, ops_refuse_any_one_operand, 0, MIXED_CASES);
    tcase_add_loop_test(tests, derivatives_refuse, 0, MIXED_CASES);
    tcase_add_loop_test(tests, compiling_refuses, 0, MIXED_CASES);
    tcase_add_test(tests, a_null_graph_is_refused);
    tcase_add_loop_test(tests, null_arrays_are_refused, 0, 2);
    tcase_add_loop_test(tests, a_dropped_mark_is_refused, 0, 2);
    tcase_add_test(tests, a_null_program_is_refused);
    tcase_add_loop_test(tests, a_program_refuses_and_goes_on, 0, 2);
    tcase_add_loop_test(tests, state_goes_only_to_its_own_leaves, 0, 2);
    tcase_add_loop_test(tests, sizes_that_overflow_are_refused, 0, COUNT(huge));
    tcase_add_test(tests, empty_tensors_are_refused);
}
