/* Three species of iris from four measurements. Usage: iris data/iris.csv
 * Five networks are trained, each without a fifth of the flowers, and tested on that fifth. */
#include <string.h>

#include "lesson.h"

enum { FEATURES = 4, SPECIES = 3, ROWS = 150, FOLDS = 5, EPOCHS = 200 };

typedef struct {
    size_t count;
    double inputs[ROWS][FEATURES], targets[ROWS][SPECIES];
} flowers;

static const char *const species[SPECIES] = {"setosa", "versicolor", "virginica"};

static void split(const gw_table *table, size_t fold, flowers *training, flowers *test) {
    for (size_t row = 0; row < ROWS; row++) {
        const char *label = gw_table_cell(table, row, FEATURES).text;
        if (!label) stop_on("this is not the iris table");
        flowers *set = row % FOLDS == fold ? test : training;
        for (size_t i = 0; i < FEATURES; i++)
            set->inputs[set->count][i] = gw_table_cell(table, row, i).number;
        for (size_t i = 0; i < SPECIES; i++)
            set->targets[set->count][i] = strcmp(label, species[i]) == 0;
        set->count++;
    }
}

/* Gives a feature mean 0 and variance 1, measured on the training rows alone. */
static void standardise(size_t feature, flowers *training, flowers *test) {
    double mean = 0, square = 0;
    for (size_t row = 0; row < training->count; row++) {
        const double x = training->inputs[row][feature];
        mean += x / (double)training->count;
        square += x * x / (double)training->count;
    }
    for (size_t row = 0; row < ROWS; row++) {
        double *values[] = {&training->inputs[row][feature], &test->inputs[row][feature]};
        for (size_t i = 0; i < 2; i++)
            *values[i] = (*values[i] - mean) / sqrt(square - mean * mean);
    }
}

static bool record_loss(const gw_progress *progress, void *losses) {
    ((double *)losses)[progress->epoch - 1] = progress->loss;
    return true;
}

/* Returns the number of held-out flowers that the network gets right. */
static size_t train_and_test(gw_mlp *mlp, const gw_table *table, size_t fold, double *losses) {
    flowers training = {0}, test = {0};
    split(table, fold, &training, &test);
    for (size_t i = 0; i < FEATURES; i++) standardise(i, &training, &test);

    double probabilities[ROWS][SPECIES] = {{0}};
    const gw_rows rows = {.count = training.count,
                          .doubles = {training.inputs[0], training.targets[0]}};
    const gw_train_options options = {.optimizer = {.rate = 0.02, .weight_decay = 0.003},
                                      .schedule = GW_SCHEDULE_COSINE,
                                      .epochs = EPOCHS,
                                      .progress = record_loss,
                                      .progress_data = losses};
    gw_mlp_train(mlp, &rows, &options, NULL);
    gw_mlp_predict(mlp, test.count, test.inputs[0], probabilities[0]);

    size_t right = 0;
    for (size_t row = 0; row < test.count; row++)
        right += test.targets[row][largest(SPECIES, probabilities[row])] == 1;
    return right;
}

static void draw(gw_mlp *mlp, const gw_table *table, const double *losses) {
    const char *features[FEATURES];
    for (size_t i = 0; i < FEATURES; i++) features[i] = gw_table_column(table, i).name;
    gw_mlp_draw(mlp, features, species, "iris_network.png", NULL);
    stop_on(gw_error(gw_mlp_inspect(mlp).graph));
    gw_failure failure = {0};
    gw_plot_loss(1, &(gw_series){"training rows", EPOCHS, NULL, losses}, "iris_loss.svg",
                 &(gw_plot_options){.title = "Cross-entropy on Iris"}, &failure);
    stop_on_failure(&failure);
}

int main(int argc, char **argv) {
    if (argc != 2) stop_on("usage: iris PATH/iris.csv");
    gw_failure failure = {0};
    gw_table *table = gw_table_read(argv[1], NULL, &failure);
    stop_on_failure(&failure);

    size_t right = 0;
    for (size_t fold = 0; fold < FOLDS; fold++) {
        double losses[EPOCHS];
        gw_graph *g = gw_graph_new();
        const gw_mlp_options design = {.loss = GW_CROSS_ENTROPY};
        gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){FEATURES, 8, SPECIES}, &design);
        right += train_and_test(mlp, table, fold, losses);
        stop_on(gw_error(g));
        if (fold == 0) draw(mlp, table, losses);
        gw_mlp_free(mlp);
        gw_graph_free(g);
    }
    printf("  right on %zu of %d held-out flowers\n", right, ROWS);
    claim((double)right / ROWS >= 0.95, "a 4-8-3 network gets at least 95% of Iris");
    gw_table_free(table);
    return 0;
}
