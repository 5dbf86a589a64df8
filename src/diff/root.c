/* Roots. The value is a loop of Newton's method, which is never differentiated. The rule is the
 * implicit function theorem, built from a copy of f at the root's own node, so it has derivatives
 * in its turn. A loop of no turns holds f for that: its body is f as a function of its operands. */
#include <gradweave/linalg.h>
#include <gradweave/root.h>

#include <float.h>

#include "diff/pattern.h"
#include "graph/draft.h"
#include "graph/factoring.h"
#include "graph/reductions.h"
#include "graph/scan.h"

enum { NEWTON_ITERATIONS = 200 };

/* The operands of a root. The tensors that f reads follow. */
enum { ROOT_EQUATION, ROOT_SCALARS };

/* Whether each element of f reads only its own element of x. They are separate problems then. */
static bool is_separable(gw_node f, gw_node x) {
    gw_graph *graph = f.graph;
    gw_arena arena = {0};
    gw_lines rows;
    const size_t n = gw_size(x);
    gw_sharing sharing = {0};
    gw_draft_begin(graph);
    graph->sharing = &sharing;
    bool separable =
        gw_find_pattern(&arena, (gw_elements){1, n, &f}, (gw_elements){1, n, &x}, n, NULL, &rows);
    for (size_t i = 0; separable && i < n; i++)
        separable = gw_line_length(&rows, i) == 1 && rows.places[rows.starts[i]] == i;
    gw_draft_discard(graph);
    gw_arena_free(&arena, gw_allocator_of(graph));
    return separable;
}

static gw_node finite_size(gw_node size) { return gw_less(size, gw_number(size.graph, INFINITY)); }

/* 1 if gw_solve would accept the matrix. */
static gw_node is_regular(gw_node A) {
    gw_node lu = gw_inspect(gw_det(A)).body;
    if (!gw_graph_ok(A.graph)) return gw_failed(A.graph);
    while (gw_op_of(lu) != GW_OP_LU) lu = gw_operand_of(lu, 0);
    return gw_equal(gw_at(gw_result(lu, GW_LU_SUMMARY), 0), gw_number(A.graph, 0));
}

/* −J⁻¹·r or −J⁻ᵀ·r for J = ∂f/∂x. It is NaN, and no error, if J is singular or not finite. */
static gw_node newton_step(gw_node f, gw_node x, gw_node r, bool separable, bool transposed) {
    gw_graph *graph = f.graph;
    const gw_node nan = gw_number(graph, NAN);
    if (separable) {
        const gw_node slope = gw_derive(gw_sum(f), x);
        return gw_neg(
            gw_div(r, gw_where(gw_mul(finite_size(gw_abs(slope)), gw_nonzero(slope)), slope, nan)));
    }
    gw_node J = gw_jacobian(f, 1, &x);
    if (transposed) J = gw_transpose(J);
    const gw_node regular = is_regular(J),
                  safe = gw_where(regular, J, gw_identity(graph, gw_size(x))),
                  step = gw_solve(safe, gw_reshape_to(r, (gw_extent){1, 0, {gw_size(x)}}));
    return gw_mul(gw_reshape_to(step, gw_extent_of(x)),
                  gw_where(regular, gw_number(graph, -1), nan));
}

static gw_node all_hold(gw_node conditions) {
    const gw_node zero = gw_number(conditions.graph, 0);
    return gw_equal(gw_sum(gw_equal(conditions, zero)), zero);
}

/* Each turn tries x. If the residual falls, x is the new best point, and else the step is halved.
 * The root is the best point plus its step, once that is at rounding level or within tolerance. */
