/* gradweave's time for one training step of a deep network, in float, through the trainer.
 *   deep lenet 64                 the batch; so too for vae and pinn
 *   deep lstm 32x64x128           batch, steps and width; so too for gru
 *   deep gpt 16x64x64x4x2         batch, steps, width, heads and blocks
 *   deep embedding 32x100000x64   batch, entries and width; trained by SGD, the others by Adam
 *   deep convnet WORD...          see convnet.h
 * Before these, `--steps N` only takes N steps, for a profiler. `--export FOLDER` only writes the
 * first weights and the rows there, for the peers. */
#include "../../examples/networks/gpt.h"
#include "../../examples/networks/lenet.h"
#include "../../examples/networks/lstm.h"
#include "../../examples/networks/pinn.h"
#include "../../examples/networks/vae.h"
#include "base/random.h"
#include "convnet.h"

enum { ALPHABET = 65, CLASSES = 10, MOST_VARIABLES = 256 };
enum { BATCHES = 16, CHECKED_STEPS = 3, EXPORTED_BATCHES = 4 };

/* With the usual 1e-8, a rounding error in a tiny gradient may reverse a whole step, and the tools
 * would drift apart. */
#define ADAM_EPSILON 1e-3

typedef struct {
    gw_graph *graph;
    network net;
    gw_optimizer_options optimizer;
    gw_trainer *trainer;
    size_t ranges[GW_MAX_INPUTS]; /* an input holds whole numbers below this, or with 0 fractions */
    size_t n_inputs;
    float *rows[GW_MAX_INPUTS];
} deep_job;

static void build(deep_job *job, char *const *words) {
    gw_graph *g = job->graph;
    size_t n[GW_MAX_RANK] = {0};
    bench_require(words[0] && words[1] && bench_sizes(words[1], GW_MAX_RANK, n),
                  "the top of deep.c lists the arguments");
    const char *kind = words[0];
    const bool gru = strcmp(kind, "gru") == 0;
    if (strcmp(kind, "lenet") == 0) {
        job->net = lenet(g, n[0]), job->ranges[1] = CLASSES;
    } else if (strcmp(kind, "convnet") == 0) {
        job->net = convnet(g, words + 1), job->ranges[1] = CLASSES;
    } else if (strcmp(kind, "lstm") == 0 || gru) {
        job->net = lstm(g, (lstm_sizes){n[0], n[1], ALPHABET, n[2], gru});
        job->ranges[0] = job->ranges[1] = ALPHABET;
    } else if (strcmp(kind, "gpt") == 0) {
        job->net = gpt(g, (gpt_sizes){n[0], n[1], ALPHABET, n[2], n[3], n[4]});
        job->ranges[0] = job->ranges[1] = ALPHABET;
    } else if (strcmp(kind, "vae") == 0) {
        job->net = vae(g, n[0]);
    } else if (strcmp(kind, "pinn") == 0) {
        job->net = pinn(g, n[0]), job->ranges[2] = 2;
    } else {
        bench_require(strcmp(kind, "embedding") == 0, "the top of deep.c lists the networks");
        const gw_node tokens = gw_batch(g, "text", (gw_shape){1, {n[0]}});
        const gw_node vectors = gw_nn_embedding(tokens, "tokens", n[1], n[2]);
        job->net = classifier(tokens, gw_nn_linear(vectors, "head", CLASSES, NULL));
        job->ranges[0] = n[1], job->ranges[1] = CLASSES, job->optimizer.method = GW_SGD;
    }
    bench_require(!gw_error(g), gw_error(g));
}

static void make_rows(deep_job *job) {
    gw_random random = {1};
    for (size_t k = 0; job->net.objective.inputs[k].graph; job->n_inputs = ++k) {
        const size_t size = BATCHES * gw_size(job->net.objective.inputs[k]);
        job->rows[k] = bench_array(size, sizeof(float));
        for (size_t i = 0; i < size; i++) {
            const double x = gw_random_between(&random, 0, 1);
            job->rows[k][i] = (float)(job->ranges[k] ? floor(x * (double)job->ranges[k]) : x);
        }
    }
}

static void prepare(deep_job *job) {
    job->trainer =
        gw_trainer_new(&job->net.objective, &(gw_train_options){.optimizer = job->optimizer});
    bench_require(job->trainer != NULL, gw_error(job->graph));
}

/* Returns their mean loss. */
static double take_steps(const deep_job *job, size_t first, size_t count) {
    const gw_node *inputs = job->net.objective.inputs;
    gw_rows rows = {.count = count * gw_shape_of(inputs[0]).dims[0]};
    for (size_t k = 0; k < job->n_inputs; k++)
        rows.floats[k] = job->rows[k] + first * gw_size(inputs[k]);
    double loss = NAN;
    const gw_status status = gw_trainer_steps(job->trainer, &rows, &loss);
    bench_require(status == GW_OK, gw_error(job->graph));
    return loss;
}

