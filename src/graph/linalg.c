/* Linear algebra, each op beside its rule. All but cholesky take their value from an LU
 * factorization, which their rules use again. */
#include <gradweave/linalg.h>

#include "graph/evaluate.h"
#include "graph/factoring.h"
#include "graph/reductions.h"
#include "graph/results.h"

/* A matrix, and the factorization of it or of its transpose. */
typedef struct {
    gw_node matrix, lu;
    bool transposed;
    gw_op caller;
} factored_matrix;

static gw_extent without_last_axes(gw_node x, size_t count) {
    gw_extent shape = gw_extent_of(x);
    while (count-- > 0 && shape.rank > 0) shape = gw_extent_without(shape, shape.rank - 1U);
    return shape;
}

static gw_extent with_last_axes(gw_extent stack, gw_node x, size_t count) {
    for (size_t rank = gw_rank_of(x), axis = rank - gw_smaller(count, rank); axis < rank; axis++)
        stack = gw_extent_append(stack, gw_extent_of(x), axis);
    return stack;
}

static size_t matrix_size(gw_node A) {
    return gw_extent_of(A).dims[gw_larger(gw_rank_of(A), 1) - 1];
}

static bool check_square(gw_op op, gw_node A) {
    if (!gw_check_node(gw_ops[op].name, A)) return false;
    const gw_extent shape = gw_extent_of(A);
    if (shape.rank >= 2 && shape.dims[shape.rank - 2] == matrix_size(A)) return true;
    gw_fail(A.graph, GW_ERROR_SHAPE, "%s: %s is not a square matrix", gw_ops[op].name,
            gw_describe(A).text);
    return false;
}

/* A factorization among the newest nodes serves again, unless a branch's recording lies between.
 * Compiling finds those that are further apart. */
static factored_matrix factor_matrix(gw_op caller, gw_node A) {
    enum { FURTHEST = 256 };
    gw_graph *graph = A.graph;
    const size_t oldest = graph->n_recordings ? graph->recordings[graph->n_recordings - 1].end : 0;
    for (size_t d = graph->n_tensors; d-- > 0 && graph->n_tensors - d <= FURTHEST;) {
        const gw_tensor_record *tensor = &graph->tensors[d];
        if (tensor->node <= A.index || tensor->node < oldest) break;
        if (tensor->operation.op == GW_OP_LU && graph->links[tensor->first_link].node == A.index)
            return (factored_matrix){A, gw_handle(graph, tensor->node), false, caller};
    }
    const gw_operation lu = {.op = GW_OP_LU, .step = matrix_size(A)};
    const gw_extent stack = without_last_axes(A, 2),
                    shape = gw_extent_with(stack, stack.rank, gw_result_begin(&lu, GW_LU_RESULTS),
                                           false);
    return (factored_matrix){A, gw_append_operation(&lu, shape, 1, &A), false, caller};
}

/* The transpose of y's matrix, with the factorization that y's body reads. In a loop's body that
 * may be a leaf. */
static factored_matrix transposed_factors(gw_node y, gw_node A) {
    factored_matrix found = {gw_transpose(A), gw_inspect(y).body, true, gw_op_of(y)};
    for (; gw_op_of(found.lu) != GW_OP_LU && gw_op_of(found.lu) != GW_OP_VAR;
         found.lu = gw_operand_of(found.lu, 0)) {
        const gw_operation *step = &gw_tensor_record_at(y.graph, found.lu.index)->operation;
        if (step->op == GW_OP_LU_SOLVE)
            found.transposed = step->constant == 0, found.caller = (gw_op)step->begin;
    }
    return found;
}

static gw_operation routine_on(factored_matrix f, gw_op op, bool option) {
    return (gw_operation){
        .op = op, .begin = f.caller, .step = matrix_size(f.matrix), .constant = option};
}

static bool joint_stack(gw_node A, gw_node b, gw_extent *stack) {
    return gw_extent_joint(2, (gw_extent[]){without_last_axes(A, 2), without_last_axes(b, 2)},
                           stack);
}

