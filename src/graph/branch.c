/* Answers that C code took from the graph, recorded so that they can be checked again. */
#include <string.h>

#include "base/number.h"
#include "base/utf8.h"
#include "graph/ancestors.h"
#include "graph/build.h"

typedef struct {
    char text[48];
} operand_words;

static operand_words words_for_operand(gw_node x) {
    operand_words words;
    const char *name = gw_name_of(x);
    const gw_op op = gw_op_of(x);
    if (name)
        gw_format(words.text, sizeof words.text, "%.*s",
                  (int)gw_utf8_valid_length(name, strnlen(name, sizeof words.text - 1)), name);
    else if (op == GW_OP_NUMBER || op == GW_OP_CONST)
        gw_format(words.text, sizeof words.text, "%g", gw_value(x));
    else
        gw_format(words.text, sizeof words.text, "%s(...)", gw_ops[op].name);
    return words;
}

/* "number 3, greater(error, 1e-09)," */
static char *label_for_branch(gw_node comparison) {
    gw_graph *graph = comparison.graph;
    enum { ROOM = 192 };
    char *label = gw_take_buffer(&graph->buffers, gw_allocator_of(graph), ROOM, 1);
    if (!label) return NULL;
    const size_t at = gw_format(label, ROOM, "number %zu, ", graph->n_branches + 1);
    if (gw_name_of(comparison) || gw_ops[gw_op_of(comparison)].trait != GW_TRAIT_COMPARES)
        gw_format(label + at, ROOM - at, "%s,", words_for_operand(comparison).text);
    else
        gw_format(label + at, ROOM - at, "%s(%s, %s),", gw_ops[gw_op_of(comparison)].name,
                  words_for_operand(gw_operand_of(comparison, 0)).text,
                  words_for_operand(gw_operand_of(comparison, 1)).text);
    return label;
}

/* It takes over the label's buffer. */
static bool append_branch(gw_node comparison, bool holds, char *label) {
    gw_graph *graph = comparison.graph;
    const gw_allocator *allocator = gw_allocator_of(graph);
    const gw_operation operation = {.op = GW_OP_BRANCH, .constant = holds, .label = label};
    const bool has_room =
        (GW_RESERVE(allocator, graph->branches, graph->branch_capacity, graph->n_branches + 1) &&
         GW_RESERVE(allocator, graph->recordings, graph->recording_capacity,
                    graph->n_recordings + 1)) ||
        gw_out_of_memory(graph);
    const gw_node branch =
        has_room ? gw_append_operation(&operation, (gw_extent){0}, 1, &comparison) : GW_NO_NODE;
    if (!gw_is_live(branch)) return gw_drop_buffer(&graph->buffers, label), false;
    gw_tensor_record_at(graph, branch.index)->data = label;
    graph->branches[graph->n_branches++] = branch.index;
    return true;
}

bool gw_branch(gw_node comparison) {
    gw_graph *graph = comparison.graph;
    if (!gw_check_node("branch", comparison) || !gw_check_outside_draft("branch", graph))
        return false;
    if (gw_extent_size(gw_extent_of(comparison)) != 1)
        gw_fail(graph, GW_ERROR_SHAPE, "branch: %s is not a scalar; use gw_where",
                gw_describe(comparison).text);
    /* After an error the answer is false, so that a loop ends. */
    const bool holds = graph->failure.status == GW_OK && gw_value(comparison) != 0;
    if (graph->failure.status != GW_OK) return false;
    char *label = label_for_branch(comparison);
    return (label || gw_out_of_memory(graph)) && append_branch(comparison, holds, label) && holds;
}

bool gw_repeat_branches(gw_node y) {
    gw_graph *graph = y.graph;
    if (!graph->n_recordings) return true;
    const size_t ended = graph->recordings[graph->n_recordings - 1].end;
    gw_node_list list = {0};
    bool ok = gw_list_ancestors(graph, 1, &y, &(gw_walk_options){.with_branches = true}, &list);
    for (size_t i = 0; ok && i < list.count && list.nodes[i] < ended; i++) {
        const gw_tensor_record *old = gw_tensor_record_at(graph, list.nodes[i]);
        if (old && old->operation.op == GW_OP_BRANCH)
            ok = append_branch(gw_handle(graph, gw_operand_at(graph, old->node, 0)),
                               old->operation.constant != 0, gw_hold_buffer(old->data));
    }
    gw_release(gw_allocator_of(graph), list.nodes);
    return ok;
}

gw_node gw_branch_rule(const gw_site *at) { return gw_number(at->y.graph, 0); }

void gw_end_recording(gw_graph *graph) {
    const size_t n = graph->n_recordings;
    if (graph->n_branches > (n ? graph->recordings[n - 1].branches_end : 0))
        graph->recordings[graph->n_recordings++] =
            (gw_recording){graph->tape.count, (uint32_t)graph->n_branches};
}

void gw_drop_branches(gw_graph *graph, size_t from) {
    while (graph->n_branches && graph->branches[graph->n_branches - 1] >= from) graph->n_branches--;
    for (; graph->n_recordings; graph->n_recordings--) {
        gw_recording *last = &graph->recordings[graph->n_recordings - 1];
        last->end = (uint32_t)gw_smaller(last->end, from);
        last->branches_end = (uint32_t)gw_smaller(last->branches_end, graph->n_branches);
        if (last->branches_end > (graph->n_recordings > 1 ? last[-1].branches_end : 0)) break;
    }
}
