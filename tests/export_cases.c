/* Exports graphs into the current folder, as ONNX or as C. For each it prints a line of JSON: its
 * name, and the inputs and outputs of the same function built for several counts of rows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../examples/networks/gpt.h"
#include "../examples/networks/lenet.h"
#include "../examples/networks/lstm.h"
#include "../examples/networks/pinn.h"
#include "../examples/networks/vae.h"
#include "base/random.h"
#include "graph/build.h"
#include "random_graph.h"

enum { BUILT_ROWS = 4, MOST_PORTS = 200, RANDOM_CASES = 12 };

typedef struct {
    gw_graph *g;
    size_t rows, seed, n_in, n_out;
    gw_node in[MOST_PORTS], out[MOST_PORTS];
} trial;

/* Numbers from low up to high; whole ones if that is more than 2. */
static gw_node fill(gw_node leaf, double low, double high) {
    gw_random random = {leaf.index};
    for (size_t i = 0; i < gw_size(leaf); i++) {
        const double x = gw_random_between(&random, low, high);
        gw_set_at(leaf, i, high > 2 ? floor(x) : x);
    }
    return leaf;
}

static gw_node weights(trial *t, gw_shape shape) {
    return fill(gw_tensor(t->g, "w", shape, NULL), -1, 1);
}

static gw_node input(trial *t, gw_shape shape, double low, double high) {
    return t->in[t->n_in++] = fill(gw_batch(t->g, "x", shape), low, high);
}

static void output(trial *t, gw_node y) { t->out[t->n_out++] = y; }

/* A function of y, and its gradient by x. */
static void with_gradient(trial *t, gw_node y, gw_node x) {
    output(t, y);
    output(t, gw_derive(gw_sum(gw_tanh(y)), x));
}

static bool is_special(gw_op op) { return op >= GW_OP_LGAMMA && op <= GW_OP_INVERSE_MILLS; }

static void elementwise_ops(trial *t, bool special) {
    const gw_node any = input(t, (gw_shape){2, {t->rows, 5}}, -0.9, 0.9),
                  positive = input(t, (gw_shape){2, {t->rows, 5}}, 1.1, 2);
    for (gw_op op = GW_OP_ADD; op <= GW_OP_WHERE; op++) {
        const bool needs_positive = gw_ops[op].trait == GW_TRAIT_STEEP && op != GW_OP_ASIN &&
                                    op != GW_OP_ACOS && op != GW_OP_ATANH && op != GW_OP_ATAN2 &&
                                    op != GW_OP_TAN && op != GW_OP_LOG1P && op != GW_OP_EXPM1;
        const gw_node x = needs_positive ? positive : any;
        const gw_node other = op == GW_OP_BCE_LOGITS ? gw_abs(any) : weights(t, (gw_shape){1, {5}});
        const gw_node operands[] = {op == GW_OP_WHERE ? gw_relu(x) : x, other, positive};
        if (is_special(op) == special)
            with_gradient(
                t, gw_name(gw_elementwise(op, operands, 1 + !special * 0.5), gw_ops[op].name), x);
    }
    if (special) output(t, gw_log_normal_cdf(gw_scale(positive, -12)));
}

static void elementwise(trial *t) { elementwise_ops(t, false); }
static void special(trial *t) { elementwise_ops(t, true); }

static void reductions(trial *t) {
    gw_node (*const whole[])(gw_node) = {
        gw_sum, gw_mean,       gw_prod,    gw_norm,        gw_variance, gw_sample_variance,
        gw_std, gw_sample_std, gw_softmax, gw_log_softmax, gw_logsumexp};
    gw_node (*const along[])(gw_node, int) = {gw_sum_axis,
                                              gw_mean_axis,
                                              gw_prod_axis,
                                              gw_max_axis,
                                              gw_min_axis,
                                              gw_variance_axis,
                                              gw_sample_variance_axis,
                                              gw_std_axis,
                                              gw_sample_std_axis,
                                              gw_argmax,
                                              gw_argmin,
                                              gw_cumsum,
                                              gw_reverse_cumsum};
    const gw_node x = input(t, (gw_shape){3, {t->rows, 3, 2}}, -1.5, 1.5);
    for (size_t i = 0; i < GW_LENGTH(whole); i++) with_gradient(t, whole[i](x), x);
    for (size_t i = 0; i < GW_LENGTH(along); i++) with_gradient(t, along[i](x, 1), x);
    output(t, gw_mean_axis(x, 0));
    output(t, gw_variance_axis(x, 0));
    output(t, gw_div(x, gw_row_count(x)));
    with_gradient(t, gw_recurrence(x, gw_cos(x), 1, 0.5), x);
    with_gradient(t, gw_reverse_recurrence(x, gw_cos(x), 0, -1), x);
    with_gradient(t, gw_cross_entropy(x, gw_softmax(gw_cos(x))), x);
    with_gradient(t, gw_squared_error(x, gw_cos(x)), x);
}

