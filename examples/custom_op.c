/* An op of your own: Lambert's W, the y with y·eʸ = x. Its value comes from a loop, and its
 * derivative e⁻ʸ / (1 + y) from nodes, which can be differentiated again. */
#include "lesson.h"

static double lambert_value(const double *x, void *data) {
    (void)data;
    double y = log1p(x[0]);
    for (int i = 0; i < 20; i++) y -= (y - x[0] * exp(-y)) / (1 + y);
    return y;
}

static gw_node lambert_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt,
                                  void *data) {
    (void)x, (void)wrt, (void)data;
    return gw_mul(grad, gw_div(gw_exp(gw_neg(y)), gw_shift(y, 1)));
}

static const gw_custom_op lambert = {
    .name = "lambert_w", .operands = 1, .scalar = lambert_value, .derivative = lambert_derivative};

int main(void) {
    gw_graph *g = gw_graph_new();
    gw_node x = gw_var(g, "x", 2);
    gw_node y = gw_name(gw_custom(&lambert, &x), "y");
    gw_node again = gw_name(gw_mul(y, gw_exp(y)), "x again");
    gw_backward(again);
    gw_draw(again, "custom_op.png", NULL);
    stop_on(gw_error(g));
    claim(fabs(gw_grad(x) - 1) < 1e-14, "y·eʸ is x again, so its gradient is 1");

    gw_node second = gw_derive(gw_derive(y, x), x);
    gw_program *program = gw_compile(1, &x, 1, &second);
    stop_on(gw_error(g));
    double at_zero = NAN;
    gw_run(program, &(double){0}, &at_zero);
    claim(fabs(at_zero + 2) < 1e-14, "a program gives W″(0) = −2");
    gw_program_free(program);
    gw_graph_free(g);
    return 0;
}
