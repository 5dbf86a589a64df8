/* gradweave draw: pictures of a model. */
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/tables.h"

enum { DRAW_TITLE, DRAW_UNITS };

static cli_status run_draw(const cli_call *call) {
    gw_network_view_options options = {.title = cli_text(call, DRAW_TITLE)};
    if (!cli_count(call, DRAW_UNITS, 3, &options.max_units) ||
        !cli_may_write(call->arguments[1], CLI_PICTURE, 1, call->arguments))
        return CLI_FAILURE;
    gw_model *model = cli_load_model(call->arguments[0]);
    if (!model) return CLI_FAILURE;
    gw_failure failure = {0};
    gw_model_draw(model, call->arguments[1], &options, &failure);
    gw_model_free(model);
    return failure.status == GW_OK ? CLI_SUCCESS : cli_fail("%s", failure.message);
}

const cli_command cli_draw = {
    .name = "draw",
    .arguments = "MODEL FILE",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "Draw a model's units and weights",
    .details = "FILE ends in .png, .svg or .pdf, which need Graphviz, or in .dot.\n"
               "The weights apply to the numbers as the table has them.\n",
    .options = {[DRAW_TITLE] = {"title", "TEXT", "a title for the picture"},
                [DRAW_UNITS] = {"units", "N", "the most units to show in a layer (default: 10)"}},
    .run = run_draw,
};
