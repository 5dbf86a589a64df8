/* Tensor steps as C loops. */
#include <string.h>

#include "base/failure.h"
#include "base/number.h"
#include "compile/c_layers.h"
#include "compile/c_writer.h"
#include "graph/attention.h"
#include "graph/factoring.h"

/* Adding more floats than this one by one would lose their digits. */
enum { MOST_FLOAT_TERMS = 4096 };

gw_c_term gw_c_format(const char *format, ...) {
    gw_c_term term;
    va_list values;
    va_start(values, format);
    gw_vformat(term.text, sizeof term.text, format, values);
    va_end(values);
    return term;
}

void gw_c_line(gw_c_writer *w, const char *format, ...) {
    char line[4 * sizeof(gw_c_term)];
    va_list values;
    va_start(values, format);
    gw_vformat(line, sizeof line, format, values);
    va_end(values);
    gw_text_printf(w->text, "%*s%s\n", 4 * (int)w->depth, "", line);
    w->depth += *line && line[strlen(line) - 1] == '{';
}

void gw_c_close(gw_c_writer *w, size_t depth) {
    while (w->depth > depth) {
        w->depth--;
        gw_c_line(w, "}");
    }
}

static bool is_long_sum(const gw_c_writer *w, size_t terms) {
    return terms > MOST_FLOAT_TERMS && w->program->plan->kernels->type == GW_FLOAT;
}

void gw_c_begin_sum(gw_c_writer *w, const char *sum, const char *first, size_t terms) {
    gw_c_line(w, "%s %s = %s;", w->real, sum, first);
    if (is_long_sum(w, terms)) gw_c_line(w, "float %s_excess = 0;", sum);
}

void gw_c_add(gw_c_writer *w, const char *sum, const char *term, size_t terms) {
    if (!is_long_sum(w, terms)) {
        gw_c_line(w, "%s += %s;", sum, term);
        return;
    }
    gw_c_line(w, "{");
    gw_c_line(w, "const float term = %s - %s_excess, total = %s + term;", term, sum, sum);
    gw_c_line(w, "%s_excess = isfinite(total) ? (total - %s) - term : 0;", sum, sum);
    gw_c_line(w, "%s = total;", sum);
    gw_c_close(w, w->depth - 1);
}

static void open_loops(gw_c_writer *w, const gw_loop *loop, bool reduced) {
    for (size_t axis = loop->rank; axis-- > 0;)
        if (loop->dims[axis] > 1 && gw_is_reduced(loop, axis) == reduced)
            gw_c_line(w, "for (size_t i%zu = 0; i%zu < %zu; i%zu++) {", axis, axis,
                      loop->dims[axis], axis);
}

static size_t put_index_term(gw_c_term *e, size_t at, const char *counter, size_t stride) {
    const char *plus = e->text[at - 1] == '[' ? "" : " + ";
    if (stride == 0 || !*counter) return at;
    if (stride == 1)
        return at + gw_format(e->text + at, sizeof e->text - at, "%s%s", plus, counter);
    return at + gw_format(e->text + at, sizeof e->text - at, "%s%zu * %s", plus, stride, counter);
}

/* Operand i at the point of the loop, if there is one, and `extra_stride` on for each `extra`. */
static gw_c_term element_with(const gw_c_writer *w, size_t i, const gw_loop *loop,
                              const char *extra, size_t extra_stride) {
    const size_t operand = w->step->first_operand + i;
    gw_c_term e;
    const gw_tensor_plan *plan = &w->program->plan->tensors;
    const uint32_t owner = gw_owner_of_operand(plan, w->step, i);
    const gw_region region = plan->arrays[owner].place.region;
    const size_t offset =
        w->homes[owner] + w->program->binding.arrays[plan->operands[operand]].layout.offset;
    if (region == GW_IN_ROW_COUNT) return gw_c_format("(%s)%zu", w->real, offset);
    const bool by_pointer =
        w->program->plan->is_body && (region == GW_IN_INPUT || region == GW_IN_OUTPUT);
    size_t at = gw_format(e.text, sizeof e.text, "%s%s[%.0zu", gw_region_name(region),
                          by_pointer ? gw_c_format("[%zu]", plan->arrays[owner].place.at).text : "",
                          offset);
    if (w->band_strides) at = put_index_term(&e, at, "band", w->band_strides[operand]);
    for (size_t axis = loop ? loop->rank : 0; axis-- > 0;)
        if (loop->dims[axis] > 1)
            at = put_index_term(&e, at, (char[]){'i', (char)('0' + axis), 0},
                                w->program->binding.views[operand].strides[axis]);
    at = put_index_term(&e, at, extra, extra_stride);
    gw_format(e.text + at, sizeof e.text - at, "%s]", e.text[at - 1] == '[' ? "0" : "");
    return e;
}

