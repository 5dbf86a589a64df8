/* A program's memory, and its life. */
#include "compile/program.h"

#include <string.h>

#include "base/failure.h"
#include "graph/evaluate.h"
#include "system/system.h"

/* NOLINTBEGIN(misc-no-recursion): as deep as loops are nested */
void gw_plan_release(gw_plan *plan) {
    if (!plan || --plan->users > 0) return;
    for (size_t i = 0; i < plan->n_scans; i++) gw_plan_release(plan->scans[i].body);
    const gw_allocator allocator = plan->allocator;
    if (plan->native.pages) gw_unmap_code(plan->native.pages, plan->native.page_bytes);
    if (plan->tensors.pass_code.pages)
        gw_unmap_code(plan->tensors.pass_code.pages, plan->tensors.pass_code.page_bytes);
    gw_release(&plan->allocator, plan->tensors.passes);
    gw_free_tensor_plan(&plan->tensors, &allocator);
    gw_arena_free(&plan->labels, &allocator);
    void *const blocks[] = {
        plan->ports,          plan->losses,       plan->scans,           plan->scalars.calls,
        plan->scalars.arrays, plan->scalars.code, plan->scalars.numbers, plan};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(&allocator, blocks[i]);
}

size_t gw_scalar_memory_bytes(const gw_plan *plan) {
    const size_t slots = gw_larger(plan->state_span, plan->scalars.n_slots);
    return gw_round_up(gw_larger(slots * gw_plan_width(plan), plan->native.memory_bytes),
                       GW_ALIGNMENT);
}

/* Lays the parts out from `base`, and returns their size. With NULL it only measures. */
static size_t lay_out_memory(gw_program *program, char *base) {
    const gw_plan *plan = program->plan;
    const size_t width = gw_type_width(plan->kernels->type);
    const size_t sizes[] = {gw_scalar_memory_bytes(plan),
                            plan->tensors.buffer_size * width,
                            gw_staged_steps(plan) * plan->in_size * width,
                            gw_staged_steps(plan) * plan->out_size * width,
                            (plan->n_inputs + plan->n_outputs) * sizeof(char *),
                            gw_binding_bytes(plan),
                            plan->tensors.n_operands * sizeof(gw_port_use),
                            gw_runs_across_rows(plan)
                                ? (gw_first_output_slot(plan) + plan->out_size) * sizeof(gw_view)
                                : 0,
                            plan->most_sources * sizeof(gw_source),
                            (plan->n_inputs + plan->n_outputs) * sizeof(gw_array_span),
                            plan->n_scans * sizeof(gw_program *),
                            plan->is_body * (plan->n_inputs + plan->n_outputs) * sizeof(char *),
                            plan->is_body * (plan->n_inputs + plan->n_outputs) * sizeof(size_t)};
    char *parts[GW_LENGTH(sizes)];
    size_t total = 0;
    for (size_t i = 0; i < GW_LENGTH(sizes); i++) {
        parts[i] = base ? base + total : NULL;
        total += gw_round_up(sizes[i], GW_ALIGNMENT);
    }
    program->state = parts[0];
    program->buffers = parts[1];
    program->staged_in = parts[2];
    program->staged_out = parts[3];
    program->ports = (char **)parts[4];
    if (base) program->binding = gw_binding_in(plan, memset(parts[5], 0, sizes[5]));
    program->port_uses = (gw_port_use *)parts[6];
    program->row_views = sizes[7] ? (gw_view *)parts[7] : NULL;
    program->call_sources = (gw_source *)parts[8];
    program->spans = (gw_array_span *)parts[9];
    program->bodies = base ? memset(parts[10], 0, sizes[10]) : NULL;
    program->starts = (char **)parts[11];
    program->port_bytes = (size_t *)parts[12];
    return total;
}