static void moves(trial *t) {
    const gw_node x = input(t, (gw_shape){3, {t->rows, 3, 4}}, -1, 1),
                  picks = input(t, (gw_shape){2, {t->rows, 3}}, 0, 5),
                  table = weights(t, (gw_shape){2, {5, 4}}), v = weights(t, (gw_shape){1, {4}});
    const gw_node ys[] = {gw_transpose(x),
                          gw_at(gw_permute(x, (size_t[]){2, 0, 1}), 3),
                          gw_reshape(x, (gw_shape){2, {3 * t->rows, 4}}),
                          gw_broadcast(gw_expand(x, 1), (gw_shape){4, {t->rows, 2, 3, 4}}),
                          gw_sum_axis(gw_stack(2, (gw_node[]){x, gw_exp(x)}), 0),
                          gw_concat(2, (gw_node[]){x, gw_slice(x, 1, 1, 3)}, 1),
                          gw_add(gw_slice_step(x, 2, 0, 4, 3), gw_slice_step(x, 2, 1, 3, 1)),
                          gw_pad_step(x, 1, 1, 9, 3),
                          gw_pad(x, 2, 2, 7),
                          gw_scatter(x, picks, 5),
                          gw_matmul(x, gw_transpose(table)),
                          gw_matmul(x, gw_transpose(x)),
                          gw_matmul(x, gw_matmul(gw_diag(v), v)),
                          gw_mul(gw_outer(gw_sum_axis(gw_at_axis(x, 2, 1), 1), v), gw_dot(v, v))};
    for (size_t i = 0; i < GW_LENGTH(ys); i++) with_gradient(t, ys[i], x);
    with_gradient(t,
                  gw_mul(gw_gather(table, picks), gw_gather(table, gw_floor(gw_scale(picks, 0.5)))),
                  table);
    output(t, gw_one_hot(picks, 5));
}

static gw_node matrices(trial *t) {
    const gw_node x = input(t, (gw_shape){3, {t->rows, 3, 3}}, -1, 1);
    return gw_add(gw_matmul(x, gw_transpose(x)), gw_identity(t->g, 3));
}

static void determinant(trial *t) { output(t, gw_det(matrices(t))); }

static void factorings(trial *t) {
    const gw_node A = matrices(t);
    const gw_node ys[] = {gw_inv(A), gw_logdet(A), gw_cholesky(A), gw_solve(A, gw_sin(A))};
    for (size_t i = 0; i < GW_LENGTH(ys); i++) output(t, ys[i]);
}

/* Added one by one in floats, these would be wrong in the third digit. */
static void long_sums(trial *t) {
    const gw_node x = input(t, (gw_shape){2, {t->rows, 1}}, 0.1, 1),
                  many = gw_broadcast(x, (gw_shape){2, {t->rows, 400000}});
    output(t, gw_sum_axis(many, 1));
    output(t, gw_at_axis(gw_cumsum(many, 1), 1, 399999));
    output(t, gw_matmul(gw_expand(many, 1), gw_expand(gw_exp(many), 2)));
}

/* The arrays between these steps are so large that a program holds only a band of their rows. */
static void bands(trial *t) {
    const size_t rows = t->rows == BUILT_ROWS ? 20000 : t->rows;
    const gw_node x = input(t, (gw_shape){2, {rows, 2}}, -1, 1),
                  wide = gw_softmax(gw_matmul(x, weights(t, (gw_shape){2, {2, 300}})));
    output(t, gw_matmul(wide, weights(t, (gw_shape){2, {300, 2}})));
    output(t, gw_sum_axis(wide, 0));
}

