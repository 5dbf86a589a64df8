/* Machine code for the arithmetic of tensor loops. The kernels run one instruction after another
 * over a block, and store each result. A pass runs several on one vector, in the same order. */
#include <string.h>

#include "compile/native/emitter.h"
#include "kernels/sizes.h"

/* On fewer points, making the code takes longer than it will ever save. */
enum { FEWEST_PASS_POINTS = 256, MOST_PASS_OPS = 5 * GW_LONGEST_PASS };

typedef struct {
    const gw_tensor_plan *plan;
    const gw_step *step;
    const gw_instruction *code;
    gw_vector_code *out;
    gw_loop_pass pass;
    size_t first;
    uint32_t values[GW_LONGEST_PASS]; /* the op that holds each instruction's result */
} pass_maker;

static bool is_repeated_number(const pass_maker *maker, uint32_t slot) {
    const gw_step *step = maker->step;
    if (slot >= step->n_inputs || (slot == 0 && step->n_sources)) return false;
    return maker->plan->arrays[maker->plan->operands[step->first_operand + step->n_sources + slot]]
               .shape.rank == 0;
}

/* Whether what instruction i writes is wanted once the pass has ended. */
static bool outlives_pass(const pass_maker *maker, size_t i) {
    const gw_step *step = maker->step;
    const uint32_t slot = maker->code[i].out;
    for (size_t later = i + 1; later < step->n_code; later++) {
        const gw_instruction *next = &maker->code[later];
        for (size_t k = 0; later >= maker->first + maker->pass.n_code &&
                           k < gw_primitives[next->primitive].operands;
             k++)
            if (next->in[k] == slot) return true;
        if (next->out == slot) return false;
    }
    bool wanted = slot < step->n_inputs + step->n_outputs;
    for (size_t f = 0; f < step->n_reductions; f++)
        wanted |= maker->plan->reductions[step->first_reduction + f].slot == slot;
    return wanted;
}

static uint32_t add_pass_op(pass_maker *maker, gw_vector_op op) {
    op.lanes = (uint8_t)maker->out->most_lanes;
    maker->out->ops[maker->out->n_ops] = op;
    return (uint32_t)maker->out->n_ops++;
}

/* Past the last array that a pass may have, n_arrays goes on counting. */
static gw_vector_op at_slot(pass_maker *maker, gw_vector_kind kind, uint32_t slot) {
    if (is_repeated_number(maker, slot))
        return (gw_vector_op){(uint8_t)kind, .base = GW_BASE_SCRATCH,
                              .at = (uint32_t)gw_block_offset(maker->step->n_slots, slot)};
    gw_loop_pass *pass = &maker->pass;
    size_t k = 0;
    while (k < pass->n_arrays && (k >= GW_PASS_ARRAYS || pass->slots[k] != slot)) k++;
    pass->n_arrays += k == pass->n_arrays;
    if (k < GW_PASS_ARRAYS) pass->slots[k] = slot;
    return (gw_vector_op){(uint8_t)kind, .base = (uint8_t)(GW_BASE_ARRAY + k)};
}

static uint32_t value_in_slot(pass_maker *maker, size_t i, uint32_t slot) {
    while (i-- > 0)
        if (maker->code[maker->first + i].out == slot) return maker->values[i];
    const gw_vector_op load = at_slot(maker, GW_VECTOR_MEMORY, slot);
    for (uint32_t k = 0; k < maker->out->n_ops; k++) {
        const gw_vector_op *op = &maker->out->ops[k];
        if (op->kind == GW_VECTOR_MEMORY && op->base == load.base && op->at == load.at) return k;
    }
    return add_pass_op(maker, load);
}

