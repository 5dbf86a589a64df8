#include <gradweave/optimizer.h>

#include <math.h>

#include <gradweave/diff.h>
#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/memory.h"
#include "nn/ancestry.h"
#include "nn/outcome.h"

typedef struct {
    gw_optimizer optimizer; /* first, so that a pointer to it is a pointer to the whole */
    gw_allocator allocator;
    gw_update updates[];
} optimizer_block;

/* What the variables of one step share. */
typedef struct {
    gw_optimizer_options options;
    optimizer_block *block;
    gw_node clip;                /* the factor on each gradient */
    gw_node adam_rate, adam_gap; /* η and ε with the bias corrections folded in */
} optimizer_step;

static bool is_adam(gw_method method) { return method == GW_ADAM || method == GW_ADAMW; }

static double option_or(double given, double usual) {
    return given == 0 ? usual : given == GW_ZERO ? 0 : given;
}

static gw_optimizer_options optimizer_defaults(const gw_optimizer_options *options) {
    gw_optimizer_options o = options ? *options : (gw_optimizer_options){0};
    o.rate = option_or(o.rate, is_adam(o.method) ? 0.001 : o.method == GW_SGD ? 0.1 : 0.01);
    o.momentum = option_or(o.momentum, 0.9);
    o.beta2 = option_or(o.beta2, 0.999);
    o.epsilon = option_or(o.epsilon, 1e-8);
    o.weight_decay = option_or(o.weight_decay, o.method == GW_ADAMW ? 0.01 : 0);
    o.clip_norm = option_or(o.clip_norm, 0);
    return o;
}

static bool lies_from_0_to(double x, double end) { return x >= 0 && x < end; }

static const char *optimizer_problem(const gw_optimizer_options *o) {
    if ((unsigned)o->method > GW_MOMENTUM) return "unknown method";
    if (!lies_from_0_to(o->rate, INFINITY)) return "the rate must be finite and not negative";
    if (!lies_from_0_to(o->momentum, 1)) return "momentum must be at least 0 and below 1";
    if (!lies_from_0_to(o->beta2, 1)) return "beta2 must be at least 0 and below 1";
    if (!lies_from_0_to(o->epsilon, INFINITY)) return "epsilon must be finite and not negative";
    if (!lies_from_0_to(o->weight_decay, INFINITY))
        return "weight_decay must be finite and not negative";
    if (!lies_from_0_to(o->clip_norm, INFINITY)) return "clip_norm must be finite and not negative";
    return NULL;
}

/* Processors are very slow on denormal numbers, so nothing that decays may become one. Adding this
 * tiny number and taking it away rounds to a multiple of its last bit, 1e-25 in float. A zero stays
 * a zero, and a number above 1e-10 does not change. Its square is normal too. */
static double tiny_for(gw_node x) {
    return gw_graph_options_of(x.graph).type == GW_FLOAT ? 0x1p-60 : 0x1p-508;
}

static gw_node plus_tiny(gw_node x) { return gw_shift(x, tiny_for(x)); }
static gw_node minus_tiny(gw_node x) { return gw_shift(x, -tiny_for(x)); }

/* State of zeros with the shape of `like`. As unnamed data, it is neither trained nor saved. */
static gw_node zero_state(gw_node like) {
    return gw_const_tensor(like.graph, NULL, gw_shape_of(like), NULL);
}

/* leaf ← value after each step; returns the value. */
static gw_node keep_state(optimizer_step *step, gw_node leaf, gw_node value) {
    step->block->updates[step->block->optimizer.n_updates++] = (gw_update){leaf, value};
    return value;
}

/* sum ← β·sum + x, where `finish` may round the result. */
static gw_node decaying_sum(optimizer_step *step, gw_node x, double beta,
                            gw_node (*finish)(gw_node)) {
    const gw_node sum = zero_state(x), next = gw_add(x, gw_scale(sum, beta));
    return keep_state(step, sum, finish ? finish(next) : next);
}

/* Adam's corrected means are m̂ = m / c₁ and v̂ = v / c₂, where m and v are the decaying sums of g
 * and g², and c₁ and c₂ those of 1. Folded into two scalars, they leave each weight with one root
 * and one division: η m̂ / (√v̂ + ε) = (η √c₂ / c₁) m / (√v + ε √c₂). */
