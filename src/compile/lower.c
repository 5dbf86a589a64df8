/* Copies what the results need out of the graph. Elementwise ops become primitives, and an op
 * with a body becomes that body. Nothing here reads a value but a leaf's. */
#include "compile/ir.h"
#include "compile/targets.h"
#include "graph/ancestors.h"
#include "graph/evaluate.h"
#include "graph/recipe.h"

/* In `lowered`, below the values, which are stored plus FIRST_VALUE. */
enum { UNUSED_NODE, FIRST_VALUE };

static uint32_t lower_leaf(gw_ir *ir, size_t index, uint32_t shape) {
    const gw_graph *graph = ir->graph;
    if (shape)
        return gw_ir_append(ir, (gw_ir_value){.kind = GW_IR_ARRAY,
                                              .shape = shape,
                                              .data = gw_numbers_at(graph, index).data});
    const double value = graph->tape.values[index];
    if (gw_op_of_index(graph, index) == GW_OP_ROW_COUNT && ir->rows > 1)
        return gw_share(ir, (gw_ir_value){.kind = GW_IR_ROWS, .number = value});
    return gw_ir_number(ir, value);
}

static uint32_t lower_elementwise(gw_ir *ir, size_t index, uint32_t shape,
                                  const uint32_t *lowered) {
    const gw_graph *graph = ir->graph;
    gw_recipe recipe;
    gw_recipe_of(gw_op_of_index(graph, index), gw_constant_at(graph, index), &recipe);
    uint32_t slots[GW_RECIPE_SLOTS], result = 0;
    for (size_t k = 0; k < GW_RECIPE_NUMBERS; k++)
        slots[k] = k < gw_operand_count_at(graph, index)
                       ? lowered[gw_operand_at(graph, index, k)] - FIRST_VALUE
                       : 0;
    for (size_t i = 0; i < recipe.n_numbers; i++)
        slots[GW_RECIPE_NUMBERS + i] = gw_ir_number(ir, recipe.numbers[i]);
    for (const gw_instruction *step = recipe.steps; step < recipe.steps + recipe.n_steps; step++)
        result = slots[step->out] = gw_ir_map(ir, step->primitive, shape, slots[step->in[0]],
                                              slots[step->in[1]], slots[step->in[2]]);
    return result;
}

static uint32_t lower_node(gw_ir *ir, size_t index, const uint32_t *lowered) {
    const gw_graph *graph = ir->graph;
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    const uint32_t shape = gw_shape_id_at(graph, index);
    const gw_evaluation method = gw_ops[gw_op_of_index(graph, index)].method;
    if (method == GW_BY_LEAF) return lower_leaf(ir, index, shape);
    if (method == GW_BY_MAP || !tensor) return lower_elementwise(ir, index, shape, lowered);
    if (method == GW_BY_BODY) return lowered[tensor->body] - FIRST_VALUE;
    for (size_t k = 0; k < tensor->n_links; k++) {
        const gw_link link = graph->links[tensor->first_link + k];
        gw_ir_add_link(ir, (gw_ir_link){lowered[link.node] - FIRST_VALUE, link.begin});
    }
    const bool is_pad = tensor->operation.op == GW_OP_PAD;
    if (is_pad) gw_ir_add_link(ir, (gw_ir_link){gw_ir_number(ir, 0), 0});
    gw_operation operation = tensor->operation;
    /* A body is planned later, when it is known which of the loop's results are used. */
    if (operation.op == GW_OP_SCAN) operation.begin = index;
    const uint32_t value = gw_ir_add_call(ir, &operation, shape, tensor->n_links + is_pad);
    if (gw_ir_ok(ir) && gw_ir_is_call(ir, value, GW_OP_BRANCH)) gw_ir_add_check(ir, value);
    return value;
}

