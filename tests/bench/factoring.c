/* A value and its gradient through linear algebra, as one program. factoring_jax.py is its twin.
 *   factoring solve|cholesky|logdet N [float]     a weighted sum of the result, by the operands
 *   factoring gp_solve|gp_cholesky N [float]      a Gaussian process's likelihood, in two spellings
 */
#include <gradweave.h>

#include "bench.h"

/* Between −½ and ½, and exactly the same in any language. */
static double scattered(size_t i, size_t salt) {
    return (double)((i * i % 65521 * 40503 + i * 7919 + salt * 104729) % 65521) / 65521 - 0.5;
}

static gw_node scattered_leaf(gw_graph *graph, gw_shape shape, size_t salt) {
    const gw_node leaf = gw_tensor(graph, NULL, shape, NULL);
    for (size_t i = 0; i < gw_size(leaf); i++) gw_set_at(leaf, i, scattered(i, salt));
    return leaf;
}

/* Well conditioned. The general one has its large elements off the diagonal, so it needs pivots. */
static gw_node matrix_leaf(gw_graph *graph, size_t n, bool definite) {
    const gw_node leaf = gw_matrix(graph, NULL, n, n, NULL);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            gw_set_at(leaf, i * n + j,
                      scattered(definite && j > i ? j * n + i : i * n + j, 1) +
                          (j == (definite ? i : n - 1 - i) ? 2 * sqrt((double)n) : 0));
    return leaf;
}

/* Less its constant and negated. The logarithms of height, length and noise are in `logs`. */
static gw_node likelihood(gw_node logs, size_t n, bool by_cholesky) {
    const gw_shape points = {1, {n}};
    const gw_node x = gw_scale(scattered_leaf(logs.graph, points, 2), 10),
                  y = gw_add(gw_sin(x), scattered_leaf(logs.graph, points, 3)), p = gw_exp(logs),
                  apart = gw_sub(gw_broadcast(gw_expand(x, 1), (gw_shape){2, {n, n}}), x),
                  near = gw_exp(gw_scale(gw_square(gw_div(apart, gw_at(p, 1))), -0.5)),
                  K = gw_add(gw_mul(gw_at(p, 0), near),
                             gw_mul(gw_at(p, 2), gw_identity(logs.graph, n)));
    if (!by_cholesky) return gw_scale(gw_add(gw_dot(y, gw_solve(K, y)), gw_logdet(K)), 0.5);
    const gw_node L = gw_cholesky(K), z = gw_solve(L, y);
    return gw_add(gw_scale(gw_dot(z, z), 0.5), gw_sum(gw_log(gw_diag(L))));
}

static gw_node loss_of(gw_graph *graph, const char *kind, size_t n, gw_node in[2]) {
    if (strncmp(kind, "gp_", 3) == 0) {
        in[0] = gw_vector(graph, NULL, 3, (double[]){0.1, -0.2, -2});
        return likelihood(in[0], n, strcmp(kind, "gp_cholesky") == 0);
    }
    const bool is_cholesky = strcmp(kind, "cholesky") == 0;
    in[0] = matrix_leaf(graph, n, is_cholesky);
    if (strcmp(kind, "logdet") == 0) return gw_logdet(in[0]);
    bench_require(is_cholesky || strcmp(kind, "solve") == 0, "no such kind");
    if (!is_cholesky) in[1] = scattered_leaf(graph, (gw_shape){1, {n}}, 2);
    const gw_node y = is_cholesky ? gw_cholesky(in[0]) : gw_solve(in[0], in[1]);
    return gw_sum(gw_mul(y, scattered_leaf(graph, gw_shape_of(y), 3)));
}

typedef struct {
    gw_program *program;
    bool is_float;
    const double *in[2];
    double *out[3];
    const float *float_in[2];
    float *float_out[3];
} job;

static void run(void *context) {
    const job *j = context;
    const gw_status status = j->is_float
                                 ? gw_run_rows_float(j->program, 1, j->float_in, j->float_out)
                                 : gw_run_rows(j->program, 1, j->in, j->out);
    bench_require(status == GW_OK, gw_program_error(j->program));
}

int main(int argc, char **argv) {
    size_t n;
    bench_require(argc > 2 && bench_sizes(argv[2], 1, &n), "usage: factoring KIND N [float]");
    job j = {.is_float = bench_asked(argv, "float")};
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.type = j.is_float ? GW_FLOAT : 0});
    gw_node in[2] = {{0}}, out[3] = {loss_of(graph, argv[1], n, in)};
    const size_t n_in = in[1].graph ? 2 : 1;
    gw_derive_all(out[0], n_in, in, out + 1);
    j.program = gw_compile(n_in, in, n_in + 1, out);
    bench_require(j.program != NULL, gw_error(graph));
    if (bench_asked(argv, "list")) gw_program_print(j.program, stderr);
    for (size_t k = 0; k <= n_in; k++) {
        const size_t size = gw_size(out[k]);
        j.out[k] = bench_array(size, sizeof(double));
        j.float_out[k] = j.is_float ? bench_array(size, sizeof(float)) : NULL;
        if (k == 0) continue;
        if (j.is_float) {
            float *values = bench_array(size, sizeof *values);
            gw_values_float(in[k - 1], size, values), j.float_in[k - 1] = values;
        } else {
            double *values = bench_array(size, sizeof *values);
            gw_values(in[k - 1], size, values), j.in[k - 1] = values;
        }
    }
    run(&j);
    bench_time(bench_best(run, &j));
    bench_figure("megabytes", 1e-6 * bench_peak_bytes());
    for (size_t k = 0; k <= n_in; k++) {
        const size_t size = gw_size(out[k]);
        double sum = 0;
        for (size_t i = 0; i < size; i++)
            sum += fabs(j.is_float ? j.float_out[k][i] : j.out[k][i]) * (2 + sin((double)i));
        bench_check(sum);
    }
}
