/* Derivatives as nodes. All come from reverse passes: forward mode is the reverse of a reverse
 * pass, since uᵀJ is linear in u and its gradient along v is Jv. */
#include "diff/backward.h"
#include "diff/reverse.h"
#include "graph/draft.h"

/* Checks the arguments that all these calls share, and begins the draft. `vs` may be absent. */
static bool begin_deriving(const char *caller, gw_node y, size_t n, const gw_node *xs,
                           const gw_node *const *vs) {
    gw_graph *graph = y.graph;
    if (!gw_check_nodes(caller, n, xs, &graph) || !gw_check_nodes(caller, 1, &y, &graph) ||
        (vs && !gw_check_nodes(caller, n, *vs, &graph)) || !gw_check_outside_draft(caller, graph))
        return false;
    if (n == 0)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: there is no node to differentiate by", caller);
    for (size_t i = 0; vs && i < n; i++)
        if (!gw_extent_equal(gw_extent_of(xs[i]), gw_extent_of((*vs)[i])))
            gw_fail_shapes(caller, xs[i], (*vs)[i], "differ in shape");
    if (graph->failure.status != GW_OK) return false;
    gw_draft_begin(graph, &graph->buffers);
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

/* The gradients of y by the xs, in a new array; NULL on failure. */
static gw_node *gradients_of(gw_node y, gw_node seed, size_t n, const gw_node *xs) {
    gw_node *gradients = allocate_nodes(y.graph, n);
    if (gradients) gw_pull_back(y, seed, n, xs, gradients);
    return gradients;
}

static gw_node ones_like(gw_node y) { return gw_filled(y.graph, 1, gw_extent_of(y)); }

static gw_node keep_result(gw_graph *graph, gw_node result) {
    gw_draft_keep(graph, 1, &result);
    return result;
}

gw_status gw_derive_all(gw_node y, size_t n, const gw_node *xs, gw_node *dydxs) {
    if (!check_scalar_output("derive", y, n, xs)) return fail_results(y.graph, n, dydxs);
    if (n == 0) return y.graph->failure.status;
    if (!check_room("derive", y.graph, dydxs) || !begin_deriving("derive", y, n, xs, NULL))
        return fail_results(y.graph, n, dydxs);
    gw_pull_back(y, ones_like(y), n, xs, dydxs);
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
    gw_graph *graph = y.graph || !n || !xs ? y.graph : xs[0].graph;
    if (gw_check_nodes("vjp", 2, (gw_node[]){y, u}, &graph) &&
        !gw_extent_equal(gw_extent_of(y), gw_extent_of(u)))
        gw_fail_shapes("vjp", y, u, "differ in shape");
    if (!check_room("vjp", graph, products) || !begin_deriving("vjp", y, n, xs, NULL))
        return fail_results(graph, n, products);
    gw_pull_back(y, gw_reshape_to(u, gw_extent_of(y)), n, xs, products);
    return gw_draft_keep(graph, n, products);
}

/* Σ vᵢᵀ·∂ysᵢ/∂x for each x. */
static void pull_back_all(size_t n_ys, const gw_node *ys, const gw_node *vs, size_t n,
                          const gw_node *xs, gw_node *products) {
    gw_reverse pass;
    if (gw_reverse_begin(&pass, n, xs, xs[0].graph->tape.count))
        for (size_t i = 0; i < n_ys; i++)
            gw_reverse_seed(&pass, ys[i],
                            (gw_flow){.value = gw_reshape_to(vs[i], gw_extent_of(ys[i]))});
    gw_reverse_run(&pass, products);
    gw_reverse_end(&pass);
}

/* The u of uᵀJ. Its value is never needed, so it takes no memory. */
static gw_node placeholder_like(gw_node y) {
    const gw_extent shape = gw_extent_of(y);
    const gw_node zero = gw_var(y.graph, NULL, 0);
    if (shape.rank == 0 || !gw_is_live(zero)) return zero;
    /* A broadcast would be simplified away, and u must stay in the draft. */
    return gw_append_operation(&(gw_operation){.op = GW_OP_STOP_GRADIENT, .shape = shape}, 1, &zero,
                               0);
}

gw_node gw_jvp(gw_node y, size_t n, const gw_node *xs, const gw_node *vs) {
    if (!begin_deriving("jvp", y, n, xs, &vs)) return gw_failed(y.graph);
    gw_node u = placeholder_like(y), product = gw_failed(y.graph);
    gw_node *pulled = gradients_of(y, u, n, xs);
    if (pulled) pull_back_all(n, pulled, vs, 1, &u, &product);
    gw_release(gw_allocator_of(y.graph), pulled);
    return keep_result(y.graph, product);
}

gw_status gw_hvp(gw_node y, size_t n, const gw_node *xs, const gw_node *vs, gw_node *products) {
    if (!check_scalar_output("hvp", y, n, xs) || !check_room("hvp", y.graph, products) ||
        !begin_deriving("hvp", y, n, xs, &vs))
        return fail_results(y.graph, n, products);
    gw_node *gradients = gradients_of(y, ones_like(y), n, xs);
    if (gradients) pull_back_all(n, gradients, vs, n, xs, products);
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

/* A mask, rather than zeros, keeps an infinite slope of one element out of the others' rows. */
static void seed_element(gw_reverse *pass, gw_node y, size_t element) {
    while (gw_op_of(y) == GW_OP_STACK && y.index < pass->end) {
        bool is_x = false;
        for (size_t i = 0; i < pass->n; i++) is_x |= pass->xs[i].index == y.index;
        if (is_x) break;
        const size_t part = gw_extent_split(gw_extent_of(y), 0).inner;
        y = gw_operand_of(y, element / part);
        element %= part;
    }
    const size_t size = total_size(1, &y);
    gw_flow flow = {.value = ones_like(y)};
    if (size > 1)
        flow.mask =
            gw_reshape_to(gw_pad(gw_filled(y.graph, 1, (gw_extent){1, 0, {1}}), 0, element, size),
                          gw_extent_of(y));
    gw_reverse_seed(pass, y, flow);
}

/* One reverse pass, and one row, for each element of the ys. */
static gw_node jacobian_by_rows(size_t n_ys, const gw_node *ys, size_t n, const gw_node *xs) {
    gw_graph *graph = xs[0].graph;
    const size_t n_rows = total_size(n_ys, ys);
    gw_node matrix = gw_failed(graph), *rows = allocate_nodes(graph, n_rows + n);
    gw_reverse pass;
    if (gw_reverse_begin(&pass, n, xs, graph->tape.count) && rows) {
        gw_node *gradients = rows + n_rows, *row = rows;
        for (size_t i = 0; i < n_ys; i++) {
            for (size_t element = 0;
                 element < total_size(1, &ys[i]) && graph->failure.status == GW_OK; element++) {
                seed_element(&pass, ys[i], element);
                gw_reverse_run(&pass, gradients);
                *row++ = join_flat(n, gradients);
            }
        }
        if (graph->failure.status == GW_OK) matrix = gw_stack(n_rows, rows);
    }
    gw_reverse_end(&pass);
    gw_release(gw_allocator_of(graph), rows);
    return matrix;
}

gw_node gw_jacobian(gw_node y, size_t n, const gw_node *xs) {
    if (!begin_deriving("jacobian", y, n, xs, NULL)) return gw_failed(y.graph);
    if (total_size(1, &y) <= total_size(n, xs))
        return keep_result(y.graph, jacobian_by_rows(1, &y, n, xs));
    gw_node u = placeholder_like(y), *pulled = gradients_of(y, u, n, xs);
    const gw_node matrix =
        pulled ? gw_transpose(jacobian_by_rows(n, pulled, 1, &u)) : gw_failed(y.graph);
    gw_release(gw_allocator_of(y.graph), pulled);
    return keep_result(y.graph, matrix);
}

gw_node gw_hessian(gw_node y, size_t n, const gw_node *xs) {
    if (!check_scalar_output("hessian", y, n, xs) || !begin_deriving("hessian", y, n, xs, NULL))
        return gw_failed(y.graph);
    gw_node *gradients = gradients_of(y, ones_like(y), n, xs);
    const gw_node matrix = gradients ? jacobian_by_rows(n, gradients, n, xs) : gw_failed(y.graph);
    gw_release(gw_allocator_of(y.graph), gradients);
    return keep_result(y.graph, matrix);
}