static gw_c_term element_at_point(const gw_c_writer *w, size_t i) {
    return element_with(w, i, &w->bound->loop, "", 0);
}

static bool has_operand(const gw_c_writer *w, size_t i) {
    return gw_owner_of_operand(&w->program->plan->tensors, w->step, i) != GW_NONE;
}

static void put_product_sum(gw_c_writer *w) {
    const gw_product *p = w->bound;
    gw_c_begin_sum(w, "sum", "0", p->k);
    gw_c_line(w, "for (size_t k = 0; k < %zu; k++) {", p->k);
    const gw_c_term a = element_with(w, GW_FACTOR_A, &p->loop, "k", p->k_strides[0]),
                    b = element_with(w, GW_FACTOR_B, &p->loop, "k", p->k_strides[1]);
    gw_c_add(w, "sum", gw_c_format("%s * %s", a.text, b.text).text, p->k);
    gw_c_close(w, w->depth - 1);
    if (has_operand(w, GW_SCALE)) gw_c_line(w, "sum *= %s;", element_at_point(w, GW_SCALE).text);
    if (has_operand(w, GW_ADDEND) || p->loop.continues)
        gw_c_line(w, "sum = %s %c sum;",
                  element_at_point(w, p->loop.continues ? GW_PRODUCT_VIEWS : GW_ADDEND).text,
                  p->subtract ? '-' : '+');
    gw_c_line(w, "const %s v0 = sum;", w->real);
}

static void put_reduction(gw_c_writer *w, size_t f, gw_reduction reduction, size_t terms) {
    if (reduction.primitive == GW_DO_ADD)
        gw_c_add(w, gw_c_format("t%zu", f).text, gw_c_format("v%u", (unsigned)reduction.slot).text,
                 terms);
    else if (reduction.primitive == GW_DO_MUL)
        gw_c_line(w, "t%zu *= v%u;", f, (unsigned)reduction.slot);
    else
        gw_c_line(w, "if (v%u %c t%zu || isnan(v%u)) t%zu = v%u;", (unsigned)reduction.slot,
                  reduction.primitive == GW_DO_MAX ? '>' : '<', f, (unsigned)reduction.slot, f,
                  (unsigned)reduction.slot);
}

static void put_loop(gw_c_writer *w) {
    const gw_loop *loop = &w->bound->loop;
    const gw_type type = w->program->plan->kernels->type;
    const size_t first = w->step->n_sources, n_slots = loop->n_inputs + loop->n_outputs;
    size_t terms = 1;
    for (size_t axis = 0; axis < loop->rank; axis++)
        terms *= gw_is_reduced(loop, axis) ? loop->dims[axis] : 1;
    open_loops(w, loop, false);
    const size_t depth = w->depth;
    for (size_t f = 0; f < loop->n_reductions; f++)
        gw_c_begin_sum(
            w, gw_c_format("t%zu", f).text,
            loop->continues
                ? element_at_point(w, n_slots + f).text
                : gw_number_term(gw_reduction_identity(loop->reductions[f].primitive), type).text,
            loop->reductions[f].primitive == GW_DO_ADD ? terms : 0);
    open_loops(w, loop, true);
    if (first) put_product_sum(w);
    for (size_t v = first > 0; v < loop->n_slots; v++)
        if (v < loop->n_inputs)
            gw_c_line(w, "const %s v%zu = %s;", w->real, v, element_at_point(w, first + v).text);
        else
            gw_c_line(w, "%s v%zu;", w->real, v);
    gw_put_loop_code(w->text, type, loop, gw_c_format("%*s", 4 * (int)w->depth, "").text);
    for (size_t v = gw_first_written(w->step) - first; v < n_slots; v++)
        gw_c_line(w, "%s = v%zu;", element_at_point(w, first + v).text, v);
    for (size_t f = 0; f < loop->n_reductions; f++) put_reduction(w, f, loop->reductions[f], terms);
    gw_c_close(w, depth);
    for (size_t f = 0; f < loop->n_reductions; f++)
        gw_c_line(w, "%s = t%zu;", element_at_point(w, n_slots + f).text, f);
}

