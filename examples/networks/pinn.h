/* A physics-informed network: u(x, t) that obeys Burgers' equation, uₜ + u·uₓ = ν·uₓₓ. */
#ifndef PINN_H
#define PINN_H

#include "network.h"

#define VISCOSITY 0.05

/* A row is a point (x, t), a value of u, and 1 if that value is known or else 0. */
static inline network pinn(gw_graph *g, size_t batch) {
    const gw_node points = gw_batch(g, "points", (gw_shape){2, {batch, 2}});
    const gw_node given = gw_batch(g, "given", (gw_shape){1, {batch}});
    const gw_node known = gw_batch(g, "known", (gw_shape){1, {batch}});

    gw_node hidden = gw_tanh(gw_nn_linear(points, "fc1", 64, NULL));
    hidden = gw_tanh(gw_nn_linear(hidden, "fc2", 64, NULL));
    hidden = gw_tanh(gw_nn_linear(hidden, "fc3", 64, NULL));
    const gw_node u = gw_name(gw_at_axis(gw_nn_linear(hidden, "fc4", 1, NULL), 1, 0), "u");

    /* Each u depends on its own point alone, so the sum's gradient holds the slopes of all. */
    const gw_node slopes = gw_derive(gw_sum(u), points);
    const gw_node u_x = gw_at_axis(slopes, 1, 0), u_t = gw_at_axis(slopes, 1, 1);
    const gw_node u_xx = gw_at_axis(gw_derive(gw_sum(u_x), points), 1, 0);

    const gw_node residual = gw_sub(gw_add(u_t, gw_mul(u, u_x)), gw_scale(u_xx, VISCOSITY));
    const gw_node misfit = gw_mul(known, gw_square(gw_sub(u, given)));
    const gw_node loss = gw_name(gw_mean(gw_add(gw_square(residual), misfit)), "loss");
    return (network){u, {.loss = loss, .inputs = {points, given, known}}};
}

#endif
