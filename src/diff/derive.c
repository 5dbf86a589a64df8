/* Derivatives as nodes. All come from reverse passes: forward mode is the reverse of a reverse
 * pass, since uᵀJ is linear in u and its gradient along v is Jv. */
#include <stdlib.h>

#include "diff/backward.h"
#include "diff/reverse.h"
#include "graph/draft.h"

/* Checks the arguments that all these calls share, and begins the draft. `vs` may be absent. */
static bool begin_deriving(const char *caller, gw_sharing *sharing, gw_node y, size_t n,
                           const gw_node *xs, const gw_node *const *vs) {
    gw_graph *graph = y.graph;
    if (!gw_check_nodes(caller, n, xs, &graph) || !gw_check_nodes(caller, 1, &y, &graph) ||
        (vs && !gw_check_nodes(caller, n, *vs, &graph)) || !gw_check_outside_draft(caller, graph))
        return false;
    if (n == 0)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: there is no node to differentiate by", caller);
    for (size_t i = 0; vs && i < n; i++)
        if (!gw_extent_equal(gw_extent_of(xs[i]), gw_extent_of((*vs)[i])))
            gw_fail_shapes(caller, xs[i], (*vs)[i], "differ in shape");
    if (graph->failure.status != GW_OK || !gw_repeat_branches(y)) return false;
    gw_draft_begin(graph);
    graph->sharing = sharing;
    return true;
}

/* A y without a graph is reported on the graph of the xs. */
static bool check_scalar_output(const char *caller, gw_node y, size_t n, const gw_node *xs) {
    gw_graph *graph = y.graph || !n || !xs ? y.graph : xs[0].graph;
    return gw_check_nodes(caller, 1, &y, &graph) && gw_check_one_element(caller, y);
}

static bool check_room(const char *caller, gw_graph *graph, const gw_node *results) {
    if (!results)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: the array for the results is NULL", caller);
    return results != NULL;
}

static gw_status fail_results(gw_graph *graph, size_t n, gw_node *results) {
    for (size_t i = 0; results && n < GW_NO_INDEX && i < n; i++) results[i] = gw_failed(graph);
    return gw_failed_status(graph);
}

static gw_node *allocate_nodes(gw_graph *graph, size_t n) {
    gw_node *nodes = gw_allocate(gw_allocator_of(graph), n, sizeof *nodes);
    if (!nodes) gw_out_of_memory(graph);
    return nodes;
}

/* Σ vᵢᵀ·∂ysᵢ/∂x for each x. */
static void pull_back(size_t n_ys, const gw_node *ys, const gw_node *vs, size_t n,
                      const gw_node *xs, gw_node *products) {
    gw_deriver deriver;
    if (gw_deriver_begin(&deriver, n_ys, ys, n, xs))
        for (size_t i = 0; i < n_ys; i++)
            gw_deriver_seed(&deriver, ys[i], gw_reshape_to(vs[i], gw_extent_of(ys[i])));
    gw_deriver_run(&deriver, products);
    gw_deriver_end(&deriver);
}

/* The gradients of y by the xs, in a new array; NULL on failure. */
static gw_node *gradients_of(gw_node y, gw_node seed, size_t n, const gw_node *xs) {
    gw_node *gradients = allocate_nodes(y.graph, n);
    if (gradients) pull_back(1, &y, &seed, n, xs, gradients);
    return gradients;
}

static gw_node ones_like(gw_node y) { return gw_filled(y.graph, 1, gw_extent_of(y)); }

static gw_node keep_result(gw_graph *graph, gw_node result) {
    gw_draft_keep(graph, 1, &result);
    return result;
}

/* The u of uᵀJ. Its value is never needed, so it takes no memory. */
static gw_node placeholder_like(gw_node y) {
    const gw_extent shape = gw_extent_of(y);
    const gw_node zero = gw_var(y.graph, NULL, 0);
    if (shape.rank == 0 || !gw_is_live(zero)) return zero;
    /* A broadcast would be simplified away, and u must stay in the draft. */
    return gw_append_operation(&(gw_operation){.op = GW_OP_STOP_GRADIENT}, shape, 1, &zero);
}

static gw_node push_forward(gw_node y, size_t n, const gw_node *xs, const gw_node *vs) {
    gw_node u = placeholder_like(y), product = gw_failed(y.graph);
    gw_node *pulled = gradients_of(y, u, n, xs);
    if (pulled) pull_back(n, pulled, vs, 1, &u, &product);
    gw_release(gw_allocator_of(y.graph), pulled);
    return product;
}

