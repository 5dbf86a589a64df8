/* Loops. You build the body once, from leaves that stand for what changes between iterations. */
#ifndef GRADWEAVE_SCAN_H
#define GRADWEAVE_SCAN_H

#include <gradweave/graph.h>

#define GW_SCAN_MEMORY ((size_t)256 << 20)

GW_BEGIN_DECLS

/* A value that is carried from one iteration to the next. `state` is a leaf that the body reads. It
 * holds `first` at the start, and then the `next` of the previous iteration. `first` and `next`
 * must have its shape, or broadcast to it. */
typedef struct gw_carry {
    gw_node first, state, next;
} gw_carry;

/* An input that is read an entry at a time. In iteration t, `entry` holds gw_at(all, t). */
typedef struct gw_sequence {
    gw_node all, entry;
} gw_sequence;

/* These make leaves for a body, with the shape of x or of gw_at(all, 0). They keep a batch axis. */
gw_node gw_state_like(gw_node x);
gw_node gw_entry_like(gw_node all);

typedef struct gw_scan_options {
    size_t n_sequences;
    const gw_sequence *sequences;
    size_t n_collected;
    const gw_node *collect; /* nodes of the body */
    gw_node *collected;     /* receives their values, stacked along a new first axis */
    gw_node length;         /* a scalar; only the iterations t < length run */
    gw_node until;          /* a scalar; the loop ends after an iteration where it is not 0 */
    gw_node *taken;         /* receives how many iterations ran; the rest collect zeros */
    bool reverse;           /* goes from the last entry to the first; not with `until` */
    size_t memory;          /* the most bytes to keep for the gradient; default GW_SCAN_MEMORY */
} gw_scan_options;

/* Runs the body `turns` times. last[i] receives the final value of carry i; `last` may be NULL. The
 * body may also use any other node of the graph. */
gw_status gw_scan(size_t turns, size_t n, const gw_carry *carries, gw_node *last,
                  const gw_scan_options *options);

/* A loop is a node with the op GW_OP_SCAN, and each of its results has that node as its operand:
 * GW_OP_SCAN_LAST is carry `begin` of its gw_node_info, and GW_OP_SCAN_EACH collects
 * gw_node_at(body, begin). The body is a graph that belongs to the loop: look, but do not change.
 */
typedef struct gw_scan_info {
    gw_graph *body;
    size_t turns;
    bool reverse;
    size_t memory;
    /* Leaf i of the body gets operand i of the loop: first the states, then the entries, then what
     * is the same in all turns. Its other leaves are numbers. One more operand is the length,
     * which is `turns` as a number unless one was given. */
    size_t n_carries, n_sequences, n_leaves;
    const gw_node *leaves, *nexts;
    gw_node until; /* or zeroed. With it, the last carry counts the turns */
} gw_scan_info;

/* Zeroed for any other node. It is valid as long as the node. */
gw_scan_info gw_scan_inspect(gw_node loop);

GW_END_DECLS

#endif
