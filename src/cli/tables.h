/* What the subcommands for tables and models share. */
#ifndef GW_CLI_TABLES_H
#define GW_CLI_TABLES_H

#include "cli/cli.h"

/* The first options of each command that reads a table. */
enum {
    CLI_LABELS,
    CLI_SEPARATOR,
    CLI_DECIMAL,
    CLI_HEADER,
    CLI_FILL,
    CLI_DATES,
    CLI_TABLE_OPTION_COUNT
};

#define CLI_READING_OPTIONS                                                                        \
    [CLI_LABELS] = {"labels", "FILE", "the IDX labels, when the table is IDX images"},             \
    [CLI_SEPARATOR] = {"separator", "NAME",                                                        \
                       "comma, semicolon, tab, bar or space (default: detected)"},                 \
    [CLI_DECIMAL] = {"decimal", "NAME", "point or comma (default: detected)"},                     \
    [CLI_HEADER] = {"header", "yes|no", "whether the columns have names (default: detected)"}
#define CLI_TABLE_OPTIONS                                                                          \
    CLI_READING_OPTIONS,                                                                           \
        [CLI_FILL] = {"fill", NULL, "allow gaps and unknown labels in every column"},              \
        [CLI_DATES] = {"dates", "ORDER", "day-first or month-first (default: detected)"}

/* tables.c. Those that fail print why. */

/* "-" is standard input. The first needs CLI_READING_OPTIONS, and the second CLI_TABLE_OPTIONS. */
gw_table *cli_open_table(const cli_call *call, const char *path);
gw_table *cli_open_model_table(const cli_call *call, const char *path);
gw_model *cli_load_model(const char *path);

/* Whether at most one of the inputs, of which any may be NULL, is standard input. */
bool cli_inputs_are_apart(size_t n, const char *const *inputs);

/* Runs `step` on each piece of the table named by the second argument, and once if it has no
 * rows, with the model named by the first. `finish` may be NULL. */
typedef struct {
    const cli_call *call;
    gw_model *model;
    gw_model_info info;
    gw_table *table;
    size_t rows_before;
    gw_score score;
    gw_failure failure;
} cli_stream;

cli_status cli_stream_rows(const cli_call *call, gw_status (*step)(cli_stream *stream),
                           cli_status (*finish)(const cli_stream *stream));

/* Text from a table on one line, without the control characters that a terminal would obey. */
void cli_write_label(FILE *out, const char *text);
static inline void cli_put_label(const char *text) { cli_write_label(stdout, text); }

void cli_json_classes(const gw_model *model); /* "classes": [...] */
void cli_json_score(const gw_model *model, const gw_score *score);
void cli_print_score(const gw_model *model, const gw_score *score, const char *rows);

/* summary.c: what train prints. */

/* On standard error: the rows that were skipped, and the cells that were filled, pooled or far from
 * those of training. */
void cli_report_cells(const gw_model *model, size_t skipped);

void cli_describe_model(const gw_model *model);
void cli_warn_of_giveaways(const gw_model *model);
void cli_describe_run(const gw_model *model, const gw_model_report *report);
void cli_json_run(const gw_model *model, const gw_model_report *report, double seconds);

/* progress.c: a bar on a terminal and plain lines otherwise, on standard error. */

typedef struct {
    bool on_terminal;
    bool is_exact; /* the run will not stop early */
    double start, last_shown, seconds;
    double first_done, first_seconds; /* at the first report, which after a checkpoint is far on */
    size_t epochs, capacity;
    double *numbers, *losses, *validation_losses; /* of each whole epoch; the caller frees them */
} cli_progress;

/* From here on, Ctrl-C or SIGTERM stops the run, and neither they nor a closed pipe end the
 * process. */
void cli_progress_begin(cli_progress *progress, bool is_exact);
bool cli_progress_step(const gw_progress *now, void *progress);
void cli_progress_end(cli_progress *progress);

/* Ends the process by the signal that stopped the run, if one did, so that a script stops too. */
void cli_pass_on_interrupt(void);

#endif