static void prepare_adam(optimizer_step *step, gw_node rate) {
    const gw_optimizer_options *o = &step->options;
    const gw_node one = gw_number(rate.graph, 1);
    const gw_node first = decaying_sum(step, one, o->momentum, NULL);
    const gw_node root_of_second = gw_sqrt(decaying_sum(step, one, o->beta2, NULL));
    step->adam_rate = gw_div(gw_mul(rate, root_of_second), first);
    step->adam_gap = gw_scale(root_of_second, o->epsilon);
}

static gw_node adam_change(optimizer_step *step, gw_node g) {
    const gw_node raised = plus_tiny(g);
    const gw_node m = decaying_sum(step, raised, step->options.momentum, minus_tiny);
    const gw_node v = decaying_sum(step, gw_square(raised), step->options.beta2, NULL);
    return gw_mul(step->adam_rate, gw_div(m, gw_add(gw_sqrt(v), step->adam_gap)));
}

static gw_node next_weights(optimizer_step *step, gw_node w, gw_node g) {
    const gw_optimizer_options *o = &step->options;
    const gw_node rate = step->block->optimizer.rate;
    if (o->clip_norm > 0) g = gw_mul(step->clip, g);
    if (o->weight_decay > 0) {
        gw_node decay = gw_scale(w, o->weight_decay);
        const bool is_rounded_in_sum = o->method == GW_ADAM || o->method == GW_MOMENTUM;
        if (!is_rounded_in_sum) decay = minus_tiny(plus_tiny(decay));
        if (o->method == GW_ADAMW)
            w = gw_sub(w, gw_mul(rate, decay));
        else
            g = gw_add(g, decay);
    }
    if (is_adam(o->method)) return gw_sub(w, adam_change(step, g));
    if (o->method == GW_MOMENTUM) g = decaying_sum(step, plus_tiny(g), o->momentum, minus_tiny);
    return gw_sub(w, gw_mul(rate, g));
}

/* limit / max(‖g‖, limit), where g is all the gradients as one vector. */
static gw_node clipping_factor(size_t n, const gw_node *gradients, double clip_norm) {
    gw_node norm = gw_norm(gradients[0]);
    for (size_t i = 1; i < n; i++) norm = gw_hypot(norm, gw_norm(gradients[i]));
    const gw_node limit = gw_number(norm.graph, clip_norm);
    return gw_div(limit, gw_max(norm, limit));
}

static void build_updates(optimizer_step *step, size_t n, const gw_node *variables,
                          const gw_node *gradients) {
    optimizer_block *block = step->block;
    const gw_node rate =
        gw_const_tensor(variables[0].graph, NULL, (gw_shape){0}, &step->options.rate);
    block->optimizer = (gw_optimizer){.n_updates = n, .updates = block->updates, .rate = rate};
    if (step->options.clip_norm > 0)
        step->clip = clipping_factor(n, gradients, step->options.clip_norm);
    if (is_adam(step->options.method)) prepare_adam(step, rate);
    for (size_t i = 0; i < n; i++)
        block->updates[i] =
            (gw_update){variables[i], next_weights(step, variables[i], gradients[i])};
}

static gw_status check_variables(gw_graph *graph, size_t n, const gw_node *variables) {
    for (size_t i = 0; i < n; i++) {
        if (variables[i].graph != graph || gw_validate(variables[i], "optimizer") != GW_OK)
            return GW_REFUSE(graph, GW_ERROR_HANDLE, "optimizer: variable %zu is not of this graph",
                             i);
        if (gw_inspect(variables[i]).kind != GW_NODE_VARIABLE)
            return GW_REFUSE(graph, GW_ERROR_ARGUMENT, "optimizer: node %zu is %s, not a variable",
                             i, gw_inspect(variables[i]).op);
    }
    return gw_error_status(graph);
}

