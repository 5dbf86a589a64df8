/* Refuses allocation N, for every N, during each job. The job must report it, leak nothing and
 * change nothing, and then succeed on the same graph with the result of an undisturbed run. */
#include <stdlib.h>
#include <unistd.h>

#include "support.h"

/* A small network that mixes scalars, tensors, scopes and a custom op. */
typedef struct {
    ledger book;
    gw_graph *graph;
    gw_node x, w, gain, outputs, loss;
    bool has_built; /* a job's call succeeded, so its nodes stay even if reading them fails */
} network;

/* A job returns a number that depends on all its work, or NaN once a call has failed. */
typedef struct {
    const char *name;
    double (*run)(network *net);
    bool is_one_call; /* so that a failure must leave no node behind */
} job;

static const double weights[] = {0.5, -0.3, 0.8, 0.1, 0.4, -0.7};
static const double inputs[] = {1, 2, -1, 0.5, -2, 0.25}, targets[] = {1, 0, 0, 1};

#define FOLDER_PATTERN "/tmp/gradweave-XXXXXX"
static char folder[sizeof FOLDER_PATTERN];

static double cube(const double *x, void *data) {
    (void)data;
    return x[0] * x[0] * x[0];
}

static gw_node cube_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt, void *data) {
    (void)y, (void)data;
    return gw_mul(grad, gw_scale(gw_square(x[wrt]), 3));
}

static const gw_custom_op cube_op = {"cube", 1, .scalar = cube, .derivative = cube_derivative};

static void add_network(network *net) {
    gw_graph *graph = net->graph;
    net->x = gw_const_tensor(graph, "x", (gw_shape){2, {2, 3}}, inputs);
    net->w = gw_matrix(graph, "w", 3, 2, weights);
    net->gain = gw_var(graph, "gain", 0.7);
    gw_scope_begin(graph, "layer");
    const gw_node hidden = gw_tanh(gw_matmul(net->x, net->w));
    net->outputs = gw_name(gw_mul(hidden, gw_custom(&cube_op, &net->gain)), "outputs");
    gw_scope_end(graph);
    const gw_node wanted = gw_const_tensor(graph, "t", (gw_shape){2, {2, 2}}, targets);
    const gw_node picked = gw_gather(gw_transpose(net->w), gw_at(wanted, 0));
    const gw_node row = gw_slice(gw_max_axis(picked, 0), 0, 1, 3);
    const gw_node pair = gw_stack(2, (gw_node[]){net->gain, gw_at(row, 1)});
    const gw_node penalty = gw_norm(gw_concat(2, (gw_node[]){row, gw_softmax(pair)}, 0));
    net->loss = gw_add(gw_cross_entropy(net->outputs, wanted), penalty);
}

static double total(network *net, gw_node node) {
    net->has_built = gw_size(node) > 0;
    double sum = net->has_built ? 0 : NAN;
    for (size_t i = 0; i < gw_size(node); i++) sum += gw_value_at(node, i) * (double)(i + 1);
    return sum;
}

static double build(network *net) {
    network second = {.graph = net->graph};
    const gw_position mark = gw_mark(net->graph);
    add_network(&second);
    const double loss = gw_error(net->graph) ? NAN : gw_value(second.loss);
    return gw_rewind(mark) == GW_OK ? loss : NAN;
}

static double softmax(network *net) { return total(net, gw_softmax(net->outputs)); }

static double backward(network *net) {
    if (gw_backward(net->loss) != GW_OK) return NAN;
    return gw_grad(net->gain) + gw_grad_at(net->w, 3) + gw_edge_of(net->outputs, 0).flow;
}

static double list_variables(network *net) {
    gw_node found[2];
    return gw_variables(net->loss, 2, found) == 2 ? total(net, found[0]) + total(net, found[1])
                                                  : NAN;
}

static double derive(network *net) { return total(net, gw_derive(net->loss, net->w)); }
static double jvp(network *net) { return total(net, gw_jvp(net->outputs, 1, &net->w, &net->w)); }
static double hessian(network *net) { return total(net, gw_hessian(net->loss, 1, &net->gain)); }

static double jacobian(network *net) {
    return total(net, gw_jacobian(net->outputs, 2, (gw_node[]){net->w, net->gain}));
}

/* An arrowhead, which takes passes from both sides. */
static gw_node arrowhead(network *net, gw_node *u) {
    *u = gw_exp(gw_broadcast(net->gain, (gw_shape){1, {20}}));
    const gw_node picks = gw_const_tensor(net->graph, NULL, (gw_shape){1, {4}}, targets);
    const gw_node rows[] = {gw_mul(*u, gw_at(*u, 0)), gw_expand(gw_norm(*u), 0),
                            gw_gather(*u, picks)};
    return gw_concat(3, rows, 0);
}

static double total_of_sparse(network *net, gw_sparse *matrix) {
    const double sum = matrix ? total(net, matrix->values) : NAN;
    gw_sparse_free(matrix);
    return sum;
}

