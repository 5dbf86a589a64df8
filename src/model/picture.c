/* Pictures of a model, labelled with its columns and classes. */
#include <gradweave/pictures.h>

#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "model/coder.h"
#include "model/dataset.h"

enum { MOST_PLOTTED_ROWS = 2000, MOST_PLOTTED_UNITS = 16 };

static void name_inputs_of_column(const gw_model_field *field, gw_text *names) {
    for (size_t k = 0; k < gw_larger(field->labels.count, 1); k++) {
        gw_text_put(names, field->name);
        if (field->labels.count) gw_text_printf(names, " = %s", gw_labels_text(&field->labels, k));
        gw_text_append(names, "", 1);
    }
    for (size_t extra = 0; extra < GW_EXTRA_COUNT; extra++)
        for (size_t k = 0; field->has[extra] && k < gw_extra_width(extra); k++) {
            gw_text_printf(names, "%s: %s", field->name, gw_extra_name(extra));
            if (extra < GW_CYCLE_COUNT)
                gw_text_printf(names, " %s %zu", k % 2 ? "cos" : "sin", k / 2 + 1);
            gw_text_append(names, "", 1);
        }
}

/* Each name ends in a NUL. */
static void name_units(const gw_model *model, gw_text *names) {
    for (size_t i = 0; i < model->column_count; i++)
        if (gw_is_feature(model, i)) name_inputs_of_column(&model->columns[i], names);
    /* A single unit for two classes is positive for the second. */
    const size_t classes = gw_class_count(model), first = classes > model->outputs;
    for (size_t k = 0; k < model->outputs; k++) {
        const char *name = classes ? gw_model_label(model, model->target, first + k)
                                   : model->columns[model->target].name;
        gw_text_append(names, name, strlen(name) + 1);
    }
}

/* w · (x − mean) / scale is (w / scale) · x, and a constant for the bias. */
static void absorb_input_scaling(const gw_model *model, size_t width, double *weights,
                                 double *biases) {
    for (size_t i = 0; i < model->column_count; i++) {
        const gw_model_field *field = &model->columns[i];
        for (size_t k = 0; field->width && field->role == GW_ROLE_NUMBER && k < width; k++) {
            weights[k] /= field->scale;
            biases[k] -= weights[k] * field->mean;
        }
        weights += field->width * width;
    }
}

/* Fills `values` with each layer's weights and then its biases, in the table's units. */
static void view_model_layers(const gw_model *model, double *values, gw_layer_view *views) {
    const gw_mlp_info network = gw_mlp_inspect(model->network);
    const gw_model_field *target = &model->columns[model->target];
    for (size_t i = 0; i < network.n_layers; i++) {
        const gw_layer *layer = &network.layers[i];
        const size_t size = layer->inputs * layer->width;
        double *biases = values + size;
        gw_values(layer->weights, size, values);
        gw_values(layer->bias, layer->width, biases);
        if (i == 0) absorb_input_scaling(model, layer->width, values, biases);
        if (i + 1 == network.n_layers && target->role == GW_ROLE_NUMBER) {
            for (size_t k = 0; k <= size; k++) values[k] *= target->scale;
            *biases += target->mean;
        }
        views[i] =
            (gw_layer_view){layer->width, values, biases, gw_activation_name(layer->activation)};
        values = biases + layer->width;
    }
}

/* Circles cannot show a convolution, so this is the graph view of the layers. */
static gw_status draw_model_graph(const gw_model *model, const char *path,
                                  const gw_network_view_options *options, gw_failure *failure) {
    if (options && options->sample)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "the view of one row needs a model without convolution layers");
    const gw_position mark = gw_mark(model->graph);
    const gw_node x = gw_const_tensor(model->graph, "image", (gw_shape){1, {model->inputs}}, NULL);
    gw_draw(gw_model_apply(model, x), path,
            &(gw_draw_options){options ? options->title : NULL, .top_down = true,
                               .boxes = GW_BOXES_LAYERS});
    const gw_status status = gw_model_take_error(model, failure);
    gw_rewind(mark);
    return status;
}

gw_status gw_model_draw(const gw_model *model, const char *path,
                        const gw_network_view_options *options, gw_failure *failure) {
    gw_status status = gw_model_check(model, "gw_model_draw", failure);
    if (status != GW_OK) return status;
    if (model->stem.count > 0) return draw_model_graph(model, path, options, failure);
    const gw_mlp_info network = gw_mlp_inspect(model->network);
    size_t size = 0;
    for (size_t i = 0; i < network.n_layers; i++)
        size += (network.layers[i].inputs + 1) * network.layers[i].width;
    double *values = gw_allocate_zeros(&model->allocator, size, sizeof *values);
    const size_t count = model->inputs + model->outputs;
    const char **labels = (const char **)gw_allocate(&model->allocator, count, sizeof *labels);
    gw_text names = {.allocator = &model->allocator};
    name_units(model, &names);
    gw_layer_view layers[GW_MAX_HIDDEN_LAYERS + 1];
    if (values && labels && !names.failed) {
        for (size_t i = 0, at = 0; at < names.length; at += strlen(labels[i++]) + 1)
            labels[i] = names.bytes + at;
        view_model_layers(model, values, layers);
        const gw_network_view view = {model->inputs, network.n_layers, layers, labels,
                                      labels + model->inputs};
        gw_network_view_options chosen = options ? *options : (gw_network_view_options){0};
        if (!chosen.allocator.resize) chosen.allocator = model->allocator;
        if (chosen.sample) gw_mlp_draw(model->network, labels, view.output_labels, path, &chosen);
        status = gw_model_take_error(model, failure);
        if (status == GW_OK && !chosen.sample)
            status = gw_draw_network(&view, path, &chosen, failure);
    } else {
        status = gw_model_no_memory(failure);
    }
    gw_release(&model->allocator, values);
    gw_release(&model->allocator, (void *)labels);
    gw_text_free(&names);
    return status;
}