/* Targets that are frozen are checked now, and those that are inputs at each run. */
static void check_target(gw_ir *ir, size_t loss, const uint32_t *lowered, gw_op *losses) {
    gw_graph *graph = ir->graph;
    const gw_op op = gw_op_of_index(graph, loss);
    if (!gw_limits_targets(op)) return;
    const uint32_t target = gw_operand_at(graph, loss, 1);
    const gw_op kind = gw_op_of_index(graph, target);
    if (kind != GW_OP_CONST && kind != GW_OP_NUMBER) return;
    const gw_ir_value *value = lowered[target] ? &ir->values[lowered[target] - FIRST_VALUE] : NULL;
    if (value && value->kind == GW_IR_INPUT) {
        if (losses[value->in[0]] != GW_OP_BCE_LOGITS) losses[value->in[0]] = op;
        return;
    }
    const gw_numbers numbers = gw_numbers_at(graph, target);
    const size_t bad = gw_first_bad_target(op, numbers.type, numbers.data, numbers.size);
    if (bad < numbers.size)
        gw_fail(graph, GW_ERROR_ARGUMENT, "compile: %s holds %g, but %s",
                gw_describe(gw_handle(graph, target)).text,
                gw_element(numbers.type, numbers.data, bad), gw_target_rule(op));
}

static void declare_node(gw_ir *ir, gw_node node, gw_ir_value value, uint32_t *lowered) {
    if (lowered[node.index] != UNUSED_NODE)
        gw_fail(ir->graph, GW_ERROR_ARGUMENT,
                "compile: %s is listed twice among the inputs and updates", gw_describe(node).text);
    value.shape = gw_shape_id_of(node);
    lowered[node.index] = gw_ir_append(ir, value) + FIRST_VALUE;
}

static bool is_declared(const gw_graph *graph, size_t index, const void *lowered) {
    (void)graph;
    return ((const uint32_t *)lowered)[index] != UNUSED_NODE;
}

/* Whether the node is a sum or a fixed multiple of its operand k. */
static bool adds_operand(const gw_graph *graph, size_t index, size_t k, const uint32_t *lowered) {
    const gw_op op = gw_op_of_index(graph, index);
    if (op != GW_OP_MUL && (op != GW_OP_DIV || k == 1))
        return op == GW_OP_ADD || op == GW_OP_SHIFT || op == GW_OP_SCALE || op == GW_OP_SUM ||
               op == GW_OP_SUM_AXIS || op == GW_OP_MEAN || op == GW_OP_MEAN_AXIS;
    const uint32_t factor = gw_operand_at(graph, index, 1 - k);
    return gw_ops[gw_op_of_index(graph, factor)].method == GW_BY_LEAF &&
           gw_is_scalar_at(graph, factor) && lowered[factor] == UNUSED_NODE &&
           graph->tape.values[factor] != 0;
}

/* Only terms of an output count: a term that the graph masks may have any target. */
static void check_targets(gw_ir *ir, size_t n_out, const gw_node *out, const gw_node_list *needed,
                          const uint32_t *lowered, gw_op *losses) {
    const gw_graph *graph = ir->graph;
    bool *is_term = gw_ir_allocate(ir, graph->tape.count, sizeof *is_term);
    if (!is_term) return;
    for (size_t i = 0; i < n_out; i++) is_term[out[i].index] = true;
    for (size_t i = needed->count; i-- > 0;) {
        const uint32_t index = needed->nodes[i];
        if (!is_term[index]) continue;
        check_target(ir, index, lowered, losses);
        for (size_t k = gw_operand_count_at(graph, index); k-- > 0;)
            is_term[gw_operand_at(graph, index, k)] |= adds_operand(graph, index, k, lowered);
    }
    gw_release(ir->allocator, is_term);
}

static void count_use_of_node(const uint32_t *lowered, size_t index, uint32_t *uses) {
    if (lowered[index] != UNUSED_NODE) uses[lowered[index] - FIRST_VALUE]++;
}

/* Keeps what the roots and the nodes from `next` on may read. Otherwise a long computation on
 * constants would hold all its steps at once. */
