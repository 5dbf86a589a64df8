/* The two halves of the claim check: judging one point, and choosing the points. */
#ifndef GW_CHECK_CLAIM_H
#define GW_CHECK_CLAIM_H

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

#endif
