/* gradweave draw: pictures of a model, or of a perceptron as it learns a table. */
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/tables.h"

enum {
    DRAW_TITLE = CLI_TABLE_OPTION_COUNT,
    DRAW_UNITS,
    DRAW_TABLE,
    DRAW_ROW,
    DRAW_PERCEPTRON,
    DRAW_RATE,
    DRAW_EPOCHS
};

typedef struct {
    gw_network_view_options network;
    gw_perceptron_lesson lesson;
    size_t row; /* from 1, or 0 */
} draw_request;

static bool read_draw_request(const cli_call *call, draw_request *request) {
    request->network.title = request->lesson.plot.title = cli_text(call, DRAW_TITLE);
    if (!cli_count(call, DRAW_UNITS, 3, &request->network.max_units) ||
        !cli_count(call, DRAW_ROW, 1, &request->row) ||
        !cli_count(call, DRAW_EPOCHS, 1, &request->lesson.epochs) ||
        !cli_number(call, DRAW_RATE, &request->lesson.rate))
        return false;
    const char *fault = NULL;
    if (request->row && !cli_given(call, DRAW_TABLE)) fault = "--row needs --table";
    if (cli_given(call, DRAW_RATE) && request->lesson.rate <= 0) fault = "--rate must be above 0";
    if (cli_given(call, DRAW_PERCEPTRON) && cli_given(call, DRAW_TABLE))
        fault = "with --perceptron, the table takes the place of MODEL";
    if (cli_given(call, DRAW_TITLE) && cli_given(call, DRAW_TABLE) && !request->row)
        fault = "--title does not apply to a boundary or a curve, whose title is the target";
    if (fault) cli_fail("%s", fault);
    return !fault;
}

static cli_status run_draw(const cli_call *call) {
    const bool learns = cli_given(call, DRAW_PERCEPTRON);
    const char *path = call->arguments[1], *rows = cli_text(call, DRAW_TABLE);
    const char *const inputs[] = {call->arguments[0], rows, cli_text(call, CLI_LABELS)};
    draw_request request = {0};
    if (!read_draw_request(call, &request) || !cli_inputs_are_apart(3, inputs) ||
        !cli_may_write(path, CLI_PICTURE, 3, inputs))
        return CLI_FAILURE;
    if (learns) rows = inputs[0];
    gw_model *model = learns ? NULL : cli_load_model(inputs[0]);
    gw_table *table = rows && (learns || model) ? cli_open_table(call, rows) : NULL;
    const bool opened = rows ? table != NULL : model != NULL;
    gw_failure failure = {0};
    if (model) gw_model_fill_gaps(model, cli_given(call, CLI_FILL));
    if (opened && (!table || gw_table_next(table, SIZE_MAX, &failure) == GW_OK)) {
        if (learns)
            gw_table_plot_perceptron(table, path, &request.lesson, &failure);
        else if (request.row)
            gw_model_draw_row(model, table, request.row - 1, request.lesson.rate, path,
                              &request.network, &failure);
        else if (table)
            gw_model_plot(model, table, path, &failure);
        else
            gw_model_draw(model, path, &request.network, &failure);
    }
    gw_table_free(table);
    gw_model_free(model);
    if (failure.status != GW_OK) return cli_fail("%s", failure.message);
    return opened ? CLI_SUCCESS : CLI_FAILURE;
}

const cli_command cli_draw = {
    .name = "draw",
    .arguments = "MODEL FILE",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "Draw a model's units and weights, its boundary, or a perceptron's updates",
    .details = "FILE ends in .png, .svg or .pdf, which need Graphviz, or in .dot.\n"
               "The weights shown apply to the table's raw numbers. Plots with --table are .svg.\n"
               "A perceptron's updates are .svg, or .html with a slider.\n\n"
               "  gradweave draw xor.model row.png --table xor.csv --row 2 --rate 0.5\n"
               "  gradweave draw --perceptron and.csv and.html\n",
    .options = {CLI_TABLE_OPTIONS, [DRAW_TITLE] = {"title", "TEXT", "a title for the picture"},
                [DRAW_UNITS] = {"units", "N", "the most units to show in a layer (default: 10)"},
                [DRAW_TABLE] = {"table", "TABLE",
                                "plot its rows with the decision boundary or curve"},
                [DRAW_ROW] = {"row", "N", "with --table, draw that row's outputs, δ and Δw"},
                [DRAW_PERCEPTRON] = {"perceptron", NULL,
                                     "take a table for MODEL, and plot the updates"},
                [DRAW_RATE] = {"rate", "R", "the learning rate η for those two (default: 1)"},
                [DRAW_EPOCHS] = {"epochs", "N", "the most epochs for --perceptron"}},
    .run = run_draw,
};
