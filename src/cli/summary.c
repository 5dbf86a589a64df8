/* What train says about the task, the columns and the run. */
#include "cli/tables.h"

enum { MOST_LISTED = 24 };

/* Begins item i of a list on one line. False for items past the most that are listed. */
static bool begin_item(const char *heading, size_t i) {
    if (i < MOST_LISTED) (void)fputs(i ? ", " : heading, stdout);
    return i < MOST_LISTED;
}

static void end_list(size_t count) {
    if (count > MOST_LISTED) printf(" and %zu more", count - MOST_LISTED);
    if (count) putchar('\n');
}

static void describe_task(const gw_model *model, const gw_model_info *info) {
    printf("Task: predict the %s in ", info->classes ? "class" : "number");
    cli_put_label(gw_model_column(model, info->target).name);
    if (info->classes) printf(" (%zu classes)", info->classes);
    putchar('\n');
    for (size_t i = 0; i < info->classes; i++)
        if (begin_item("Classes: ", i)) cli_put_label(gw_model_label(model, info->target, i));
    end_list(info->classes);
}

static void list_columns(const gw_model *model, const gw_model_info *info, bool used) {
    size_t count = 0;
    for (size_t i = 0; i < info->columns; i++) {
        if (i == info->target || (gw_model_column(model, i).inputs > 0) != used) continue;
        if (!begin_item(used ? "Columns used: " : "Left out: ", count++)) continue;
        const gw_model_column_info column = gw_model_column(model, i);
        cli_put_label(column.name);
        if (column.labels) printf(" (%zu label%s)", column.labels, column.labels == 1 ? "" : "s");
        if (!used || column.role == GW_ROLE_DATE) printf(" (%s)", column.role_name);
    }
    end_list(count);
}

void cli_warn_of_giveaways(const gw_model *model) {
    const gw_model_info info = gw_model_inspect(model);
    for (size_t i = 0, count = 0; i < info.columns && count < MOST_LISTED; i++) {
        if (!gw_model_column(model, i).gives_away) continue;
        (void)fputs("Warning: the column \"", stderr);
        cli_write_label(stderr, gw_model_column(model, i).name);
        (void)fputs(
            "\" alone gives the target away. If it will not be known when you predict, leave "
            "it out with --ignore.\n",
            stderr);
        count++;
    }
}

typedef enum { CELLS_FILLED, CELLS_POOLED, CELLS_OUTSIDE } cell_event;

static size_t cells_with(gw_model_column_info column, cell_event event) {
    return (const size_t[]){column.filled, column.pooled, column.outside}[event];
}

static void report_event(const gw_model *model, cell_event event, const char *verb,
                         const char *noun, const char *rest) {
    const size_t columns = gw_model_inspect(model).columns;
    size_t total = 0, listed = 0;
    for (size_t i = 0; i < columns; i++) total += cells_with(gw_model_column(model, i), event);
    if (!total) return;
    (void)fprintf(stderr, "%s %zu %s%s%s", verb, total, noun, total == 1 ? "" : "s", rest);
    for (size_t i = 0; i < columns; i++) {
        const gw_model_column_info column = gw_model_column(model, i);
        if (!cells_with(column, event) || listed++ >= MOST_LISTED) continue;
        (void)fprintf(stderr, "%s %zu in ", listed > 1 ? "," : ":", cells_with(column, event));
        cli_write_label(stderr, column.name);
        if (event == CELLS_OUTSIDE && column.role == GW_ROLE_NUMBER)
            (void)fprintf(stderr, " (trained on %g to %g)", column.low, column.high);
    }
    (void)fputs(listed > MOST_LISTED ? ", and more.\n" : ".\n", stderr);
}

void cli_report_cells(const gw_model *model, size_t skipped) {
    if (skipped)
        (void)fprintf(stderr, "Skipped %zu row%s without a target.\n", skipped,
                      skipped == 1 ? "" : "s");
    report_event(model, CELLS_FILLED, "Filled", "gap", "");
    report_event(model, CELLS_POOLED, "Pooled", "cell", " with a rare or unknown label");
    report_event(model, CELLS_OUTSIDE, "Warning: found", "value",
                 " far outside the training range");
}

