/* gradweave predict: a CSV row for each row of the table, as the rows arrive. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/tables.h"

/* A spreadsheet would run it, unlike -1, +ve or a lone =. */
static bool looks_like_formula(const char *text) {
    return (*text == '=' && text[1]) || (*text && strchr("+-@", *text) && strpbrk(text, "(|!"));
}

static void put_csv_cell(const char *prefix, const char *text) {
    const char *quote = strpbrk(text, ",;\t\"\r\n") ? "\"" : "";
    (void)fputs(quote, stdout);
    (void)fputs(!*prefix && looks_like_formula(text) ? "'" : prefix, stdout);
    for (; *text; text++) {
        if (*text == '"') putchar('"');
        putchar(*text);
    }
    (void)fputs(quote, stdout);
}

static void print_prediction_header(const cli_stream *stream) {
    const gw_model_info *info = &stream->info;
    put_csv_cell("", gw_model_column(stream->model, info->target).name);
    /* A perceptron's one score for two classes is that of the second. */
    for (size_t i = info->classes > info->outputs; i < info->classes; i++) {
        putchar(',');
        put_csv_cell(info->kind == GW_MODEL_MLP ? "p_" : "score_",
                     gw_model_label(stream->model, info->target, i));
    }
    putchar('\n');
}

/* Those of a float, and those that a large mean puts before them. */
static int prediction_digits(const cli_stream *stream) {
    const gw_model_column_info target = gw_model_column(stream->model, stream->info.target);
    return 9 + (int)fmin(8, log10(1 + fabs(target.mean) / target.scale));
}

static void print_predictions(const cli_stream *stream, size_t rows, const double *outputs,
                              const size_t *classes) {
    const gw_model_info *info = &stream->info;
    const int digits = prediction_digits(stream);
    for (size_t row = 0; row < rows; row++) {
        if (info->classes)
            put_csv_cell("", gw_model_label(stream->model, info->target, classes[row]));
        for (size_t i = 0; i < info->outputs; i++) {
            if (info->classes) putchar(',');
            printf("%.*g", digits, *outputs++);
        }
        putchar('\n');
    }
    (void)fflush(stdout);
}

static gw_status predict_piece(cli_stream *stream) {
    const size_t rows = gw_table_inspect(stream->table).rows;
    double *outputs = cli_allocate(rows, stream->info.outputs * sizeof *outputs);
    size_t *classes = cli_allocate(rows, sizeof *classes);
    const gw_status status =
        gw_model_predict(stream->model, stream->table, outputs, classes, &stream->failure);
    if (status == GW_OK && !stream->rows_before) print_prediction_header(stream);
    if (status == GW_OK) print_predictions(stream, rows, outputs, classes);
    free(outputs);
    free(classes);
    return status;
}

static cli_status run_predict(const cli_call *call) {
    return cli_stream_rows(call, predict_piece, NULL);
}

const cli_command cli_predict = {
    .name = "predict",
    .arguments = "MODEL [TABLE]",
    .least_arguments = 1,
    .most_arguments = 2,
    .summary = "Write a model's predictions for a table's rows, as CSV",
    .details = "Columns are matched by name, in any order. Without TABLE, or with -, it reads\n"
               "standard input.\n",
    .options = {CLI_TABLE_OPTIONS},
    .run = run_predict,
};
