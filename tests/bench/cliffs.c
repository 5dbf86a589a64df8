/* Work that must cost the same in each usual spelling, or grow no faster than its size.
 *   cliffs                 lists the names
 *   cliffs NAME [SIZE]     runs one, and prints its time and the peak resident memory
 *   cliffs ops             lists the elementwise ops
 *   cliffs op NAME         runs that op on a float tensor; the time is that of one element
 * Spellings of the same work print the same checks. Work that needs more than MOST_GIGABYTES prints
 * out_of_memory instead of its figures. */
#include <gradweave.h>

#include <sys/resource.h>

#include "scalar_workloads.h"

enum { MOST_GIGABYTES = 3 };

static gw_graph *g;

static void require_no_error(void) {
    if (gw_error_status(g) == GW_ERROR_MEMORY) {
        bench_figure("out_of_memory", 1);
        exit(EXIT_SUCCESS);
    }
    bench_require(!gw_error(g), gw_error(g));
}

static double *numbers(size_t n) { return bench_array(n, sizeof(double)); }

static double *random_numbers(size_t n, uint64_t seed, double low, double high) {
    gw_random random = {seed};
    double *values = numbers(n);
    for (size_t i = 0; i < n; i++) values[i] = gw_random_between(&random, low, high);
    return values;
}

static gw_node randomized(gw_node leaf, uint64_t seed, double low, double high) {
    double *values = random_numbers(gw_size(leaf), seed, low, high);
    gw_set_values(leaf, gw_size(leaf), values);
    free(values);
    return leaf;
}

static gw_node random_variable(gw_shape shape, uint64_t seed) {
    return randomized(gw_tensor(g, NULL, shape, NULL), seed, -0.5, 0.5);
}

static gw_node *random_scalars(size_t n) {
    gw_node *scalars = bench_array(n, sizeof *scalars);
    double *values = random_numbers(n, 1, -0.5, 0.5);
    for (size_t i = 0; i < n; i++) scalars[i] = gw_var(g, NULL, values[i]);
    free(values);
    return scalars;
}

/* Compiled work: the time is that of one gw_run. */

typedef struct {
    gw_program *program;
    double *in, *out;
} program_job;

static void run_program(void *context) {
    const program_job *job = context;
    bench_require(gw_run(job->program, job->in, job->out) == GW_OK, gw_program_error(job->program));
}

/* Compiles, and runs once on the inputs' current values. */
static program_job compiled(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                            const gw_compile_options *options) {
    gw_program *program = gw_compile_with(n_in, in, n_out, out, options);
    require_no_error();
    const gw_program_info info = gw_program_inspect(program);
    program_job job = {program, numbers(info.in_size), numbers(info.out_size)};
    for (size_t i = 0, at = 0; i < n_in; at += gw_size(in[i++]))
        gw_values(in[i], gw_size(in[i]), job.in + at);
    run_program(&job);
    bench_figure("instructions", (double)info.instructions);
    return job;
}

static void check_and_time(program_job job) {
    bench_check_all(gw_program_inspect(job.program).out_size, job.out);
    bench_time(bench_best(run_program, &job));
}

static void product_gradient(gw_shape shape) {
    const gw_node x = random_variable(shape, 1), w = random_variable((gw_shape){2, {256, 256}}, 2);
    const gw_node gradient = gw_derive(gw_sum(gw_square(gw_matmul(x, w))), w);
    check_and_time(compiled(2, (gw_node[]){x, w}, 1, &gradient, NULL));
}

static void stacked_product(size_t n) { product_gradient((gw_shape){3, {n, 4, 256}}); }
static void flat_product(size_t n) { product_gradient((gw_shape){2, {4 * n, 256}}); }

static double square_value(const double *x, void *data) {
    (void)data;
    return x[0] * x[0];
}

static gw_node square_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt,
                                 void *data) {
    (void)y, (void)wrt, (void)data;
    return gw_mul(grad, gw_scale(x[0], 2));
}

