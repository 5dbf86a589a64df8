/* The interpreter of tensor steps. */
#include "compile/program.h"
#include "kernels/sizes.h"
#include "system/system.h"

/* The first element of one of the plan's operands. */
static char *address_of_operand(const gw_program *program, size_t operand) {
    const gw_plan *plan = program->plan;
    const uint32_t array = plan->tensors.operands[operand];
    if (array == GW_NONE) return NULL;
    const uint32_t owner = plan->tensors.arrays[array].owner;
    const gw_place place = plan->tensors.arrays[owner].place;
    const size_t within = program->binding.arrays[array].layout.offset * gw_plan_width(plan),
                 offset = place.at * gw_plan_width(plan) + within;
    switch (place.region) {
    case GW_IN_INPUT: return program->ports[place.at] + within;
    case GW_IN_OUTPUT: return program->ports[plan->n_inputs + place.at] + within;
    case GW_IN_STATE: return program->state + offset;
    case GW_IN_CONSTANTS: return gw_align(plan->tensors.constant_block) + offset;
    case GW_IN_BUFFERS: return program->buffers + offset;
    default: return (char *)&program->binding.arrays[owner].row_count;
    }
}

const char *gw_bind_steps(gw_program *program, size_t rows) {
    const gw_plan *whole = program->plan;
    const gw_tensor_plan *plan = &whole->tensors;
    const char *culprit = gw_bind(&program->binding, rows);
    if (!culprit) culprit = gw_bind_scans(program);
    if (culprit) return program->binding.rows = SIZE_MAX, culprit;
    program->n_port_uses = 0;
    for (size_t s = 0; s < plan->n_steps; s++) {
        const gw_step *step = &plan->steps[s];
        if (step->band_rows)
            gw_bind_band(&program->binding, s, 0, NULL, NULL);
        else
            gw_arrange_step(&program->binding, s);
        for (size_t i = 0, operand = step->first_operand; i < gw_operand_count(step);
             i++, operand++) {
            const uint32_t owner = gw_owner_of_operand(plan, step, i);
            const gw_place place = owner == GW_NONE ? (gw_place){0} : plan->arrays[owner].place;
            if (place.region != GW_IN_INPUT && place.region != GW_IN_OUTPUT)
                program->binding.views[operand].data = address_of_operand(program, operand);
            else
                program->port_uses[program->n_port_uses++] = (gw_port_use){
                    operand, place.at + (place.region == GW_IN_OUTPUT ? whole->n_inputs : 0),
                    program->binding.arrays[plan->operands[operand]].layout.offset *
                        gw_plan_width(whole)};
        }
    }
    return NULL;
}

gw_call gw_bound_call(const gw_program *program, const gw_step *step) {
    const gw_binding *binding = &program->binding;
    const uint32_t *operands = program->plan->tensors.operands + step->first_operand;
    const gw_view *views = binding->views + step->first_operand;
    for (size_t k = 0; k < step->n_sources; k++)
        program->call_sources[k] =
            (gw_source){views[k].data, &binding->arrays[operands[k]].shape, NULL, 0};
    return (gw_call){&step->operation, &binding->arrays[operands[step->n_sources]].shape,
                     program->call_sources, step->n_sources, views[step->n_sources].data};
}

gw_needs gw_bound_needs(const gw_program *program) {
    const gw_tensor_plan *plan = &program->plan->tensors;
    const gw_type type = program->plan->kernels->type;
    gw_needs needs = {0};
    for (size_t s = 0; s < plan->n_steps; s++) {
        const gw_step *step = &plan->steps[s];
        const gw_product *bound = &program->binding.steps[s];
        const gw_call call = gw_is_routine(step) ? gw_bound_call(program, step) : (gw_call){0};
        needs = gw_needs_of_both(needs, call.operation    ? gw_routine_needs(&call, type)
                                        : step->n_sources ? gw_product_needs(bound, type)
                                                          : gw_loop_needs(&bound->loop));
    }
    return needs;
}

