#include "nn/ancestry.h"

#include "base/memory.h"
#include "nn/outcome.h"

/* The kinds of path that lead from the root down to a node. */
enum { PATH_ANY = 1, PATH_OPEN = 2, PATH_THROUGH_SIGN = 4 };

static unsigned paths_to_operands(gw_node_info info, unsigned paths) {
    if (info.id == GW_OP_SIGN && paths != PATH_ANY) return PATH_ANY | PATH_THROUGH_SIGN;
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
            const bool is_condition = k == 0 && info.id == GW_OP_WHERE;
            paths[gw_operand(node, k).index] |= (unsigned char)(is_condition ? PATH_ANY : onward);
        }
    }
    return paths;
}

/* n when the node is none of the inputs, nor one in another shape. */
static size_t input_behind(gw_node node, size_t n, const gw_node *inputs) {
    while (gw_inspect(node).id == GW_OP_RESHAPE) node = gw_operand(node, 0);
    size_t i = 0;
    while (i < n && !gw_same(node, inputs[i])) i++;
    return i;
}

/* Whether operand k counts in the node whatever the rows hold. */
static bool always_counts(gw_node node, size_t k, size_t n, const gw_node *inputs) {
    switch (gw_inspect(node).id) {
    case GW_OP_ADD:
    case GW_OP_SUB:
    case GW_OP_SCALE:
    case GW_OP_SHIFT:
    case GW_OP_SUM:
    case GW_OP_SUM_AXIS:
    case GW_OP_MEAN:
    case GW_OP_MEAN_AXIS:
    case GW_OP_RESHAPE: return true;
    case GW_OP_DIV: return k == 0;
    case GW_OP_MUL: {
        const gw_node factor = gw_operand(node, 1 - k);
        return gw_inspect(factor).operands == 0 && gw_size(factor) == 1 &&
               input_behind(factor, n, inputs) == n;
    }
    default: return false;
    }
}

gw_status gw_find_probability_targets(gw_node loss, size_t n, const gw_node *inputs,
                                      bool *is_target) {
    const gw_allocator allocator = gw_graph_options_of(loss.graph).allocator;
    bool *counts = gw_allocate_zeros(&allocator, (size_t)loss.index + 1, sizeof *counts);
    if (!counts) return gw_nn_no_memory(loss.graph, "training");
    counts[loss.index] = true;
    for (size_t i = (size_t)loss.index + 1; i-- > 0;) {
        if (!counts[i]) continue;
        const gw_node node = gw_node_at(loss.graph, i);
        const gw_node_info info = gw_inspect(node);
        for (size_t k = 0; k < info.operands; k++)
            counts[gw_operand(node, k).index] |= always_counts(node, k, n, inputs);
        if (info.id != GW_OP_CROSS_ENTROPY && info.id != GW_OP_BCE_LOGITS) continue;
        const size_t input = input_behind(gw_operand(node, 1), n, inputs);
        if (input < n) is_target[input] = true;
    }
    gw_release(&allocator, counts);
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
                     "to train. No gradient passes through a comparison or stop_gradient; use "
                     "sigmoid for a smooth threshold");
}

gw_node *gw_list_variables(gw_node root, size_t *count) {
    const gw_allocator allocator = gw_graph_options_of(root.graph).allocator;
    *count = gw_variables(root, 0, NULL);
    gw_node *variables = gw_allocate(&allocator, *count, sizeof *variables);
    if (!variables) gw_nn_no_memory(root.graph, "training");
    if (!gw_error(root.graph)) gw_variables(root, *count, variables);
    if (gw_error(root.graph)) *count = 0;
    return variables;
}
