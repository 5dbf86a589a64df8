#include "solve/problem.h"

#include <float.h>
#include <string.h>

#include <gradweave/diff.h>
#include <gradweave/inspect.h>

#include "base/memory.h"

/* A block's rows should still be in the cache when the solver reads them. */
enum { BLOCK_STEPS = 1024, BLOCK_SLOPES = 32768 };

static bool refuse_problem(gw_problem *problem, gw_status status, const char *cause) {
    gw_fail(problem->graph, status, "%s: %s", problem->caller, cause);
    return false;
}

void *gw_problem_allocate(gw_problem *problem, size_t count, size_t width) {
    void *block = gw_allocate_zeros(&problem->allocator, count, width);
    if (!block) refuse_problem(problem, GW_ERROR_MEMORY, "out of memory");
    return block;
}

static bool is_input_of_problem(const gw_solver_options *options, gw_node leaf) {
    for (size_t i = 0; i < options->n_inputs; i++)
        if (gw_same(options->inputs[i], leaf)) return true;
    return false;
}

static bool list_leaves_of_problem(gw_problem *problem, gw_node node) {
    const gw_solver_options *options = &problem->options;
    if (options->n_variables && !options->variables)
        return refuse_problem(problem, GW_ERROR_ARGUMENT, "the variables are NULL");
    if (options->n_inputs && !(options->inputs && options->data && options->rows))
        return refuse_problem(problem, GW_ERROR_ARGUMENT, "inputs need leaves, data and rows");
    const size_t most = options->n_variables ? options->n_variables : gw_variables(node, 0, NULL);
    gw_node *leaves = gw_problem_allocate(problem, most + options->n_inputs, sizeof *leaves);
    if (!leaves) return false;
    problem->leaves = leaves;
    if (!options->n_variables) gw_variables(node, most, leaves);
    for (size_t i = 0; i < most; i++) {
        const gw_node leaf = options->n_variables ? options->variables[i] : leaves[i];
        if (leaf.graph != node.graph || gw_inspect(leaf).kind != GW_NODE_VARIABLE)
            return refuse_problem(problem, GW_ERROR_ARGUMENT,
                                  "the unknowns must be variables of the node's graph");
        if (is_input_of_problem(options, leaf)) continue;
        leaves[problem->n_variables++] = leaf;
        problem->n += gw_size(leaf);
    }
    for (size_t i = 0; i < options->n_inputs; i++) {
        const gw_node input = leaves[problem->n_variables + i] = options->inputs[i];
        if (!options->data[i] || input.graph != node.graph)
            return refuse_problem(problem, GW_ERROR_ARGUMENT,
                                  "each input must be of the node's graph, and have data");
        const size_t batch = gw_inspect(input).is_batch ? gw_shape_of(input).dims[0] : 1;
        if (i > 0 && batch != problem->batch)
            return refuse_problem(problem, GW_ERROR_SHAPE, "the inputs differ in their batch");
        problem->batch = batch;
    }
    return problem->n || refuse_problem(problem, GW_ERROR_ARGUMENT, "there is no variable to move");
}

static bool read_start_and_bounds(gw_problem *problem) {
    const gw_solver_options *options = &problem->options;
    const size_t n = problem->n;
    problem->start = gw_problem_allocate(problem, n, 3 * sizeof(double));
    if (!problem->start) return false;
    problem->lower = problem->start + n;
    problem->upper = problem->lower + n;
    for (size_t i = 0, at = 0; i < problem->n_variables; at += gw_size(problem->leaves[i++]))
        gw_values(problem->leaves[i], gw_size(problem->leaves[i]), problem->start + at);
    for (size_t j = 0; j < n; j++) {
        const double lower = problem->lower[j] = options->lower ? options->lower[j] : -INFINITY;
        const double upper = problem->upper[j] = options->upper ? options->upper[j] : INFINITY;
        if (!(lower <= upper && lower < INFINITY && upper > -INFINITY))
            return refuse_problem(problem, GW_ERROR_ARGUMENT,
                                  "no number lies between a lower bound and its upper bound");
        problem->start[j] =
            lower == upper ? lower : gw_problem_clamp(problem, j, problem->start[j]);
    }
    return true;
}

