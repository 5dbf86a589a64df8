#include "cli/tables.h"

#include <stdlib.h>
#include <string.h>

#include "cli/destination.h"

enum { STREAMED_CELLS = 1 << 16 };

static gw_table *open_with_dates(const cli_call *call, const char *path, gw_date_order dates) {
    static const char *const separators[] = {"comma", "semicolon", "tab", "bar", "space", NULL};
    static const char *const decimals[] = {"point", "comma", NULL};
    static const char *const answers[] = {"yes", "no", NULL};
    static const gw_header headers[] = {GW_HEADER_PRESENT, GW_HEADER_ABSENT, GW_HEADER_DETECT};
    size_t separator = 5, decimal = 2, header = 2; /* past the choices is "detect" */
    if (!cli_choice(call, CLI_SEPARATOR, separators, &separator) ||
        !cli_choice(call, CLI_DECIMAL, decimals, &decimal) ||
        !cli_choice(call, CLI_HEADER, answers, &header))
        return NULL;
    const bool is_stdin = !strcmp(path, "-");
    const gw_table_options options = {.stream = is_stdin ? stdin : NULL,
                                      .labels = cli_input_path(cli_text(call, CLI_LABELS)),
                                      .separator = ",;\t| "[separator],
                                      .decimal = ".,"[decimal],
                                      .header = headers[header],
                                      .dates = dates};
    gw_failure failure = {0};
    gw_table *table = gw_table_open(is_stdin ? "standard input" : path, &options, &failure);
    if (!table) cli_fail("%s", failure.message);
    return table;
}

gw_table *cli_open_table(const cli_call *call, const char *path) {
    return open_with_dates(call, path, GW_DATES_DETECT);
}

gw_table *cli_open_model_table(const cli_call *call, const char *path) {
    static const char *const names[] = {"day-first", "month-first", NULL};
    static const gw_date_order orders[] = {GW_DAY_FIRST, GW_MONTH_FIRST, GW_DATES_DETECT};
    size_t order = 2;
    return cli_choice(call, CLI_DATES, names, &order) ? open_with_dates(call, path, orders[order])
                                                      : NULL;
}

gw_model *cli_load_model(const char *path) {
    gw_failure failure = {0};
    gw_model *model = gw_model_load(cli_input_path(path), NULL, &failure);
    if (!model) cli_fail("%s", failure.message);
    return model;
}

bool cli_inputs_are_apart(size_t n, const char *const *inputs) {
    size_t readers = 0;
    for (size_t i = 0; i < n; i++)
        readers += inputs[i] && !strcmp(cli_input_path(inputs[i]), cli_input_path("-"));
    if (readers > 1)
        cli_fail("only one input can come from standard input; name a file for the other");
    return readers <= 1;
}

static cli_status run_stream(cli_stream *stream, gw_status (*step)(cli_stream *stream)) {
    const size_t width = gw_table_inspect(stream->table).columns + stream->info.outputs;
    const size_t piece = 128 * (STREAMED_CELLS / 128 / width + 1);
    for (size_t rows = piece; rows == piece && !ferror(stdout); stream->rows_before += rows) {
        if (gw_table_next(stream->table, piece, &stream->failure) != GW_OK || step(stream) != GW_OK)
            return cli_fail("%s", stream->failure.message);
        rows = gw_table_inspect(stream->table).rows;
    }
    cli_report_cells(stream->model, stream->score.skipped);
    return CLI_SUCCESS;
}

cli_status cli_stream_rows(const cli_call *call, gw_status (*step)(cli_stream *stream),
                           cli_status (*finish)(const cli_stream *stream)) {
    const char *const inputs[] = {call->arguments[0],
                                  call->argument_count > 1 ? call->arguments[1] : "-",
                                  cli_text(call, CLI_LABELS)};
    if (!cli_inputs_are_apart(3, inputs) || !cli_spares_inputs("-", 3, inputs)) return CLI_FAILURE;
    cli_stream stream = {.call = call, .model = cli_load_model(inputs[0])};
    stream.info = gw_model_inspect(stream.model);
    gw_model_fill_gaps(stream.model, cli_given(call, CLI_FILL));
    if (stream.model) stream.table = cli_open_model_table(call, inputs[1]);
    cli_status status = stream.table ? run_stream(&stream, step) : CLI_FAILURE;
    if (status == CLI_SUCCESS && finish) status = finish(&stream);
    free(stream.score.confusion);
    gw_table_free(stream.table);
    gw_model_free(stream.model);
    return status;
}

void cli_write_label(FILE *out, const char *text) {
    for (; *text; text++) (void)fputc((unsigned char)*text < ' ' ? ' ' : *text, out);
}

void cli_json_classes(const gw_model *model) {
    const gw_model_info info = gw_model_inspect(model);
    printf("\"classes\": [");
    for (size_t i = 0; i < info.classes; i++) {
        printf("%s", i ? ", " : "");
        cli_json_string(stdout, gw_model_label(model, info.target, i));
    }
    putchar(']');
}

void cli_json_score(const gw_model *model, const gw_score *score) {
    const bool classes = gw_model_inspect(model).classes > 0;
    printf("\"%s\": ", classes ? "accuracy" : "rmse");
    cli_json_number(stdout, classes ? score->accuracy : score->rmse);
    if (classes) return;
    printf(", \"r2\": ");
    cli_json_number(stdout, score->r2);
}

void cli_print_score(const gw_model *model, const gw_score *score, const char *rows) {
    if (gw_model_inspect(model).classes)
        printf("Accuracy: %.2f%% (%zu of %zu %s)\n", 100 * score->accuracy, score->correct,
               score->rows, rows);
    else if (score->spread > 0)
        printf("RMSE: %.6g, R²: %.4f (%zu %s)\n", score->rmse, score->r2, score->rows, rows);
    else
        printf("RMSE: %.6g, and no R² since the targets are equal (%zu %s)\n", score->rmse,
               score->rows, rows);
}
