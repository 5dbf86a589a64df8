/* Finding mistakes. Except for gw_mark_exercise, these calls leave the graph's nodes, values and
 * gradients as they were. */
#ifndef GRADWEAVE_CHECK_H
#define GRADWEAVE_CHECK_H

#include <gradweave/custom.h>

GW_BEGIN_DECLS

/* If the call itself fails, the verdict is undecided and the graph holds the error. */
typedef enum gw_verdict { GW_UNDECIDED, GW_HOLDS, GW_REFUTED } gw_verdict;

typedef struct gw_gradient_check_options {
    const gw_node *leaves; /* to test; default: all variables that the output depends on */
    size_t n_leaves;
    size_t max_elements; /* how many of each leaf to test, evenly spread; default all */
    double tolerance;    /* relative; default 1e-6, or 1e-2 in a float graph */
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

/* The values that a leaf may take. Probabilities sum to 1 along the last axis. */
typedef enum gw_domain {
    GW_ANY_NUMBERS,
    GW_POSITIVE,
    GW_PROBABILITIES,
    GW_SYMMETRIC,
    GW_POSITIVE_DEFINITE
} gw_domain;

typedef struct gw_claim_options {
    const gw_node *leaves; /* to vary; default: all variables of y and the claim, oldest first */
    size_t n_leaves;
    size_t points; /* that must agree; default 500, or fewer in a very large graph */
    uint64_t seed;
    double tolerance;         /* relative; default 1e-9, or 1e-4 in a float graph */
    double *counterexample;   /* receives the varied leaves' elements, one leaf after another */
    size_t capacity;          /* of `counterexample` */
    const gw_domain *domains; /* one for each of `leaves`, or NULL */
} gw_claim_options;

typedef struct gw_claim_report {
    gw_verdict verdict;
    size_t tried;   /* random points */
    size_t agreed;  /* those where the claim matched */
    size_t outside; /* those where y or its derivative is not finite */
    size_t element; /* this and the next two describe the counterexample */
    double claimed, derived;
    double factor; /* if the claim is a constant times the derivative, that constant; else 0 */
    char message[512];
} gw_claim_report;

/* Tests whether `claim` is dy/dx, at random points. The claim has x's shape or is a scalar. */
gw_claim_report gw_check_claim(gw_node y, gw_node x, gw_node claim,
                               const gw_claim_options *options);

/* A derivation as it is typed. */
typedef struct gw_exercise {
    const char *formula;
    size_t n_inputs;
    const char *const *inputs; /* as for gw_parse. Any other name is a random scalar */
    const char *wrt;           /* "W", "z[1]" or "-net"; NULL if the claim's left side says it */
    const char *claim;
    const gw_custom_op *const *ops;
    size_t points; /* these three as for gw_check_claim */
    uint64_t seed;
    double tolerance;
    bool *fixed;      /* receives, for each input, whether it kept its value; or NULL */
    bool vary_values; /* "x=2" then only gives a shape. Indices and sizes still keep their values */
} gw_exercise;

typedef enum gw_mistake {
    GW_MISTAKE_NONE,
    GW_MISTAKE_UNKNOWN,
    GW_MISTAKE_SIGN,
    GW_MISTAKE_CONSTANT,
    GW_MISTAKE_MISSING_FACTOR,
    GW_MISTAKE_EXTRA_FACTOR,
    GW_MISTAKE_MISSING_TERM, /* or path */
    GW_MISTAKE_EXTRA_TERM,
    GW_MISTAKE_TRANSPOSED,
    GW_MISTAKE_ORDER,
    GW_MISTAKE_PRODUCT, /* a matrix product for an elementwise one, or the reverse */
    GW_MISTAKE_NAME,
    GW_MISTAKE_EXPONENT,
    GW_MISTAKE_ASSUMPTION, /* it holds only for a symmetric or a positive input */
    GW_MISTAKE_SHAPE
} gw_mistake;

typedef struct gw_marking {
    gw_claim_report report;
    gw_mistake mistake;
    char message[512]; /* names the mistake, or is empty */
    char hint[512];    /* the same without any part of the answer */
    char reading[512]; /* says which other reading was used, or is empty */

    /* A node that could not be built is zeroed. For wrt = "z[1]", x is z and `entry` is z[1]. */
    gw_node y, x, entry, claim;
    bool is_negative;        /* the claim was compared with −dy/dx */
    bool has_counterexample; /* the graph's variables hold it */

    const char *faulty_text; /* after an error in the formula or the claim, that text */
    size_t error_offset;
} gw_marking;

/* Resets the graph, builds the exercise in it, and checks the claim. The claim holds if any common
 * reading of the notation makes it right. After an error the verdict is undecided, and the graph
 * holds the error. */
gw_marking gw_mark_exercise(gw_graph *graph, const gw_exercise *exercise);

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
    const char *stable_op; /* a numerically stable op to use instead, or NULL */
    char message[512];     /* names that op, its operands and their values */
} gw_trace_report;

/* Finds the cause if `output` or one of its gradients is NaN or infinite. */
gw_trace_report gw_trace(gw_node output);

GW_END_DECLS

#endif