static void windows(trial *t) {
    for (size_t axes = 1; axes <= 3; axes++) {
        const gw_node x = input(t, (gw_shape){2 + axes, {t->rows, 4, 7, 6, 5}}, -1, 1),
                      kernel = weights(t, (gw_shape){2 + axes, {4, 2, 3, 2, 1}});
        gw_conv_options conv = {{2, 1, 3}, {1, 2, 0}, {1, 2, 1}, .groups = 2};
        const gw_pool_options pool = {{2, 1, 3}, {1, 0, 1}, {1, 2, 1}, {3}};
        with_gradient(t, gw_conv(x, kernel, &conv), x);
        conv.output_padding[0] = 1;
        with_gradient(t, gw_conv_transpose(x, kernel, &conv), x);
        output(t, gw_max_pool(x, 2, &pool));
        output(t, gw_mean_pool(x, 2, &pool));
    }
}

static void attention(trial *t) {
    const gw_node q = input(t, (gw_shape){4, {t->rows, 2, 5, 3}}, -1, 1),
                  k = input(t, (gw_shape){4, {t->rows, 1, 6, 3}}, -1, 1),
                  classes = input(t, (gw_shape){3, {t->rows, 2, 5}}, 0, 3),
                  v = weights(t, (gw_shape){2, {6, 4}}), bias = weights(t, (gw_shape){2, {5, 6}});
    /* Some queries see no key. */
    const gw_attention_options ways[] = {{.scale = 2},
                                         {.causal = true},
                                         {.bias = bias},
                                         {.causal = true, .mask = gw_relu(gw_expand(classes, -1))}};
    for (size_t i = 0; i < GW_LENGTH(ways); i++)
        with_gradient(t, gw_attention(q, k, v, &ways[i]), k);
    with_gradient(t, gw_class_loss(q, classes), q);
}

static void layers(trial *t) {
    const gw_node x = input(t, (gw_shape){3, {t->rows, 3, 4}}, -1, 1),
                  tokens = input(t, (gw_shape){2, {t->rows, 3}}, 0, 7);
    const gw_node normalized = gw_nn_batch_norm(gw_dropout(x, 0.5), "norm", NULL);
    fill(gw_find(t->g, "norm.running_mean"), -1, 1);
    fill(gw_find(t->g, "norm.running_var"), 0.5, 2);
    output(t, normalized);
    output(t, gw_nn_layer_norm(gw_nn_embedding(tokens, "words", 7, 4), "after", NULL));
}

/* A runtime draws other numbers than we do, so this asks only what all draws agree on. */
static void draws(trial *t) {
    const gw_node x = input(t, (gw_shape){2, {t->rows, 1}}, 0, 1),
                  noise = gw_random_normal(gw_broadcast(x, (gw_shape){2, {t->rows, 4000}}));
    output(t, gw_floor(gw_shift(gw_scale(gw_variance_axis(noise, 1), 3), 0.5)));
}

/* h ← tanh(h·W + x), where the step may itself be a loop of two turns. */
static void add_loop(trial *t, gw_node x, gw_scan_options options, bool nests) {
    const gw_node all = gw_permute(x, (size_t[]){1, 0, 2}), W = weights(t, (gw_shape){2, {2, 2}}),
                  first = gw_at(all, 0), h = gw_state_like(first), entry = gw_entry_like(all),
                  count = gw_state_like(gw_number(t->g, 0)), inner = gw_state_like(first);
    gw_node next = gw_tanh(gw_add(gw_matmul(nests ? inner : gw_dropout(h, 0.5), W), entry)), each,
            last[2];
    if (nests) gw_scan(2, 1, &(gw_carry){h, inner, next}, &next, NULL);
    options.n_sequences = options.n_collected = 1;
    options.sequences = &(gw_sequence){all, entry};
    options.collect = &next, options.collected = &each;
    if (options.until.graph) options.until = gw_greater(count, options.until);
    const gw_carry carries[] = {{first, h, next}, {gw_number(t->g, 0), count, gw_shift(count, 1)}};
    gw_scan(6, 2, carries, last, &options);
    with_gradient(t, gw_permute(each, (size_t[]){1, 0, 2}), x);
    output(t, last[0]);
}

