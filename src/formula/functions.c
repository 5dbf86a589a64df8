/* Calls by name. Elementwise ops come from the library's own list, so only the others have a
 * row here. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "formula/parser.h"
#include "formula/spelling.h"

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
    /* x is a node, e one that is taken element by element, + more nodes, a an axis, n a whole
     * number, c any number and s a shape. The nodes come first. */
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

static gw_node plain_conv(gw_node x, gw_node kernel) { return gw_conv(x, kernel, NULL); }
static gw_node plain_conv_transpose(gw_node x, gw_node kernel) {
    return gw_conv_transpose(x, kernel, NULL);
}
static gw_node call_max_pool(const call_arguments *a) {
    return gw_max_pool(a->x[0], a->counts[0], NULL);
}
static gw_node call_mean_pool(const call_arguments *a) {
    return gw_mean_pool(a->x[0], a->counts[0], NULL);
}
static gw_node call_attention(const call_arguments *a) {
    return gw_attention(a->x[0], a->x[1], a->x[2], NULL);
}

static gw_node inner_product(gw_node a, gw_node b) { return gw_sum(gw_mul(a, b)); }
static gw_node reciprocal_of(gw_node x) { return gw_div(gw_number(x.graph, 1), x); }
static gw_node secant(gw_node x) { return reciprocal_of(gw_cos(x)); }
static gw_node cosecant(gw_node x) { return reciprocal_of(gw_sin(x)); }
static gw_node cotangent(gw_node x) { return reciprocal_of(gw_tan(x)); }
static gw_node hyperbolic_secant(gw_node x) { return reciprocal_of(gw_cosh(x)); }
static gw_node unit_step(gw_node x) { return gw_greater(x, gw_number(x.graph, 0)); }

static gw_node softmax_along(gw_node x, int axis) {
    const size_t rank = gw_shape_of(x).rank;
    if (axis == -1 || axis + 1 == (int)rank) return gw_softmax(x);
    size_t order[GW_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    const size_t from = (size_t)(axis < 0 ? axis + (int)rank : axis);
    if (from >= rank) return gw_fail(x.graph, GW_ERROR_SHAPE, "softmax: there is no axis %d", axis);
    order[from] = rank - 1, order[rank - 1] = from;
    return gw_permute(gw_softmax(gw_permute(x, order)), order);
}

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
    {"softmax", "x, axis", "xa", .along = softmax_along},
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
    {"conv", "x, kernel", "xx", .binary = plain_conv},
    {"conv_transpose", "x, kernel", "xx", .binary = plain_conv_transpose},
    {"max_pool", "x, window", "xn", .general = call_max_pool},
    {"mean_pool", "x, window", "xn", .general = call_mean_pool},
    {"attention", "q, k, v", "xxx", .general = call_attention},
    {"class_loss", "logits, classes", "xx", .binary = gw_class_loss},
    {"inner", "a, b", "xx", .binary = inner_product},
    {"sec", "x", "e", .unary = secant},
    {"csc", "x", "e", .unary = cosecant},
    {"cot", "x", "e", .unary = cotangent},
    {"sech", "x", "e", .unary = hyperbolic_secant},
    {"step", "x", "e", .unary = unit_step},
    {"row_count", "x", "x", .unary = gw_row_count},
};