/* Rosenbrock's function plus p₀², which `last_term` spells. Its index is an input, and holds 0. */
static void rosenbrock_gradient(size_t n, gw_node (*last_term)(const gw_node *p, gw_node index)) {
    gw_node *p = random_scalars(n + 1), *out = bench_array(n + 1, sizeof *out);
    p[n] = gw_const(g, 0);
    out[0] = gw_add(rosenbrock(p, n), last_term(p, p[n]));
    gw_derive_all(out[0], n, p, out + 1);
    check_and_time(compiled(n + 1, p, n + 1, out, NULL));
}

static gw_node plain_term(const gw_node *p, gw_node index) {
    (void)index;
    return gw_square(p[0]);
}

static gw_node custom_term(const gw_node *p, gw_node index) {
    static const gw_custom_op op = {"my_square", 1, square_value, .derivative = square_derivative};
    (void)index;
    return gw_custom(&op, p);
}

static gw_node gathered_term(const gw_node *p, gw_node index) {
    return gw_square(gw_gather(gw_stack(4, p), index));
}

static void without_rare_op(size_t n) { rosenbrock_gradient(n, plain_term); }
static void with_custom_op(size_t n) { rosenbrock_gradient(n, custom_term); }
static void with_gather(size_t n) { rosenbrock_gradient(n, gathered_term); }

/* The sum over the points of the least squared distance to a centre, and its gradient. */
enum { CENTRES = 1000, AXES = 16 };

static void least_distances(size_t n, gw_node (*squared)(gw_node points, gw_node centres)) {
    const gw_node in[] = {random_variable((gw_shape){2, {n, AXES}}, 1),
                          random_variable((gw_shape){2, {CENTRES, AXES}}, 2)};
    const gw_node loss = gw_neg(gw_sum(gw_max_axis(gw_neg(squared(in[0], in[1])), 1)));
    check_and_time(compiled(2, in, 2, (gw_node[]){loss, gw_derive(loss, in[1])}, NULL));
}

static gw_node squared_differences(gw_node points, gw_node centres) {
    const gw_shape pairs = {3, {gw_shape_of(points).dims[0], CENTRES, AXES}};
    return gw_sum_axis(gw_square(gw_sub(gw_broadcast(gw_expand(points, 1), pairs), centres)), 2);
}

/* |p|² − 2 p·c + |c|² */
static gw_node expanded_squares(gw_node points, gw_node centres) {
    const gw_node products = gw_scale(gw_matmul(points, gw_transpose(centres)), -2);
    return gw_add(gw_add(products, gw_expand(gw_sum_axis(gw_square(points), 1), 1)),
                  gw_sum_axis(gw_square(centres), 1));
}

static void distances(size_t n) { least_distances(n, squared_differences); }
static void distances_by_product(size_t n) { least_distances(n, expanded_squares); }

typedef struct {
    size_t n;
    const double *points, *centres;
    double out[1 + CENTRES * AXES];
} distance_job;

static void distance_loop(void *context) {
    distance_job *job = context;
    memset(job->out, 0, sizeof job->out);
    for (const double *p = job->points; p < job->points + job->n * AXES; p += AXES) {
        double least = INFINITY;
        size_t nearest = 0;
        for (size_t c = 0; c < (size_t)CENTRES * AXES; c += AXES) {
            double sum = 0;
            for (size_t k = 0; k < AXES; k++)
                sum += (p[k] - job->centres[c + k]) * (p[k] - job->centres[c + k]);
            if (sum < least) least = sum, nearest = c;
        }
        job->out[0] += least;
        for (size_t k = 0; k < AXES; k++)
            job->out[1 + nearest + k] += 2 * (job->centres[nearest + k] - p[k]);
    }
}

static void distances_by_hand(size_t n) {
    static distance_job job;
    job.n = n;
    job.points = random_numbers(n * AXES, 1, -0.5, 0.5);
    job.centres = random_numbers((size_t)CENTRES * AXES, 2, -0.5, 0.5);
    bench_time(bench_best(distance_loop, &job));
    bench_check_all(1 + CENTRES * AXES, job.out);
}