static void loops(trial *t) {
    const gw_node x = input(t, (gw_shape){3, {t->rows, 6, 2}}, -1, 1);
    const gw_scan_options ways[] = {{.reverse = true},
                                    {.until = gw_const(t->g, 1.5)},
                                    {.memory = 100},
                                    {.length = gw_const(t->g, 2.5), .reverse = true},
                                    {.length = gw_const(t->g, 0)}};
    for (size_t i = 0; i < GW_LENGTH(ways); i++) add_loop(t, x, ways[i], i == 0);
}

static void root_and_sparse(trial *t) {
    const gw_node x = input(t, (gw_shape){2, {t->rows, 5}}, -1, 1), u = gw_state_like(x);
    with_gradient(t, gw_root(gw_sub(gw_add(u, gw_exp(u)), x), u, x, NULL), x);
    const gw_node total = gw_sum_axis(x, 0),
                  picks = fill(gw_const_tensor(t->g, NULL, gw_shape_of(total), NULL), 0, 5);
    gw_sparse *J = gw_sparse_jacobian(gw_mul(gw_sin(total), gw_gather(total, picks)), 1, &total);
    if (J) output(t, J->values);
    gw_sparse_free(J);
}

static void predict(trial *t, network net, double high) {
    t->in[t->n_in++] = fill(net.objective.inputs[0], 0, high);
    output(t, net.output);
}

static void lenet_case(trial *t) { predict(t, lenet(t->g, t->rows), 1); }
static void vae_case(trial *t) { predict(t, vae(t->g, t->rows), 1); }
static void lstm_case(trial *t) {
    predict(t, lstm(t->g, (lstm_sizes){t->rows, 9, 11, 16, false}), 11);
}
static void gru_case(trial *t) {
    predict(t, lstm(t->g, (lstm_sizes){t->rows, 9, 11, 16, true}), 11);
}
static void gpt_case(trial *t) { predict(t, gpt(t->g, (gpt_sizes){t->rows, 9, 11, 16, 4, 2}), 11); }

/* Its loss holds first and second derivatives. */
static void pinn_case(trial *t) {
    const network net = pinn(t->g, t->rows);
    predict(t, net, 1);
    for (size_t i = 1; i < 3; i++) t->in[t->n_in++] = fill(net.objective.inputs[i], 0, 1);
    output(t, net.objective.loss);
}

static void random_case(trial *t) {
    const random_graph r = random_batch_graph_new(t->g, t->seed, 12, t->rows);
    t->in[t->n_in++] = r.batch;
    output(t, r.per_row);
    output(t, gw_derive(r.output, r.batch));
    output(t, gw_derive(r.output, r.inputs[1]));
}

enum { AS_ONNX = 1, AS_C = 2, IN_DOUBLE = 4, EVERY_WAY = 7 };

typedef struct {
    const char *name;
    void (*build)(trial *t);
    unsigned ways;
} export_case;

static const export_case cases[] = {{"elementwise", elementwise, EVERY_WAY},
                                    {"special", special, AS_C},
                                    {"reductions", reductions, EVERY_WAY},
                                    {"moves", moves, EVERY_WAY},
                                    {"determinant", determinant, EVERY_WAY},
                                    {"factorings", factorings, AS_C},
                                    {"long_sums", long_sums, AS_C},
                                    {"attention", attention, EVERY_WAY},
                                    {"layers", layers, EVERY_WAY},
                                    {"loops", loops, EVERY_WAY},
                                    {"lenet", lenet_case, EVERY_WAY},
                                    {"lstm", lstm_case, EVERY_WAY},
                                    {"gru", gru_case, EVERY_WAY},
                                    {"gpt", gpt_case, EVERY_WAY},
                                    {"vae", vae_case, AS_ONNX},
                                    {"pinn", pinn_case, EVERY_WAY},
                                    {"implicit", root_and_sparse, EVERY_WAY},
                                    {"bands", bands, AS_C},
                                    {"draws", draws, AS_ONNX | AS_C},
                                    {"windows", windows, EVERY_WAY}};

static void require(bool holds, const char *name, const char *error) {
    if (holds) return;
    (void)fprintf(stderr, "%s: %s\n", name, error);
    exit(1);
}

