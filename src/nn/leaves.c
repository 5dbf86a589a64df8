/* Finds out which leaves a trainer's step changes, and which it only reads. */
#include <gradweave/state.h>

#include "base/hash.h"
#include "base/memory.h"
#include "nn/ancestry.h"
#include "nn/outcome.h"
#include "nn/trainer.h"

typedef struct {
    gw_trainer *trainer;
    size_t count; /* of the graph's nodes, before the optimizer's */
    bool *marks;  /* of the nodes that a step reads, and that are not yet fed or listed */
} leaf_survey;

static gw_status list_trainer_leaf(gw_trainer *trainer, gw_update update, bool is_state) {
    if (!GW_RESERVE(&trainer->allocator, trainer->leaves, trainer->leaf_capacity,
                    trainer->n_leaves + 1))
        return gw_nn_no_memory(trainer->graph, "training");
    trainer->leaves[trainer->n_leaves++] = (gw_trainer_leaf){
        update, gw_size(update.leaf), is_state ? 0 : gw_version_of_leaf(update.leaf), is_state};
    return GW_OK;
}

static gw_status check_objective_updates(const gw_objective *objective) {
    gw_graph *graph = objective->loss.graph;
    if (objective->n_updates > gw_node_count(graph) ||
        (objective->n_updates > 0 && !objective->updates))
        return GW_REFUSE(graph, GW_ERROR_ARGUMENT, "training: n_updates does not fit updates");
    for (size_t i = 0; i < 2 * objective->n_updates; i++) {
        const gw_node node =
            i % 2 ? objective->updates[i / 2].value : objective->updates[i / 2].leaf;
        if (node.graph != graph || gw_validate(node, "training") != GW_OK)
            return GW_REFUSE(graph, GW_ERROR_HANDLE,
                             "training: update %zu is not in the same graph as the loss", i / 2);
    }
    return GW_OK;
}

/* The user may feed or update a leaf that has a declared change, and that overrules it. */
static bool objective_sets(const gw_objective *objective, gw_node leaf) {
    for (size_t i = 0; i < GW_MAX_INPUTS && objective->inputs[i].graph; i++)
        if (gw_same(leaf, objective->inputs[i])) return true;
    for (size_t i = 0; i < objective->n_updates; i++)
        if (gw_same(leaf, objective->updates[i].leaf)) return true;
    return false;
}

static gw_status list_carried_leaves(gw_trainer *trainer, const gw_objective *objective) {
    const size_t given = objective->n_updates;
    gw_node *roots = gw_allocate(&trainer->allocator, 1 + given, sizeof *roots);
    if (!roots) return gw_nn_no_memory(trainer->graph, "training");
    roots[given] = objective->loss;
    for (size_t i = 0; i < given; i++) {
        roots[i] = objective->updates[i].value;
        list_trainer_leaf(trainer, objective->updates[i], true);
    }
    const size_t n = gw_declared_updates(1 + given, roots, 0, NULL);
    gw_update *declared = gw_allocate(&trainer->allocator, n, sizeof *declared);
    if (!declared) gw_nn_no_memory(trainer->graph, "training");
    if (declared && n > 0) gw_declared_updates(1 + given, roots, n, declared);
    for (size_t i = 0; declared && i < n && !gw_error(trainer->graph); i++)
        if (!objective_sets(objective, declared[i].leaf))
            list_trainer_leaf(trainer, declared[i], true);
    trainer->n_carried = trainer->n_leaves;
    gw_release(&trainer->allocator, declared);
    gw_release(&trainer->allocator, roots);
    return gw_error_status(trainer->graph);
}

static gw_status mark_nodes_of_step(leaf_survey *survey) {
    const gw_trainer *trainer = survey->trainer;
    const gw_node mode = gw_training(trainer->graph);
    survey->count = gw_node_count(trainer->graph);
    survey->marks = gw_allocate_zeros(&trainer->allocator, survey->count, sizeof *survey->marks);
    gw_node *roots = gw_allocate(&trainer->allocator, 1 + trainer->n_carried, sizeof *roots);
    for (size_t i = 0; roots && i <= trainer->n_carried; i++)
        roots[i] = i ? trainer->leaves[i - 1].update.value : trainer->loss;
    const bool marked = roots && survey->marks &&
                        gw_mark_ancestors(1 + trainer->n_carried, roots, survey->marks) == GW_OK;
    gw_release(&trainer->allocator, roots);
    if (!marked) return gw_nn_no_memory(trainer->graph, "training");
    survey->marks[mode.index] = false;
    for (size_t i = 0; i < trainer->feed->n_data; i++)
        survey->marks[trainer->feed->leaves[i].index] = false;
    for (size_t i = 0; i < trainer->n_carried; i++)
        survey->marks[trainer->leaves[i].update.leaf.index] = false;
    return GW_OK;
}

