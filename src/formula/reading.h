/* gw_parse with its choices laid open, for the code that marks a derivation. */
#ifndef GW_FORMULA_READING_H
#define GW_FORMULA_READING_H

#include <gradweave/check.h>
#include <gradweave/formula.h>

#include "base/text.h"

/* Each bit takes the other of two usual readings. */
typedef enum {
    GW_READ_STAR_AS_PRODUCT = 1 << 0,
    GW_READ_KEPT_AXIS = 1 << 1,
    GW_READ_COLUMNS = 1 << 2,
    GW_READ_MATRIX_POWER = 1 << 3,
    GW_READ_DOT_AS_TIMES = 1 << 4,
    GW_READ_OTHER_BARS = 1 << 5,
    GW_READ_WIDE_SUM = 1 << 6,
    GW_READ_OTHER_T = 1 << 7,
    GW_READ_AXES_FROM_ONE = 1 << 8,
    GW_READ_ENTRIES_FROM_ZERO = 1 << 9,
    GW_READ_ROWS = 1 << 10,
    GW_READ_LETTERS = 1 << 11,
    GW_READ_WORDS = 1 << 12,
    GW_READ_END = 1 << 13
} gw_reading_choice;

enum { GW_MOST_INDICES = 4, GW_MOST_SIZE_NAMES = 64 };

/* The letters of x_ij, ending in NUL. */
typedef struct {
    char letters[GW_MOST_INDICES + 1];
} gw_indices;

typedef enum {
    GW_PHRASE_FACTOR,
    GW_PHRASE_TERM,
    GW_PHRASE_TIMES, /* the sign between two tensors that are multiplied, or the lack of one */
    GW_PHRASE_NAME,
    GW_PHRASE_POWER
} gw_phrase_kind;

typedef struct {
    gw_phrase_kind kind;
    size_t begin, end; /* bytes of the plain text */
    size_t base_end;   /* of a power; otherwise the same as `end` */
} gw_phrase;

typedef struct {
    gw_node node;
    gw_domain domain;
    bool has_value; /* and not only a shape */
    bool is_size;   /* as m=8 is beside W:mxn */
} gw_formula_input;

typedef struct {
    gw_parse_options options;
    unsigned choices;
    unsigned doubts;    /* gains the choices that might change the result */
    size_t usual_size;  /* of an I or a 1 that nothing beside it sizes; 0 is the last one seen */
    gw_indices indices; /* those that the result's last axes should have; then those that it has */
    bool is_row;        /* the result */
    gw_formula_input *inputs;          /* receives options.n_inputs of them, or is NULL */
    gw_node sizes[GW_MOST_SIZE_NAMES]; /* the m and n of W:mxn */
    size_t n_sizes;
    gw_phrase *phrases; /* receives the first phrase_capacity. Then misfits are passed over */
    size_t n_phrases, phrase_capacity;
} gw_reading;

/* One try, with the choices given. After an error the graph has no new node. */
gw_node gw_read_formula(gw_graph *graph, const char *text, gw_reading *reading);

/* The same vector, as a node that formulas read and print as a row. */
gw_node gw_mark_as_row(gw_node vector);

/* inputs.c. False after an error on the graph. */
bool gw_make_inputs(gw_graph *graph, gw_reading *reading);
bool gw_number_namesakes(gw_graph *graph, const gw_reading *reading, size_t first_node);

/* plain.c. A formula without its LaTeX and its full-width signs. Start from {.text.allocator}. */
typedef struct {
    gw_text text;
    size_t *origins; /* for each byte and the end, its place in what was typed */
    size_t capacity;
} gw_plain_formula;

/* `typed` itself if it is plain already; NULL when out of memory. */
const char *gw_make_plain(gw_plain_formula *plain, const char *typed);
void gw_plain_free(gw_plain_formula *plain);

#endif
