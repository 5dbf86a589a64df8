#include <gradweave/optimizer.h>

#include <math.h>

#include <gradweave/diff.h>
#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/memory.h"
#include "base/pattern.h"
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

static bool is_momentum(gw_method method) { return method == GW_MOMENTUM || method == GW_NESTEROV; }

static gw_optimizer_options optimizer_defaults(const gw_optimizer_options *options) {
    gw_optimizer_options o = options ? *options : (gw_optimizer_options){0};
    o.rate = option_or(o.rate, o.method == GW_SGD ? 0.1 : is_momentum(o.method) ? 0.01 : 0.001);
    o.momentum = option_or(o.momentum, o.method == GW_RMSPROP ? 0 : 0.9);
    o.beta2 = option_or(o.beta2, o.method == GW_RMSPROP ? 0.99 : 0.999);
    o.epsilon = option_or(o.epsilon, 1e-8);
    o.weight_decay = option_or(o.weight_decay, o.method == GW_ADAMW ? 0.01 : 0);
    o.clip_norm = option_or(o.clip_norm, 0);
    return o;
}

static bool lies_from_0_to(double x, double end) { return x >= 0 && x < end; }

static const char *optimizer_problem(const gw_optimizer_options *o) {
    if (o->method == GW_LBFGS) return "L-BFGS has no update rule; use gw_train or gw_minimize";
    if ((unsigned)o->method > GW_RMSPROP) return "unknown method";
    if (!lies_from_0_to(o->rate, INFINITY)) return "the rate must be finite and not negative";
    if (!lies_from_0_to(o->momentum, 1)) return "momentum must be at least 0 and below 1";
    if (!lies_from_0_to(o->beta2, 1)) return "beta2 must be at least 0 and below 1";
    if (!lies_from_0_to(o->epsilon, INFINITY)) return "epsilon must be finite and not negative";
    if (!lies_from_0_to(o->weight_decay, INFINITY))
        return "weight_decay must be finite and not negative";
    if (!lies_from_0_to(o->clip_norm, INFINITY)) return "clip_norm must be finite and not negative";
    return o->n_overrides > 0 && !o->overrides ? "the overrides are NULL" : NULL;
}

static bool override_applies(const gw_override *override, gw_node variable) {
    if (!override->names) return gw_same(override->variable, variable);
    return gw_name_of(variable) && gw_matches_pattern(override->names, gw_name_of(variable));
}

static const char *override_problem(const gw_override *override, double rate, size_t n,
                                    const gw_node *variables) {
    if (!override->names == !override->variable.graph) return "needs either a variable or names";
    if (!lies_from_0_to(override->rate, INFINITY) ||
        !lies_from_0_to(override->weight_decay, INFINITY))
        return "has a rate or weight_decay that is negative or not finite";
    if (rate == 0 && override->rate > GW_ZERO) return "has a rate, but the optimizer's is 0";
    for (size_t i = 0; i < n; i++)
        if (override_applies(override, variables[i])) return NULL;
    return "applies to none of the variables that are trained";
}

