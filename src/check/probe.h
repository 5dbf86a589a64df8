/* What the checkers share: the nodes under a root, the leaves under test, and rounding. */
#ifndef GW_CHECK_PROBE_H
#define GW_CHECK_PROBE_H

#include <gradweave.h>

#include "diff/aside.h"
#include "graph/walk.h"

/* A check in progress. Ending it puts back the nodes, the leaves and the gradients. */
typedef struct {
    const char *caller;
    gw_graph *graph;
    gw_allocator allocator;
    gw_type type;
    double epsilon, tiny; /* of the graph's type: the step at 1, and the least normal number */
    gw_position start;
    gw_aside gradients;
    gw_node *leaves;
    size_t n_leaves;
    double *saved; /* the leaves' elements, one leaf after another */
    size_t element_count;
} gw_probe;

/* These return false after an error on the graph. End the probe in either case. */
bool gw_probe_begin(gw_probe *probe, gw_node root, const char *caller);
/* Without `leaves`, takes the variables that the root depends on. */
bool gw_probe_take_leaves(gw_probe *probe, gw_node root, const gw_node *leaves, size_t n_leaves);
void gw_probe_set(const gw_probe *probe, const double *elements);
/* NaN, and no error, where a recorded branch would go the other way. */
double gw_probe_value(const gw_probe *probe, gw_node node, size_t i);
bool gw_probe_end(gw_probe *probe);

bool gw_probe_ok(const gw_probe *probe);
const char *gw_probe_error(gw_node root);                /* why a check of this node failed */
bool gw_probe_owns(const gw_probe *probe, gw_node node); /* it is a live node of the graph */
bool gw_probe_needs_scalar(const gw_probe *probe, gw_node node);
bool gw_probe_tolerance(const gw_probe *probe, double asked, double usual, double *tolerance);

/* These record an error when they fail. */
void *gw_probe_zeros(const gw_probe *probe, size_t count, size_t width);
bool gw_probe_walk(const gw_probe *probe, gw_walk *walk, gw_node root);

/* Runs the backward pass of the walk's root, a scalar, and bounds its rounding error to first
 * order: ε · Σ |value · gradient| over the elements of the walk. */
double gw_probe_rounding(const gw_probe *probe, const gw_walk *walk);

typedef struct {
    char text[48 + GW_MAX_RANK * 24];
} gw_element_label;

/* "w[1, 2]" or "x"; a node without a name goes by its op. */
gw_element_label gw_label_element(gw_node node, size_t element);

/* Adds to a report's message, and cuts it at a whole character. */
typedef char gw_report_message[512];
void gw_report_say(gw_report_message message, const char *format, ...) GW_PRINTF(2, 3);

#endif