/* The row's inputs and then its targets, as training has them. */
static gw_status code_sample(const gw_coder *coder, size_t row, double *numbers,
                             gw_failure *failure) {
    const gw_model *model = coder->model;
    float *coded =
        gw_allocate_zeros(&model->allocator, model->inputs + model->outputs, sizeof *coded);
    if (!coded) return gw_model_no_memory(failure);
    double truth = 0;
    gw_status status = gw_code_inputs(coder, row, coded, failure);
    if (status == GW_OK) status = gw_code_truth(coder, row, &truth, failure);
    if (status == GW_OK) gw_code_targets(model, truth, coded + model->inputs);
    for (size_t i = 0; i < model->inputs + model->outputs; i++) numbers[i] = coded[i];
    gw_release(&model->allocator, coded);
    return status;
}

gw_status gw_model_draw_row(gw_model *model, const gw_table *table, size_t row, double rate,
                            const char *path, const gw_network_view_options *options,
                            gw_failure *failure) {
    gw_status status = gw_model_check(model, __func__, failure);
    if (status != GW_OK) return status;
    const gw_table_info info = gw_table_inspect(table);
    if (table && row >= info.rows)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT, "%s has only %zu rows", info.name,
                              info.rows);
    double *numbers =
        gw_allocate(&model->allocator, model->inputs + model->outputs, sizeof *numbers);
    if (!numbers) return gw_model_no_memory(failure);
    gw_coder coder;
    status = gw_coder_open(&coder, model, table, true, failure);
    if (status == GW_OK) status = code_sample(&coder, row, numbers, failure);
    const gw_sample_view sample = {numbers, numbers + model->inputs, .rate = rate};
    gw_network_view_options chosen = options ? *options : (gw_network_view_options){0};
    chosen.sample = &sample;
    if (!chosen.title) chosen.title = "One row, with its numbers scaled as in training";
    if (status == GW_OK) status = gw_model_draw(model, path, &chosen, failure);
    gw_coder_close(&coder);
    gw_release(&model->allocator, numbers);
    return status;
}

typedef struct {
    gw_model *model;
    gw_failure *failure;
    const gw_perceptron_lesson *lesson; /* to plot instead of the model, or NULL */
    size_t n_axes, axes[2];             /* the model's columns */
    size_t count;
    double points[2 * MOST_PLOTTED_ROWS], truths[MOST_PLOTTED_ROWS];
    size_t classes[MOST_PLOTTED_ROWS];
    const char *class_names[GW_MAX_LABELS];
} model_plot;

static gw_status evaluate_for_plot(size_t n, const double *points, double *values, void *data) {
    const model_plot *plot = data;
    gw_model *model = plot->model;
    float *inputs = gw_allocate_zeros(&model->allocator, n, model->inputs * sizeof *inputs);
    if (!inputs) return gw_model_no_memory(plot->failure);
    for (size_t i = 0, place = 0; i < n * plot->n_axes; i++) {
        const gw_model_field *field = &model->columns[plot->axes[i % plot->n_axes]];
        inputs[place] = gw_standardise(field, points[i]);
        place += field->width;
    }
    const gw_status status = gw_model_run(model, n, inputs, values, plot->failure);
    gw_release(&model->allocator, inputs);
    return status;
}

/* Rows at even steps through a long table. Those with a gap have no place in the picture. */
static gw_status gather_plot_points(model_plot *plot, const gw_coder *coder) {
    const gw_model *model = plot->model;
    const size_t rows = gw_table_inspect(coder->table).rows;
    const size_t count = gw_smaller(rows, MOST_PLOTTED_ROWS);
    for (size_t i = 0; i < count; i++) {
        const size_t row = (size_t)((double)i * (double)rows / (double)count);
        if (!gw_has_target(coder, row)) continue;
        double *point = plot->points + plot->count * plot->n_axes,
               *truth = &plot->truths[plot->count];
        for (size_t axis = 0; axis < plot->n_axes; axis++)
            point[axis] = gw_table_cell(coder->table, row, coder->sources[plot->axes[axis]]).number;
        const gw_status status = gw_code_truth(coder, row, truth, plot->failure);
        if (status != GW_OK) return status;
        if (gw_class_count(model)) plot->classes[plot->count] = (size_t)*truth;
        plot->count += !isnan(point[0]) && !isnan(point[plot->n_axes - 1]);
    }
    return GW_OK;
}

