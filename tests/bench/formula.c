/* Parses a formula of a million terms, or formula TERMS, and takes its gradient. */
#include <gradweave.h>

#include "bench.h"

int main(int argc, char **argv) {
    static const char *const kinds[] = {"+2.5*x*y", "-sin(x)", "+(x-y)^2", "+y/3"};
    const double x = 0.5, y = 0.25, slopes[] = {2.5 * y, -cos(x), 2 * (x - y), 0};
    size_t terms = 1000000;
    bench_require(argc == 1 || bench_sizes(argv[1], 1, &terms) == 1, "usage: formula [TERMS]");
    char *text = bench_array(terms + 1, 8), *end = stpcpy(text, "0");
    double slope = 0;
    for (size_t i = 0; i < terms; i++) {
        end = stpcpy(end, kinds[i % 4]);
        slope += slopes[i % 4];
    }

    const double start = bench_now();
    gw_graph *graph = gw_graph_new();
    const gw_node variable = gw_var(graph, "x", x);
    gw_var(graph, "y", y);
    gw_backward(gw_parse(graph, text, NULL));
    bench_require(!gw_error(graph), gw_error(graph));
    bench_require(fabs(gw_grad(variable) - slope) < 1e-9 * (double)terms, "the gradient is wrong");
    gw_graph_free(graph);
    bench_time(bench_now() - start);
    free(text);
    return 0;
}
