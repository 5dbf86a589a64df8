/* A colour's seed carries a mask, which goes down to the xs. So an infinite slope or a NaN in one
 * line never meets the 0 that the seed has there, and cannot spoil another line. */
#include "diff/passes.h"

#include "diff/derive.h"
#include "diff/directions.h"
#include "diff/reverse.h"
#include "graph/evaluate.h"

enum {
    DEEPEST_PART = 8,
    FEWEST_WIDENED_LINES = 9,
    FEWEST_WIDENED_COLOURS =
        25 /* in separate passes, a program drops what a colour never reaches */
};

typedef struct {
    gw_graph *graph;
    gw_arena *arena;
    const uint32_t *colours;
    size_t n_colours;
    /* What is seeded, or in forward mode first the ys. Stacks and the like are taken apart, so that
     * a pass meets only what its own lines depend on. */
    gw_node *parts;
    struct part_place {
        size_t begin;    /* its first line */
        gw_node colours; /* of its elements, once they are needed */
    } * places;
    size_t n_parts;
    size_t newest_closed; /* an x may be a stack itself */
    bool opens_pads;      /* whose parts overlap */
    gw_deriver deriver;
} pass_builder;

/* Only counts, until the parts have room. */
static void add_parts(pass_builder *b, gw_node y, size_t begin,
                      int depth) { /* NOLINT(*recursion) */
    const gw_tensor_record *tensor = gw_tensor_record_at(b->graph, y.index);
    const gw_op op = gw_op_of(y);
    const bool is_placed = gw_ops[op].method == GW_BY_PLACE && tensor->operation.axis == 0 &&
                           tensor->operation.step <= 1 && (op != GW_OP_PAD || b->opens_pads);
    if (depth > 0 && y.index > b->newest_closed && (is_placed || op == GW_OP_RESHAPE)) {
        const size_t entry = is_placed ? gw_extent_split(gw_extent_of(y), 0).inner : 0;
        for (size_t k = 0; k < tensor->n_links; k++)
            add_parts(b, gw_twin_operand(y, k),
                      begin + b->graph->links[tensor->first_link + k].begin * entry, depth - 1);
        return;
    }
    if (b->parts) b->parts[b->n_parts] = y, b->places[b->n_parts].begin = begin;
    b->n_parts++;
}

static bool take_apart(pass_builder *b, gw_elements ys, gw_elements xs, bool opens_pads) {
    b->parts = NULL, b->opens_pads = opens_pads, b->newest_closed = 0;
    for (const gw_node *x = xs.nodes; x < xs.nodes + xs.count && gw_graph_ok(b->graph); x++)
        if (gw_operand_count_at(b->graph, x->index))
            b->newest_closed = gw_larger(b->newest_closed, x->index);
    while (gw_graph_ok(b->graph)) {
        b->n_parts = 0;
        for (size_t i = 0, begin = 0; i < ys.count; begin += gw_size(ys.nodes[i++]))
            add_parts(b, ys.nodes[i], begin, DEEPEST_PART);
        if (b->parts) return true;
        b->places = gw_scratch(b->graph, b->arena, b->n_parts, sizeof *b->places);
        b->parts = gw_scratch(b->graph, b->arena, b->n_parts, sizeof *b->parts);
    }
    return false;
}

static size_t colour_of_line(const pass_builder *b, size_t line) {
    return b->colours ? b->colours[line] : line;
}

/* 1 for the elements of part i that have this colour. */
static gw_node elements_in_colour(const pass_builder *b, size_t i, gw_node colour) {
    struct part_place *place = &b->places[i];
    if (place->colours.graph) return gw_equal(place->colours, colour);
    place->colours = gw_leaf(b->graph, GW_OP_CONST, gw_extent_of(b->parts[i]), NULL);
    if (!gw_is_live(place->colours)) return place->colours;
    const gw_numbers numbers = gw_numbers_at(b->graph, place->colours.index);
    for (size_t j = 0; j < numbers.size; j++)
        gw_set_element(numbers.type, numbers.data, j, (double)colour_of_line(b, place->begin + j));
    return gw_equal(place->colours, colour);
}

static void seed_part(pass_builder *b, size_t i, gw_node seed) {
    const gw_node part = b->parts[i];
    gw_flow flow = {.value = seed, .zeroed = true};
    if (gw_graph_ok(b->graph) && gw_op_of(seed) != GW_OP_NUMBER &&
        gw_is_risky(&b->deriver.pass, part))
        flow.mask = gw_nonzero(seed);
    /* Slopes that are multiplied by 1 are the same in all directions. */
    if (flow.mask.graph && b->colours)
        flow.value = gw_filled(b->graph, 1, gw_extent_of(part)), flow.zeroed = false;
    gw_deriver_seed_flow(&b->deriver, part, flow);
}

static gw_node seed_of_colour(const pass_builder *b, size_t i, size_t colour) {
    const gw_node part = b->parts[i], one = gw_number(b->graph, 1);
    if (gw_rank_of(part) == 0) return one;
    if (b->colours) return elements_in_colour(b, i, gw_number(b->graph, (double)colour));
    return gw_reshape_to(gw_pad(gw_expand(one, 0), 0, colour - b->places[i].begin, gw_size(part)),
                         gw_extent_of(part));
}

