/* A step takes a node from the pool, passes it through a few ops, and adds the result to the pool.
 * A new elementwise op is found by gw_op_at, and needs at most a row in `domains`. A new tensor op
 * needs a function and a row in `tensor_ops`. */
#include "random_graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

/* `first` is the first axis that ops may choose: 1 if axis 0 is the batch, and otherwise 0. */
typedef struct {
    gw_node node;
    size_t first;
    bool used;
} entry;

typedef struct {
    gw_graph *graph;
    gw_random random;
    bool tensors;
    size_t rows; /* 0 without a batch */
    entry *pool;
    size_t count;
    size_t first; /* of the node in hand */
} builder;

static size_t below(builder *b, size_t n) { return gw_random_below(&b->random, n); }

/* Half the picks are recent, which makes the graph deep as well as wide. */
static entry *pick(builder *b) {
    return &b->pool[b->count - 1 - below(b, below(b, 2) ? RANDOM_INPUTS : b->count)];
}

static gw_node pick_without_batch(builder *b) {
    for (;;) {
        const entry *picked = pick(b);
        if (!picked->first) return picked->node;
    }
}

/* Shapes */

static size_t size_of(gw_shape shape) {
    size_t size = 1;
    for (size_t axis = 0; axis < shape.rank; axis++) size *= shape.dims[axis];
    return size;
}

static gw_shape with_axis(gw_shape shape, size_t axis, size_t length) {
    for (size_t i = shape.rank++; i > axis; i--) shape.dims[i] = shape.dims[i - 1];
    shape.dims[axis] = length;
    return shape;
}

static gw_shape axes_from(gw_shape shape, size_t axis) {
    gw_shape rest = {0};
    while (axis < shape.rank) rest.dims[rest.rank++] = shape.dims[axis++];
    return rest;
}

/* Lengths that fill no vector register, and lengths that fill several and leave a tail. */
static size_t random_length(builder *b, size_t most) {
    const size_t length = most >= 17 && below(b, 4) == 0 ? 17 + below(b, 54) : 1 + below(b, 6);
    return gw_larger(1, length <= most ? length : most - below(b, (most + 1) / 2));
}

static gw_shape random_shape(builder *b, size_t rank, size_t most) {
    gw_shape shape = {rank, {0}};
    for (size_t axis = rank; axis-- > 0; most /= shape.dims[axis])
        shape.dims[axis] = random_length(b, axis + 1 == rank ? most : gw_smaller(most, 2 + axis));
    return shape;
}

/* A shape that broadcasts to this one: without some leading axes, and with 1 for some others. */
static gw_shape narrower(builder *b, gw_shape shape) {
    shape = axes_from(shape, below(b, 2) ? 0 : below(b, shape.rank + 1));
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (below(b, 3) == 0) shape.dims[axis] = 1;
    return shape;
}

static size_t rank_of(gw_node x) { return gw_shape_of(x).rank; }
static size_t length_of(gw_node x, size_t axis) { return gw_shape_of(x).dims[axis]; }
static gw_shape row_shape(const builder *b, gw_node x) {
    return axes_from(gw_shape_of(x), b->first);
}
static size_t free_axes(const builder *b, gw_node x) { return rank_of(x) - b->first; }
static size_t any_axis(builder *b, gw_node x) { return b->first + below(b, free_axes(b, x)); }

/* The axis, counted from either end. */
static int either_end(builder *b, gw_node x, size_t axis) {
    return (int)axis - (below(b, 2) ? (int)rank_of(x) : 0);
}

/* How many times x fits in the largest node. */
static size_t room(const builder *b, gw_node x) {
    return RANDOM_LARGEST_NODE / (size_of(row_shape(b, x)) * (b->first ? RANDOM_MOST_ROWS : 1));
}

/* Operands */

static gw_node fill(gw_random *random, gw_node leaf, double low, double high) {
    for (size_t i = 0; i < gw_size(leaf); i++)
        gw_set_at(leaf, i, gw_random_between(random, low, high));
    return leaf;
}

static gw_node random_data(builder *b, gw_shape shape) {
    return fill(&b->random, gw_const_tensor(b->graph, NULL, shape, NULL), -1, 1);
}