void cli_describe_model(const gw_model *model) {
    const gw_model_info info = gw_model_inspect(model);
    describe_task(model, &info);
    if (info.pixels && info.pixels == info.inputs)
        printf("Columns used: %zu pixels\n", info.pixels);
    else
        list_columns(model, &info, true);
    list_columns(model, &info, false);
    size_t count = 0;
    for (size_t i = 0; i < info.columns; i++)
        if (gw_model_column(model, i).respelled &&
            begin_item("Labels that differ only in case, spaces or a period count as one in: ",
                       count++))
            cli_put_label(gw_model_column(model, i).name);
    end_list(count);
    const gw_mlp_info network = gw_mlp_inspect(info.network);
    printf("Model: ");
    for (size_t i = 0; i < info.image.rank; i++) printf(i ? "x%zu" : "%zu", info.image.dims[i]);
    for (size_t i = 0; i < info.conv_layers; i++)
        printf(i ? "-%zu" : " images, conv %zu", info.conv.channels[i]);
    if (info.conv_layers) printf(" (%zux%zu, pooled), ", info.conv.kernel, info.conv.kernel);
    printf("%s %zu", info.kind == GW_MODEL_MLP ? "mlp" : "perceptron", network.inputs);
    for (size_t i = 0; i < network.n_layers; i++) printf("-%zu", network.layers[i].width);
    if (info.conv_layers + network.n_layers > 1)
        printf(", %s", gw_activation_name(info.activation));
    putchar('\n');
    (void)fflush(stdout);
}

static void describe_score(const gw_model *model, const gw_model_report *report) {
    const gw_score *score = &report->score;
    const bool classes = gw_model_inspect(model).classes > 0;
    const double spread = report->fold_deviation;
    if (!report->folds)
        cli_print_score(model, score,
                        report->validation_rows ? "validation rows" : "training rows");
    else if (classes)
        printf("Accuracy: %.1f%% ± %.1f%%", 100 * score->accuracy, 100 * spread);
    else
        printf("RMSE: %.4g, R²: %.3f ± %.3f", score->rmse, score->r2, spread);
    if (report->folds) printf(" (%zu-fold cross-validation)\n", report->folds);
    if (classes)
        printf("Baseline: %.1f%%, by always giving the commonest class\n", 100 * report->baseline);
    else
        printf("Baseline: RMSE %.4g, R² 0, by always giving the mean\n", report->baseline);
    if (report->folds && (classes ? score->accuracy - report->baseline : score->r2) <= spread)
        puts("The model is not clearly better than the baseline.");
}

void cli_describe_run(const gw_model *model, const gw_model_report *report) {
    const gw_train_report *run = &report->run;
    printf("%s %zu epoch%s on %zu rows",
           run->ending == GW_ENDED_BY_CALLBACK ? "Interrupted after" : "Trained for", run->epochs,
           run->epochs == 1 ? "" : "s", report->training_rows);
    if (gw_model_inspect(model).kind == GW_MODEL_PERCEPTRON)
        printf(", with %zu updates; %s", report->updates,
               report->converged ? "it converged"
                                 : "it did not converge, and kept its best weights");
    else if (!run->kept_epoch)
        printf("; none beat the weights that it began with, so those stay");
    else if (run->kept_epoch != run->epochs)
        printf("; kept epoch %zu, the best", run->kept_epoch);
    putchar('\n');
    describe_score(model, report);
}

static void json_columns(const gw_model *model, const gw_model_info *info, bool used) {
    const char *separator = "";
    printf(", \"%s\": [", used ? "columns" : "left_out");
    for (size_t i = 0; i < info->columns; i++) {
        if (i == info->target || (gw_model_column(model, i).inputs > 0) != used) continue;
        (void)fputs(separator, stdout);
        cli_json_string(stdout, gw_model_column(model, i).name);
        separator = ", ";
    }
    putchar(']');
}

void cli_json_run(const gw_model *model, const gw_model_report *report, double seconds) {
    const gw_model_info info = gw_model_inspect(model);
    const gw_train_report *run = &report->run;
    printf("{\"task\": \"%s\", \"target\": ", info.classes ? "classes" : "number");
    cli_json_string(stdout, gw_model_column(model, info.target).name);
    printf(", ");
    cli_json_classes(model);
    json_columns(model, &info, true);
    json_columns(model, &info, false);
    printf(", \"training_rows\": %zu, \"validation_rows\": %zu, \"epochs\": %zu, \"kept_epoch\": "
           "%zu, \"steps\": %zu, \"interrupted\": %s, \"seconds\": %.6f, \"loss\": ",
           report->training_rows, report->validation_rows, run->epochs, run->kept_epoch, run->steps,
           run->ending == GW_ENDED_BY_CALLBACK ? "true" : "false", seconds);
    cli_json_number(stdout, run->loss);
    if (info.kind == GW_MODEL_PERCEPTRON)
        printf(", \"updates\": %zu, \"converged\": %s", report->updates,
               report->converged ? "true" : "false");
    printf(", ");
    cli_json_score(model, &report->score);
    printf(", \"skipped\": %zu, \"folds\": %zu, \"fold_deviation\": ", report->score.skipped,
           report->folds);
    cli_json_number(stdout, report->fold_deviation);
    printf(", \"baseline\": ");
    cli_json_number(stdout, report->baseline);
    puts("}");
}
