/* gradweave check: whether derivatives worked out by hand are right. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/commands.h"
#include "cli/marking.h"
#include "system/command.h"

enum {
    WRT_OPTION,
    CLAIM_OPTION,
    CLAIMS_OPTION,
    FILE_OPTION,
    HINT_OPTION,
    STEPS_OPTION,
    LATEX_OPTION,
    JSON_OPTION,
    POINTS_OPTION,
    SEED_OPTION,
    TOLERANCE_OPTION
};

typedef struct {
    gw_exercise usual; /* what the command line says */
    cli_marking_style style;
    size_t counts[CLI_FAILURE + 1];
} homework;

static void mark_one_of_many(homework *work, const gw_exercise *exercise, const char *name,
                             size_t number) {
    char label[32];
    (void)snprintf(label, sizeof label, "%zu", number);
    if (work->style.json)
        printf("%s",
               work->counts[CLI_SUCCESS] + work->counts[CLI_REFUTED] + work->counts[CLI_FAILURE]
                   ? ",\n "
                   : "[");
    work->counts[cli_mark(exercise, work->style, name ? name : label)]++;
}

static bool mark_lines(homework *work, char *text) {
    if (!work->usual.formula)
        return !cli_fail(
            "a list of claims needs a formula; a table needs the columns formula and claim");
    gw_exercise exercise = work->usual;
    const char ending = strchr(text, '\n') ? '\n' : '\r';
    size_t number = 1;
    for (char *line = text; line; line = text, number++) {
        if ((text = strchr(line, ending))) *text++ = '\0';
        line[strcspn(line, "\r")] = '\0';
        exercise.claim = line += strspn(line, " \t");
        if (*line && *line != '#' && strcasecmp(line, "claim") != 0)
            mark_one_of_many(work, &exercise, NULL, number);
    }
    return true;
}

typedef struct {
    char digits[32];
} cell_digits;

/* `otherwise` where the column or the cell is missing. */
static const char *text_of_cell(const gw_table *table, size_t row, size_t column, cell_digits *room,
                                const char *otherwise) {
    const gw_cell cell = gw_table_cell(table, row, column);
    if (cell.kind == GW_CELL_MISSING) return otherwise;
    (void)snprintf(room->digits, sizeof room->digits, "%.15g", cell.number);
    return cell.text ? cell.text : room->digits;
}

/* Inputs are parted by spaces outside brackets. */
static size_t split_inputs(char *text, const char **inputs) {
    size_t count = 0, depth = 0;
    for (char *at = text; *at; at++) {
        depth += (size_t)(*at == '[' || *at == '(') - (size_t)(depth && (*at == ']' || *at == ')'));
        if (*at == ' ' && !depth)
            *at = '\0';
        else if (at == text || !at[-1])
            inputs[count++] = at;
    }
    return count;
}

static void mark_row(homework *work, const gw_table *table, size_t row) {
    static const char *const naming[] = {"id", "name", "student"};
    cell_digits room[5];
    gw_exercise exercise = work->usual;
    exercise.formula = text_of_cell(table, row, gw_table_find(table, "formula"), &room[0],
                                    exercise.formula ? exercise.formula : "");
    exercise.wrt = text_of_cell(table, row, gw_table_find(table, "wrt"), &room[1], exercise.wrt);
    exercise.claim = text_of_cell(table, row, gw_table_find(table, "claim"), &room[2], "");
    const char *given = text_of_cell(table, row, gw_table_find(table, "inputs"), &room[3], ""),
               *name = NULL;
    for (size_t i = 0; !name && i < sizeof naming / sizeof *naming; i++)
        name = text_of_cell(table, row, gw_table_find(table, naming[i]), &room[4], NULL);
    char *words = memcpy(cli_allocate(strlen(given) + 1, 1), given, strlen(given));
    const char **inputs = (const char **)cli_allocate(strlen(given), sizeof *inputs);
    if (*given) exercise.inputs = inputs, exercise.n_inputs = split_inputs(words, inputs);
    mark_one_of_many(work, &exercise, name, row + 1);
    free((void *)inputs);
    free(words);
}

/* Formulas are full of commas, semicolons and bars, so only the header can tell the separator. */
static char separator_of_header(const char *text) {
    for (const char *at = text; *at; at++) {
        if (strncasecmp(at, "claim", strlen("claim")) != 0) continue;
        const char *before = at, *after = at + strlen("claim");
        while (before > text && strchr("\" ", before[-1])) before--;
        after += strspn(after, "\" ");
        if (*after && strchr("\t,;", *after)) return *after;
        if (before > text && strchr("\t,;", before[-1]) && strchr("\r\n", *after))
            return before[-1];
    }
    return '\0';
}

