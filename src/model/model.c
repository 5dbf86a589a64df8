/* Making, freeing and describing a model. */
#include "model/model.h"

#include <math.h>

#include <gradweave/perceptron.h>

#include "base/failure.h"
#include "base/memory.h"

gw_status gw_model_no_memory(gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_MEMORY, "out of memory");
}

gw_status gw_model_take_error(const gw_model *model, gw_failure *failure) {
    const gw_status status = gw_error_status(model->graph);
    if (status != GW_OK) gw_failure_set(failure, status, "%s", gw_error(model->graph));
    gw_error_clear(model->graph);
    return status;
}

gw_status gw_model_check(const gw_model *model, const char *caller, gw_failure *failure) {
    if (model && model->trained) return GW_OK;
    const gw_status status = model ? GW_ERROR_STATE : GW_ERROR_ARGUMENT;
    gw_failure_set(failure, status, "%s: the model is %s", caller, model ? "not trained" : "NULL");
    return status;
}

gw_model *gw_model_allocate(const gw_allocator *allocator, gw_failure *failure) {
    gw_model *model = gw_allocate_zeros(allocator, 1, sizeof *model);
    if (!model) gw_model_no_memory(failure);
    if (model && allocator) model->allocator = *allocator;
    return model;
}

gw_model_field *gw_model_add_column(gw_model *model) {
    if (!GW_RESERVE(&model->allocator, model->columns, model->column_capacity,
                    model->column_count + 1))
        return NULL;
    gw_model_field *field = &model->columns[model->column_count++];
    *field =
        (gw_model_field){.scale = 1,
                         .low = NAN,
                         .high = NAN,
                         .labels = {.pool.allocator = &model->allocator, .folding = GW_FOLD_WORDS}};
    return field;
}

void gw_model_count_units(gw_model *model) {
    for (size_t i = 0; i < model->column_count; i++) {
        if (gw_is_feature(model, i)) model->columns[i].width = gw_field_width(&model->columns[i]);
        model->inputs += model->columns[i].width;
    }
    model->outputs = gw_field_width(&model->columns[model->target]);
    if (model->kind == GW_MODEL_PERCEPTRON && model->outputs == 2) model->outputs = 1;
}

static gw_mlp *build_model_mlp(const gw_model *model, const gw_architecture *architecture) {
    const size_t depth = architecture->n_hidden;
    size_t widths[GW_MAX_HIDDEN_LAYERS + 2] = {gw_stem_outputs(model)};
    for (size_t i = 0; i < depth; i++) widths[i + 1] = architecture->hidden[i];
    widths[depth + 1] = model->outputs;
    const bool classes = gw_class_count(model) > 0;
    const gw_mlp_options options = {
        .hidden = architecture->activation,
        .output = classes ? GW_SOFTMAX : GW_LINEAR,
        .loss = classes && !architecture->squared_error ? GW_CROSS_ENTROPY : GW_SQUARED_ERROR,
        .seed = architecture->seed};
    return gw_mlp_new(model->graph, depth + 2, widths, &options);
}

gw_status gw_model_build(gw_model *model, const gw_architecture *architecture,
                         gw_failure *failure) {
    if (model->kind == GW_MODEL_PERCEPTRON && !gw_class_count(model))
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "a perceptron tells classes apart, and \"%s\" is a number; use "
                              "--model mlp, or --task classes",
                              model->columns[model->target].name);
    model->graph =
        gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT, .allocator = model->allocator});
    if (!model->graph) return gw_model_no_memory(failure);
    model->activation = architecture->activation;
    gw_stem_build(model, architecture->seed);
    model->network = model->kind == GW_MODEL_PERCEPTRON
                         ? gw_perceptron_new(model->graph, model->inputs, model->outputs)
                         : build_model_mlp(model, architecture);
    return gw_model_take_error(model, failure);
}

