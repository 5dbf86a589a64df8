/* gradweave test: how well a model does on rows whose targets are known. */
#include "cli/commands.h"
#include "cli/tables.h"

enum { TEST_JSON = CLI_TABLE_OPTION_COUNT };

static gw_status test_piece(cli_stream *stream) {
    const size_t classes = stream->info.classes;
    if (!stream->score.confusion)
        stream->score.confusion = cli_allocate(classes * classes, sizeof(size_t));
    return gw_model_test(stream->model, stream->table, &stream->score, &stream->failure);
}

static const char *class_label(const cli_stream *stream, size_t i) {
    return gw_model_label(stream->model, stream->info.target, i);
}

static int class_width(const cli_stream *stream, size_t i, int least) {
    const int width = (int)cli_width(class_label(stream, i));
    return width > least ? width : least;
}

static void print_class(const cli_stream *stream, size_t i, int width) {
    printf("%*s", width - class_width(stream, i, 0), "");
    cli_put_label(class_label(stream, i));
}

static void print_confusion(const cli_stream *stream) {
    const size_t classes = stream->info.classes;
    const int digits = snprintf(NULL, 0, "%zu", stream->score.rows);
    int margin = 0;
    for (size_t i = 0; i < classes; i++) margin = class_width(stream, i, margin);
    printf("\nConfusion matrix: a row for each true class, a column for each predicted class\n%*s",
           margin, "");
    for (size_t i = 0; i < classes; i++) print_class(stream, i, 2 + class_width(stream, i, digits));
    for (size_t row = 0; row < classes; row++) {
        putchar('\n');
        print_class(stream, row, margin);
        for (size_t i = 0; i < classes; i++)
            printf("  %*zu", class_width(stream, i, digits),
                   stream->score.confusion[row * classes + i]);
    }
    putchar('\n');
}

static void print_test_json(const cli_stream *stream) {
    const size_t classes = stream->info.classes;
    putchar('{');
    cli_json_score(stream->model, &stream->score);
    printf(", \"rows\": %zu, \"skipped\": %zu", stream->score.rows, stream->score.skipped);
    if (classes) {
        printf(", ");
        cli_json_classes(stream->model);
        printf(", \"confusion\": [[%zu", stream->score.confusion[0]);
        for (size_t i = 1; i < classes * classes; i++)
            printf("%s%zu", i % classes ? ", " : "], [", stream->score.confusion[i]);
        printf("]]");
    }
    puts("}");
}

static cli_status finish_test(const cli_stream *stream) {
    if (!stream->score.rows)
        return cli_fail("%s has no rows%s", gw_table_inspect(stream->table).name,
                        stream->score.skipped ? " with a target" : "");
    if (cli_given(stream->call, TEST_JSON)) {
        print_test_json(stream);
        return CLI_SUCCESS;
    }
    cli_print_score(stream->model, &stream->score, "rows");
    if (stream->info.classes) print_confusion(stream);
    return CLI_SUCCESS;
}

static cli_status run_test(const cli_call *call) {
    return cli_stream_rows(call, test_piece, finish_test);
}

const cli_command cli_test = {
    .name = "test",
    .arguments = "MODEL [TABLE]",
    .least_arguments = 1,
    .most_arguments = 2,
    .summary = "Score a model on a table that holds the targets",
    .details = "It prints accuracy and a confusion matrix for classes, and RMSE and R² for a\n"
               "number. Rows without a target are skipped. If TABLE is - or is left out, it\n"
               "reads standard input.\n",
    .options = {CLI_TABLE_OPTIONS, [TEST_JSON] = {"json", NULL, "print the result as JSON"}},
    .run = run_test,
};
