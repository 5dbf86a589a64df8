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
    gw_node adamw_keep;          /* 1 − ηλ */
} optimizer_step;

static bool is_adam(gw_method method) { return method == GW_ADAM || method == GW_ADAMW; }

static gw_optimizer_options optimizer_defaults(const gw_optimizer_options *options) {
    gw_optimizer_options o = options ? *options : (gw_optimizer_options){0};
    if (o.rate == 0) o.rate = is_adam(o.method) ? 0.001 : o.method == GW_SGD ? 0.1 : 0.01;
    if (o.momentum == 0) o.momentum = 0.9;
    if (o.beta2 == 0) o.beta2 = 0.999;
    if (o.epsilon == 0) o.epsilon = 1e-8;
    if (o.weight_decay == 0 && o.method == GW_ADAMW) o.weight_decay = 0.01;
    return o;
}

static const char *optimizer_problem(const gw_optimizer_options *o) {
    if ((unsigned)o->method > GW_MOMENTUM) return "unknown method";
    if (!(o->rate > 0 && isfinite(o->rate))) return "the rate must be a positive number";
    if (!(o->momentum > 0 && o->momentum < 1)) return "momentum must lie between 0 and 1";
    if (!(o->beta2 > 0 && o->beta2 < 1)) return "beta2 must lie between 0 and 1";
    if (!(o->epsilon > 0 && isfinite(o->epsilon))) return "epsilon must be a positive number";
    if (!(o->weight_decay >= 0 && isfinite(o->weight_decay)))
        return "weight_decay must be a positive number or 0";
    if (!(o->clip_norm >= 0 && isfinite(o->clip_norm)))
        return "clip_norm must be a positive number or 0";
    return NULL;
}

/* State of zeros with the shape of `like`. It is data, so it is not taken for a weight. */
static gw_node zero_state(gw_node like) {
    return gw_const_tensor(like.graph, NULL, gw_shape_of(like), NULL);
}

/* leaf ← value after each step; returns the value. */
static gw_node keep_state(optimizer_step *step, gw_node leaf, gw_node value) {
    step->block->updates[step->block->optimizer.n_updates++] = (gw_update){leaf, value};
    return value;
}

/* mean ← β·mean + (1 − β)·x */
static gw_node running_mean(optimizer_step *step, gw_node x, double beta) {
    const gw_node mean = zero_state(x);
    const gw_node kept = gw_scale(mean, beta);
    return keep_state(step, mean, gw_add(kept, gw_scale(x, 1 - beta)));
}

/* The corrections 1 − βᵗ are the running means of 1. Folded into two scalars, they leave each
 * weight with one root and one division: η m̂ / (√v̂ + ε) = (η √c₂ / c₁) m / (√v + ε √c₂). */
static void prepare_adam(optimizer_step *step, gw_node rate) {
    const gw_optimizer_options *o = &step->options;
    const gw_node one = gw_number(rate.graph, 1);
    const gw_node first = running_mean(step, one, o->momentum);
    const gw_node root_of_second = gw_sqrt(running_mean(step, one, o->beta2));
    step->adam_rate = gw_div(gw_mul(rate, root_of_second), first);
    step->adam_gap = gw_scale(root_of_second, o->epsilon);
    if (o->method == GW_ADAMW) step->adamw_keep = gw_shift(gw_scale(rate, -o->weight_decay), 1);
}

static gw_node adam_weights(optimizer_step *step, gw_node w, gw_node g) {
    const gw_node m = running_mean(step, g, step->options.momentum);
    const gw_node v = running_mean(step, gw_square(g), step->options.beta2);
    const gw_node direction = gw_div(m, gw_add(gw_sqrt(v), step->adam_gap));
    if (step->options.method == GW_ADAMW) w = gw_mul(step->adamw_keep, w);
    return gw_sub(w, gw_mul(step->adam_rate, direction));
}

static gw_node next_weights(optimizer_step *step, gw_node w, gw_node g) {
    const gw_optimizer_options *o = &step->options;
    if (o->clip_norm > 0) g = gw_mul(step->clip, g);
    if (o->weight_decay > 0 && o->method != GW_ADAMW) g = gw_add(g, gw_scale(w, o->weight_decay));
    if (is_adam(o->method)) return adam_weights(step, w, g);
    if (o->method == GW_MOMENTUM) {
        const gw_node velocity = zero_state(w);
        g = keep_state(step, velocity, gw_add(gw_scale(velocity, o->momentum), g));
    }
    return gw_sub(w, gw_mul(step->block->optimizer.rate, g));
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
    const gw_node rate = gw_name(gw_const(variables[0].graph, step->options.rate), "rate");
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
