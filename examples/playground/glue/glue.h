/* What the page calls. Each writes a reply; pictures go to files beside it. */
#ifndef PLAYGROUND_GLUE_H
#define PLAYGROUND_GLUE_H

#include <gradweave.h>

/* The formula as it was read, and a row for each name: value, gradient and derivative. */
void describe_formula(const char *formula, size_t n_inputs, const char *const *inputs);

/* Writes graph.dot, and the frames step-001.dot, step-002.dot and so on. */
void draw_formula(const char *formula, size_t n_inputs, const char *const *inputs,
                  gw_box_choice boxes, bool hide_gradients, bool narrow);

/* The verdict on a claim, with a hint that holds no part of the answer. */
void mark_claim(const char *formula, size_t n_inputs, const char *const *inputs, const char *wrt,
                const char *claim);

/* The derivative, the chain rule, and where the claim differs. The claim may be empty. */
void solve_exercise(const char *formula, size_t n_inputs, const char *const *inputs,
                    const char *wrt, const char *claim);

/* Begins a run on n points, each as x, y and its class. The network has `depth` hidden layers of
 * `width` units and a sigmoid output; with the activation "sign" it is a perceptron. */
void begin_training(size_t n, const double *labelled, size_t depth, size_t width,
                    const char *activation, bool cross_entropy, double rate, size_t seed);

/* Shows it the points in turn, until it has seen `samples` in all, or a perceptron gets all right.
 * Writes boundary.svg over the given ranges, loss.svg and network.dot. */
void train_until(size_t samples, double x_min, double x_max, double y_min, double y_max);

/* Shared by formula.c and exercise.c. */
gw_node read_formula(gw_graph *graph, const char *formula, size_t n_inputs,
                     const char *const *inputs);
void reply_as_typed(const char *key, gw_node node);
bool is_named_input(gw_node node);

#endif
