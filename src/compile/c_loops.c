/* Tensor steps as C loops. */
#include <string.h>

#include "base/number.h"
#include "compile/listing.h"

/* Writes one step. The counters h, s, i and j run over `dims`; an axis of 1 has no loop. */
typedef struct {
    gw_text *text;
    const gw_plan *plan;
    const char *real;
    const gw_step *step;
    const gw_bound_step *bound;
    const gw_step_operand *operands;
    size_t dims[GW_MAX_RANK];
    int depth;
} loop_writer;

typedef struct {
    char text[224];
} c_element;

static const char loop_counters[] = "hsij";

static const char *loop_indent(const loop_writer *w) {
    static const char spaces[] = "                                ";
    return spaces + sizeof spaces - 1 - 4 * (size_t)w->depth;
}

#define PUT_LINE(w, ...)                                                                           \
    (gw_text_put((w)->text, loop_indent(w)), gw_text_printf((w)->text, __VA_ARGS__),               \
     gw_text_put((w)->text, "\n"))

static void open_loops(loop_writer *w, const size_t dims[GW_MAX_RANK]) {
    memcpy(w->dims, dims, sizeof w->dims);
    for (size_t axis = 0; axis < GW_MAX_RANK; axis++) {
        if (dims[axis] == 1) continue;
        const char counter = loop_counters[axis];
        PUT_LINE(w, "for (size_t %c = 0; %c < %zu; %c++) {", counter, counter, dims[axis], counter);
        w->depth++;
    }
    if (w->depth > 1) return;
    PUT_LINE(w, "{");
    w->depth++;
}

