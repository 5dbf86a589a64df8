/* Builds, differentiates and frees a chain of scalar nodes: ten million, or chain NODES. */
#include <gradweave.h>

#include "bench.h"

int main(int argc, char **argv) {
    size_t nodes = 10000000;
    bench_require(argc == 1 || bench_sizes(argv[1], 1, &nodes) == 1, "usage: chain [NODES]");
    const double start = bench_now();
    gw_graph *graph = gw_graph_new();
    const gw_node x = gw_var(graph, NULL, 0.5);
    gw_node y = x;
    for (size_t i = 1; i < nodes; i++) y = gw_add(y, x);
    gw_backward(y);
    bench_require(!gw_error(graph), gw_error(graph));
    bench_require(gw_grad(x) == (double)nodes, "the gradient is wrong");
    gw_graph_free(graph);
    bench_time(bench_now() - start);
    bench_figure("bytes_a_node", bench_peak_bytes() / (double)nodes);
    return 0;
}
