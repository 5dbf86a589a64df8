/* Attention beside its rule. Kernels compute it and its gradients. Higher derivatives, dropout and
 * shapes that do not suit the kernels use the same formula in simpler nodes. */
#include "graph/attention.h"

#include <gradweave/attention.h>
#include <gradweave/random.h>

#include "graph/draft.h"
#include "graph/reductions.h"
#include "kernels/sizes.h"

/* With fewer, most of the kernel's lanes would be empty. */
enum { FEWEST_KERNEL_QUERIES = 4 };

typedef struct {
    gw_node q, k, v, bias; /* the bias may be GW_NO_NODE */
    double scale;
    bool causal;
} attention_inputs;

static gw_extent leading_axes(gw_node x) {
    const gw_extent rows = gw_extent_without(gw_extent_of(x), gw_rank_of(x) - 1);
    return gw_extent_without(rows, rows.rank - 1);
}

static gw_extent with_matrix_of(gw_extent leading, gw_node x) {
    const gw_extent own = gw_extent_of(x);
    return gw_extent_append(gw_extent_append(leading, own, own.rank - 2), own, own.rank - 1);
}

static gw_extent shape_of_scores(gw_node q, gw_node k) {
    const gw_extent queries = gw_extent_without(gw_extent_of(q), gw_rank_of(q) - 1);
    return gw_extent_append(queries, gw_extent_of(k), gw_rank_of(k) - 2);
}

/* Adds −∞ where `seen` is 0. No gradient sees the infinity, so none has to guard against it. */
static gw_node hide_keys(gw_node bias, gw_node seen, gw_extent scores) {
    gw_graph *graph = seen.graph;
    const gw_node hidden =
        gw_stop_gradient(gw_where(seen, gw_number(graph, 0), gw_number(graph, -INFINITY)));
    if (!bias.graph) return hidden;
    const bool fits = gw_extent_covers(gw_extent_of(bias), gw_extent_of(hidden)) ||
                      gw_extent_covers(gw_extent_of(hidden), gw_extent_of(bias));
    return gw_add(fits ? bias : gw_broadcast_to(bias, scores), hidden);
}

/* (T,S): whether key j comes no later than query i. */
static gw_node causal_mask(gw_graph *graph, gw_extent scores) {
    const gw_extent queries = gw_extent_append((gw_extent){0}, scores, scores.rank - 2);
    const gw_extent keys = gw_extent_append((gw_extent){0}, scores, scores.rank - 1);
    const gw_node i = gw_expand(gw_positions_along(GW_OP_ATTENTION, graph, queries), 1);
    return gw_less_equal(gw_positions_along(GW_OP_ATTENTION, graph, keys),
                         gw_broadcast_to(i, gw_extent_append(queries, keys, 0)));
}

static gw_node attention_weights(const attention_inputs *in) {
    gw_graph *graph = in->q.graph;
    const gw_extent shape = shape_of_scores(in->q, in->k);
    const gw_node scores = gw_matmul(gw_scale(in->q, in->scale), gw_transpose(in->k));
    const gw_node bias =
        in->causal ? hide_keys(in->bias, causal_mask(graph, shape), shape) : in->bias;
    if (!in->bias.graph) return gw_softmax(bias.graph ? gw_add(scores, bias) : scores);
    /* A query that sees no key gets any finite weights, and then zeros. */
    const gw_node sees =
        gw_not_equal(gw_keep_axis(gw_max_axis(bias, -1)), gw_number(graph, -INFINITY));
    return gw_mul(gw_softmax(gw_add(scores, gw_where(sees, bias, gw_number(graph, 0)))), sees);
}

static bool has_operands(const gw_graph *graph, size_t index, size_t n, const gw_node *operands) {
    bool same = gw_operand_count_at(graph, index) == n;
    for (size_t k = 0; same && k < n; k++)
        same = gw_operand_at(graph, index, k) == operands[k].index;
    return same;
}

/* Attention, or with g its gradients. The rule asks for those once for each operand, and nothing
 * shares the drafts of gw_backward, so this looks whether the last such draft is the same. */
static gw_node append_attention(const attention_inputs *in, gw_node g, gw_extent shape) {
    gw_graph *graph = g.graph;
    const gw_operation operation = {g.graph ? GW_OP_ATTENTION_GRADIENTS : GW_OP_ATTENTION,
                                    .begin = in->causal, .constant = in->scale};
    gw_node operands[] = {in->q, in->k, in->v, in->bias.graph ? in->bias : g, g};
    const size_t n = GW_SCORE_BIAS + (size_t)(in->bias.graph != NULL) + (g.graph != NULL);
    for (size_t i = graph ? graph->tape.count : 0; i > g.index + 1U && i-- > graph->draft_from;) {
        if (gw_op_of_index(graph, i) != operation.op) continue;
        const gw_operation *last = &gw_tensor_record_at(graph, i)->operation;
        if (last->begin == operation.begin && last->constant == operation.constant &&
            has_operands(graph, i, n, operands))
            return gw_handle(graph, i);
        break;
    }
    return gw_append_operation(&operation, shape, n, operands);
}

