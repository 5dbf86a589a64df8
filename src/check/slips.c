/* Runs the backward pass again with one slope or one path left out. */
#include "check/mistakes.h"
#include "formula/simplify.h"

/* The backward pass of a student who stops at a node, or who passes through it unchanged. */
typedef struct {
    gw_node node;
    bool stops;
    bool everywhere; /* at each node of that op */
} backward_slip;

static gw_node slipped(gw_node rebuilt, gw_node operand, bool stops) {
    return stops ? gw_stop_gradient(rebuilt)
                 : gw_add(operand, gw_stop_gradient(gw_sub(rebuilt, operand)));
}

/* `twins` has room for the walk, and then for any node's operands. */
static gw_node derive_with_slip(const mistake_search *search, const gw_walk *walk, gw_node *twins,
                                backward_slip slip) {
    const gw_marker *marker = search->marker;
    gw_node *operands = twins + walk->count;
    for (size_t place = 0; place < walk->count; place++) {
        const gw_node node = gw_walk_node(walk, place);
        const gw_node_info info = gw_inspect(node);
        bool follows_x = false;
        for (size_t k = 0; k < info.operands; k++) {
            operands[k] = twins[gw_walk_operand(walk, place, k)];
            follows_x |=
                !gw_same(operands[k], gw_operand(node, k)) || gw_same(operands[k], marker->x);
        }
        twins[place] = follows_x ? gw_rebuilt(node, operands) : node;
        if (follows_x &&
            (gw_same(node, slip.node) || (slip.everywhere && info.id == gw_inspect(slip.node).id)))
            twins[place] = slipped(twins[place], operands[0], slip.stops);
    }
    if (gw_same(twins[walk->place_of[slip.node.index]], slip.node)) return (gw_node){0};
    return gw_scale(gw_derivative_as_asked(marker, twins[walk->count - 1]), marker->sign);
}

static void say_missing_slope(mistake_search *search, backward_slip slip) {
    gw_marking *marking = search->marker->marking;
    const gw_node_info info = gw_inspect(slip.node);
    const gw_node x = gw_copy(gw_operand(slip.node, 0));
    gw_report_message of = "";
    if (info.has_constant || info.id == GW_OP_SQUARE)
        gw_say_formula(of, slip.node);
    else
        gw_report_say(of, "%s", info.op);
    gw_report_say(marking->hint, "a factor is missing: look at the derivative of %s", of);
    gw_report_say(marking->message, "it is missing ");
    if (info.kind == GW_NODE_ELEMENTWISE) {
        gw_report_say(marking->message, "the factor ");
        gw_say_formula(
            marking->message,
            gw_simplified(gw_derive(gw_sum(gw_rebuilt(slip.node, &x)), x), search->marker->y));
        gw_report_say(marking->message, ", ");
    }
    gw_report_say(marking->message, "the derivative of %s%s", of,
                  slip.everywhere ? ", and likewise at its other uses" : "");
}

static void try_slips_at(mistake_search *search, const gw_walk *walk, gw_node *twins,
                         backward_slip slip) {
    gw_marking *marking = search->marker->marking;
    const gw_node_info info = gw_inspect(slip.node);
    const bool has_slope = info.operands == 1 && info.id != GW_OP_NEG && info.id != GW_OP_SCALE &&
                           info.id != GW_OP_SHIFT &&
                           (info.kind == GW_NODE_ELEMENTWISE || info.id == GW_OP_SOFTMAX);
    if (slip.stops ? !gw_name_of(slip.node) : !has_slope) return;
    const gw_position mark = gw_mark(slip.node.graph);
    if (gw_claim_matches(search, derive_with_slip(search, walk, twins, slip),
                         slip.stops ? GW_MISTAKE_MISSING_TERM : GW_MISTAKE_MISSING_FACTOR)) {
        if (slip.stops) {
            gw_report_say(marking->message, "it is missing the path through %s",
                          gw_name_of(slip.node));
            gw_report_say(marking->hint,
                          "a term is missing: follow every path from %s to the result",
                          gw_name_of(search->marker->x));
        } else {
            say_missing_slope(search, slip);
        }
    }
    gw_rewind(mark);
}

void gw_try_slips(mistake_search *search) {
    gw_walk walk = {0};
    size_t most = 0;
    const bool walked = gw_probe_walk(&search->probe, &walk, search->marker->y);
    for (size_t place = 0; walked && place < walk.count; place++)
        most = gw_larger(most, gw_inspect(gw_walk_node(&walk, place)).operands);
    gw_node *twins =
        walked ? gw_probe_zeros(&search->probe, walk.count + most, sizeof *twins) : NULL;
    for (size_t kind = 0; twins && kind < 3; kind++)
        for (size_t place = walk.count;
             place-- > 0 && gw_is_searching(search) &&
             search->tries * walk.count < 100 * (size_t)MOST_NODES_DIAGNOSED;)
            try_slips_at(search, &walk, twins,
                         (backward_slip){gw_walk_node(&walk, place), kind == 0, kind == 2});
    gw_release(&search->probe.allocator, twins);
    gw_walk_free(&walk);
}
