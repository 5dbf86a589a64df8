/* What an exercise states: y, the x to differentiate by, the claim, and which inputs vary. */
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/utf8.h"
#include "check/exercise.h"

enum { MOST_JACOBIAN_ELEMENTS = 1000000 };

static bool skip_start(const char **at, const char *start) {
    const bool there = strncmp(*at, start, strlen(start)) == 0;
    if (there) *at += strlen(start);
    return there;
}

static void copy_side_name(char *name, const char *from, size_t length) {
    gw_format(name, GW_LONGEST_SIDE, "%.*s", (int)length, from);
}

/* Whether the side, without spaces or parentheses, is ∂E/∂w, dE/dw, ∇_w E, ∇E or f'. */
static bool read_left_side(gw_marker *marker, const char *side) {
    const bool negative = skip_start(&side, "-") || skip_start(&side, "−");
    const char *slash = strchr(side, '/'), *below = slash ? slash + 1 : NULL;
    if (slash && (skip_start(&side, "∂") || skip_start(&side, "d")) &&
        (skip_start(&below, "∂") || skip_start(&below, "d"))) {
        copy_side_name(marker->left_y, side, (size_t)(slash - side));
        copy_side_name(marker->left_x, below, strlen(below));
    } else if (skip_start(&side, "∇")) {
        uint32_t letter;
        if (skip_start(&side, "_") && *side) {
            const size_t length = gw_utf8_decode(side, strlen(side), &letter);
            copy_side_name(marker->left_x, side, length + strspn(side + length, "0123456789"));
        }
    } else {
        marker->is_delta |= skip_start(&side, "δ") || skip_start(&side, "delta");
        return strchr(side, '\'') != NULL;
    }
    marker->left_negative = negative;
    return true;
}

/* Reads the text before an =. If it only names the derivative, it becomes a space a character, so
 * that errors keep their columns. */
static void take_left_side(gw_marker *marker, const char *begin, const char *end) {
    char typed[GW_LONGEST_SIDE] = "", side[3 * GW_LONGEST_SIDE] = "";
    gw_plain_formula plain = {.text.allocator = &marker->allocator};
    if (end - begin < GW_LONGEST_SIDE) memcpy(typed, begin, (size_t)(end - begin));
    const char *at = gw_utf8_valid_length(typed, strlen(typed)) == strlen(typed)
                         ? gw_make_plain(&plain, typed)
                         : "";
    marker->claim_text.failed |= !at;
    for (size_t length = 0; at && *at && length + 1 < sizeof side;)
        if (!skip_start(&at, " ") && !skip_start(&at, "(") && !skip_start(&at, ")") &&
            !skip_start(&at, "\xE2\x81\xA2"))
            side[length++] = *at++;
    gw_plain_free(&plain);
    const bool names_derivative = read_left_side(marker, side);
    for (; begin <= end; begin++)
        if (!names_derivative || (*begin & 0xC0) != 0x80)
            gw_text_append(&marker->claim_text, names_derivative ? " " : begin, 1);
}

bool gw_split_claim(gw_marker *marker) {
    const char *start = marker->exercise->claim;
    size_t depth = 0;
    bool quoted = false;
    for (const char *at = start; *at; at++) {
        quoted ^= *at == '`';
        if (quoted) continue;
        depth += strchr("([{", *at) != NULL;
        depth -= depth && strchr(")]}", *at);
        const bool assigns = *at == '=' && at[1] != '=' && at > start && !strchr("=<>!", at[-1]);
        if (depth || !(assigns || *at == ';' || (*at == '\n' && at[1 + strspn(at + 1, " \r\n")])))
            continue;
        if (assigns) {
            take_left_side(marker, start, at);
        } else {
            gw_text_append(&marker->claim_text, start, (size_t)(at - start) + 1);
            marker->is_delta &= !at[1 + strspn(at + 1, "; \r\n")];
        }
        start = at + 1;
    }
    gw_text_put(&marker->claim_text, start);
    return !marker->claim_text.failed;
}

static gw_node read_part(gw_marker *marker, const char *text, gw_reading *reading) {
    reading->options.ops = marker->exercise->ops;
    reading->options.error_offset = &marker->marking->error_offset;
    const gw_node node = gw_read_formula(marker->graph, text, reading);
    if (gw_error(marker->graph)) marker->marking->faulty_text = text;
    return node;
}

