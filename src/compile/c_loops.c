/* Tensor steps as C loops. */
#include <string.h>

#include "base/number.h"
#include "compile/listing.h"
#include "graph/factoring.h"

/* Longer sums of floats are taken in double, as adding one by one would lose their digits. */
enum { MOST_FLOAT_TERMS = 4096 };

/* Writes one step. Axis n has the counter `in`, and an axis of 1 has no loop. */
typedef struct {
    gw_text *text;
    gw_program *program;
    const char *real, *name;
    const gw_step *step;
    const gw_product *bound;
    size_t *band_strides; /* beside the plan's operands; NULL outside a band */
    size_t depth;
} loop_writer;

typedef struct {
    char text[96 + 32 * GW_MAX_RANK];
} c_element;

static const char *loop_indent(const loop_writer *w) {
    static const char spaces[] = "                                                        ";
    return spaces + sizeof spaces - 1 - 4 * w->depth;
}

#define PUT_LINE(w, ...)                                                                           \
    (gw_text_put((w)->text, loop_indent(w)), gw_text_printf((w)->text, __VA_ARGS__),               \
     gw_text_put((w)->text, "\n"))

static void open_loops(loop_writer *w, const gw_loop *loop, bool reduced) {
    for (size_t axis = loop->rank; axis-- > 0;) {
        if (loop->dims[axis] == 1 || gw_is_reduced(loop, axis) != reduced) continue;
        PUT_LINE(w, "for (size_t i%zu = 0; i%zu < %zu; i%zu++) {", axis, axis, loop->dims[axis],
                 axis);
        w->depth++;
    }
}

static void close_loops(loop_writer *w, size_t depth) {
    while (w->depth > depth) {
        w->depth--;
        PUT_LINE(w, "}");
    }
}

static size_t put_index_term(c_element *e, size_t at, const char *counter, size_t stride) {
    const char *plus = e->text[at - 1] == '[' ? "" : " + ";
    if (stride == 0) return at;
    if (stride == 1)
        return at + gw_format(e->text + at, sizeof e->text - at, "%s%s", plus, counter);
    return at + gw_format(e->text + at, sizeof e->text - at, "%s%zu * %s", plus, stride, counter);
}

/* Operand i at the point of the loop, if there is one, and `extra_stride` on for each `extra`. */
static c_element element_with(const loop_writer *w, size_t i, const gw_loop *loop,
                              const char *extra, size_t extra_stride) {
    const size_t operand = w->step->first_operand + i;
    c_element e;
    size_t offset;
    const char *array = gw_array_of_operand(w->program, operand, &offset);
    if (strcmp(array, "rows") == 0)
        return gw_format(e.text, sizeof e.text, "(%s)%zu", w->real, offset), e;
    size_t at = gw_format(e.text, sizeof e.text, "%s[%.0zu", array, offset);
    if (w->band_strides) at = put_index_term(&e, at, "band", w->band_strides[operand]);
    for (size_t axis = loop ? loop->rank : 0; axis-- > 0;)
        if (loop->dims[axis] > 1)
            at = put_index_term(&e, at, (char[]){'i', (char)('0' + axis), 0},
                                w->program->binding.views[operand].strides[axis]);
    at = put_index_term(&e, at, extra, extra_stride);
    gw_format(e.text + at, sizeof e.text - at, "%s]", e.text[at - 1] == '[' ? "0" : "");
    return e;
}

static c_element element_at_point(const loop_writer *w, size_t i) {
    return element_with(w, i, &w->bound->loop, "", 0);
}

static bool has_operand(const loop_writer *w, size_t i) {
    return gw_owner_of_operand(&w->program->plan->tensors, w->step, i) != GW_NONE;
}

static void put_product_sum(loop_writer *w) {
    const gw_product *p = w->bound;
    PUT_LINE(w, "%s sum = 0;", p->k > MOST_FLOAT_TERMS ? "double" : w->real);
    PUT_LINE(w, "for (size_t k = 0; k < %zu; k++) sum += %s * %s;", p->k,
             element_with(w, GW_FACTOR_A, &p->loop, "k", p->k_strides[0]).text,
             element_with(w, GW_FACTOR_B, &p->loop, "k", p->k_strides[1]).text);
    if (has_operand(w, GW_SCALE)) PUT_LINE(w, "sum *= %s;", element_at_point(w, GW_SCALE).text);
    if (has_operand(w, GW_ADDEND) || p->loop.continues)
        PUT_LINE(w, "sum = %s %c sum;",
                 element_at_point(w, p->loop.continues ? GW_PRODUCT_VIEWS : GW_ADDEND).text,
                 p->subtract ? '-' : '+');
    PUT_LINE(w, "const %s v0 = (%s)sum;", w->real, w->real);
}

