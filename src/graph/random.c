/* Random nodes. Each is a function of the graph's counter and of a number of its own, so values,
 * derivatives and programs all see the same draw. */
#include "graph/random.h"

#include <gradweave/random.h>

#include "base/random.h"
#include "graph/build.h"

/* The counter is several digits, each exact in a float. */
enum { COUNTER_DIGITS = 3, COUNTER_DIGIT_BITS = 22 };

static gw_status set_digits(gw_node leaf, uint64_t bits) {
    double digits[COUNTER_DIGITS];
    for (size_t i = 0; i < COUNTER_DIGITS; i++, bits >>= COUNTER_DIGIT_BITS)
        digits[i] = (double)(bits % (1U << COUNTER_DIGIT_BITS));
    return gw_set_values(leaf, COUNTER_DIGITS, digits);
}

static gw_node leaf_of_digits(gw_graph *graph, uint64_t bits) {
    const gw_node leaf = gw_const_tensor(graph, NULL, (gw_shape){1, {COUNTER_DIGITS}}, NULL);
    return set_digits(leaf, bits) == GW_OK ? leaf : gw_failed(graph);
}

static gw_node count_on(gw_node counter) {
    const gw_node zero = gw_number(counter.graph, 0);
    const gw_node full = gw_equal(counter, gw_number(counter.graph, (1 << COUNTER_DIGIT_BITS) - 1));
    const gw_node carry = gw_recurrence(full, gw_scale(full, 0), 0, 1);
    return gw_where(gw_mul(carry, full), zero, gw_add(counter, carry));
}

gw_node gw_random_counter(gw_graph *graph) {
    if (!graph) return gw_failed(NULL);
    if (graph->counter) return gw_handle(graph, graph->counter - 1);
    const size_t count = graph->tape.count;
    gw_node counter = leaf_of_digits(graph, gw_scramble(graph->seed));
    counter = gw_declare_change(counter, (gw_change){counter, 0, count_on(counter), true});
    if (gw_is_live(counter)) graph->counter = counter.index + 1;
    return gw_keep_unless_failed(graph, count, counter);
}

gw_status gw_seed(gw_graph *graph, uint64_t seed) {
    if (!graph) return GW_ERROR_HANDLE;
    const gw_status status =
        graph->counter ? set_digits(gw_random_counter(graph), gw_scramble(seed)) : GW_OK;
    if (status != GW_OK) return status;
    graph->seed = seed;
    if (!graph->counter) graph->random_nodes = 0;
    return GW_OK;
}

uint64_t gw_seed_of(const gw_graph *graph) { return graph ? graph->seed : 0; }

/* A rewind does not take a node's number back, so a loop that builds anew also draws anew.
 * The number is data, which a checkpoint can put back. */
gw_node gw_random_uniform(gw_node like) {
    gw_graph *graph = like.graph;
    if (!gw_check_node("random_uniform", like)) return gw_failed(graph);
    if (graph->options.type == GW_FLOAT && gw_size(like) > UINT32_MAX)
        return gw_fail(graph, GW_ERROR_LIMIT, "random_uniform: %s has 2^32 floats or more",
                       gw_describe(like).text);
    const size_t count = graph->tape.count;
    const gw_node counter = gw_random_counter(graph);
    const gw_node operands[] = {counter, leaf_of_digits(graph, graph->random_nodes)};
    const gw_node uniform = gw_append_operation(&(gw_operation){.op = GW_OP_RANDOM_UNIFORM},
                                                gw_extent_of(like), 2, operands);
    graph->random_nodes += gw_is_live(uniform);
    return gw_keep_unless_failed(graph, count, uniform);
}

gw_node gw_random_uniform_rule(const gw_site *at) { return gw_argmax_rule(at); }

void gw_run_random(const gw_call *call, const gw_kernels *kernels) {
    uint64_t key = 0;
    for (const gw_source *source = call->sources; source < call->sources + call->n_sources;
         source++)
        for (size_t i = 0; i < gw_extent_size(*source->shape); i++) {
            const double digit = gw_element(kernels->type, source->data, i);
            key = gw_scramble(key + 1) + (digit >= 0 && digit <= UINT32_MAX ? (uint32_t)digit : 0);
        }
    kernels->uniform(gw_scramble(key), gw_extent_size(*call->shape), call->result);
}

/* Box and Muller's transform. */
gw_node gw_random_normal(gw_node like) {
    if (!gw_check_node("random_normal", like)) return gw_failed(like.graph);
    const size_t count = like.graph->tape.count;
    const gw_node radius = gw_sqrt(gw_scale(gw_log(gw_random_uniform(like)), -2));
    const gw_node normal = gw_mul(radius, gw_cos(gw_scale(gw_random_uniform(like), 2 * M_PI)));
    /* This tells the reverse pass that the logarithm cannot make a slope infinite. */
    return gw_keep_unless_failed(like.graph, count, gw_stop_gradient(normal));
}

gw_node gw_random_bernoulli(gw_node probability) {
    if (!gw_check_node("random_bernoulli", probability)) return gw_failed(probability.graph);
    const size_t count = probability.graph->tape.count;
    return gw_keep_unless_failed(probability.graph, count,
                                 gw_less(gw_random_uniform(probability), probability));
}

gw_node gw_dropout(gw_node x, double probability) {
    gw_graph *graph = x.graph;
    if (!gw_check_node("dropout", x)) return gw_failed(graph);
    if (!(probability >= 0 && probability < 1))
        return gw_fail(graph, GW_ERROR_ARGUMENT,
                       "dropout: the probability must be at least 0 and below 1");
    if (probability == 0) return x;
    const size_t count = graph->tape.count;
    const gw_node training = gw_training(graph), uniform = gw_random_uniform(x);
    const gw_node kept = gw_greater(uniform, gw_number(graph, probability));
    const gw_node scaled = gw_scale(kept, 1 / (1 - probability));
    return gw_keep_unless_failed(graph, count,
                                 gw_mul(x, gw_where(training, scaled, gw_number(graph, 1))));
}
