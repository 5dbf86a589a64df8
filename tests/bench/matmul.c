/* An eager float product on one thread: matmul 64x784x256 multiplies 64×784 by 784×256. */
#include <gradweave.h>

#include "bench.h"

typedef struct {
    gw_node left, product;
    double corner;
} matmul_job;

static gw_node wavy_matrix(gw_graph *graph, size_t rows, size_t cols) {
    double *values = bench_array(rows * cols, sizeof *values);
    for (size_t i = 0; i < rows * cols; i++) values[i] = (double)(i * 37 % 101) / 101 - 0.4;
    const gw_node matrix = gw_matrix(graph, NULL, rows, cols, values);
    free(values);
    return matrix;
}

/* A new value in one element outdates the whole product. */
static void multiply(void *context) {
    matmul_job *job = context;
    job->corner = -job->corner;
    gw_set_at(job->left, 0, job->corner);
    gw_value_at(job->product, 0);
}

int main(int argc, char **argv) {
    size_t dims[3];
    bench_require(argc == 2 && bench_sizes(argv[1], 3, dims) == 3, "usage: matmul 64x784x256");
    const size_t m = dims[0], k = dims[1], n = dims[2];
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT, .threads = 1});
    const gw_node left = wavy_matrix(graph, m, k), right = wavy_matrix(graph, k, n);
    matmul_job job = {left, gw_matmul(left, right), 1};
    multiply(&job);
    bench_require(!gw_error(graph), gw_error(graph));

    for (size_t i = 0; i < m; i++) { /* one element of each row, against a plain loop */
        const size_t j = i * 17 % n;
        double sum = 0;
        for (size_t l = 0; l < k; l++)
            sum += gw_value_at(left, i * k + l) * gw_value_at(right, l * n + j);
        bench_require(fabs(gw_value_at(job.product, i * n + j) - sum) < 1e-6 * (double)k,
                      "the product is wrong");
    }
    bench_work(bench_best(multiply, &job), 2 * (double)(m * k * n));
    gw_graph_free(graph);
    return 0;
}
