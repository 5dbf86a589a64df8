#include "graph/compute.h"

#include <string.h>

#include "graph/handles.h"
#include "kernels/sizes.h"

GW_ALWAYS_INLINE bool reserve_workers(gw_graph *graph, gw_needs needs) {
    const gw_needs has = graph->workers.has;
    return (needs.shared <= has.shared && needs.each <= has.each && needs.threads <= has.threads) ||
           gw_workers_reserve(&graph->workers, gw_allocator_of(graph), needs,
                              graph->options.threads) ||
           gw_out_of_memory(graph);
}

bool gw_run_loop(gw_graph *graph, const gw_loop *loop) {
    if (!reserve_workers(graph, gw_loop_needs(loop))) return false;
    graph->kernels->loop(loop, &graph->workers);
    return true;
}

/* Runs a loop over the shape that lacks only its axes, with an array for each view. */
GW_ALWAYS_INLINE bool run_over(gw_graph *graph, gw_loop *loop, const gw_extent *shape,
                               const gw_source *const *arrays) {
    bool flat = !loop->n_reductions;
    const size_t n_views = gw_loop_views(loop);
    for (size_t v = 0; v < n_views; v++) {
        const bool whole = arrays[v]->shape == shape && !arrays[v]->strides;
        flat &= whole || arrays[v]->shape->rank == 0;
        loop->views[v].data = arrays[v]->data;
        loop->views[v].strides[0] = whole, loop->views[v].strides[1] = 0;
    }
    if (flat) {
        loop->rank = 2, loop->dims[0] = gw_extent_size(*shape), loop->dims[1] = 1;
    } else {
        gw_loop_over(loop, shape);
        for (size_t v = 0; v < n_views; v++) gw_view_of(&loop->views[v], arrays[v], loop->rank);
        gw_arrange_loop(loop);
    }
    return gw_run_loop(graph, loop);
}

bool gw_move_elements(gw_graph *graph, const gw_source *to, const gw_source *from, bool add) {
    const gw_instruction step = {add ? GW_DO_ADD : GW_DO_COPY, add ? 2 : 1, {0, add, 0}};
    gw_view views[3];
    gw_loop loop = {0, {0}, step.out, 1, 0, step.out + 1, 1, views, .code = &step};
    return run_over(graph, &loop, to->shape, (const gw_source *[]){from, to, to});
}

bool gw_run_recipe(gw_graph *graph, gw_recipe *recipe, const gw_call *call) {
    static const gw_extent scalar;
    const gw_source *arrays[GW_RECIPE_STEPS + 1];
    gw_source numbers[GW_LENGTH(recipe->numbers)], result = {call->result, call->shape, NULL, 0};
    gw_one_element cells[GW_LENGTH(recipe->numbers)];
    /* The views are the operands and numbers in use, then the result. Temporaries follow. */
    uint32_t slots[GW_RECIPE_SLOTS], n = 0;
    for (uint64_t used = recipe->used & ((1 << GW_RECIPE_STEPS) - 1); used; used &= used - 1) {
        const size_t slot = (size_t)__builtin_ctzll(used), i = slot - GW_RECIPE_NUMBERS;
        if (slot >= GW_RECIPE_NUMBERS) {
            gw_set_element(graph->options.type, &cells[i], 0, recipe->numbers[i]);
            numbers[i] = (gw_source){&cells[i], &scalar, NULL, 0};
        }
        arrays[n] = slot < GW_RECIPE_NUMBERS ? &call->sources[slot] : &numbers[i];
        slots[slot] = n++;
    }
    arrays[n] = &result;
    const uint32_t last = n + (uint32_t)recipe->n_steps - 1;
    gw_instruction *const steps = recipe->steps;
    for (uint32_t i = 0; i < recipe->n_steps; i++) {
        uint32_t *in = steps[i].in;
        in[0] = slots[in[0]], in[1] = slots[in[1]], in[2] = slots[in[2]];
        steps[i].out = slots[GW_RECIPE_STEPS + i] = last - i;
    }
    gw_view views[GW_RECIPE_STEPS + 1];
    gw_loop loop;
    loop.n_inputs = n, loop.n_outputs = 1, loop.n_reductions = 0, loop.n_slots = last + 1;
    loop.n_code = recipe->n_steps, loop.views = views, loop.code = steps, loop.passes = NULL;
    return run_over(graph, &loop, call->shape, arrays);
}

