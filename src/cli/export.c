/* gradweave export: a model written in another form. */
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/tables.h"

enum { EXPORT_NAME };

static gw_model *load_for_writing(const cli_call *call, cli_file_kind kind) {
    if (!cli_may_write(call->arguments[1], kind, 1, call->arguments)) return NULL;
    return cli_load_model(call->arguments[0]);
}

static cli_status finish_writing(gw_model *model, const gw_failure *failure) {
    gw_model_free(model);
    return failure->status == GW_OK ? CLI_SUCCESS : cli_fail("%s", failure->message);
}

static cli_status run_export(const cli_call *call) {
    gw_model *model = load_for_writing(call, CLI_C_SOURCE);
    if (!model) return CLI_FAILURE;
    gw_failure failure = {0};
    gw_model_export(model, cli_text(call, EXPORT_NAME), cli_output_path(call->arguments[1]),
                    &failure);
    return finish_writing(model, &failure);
}

const cli_command cli_export = {
    .name = "export",
    .arguments = "MODEL FILE",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "Write a model as standalone C, with its scaling and labels",
    .details = "The file is C99, needs only libm, and begins by saying how to call it.\n"
               "- is standard input or output.\n",
    .options = {[EXPORT_NAME] = {"name", "NAME", "define NAME_predict (default: from FILE)"}},
    .run = run_export,
};