/* A node of the same name comes first, as σ is also a common name for a value. */
static const char *const function_aliases[][2] = {
    {"ln", "log"},          {"var", "variance"},
    {"trace", "tr"},        {"eye", "identity"},
    {"σ", "sigmoid"},       {"Σ", "sum"},
    {"sgn", "sign"},        {"arcsin", "asin"},
    {"arccos", "acos"},     {"arctan", "atan"},
    {"ReLU", "relu"},       {"arcsinh", "asinh"},
    {"arccosh", "acosh"},   {"arctanh", "atanh"},
    {"gammaln", "lgamma"},  {"log_ndtr", "log_normal_cdf"},
    {"sigma", "sigmoid"},   {"logistic", "sigmoid"},
    {"Tr", "tr"},           {"Relu", "relu"},
    {"Softmax", "softmax"}, {"log_2", "log2"},
    {"log₂", "log2"},       {"log_10", "log10"},
    {"log₁₀", "log10"},     {"log_e", "log"},
    {"maximum", "max"},     {"minimum", "min"},
    {"multiply", "mul"},    {"Var", "variance"},
    {"Diag", "diag"},       {"∑", "sum"},
    {"∏", "prod"},          {"Π", "prod"},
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

bool gw_is_function_name(const char *name) { return listed_function(NULL, name) != 0; }

size_t gw_parser_find_function(const gw_parser *parser, const char *name) {
    const size_t function = listed_function(parser->reading->options.ops, name);
    for (size_t i = 0; !function && i < GW_LENGTH(function_aliases); i++)
        if (is_spelled_as(name, function_aliases[i][0]) && !gw_find(parser->graph, name).graph)
            return listed_function(parser->reading->options.ops, function_aliases[i][1]);
    return function;
}

/* How many letters must be added, dropped or changed; their case is free. */
static size_t edits_between(const char *a, const char *b) {
    size_t row[GW_LONGEST_WORD + 1];
    const size_t length = gw_smaller(strlen(b), GW_LONGEST_WORD);
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (size_t i = 0; a[i] && i < GW_LONGEST_WORD; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t changed = diagonal + ((a[i] | 0x20) != (b[j - 1] | 0x20));
            diagonal = row[j];
            row[j] = gw_smaller(changed, gw_smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

typedef struct {
    const char *typed, *name;
    size_t edits;
} nearest_function;

static void offer_function(nearest_function *nearest, const char *name) {
    const size_t edits = edits_between(nearest->typed, name);
    if (edits < nearest->edits) *nearest = (nearest_function){nearest->typed, name, edits};
}

bool gw_parser_unknown_function(gw_parser *parser, const char *name) {
    nearest_function nearest = {name, NULL, gw_smaller(strlen(name) / 2 + 1, 4)};
    const gw_custom_op *const *ops = parser->reading->options.ops;
    for (size_t i = 0; ops && ops[i]; i++)
        if (ops[i]->name) offer_function(&nearest, ops[i]->name);
    for (size_t i = 0; gw_op_at(i).name; i++) offer_function(&nearest, gw_op_at(i).name);
    for (size_t i = 0; i < GW_LENGTH(tensor_functions); i++)
        offer_function(&nearest, tensor_functions[i].name);
    for (size_t i = 0; i < GW_LENGTH(function_aliases); i++)
        offer_function(&nearest, function_aliases[i][0]);
    const size_t at = parser->token.begin;
    if (nearest.name)
        return gw_parser_fail(parser, at, "%s is not a function; did you mean %s?", name,
                              nearest.name);
    return gw_parser_fail(parser, at, "%s is not a function; to multiply, write %s*(...)", name,
                          name);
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

/* The m of X:mxn, so that the derivative of a mean has 1/m and not 1/3. */
static gw_node size_of_axis(const gw_parser *parser, size_t length) {
    for (size_t i = 0; i < parser->reading->n_sizes; i++)
        if (gw_value(parser->reading->sizes[i]) == (double)length) return parser->reading->sizes[i];
    return (gw_node){0};
}

/* The same statistic, from sums and named sizes if it has those. */
static gw_node with_named_sizes(const gw_parser *parser, gw_node statistic) {
    const gw_node_info info = gw_inspect(statistic);
    const bool is_mean = info.id == GW_OP_MEAN || info.id == GW_OP_MEAN_AXIS,
               is_std = info.id == GW_OP_STD || info.id == GW_OP_STD_AXIS;
    if (!is_mean && !is_std && info.id != GW_OP_VARIANCE && info.id != GW_OP_VARIANCE_AXIS)
        return statistic;
    const bool along =
        info.id == GW_OP_MEAN_AXIS || info.id == GW_OP_STD_AXIS || info.id == GW_OP_VARIANCE_AXIS;
    const gw_node x = gw_operand(statistic, 0);
    const gw_shape shape = gw_shape_of(x);
    gw_node count = {0};
    for (size_t i = along ? info.axis : 0; i < (along ? info.axis + 1 : shape.rank); i++) {
        const gw_node size = size_of_axis(parser, shape.dims[i]);
        if (!size.graph) return statistic;
        count = count.graph ? gw_mul(count, size) : size;
    }
    if (!count.graph) return statistic;
    const gw_node mean = gw_div(along ? gw_sum_axis(x, (int)info.axis) : gw_sum(x), count);
    if (is_mean) return mean;
    const gw_node squares = gw_square(
                      gw_sub(x, along && info.axis ? gw_expand(mean, (int)info.axis) : mean)),
                  variance =
                      gw_div(along ? gw_sum_axis(squares, (int)info.axis) : gw_sum(squares), count);
    return is_std ? gw_sqrt(variance) : variance;
}

/* A free index leaves a function only the axes after it. */
static bool call_with_indices(gw_parser *parser, gw_open_item call, const tensor_function *f) {
    const gw_operand_role role = parser->operands[call.base].role;
    const gw_node x = gw_parser_node(parser, call.base);
    const size_t at = call.token.begin, own_rank = gw_parser_own_shape(parser, call.base).rank;
    if (f->unary == gw_sum || f->unary == gw_mean || f->unary == gw_prod)
        return gw_parser_replace(parser, call.base, f->unary(x), at);
    if (own_rank == 1 &&
        (f->unary == gw_softmax || f->unary == gw_log_softmax || f->unary == gw_logsumexp))
        return gw_parser_replace_as(parser, call.base, f->unary(x), at, role);
    return gw_parser_fail(parser, at, "%s takes a whole vector or matrix, without an index",
                          f->name);
}

static bool takes_each_element(const tensor_function *f) {
    return *f->signature == 'e' || f->binary == gw_max || f->binary == gw_min;
}

static bool find_overload(gw_parser *parser, gw_open_item call, size_t *row) {
    const size_t count = parser->operand_count - call.base;
    const tensor_function *first = &tensor_functions[*row];
    char along[GW_LONGEST_WORD];
    gw_format(along, sizeof along, "%s_axis", first->name);
    const size_t listed = call.names_axis ? listed_function(NULL, along) : 0;
    if (listed % FUNCTION_LISTS == TENSOR_LIST) *row = listed / FUNCTION_LISTS;
    for (const char *name = tensor_functions[*row].name;
         *row < GW_LENGTH(tensor_functions) && strcmp(tensor_functions[*row].name, name) == 0;
         ++*row)
        if (signature_takes(tensor_functions[*row].signature, count) &&
            (!call.names_axis || strchr(tensor_functions[*row].signature, 'a')))
            return true;
    return gw_parser_fail(parser, call.token.begin, "expected %s(%s), not %zu argument%s",
                          first->name, first->usage, count, count == 1 ? "" : "s");
}

static bool call_tensor_function(gw_parser *parser, gw_open_item call, size_t row) {
    if (!find_overload(parser, call, &row)) return false;
    const tensor_function *function = &tensor_functions[row];
    const size_t count = parser->operand_count - call.base, at = call.token.begin;
    if (function->unary == gw_transpose) return gw_parser_transpose(parser, at);
    gw_operand_role role = {.is_row = function->unary == gw_softmax &&
                                      parser->operands[call.base].role.is_row};
    if (takes_each_element(function) && !gw_parser_line_up(parser, call.base, &role)) return false;
    for (size_t i = call.base; i < parser->operand_count && !takes_each_element(function); i++)
        if (*parser->operands[i].role.indices.letters)
            return call_with_indices(parser, call, function);
    const char *settings = function->signature + strspn(function->signature, "xe+");
    call_arguments arguments = {.graph = parser->graph,
                                .nodes = count - strlen(settings),
                                .counts[3] = 1 /* a step that is left out */};
    if (!read_call_settings(parser, settings, call.base + arguments.nodes, &arguments))
        return false;
    if (function->along && !call.names_axis && arguments.axis > 0)
        arguments.axis -= gw_parser_chooses(parser, GW_READ_AXES_FROM_ONE);
    arguments.x = gw_parser_nodes(parser, call.base, arguments.nodes);
    if (!arguments.x) return false;
    gw_node result = build_tensor_call(function, &arguments);
    const gw_shape kept = gw_shape_of(call.keeps_axis ? gw_keep_axis(result) : result);
    if (parser->reading->n_sizes && !gw_error(parser->graph))
        result = with_named_sizes(parser, result);
    if (call.keeps_axis) result = gw_reshape(result, kept);
    return gw_parser_replace_as(parser, call.base, result, at, role);
}

static bool call_listed_function(gw_parser *parser, gw_open_item call) {
    const size_t list = call.function % FUNCTION_LISTS, row = call.function / FUNCTION_LISTS;
    if (list == TENSOR_LIST) return call_tensor_function(parser, call, row);
    const gw_custom_op *custom = list == CUSTOM_LIST ? parser->reading->options.ops[row] : NULL;
    const gw_op_info op =
        custom ? (gw_op_info){custom->name, custom->operands, false} : gw_op_at(row);
    const size_t count = parser->operand_count - call.base, wanted = op.operands + op.has_constant;
    if (count != wanted)
        return gw_parser_fail(parser, call.token.begin, "%s takes %zu argument%s, not %zu", op.name,
                              wanted, wanted == 1 ? "" : "s", count);
    if (count == 0) return gw_parser_fail(parser, call.token.begin, "%s has no operands", op.name);
    gw_operand_role role;
    const gw_node *x = gw_parser_line_up(parser, call.base, &role)
                           ? gw_parser_nodes(parser, call.base, count)
                           : NULL;
    if (!x) return false;
    const gw_node result = custom ? gw_custom(custom, x) : gw_apply(op.name, count, x);
    role.is_row &= gw_shape_of(result).rank == strlen(role.indices.letters) + 1;
    return gw_parser_replace_as(parser, call.base, result, call.token.begin, role);
}

/* f′(x) is the slope of each element. A copy of x keeps other paths out of it. */
static bool call_derivative(gw_parser *parser, gw_open_item call) {
    if (call.function % FUNCTION_LISTS == TENSOR_LIST || parser->operand_count == call.base)
        return gw_parser_fail(parser, call.token.begin,
                              "a prime needs a function that acts on each element, such as σ'(z)");
    const gw_node x = parser->operands[call.base].node = gw_copy(gw_parser_node(parser, call.base));
    if (!call_listed_function(parser, call)) return false;
    gw_node slope = gw_top_operand(parser)->node;
    for (size_t i = 0; i < call.primes; i++) slope = gw_derive(gw_sum(slope), x);
    return gw_parser_replace_as(parser, call.base, slope, call.token.begin,
                                gw_top_operand(parser)->role);
}

bool gw_parser_call(gw_parser *parser, gw_open_item call) {
    if (!(call.primes ? call_derivative : call_listed_function)(parser, call)) return false;
    if (call.exponent == 0) return true;
    return gw_parser_push_number(parser, (double)call.exponent, call.token.begin) &&
           gw_parser_infix(parser,
                           (gw_token){.kind = GW_TOKEN_EACH_POWER, .begin = call.token.begin});
}