/* The kernel wants k and v for every head, and a bias for one or for every head and query. */
static gw_node attention_by_kernel(attention_inputs in) {
    gw_extent heads = leading_axes(in.q);
    heads.batch |= gw_extent_batch_in(heads, leading_axes(in.k)) |
                   gw_extent_batch_in(heads, leading_axes(in.v));
    if (in.bias.graph) {
        const gw_extent own = gw_extent_of(in.bias), scores = shape_of_scores(in.q, in.k);
        const size_t rows = own.rank > 1 ? own.dims[own.rank - 2] : 1;
        const bool is_shared = gw_extent_size(leading_axes(in.bias)) == 1;
        heads.batch |= is_shared ? 0 : gw_extent_batch_in(heads, leading_axes(in.bias));
        gw_extent shape = is_shared ? leading_axes(in.bias) : heads;
        shape = gw_extent_with(shape, shape.rank, rows, false);
        in.bias = gw_broadcast_to(in.bias, gw_extent_append(shape, scores, scores.rank - 1));
    }
    in.q = gw_broadcast_to(in.q, with_matrix_of(heads, in.q));
    in.k = gw_broadcast_to(in.k, with_matrix_of(heads, in.k));
    in.v = gw_broadcast_to(in.v, with_matrix_of(heads, in.v));
    if (!gw_is_live(in.q) || !gw_is_live(in.v)) return gw_failed(in.q.graph);
    gw_extent shape = gw_extent_of(in.q);
    shape.dims[shape.rank - 1] = gw_extent_of(in.v).dims[shape.rank - 1];
    return append_attention(&in, GW_NO_NODE, shape);
}

static bool suits_attention_kernel(const attention_inputs *in) {
    const gw_node all[] = {in->q, in->k, in->v, in->bias};
    for (size_t k = 0; k < GW_LENGTH(all); k++)
        if (gw_rank_of(all[k]) > 1 && gw_extent_of(all[k]).batch >> (gw_rank_of(all[k]) - 2))
            return false;
    return gw_extent_of(in->q).dims[gw_rank_of(in->q) - 2] >= FEWEST_KERNEL_QUERIES;
}

static bool check_attention_shapes(gw_node q, gw_node k, gw_node v) {
    const gw_extent a = gw_extent_of(q), b = gw_extent_of(k), c = gw_extent_of(v);
    const char *problem = NULL;
    if (a.rank < 2 || b.rank < 2 || c.rank < 2)
        problem = "each needs two axes or more";
    else if (a.dims[a.rank - 1] != b.dims[b.rank - 1])
        problem = "queries and keys need the same last axis";
    else if (b.dims[b.rank - 2] != c.dims[c.rank - 2])
        problem = "there must be as many values as keys";
    else if (!gw_extent_covers(leading_axes(q), leading_axes(k)) ||
             !gw_extent_covers(leading_axes(q), leading_axes(v)))
        problem = "the leading axes of keys and values must broadcast to those of the queries";
    if (problem)
        gw_fail(q.graph, GW_ERROR_SHAPE, "attention: q %s, k %s and v %s do not fit: %s",
                gw_extent_print(a).text, gw_extent_print(b).text, gw_extent_print(c).text, problem);
    return !problem;
}

static bool check_score_operand(gw_graph *graph, const char *role, gw_node x, gw_extent scores) {
    if (!x.graph) return true;
    if (!gw_check_nodes("attention", 1, &x, &graph)) return false;
    if (gw_extent_covers(scores, gw_extent_of(x))) return true;
    gw_fail(graph, GW_ERROR_SHAPE, "attention: the %s, %s, does not broadcast to the scores %s",
            role, gw_describe(x).text, gw_extent_print(scores).text);
    return false;
}

gw_node gw_attention(gw_node q, gw_node k, gw_node v, const gw_attention_options *options) {
    const gw_attention_options chosen = options ? *options : (gw_attention_options){0};
    gw_graph *graph = NULL;
    if (!gw_check_nodes("attention", 3, (gw_node[]){q, k, v}, &graph) ||
        !check_attention_shapes(q, k, v))
        return gw_failed(graph);
    const gw_extent scores = shape_of_scores(q, k);
    if (!check_score_operand(graph, "mask", chosen.mask, scores) ||
        !check_score_operand(graph, "bias", chosen.bias, scores))
        return gw_failed(graph);
    if (!isfinite(chosen.scale))
        return gw_fail(graph, GW_ERROR_ARGUMENT, "attention: the scale must be finite");

    const size_t count = graph->tape.count, depth = gw_extent_of(q).dims[scores.rank - 1];
    const double scale = chosen.scale != 0 ? chosen.scale : 1 / sqrt((double)depth);
    attention_inputs in = {q, k, v, chosen.bias, scale, chosen.causal};
    if (chosen.mask.graph) in.bias = hide_keys(in.bias, chosen.mask, scores);
    while (gw_is_live(in.bias) && gw_rank_of(in.bias) < 2) in.bias = gw_expand(in.bias, 0);
    if (in.bias.graph && !gw_is_live(in.bias)) return gw_keep_unless_failed(graph, count, in.bias);
    return gw_keep_unless_failed(
        graph, count,
        chosen.dropout == 0 && suits_attention_kernel(&in)
            ? attention_by_kernel(in)
            : gw_matmul(gw_dropout(attention_weights(&in), chosen.dropout), v));
}

