/* The interpreter of tensor steps. */
#include "compile/program.h"
#include "kernels/sizes.h"

static void *address_of(gw_program *program, gw_place place) {
    const gw_plan *plan = program->plan;
    const size_t offset = place.at * gw_type_width(plan->kernels->type);
    switch (place.region) {
    case GW_IN_INPUT: return program->ports[place.at];
    case GW_IN_OUTPUT: return program->ports[plan->n_inputs + place.at];
    case GW_IN_STATE: return program->state + offset;
    case GW_IN_CONSTANTS: return gw_align(plan->tensors.constant_block) + offset;
    case GW_IN_BUFFERS: return program->buffers + offset;
    case GW_IN_ROW_COUNT: return &program->row_count;
    default: return NULL;
    }
}

static void find_arrays(gw_program *program, const gw_step *step, gw_bound_step *bound) {
    const gw_step_operand *operands = program->plan->tensors.operands;
    const size_t first_view = gw_first_view(step);
    for (size_t i = first_view; i < first_view + step->n_inputs + step->n_outputs; i++)
        program->views[i].data = address_of(program, operands[i].place);
    if (step->n_sources == 0) return;
    for (size_t i = step->first_operand; i < first_view; i++)
        program->sources[i].data = address_of(program, operands[i].place);
    const gw_source *sources = bound->call.sources, *extras = sources + step->n_sources;
    gw_product *product = &bound->product.product;
    bound->call.result = bound->reduction.to = product->c = extras[GW_STEP_RESULT].data;
    bound->reduction.from = sources[0].data;
    product->a.data = sources[bound->product.swapped].data;
    product->b.data = sources[!bound->product.swapped].data;
    product->scale = extras[GW_STEP_SCALE].data;
    product->addend = extras[GW_STEP_ADDEND].data;
}

static void bind_map(gw_program *program, const gw_step *step, gw_bound_step *bound) {
    const size_t first_view = gw_first_view(step), n_views = step->n_inputs + step->n_outputs;
    gw_map *map = &bound->map;
    *map = (gw_map){{0},
                    step->n_inputs,
                    step->n_outputs,
                    step->n_slots,
                    step->n_code,
                    program->views + first_view,
                    program->plan->tensors.code + step->first_code};
    gw_extent_dims(bound->operation.shape, map->dims);
    for (size_t v = 0; v < n_views; v++)
        gw_extent_strides(program->sources[first_view + v].shape, map->views[v].strides);
    /* After a product, the map keeps the product's rows unless they are one, or narrow. */
    const gw_product *product = &bound->product.product;
    if (step->n_sources == 0 || product->m == 1 ||
        product->n * gw_plan_width(program->plan) <= GW_STRIP_BYTES)
        gw_map_collapse(map);
}

static void bind_call(gw_program *program, const gw_step *step, gw_bound_step *bound) {
    bound->call =
        (gw_call){&bound->operation, program->sources + step->first_operand, step->n_sources, NULL};
    const gw_evaluation method = gw_ops[step->operation.op].method;
    if (method == GW_BY_REDUCE) bound->reduction = gw_plan_reduction(&bound->call);
    if (method != GW_BY_PRODUCT) return;
    bound->product = gw_plan_product(&bound->call);
    gw_product *product = &bound->product.product;
    const gw_extent addend = bound->call.sources[step->n_sources + GW_STEP_ADDEND].shape;
    product->addend_row = gw_extent_size(addend) > product->n ? product->n : 0;
    product->subtract = step->subtract;
    product->then = step->n_code ? &bound->map : NULL;
}

void gw_bind_steps(gw_program *program, size_t rows) {
    const gw_plan *plan = program->plan;
    program->bound_rows = rows;
    gw_set_element(plan->kernels->type, &program->one, 0, 1);
    gw_set_element(plan->kernels->type, &program->row_count, 0, (double)rows);
    for (size_t s = 0; s < plan->tensors.n_steps; s++) {
        const gw_step *step = &plan->tensors.steps[s];
        gw_bound_step *bound = &program->steps[s];
        *bound = (gw_bound_step){.operation = step->operation};
        if (rows != plan->rows) bound->operation.shape = gw_with_rows(step->operation.shape, rows);
        for (size_t i = step->first_operand;
             i < gw_first_view(step) + step->n_inputs + step->n_outputs; i++) {
            const gw_step_operand *operand = &plan->tensors.operands[i];
            program->sources[i] = operand->source;
            if (rows != plan->rows)
                program->sources[i].shape = gw_with_rows(operand->source.shape, rows);
            bound->touches_ports |=
                operand->place.region == GW_IN_INPUT || operand->place.region == GW_IN_OUTPUT;
        }
        if (step->n_sources) bind_call(program, step, bound);
        if (step->n_code) bind_map(program, step, bound);
        if (!bound->touches_ports) find_arrays(program, step, bound);
    }
}

gw_needs gw_bound_needs(const gw_program *program) {
    const gw_type type = program->plan->kernels->type;
    gw_needs needs = {0};
    for (const gw_bound_step *bound = program->steps;
         bound < program->steps + program->plan->tensors.n_steps; bound++)
        needs = gw_needs_of_both(needs, bound->product.stacked
                                            ? gw_product_needs(&bound->product.product, type)
                                        : bound->call.n_sources ? gw_call_needs(&bound->call, type)
                                                                : gw_map_needs(&bound->map));
    return needs;
}

/* Keeps an update's factors, the first one scaled, for the product that will apply it. */
static void defer_update(gw_program *program, const gw_step *step, const gw_product *update) {
    const gw_kernels *kernels = program->plan->kernels;
    char *column = address_of(program, (gw_place){GW_IN_BUFFERS, step->waits_at});
    char *row = column + gw_round_up(update->m * gw_type_width(kernels->type), GW_ALIGNMENT);
    kernels->product(&(gw_product){1,
                                   update->m,
                                   1,
                                   {&program->one, 1, 1},
                                   {update->a.data, update->m, 1},
                                   column,
                                   update->scale,
                                   .subtract = update->subtract},
                     &program->workers);
    gw_convert(kernels->type, row, kernels->type, update->b.data, update->n);
    gw_product *reader = &program->steps[step->applied_by - 1].product.product;
    reader->revise_k = reader->b.col == 1 ? column : row;
    reader->revise_n = reader->b.col == 1 ? row : column;
}

gw_status gw_run_steps(gw_program *program, bool more_to_come) {
    const gw_plan *plan = program->plan;
    const gw_kernels *kernels = plan->kernels;
    for (size_t s = 0; s < plan->tensors.n_steps; s++) {
        gw_bound_step *bound = &program->steps[s];
        if (bound->touches_ports) find_arrays(program, &plan->tensors.steps[s], bound);
        if (bound->call.n_sources == 0) {
            kernels->map(&bound->map, &program->workers);
        } else if (more_to_come && plan->tensors.steps[s].applied_by) {
            defer_update(program, &plan->tensors.steps[s], &bound->product.product);
        } else if (bound->product.stacked == 1) {
            kernels->product(&bound->product.product, &program->workers);
            bound->product.product.revise_k = NULL;
        } else if (bound->reduction.length) {
            kernels->reduce(&bound->reduction);
        } else {
            program->failure.status = GW_OK;
            const gw_status status =
                gw_call_run(&bound->call, kernels, &program->workers, &program->failure);
            if (status != GW_OK) return status;
        }
    }
    return GW_OK;
}