static bool shaped_alike(gw_node a, gw_node b) {
    const gw_shape first = gw_shape_of(a), second = gw_shape_of(b);
    bool alike = first.rank == second.rank;
    for (size_t axis = 0; alike && axis < first.rank; axis++)
        alike = first.dims[axis] == second.dims[axis];
    return alike;
}

static gw_status check_gradients(size_t n, const gw_node *variables, const gw_node *gradients) {
    gw_graph *graph = variables[0].graph;
    if (!gradients) return GW_REFUSE(graph, GW_ERROR_ARGUMENT, "optimizer: the gradients are NULL");
    for (size_t i = 0; i < n; i++)
        if (!shaped_alike(variables[i], gradients[i]))
            return GW_REFUSE(graph, GW_ERROR_SHAPE,
                             "optimizer: gradient %zu lacks the shape of its variable", i);
    return GW_OK;
}

gw_optimizer *gw_optimizer_from_gradients(size_t n, const gw_node *variables,
                                          const gw_node *gradients,
                                          const gw_optimizer_options *options) {
    if (n == 0 || !variables) return NULL;
    gw_graph *graph = variables[0].graph;
    optimizer_step step = {.options = optimizer_defaults(options)};
    const char *problem = optimizer_problem(&step.options);
    if (problem) gw_fail(graph, GW_ERROR_ARGUMENT, "optimizer: %s", problem);
    if (check_variables(graph, n, variables) != GW_OK ||
        check_gradients(n, variables, gradients) != GW_OK)
        return NULL;

    /* At most a weight and two means for each variable, and Adam's two corrections. */
    const gw_allocator allocator = gw_graph_options_of(graph).allocator;
    step.block = gw_allocate(&allocator, 1, sizeof *step.block + (3 * n + 2) * sizeof(gw_update));
    if (!step.block) {
        gw_nn_no_memory(graph, "optimizer");
        return NULL;
    }
    step.block->allocator = allocator;
    const gw_position mark = gw_mark(graph);
    if (gw_scope_begin(graph, "optimizer") == GW_OK) {
        build_updates(&step, n, variables, gradients);
        gw_scope_end(graph);
    }
    if (!gw_error(graph)) return &step.block->optimizer;
    gw_rewind(mark);
    gw_release(&allocator, step.block);
    return NULL;
}

static gw_optimizer *optimizer_of_loss(gw_node loss, size_t n, const gw_node *variables,
                                       const gw_optimizer_options *options) {
    if (check_variables(loss.graph, n, variables) != GW_OK ||
        gw_check_trainable(loss, n, variables) != GW_OK)
        return NULL;
    const gw_allocator allocator = gw_graph_options_of(loss.graph).allocator;
    const gw_position mark = gw_mark(loss.graph);
    gw_node *gradients = gw_allocate(&allocator, n, sizeof *gradients);
    gw_optimizer *optimizer = NULL;
    if (!gradients)
        gw_nn_no_memory(loss.graph, "optimizer");
    else if (gw_derive_all(loss, n, variables, gradients) == GW_OK)
        optimizer = gw_optimizer_from_gradients(n, variables, gradients, options);
    if (!optimizer) gw_rewind(mark);
    gw_release(&allocator, gradients);
    return optimizer;
}

gw_optimizer *gw_optimizer_new(gw_node loss, size_t n, const gw_node *variables,
                               const gw_optimizer_options *options) {
    if (gw_nn_ready(loss, "gw_optimizer_new") != GW_OK) return NULL;
    if (n > 0 && !variables) {
        gw_fail(loss.graph, GW_ERROR_ARGUMENT, "optimizer: the variables are NULL");
        return NULL;
    }
    if (n > 0) return optimizer_of_loss(loss, n, variables, options);
    const gw_allocator allocator = gw_graph_options_of(loss.graph).allocator;
    gw_node *all = gw_list_variables(loss, 0, NULL, &n);
    gw_optimizer *optimizer = all ? optimizer_of_loss(loss, n, all, options) : NULL;
    gw_release(&allocator, all);
    return optimizer;
}

void gw_optimizer_free(gw_optimizer *optimizer) {
    if (!optimizer) return;
    const gw_allocator allocator = ((optimizer_block *)optimizer)->allocator;
    gw_release(&allocator, optimizer);
}