static void find_inputs_of_slopes(gw_problem *problem, const gw_node *slopes) {
    const gw_solver_options *options = &problem->options;
    bool *marks = gw_problem_allocate(problem, gw_node_count(problem->graph), sizeof *marks);
    problem->shapes_slopes = gw_problem_allocate(problem, options->n_inputs, sizeof(bool));
    if (!gw_error(problem->graph) && gw_mark_ancestors(problem->n_parts, slopes, marks) == GW_OK)
        for (size_t i = 0; i < options->n_inputs; i++)
            problem->shapes_slopes[i] = marks[options->inputs[i].index];
    gw_release(&problem->allocator, marks);
}

/* The gradient of one value stays a node for each variable, so that scalars run in vector lanes. */
static bool compile_problem(gw_problem *problem, gw_node node) {
    problem->n_parts = problem->size == 1 ? problem->n_variables : 1;
    gw_node *outputs = gw_problem_allocate(problem, 1 + problem->n_parts, sizeof *outputs);
    if (!outputs) return false;
    const gw_position mark = gw_mark(problem->graph);
    outputs[0] = node;
    if (problem->size == 1)
        gw_derive_all(node, problem->n_variables, problem->leaves, outputs + 1);
    else
        outputs[1] = gw_jacobian(node, problem->n_variables, problem->leaves);
    problem->program = gw_compile(problem->n_variables + problem->options.n_inputs, problem->leaves,
                                  1 + problem->n_parts, outputs);
    if (problem->options.search) find_inputs_of_slopes(problem, outputs + 1);
    gw_rewind(mark);
    gw_release(&problem->allocator, outputs);
    return !gw_error(problem->graph);
}

static bool lay_out_block(gw_problem *problem) {
    const size_t n = problem->n, fitting = gw_larger(BLOCK_SLOPES / n / problem->size, 1);
    const size_t steps = gw_smaller(gw_smaller(fitting, BLOCK_STEPS), problem->options.rows);
    problem->block = problem->batch > 1 ? 1 : steps;
    const size_t height = problem->block * problem->size;
    problem->in = (const double **)gw_problem_allocate(
        problem, problem->n_variables + problem->options.n_inputs, sizeof(double *));
    problem->out = (double **)gw_problem_allocate(problem, 1 + problem->n_parts, sizeof(double *));
    problem->parts = gw_problem_allocate(problem, problem->n_parts, sizeof *problem->parts);
    problem->copies = gw_problem_allocate(problem, n, problem->block * sizeof(double));
    problem->values = gw_problem_allocate(problem, n + 1, height * sizeof(double));
    if (gw_error(problem->graph)) return false;
    problem->out[0] = problem->values;
    for (size_t i = 0, column = 1; i < problem->n_parts; i++) {
        const size_t width = problem->size == 1 ? gw_size(problem->leaves[i]) : n;
        problem->out[1 + i] = problem->values + column * height;
        problem->parts[i] = (gw_jacobian_part){problem->out[1 + i], width};
        column += width;
    }
    return true;
}

bool gw_problem_open(gw_problem *problem, const char *caller, gw_node node,
                     const gw_solver_options *options) {
    *problem = (gw_problem){.caller = caller,
                            .graph = node.graph,
                            .report = {.value = NAN, .deviation = NAN},
                            .batch = 1};
    if (gw_validate(node, caller) != GW_OK || gw_error(node.graph)) return false;
    if (options) problem->options = *options;
    if (!(problem->options.tolerance >= 0 && problem->options.tolerance < 1))
        return refuse_problem(problem, GW_ERROR_ARGUMENT,
                              "the tolerance must be from 0 to below 1");
    problem->allocator = gw_graph_options_of(node.graph).allocator;
    problem->epsilon = gw_graph_options_of(node.graph).type == GW_FLOAT ? FLT_EPSILON : DBL_EPSILON;
    if (problem->options.tolerance == 0) problem->options.tolerance = pow(problem->epsilon, 0.6);
    if (problem->options.n_inputs == 0) problem->options.rows = 1;
    problem->size = gw_size(node);
    if (problem->size == 0) return refuse_problem(problem, GW_ERROR_SHAPE, "the node is empty");
    return list_leaves_of_problem(problem, node) && read_start_and_bounds(problem) &&
           compile_problem(problem, node) && lay_out_block(problem);
}

