/* Marking a claimed derivative, and working the exercise. */
#include "glue.h"
#include "reply.h"

enum { MOST_INPUTS_SHOWN = 20 };

/* The page's values are there to be looked at. A claim has to hold at any others too. */
static gw_marking mark(gw_graph *graph, gw_exercise exercise) {
    exercise.vary_values = true;
    const gw_marking marking = gw_mark_exercise(graph, &exercise);
    if (gw_error(graph)) {
        if (marking.faulty_text && marking.error_offset != SIZE_MAX)
            reply_number(marking.faulty_text == exercise.claim ? "claimOffset" : "formulaOffset",
                         (double)marking.error_offset);
        return marking;
    }
    reply_symbol("y", marking.y);
    reply_symbol("x", marking.x);
    if (marking.entry.graph) reply_as_typed("entry", marking.entry);
    if (marking.is_negative) reply_text("isNegative", "yes");
    return marking;
}

/* The claim's left side may name any statement, and not only the last. */
static bool is_result(gw_node y, const gw_exercise *exercise) {
    gw_graph *graph = gw_graph_new();
    const gw_node result =
        read_formula(graph, exercise->formula, exercise->n_inputs, exercise->inputs);
    const bool is_last =
        gw_error(graph) || !gw_name_of(y) || gw_same(gw_find(graph, gw_name_of(y)), result);
    gw_graph_free(graph);
    return is_last;
}

void mark_claim(const char *formula, size_t n_inputs, const char *const *inputs, const char *wrt,
                const char *claim) {
    static const char *const verdicts[] = {
        [GW_UNDECIDED] = "undecided", [GW_HOLDS] = "holds", [GW_REFUTED] = "wrong"};
    reply_begin();
    gw_graph *graph = gw_graph_new();
    const gw_exercise exercise = {formula, n_inputs, inputs, wrt, .claim = claim};
    const gw_marking marking = mark(graph, exercise);
    if (!gw_error(graph)) {
        const gw_verdict verdict = marking.report.verdict;
        reply_text("verdict", verdicts[verdict]);
        reply_text("hint", verdict == GW_REFUTED ? marking.hint : marking.report.message);
        reply_text("reading", marking.reading);
        if (is_result(marking.y, &exercise)) reply_text("isOfResult", "yes");
        if (marking.claim.graph) reply_as_typed("claim", marking.claim);
    }
    reply_end(graph);
    gw_graph_free(graph);
}

static void reply_counterexample(const gw_marking *marking) {
    reply_number("claimed", marking->report.claimed);
    reply_number("derived", marking->report.derived);
    gw_node inputs[MOST_INPUTS_SHOWN];
    const size_t n =
        gw_variables(gw_add(gw_sum(marking->y), gw_sum(marking->claim)), MOST_INPUTS_SHOWN, inputs);
    for (size_t k = 0; k < n && k < MOST_INPUTS_SHOWN; k++) {
        reply_text("row", gw_name_of(inputs[k]));
        reply_symbol("symbol", inputs[k]);
        reply_elements("value", inputs[k], gw_value_at);
    }
}

/* Marking leaves the inputs at a counterexample. This brings back the values on the page. */
static bool restore_values(gw_graph *graph, const gw_exercise *exercise) {
    gw_graph *shown = gw_graph_new();
    read_formula(shown, exercise->formula, exercise->n_inputs, exercise->inputs);
    bool restored = !gw_error(shown);
    for (size_t i = 0; restored && i < gw_node_count(graph); i++) {
        const gw_node input = gw_node_at(graph, i);
        if (!is_named_input(input)) continue;
        const gw_node twin = gw_find(shown, gw_name_of(input));
        restored = twin.graph && gw_size(twin) == gw_size(input);
        for (size_t k = 0; restored && k < gw_size(input); k++)
            gw_set_at(input, k, gw_value_at(twin, k));
    }
    gw_graph_free(shown);
    return restored;
}

void solve_exercise(const char *formula, size_t n_inputs, const char *const *inputs,
                    const char *wrt, const char *claim) {
    reply_begin();
    gw_graph *graph = gw_graph_new();
    const gw_exercise exercise = {formula, n_inputs, inputs, wrt, .claim = *claim ? claim : "0"};
    const gw_marking marking = mark(graph, exercise);
    if (!gw_error(graph)) {
        if (*claim) reply_text("mistake", marking.message);
        if (*claim && marking.has_counterexample) reply_counterexample(&marking);
        const gw_formula_options options = {.latex = true,
                                            .values = restore_values(graph, &exercise)};
        gw_derivative_to_stream(marking.is_negative ? gw_neg(marking.y) : marking.y, marking.x,
                                reply_field("answer"), &options);
        if (gw_size(marking.y) == 1)
            gw_steps_to_stream(marking.y, 1, &marking.x, reply_field("steps"), &options);
    }
    reply_end(graph);
    gw_graph_free(graph);
}
