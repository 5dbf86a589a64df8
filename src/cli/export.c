/* gradweave export: a model written in another form. */
#include <string.h>
#include <strings.h>

#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/tables.h"

enum { EXPORT_NAME, EXPORT_ONNX };

static cli_status run_export(const cli_call *call) {
    const char *path = call->arguments[1], *dot = strrchr(path, '.');
    const gw_export_options options = {cli_text(call, EXPORT_NAME),
                                       cli_given(call, EXPORT_ONNX) ||
                                           (dot && strcasecmp(dot, ".onnx") == 0)};
    if (options.onnx && options.name) return cli_fail("--name applies only to C");
    if (!cli_may_write(path, options.onnx ? CLI_ONNX : CLI_C_SOURCE, 1, call->arguments))
        return CLI_FAILURE;
    gw_model *model = cli_load_model(call->arguments[0]);
    if (!model) return CLI_FAILURE;
    gw_failure failure = {0};
    gw_c_report report;
    gw_model_export_with(model, cli_output_path(path), &options, &report, &failure);
    gw_model_free(model);
    if (failure.status != GW_OK) return cli_fail("%s", failure.message);
    /* The source may be on standard output. */
    if (!options.onnx)
        (void)fprintf(stderr,
                      "Flash: %zu bytes of weights and labels, plus the code\n"
                      "RAM: %zu bytes in the struct, and %zu in the arrays of a call\n",
                      report.flash, report.ram, report.arguments);
    return CLI_SUCCESS;
}

const cli_command cli_export = {
    .name = "export",
    .arguments = "MODEL FILE",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "Write a model as standalone C or as ONNX, with its scaling and labels",
    .details = "C needs only libm. NAME.c comes with NAME.h, which says how to call it.\n"
               "A FILE that ends in .onnx is ONNX. - is standard input or output.\n",
    .options = {[EXPORT_NAME] = {"name", "NAME",
                                 "name the C function NAME_run (default: from FILE)"},
                [EXPORT_ONNX] = {"onnx", NULL, "write ONNX, whatever FILE ends in"}},
    .run = run_export,
};
