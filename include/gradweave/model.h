/* A model is a network that also knows how to turn a table's columns into inputs, and its outputs
 * into labels or numbers. One thread at a time may use a model. */
#ifndef GRADWEAVE_MODEL_H
#define GRADWEAVE_MODEL_H

#include <gradweave/mlp.h>
#include <gradweave/table.h>

#define GW_MODEL_FORMAT 2  /* of the files that are written; older ones are read too */
#define GW_MAX_LABELS 2000 /* in one column, the target too */
#define GW_MAX_HIDDEN_LAYERS 64
#define GW_MAX_CONV_LAYERS 8
#define GW_NO_VALIDATION (-1.0)

GW_BEGIN_DECLS

typedef struct gw_model gw_model;

typedef enum gw_model_kind { GW_MODEL_MLP, GW_MODEL_PERCEPTRON } gw_model_kind;
typedef enum gw_task { GW_TASK_DETECT, GW_TASK_CLASSES, GW_TASK_NUMBER } gw_task;

/* Layers for IDX images, before the dense ones. Each is a convolution that keeps the height and
 * width, the activation, and a max pool that halves them. */
typedef struct gw_model_conv {
    size_t channels[GW_MAX_CONV_LAYERS]; /* of each layer, up to the first 0 */
    size_t kernel;                       /* its height and width, an odd number; default 3 */
} gw_model_conv;

/* Columns are given by name, or by their number from 1. Lists of them end in NULL. */
typedef struct gw_model_options {
    gw_model_kind kind;
    gw_task task;
    const char *target;        /* default: the last column that is not ignored */
    const char *const *ignore; /* columns to leave out */
    const char *const *text;   /* columns that hold labels, whatever their cells look like */
    const char *const *exact;  /* columns whose labels differ if their case or spaces do */
    const char *const *loose;  /* columns in whose labels case and spaces never count */

    const size_t *hidden; /* the widths of the hidden layers; NULL for the default */
    size_t n_hidden;
    gw_activation activation; /* of the hidden layers; the default is ReLU */
    bool squared_error;       /* for classes, instead of cross-entropy; numbers always use it */
    uint64_t seed;            /* for the initial weights */
    gw_allocator allocator;
    gw_model_conv conv;
    const char *const *keep; /* columns to use even if they look like identifiers */
} gw_model_options;

/* Chooses the task, the columns and the network. Train the model before any other use. */
gw_model *gw_model_new(const gw_table *table, const gw_model_options *options, gw_failure *failure);
void gw_model_free(gw_model *model);

/* A column that had gaps or rare labels in training always accepts gaps and unknown labels. With
 * `fill`, the other columns do too: a gap counts as the mean, or as none of the labels. This
 * setting is not saved. */
void gw_model_fill_gaps(gw_model *model, bool fill);

/* A field left at 0 is chosen to suit the table. A perceptron uses only the rate of `optimizer`. */
typedef struct gw_model_training {
    gw_optimizer_options optimizer; /* its weight_decay may be GW_ZERO */
    size_t batch;
    size_t epochs;     /* exactly that many; default: until the loss stops improving */
    double validation; /* the fraction to hold out, or GW_NO_VALIDATION; 0 may cross-validate */
    uint64_t seed;     /* for the split and the shuffles */
    size_t threads;
    gw_progress_callback *progress;
    void *progress_data;
    const char *checkpoint; /* as in gw_train_options; not for a perceptron */
} gw_model_training;

/* Zero it first; each gw_model_test adds rows to it. */
typedef struct gw_score {
    size_t rows, correct;
    double accuracy;   /* for classes */
    double rmse, r2;   /* for numbers; R² is NaN while all the targets are equal */
    size_t *confusion; /* NULL, or your zeroed [true class][predicted class] */
    double mean, spread, squared_error; /* running sums */
    size_t skipped;                     /* rows without a target, which `rows` does not count */
} gw_score;

typedef struct gw_model_report {
    size_t training_rows, validation_rows;
    gw_train_report run;
    size_t updates; /* of a perceptron */
    bool converged; /* a perceptron is right on every training row */
    gw_score score; /* of the folds, or else of the validation rows, or else of the training rows */
    size_t folds;   /* of the cross-validation; 0 if there was none */
    double fold_deviation; /* the standard deviation of their accuracy or R² */
    /* The accuracy of always giving the commonest class, or the RMSE of always giving the mean. */
    double baseline;
} gw_model_report;