static gw_node random_indices(builder *b, gw_shape shape, size_t bound) {
    const gw_node indices = gw_const_tensor(b->graph, NULL, shape, NULL);
    for (size_t i = 0; i < gw_size(indices); i++) gw_set_at(indices, i, (double)below(b, bound));
    return indices;
}

/* A node of any shape that depends on the pool, with elements that differ. */
static gw_node dense_operand(builder *b, gw_shape shape) {
    const gw_node source = pick_without_batch(b);
    const size_t has = gw_size(source), wanted = size_of(shape);
    if (has == wanted) return gw_reshape(source, shape);
    gw_node flat = gw_reshape(source, (gw_shape){1, {has}});
    if (has < wanted) {
        const size_t copies = wanted / has + 1;
        flat = gw_reshape(gw_broadcast(flat, (gw_shape){2, {copies, has}}),
                          (gw_shape){1, {copies * has}});
    }
    const size_t begin = below(b, gw_size(flat) - wanted + 1);
    const gw_node part = gw_reshape(gw_slice(flat, 0, begin, begin + wanted), shape);
    return has < wanted ? gw_mul(part, random_data(b, shape)) : part;
}

/* The same, and often the end of a chain of views. */
static gw_node operand(builder *b, gw_shape shape) { /* NOLINT(misc-no-recursion) */
    const size_t rank = shape.rank, kind = below(b, 7), axis = below(b, rank);
    const bool may_grow = size_of(shape) <= RANDOM_LARGEST_NODE / 3;
    gw_shape whole = shape;
    if (kind < 2 && rank >= 2) {
        whole.dims[rank - 1] = shape.dims[rank - 2], whole.dims[rank - 2] = shape.dims[rank - 1];
        return gw_transpose(operand(b, whole));
    }
    if (kind == 2 && rank >= 1 && may_grow) {
        const size_t begin = below(b, 3);
        whole.dims[axis] += 2;
        return gw_slice(operand(b, whole), (int)axis, begin, begin + shape.dims[axis]);
    }
    if (kind == 3 && rank < RANDOM_MOST_RANK && may_grow) {
        const size_t i = below(b, 2);
        return gw_at(operand(b, with_axis(shape, 0, 2)), i);
    }
    return dense_operand(b, shape);
}

/* A node that broadcasts to x. */
static gw_node partner(builder *b, gw_node x) {
    const gw_shape row = row_shape(b, x);
    for (int attempt = 0; attempt < 3; attempt++) {
        const entry *other = pick(b);
        const gw_shape others = axes_from(gw_shape_of(other->node), other->first);
        if (other->first == b->first && others.rank == row.rank &&
            memcmp(others.dims, row.dims, row.rank * sizeof *row.dims) == 0)
            return other->node;
    }
    return operand(b, narrower(b, row));
}

/* Another node of x's shape, with its batch. */
static gw_node twin(builder *b, gw_node x) {
    if (!b->first) return operand(b, gw_shape_of(x));
    const gw_node other = partner(b, x);
    return gw_mul(gw_cos(x), other);
}

/* Elementwise ops */

