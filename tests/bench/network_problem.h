/* A network, its first weights and its rows, the same for every tool. The arguments are
 *   WIDTHS BATCH   such as 784-256-10 64: float, sigmoid layers, squared error, SGD
 *   adam           ReLU, cross-entropy and Adam instead
 *   double         double instead of float
 *   recurrent      the first layer is tanh, and reads a sequence and its own last state
 *   predict        outputs only, without training */
#ifndef GW_BENCH_NETWORK_PROBLEM_H
#define GW_BENCH_NETWORK_PROBLEM_H

#include "base/random.h"
#include "bench.h"

enum { MOST_LAYERS = 8, MOST_PARAMETERS = 2 * MOST_LAYERS + 1, SEQUENCE_LENGTH = 10 };

/* One array in both types. */
typedef struct {
    size_t rows, cols;
    double *doubles;
    float *floats;
} numbers;

typedef struct {
    size_t layers, widths[MOST_LAYERS + 1];
    size_t batch, sequence;
    size_t steps, checked_steps; /* in an epoch, and before the tools compare their results */
    bool adam, wide, recurrent, predict;
    double rate;
    double operations; /* in the products of one step */
    numbers inputs, targets;
    size_t n_parameters;
    numbers parameters[MOST_PARAMETERS]; /* W[inputs][outputs] and b by layer, then the state's W */
} problem;

static inline numbers random_numbers(gw_random *random, size_t rows, size_t cols, double bound) {
    const numbers made = {rows, cols, bench_array(rows * cols, sizeof(double)),
                          bench_array(rows * cols, sizeof(float))};
    for (size_t i = 0; i < rows * cols; i++)
        made.doubles[i] = made.floats[i] = (float)gw_random_between(random, -bound, bound);
    return made;
}

static inline void add_weights(problem *p, gw_random *random, size_t inputs, size_t outputs) {
    /* Training adds a product for the weights' gradient, and one for the input's if it needs it. */
    const size_t products = p->predict ? 1 : p->n_parameters == 0 ? 2 : 3;
    const size_t uses = p->n_parameters == 0 || p->n_parameters == 2 * p->layers ? p->sequence : 1;
    p->operations += 2 * (double)(products * uses * p->batch * inputs * outputs);
    p->parameters[p->n_parameters++] =
        random_numbers(random, inputs, outputs, sqrt(3 / (double)inputs));
}

/* An epoch is long enough to hide the cost of a call, but bounded in memory and in time. */
static inline void add_rows(problem *p, gw_random *random) {
    const size_t inputs = p->sequence * p->widths[0], outputs = p->widths[p->layers];
    const double most_rows = fmin(32768, 2e6 / (double)inputs);
    p->steps = (size_t)fmax(4, fmin(most_rows / (double)p->batch, 2e9 / p->operations));
    p->checked_steps = p->steps < 16 ? p->steps : 16;
    p->inputs = random_numbers(random, p->steps * p->batch, inputs, 1);
    p->targets = random_numbers(random, p->steps * p->batch, outputs, 0);
    for (size_t row = 0; row < p->targets.rows; row++) {
        const size_t label = gw_random_below(random, outputs > 1 ? outputs : 2);
        const size_t at = row * outputs + label;
        if (label < outputs) p->targets.doubles[at] = p->targets.floats[at] = 1;
    }
}

static inline problem problem_asked(int argc, char *const *argv) {
    problem p = {.adam = bench_asked(argv, "adam"),
                 .wide = bench_asked(argv, "double"),
                 .recurrent = bench_asked(argv, "recurrent"),
                 .predict = bench_asked(argv, "predict")};
    const size_t n_widths = argc > 2 ? bench_sizes(argv[1], MOST_LAYERS + 1, p.widths) : 0;
    bench_require(n_widths > 1 && bench_sizes(argv[2], 1, &p.batch) == 1,
                  "give the widths and the batch, such as: 784-256-10 64");
    p.layers = n_widths - 1;
    p.sequence = p.recurrent ? SEQUENCE_LENGTH : 1;
    p.rate = p.adam ? 0.001 : 0.05;
    gw_random random = {1};
    for (size_t i = 0; i < p.layers; i++) {
        add_weights(&p, &random, p.widths[i], p.widths[i + 1]);
        p.parameters[p.n_parameters++] = random_numbers(&random, 1, p.widths[i + 1], 0.1);
    }
    if (p.recurrent) add_weights(&p, &random, p.widths[1], p.widths[1]);
    add_rows(&p, &random);
    return p;
}

/* Checks how far training has moved parameter k. */
static inline void check_distance(const problem *p, size_t k, const double *trained) {
    const numbers *first = &p->parameters[k];
    double sum = 0;
    for (size_t i = 0; i < first->rows * first->cols; i++)
        sum += (trained[i] - first->doubles[i]) * (trained[i] - first->doubles[i]);
    bench_check(sqrt(sum));
}

/* Checks the outputs of the checked steps, given as the problem's targets. */
static inline void check_predictions(const problem *p) {
    const size_t n = p->checked_steps * p->batch * p->targets.cols;
    for (size_t i = 0; i < n && !p->wide; i++) p->targets.doubles[i] = p->targets.floats[i];
    bench_check_all(n, p->targets.doubles);
}

#endif
