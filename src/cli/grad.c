/* gradweave grad: a formula's value and gradients. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/formula_pictures.h"
#include "cli/formulas.h"

enum {
    FILE_OPTION = CLI_PICTURE_OPTION_COUNT,
    FORMULA_OPTION,
    LATEX_OPTION,
    STEPS_OPTION,
    HESSIAN_OPTION,
    JSON_OPTION
};
enum { CELL_WIDTH = 18, WIDEST_LABEL = 40 };

typedef struct {
    gw_graph *graph;
    gw_node result;
    gw_node *named; /* the inputs, then the formula's other names */
    size_t named_count, input_count;
    gw_node hessian; /* its graph is NULL when not asked for */
    bool has_values; /* no input is only a shape */
    bool formulas, latex, steps;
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

static void print_gradient_table(const grad_results *formula) {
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

static void print_hessian_table(const grad_results *formula, gw_node hessian) {
    const gw_node *inputs = formula->named;
    const int width = widest_label(formula->named, formula->named_count);
    printf("\n%-*s", width, "Hessian");
    for (size_t k = 0; k < formula->input_count; k++) {
        for (size_t i = 0; i < gw_size(inputs[k]); i++) {
            const int room = CELL_WIDTH - label_width(inputs[k], i);
            print_label(inputs[k], i, room > 0 ? room : 1, 0);
        }
    }
    putchar('\n');
    const size_t columns = gw_shape_of(hessian).dims[1];
    for (size_t k = 0, cell = 0; k < formula->input_count; k++) {
        for (size_t i = 0; i < gw_size(inputs[k]); i++) {
            print_label(inputs[k], i, 0, width - label_width(inputs[k], i));
            for (size_t j = 0; j < columns; j++)
                print_cell(CELL_WIDTH, gw_value_at(hessian, cell++));
            putchar('\n');
        }
    }
}

/* For a result of several elements, a row for each. */
static gw_node jacobian_by(const grad_results *results, size_t k) {
    return gw_jacobian(results->result, 1, &results->named[k]);
}

static void print_rounded(FILE *out, double value) {
    (void)fprintf(out, "%.10g", isnan(value) ? NAN : value + 0.0);
}

static void print_grad_numbers(const grad_results *results) {
    const gw_node y = results->result;
    printf("%s = ", gw_name_of(y) && !cli_is_input(y) ? gw_name_of(y) : "value");
    cli_print_elements(gw_size(y) == 1 ? gw_sum(y) : y, gw_value_at, print_rounded);
    putchar('\n');
    if (gw_size(y) == 1 && results->named_count) print_gradient_table(results);
    for (size_t k = 0; gw_size(y) > 1 && k < results->input_count; k++) {
        printf("Jacobian by %s: ", gw_name_of(results->named[k]));
        cli_print_elements(jacobian_by(results, k), gw_value_at, print_rounded);
        putchar('\n');
    }
    if (results->formulas || results->steps) putchar('\n');
}

static bool has_formula(const grad_results *results, size_t k) {
    return !gw_same(results->named[k], results->result) || k < results->input_count;
}

static void print_grad_text(const grad_results *results) {
    const gw_node y = results->result;
    if (results->has_values) print_grad_numbers(results);
    for (size_t k = 0; results->formulas && k < results->named_count; k++)
        if (has_formula(results, k)) cli_print_derivative(y, results->named[k], results->latex);
    if (results->formulas && results->steps) putchar('\n');
    if (results->steps)
        gw_steps_to_stream(
            y, results->input_count, results->named, stdout,
            &(gw_formula_options){.latex = results->latex, .values = results->has_values});
    if (results->hessian.graph) print_hessian_table(results, results->hessian);
    const gw_trace_report trace = results->has_values ? gw_trace(y) : (gw_trace_report){0};
    if (trace.kind == GW_TRACE_VALUE || trace.kind == GW_TRACE_GRADIENT)
        printf("\nFirst not finite: %s\n", trace.message);
}

static void print_json_key(const grad_results *results, size_t k) {
    if (k) printf(", ");
    cli_json_string(stdout, gw_name_of(results->named[k]));
    printf(": ");
}

static void print_json_numbers(const grad_results *results) {
    const gw_node y = results->result;
    printf("\"value\": ");
    cli_print_elements(gw_size(y) == 1 ? gw_sum(y) : y, gw_value_at, cli_json_number);
    printf(", \"%s\": {", gw_size(y) == 1 ? "grad" : "jacobian");
    for (size_t k = 0; k < results->named_count; k++) {
        print_json_key(results, k);
        if (gw_size(y) == 1)
            cli_print_elements(results->named[k], gw_grad_at, cli_json_number);
        else
            cli_print_elements(jacobian_by(results, k), gw_value_at, cli_json_number);
    }
    printf("}%s", results->formulas ? ", " : "");
}

static void print_grad_json(const grad_results *results, bool with_hessian) {
    putchar('{');
    if (results->has_values) print_json_numbers(results);
    if (results->formulas) printf("\"formula\": {");
    for (size_t k = 0; results->formulas && k < results->named_count; k++) {
        char *text = cli_derivative_text(results->result, results->named[k], results->latex);
        print_json_key(results, k);
        cli_json_string(stdout, text);
        free(text);
    }
    if (results->formulas) putchar('}');
    if (results->steps) {
        printf("%s\"steps\": ", results->has_values || results->formulas ? ", " : "");
        cli_json_steps(
            results->result, results->input_count, results->named,
            (gw_formula_options){.latex = results->latex, .values = results->has_values});
    }
    if (with_hessian) printf(", \"hessian\": %s", results->hessian.graph ? "" : "[]");
    if (results->hessian.graph) cli_print_elements(results->hessian, gw_value_at, cli_json_number);
    puts("}");
}

/* What comes before the first input is the sizes that shapes name. */
static void collect_names(grad_results *results, const cli_formula *formula) {
    const size_t count = gw_node_count(results->graph);
    results->named = cli_allocate(count, sizeof(gw_node));
    for (size_t i = 0; i < count; i++) {
        const gw_node node = gw_node_at(results->graph, i);
        if (gw_name_of(node) && cli_is_input(node)) results->named[results->named_count++] = node;
    }
    results->input_count = results->named_count;
    for (size_t i = formula->n_inputs ? results->named[0].index : 0; i < count; i++) {
        const gw_node node = gw_node_at(results->graph, i);
        if (gw_name_of(node) && !cli_is_input(node)) results->named[results->named_count++] = node;
    }
    results->has_values = results->input_count == formula->n_inputs;
    for (size_t k = 0; k < formula->n_inputs; k++)
        results->has_values &= strchr(formula->inputs[k], '=') || strstr(formula->inputs[k], "＝");
}

static bool compute_gradients(const cli_call *call, const cli_formula *formula,
                              grad_results *results) {
    size_t offset = SIZE_MAX;
    const bool in_symbols = results->formulas || results->steps;
    results->result = gw_parse(results->graph, formula->text,
                               &(gw_parse_options){.make_variables = in_symbols,
                                                   .error_offset = &offset,
                                                   .n_inputs = formula->n_inputs,
                                                   .inputs = formula->inputs,
                                                   .split_words = true,
                                                   .number_namesakes = true});
    if (gw_error(results->graph)) {
        cli_report_text_error(results->graph, formula->what, formula->text, offset);
        return false;
    }
    collect_names(results, formula);
    bool needs_values = !in_symbols || cli_given(call, HESSIAN_OPTION), draws = false;
    for (size_t option = 0; option < CLI_PICTURE_OPTION_COUNT; option++)
        draws |= cli_given(call, option);
    if ((needs_values || draws) && !results->has_values) {
        cli_fail("every input needs a value, as in x=[1,2]; shapes are enough only for --formula "
                 "and --steps");
        return false;
    }
    if (gw_size(results->result) > 1 &&
        (draws || results->steps || cli_given(call, HESSIAN_OPTION))) {
        cli_fail("the result has %zu elements, but a scalar is needed here; wrap it in sum(...), "
                 "or pick one as in (...)[0]",
                 gw_size(results->result));
        return false;
    }
    if (cli_given(call, HESSIAN_OPTION) && results->input_count)
        results->hessian = gw_hessian(results->result, results->input_count, results->named);
    if (results->has_values && gw_size(results->result) == 1) gw_backward(results->result);
    if (results->has_values) gw_value_at(results->result, 0);
    return cli_graph_ok(results->graph) &&
           cli_draw_formula(call, results->result, cli_text(call, FILE_OPTION));
}

static cli_status run_grad(const cli_call *call) {
    cli_formula formula;
    if (!cli_formula_read(&formula, call, cli_text(call, FILE_OPTION))) return CLI_FAILURE;
    if (!formula.text) return cli_fail("grad needs a formula or --file; see gradweave grad --help");
    grad_results results = {gw_graph_new(), .latex = cli_given(call, LATEX_OPTION),
                            .steps = cli_given(call, STEPS_OPTION)};
    results.formulas = cli_given(call, FORMULA_OPTION) || (results.latex && !results.steps);
    bool ok = cli_graph_ok(results.graph) && compute_gradients(call, &formula, &results);
    if (ok && cli_given(call, JSON_OPTION))
        print_grad_json(&results, cli_given(call, HESSIAN_OPTION));
    else if (ok)
        print_grad_text(&results);
    ok = ok && cli_graph_ok(results.graph);
    free(results.named);
    free(formula.contents);
    gw_graph_free(results.graph);
    return ok ? CLI_SUCCESS : CLI_FAILURE;
}

const cli_command cli_grad = {
    .name = "grad",
    .arguments = "FORMULA [NAME=VALUE...]",
    .most_arguments = SIZE_MAX,
    .summary = "Print a formula's value and gradients",
    .details = "A value is a number or a list, such as [1,2] or [[1,2],[3,4]]. --formula and\n"
               "--steps need no values: just give each tensor's shape, such as x:3 or W:mxn.\n"
               "Type the formula as in a book, or in LaTeX. \"name = ...;\" names a value,\n"
               "and the last statement is the result.\n\n"
               "  gradweave grad 'net = wᵀx + b; o = σ(net); E = (t-o)^2/2' \\\n"
               "      w=[.5,-.3,.8] x=[1,2,-1] b=.1 t=1 --draw neuron.png\n"
               "  gradweave grad '||Ax - b||^2' A:mxn x:n b:m --formula\n",
    .options =
        {
            [FILE_OPTION] = {"file", "PATH", "read the formula from a file; - is standard input"},
            [FORMULA_OPTION] = {"formula", NULL, "also print each derivative as a formula"},
            [LATEX_OPTION] = {"latex", NULL, "write formulas and steps in LaTeX"},
            [STEPS_OPTION] = {"steps", NULL, "also print the chain rule, a statement at a time"},
            [HESSIAN_OPTION] = {"hessian", NULL, "also print the matrix of second derivatives"},
            [JSON_OPTION] = {"json", NULL, "print JSON, with every digit"},
            CLI_PICTURE_OPTIONS,
        },
    .run = run_grad,
};