static uint64_t digest_of_overrides(const gw_optimizer_options *options) {
    uint64_t digest = 0;
    for (size_t i = 0; i < options->n_overrides; i++) {
        const gw_override *each = &options->overrides[i];
        const char *names = each->names ? each->names : gw_name_of(each->variable);
        digest = gw_digest_word(digest, gw_hash_string(names ? names : "", each->frozen));
        digest = gw_digest_number(gw_digest_number(digest, each->rate), each->weight_decay);
    }
    return digest;
}

static void check_suits_lbfgs(const gw_trainer *trainer) {
    const gw_optimizer_options *options = &trainer->options.optimizer;
    if (trainer->n_carried)
        gw_fail(trainer->graph, GW_ERROR_ARGUMENT,
                "training: L-BFGS needs a loss that is the same each time, so it cannot have "
                "dropout, batch norm, random nodes or updates");
    for (size_t i = 0; options->overrides && i < options->n_overrides; i++)
        if (!options->overrides[i].frozen)
            gw_fail(trainer->graph, GW_ERROR_ARGUMENT,
                    "training: with L-BFGS an override can only freeze");
}

/* A variable that is fed or carried, as one made with gw_vector may be, is not trained. */
static gw_status make_trainer_optimizer(const leaf_survey *survey, const gw_objective *objective) {
    gw_trainer *trainer = survey->trainer;
    const gw_node *variables = objective->variables;
    gw_node *found = NULL;
    size_t n = objective->n_variables, below = 0;
    if (n == 0) variables = found = gw_list_variables(objective->loss, &below);
    for (size_t i = 0; found && i < below; i++)
        if (survey->marks[found[i].index]) found[n++] = found[i];
    if (n == 0)
        gw_fail(trainer->graph, GW_ERROR_ARGUMENT, "training: the loss depends on no variable");
    gw_optimizer_options options = trainer->options.optimizer;
    if (options.method == GW_LBFGS) {
        check_suits_lbfgs(trainer);
        options.method = GW_SGD; /* which never steps, but finds the variables and holds no state */
    }
    trainer->optimizer = gw_optimizer_new(objective->loss, n, variables, &options);
    gw_release(&trainer->allocator, found);
    if (!trainer->optimizer) return gw_nn_failed(trainer->graph);
    trainer->overrides_digest = digest_of_overrides(&trainer->options.optimizer);
    for (size_t i = 0; i < trainer->optimizer->n_updates; i++) {
        const gw_update update = trainer->optimizer->updates[i];
        if (update.leaf.index < survey->count) survey->marks[update.leaf.index] = false;
        list_trainer_leaf(trainer, update, true);
    }
    trainer->n_judged = trainer->n_carried + trainer->optimizer->n_variables;
    trainer->n_stepped = trainer->n_leaves;
    return gw_error_status(trainer->graph);
}

static bool op_fails_quietly(gw_node_info info) {
    return info.id == GW_OP_CUSTOM || info.id == GW_OP_POW ||
           (info.id == GW_OP_POWER && info.constant < 1);
}

static gw_status survey_node_of_step(gw_trainer *trainer, gw_node node) {
    const gw_node_info info = gw_inspect(node);
    const double constant = info.kind == GW_NODE_NUMBER ? gw_value(node) : info.constant;
    trainer->graph_digest = gw_digest_number(
        gw_digest_word(trainer->graph_digest, gw_hash_string(info.op, gw_size(node))), constant);
    if (info.operands > 0) trainer->computed_size += gw_size(node);
    trainer->fails_quietly |= op_fails_quietly(info);
    if (info.is_batch) /* it would silently hold zeros */
        return GW_REFUSE(trainer->graph, GW_ERROR_ARGUMENT,
                         "training: the step depends on the batch %s, which is not among the "
                         "objective's inputs",
                         gw_name_of(node) ? gw_name_of(node) : "without a name");
    if (info.kind != GW_NODE_VARIABLE && info.kind != GW_NODE_DATA) return GW_OK;
    return list_trainer_leaf(trainer, (gw_update){node, node}, false);
}

gw_status gw_trainer_survey(gw_trainer *trainer, const gw_objective *objective) {
    leaf_survey survey = {.trainer = trainer};
    gw_status status = check_objective_updates(objective);
    if (status == GW_OK) status = list_carried_leaves(trainer, objective);
    if (status == GW_OK) status = mark_nodes_of_step(&survey);
    if (status == GW_OK) status = make_trainer_optimizer(&survey, objective);
    for (size_t i = 0; status == GW_OK && i < survey.count; i++)
        if (survey.marks[i]) status = survey_node_of_step(trainer, gw_node_at(trainer->graph, i));
    gw_release(&trainer->allocator, survey.marks);
    for (size_t i = 0; i < trainer->n_stepped; i++) {
        trainer->stepped_size += trainer->leaves[i].size;
        if (i + 1 == trainer->n_judged) trainer->weight_size = trainer->stepped_size;
    }
    return status;
}