/* The minor of the rows from `row` on, and of the columns in the mask. */
static gw_node expand_minor(const gw_node *a, size_t n, size_t row, unsigned columns) { /* NOLINT */
    gw_node sum = {0};
    for (size_t col = 0, terms = 0; col < n; col++) {
        if (!(columns >> col & 1)) continue;
        gw_node term = a[row * n + col];
        if (row + 1 < n) term = gw_mul(term, expand_minor(a, n, row + 1, columns & ~(1U << col)));
        sum = terms == 0 ? term : terms % 2 ? gw_sub(sum, term) : gw_add(sum, term);
        terms++;
    }
    return sum;
}

static void determinant(size_t n) {
    const gw_node *a = random_scalars(n * n), det = expand_minor(a, n, 0, (1U << n) - 1);
    check_and_time(compiled(n * n, a, 1, &det, NULL));
}

/* Its check is the determinant again, which is Σ aᵢⱼ ∂det/∂aᵢⱼ / n. */
static void determinant_gradient(size_t n) {
    gw_node *a = random_scalars(n * n), *gradient = bench_array(n * n, sizeof *gradient);
    gw_derive_all(expand_minor(a, n, 0, (1U << n) - 1), n * n, a, gradient);
    program_job job = compiled(n * n, a, n * n, gradient, NULL);
    double det = 0;
    for (size_t i = 0; i < n * n; i++) det += job.in[i] * job.out[i] / (double)n;
    bench_check_all(1, &det);
    bench_time(bench_best(run_program, &job));
}

/* A step of SGD on 32 of the first 1,000 rows of a table. The check is the tenth step's loss. */
static void embedding(size_t rows) {
    const gw_node table = random_variable((gw_shape){2, {rows, 64}}, 1);
    const gw_node words = gw_batch(g, "words", (gw_shape){1, {32}});
    for (size_t i = 0; i < 32; i++) gw_set_at(words, i, (double)(i * 389 % 1000));
    const gw_node loss = gw_mean(gw_square(gw_shift(gw_gather(table, words), -1)));
    gw_optimizer *sgd =
        gw_optimizer_new(loss, 1, &table, &(gw_optimizer_options){.method = GW_SGD});
    require_no_error();
    program_job job = compiled(1, &words, 1, &loss,
                               &(gw_compile_options){.n_updates = sgd->n_updates, sgd->updates});
    for (int step = 1; step < 10; step++) run_program(&job);
    check_and_time(job);
}

/* Eager work: the time is that of building, computing and reading, on a graph that is reset. */

typedef struct {
    void (*work)(size_t n, double *results);
    size_t n;
    double *results;
} eager_job;

static void run_eagerly(void *context) {
    const eager_job *job = context;
    gw_graph_reset(g);
    job->work(job->n, job->results);
    require_no_error();
}

static void time_eagerly(void (*work)(size_t n, double *results), size_t n, size_t n_results) {
    eager_job job = {work, n, numbers(n_results)};
    bench_time(bench_best(run_eagerly, &job));
    bench_figure("nodes", (double)gw_node_count(g));
    bench_check_all(n_results, job.results);
}

static void read_matrix(gw_node matrix, size_t n, double *results) {
    gw_values(matrix, n * n, results);
}

/* Row i of the results is a product with the i-th unit vector. */
static void row_by_row(gw_node (*product)(gw_node y, gw_node x, gw_node unit), gw_node y, gw_node x,
                       double *results) {
    const size_t n = gw_size(x);
    for (size_t i = 0; i < n; i++) {
        const gw_position mark = gw_mark(g);
        const gw_node unit = gw_const_tensor(g, NULL, gw_shape_of(x), NULL);
        gw_set_at(unit, i, 1);
        gw_values(product(y, x, unit), n, results + i * n);
        gw_rewind(mark);
    }
}

static gw_node unit_times_jacobian(gw_node y, gw_node x, gw_node unit) {
    gw_node row = {0};
    gw_vjp(y, unit, 1, &x, &row);
    return row;
}

static gw_node hessian_times_unit(gw_node y, gw_node x, gw_node unit) {
    gw_node column = {0};
    gw_hvp(y, 1, &x, &unit, &column);
    return column;
}

