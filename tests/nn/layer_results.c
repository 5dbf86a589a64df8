/* For pytorch_layers_test.py: builds the op or layer that the arguments describe on the tensors of
 * given.safetensors, and writes its value, gradients and Hessian-vector products. */
#include <stdlib.h>
#include <string.h>

#include <gradweave.h>

enum { MOST_VARIABLES = 16, MOST_RESULTS = 1 + 3 * MOST_VARIABLES };

static gw_graph *graph;
static gw_weights *given;
static char **arguments;

static double real_option(const char *key) {
    for (char **each = arguments; *each; each++)
        if (!strncmp(*each, key, strlen(key)) && (*each)[strlen(key)] == '=')
            return strtod(*each + strlen(key) + 1, NULL);
    return 0;
}

static size_t option(const char *key) { return (size_t)real_option(key); }

static gw_node input(const char *name) {
    const gw_tensor_info tensor = gw_weights_find(given, name);
    const bool is_data = !strcmp(name, "mask") || !strcmp(name, "classes");
    if (!tensor.name) return (gw_node){0};
    return (is_data ? gw_const_tensor : gw_tensor)(graph, name, tensor.shape, NULL);
}

static gw_node build(const char *kind) {
    const gw_node x = input("x"), k = input("k"), v = input("v"), classes = input("classes");
    const gw_node mask = input("mask"), bias = input("bias");
    const bool no_bias = option("no_bias"), causal = option("causal");
    const size_t width = option("width");
    const gw_nn_norm_options norm = {real_option("eps"), real_option("momentum"), no_bias,
                                     option("no_weight")};
    const gw_nn_conv_options conv = {
        option("stride"),         option("padding"), option("dilation"),         option("groups"),
        option("output_padding"), no_bias,           .kernel = {option("first")}};
    if (!strcmp(kind, "attention"))
        return gw_attention(x, k, v,
                            &(gw_attention_options){causal, mask, bias, real_option("scale"),
                                                    real_option("dropout")});
    if (!strcmp(kind, "class_loss")) return gw_class_loss(x, classes);
    if (!strcmp(kind, "linear"))
        return gw_nn_linear(x, "layer", width, &(gw_nn_linear_options){.no_bias = no_bias});
    if (!strcmp(kind, "conv")) return gw_nn_conv(x, "layer", width, option("kernel"), &conv);
    if (!strcmp(kind, "conv_transpose"))
        return gw_nn_conv_transpose(x, "layer", width, option("kernel"), &conv);
    if (!strcmp(kind, "embedding"))
        return gw_nn_embedding(classes, "layer", option("count"), width);
    if (!strcmp(kind, "layer_norm")) return gw_nn_layer_norm(x, "layer", &norm);
    if (!strcmp(kind, "batch_norm")) return gw_nn_batch_norm(x, "layer", &norm);
    if (!strcmp(kind, "batch_norm_twice"))
        return gw_nn_batch_norm(gw_sin(gw_nn_batch_norm(x, "layer", &norm)), "layer", &norm);
    return gw_nn_attention(x, "layer", option("heads"),
                           &(gw_nn_attention_options){causal, mask, bias, 0, k, no_bias});
}

static gw_named_array results[MOST_RESULTS];
static char names[MOST_RESULTS][96];
static size_t n_results;

/* With `like`, the result lies as that variable does in files. */
static void add_result(const char *what, gw_node like, gw_node x, bool is_gradient) {
    const gw_node source = is_gradient ? like : x;
    double *values = calloc(gw_size(source) + 1, sizeof *values);
    (is_gradient ? gw_grads : gw_values)(source, gw_size(source), values);
    x = gw_const_tensor(graph, NULL, gw_shape_of(source), values);
    if (like.graph && gw_inspect(like).transposed_in_files) x = gw_transpose(x);
    gw_values(x, gw_size(x), values);
    (void)snprintf(names[n_results], sizeof *names, "%s%s", what,
                   like.graph ? gw_name_of(like) : "");
    results[n_results] = (gw_named_array){names[n_results], gw_shape_of(x), values};
    n_results++;
}

int main(int argc, char **argv) {
    arguments = argv;
    graph = gw_graph_new_with(&(gw_graph_options){.type = option("float") ? GW_FLOAT : GW_DOUBLE});
    given = gw_weights_read("given.safetensors", NULL, NULL);
    gw_set(gw_training(graph), real_option("training"));
    const gw_node y = build(argv[argc > 1]), loss = gw_sum(gw_sin(y));
    gw_load(graph, "given.safetensors");
    gw_node variables[MOST_VARIABLES], slopes[MOST_VARIABLES], along[MOST_VARIABLES],
        curves[MOST_VARIABLES];
    const size_t n = gw_variables(loss, MOST_VARIABLES, variables);
    for (size_t i = 0; i < n; i++) along[i] = gw_stop_gradient(gw_cos(variables[i]));
    gw_backward(loss);
    gw_derive_all(loss, n, variables, slopes);
    gw_hvp(loss, n, variables, along, curves);
    add_result("y", (gw_node){0}, y, false);
    for (size_t i = 0; i < n; i++) {
        add_result("backward ", variables[i], y, true);
        add_result("slope ", variables[i], slopes[i], false);
        add_result("curve ", variables[i], curves[i], false);
    }
    gw_advance(loss);
    gw_save(graph, "saved.safetensors");
    const bool failed =
        gw_error(graph) || gw_weights_write("results.safetensors", n_results, results, NULL, NULL);
    if (gw_error(graph)) (void)fprintf(stderr, "%s\n", gw_error(graph));
    while (n_results--) free((void *)results[n_results].values);
    gw_weights_free(given);
    gw_graph_free(graph);
    return failed;
}
