/* One hidden layer computes any truth table: a unit detects each row, and the output is the OR of
 * the rows that are true. No training is needed. True is +1 and false is −1. */
#include "lesson.h"

enum { BITS = 3, ROWS = 1 << BITS };

static double bit(size_t number, size_t position) { return (number >> position) & 1 ? 1 : -1; }

/* Unit r has row r as its weights. Its sum is BITS on that row, and at most BITS − 2 elsewhere. */
static void wire_detectors(const gw_layer *hidden) {
    for (size_t r = 0; r < ROWS; r++) {
        for (size_t i = 0; i < BITS; i++) gw_set_at(hidden->weights, i * ROWS + r, bit(r, i));
        gw_set_at(hidden->bias, r, 1 - BITS);
    }
}

/* Bit r of `table` is the answer for row r. */
static void wire_or(const gw_layer *output, size_t table) {
    double true_rows = 0;
    for (size_t r = 0; r < ROWS; r++) {
        gw_set_at(output->weights, r, bit(table, r) > 0);
        true_rows += bit(table, r) > 0;
    }
    gw_set_at(output->bias, 0, true_rows - 1);
}

int main(void) {
    gw_graph *g = gw_graph_new();
    const gw_mlp_options signs = {.hidden = GW_SIGN, .output = GW_SIGN};
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){BITS, ROWS, 1}, &signs);
    gw_node x = gw_const_tensor(g, "x", (gw_shape){1, {BITS}}, NULL);
    gw_node answer = gw_mlp_apply(mlp, x);
    stop_on(gw_error(g));
    const gw_layer *layers = gw_mlp_inspect(mlp).layers;
    wire_detectors(&layers[0]);

    size_t wrong = 0;
    for (size_t table = 0; table < 1 << ROWS; table++) {
        wire_or(&layers[1], table);
        for (size_t r = 0; r < ROWS; r++) {
            for (size_t i = 0; i < BITS; i++) gw_set_at(x, i, bit(r, i));
            wrong += gw_value_at(answer, 0) != bit(table, r);
        }
    }
    claim(wrong == 0, "one hidden layer computes all 256 truth tables of three inputs");

    wire_or(&layers[1], 0x96); /* an odd number of inputs is true */
    gw_mlp_draw(mlp, NULL, (const char *[]){"parity"}, "truth_table.png", NULL);
    stop_on(gw_error(g));
    gw_mlp_free(mlp);
    gw_graph_free(g);
    return 0;
}
