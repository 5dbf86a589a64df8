/* A pass's notes, and the sums of the gradients that meet at a node. */
#include <string.h>

#include "diff/flow.h"

gw_note *gw_note_at(gw_reverse *pass, size_t index) {
    gw_graph *graph = pass->graph;
    gw_note *known = gw_known_note(pass, index);
    if (known) return known;
    const size_t had = graph->note_capacity;
    if (!GW_RESERVE(gw_allocator_of(graph), graph->notes, graph->note_capacity, index + 1))
        return gw_out_of_memory(graph), NULL;
    if (graph->note_capacity > had)
        memset(graph->notes + had, 0, (graph->note_capacity - had) * sizeof *graph->notes);
    if (!GW_RESERVE(gw_allocator_of(graph), pass->notes, pass->note_capacity, pass->n_notes + 1))
        return gw_out_of_memory(graph), NULL;
    pass->notes[pass->n_notes] = (gw_note){.node = (uint32_t)index};
    graph->notes[index] = (uint32_t)++pass->n_notes;
    return &pass->notes[pass->n_notes - 1];
}

void gw_reverse_end(gw_reverse *pass) {
    for (size_t i = 0; i < pass->n_notes; i++) {
        pass->graph->notes[pass->notes[i].node] = 0;
        gw_drop_buffer(&pass->graph->buffers, pass->notes[i].sum);
    }
    gw_release(gw_allocator_of(pass->graph), pass->notes);
    gw_release(gw_allocator_of(pass->graph), pass->pieces);
    gw_release(gw_allocator_of(pass->graph), pass->held);
}

static gw_node stored_node(gw_graph *graph, uint32_t stored) {
    return stored ? gw_handle(graph, stored - 1) : GW_NO_NODE;
}
static uint32_t node_stored(gw_node node) { return node.graph ? node.index + 1 : 0; }

static gw_flow flow_of_note(gw_graph *graph, const gw_note *note) {
    return (gw_flow){stored_node(graph, note->value), stored_node(graph, note->mask), note->zeroed,
                     note->lasting};
}

/* Whether the mask is `other` compared with 0 by that op. */
static bool is_compared_with_zero(gw_node mask, gw_op op) {
    if (!gw_is_live(mask) || gw_op_of(mask) != op) return false;
    const gw_node right = gw_operand_of(mask, 1);
    return gw_op_of(right) == GW_OP_NUMBER && gw_tape_value(right) == 0;
}

static bool is_opposite(gw_node mask, gw_node other) {
    return other.graph && is_compared_with_zero(mask, GW_OP_EQUAL) &&
           gw_operand_of(mask, 0).index == other.index;
}

static gw_flow join_flows(gw_flow a, gw_flow b) {
    if (!a.value.graph) return b;
    const bool lasting = a.lasting || b.lasting;
    if (gw_same(a.mask, b.mask))
        return (gw_flow){gw_add(a.value, b.value), a.mask, a.zeroed && b.zeroed, lasting};
    if (is_opposite(a.mask, b.mask) || is_opposite(b.mask, a.mask))
        return (gw_flow){.value = gw_where(a.mask, a.value, b.value)};
    const gw_node first = gw_flow_value(a), sum = gw_add(first, gw_flow_value(b));
    if (!a.mask.graph || !b.mask.graph) return (gw_flow){.value = sum};
    return (gw_flow){sum, gw_max(a.mask, b.mask), true, lasting};
}

bool gw_is_piece(gw_node x) {
    return (gw_is_drafted(x, GW_OP_PAD) && gw_operand_count_at(x.graph, x.index) == 1) ||
           (gw_is_drafted(x, GW_OP_SCATTER) && gw_operand_count_at(x.graph, x.index) == 2);
}