static bool is_listed(const char *list, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

/* The operands of these ops are squeezed into [low, low + 0.6]. */
static const struct {
    const char *ops;
    double low;
} domains[] = {{" div pow power sqrt hypot log log1p tan asin acos atan2 ", 0.3},
               {" log2 log10 atanh lgamma polygamma ", 0.3},
               {" acosh ", 1.3}};

static gw_node any_elementwise_op(builder *b, gw_node x) {
    size_t n_ops = 0;
    while (gw_op_at(n_ops).name) n_ops++;
    const gw_op_info op = gw_op_at(below(b, below(b, 3) ? n_ops : 3));
    if (is_listed(" stop_gradient straight_through_sign ", op.name)) return gw_neg(x);
    gw_node operands[3] = {x};
    for (size_t k = 1; k < op.operands; k++)
        operands[k] = b->tensors ? partner(b, x) : pick(b)->node;
    if (op.operands > 1 && strcmp(op.name, "bce_logits") != 0) {
        const size_t place = below(b, op.operands);
        operands[0] = operands[place], operands[place] = x;
    }
    bool narrow = false;
    for (size_t i = 0; i < GW_LENGTH(domains); i++)
        for (size_t k = 0; k < op.operands && is_listed(domains[i].ops, op.name); k++) {
            operands[k] = gw_shift(gw_scale(gw_sigmoid(operands[k]), 0.6), domains[i].low);
            narrow = true;
        }
    /* Values that are equal but for rounding must not meet at a jump or a kink. */
    if (!narrow && !(below(b, 4) && is_listed(" add sub mul ", op.name)))
        operands[0] = gw_shift(operands[0], gw_random_between(&b->random, 0.01, 0.1));
    if (op.has_constant) operands[1] = gw_number(b->graph, gw_random_between(&b->random, -1, 2));
    if (is_listed(" polygamma inverse_mills ", op.name))
        operands[1] = gw_number(b->graph, (double)below(b, 2));
    if (strcmp(op.name, "where") == 0)
        operands[0] = gw_less(operands[0], gw_number(b->graph, 0.123));
    if (strcmp(op.name, "bce_logits") == 0) operands[1] = gw_mean(operands[1]);
    return gw_apply(op.name, op.operands + op.has_constant, operands);
}

/* Views */

static gw_node any_transpose(builder *b, gw_node x) {
    (void)b;
    return gw_transpose(x);
}

static gw_node any_slice(builder *b, gw_node x) {
    const size_t axis = any_axis(b, x), length = length_of(x, axis);
    const size_t begin = below(b, (length + 1) / 2);
    const size_t end = length - below(b, (length - begin + 1) / 2), step = 1 + below(b, 5) / 2;
    return gw_slice_step(x, either_end(b, x, axis), begin, end, step);
}

static gw_node any_permute(builder *b, gw_node x) {
    size_t order[GW_MAX_RANK] = {0};
    for (size_t axis = b->first; axis < rank_of(x); axis++) {
        const size_t place = b->first + below(b, axis + 1 - b->first);
        order[axis] = order[place], order[place] = axis;
    }
    return gw_permute(x, order);
}

static gw_node any_diag(builder *b, gw_node x) {
    if (rank_of(x) == 1) return gw_size(x) <= room(b, x) ? gw_diag(x) : x;
    while (rank_of(x) > 2) x = gw_at(x, 0);
    return gw_diag(x);
}

/* Deals the prime factors of the size among the new axes. */
static gw_node any_reshape(builder *b, gw_node x) {
    gw_shape shape = {1 + below(b, RANDOM_MOST_RANK - b->first), {0}};
    for (size_t axis = 0; axis < shape.rank; axis++) shape.dims[axis] = 1;
    for (size_t left = size_of(row_shape(b, x)), factor = 2; left > 1; factor++)
        for (; left % factor == 0; left /= factor) shape.dims[below(b, shape.rank)] *= factor;
    return gw_reshape(x, b->first ? with_axis(shape, 0, b->rows) : shape);
}

static gw_node any_expand(builder *b, gw_node x) {
    return gw_expand(x, (int)(b->first + below(b, free_axes(b, x) + 1)));
}

static gw_node any_broadcast(builder *b, gw_node x) {
    const size_t axis = b->first + below(b, free_axes(b, x) + 1);
    const gw_shape shape = with_axis(gw_shape_of(x), axis, random_length(b, room(b, x)));
    return gw_broadcast(axis ? gw_expand(x, (int)axis) : x, shape);
}

static gw_node any_at(builder *b, gw_node x) {
    const size_t axis = any_axis(b, x), i = below(b, length_of(x, axis));
    return gw_at_axis(x, either_end(b, x, axis), i);
}

static gw_node any_pad(builder *b, gw_node x) {
    const size_t axis = any_axis(b, x), extra = 1 + below(b, 2);
    const size_t begin = below(b, extra + 1), step = 1 + below(b, 2);
    return gw_pad_step(x, either_end(b, x, axis), begin,
                       (length_of(x, axis) - 1) * step + 1 + extra, step);
}

static gw_node any_concat(builder *b, gw_node x) {
    const size_t axis = any_axis(b, x), end = 1 + below(b, length_of(x, axis));
    const gw_node parts[] = {gw_slice(twin(b, x), (int)axis, 0, end), x, x};
    return gw_concat(2 + below(b, 2), parts, (int)axis);
}

static gw_node any_stack(builder *b, gw_node x) {
    const gw_node parts[] = {x, twin(b, x), x};
    return gw_stack(1 + below(b, 3), parts);
}

/* Reductions */

static gw_node any_axis_reduction(builder *b, gw_node x) {
    static gw_node (*const ops[])(gw_node, int) = {gw_sum_axis, gw_mean_axis, gw_max_axis,
                                                   gw_min_axis, gw_variance_axis};
    const size_t axis = below(b, rank_of(x)), op = below(b, GW_LENGTH(ops));
    if (axis == 0) b->first = 0;
    return ops[op](x, either_end(b, x, axis));
}

/* The factors are at most 1, so that a long product stays finite. */
static gw_node any_product(builder *b, gw_node x) {
    const size_t axis = below(b, rank_of(x) + 1);
    if (axis == 0 || axis == rank_of(x)) b->first = 0;
    return axis == rank_of(x) ? gw_prod(gw_cos(x))
                              : gw_prod_axis(gw_cos(x), either_end(b, x, axis));
}

/* The data keeps the elements apart: these ops have a jump or a kink where they are equal. */
static gw_node any_statistic(builder *b, gw_node x) {
    static gw_node (*const ops[])(gw_node, int) = {gw_argmax, gw_argmin, gw_std_axis,
                                                   gw_sample_std_axis, gw_sample_variance_axis};
    const size_t axis = any_axis(b, x), length = length_of(x, axis), op = below(b, GW_LENGTH(ops));
    if (length == 1) return x;
    const gw_node apart = gw_add(x, random_data(b, row_shape(b, x)));
    const gw_node y = ops[op](apart, either_end(b, x, axis));
    if (op < 2 && axis + 1 == rank_of(x)) return gw_mul(x, gw_one_hot(y, length));
    return op < 2 ? gw_mul(x, gw_cos(gw_keep_axis(y))) : y;
}

static gw_node any_running_op(builder *b, gw_node x) {
    const int axis = either_end(b, x, below(b, rank_of(x)));
    if (below(b, 2)) return (below(b, 2) ? gw_cumsum : gw_reverse_cumsum)(x, axis);
    const gw_node factors = gw_sin(twin(b, x));
    return (below(b, 2) ? gw_recurrence : gw_reverse_recurrence)(factors, x, axis, 0.7);
}

/* The reduced axis comes back as a broadcast, in the middle as often as at an end. */
static gw_node centre(builder *b, gw_node x) {
    const size_t axis = any_axis(b, x);
    return gw_sub(x, gw_scale(gw_keep_axis(gw_mean_axis(x, either_end(b, x, axis))), 0.9));
}

static gw_node any_softmax(builder *b, gw_node x) {
    static gw_node (*const ops[])(gw_node) = {gw_softmax, gw_log_softmax, gw_logsumexp};
    return ops[below(b, GW_LENGTH(ops))](x);
}

static gw_node any_total(builder *b, gw_node x) {
    static gw_node (*const totals[])(gw_node) = {gw_sum, gw_mean, gw_norm, gw_variance};
    b->first = 0;
    return totals[below(b, GW_LENGTH(totals))](gw_shift(x, 0.321));
}

static gw_node any_loss(builder *b, gw_node x) {
    const gw_node targets = twin(b, x);
    b->first = 0;
    return below(b, 2) ? gw_cross_entropy(x, gw_softmax(targets)) : gw_squared_error(x, targets);
}

/* Indexing */

static gw_node any_gather(builder *b, gw_node x) {
    const size_t rank = below(b, gw_smaller(2, RANDOM_MOST_RANK + 1 - rank_of(x)) + 1);
    const gw_shape shape = random_shape(b, rank, room(b, x) * length_of(x, 0));
    return gw_gather(x, random_indices(b, shape, length_of(x, 0)));
}

static gw_node any_scatter(builder *b, gw_node x) {
    gw_shape shape = gw_shape_of(x);
    shape.rank = 1 + below(b, gw_smaller(2, shape.rank));
    const size_t length = random_length(b, room(b, x) * size_of(shape));
    return gw_scatter(x, random_indices(b, shape, length), length);
}

/* Products */

static gw_node any_vector_product(builder *b, gw_node x) {
    if (rank_of(x) > 1) x = gw_reshape(x, (gw_shape){1, {gw_size(x)}});
    if (below(b, 2)) return gw_dot(x, twin(b, x));
    return gw_outer(x, operand(b, random_shape(b, 1, room(b, x))));
}

/* x is either factor. The other is a vector, a matrix, or a stack that is narrower or deeper. */
static gw_node any_matmul(builder *b, gw_node x) {
    const size_t rank = rank_of(x);
    const bool on_left = free_axes(b, x) < 2 ? b->first || below(b, 2) : below(b, 2);
    const size_t inner = length_of(x, on_left || rank == 1 ? rank - 1 : rank - 2);
    gw_shape other = {1, {inner}};
    if (below(b, 6)) {
        gw_shape stack = row_shape(b, x);
        stack.rank -= gw_smaller(stack.rank, 2);
        const bool deeper = !b->first && rank < RANDOM_MOST_RANK && room(b, x) >= 3 && !below(b, 3);
        other = deeper ? with_axis(stack, 0, 2 + below(b, 2)) : narrower(b, stack);
        const size_t most = gw_smaller(room(b, x) / (deeper ? 3 : 1) * inner,
                                       RANDOM_LARGEST_NODE / (size_of(other) * inner));
        other = with_axis(other, other.rank, inner);
        other = with_axis(other, other.rank - !on_left, random_length(b, most));
    }
    return on_left ? gw_matmul(x, operand(b, other)) : gw_matmul(operand(b, other), x);
}

/* Both factors have the batch, if x has one. In a matrix the product sums over it. */
static gw_node any_gram(builder *b, gw_node x) {
    const size_t rank = rank_of(x);
    if (rank < 2 || length_of(x, rank - 1) > room(b, x)) return x;
    const gw_node product = gw_matmul(gw_transpose(x), twin(b, x));
    if (rank == 2) b->first = 0;
    return product;
}

/* An op is drawn in proportion to its weight, among those whose needs the node meets. */
static const struct {
    gw_node (*apply)(builder *b, gw_node x);
    size_t weight;
    size_t axes; /* at least so many, besides a batch */
    size_t room; /* the result may be so many times larger */
    bool adds_axis, refuses_batch;
} tensor_ops[] = {
    {any_elementwise_op, .weight = 14},
    {any_transpose, .weight = 4, .axes = 2},
    {any_slice, .weight = 3, .axes = 1},
    {any_reshape, .weight = 2},
    {any_expand, .weight = 1, .adds_axis = true},
    {any_broadcast, .weight = 2, .room = 2, .adds_axis = true},
    {any_at, .weight = 2, .axes = 1},
    {any_permute, .weight = 3, .axes = 2},
    {any_diag, .weight = 1, .axes = 1, .refuses_batch = true},
    {any_product, .weight = 2, .axes = 1},
    {any_statistic, .weight = 2, .axes = 1},
    {any_running_op, .weight = 2, .axes = 1},
    {any_pad, .weight = 1, .axes = 1, .room = 3},
    {any_concat, .weight = 2, .axes = 1, .room = 3},
    {any_stack, .weight = 1, .room = 3, .adds_axis = true, .refuses_batch = true},
    {any_axis_reduction, .weight = 4, .axes = 1},
    {centre, .weight = 2, .axes = 1},
    {any_softmax, .weight = 2, .axes = 1},
    {any_total, .weight = 1, .axes = 1},
    {any_loss, .weight = 1, .axes = 1},
    {any_gather, .weight = 1, .axes = 1, .refuses_batch = true},
    {any_scatter, .weight = 1, .axes = 1, .refuses_batch = true},
    {any_vector_product, .weight = 1, .axes = 1, .refuses_batch = true},
    {any_matmul, .weight = 6, .axes = 1},
    {any_gram, .weight = 1, .axes = 1},
};

static gw_node any_tensor_op(builder *b, gw_node x) {
    enum { HEAVIEST = 14 };
    for (;;) {
        const size_t i = below(b, GW_LENGTH(tensor_ops));
        if (below(b, HEAVIEST) < tensor_ops[i].weight && free_axes(b, x) >= tensor_ops[i].axes &&
            room(b, x) >= tensor_ops[i].room &&
            rank_of(x) + tensor_ops[i].adds_axis <= RANDOM_MOST_RANK &&
            !(b->first && tensor_ops[i].refuses_batch))
            return tensor_ops[i].apply(b, x);
    }
}

/* Graphs */

/* With a batch the values must not decide anything, since they depend on the count of rows. */
static gw_node moderate(builder *b, gw_node x, bool ends_step) {
    if (b->rows) return ends_step ? gw_atan(x) : x;
    double largest = 0;
    for (size_t i = 0; i < gw_size(x); i++) largest = fmax(largest, fabs(gw_value_at(x, i)));
    if (largest <= (ends_step ? 2 : 4)) return x;
    /* To a size of its own, or two such nodes would meet at a kink. */
    return gw_scale(x, gw_random_between(&b->random, 1.5, 1.9) / largest);
}

static void add_step(builder *b) {
    entry *source = pick(b);
    source->used = true;
    b->first = source->first;
    gw_node x = source->node;
    for (size_t left = b->tensors ? 1 + below(b, 3) : 1; left-- > 0 && !gw_error(b->graph);)
        x = moderate(b, b->tensors ? any_tensor_op(b, x) : any_elementwise_op(b, x), !left);
    b->pool[b->count++] = (entry){x, b->first, false};
}

static void add_inputs(builder *b, random_graph *made) {
    /* Most inputs are small, because tests take whole Hessians. */
    const size_t most = below(b, 4) ? 36 : RANDOM_MOST_ELEMENTS;
    for (size_t i = 0; i < RANDOM_INPUTS; i++) {
        const size_t rank = b->tensors && i ? below(b, RANDOM_MOST_RANK) + (i > 1) : 0;
        const size_t share = (most - made->input_size) / (i + 1 < RANDOM_INPUTS ? 2 : 1);
        const char name[] = {(char)('a' + i), 0};
        const gw_node leaf = gw_tensor(b->graph, name, random_shape(b, rank, share), NULL);
        made->inputs[i] = fill(&b->random, leaf, -1.5, 1.5);
        made->input_size += gw_size(leaf);
        b->pool[b->count++] = (entry){leaf, 0, false};
    }
    if (!b->rows) return;
    const gw_shape row =
        random_shape(b, below(b, RANDOM_MOST_RANK), RANDOM_LARGEST_NODE / RANDOM_MOST_ROWS);
    gw_random own = {gw_random_bits(&b->random)};
    made->batch = fill(&own, gw_batch(b->graph, "x", with_axis(row, 0, b->rows)), -1.5, 1.5);
    b->pool[b->count++] = (entry){made->per_row = made->batch, 1, false};
}

static random_graph build(builder b, size_t steps) {
    b.pool = calloc(RANDOM_INPUTS + 1 + steps, sizeof *b.pool);
    random_graph made = {.output = gw_number(b.graph, 0)};
    add_inputs(&b, &made);
    const size_t first_step = b.count;
    for (size_t step = 0; step < steps && !gw_error(b.graph); step++) add_step(&b);
    /* Tensors that feed one step alone stay so at times, as only those can be fused. Each element
     * has a phase of its own, so that the output shows an element in the wrong place. */
    for (size_t i = first_step; i < b.count; i++) {
        const gw_node x = b.pool[i].node;
        if ((b.first = b.pool[i].first)) made.per_row = x;
        if (b.tensors && b.pool[i].used && below(&b, 2)) continue;
        const gw_node term = rank_of(x) ? gw_add(x, random_data(&b, row_shape(&b, x))) : x;
        const gw_node wave = gw_sin(gw_shift(term, (double)i));
        made.output = gw_add(made.output, b.tensors ? gw_sum(wave) : wave);
    }
    free(b.pool);
    return made;
}

random_graph random_graph_new(gw_graph *graph, uint64_t seed, size_t steps, bool tensors) {
    return build((builder){.graph = graph, .random = {seed}, .tensors = tensors}, steps);
}

random_graph random_batch_graph_new(gw_graph *graph, uint64_t seed, size_t steps, size_t rows) {
    return build((builder){.graph = graph, .random = {seed}, .tensors = true, .rows = rows}, steps);
}

void read_flat(gw_status (*read)(gw_node, size_t, double *), size_t n, const gw_node *nodes,
               double *flat) {
    for (size_t i = 0; i < n; flat += gw_size(nodes[i++])) read(nodes[i], gw_size(nodes[i]), flat);
}
