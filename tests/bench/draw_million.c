/* Drawing a graph of a million nodes, with gradients, as a PNG. The time includes dot's.
 * Usage: draw_million chain|fan|steps|layers|nested [NODES] [keep]
 * "keep" leaves the picture in the current folder. */
#include <gradweave.h>
#include <unistd.h>

#include "bench.h"

static gw_node chain(gw_graph *g, size_t nodes, bool scoped) {
    gw_node rate = gw_var(g, "rate", 0.99), state = gw_var(g, "start", 2);
    for (size_t i = 0; i < nodes / 2; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %zu", i + 1);
        if (scoped) gw_scope_begin(g, name);
        state = gw_cos(gw_mul(state, rate));
        if (scoped) gw_scope_end(g);
    }
    return state;
}

static gw_node fan(gw_graph *g, size_t nodes) {
    const size_t count = nodes / 2;
    gw_node *terms = bench_array(count, sizeof *terms);
    for (size_t i = 0; i < count; i++) terms[i] = gw_square(gw_var(g, NULL, sin((double)i + 1)));
    gw_node sum = gw_sum(gw_stack(count, terms));
    free(terms);
    return sum;
}

/* Four square layers of scalar neurons, each neuron a scope within its layer's. */
static gw_node layers(gw_graph *g, size_t nodes) {
    const size_t width = (size_t)sqrt((double)nodes / 12) + 1;
    gw_node *units = bench_array(5 * width, sizeof *units);
    for (size_t i = 0; i < width; i++) units[i] = gw_const(g, cos((double)i));
    for (size_t unit = width; unit < 5 * width; unit++) {
        char name[32];
        snprintf(name, sizeof name, "layer %zu", unit / width);
        gw_scope_begin(g, name);
        snprintf(name, sizeof name, "neuron %zu", unit % width + 1);
        gw_scope_begin(g, name);
        const gw_node *inputs = units + (unit / width - 1) * width;
        gw_node net = gw_var(g, NULL, 0);
        for (size_t i = 0; i < width; i++)
            net = gw_add(
                net, gw_mul(gw_var(g, NULL, sin((double)(unit * unit + i * i)) / 10), inputs[i]));
        units[unit] = gw_tanh(net);
        gw_scope_end(g);
        gw_scope_end(g);
    }
    gw_node sum = gw_sum(gw_stack(width, units + 4 * width));
    free(units);
    return sum;
}

/* Every scope holds two more, down to single ops. */
static gw_node nested(gw_graph *g, size_t nodes) {
    int depth = 1;
    while (((size_t)1 << depth) < nodes) depth++;
    gw_node x = gw_var(g, "x", 1);
    for (size_t i = 0; i < nodes; i++) {
        for (int level = depth - 1; level >= 0; level--)
            if (i % ((size_t)1 << level) == 0) gw_scope_begin(g, i >> level & 1 ? "right" : "left");
        x = gw_sin(x);
        for (int level = 0; level < depth; level++)
            if ((i + 1) % ((size_t)1 << level) == 0 || i + 1 == nodes) gw_scope_end(g);
    }
    return gw_neg(x);
}

int main(int argc, char **argv) {
    const size_t asked = argc > 2 ? strtoul(argv[2], NULL, 10) : 0, nodes = asked ? asked : 1000000;
    gw_graph *g = gw_graph_new();
    gw_node root = bench_asked(argv, "fan")      ? fan(g, nodes)
                   : bench_asked(argv, "layers") ? layers(g, nodes)
                   : bench_asked(argv, "nested") ? nested(g, nodes)
                                                 : chain(g, nodes, bench_asked(argv, "steps"));
    gw_backward(root);

    const bool keep = bench_asked(argv, "keep");
    char folder[] = "/tmp/gradweave-XXXXXX";
    bench_require(keep || (mkdtemp(folder) && chdir(folder) == 0),
                  "cannot make a temporary folder");
    const double start = bench_now();
    gw_draw(root, "million.png", NULL);
    const double seconds = bench_now() - start;
    if (!keep) {
        remove("million.png");
        remove(folder);
    }
    bench_require(!gw_error(g), gw_error(g));
    bench_time(seconds);
    bench_figure("nodes", (double)gw_node_count(g));
    gw_graph_free(g);
    return 0;
}
