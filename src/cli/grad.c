/* gradweave grad: a formula's value and gradients. */
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/formulas.h"

enum { FILE_OPTION, FORMULA_OPTION, LATEX_OPTION, HESSIAN_OPTION, JSON_OPTION, DRAW_OPTION };
enum { CELL_WIDTH = 18, WIDEST_LABEL = 40 };

typedef struct {
    cli_formula formula;
    gw_node *derivatives; /* one for each name, or NULL */
    gw_node hessian;      /* its graph is NULL when not asked for */
    bool latex;
} grad_results;

/* Adding 0 turns −0 into 0. */
static void print_cell(int width, double value) {
    printf("%*.10g", width, isnan(value) ? NAN : value + 0.0);
}

static int label_width(gw_node node, size_t element) {
    const size_t width = cli_width(gw_name_of(node)) + cli_width(cli_place_of(node, element).text);
    return width < WIDEST_LABEL ? (int)width : WIDEST_LABEL;
}

static int widest_label(const gw_node *nodes, size_t count) {
    int widest = sizeof "Hessian" - 1;
    for (size_t k = 0; k < count; k++) {
        const int width = label_width(nodes[k], gw_size(nodes[k]) - 1);
        if (width > widest) widest = width;
    }
    return widest;
}

static void print_label(gw_node node, size_t element, int before, int after) {
    printf("%*s%s%s%*s", before, "", gw_name_of(node), cli_place_of(node, element).text, after, "");
}

static void print_gradient_table(const cli_formula *formula) {
    const int width = widest_label(formula->named, formula->named_count);
    printf("\n%-*s%*s%*s\n", width, "name", CELL_WIDTH, "value", CELL_WIDTH, "gradient");
    for (size_t k = 0; k < formula->named_count; k++) {
        const gw_node node = formula->named[k];
        for (size_t i = 0; i < gw_size(node); i++) {
            print_label(node, i, 0, width - label_width(node, i));
            print_cell(CELL_WIDTH, gw_value_at(node, i));
            print_cell(CELL_WIDTH, gw_grad_at(node, i));
            putchar('\n');
        }
    }
}

static void print_hessian_table(const cli_formula *formula, gw_node hessian) {
    const gw_node *inputs = formula->named;
    const int width = widest_label(formula->named, formula->named_count);
    printf("\n%-*s", width, "Hessian");
    for (size_t k = 0; k < formula->given_count; k++) {
        for (size_t i = 0; i < gw_size(inputs[k]); i++) {
            const int room = CELL_WIDTH - label_width(inputs[k], i);
            print_label(inputs[k], i, room > 0 ? room : 1, 0);
        }
    }
    putchar('\n');
    const size_t columns = gw_shape_of(hessian).dims[1];
    for (size_t k = 0, cell = 0; k < formula->given_count; k++) {
        for (size_t i = 0; i < gw_size(inputs[k]); i++) {
            print_label(inputs[k], i, 0, width - label_width(inputs[k], i));
            for (size_t j = 0; j < columns; j++)
                print_cell(CELL_WIDTH, gw_value_at(hessian, cell++));
            putchar('\n');
        }
    }
}

static void print_grad_text(const grad_results *results) {
    const cli_formula *formula = &results->formula;
    const gw_node y = formula->result;
    printf("%s = ", gw_name_of(y) && !cli_is_input(y) ? gw_name_of(y) : "value");
    print_cell(0, gw_value_at(y, 0));
    putchar('\n');
    if (formula->named_count) print_gradient_table(formula);
    if (results->derivatives) putchar('\n');
    for (size_t k = 0; results->derivatives && k < formula->named_count; k++)
        if (!gw_same(formula->named[k], y) || k < formula->given_count)
            cli_print_derivative(y, formula->named[k], results->derivatives[k], results->latex);
    if (results->hessian.graph) print_hessian_table(formula, results->hessian);
    const gw_trace_report trace = gw_trace(y);
    if (trace.kind == GW_TRACE_VALUE || trace.kind == GW_TRACE_GRADIENT)
        printf("\nFirst not finite: %s\n", trace.message);
}

