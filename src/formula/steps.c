/* A worked solution: the chain rule, one named statement at a time. */
#include "base/hash.h"
#include "base/number.h"
#include "formula/print.h"
#include "formula/simplify.h"
#include "graph/handles.h"

enum { MOST_NAMED_STEPS = 1000, MOST_NUMBERS_IN_A_STEP = 16 };

typedef struct {
    gw_node gradient; /* the sum so far of what its users send, in terms of their δs */
    gw_text rule;     /* the same, as ∂E/∂o · ∂o/∂net */
    bool is_read_by_result, leads_to_wanted;
} step_place;

typedef struct {
    gw_node y;
    gw_formula_options options;
    gw_walk walk;
    step_place *places;
    gw_text text;
} solution_writer;

static bool is_statement_node(gw_node node) { return gw_name_of(node) != NULL; }

static void put_step_name(const solution_writer *writer, gw_text *text, gw_node node) {
    gw_write_formula_name(text,
                          gw_name_of(node)                 ? gw_name_of(node)
                          : gw_find(node.graph, "f").graph ? "result"
                                                           : "f",
                          writer->options.latex);
}

static void put_partial(const solution_writer *writer, gw_text *text, gw_node y, gw_node x) {
    gw_text_put(text, writer->options.latex ? "\\frac{\\partial " : "∂");
    put_step_name(writer, text, y);
    gw_text_put(text, writer->options.latex ? "}{\\partial " : "/∂");
    put_step_name(writer, text, x);
    if (writer->options.latex) gw_text_put(text, "}");
}

static void put_step_formula(solution_writer *writer, gw_node node) {
    gw_text_put(&writer->text, " = ");
    gw_write_formula(&writer->text, node,
                     (gw_formula_options){.latex = writer->options.latex, .pretty = true},
                     GW_ONE_LINE);
}

/* Ends the line, with the node's value to four digits if that is wanted. */
static void end_solution_line(solution_writer *writer, gw_node node) {
    const size_t size = gw_size(node);
    if (writer->options.values && size <= MOST_NUMBERS_IN_A_STEP) {
        double values[MOST_NUMBERS_IN_A_STEP];
        for (size_t i = 0; i < size; i++)
            values[i] = gw_round_to_digits(gw_value_at(node, i), 4) + 0.0;
        put_step_formula(writer, gw_const_tensor(node.graph, NULL, gw_shape_of(node), values));
    }
    gw_text_put(&writer->text, writer->options.latex ? " \\\\\n" : "\n");
}

static void put_forward_steps(solution_writer *writer) {
    for (size_t place = 0; place < writer->walk.count; place++) {
        const gw_node node = gw_walk_node(&writer->walk, place);
        if (gw_inspect(node).operands == 0 || (!gw_name_of(node) && !gw_same(node, writer->y)))
            continue;
        if (writer->options.latex) gw_text_put(&writer->text, "& ");
        put_step_name(writer, &writer->text, node);
        put_step_formula(writer, node);
        end_solution_line(writer, node);
    }
    if (!writer->options.latex) gw_text_put(&writer->text, "\n");
}

/* Builds the statement again on copies of the names that it reads, which only it uses. So the
 * gradient of a copy is what this statement alone sends to that name. */
static void send_back(solution_writer *writer, gw_node statement, gw_node delta) {
    gw_graph *graph = statement.graph;
    gw_walk inner = {0};
    const bool walked = gw_walk_from(&inner, statement, is_statement_node);
    size_t most = 1;
    for (size_t place = 0; walked && place < inner.count; place++)
        most = gw_larger(most, gw_inspect(gw_walk_node(&inner, place)).operands);
    gw_node *twins =
        walked ? gw_allocate(gw_allocator_of(graph), inner.count + most, sizeof *twins) : NULL;
    if (!twins) gw_out_of_memory(graph);
    for (size_t place = 0; twins && place < inner.count; place++) {
        const gw_node node = gw_walk_node(&inner, place);
        const bool is_read = gw_name_of(node) && place + 1 < inner.count;
        const size_t count = is_read ? 0 : gw_inspect(node).operands;
        for (size_t k = 0; k < count; k++)
            twins[inner.count + k] = twins[gw_walk_operand(&inner, place, k)];
        twins[place] = is_read ? gw_copy(node)
                       : count ? gw_rebuilt(node, twins + inner.count)
                               : node;
    }
    for (size_t place = 0; twins && place + 1 < inner.count && !gw_error(graph); place++) {
        const gw_node name = gw_walk_node(&inner, place);
        step_place *receiver = &writer->places[writer->walk.place_of[name.index]];
        if (!gw_name_of(name) || !receiver->leads_to_wanted) continue;
        gw_node sent; /* the simplifier turns the terms of a derivative round */
        gw_vjp(twins[inner.count - 1], delta, 1, &twins[place], &sent);
        receiver->gradient = receiver->gradient.graph ? gw_add(sent, receiver->gradient) : sent;
        if (gw_same(statement, writer->y)) {
            receiver->is_read_by_result = true;
            continue;
        }
        if (receiver->rule.length) gw_text_put(&receiver->rule, " + ");
        put_partial(writer, &receiver->rule, writer->y, statement);
        gw_text_put(&receiver->rule, writer->options.latex ? " " : " · ");
        put_partial(writer, &receiver->rule, statement, name);
    }
    gw_release(gw_allocator_of(graph), twins);
    gw_walk_free(&inner);
}

