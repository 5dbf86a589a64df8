/* The subcommands. Each has a file of its own, and a row in the table in main.c. */
#ifndef GW_CLI_COMMANDS_H
#define GW_CLI_COMMANDS_H

#include "cli/cli.h"

extern const cli_command cli_grad, cli_check, cli_fit;
extern const cli_command cli_train, cli_predict, cli_test, cli_export, cli_draw;

#endif