static gw_node search_for_root(gw_node f, gw_node x, gw_node start, bool separable,
                               gw_root_options options) {
    gw_graph *graph = f.graph;
    const double epsilon = graph->options.type == GW_FLOAT ? FLT_EPSILON : DBL_EPSILON,
                 rounding = pow(epsilon, 0.75),
                 tolerance = options.tolerance > 0 ? options.tolerance : sqrt(epsilon);
    gw_node (*const size_of)(gw_node) = separable ? gw_abs : gw_norm;
    const gw_node residual = size_of(f), zero = gw_number(graph, 0), nan = gw_number(graph, NAN);
    const gw_node best = gw_state_like(x), root = gw_state_like(x), least = gw_state_like(residual),
                  ended = gw_state_like(residual);

    const gw_node step = newton_step(f, x, f, separable, false), length = size_of(step),
                  next = gw_add(x, step);
    const gw_node fell =
        gw_where(ended, zero, gw_mul(gw_less(residual, least), finite_size(length)));
    const gw_node within =
        gw_mul(gw_less_equal(residual, gw_number(graph, tolerance)),
               gw_less_equal(length, gw_scale(gw_shift(size_of(x), 1), tolerance)));
    const gw_node near = gw_max(within, gw_less_equal(length, gw_scale(size_of(x), rounding)));
    const gw_node exact = gw_less_equal(gw_abs(step), gw_scale(gw_abs(x), rounding));
    const gw_node middle = gw_add(best, gw_scale(gw_sub(x, best), 0.5));
    /* Without a fall, it ends if it has a root already, or has nowhere left to look. */
    const gw_node stuck = gw_max(gw_max(gw_equal(root, root), gw_equal(middle, x)),
                                 gw_not_equal(middle, middle)),
                  done = gw_where(fell, exact, stuck),
                  ends = gw_max(ended, separable ? done : all_hold(done));
    const gw_carry carries[] = {
        {nan, root, gw_where(fell, gw_where(near, next, nan), root)},
        {start, x, gw_where(fell, next, gw_where(ended, x, middle))},
        {nan, best, gw_where(fell, x, best)},
        {gw_number(graph, INFINITY), least, gw_where(fell, residual, least)},
        {zero, ended, ends}};
    gw_node last[GW_LENGTH(carries)];
    gw_scan(options.iterations ? options.iterations : NEWTON_ITERATIONS, GW_LENGTH(carries),
            carries, last, &(gw_scan_options){.until = all_hold(ends)});
    return last[0];
}

/* For each operand of a root after the first, in turn, its node among the leaves of the equation,
 * or among the operands of the loop that holds it. Scalars share one, and so one linear solve. */
static size_t list_parameters(gw_node loop, size_t operand, bool inside, gw_node *found) {
    const gw_scan_info info = gw_scan_inspect(loop);
    size_t n = 0;
    for (size_t k = 1, tensors = 0; k < info.n_leaves; k++) {
        const bool is_tensor = gw_rank_of(info.leaves[k]) > 0;
        tensors += is_tensor;
        if (operand == ROOT_SCALARS + (is_tensor ? tensors : 0))
            found[n++] = inside ? info.leaves[k] : gw_operand_of(loop, k);
    }
    return n;
}

static gw_node append_root(gw_node equation, gw_node value, bool separable) {
    gw_graph *graph = value.graph;
    const gw_node loop = gw_operand_of(equation, 0);
    gw_node *operands =
        gw_allocate(gw_allocator_of(graph), gw_scan_inspect(loop).n_leaves + 2, sizeof *operands);
    if (!operands) return gw_out_of_memory(graph), gw_failed(graph);
    size_t n = list_parameters(loop, ROOT_SCALARS, false, operands);
    operands[ROOT_SCALARS] = n > 1 ? gw_stack(n, operands) : n ? *operands : gw_number(graph, 0);
    operands[ROOT_EQUATION] = equation;
    for (n = ROOT_SCALARS + 1; list_parameters(loop, n, false, operands + n);) n++;
    const gw_node root =
        gw_wrap_body(&(gw_operation){.op = GW_OP_ROOT, .step = separable}, n, operands,
                     gw_graph_ok(graph) ? value : GW_NO_NODE, graph->tape.count);
    gw_release(gw_allocator_of(graph), operands);
    return root;
}

static bool check_root(gw_node f, gw_node x, gw_node start, double tolerance, gw_graph **graph) {
    if (!gw_check_nodes("root", 3, (gw_node[]){f, x, start}, graph) ||
        !gw_check_outside_draft("root", *graph))
        return false;
    if ((gw_op_of(x) != GW_OP_VAR && gw_op_of(x) != GW_OP_CONST))
        gw_fail(*graph, GW_ERROR_ARGUMENT, "root: the unknown, %s, is no leaf",
                gw_describe(x).text);
    else if (!gw_extent_equal(gw_extent_of(f), gw_extent_of(x)))
        gw_fail_shapes("root", f, x, "differ, but there must be an equation for each unknown");
    else if (!gw_extent_covers(gw_extent_of(x), gw_extent_of(start)))
        gw_fail_shapes("root", x, start, "do not fit: the start must broadcast to the unknown");
    else if (!isgreaterequal(tolerance, 0) || isinf(tolerance))
        gw_fail(*graph, GW_ERROR_ARGUMENT, "root: the tolerance must be finite and not negative");
    return gw_graph_ok(*graph);
}