gw_c_term gw_c_element(const gw_c_writer *w, size_t i, const char *index) {
    return element_with(w, i, NULL, index, 1);
}

static void put_indexed(gw_c_writer *w, const gw_call *call) {
    const bool gather = call->operation->op == GW_OP_GATHER;
    const gw_split table = gw_extent_split(gather ? *call->sources[0].shape : *call->shape, 0);
    const size_t n = call->n_sources, depth = w->depth;
    if (!gather &&
        (n % 2 == 0 || strcmp(gw_c_element(w, n, "k").text, gw_c_element(w, n - 1, "k").text) != 0))
        gw_c_line(w, "for (size_t k = 0; k < %zu; k++) %s = %s;", gw_extent_size(*call->shape),
                  gw_c_element(w, n, "k").text, n % 2 ? gw_c_element(w, n - 1, "k").text : "0");
    for (size_t k = 0; k + 1 < n; k += 2, gw_c_close(w, depth)) {
        gw_c_line(w, "for (size_t i = 0; i < %zu; i++) {",
                  gw_extent_size(*call->sources[k + 1].shape));
        gw_c_line(w, "const %s x = %s;", w->real, gw_c_element(w, k + 1, "i").text);
        gw_c_line(w, "const size_t entry = x >= 0 && x < %zu ? (size_t)x : 0;", table.length);
        gw_c_line(w, "if ((%s)entry != x) goto failed;", w->real);
        const gw_c_term listed = gw_c_format("%zu * i + k", table.inner),
                        picked = gw_c_format("%zu * entry + k", table.inner);
        gw_c_line(w, "for (size_t k = 0; k < %zu; k++) %s %s %s;", table.inner,
                  gw_c_element(w, n, (gather ? listed : picked).text).text,
                  gather ? "=" : "+=", gw_c_element(w, k, (gather ? picked : listed).text).text);
    }
}

static void put_running(gw_c_writer *w, const gw_call *call) {
    const gw_split split = gw_extent_split(*call->shape, call->operation->axis);
    const size_t n = call->n_sources;
    gw_c_line(w, "for (size_t line = 0; line < %zu; line++) {", split.outer * split.inner);
    gw_c_begin_sum(w, "carried",
                   gw_number_term(call->operation->constant, w->program->plan->kernels->type).text,
                   n == 1 ? split.length : 0);
    gw_c_line(w,
              gw_runs_backward(call->operation->op) ? "for (size_t i = %zu; i-- > 0;) {"
                                                    : "for (size_t i = 0; i < %zu; i++) {",
              split.length);
    gw_c_line(w, "const size_t k = (line / %zu * %zu + i) * %zu + line %% %zu;", split.inner,
              split.length, split.inner, split.inner);
    if (n == 1) gw_c_add(w, "carried", gw_c_element(w, 0, "k").text, split.length);
    gw_c_line(w, "%s = carried;", gw_c_element(w, n, "k").text);
    if (n == 2)
        gw_c_line(w, "carried = %s * carried + %s;", gw_c_element(w, 0, "k").text,
                  gw_c_element(w, 1, "k").text);
}