/* b is a vector only beside a single matrix. */
static gw_node solve_factored(factored_matrix f, gw_node b) {
    gw_extent stack;
    if (!gw_is_live(f.matrix) || !gw_is_live(f.lu) || !gw_is_live(b) ||
        !joint_stack(f.matrix, b, &stack))
        return gw_failed(b.graph);
    const size_t count = b.graph->tape.count;
    const bool is_vector = gw_rank_of(b) == 1;
    const gw_node columns = is_vector ? gw_expand(b, 1) : b;
    const gw_extent shape = with_last_axes(stack, columns, 2);
    const gw_node sources[] = {
        gw_rank_of(f.lu) == 1 ? f.lu : gw_broadcast_to(f.lu, with_last_axes(stack, f.lu, 1)),
        gw_broadcast_to(columns, shape)};
    const gw_operation routine = routine_on(f, GW_OP_LU_SOLVE, f.transposed);
    const gw_node x = gw_append_operation(&routine, shape, 2, sources);
    return gw_wrap_body(&(gw_operation){.op = GW_OP_SOLVE}, 2, (gw_node[]){f.matrix, b},
                        is_vector ? gw_reshape_to(x, gw_extent_of(b)) : x, count);
}

gw_node gw_solve(gw_node A, gw_node b) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("solve", 2, (gw_node[]){A, b}, &graph) || !check_square(GW_OP_SOLVE, A))
        return gw_failed(graph);
    const size_t count = graph->tape.count, rank = gw_rank_of(b);
    if (rank == 0 || gw_extent_of(b).dims[rank == 1 ? 0 : rank - 2] != matrix_size(A))
        return gw_fail_shapes("solve", A, b,
                              "do not fit: the second needs as many rows as the first");
    if (!joint_stack(A, b, &(gw_extent){0}))
        return gw_fail_shapes("solve", A, b,
                              "do not fit: the axes before the last two must broadcast one way");
    const bool as_column = rank == 1 && gw_rank_of(A) > 2;
    const gw_node x =
        solve_factored(factor_matrix(GW_OP_SOLVE, A), as_column ? gw_expand(b, 1) : b);
    return gw_keep_unless_failed(graph, count,
                                 as_column ? gw_reshape_to(x, without_last_axes(x, 1)) : x);
}

/* b gets A⁻ᵀg, and A what the product A·y would send it of minus that. */
gw_node gw_solve_rule(const gw_site *at) {
    const gw_node sent =
        solve_factored(transposed_factors(at->y, at->k ? at->other : at->x), at->g);
    if (at->k == 1) return gw_sum_to(sent, gw_extent_of(at->x));
    return gw_matmul_rule(&(gw_site){.y = at->y, .g = gw_neg(sent), .x = at->x, .other = at->y});
}

static gw_node invert_factored(factored_matrix f, size_t count) {
    const gw_operation routine = routine_on(f, GW_OP_LU_SOLVE, f.transposed);
    return gw_wrap_body(&(gw_operation){.op = GW_OP_INV}, 1, &f.matrix,
                        gw_is_live(f.matrix)
                            ? gw_append_operation(&routine, gw_extent_of(f.matrix), 1, &f.lu)
                            : f.matrix,
                        count);
}

gw_node gw_inv(gw_node A) {
    if (!check_square(GW_OP_INV, A)) return gw_failed(A.graph);
    const size_t count = A.graph->tape.count;
    return invert_factored(factor_matrix(GW_OP_INV, A), count);
}

gw_node gw_inv_rule(const gw_site *at) {
    return gw_neg(gw_matmul(gw_matmul(gw_transpose(at->y), at->g), gw_transpose(at->y)));
}

