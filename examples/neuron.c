/* One sigmoid neuron, its gradients and its picture. */
#include <gradweave.h>
#include <stdio.h>

int main(void) {
    const double weights[] = {0.5, -0.3, 0.8}, inputs[] = {1, 2, -1};
    gw_graph *g = gw_graph_new();
    gw_node w = gw_vector(g, "w", 3, weights), x = gw_vector(g, "x", 3, inputs);
    gw_node b = gw_var(g, "b", 0.1), t = gw_name(gw_const(g, 1), "t");
    gw_node net = gw_name(gw_add(gw_dot(w, x), b), "net");
    gw_node o = gw_name(gw_sigmoid(net), "o");
    gw_node E = gw_name(gw_scale(gw_square(gw_sub(t, o)), 0.5), "E");

    if (gw_backward(E) == GW_OK) printf("%g\n", -gw_grad(net)); /* 0.147592 = (t-o) o (1-o) */
    const gw_status status = gw_draw(E, "neuron.png", NULL);
    if (status != GW_OK) fprintf(stderr, "%s\n", gw_error(g));
    gw_graph_free(g);
    return status != GW_OK;
}
