/* FANN on a problem of network_problem.h. It takes a batch of 1, float, sigmoid layers and SGD. */
#include <floatfann.h>

#include "network_problem.h"

static problem p;

/* FANN keeps each neuron's weights together, followed by its bias. */
static fann_type *weight_of(struct fann *net, size_t k, size_t i) {
    fann_type *layer = net->weights;
    for (size_t before = 0; before < k / 2; before++)
        layer += (p.widths[before] + 1) * p.widths[before + 1];
    const size_t inputs = p.widths[k / 2], outputs = p.widths[k / 2 + 1];
    return layer + i % outputs * (inputs + 1) + (k % 2 ? inputs : i / outputs);
}

static struct fann *build(void) {
    unsigned widths[MOST_LAYERS + 1];
    for (size_t i = 0; i <= p.layers; i++) widths[i] = (unsigned)p.widths[i];
    struct fann *net = fann_create_standard_array((unsigned)p.layers + 1, widths);
    fann_set_activation_function_hidden(net, FANN_SIGMOID);
    fann_set_activation_function_output(net, FANN_SIGMOID);
    fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
    fann_set_learning_rate(net, (float)p.rate);
    for (size_t k = 0; k < p.n_parameters; k++)
        for (size_t i = 0; i < p.parameters[k].rows * p.parameters[k].cols; i++)
            *weight_of(net, k, i) = p.parameters[k].floats[i];
    return net;
}

static void steps(struct fann *net, size_t count) {
    for (size_t row = 0; row < count; row++) {
        float *x = p.inputs.floats + row * p.inputs.cols;
        float *t = p.targets.floats + row * p.targets.cols;
        if (p.predict)
            memcpy(t, fann_run(net, x), p.targets.cols * sizeof *t);
        else
            fann_train(net, x, t);
    }
}

static void check_training(struct fann *net) {
    fann_reset_MSE(net);
    fann_test(net, p.inputs.floats, p.targets.floats);
    bench_check(0.5 * fann_get_MSE(net) * (double)p.targets.cols);
    for (size_t k = 0; k < p.n_parameters; k++) {
        const size_t n = p.parameters[k].rows * p.parameters[k].cols;
        double *trained = bench_array(n, sizeof *trained);
        for (size_t i = 0; i < n; i++) trained[i] = *weight_of(net, k, i);
        check_distance(&p, k, trained);
        free(trained);
    }
}

static void epoch(void *net) { steps(net, p.steps); }

int main(int argc, char **argv) {
    p = problem_asked(argc, argv);
    bench_require(p.batch == 1 && !p.adam && !p.wide && !p.recurrent, "FANN cannot do this");
    struct fann *net = build();
    steps(net, p.checked_steps);
    if (p.predict)
        check_predictions(&p);
    else
        check_training(net);
    bench_time(bench_best(epoch, net) / (double)p.steps);
    fann_destroy(net);
    return 0;
}