static gw_node append_determinant(gw_op op, gw_node A) {
    if (!check_square(op, A)) return gw_failed(A.graph);
    const size_t count = A.graph->tape.count;
    const factored_matrix f = factor_matrix(op, A);
    const gw_operation routine = routine_on(f, GW_OP_LU_DET, op == GW_OP_LOGDET);
    const gw_node summary = gw_result(f.lu, GW_LU_SUMMARY),
                  body = gw_append_operation(&routine, without_last_axes(A, 2), 1, &summary);
    return gw_wrap_body(&(gw_operation){.op = op}, 1, &A, body, count);
}

gw_node gw_det(gw_node A) { return append_determinant(GW_OP_DET, A); }
gw_node gw_logdet(gw_node A) { return append_determinant(GW_OP_LOGDET, A); }

/* weight · A⁻ᵀ, with a weight for each matrix. */
static gw_node weighted_inverse(const gw_site *at, gw_node weight) {
    if (gw_rank_of(weight) > 0) weight = gw_expand(gw_expand(weight, -1), -1);
    const factored_matrix f = transposed_factors(at->y, at->x);
    return gw_mul(weight, invert_factored(f, at->y.graph->tape.count));
}

gw_node gw_det_rule(const gw_site *at) { return weighted_inverse(at, gw_mul(at->g, at->y)); }
gw_node gw_logdet_rule(const gw_site *at) { return weighted_inverse(at, at->g); }

gw_node gw_cholesky(gw_node A) {
    if (!check_square(GW_OP_CHOLESKY, A)) return gw_failed(A.graph);
    const gw_operation routine = {
        .op = GW_OP_CHOLESKY, .begin = GW_OP_CHOLESKY, .step = matrix_size(A)};
    return gw_append_operation(&routine, gw_extent_of(A), 1, &A);
}

/* 1 below the diagonal, ½ on it, and 0 above. */
static gw_node lower_weights(gw_graph *graph, size_t n) {
    const gw_node column = gw_leaf(graph, GW_OP_CONST, (gw_extent){1, 0, {n}}, NULL);
    if (!gw_is_live(column)) return column;
    const gw_numbers numbers = gw_numbers_at(graph, column.index);
    for (size_t i = 0; i < n; i++) gw_set_element(numbers.type, numbers.data, i, (double)i);
    const gw_node row = gw_broadcast_to(gw_expand(column, 1), (gw_extent){2, 0, {n, n}});
    return gw_clamp(gw_shift(gw_sub(row, column), 0.5), gw_number(graph, 0), gw_number(graph, 1));
}

/* The symmetric part of L⁻ᵀ·(the lower half of Lᵀg)·L⁻¹. A kernel, which is the same routine with g
 * as a second operand, computes it with a sixth of that work. */
gw_node gw_cholesky_rule(const gw_site *at) {
    gw_graph *graph = at->y.graph;
    if (gw_operand_count_at(graph, at->y.index) > 1) return gw_lu_rule(at);
    factored_matrix f = factor_matrix(GW_OP_CHOLESKY, at->y);
    f.matrix = gw_transpose(at->y), f.transposed = true;
    const gw_node half =
                      gw_mul(gw_matmul(f.matrix, at->g), lower_weights(graph, at->operation.step)),
                  sent = solve_factored(f, gw_transpose(solve_factored(f, half))),
                  formula = gw_scale(gw_add(sent, gw_transpose(sent)), 0.5);
    if (!gw_is_live(formula)) return formula;
    const gw_node quick =
        gw_append_operation(&at->operation, gw_extent_of(at->y), 2, (gw_node[]){at->y, at->g});
    return gw_wrap_body(&(gw_operation){.op = GW_OP_FUSED}, 1, &formula, quick, graph->tape.count);
}

/* Only gw_inspect leads to these three. */
gw_node gw_lu_rule(const gw_site *at) {
    return gw_fail(at->y.graph, GW_ERROR_ARGUMENT,
                   "%s has no derivative; differentiate the op whose body it is part of",
                   gw_ops[at->operation.op].name);
}
gw_node gw_lu_solve_rule(const gw_site *at) { return gw_lu_rule(at); }
gw_node gw_lu_det_rule(const gw_site *at) { return gw_lu_rule(at); }
