/* Calls by name. Elementwise ops come from the library's own list, so only the others have a
 * row here. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "formula/parser.h"

typedef struct {
    gw_graph *graph;
    const gw_node *x;
    size_t nodes;
    size_t counts[4];
    double constant;
    int axis;
    gw_shape shape;
} call_arguments;

typedef struct {
    const char *name;
    const char *usage;
    /* x is a node, + more nodes, a an axis, n a whole number, c any number and s a shape.
     * The nodes come first. */
    const char *signature;
    gw_node (*unary)(gw_node);
    gw_node (*binary)(gw_node, gw_node);
    gw_node (*along)(gw_node, int);
    gw_node (*general)(const call_arguments *);
} tensor_function;

static gw_node call_reshape(const call_arguments *a) { return gw_reshape(a->x[0], a->shape); }
static gw_node call_broadcast(const call_arguments *a) { return gw_broadcast(a->x[0], a->shape); }
static gw_node call_at(const call_arguments *a) { return gw_at(a->x[0], a->counts[0]); }

static gw_node call_permute(const call_arguments *a) {
    if (a->shape.rank == gw_shape_of(a->x[0]).rank) return gw_permute(a->x[0], a->shape.dims);
    return gw_permute(a->x[0], NULL);
}

static gw_node call_stack(const call_arguments *a) { return gw_stack(a->nodes, a->x); }
static gw_node call_concat(const call_arguments *a) { return gw_concat(a->nodes, a->x, a->axis); }
static gw_node call_scatter(const call_arguments *a) {
    return gw_scatter(a->x[0], a->x[1], a->counts[0]);
}

static gw_node call_slice(const call_arguments *a) {
    return gw_slice_step(a->x[0], a->axis, a->counts[1], a->counts[2], a->counts[3]);
}

static gw_node call_pad(const call_arguments *a) {
    return gw_pad_step(a->x[0], a->axis, a->counts[1], a->counts[2], a->counts[3]);
}

static gw_node call_at_axis(const call_arguments *a) {
    return gw_at_axis(a->x[0], a->axis, a->counts[1]);
}
static gw_node call_one_hot(const call_arguments *a) { return gw_one_hot(a->x[0], a->counts[0]); }
static gw_node call_identity(const call_arguments *a) {
    return gw_identity(a->graph, a->counts[0]);
}

static gw_node call_recurrence(const call_arguments *a) {
    return gw_recurrence(a->x[0], a->x[1], a->axis, a->constant);
}

static gw_node call_reverse_recurrence(const call_arguments *a) {
    return gw_reverse_recurrence(a->x[0], a->x[1], a->axis, a->constant);
}

static gw_node all_in_a_row(gw_node x) { return gw_reshape(x, (gw_shape){1, {gw_size(x)}}); }
static gw_node largest_element(gw_node x) { return gw_max_axis(all_in_a_row(x), 0); }
static gw_node smallest_element(gw_node x) { return gw_min_axis(all_in_a_row(x), 0); }
static gw_node place_of_largest(gw_node x) { return gw_argmax(all_in_a_row(x), 0); }
static gw_node place_of_smallest(gw_node x) { return gw_argmin(all_in_a_row(x), 0); }
static gw_node running_total(gw_node x) { return gw_cumsum(all_in_a_row(x), 0); }

