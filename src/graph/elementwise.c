/* The constructors of elementwise ops, made from the table. */
#include <string.h>

#include "graph/build.h"
#include "graph/number_rules.h"

/* The library's own copies of the inline functions, for callers that take their address. */
extern inline bool gw_tape_takes(gw_node a, gw_node b);
extern inline double gw_tape_value(gw_node node);
extern inline gw_node gw_tape_append(gw_graph *graph, unsigned op, uint32_t first, uint64_t rest,
                                     double value);
extern inline uint64_t gw_tape_word(const void *owner, size_t offset);
extern inline bool gw_tape_holds(const gw_tape *tape, uint64_t word);
extern inline uint32_t gw_tape_index(gw_node node);
extern inline gw_node gw_tape_on(gw_graph *graph, gw_node result);
extern inline uint64_t gw_tape_bits(double constant);
extern inline gw_node gw_tape_leaf(gw_graph *graph, gw_tape_op op, const char *name, double value);
extern inline gw_node gw_tape_unary(gw_node a, gw_tape_op op, double constant);
extern inline gw_node gw_tape_binary(gw_node a, gw_node b, gw_tape_op op);
extern inline gw_node gw_var(gw_graph *graph, const char *name, double value);
extern inline gw_node gw_const(gw_graph *graph, double value);

bool gw_check_joint_shape(const char *caller, size_t n, const gw_node *operands, gw_extent *shape) {
    gw_extent shapes[GW_MAX_CUSTOM_OPERANDS] = {{0}};
    for (size_t k = 0; k < n; k++) shapes[k] = gw_extent_of(operands[k]);
    if (gw_extent_joint(n, shapes, shape)) return true;
    size_t widest = 0, misfit = 0;
    while (!gw_extent_equal(shapes[widest], *shape)) widest++;
    while (gw_extent_covers(*shape, shapes[misfit])) misfit++;
    gw_fail_shapes(caller, operands[gw_smaller(widest, misfit)],
                   operands[gw_larger(widest, misfit)],
                   "do not fit: the result must have the shape of one operand. To pair their "
                   "elements, gw_reshape one to the other's shape; for every combination, use "
                   "gw_outer or gw_broadcast");
    return false;
}

static gw_node append_scalar_op(gw_op op, const gw_node *operands, double constant) {
    gw_graph *graph = operands[0].graph;
    const gw_form form = gw_ops[op].form;
    gw_record record = {.op = (uint16_t)op, .first = operands[0].index};
    if (form == GW_FORM_CONSTANT) record.rest.constant = constant;
    for (size_t k = 1; k < gw_form_operands(form); k++)
        record.rest.others[k - 1] = operands[k].index;
    double x[3];
    read_operands(form, &record, graph->tape.values, x);
    /* NaN may stand for a value that nothing has read yet. */
    if (graph->draft_from != SIZE_MAX || isnan(x[0]) || isnan(x[1]) || isnan(x[2])) {
        record.flags = GW_UNCOMPUTED;
        return gw_append_scalar(graph, record, NAN);
    }
    return gw_append_scalar(graph, record, rule_value(op, x[0], x[1], x[2]));
}

static bool is_bad_order(gw_op op, double n) {
    return (op == GW_OP_POLYGAMMA || op == GW_OP_INVERSE_MILLS) &&
           !(n >= 0 && n <= 1000 && n == floor(n));
}

gw_node gw_elementwise(gw_op op, const gw_node *operands, double constant) {
    const gw_op_row *row = &gw_ops[op];
    const size_t n = gw_form_operands(row->form);
    gw_graph *graph = NULL;
    if (!gw_check_nodes(row->name, n, operands, &graph)) return gw_failed(graph);
    if (is_bad_order(op, constant))
        return gw_fail(graph, GW_ERROR_ARGUMENT,
                       "%s: the order must be a whole number from 0 to 1000, not %g", row->name,
                       constant);
    constant = gw_rounded(graph->options.type, constant);
    uint32_t shape = 0;
    bool differ = false;
    for (size_t k = 0; k < n; k++) {
        const uint32_t own = gw_shape_id_at(graph, operands[k].index);
        differ |= own && shape && own != shape;
        if (own) shape = own;
    }
    if (differ || (shape && row->trait == GW_TRAIT_LOSS)) {
        gw_extent joint;
        if (row->trait == GW_TRAIT_LOSS && operands[1].stamp & GW_STAMP_TENSOR &&
            !gw_extent_equal(gw_extent_of(operands[0]), gw_extent_of(operands[1])))
            return gw_fail_shapes(row->name, operands[0], operands[1],
                                  "differ, but a loss needs equal shapes; use gw_reshape");
        if (!gw_check_joint_shape(row->name, n, operands, &joint)) return gw_failed(graph);
        if ((shape = gw_shape_id(graph, op, joint)) == GW_NONE) return gw_failed(graph);
    }
    if (graph->draft_from != SIZE_MAX) {
        const gw_node simpler = gw_simplify(op, operands, constant, shape);
        if (simpler.graph) return simpler;
    }
    if (!shape) return append_scalar_op(op, operands, constant);
    for (size_t k = 0; k < n; k++)
        if (!gw_append_link(graph, operands[k].index, 0)) return gw_failed(graph);
    return gw_append_tensor_record(graph, &(gw_operation){.op = op, .constant = constant}, shape, n,
                                   0);
}

