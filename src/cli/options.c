/* From a command line to a call, and from an option's text to its value. */
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/cli.h"

enum { FIRST_OPTION = 256, HELP_OPTION = FIRST_OPTION + CLI_MAX_OPTIONS, HELP_COLUMN = 26 };

static size_t count_options(const cli_command *command) {
    size_t count = 0;
    while (count < CLI_MAX_OPTIONS && command->options[count].name) count++;
    return count;
}

static void print_option(cli_option option) {
    const int width = printf("  --%s %s", option.name, option.value ? option.value : "");
    if (width >= HELP_COLUMN) putchar('\n');
    printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : HELP_COLUMN, "", option.help);
}

static cli_status print_help(const cli_command *command) {
    printf("Usage: gradweave %s %s [OPTION...]\n%s.\n\n", command->name, command->arguments,
           command->summary);
    for (size_t i = 0; i < count_options(command); i++) print_option(command->options[i]);
    print_option((cli_option){"help", NULL, "print this help"});
    if (command->details) printf("\n%s", command->details);
    return CLI_SUCCESS;
}

static void describe_options(const cli_command *command, struct option *known) {
    const size_t count = count_options(command);
    for (size_t i = 0; i < count; i++) {
        const cli_option option = command->options[i];
        known[i] = (struct option){option.name, option.value ? required_argument : no_argument,
                                   NULL, FIRST_OPTION + (int)i};
    }
    known[count] = (struct option){"help", no_argument, NULL, HELP_OPTION};
}

static cli_status check_and_run(const cli_call *call) {
    const cli_command *command = call->command;
    if (call->argument_count < command->least_arguments)
        return cli_fail("%s needs %s; see gradweave %s --help", command->name, command->arguments,
                        command->name);
    if (call->argument_count > command->most_arguments)
        return cli_fail("%s takes %s, so \"%s\" is one argument too many", command->name,
                        command->arguments, call->arguments[command->most_arguments]);
    return command->run(call);
}

static cli_status read_and_run(cli_call *call, int count, char **words) {
    const char *name = call->command->name;
    struct option known[CLI_MAX_OPTIONS + 2] = {{0}};
    describe_options(call->command, known);
    bool only_arguments = false;
    while (optind < count) {
        const char *word = words[optind];
        /* Every option is long, so that a formula can begin with a minus sign. */
        if (only_arguments || strncmp(word, "--", 2) != 0) {
            call->arguments[call->argument_count++] = words[optind++];
            continue;
        }
        const int found = getopt_long(count, words, "+:", known, NULL);
        if (found == HELP_OPTION) return print_help(call->command);
        if (found == ':') return cli_fail("%s needs a value", word);
        if (found == '?')
            return cli_fail("%s has no option %s; see gradweave %s --help", name, word, name);
        if (found == -1)
            only_arguments = true;
        else
            call->settings[call->setting_count++] =
                (cli_setting){(size_t)(found - FIRST_OPTION), optarg ? optarg : ""};
    }
    return check_and_run(call);
}

cli_status cli_run(const cli_command *command, int count, char **words) {
    if (count == 2 && strcmp(words[1], "-h") == 0) return print_help(command);
    cli_call call = {.command = command,
                     .arguments = (const char **)cli_allocate((size_t)count, sizeof(char *)),
                     .settings = cli_allocate((size_t)count, sizeof(cli_setting))};
    const cli_status status = read_and_run(&call, count, words);
    free((void *)call.arguments);
    free(call.settings);
    return status;
}

const char *cli_text(const cli_call *call, size_t option) {
    for (size_t i = call->setting_count; i-- > 0;)
        if (call->settings[i].option == option) return call->settings[i].value;
    return NULL;
}

bool cli_given(const cli_call *call, size_t option) { return cli_text(call, option) != NULL; }

bool cli_number(const cli_call *call, size_t option, double *value) {
    const char *text = cli_text(call, option);
    if (!text) return true;
    char *end;
    const double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number)) {
        cli_fail("--%s needs a number such as 0.5, not \"%s\"", call->command->options[option].name,
                 text);
        return false;
    }
    *value = number;
    return true;
}

bool cli_count(const cli_call *call, size_t option, size_t least, size_t *value) {
    const char *text = cli_text(call, option);
    if (!text) return true;
    char *end;
    errno = 0;
    const unsigned long long count = strtoull(text, &end, 10);
    if (end == text || *end || errno || strchr(text, '-') || count < least ||
        count != (size_t)count) {
        cli_fail("--%s needs a whole number from %zu up, not \"%s\"",
                 call->command->options[option].name, least, text);
        return false;
    }
    *value = (size_t)count;
    return true;
}

bool cli_choice(const cli_call *call, size_t option, const char *const *choices, size_t *value) {
    const char *text = cli_text(call, option);
    if (!text) return true;
    char list[256] = "";
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *value = i;
            return true;
        }
        const size_t used = strlen(list);
        const char *separator = choices[i + 1] ? ", " : " or ";
        (void)snprintf(list + used, sizeof list - used, "%s%s", i ? separator : "", choices[i]);
    }
    cli_fail("--%s is %s, not \"%s\"", call->command->options[option].name, list, text);
    return false;
}