/* x is a name, perhaps with a sign, with free indices, or with an entry picked. */
static bool read_wrt(gw_marker *marker, const char *text) {
    gw_graph *graph = marker->graph;
    if (!*text) {
        if (gw_variables(marker->y, 1, &marker->x) == 1) return true;
        gw_fail(graph, GW_ERROR_ARGUMENT,
                "the formula has several inputs, so the check needs --wrt NAME, the name to "
                "differentiate with respect to");
        return false;
    }
    if (skip_start(&text, "-") || skip_start(&text, "−")) marker->sign = -1;
    marker->x = gw_find(graph, text);
    if (marker->x.graph) return true;
    gw_reading reading = {.choices = marker->formula_reading.choices};
    gw_node x = gw_read_formula(graph, text, &reading);
    marker->formula_reading.doubts |= reading.doubts;
    const bool is_transposed = !gw_error(graph) && *reading.indices.letters && !gw_name_of(x) &&
                               gw_inspect(x).id == GW_OP_TRANSPOSE;
    if (is_transposed) { /* w_ji */
        x = gw_operand(x, 0);
        reading.indices = (gw_indices){{reading.indices.letters[1], reading.indices.letters[0]}};
    }
    marker->claim_reading.indices = marker->wrt_indices = reading.indices;
    for (; !gw_error(graph) && !gw_name_of(x) &&
           (gw_inspect(x).id == GW_OP_AT || gw_inspect(x).id == GW_OP_SLICE);
         x = gw_operand(x, 0))
        if (!marker->entry.graph) marker->entry = x;
    marker->x = x;
    if (!gw_error(graph) && gw_name_of(x) && (!marker->entry.graph || gw_size(marker->entry) == 1))
        return true;
    if (gw_error_status(graph) == GW_ERROR_MEMORY) return false;
    gw_report_message cause = "";
    gw_report_say(cause, "%s",
                  gw_error(graph) && strchr(text, '[') ? gw_error(graph)
                                                       : "the formula has no such name");
    gw_error_clear(graph);
    gw_fail(graph, GW_ERROR_ARGUMENT, "cannot differentiate with respect to %.100s: %s", text,
            cause);
    return false;
}

gw_node gw_derivative_as_asked(const gw_marker *marker, gw_node y) {
    gw_node x = marker->x, direction = gw_broadcast(gw_number(y.graph, 1), gw_shape_of(x));
    if (marker->entry.graph) direction = gw_derive(marker->entry, x);
    if (gw_size(y) == 1 && !marker->entry.graph) return gw_derive(y, x);
    if (gw_size(y) == 1) return gw_sum(gw_mul(gw_derive(y, x), direction));
    if (gw_size(x) == 1 || marker->entry.graph) return gw_jvp(y, 1, &x, &direction);
    if (gw_size(y) > MOST_JACOBIAN_ELEMENTS / gw_size(x))
        return gw_fail(y.graph, GW_ERROR_LIMIT, "a Jacobian to be checked has %d elements at most",
                       MOST_JACOBIAN_ELEMENTS);
    return gw_jacobian(y, 1, &x);
}

static gw_shape without_ones(gw_shape first, gw_shape second) {
    gw_shape shape = {0};
    for (size_t i = 0; i < first.rank + second.rank && shape.rank < GW_MAX_RANK; i++) {
        const size_t length = i < first.rank ? first.dims[i] : second.dims[i - first.rank];
        if (length > 1) shape.dims[shape.rank++] = length;
    }
    return shape;
}

static bool has_shape_of(gw_node node, gw_shape first, gw_shape second) {
    const gw_shape own = without_ones(gw_shape_of(node), (gw_shape){0}),
                   other = without_ones(first, second);
    return own.rank == other.rank && memcmp(own.dims, other.dims, own.rank * sizeof(size_t)) == 0;
}

