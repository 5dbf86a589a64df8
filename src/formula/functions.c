/* Functions by name. Elementwise ops come from the library's own list, so only the others have a
 * row here. */
#include "formula/functions.h"

#include <string.h>

#include "base/memory.h"
#include "formula/spelling.h"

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

const tensor_function gw_tensor_functions[] = {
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
    {0},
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

static bool is_spelled_as(const char *name, const char *other) {
    return other && *name == *other && strcmp(name, other) == 0;
}

size_t gw_listed_function(const gw_custom_op *const *ops, const char *name) {
    for (size_t i = 0; ops && ops[i]; i++)
        if (is_spelled_as(name, ops[i]->name)) return i * FUNCTION_LISTS + CUSTOM_LIST;
    for (size_t i = 0; gw_tensor_functions[i].name; i++)
        if (is_spelled_as(name, gw_tensor_functions[i].name))
            return i * FUNCTION_LISTS + TENSOR_LIST;
    const char *listed;
    for (size_t i = 0; (listed = gw_op_at(i).name); i++)
        if (is_spelled_as(name, listed)) return i * FUNCTION_LISTS + ELEMENTWISE_LIST;
    return 0;
}

bool gw_is_function_name(const char *name) { return gw_listed_function(NULL, name) != 0; }

size_t gw_parser_find_function(const gw_parser *parser, const char *name) {
    const size_t function = gw_listed_function(parser->reading->options.ops, name);
    for (size_t i = 0; !function && i < GW_LENGTH(function_aliases); i++)
        if (is_spelled_as(name, function_aliases[i][0]) && !gw_find(parser->graph, name).graph)
            return gw_listed_function(parser->reading->options.ops, function_aliases[i][1]);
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
    for (size_t i = 0; gw_tensor_functions[i].name; i++)
        offer_function(&nearest, gw_tensor_functions[i].name);
    for (size_t i = 0; i < GW_LENGTH(function_aliases); i++)
        offer_function(&nearest, function_aliases[i][0]);
    const size_t at = parser->token.begin;
    if (nearest.name)
        return gw_parser_fail(parser, at, "%s is not a function; did you mean %s?", name,
                              nearest.name);
    return gw_parser_fail(parser, at, "%s is not a function; to multiply, write %s*(...)", name,
                          name);
}
