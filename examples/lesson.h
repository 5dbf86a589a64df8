/* What the examples share: checking a claim, checking for errors, and seeded numbers. */
#ifndef LESSON_H
#define LESSON_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <gradweave.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the program with `error`, unless that is NULL. */
static inline void stop_on(const char *error) {
    if (!error) return;
    fprintf(stderr, "%s\n", error);
    exit(EXIT_FAILURE);
}

/* The same for calls that have no graph to hold their error. */
static inline void stop_on_failure(const gw_failure *failure) {
    stop_on(failure->status == GW_OK ? NULL : failure->message);
}

/* Prints the claim, and ends the program if it is false. */
static inline void claim(bool holds, const char *text) {
    printf("%s: %s\n", holds ? "true" : "FALSE", text);
    if (!holds) exit(EXIT_FAILURE);
}

/* The next number of a seeded sequence, from −1 to 1. */
static inline double noise(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-52 - 1;
}

/* The position of the largest of n values. */
static inline size_t largest(size_t n, const double *values) {
    size_t best = 0;
    for (size_t i = 1; i < n; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

/* Plots the output of a program whose input is one point. */
static inline gw_status run_at_points(size_t n, const double *points, double *values,
                                      void *program) {
    return gw_run_rows(program, n, &points, &values);
}

#endif