/* What holds for one variable. */
static gw_override settings_of_variable(const gw_optimizer_options *o, gw_node variable) {
    gw_override own = {.rate = o->rate, .weight_decay = o->weight_decay};
    for (size_t i = 0; i < o->n_overrides; i++) {
        if (!override_applies(&o->overrides[i], variable)) continue;
        own.rate = option_or(o->overrides[i].rate, own.rate);
        own.weight_decay = option_or(o->overrides[i].weight_decay, own.weight_decay);
        own.frozen |= o->overrides[i].frozen;
    }
    return own;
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

static gw_node adam_direction(optimizer_step *step, gw_node g) {
    const gw_node raised = plus_tiny(g);
    const gw_node m = decaying_sum(step, raised, step->options.momentum, minus_tiny);
    const gw_node v = decaying_sum(step, gw_square(raised), step->options.beta2, NULL);
    return gw_div(m, gw_add(gw_sqrt(v), step->adam_gap));
}

/* The step is −η times this. */
static gw_node descent_direction(optimizer_step *step, gw_node g) {
    const gw_optimizer_options *o = &step->options;
    if (o->method == GW_SGD) return g;
    if (is_adam(o->method)) return adam_direction(step, g);
    if (o->method == GW_RMSPROP) {
        const gw_node sum = decaying_sum(step, gw_square(plus_tiny(g)), o->beta2, NULL);
        g = gw_div(g, gw_shift(gw_scale(gw_sqrt(sum), sqrt(1 - o->beta2)), o->epsilon));
        if (o->momentum == 0) return g;
    }
    const gw_node velocity = decaying_sum(step, plus_tiny(g), o->momentum, minus_tiny);
    return o->method == GW_NESTEROV ? gw_add(g, gw_scale(velocity, o->momentum)) : velocity;
}

static gw_node in_proportion(gw_node rate, double own, double common) {
    return own == common ? rate : gw_scale(rate, own / common);
}

static gw_node next_weights(optimizer_step *step, gw_node w, gw_node g) {
    const gw_optimizer_options *o = &step->options;
    const gw_override own = settings_of_variable(o, w);
    gw_node rate = in_proportion(step->block->optimizer.rate, own.rate, o->rate);
    if (o->clip_norm > 0) g = gw_mul(step->clip, g);
    if (own.weight_decay > 0) {
        gw_node decay = gw_scale(w, own.weight_decay);
        const bool is_rounded_in_sum = o->method == GW_ADAM || o->method == GW_MOMENTUM;
        if (!is_rounded_in_sum) decay = minus_tiny(plus_tiny(decay));
        if (o->method == GW_ADAMW)
            w = gw_sub(w, gw_mul(rate, decay));
        else
            g = gw_add(g, decay);
    }
    if (is_adam(o->method)) rate = in_proportion(step->adam_rate, own.rate, o->rate);
    return gw_sub(w, gw_mul(rate, descent_direction(step, g)));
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
    block->optimizer =
        (gw_optimizer){.n_updates = n, .updates = block->updates, .rate = rate, .n_variables = n};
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

static gw_status check_optimizer_options(const gw_optimizer_options *o, size_t n,
                                         const gw_node *variables) {
    const char *problem = optimizer_problem(o);
    if (problem) return GW_REFUSE(variables->graph, GW_ERROR_ARGUMENT, "optimizer: %s", problem);
    for (size_t i = 0; i < o->n_overrides; i++) {
        const char *names = o->overrides[i].names;
        problem = override_problem(&o->overrides[i], o->rate, n, variables);
        if (problem)
            return GW_REFUSE(variables->graph, GW_ERROR_ARGUMENT, "optimizer: override %zu (%s) %s",
                             i, names ? names : "without names", problem);
    }
    return GW_OK;
}

/* The gradients are given, or else those of the loss. `spare` has room for 2n nodes. */
static void descend_unfrozen(optimizer_step *step, gw_node loss, size_t n, const gw_node *variables,
                             const gw_node *given, gw_node *spare) {
    gw_node *unfrozen = spare, *gradients = spare + n;
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        if (settings_of_variable(&step->options, variables[i]).frozen) continue;
        if (given) gradients[count] = given[i];
        unfrozen[count++] = variables[i];
    }
    gw_graph *graph = variables->graph;
    if (count == 0) gw_fail(graph, GW_ERROR_ARGUMENT, "optimizer: every variable is frozen");
    if (count > 0 && !given && gw_check_trainable(loss, count, unfrozen) == GW_OK)
        gw_derive_all(loss, count, unfrozen, gradients);
    if (gw_error(graph) || gw_scope_begin(graph, "optimizer") != GW_OK) return;
    build_updates(step, count, unfrozen, gradients);
    gw_scope_end(graph);
}

static gw_optimizer *make_optimizer(gw_node loss, size_t n, const gw_node *variables,
                                    const gw_node *gradients, const gw_optimizer_options *options) {
    gw_graph *graph = variables->graph;
    optimizer_step step = {.options = optimizer_defaults(options)};
    if (check_optimizer_options(&step.options, n, variables) != GW_OK) return NULL;

    /* At most a weight and two means for each variable, and Adam's two corrections. */
    const gw_allocator allocator = gw_graph_options_of(graph).allocator;
    step.block = gw_allocate(&allocator, 1, sizeof *step.block + (3 * n + 2) * sizeof(gw_update));
    gw_node *spare = gw_allocate(&allocator, 2 * n, sizeof *spare);
    const gw_position mark = gw_mark(graph);
    if (step.block && spare) {
        step.block->allocator = allocator;
        descend_unfrozen(&step, loss, n, variables, gradients, spare);
    } else {
        gw_nn_no_memory(graph, "optimizer");
    }
    gw_release(&allocator, spare);
    if (!gw_error(graph)) return &step.block->optimizer;
    gw_rewind(mark);
    gw_release(&allocator, step.block);
    return NULL;
}

gw_optimizer *gw_optimizer_from_gradients(size_t n, const gw_node *variables,
                                          const gw_node *gradients,
                                          const gw_optimizer_options *options) {
    if (n == 0 || !variables || check_variables(variables->graph, n, variables) != GW_OK ||
        check_gradients(n, variables, gradients) != GW_OK)
        return NULL;
    return make_optimizer((gw_node){0}, n, variables, gradients, options);
}

static gw_optimizer *optimizer_of_loss(gw_node loss, size_t n, const gw_node *variables,
                                       const gw_optimizer_options *options) {
    if (n == 0) gw_fail(loss.graph, GW_ERROR_ARGUMENT, "training: the loss depends on no variable");
    if (n == 0 || check_variables(loss.graph, n, variables) != GW_OK) return NULL;
    return make_optimizer(loss, n, variables, NULL, options);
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
    gw_node *all = gw_list_variables(loss, &n);
    gw_optimizer *optimizer = all ? optimizer_of_loss(loss, n, all, options) : NULL;
    gw_release(&allocator, all);
    return optimizer;
}

void gw_optimizer_free(gw_optimizer *optimizer) {
    if (!optimizer) return;
    const gw_allocator allocator = ((optimizer_block *)optimizer)->allocator;
    gw_release(&allocator, optimizer);
}