static void close_loops(loop_writer *w) {
    while (w->depth > 1) {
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

/* Operand k at the loops' point, `first` elements on, and `extra_stride` on for each `extra`. */
static c_element element_with(const loop_writer *w, size_t k, size_t first,
                              const size_t strides[GW_MAX_RANK], const char *extra,
                              size_t extra_stride) {
    c_element e;
    size_t offset;
    const char *array = gw_array_of_place(w->plan, w->operands[k].place, &offset);
    size_t at = gw_format(e.text, sizeof e.text, "%s[%.0zu", array, offset + first);
    for (size_t axis = 0; axis < GW_MAX_RANK; axis++)
        if (w->dims[axis] > 1)
            at = put_index_term(&e, at, (char[]){loop_counters[axis], 0}, strides[axis]);
    at = put_index_term(&e, at, extra, extra_stride);
    gw_format(e.text + at, sizeof e.text - at, "%s]", e.text[at - 1] == '[' ? "0" : "");
    return e;
}

static c_element element_of(const loop_writer *w, size_t k, const size_t strides[GW_MAX_RANK]) {
    return element_with(w, k, 0, strides, "", 0);
}

static size_t extra_operand(const loop_writer *w, size_t which) {
    return w->step->n_sources + which;
}
static bool has_extra(const loop_writer *w, size_t which) {
    return w->operands[extra_operand(w, which)].place.region != GW_IN_NOTHING;
}

static c_element element_of_view(const loop_writer *w, size_t v) {
    gw_view view = w->bound->map.views[v];
    /* A product's loops keep their rows even where its map has joined them. */
    if (w->bound->map.dims[2] == 1) view.strides[2] = view.strides[3] * w->dims[3];
    return element_of(w, gw_first_view(w->step) - w->step->first_operand + v, view.strides);
}

static void put_map_body(loop_writer *w) {
    const gw_map *map = &w->bound->map;
    for (size_t v = 0; v < map->n_inputs; v++)
        PUT_LINE(w, "const %s v%zu = %s;", w->real, v,
                 v == 0 && w->step->n_sources ? "sum" : element_of_view(w, v).text);
    gw_text_printf(w->text, "%s%s", loop_indent(w), w->real);
    for (size_t v = map->n_inputs; v < map->n_slots; v++)
        gw_text_printf(w->text, " v%zu%s", v, v + 1 < map->n_slots ? "," : ";\n");
    gw_put_map_code(w->text, w->plan->kernels->type, map, loop_indent(w));
    for (size_t v = map->n_inputs; v < map->n_inputs + map->n_outputs; v++)
        PUT_LINE(w, "%s = v%zu;", element_of_view(w, v).text, v);
}

static void put_product(loop_writer *w) {
    const gw_product_plan *plan = &w->bound->product;
    const gw_product *p = &plan->product;
    open_loops(w, (size_t[]){1, plan->stacked, p->m, p->n});
    PUT_LINE(w, "%s sum = 0;", w->real);
    PUT_LINE(
        w, "for (size_t k = 0; k < %zu; k++) sum += %s * %s;", p->k,
        element_with(w, plan->swapped, 0, (size_t[]){0, p->m * p->k, p->a.row, 0}, "k", p->a.col)
            .text,
        element_with(w, !plan->swapped, 0, (size_t[]){0, p->k * p->n, 0, p->b.col}, "k", p->b.row)
            .text);
    if (has_extra(w, GW_STEP_SCALE))
        PUT_LINE(w, "sum *= %s;",
                 element_of(w, extra_operand(w, GW_STEP_SCALE), (size_t[GW_MAX_RANK]){0}).text);
    if (has_extra(w, GW_STEP_ADDEND))
        PUT_LINE(w, "sum = %s %c sum;",
                 element_of(w, extra_operand(w, GW_STEP_ADDEND), (size_t[]){0, 0, p->addend_row, 1})
                     .text,
                 p->subtract ? '-' : '+');
    if (p->then)
        put_map_body(w);
    else
        PUT_LINE(
            w, "%s = sum;",
            element_of(w, extra_operand(w, GW_STEP_RESULT), (size_t[]){0, p->m * p->n, p->n, 1})
                .text);
}

static void put_reduction(loop_writer *w) {
    const gw_reduction *r = &w->bound->reduction;
    open_loops(w, (size_t[]){1, 1, r->outer, r->inner});
    const c_element term =
        element_with(w, 0, 0, (size_t[]){0, 0, r->length * r->inner, 1}, "k", r->inner);
    PUT_LINE(w, "%s x = %s;", w->real, r->fold == GW_DO_ADD ? "0" : "-INFINITY");
    if (r->fold == GW_DO_ADD) {
        PUT_LINE(w, "for (size_t k = 0; k < %zu; k++) x += %s;", r->length, term.text);
    } else {
        PUT_LINE(w, "for (size_t k = 0; k < %zu; k++)", r->length);
        PUT_LINE(w, "    if (%s > x || isnan(%s)) x = %s;", term.text, term.text, term.text);
    }
    PUT_LINE(w, "%s = x;",
             element_of(w, extra_operand(w, GW_STEP_RESULT), (size_t[]){0, 0, r->inner, 1}).text);
}

/* Loops over the result, and returns its element. */
static c_element open_result_loops(loop_writer *w) {
    size_t dims[GW_MAX_RANK], strides[GW_MAX_RANK];
    gw_extent_dims(w->bound->operation.shape, dims);
    gw_extent_strides(w->bound->operation.shape, strides);
    open_loops(w, dims);
    return element_of(w, extra_operand(w, GW_STEP_RESULT), strides);
}

static void put_clearing(loop_writer *w) {
    const c_element result = open_result_loops(w);
    PUT_LINE(w, "%s = 0;", result.text);
    close_loops(w);
}

static void put_runs(loop_writer *w, bool cut) {
    const bool adds = w->step->operation.op == GW_OP_PAD;
    const size_t result = extra_operand(w, GW_STEP_RESULT);
    if (adds) put_clearing(w);
    for (size_t k = 0; k < w->step->n_sources; k++) {
        const gw_runs runs = gw_plan_runs(&w->bound->call, k);
        open_loops(w, (size_t[]){1, 1, runs.runs, runs.length});
        const c_element part = element_of(w, cut ? result : k, (size_t[]){0, 0, runs.length, 1});
        const c_element whole =
            element_with(w, cut ? k : result, runs.first, (size_t[]){0, 0, runs.stride, 1}, "", 0);
        PUT_LINE(w, "%s %s %s;", cut ? part.text : whole.text, adds ? "+=" : "=",
                 cut ? whole.text : part.text);
        close_loops(w);
    }
}

static void put_indexed(loop_writer *w, bool gather) {
    const gw_source *sources = w->bound->call.sources;
    const gw_split table =
        gw_extent_split(gather ? sources[0].shape : w->bound->operation.shape, 0);
    const size_t result = extra_operand(w, GW_STEP_RESULT);
    if (!gather) put_clearing(w);
    for (size_t k = 0; k < w->step->n_sources; k += 2) {
        open_loops(w, (size_t[]){1, 1, gw_extent_size(sources[k + 1].shape), table.inner});
        PUT_LINE(w, "const %s x = %s;", w->real, element_of(w, k + 1, (size_t[]){0, 0, 1, 0}).text);
        PUT_LINE(w, "const size_t entry = x >= 0 && x < %zu ? (size_t)x : 0;", table.length);
        PUT_LINE(w, "if ((%s)entry != x) goto failed;", w->real);
        const c_element listed =
            element_of(w, gather ? result : k, (size_t[]){0, 0, table.inner, 1});
        const c_element picked =
            element_with(w, gather ? k : result, 0, (size_t[]){0, 0, 0, 1}, "entry", table.inner);
        PUT_LINE(w, "%s %s %s;", gather ? listed.text : picked.text,
                 gather ? "=" : "+=", gather ? picked.text : listed.text);
        close_loops(w);
    }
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

static void put_scalar_callback(loop_writer *w, const char *name) {
    const c_element result = open_result_loops(w);
    PUT_LINE(w, "double x[%zu];", w->step->n_sources);
    for (size_t k = 0, strides[GW_MAX_RANK]; k < w->step->n_sources; k++) {
        gw_extent_strides(w->bound->call.sources[k].shape, strides);
        PUT_LINE(w, "x[%zu] = %s;", k, element_of(w, k, strides).text);
    }
    gw_text_printf(w->text, "%s%s = (%s)", loop_indent(w), result.text, w->real);
    put_custom_name(w->text, w->plan, w->step->operation.custom, name);
    gw_text_put(w->text, "(x);\n");
}

static void put_tensor_callback(loop_writer *w, const char *name) {
    const size_t n = w->step->n_sources, size = gw_extent_size(w->bound->operation.shape),
                 none[GW_MAX_RANK] = {0};
    open_loops(w, (size_t[]){1, 1, 1, 1});
    PUT_LINE(w, "static double y[%zu];", size);
    PUT_LINE(w, "const double *arrays[%zu];", n);
    PUT_LINE(w, "size_t sizes[%zu];", n);
    for (size_t k = 0; k < n; k++) {
        const size_t count = gw_extent_size(w->bound->call.sources[k].shape);
        PUT_LINE(w, "static double v%zu[%zu];", k, count);
        PUT_LINE(w, "for (size_t k = 0; k < %zu; k++) v%zu[k] = %s;", count, k,
                 element_with(w, k, 0, none, "k", 1).text);
        PUT_LINE(w, "arrays[%zu] = v%zu, sizes[%zu] = %zu;", k, k, k, count);
    }
    gw_text_put(w->text, loop_indent(w));
    put_custom_name(w->text, w->plan, w->step->operation.custom, name);
    gw_text_put(w->text, "(arrays, sizes, y);\n");
    PUT_LINE(w, "for (size_t k = 0; k < %zu; k++) %s = (%s)y[k];", size,
             element_with(w, extra_operand(w, GW_STEP_RESULT), 0, none, "k", 1).text, w->real);
}

static void put_step(loop_writer *w, const char *name) {
    const gw_operation *operation = &w->bound->operation;
    const gw_evaluation method = w->step->n_sources ? gw_ops[operation->op].method : GW_BY_MAP;
    gw_text_put(w->text, "\n");
    PUT_LINE(w, "/* %s %s */", w->step->n_sources ? gw_ops[operation->op].name : "elementwise",
             gw_extent_print(operation->shape).text);
    if (method == GW_BY_MAP) {
        open_loops(w, w->bound->map.dims);
        put_map_body(w);
    } else if (method == GW_BY_SWAP) {
        size_t strides[GW_MAX_RANK];
        gw_swapped_strides(w->bound->call.sources[0].shape, strides);
        const c_element result = open_result_loops(w);
        PUT_LINE(w, "%s = %s;", result.text, element_of(w, 0, strides).text);
    } else if (method == GW_BY_PRODUCT) {
        put_product(w);
    } else if (method == GW_BY_REDUCE) {
        put_reduction(w);
    } else if (method == GW_BY_CUT || method == GW_BY_PLACE) {
        put_runs(w, method == GW_BY_CUT);
    } else if (method == GW_BY_CHECK) {
        const c_element result = open_result_loops(w);
        PUT_LINE(w, "if (%s %s 0) goto failed;", element_of(w, 0, (size_t[GW_MAX_RANK]){0}).text,
                 operation->constant != 0 ? "==" : "!=");
        PUT_LINE(w, "%s = %d;", result.text, operation->constant != 0);
    } else if (method == GW_BY_CALLBACK) {
        (operation->custom->scalar ? put_scalar_callback : put_tensor_callback)(w, name);
    } else {
        put_indexed(w, method == GW_BY_GATHER);
    }
    close_loops(w);
}

void gw_put_step_loops(gw_text *text, gw_program *program, const char *name) {
    const gw_plan *plan = program->plan;
    for (size_t s = 0; s < plan->tensors.n_steps; s++) {
        const gw_step *step = &plan->tensors.steps[s];
        loop_writer w = {text,
                         plan,
                         gw_c_type(plan->kernels->type),
                         step,
                         &program->steps[s],
                         plan->tensors.operands + step->first_operand,
                         .depth = 1};
        put_step(&w, name);
    }
}
