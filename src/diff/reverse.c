#include "diff/reverse.h"

#include "graph/ancestors.h"
#include "graph/draft.h"
#include "graph/scan.h"

/* Nodes are built after their operands. So, newest first, each node has its turn after all of its
 * users have had theirs, and its gradient is complete by then. */
void gw_reverse_pass(gw_reverse *pass, const gw_reverse_mode *mode) {
    for (gw_node y; gw_reverse_ok(pass) && (y = mode->next(pass)).graph;) {
        /* The sum over all paths: what each user of y has sent. */
        const gw_flow gradient = mode->total(pass, y);

        /* The gradient of a loop is another loop, built by this pass over the body. */
        if (gw_belongs_to_scan(gw_op_of(y))) {
            gw_reverse_scan(pass, mode, y, gradient);
            continue;
        }
        for (size_t k = 0; k < gw_operand_count_at(y.graph, y.index) && gw_reverse_ok(pass); k++) {
            const gw_node x = gw_twin_operand(y, k);
            if (gw_op_blocks(gw_op_of(y), k) || !mode->wants(pass, x)) continue;

            /* The chain rule: x gets the gradient of y times ∂y/∂x. */
            mode->add(pass, x, gw_flow_back(pass, y, gradient, k));
        }
    }
}

static gw_node next_waiting(gw_reverse *pass) {
    gw_deriver *deriver = (gw_deriver *)pass;
    for (; deriver->waiting_words > 0; deriver->waiting_words--) {
        uint64_t *word = &deriver->waiting[deriver->waiting_words - 1];
        if (!*word) continue;
        const size_t bit = 63 - (size_t)__builtin_clzll(*word);
        *word ^= (uint64_t)1 << bit;
        return gw_handle(pass->graph, pass->notes[(deriver->waiting_words - 1) * 64 + bit].node);
    }
    return GW_NO_NODE;
}

/* Only an x keeps its gradient past its turn. */
static gw_flow total_of_nodes(gw_reverse *pass, gw_node y) {
    const gw_flow total = gw_take_inflow(pass, y.index);
    gw_note *note = gw_known_note(pass, y.index);
    if (!note->is_x || !gw_reverse_ok(pass)) return total;
    note->gradient = gw_flow_value(total).index + 1, note->is_reached = true;
    note->gradient_mask = total.mask.graph ? total.mask.index + 1 : 0;
    return total;
}

static bool depends_on_an_x(gw_reverse *pass, gw_node x) {
    const gw_note *note = gw_known_note(pass, x.index);
    return note && note->depends;
}

static void add_to_nodes(gw_reverse *pass, gw_node x, gw_flow flow) {
    gw_deriver *deriver = (gw_deriver *)pass;
    const size_t place = (size_t)(gw_known_note(pass, x.index) - pass->notes);
    deriver->waiting[place / 64] |= (uint64_t)1 << place % 64;
    deriver->waiting_words = gw_larger(deriver->waiting_words, place / 64 + 1);
    gw_add_inflow(pass, x.index, flow);
}

static bool is_below(const gw_graph *graph, size_t index, const void *lowest) {
    (void)graph;
    return index < *(const size_t *)lowest;
}

/* Equal nodes share one gradient, but for those that the user can tell apart: xs, and named ones.
 */
static void study_ancestors(gw_deriver *deriver) {
    gw_reverse *pass = &deriver->pass;
    gw_graph *graph = pass->graph;
    for (size_t i = 0; i < deriver->n_xs; i++) {
        gw_note *note = gw_known_note(pass, deriver->xs[i].index);
        if (note) note->is_x = note->depends = true;
    }
    for (gw_note *note = pass->notes; note < pass->notes + deriver->n_nodes; note++) {
        const gw_node node = gw_handle(graph, note->node);
        if (node.index < graph->draft_from && !note->is_x &&
            (node.index >= graph->named_below || !gw_name_of(node)))
            gw_share_node(graph, node.index);
        for (size_t k = gw_operand_count_at(graph, node.index); k-- > 0 && !note->depends;) {
            const gw_note *operand =
                gw_known_note(pass, gw_twin_of(graph, gw_operand_at(graph, node.index, k)));
            note->depends = operand && operand->depends && !gw_op_blocks(gw_op_of(node), k);
        }
    }
}

bool gw_deriver_begin(gw_deriver *deriver, size_t n_ys, const gw_node *ys, size_t n_xs,
                      const gw_node *xs) {
    gw_graph *graph = xs[0].graph;
    *deriver = (gw_deriver){.pass.graph = graph, .n_xs = n_xs, .xs = xs};
    size_t lowest = SIZE_MAX;
    for (size_t i = 0; i < n_xs; i++) lowest = gw_smaller(lowest, xs[i].index);
    gw_node_list *list = &graph->listed;
    const gw_walk_options options = {.leaves_out = is_below, .context = &lowest};
    if (!gw_reverse_ok(&deriver->pass) || !gw_list_ancestors(graph, n_ys, ys, &options, list))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (!gw_note_at(&deriver->pass, list->nodes[i])) return false;
    deriver->n_nodes = list->count;
    deriver->waiting =
        gw_allocate_zeros(gw_allocator_of(graph), list->count / 64 + 1, sizeof(uint64_t));
    if (!deriver->waiting) return gw_out_of_memory(graph);
    study_ancestors(deriver);
    return gw_reverse_ok(&deriver->pass);
}

void gw_deriver_end(gw_deriver *deriver) {
    gw_release(gw_allocator_of(deriver->pass.graph), deriver->waiting);
    gw_reverse_end(&deriver->pass);
}

void gw_deriver_seed_flow(gw_deriver *deriver, gw_node y, gw_flow flow) {
    if (!gw_reverse_ok(&deriver->pass)) return;
    y = gw_handle(y.graph, gw_twin_of(y.graph, y.index));
    if (depends_on_an_x(&deriver->pass, y)) add_to_nodes(&deriver->pass, y, flow);
}

void gw_deriver_seed(gw_deriver *deriver, gw_node y, gw_node gradient) {
    gw_deriver_seed_flow(deriver, y, (gw_flow){.value = gradient});
}

void gw_deriver_run(gw_deriver *deriver, gw_node *gradients) {
    static const gw_reverse_mode nodes = {next_waiting, total_of_nodes, depends_on_an_x,
                                          add_to_nodes};
    gw_reverse *pass = &deriver->pass;
    gw_graph *graph = pass->graph;
    gw_reverse_pass(pass, &nodes);
    const gw_node zero = gw_number(graph, 0);
    for (size_t i = 0; i < deriver->n_xs; i++) {
        const gw_node x = deriver->xs[i];
        const gw_note *note = gw_reverse_ok(pass) ? gw_known_note(pass, x.index) : NULL;
        gradients[i] = !gw_reverse_ok(pass)        ? gw_failed(graph)
                       : note && note->gradient    ? gw_handle(graph, note->gradient - 1)
                       : x.stamp & GW_STAMP_TENSOR ? gw_broadcast_to(zero, gw_extent_of(x))
                                                   : zero;
    }
    for (size_t i = 0; i < deriver->n_xs && gw_reverse_ok(pass); i++) {
        gw_note *note = gw_known_note(pass, deriver->xs[i].index);
        if (note) note->gradient = 0;
    }
    pass->n_pieces = 0;
}
