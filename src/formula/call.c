/* Reads a call's arguments, and builds it. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "formula/functions.h"
#include "formula/spelling.h"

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
    const gw_notation_role role = parser->operands[call.base].role;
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
    const tensor_function *first = &gw_tensor_functions[*row];
    char along[GW_LONGEST_WORD];
    gw_format(along, sizeof along, "%s_axis", first->name);
    const size_t listed = call.names_axis ? gw_listed_function(NULL, along) : 0;
    if (listed % FUNCTION_LISTS == TENSOR_LIST) *row = listed / FUNCTION_LISTS;
    for (const char *name = gw_tensor_functions[*row].name;
         gw_tensor_functions[*row].name && strcmp(gw_tensor_functions[*row].name, name) == 0;
         ++*row)
        if (signature_takes(gw_tensor_functions[*row].signature, count) &&
            (!call.names_axis || strchr(gw_tensor_functions[*row].signature, 'a')))
            return true;
    return gw_parser_fail(parser, call.token.begin, "expected %s(%s), not %zu argument%s",
                          first->name, first->usage, count, count == 1 ? "" : "s");
}

static bool call_tensor_function(gw_parser *parser, gw_open_item call, size_t row) {
    if (!find_overload(parser, call, &row)) return false;
    const tensor_function *function = &gw_tensor_functions[row];
    const size_t count = parser->operand_count - call.base, at = call.token.begin;
    if (function->unary == gw_transpose) return gw_parser_transpose(parser, at);
    gw_notation_role role = {.is_row = function->unary == gw_softmax &&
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
    gw_notation_role role;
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
                              "a prime needs an elementwise function, such as σ'(z)");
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