static bool equip_program(gw_program *program) {
    const gw_plan *plan = program->plan;
    const gw_type type = plan->kernels->type;
    program->block = gw_allocate(&plan->allocator, 1, lay_out_memory(program, NULL) + GW_ALIGNMENT);
    if (!program->block) return false;
    lay_out_memory(program, gw_align(program->block));
    /* Padding between the leaves of the state may be read, never used. */
    for (const gw_port *port = gw_state_ports(plan); port < gw_state_ports(plan) + plan->n_states;
         port++) {
        const size_t end = port->offset + port->size,
                     next = port + 1 < gw_state_ports(plan) + plan->n_states ? port[1].offset
                                                                             : plan->state_span;
        memset(program->state + end * gw_type_width(type), 0, (next - end) * gw_type_width(type));
    }
    for (size_t i = 0; i < plan->scalars.n_numbers; i++)
        gw_set_element(type, program->state, gw_first_number_slot(plan) + i,
                       plan->scalars.numbers[i]);
    for (size_t i = 0; i < plan->n_inputs + plan->n_outputs; i++) program->spans[i].port = i;
    for (size_t i = 0; i < plan->n_scans; i++) {
        if (!(program->bodies[i] = gw_program_of_plan(plan->scans[i].body))) return false;
        program->needs = gw_needs_of_both(program->needs, program->bodies[i]->needs);
    }
    gw_bind_steps(program, plan->rows);
    const gw_needs steps = program->needs = gw_needs_of_both(
        program->needs, gw_needs_of_both(gw_bound_needs(program), gw_scalar_call_needs(program)));
    if (plan->is_body) return true;
    const gw_needs needs = gw_needs_of_both(steps, gw_needs_for_rows(program));
    if (!gw_workers_reserve(&program->workers, &plan->allocator, needs, plan->threads))
        return false;
    if (steps.threads) gw_pool_start(program->workers.pool);
    return true;
}

gw_program *gw_program_of_plan(gw_plan *plan) {
    gw_program *program = gw_allocate_zeros(&plan->allocator, 1, sizeof *program);
    if (!program) return NULL;
    program->plan = plan;
    plan->users++;
    if (equip_program(program)) return program;
    gw_program_free(program);
    return NULL;
}

gw_program *gw_program_clone(const gw_program *program) {
    if (program) gw_join_graph((gw_program *)program, false);
    gw_program *clone = program ? gw_program_of_plan(program->plan) : NULL;
    if (clone)
        memcpy(clone->state, program->state,
               program->plan->state_span * gw_type_width(program->plan->kernels->type));
    return clone;
}

void gw_program_free(gw_program *program) {
    if (!program) return;
    gw_plan *plan = program->plan;
    gw_graph *graph = program->attachment.graph;
    if (graph && graph->ahead == &program->attachment) gw_catch_up(graph);
    gw_program_attach(program, NULL);
    for (size_t i = 0; program->bodies && i < plan->n_scans; i++)
        gw_program_free(program->bodies[i]);
    if (!plan->is_body) gw_workers_free(&program->workers, &plan->allocator);
    gw_release(&plan->allocator, program->block);
    gw_release(&plan->allocator, program);
    gw_plan_release(plan);
}
/* NOLINTEND(misc-no-recursion) */

gw_status gw_program_fail(gw_program *program, gw_status status, const char *format, ...) {
    program->failure.status = GW_OK;
    va_list values;
    va_start(values, format);
    gw_failure_vset(&program->failure, status, format, values);
    va_end(values);
    return status;
}

const char *gw_program_error(const gw_program *program) {
    if (!program) return "the program is NULL";
    return program->failure.message[0] ? program->failure.message : NULL;
}

gw_program_info gw_program_inspect(const gw_program *program) {
    if (!program) return (gw_program_info){0};
    const gw_plan *plan = program->plan;
    const size_t instructions = plan->native.run    ? plan->native.instructions
                                : plan->has_scalars ? plan->scalars.n_code
                                                    : plan->tensors.n_steps;
    return (gw_program_info){plan->kernels->type,
                             plan->in_size,
                             plan->out_size,
                             plan->state_size,
                             plan->rows,
                             instructions,
                             gw_pool_threads(program->workers.pool),
                             plan->native.run != NULL};
}