static void copy_point_for_block(gw_problem *problem, const double *x) {
    double *to = problem->copies;
    const size_t steps = gw_smaller(problem->block, problem->options.rows);
    for (size_t i = 0; i < problem->n_variables; i++) {
        const size_t size = gw_size(problem->leaves[i]);
        memcpy(to, x, size * sizeof *to);
        for (size_t done = size; done < steps * size; done *= 2)
            memcpy(to + done, to, gw_smaller(done, steps * size - done) * sizeof *to);
        problem->in[i] = to;
        to += steps * size;
        x += size;
    }
}

size_t gw_problem_run(gw_problem *problem, const double *x, size_t first) {
    const gw_solver_options *options = &problem->options;
    problem->report.evaluations += first == 0;
    if (options->n_inputs == 0) return gw_run(problem->program, x, problem->values) == GW_OK;
    if (first == 0) copy_point_for_block(problem, x);
    for (size_t i = 0; i < options->n_inputs; i++)
        problem->in[problem->n_variables + i] =
            options->data[i] + first * (gw_size(options->inputs[i]) / problem->batch);
    const size_t rows = gw_smaller(problem->block * problem->batch, options->rows - first);
    return gw_run_rows(problem->program, rows, problem->in, problem->out) == GW_OK ? rows : 0;
}

static void store_point(const gw_problem *problem, const double *x) {
    for (size_t i = 0; i < problem->n_variables; x += gw_size(problem->leaves[i++]))
        gw_set_values(problem->leaves[i], gw_size(problem->leaves[i]), x);
}

bool gw_problem_step(gw_problem *problem, const double *x, double value) {
    const gw_solver_options *options = &problem->options;
    problem->report.steps++;
    if (!options->progress) return true;
    store_point(problem, x);
    if (options->progress(problem->report.steps, value, options->progress_data)) return true;
    problem->report.stop = GW_STOP_CALLBACK;
    return false;
}

void gw_problem_name(const gw_problem *problem, size_t unknown, gw_text *text) {
    const gw_node *leaf = problem->leaves;
    while (unknown >= gw_size(*leaf)) unknown -= gw_size(*leaf++);
    if (gw_name_of(*leaf))
        gw_text_put(text, gw_name_of(*leaf));
    else
        gw_text_printf(text, "variable %zu", (size_t)(leaf - problem->leaves));
    if (gw_shape_of(*leaf).rank) gw_text_printf(text, "[%zu]", unknown);
}

gw_status gw_problem_close(gw_problem *problem, const double *x, gw_solver_report *report) {
    static const char *const reasons[] = {
        [GW_STOP_STALLED] =
            "no step helps, but this is not a smooth minimum. It may be a kink, the "
            "edge of the domain, or a slope that flattens for ever",
        [GW_STOP_STEP_LIMIT] = "it has not converged within the limit of steps",
        [GW_STOP_BAD_START] = "the value or its derivative is not finite at the start. Look for "
                              "overflow, and for a log, root or division outside its domain",
        [GW_STOP_CALLBACK] = "the callback stopped it before it had converged"};
    const gw_stop stop = problem->report.stop;
    if (x && stop != GW_STOP_BAD_START) store_point(problem, x);
    if (reasons[stop]) refuse_problem(problem, GW_ERROR_DIVERGED, reasons[stop]);
    const gw_status status = problem->graph ? gw_error_status(problem->graph) : GW_ERROR_HANDLE;
    if (status != GW_OK && status != GW_ERROR_DIVERGED) problem->report.stop = GW_STOP_ERROR;
    if (report) *report = problem->report;
    gw_program_free(problem->program);
    void *const blocks[] = {problem->start,  problem->leaves,       (void *)problem->in,
                            problem->parts,  (void *)problem->out,  problem->copies,
                            problem->values, problem->shapes_slopes};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(&problem->allocator, blocks[i]);
    return status;
}
