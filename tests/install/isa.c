/* Prints the instruction set that the linked library chooses, and whether it makes native code. */
#include <stdio.h>

#include <gradweave.h>

int main(void) {
    gw_graph *graph = gw_graph_new();
    const gw_node x = gw_var(graph, "x", 3), y = gw_square(x);
    gw_program *program = gw_compile(1, &x, 1, &y);
    double value = 3;
    const bool runs = gw_run(program, &value, &value) == GW_OK && value == 9;
    printf("%s%s\n", gw_isa(), gw_program_inspect(program).native ? " native" : "");
    gw_program_free(program);
    gw_graph_free(graph);
    return !runs;
}
