/* Where output goes, and what it must not destroy. Those that fail print why. */
#ifndef GW_CLI_DESTINATION_H
#define GW_CLI_DESTINATION_H

#include <limits.h>

#include "cli/cli.h"
#include "system/system.h"

typedef enum { CLI_MODEL, CLI_C_SOURCE, CLI_ONNX, CLI_PICTURE } cli_file_kind;

typedef struct {
    char text[GW_PATH_BYTES];
} cli_path;

/* The path for the library, where the user may have typed "-". NULL stays NULL. */
const char *cli_input_path(const char *path);
const char *cli_output_path(const char *path);

/* Whether `output` is none of the inputs, of which any may be NULL or "-". */
bool cli_spares_inputs(const char *output, size_t n, const char *const *inputs);

/* Whether it also can be written, and holds nothing yet or a file of that kind. */
bool cli_may_write(const char *output, cli_file_kind kind, size_t n, const char *const *inputs);

/* The path at which to save a model. If that is standard output, the model gets it to itself:
 * from here on, what the command prints goes to standard error. */
cli_path cli_reserve_output(const char *output);

/* `path` unless that would replace a file; then an unused name such as iris-interrupted.model. */
cli_path cli_interrupted_path(const char *path);

#endif
