/* Marking a derivation that is typed as text: reading it, judging it, and naming its mistake. */
#ifndef GW_CHECK_EXERCISE_H
#define GW_CHECK_EXERCISE_H

#include "check/claim.h"
#include "formula/reading.h"

enum { GW_LONGEST_SIDE = 128 };

/* How a claim's elements answer to those of the derivative. */
typedef enum {
    GW_LAID_AS_DERIVED,
    GW_LAID_TRANSPOSED, /* a Jacobian with a column for each element of y */
    GW_LAID_AS_DIAGONAL,
    GW_LAYOUTS
} gw_claim_layout;

/* How far one reading of the exercise got. */
typedef enum { GW_READ_NOTHING, GW_READ_FORMULA, GW_READ_CLAIM, GW_READ_ALL } gw_read_so_far;

typedef struct {
    gw_graph *graph;
    gw_allocator allocator;
    const gw_exercise *exercise;
    gw_marking *marking;

    /* The claim without its left side, and what that side says. */
    gw_text claim_text;
    char left_y[GW_LONGEST_SIDE], left_x[GW_LONGEST_SIDE];
    bool left_negative, is_delta;

    /* Of the latest reading. */
    gw_read_so_far progress;
    gw_reading formula_reading, claim_reading;
    gw_formula_input *inputs;
    gw_node y, x, claim;
    gw_node entry;          /* the part of x that is asked for; or zeroed */
    gw_indices wrt_indices; /* where x is written as x_i */
    double sign;            /* of the derivative that the claim is to equal */
    gw_node derived;
    gw_node *varied;
    gw_domain *domains; /* of those */
    size_t n_varied, varied_capacity, domain_capacity;
} gw_marker;

/* statement.c */
bool gw_split_claim(gw_marker *marker); /* false when out of memory */
/* Builds everything anew. An error stays on the graph. */
void gw_read_exercise(gw_marker *marker, unsigned formula_choices, unsigned claim_choices);
gw_node gw_derivative_as_asked(const gw_marker *marker, gw_node y);
/* The claim in the shape of the derivative, or zeroed if it does not fit in that layout. */
gw_node gw_lay_claim(const gw_marker *marker, gw_node claim, bool is_row, gw_claim_layout layout);

/* Fills in the marking's mistake, message and hint if it finds what is wrong. */
void gw_find_mistake(gw_marker *marker);

#endif