void gw_add_inflow(gw_reverse *pass, size_t index, gw_flow flow) {
    gw_graph *graph = pass->graph;
    gw_note *note = gw_reverse_ok(pass) ? gw_note_at(pass, index) : NULL;
    if (!note) return;
    const gw_node counts =
        is_compared_with_zero(flow.mask, GW_OP_NOT_EQUAL) ? gw_operand_of(flow.mask, 0) : flow.mask;
    if (flow.zeroed && gw_is_piece(flow.value) && (!counts.graph || gw_is_piece(counts))) {
        if (!GW_RESERVE(gw_allocator_of(graph), pass->pieces, pass->piece_capacity,
                        pass->n_pieces + 1)) {
            gw_out_of_memory(graph);
            return;
        }
        pass->pieces[pass->n_pieces++] = (struct gw_piece){
            node_stored(flow.value), node_stored(counts), note->pieces, flow.lasting};
        note->pieces = (uint32_t)pass->n_pieces;
        return;
    }
    flow = join_flows(flow_of_note(graph, note), flow);
    note->value = node_stored(flow.value), note->mask = node_stored(flow.mask);
    note->zeroed = flow.zeroed, note->lasting = flow.lasting;
}

static uint32_t *stored_piece(gw_reverse *pass, uint32_t piece, bool masks) {
    return masks ? &pass->pieces[piece - 1].mask : &pass->pieces[piece - 1].value;
}

/* Takes out the pieces with the op, axis and step of the first, and makes them one node. */
static gw_node merge_like_pieces(gw_reverse *pass, uint32_t first, bool masks) {
    gw_graph *graph = pass->graph;
    const gw_tensor_record kind =
        *gw_tensor_record_at(graph, *stored_piece(pass, first, masks) - 1);
    size_t n_links = 0;
    for (uint32_t next = first; next; next = pass->pieces[next - 1].next) {
        uint32_t *stored = stored_piece(pass, next, masks);
        const gw_tensor_record *piece = *stored ? gw_tensor_record_at(graph, *stored - 1) : NULL;
        if (!piece || piece->operation.op != kind.operation.op ||
            piece->operation.axis != kind.operation.axis ||
            piece->operation.step != kind.operation.step)
            continue;
        for (size_t k = 0; k < piece->n_links; k++, n_links++) {
            const gw_link link = graph->links[piece->first_link + k];
            if (!gw_append_link(graph, link.node, link.begin)) return gw_failed(graph);
        }
        *stored = 0;
    }
    return gw_append_tensor_record(graph, &kind.operation, kind.shape, n_links, 0);
}

/* The sum of the pieces' values or masks. */
static gw_node merge_pieces(gw_reverse *pass, uint32_t first, bool masks) {
    gw_node sum = GW_NO_NODE;
    for (; first && gw_reverse_ok(pass); first = pass->pieces[first - 1].next) {
        if (!*stored_piece(pass, first, masks)) continue;
        const gw_node merged = merge_like_pieces(pass, first, masks);
        sum = sum.graph ? gw_add(sum, merged) : merged;
    }
    return sum.graph ? sum : gw_failed(pass->graph);
}

gw_flow gw_take_inflow(gw_reverse *pass, size_t index) {
    gw_note *note = gw_known_note(pass, index);
    if (!note) return (gw_flow){.value = gw_failed(pass->graph)};
    const gw_flow whole = flow_of_note(pass->graph, note);
    const uint32_t first = note->pieces;
    note->value = note->mask = note->pieces = 0;
    if (!first) return whole;
    bool masked = true, lasting = false;
    for (uint32_t next = first; next; next = pass->pieces[next - 1].next)
        masked &= pass->pieces[next - 1].mask != 0, lasting |= pass->pieces[next - 1].lasting;
    const gw_node sum = merge_pieces(pass, first, false);
    const gw_node mask = masked ? gw_nonzero(merge_pieces(pass, first, true)) : GW_NO_NODE;
    return join_flows(whole, (gw_flow){sum, mask, true, lasting && masked});
}