static int compare_node_indices(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Each reverse pass over a derivative about doubles it. In forward mode the parts of a derivative
 * are derivatives that exist already, and the nth one grows only as n³. */
static gw_status derive_by_one_scalar(gw_node y, gw_node x, gw_node *dydx) {
    gw_graph *graph = y.graph;
    gw_node_list *slopes = &graph->slopes;
    if (slopes->count &&
        bsearch(&y.index, slopes->nodes, slopes->count, sizeof y.index, compare_node_indices))
        *dydx = push_forward(y, 1, &x, (gw_node[]){ones_like(x)});
    else
        pull_back(1, &y, (gw_node[]){ones_like(y)}, 1, &x, dydx);
    if (!GW_RESERVE(gw_allocator_of(graph), slopes->nodes, slopes->capacity, slopes->count + 1))
        gw_out_of_memory(graph);
    if (gw_draft_keep(graph, 1, dydx) == GW_OK) slopes->nodes[slopes->count++] = dydx->index;
    return graph->failure.status;
}

gw_status gw_derive_all(gw_node y, size_t n, const gw_node *xs, gw_node *dydxs) {
    gw_sharing sharing = {0};
    if (!check_scalar_output("derive", y, n, xs)) return fail_results(y.graph, n, dydxs);
    if (n == 0) return y.graph->failure.status;
    if (!check_room("derive", y.graph, dydxs) ||
        !begin_deriving("derive", &sharing, y, n, xs, NULL))
        return fail_results(y.graph, n, dydxs);
    if (n == 1 && gw_rank_of(y) + gw_rank_of(*xs) == 0) return derive_by_one_scalar(y, *xs, dydxs);
    pull_back(1, &y, (gw_node[]){ones_like(y)}, n, xs, dydxs);
    return gw_draft_keep(y.graph, n, dydxs);
}

gw_node gw_derive(gw_node y, gw_node x) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("derive", 2, (gw_node[]){y, x}, &graph)) return gw_failed(graph);
    gw_node dydx;
    gw_derive_all(y, 1, &x, &dydx);
    return dydx;
}

gw_status gw_vjp(gw_node y, gw_node u, size_t n, const gw_node *xs, gw_node *products) {
    gw_sharing sharing = {0};
    gw_graph *graph = y.graph || !n || !xs ? y.graph : xs[0].graph;
    if (gw_check_nodes("vjp", 2, (gw_node[]){y, u}, &graph) &&
        !gw_extent_equal(gw_extent_of(y), gw_extent_of(u)))
        gw_fail_shapes("vjp", y, u, "differ in shape");
    if (!check_room("vjp", graph, products) || !begin_deriving("vjp", &sharing, y, n, xs, NULL))
        return fail_results(graph, n, products);
    pull_back(1, &y, &u, n, xs, products);
    return gw_draft_keep(graph, n, products);
}

gw_node gw_jvp(gw_node y, size_t n, const gw_node *xs, const gw_node *vs) {
    gw_sharing sharing = {0};
    if (!begin_deriving("jvp", &sharing, y, n, xs, &vs)) return gw_failed(y.graph);
    return keep_result(y.graph, push_forward(y, n, xs, vs));
}

gw_status gw_hvp(gw_node y, size_t n, const gw_node *xs, const gw_node *vs, gw_node *products) {
    gw_sharing sharing = {0};
    if (!check_scalar_output("hvp", y, n, xs) || !check_room("hvp", y.graph, products) ||
        !begin_deriving("hvp", &sharing, y, n, xs, &vs))
        return fail_results(y.graph, n, products);
    gw_node *gradients = gradients_of(y, ones_like(y), n, xs);
    if (gradients) pull_back(n, gradients, vs, n, xs, products);
    gw_release(gw_allocator_of(y.graph), gradients);
    return gw_draft_keep(y.graph, n, products);
}

static size_t total_size(size_t n, const gw_node *nodes) {
    size_t size = 0;
    for (size_t i = 0; i < n; i++) size += gw_extent_size(gw_extent_of(nodes[i]));
    return size;
}

/* The elements of all the nodes as one vector. Overwrites the nodes. */
static gw_node join_flat(size_t n, gw_node *nodes) {
    uint32_t stamps = 0;
    for (size_t i = 0; i < n; i++) stamps |= nodes[i].stamp;
    if (!(stamps & GW_STAMP_TENSOR)) return gw_stack(n, nodes);
    for (size_t i = 0; i < n; i++)
        nodes[i] = gw_reshape_to(nodes[i], (gw_extent){1, 0, {total_size(1, &nodes[i])}});
    return n == 1 ? nodes[0] : gw_concat(n, nodes, 0);
}

