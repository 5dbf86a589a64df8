/* Training by L-BFGS: the loss on all the rows is handed to gw_minimize. */
#include <gradweave/ops.h>
#include <gradweave/solve.h>
#include <gradweave/tensor.h>

#include "base/memory.h"
#include "nn/outcome.h"
#include "nn/trainer.h"

static double *gather_as_doubles(const gw_trainer *trainer, gw_selection rows, size_t input) {
    const size_t width = trainer->feed->lanes[input].width;
    double *numbers = gw_allocate(&trainer->allocator, rows.count, width * sizeof *numbers);
    if (!numbers) gw_nn_no_memory(trainer->graph, "training");
    for (size_t i = 0; numbers && i < rows.count; i++) {
        const size_t row = rows.order ? rows.order[rows.first + i] : rows.first + i;
        for (size_t k = 0; k < width; k++)
            numbers[i * width + k] = gw_rows_at(rows.rows, input, row * width + k);
    }
    return numbers;
}

gw_status gw_trainer_minimize(gw_trainer *trainer, gw_selection rows, gw_solver_options options,
                              gw_solver_report *report) {
    const size_t n = trainer->optimizer->n_variables, n_data = trainer->feed->n_data;
    const double decay = trainer->options.optimizer.weight_decay;
    gw_node *variables = gw_allocate(&trainer->allocator, n, sizeof *variables);
    if (!variables) return gw_nn_no_memory(trainer->graph, "training");
    double *data[GW_MAX_INPUTS] = {0};
    for (size_t i = 0; i < n_data; i++) data[i] = gather_as_doubles(trainer, rows, i);
    gw_node loss = trainer->loss;
    for (size_t i = 0; i < n; i++) {
        variables[i] = trainer->optimizer->updates[i].leaf;
        if (decay > GW_ZERO)
            loss = gw_add(loss, gw_scale(gw_sum(gw_square(variables[i])), decay / 2));
    }
    options.n_variables = n;
    options.variables = variables;
    options.n_inputs = n_data;
    options.inputs = trainer->feed->leaves;
    options.data = (const double *const *)data;
    options.rows = rows.count;
    const gw_status status = gw_minimize(loss, &options, report);
    for (size_t i = 0; i < n_data; i++) gw_release(&trainer->allocator, data[i]);
    gw_release(&trainer->allocator, variables);
    return status;
}