static gw_node build_from_tape_op(gw_tape_op op, gw_node a, gw_node b, double constant) {
    if (op < GW_TAPE_ADD || op > GW_TAPE_SQUARE)
        return gw_fail(a.graph, GW_ERROR_ARGUMENT, "%d is not an inline op", (int)op);
    return gw_elementwise((gw_op)op, (gw_node[]){a, b}, constant);
}

gw_node gw_tape_unary_call(gw_node a, gw_tape_op op, double constant) {
    return build_from_tape_op(op, a, a, constant);
}

gw_node gw_tape_binary_call(gw_node a, gw_node b, gw_tape_op op) {
    return build_from_tape_op(op, a, b, 0);
}

__attribute__((noinline)) static gw_node build_unary_slowly(gw_node a, gw_op op, double constant) {
    return gw_elementwise(op, (gw_node[3]){a}, constant);
}

GW_ALWAYS_INLINE gw_node build_unary(gw_op op, gw_node a, double constant) {
    if (!gw_tape_takes(a, a) || isnan(gw_tape_value(a)) || is_bad_order(op, constant))
        return build_unary_slowly(a, op, constant);
    return gw_tape_append(a.graph, op, gw_tape_index(a), gw_tape_bits(constant),
                          rule_value(op, gw_tape_value(a), constant, 0));
}

#define DECLARE_UNARY(name) gw_node gw_##name(gw_node a)
#define DECLARE_CONSTANT(name) gw_node gw_##name(gw_node a, double constant)
#define DECLARE_BINARY(name) gw_node gw_##name(gw_node a, gw_node b)
#define DECLARE_TERNARY(name) gw_node gw_##name(gw_node a, gw_node b, gw_node c)
#define BUILD_UNARY(op) build_unary(op, a, 0)
#define BUILD_CONSTANT(op) build_unary(op, a, constant)
#define BUILD_BINARY(op) gw_elementwise(op, (gw_node[]){a, b}, 0)
#define BUILD_TERNARY(op) gw_elementwise(op, (gw_node[]){a, b, c}, 0)

#define X(NAME, name, form, trait) extern inline DECLARE_##form(name);
GW_INLINE_OPS(X)
#undef X

#define X(NAME, name, form, trait)                                                                 \
    DECLARE_##form(name) { return BUILD_##form(GW_OP_##NAME); }
GW_CALLED_OPS(X)
#undef X

gw_op_info gw_op_at(size_t i) {
    if (i >= GW_OP_COUNT - GW_OP_ADD || gw_ops[GW_OP_ADD + i].form == GW_FORM_NONE)
        return (gw_op_info){0};
    const gw_op_row *row = &gw_ops[GW_OP_ADD + i];
    return (gw_op_info){row->name, gw_form_operands(row->form), row->form == GW_FORM_CONSTANT};
}

gw_node gw_apply(const char *name, size_t n, const gw_node *operands) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes(name ? name : "apply", n, operands, &graph)) return gw_failed(graph);
    size_t i = 0;
    while (name && gw_op_at(i).name && strcmp(gw_op_at(i).name, name) != 0) i++;
    const gw_op_info info = gw_op_at(i);
    if (!name || !info.name)
        return gw_fail(graph, GW_ERROR_ARGUMENT, "apply: no elementwise op is named '%s'",
                       name ? name : "");
    if (n != info.operands + info.has_constant)
        return gw_fail(graph, GW_ERROR_ARGUMENT, "%s: takes %zu operands, not %zu", name,
                       info.operands + info.has_constant, n);
    if (info.has_constant && gw_op_of(operands[1]) != GW_OP_NUMBER)
        return gw_fail(graph, GW_ERROR_ARGUMENT, "%s: the second operand must be a number", name);
    return gw_elementwise((gw_op)(GW_OP_ADD + i), operands,
                          info.has_constant ? gw_tape_value(operands[1]) : 0);
}