static void put_fold(loop_writer *w, size_t f, gw_fold fold) {
    if (fold.primitive == GW_DO_ADD || fold.primitive == GW_DO_MUL)
        PUT_LINE(w, "t%zu %c= v%u;", f, fold.primitive == GW_DO_ADD ? '+' : '*',
                 (unsigned)fold.slot);
    else
        PUT_LINE(w, "if (v%u %c t%zu || isnan(v%u)) t%zu = v%u;", (unsigned)fold.slot,
                 fold.primitive == GW_DO_MAX ? '>' : '<', f, (unsigned)fold.slot, f,
                 (unsigned)fold.slot);
}

static void put_loop(loop_writer *w) {
    const gw_loop *loop = &w->bound->loop;
    const gw_type type = w->program->plan->kernels->type;
    const size_t first = w->step->n_sources, n_slots = loop->n_inputs + loop->n_outputs;
    size_t terms = 1;
    for (size_t axis = 0; axis < loop->rank; axis++)
        terms *= gw_is_reduced(loop, axis) ? loop->dims[axis] : 1;
    open_loops(w, loop, false);
    const size_t depth = w->depth;
    for (size_t f = 0; f < loop->n_folds; f++)
        PUT_LINE(w, "%s t%zu = %s;", terms > MOST_FLOAT_TERMS ? "double" : w->real, f,
                 loop->continues
                     ? element_at_point(w, n_slots + f).text
                     : gw_number_term(gw_fold_identity(loop->folds[f].primitive), type).text);
    open_loops(w, loop, true);
    if (first) put_product_sum(w);
    for (size_t v = first > 0; v < loop->n_slots; v++)
        if (v < loop->n_inputs)
            PUT_LINE(w, "const %s v%zu = %s;", w->real, v, element_at_point(w, first + v).text);
        else
            PUT_LINE(w, "%s v%zu;", w->real, v);
    gw_put_loop_code(w->text, type, loop, loop_indent(w));
    for (size_t v = gw_first_written(w->step) - first; v < n_slots; v++)
        PUT_LINE(w, "%s = v%zu;", element_at_point(w, first + v).text, v);
    for (size_t f = 0; f < loop->n_folds; f++) put_fold(w, f, loop->folds[f]);
    close_loops(w, depth);
    for (size_t f = 0; f < loop->n_folds; f++)
        PUT_LINE(w, "%s = (%s)t%zu;", element_at_point(w, n_slots + f).text, w->real, f);
}

/* Element `counter` of a routine's dense operand. */
static c_element flat_element(const loop_writer *w, size_t i, const char *counter) {
    return element_with(w, i, NULL, counter, 1);
}

static void put_indexed(loop_writer *w, const gw_call *call) {
    const bool gather = call->operation->op == GW_OP_GATHER;
    const gw_split table = gw_extent_split(gather ? *call->sources[0].shape : *call->shape, 0);
    const size_t n = call->n_sources, depth = w->depth;
    if (!gather &&
        (n % 2 == 0 || strcmp(flat_element(w, n, "k").text, flat_element(w, n - 1, "k").text) != 0))
        PUT_LINE(w, "for (size_t k = 0; k < %zu; k++) %s = %s;", gw_extent_size(*call->shape),
                 flat_element(w, n, "k").text, n % 2 ? flat_element(w, n - 1, "k").text : "0");
    for (size_t k = 0; k + 1 < n; k += 2, close_loops(w, depth)) {
        PUT_LINE(w, "for (size_t i = 0; i < %zu; i++) {",
                 gw_extent_size(*call->sources[k + 1].shape));
        w->depth++;
        PUT_LINE(w, "const %s x = %s;", w->real, flat_element(w, k + 1, "i").text);
        PUT_LINE(w, "const size_t entry = x >= 0 && x < %zu ? (size_t)x : 0;", table.length);
        PUT_LINE(w, "if ((%s)entry != x) goto failed;", w->real);
        char listed[48], picked[48];
        gw_format(listed, sizeof listed, "%zu * i + k", table.inner);
        gw_format(picked, sizeof picked, "%zu * entry + k", table.inner);
        PUT_LINE(w, "for (size_t k = 0; k < %zu; k++) %s %s %s;", table.inner,
                 flat_element(w, n, gather ? listed : picked).text,
                 gather ? "=" : "+=", flat_element(w, k, gather ? picked : listed).text);
    }
}