static void epoch(void *job) { take_steps(job, 0, BATCHES); }

/* Room for the node's values in each of so many steps, along a new first axis. */
static gw_named_array for_each_step(const char *name, gw_node node, size_t steps, double **values) {
    const gw_shape one = gw_shape_of(node);
    gw_shape all = {one.rank + 1, {steps}};
    memcpy(all.dims + 1, one.dims, one.rank * sizeof *one.dims);
    *values = bench_array(steps * gw_size(node), sizeof **values);
    return (gw_named_array){name, all, *values};
}

/* The peers check their numbers with the noise that gradweave draws, and then draw their own. */
static void export_problem(deep_job *job, const char *folder) {
    static const char *const names[] = {"0", "1", "2"};
    char path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s/state", folder);
    gw_save(job->graph, path);

    gw_named_array arrays[GW_MAX_INPUTS + 1];
    double *values;
    size_t n = 0;
    for (; n < job->n_inputs; n++) {
        const gw_node input = job->net.objective.inputs[n];
        bench_require(n < sizeof names / sizeof *names, "too many inputs");
        arrays[n] = for_each_step(names[n], input, EXPORTED_BATCHES, &values);
        for (size_t i = 0; i < EXPORTED_BATCHES * gw_size(input); i++) values[i] = job->rows[n][i];
    }
    const gw_node noise = gw_find(job->graph, "noise");
    if (noise.graph) {
        prepare(job);
        arrays[n++] = for_each_step("noise", noise, CHECKED_STEPS, &values);
        for (size_t step = 0; step < CHECKED_STEPS; step++) {
            gw_values(noise, gw_size(noise), values + step * gw_size(noise));
            take_steps(job, step, 1);
        }
    }
    bench_require(!gw_error(job->graph), gw_error(job->graph));
    gw_failure failure = {0};
    snprintf(path, sizeof path, "%s/rows", folder);
    gw_weights_write(path, n, arrays, &(gw_weights_options){.type = GW_FLOAT}, &failure);
    bench_require(failure.status == GW_OK, failure.message);
}

static int by_name(const void *a, const void *b) {
    return strcmp(gw_name_of(*(const gw_node *)a), gw_name_of(*(const gw_node *)b));
}

/* The first steps' losses, and then how far each variable has moved. */
static void check_training(deep_job *job) {
    gw_node variables[MOST_VARIABLES], moves[MOST_VARIABLES];
    const size_t n = gw_variables(job->net.objective.loss, MOST_VARIABLES, variables);
    bench_require(n <= MOST_VARIABLES, "too many variables");
    qsort(variables, n, sizeof *variables, by_name);
    for (size_t k = 0; k < n; k++) {
        double *values = bench_array(gw_size(variables[k]), sizeof *values);
        gw_values(variables[k], gw_size(variables[k]), values);
        const gw_node first = gw_const_tensor(job->graph, NULL, gw_shape_of(variables[k]), values);
        moves[k] = gw_norm(gw_sub(variables[k], first));
        free(values);
    }
    prepare(job);
    for (size_t step = 0; step < CHECKED_STEPS; step++) bench_check(take_steps(job, step, 1));
    for (size_t k = 0; k < n; k++) bench_check(gw_value(moves[k]));
}

/* Returns the seconds that building the network took. */
static double begin_job(deep_job *job, char *const *words) {
    const double start = bench_now();
    job->graph = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    job->optimizer.epsilon = ADAM_EPSILON;
    build(job, words);
    const double seconds = bench_now() - start;
    make_rows(job);
    return seconds;
}

static void measure(deep_job *job, double building) {
    const double start = bench_now();
    prepare(job);
    take_steps(job, 0, 1);
    const double through_first_step = building + bench_now() - start;
    const double seconds = bench_best(epoch, job) / BATCHES;
    bench_time(seconds);
    bench_figure("ready_milliseconds", 1e3 * (through_first_step - seconds));
    bench_figure("megabytes", 1e-6 * bench_peak_bytes());
}

int main(int argc, char **argv) {
    static deep_job timed, checked;
    const bool has_option = argc > 2 && argv[1][0] == '-';
    char *const *words = argv + (has_option ? 3 : 1);
    const double building = begin_job(&timed, words);
    if (!has_option) {
        measure(&timed, building);
        begin_job(&checked, words); /* afterwards, as the checks take memory */
        check_training(&checked);
    } else if (strcmp(argv[1], "--export") == 0) {
        export_problem(&timed, argv[2]);
    } else {
        size_t steps = 0;
        bench_require(strcmp(argv[1], "--steps") == 0 && bench_sizes(argv[2], 1, &steps),
                      "the top of deep.c lists the options");
        prepare(&timed);
        for (size_t count; steps > 0; steps -= count)
            take_steps(&timed, 0, count = steps < BATCHES ? steps : BATCHES);
    }
    return 0;
}