/* False if that many instructions need too many arrays. */
static bool select_pass(pass_maker *maker, size_t n_code) {
    maker->pass = (gw_loop_pass){.n_code = n_code};
    maker->out->n_ops = 0;
    for (size_t i = 0; i < n_code; i++) {
        const gw_instruction *instruction = &maker->code[maker->first + i];
        gw_vector_op op = {GW_VECTOR_COMPUTE, .primitive = (uint8_t)instruction->primitive};
        for (size_t k = 0; k < gw_primitives[instruction->primitive].operands; k++)
            op.in[k] = value_in_slot(maker, i, instruction->in[k]);
        maker->values[i] = add_pass_op(maker, op);
        if (!outlives_pass(maker, maker->first + i)) continue;
        op = at_slot(maker, GW_VECTOR_STORE, instruction->out);
        op.in[0] = maker->values[i];
        add_pass_op(maker, op);
    }
    return maker->pass.n_arrays <= GW_PASS_ARRAYS;
}

/* Until the code is installed, a pass has its place there in `entries`. */
static void make_passes_of_step(pass_maker *maker, gw_assembly *assembly, const gw_emitter *emitter,
                                size_t *entries) {
    const gw_step *step = maker->step;
    for (size_t length; maker->first < step->n_code && gw_ir_ok(maker->out->ir);
         maker->first += gw_larger(length, 1)) {
        for (length = 0; length < GW_LONGEST_PASS && maker->first + length < step->n_code &&
                         maker->code[maker->first + length].primitive < GW_DO_EXP;)
            length++;
        while (length > 1 && !select_pass(maker, length)) length--;
        if (length < 2) continue;
        maker->plan->passes[step->first_code + maker->first] = maker->pass;
        entries[step->first_code + maker->first] = assembly->length;
        emitter->begin_pass(assembly, maker->pass.n_arrays);
        gw_allocate_registers(assembly, emitter, 0);
        emitter->end_pass(assembly, maker->pass.n_arrays);
    }
}

static bool wants_passes(const gw_step *step) {
    enum { LONGEST_CODE = 1000 }; /* as finding what outlives a pass takes the square of it */
    return step->n_code > 1 && step->n_code <= LONGEST_CODE &&
           gw_extent_size(step->shape) >= FEWEST_PASS_POINTS;
}

void gw_make_loop_passes(const gw_ir *ir, gw_plan *whole) {
    gw_tensor_plan *plan = &whole->tensors;
    bool any = false;
    for (size_t s = 0; s < plan->n_steps; s++) any |= wants_passes(&plan->steps[s]);
    if (!any) return;
    const gw_emitter *emitter = gw_emitter_for(whole->kernels->isa);
    gw_vector_code code = gw_new_vector_code(ir, whole, emitter);
    gw_assembly assembly = {.code = &code};
    size_t *entries = gw_ir_allocate(ir, plan->n_code, sizeof *entries);
    plan->passes = gw_ir_allocate(ir, plan->n_code, sizeof *plan->passes);
    code.ops = gw_ir_allocate(ir, MOST_PASS_OPS, sizeof *code.ops);
    code.order = gw_ir_allocate(ir, MOST_PASS_OPS, sizeof *code.order);
    for (uint32_t i = 0; code.order && i < MOST_PASS_OPS; i++) code.order[i] = i;
    for (const gw_step *step = plan->steps; step < plan->steps + plan->n_steps && gw_ir_ok(ir);
         step++)
        if (wants_passes(step))
            make_passes_of_step(
                &(pass_maker){plan, step, plan->code + step->first_code, .out = &code}, &assembly,
                emitter, entries);
    if (gw_ir_ok(ir) && assembly.length) gw_install_code(&assembly, &plan->pass_code);
    for (gw_step *step = plan->steps; plan->pass_code.pages && step < plan->steps + plan->n_steps;
         step++) {
        for (size_t i = step->first_code; i < step->first_code + step->n_code; i++) {
            if (!plan->passes[i].n_code) continue;
            const char *entry =
                (char *)plan->pass_code.pages + gw_constant_pages(&code) + entries[i];
            memcpy(&plan->passes[i].run, &entry, sizeof entry);
            plan->passes[i].constants = plan->pass_code.pages;
            step->has_passes = true;
        }
    }
    gw_release(ir->allocator, entries);
    gw_free_assembly(&assembly);
}
