#include "cli/marking.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMES_LISTED = 30 };

static const char *const mistake_words[] = {
    [GW_MISTAKE_UNKNOWN] = "unknown",
    [GW_MISTAKE_SIGN] = "sign",
    [GW_MISTAKE_CONSTANT] = "constant",
    [GW_MISTAKE_MISSING_FACTOR] = "missing factor",
    [GW_MISTAKE_EXTRA_FACTOR] = "extra factor",
    [GW_MISTAKE_MISSING_TERM] = "missing term",
    [GW_MISTAKE_EXTRA_TERM] = "extra term",
    [GW_MISTAKE_TRANSPOSED] = "transposed",
    [GW_MISTAKE_ORDER] = "order",
    [GW_MISTAKE_PRODUCT] = "product",
    [GW_MISTAKE_NAME] = "name",
    [GW_MISTAKE_EXPONENT] = "exponent",
    [GW_MISTAKE_ASSUMPTION] = "assumption",
    [GW_MISTAKE_SHAPE] = "shape",
};

typedef struct {
    gw_graph *graph;
    const gw_exercise *exercise;
    cli_marking_style style;
    gw_marking marking;
    char verdict[2048]; /* in words */
    gw_node *inputs;    /* those given, then the others */
    size_t n_inputs;
    bool *used; /* by node index */
} marked_claim;

static void put_verdict_in_words(marked_claim *claim) {
    const gw_marking *marking = &claim->marking;
    const char *cause = claim->style.hint ? marking->hint : marking->message;
    const size_t size = sizeof claim->verdict;
    if (gw_error(claim->graph))
        (void)snprintf(claim->verdict, size, "%s%s",
                       !marking->faulty_text || marking->error_offset == SIZE_MAX ? ""
                       : marking->faulty_text == claim->exercise->claim           ? "in the claim, "
                                                                        : "in the formula, ",
                       gw_error(claim->graph));
    else if (marking->report.verdict == GW_REFUTED)
        (void)snprintf(claim->verdict, size, "the claim is wrong%s%s", *cause ? ": " : "", cause);
    else
        (void)snprintf(claim->verdict, size, "%s%s%s%s", marking->report.message,
                       marking->is_negative && marking->report.verdict == GW_HOLDS
                           ? " for the negative of the derivative"
                           : "",
                       *marking->reading ? ", reading " : "", marking->reading);
}

static void find_inputs(marked_claim *claim) {
    const size_t count = gw_node_count(claim->graph);
    claim->inputs = cli_allocate(count, sizeof(gw_node));
    claim->used = cli_allocate(count, sizeof(bool));
    for (size_t i = 0; i < count; i++) {
        const gw_node node = gw_node_at(claim->graph, i);
        if (cli_is_input(node) && gw_name_of(node)) claim->inputs[claim->n_inputs++] = node;
    }
    if (!gw_error(claim->graph))
        gw_mark_ancestors(claim->marking.claim.graph ? 2 : 1,
                          (gw_node[]){claim->marking.y, claim->marking.claim}, claim->used);
}

static bool is_fixed(const marked_claim *claim, size_t k) {
    return k < claim->exercise->n_inputs && claim->exercise->fixed[k];
}

typedef enum { VARIED_NAMES, FIXED_VALUES, ALL_VALUES } input_listing;

static void print_inputs(const marked_claim *claim, const char *title, input_listing listing) {
    for (size_t k = 0; k < claim->n_inputs; k++) {
        const gw_node input = claim->inputs[k];
        if (!claim->used[input.index] ||
            (listing != ALL_VALUES && is_fixed(claim, k) != (listing == FIXED_VALUES)))
            continue;
        printf("%s %s%s", title, gw_name_of(input), listing == VARIED_NAMES ? "" : "=");
        if (listing != VARIED_NAMES) cli_print_elements(input, gw_value_at, cli_write_number);
        title = "";
    }
    if (!*title) putchar('\n');
}

/* The list of names shows up a slip such as wx for w*x, which the formula took as an input. */
static cli_status report_failure(const marked_claim *claim) {
    const gw_marking *marking = &claim->marking;
    const bool of_claim = marking->faulty_text == claim->exercise->claim;
    if (!gw_error(claim->graph))
        return cli_fail("%s. Use NAME=VALUE to give an input a value inside the domain",
                        marking->report.message);
    cli_report_text_error(claim->graph, of_claim ? "the claim" : claim->style.formula_source,
                          marking->faulty_text, marking->error_offset);
    size_t named = 0;
    for (size_t i = 0; i < gw_node_count(claim->graph); i++)
        named += gw_name_of(gw_node_at(claim->graph, i)) != NULL;
    if (named == 0 || named > MOST_NAMES_LISTED) return CLI_FAILURE;
    (void)fputs("The formula's names are:", stderr);
    for (size_t i = 0; i < gw_node_count(claim->graph); i++)
        if (gw_name_of(gw_node_at(claim->graph, i)))
            (void)fprintf(stderr, " %s", gw_name_of(gw_node_at(claim->graph, i)));
    (void)fputc('\n', stderr);
    return CLI_FAILURE;
}

static void print_as_read(const marked_claim *claim) {
    const gw_marking *marking = &claim->marking;
    char *formula = cli_formula_text(marking->y, true);
    if (*formula) printf("Read as: %s\n", formula);
    free(formula);
    if (marking->claim.graph) {
        char *text = cli_formula_text(marking->claim, false);
        char *entry = marking->entry.graph ? cli_formula_text(marking->entry, false) : NULL;
        if (*text)
            printf("Claim:   %s∂%s/∂%s = %s\n", marking->is_negative ? "-" : "",
                   gw_name_of(marking->y) ? gw_name_of(marking->y) : "",
                   entry ? entry : gw_name_of(marking->x), text);
        free(text);
        free(entry);
    }
    if (*marking->reading && marking->report.verdict == GW_REFUTED)
        printf("This reads %s.\n", marking->reading);
}

