/* gradweave on a scalar workload.
 *   scalar WORKLOAD [10x]          derived and compiled once, then run
 *   scalar WORKLOAD interpreter    the same without native code
 *   scalar WORKLOAD rows           many rows in one call; the time is that of one row
 *   scalar WORKLOAD record         recorded afresh and swept backward each time
 * With "print" it lists the program first. */
#include <gradweave.h>

#include "scalar_workloads.h"

enum { ROWS = 256 };

typedef struct {
    workload w;
    gw_graph *graph;
    gw_node *inputs; /* followed by room for the outputs */
    gw_program *program;
    double **columns; /* an array of rows for each input, then for each output */
    size_t n_out;
} scalar_job;

static gw_node build(const scalar_job *job) {
    gw_graph *graph = job->graph;
    gw_graph_reset(graph);
    for (size_t i = 0; i < job->w.inputs; i++) job->inputs[i] = gw_var(graph, NULL, job->w.in[i]);
    return job->w.function(job->inputs, job->w.size);
}

static void record(void *context) {
    const scalar_job *job = context;
    const gw_node y = build(job);
    gw_backward(y);
    job->w.out[0] = gw_value(y);
    for (size_t i = 0; i < job->w.inputs; i++) job->w.out[1 + i] = gw_grad(job->inputs[i]);
}

static void time_recording(scalar_job *job) {
    bench_require(!job->w.hessian, "a Hessian has to be compiled");
    record(job);
    bench_require(!gw_error(job->graph), gw_error(job->graph));
    workload_check(&job->w);
    bench_figure("nodes", (double)gw_node_count(job->graph));
    bench_time(bench_best(record, job));
}

static void compile(scalar_job *job, unsigned without) {
    const size_t n = job->w.inputs;
    gw_node *outputs = job->inputs + n;
    outputs[0] = build(job);
    const double start = bench_now();
    if (job->w.hessian)
        outputs[0] = gw_hessian(outputs[0], n, job->inputs);
    else
        gw_derive_all(outputs[0], n, job->inputs, outputs + 1);
    job->n_out = job->w.hessian ? 1 : 1 + n;
    job->program = gw_compile_with(n, job->inputs, job->n_out, outputs,
                                   &(gw_compile_options){.without = without});
    const double ready = bench_now() - start;
    bench_require(job->program != NULL, gw_error(job->graph));
    bench_figure("ready_milliseconds", 1e3 * ready);
    bench_figure("instructions", (double)gw_program_inspect(job->program).instructions);
}

static void run(void *context) {
    const scalar_job *job = context;
    gw_run(job->program, job->w.in, job->w.out);
}

static void time_runs(scalar_job *job) {
    run(job);
    bench_require(!gw_program_error(job->program), gw_program_error(job->program));
    workload_check(&job->w);
    bench_time(bench_best(run, job));
}

static void run_rows(void *context) {
    const scalar_job *job = context;
    gw_run_rows(job->program, ROWS, (const double *const *)job->columns,
                job->columns + job->w.inputs);
}

/* The rows all differ, and the last is the workload's own input. */
static void time_rows(scalar_job *job) {
    const workload *w = &job->w;
    const size_t width = w->results / job->n_out, last = ROWS - 1;
    double *table = bench_array((w->inputs + w->results) * ROWS, sizeof *table);
    double *results = table + w->inputs * ROWS;
    job->columns = bench_array(w->inputs + job->n_out, sizeof *job->columns);
    for (size_t i = 0; i < w->inputs + job->n_out; i++) job->columns[i] = table + i * ROWS;
    for (size_t i = 0; i < w->inputs * ROWS; i++)
        table[i] = w->in[i / ROWS] + 1e-4 * (double)(last - i % ROWS);
    run_rows(job);
    bench_require(!gw_program_error(job->program), gw_program_error(job->program));
    for (size_t i = 0; i < w->results; i++)
        w->out[i] = results[(i / width * ROWS + last) * width + i % width];
    workload_check(w);
    bench_time(bench_best(run_rows, job) / ROWS);
    free(job->columns);
    free(table);
}

int main(int argc, char **argv) {
    (void)argc;
    scalar_job job = {.w = workload_asked(argv), .graph = gw_graph_new()};
    job.inputs = bench_array(2 * job.w.inputs + 1, sizeof *job.inputs);
    if (bench_asked(argv, "record")) {
        time_recording(&job);
    } else {
        compile(&job, bench_asked(argv, "interpreter") ? GW_PASS_NATIVE : 0);
        if (bench_asked(argv, "print")) gw_program_print(job.program, stdout);
        (bench_asked(argv, "rows") ? time_rows : time_runs)(&job);
        gw_program_free(job.program);
    }
    gw_graph_free(job.graph);
    free(job.inputs);
    free(job.w.in);
    free(job.w.out);
    return 0;
}