/* Rows of one name stand together, and differ in their number of arguments. */
static const tensor_function tensor_functions[] = {
    {"dot", "a, b", "xx", .binary = gw_dot},
    {"outer", "a, b", "xx", .binary = gw_outer},
    {"matmul", "a, b", "xx", .binary = gw_matmul},
    {"transpose", "x", "x", .unary = gw_transpose},
    {"permute", "x, [1, 0]", "xs", .general = call_permute},
    {"sum", "x", "x", .unary = gw_sum},
    {"sum", "x, axis", "xa", .along = gw_sum_axis},
    {"mean", "x", "x", .unary = gw_mean},
    {"mean", "x, axis", "xa", .along = gw_mean_axis},
    {"max", "a, b", "xx", .binary = gw_max},
    {"max", "x", "x", .unary = largest_element},
    {"min", "a, b", "xx", .binary = gw_min},
    {"min", "x", "x", .unary = smallest_element},
    {"argmax", "x, axis", "xa", .along = gw_argmax},
    {"argmax", "x", "x", .unary = place_of_largest},
    {"argmin", "x, axis", "xa", .along = gw_argmin},
    {"argmin", "x", "x", .unary = place_of_smallest},
    {"prod", "x", "x", .unary = gw_prod},
    {"prod", "x, axis", "xa", .along = gw_prod_axis},
    {"prod_axis", "x, axis", "xa", .along = gw_prod_axis},
    {"variance", "x", "x", .unary = gw_variance},
    {"variance", "x, axis", "xa", .along = gw_variance_axis},
    {"variance_axis", "x, axis", "xa", .along = gw_variance_axis},
    {"sample_variance", "x", "x", .unary = gw_sample_variance},
    {"sample_variance", "x, axis", "xa", .along = gw_sample_variance_axis},
    {"sample_variance_axis", "x, axis", "xa", .along = gw_sample_variance_axis},
    {"std", "x", "x", .unary = gw_std},
    {"std", "x, axis", "xa", .along = gw_std_axis},
    {"std_axis", "x, axis", "xa", .along = gw_std_axis},
    {"sample_std", "x", "x", .unary = gw_sample_std},
    {"sample_std", "x, axis", "xa", .along = gw_sample_std_axis},
    {"sample_std_axis", "x, axis", "xa", .along = gw_sample_std_axis},
    {"norm", "x", "x", .unary = gw_norm},
    {"sum_axis", "x, axis", "xa", .along = gw_sum_axis},
    {"mean_axis", "x, axis", "xa", .along = gw_mean_axis},
    {"max_axis", "x, axis", "xa", .along = gw_max_axis},
    {"min_axis", "x, axis", "xa", .along = gw_min_axis},
    {"keep_axis", "reduction", "x", .unary = gw_keep_axis},
    {"cumsum", "x, axis", "xa", .along = gw_cumsum},
    {"cumsum", "x", "x", .unary = running_total},
    {"reverse_cumsum", "x, axis", "xa", .along = gw_reverse_cumsum},
    {"recurrence", "a, b, axis, first", "xxac", .general = call_recurrence},
    {"reverse_recurrence", "a, b, axis, last", "xxac", .general = call_reverse_recurrence},
    {"softmax", "x", "x", .unary = gw_softmax},
    {"log_softmax", "x", "x", .unary = gw_log_softmax},
    {"logsumexp", "x", "x", .unary = gw_logsumexp},
    {"cross_entropy", "logits, targets", "xx", .binary = gw_cross_entropy},
    {"squared_error", "outputs, targets", "xx", .binary = gw_squared_error},
    {"reshape", "x, [rows, columns]", "xs", .general = call_reshape},
    {"broadcast", "x, [rows, columns]", "xs", .general = call_broadcast},
    {"expand", "x, axis", "xa", .along = gw_expand},
    {"stack", "a, b, ...", "x+", .general = call_stack},
    {"at", "x, i", "xn", .general = call_at},
    {"concat", "a, b, ..., axis", "x+a", .general = call_concat},
    {"slice", "x, axis, begin, end", "xann", .general = call_slice},
    {"pad", "x, axis, begin, length", "xann", .general = call_pad},
    {"at_axis", "x, axis, i", "xan", .general = call_at_axis},
    {"slice_step", "x, axis, begin, end, step", "xannn", .general = call_slice},
    {"pad_step", "x, axis, begin, length, step", "xannn", .general = call_pad},
    {"diag", "x", "x", .unary = gw_diag},
    {"tr", "matrix", "x", .unary = gw_tr},
    {"solve", "A, b", "xx", .binary = gw_solve},
    {"inv", "A", "x", .unary = gw_inv},
    {"det", "A", "x", .unary = gw_det},
    {"logdet", "A", "x", .unary = gw_logdet},
    {"cholesky", "A", "x", .unary = gw_cholesky},
    {"identity", "n", "n", .general = call_identity},
    {"one_hot", "classes, n", "xn", .general = call_one_hot},
    {"gather", "table, indices", "xx", .binary = gw_gather},
    {"scatter", "x, indices, length", "xxn", .general = call_scatter},
    {"row_count", "x", "x", .unary = gw_row_count},
};

/* A node of the same name comes first, as σ is also a common name for a value. */
static const char *const function_aliases[][2] = {
    {"ln", "log"},         {"var", "variance"},
    {"trace", "tr"},       {"eye", "identity"},
    {"σ", "sigmoid"},      {"Σ", "sum"},
    {"sgn", "sign"},       {"arcsin", "asin"},
    {"arccos", "acos"},    {"arctan", "atan"},
    {"ReLU", "relu"},      {"arcsinh", "asinh"},
    {"arccosh", "acosh"},  {"arctanh", "atanh"},
    {"gammaln", "lgamma"}, {"log_ndtr", "log_normal_cdf"},
};

/* A function is known by row · FUNCTION_LISTS + list. */
enum { ELEMENTWISE_LIST = 1, TENSOR_LIST, CUSTOM_LIST, FUNCTION_LISTS };

static bool is_spelled_as(const char *name, const char *other) {
    return other && *name == *other && strcmp(name, other) == 0;
}

static size_t listed_function(const gw_custom_op *const *ops, const char *name) {
    for (size_t i = 0; ops && ops[i]; i++)
        if (is_spelled_as(name, ops[i]->name)) return i * FUNCTION_LISTS + CUSTOM_LIST;
    for (size_t i = 0; i < GW_LENGTH(tensor_functions); i++)
        if (is_spelled_as(name, tensor_functions[i].name)) return i * FUNCTION_LISTS + TENSOR_LIST;
    const char *listed;
    for (size_t i = 0; (listed = gw_op_at(i).name); i++)
        if (is_spelled_as(name, listed)) return i * FUNCTION_LISTS + ELEMENTWISE_LIST;
    return 0;
}