static double sparse_jacobian(network *net) {
    gw_node u, y = arrowhead(net, &u);
    return total_of_sparse(net, gw_sparse_jacobian(y, 1, &u));
}

static double sparse_hessian(network *net) {
    return total_of_sparse(net, gw_sparse_hessian(net->loss, 1, &net->w));
}

static double coloured_jacobian(network *net) {
    const gw_node u = gw_broadcast(net->gain, (gw_shape){1, {20}});
    return total(net, gw_jacobian(gw_sin(u), 1, &u));
}

static double root(network *net) {
    const gw_node x = gw_vector(net->graph, NULL, 2, NULL);
    const gw_node f = gw_sub(gw_cumsum(x, 0), net->gain);
    return total(net, gw_jvp(gw_root(f, x, x, NULL), 1, &net->gain, &net->gain));
}

static double hvp(network *net) {
    gw_node product;
    return gw_hvp(net->loss, 1, &net->w, &net->w, &product) == GW_OK ? total(net, product) : NAN;
}

/* Large enough to start the threads. */
static double multiply_large(network *net) {
    const gw_node square = gw_broadcast(net->gain, (gw_shape){2, {200, 200}});
    return total(net, gw_mean(gw_matmul(square, square)));
}

/* Passes a program's failure on to the graph, where the other jobs leave theirs. */
static double run_and_free(network *net, gw_program *program) {
    double loss = NAN;
    const gw_status status = program ? gw_run(program, inputs, &loss) : GW_ERROR_MEMORY;
    if (status != GW_OK) gw_fail(net->graph, status, "%s", gw_program_error(program));
    gw_program_free(program);
    return loss;
}

static gw_program *compile_loss(network *net, unsigned without) {
    const gw_compile_options options = {1, &(gw_update){net->gain, net->loss}, .without = without};
    gw_program *program = gw_compile_with(1, &net->x, 1, &net->loss, &options);
    ck_assert(program || gw_error(net->graph));
    return program;
}

static double compile(network *net) { return run_and_free(net, compile_loss(net, 0)); }

static double compile_tensors(network *net) {
    return run_and_free(net, compile_loss(net, GW_PASS_UNROLL));
}

static double clone_program(network *net) {
    gw_program *original = compile_loss(net, 0), *copy = gw_program_clone(original);
    gw_program_free(original);
    return run_and_free(net, copy);
}

static double write_program(network *net) {
    gw_program *program = compile_loss(net, 0);
    FILE *stream = tmpfile();
    gw_status status = gw_program_print(program, stream);
    if (status == GW_OK) status = gw_program_write_c(program, "step", stream);
    if (status != GW_OK) gw_fail(net->graph, status, "%s", gw_program_error(program));
    const double length = status == GW_OK ? (double)ftell(stream) : NAN;
    fclose(stream);
    gw_program_free(program);
    return length;
}

static double train(network *net) {
    const gw_position mark = gw_mark(net->graph);
    const gw_rows rows = {.count = 2, .doubles = {inputs, targets}};
    gw_mlp *mlp = gw_mlp_new(net->graph, 3, (size_t[]){3, 2, 2}, NULL);
    double outputs[2] = {NAN, NAN};
    if (gw_mlp_train(mlp, &rows, &(gw_train_options){.epochs = 2}, NULL) == GW_OK)
        gw_mlp_predict(mlp, 1, inputs, outputs);
    gw_mlp_free(mlp);
    return gw_rewind(mark) == GW_OK ? outputs[0] : NAN;
}