static gw_status set_up_model(gw_model *model, const gw_table *table,
                              const gw_model_options *options, gw_failure *failure) {
    if (!table || (unsigned)options->kind > GW_MODEL_PERCEPTRON ||
        (unsigned)options->task > GW_TASK_NUMBER)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "gw_model_new needs a table, and a known kind and task");
    if (options->hidden && options->n_hidden > GW_MAX_HIDDEN_LAYERS)
        return gw_failure_set(failure, GW_ERROR_LIMIT, "a model has at most %d hidden layers",
                              GW_MAX_HIDDEN_LAYERS);
    model->kind = options->kind;
    gw_status status = gw_model_choose_columns(model, table, options, failure);
    if (status != GW_OK) return status;
    gw_model_count_units(model);
    if (*options->conv.channels)
        model->stem = (gw_stem){options->conv, .image = gw_table_inspect(table).image};
    status = gw_stem_settle(model, failure);
    if (status != GW_OK) return status;
    static const size_t usual_hidden[] = {128};
    const gw_architecture architecture = {
        .hidden = options->hidden ? options->hidden : usual_hidden,
        .n_hidden = options->hidden ? options->n_hidden : GW_LENGTH(usual_hidden),
        .activation = options->activation ? options->activation : GW_RELU,
        .squared_error = options->squared_error,
        .seed = options->seed};
    return gw_model_build(model, &architecture, failure);
}

gw_model *gw_model_new(const gw_table *table, const gw_model_options *options,
                       gw_failure *failure) {
    const gw_model_options chosen = options ? *options : (gw_model_options){0};
    gw_model *model = gw_model_allocate(&chosen.allocator, failure);
    if (!model || set_up_model(model, table, &chosen, failure) == GW_OK) return model;
    gw_model_free(model);
    return NULL;
}

void gw_model_free(gw_model *model) {
    if (!model) return;
    const gw_allocator allocator = model->allocator;
    gw_program_free(model->predictor);
    gw_mlp_free(model->network);
    gw_graph_free(model->graph);
    for (size_t i = 0; i < model->column_count; i++) {
        gw_release(&allocator, model->columns[i].name);
        gw_labels_free(&model->columns[i].labels);
    }
    gw_release(&allocator, model->columns);
    gw_release(&allocator, model);
}

void gw_model_fill_gaps(gw_model *model, bool fill) {
    if (model) model->fills_gaps = fill;
}

gw_model_info gw_model_inspect(const gw_model *model) {
    if (!model) return (gw_model_info){0};
    const size_t classes = gw_class_count(model);
    size_t features = 0, numbers = 0, filled = 0;
    for (size_t i = 0; i < model->column_count; i++) {
        features += gw_is_feature(model, i);
        numbers += gw_is_feature(model, i) && model->columns[i].role == GW_ROLE_NUMBER;
        filled += model->columns[i].filled + model->columns[i].pooled;
    }
    return (gw_model_info){.kind = model->kind,
                           .task = classes ? GW_TASK_CLASSES : GW_TASK_NUMBER,
                           .columns = model->column_count,
                           .target = model->target,
                           .classes = classes,
                           .inputs = model->inputs,
                           .outputs = model->outputs,
                           .pixels = model->pixels,
                           .filled = filled,
                           .can_plot = numbers == features && numbers == (classes ? 2 : 1),
                           .network = model->network,
                           .activation = model->activation,
                           .conv_layers = model->stem.count,
                           .conv = model->stem.design,
                           .image = model->stem.image};
}

const char *gw_role_name(gw_role role) {
    static const char *const names[] = {"number", "text",     "date",      "ignored",
                                        "empty",  "constant", "identifier"};
    return (size_t)role < GW_LENGTH(names) ? names[role] : NULL;
}

gw_model_column_info gw_model_column(const gw_model *model, size_t column) {
    if (!model || column >= model->column_count) return (gw_model_column_info){0};
    const gw_model_field *field = &model->columns[column];
    return (gw_model_column_info){.name = field->name,
                                  .role = field->role,
                                  .role_name = gw_role_name(field->role),
                                  .mean = field->mean,
                                  .scale = field->scale,
                                  .labels = field->labels.count,
                                  .respelled = field->labels.respelled,
                                  .inputs = field->width,
                                  .gives_away = field->gives_away,
                                  .low = field->low,
                                  .high = field->high,
                                  .filled = field->filled,
                                  .pooled = field->pooled,
                                  .outside = field->outside};
}

const char *gw_model_label(const gw_model *model, size_t column, size_t i) {
    if (i >= gw_model_column(model, column).labels) return NULL;
    return gw_labels_text(&model->columns[column].labels, i);
}
