/* A recurrent network, h ← tanh(h·W + x·U + b), unrolled over a sequence of bits. It learns to
 * say whether the first bit equals the last, for which it has to remember the first. */
#include "lesson.h"

enum { STEPS = 10, MEMORY = 16, BATCH = 32, TRAINING = 512, ROWS = 1 << STEPS };

/* All sequences of ±1, in an order that mixes them. The second half is never trained on. */
static void make_sequences(double (*bits)[STEPS], double *answers) {
    for (size_t row = 0; row < ROWS; row++) {
        const size_t pattern = row * 389 % ROWS;
        for (size_t i = 0; i < STEPS; i++) bits[row][i] = (pattern >> i) & 1 ? 1 : -1;
        answers[row] = bits[row][0] == bits[row][STEPS - 1];
    }
}

/* Every step uses the same variables, so their gradients add up through time. */
static gw_node unroll(gw_graph *g, gw_node sequences) {
    const gw_layer cell = gw_layer_new(g, "cell", MEMORY, MEMORY, NULL);
    const gw_layer reader = gw_layer_new(g, "reader", 1, MEMORY, NULL);
    const gw_layer verdict = gw_layer_new(g, "verdict", MEMORY, 1, NULL);
    gw_node h = gw_layer_apply(&reader, gw_slice(sequences, 1, 0, 1));
    for (size_t i = 1; i < STEPS; i++) {
        gw_node input = gw_layer_net(&reader, gw_slice(sequences, 1, i, i + 1));
        h = gw_tanh(gw_add(gw_layer_net(&cell, h), input));
    }
    return gw_layer_net(&verdict, h);
}

int main(void) {
    static double bits[ROWS][STEPS], answers[ROWS], scores[ROWS];
    make_sequences(bits, answers);

    gw_graph *g = gw_graph_new();
    gw_node x = gw_batch(g, "x", (gw_shape){2, {BATCH, STEPS}});
    gw_node t = gw_batch(g, "t", (gw_shape){2, {BATCH, 1}});
    gw_node score = unroll(g, x);
    gw_node total = gw_sum(gw_bce_logits(score, t));
    const gw_objective objective = {.loss = gw_div(total, gw_row_count(x)), .inputs = {x, t}};
    const gw_train_options options = {.optimizer = {.rate = 0.01, .clip_norm = 1}, .epochs = 60};
    gw_train(&objective, &(gw_rows){.count = TRAINING, .doubles = {bits[0], answers}}, &options,
             NULL);

    gw_program *program = gw_compile(1, &x, 1, &score);
    stop_on(gw_error(g));
    gw_run_rows(program, ROWS, (const double *[]){bits[0]}, (double *[]){scores});
    size_t right = 0;
    for (size_t row = TRAINING; row < ROWS; row++) right += (scores[row] > 0) == (answers[row] > 0);
    printf("  right on %zu of %d new sequences\n", right, ROWS - TRAINING);
    claim(right >= ROWS - TRAINING - 5, "the network remembers the first bit");
    gw_program_free(program);
    gw_graph_free(g);
    return 0;
}
