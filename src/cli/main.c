/* The gradweave command: finds the subcommand and runs it. */
#include <errno.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/commands.h"
#include "system/command.h"

static const cli_command *const commands[] = {
    &cli_grad, &cli_check,  &cli_fit,  &cli_train, &cli_predict,
    &cli_test, &cli_export, &cli_draw, NULL,
};

static cli_status print_commands(FILE *out) {
    (void)fputs("Usage: gradweave COMMAND [ARGUMENT...] [OPTION...]\n"
                "Differentiate formulas, check derivations, and train networks on tables.\n\n",
                out);
    for (const cli_command *const *command = commands; *command; command++)
        (void)fprintf(out, "  %-11s%s\n", (*command)->name, (*command)->summary);
    (void)fputs("\n  --help     Print this help; after a command, print that command's\n"
                "  --version  Print the version\n",
                out);
    return out == stdout ? CLI_SUCCESS : CLI_FAILURE;
}

static cli_status dispatch(int count, char **words) {
    if (count < 1) return print_commands(stderr);
    const char *name = words[0];
    if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help"))
        return print_commands(stdout);
    if (!strcmp(name, "--version")) {
        printf("gradweave %s\n", gw_version());
        return CLI_SUCCESS;
    }
    for (const cli_command *const *command = commands; *command; command++)
        if (!strcmp(name, (*command)->name)) return cli_run(*command, count, words);
    return cli_fail("there is no command \"%s\"; see gradweave --help", name);
}

int main(int argc, char **argv) {
    /* Text is UTF-8 and numbers have a point, whatever the user's locale. */
    argv = gw_begin_command(&argc, argv);
    if (!argv) return (int)cli_fail("out of memory");
    const cli_status status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        return (int)cli_fail("cannot write the output: %s", strerror(errno));
    return (int)status;
}
