/* Hands a problem to the peers in Python: a line of JSON, then each array's shape and doubles. */
#include "network_problem.h"

static void write_numbers(const numbers *array) {
    const uint64_t shape[] = {array->rows, array->cols};
    fwrite(shape, sizeof shape, 1, stdout);
    fwrite(array->doubles, sizeof *array->doubles, array->rows * array->cols, stdout);
}

int main(int argc, char **argv) {
    static problem p;
    p = problem_asked(argc, argv);
    printf("{\"layers\": %zu, \"batch\": %zu, \"checked_steps\": %zu, \"rate\": %.17g}\n", p.layers,
           p.batch, p.checked_steps, p.rate);
    write_numbers(&p.inputs);
    write_numbers(&p.targets);
    for (size_t k = 0; k < p.n_parameters; k++) write_numbers(&p.parameters[k]);
    return 0;
}
