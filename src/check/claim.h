/* The two halves of the claim check: judging one point, and choosing the points. */
#ifndef GW_CHECK_CLAIM_H
#define GW_CHECK_CLAIM_H

#include "base/random.h"
#include "check/probe.h"

typedef struct {
    gw_probe probe;
    gw_node y, derived, claim;
    double tolerance;
} gw_claim_check;

/* In order of weight: a point is as bad as its worst element. */
typedef enum {
    GW_POINT_AGREES,
    GW_POINT_NOISY,     /* the two differ by no more than rounding explains */
    GW_POINT_UNCLEAR,   /* they differ, after overflow, underflow or the loss of every digit */
    GW_POINT_UNDEFINED, /* the claim is not finite, perhaps for the same reasons */
    GW_POINT_DIFFERS,
    GW_POINT_OUTSIDE,
    GW_POINT_KINDS
} gw_point_kind;

typedef struct {
    gw_point_kind kind;
    size_t element;
    double claimed, derived;
} gw_point_finding;

/* Compares the claim with `factor` times the derivative, at the leaves' current values. */
gw_point_finding gw_judge_point(const gw_claim_check *check, double factor);

/* As gw_check_claim, for any y and the derivative that is given. */
gw_claim_report gw_compare_claim(gw_node y, gw_node derived, gw_node claim,
                                 const gw_claim_options *options);

/* Sets the probe's leaves to numbers of about 1, each in its domain, and writes them to `point`. */
void gw_draw_mild_point(const gw_probe *probe, const gw_domain *domains, gw_random *random,
                        bool positive, double *point);

void gw_say_factor(gw_report_message message, double factor);
void gw_say_shapes(gw_report_message message, gw_node claim, gw_node derived);

#endif