static void define_custom(gw_c_file *file, const gw_custom_op *op, const char *name) {
    gw_text *text = &file->functions;
    if (!op->c_body && !gw_is_c_name(op->name))
        text->failed =
            gw_failure_set(&file->failure, GW_ERROR_ARGUMENT,
                           "the op '%s' needs a c_body, or a name that C accepts", op->name);
    gw_text_printf(text, "%s%s %s%s", op->c_body ? "static " : "", op->scalar ? "double" : "void",
                   name,
                   op->scalar ? "(const double *x)"
                              : "(const double *const *x, const size_t *sizes, double *y)");
    if (op->c_body)
        gw_text_printf(text, " {\n%s    %s\n}\n\n", op->scalar ? "" : "    (void)sizes;\n",
                       op->c_body);
    else
        gw_text_put(text, ";\n\n");
    if (GW_RESERVE(text->allocator, file->customs, file->custom_capacity, file->n_customs + 1))
        file->customs[file->n_customs++] = op;
    else
        text->failed = true;
}

static gw_c_term custom_function(gw_c_file *file, const gw_custom_op *op) {
    size_t i = 0;
    while (i < file->n_customs && file->customs[i] != op) i++;
    const gw_c_term name =
        op->c_body ? gw_c_format("%s_custom_%zu", file->name, i) : gw_c_format("%s", op->name);
    if (i == file->n_customs) define_custom(file, op, name.text);
    return name;
}

static void put_scalar_callback(gw_c_writer *w, const gw_call *call) {
    const gw_loop *loop = &w->bound->loop;
    const size_t n = call->n_sources;
    for (size_t k = 0; k <= n; k++)
        gw_view_of(&w->program->binding.views[w->step->first_operand + k],
                   k < n ? &call->sources[k] : &(gw_source){call->result, call->shape, NULL, 0},
                   loop->rank);
    open_loops(w, loop, false);
    gw_c_line(w, "double x[%zu];", n);
    for (size_t k = 0; k < n; k++)
        gw_c_line(w, "x[%zu] = (double)%s;", k, element_at_point(w, k).text);
    gw_c_line(w, "%s = (%s)%s(x);", element_at_point(w, n).text, w->real,
              custom_function(w->file, call->operation->custom).text);
}

/* The result comes first among the struct's doubles, and the operands after it. */
static void put_tensor_callback(gw_c_writer *w, const gw_call *call) {
    const size_t n = call->n_sources, size = gw_extent_size(*call->shape);
    size_t used = size;
    gw_c_line(w, "const double *arrays[%zu];", n);
    gw_c_line(w, "size_t sizes[%zu];", n);
    for (size_t k = 0; k < n; k++) {
        const size_t count = gw_extent_size(*call->sources[k].shape);
        gw_c_line(w, "for (size_t k = 0; k < %zu; k++) memory->custom[%zu + k] = (double)%s;",
                  count, used, gw_c_element(w, k, "k").text);
        gw_c_line(w, "arrays[%zu] = memory->custom + %zu, sizes[%zu] = %zu;", k, used, k, count);
        used += count;
    }
    w->file->doubles = gw_larger(w->file->doubles, used);
    gw_c_line(w, "%s(arrays, sizes, memory->custom);",
              custom_function(w->file, call->operation->custom).text);
    gw_c_line(w, "for (size_t k = 0; k < %zu; k++) %s = (%s)memory->custom[k];", size,
              gw_c_element(w, n, "k").text, w->real);
}

static void put_factoring(gw_c_writer *w, const gw_call *call) {
    const gw_matrix_stack stack = gw_matrix_stack_of(call);
    const bool has_b = call->n_sources > 1;
    /* Clang warns of those that go unused. */
    gw_c_line(w, "(void)%s_cholesky, (void)%s_lu, (void)%s_lu_solve, (void)%s_lu_det;", w->real,
              w->real, w->real, w->real);
    gw_c_line(w, "for (size_t i = 0; i < %zu; i++) {", stack.count);
    gw_c_line(w, "const %s_job x = {%zu, %zu, %d, &%s, %s%s, &%s};", w->real, stack.first.n,
              stack.first.k, stack.first.option, element_with(w, 0, NULL, "i", stack.steps[0]).text,
              has_b ? "&" : "", has_b ? element_with(w, 1, NULL, "i", stack.steps[1]).text : "NULL",
              element_with(w, call->n_sources, NULL, "i", stack.steps[2]).text);
    gw_c_line(w, "if (%s_%s(&x)) goto failed;", w->real, gw_ops[call->operation->op].name);
}

