/* A mistake is named by making it, or by mending it: whatever brings the claim and the derivative
 * together at a few random points is the mistake. */
#ifndef GW_CHECK_MISTAKES_H
#define GW_CHECK_MISTAKES_H

#include "check/exercise.h"

/* These bound the time: a larger exercise gets a counterexample and no diagnosis. */
enum {
    MISTAKE_POINTS = 6,
    MOST_PHRASES = 120,
    LONGEST_EDITED_TEXT = 600,
    MOST_NODES_DIAGNOSED = 2000,
    MOST_TRIES = 6000
};

typedef struct {
    gw_marker *marker;
    gw_probe probe;
    double *points;
    size_t n_points, tries;
    gw_node truth; /* with the sign that is asked for */
    double factor; /* of the best match so far; 1 ends the search, and 0 is none */
    gw_text edited;
} mistake_search;

bool gw_is_searching(const mistake_search *search);
void gw_forgive_error(gw_graph *graph); /* a try may fail, but not for lack of memory */
void gw_say_formula(gw_report_message message, gw_node node);

/* Whether the two match better than any before. Then the caller says what the mistake is. */
bool gw_is_best_match(mistake_search *search, gw_node claim, bool is_row, gw_node truth,
                      gw_mistake mistake);
bool gw_claim_matches(mistake_search *search, gw_node truth, gw_mistake mistake);

void gw_try_slips(mistake_search *search);
void gw_try_edits(mistake_search *search);

#endif
