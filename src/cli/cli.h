/* What the subcommands share: their description, their options, errors and output. */
#ifndef GW_CLI_CLI_H
#define GW_CLI_CLI_H

#include <stdio.h>

#include <gradweave.h>

typedef enum {
    CLI_SUCCESS,
    CLI_REFUTED, /* the command ran, and its answer is no */
    CLI_FAILURE  /* bad input, or no answer */
} cli_status;

enum { CLI_MAX_OPTIONS = 32 };

typedef struct {
    const char *name;  /* without its dashes */
    const char *value; /* as the help shows it, such as "FILE"; NULL for a flag */
    const char *help;
} cli_option;

typedef struct {
    size_t option; /* its place in the command's options */
    const char *value;
} cli_setting;

typedef struct cli_command cli_command;

/* One command line, taken apart. Both lists are in the order typed. */
typedef struct {
    const cli_command *command;
    const char **arguments;
    size_t argument_count;
    cli_setting *settings;
    size_t setting_count;
} cli_call;

struct cli_command {
    const char *name;
    const char *arguments; /* for the usage line, such as "MODEL TABLE" */
    size_t least_arguments, most_arguments;
    const char *summary;                 /* one line, for the list of commands */
    const char *details;                 /* the end of its --help, or NULL */
    cli_option options[CLI_MAX_OPTIONS]; /* up to the first without a name; --help is implied */
    cli_status (*run)(const cli_call *call);
};

/* options.c */

/* Reads the words after the program's name, then runs the command or prints its help. */
cli_status cli_run(const cli_command *command, int count, char **words);

/* The option's last value, "" for a flag, or NULL when it was not given. */
const char *cli_text(const cli_call *call, size_t option);
bool cli_given(const cli_call *call, size_t option);

/* These leave *value alone when the option was not given. For a bad value they print an error
 * and return false. `choices` ends in NULL. */
bool cli_number(const cli_call *call, size_t option, double *value); /* finite */
bool cli_count(const cli_call *call, size_t option, size_t least, size_t *value);
bool cli_choice(const cli_call *call, size_t option, const char *const *choices, size_t *value);

/* output.c */

/* Prints "gradweave: ..." and a line end to standard error, and returns CLI_FAILURE. */
cli_status cli_fail(const char *format, ...) GW_PRINTF(1, 2);

/* Zeroed memory. When there is none, the command says so and ends. */
void *cli_allocate(size_t count, size_t width);

/* The columns that UTF-8 text takes on a terminal. */
size_t cli_width(const char *text);

/* Digits that read back as the same number; or nan, inf, -inf. */
void cli_write_number(FILE *out, double value);

/* Numbers that are not finite become the strings "nan", "inf" and "-inf". */
void cli_json_number(FILE *out, double value);
void cli_json_string(FILE *out, const char *text);

#endif
