/* LSTM and GRU layers. Each gate has products of its own, so that its activation is their epilogue
 * and no turn takes an array apart or joins one. */
#include <gradweave/recurrent.h>

#include <math.h>

#include <gradweave/ops.h>
#include <gradweave/random.h>
#include <gradweave/scan.h>
#include <gradweave/tensor.h>

#include "base/number.h"
#include "base/shape_words.h"
#include "nn/outcome.h"

enum { GRU_GATES = 3, LSTM_GATES = 4 };

typedef struct {
    gw_nn_recurrent_options options;
    size_t gates, width, directions;
    size_t layer;
    bool reverse;
} recurrent_layer;

/* With no inputs, a bias. */
static gw_node recurrent_parameter(const recurrent_layer *r, gw_graph *graph, const char *kind,
                                   size_t inputs) {
    char name[64];
    gw_format(name, sizeof name, "%s_l%zu%s", kind, r->layer, r->reverse ? "_reverse" : "");
    const size_t all = r->gates * r->width;
    return gw_parameter(graph, name, inputs ? (gw_shape){2, {inputs, all}} : (gw_shape){1, {all}},
                        (gw_init){GW_INIT_UNIFORM, 1 / sqrt((double)r->width), inputs > 0});
}

static gw_node part_for_gate(const recurrent_layer *r, gw_node parameter, size_t gate) {
    return gw_slice(parameter, -1, gate * r->width, (gate + 1) * r->width);
}

/* x and h are each gate's share of the input and of the state. */
static void lstm_turn(const gw_sequence *x, const gw_node *h, gw_carry *hidden, gw_carry *cell) {
    gw_node gates[LSTM_GATES];
    for (size_t k = 0; k < LSTM_GATES; k++)
        gates[k] = (k == 2 ? gw_tanh : gw_sigmoid)(gw_add(h[k], x[k].entry));
    const gw_node kept = gw_mul(gates[1], cell->state);
    cell->next = gw_add(kept, gw_mul(gates[0], gates[2]));
    hidden->next = gw_mul(gates[3], gw_tanh(cell->next));
}

static void gru_turn(const gw_sequence *x, const gw_node *h, gw_carry *hidden) {
    const gw_node reset = gw_sigmoid(gw_add(h[0], x[0].entry)),
                  update = gw_sigmoid(gw_add(h[1], x[1].entry)),
                  fresh = gw_tanh(gw_add(gw_mul(reset, h[2]), x[2].entry));
    hidden->next = gw_add(fresh, gw_mul(update, gw_sub(hidden->state, fresh)));
}

static gw_carry recurrent_carry(const recurrent_layer *r, gw_node first, gw_node like) {
    return (gw_carry){first.graph ? gw_at(first, r->layer * r->directions + r->reverse)
                                  : gw_number(like.graph, 0),
                      .state = gw_state_like(like)};
}

/* One layer in one direction, over the first axis of x. `last` gets h and c. */
static gw_node run_direction(const recurrent_layer *r, gw_node x, gw_node *last) {
    gw_graph *graph = x.graph;
    const gw_shape shape = gw_shape_of(x);
    if (shape.rank == 0) return x;
    const bool has_bias = !r->options.no_bias, is_gru = r->gates == GRU_GATES;
    const gw_node w_ih = recurrent_parameter(r, graph, "weight_ih", shape.dims[shape.rank - 1]),
                  w_hh = recurrent_parameter(r, graph, "weight_hh", r->width),
                  b_ih = has_bias ? recurrent_parameter(r, graph, "bias_ih", 0) : (gw_node){0},
                  b_hh = has_bias ? recurrent_parameter(r, graph, "bias_hh", 0) : (gw_node){0};
    const gw_node biases = has_bias ? gw_add(b_ih, b_hh) : b_ih;
    gw_sequence inputs[LSTM_GATES] = {0};
    for (size_t k = 0; k < r->gates; k++) {
        gw_node all = gw_matmul(x, part_for_gate(r, w_ih, k));
        if (has_bias) all = gw_add(all, part_for_gate(r, is_gru && k == 2 ? b_ih : biases, k));
        inputs[k] = (gw_sequence){all, gw_entry_like(all)};
    }
    gw_carry carries[2] = {recurrent_carry(r, r->options.first.h, inputs->entry)};
    gw_node shares[LSTM_GATES] = {0}, each;
    for (size_t k = 0; k < r->gates; k++)
        shares[k] = gw_matmul(carries->state, part_for_gate(r, w_hh, k));
    if (is_gru) {
        /* The reset gate scales this bias too. */
        if (has_bias) shares[2] = gw_add(shares[2], part_for_gate(r, b_hh, 2));
        gru_turn(inputs, shares, carries);
    } else {
        carries[1] = recurrent_carry(r, r->options.first.c, inputs->entry);
        lstm_turn(inputs, shares, carries, carries + 1);
    }
    gw_scan(shape.dims[0], is_gru ? 1 : 2, carries, last,
            &(gw_scan_options){r->gates, inputs, 1, &carries->next, &each, .reverse = r->reverse});
    return each;
}

