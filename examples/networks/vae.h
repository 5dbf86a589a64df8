/* A variational autoencoder: from an image to a short code and back. */
#ifndef VAE_H
#define VAE_H

#include "network.h"

enum { VAE_PIXELS = 784, VAE_HIDDEN = 400, VAE_CODE = 20 };

/* The logit of each pixel. Every call uses the same variables. */
static inline gw_node vae_decode(gw_node code) {
    const gw_node hidden = gw_relu(gw_nn_linear(code, "decoder", VAE_HIDDEN, NULL));
    return gw_nn_linear(hidden, "pixels", VAE_PIXELS, NULL);
}

static inline network vae(gw_graph *g, size_t batch) {
    const gw_node images = gw_batch(g, "images", (gw_shape){2, {batch, VAE_PIXELS}});
    const gw_node hidden = gw_relu(gw_nn_linear(images, "encoder", VAE_HIDDEN, NULL));
    const gw_node mean = gw_nn_linear(hidden, "mean", VAE_CODE, NULL);
    const gw_node log_variance = gw_nn_linear(hidden, "log_variance", VAE_CODE, NULL);

    /* Training draws the code at random, and prediction takes its mean. */
    const gw_node noise = gw_name(gw_random_normal(mean), "noise");
    const gw_node drawn = gw_add(mean, gw_mul(gw_exp(gw_scale(log_variance, 0.5)), noise));
    const gw_node logits = vae_decode(gw_name(gw_where(gw_training(g), drawn, mean), "code"));

    /* The divergence of the codes from the standard normal: ½ Σ (μ² + σ² − 1 − ln σ²). */
    const gw_node spread = gw_sub(gw_expm1(log_variance), log_variance);
    const gw_node divergence = gw_scale(gw_sum(gw_add(gw_square(mean), spread)), 0.5);
    const gw_node total = gw_add(gw_sum(gw_bce_logits(logits, images)), divergence);
    const gw_node loss = gw_name(gw_div(total, gw_row_count(images)), "loss");
    return (network){gw_name(gw_sigmoid(logits), "copy"), {.loss = loss, .inputs = {images}}};
}

#endif
