/* Levenberg-Marquardt from one start, and what a search for starts needs of it. */
#ifndef GW_SOLVE_MARQUARDT_H
#define GW_SOLVE_MARQUARDT_H

#include "solve/problem.h"

/* The residuals r and their Jacobian J at a point. */
typedef struct {
    double *x;
    double *triangle; /* the R of [J r], whose last column is therefore Qᵀr */
    double *norms;    /* of J's columns */
    double cost;      /* ‖r‖², or infinity where r or J is not finite */
} gw_linearization;

typedef struct {
    gw_problem *problem;
    gw_linearization at, trial;
    bool *held;     /* the unknowns that a step leaves alone */
    bool *linear;   /* those in which the residuals are linear, if a search has found them */
    double *scales; /* D: each column's largest norm, which fades by a tenth each step */
    double *damped; /* the R of [J r; √λD 0], without the held columns */
    double *step, *spare, *panel, *memory;
} gw_marquardt;

/* False after an error. Either way gw_marquardt_close follows. */
bool gw_marquardt_open(gw_marquardt *solver, gw_problem *problem);
void gw_marquardt_close(gw_marquardt *solver);

/* Fills in the point from its x. False where it is not finite. */
bool gw_linearize(gw_marquardt *solver, gw_linearization *point);

/* ‖r‖² − ‖r + Js‖² */
double gw_linear_fall(size_t n, const gw_linearization *point, const double *step);

/* Moves the point's linear unknowns to their best values, and gives the cost that they should have
 * there. The rest of the point is then outdated. */
double gw_solve_linear_unknowns(gw_marquardt *solver, gw_linearization *point);

/* Goes from at.x as far as it can, and puts the outcome into the problem's report. */
void gw_marquardt_run(gw_marquardt *solver, size_t max_steps);

/* The cost that rounding alone may cause at the point. */
double gw_rounding_cost(const gw_marquardt *solver, const gw_linearization *point);

/* After a run, puts that column of (JᵀJ)⁻¹ into `spare`, and tells whether J determines the
 * unknown. An unknown on a bound counts as fixed. */
bool gw_covariance_column(gw_marquardt *solver, size_t j);

/* search.c: after a run from the problem's start, ends with a run from the best start found. */
void gw_search_starts(gw_marquardt *solver, size_t max_steps);

#endif