gw_node gw_lay_claim(const gw_marker *marker, gw_node claim, bool is_row, gw_claim_layout layout) {
    const gw_shape wanted = gw_shape_of(marker->derived), own = gw_shape_of(claim), none = {0};
    const gw_shape y = gw_shape_of(marker->y),
                   x = gw_shape_of(marker->entry.graph ? marker->entry : marker->x);
    const bool is_jacobian =
        gw_size(marker->y) > 1 && gw_size(marker->derived) > gw_size(marker->y);
    if (layout != GW_LAID_AS_DERIVED && !is_jacobian) return (gw_node){0};
    if (layout == GW_LAID_TRANSPOSED)
        return has_shape_of(claim, x, y)
                   ? gw_transpose(
                         gw_reshape(claim, (gw_shape){2, {wanted.dims[1], wanted.dims[0]}}))
                   : (gw_node){0};
    if (layout == GW_LAID_AS_DIAGONAL) {
        if (!has_shape_of(marker->x, y, none) ||
            !(has_shape_of(claim, x, none) || gw_size(claim) == 1))
            return (gw_node){0};
        const gw_shape flat = {1, {wanted.dims[0]}};
        const gw_node diagonal =
            gw_diag(gw_broadcast(gw_reshape(claim, (gw_shape){1, {gw_size(claim)}}), flat));
        if (!*marker->wrt_indices.letters) return diagonal;
        /* ∂p_i/∂z_i says nothing of the other entries. */
        return gw_where(gw_identity(claim.graph, flat.dims[0]), diagonal, marker->derived);
    }
    if (has_shape_of(claim, y, x)) return gw_reshape(claim, wanted);
    if (gw_size(claim) == 1) return gw_reshape(claim, none);
    /* δ1ᵀ and 1xᵀ have yet to be repeated. */
    const bool repeats =
        wanted.rank == 2 && ((own.rank == 2 && own.dims[0] == wanted.dims[0] && own.dims[1] == 1) ||
                             ((own.rank == 2 || is_row) && gw_size(claim) == wanted.dims[1] &&
                              own.dims[own.rank - 1] > 1));
    return repeats ? gw_broadcast(claim, wanted) : (gw_node){0};
}

/* A given number is fixed. A given list only lends its shape where fixing it would hide mistakes:
 * when the derivative is taken through it, or when it is filler such as [0,0,0]. */
static bool input_varies(const gw_marker *marker, size_t k, const bool *feeds_x,
                         const bool *feeds_index) {
    const gw_formula_input *input = &marker->inputs[k];
    const gw_node node = input->node;
    if (!input->has_value) return true;
    if (input->is_size || feeds_index[node.index]) return false;
    if (marker->exercise->vary_values) return true;
    if (gw_shape_of(node).rank == 0) return false;
    bool filler = true;
    for (size_t i = 1; i < gw_size(node); i++)
        filler &= gw_value_at(node, i) == gw_value_at(node, 0);
    return filler || feeds_x[node.index];
}

static void choose_varied_inputs(gw_marker *marker) {
    gw_graph *graph = marker->graph;
    const size_t count = gw_node_count(graph),
                 most = gw_variables(gw_add(gw_sum(marker->y), marker->claim.graph
                                                                   ? gw_sum(marker->claim)
                                                                   : gw_sum(marker->x)),
                                     0, NULL);
    bool *feeds_x = gw_allocate_zeros(&marker->allocator, count, 2 * sizeof(bool));
    if (!feeds_x ||
        !GW_RESERVE(&marker->allocator, marker->varied, marker->varied_capacity, most + 1) ||
        !GW_RESERVE(&marker->allocator, marker->domains, marker->domain_capacity, most + 1))
        gw_fail(graph, GW_ERROR_MEMORY, "check: out of memory");
    if (!feeds_x || gw_error(graph)) {
        gw_release(&marker->allocator, feeds_x);
        return;
    }
    gw_variables(gw_node_at(graph, gw_node_count(graph) - 1), most, marker->varied);
    gw_mark_ancestors(1, &marker->x, feeds_x);
    for (size_t i = 0; i < count; i++) {
        const gw_node node = gw_node_at(graph, i);
        const gw_op op = gw_inspect(node).id;
        const gw_node indices = op == GW_OP_GATHER || op == GW_OP_SCATTER || op == GW_OP_CLASS_LOSS
                                    ? gw_operand(node, 1)
                                : op == GW_OP_ONE_HOT ? gw_operand(node, 0)
                                                      : (gw_node){0};
        if (indices.graph && !feeds_x[count + indices.index])
            gw_mark_ancestors(1, &indices, feeds_x + count);
    }
    const size_t n_inputs = marker->exercise->n_inputs;
    for (size_t k = 0; marker->exercise->fixed && k < n_inputs; k++)
        marker->exercise->fixed[k] = !input_varies(marker, k, feeds_x, feeds_x + count);
    for (size_t i = 0, k = 0; i < most; i++) {
        const gw_node node = marker->varied[i];
        while (k < n_inputs && marker->inputs[k].node.index < node.index) k++;
        const bool is_given = k < n_inputs && marker->inputs[k].node.index == node.index;
        if (is_given && !input_varies(marker, k, feeds_x, feeds_x + count)) continue;
        marker->domains[marker->n_varied] = is_given ? marker->inputs[k].domain : GW_ANY_NUMBERS;
        marker->varied[marker->n_varied++] = node;
    }
    gw_release(&marker->allocator, feeds_x);
}

