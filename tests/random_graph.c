#include "random_graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"

/* Every node in the pool is a scalar, a vector of COLS, or a ROWS by COLS matrix. */
enum { ROWS = 2, COLS = 3 };

typedef struct {
    gw_graph *graph;
    gw_random random;
    gw_node *pool;
    size_t count;
} builder;

static size_t below(builder *b, size_t n) { return gw_random_below(&b->random, n); }

/* Half the picks are recent, which makes the graph deep as well as wide. */
static gw_node pick(builder *b) {
    return b->pool[b->count - 1 - below(b, below(b, 2) ? RANDOM_INPUTS : b->count)];
}

static gw_node pick_of_rank(builder *b, size_t rank) {
    for (;;) {
        const gw_node node = pick(b);
        if (gw_shape_of(node).rank == rank) return node;
    }
}

static bool is_listed(const char *list, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

static gw_node elementwise_step(builder *b) {
    size_t n_ops = 0;
    while (gw_op_at(n_ops).name) n_ops++;
    const gw_op_info op = gw_op_at(below(b, below(b, 3) ? n_ops : 3));
    if (is_listed(" stop_gradient straight_through_sign ", op.name)) return gw_neg(pick(b));
    const bool narrow =
        is_listed(" div pow power sqrt hypot log log1p tan asin acos atan2 ", op.name);
    gw_node operands[3] = {{0}};
    for (size_t k = 0; k < op.operands; k++) {
        operands[k] = pick(b);
        if (narrow) operands[k] = gw_shift(gw_scale(gw_sigmoid(operands[k]), 0.6), 0.3);
    }
    /* Values that are equal but for rounding must not meet at a jump or a kink. */
    if (!narrow)
        operands[0] = below(b, 4) && is_listed(" add sub mul ", op.name)
                          ? operands[0]
                          : gw_shift(operands[0], gw_random_between(&b->random, 0.01, 0.1));
    if (op.has_constant) operands[1] = gw_number(b->graph, gw_random_between(&b->random, -1, 2));
    if (strcmp(op.name, "where") == 0)
        operands[0] = gw_less(operands[0], gw_number(b->graph, 0.123));
    if (strcmp(op.name, "bce_logits") == 0) operands[1] = gw_mean(operands[1]);
    return gw_apply(op.name, op.operands + op.has_constant, operands);
}

static gw_node tensor_step(builder *b) {
    const gw_node s = pick_of_rank(b, 0), v = pick_of_rank(b, 1), u = pick_of_rank(b, 1);
    const gw_node m = pick_of_rank(b, 2), w = pick_of_rank(b, 2), any = pick(b);
    const gw_shape matrix = {2, {ROWS, COLS}};
    const size_t i = below(b, COLS);
    const gw_node picks =
        gw_const_tensor(b->graph, NULL, (gw_shape){1, {COLS}}, (double[]){2, (double)i, 2});
    switch (below(b, 22)) {
    case 0: return gw_dot(u, v);
    case 1: return gw_outer(gw_matmul(m, v), u);
    case 2: return gw_matmul(gw_matmul(m, gw_transpose(w)), m);
    case 3: return gw_matmul(v, gw_matmul(gw_transpose(m), w));
    case 4: return gw_sum(any);
    case 5: return gw_mean(any);
    case 6: return gw_norm(gw_shift(any, 0.321));
    case 7: return gw_sum_axis(m, 0);
    case 8: return gw_sub(m, gw_expand(gw_mean_axis(w, 1), 1));
    case 9: return gw_max_axis(m, 0);
    case 10: return gw_softmax(i ? m : v);
    case 11: return gw_log_softmax(i ? v : m);
    case 12: return gw_logsumexp(gw_transpose(m));
    case 13: return gw_cross_entropy(m, gw_softmax(w));
    case 14: return gw_squared_error(u, v);
    case 15: return gw_reshape(gw_transpose(m), matrix);
    case 16: return gw_broadcast(any, matrix);
    case 17: return gw_stack(COLS, (gw_node[]){s, gw_at(v, i), gw_at(gw_at(m, 1), 0)});
    case 18: return gw_slice(gw_concat(2, (gw_node[]){m, w}, 1), 1, i, i + COLS);
    case 19: return gw_pad(gw_slice(v, 0, 1, COLS), 0, i % 2, COLS);
    case 20: return gw_gather(v, picks);
    default: return gw_scatter(v, picks, COLS);
    }
}

random_graph random_graph_new(gw_graph *graph, uint64_t seed, size_t steps, bool tensors) {
    builder b = {graph, {seed}, calloc(RANDOM_INPUTS + steps, sizeof(gw_node)), 0};
    const gw_shape shapes[RANDOM_INPUTS] = {{0}, {1, {COLS}}, {2, {ROWS, COLS}}, {1, {COLS}}};
    random_graph made = {.output = gw_number(graph, 0)};
    for (size_t i = 0; i < RANDOM_INPUTS; i++) {
        double values[ROWS * COLS];
        for (size_t j = 0; j < (size_t)ROWS * COLS; j++)
            values[j] = gw_random_between(&b.random, -1.5, 1.5);
        const char name[] = {(char)('a' + i), 0};
        made.inputs[i] = b.pool[b.count++] =
            gw_tensor(graph, name, shapes[tensors ? i : 0], values);
        made.input_size += gw_size(made.inputs[i]);
    }
    for (size_t step = 0; step < steps && !gw_error(graph); step++) {
        gw_node node = tensors && below(&b, 2) ? tensor_step(&b) : elementwise_step(&b);
        double largest = 0;
        for (size_t i = 0; i < gw_size(node); i++)
            largest = fmax(largest, fabs(gw_value_at(node, i)));
        if (largest > 2) node = gw_scale(node, 1.7 / largest);
        b.pool[b.count++] = node;
        const gw_node term = gw_sin(gw_shift(node, (double)step));
        made.output = gw_add(made.output, tensors ? gw_sum(term) : term);
    }
    free(b.pool);
    return made;
}

void read_flat(gw_status (*read)(gw_node, size_t, double *), size_t n, const gw_node *nodes,
               double *flat) {
    for (size_t i = 0; i < n; flat += gw_size(nodes[i++])) read(nodes[i], gw_size(nodes[i]), flat);
}
