/* Derivatives as nodes. All come from reverse passes: forward mode is the reverse of a reverse
 * pass, since uᵀJ is linear in u and its gradient along v is Jv. */
#include "diff/derive.h"

#include <stdlib.h>

#include "diff/backward.h"
#include "diff/reverse.h"

bool gw_begin_deriving(const char *caller, gw_sharing *sharing, gw_node y, size_t n,
                       const gw_node *xs, const gw_node *const *vs) {
    gw_graph *graph = y.graph;
    if (!gw_check_nodes(caller, n, xs, &graph) || !gw_check_nodes(caller, 1, &y, &graph) ||
        (vs && !gw_check_nodes(caller, n, *vs, &graph)) || !gw_check_outside_draft(caller, graph))
        return false;
    if (n == 0)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: there is no node to differentiate with respect to",
                caller);
    for (size_t i = 0; vs && i < n; i++)
        if (!gw_extent_equal(gw_extent_of(xs[i]), gw_extent_of((*vs)[i])))
            gw_fail_shapes(caller, xs[i], (*vs)[i], "differ in shape");
    if (graph->failure.status != GW_OK || !gw_repeat_branches(y)) return false;
    gw_draft_begin(graph);
    graph->sharing = sharing;
    return true;
}

bool gw_check_scalar_output(const char *caller, gw_node y, size_t n, const gw_node *xs) {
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

void gw_pull_back(size_t n_ys, const gw_node *ys, const gw_node *vs, size_t n, const gw_node *xs,
                  gw_node *products) {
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
    if (gradients) gw_pull_back(1, &y, &seed, n, xs, gradients);
    return gradients;
}

static gw_node ones_like(gw_node y) { return gw_filled(y.graph, 1, gw_extent_of(y)); }

static gw_node keep_result(gw_graph *graph, gw_node result) {
    gw_draft_keep(graph, 1, &result);
    return result;
}

gw_node gw_placeholder_like(gw_node y) {
    const gw_extent shape = gw_extent_of(y);
    const gw_node zero = gw_var(y.graph, NULL, 0);
    if (shape.rank == 0 || !gw_is_live(zero)) return zero;
    /* A broadcast would be simplified away, and u must stay in the draft. */
    return gw_append_operation(&(gw_operation){.op = GW_OP_STOP_GRADIENT}, shape, 1, &zero);
}

static gw_node push_forward(gw_node y, size_t n, const gw_node *xs, const gw_node *vs) {
    gw_node u = gw_placeholder_like(y), product = gw_failed(y.graph);
    gw_node *pulled = gradients_of(y, u, n, xs);
    if (pulled) gw_pull_back(n, pulled, vs, 1, &u, &product);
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
        gw_pull_back(1, &y, (gw_node[]){ones_like(y)}, 1, &x, dydx);
    if (!GW_RESERVE(gw_allocator_of(graph), slopes->nodes, slopes->capacity, slopes->count + 1))
        gw_out_of_memory(graph);
    if (gw_draft_keep(graph, 1, dydx) == GW_OK) slopes->nodes[slopes->count++] = dydx->index;
    return graph->failure.status;
}

gw_status gw_derive_all(gw_node y, size_t n, const gw_node *xs, gw_node *dydxs) {
    gw_sharing sharing = {0};
    if (!gw_check_scalar_output("derive", y, n, xs)) return fail_results(y.graph, n, dydxs);
    if (n == 0) return y.graph->failure.status;
    if (!check_room("derive", y.graph, dydxs) ||
        !gw_begin_deriving("derive", &sharing, y, n, xs, NULL))
        return fail_results(y.graph, n, dydxs);
    if (n == 1 && gw_rank_of(y) + gw_rank_of(*xs) == 0) return derive_by_one_scalar(y, *xs, dydxs);
    gw_pull_back(1, &y, (gw_node[]){ones_like(y)}, n, xs, dydxs);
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
    if (!check_room("vjp", graph, products) || !gw_begin_deriving("vjp", &sharing, y, n, xs, NULL))
        return fail_results(graph, n, products);
    gw_pull_back(1, &y, &u, n, xs, products);
    return gw_draft_keep(graph, n, products);
}

gw_node gw_jvp(gw_node y, size_t n, const gw_node *xs, const gw_node *vs) {
    gw_sharing sharing = {0};
    if (!gw_begin_deriving("jvp", &sharing, y, n, xs, &vs)) return gw_failed(y.graph);
    return keep_result(y.graph, push_forward(y, n, xs, vs));
}

gw_status gw_hvp(gw_node y, size_t n, const gw_node *xs, const gw_node *vs, gw_node *products) {
    gw_sharing sharing = {0};
    if (!gw_check_scalar_output("hvp", y, n, xs) || !check_room("hvp", y.graph, products) ||
        !gw_begin_deriving("hvp", &sharing, y, n, xs, &vs))
        return fail_results(y.graph, n, products);
    gw_node *gradients = gradients_of(y, ones_like(y), n, xs);
    if (gradients) gw_pull_back(n, gradients, vs, n, xs, products);
    gw_release(gw_allocator_of(y.graph), gradients);
    return gw_draft_keep(y.graph, n, products);
}