/* Keeps an update's factors, the first one scaled, for the product that will apply it. */
static void defer_update(gw_program *program, const gw_step *step, const gw_product *update) {
    const gw_kernels *kernels = program->plan->kernels;
    const gw_view *views = gw_product_views(update);
    const size_t n = update->loop.dims[0], m = update->loop.dims[1],
                 width = gw_type_width(kernels->type);
    char *column = program->buffers + step->waits_at * width,
         *row = column + gw_round_up(m * width, GW_ALIGNMENT);
    gw_one_element scale;
    gw_set_element(
        kernels->type, &scale, 0,
        (update->subtract ? -1 : 1) *
            (views[GW_SCALE].data ? gw_element(kernels->type, views[GW_SCALE].data, 0) : 1));
    static const gw_instruction multiply = {GW_DO_MUL, 2, {0, 1, 0}};
    gw_view scaling[] = {{views[GW_FACTOR_A].data, {1}}, {&scale, {0}}, {column, {1}}};
    kernels->loop(&(gw_loop){2, {m, 1}, 2, 1, 0, 3, 1, scaling, .code = &multiply},
                  &program->workers);
    gw_convert(kernels->type, row, kernels->type, views[GW_FACTOR_B].data, n);
    gw_product *reader = &program->binding.steps[step->applied_by - 1];
    const bool along_rows = gw_product_views(reader)[!reader->swapped].strides[0] == 1;
    reader->revise_k = along_rows ? column : row;
    reader->revise_n = along_rows ? row : column;
}

typedef struct {
    gw_program *program;
    size_t first;
} band_start;

static void point_into_band(void *context, size_t operand, size_t stride) {
    const band_start *band = context;
    char *data = address_of_operand(band->program, operand);
    band->program->binding.views[operand].data =
        data ? data + band->first * stride * gw_plan_width(band->program->plan) : NULL;
}

static void run_bands(gw_program *program, size_t first_step) {
    const gw_step *steps = program->plan->tensors.steps;
    const gw_kernels *kernels = program->plan->kernels;
    gw_bind_step(&program->binding, first_step);
    const size_t rows = *gw_band_length(&program->binding, first_step);
    for (band_start band = {program, 0}; band.first < rows;
         band.first += steps[first_step].band_rows) {
        for (size_t s = first_step; s < first_step + steps[first_step].band_steps; s++) {
            gw_bind_band(&program->binding, s, band.first, point_into_band, &band);
            if (steps[s].n_sources)
                kernels->product(&program->binding.steps[s], &program->workers);
            else
                kernels->loop(&program->binding.steps[s].loop, &program->workers);
        }
    }
}

gw_status gw_run_steps(gw_program *program, bool more_to_come) {
    const gw_tensor_plan *plan = &program->plan->tensors;
    const gw_kernels *kernels = program->plan->kernels;
    for (const gw_port_use *use = program->port_uses;
         use < program->port_uses + program->n_port_uses; use++)
        program->binding.views[use->operand].data = program->ports[use->port] + use->offset;
    for (size_t s = 0; s < plan->n_steps; s++) {
        const gw_step *step = &plan->steps[s];
        gw_product *bound = &program->binding.steps[s];
        if (step->band_steps) {
            run_bands(program, s);
            s += step->band_steps - 1;
        } else if (!step->n_sources) {
            kernels->loop(&bound->loop, &program->workers);
        } else if (more_to_come && step->applied_by) {
            defer_update(program, step, bound);
        } else if (gw_is_product(step)) {
            kernels->product(bound, &program->workers);
            bound->revise_k = NULL;
        } else {
            const gw_call call = gw_bound_call(program, step);
            program->failure.status = GW_OK;
            const gw_status status =
                step->operation.op == GW_OP_SCAN
                    ? gw_run_scan(program, step)
                    : gw_run_routine(&call, kernels, &program->workers, &program->failure);
            if (status != GW_OK) return status;
        }
    }
    return GW_OK;
}

gw_status gw_run_paced_steps(gw_program *program, bool more_to_come) {
    gw_pool *const pool = program->workers.pool;
    if (!pool) return gw_run_steps(program, more_to_come);
    const double start = gw_clock_seconds();
    if (program->pace.is_alone) program->workers.pool = NULL;
    const gw_status status = gw_run_steps(program, more_to_come);
    program->workers.pool = pool;
    gw_pace_step(&program->pace, gw_clock_seconds() - start, program->binding.rows,
                 gw_pool_threads(pool));
    return status;
}
