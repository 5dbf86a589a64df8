/* Index notation. An operand such as x_i holds every i at once, along a leading axis that bears the
 * letter, and operators line up the axes that bear the same one. */
#include <string.h>

#include "base/memory.h"
#include "formula/parser.h"

static size_t *length_of_index(gw_parser *parser, char letter) {
    return &parser->index_lengths[(size_t)letter % GW_LENGTH(parser->index_lengths)];
}

static size_t place_of_index(const gw_indices *indices, char letter) {
    return strcspn(indices->letters, (char[]){letter, '\0'});
}

static bool has_index(const gw_indices *indices, char letter) {
    return strchr(indices->letters, letter) != NULL;
}

static bool add_index(gw_parser *parser, gw_indices *indices, char letter, size_t at) {
    const size_t count = strlen(indices->letters);
    if (count == GW_MOST_INDICES)
        return gw_parser_fail(parser, at, "at most %d indices can be free at once",
                              GW_MOST_INDICES);
    indices->letters[count] = letter;
    return true;
}

bool gw_parser_subscript(gw_parser *parser, const char *subscript, size_t at) {
    const size_t top = parser->operand_count - 1;
    gw_node x = gw_parser_node(parser, top);
    gw_indices indices = parser->operands[top].role.indices;
    for (; *subscript && gw_parser_built(parser, at); subscript++) {
        const gw_shape shape = gw_shape_of(x);
        const size_t axis = strlen(indices.letters);
        if (axis == shape.rank)
            return gw_parser_fail(parser, at, "there are more indices than axes");
        if (*subscript >= '0' && *subscript <= '9') {
            /* As in a book, x_1 is the first. */
            const size_t entry =
                (size_t)(*subscript - '0') - !gw_parser_chooses(parser, GW_READ_ENTRIES_FROM_ZERO);
            if (entry >= shape.dims[axis])
                return gw_parser_fail(parser, at, "a subscript must be from 1 to %zu here",
                                      shape.dims[axis]);
            x = gw_at_axis(x, (int)axis, entry);
        } else if (has_index(&indices, *subscript)) {
            x = gw_diag(x);
        } else {
            if (!add_index(parser, &indices, *subscript, at)) return false;
            *length_of_index(parser, *subscript) = shape.dims[axis];
        }
    }
    return gw_parser_replace_as(parser, top, x, at, (gw_notation_role){.indices = indices});
}

/* Puts x's leading axes in the order of `wanted`, which has all of its letters. */
static gw_node order_by_indices(gw_node x, const gw_indices *own, const gw_indices *wanted) {
    size_t order[GW_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7}, count = 0;
    bool moves = false;
    for (const char *letter = wanted->letters; *letter; letter++) {
        if (!has_index(own, *letter)) continue;
        order[count] = place_of_index(own, *letter);
        moves |= order[count] != count;
        count++;
    }
    if (!moves) return x;
    return gw_shape_of(x).rank == 2 ? gw_transpose(x) : gw_permute(x, order);
}

static bool find_joint_indices(gw_parser *parser, size_t base, gw_indices *joint,
                               gw_shape *lengths) {
    for (const gw_parsed *x = &parser->operands[base]; x <= gw_top_operand(parser); x++) {
        for (const char *letter = x->role.indices.letters; *letter; letter++) {
            const size_t length = gw_shape_of(x->node).dims[letter - x->role.indices.letters],
                         place = place_of_index(joint, *letter);
            if (!has_index(joint, *letter)) {
                if (!add_index(parser, joint, *letter, x->at)) return false;
                lengths->dims[lengths->rank++] = length;
            } else if (lengths->dims[place] != length) {
                gw_parser_fail(parser, x->at,
                               "the shapes do not fit: the index %c runs over %zu entries here, "
                               "and %zu before",
                               *letter, length, lengths->dims[place]);
                return gw_parser_misfit(parser);
            }
        }
    }
    return true;
}

