/* random_graph_json COUNT prints that many random tensor graphs for pytorch_graphs_test.py. Each is
 * a line of JSON: its nodes with their values, and its derivatives by each engine. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random_graph.h"

static void print_numbers(const char *key, size_t n, const double *numbers) {
    printf("\"%s\": [", key);
    for (size_t i = 0; i < n; i++) {
        printf("%s", i ? ", " : "");
        if (isfinite(numbers[i]))
            printf("%.17g", numbers[i]);
        else
            printf("NaN");
    }
    printf("], ");
}

static void print_read(const char *key, gw_status (*read)(gw_node, size_t, double *), size_t n,
                       const gw_node *nodes) {
    size_t size = 0;
    for (size_t i = 0; i < n; i++) size += gw_size(nodes[i]);
    double *numbers = calloc(size + 1, sizeof *numbers);
    read_flat(read, n, nodes, numbers);
    print_numbers(key, size, numbers);
    free(numbers);
}

static void print_node(gw_node node) {
    const gw_node_info info = gw_inspect(node);
    const gw_shape shape = gw_shape_of(node);
    printf("{\"op\": \"%s\", \"shape\": [", info.op);
    for (size_t axis = 0; axis < shape.rank; axis++)
        printf("%s%zu", axis ? ", " : "", shape.dims[axis]);
    printf("], \"operands\": [");
    for (size_t k = 0; k < info.operands; k++)
        printf("%s%u", k ? ", " : "", (unsigned)gw_operand(node, k).index);
    printf("], ");
    print_read("values", gw_values, 1, &node);
    printf("\"step\": %zu, \"order\": [", info.step);
    for (size_t axis = 0; axis < shape.rank; axis++)
        printf("%s%d", axis ? ", " : "", info.order[axis]);
    printf("], \"constant\": %.17g, \"axis\": %zu, \"begin\": %zu}", info.constant,
           (size_t)info.axis, strcmp(info.op, "pad") == 0 ? gw_operand_begin(node, 0) : info.begin);
}

/* The Hessian is multiplied by the inputs' own values. */
static void print_derivatives(const random_graph *made) {
    gw_node gradient[RANDOM_INPUTS], curvature[RANDOM_INPUTS];
    gw_backward(made->output);
    print_read("swept", gw_grads, RANDOM_INPUTS, made->inputs);
    gw_derive_all(made->output, RANDOM_INPUTS, made->inputs, gradient);
    print_read("derived", gw_values, RANDOM_INPUTS, gradient);
    gw_hvp(made->output, RANDOM_INPUTS, made->inputs, made->inputs, curvature);
    print_read("curvature", gw_values, RANDOM_INPUTS, curvature);

    double in[RANDOM_MOST_ELEMENTS], out[RANDOM_MOST_ELEMENTS];
    read_flat(gw_values, RANDOM_INPUTS, made->inputs, in);
    gw_program *program = gw_compile(RANDOM_INPUTS, made->inputs, RANDOM_INPUTS, gradient);
    if (gw_run(program, in, out) == GW_OK) print_numbers("compiled", made->input_size, out);
    gw_program_free(program);
}

int main(int argc, char **argv) {
    const uint64_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    bool well = count > 0;
    for (uint64_t seed = 0; seed < count && well; seed++) {
        gw_graph *graph = gw_graph_new();
        const random_graph made = random_graph_new(graph, seed, 12, true);
        printf("{\"nodes\": [");
        for (size_t i = 0; i < gw_node_count(graph); i++) {
            printf("%s", i ? ", " : "");
            print_node(gw_node_at(graph, i));
        }
        printf("], \"inputs\": [");
        for (size_t k = 0; k < RANDOM_INPUTS; k++)
            printf("%s%u", k ? ", " : "", (unsigned)made.inputs[k].index);
        printf("], ");
        print_derivatives(&made);
        printf("\"output\": %u}\n", (unsigned)made.output.index);
        well = !gw_error(graph);
        if (!well) (void)fprintf(stderr, "seed %zu: %s\n", (size_t)seed, gw_error(graph));
        gw_graph_free(graph);
    }
    return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