static bool mark_table(homework *work, const char *path, char *text) {
    gw_failure failure = {0};
    FILE *stream = gw_open_text(text);
    if (!stream) return !cli_fail("out of memory");
    gw_table *table = gw_table_read(path,
                                    &(gw_table_options){.stream = stream,
                                                        .separator = separator_of_header(text),
                                                        .header = GW_HEADER_PRESENT},
                                    &failure);
    const bool ok = table && gw_table_find(table, "claim") != GW_NO_COLUMN;
    if (!ok) cli_fail("%s", table ? "the table has no column named claim" : failure.message);
    for (size_t row = 0; ok && row < gw_table_inspect(table).rows; row++)
        mark_row(work, table, row);
    gw_table_free(table);
    (void)fclose(stream);
    return ok;
}

static cli_status mark_file(homework *work, const char *path) {
    char *text = cli_read_text(path);
    const bool ok =
        text && (separator_of_header(text) ? mark_table(work, path, text) : mark_lines(work, text));
    free(text);
    const size_t *counts = work->counts,
                 total = counts[CLI_SUCCESS] + counts[CLI_REFUTED] + counts[CLI_FAILURE];
    if (!ok) return CLI_FAILURE;
    if (total == 0) return cli_fail("%s has no claims", path);
    if (work->style.json)
        puts("]");
    else
        printf("Of %zu: %zu right, %zu wrong, %zu not marked.\n", total, counts[CLI_SUCCESS],
               counts[CLI_REFUTED], counts[CLI_FAILURE]);
    return counts[CLI_FAILURE] ? CLI_FAILURE : counts[CLI_REFUTED] ? CLI_REFUTED : CLI_SUCCESS;
}

static cli_status run_check(const cli_call *call) {
    homework work = {.style = {cli_given(call, JSON_OPTION), cli_given(call, HINT_OPTION),
                               cli_given(call, STEPS_OPTION),
                               .latex = cli_given(call, LATEX_OPTION)}};
    gw_exercise *exercise = &work.usual;
    size_t seed = 0;
    cli_formula formula;
    if (!cli_count(call, POINTS_OPTION, 1, &exercise->points) ||
        !cli_count(call, SEED_OPTION, 0, &seed) ||
        !cli_number(call, TOLERANCE_OPTION, &exercise->tolerance))
        return CLI_FAILURE;
    if (cli_given(call, CLAIM_OPTION) == cli_given(call, CLAIMS_OPTION))
        return cli_fail(
            "check needs --claim FORMULA, the derivative to test, or else --claims FILE");
    if (!cli_formula_read(&formula, call, cli_text(call, FILE_OPTION))) return CLI_FAILURE;
    exercise->seed = seed;
    exercise->formula = formula.text, exercise->inputs = formula.inputs,
    exercise->n_inputs = formula.n_inputs;
    exercise->wrt = cli_text(call, WRT_OPTION), exercise->claim = cli_text(call, CLAIM_OPTION);
    work.style.formula_source = formula.what;
    cli_status status;
    if (!exercise->claim) {
        status = mark_file(&work, cli_text(call, CLAIMS_OPTION));
    } else if (!formula.text) {
        status = cli_fail("check needs a formula or --file; see gradweave check --help");
    } else {
        status = cli_mark(exercise, work.style, NULL);
        if (work.style.json) putchar('\n');
    }
    free(formula.contents);
    return status;
}

const cli_command cli_check = {
    .name = "check",
    .arguments = "FORMULA [NAME:SHAPE...] [NAME=VALUE...]",
    .most_arguments = SIZE_MAX,
    .summary = "Test a derivative worked out by hand",
    .details =
        "Type the formula as in a book, or in LaTeX. An input is a random scalar,\n"
        "unless you give its shape, as in x:3 or W:mxn, or fix it, as in t=1.\n"
        "The exit status is 0 if the claim holds, 1 if it is wrong, and 2 for bad input\n"
        "or too few usable points.\n\n"
        "  gradweave check 'o = σ(wᵀx); E = ½(t-o)²' w:3 x:3 --wrt w --claim '-(t-o)o(1-o)x'\n"
        "  gradweave check '||Ax-b||^2' A:mxn x:n b:m --wrt x --claim \"2A'(Ax-b)\"\n",
    .options =
        {
            [WRT_OPTION] = {"wrt", "NAME",
                            "differentiate with respect to NAME, as W, z[1] or -net"},
            [CLAIM_OPTION] = {"claim", "FORMULA", "the derivative, in the formula's names"},
            [CLAIMS_OPTION] = {"claims", "PATH",
                               "mark a file of claims: one on each line, or a table"},
            [FILE_OPTION] = {"file", "PATH", "read the formula from a file; - is standard input"},
            [HINT_OPTION] = {"hint", NULL, "name the kind of mistake, without the answer"},
            [STEPS_OPTION] = {"steps", NULL, "also print the chain rule, a statement at a time"},
            [LATEX_OPTION] = {"latex", NULL, "write the answer and the steps in LaTeX"},
            [JSON_OPTION] = {"json", NULL, "print JSON"},
            [POINTS_OPTION] = {"points", "N", "how many points must agree (default: 500)"},
            [SEED_OPTION] = {"seed", "N", "choose other random points (default: 0)"},
            [TOLERANCE_OPTION] = {"tolerance", "X",
                                  "the relative difference to allow (default: 1e-9)"},
        },
    .run = run_check,
};