static gw_node linear_map(gw_node x) {
    return gw_matmul(random_variable((gw_shape){2, {gw_size(x), gw_size(x)}}, 2), x);
}

static void jacobian(size_t n, double *results) {
    const gw_node x = random_variable((gw_shape){1, {n}}, 1);
    read_matrix(gw_jacobian(linear_map(x), 1, &x), n, results);
}

static void jacobian_by_vjp(size_t n, double *results) {
    const gw_node x = random_variable((gw_shape){1, {n}}, 1);
    row_by_row(unit_times_jacobian, linear_map(x), x, results);
}

static gw_node logistic_loss(gw_node w) {
    enum { ROWS = 10000 };
    const gw_node x = gw_const_tensor(g, NULL, (gw_shape){2, {ROWS, gw_size(w)}}, NULL);
    const gw_node t = gw_const_tensor(g, NULL, (gw_shape){1, {ROWS}}, NULL);
    for (size_t i = 0; i < ROWS; i += 3) gw_set_at(t, i, 1);
    return gw_mean(gw_bce_logits(gw_matmul(randomized(x, 2, -1, 1), w), t));
}

static void hessian(size_t n, double *results) {
    const gw_node w = random_variable((gw_shape){1, {n}}, 1);
    read_matrix(gw_hessian(logistic_loss(w), 1, &w), n, results);
}

static void hessian_by_hvp(size_t n, double *results) {
    const gw_node w = random_variable((gw_shape){1, {n}}, 1);
    row_by_row(hessian_times_unit, logistic_loss(w), w, results);
}

static void hessian_through_at(size_t n, double *results) {
    const gw_node x = random_variable((gw_shape){1, {n}}, 1);
    gw_node *p = bench_array(n, sizeof *p);
    for (size_t i = 0; i < n; i++) p[i] = gw_at(x, i);
    read_matrix(gw_hessian(rosenbrock(p, n), 1, &x), n, results);
    free(p);
}

static void hessian_of_scalars(size_t n, double *results) {
    gw_node *p = random_scalars(n);
    read_matrix(gw_hessian(rosenbrock(p, n), n, p), n, results);
    free(p);
}

/* n nodes of h ← tanh(w·h + b), element by element, and the gradient in w. */
enum { FEW = 14 };

static gw_node recurrence(gw_node w, gw_node b, size_t n) {
    gw_node h = b;
    for (size_t i = 0; i < n; i += 3) h = gw_tanh(gw_add(gw_mul(w, h), b));
    return h;
}

static const double few_numbers[FEW + 1] = {0.3,  -0.7, 0.9, 0.2, -0.4, 0.8, -0.1, 0.5,
                                            -0.9, 0.6,  0.1, 0.7, -0.3, 0.4, -0.6};

static void small_tensors(size_t n, double *results) {
    const gw_node w = gw_vector(g, NULL, FEW, few_numbers);
    gw_backward(gw_sum(recurrence(w, gw_vector(g, NULL, FEW, few_numbers + 1), n)));
    gw_grads(w, FEW, results);
}

static void small_tensors_as_scalars(size_t n, double *results) {
    gw_node w[FEW], sum = gw_const(g, 0);
    for (size_t i = 0; i < FEW; i++) {
        w[i] = gw_var(g, NULL, few_numbers[i]);
        sum = gw_add(sum, recurrence(w[i], gw_var(g, NULL, few_numbers[i + 1]), n));
    }
    gw_backward(sum);
    for (size_t i = 0; i < FEW; i++) results[i] = gw_grad(w[i]);
}

static void high_derivative(size_t order, double *result) {
    const gw_node x = gw_var(g, "x", 0.3);
    gw_node y = gw_exp(gw_sin(x));
    for (size_t i = 0; i < order; i++) y = gw_derive(y, x);
    *result = gw_value(y);
}

/* Leibniz's rule on y′ = y cos x */
static void high_derivative_by_hand(size_t order, double *result) {
    const double cosines[] = {cos(0.3), -sin(0.3), -cos(0.3), sin(0.3)};
    double *y = numbers(order + 1);
    y[0] = exp(sin(0.3));
    for (size_t n = 0; n < order; n++) {
        double binomial = 1;
        for (size_t k = 0; k <= n; k++) {
            y[n + 1] += binomial * cosines[k % 4] * y[n - k];
            binomial *= (double)(n - k) / (double)(k + 1);
        }
    }
    *result = y[order];
    free(y);
}

