/* A causal transformer: after each token, the scores of the next one. */
#ifndef GPT_H
#define GPT_H

#include "network.h"

typedef struct {
    size_t batch, steps, alphabet, width, heads, blocks;
} gpt_sizes;

/* Its variables have the names of PyTorch's TransformerEncoderLayer. */
static inline gw_node transformer_block(gw_node x, const char *name, size_t width, size_t heads) {
    const gw_nn_attention_options causal = {.causal = true};
    gw_scope_begin(x.graph, name);
    x = gw_add(x, gw_nn_attention(gw_nn_layer_norm(x, "norm1", NULL), "self_attn", heads, &causal));
    const gw_node wide =
        gw_nn_linear(gw_nn_layer_norm(x, "norm2", NULL), "linear1", 4 * width, NULL);
    x = gw_add(x, gw_nn_linear(gw_gelu(wide), "linear2", width, NULL));
    gw_scope_end(x.graph);
    return x;
}

static inline network gpt(gw_graph *g, gpt_sizes n) {
    const gw_node text = gw_batch(g, "text", (gw_shape){2, {n.batch, n.steps}});
    const gw_node places = gw_parameter(g, "places.weight", (gw_shape){2, {n.steps, n.width}},
                                        (gw_init){.kind = GW_INIT_NORMAL});
    gw_node x = gw_add(gw_nn_embedding(text, "tokens", n.alphabet, n.width), places);
    for (size_t k = 0; k < n.blocks; k++) {
        char name[32];
        snprintf(name, sizeof name, "block%zu", k);
        x = transformer_block(x, name, n.width, n.heads);
    }
    x = gw_nn_layer_norm(x, "norm", NULL);
    return classifier(text, gw_nn_linear(x, "head", n.alphabet, NULL));
}

#endif