/* A claim whose shapes do not fit each other is wrong, and still worth a diagnosis. */
static void read_claim(gw_marker *marker) {
    gw_graph *graph = marker->graph;
    const gw_node x = marker->x;
    marker->claim_reading.usual_size =
        gw_shape_of(x).rank ? gw_shape_of(x).dims[0] : gw_shape_of(marker->y).dims[0];
    marker->claim = read_part(marker, marker->claim_text.bytes, &marker->claim_reading);
    if (gw_error(graph) && gw_error_status(graph) != GW_ERROR_SHAPE) {
        marker->marking->faulty_text = marker->exercise->claim;
        const size_t left_over = strlen(marker->exercise->claim) - marker->claim_text.length;
        if (marker->marking->error_offset) marker->marking->error_offset += left_over;
        return;
    }
    if (gw_error(graph)) {
        const char *cause = strstr(gw_error(graph), ": ");
        cause = cause ? cause + 2 : gw_error(graph);
        const char *advice = strstr(cause, ". To pair");
        gw_report_say(marker->marking->message, "%s%.*s",
                      strstr(cause, "shape") == cause + 4 ? "" : "a shape is wrong in ",
                      (int)(advice ? (size_t)(advice - cause) : strlen(cause)), cause);
        gw_error_clear(graph);
        marker->claim = (gw_node){0};
        marker->marking->faulty_text = NULL;
    }
    choose_varied_inputs(marker);
    marker->derived = gw_derivative_as_asked(marker, marker->y);
    if (!gw_error(graph)) marker->progress = GW_READ_CLAIM;
    for (gw_claim_layout layout = 0; layout < GW_LAYOUTS && marker->claim.graph && !gw_error(graph);
         layout++)
        if (gw_lay_claim(marker, marker->claim, marker->claim_reading.is_row, layout).graph)
            marker->progress = GW_READ_ALL;
}

void gw_read_exercise(gw_marker *marker, unsigned formula_choices, unsigned claim_choices) {
    const gw_exercise *exercise = marker->exercise;
    gw_graph_reset(marker->graph);
    *marker->marking = (gw_marking){0};
    marker->progress = GW_READ_NOTHING;
    marker->entry = marker->claim = (gw_node){0};
    marker->wrt_indices = (gw_indices){""};
    marker->n_varied = 0;
    marker->sign = marker->left_negative ? -1 : 1;
    marker->formula_reading = (gw_reading){.options = {.make_variables = true,
                                                       .n_inputs = exercise->n_inputs,
                                                       .inputs = exercise->inputs,
                                                       .split_words = true,
                                                       .number_namesakes = true},
                                           .choices = formula_choices,
                                           .inputs = marker->inputs};
    marker->claim_reading = (gw_reading){.choices = claim_choices};
    marker->y = read_part(marker, exercise->formula, &marker->formula_reading);
    if (gw_error(marker->graph)) return;
    const gw_node named = gw_find(marker->graph, marker->left_y);
    if (named.graph && gw_inspect(named).operands) marker->y = named;
    if (!read_wrt(marker, exercise->wrt && *exercise->wrt ? exercise->wrt : marker->left_x)) return;
    marker->progress = GW_READ_FORMULA;
    read_claim(marker);
}