/* The first call computes the scaling from its training rows. Later calls keep it, and continue
 * from the current weights. After an error the model is as it was. The report may be NULL. */
gw_status gw_model_train(gw_model *model, const gw_table *table, const gw_model_training *training,
                         gw_model_report *report, gw_failure *failure);

/* These work on the table's current rows. For a large file, call them after each gw_table_next.
 * `outputs` is [rows][outputs]: the number, each class's probability, or a perceptron's scores.
 * Either array may be NULL. */
gw_status gw_model_predict(gw_model *model, const gw_table *table, double *outputs, size_t *classes,
                           gw_failure *failure);
gw_status gw_model_test(gw_model *model, const gw_table *table, gw_score *score,
                        gw_failure *failure);

/* Files are replaced atomically. The allocator may be NULL. */
gw_status gw_model_save(const gw_model *model, const char *path, gw_failure *failure);
gw_model *gw_model_load(const char *path, const gw_allocator *allocator, gw_failure *failure);

/* Fails as saving to `path` would, and changes nothing. Call it before a long run. */
gw_status gw_check_writable(const char *path, gw_failure *failure);

typedef struct gw_export_options {
    const char *name; /* for C; NULL is made from the path */
    bool onnx;        /* whatever the path ends in */
} gw_export_options;

/* Writes ONNX to a path that ends in .onnx. To any other it writes C99 that defines NAME_run, with
 * a header as gw_program_export does. The report is for C, and may be NULL. */
gw_status gw_model_export(gw_model *model, const char *name, const char *path, gw_failure *failure);
gw_status gw_model_export_with(gw_model *model, const char *path, const gw_export_options *options,
                               gw_c_report *report, gw_failure *failure);

/* The network view, with the columns and classes as labels, and weights in the table's units. */
gw_status gw_model_draw(const gw_model *model, const char *path,
                        const gw_network_view_options *options, gw_failure *failure);

/* Plots the table's rows with the decision boundary or the fitted curve. It needs `can_plot`. */
gw_status gw_model_plot(gw_model *model, const gw_table *table, const char *path,
                        gw_failure *failure);

typedef struct gw_model_info {
    gw_model_kind kind;
    gw_task task;
    size_t columns, target; /* of the table that it was made from; the target counts from 0 */
    size_t classes;         /* 0 for a number */
    size_t inputs, outputs;
    size_t pixels;         /* in an IDX image; else 0 */
    size_t filled;         /* gaps and unknown labels so far */
    bool can_plot;         /* classes from two number columns, or a number from one */
    const gw_mlp *network; /* the dense layers */
    gw_activation activation;
    size_t conv_layers;
    gw_model_conv conv;
    gw_shape image; /* that the convolution layers take, as in the IDX file */
} gw_model_info;

gw_model_info gw_model_inspect(const gw_model *model);

typedef enum gw_role {
    GW_ROLE_NUMBER,  /* (x − mean) / scale */
    GW_ROLE_TEXT,    /* an input or output for each label */
    GW_ROLE_DATE,    /* its seconds since 1970 as a number, and waves for the year, week and day */
    GW_ROLE_IGNORED, /* this and the rest are left out */
    GW_ROLE_EMPTY,
    GW_ROLE_CONSTANT,
    GW_ROLE_IDENTIFIER /* a row number, or text that hardly ever repeats */
} gw_role;

typedef struct gw_model_column_info {
    const char *name; /* NULL past the last column */
    gw_role role;
    const char *role_name; /* "number", "text", "ignored" ... */
    double mean, scale;
    size_t labels;
    bool respelled;   /* gw_model_new took two spellings, such as Yes and yes, as one label */
    bool gives_away;  /* gw_model_new found that the target follows from this column alone */
    size_t inputs;    /* that it takes; 0 for the target, or if it is left out */
    double low, high; /* of its numbers in training; NaN if they are not known */
    /* Cells so far that were missing, had a rare or unknown label, or were beyond `low` or `high`
     * by more than half the distance between the two. */
    size_t filled, pooled, outside;
} gw_model_column_info;

gw_model_column_info gw_model_column(const gw_model *model, size_t column);

/* Label i of a column; those of the target are the classes. NULL past the last. */
const char *gw_model_label(const gw_model *model, size_t column, size_t i);

GW_END_DECLS

#endif