static void run_separate_passes(pass_builder *b, gw_passes *passes) {
    size_t n_seeds = 0, n_targets = passes->targets.count;
    for (size_t i = 0; i < b->n_parts; i++)
        n_seeds += gw_smaller(gw_size(b->parts[i]), b->n_colours);
    /* For each colour, a list of the parts that have it. Links count from 1. */
    struct seeded_part {
        size_t part, next;
    } *seeds = gw_scratch(b->graph, b->arena, n_seeds, sizeof *seeds);
    size_t *newest = gw_scratch(b->graph, b->arena, b->n_colours, sizeof *newest);
    passes->width = 1, passes->n_blocks = b->n_colours;
    passes->results = gw_scratch(b->graph, b->arena, b->n_colours, n_targets * sizeof(gw_node));
    if (!seeds || !newest || !passes->results) return;
    for (size_t i = 0; i < b->n_parts; i++) {
        for (size_t j = 0, size = gw_size(b->parts[i]); j < size; j++) {
            const size_t colour = colour_of_line(b, b->places[i].begin + j);
            if (colour == GW_NONE || (newest[colour] && seeds[newest[colour]].part == i)) continue;
            seeds[n_seeds] = (struct seeded_part){i, newest[colour]};
            newest[colour] = n_seeds--;
        }
    }
    for (size_t colour = 0; colour < b->n_colours && gw_graph_ok(b->graph); colour++) {
        for (size_t link = newest[colour]; link; link = seeds[link].next)
            seed_part(b, seeds[link].part, seed_of_colour(b, seeds[link].part, colour));
        gw_deriver_run(&b->deriver, passes->results + colour * n_targets);
    }
}

/* False if separate passes are better. */
static bool run_wide_passes(pass_builder *b, gw_passes *passes) {
    size_t elements = 0;
    for (size_t i = 0; i < b->n_parts; i++) elements += gw_size(b->parts[i]);
    if (elements < 2 * b->n_parts ||
        b->n_colours < (b->colours ? FEWEST_WIDENED_COLOURS : FEWEST_WIDENED_LINES))
        return false;
    const size_t n_targets = passes->targets.count;
    gw_node *results = gw_scratch(b->graph, b->arena, n_targets, sizeof *results);
    if (!results) return false;
    gw_directions directions = {gw_var(b->graph, NULL, 0), n_targets, .results = results};
    for (size_t i = 0; i < b->n_parts; i++)
        seed_part(b, i, elements_in_colour(b, i, directions.leaf));
    gw_deriver_run(&b->deriver, results);
    const size_t widest = gw_study_directions(&directions, b->arena);
    if (widest < 2) return false;
    const size_t blocks = gw_divide_up(b->n_colours, widest),
                 width = gw_divide_up(b->n_colours, blocks);
    passes->width = width, passes->n_blocks = gw_divide_up(b->n_colours, width);
    passes->results = gw_scratch(b->graph, b->arena, blocks, n_targets * sizeof(gw_node));
    for (size_t i = 0; i < passes->n_blocks && gw_graph_ok(b->graph); i++)
        gw_widen_pass(&directions, i * width, gw_smaller(width, b->n_colours - i * width),
                      passes->results + i * n_targets);
    return true;
}

/* The columns of J are the rows of the Jacobian of uᵀJ by u. */
static bool turn_forward(pass_builder *b, gw_elements *ys, gw_elements *xs) {
    if (!take_apart(b, *ys, *xs, false)) return false;
    gw_node *us = gw_scratch(b->graph, b->arena, b->n_parts + xs->count, sizeof *us);
    if (!us) return false;
    for (size_t i = 0; i < b->n_parts; i++) us[i] = gw_placeholder_like(b->parts[i]);
    gw_pull_back(b->n_parts, b->parts, us, xs->count, xs->nodes, us + b->n_parts);
    const gw_elements pulled = {xs->count, xs->size, us + b->n_parts};
    *xs = (gw_elements){b->n_parts, ys->size, us}, *ys = pulled;
    return true;
}

/* What is finite now need not stay so. */
static void mark_as_risky(pass_builder *b, gw_elements nodes) {
    for (size_t i = 0; i < nodes.count; i++) {
        gw_note *note = gw_note_at(&b->deriver.pass, nodes.nodes[i].index);
        if (note) note->studied = note->is_risky = true;
    }
}

bool gw_run_passes(gw_arena *arena, gw_elements ys, gw_elements xs, gw_matrix_side side,
                   const uint32_t *colours, size_t n_colours, gw_passes *passes) {
    pass_builder b = {xs.nodes->graph, arena, colours, .n_colours = n_colours};
    *passes = (gw_passes){.targets = xs};
    const gw_elements *targets = &passes->targets;
    if ((side == GW_BY_COLUMNS && !turn_forward(&b, &ys, &passes->targets)) ||
        !take_apart(&b, ys, *targets, true))
        return false;
    if (gw_deriver_begin(&b.deriver, b.n_parts, b.parts, targets->count, targets->nodes)) {
        b.deriver.pass.unmasks_leaves = true;
        if (colours) mark_as_risky(&b, xs), mark_as_risky(&b, *targets);
        if (!run_wide_passes(&b, passes)) run_separate_passes(&b, passes);
    }
    gw_deriver_end(&b.deriver);
    return gw_graph_ok(b.graph);
}