static bool run_map(gw_graph *graph, const gw_call *call) {
    gw_recipe recipe;
    gw_recipe_of(call->operation->op, call->operation->constant, &recipe);
    return gw_run_recipe(graph, &recipe, call);
}

static bool run_reduction(gw_graph *graph, const gw_call *call) {
    const gw_extent *from = call->sources[0].shape,
                    kept = gw_extent_reduced(*from, call->operation->axis);
    const gw_reduction reduction = {gw_reduction_of(call->operation->op), 0};
    gw_view views[2];
    gw_loop loop = {0, {0}, 1, 0, 1, 1, 0, views, .reductions = &reduction};
    return run_over(
        graph, &loop, from,
        (const gw_source *[]){call->sources, &(gw_source){call->result, &kept, NULL, 0}});
}

static bool run_placing(gw_graph *graph, const gw_call *call) {
    const gw_type type = graph->options.type;
    const bool add = call->operation->op == GW_OP_PAD;
    const gw_layout whole = gw_dense_layout(call->shape);
    if (add) memset(call->result, 0, gw_extent_size(*call->shape) * gw_type_width(type));
    for (const gw_source *part = call->sources; part < call->sources + call->n_sources; part++) {
        if (call->shape->rank == 1 && gw_extent_size(*part->shape) == 1) {
            const double value = gw_element(type, part->data, 0);
            gw_set_element(type, call->result, part->begin,
                           add ? gw_element(type, call->result, part->begin) + value : value);
            continue;
        }
        const gw_operation slice = gw_place_of_part(call->operation, part->begin);
        gw_layout layout = whole;
        gw_view_layout(&slice, call->shape, part->shape, &layout);
        const gw_source to = {(char *)call->result + layout.offset * gw_type_width(type),
                              part->shape, layout.strides, 0};
        if (!gw_move_elements(graph, &to, part, add)) return false;
    }
    return true;
}

static bool run_product_call(gw_graph *graph, const gw_call *call) {
    gw_view views[GW_PRODUCT_VIEWS + 1];
    views[GW_ADDEND] = views[GW_SCALE] = (gw_view){0};
    gw_product product = {.loop = {.n_inputs = 1, .n_slots = 1, .views = views + GW_PRODUCT_VIEWS}};
    gw_loop_over(&product.loop, call->shape);
    gw_view_of(product.loop.views, &(gw_source){call->result, call->shape, NULL, 0}, 0);
    gw_set_factors(&product, call->operation->op, call->sources);
    gw_arrange_product(&product);
    if (!reserve_workers(graph, gw_product_needs(&product, graph->options.type))) return false;
    graph->kernels->product(&product, &graph->workers);
    return true;
}

gw_status gw_run_call(gw_graph *graph, const gw_call *call) {
    bool ran;
    switch (gw_ops[call->operation->op].method) {
    case GW_BY_MAP: ran = run_map(graph, call); break;
    case GW_BY_REDUCE: ran = run_reduction(graph, call); break;
    case GW_BY_PLACE: ran = run_placing(graph, call); break;
    case GW_BY_PRODUCT: ran = run_product_call(graph, call); break;
    case GW_BY_ROUTINE:
        return reserve_workers(graph, gw_routine_needs(call, graph->options.type))
                   ? gw_run_routine(call, graph->kernels, &graph->workers, &graph->failure)
                   : GW_ERROR_MEMORY;
    default:
        ran = gw_move_elements(graph, &(gw_source){call->result, call->sources[0].shape, NULL, 0},
                               call->sources, false);
    }
    return ran ? GW_OK : GW_ERROR_MEMORY;
}
