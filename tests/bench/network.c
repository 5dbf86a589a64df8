/* gradweave's time for one step of a problem of network_problem.h, on the cores that it may use.
 *   network 784-256-10 64           the library's MLP and trainer
 *   network 784-256-10 64 wired     the same net wired by hand and compiled
 *   network 784-128-10 1 columns    wired as W·x on vectors
 *   network 784-256-10 64 eager     built afresh each step, with gw_backward and gw_descend
 * With "print" it lists a wired net's program first. */
#include "network_wiring.h"

typedef struct network_job network_job;
struct network_job {
    network net;
    gw_mlp *mlp;
    gw_trainer *trainer;
    gw_program *program;
    void (*steps)(network_job *job, size_t first, size_t count);
};

static gw_rows rows_of_steps(const problem *p, size_t first, size_t count) {
    const size_t x = first * p->batch * p->inputs.cols, t = first * p->batch * p->targets.cols;
    if (p->wide)
        return (gw_rows){count * p->batch,
                         .doubles = {p->inputs.doubles + x, p->targets.doubles + t}};
    return (gw_rows){count * p->batch, .floats = {p->inputs.floats + x, p->targets.floats + t}};
}

static void trainer_steps(network_job *job, size_t first, size_t count) {
    const gw_rows rows = rows_of_steps(&job->net.p, first, count);
    gw_trainer_steps(job->trainer, &rows, NULL);
}

/* Predictions take the place of the targets, here and in a program. */
static void prediction_steps(network_job *job, size_t first, size_t count) {
    const problem *p = &job->net.p;
    for (size_t row = first * p->batch; row < (first + count) * p->batch; row += p->batch) {
        const size_t x = row * p->inputs.cols, t = row * p->targets.cols;
        if (p->wide)
            gw_mlp_predict(job->mlp, p->batch, p->inputs.doubles + x, p->targets.doubles + t);
        else
            gw_mlp_predict_float(job->mlp, p->batch, p->inputs.floats + x, p->targets.floats + t);
    }
}

static void program_steps(network_job *job, size_t first, size_t count) {
    const gw_rows rows = rows_of_steps(&job->net.p, first, count);
    if (job->net.p.wide)
        gw_run_rows(job->program, rows.count, rows.doubles,
                    (double *[]){(double *)rows.doubles[1]});
    else
        gw_run_rows_float(job->program, rows.count, rows.floats,
                          (float *[]){(float *)rows.floats[1]});
}

static void eager_steps(network_job *job, size_t first, size_t count) {
    const network *net = &job->net;
    for (size_t step = first; step < first + count; step++) {
        const gw_position mark = gw_mark(net->graph);
        load_step(net, step);
        gw_backward(wired_loss(net));
        gw_descend(net->p.n_parameters, net->parameters, net->p.rate);
        gw_rewind(mark);
    }
}

static void build_mlp(network_job *job) {
    network *net = &job->net;
    const gw_mlp_options plain = {.hidden = GW_SIGMOID, .output = GW_SIGMOID};
    const gw_mlp_options modern = {.hidden = GW_RELU, .loss = GW_CROSS_ENTROPY};
    job->mlp =
        gw_mlp_new(net->graph, net->p.layers + 1, net->p.widths, net->p.adam ? &modern : &plain);
    bench_require(job->mlp != NULL, gw_error(net->graph));
    for (size_t k = 0; k < net->p.n_parameters; k++) {
        const gw_layer *layer = &gw_mlp_inspect(job->mlp).layers[k / 2];
        const numbers *first = &net->p.parameters[k];
        net->parameters[k] = k % 2 ? layer->bias : layer->weights;
        gw_set_values(net->parameters[k], first->rows * first->cols, first->doubles);
    }
}

static gw_optimizer_options optimizer_of(const problem *p) {
    return (gw_optimizer_options){.method = p->adam ? GW_ADAM : GW_SGD, .rate = p->rate};
}