static void put_routine(gw_c_writer *w) {
    const gw_call call = gw_bound_call(w->program, w->step);
    const gw_operation *operation = call.operation;
    if (operation->custom)
        (operation->custom->scalar ? put_scalar_callback : put_tensor_callback)(w, &call);
    else if (gw_is_running(operation->op))
        put_running(w, &call);
    else if (operation->op == GW_OP_BRANCH)
        gw_c_line(w, "if (%s %s 0) goto failed;", gw_c_element(w, 0, "").text,
                  operation->constant != 0 ? "==" : "!=");
    else if (operation->op == GW_OP_SCAN)
        gw_put_scan(w);
    else if (gw_is_factoring(operation->op))
        put_factoring(w, &call);
    else if (gw_is_windowed(operation->op))
        gw_put_window_loops(w, &call);
    else if (gw_is_attention(operation->op))
        gw_put_attention(w, &call);
    else if (operation->op == GW_OP_RANDOM_UNIFORM)
        gw_put_random(w, &call);
    else if (operation->op == GW_OP_GATHER || operation->op == GW_OP_SCATTER)
        put_indexed(w, &call);
    else
        w->text->failed = gw_failure_set(&w->file->failure, GW_ERROR_ARGUMENT,
                                         "the op %s has no C source", gw_ops[operation->op].name);
}

static void put_step(gw_c_writer *w, size_t s) {
    const size_t depth = w->depth;
    w->step = &w->program->plan->tensors.steps[s];
    w->bound = &w->program->binding.steps[s];
    const gw_op op = w->step->operation.op;
    gw_text_put(w->text, "\n");
    gw_c_line(w, "/* %s */ {", op == GW_OP_COPY ? "elementwise" : gw_ops[op].name);
    (gw_is_routine(w->step) ? put_routine : put_loop)(w);
    gw_c_close(w, depth);
}

static void note_band_stride(void *strides, size_t operand, size_t stride) {
    ((size_t *)strides)[operand] = stride;
}

/* The first band starts the sums, and the last may be short; one loop serves those between. */
static void put_bands(gw_c_writer *w, size_t first_step) {
    const gw_plan *plan = w->program->plan;
    const gw_step *step = &plan->tensors.steps[first_step];
    const gw_binding *binding = &w->program->binding;
    gw_bind_step(binding, first_step);
    const size_t rows = *gw_band_length(binding, first_step),
                 each = gw_smaller(step->band_rows, rows);
    const size_t starts[] = {0, each, rows - rows % each, rows};
    w->band_strides = gw_allocate(&plan->allocator, plan->tensors.n_operands, sizeof(size_t));
    w->text->failed |= !w->band_strides;
    for (size_t part = 0; w->band_strides && part < 3; part++, gw_c_close(w, 1)) {
        if (starts[part] == starts[part + 1]) continue;
        gw_c_line(w, "for (size_t band = %zu; band < %zu; band += %zu) {", starts[part],
                  starts[part + 1], each);
        for (size_t s = first_step; s < first_step + step->band_steps; s++) {
            gw_bind_band(binding, s, starts[part], note_band_stride, w->band_strides);
            put_step(w, s);
        }
    }
    gw_release(&plan->allocator, w->band_strides);
    w->band_strides = NULL;
}

void gw_put_step_loops(gw_c_writer *w) {
    const gw_tensor_plan *plan = &w->program->plan->tensors;
    for (size_t s = 0; s < plan->n_steps; s++) {
        if (plan->steps[s].band_steps) put_bands(w, s);
        if (!plan->steps[s].band_rows) put_step(w, s);
    }
}