/* The result of these three does not depend on the count of calls. */

static void many_parses(size_t calls, double *result) {
    gw_var(g, "x", 0.3), gw_var(g, "y", 0.7);
    for (size_t i = calls; i > 0; i--) {
        char text[64];
        (void)snprintf(text, sizeof text, "f%zu = sin(%zu * x) + x * y", i, i);
        *result = gw_value(gw_parse(g, text, NULL));
    }
}

static void many_derives(size_t calls, double *result) {
    const gw_node x = gw_var(g, "x", 0.3), y = gw_var(g, "y", 0.7);
    for (size_t i = calls; i > 0; i--)
        *result = gw_value(gw_derive(gw_add(gw_sin(gw_scale(x, (double)i)), gw_mul(x, y)), x));
}

/* Each turn builds its loss anew, and none is dropped. w goes to 2. */
static void never_rewinding(size_t turns, double *result) {
    const gw_node w = gw_var(g, "w", 0);
    for (size_t turn = 0; turn < turns; turn++) {
        const double x = 1 + (double)(turn % 3);
        gw_backward(gw_square(gw_sub(gw_mul(w, gw_const(g, x)), gw_const(g, 2 * x))));
        gw_set(w, gw_value(w) - 0.05 * gw_grad(w));
    }
    *result = gw_value(w);
}

/* Gradient descent on a 2-16-16-1 network of scalars, with four samples. */
enum { WEIGHTS = 337 };

static void train_scalars(size_t steps, double *results, bool by_hand) {
    gw_node *w = random_scalars(WEIGHTS);
    const gw_node loss = mlp(w, 4);
    for (size_t step = 0; step < steps; step++) {
        gw_backward(loss);
        if (by_hand)
            for (size_t i = 0; i < WEIGHTS; i++)
                gw_set(w[i], gw_value(w[i]) - 0.01 * gw_grad(w[i]));
        else
            gw_descend(WEIGHTS, w, 0.01);
    }
    for (size_t i = 0; i < WEIGHTS; i++) results[i] = gw_value(w[i]);
    free(w);
}

static void descent(size_t steps, double *results) { train_scalars(steps, results, false); }
static void descent_by_hand(size_t steps, double *results) { train_scalars(steps, results, true); }

/* One elementwise op */

enum { ELEMENTS = 8192 };

typedef struct {
    gw_node first, result;
    double corner[2];
    size_t calls;
} op_job;

/* A new value in one element outdates the whole result. */
static void recompute(void *context) {
    op_job *job = context;
    gw_set_at(job->first, 0, job->corner[job->calls++ % 2]);
    gw_value_at(job->result, 0);
}

static op_job op_on(gw_type type, gw_op_info op, const double range[2]) {
    g = gw_graph_new_with(&(gw_graph_options){.type = type});
    const bool has_order = !strcmp(op.name, "polygamma") || !strcmp(op.name, "inverse_mills");
    gw_node operands[3] = {{0}, gw_number(g, has_order ? 0 : 1.7)};
    for (size_t k = 0; k < op.operands; k++) {
        operands[k] = gw_vector(g, NULL, ELEMENTS, NULL);
        double *values = random_numbers(ELEMENTS, k + 1, range[0], range[1]);
        for (size_t i = 0; i < ELEMENTS; i++) gw_set_at(operands[k], i, (float)values[i]);
        free(values);
    }
    const gw_node result = gw_apply(op.name, op.operands + op.has_constant, operands);
    require_no_error();
    return (op_job){operands[0], result, {range[0], range[1]}, 0};
}

