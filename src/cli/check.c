/* gradweave check: whether a derivative worked out by hand is right. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/formulas.h"

enum { WRT_OPTION, CLAIM_OPTION, FILE_OPTION, POINTS_OPTION, SEED_OPTION, TOLERANCE_OPTION };
enum { MOST_NAMES_LISTED = 30 };

typedef struct {
    cli_formula formula;
    gw_node wrt, claim;
    bool *used, *feeds_wrt, *feeds_index; /* by node index */
    gw_node *varied;
    size_t varied_count;
    gw_claim_options options;
} claim_job;

/* Without --wrt, a formula of one input leaves no doubt. */
static bool find_wrt(claim_job *job, const char *name) {
    const cli_formula *formula = &job->formula;
    if (name) job->wrt = gw_find(formula->graph, name);
    if (name ? job->wrt.graph != NULL : gw_variables(formula->result, 1, &job->wrt) == 1)
        return true;
    if (name)
        cli_fail("--wrt %s: the formula has no such name", name);
    else
        cli_fail("check needs --wrt NAME, the name to differentiate by");
    return false;
}

/* The list of names shows up a slip such as wx for w*x, which the formula took as an input. */
static bool read_claim(claim_job *job, const char *text) {
    const cli_formula *formula = &job->formula;
    if (cli_parse(formula->graph, "the claim", text, false, &job->claim)) return true;
    if (formula->named_count == 0 || formula->named_count > MOST_NAMES_LISTED) return false;
    (void)fputs("The formula's names are:", stderr);
    for (size_t k = 0; k < formula->named_count; k++)
        (void)fprintf(stderr, " %s", gw_name_of(formula->named[k]));
    (void)fputc('\n', stderr);
    return false;
}

static void find_roles(claim_job *job) {
    gw_graph *graph = job->formula.graph;
    const size_t count = gw_node_count(graph);
    job->used = cli_allocate(count, 3 * sizeof(bool));
    job->feeds_wrt = job->used + count;
    job->feeds_index = job->feeds_wrt + count;
    gw_node *indices = cli_allocate(count, sizeof *indices);
    size_t n = 0;
    for (size_t i = 0; i < count; i++) {
        const gw_node node = gw_node_at(graph, i);
        const gw_op op = gw_inspect(node).id;
        if (op == GW_OP_GATHER || op == GW_OP_SCATTER) indices[n++] = gw_operand(node, 1);
    }
    gw_mark_ancestors(2, (gw_node[]){job->formula.result, job->claim}, job->used);
    gw_mark_ancestors(1, &job->wrt, job->feeds_wrt);
    gw_mark_ancestors(n, indices, job->feeds_index);
    free(indices);
}

/* A given number is fixed. A given list only lends its shape where fixing it would hide mistakes:
 * when the derivative is taken through it, or when it is filler such as [0,0,0]. */
static bool given_input_varies(const claim_job *job, gw_node input) {
    if (gw_shape_of(input).rank == 0 || job->feeds_index[input.index]) return false;
    bool filler = true;
    for (size_t i = 1; i < gw_size(input); i++)
        filler &= gw_value_at(input, i) == gw_value_at(input, 0);
    return filler || job->feeds_wrt[input.index];
}

static void choose_varied_inputs(claim_job *job) {
    const cli_formula *formula = &job->formula;
    job->varied = cli_allocate(formula->named_count, sizeof(gw_node));
    for (size_t k = 0; k < formula->named_count; k++) {
        const gw_node node = formula->named[k];
        const bool used = job->used[node.index], given = k < formula->given_count;
        if (given && !used)
            (void)fprintf(stderr, "gradweave: note that the formula does not use %s\n",
                          gw_name_of(node));
        if (!cli_is_input(node) || !used || (given && !given_input_varies(job, node))) continue;
        job->varied[job->varied_count++] = node;
        job->options.capacity += gw_size(node);
    }
    job->options.leaves = job->varied;
    job->options.n_leaves = job->varied_count;
    job->options.counterexample = cli_allocate(job->options.capacity, sizeof(double));
}

static void print_input(gw_node input) {
    printf(" %s=", gw_name_of(input));
    cli_print_elements(input, gw_value_at, cli_write_number);
}

