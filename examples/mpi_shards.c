/* Training on several processes. Each finds the gradient on its shard of the rows, MPI_Allreduce
 * adds those up, and all take the same step. Usage: mpiexec -n 2 mpi_shards */
#include <mpi.h>

#include "lesson.h"

enum { ROWS = 240, STEPS = 300, HIDDEN = 8, VARIABLES = 4, WEIGHTS = 4 * HIDDEN + 1 };

static double inputs[ROWS][2], targets[ROWS];

/* From the weights to the share that some rows have in the mean gradient. */
static gw_program *compile_shard(gw_mlp *mlp, const gw_node *variables, size_t first, size_t rows) {
    gw_graph *g = variables[0].graph;
    gw_node x = gw_const_tensor(g, "x", (gw_shape){2, {rows, 2}}, inputs[first]);
    gw_node t = gw_const_tensor(g, "t", (gw_shape){2, {rows, 1}}, &targets[first]);
    gw_node share = gw_scale(gw_mlp_loss(mlp, x, t), (double)rows / ROWS), gradients[VARIABLES];
    gw_derive_all(share, VARIABLES, variables, gradients);
    return gw_compile(VARIABLES, variables, VARIABLES, gradients);
}

/* From the whole gradient to the weights after a step of Adam. */
static gw_program *compile_step(const gw_node *variables) {
    gw_node gradients[VARIABLES], next[VARIABLES];
    for (size_t i = 0; i < VARIABLES; i++)
        gradients[i] = gw_const_tensor(variables[i].graph, NULL, gw_shape_of(variables[i]), NULL);
    gw_optimizer *adam = gw_optimizer_from_gradients(VARIABLES, variables, gradients,
                                                     &(gw_optimizer_options){.rate = 0.01});
    if (!adam) return NULL;
    for (size_t i = 0; i < VARIABLES; i++) next[i] = adam->updates[i].value;
    const gw_compile_options options = {.n_updates = adam->n_updates, .updates = adam->updates};
    gw_program *step = gw_compile_with(VARIABLES, gradients, VARIABLES, next, &options);
    gw_optimizer_free(adam);
    return step;
}

/* Every process starts from the same weights, since they share the seed. */
static void train(MPI_Comm team, double *weights) {
    int rank, size;
    MPI_Comm_rank(team, &rank);
    MPI_Comm_size(team, &size);
    const size_t first = (size_t)(ROWS * rank / size), end = (size_t)(ROWS * (rank + 1) / size);
    printf("  rank %d of %d takes rows %zu to %zu\n", rank, size, first, end - 1);

    gw_graph *g = gw_graph_new();
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){2, HIDDEN, 1}, NULL);
    stop_on(gw_error(g));
    const gw_layer *layers = gw_mlp_inspect(mlp).layers;
    const gw_node variables[] = {layers[0].weights, layers[0].bias, layers[1].weights,
                                 layers[1].bias};
    gw_program *shard = compile_shard(mlp, variables, first, end - first);
    gw_program *step = compile_step(variables);
    for (size_t i = 0, at = 0; i < VARIABLES; at += gw_size(variables[i++]))
        gw_values(variables[i], gw_size(variables[i]), &weights[at]);
    stop_on(gw_error(g));

    for (int i = 0; i < STEPS; i++) {
        double mine[WEIGHTS], gradient[WEIGHTS];
        gw_run(shard, weights, mine);
        MPI_Allreduce(mine, gradient, WEIGHTS, MPI_DOUBLE, MPI_SUM, team);
        gw_run(step, gradient, weights);
    }
    gw_program_free(shard);
    gw_program_free(step);
    gw_mlp_free(mlp);
    gw_graph_free(g);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    uint64_t seed = 1;
    for (size_t i = 0; i < ROWS; i++) {
        inputs[i][0] = noise(&seed);
        inputs[i][1] = noise(&seed);
        targets[i] = 1 + inputs[i][0] * inputs[i][1];
    }

    double together[WEIGHTS], alone[WEIGHTS], gap = 0;
    train(MPI_COMM_WORLD, together);
    train(MPI_COMM_SELF, alone);
    for (size_t i = 0; i < WEIGHTS; i++) gap += fabs(together[i] - alone[i]);
    printf("  the weights differ by %.1e in all\n", gap);
    claim(alone[WEIGHTS - 1] > 0.1, "training moves the output's bias towards the targets");
    claim(gap < 1e-9, "the shards together match one process");
    MPI_Finalize();
    return 0;
}