static const char *in_folder(const char *name) {
    static char path[sizeof folder + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static double draw(network *net) {
    if (gw_backward(net->loss) != GW_OK || gw_draw(net->loss, in_folder("net.dot"), NULL) != GW_OK)
        return NAN;
    ck_assert_int_eq(remove(in_folder("net.dot")), 0);
    const size_t length = gw_draw_to_string(net->loss, NULL, 0, NULL);
    return length ? (double)length : NAN;
}

/* A failed save leaves no file, and a failed load sets nothing. */
static double save_and_load(network *net) {
    const char *path = in_folder("net.safetensors");
    if (gw_save(net->graph, path) != GW_OK) return NAN;
    const double gain = gw_value(net->gain);
    gw_set(net->gain, 5);
    const gw_status status = gw_load(net->graph, path);
    ck_assert_int_eq(remove(path), 0);
    if (status == GW_OK) return gw_value(net->loss);
    ck_assert_double_eq(gw_value(net->gain), 5);
    gw_set(net->gain, gain);
    return NAN;
}

static const job jobs[] = {
    {"build", build, false},
    {"softmax", softmax, true},
    {"backward", backward, true},
    {"variables", list_variables, true},
    {"derive", derive, true},
    {"jvp", jvp, true},
    {"hvp", hvp, true},
    {"jacobian", jacobian, true},
    {"hessian", hessian, true},
    {"sparse jacobian", sparse_jacobian, false},
    {"sparse hessian", sparse_hessian, true},
    {"coloured jacobian", coloured_jacobian, false},
    {"root", root, false},
    {"large product", multiply_large, false},
    {"compile", compile, true},
    {"compile tensors", compile_tensors, true},
    {"clone", clone_program, true},
    {"write C", write_program, true},
    {"train", train, false},
    {"draw", draw, true},
    {"save and load", save_and_load, true},
};
/* The first few are quick enough to repeat for every node that they build. */
enum { SMALL_JOBS = 6, JOB_COUNT = sizeof jobs / sizeof *jobs };

static void open_network(network *net, gw_type type, size_t filler) {
    *net = (network){0};
    const gw_graph_options options = {type, ledger_allocator(&net->book), .threads = 2};
    net->graph = gw_graph_new_with(&options);
    add_network(net);
    while (filler--) gw_const(net->graph, 0);
    ASSERT_NO_ERROR(net->graph);
}

static void close_network(network *net, const char *name, size_t n) {
    gw_graph_free(net->graph);
    ck_assert_msg(net->book.blocks == 0, "%s leaks when request %zu is refused", name, n);
}

/* Returns whether the job made an nth request. */
static bool refuse_request(const job *task, gw_type type, size_t filler, size_t n, double wanted) {
    network net;
    open_network(&net, type, filler);
    const size_t nodes = gw_node_count(net.graph);
    const double loss = gw_value(net.loss);
    net.book.fail_at = net.book.requests + n;
    double result = task->run(&net);
    const bool reached = net.book.requests >= net.book.fail_at;
    net.book.fail_at = 0;

    /* A job may do without memory that would only have made it faster. */
    if (isnan(result) || gw_error(net.graph)) {
        ck_assert_msg(reached && gw_error_status(net.graph) == GW_ERROR_MEMORY,
                      "%s, request %zu: %s", task->name, n, gw_error(net.graph));
        ck_assert_msg(!task->is_one_call || net.has_built || gw_node_count(net.graph) == nodes,
                      "%s leaves nodes when request %zu is refused", task->name, n);
        gw_error_clear(net.graph);
        ck_assert_double_eq(gw_value(net.loss), loss);
        result = task->run(&net);
    }
    ck_assert_msg(is_close(result, wanted, 1e-6, 0), "%s gives %g, not %g, after request %zu: %s",
                  task->name, result, wanted, n, gw_error(net.graph));
    close_network(&net, task->name, n);
    return reached;
}

/* Returns the number of requests that the job makes. */
static size_t refuse_each_request(const job *task, gw_type type, size_t filler) {
    network net;
    open_network(&net, type, filler);
    const double wanted = task->run(&net);
    ck_assert_msg(isfinite(wanted), "%s: %s", task->name, gw_error(net.graph));
    close_network(&net, task->name, 0);
    size_t n = 0;
    while (refuse_request(task, type, filler, n + 1, wanted)) n++;
    return n;
}

/* The filler after which the next node makes the store grow. */
static size_t filler_to_capacity(void) {
    network net;
    open_network(&net, GW_DOUBLE, 0);
    size_t filler = 0;
    for (const size_t requests = net.book.requests; net.book.requests == requests; filler++)
        gw_const(net.graph, 0);
    close_network(&net, "filling", 0);
    return filler - 1;
}

START_TEST(each_request_of_a_job_may_be_refused) {
    memcpy(folder, FOLDER_PATTERN, sizeof folder);
    ck_assert_ptr_nonnull(mkdtemp(folder));
    const size_t filler = filler_to_capacity();
    const gw_type type = _i % 2 ? GW_FLOAT : GW_DOUBLE;
    ck_assert_uint_gt(refuse_each_request(&jobs[_i / 2], type, filler), 0);
    ck_assert_msg(rmdir(folder) == 0, "%s left a file in %s", jobs[_i / 2].name, folder);
}
END_TEST

/* The store grows rarely, so this moves the growth to each node that a job builds. */
START_TEST(the_store_may_fail_to_grow_at_any_node) {
    const size_t filler = filler_to_capacity();
    for (size_t room = 1; room <= filler && room <= 80; room++)
        refuse_each_request(&jobs[_i], GW_DOUBLE, filler - room);
}
END_TEST

START_TEST(a_new_graph_may_be_refused) {
    for (size_t n = 1;; n++) {
        network net = {.book.fail_at = n};
        net.graph =
            gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&net.book)});
        add_network(&net);
        const bool reached = net.book.requests >= n;
        ck_assert_int_eq(gw_backward(net.loss) != GW_OK, gw_error(net.graph) != NULL);
        if (!reached && net.book.requests < n) ASSERT_NO_ERROR(net.graph);
        close_network(&net, "a new graph", n);
        if (!reached) break;
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_new_graph_may_be_refused);
    tcase_add_loop_test(tests, each_request_of_a_job_may_be_refused, 0, 2 * JOB_COUNT);
    tcase_add_loop_test(tests, the_store_may_fail_to_grow_at_any_node, 0, SMALL_JOBS);
}