static void print_choice_of_inputs(const claim_job *job) {
    if (job->varied_count) printf("Varied:");
    for (size_t k = 0; k < job->varied_count; k++) printf(" %s", gw_name_of(job->varied[k]));
    if (job->varied_count) putchar('\n');
    size_t fixed = 0;
    for (size_t k = 0; k < job->formula.given_count; k++) {
        const gw_node input = job->formula.named[k];
        if (given_input_varies(job, input)) continue;
        if (fixed++ == 0) printf("Fixed:");
        print_input(input);
    }
    if (fixed) putchar('\n');
}

static void print_counterexample(const claim_job *job, const gw_claim_report *report) {
    const double *values = job->options.counterexample;
    for (size_t k = 0; k < job->varied_count; values += gw_size(job->varied[k++]))
        gw_set_values(job->varied[k], gw_size(job->varied[k]), values);
    printf("Counterexample:");
    for (size_t k = 0; k < job->formula.named_count; k++) {
        const gw_node node = job->formula.named[k];
        if (cli_is_input(node) && job->used[node.index]) print_input(node);
    }
    const cli_place place = cli_place_of(job->wrt, report->element);
    printf("\n    claim%s      = %.12g\n    derivative%s = %.12g\n", place.text,
           isnan(report->claimed) ? NAN : report->claimed + 0.0, place.text, report->derived + 0.0);
    const gw_node y = job->formula.result;
    cli_print_derivative(y, job->wrt, gw_derive(y, job->wrt), false);
}

static cli_status judge_claim(claim_job *job) {
    find_roles(job);
    choose_varied_inputs(job);
    const gw_claim_report report =
        gw_check_claim(job->formula.result, job->wrt, job->claim, &job->options);
    if (!cli_graph_ok(job->formula.graph)) return CLI_FAILURE;
    if (report.verdict == GW_UNDECIDED)
        return cli_fail("%s. Fix an input inside the domain with NAME=VALUE", report.message);
    printf("%c%s.\n", toupper((unsigned char)report.message[0]), report.message + 1);
    if (report.verdict == GW_HOLDS) {
        print_choice_of_inputs(job);
        return CLI_SUCCESS;
    }
    print_counterexample(job, &report);
    return cli_graph_ok(job->formula.graph) ? CLI_REFUTED : CLI_FAILURE;
}

static cli_status run_check(const cli_call *call) {
    claim_job job = {0};
    size_t seed = 0;
    if (!cli_count(call, POINTS_OPTION, 1, &job.options.points) ||
        !cli_count(call, SEED_OPTION, 0, &seed) ||
        !cli_number(call, TOLERANCE_OPTION, &job.options.tolerance))
        return CLI_FAILURE;
    job.options.seed = seed;
    const char *claim = cli_text(call, CLAIM_OPTION);
    if (!claim) return cli_fail("check needs --claim FORMULA, the derivative to test");
    const bool ready = cli_formula_read(&job.formula, call, cli_text(call, FILE_OPTION), true) &&
                       find_wrt(&job, cli_text(call, WRT_OPTION)) && read_claim(&job, claim);
    const cli_status status = ready ? judge_claim(&job) : CLI_FAILURE;
    free(job.used);
    free(job.varied);
    free(job.options.counterexample);
    cli_formula_free(&job.formula);
    return status;
}

const cli_command cli_check = {
    .name = "check",
    .arguments = "FORMULA [NAME=VALUE...]",
    .most_arguments = SIZE_MAX,
    .summary = "Test a derivative worked out by hand",
    .details = "Inputs are random scalars. NAME=NUMBER fixes one, and NAME=LIST gives its shape.\n"
               "The list's entries vary too if they are all equal or --wrt depends on them.\n"
               "The exit status is 0 if the claim holds, 1 if it is wrong, and 2 for bad input\n"
               "or too few usable points.\n\n"
               "  gradweave check 'net = w*x + b; o = sigmoid(net); E = (t-o)^2/2' \\\n"
               "      --wrt net --claim '-(t-o)*o*(1-o)'\n",
    .options =
        {
            [WRT_OPTION] = {"wrt", "NAME", "the input or statement to differentiate by"},
            [CLAIM_OPTION] = {"claim", "FORMULA", "the derivative, in the formula's names"},
            [FILE_OPTION] = {"file", "PATH", "read the formula from a file; - is standard input"},
            [POINTS_OPTION] = {"points", "N", "how many points must agree (500)"},
            [SEED_OPTION] = {"seed", "N", "choose other points (0)"},
            [TOLERANCE_OPTION] = {"tolerance", "X", "the relative difference to allow (1e-9)"},
        },
    .run = run_check,
};
