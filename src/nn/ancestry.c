#include "nn/ancestry.h"

#include <string.h>

#include "base/memory.h"
#include "nn/outcome.h"

/* The kinds of path that lead from the root down to a node. */
enum { PATH_ANY = 1, PATH_OPEN = 2, PATH_THROUGH_SIGN = 4 };

static bool node_has_op(gw_node_info info, const char *op) {
    return info.kind != GW_NODE_CUSTOM && info.op && strcmp(info.op, op) == 0;
}

bool gw_is_batch(gw_node node) { return node_has_op(gw_inspect(node), "batch"); }

static bool node_is_among(gw_node node, size_t n, const gw_node *list) {
    for (size_t i = 0; i < n; i++)
        if (gw_same(node, list[i])) return true;
    return false;
}

static unsigned paths_to_operands(gw_node_info info, unsigned paths) {
    if (node_has_op(info, "sign") && paths != PATH_ANY) return PATH_ANY | PATH_THROUGH_SIGN;
    return info.blocks_gradient ? PATH_ANY : paths;
}

/* The paths to each node up to the root. Operands come first, so one pass downwards is enough. */
static unsigned char *trace_paths_from(gw_node root, const gw_allocator *allocator) {
    unsigned char *paths = gw_allocate_zeros(allocator, (size_t)root.index + 1, 1);
    if (!paths) return NULL;
    paths[root.index] = PATH_ANY | PATH_OPEN;
    for (size_t i = (size_t)root.index + 1; i-- > 0;) {
        if (!paths[i]) continue;
        const gw_node node = gw_node_at(root.graph, i);
        const gw_node_info info = gw_inspect(node);
        const unsigned onward = paths_to_operands(info, paths[i]);
        for (size_t k = 0; k < info.operands; k++) {
            const bool is_condition = k == 0 && node_has_op(info, "where");
            paths[gw_operand(node, k).index] |= (unsigned char)(is_condition ? PATH_ANY : onward);
        }
    }
    return paths;
}

gw_status gw_find_batch(gw_node root, size_t n, const gw_node *known, gw_node *found) {
    const gw_allocator allocator = gw_graph_options_of(root.graph).allocator;
    unsigned char *paths = trace_paths_from(root, &allocator);
    *found = (gw_node){0};
    if (!paths) return gw_nn_no_memory(root.graph, "training");
    for (size_t i = 0; i <= root.index && !found->graph; i++) {
        const gw_node node = gw_node_at(root.graph, i);
        if (paths[i] && gw_is_batch(node) && !node_is_among(node, n, known)) *found = node;
    }
    gw_release(&allocator, paths);
    return GW_OK;
}

static gw_status refuse_training_through_sign(gw_node variable) {
    const char *name = gw_name_of(variable);
    return GW_REFUSE(variable.graph, GW_ERROR_ARGUMENT,
                     "gradient descent cannot train %s through sign: its derivative is 0 "
                     "everywhere, so the weights would never move. Use sigmoid in its place, or "
                     "gw_perceptron_train for a single layer",
                     name ? name : "a variable");
}

gw_status gw_check_trainable(gw_node loss, size_t n, const gw_node *variables) {
    const gw_allocator allocator = gw_graph_options_of(loss.graph).allocator;
    unsigned char *paths = trace_paths_from(loss, &allocator);
    if (!paths) return gw_nn_no_memory(loss.graph, "training");
    gw_status status = GW_OK;
    bool any_open = false;
    for (size_t i = 0; i < n && status == GW_OK; i++) {
        const unsigned kinds = variables[i].index <= loss.index ? paths[variables[i].index] : 0;
        any_open |= (kinds & PATH_OPEN) != 0;
        if (kinds == (PATH_ANY | PATH_THROUGH_SIGN))
            status = refuse_training_through_sign(variables[i]);
    }
    gw_release(&allocator, paths);
    if (status != GW_OK || any_open) return status;
    return GW_REFUSE(loss.graph, GW_ERROR_ARGUMENT,
                     "training: the gradient of the loss reaches no variable, so there is nothing "
                     "to train. Comparisons and stop_gradient pass none; sigmoid does");
}

gw_node *gw_list_variables(gw_node root, size_t n, const gw_node *excluded, size_t *count) {
    const gw_allocator allocator = gw_graph_options_of(root.graph).allocator;
    const size_t all = gw_variables(root, 0, NULL);
    gw_node *variables = gw_allocate(&allocator, all, sizeof *variables);
    if (!variables || gw_variables(root, all, variables) != all || gw_error(root.graph)) {
        gw_release(&allocator, variables);
        gw_nn_no_memory(root.graph, "training");
        return NULL;
    }
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (!node_is_among(variables[i], n, excluded)) variables[(*count)++] = variables[i];
    return variables;
}