static trial build(const export_case *c, gw_type type, size_t rows, size_t seed) {
    trial t = {gw_graph_new_with(&(gw_graph_options){.type = type, .threads = 1}), .rows = rows,
               .seed = seed};
    c->build(&t);
    require(!gw_error(t.g), c->name, gw_error(t.g));
    return t;
}

static void print_nodes(const char *key, size_t n, const gw_node *nodes) {
    printf("\"%s\": [", key);
    for (size_t k = 0; k < n; k++) {
        const gw_shape shape = gw_shape_of(nodes[k]);
        printf("%s[[", k ? ", " : "");
        for (size_t axis = 0; axis < shape.rank; axis++)
            printf("%s%zu", axis ? ", " : "", shape.dims[axis]);
        printf("], \"");
        for (size_t i = 0; i < gw_size(nodes[k]); i++) printf("%.17g ", gw_value_at(nodes[k], i));
        printf("\"]");
    }
    printf("]");
}

static void save(trial *t, const char *name, unsigned way, bool *seen) {
    char path[80];
    (void)snprintf(path, sizeof path, "%s.%s", name, way == AS_C ? "c" : "onnx");
    if (way == AS_ONNX) gw_write_onnx(t->n_in, t->in, t->n_out, t->out, path, NULL);
    gw_program *program = way == AS_C ? gw_compile(t->n_in, t->in, t->n_out, t->out) : NULL;
    require(!gw_error(t->g), name, gw_error(t->g));
    gw_c_report report = {0};
    const bool is_saved = !program || gw_program_export(program, path, NULL, &report) == GW_OK;
    require(is_saved, name, gw_program_error(program));
    gw_program_free(program);
    printf("{\"name\": \"%s\", \"flash\": %zu, \"ram\": %zu, \"runs\": [", name, report.flash,
           report.ram);
    bool *marks = calloc(gw_node_count(t->g), sizeof *marks);
    gw_mark_ancestors(t->n_out, t->out, marks);
    for (size_t i = 0; i < gw_node_count(t->g); i++) seen[gw_op_of_index(t->g, i)] |= marks[i];
    free(marks);
}

/* ONNX lacks these, and some random graphs have them. */
static bool has_special_op(const gw_graph *g) {
    for (size_t i = 0; i < gw_node_count(g); i++)
        if (is_special(gw_op_of_index(g, i))) return true;
    return false;
}

static void export_one(const export_case *c, gw_type type, unsigned way, size_t seed, bool *seen) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%.0zu%s", c->name, seed,
                   type == GW_DOUBLE ? "_double" : "");
    trial t = build(c, type, BUILT_ROWS, seed);
    if (seed && way == AS_ONNX && has_special_op(t.g)) {
        gw_graph_free(t.g);
        return;
    }
    save(&t, name, way, seen);
    gw_graph_free(t.g);
    for (size_t rows = 1; rows <= (way == AS_C ? 1 : RANDOM_MOST_ROWS); rows += 3) {
        t = build(c, GW_DOUBLE, rows, seed);
        printf(rows > 1 ? ", {" : "{");
        print_nodes("in", t.n_in, t.in);
        printf(", ");
        print_nodes("out", t.n_out, t.out);
        printf("}");
        gw_graph_free(t.g);
    }
    printf("]}\n");
}

/* The last line lists the ops that no case has. */
int main(int argc, char **argv) {
    const unsigned way = strcmp(argv[argc - 1], "c") == 0 ? AS_C : AS_ONNX;
    bool seen[GW_OP_COUNT] = {[GW_OP_TENSOR] = true};
    for (const export_case *c = cases; c < cases + GW_LENGTH(cases); c++) {
        if (c->ways & way) export_one(c, GW_FLOAT, way, 0, seen);
        if (c->ways & IN_DOUBLE && way == AS_ONNX) export_one(c, GW_DOUBLE, way, 0, seen);
    }
    const size_t count = argc > 2 ? strtoul(argv[1], NULL, 10) : RANDOM_CASES;
    for (size_t seed = 1; seed <= count; seed++)
        export_one(&(export_case){"random", random_case, way}, way == AS_C ? GW_FLOAT : GW_DOUBLE,
                   way, seed, seen);
    printf("\"");
    for (gw_op op = 0; op < GW_OP_COUNT; op++)
        if (!seen[op]) printf("%s ", gw_ops[op].name);
    printf("\"\n");
    return 0;
}