/* A loop of no turns, whose body is f. The result has the value of `first`. */
static gw_node hold_equation(gw_node f, gw_node x, gw_node first) {
    gw_node held;
    gw_scan(1, 1, &(gw_carry){first, x, f}, &held,
            &(gw_scan_options){.length = gw_number(f.graph, 0)});
    return held;
}

static gw_node image_in_array(void *images, uint32_t index) { return ((gw_node *)images)[index]; }

/* Copies a node out of the loop's body, with x for its state, and g for the body's leaf `seed`. */
static gw_node copy_out_of_equation(gw_node loop, gw_node node, gw_node x, gw_node seed,
                                    gw_node g) {
    gw_graph *graph = loop.graph;
    const gw_scan_info info = gw_scan_inspect(loop);
    if (gw_raise_body_error(info.body, graph) != GW_OK) return gw_failed(graph);
    gw_node *images =
        gw_allocate_zeros(gw_allocator_of(graph), info.body->tape.count, sizeof *images);
    if (!images) return gw_out_of_memory(graph), gw_failed(graph);
    for (size_t k = 0; k < info.n_leaves; k++)
        images[info.leaves[k].index] = k ? gw_operand_of(loop, k) : x;
    if (seed.graph) images[seed.index] = g;
    for (size_t i = 0; i <= node.index; i++)
        if (!images[i].graph)
            images[i] = gw_copy_node(graph, gw_handle(info.body, i), image_in_array, images);
    node = images[node.index];
    gw_release(gw_allocator_of(graph), images);
    return node;
}

static gw_node build_root(gw_node f, gw_node x, gw_node start, gw_root_options options) {
    gw_graph *graph = f.graph;
    /* The search has a leaf of its own, so that the start may read x. */
    const gw_node held = hold_equation(f, x, gw_number(graph, 0)), unknown = gw_state_like(x);
    if (!gw_graph_ok(graph)) return gw_failed(graph);
    const gw_node loop = gw_operand_of(held, 0);
    if (gw_scan_inspect(loop).n_sequences)
        return gw_fail(graph, GW_ERROR_ARGUMENT,
                       "root: f would draw new random numbers in each step; build its random nodes "
                       "before the unknown");
    if (gw_name_of(x)) gw_name(unknown, gw_name_of(x));
    f = copy_out_of_equation(loop, gw_scan_inspect(loop).nexts[0], unknown, GW_NO_NODE, GW_NO_NODE);
    const bool separable = gw_rank_of(x) == 0 || (gw_graph_ok(graph) && is_separable(f, unknown));
    const gw_node value = search_for_root(f, unknown, start, separable, options),
                  equation = hold_equation(f, unknown, start);
    if (gw_name_of(x)) gw_name(unknown, NULL);
    return gw_graph_ok(graph) ? append_root(equation, value, separable) : gw_failed(graph);
}

gw_node gw_root(gw_node f, gw_node x, gw_node start, const gw_root_options *options) {
    const gw_root_options given = options ? *options : (gw_root_options){0};
    gw_graph *graph = NULL;
    if (!check_root(f, x, start, given.tolerance, &graph)) return gw_failed(graph);
    const size_t count = graph->tape.count;
    return gw_keep_unless_failed(graph, count, build_root(f, x, start, given));
}

/* With λ = −(∂f/∂x)⁻ᵀ·g, a parameter p gets λᵀ·∂f/∂p. That is built in the equation's own graph,
 * where each parameter is a leaf, and copied out with the root in place of x. */
gw_node gw_root_rule(const gw_site *at) {
    gw_graph *graph = at->y.graph;
    const gw_node loop = gw_operand_of(gw_operand_of(at->y, ROOT_EQUATION), 0);
    const gw_scan_info info = gw_scan_inspect(loop);
    const gw_node f = info.nexts[0], x = info.leaves[0];
    gw_node *parameters =
        gw_allocate(gw_allocator_of(graph), 2 * info.n_leaves, sizeof *parameters);
    if (!parameters) return gw_out_of_memory(graph), gw_failed(graph);
    const size_t n = list_parameters(loop, at->k, true, parameters), count = info.body->tape.count;
    gw_node sent = gw_number(info.body, 0);
    const gw_node g = gw_state_like(x),
                  found = gw_where(gw_equal(x, x), gw_number(info.body, 1), x);
    if (n > 0) {
        gw_vjp(f, newton_step(f, x, gw_mul(g, found), at->operation.step, true), n, parameters,
               parameters + n);
        sent = n > 1 ? gw_stack(n, parameters + n) : parameters[1];
    }
    sent = copy_out_of_equation(loop, sent, at->y, g, at->g);
    gw_truncate(info.body, count);
    gw_release(gw_allocator_of(graph), parameters);
    return sent;
}