bool gw_parser_join_indices(gw_parser *parser, size_t base, size_t own_rank, gw_indices *joint) {
    gw_shape lengths = {0};
    *joint = (gw_indices){""};
    if (!find_joint_indices(parser, base, joint, &lengths)) return false;
    for (size_t i = base; i < parser->operand_count; i++) {
        gw_parsed *operand = &parser->operands[i];
        const gw_shape own = gw_parser_own_shape(parser, i);
        const gw_indices indices = operand->role.indices;
        if (own.rank == 0 && !*indices.letters) continue;
        if (lengths.rank + gw_larger(own.rank, own_rank) > GW_MAX_RANK)
            return gw_parser_fail(parser, operand->at, "a tensor has %d axes at most", GW_MAX_RANK);
        gw_shape narrow = lengths, whole = lengths;
        for (size_t axis = 0; axis < lengths.rank; axis++)
            if (!has_index(&indices, joint->letters[axis])) narrow.dims[axis] = 1;
        for (size_t left = gw_larger(own.rank, own_rank); left > 0; left--)
            narrow.dims[narrow.rank++] = whole.dims[whole.rank++] =
                left > own.rank ? 1 : own.dims[own.rank - left];
        const gw_node x = order_by_indices(gw_parser_node(parser, i), &indices, joint);
        const gw_shape shape = gw_shape_of(x);
        /* Missing axes in front need no reshape. */
        const bool lines_up = memcmp(shape.dims, narrow.dims + narrow.rank - shape.rank,
                                     shape.rank * sizeof(size_t)) == 0;
        operand->node = gw_broadcast(lines_up ? x : gw_reshape(x, narrow), whole);
        operand->role.indices = *joint;
    }
    return true;
}

bool gw_parser_series(gw_parser *parser, gw_open_item series) {
    const size_t top = parser->operand_count - 1, at = series.token.begin;
    const bool adds = series.function == gw_parser_find_function(parser, "sum");
    gw_node x = gw_parser_node(parser, top);
    gw_notation_role role = {.indices = parser->operands[top].role.indices,
                             .is_row = parser->operands[top].role.is_row};
    if (!*series.indices.letters || (!*role.indices.letters && gw_size(x) > 1))
        return gw_parser_replace(parser, top, adds ? gw_sum(x) : gw_prod(x), at);
    for (const char *letter = series.indices.letters; *letter; letter++) {
        if (!has_index(&role.indices, *letter))
            return gw_parser_fail(parser, at,
                                  "what follows has no index %c; give its names shapes, as in x:3",
                                  *letter);
        const size_t axis = place_of_index(&role.indices, *letter),
                     length = gw_shape_of(x).dims[axis];
        if (series.exponent && series.exponent != length && series.exponent != length - 1)
            return gw_parser_fail(parser, at, "the index %c runs over %zu entries, not %zu",
                                  *letter, length, series.exponent);
        if (gw_shape_of(x).rank == 1)
            x = adds ? gw_sum(x) : gw_prod(x);
        else
            x = (adds ? gw_sum_axis : gw_prod_axis)(x, (int)axis);
        memmove(role.indices.letters + axis, role.indices.letters + axis + 1,
                GW_MOST_INDICES - axis);
    }
    return gw_parser_replace_as(parser, top, x, at, role);
}

gw_indices gw_parser_drop_indices(gw_parser *parser, const char *last) {
    gw_parsed *top = gw_top_operand(parser);
    gw_indices ordered = {""};
    if (!*top->role.indices.letters) return ordered;
    size_t count = 0;
    for (int letter = 'A'; letter <= 'z'; letter++)
        if (has_index(&top->role.indices, (char)letter) && !strchr(last, letter))
            ordered.letters[count++] = (char)letter;
    for (; *last; last++)
        if (has_index(&top->role.indices, *last) && !has_index(&ordered, *last))
            ordered.letters[count++] = *last;
    top->node = order_by_indices(top->node, &top->role.indices, &ordered);
    top->role = (gw_notation_role){0};
    return ordered;
}
