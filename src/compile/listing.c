/* A program's instructions as text. */
#include "compile/listing.h"

#include <errno.h>
#include <string.h>

#include "base/number.h"

gw_listing_term gw_number_term(double value, gw_type type) {
    gw_listing_term term;
    const gw_digits digits = gw_digits_of(fabs(value), type);
    const bool negative = signbit(value) && !isnan(value), finite = isfinite(value);
    gw_format(term.text, sizeof term.text, "%s%s%s%s%s", negative ? "(-" : "",
              finite         ? digits.text
              : isnan(value) ? "NAN"
                             : "INFINITY",
              finite && !strpbrk(digits.text, ".e") ? ".0" : "",
              finite && type == GW_FLOAT ? "f" : "", negative ? ")" : "");
    return term;
}

gw_listing_term gw_slot_term(const gw_plan *plan, size_t slot) {
    static const char *const arrays[] = {"state", "in", "call", NULL, "out", "t"};
    const size_t starts[] = {0,
                             plan->state_span,
                             gw_first_number_slot(plan),
                             gw_first_number_slot(plan) + plan->scalars.n_call_slots,
                             gw_first_output_slot(plan),
                             gw_first_output_slot(plan) + plan->out_size};
    size_t part = GW_LENGTH(starts) - 1;
    while (slot < starts[part]) part--;
    if (!arrays[part])
        return gw_number_term(plan->scalars.numbers[slot - gw_first_number_slot(plan)],
                              plan->kernels->type);
    gw_listing_term term;
    gw_format(term.text, sizeof term.text, "%s[%zu]", arrays[part], slot - starts[part]);
    return term;
}

void gw_put_assignment(gw_text *text, gw_type type, gw_primitive primitive,
                       const gw_listing_term *out, const gw_listing_term in[3]) {
    gw_text_put(text, out->text);
    gw_text_put(text, " = ");
    for (const char *at = gw_primitives[primitive].c_source; *at;) {
        const size_t word = strspn(at, "abcdefghijklmnopqrstuvwxyz012_");
        if (word == 1 && *at >= 'a' && *at <= 'c')
            gw_text_put(text, in[*at - 'a'].text);
        else
            gw_text_append(text, at, gw_larger(word, 1));
        at += gw_larger(word, 1);
        if (word > 1 && type == GW_FLOAT) gw_text_put(text, "f");
    }
    gw_text_put(text, ";\n");
}

static void list_call(gw_text *text, const gw_plan *plan, const gw_scalar_call *call) {
    const gw_operation *operation = &call->operation;
    gw_text_printf(text, "%s%s = %s(", gw_slot_term(plan, call->result_slot).text,
                   call->shape.rank ? gw_extent_print(call->shape).text : "",
                   operation->custom ? operation->custom->name : gw_ops[operation->op].name);
    for (size_t k = 0; k < call->n_arrays; k++) {
        const gw_extent shape = call->arrays[k].shape;
        gw_text_printf(text, "%s%s%s", k ? ", " : "", gw_slot_term(plan, call->arrays[k].slot).text,
                       shape.rank ? gw_extent_print(shape).text : "");
    }
    gw_text_put(text, ");\n");
}

void gw_put_scalar_code(gw_text *text, const gw_plan *plan, const char *indent) {
    const gw_scalar_call *call = plan->scalars.calls, *end = call + plan->scalars.n_calls;
    for (size_t i = 0; i < plan->scalars.n_code; i++) {
        for (; call < end && call->position == i; call++) list_call(text, plan, call);
        const gw_instruction *next = &plan->scalars.code[i];
        const gw_listing_term out = gw_slot_term(plan, next->out);
        gw_listing_term in[3];
        for (size_t k = 0; k < gw_primitives[next->primitive].operands; k++)
            in[k] = gw_slot_term(plan, next->in[k]);
        gw_text_put(text, indent);
        if (call < end && call->operation.op == GW_OP_BRANCH && call->position == i + 1)
            gw_text_printf(text, "if (%s(%s %s %s)) goto failed;\n",
                           call++->operation.constant != 0 ? "!" : "", in[0].text,
                           next->primitive == GW_DO_LESS ? "<" : "<=", in[1].text);
        else
            gw_put_assignment(text, plan->kernels->type, next->primitive, &out, in);
    }
}

void gw_put_loop_code(gw_text *text, gw_type type, const gw_loop *loop, const char *indent) {
    for (size_t i = 0; i < loop->n_code; i++) {
        const gw_instruction *next = &loop->code[i];
        gw_listing_term terms[4];
        for (size_t k = 0; k < 4; k++)
            gw_format(terms[k].text, sizeof terms[k].text, "v%u",
                      (unsigned)(k < 3 ? next->in[k] : next->out));
        gw_text_put(text, indent);
        gw_put_assignment(text, type, next->primitive, &terms[3], terms);
    }
}

const char *gw_region_name(gw_region region) {
    static const char *const arrays[] = {[GW_IN_INPUT] = "in",     [GW_IN_OUTPUT] = "out",
                                         [GW_IN_STATE] = "state",  [GW_IN_CONSTANTS] = "constants",
                                         [GW_IN_BUFFERS] = "work", [GW_IN_ROW_COUNT] = "rows"};
    return arrays[region];
}

