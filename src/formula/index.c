/* Entries and slices, such as x[1:, -1]. Each index takes the next axis. */
#include <math.h>

#include "formula/parser.h"

typedef struct {
    gw_node x;
    size_t axis, length;
} indexed_axis;

/* A place on the axis, or an end just past it. A negative one counts from the end. */
static bool read_place(gw_parser *parser, size_t length, size_t operand, bool end, size_t *place) {
    const size_t at = parser->operands[operand].at;
    double number;
    if (parser->operands[operand].omitted) return true;
    if (!gw_parser_is_number(parser, operand, &number))
        return gw_parser_fail(parser, at, "the ends of a slice must be numbers");
    double counted = number < 0 ? number + (double)length : number;
    if (end && number == INFINITY) counted = (double)length;
    if (counted < 0 || counted >= (double)(length + end))
        return gw_parser_fail(parser, at, "index %g is outside the %zu entries, which count from 0",
                              number, length);
    return gw_parser_count(parser, counted, at, place);
}

/* Exchanges the first `first` axes with the `second` that follow them. */
static gw_node exchange_axes(gw_node x, size_t first, size_t second) {
    size_t order[GW_MAX_RANK];
    for (size_t i = 0; i < GW_MAX_RANK; i++)
        order[i] = i < second ? first + i : i < first + second ? i - second : i;
    return gw_permute(x, order);
}

static gw_node gather_on_axis(gw_node x, size_t axis, gw_node indices) {
    return exchange_axes(gw_gather(exchange_axes(x, axis, 1), indices), gw_shape_of(indices).rank,
                         axis);
}

/* The entries from `high` down, of those in [low, high]. */
static gw_node slice_downward(const indexed_axis *on, size_t low, size_t high, size_t step) {
    const gw_shape shape = {1, {(high - low) / step + 1}};
    const gw_node steps = gw_broadcast(gw_number(on->x.graph, -(double)step), shape);
    return gather_on_axis(on->x, on->axis, gw_shift(gw_cumsum(steps, 0), (double)(high + step)));
}

/* The operands are the beginning, the end and perhaps the step. */
static bool apply_slice(gw_parser *parser, indexed_axis *on, size_t first, size_t count) {
    const gw_parsed *parts = &parser->operands[first];
    if (count > 3) return gw_parser_fail(parser, parts[3].at, "a slice is begin:end:step");
    double step = 1;
    if (count == 3 && !parts[2].omitted &&
        (!gw_parser_is_number(parser, first + 2, &step) || step == 0 || step != floor(step)))
        return gw_parser_fail(parser, parts[2].at, "a step must be a whole number other than 0");
    const size_t stride = (size_t)fmin(fabs(step), (double)on->length);
    /* Downward, the end that is left out lies just before entry 0. */
    size_t begin = step > 0 ? 0 : on->length - 1, end = step > 0 ? on->length : SIZE_MAX;
    if (!read_place(parser, on->length, first, false, &begin) ||
        !read_place(parser, on->length, first + 1, true, &end))
        return false;
    if (step > 0 ? begin >= end : end + 1 > begin)
        return gw_parser_fail(parser, parts->at, "this slice has no entries");
    if (step < 0)
        on->x = slice_downward(on, end + 1, begin, stride);
    else if (end - begin < on->length ||
             stride > 1) /* a whole axis may be a batch, and stays one */
        on->x = gw_slice_step(on->x, (int)on->axis, begin, end, stride);
    on->axis++;
    return true;
}

static bool apply_entry(gw_parser *parser, indexed_axis *on, size_t operand, bool *has_list) {
    double number;
    size_t place = 0;
    if (gw_parser_is_number(parser, operand, &number)) {
        if (!read_place(parser, on->length, operand, false, &place)) return false;
        on->x = gw_at_axis(on->x, (int)on->axis, place);
        return true;
    }
    const gw_node indices = gw_parser_node(parser, operand);
    const size_t rank = gw_shape_of(indices).rank;
    if (rank && *has_list)
        return gw_parser_fail(parser, parser->operands[operand].at, "only one index may be a list");
    *has_list |= rank > 0;
    on->x = gather_on_axis(on->x, on->axis, indices);
    on->axis += rank;
    return true;
}

bool gw_parser_index(gw_parser *parser, gw_open_item index) {
    indexed_axis on = {.x = gw_parser_node(parser, index.base - 1)};
    bool has_list = false;
    for (size_t i = index.base - 1; i < parser->operand_count; i++)
        if (*parser->operands[i].role.indices.letters)
            return gw_parser_fail(
                parser, parser->operands[i].at,
                "a subscript such as i cannot be combined with [ ]; write x_ij or x[0, 1]");
    for (size_t i = index.base, count; i < parser->operand_count; i += count) {
        if (!gw_parser_built(parser, index.token.begin)) return false;
        const gw_shape shape = gw_shape_of(on.x);
        if (on.axis == shape.rank)
            return gw_parser_fail(parser, parser->operands[i].at, "%s",
                                  shape.rank ? "there are more indices than axes"
                                             : "a scalar has no entries");
        on.length = shape.dims[on.axis];
        for (count = 1; parser->operands[i + count - 1].before_colon;) count++;
        if (!(count > 1 ? apply_slice(parser, &on, i, count)
                        : apply_entry(parser, &on, i, &has_list)))
            return false;
    }
    return gw_parser_replace(parser, index.base - 1, on.x, index.token.begin);
}