static void put_backward_step(solution_writer *writer, gw_node node, step_place *place) {
    gw_text *text = &writer->text;
    gw_node delta = {0};
    bool is_passed_on = false;
    for (size_t k = 0; k < gw_inspect(node).operands; k++)
        is_passed_on |=
            writer->places[writer->walk.place_of[gw_operand(node, k).index]].leads_to_wanted;
    if (writer->options.latex) gw_text_put(text, "& ");
    if (is_passed_on) {
        gw_text name = {.allocator = text->allocator};
        gw_text_printf(&name, "δ_%s", gw_name_of(node));
        text->failed |= name.failed;
        delta = gw_tensor(node.graph, name.bytes, gw_shape_of(node), NULL);
        gw_text_free(&name);
        put_step_name(writer, text, delta);
        gw_text_put(text, " = ");
    }
    put_partial(writer, text, writer->y, node);
    text->failed |= place->rule.failed;
    if (place->rule.bytes && !place->is_read_by_result)
        gw_text_printf(text, " = %s", place->rule.bytes);
    put_step_formula(writer, gw_copy(gw_simplified(place->gradient, writer->y)));
    end_solution_line(writer, gw_derive(writer->y, node));
    if (is_passed_on) send_back(writer, node, delta);
}

static void put_steps(solution_writer *writer, size_t n, const gw_node *xs) {
    const gw_walk *walk = &writer->walk;
    gw_graph *graph = walk->graph;
    size_t named = 0;
    for (size_t i = 0; i < n; i++)
        if (xs[i].index <= writer->y.index && walk->place_of[xs[i].index] != GW_NONE)
            writer->places[walk->place_of[xs[i].index]].leads_to_wanted = true;
    for (size_t place = 0; place < walk->count; place++) {
        const gw_node node = gw_walk_node(walk, place);
        named += is_statement_node(node);
        writer->places[place].rule.allocator = writer->text.allocator;
        for (size_t k = gw_inspect(node).operands; k-- > 0;)
            writer->places[place].leads_to_wanted |=
                writer->places[gw_walk_operand(walk, place, k)].leads_to_wanted;
    }
    if (named > MOST_NAMED_STEPS)
        gw_fail(graph, GW_ERROR_LIMIT, "steps: there are %zu names, and the limit is %d", named,
                MOST_NAMED_STEPS);
    if (gw_error(graph)) return;
    if (writer->options.latex) gw_text_put(&writer->text, "\\begin{aligned}\n");
    if (writer->options.values) put_forward_steps(writer);
    send_back(writer, writer->y, gw_broadcast(gw_number(graph, 1), gw_shape_of(writer->y)));
    /* The statements go newest first, and the inputs last. */
    for (size_t i = 1; i < 2 * walk->count && !gw_error(graph); i++) {
        const size_t place = i < walk->count ? walk->count - 1 - i : i - walk->count;
        const gw_node node = gw_walk_node(walk, place);
        if (writer->places[place].gradient.graph &&
            (gw_inspect(node).operands > 0) == (i < walk->count))
            put_backward_step(writer, node, &writer->places[place]);
    }
    gw_text_put(&writer->text, writer->options.latex ? "\\end{aligned}\n" : "");
}

gw_status gw_steps_to_stream(gw_node y, size_t n, const gw_node *xs, FILE *stream,
                             const gw_formula_options *options) {
    gw_graph *graph = y.graph;
    if (!gw_check_node("steps", y) || !gw_check_nodes("steps", n, xs, &graph) || gw_error(graph))
        return gw_failed_status(graph);
    if (gw_size(y) != 1)
        gw_fail(graph, GW_ERROR_SHAPE,
                "steps: the result has %zu elements, but a worked solution needs a scalar",
                gw_size(y));
    const gw_allocator *allocator = gw_allocator_of(graph);
    const gw_position start = gw_mark(graph);
    solution_writer writer = {y, options ? *options : (gw_formula_options){0},
                              .text.allocator = allocator};
    if (gw_walk_from(&writer.walk, y, NULL))
        writer.places = gw_allocate_zeros(allocator, writer.walk.count, sizeof(step_place));
    writer.text.failed = !writer.places;
    if (writer.places) put_steps(&writer, n, xs);
    for (size_t place = 0; writer.places && place < writer.walk.count; place++)
        gw_text_free(&writer.places[place].rule);
    gw_release(allocator, writer.places);
    gw_walk_free(&writer.walk);
    gw_rewind(start);
    return gw_send_formula(graph, &writer.text, gw_error_status(graph), stream);
}
