/* A formula's values, gradients and pictures. */
#include <stdlib.h>
#include <string.h>

#include "glue.h"
#include "reply.h"

enum { MOST_ROWS = 60, MOST_JACOBIAN_ELEMENTS = 4096 };

static const gw_formula_options book_latex = {.latex = true, .pretty = true};

bool is_named_input(gw_node node) {
    return gw_name_of(node) && gw_inspect(node).kind == GW_NODE_VARIABLE;
}

/* A name without a value would be 0, where many functions have no slope. It gets another. */
gw_node read_formula(gw_graph *graph, const char *formula, size_t n_inputs,
                     const char *const *inputs) {
    static const double spare_values[] = {0.5, 0.8, 0.3, 0.6, 0.9, 0.4, 0.7, 0.2};
    size_t offset = SIZE_MAX;
    const gw_node result = gw_parse(graph, formula,
                                    &(gw_parse_options){.make_variables = true,
                                                        .error_offset = &offset,
                                                        .n_inputs = n_inputs,
                                                        .inputs = inputs,
                                                        .split_words = true,
                                                        .number_namesakes = true});
    if (gw_error(graph)) reply_text("isUnreadable", "yes");
    if (gw_error(graph) && offset != SIZE_MAX) reply_number("formulaOffset", (double)offset);
    for (size_t i = 0, seen = 0, taken = 0; i < gw_node_count(graph) && !gw_error(graph); i++) {
        const gw_node node = gw_node_at(graph, i);
        if (!is_named_input(node) || seen++ < n_inputs) continue;
        for (size_t k = 0; k < gw_size(node); k++)
            gw_set_at(node, k, spare_values[taken++ % (sizeof spare_values / sizeof(double))]);
        reply_text("unset", gw_name_of(node));
    }
    return result;
}

/* Index notation is read into broadcasts, which are clearer as matrix products. */
void reply_as_typed(const char *key, gw_node node) {
    char start[1024];
    gw_formula_options options = {.pretty = true, .as_typed = true};
    gw_formula_to_string(node, start, sizeof start, &options);
    options.as_typed = !strstr(start, "broadcast(");
    options.latex = true;
    gw_formula_to_stream(node, reply_field(key), &options);
}

static void reply_row(gw_node result, gw_node node) {
    reply_text("row", gw_name_of(node));
    reply_symbol("symbol", node);
    reply_elements("value", node, gw_value_at);
    if (is_named_input(node))
        reply_text("isInput", "yes");
    else
        reply_as_typed("definition", node);
    if (gw_same(node, result) && !is_named_input(node)) return;
    if (gw_size(result) == 1)
        reply_elements("gradient", node, gw_grad_at);
    else if (gw_size(node) <= MOST_JACOBIAN_ELEMENTS / gw_size(result))
        reply_elements("gradient", gw_jacobian(result, 1, &node), gw_value_at);
    else
        return;
    gw_derivative_to_stream(result, node, reply_field("derivative"), &book_latex);
}

/* The inputs come first, and the result last. */
static void reply_rows(gw_node result, const bool *used) {
    size_t rows = 0;
    for (int of_inputs = 1; of_inputs >= 0; of_inputs--)
        for (size_t i = 0; i < result.index && !gw_error(result.graph); i++) {
            const gw_node node = gw_node_at(result.graph, i);
            if (used[i] && gw_name_of(node) && is_named_input(node) == of_inputs &&
                rows++ < MOST_ROWS)
                reply_row(result, node);
        }
    reply_row(result, result);
    if (rows > MOST_ROWS) reply_number("leftOut", (double)(rows - MOST_ROWS));
}

static void describe(gw_node result) {
    const gw_trace_report trace = gw_trace(result);
    if (trace.kind == GW_TRACE_VALUE || trace.kind == GW_TRACE_GRADIENT)
        reply_text("trace", trace.message);
    if (gw_size(result) == 1) gw_backward(result);
    bool *used = calloc((size_t)result.index + 1, sizeof *used);
    if (!used)
        gw_fail(result.graph, GW_ERROR_MEMORY, "out of memory");
    else if (gw_mark_ancestors(1, &result, used) == GW_OK)
        reply_rows(result, used);
    free(used);
}

void describe_formula(const char *formula, size_t n_inputs, const char *const *inputs) {
    reply_begin();
    gw_graph *graph = gw_graph_new();
    const gw_node result = read_formula(graph, formula, n_inputs, inputs);
    if (gw_error_status(graph) == GW_ERROR_SHAPE) reply_text("isShapeError", "yes");
    if (!gw_error(graph)) describe(result);
    reply_end(graph);
    gw_graph_free(graph);
}

void draw_formula(const char *formula, size_t n_inputs, const char *const *inputs,
                  gw_box_choice boxes, bool hide_gradients, bool narrow) {
    reply_begin();
    gw_graph *graph = gw_graph_new();
    const gw_node result = read_formula(graph, formula, n_inputs, inputs);
    const gw_draw_options options = {.boxes = boxes,
                                     .hide_gradients = hide_gradients,
                                     .top_down = narrow,
                                     .hide_legend = narrow};
    if (!gw_error(graph) && gw_size(result) == 1 && !hide_gradients) gw_backward(result);
    if (!gw_error(graph) && gw_draw(result, "graph.dot", &options) == GW_OK)
        reply_number("frames", (double)gw_draw_steps(result, "step.dot", &options));
    reply_end(graph);
    gw_graph_free(graph);
}