static gw_node append_state(gw_node before, gw_node state) {
    state = gw_expand(state, 0);
    return before.graph ? gw_concat(2, (gw_node[]){before, state}, 0) : state;
}

static gw_node run_recurrent_layers(recurrent_layer r, gw_node x, gw_recurrent_state *state) {
    for (; r.layer < r.options.layers && !gw_error(x.graph); r.layer++) {
        if (r.layer > 0 && r.options.dropout != 0) x = gw_dropout(x, r.options.dropout);
        gw_node each[2], last[2] = {0};
        for (size_t d = 0; d < r.directions; d++) {
            r.reverse = d;
            each[d] = run_direction(&r, x, last);
            if (!r.options.last) continue;
            state->h = append_state(state->h, last[0]);
            if (r.gates == LSTM_GATES) state->c = append_state(state->c, last[1]);
        }
        x = r.directions == 2 ? gw_concat(2, each, -1) : each[0];
    }
    return x;
}

static bool suits_as_state(const recurrent_layer *r, gw_node state, gw_shape x) {
    if (!state.graph) return true;
    const gw_shape shape = gw_shape_of(state);
    return shape.rank == x.rank && shape.dims[0] == r->options.layers * r->directions &&
           shape.dims[x.rank - 1] == r->width &&
           (x.rank == 2 || shape.dims[1] == x.dims[!r->options.batch_first]);
}

/* What is wrong with the call, or NULL. */
static const char *recurrent_problem(const recurrent_layer *r, gw_shape x, const char *name) {
    if (!name || !*name) return "a layer needs a name";
    if (x.rank < 2 || x.rank > 3 || r->width == 0)
        return "x needs an axis of steps, one of inputs and optionally one for the batch, and the "
               "width must be at least 1";
    if (r->gates == GRU_GATES && r->options.first.c.graph) return "a GRU has no state c";
    if (suits_as_state(r, r->options.first.h, x) && suits_as_state(r, r->options.first.c, x))
        return NULL;
    return "an initial state must be [layers · directions][batch][width]";
}

static gw_node recurrent_call(const char *caller, size_t gates, gw_node x, const char *name,
                              size_t width, const gw_nn_recurrent_options *options) {
    static const size_t swapped[] = {1, 0, 2};
    recurrent_layer r = {options ? *options : (gw_nn_recurrent_options){0}, gates, .width = width};
    if (r.options.layers == 0) r.options.layers = 1;
    r.directions = r.options.bidirectional ? 2 : 1;
    gw_graph *graph = x.graph;
    const gw_position mark = gw_mark(graph);
    const gw_shape shape = gw_validate(x, caller) == GW_OK ? gw_shape_of(x) : (gw_shape){0};
    const char *problem = recurrent_problem(&r, shape, name);
    gw_recurrent_state state = {0};
    if (!problem && gw_scope_begin(graph, name) == GW_OK) {
        const bool swaps = r.options.batch_first && shape.rank == 3;
        x = run_recurrent_layers(r, swaps ? gw_permute(x, swapped) : x, &state);
        if (swaps) x = gw_permute(x, swapped);
        gw_scope_end(graph);
    }
    /* An earlier error keeps its own message. */
    if (problem || gw_error(graph))
        x = state.h = state.c =
            gw_fail(graph, GW_ERROR_SHAPE, "%s '%s' on %s: %s", caller, name ? name : "",
                    gw_words_for_shape(shape).text, problem ? problem : "");
    if (r.options.last) *r.options.last = state;
    return gw_nn_whole(mark, x);
}

gw_node gw_nn_lstm(gw_node x, const char *name, size_t width,
                   const gw_nn_recurrent_options *options) {
    return recurrent_call("gw_nn_lstm", LSTM_GATES, x, name, width, options);
}

gw_node gw_nn_gru(gw_node x, const char *name, size_t width,
                  const gw_nn_recurrent_options *options) {
    return recurrent_call("gw_nn_gru", GRU_GATES, x, name, width, options);
}