static void free_unread_arrays(gw_ir *ir, size_t n_roots, const gw_node *roots,
                               const gw_node_list *needed, size_t next, const uint32_t *lowered) {
    const gw_graph *graph = ir->graph;
    uint32_t *uses = gw_ir_allocate(ir, ir->count, sizeof *uses);
    if (!uses) return;
    for (size_t i = 0; i < n_roots; i++) count_use_of_node(lowered, roots[i].index, uses);
    for (const uint32_t *node = needed->nodes + next; node < needed->nodes + needed->count;
         node++) {
        if (gw_ops[gw_op_of_index(graph, *node)].method == GW_BY_BODY)
            count_use_of_node(lowered, gw_tensor_record_at(graph, *node)->body, uses);
        for (size_t k = gw_operand_count_at(graph, *node); k-- > 0;)
            count_use_of_node(lowered, gw_operand_at(graph, *node, k), uses);
    }
    gw_ir_add_uses(ir, uses);
    gw_free_folded(ir, uses);
    gw_release(ir->allocator, uses);
}

static void lower_ancestors(gw_ir *ir, size_t n_out, const gw_node *out,
                            const gw_compile_options *options, uint32_t *lowered, gw_op *losses) {
    const size_t n = n_out + options->n_updates;
    gw_node *roots = gw_ir_allocate(ir, n, sizeof *roots);
    if (!roots) return;
    for (size_t i = 0; i < n; i++)
        roots[i] = i < n_out ? out[i] : options->updates[i - n_out].value;
    gw_node_list needed = {0};
    gw_list_ancestors(ir->graph, n, roots,
                      &(gw_walk_options){.follows = GW_FOLLOW_BODIES,
                                         .with_branches = true,
                                         .leaves_out = is_declared,
                                         .context = lowered},
                      &needed);
    check_targets(ir, n_out, out, &needed, lowered, losses);
    for (size_t i = 0; i < needed.count && gw_ir_ok(ir); i++) {
        lowered[needed.nodes[i]] = lower_node(ir, needed.nodes[i], lowered) + FIRST_VALUE;
        /* Seldom enough to cost less than the folding did. */
        if (ir->newly_folded / 16 > ir->count + needed.count + ir->graph->n_links)
            free_unread_arrays(ir, n, roots, &needed, i + 1, lowered);
    }
    gw_release(ir->allocator, needed.nodes);
    gw_release(ir->allocator, roots);
}

void gw_lower(gw_ir *ir, size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
              const gw_compile_options *options, const size_t *state_offsets, gw_op *losses) {
    const gw_graph *graph = ir->graph;
    uint32_t *lowered = gw_ir_allocate(ir, graph->tape.count, sizeof *lowered);
    if (!lowered) return;
    for (size_t i = 0, offset = 0; i < n_in; offset += gw_size(in[i++]))
        declare_node(ir, in[i],
                     (gw_ir_value){.kind = GW_IR_INPUT, .in = {(uint32_t)i}, .offset = offset},
                     lowered);
    for (size_t i = 0; i < options->n_updates; i++)
        declare_node(ir, options->updates[i].leaf,
                     (gw_ir_value){.kind = GW_IR_STATE, .offset = state_offsets[i]}, lowered);

    lower_ancestors(ir, n_out, out, options, lowered, losses);

    for (size_t i = 0, offset = 0; i < n_out; offset += gw_size(out[i++]))
        gw_ir_add_result(
            ir, (gw_ir_result){lowered[out[i].index] - FIRST_VALUE, false, (uint32_t)i, offset});
    for (size_t i = 0; i < options->n_updates; i++) {
        const gw_update update = options->updates[i];
        if (update.value.index != update.leaf.index)
            gw_ir_add_result(ir, (gw_ir_result){lowered[update.value.index] - FIRST_VALUE, true,
                                                (uint32_t)i, state_offsets[i]});
    }
    gw_release(ir->allocator, lowered);
}