/* Element i of y, as a scalar. Where y was put together from parts it looks into them, so that
 * the pass for this element meets only what the element depends on. */
static gw_node element_of(gw_node y, size_t i, size_t n, const gw_node *xs,
                          int depth) { /* NOLINT(misc-no-recursion) */
    if (gw_rank_of(y) == 0) return y;
    gw_graph *graph = y.graph;
    const gw_operation operation = gw_detail_at(graph, y.index)->operation;
    bool opens = depth > 0 &&
                 (operation.op == GW_OP_RESHAPE || (gw_ops[operation.op].method == GW_BY_PLACE &&
                                                    operation.axis == 0 && operation.step <= 1));
    for (size_t k = 0; opens && k < n; k++) opens = xs[k].index != y.index;
    if (!opens) return gw_at(gw_reshape_to(y, (gw_extent){1, 0, {total_size(1, &y)}}), i);
    const size_t entry = gw_extent_split(gw_extent_of(y), 0).inner;
    const bool stack = operation.op == GW_OP_STACK;
    gw_node sum = GW_NO_NODE;
    for (size_t k = stack ? i / entry : 0;
         k < (stack ? i / entry + 1 : gw_operand_count_at(graph, y.index)); k++) {
        const gw_link link = graph->links[gw_detail_at(graph, y.index)->first_link + k];
        if (i < link.begin * entry || i - link.begin * entry >= gw_size_at(graph, link.node))
            continue;
        const gw_node term =
            element_of(gw_handle(graph, link.node), i - link.begin * entry, n, xs, depth - 1);
        sum = sum.graph ? gw_add(sum, term) : term;
    }
    return sum.graph ? sum : gw_number(graph, 0);
}

/* One reverse pass, and one row, for each element of the ys. */
static gw_node jacobian_by_rows(size_t n_ys, const gw_node *ys, size_t n, const gw_node *xs) {
    enum { DEEPEST_PART = 8 };
    gw_graph *graph = xs[0].graph;
    const size_t n_rows = total_size(n_ys, ys);
    gw_node *rows = graph->failure.status == GW_OK ? allocate_nodes(graph, n_rows + n) : NULL;
    if (!rows) return gw_failed(graph);
    for (size_t i = 0, row = 0; i < n_ys; i++)
        for (size_t element = 0, size = total_size(1, &ys[i]); element < size; element++)
            rows[row++] = element_of(ys[i], element, n, xs, DEEPEST_PART);
    gw_deriver deriver;
    gw_deriver_begin(&deriver, n_rows, rows, n, xs);
    for (size_t row = 0; row < n_rows && graph->failure.status == GW_OK; row++) {
        gw_deriver_seed(&deriver, rows[row], gw_number(graph, 1));
        gw_deriver_run(&deriver, rows + n_rows);
        rows[row] = join_flat(n, rows + n_rows);
    }
    const gw_node matrix =
        graph->failure.status == GW_OK ? gw_stack(n_rows, rows) : gw_failed(graph);
    gw_deriver_end(&deriver);
    gw_release(gw_allocator_of(graph), rows);
    return matrix;
}

gw_node gw_jacobian(gw_node y, size_t n, const gw_node *xs) {
    gw_sharing sharing = {0};
    if (!begin_deriving("jacobian", &sharing, y, n, xs, NULL)) return gw_failed(y.graph);
    if (total_size(1, &y) <= total_size(n, xs))
        return keep_result(y.graph, jacobian_by_rows(1, &y, n, xs));
    gw_node u = placeholder_like(y), *pulled = gradients_of(y, u, n, xs);
    const gw_node matrix =
        pulled ? gw_transpose(jacobian_by_rows(n, pulled, 1, &u)) : gw_failed(y.graph);
    gw_release(gw_allocator_of(y.graph), pulled);
    return keep_result(y.graph, matrix);
}

gw_node gw_hessian(gw_node y, size_t n, const gw_node *xs) {
    gw_sharing sharing = {0};
    if (!check_scalar_output("hessian", y, n, xs) ||
        !begin_deriving("hessian", &sharing, y, n, xs, NULL))
        return gw_failed(y.graph);
    gw_node *gradients = gradients_of(y, ones_like(y), n, xs);
    const gw_node matrix = gradients ? jacobian_by_rows(n, gradients, n, xs) : gw_failed(y.graph);
    gw_release(gw_allocator_of(y.graph), gradients);
    return keep_result(y.graph, matrix);
}
