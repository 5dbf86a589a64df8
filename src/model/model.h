/* The inside of a model. */
#ifndef GW_MODEL_MODEL_H
#define GW_MODEL_MODEL_H

#include <gradweave/model.h>

#include "base/labels.h"
#include "base/number.h"
#include "model/dates.h"

/* The inputs that may follow a column's labels or its scaled number, in this order: the waves of
 * each cycle of a date, one for rare labels, and one for a gap. */
enum { GW_EXTRA_RARE = GW_CYCLE_COUNT, GW_EXTRA_GAP, GW_EXTRA_COUNT };

static inline const char *gw_extra_name(size_t extra) {
    if (extra < GW_CYCLE_COUNT) return gw_cycle_at(extra).name;
    return extra == GW_EXTRA_RARE ? "rare" : "gap";
}

static inline size_t gw_extra_width(size_t extra) {
    return extra < GW_CYCLE_COUNT ? 2 * gw_cycle_at(extra).harmonics : 1;
}

typedef struct {
    char *name;
    gw_role role;
    double mean, scale;
    double low, high; /* of the numbers in training; NaN if they are not known */
    gw_labels labels;
    bool fills; /* it accepts gaps, and labels that it does not know */
    bool has[GW_EXTRA_COUNT];
    size_t width; /* the number of its inputs, once they are counted */
    gw_date_order order;

    bool is_kept, gives_away; /* from here on, nothing is saved */
    size_t filled, pooled, outside;
} gw_model_field;

/* The convolution layers. */
typedef struct {
    gw_model_conv design;
    gw_shape image;
    size_t count;
    gw_node variables[2 * GW_MAX_CONV_LAYERS]; /* each layer's weight, then its bias */
} gw_stem;

struct gw_model {
    gw_allocator allocator;
    gw_model_kind kind;
    gw_model_field *columns; /* every column of the table that it was made from */
    size_t column_count, column_capacity, target;
    size_t pixels;
    bool has_names, trained, fills_gaps;
    size_t inputs, outputs;
    gw_graph *graph;
    gw_stem stem;
    gw_activation activation; /* of the stem and the hidden layers */
    gw_mlp *network;
    gw_program *predictor; /* made on first use, and dropped when the weights change */
};

typedef struct {
    const size_t *hidden;
    size_t n_hidden;
    gw_activation activation;
    bool squared_error;
    uint64_t seed;
} gw_architecture;

static inline bool gw_is_feature(const gw_model *model, size_t column) {
    return column != model->target && model->columns[column].role <= GW_ROLE_DATE;
}

static inline size_t gw_field_width(const gw_model_field *field) {
    size_t width = field->role == GW_ROLE_TEXT ? field->labels.count : 1;
    for (size_t i = 0; i < GW_EXTRA_COUNT; i++) width += field->has[i] ? gw_extra_width(i) : 0;
    return width;
}

/* 0 when the target is a number. */
static inline size_t gw_class_count(const gw_model *model) {
    return model->columns[model->target].labels.count;
}

/* model.c */

gw_model *gw_model_allocate(const gw_allocator *allocator, gw_failure *failure);
gw_model_field *gw_model_add_column(gw_model *model); /* NULL when out of memory */
const char *gw_role_name(gw_role role);               /* NULL past the last */

/* Once the columns are settled: first the numbers of inputs and outputs, then the network. */
void gw_model_count_units(gw_model *model);
gw_status gw_model_build(gw_model *model, const gw_architecture *architecture, gw_failure *failure);

/* GW_OK for a trained model. */
gw_status gw_model_check(const gw_model *model, const char *caller, gw_failure *failure);
gw_status gw_model_no_memory(gw_failure *failure);

/* Moves the graph's error, if there is one, to the failure. */
gw_status gw_model_take_error(const gw_model *model, gw_failure *failure);

/* coder.c: a number as a label has it. */
gw_digits gw_digits_of_cell(gw_cell cell);

/* columns.c: gives each of the table's columns its role and labels. */
gw_status gw_model_choose_columns(gw_model *model, const gw_table *table,
                                  const gw_model_options *options, gw_failure *failure);

/* stem.c */

/* Counts the layers of the stem's design, and checks that they suit its image and the columns. */
gw_status gw_stem_settle(gw_model *model, gw_failure *failure);

gw_shape gw_stem_weight_shape(const gw_stem *stem, size_t layer);
void gw_stem_build(gw_model *model, uint64_t seed);

/* What the dense layers take, and how many for a row. Without a stem, that is x. */
gw_node gw_stem_apply(const gw_model *model, gw_node x);
size_t gw_stem_outputs(const gw_model *model);

/* predict.c */

enum { GW_MODEL_BLOCK = 128 }; /* rows that are predicted together */

/* The network as nodes, on a matrix of coded rows or on one vector. */
gw_node gw_model_apply(const gw_model *model, gw_node x);

/* The network with its weights frozen, on a batch of rows, or on one vector if `batch` is 0. */
gw_program *gw_model_compile(const gw_model *model, size_t batch, gw_failure *failure);

/* From coded inputs to the outputs of gw_model_predict. */
gw_status gw_model_run(gw_model *model, size_t rows, const float *inputs, double *outputs,
                       gw_failure *failure);
size_t gw_model_class_of(const gw_model *model, const double *outputs);

/* Adds one row. `truth` is a number, or a class. */
void gw_model_score_row(const gw_model *model, const double *outputs, double truth,
                        gw_score *score);

#endif