/* The operands fill the first of some ranges on which the op is finite. */
static void time_op(const char *name) {
    static const double ranges[][2] = {{-4, 4}, {0.1, 4}, {-0.95, 0.95}, {1.05, 4}};
    gw_op_info op = gw_op_at(0);
    for (size_t i = 1; strcmp(op.name, name) != 0; i++)
        bench_require((op = gw_op_at(i)).name != NULL, "there is no such op");
    size_t range = 0;
    op_job exact;
    while (exact = op_on(GW_DOUBLE, op, ranges[range]), !isfinite(gw_value(gw_sum(exact.result))))
        bench_require(++range < sizeof ranges / sizeof *ranges, "no range suits the op");
    op_job job = op_on(GW_FLOAT, op, ranges[range]);
    for (size_t i = 0; i < ELEMENTS; i++) {
        const double expected = gw_value_at(exact.result, i);
        bench_require(fabs(gw_value_at(job.result, i) - expected) < 1e-5 * (1 + fabs(expected)),
                      "float and double differ");
    }
    bench_time(bench_best(recompute, &job) / ELEMENTS);
}

/* Compiled work has `run`. Eager work has `work`, and `results` numbers, or size² if that is 0. */
static const struct {
    const char *name;
    size_t size;
    void (*run)(size_t size);
    void (*work)(size_t size, double *results);
    size_t results;
} cliffs[] = {
    {"stacked_product", 1000, .run = stacked_product},
    {"flat_product", 1000, .run = flat_product},
    {"with_custom_op", 1000, .run = with_custom_op},
    {"with_gather", 1000, .run = with_gather},
    {"without_rare_op", 1000, .run = without_rare_op},
    {"distances", 10000, .run = distances},
    {"distances_by_product", 10000, .run = distances_by_product},
    {"distances_by_hand", 10000, .run = distances_by_hand},
    {"determinant_gradient", 9, .run = determinant_gradient},
    {"determinant", 9, .run = determinant},
    {"embedding", 100000, .run = embedding},
    {"jacobian", 1000, .work = jacobian},
    {"jacobian_by_vjp", 1000, .work = jacobian_by_vjp},
    {"hessian", 50, .work = hessian},
    {"hessian_by_hvp", 50, .work = hessian_by_hvp},
    {"hessian_through_at", 200, .work = hessian_through_at},
    {"hessian_of_scalars", 200, .work = hessian_of_scalars},
    {"small_tensors", 300, .work = small_tensors, FEW},
    {"small_tensors_as_scalars", 300, .work = small_tensors_as_scalars, FEW},
    {"high_derivative", 15, .work = high_derivative, 1},
    {"high_derivative_by_hand", 15, .work = high_derivative_by_hand, 1},
    {"many_parses", 10000, .work = many_parses, 1},
    {"many_derives", 10000, .work = many_derives, 1},
    {"never_rewinding", 10000, .work = never_rewinding, 1},
    {"descent_by_hand", 100, .work = descent_by_hand, WEIGHTS},
    {"descent", 100, .work = descent, WEIGHTS},
};
enum { CLIFFS = sizeof cliffs / sizeof *cliffs };

static void run_cliff(const char *name, const char *size_text) {
    size_t at = 0;
    while (strcmp(cliffs[at].name, name) != 0)
        bench_require(++at < CLIFFS, "there is no such name");
    size_t size = cliffs[at].size;
    bench_require(!size_text || bench_sizes(size_text, 1, &size) == 1, "the size is no number");
    const rlim_t most = (rlim_t)MOST_GIGABYTES << 30;
    bench_require(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0, "cannot limit memory");
    g = gw_graph_new();
    if (cliffs[at].run)
        cliffs[at].run(size);
    else
        time_eagerly(cliffs[at].work, size, cliffs[at].results ? cliffs[at].results : size * size);
    bench_figure("megabytes", 1e-6 * bench_peak_bytes());
}

int main(int argc, char **argv) {
    if (argc == 1)
        for (size_t i = 0; i < CLIFFS; i++) puts(cliffs[i].name);
    else if (strcmp(argv[1], "ops") == 0)
        for (size_t i = 0; gw_op_at(i).name; i++) puts(gw_op_at(i).name);
    else if (strcmp(argv[1], "op") == 0 && argc == 3)
        time_op(argv[2]);
    else
        run_cliff(argv[1], argv[2]);
    return 0;
}
