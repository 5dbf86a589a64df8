/* Bounds the memory of a loop's gradient by splitting it into a loop of loops. The outer one keeps
 * its states as checkpoints, and the inner one runs again from each. */
#include <string.h>

#include "diff/scan_reverser.h"

/* From [turns][...] to [outer][inner][...], with zeros at the end. */
static gw_node cut_into_runs(gw_node all, size_t outer, size_t inner) {
    const gw_extent shape = gw_extent_of(all);
    if (!gw_check_rank("scan", all.graph, shape.rank + 1U)) return gw_failed(all.graph);
    const gw_extent run = gw_extent_with(gw_extent_without(shape, 0), 0, inner, false);
    return gw_reshape_to(shape.dims[0] < outer * inner ? gw_pad(all, 0, 0, outer * inner) : all,
                         gw_extent_with(run, 0, outer, false));
}

static gw_node join_runs(gw_node runs, gw_node like) {
    gw_extent shape = gw_extent_of(like);
    if (!gw_is_live(runs)) return runs;
    const size_t turns = shape.dims[0];
    shape.dims[0] = gw_extent_of(runs).dims[0] * gw_extent_of(runs).dims[1];
    runs = gw_reshape_to(runs, shape);
    return turns < shape.dims[0] ? gw_slice(runs, 0, 0, turns) : runs;
}

/* One more sequence of the outer loop, which gives the inner one its length. */
static gw_sequence lengths_of_runs(const scan_reverser *r, size_t outer, size_t inner) {
    const gw_node begins = gw_leaf(r->graph, GW_OP_CONST, (gw_extent){1, 0, {outer}}, NULL),
                  turns = gw_number(r->graph, (double)r->info.turns);
    for (size_t i = 0; gw_is_live(begins) && i < outer; i++)
        gw_set_element(r->graph->options.type, gw_numbers_at(r->graph, begins.index).data, i,
                       (double)(i * inner));
    const gw_node all = gw_sub(r->length.graph ? gw_min(r->length, turns) : turns, begins);
    return (gw_sequence){gw_stop_gradient(all), gw_const(r->graph, 0)};
}

/* The same loop as `outer` runs of `inner` turns, with the same carries and sequences first. Gives
 * `seeds` the gradients of its results. */
static gw_node split_into_runs(scan_reverser *r, size_t outer, size_t inner, scan_seed *seeds) {
    const gw_scan_info *info = &r->info;
    const size_t n = info->n_carries, m = info->n_sequences;
    gw_carry *carries = reverser_array(r, 2 * n, sizeof *carries);
    gw_sequence *turns = reverser_array(r, 2 * m + 1, sizeof *turns);
    gw_node *last = reverser_array(r, n + 3 * r->n_seeds, sizeof *last);
    if (!carries || !turns || !last) return gw_failed(r->graph);
    gw_sequence *runs = turns + m;
    gw_node *collect = last + n, *of_run = collect + r->n_seeds, *of_all = of_run + r->n_seeds;
    for (size_t i = 0; i < r->n_forward; i++) r->parts[i] = (body_part){.is_needed = true};
    for (size_t k = 0; k < n + m; k++) {
        const gw_node leaf = r->parts[info->leaves[k].index].image =
            leaf_outside(r, info->leaves[k]);
        if (k < n) {
            carries[n + k] = (gw_carry){gw_operand_of(r->loop, k), .state = gw_state_like(leaf)};
            carries[k] = (gw_carry){carries[n + k].state, .state = leaf};
        } else {
            const gw_node all = cut_into_runs(gw_operand_of(r->loop, k), outer, inner);
            runs[k - n] = (gw_sequence){all, gw_entry_like(all)};
            turns[k - n] = (gw_sequence){runs[k - n].entry, leaf};
        }
    }
    runs[m] = lengths_of_runs(r, outer, inner);
    gw_copy_parts_out(r, r->n_forward);
    for (size_t k = 0; k < n; k++) carries[k].next = r->parts[info->nexts[k].index].image;
    gw_scan_options options = {
        m, turns, 0, collect, of_run, runs[m].entry, .reverse = info->reverse, info->memory};
    for (size_t i = 0; i < r->n_seeds; i++)
        if (seeds[i].op == GW_OP_SCAN_EACH)
            collect[options.n_collected++] = r->parts[seeds[i].begin].image;
    if (!reverser_ok(r) || gw_scan(inner, n, carries, last, &options) != GW_OK)
        return gw_failed(r->graph);
    for (size_t k = 0; k < n; k++) carries[n + k].next = last[k];
    options = (gw_scan_options){
        m + 1, runs, options.n_collected, of_run, of_all, .reverse = info->reverse, info->memory};
    if (gw_scan(outer, n, carries + n, last, &options) != GW_OK) return gw_failed(r->graph);
    for (scan_seed *seed = seeds; seed < seeds + r->n_seeds; seed++) {
        if (seed->op != GW_OP_SCAN_EACH) continue;
        gw_flow *flow = &seed->flow;
        seed->begin = gw_tensor_record_at(r->graph, (of_all++)->index)->operation.begin;
        if (flow->mask.graph)
            flow->mask = cut_into_runs(mask_of_flow(*flow, flow->value), outer, inner);
        flow->value = cut_into_runs(flow->value, outer, inner);
    }
    /* Its first result is a last value, or else a collected one. */
    return gw_operand_of(n ? last[0] : of_all[-1], 0);
}

/* The operand of the old loop that operand k of the split one stands for, or SIZE_MAX. */
static size_t operand_before_split(const scan_reverser *r, gw_node split, size_t k) {
    const size_t varying = r->info.n_carries + r->info.n_sequences;
    if (k < varying) return k;
    for (size_t old = varying; k > varying && old < r->info.n_leaves; old++)
        if (gw_operand_of(r->loop, old).index == gw_operand_of(split, k).index) return old;
    return SIZE_MAX;
}

/* It may split again, and each level takes the square root of the turns. */
void gw_pull_back_through_runs(scan_reverser *r) {
    const size_t inner = (size_t)ceil(sqrt((double)r->info.turns)),
                 outer = gw_divide_up(r->info.turns, inner);
    scan_seed *seeds = reverser_array(r, r->n_seeds, sizeof *seeds);
    if (!seeds) return;
    const gw_node split =
        split_into_runs(r, outer, inner, memcpy(seeds, r->seeds, r->n_seeds * sizeof *seeds));
    const size_t n = reverser_ok(r) ? gw_scan_inspect(split).n_leaves : 0;
    scan_share *shares = reverser_array(r, n, sizeof *shares);
    if (!shares) return;
    for (size_t k = 0, old; k < n; k++)
        if ((old = operand_before_split(r, split, k)) != SIZE_MAX) shares[k] = r->shares[old];
    gw_pull_back_scan(split, r->n_seeds, seeds, shares);
    for (size_t k = 0, old; k < n; k++) {
        if ((old = operand_before_split(r, split, k)) == SIZE_MAX) continue;
        gw_flow *flow = &r->shares[old].flow;
        *flow = shares[k].flow;
        if (k < r->info.n_carries || k >= r->info.n_carries + r->info.n_sequences) continue;
        flow->value = join_runs(flow->value, gw_operand_of(r->loop, k));
        flow->mask = join_runs(flow->mask, gw_operand_of(r->loop, k));
    }
}