static gw_program *compile_updates(const network *net, size_t n, const gw_update *updates) {
    return gw_compile_with(2, net->data, 0, NULL,
                           &(gw_compile_options){.n_updates = n, .updates = updates});
}

static gw_program *compile_training(const network *net, gw_node loss) {
    const size_t n = net->p.n_parameters;
    if (net->p.adam) {
        const gw_optimizer_options options = optimizer_of(&net->p);
        gw_optimizer *adam = gw_optimizer_new(loss, n, net->parameters, &options);
        gw_program *program = adam ? compile_updates(net, adam->n_updates, adam->updates) : NULL;
        gw_optimizer_free(adam);
        return program;
    }
    gw_node gradients[MOST_PARAMETERS];
    gw_update updates[MOST_PARAMETERS];
    gw_derive_all(loss, n, net->parameters, gradients);
    for (size_t k = 0; k < n; k++) {
        const gw_node w = net->parameters[k];
        updates[k] = (gw_update){w, gw_sub(w, gw_scale(gradients[k], net->p.rate))};
    }
    return compile_updates(net, n, updates);
}

/* `root` is a wired net's loss or outputs. */
static void prepare(network_job *job, gw_node root) {
    const problem *p = &job->net.p;
    if (job->steps == trainer_steps)
        job->trainer = gw_mlp_trainer(
            job->mlp, &(gw_train_options){.optimizer = optimizer_of(p), .batch = p->batch});
    if (job->steps == program_steps)
        job->program =
            p->predict ? gw_compile(1, job->net.data, 1, &root) : compile_training(&job->net, root);
}

static gw_node build(network_job *job, char *const *argv) {
    network *net = &job->net;
    const problem *p = &net->p;
    const bool eager = bench_asked(argv, "eager");
    net->columns = bench_asked(argv, "columns");
    bench_require(!net->columns || p->batch == 1, "columns takes a batch of 1");
    bench_require(!eager || !(p->adam || p->predict), "eager trains with SGD");
    net->graph = gw_graph_new_with(&(gw_graph_options){.type = p->wide ? GW_DOUBLE : GW_FLOAT});
    net->data[0] = data_leaf(net, p->inputs.cols);
    net->data[1] = data_leaf(net, p->targets.cols);
    if (!eager && !net->columns && !p->recurrent && !bench_asked(argv, "wired")) {
        job->steps = p->predict ? prediction_steps : trainer_steps;
        build_mlp(job);
        return (gw_node){0};
    }
    job->steps = eager ? eager_steps : program_steps;
    for (size_t k = 0; k < p->n_parameters; k++) net->parameters[k] = parameter_leaf(net, k);
    if (eager) return (gw_node){0};
    return p->predict ? wired_outputs(net) : wired_loss(net);
}

static void require_no_error(const network_job *job) {
    bench_require(!gw_error(job->net.graph), gw_error(job->net.graph));
    if (job->program)
        bench_require(!gw_program_error(job->program), gw_program_error(job->program));
}

static void epoch(void *context) {
    network_job *job = context;
    job->steps(job, 0, job->net.p.steps);
}

int main(int argc, char **argv) {
    static network_job job;
    job.net.p = problem_asked(argc, argv);
    const problem *p = &job.net.p;
    const gw_node root = build(&job, argv);

    const double start = bench_now();
    prepare(&job, root);
    job.steps(&job, 0, 1);
    const double through_first_step = bench_now() - start;
    require_no_error(&job);
    if (job.program && bench_asked(argv, "print")) gw_program_print(job.program, stdout);

    job.steps(&job, 1, p->checked_steps - 1);
    if (job.program) gw_program_store(job.program, job.net.graph);
    if (p->predict)
        check_predictions(p);
    else
        check_training(&job.net);

    const double seconds = bench_best(epoch, &job) / (double)p->steps;
    require_no_error(&job);
    bench_figure("ready_milliseconds", 1e3 * (through_first_step - seconds));
    bench_work(seconds, p->operations);
    return 0;
}
