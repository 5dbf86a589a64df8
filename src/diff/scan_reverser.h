/* The state of one loop's gradient, which scan_gradient.c and scan_checkpoints.c share. */
#ifndef GW_DIFF_SCAN_REVERSER_H
#define GW_DIFF_SCAN_REVERSER_H

#include "diff/reverse.h"
#include "diff/scratch.h"
#include "graph/evaluate.h"
#include "graph/scan.h"

/* One operand of the loop, and what it gets. */
typedef struct {
    bool is_wanted, is_risky, takes_mask;
    gw_flow flow;
} scan_share;

/* The gradient of one result. */
typedef struct {
    gw_op op;
    size_t begin;
    gw_flow flow;
} scan_seed;

/* A product's gradient is summed over the turns as one product of its two collected factors. */
typedef enum { SCAN_VALUE, SCAN_MASK, SCAN_LEFT, SCAN_RIGHT } scan_role;

/* A carry of the new loop has all three nodes, a sequence no root, and a collected node only that.
 * The leaf and the root are in the old body. The result is for operand k. */
typedef struct {
    gw_node outside, leaf, root;
    size_t k;
    scan_role role;
    gw_node result;
} scan_port;

/* A node of the old body, or of its reverse pass. */
typedef struct {
    gw_node image, all; /* in the loop's graph; `all` if the image is an entry of it */
    bool is_varied, is_useful, follows_state, is_needed, is_kept;
} body_part;

typedef struct {
    gw_graph *graph;
    gw_node loop;
    gw_scan_info info;
    size_t n_forward; /* nodes of the body */
    size_t n_seeds;
    const scan_seed *seeds;
    scan_share *shares;
    gw_node length; /* of the turns that ran, or zeroed if all did */
    bool carry_masks;
    body_part *parts;
    scan_port *ports;
    size_t n_ports, port_capacity;
    gw_arena arena;
} scan_reverser;

static inline bool reverser_ok(const scan_reverser *r) {
    return r->info.body->failure.status == GW_OK && r->graph->failure.status == GW_OK;
}

/* Zeroed, and NULL after any failure. */
static inline void *reverser_array(scan_reverser *r, size_t count, size_t width) {
    return reverser_ok(r) ? gw_scratch(r->graph, &r->arena, count, width) : NULL;
}

/* With the shape of `like`: 1 where the flow reaches. */
static inline gw_node mask_of_flow(gw_flow flow, gw_node like) {
    return gw_broadcast_to(flow.mask.graph ? flow.mask : gw_number(like.graph, !!flow.value.graph),
                           gw_extent_of(like));
}

static inline gw_node leaf_outside(const scan_reverser *r, gw_node like) {
    return gw_leaf(r->graph, GW_OP_CONST, gw_extent_of(like), NULL);
}

/* Copies the needed nodes into the loop's graph, but for those that have an image. */
void gw_copy_parts_out(scan_reverser *r, size_t count);

/* Both give each wanted operand's share its flow. */
void gw_pull_back_scan(gw_node loop, size_t n_seeds, const scan_seed *seeds, scan_share *shares);
void gw_pull_back_through_runs(scan_reverser *r);

#endif