static void print_json_key(const cli_formula *formula, size_t k) {
    if (k) printf(", ");
    cli_json_string(stdout, gw_name_of(formula->named[k]));
    printf(": ");
}

static void print_grad_json(const grad_results *results, bool with_hessian) {
    const cli_formula *formula = &results->formula;
    printf("{\"value\": ");
    cli_json_number(stdout, gw_value_at(formula->result, 0));
    printf(", \"grad\": {");
    for (size_t k = 0; k < formula->named_count; k++) {
        print_json_key(formula, k);
        cli_print_elements(formula->named[k], gw_grad_at, cli_json_number);
    }
    if (results->derivatives) printf("}, \"formula\": {");
    for (size_t k = 0; results->derivatives && k < formula->named_count; k++) {
        char *text = cli_formula_text(results->derivatives[k], results->latex);
        print_json_key(formula, k);
        cli_json_string(stdout, text);
        free(text);
    }
    putchar('}');
    if (with_hessian) printf(", \"hessian\": %s", results->hessian.graph ? "" : "[]");
    if (results->hessian.graph) cli_print_elements(results->hessian, gw_value_at, cli_json_number);
    puts("}");
}

static bool compute_gradients(const cli_call *call, grad_results *results) {
    const cli_formula *formula = &results->formula;
    if (results->latex || cli_given(call, FORMULA_OPTION)) {
        results->derivatives = cli_allocate(formula->named_count, sizeof(gw_node));
        gw_derive_all(formula->result, formula->named_count, formula->named, results->derivatives);
    }
    if (cli_given(call, HESSIAN_OPTION) && formula->given_count)
        results->hessian = gw_hessian(formula->result, formula->given_count, formula->named);
    if (gw_backward(formula->result) == GW_OK && cli_given(call, DRAW_OPTION))
        gw_draw(formula->result, cli_text(call, DRAW_OPTION), NULL);
    return cli_graph_ok(formula->graph);
}

static cli_status run_grad(const cli_call *call) {
    const char *file = cli_text(call, FILE_OPTION), *picture = cli_text(call, DRAW_OPTION);
    if (picture && !cli_may_write(picture, CLI_PICTURE, 1, &file)) return CLI_FAILURE;
    grad_results results = {.latex = cli_given(call, LATEX_OPTION)};
    bool ok =
        cli_formula_read(&results.formula, call, file, false) && compute_gradients(call, &results);
    if (ok && cli_given(call, JSON_OPTION))
        print_grad_json(&results, cli_given(call, HESSIAN_OPTION));
    else if (ok)
        print_grad_text(&results);
    ok = ok && cli_graph_ok(results.formula.graph);
    free(results.derivatives);
    cli_formula_free(&results.formula);
    return ok ? CLI_SUCCESS : CLI_FAILURE;
}

const cli_command cli_grad = {
    .name = "grad",
    .arguments = "FORMULA [NAME=VALUE...]",
    .most_arguments = SIZE_MAX,
    .summary = "Print a formula's value and gradients",
    .details = "A value is a number or a list, such as [1,2] or [[1,2],[3,4]]. Formulas have\n"
               "+ - * / ^ @, comparisons, functions such as sigmoid(x) and sum(v), v[0], and\n"
               "statements \"name = ...;\". The last statement is the result.\n\n"
               "  gradweave grad 'net = dot(w,x) + b; o = sigmoid(net); E = (t-o)^2/2' \\\n"
               "      w=[.5,-.3,.8] x=[1,2,-1] b=.1 t=1 --draw neuron.png\n",
    .options =
        {
            [FILE_OPTION] = {"file", "PATH", "read the formula from a file; - is standard input"},
            [FORMULA_OPTION] = {"formula", NULL, "also print each derivative as a formula"},
            [LATEX_OPTION] = {"latex", NULL, "the same, in LaTeX"},
            [HESSIAN_OPTION] = {"hessian", NULL, "also print the inputs' second derivatives"},
            [JSON_OPTION] = {"json", NULL, "print JSON, with every digit"},
            [DRAW_OPTION] = {"draw", "PATH", "draw the graph as .png, .svg, .pdf or .dot"},
        },
    .run = run_grad,
};
