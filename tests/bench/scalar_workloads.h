/* The scalar workloads, written once. Include gradweave.h first, or scalar_peer.h's stand-ins. */
#ifndef GW_BENCH_SCALAR_WORKLOADS_H
#define GW_BENCH_SCALAR_WORKLOADS_H

#include "base/random.h"
#include "bench.h"

enum { WIDEST_LAYER = 16, IRREGULAR_INPUTS = 48 };

/* ½(1 − σ(w·x + b))² */
static gw_node neuron(const gw_node *p, size_t size) {
    (void)size;
    const gw_node sum =
        gw_add(gw_add(gw_scale(p[0], 0.3), gw_scale(p[1], -1.2)), gw_scale(p[2], 0.7));
    return gw_scale(gw_square(gw_shift(gw_sigmoid(gw_add(sum, p[3])), -1)), 0.5);
}

static gw_node rosenbrock_term(const gw_node *p) {
    return gw_add(gw_scale(gw_square(gw_sub(p[1], gw_square(p[0]))), 100),
                  gw_square(gw_shift(p[0], -1)));
}

static gw_node rosenbrock(const gw_node *p, size_t inputs) {
    gw_node sum = rosenbrock_term(p);
    for (size_t i = 1; i + 1 < inputs; i++) sum = gw_add(sum, rosenbrock_term(p + i));
    return sum;
}

/* The weights are followed by the bias. */
static gw_node weighted_sum(const gw_node *weights, const gw_node *x, size_t n) {
    gw_node sum = weights[n];
    for (size_t i = 0; i < n; i++) sum = gw_add(sum, gw_mul(weights[i], x[i]));
    return sum;
}

/* The squared error of a 2-width-width-1 tanh network on sample n. */
static gw_node sample_error(const gw_node *p, size_t width, size_t n) {
    const double x = sin((double)n), y = cos(1.7 * (double)n);
    gw_node first[WIDEST_LAYER], second[WIDEST_LAYER];
    for (size_t j = 0; j < width; j++, p += 3)
        first[j] = gw_tanh(gw_add(gw_add(gw_scale(p[0], x), gw_scale(p[1], y)), p[2]));
    for (size_t j = 0; j < width; j++, p += width + 1)
        second[j] = gw_tanh(weighted_sum(p, first, width));
    return gw_square(gw_shift(weighted_sum(p, second, width), -(double)(n % 2)));
}

static gw_node network_error(const gw_node *p, size_t width, size_t samples) {
    gw_node sum = sample_error(p, width, 0);
    for (size_t n = 1; n < samples; n++) sum = gw_add(sum, sample_error(p, width, n));
    return sum;
}

static gw_node mlp(const gw_node *p, size_t samples) {
    return network_error(p, WIDEST_LAYER, samples);
}

static gw_node small_mlp(const gw_node *p, size_t samples) { return network_error(p, 3, samples); }

/* Lotka-Volterra: x′ = p₀x − p₁xy, y′ = p₂xy − p₃y */
static void ode_slope(const gw_node *p, const gw_node *state, gw_node *slope) {
    const gw_node xy = gw_mul(state[0], state[1]);
    slope[0] = gw_sub(gw_mul(p[0], state[0]), gw_mul(p[1], xy));
    slope[1] = gw_sub(gw_mul(p[2], xy), gw_mul(p[3], state[1]));
}

/* The classic Runge-Kutta method. */
static gw_node ode(const gw_node *p, size_t steps) {
    const double h = 0.005;
    gw_node state[2] = {p[4], p[5]}, trial[2], k[4][2];
    for (size_t step = 0; step < steps; step++) {
        ode_slope(p, state, k[0]);
        for (size_t stage = 1; stage < 4; stage++) {
            for (size_t i = 0; i < 2; i++)
                trial[i] = gw_add(state[i], gw_scale(k[stage - 1][i], stage < 3 ? h / 2 : h));
            ode_slope(p, trial, k[stage]);
        }
        for (size_t i = 0; i < 2; i++)
            state[i] = gw_add(state[i], gw_scale(gw_add(gw_add(k[0][i], k[3][i]),
                                                        gw_scale(gw_add(k[1][i], k[2][i]), 2)),
                                                 h / 6));
    }
    return gw_add(gw_square(state[0]), gw_square(state[1]));
}

/* A pendulum whose pivot is shaken sideways, θ″ = −p₀ sin θ + p₁ cos θ cos φ with φ′ = p₂, by the
 * semi-implicit Euler method. */