static void put_running(loop_writer *w, const gw_call *call) {
    const gw_split split = gw_extent_split(*call->shape, call->operation->axis);
    const size_t n = call->n_sources;
    PUT_LINE(w, "for (size_t line = 0; line < %zu; line++) {", split.outer * split.inner);
    w->depth++;
    PUT_LINE(w, "double carried = %s;", gw_number_term(call->operation->constant, GW_DOUBLE).text);
    PUT_LINE(w,
             gw_runs_backward(call->operation->op) ? "for (size_t i = %zu; i-- > 0;) {"
                                                   : "for (size_t i = 0; i < %zu; i++) {",
             split.length);
    w->depth++;
    PUT_LINE(w, "const size_t k = (line / %zu * %zu + i) * %zu + line %% %zu;", split.inner,
             split.length, split.inner, split.inner);
    if (n == 1) PUT_LINE(w, "carried += %s;", flat_element(w, 0, "k").text);
    PUT_LINE(w, "%s = (%s)carried;", flat_element(w, n, "k").text, w->real);
    if (n == 2)
        PUT_LINE(w, "carried = %s * carried + %s;", flat_element(w, 0, "k").text,
                 flat_element(w, 1, "k").text);
}

/* An op with a body gets a function named after the first step that uses it. */
static size_t first_step_with(const gw_plan *plan, const gw_custom_op *op) {
    size_t s = 0;
    while (plan->tensors.steps[s].operation.custom != op) s++;
    return s;
}

static void put_custom_name(gw_text *text, const gw_plan *plan, const gw_custom_op *op,
                            const char *name) {
    if (op->c_body)
        gw_text_printf(text, "%s_custom_%zu", name, first_step_with(plan, op));
    else
        gw_text_put(text, op->name);
}

gw_status gw_put_custom_functions(gw_text *text, gw_program *program, const char *name) {
    const gw_plan *plan = program->plan;
    for (size_t s = 0; s < plan->tensors.n_steps; s++) {
        const gw_custom_op *op = plan->tensors.steps[s].operation.custom;
        if (!op || first_step_with(plan, op) != s) continue;
        if (!op->c_body && !gw_is_c_name(op->name))
            return gw_program_fail(
                program, GW_ERROR_ARGUMENT,
                "program_write_c: the op '%s' needs a c_body, or a name that C accepts", op->name);
        gw_text_printf(text, "%s%s ", op->c_body ? "static " : "", op->scalar ? "double" : "void");
        put_custom_name(text, plan, op, name);
        gw_text_put(text, op->scalar ? "(const double *x)"
                                     : "(const double *const *x, const size_t *sizes, double *y)");
        if (op->c_body)
            gw_text_printf(text, " {\n%s    %s\n}\n\n", op->scalar ? "" : "    (void)sizes;\n",
                           op->c_body);
        else
            gw_text_put(text, ";\n\n");
    }
    return GW_OK;
}

static void put_scalar_callback(loop_writer *w, const gw_call *call) {
    const gw_loop *loop = &w->bound->loop;
    const size_t n = call->n_sources;
    for (size_t k = 0; k <= n; k++)
        gw_view_of(&w->program->binding.views[w->step->first_operand + k],
                   k < n ? &call->sources[k] : &(gw_source){call->result, call->shape, NULL, 0},
                   loop->rank);
    open_loops(w, loop, false);
    PUT_LINE(w, "double x[%zu];", n);
    for (size_t k = 0; k < n; k++) PUT_LINE(w, "x[%zu] = %s;", k, element_at_point(w, k).text);
    gw_text_printf(w->text, "%s%s = (%s)", loop_indent(w), element_at_point(w, n).text, w->real);
    put_custom_name(w->text, w->program->plan, call->operation->custom, w->name);
    gw_text_put(w->text, "(x);\n");
}

static void put_tensor_callback(loop_writer *w, const gw_call *call) {
    const size_t n = call->n_sources, size = gw_extent_size(*call->shape);
    PUT_LINE(w, "static double y[%zu];", size);
    PUT_LINE(w, "const double *arrays[%zu];", n);
    PUT_LINE(w, "size_t sizes[%zu];", n);
    for (size_t k = 0; k < n; k++) {
        const size_t count = gw_extent_size(*call->sources[k].shape);
        PUT_LINE(w, "static double v%zu[%zu];", k, count);
        PUT_LINE(w, "for (size_t k = 0; k < %zu; k++) v%zu[k] = %s;", count, k,
                 flat_element(w, k, "k").text);
        PUT_LINE(w, "arrays[%zu] = v%zu, sizes[%zu] = %zu;", k, k, k, count);
    }
    gw_text_put(w->text, loop_indent(w));
    put_custom_name(w->text, w->program->plan, call->operation->custom, w->name);
    gw_text_put(w->text, "(arrays, sizes, y);\n");
    PUT_LINE(w, "for (size_t k = 0; k < %zu; k++) %s = (%s)y[k];", size,
             flat_element(w, n, "k").text, w->real);
}