size_t gw_parser_find_function(const gw_parser *parser, const char *name) {
    const size_t function = listed_function(parser->options.ops, name);
    for (size_t i = 0; !function && i < GW_LENGTH(function_aliases); i++)
        if (is_spelled_as(name, function_aliases[i][0]) && !gw_find(parser->graph, name).graph)
            return listed_function(parser->options.ops, function_aliases[i][1]);
    return function;
}

bool gw_parser_callee(gw_parser *parser, size_t *function) {
    const char *name = gw_parser_word(parser, parser->token);
    if (!name) return false;
    *function = gw_parser_find_function(parser, name);
    if (*function) return true;
    gw_failure cause = {0};
    gw_failure_set(&cause, GW_ERROR_FORMAT, "%s is not a function", name);
    return gw_parser_missing_times(parser, cause.message, parser->token, parser->next);
}

static bool read_shape_argument(gw_parser *parser, const gw_parsed *list, gw_shape *shape) {
    const size_t rank = list->shape.rank ? list->shape.dims[0] : 1;
    if (list->node.graph || list->shape.rank > 1 || rank > GW_MAX_RANK)
        return gw_parser_fail(parser, list->at,
                              "expected a shape such as [2, 3], of %d axes at most", GW_MAX_RANK);
    shape->rank = rank;
    for (size_t i = 0; i < rank; i++)
        if (!gw_parser_count(parser, parser->numbers[list->first + i], list->at, &shape->dims[i]))
            return false;
    return true;
}

/* Reads the arguments that follow the nodes. */
static bool read_call_settings(gw_parser *parser, const char *kinds, size_t operand,
                               call_arguments *arguments) {
    for (size_t i = 0; kinds[i]; i++, operand++) {
        const gw_parsed *parsed = &parser->operands[operand];
        if (kinds[i] == 's') return read_shape_argument(parser, parsed, &arguments->shape);
        double number = NAN;
        const bool is_number = gw_parser_is_number(parser, operand, &number);
        if (kinds[i] == 'c') {
            arguments->constant = number;
            return is_number || gw_parser_fail(parser, parsed->at, "expected a number");
        }
        const bool is_axis = kinds[i] == 'a';
        if (!gw_parser_count(parser, is_axis ? fabs(number) : number, parsed->at,
                             &arguments->counts[i]))
            return false;
        if (is_axis) arguments->axis = (int)fmax(fmin(number, INT_MAX), -INT_MAX);
    }
    return true;
}

static bool signature_takes(const char *signature, size_t count) {
    return strchr(signature, '+') ? count >= strlen(signature) - 1 : count == strlen(signature);
}

static gw_node build_tensor_call(const tensor_function *f, const call_arguments *a) {
    if (f->unary) return f->unary(a->x[0]);
    if (f->binary) return f->binary(a->x[0], a->x[1]);
    return f->along ? f->along(a->x[0], a->axis) : f->general(a);
}

static bool call_tensor_function(gw_parser *parser, gw_open_item call, size_t row) {
    const size_t count = parser->operand_count - call.base, at = call.token.begin;
    const tensor_function *first = &tensor_functions[row];
    while (!signature_takes(tensor_functions[row].signature, count))
        if (++row == GW_LENGTH(tensor_functions) ||
            strcmp(tensor_functions[row].name, first->name) != 0)
            return gw_parser_fail(parser, at, "expected %s(%s), not %zu argument%s", first->name,
                                  first->usage, count, count == 1 ? "" : "s");
    const tensor_function *function = &tensor_functions[row];
    const char *settings = function->signature + strspn(function->signature, "x+");
    call_arguments arguments = {.graph = parser->graph,
                                .nodes = count - strlen(settings),
                                .counts[3] = 1 /* a step that is left out */};
    if (!read_call_settings(parser, settings, call.base + arguments.nodes, &arguments))
        return false;
    arguments.x = gw_parser_nodes(parser, call.base, arguments.nodes);
    return arguments.x &&
           gw_parser_replace(parser, call.base, build_tensor_call(function, &arguments), at);
}

bool gw_parser_call(gw_parser *parser, gw_open_item call) {
    const size_t list = call.function % FUNCTION_LISTS, row = call.function / FUNCTION_LISTS;
    if (list == TENSOR_LIST) return call_tensor_function(parser, call, row);
    const gw_custom_op *custom = list == CUSTOM_LIST ? parser->options.ops[row] : NULL;
    const gw_op_info op =
        custom ? (gw_op_info){custom->name, custom->operands, false} : gw_op_at(row);
    const size_t count = parser->operand_count - call.base, wanted = op.operands + op.has_constant;
    if (count != wanted)
        return gw_parser_fail(parser, call.token.begin, "%s takes %zu argument%s, not %zu", op.name,
                              wanted, wanted == 1 ? "" : "s", count);
    const gw_node *x = gw_parser_nodes(parser, call.base, count);
    if (!x) return false;
    if (count == 0) return gw_parser_fail(parser, call.token.begin, "%s has no operands", op.name);
    const gw_node result = custom ? gw_custom(custom, x) : gw_apply(op.name, count, x);
    return gw_parser_replace(parser, call.base, result, call.token.begin);
}
