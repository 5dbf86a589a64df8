/* Finding mistakes. These calls leave the graph's nodes, values and gradients as they were. */
#ifndef GRADWEAVE_CHECK_H
#define GRADWEAVE_CHECK_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

/* A call that fails, with an error on the graph, is undecided too. */
typedef enum gw_verdict { GW_UNDECIDED, GW_HOLDS, GW_REFUTED } gw_verdict;

typedef struct gw_gradient_check_options {
    const gw_node *leaves; /* to test; NULL is every variable that the output depends on */
    size_t n_leaves;
    size_t max_elements; /* of each leaf, evenly spread; 0 is all */
    double tolerance;    /* relative; 0 is 1e-6, or 1e-2 in a float graph */
} gw_gradient_check_options;

typedef struct gw_gradient_report {
    gw_verdict verdict;
    gw_node leaf; /* this and the next five describe the worst element */
    size_t element;
    double gradient;    /* from gw_backward */
    double estimate;    /* from finite differences */
    double uncertainty; /* of the estimate */
    double error;       /* |gradient − estimate| over the larger of the two */
    size_t checked;
    size_t unresolved; /* elements whose slope is lost in rounding, or that sit on a kink */
    char message[512];
} gw_gradient_report;

/* Compares gw_backward with finite differences at the leaves' current values. */
gw_gradient_report gw_check_gradient(gw_node output, const gw_gradient_check_options *options);

typedef struct gw_claim_options {
    const gw_node *leaves; /* to vary; NULL is every variable of y and the claim, oldest first */
    size_t n_leaves;
    size_t points; /* 0 is 500, falling to 50 in a graph of a million nodes */
    uint64_t seed;
    double tolerance;       /* relative; 0 is 1e-9, or 1e-4 in a float graph */
    double *counterexample; /* receives the varied leaves' elements, one leaf after another */
    size_t capacity;        /* of `counterexample` */
} gw_claim_options;

typedef struct gw_claim_report {
    gw_verdict verdict;
    size_t tried;   /* random points */
    size_t agreed;  /* those where the claim matched */
    size_t outside; /* those where y or its derivative is not finite */
    size_t element; /* this and the next two describe the counterexample */
    double claimed, derived;
    double factor; /* the claim is this times the derivative everywhere; 0 if there is none */
    char message[512];
} gw_claim_report;

/* Tests whether `claim` is dy/dx, at random points. The claim has x's shape or is a scalar. */
gw_claim_report gw_check_claim(gw_node y, gw_node x, gw_node claim,
                               const gw_claim_options *options);

typedef enum gw_trace_kind {
    GW_TRACE_NONE,     /* all is finite, or the call failed */
    GW_TRACE_VALUE,    /* the output is not finite, and it began with this node's value */
    GW_TRACE_GRADIENT, /* a variable's gradient is not finite, and it began with this node's */
    GW_TRACE_HIDDEN    /* this node's value is not finite, but the results are */
} gw_trace_kind;

typedef struct gw_trace_report {
    gw_trace_kind kind;
    gw_node node;
    size_t element;
    gw_node source;        /* the op that made the number: the node, or for a gradient its user */
    const char *stable_op; /* to use instead, if that op is part of a spelled-out one; or NULL */
    char message[512];     /* names that op, its operands and their values */
} gw_trace_report;

/* Finds where a value, or else a gradient of `output`, stopped being finite. */
gw_trace_report gw_trace(gw_node output);

GW_END_DECLS

#endif
