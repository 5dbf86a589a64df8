/* Cross-entropy on class numbers, beside its rule. */
#include <gradweave/attention.h>

#include "base/number.h"
#include "graph/reductions.h"

static bool check_class_shapes(gw_node logits, gw_node classes) {
    const size_t rank = gw_rank_of(logits);
    if (rank > 0 &&
        gw_extent_equal(gw_extent_without(gw_extent_of(logits), rank - 1), gw_extent_of(classes)))
        return true;
    gw_fail_shapes("class_loss", logits, classes,
                   "do not fit: the classes need the shape of the logits without the last axis");
    return false;
}

static gw_node is_the_class(const char *label, gw_node logits, gw_node classes) {
    return gw_one_hot_for(label, classes, gw_extent_of(logits).dims[gw_rank_of(logits) - 1]);
}

gw_node gw_class_loss(gw_node logits, gw_node classes) {
    const gw_node operands[] = {logits, classes};
    gw_graph *graph = NULL;
    if (!gw_check_nodes("class_loss", 2, operands, &graph) || !check_class_shapes(logits, classes))
        return gw_failed(graph);
    const size_t count = graph->tape.count, room = 2 * sizeof(gw_extent_text) + 64;
    char *label = gw_take_buffer(&graph->buffers, gw_allocator_of(graph), room, 1);
    if (!label) return gw_out_of_memory(graph), gw_failed(graph);
    gw_format(label, room, "class_loss of logits %s and classes %s",
              gw_extent_print(gw_extent_of(logits)).text,
              gw_extent_print(gw_extent_of(classes)).text);

    const gw_node chosen = is_the_class(label, logits, classes), logs = gw_log_softmax(logits);
    const gw_node loss =
        gw_wrap_body(&(gw_operation){.op = GW_OP_CLASS_LOSS, .label = label}, 2, operands,
                     gw_neg(gw_sum(gw_where(chosen, logs, gw_number(graph, 0)))), count);
    if (gw_is_live(loss) && loss.index >= count)
        gw_tensor_record_at(graph, loss.index)->data = label;
    else
        gw_drop_buffer(&graph->buffers, label);
    return loss;
}

gw_node gw_class_loss_rule(const gw_site *at) {
    if (at->k == 1) return gw_argmax_rule(at);
    const gw_node chosen = is_the_class(at->operation.label, at->x, at->other);
    return gw_mul(at->g, gw_sub(gw_softmax(at->x), chosen));
}