static attention_inputs inputs_of_attention(gw_node y) {
    const gw_operation *operation = &gw_tensor_record_at(y.graph, y.index)->operation;
    gw_node x[GW_SCORE_BIAS + 1] = {{0}};
    for (size_t k = 0; k < gw_operand_count_at(y.graph, y.index); k++)
        x[k] = gw_handle(y.graph, gw_twin_of(y.graph, gw_operand_at(y.graph, y.index, k)));
    return (attention_inputs){x[0], x[1], x[2], x[3], operation->constant, operation->begin != 0};
}

static gw_node attention_gradient_in_parts(const attention_inputs *in, gw_node g, size_t k) {
    const gw_node weights = attention_weights(in);
    if (k == GW_VALUES) return gw_matmul(gw_transpose(weights), g);
    const gw_node sent = gw_matmul(g, gw_transpose(in->v));
    const gw_node scores = gw_softmax_rule(
        &(gw_site){{.axis = (uint32_t)gw_rank_of(in->q) - 1}, .y = weights, .g = sent});
    if (k == GW_SCORE_BIAS) return gw_sum_to(scores, gw_extent_of(in->bias));
    return gw_scale(k == GW_QUERIES ? gw_matmul(scores, in->k)
                                    : gw_matmul(gw_transpose(scores), in->q),
                    in->scale);
}

gw_node gw_attention_rule(const gw_site *at) {
    const attention_inputs in = inputs_of_attention(at->y);
    const gw_node parts = attention_gradient_in_parts(&in, at->g, at->k);
    if (at->k == GW_SCORE_BIAS || !gw_is_live(parts)) return parts;
    const gw_extent heads = leading_axes(at->y);
    const gw_node operands[] = {in.q, in.k, in.v};
    size_t ends[4] = {0};
    for (size_t k = 0; k < 3; k++)
        ends[k + 1] = ends[k] + gw_size(operands[k]) / gw_extent_size(heads);
    const gw_node all =
        append_attention(&in, at->g, gw_extent_with(heads, heads.rank, ends[3], false));
    const gw_node own = gw_slice(all, -1, ends[at->k], ends[at->k + 1]);
    return gw_wrap_body(&(gw_operation){.op = GW_OP_FUSED}, 1, &parts,
                        gw_reshape_to(own, gw_extent_of(at->x)), at->y.graph->tape.count);
}

/* A fused node is its operand, computed in a quicker way. Its body is never differentiated. */
gw_node gw_fused_rule(const gw_site *at) { return at->g; }
gw_node gw_attention_gradients_rule(const gw_site *at) { return gw_argmax_rule(at); }

gw_attention_job gw_attention_job_of(const gw_call *call) {
    const gw_source *x = call->sources;
    const gw_extent q = *x[GW_QUERIES].shape, v = *x[GW_VALUES].shape;
    const bool has_g = call->operation->op == GW_OP_ATTENTION_GRADIENTS;
    gw_attention_job job = {gw_extent_split(q, q.rank - 2).outer,
                            q.dims[q.rank - 2],
                            v.dims[v.rank - 2],
                            q.dims[q.rank - 1],
                            v.dims[v.rank - 1],
                            .causal = call->operation->begin != 0,
                            .scale = call->operation->constant,
                            .q = x[GW_QUERIES].data,
                            .k = x[GW_KEYS].data,
                            .v = x[GW_VALUES].data,
                            .g = has_g ? x[call->n_sources - 1].data : NULL,
                            .y = call->result};
    if (call->n_sources - has_g == GW_SCORE_BIAS) return job;
    const gw_split bias =
        gw_extent_split(*x[GW_SCORE_BIAS].shape, x[GW_SCORE_BIAS].shape->rank - 2);
    job.bias = x[GW_SCORE_BIAS].data;
    job.bias_head = bias.outer > 1 ? bias.length * bias.inner : 0;
    job.bias_query = bias.length > 1 ? bias.inner : 0;
    return job;
}

gw_needs gw_attention_needs(const gw_call *call) {
    const gw_attention_job job = gw_attention_job_of(call);
    return (gw_needs){.each = gw_attention_scratch_bytes(&job),
                      .threads = gw_product_wants_threads(job.count * job.queries,
                                                          job.keys * (job.depth + job.width))};
}

void gw_run_attention(const gw_call *call, const gw_kernels *kernels, const gw_workers *workers) {
    const gw_attention_job job = gw_attention_job_of(call);
    kernels->attention(&job, workers);
}