static gw_node pendulum(const gw_node *p, size_t steps) {
    const double h = 0.005;
    const gw_node turn = gw_scale(p[2], h);
    gw_node angle = p[3], speed = p[4], phase = p[5];
    for (size_t step = 0; step < steps; step++) {
        const gw_node push = gw_mul(p[1], gw_mul(gw_cos(angle), gw_cos(phase)));
        speed = gw_add(speed, gw_scale(gw_sub(push, gw_mul(p[0], gw_sin(angle))), h));
        angle = gw_add(angle, gw_scale(speed, h));
        phase = gw_add(phase, turn);
    }
    return gw_add(gw_sin(angle), gw_square(speed));
}

static gw_node squash(const gw_node *x, size_t choice) {
    if (choice == 0) return gw_tanh(*x);
    if (choice == 1) return gw_sin(*x);
    return gw_sigmoid(*x);
}

/* Each step joins one value of a pool with another by a random op, so every node is used. A bound
 * on each value says when to squash it. */
static gw_node irregular(const gw_node *p, size_t steps) {
    gw_random random = {1};
    gw_node pool[IRREGULAR_INPUTS];
    double bounds[IRREGULAR_INPUTS];
    for (size_t i = 0; i < IRREGULAR_INPUTS; i++) pool[i] = p[i], bounds[i] = 1;
    for (size_t step = 0; step < steps; step++) {
        const size_t a = gw_random_below(&random, IRREGULAR_INPUTS);
        const size_t b = gw_random_below(&random, IRREGULAR_INPUTS);
        const size_t op = gw_random_below(&random, 4);
        if (op == 0) pool[a] = gw_add(pool[a], pool[b]);
        if (op == 1) pool[a] = gw_sub(pool[a], gw_scale(pool[b], 0.7));
        if (op == 2) pool[a] = gw_mul(pool[a], gw_shift(pool[b], 0.5));
        if (op == 3) pool[a] = gw_div(pool[a], gw_shift(gw_square(pool[b]), 1));
        if (op < 2) bounds[a] += bounds[b];
        if (op == 2) bounds[a] *= bounds[b] + 0.5;
        if (bounds[a] > 6) pool[a] = squash(&pool[a], gw_random_below(&random, 3)), bounds[a] = 1;
    }
    return weighted_sum(pool, p, IRREGULAR_INPUTS - 1);
}

typedef struct {
    const char *name;
    gw_node (*function)(const gw_node *p, size_t size);
    size_t size, inputs;
    bool hessian; /* the results are the Hessian, and not the value followed by the gradient */
    size_t results;
    double *in, *out;
} workload;

/* The workload that the first argument names, ten times as large if another is "10x". */
static inline workload workload_asked(char *const *argv) {
    const size_t times = bench_asked(argv, "10x") ? 10 : 1;
    const workload all[] = {
        {"neuron", neuron, 1, 4, false, 0, NULL, NULL},
        {"rosenbrock", rosenbrock, 1000 * times, 1000 * times, false, 0, NULL, NULL},
        {"mlp", mlp, 100 * times, 337, false, 0, NULL, NULL},
        {"ode", ode, 1000 * times, 6, false, 0, NULL, NULL},
        {"pendulum", pendulum, 1000 * times, 6, false, 0, NULL, NULL},
        {"irregular", irregular, 2000 * times, IRREGULAR_INPUTS, false, 0, NULL, NULL},
        {"hessian", small_mlp, 8 * times, 25, true, 0, NULL, NULL},
    };
    size_t at = 0;
    for (; !argv[1] || strcmp(argv[1], all[at].name) != 0; at++)
        bench_require(
            at + 1 < sizeof all / sizeof *all,
            "name a workload: neuron, rosenbrock, mlp, ode, pendulum, irregular or hessian");
    workload w = all[at];
    w.results = w.hessian ? w.inputs * w.inputs : 1 + w.inputs;
    w.in = (double *)bench_array(w.inputs, sizeof *w.in);
    w.out = (double *)bench_array(w.results, sizeof *w.out);
    const bool physical = w.function == ode || w.function == pendulum;
    for (size_t i = 0; i < w.inputs; i++)
        w.in[i] = physical ? 1 + 0.1 * (double)i : 0.5 * sin(2.3 * (double)i + 1);
    return w;
}

static inline void workload_check(const workload *w) {
    bench_check(w->out[0]);
    bench_check(w->out[1]);
    bench_check_all(w->results - 1, w->out + 1);
}

#endif