static void put_factoring(loop_writer *w, const gw_call *call) {
    const gw_matrix_stack stack = gw_matrix_stack_of(call);
    const bool has_b = call->n_sources > 1;
    /* Clang warns of those that go unused. */
    PUT_LINE(w, "(void)%s_cholesky, (void)%s_lu, (void)%s_lu_solve, (void)%s_lu_det;", w->real,
             w->real, w->real, w->real);
    PUT_LINE(w, "for (size_t i = 0; i < %zu; i++) {", stack.count);
    w->depth++;
    PUT_LINE(w, "const %s_job x = {%zu, %zu, %d, &%s, %s%s, &%s};", w->real, stack.first.n,
             stack.first.k, stack.first.option, element_with(w, 0, NULL, "i", stack.steps[0]).text,
             has_b ? "&" : "", has_b ? element_with(w, 1, NULL, "i", stack.steps[1]).text : "NULL",
             element_with(w, call->n_sources, NULL, "i", stack.steps[2]).text);
    PUT_LINE(w, "if (%s_%s(&x)) goto failed;", w->real, gw_ops[call->operation->op].name);
}

static void put_routine(loop_writer *w) {
    const gw_call call = gw_bound_call(w->program, w->step);
    const gw_operation *operation = call.operation;
    if (operation->custom)
        (operation->custom->scalar ? put_scalar_callback : put_tensor_callback)(w, &call);
    else if (gw_is_running(operation->op))
        put_running(w, &call);
    else if (operation->op == GW_OP_BRANCH)
        PUT_LINE(w, "if (%s %s 0) goto failed;", element_with(w, 0, NULL, "", 0).text,
                 operation->constant != 0 ? "==" : "!=");
    else if (gw_is_factoring(operation->op))
        put_factoring(w, &call);
    else
        put_indexed(w, &call);
}

static void put_step(loop_writer *w, size_t s) {
    const size_t depth = w->depth;
    w->step = &w->program->plan->tensors.steps[s];
    w->bound = &w->program->binding.steps[s];
    const gw_op op = w->step->operation.op;
    gw_text_put(w->text, "\n");
    PUT_LINE(w, "{ /* %s %s */", op == GW_OP_COPY ? "elementwise" : gw_ops[op].name,
             gw_extent_print(w->step->shape).text);
    w->depth++;
    (gw_is_routine(w->step) ? put_routine : put_loop)(w);
    close_loops(w, depth);
}

static void note_band_stride(void *strides, size_t operand, size_t stride) {
    ((size_t *)strides)[operand] = stride;
}

/* The first band starts the sums, and the last may be short; one loop serves those between. */
static void put_bands(loop_writer w, size_t first_step) {
    const gw_plan *plan = w.program->plan;
    const gw_step *step = &plan->tensors.steps[first_step];
    const gw_binding *binding = &w.program->binding;
    gw_bind_step(binding, first_step);
    const size_t rows = *gw_band_length(binding, first_step),
                 each = gw_smaller(step->band_rows, rows);
    const size_t starts[] = {0, each, rows - rows % each, rows};
    w.band_strides = gw_allocate(&plan->allocator, plan->tensors.n_operands, sizeof(size_t));
    w.text->failed |= !w.band_strides;
    for (size_t part = 0; w.band_strides && part < 3; part++, close_loops(&w, 1)) {
        if (starts[part] == starts[part + 1]) continue;
        PUT_LINE(&w, "for (size_t band = %zu; band < %zu; band += %zu) {", starts[part],
                 starts[part + 1], each);
        w.depth++;
        for (size_t s = first_step; s < first_step + step->band_steps; s++) {
            gw_bind_band(binding, s, starts[part], note_band_stride, w.band_strides);
            put_step(&w, s);
        }
    }
    gw_release(&plan->allocator, w.band_strides);
}

void gw_put_step_loops(gw_text *text, gw_program *program, const char *name) {
    const gw_plan *plan = program->plan;
    loop_writer w = {text, program, gw_c_type(plan->kernels->type), name, .depth = 1};
    for (size_t s = 0; s < plan->tensors.n_steps; s++) {
        if (plan->tensors.steps[s].band_steps) put_bands(w, s);
        if (!plan->tensors.steps[s].band_rows) put_step(&w, s);
    }
}
