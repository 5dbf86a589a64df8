/* Times gradweave fit as a whole process, and then gw_least_squares on rows that are in memory,
 * from the formula's text to the standard errors. Usage: fit_rows GRADWEAVE FORMULA TABLE
 * NAME=START... */
#include <gradweave.h>

#include "bench.h"

static double seconds_of_command(int argc, char **argv) {
    char command[4096];
    int length = snprintf(command, sizeof command, "'%s' fit 'y = %s' '%s' >/dev/null", argv[1],
                          argv[2], argv[3]);
    for (int i = 4; i < argc && length < (int)sizeof command; i++)
        length += snprintf(command + length, sizeof command - (size_t)length, " %s", argv[i]);
    const double begin = bench_now();
    bench_require(system(command) == 0, command); /* NOLINT(cert-env33-c) */
    return bench_now() - begin;
}

int main(int argc, char **argv) {
    bench_require(argc > 4, "usage: fit_rows GRADWEAVE FORMULA TABLE NAME=START...");
    bench_time(seconds_of_command(argc, argv));

    gw_failure failure = {0};
    gw_table *table = gw_table_read(argv[3], NULL, &failure);
    const size_t rows = gw_table_inspect(table).rows, n = (size_t)argc - 4;
    double *x = bench_array(rows, sizeof *x), *y = bench_array(rows, sizeof *y);
    double *errors = bench_array(n, sizeof *errors);
    gw_table_numbers(table, gw_table_find(table, "x"), x, &failure);
    gw_table_numbers(table, gw_table_find(table, "y"), y, &failure);
    bench_require(failure.status == GW_OK, failure.message);

    const double begin = bench_now();
    gw_graph *graph = gw_graph_new();
    const gw_node inputs[] = {gw_name(gw_const(graph, 0), "x"), gw_const(graph, 0)};
    const gw_node model =
        gw_parse(graph, argv[2],
                 &(gw_parse_options){.n_inputs = n, .inputs = (const char *const *)argv + 4});
    const gw_solver_options options = {.n_inputs = 2,
                                       .inputs = inputs,
                                       .rows = rows,
                                       .data = (const double *[]){x, y},
                                       .errors = errors};
    gw_solver_report report;
    const gw_status status = gw_least_squares(gw_sub(model, inputs[1]), &options, &report);
    bench_figure("fit_microseconds", 1e6 * (bench_now() - begin));
    bench_require(status == GW_OK, gw_error(graph));
    bench_figure("evaluations", (double)report.evaluations);
    for (int i = 4; i < argc; i++) {
        argv[i][strcspn(argv[i], "=")] = '\0';
        bench_check(gw_value(gw_find(graph, argv[i])));
    }
    gw_graph_free(graph);
    gw_table_free(table);
    free(x);
    free(y);
    free(errors);
    return 0;
}