/* Those of the first hidden layer, if they are few, in the table's units. Returns their number. */
static size_t hidden_unit_lines(const gw_model *model, double lines[][3]) {
    const gw_mlp_info network = gw_mlp_inspect(model->network);
    const size_t units = network.layers[0].width;
    if (network.n_layers == 1 || units > MOST_PLOTTED_UNITS || model->inputs != 2) return 0;
    for (size_t i = 0; i < units; i++) {
        gw_perceptron_boundary(model->network, i, 3, lines[i]);
        absorb_input_scaling(model, 1, lines[i] + 1, lines[i]);
    }
    return units;
}

static gw_status write_model_plot(model_plot *plot, const char *path) {
    const gw_model *model = plot->model;
    const size_t classes = gw_class_count(model);
    const char *target = model->columns[model->target].name;
    const gw_plot_function function = {evaluate_for_plot, plot, classes ? NULL : "model"};
    const gw_plot_options options = {.title = classes ? target : NULL,
                                     .x_label = model->columns[plot->axes[0]].name,
                                     .y_label =
                                         classes ? model->columns[plot->axes[1]].name : target,
                                     .allocator = model->allocator};
    if (!classes) {
        const gw_series rows = {"rows", plot->count, plot->points, plot->truths};
        return gw_plot_fit(&rows, 1, &function, path, &options, plot->failure);
    }
    for (size_t i = 0; i < classes; i++)
        plot->class_names[i] = gw_model_label(model, model->target, i);
    double lines[MOST_PLOTTED_UNITS][3];
    const gw_boundary_view view = {.count = plot->count,
                                   .points = plot->points,
                                   .classes = plot->classes,
                                   .n_classes = classes,
                                   .class_names = plot->class_names,
                                   .scores = function,
                                   .outputs = model->outputs,
                                   .n_lines = hidden_unit_lines(model, lines),
                                   .lines = lines[0]};
    if (!plot->lesson) return gw_plot_boundary(&view, path, &options, plot->failure);
    gw_perceptron_lesson lesson = *plot->lesson;
    if (!lesson.plot.x_label) lesson.plot.x_label = options.x_label;
    if (!lesson.plot.y_label) lesson.plot.y_label = options.y_label;
    return gw_plot_perceptron(&view, path, &lesson, plot->failure);
}

static gw_status plot_table(gw_model *model, const gw_table *table, const char *path,
                            const gw_perceptron_lesson *lesson, gw_failure *failure) {
    model_plot *plot = gw_allocate_zeros(&model->allocator, 1, sizeof *plot);
    if (!plot) return gw_model_no_memory(failure);
    plot->model = model;
    plot->failure = failure;
    plot->lesson = lesson;
    for (size_t i = 0; i < model->column_count; i++)
        if (gw_is_feature(model, i)) plot->axes[plot->n_axes++] = i;
    gw_coder coder;
    gw_status status = gw_coder_open(&coder, model, table, true, failure);
    if (status == GW_OK) status = gather_plot_points(plot, &coder);
    if (status == GW_OK) status = write_model_plot(plot, path);
    gw_coder_close(&coder);
    gw_release(&model->allocator, plot);
    return status;
}

gw_status gw_model_plot(gw_model *model, const gw_table *table, const char *path,
                        gw_failure *failure) {
    const gw_status status = gw_model_check(model, "gw_model_plot", failure);
    if (status != GW_OK) return status;
    if (gw_model_inspect(model).can_plot) return plot_table(model, table, path, NULL, failure);
    return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                          "a plot needs classes from two number columns, or a number from one");
}

/* The model is never trained. It only settles the columns and the classes. */
gw_status gw_table_plot_perceptron(const gw_table *table, const char *path,
                                   const gw_perceptron_lesson *lesson, gw_failure *failure) {
    const gw_perceptron_lesson chosen = lesson ? *lesson : (gw_perceptron_lesson){0};
    const gw_model_options options = {.kind = GW_MODEL_PERCEPTRON,
                                      .allocator = chosen.plot.allocator};
    gw_failure cause = {0};
    gw_model *model = gw_model_new(table, &options, &cause);
    if (!model) return gw_failure_set(failure, cause.status, "%s", cause.message);
    const gw_model_info info = gw_model_inspect(model);
    const gw_status status =
        info.can_plot && info.classes == 2 && gw_table_inspect(table).rows <= MOST_PLOTTED_ROWS
            ? plot_table(model, table, path, &chosen, failure)
            : gw_failure_set(failure, GW_ERROR_ARGUMENT,
                             "a perceptron's line needs two number columns, then a column of two "
                             "classes, and at most %d rows",
                             MOST_PLOTTED_ROWS);
    gw_model_free(model);
    return status;
}