static void print_counterexample(const marked_claim *claim) {
    const gw_marking *marking = &claim->marking;
    const gw_claim_report *report = &marking->report;
    print_inputs(claim, "Counterexample:", ALL_VALUES);
    const gw_node x = marking->entry.graph ? marking->entry : marking->x;
    cli_place place = cli_place_of(gw_size(marking->y) == 1 ? x : marking->y, report->element);
    if (gw_size(x) > 1 && gw_size(marking->y) > 1)
        (void)snprintf(place.text, sizeof place.text, "[%zu,%zu]", report->element / gw_size(x),
                       report->element % gw_size(x));
    printf("    claim%s      = %.12g\n    derivative%s = %.12g\n", place.text,
           isnan(report->claimed) ? NAN : report->claimed + 0.0, place.text, report->derived + 0.0);
}

static gw_formula_options step_options(const marked_claim *claim) {
    bool has_values = true;
    for (size_t k = 0; k < claim->n_inputs; k++)
        has_values &= is_fixed(claim, k) || !claim->used[claim->inputs[k].index];
    return (gw_formula_options){.latex = claim->style.latex, .values = has_values};
}

static bool shows_steps(const marked_claim *claim) {
    return claim->style.steps && gw_size(claim->marking.y) == 1 &&
           !(claim->style.hint && claim->marking.report.verdict != GW_HOLDS);
}

static void print_marking(const marked_claim *claim) {
    const gw_marking *marking = &claim->marking;
    for (size_t k = 0; k < claim->exercise->n_inputs; k++)
        if (!claim->used[claim->inputs[k].index])
            (void)fprintf(stderr, "gradweave: note that the formula does not use %s\n",
                          gw_name_of(claim->inputs[k]));
    printf("%c%s.\n", toupper((unsigned char)claim->verdict[0]), claim->verdict + 1);
    print_as_read(claim);
    if (marking->report.verdict == GW_HOLDS) {
        print_inputs(claim, "Varied:", VARIED_NAMES);
        print_inputs(claim, "Fixed:", FIXED_VALUES);
    } else if (!claim->style.hint) {
        if (marking->has_counterexample) print_counterexample(claim);
        cli_print_derivative(marking->y, marking->x, claim->style.latex);
    }
    if (!shows_steps(claim)) return;
    const gw_formula_options options = step_options(claim);
    putchar('\n');
    gw_steps_to_stream(marking->y, 1, &marking->x, stdout, &options);
}

static void print_json_field(const char *key, const char *text) {
    if (!text || !*text) return;
    printf(", \"%s\": ", key);
    cli_json_string(stdout, text);
}

static void print_owned_field(const char *key, char *text) {
    print_json_field(key, text);
    free(text);
}

static void print_json_counterexample(const marked_claim *claim) {
    const char *opening = ", \"counterexample\": {";
    for (size_t k = 0; k < claim->n_inputs; k++, opening = ", ") {
        printf("%s", opening);
        cli_json_string(stdout, gw_name_of(claim->inputs[k]));
        printf(": ");
        cli_print_elements(claim->inputs[k], gw_value_at, cli_json_number);
    }
    if (claim->n_inputs) putchar('}');
}

static void print_marking_json(const marked_claim *claim, cli_status status, const char *label) {
    const gw_marking *marking = &claim->marking;
    const bool failed = gw_error(claim->graph);
    printf("{\"verdict\": \"%s\"", status == CLI_SUCCESS   ? "holds"
                                   : status == CLI_REFUTED ? "wrong"
                                   : failed                ? "error"
                                                           : "undecided");
    print_json_field("id", label);
    print_json_field("message", claim->verdict);
    if (status == CLI_REFUTED) print_json_field("mistake", mistake_words[marking->mistake]);
    if (!failed) {
        print_json_field("reading", marking->reading);
        print_owned_field("formula", cli_formula_text(marking->y, true));
        if (marking->claim.graph)
            print_owned_field("claim", cli_formula_text(marking->claim, false));
        if (!claim->style.hint)
            print_owned_field("derivative",
                              cli_derivative_text(marking->y, marking->x, claim->style.latex));
        if (!claim->style.hint && marking->has_counterexample) print_json_counterexample(claim);
        if (shows_steps(claim)) {
            printf(", \"steps\": ");
            cli_json_steps(marking->y, 1, &marking->x, step_options(claim));
        }
    }
    putchar('}');
}

cli_status cli_mark(const gw_exercise *given, cli_marking_style style, const char *label) {
    gw_exercise exercise = *given;
    exercise.fixed = cli_allocate(exercise.n_inputs, sizeof(bool));
    marked_claim claim = {gw_graph_new(), &exercise, .style = style};
    claim.marking = gw_mark_exercise(claim.graph, &exercise);
    put_verdict_in_words(&claim);
    find_inputs(&claim);
    const gw_verdict verdict = claim.marking.report.verdict;
    cli_status status = verdict == GW_HOLDS     ? CLI_SUCCESS
                        : verdict == GW_REFUTED ? CLI_REFUTED
                                                : CLI_FAILURE;
    if (style.json)
        print_marking_json(&claim, status, label);
    else if (label)
        printf("%s: %s\n", label, claim.verdict);
    else if (status == CLI_FAILURE)
        report_failure(&claim);
    else
        print_marking(&claim);
    if (status != CLI_FAILURE && !cli_graph_ok(claim.graph)) status = CLI_FAILURE;
    free(claim.inputs);
    free(claim.used);
    free(exercise.fixed);
    gw_graph_free(claim.graph);
    return status;
}
