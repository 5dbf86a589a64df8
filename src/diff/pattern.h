/* Which entries of a Jacobian can differ from 0, and which of them one pass can give together. */
#ifndef GW_DIFF_PATTERN_H
#define GW_DIFF_PATTERN_H

#include "diff/scratch.h"

/* Line i has the places from starts[i] up to starts[i + 1]. Lines are rows, or else columns. */
typedef struct {
    size_t n_lines, n_places;
    size_t *starts;
    uint32_t *places;
} gw_lines;

static inline size_t gw_line_length(const gw_lines *lines, size_t i) {
    return lines->starts[i + 1] - lines->starts[i];
}

typedef struct {
    size_t count, size; /* the nodes, and their elements together */
    const gw_node *nodes;
} gw_elements;

/* Finds the rows of ∂ys/∂xs, each in no order, inside a draft. False on failure, or at more than
 * `most` entries. With `guard`, it follows indices that are data, and gives a scalar that is 1 and
 * fails once they change, or leaves it alone if there are none. */
bool gw_find_pattern(gw_arena *arena, gw_elements ys, gw_elements xs, size_t most, gw_node *guard,
                     gw_lines *rows);

typedef enum { GW_BY_ROWS, GW_BY_COLUMNS, GW_SIDES } gw_matrix_side;

/* Rows of one colour share a reverse pass, and columns a forward one. */
typedef struct {
    gw_lines lines[GW_SIDES];    /* each in order */
    uint32_t *colours[GW_SIDES]; /* GW_NONE for a line that needs no pass */
    size_t n_colours[GW_SIDES];
    bool is_symmetric;
    gw_matrix_side first; /* the side that gives an entry whose row and column both have a colour */
} gw_colouring;

/* A symmetric matrix also gets the mirror image of each entry. False on failure. */
bool gw_colour(gw_graph *graph, gw_arena *arena, const gw_lines *rows, bool is_symmetric,
               gw_colouring *colouring);

/* An entry is element `place` of what the pass for that side and colour gives. */
typedef struct {
    gw_matrix_side side;
    size_t colour, place;
} gw_entry_source;

static inline gw_entry_source gw_source_of_entry(const gw_colouring *c, size_t row, size_t column) {
    const size_t line[GW_SIDES] = {row, column};
    if (c->is_symmetric) {
        const uint32_t *colours = c->colours[GW_BY_ROWS];
        const bool mirrored = colours[column] < colours[row];
        return (gw_entry_source){GW_BY_ROWS, colours[line[mirrored]], line[!mirrored]};
    }
    const gw_matrix_side side =
        c->colours[c->first][line[c->first]] != GW_NONE ? c->first : !c->first;
    return (gw_entry_source){side, c->colours[side][line[side]], line[!side]};
}

#endif