/* NULL if the operand is absent. */
static const char *array_of_operand(const gw_program *program, size_t operand, size_t *offset) {
    const gw_plan *plan = program->plan;
    const uint32_t array = plan->tensors.operands[operand];
    if (array == GW_NONE) return NULL;
    const gw_place place = plan->tensors.arrays[plan->tensors.arrays[array].owner].place;
    *offset = place.at;
    if (place.region == GW_IN_INPUT) *offset = plan->ports[place.at].offset;
    if (place.region == GW_IN_OUTPUT) *offset = plan->ports[plan->n_inputs + place.at].offset;
    *offset += program->binding.arrays[array].layout.offset;
    return gw_region_name(place.region);
}

gw_status gw_deliver_text(const char *caller, gw_program *program, gw_text *text, FILE *stream) {
    gw_status status = GW_OK;
    if (!stream)
        status = gw_program_fail(program, GW_ERROR_ARGUMENT, "%s: the stream is NULL", caller);
    else if (text->failed)
        status = gw_program_fail(program, GW_ERROR_MEMORY, "%s: out of memory", caller);
    else if (fwrite(text->bytes, 1, text->length, stream) != text->length || fflush(stream) != 0)
        status = gw_program_fail(program, GW_ERROR_SYSTEM, "%s: %s", caller, strerror(errno));
    gw_text_free(text);
    return status;
}

static void list_operand(gw_text *text, const gw_program *program, const char *before,
                         size_t operand) {
    size_t offset;
    const char *array = array_of_operand(program, operand, &offset);
    if (!array) return;
    const gw_bound_array *bound =
        &program->binding.arrays[program->plan->tensors.operands[operand]];
    gw_extent strides = {.rank = bound->shape.rank};
    memcpy(strides.dims, bound->layout.strides, sizeof strides.dims);
    gw_text_printf(text, "%s%s[%zu]%s", before, array, offset,
                   strides.rank ? gw_extent_print(bound->shape).text : "");
    if (!gw_is_dense(&bound->shape, strides.dims))
        gw_text_printf(text, " by strides %s", gw_extent_print(strides).text);
}

static void list_step(gw_text *text, const gw_program *program, size_t s) {
    const gw_step *step = &program->plan->tensors.steps[s];
    const gw_loop *loop = &program->binding.steps[s].loop;
    const char *const of_product[] = {" of ", ", ",
                                      step->subtract ? ", taken from " : ", added to ", ", times "};
    gw_text_printf(text, "%zu: %s %s", s,
                   step->n_sources ? gw_ops[step->operation.op].name : "loop",
                   gw_extent_print(step->shape).text);
    for (size_t k = 0; k < step->n_sources; k++)
        list_operand(text, program, of_product[gw_is_product(step) ? k : k > 0],
                     step->first_operand + k);
    const size_t first_view = step->first_operand + step->n_sources;
    if (step->n_sources) list_operand(text, program, ", into ", first_view);
    if (step->applied_by)
        gw_text_printf(text, "; waits for the next step %zu", step->applied_by - 1);
    if (step->band_rows) gw_text_printf(text, "; in bands of %zu rows", step->band_rows);
    gw_text_put(text, step->n_sources && step->n_code ? ", as v0\n" : "\n");
    for (size_t v = step->n_sources > 0; v < gw_loop_views(loop); v++) {
        const size_t n_slots = loop->n_inputs + loop->n_outputs;
        if (v >= n_slots)
            gw_text_printf(text, "    %s over",
                           gw_primitives[loop->reductions[v - n_slots].primitive].name);
        gw_text_printf(text, v < n_slots ? "    v%zu" : " v%zu",
                       v < n_slots ? v : loop->reductions[v - n_slots].slot);
        list_operand(text, program, v < loop->n_inputs ? " reads " : " writes ", first_view + v);
        gw_text_put(text, "\n");
    }
    gw_put_loop_code(text, program->plan->kernels->type, loop, "    ");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as loops are nested */
static void list_program(gw_text *text, const gw_program *program) {
    const gw_plan *plan = program->plan;
    gw_text_printf(text, "%s program: %zu in, %zu out, %zu of state\n",
                   gw_c_type(plan->kernels->type), plan->in_size, plan->out_size, plan->state_size);
    if (plan->native.run)
        gw_text_printf(text, "runs as %zu native instructions\n", plan->native.instructions);
    if (plan->has_scalars) gw_put_scalar_code(text, plan, "");
    for (size_t s = 0; !plan->has_scalars && s < plan->tensors.n_steps; s++) {
        const gw_operation *operation = &plan->tensors.steps[s].operation;
        list_step(text, program, s);
        if (operation->op != GW_OP_SCAN) continue;
        gw_text_printf(text, "each of its %zu turns is this ", plan->scans[operation->begin].turns);
        list_program(text, program->bodies[operation->begin]);
        gw_text_printf(text, "end of the turns of step %zu\n", s);
    }
}

gw_status gw_program_print(gw_program *program, FILE *stream) {
    if (!program) return GW_ERROR_HANDLE;
    gw_bind_steps(program, program->plan->rows);
    gw_text text = {.allocator = &program->plan->allocator};
    list_program(&text, program);
    return gw_deliver_text("program_print", program, &text, stream);
}
