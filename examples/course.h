/* What the deep networks' examples share: their arguments, and training with a report. */
#ifndef COURSE_H
#define COURSE_H

#include <string.h>

#include "lesson.h"
#include "networks/network.h"

enum { REPORTS = 10, QUICK_STEPS = 2, QUICK_EPOCHS = 3 };

typedef struct {
    const char *name; /* of the example, and of its pictures */
    const char *data; /* the path on the command line */
    bool quick;       /* a few steps, only to show that it runs */
    gw_graph *graph;
} course;

/* `data` says what the one argument is, or is NULL for an example that takes none. */
static inline course begin_course(int argc, char **argv, const char *name, const char *data) {
    const bool quick = argc > 1 && strcmp(argv[1], "--quick") == 0;
    if (argc != 1 + quick + (data != NULL)) {
        fprintf(stderr, "usage: %s [--quick] %s\n", name, data ? data : "");
        exit(EXIT_FAILURE);
    }
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    return (course){name, argv[argc - 1], quick, graph};
}

static inline void *zeroed(size_t count, size_t size) {
    void *array = calloc(count, size);
    stop_on(array ? NULL : "out of memory");
    return array;
}

static inline bool report_epoch(const gw_progress *progress, void *losses) {
    if (progress->fraction < 1) return true;
    ((double *)losses)[progress->epoch - 1] = progress->loss;
    if (progress->epoch * REPORTS % progress->epochs < REPORTS) {
        printf("  epoch %zu of %zu: loss %.4g\n", progress->epoch, progress->epochs,
               progress->loss);
        fflush(stdout);
    }
    return true;
}

/* Draws NAME.png, trains by Adam at a rate that falls to 0, and plots NAME_loss.svg. */
static inline void take_course(const course *c, const network *net, gw_rows rows, size_t epochs,
                               double rate) {
    char path[64];
    snprintf(path, sizeof path, "%s.png", c->name);
    gw_draw(net->output, path, &(gw_draw_options){.top_down = true});

    const size_t few = QUICK_STEPS * gw_shape_of(net->objective.inputs[0]).dims[0];
    if (c->quick && rows.count > few) rows.count = few;
    if (c->quick) epochs = QUICK_EPOCHS;
    double *losses = zeroed(epochs, sizeof *losses);
    const gw_train_options options = {.optimizer = {.rate = rate},
                                      .schedule = GW_SCHEDULE_COSINE,
                                      .epochs = epochs,
                                      .progress = report_epoch,
                                      .progress_data = losses};
    gw_train(&net->objective, &rows, &options, NULL);
    stop_on(gw_error(c->graph));
    claim(losses[epochs - 1] < losses[0], "the loss has fallen");

    gw_failure failure = {0};
    snprintf(path, sizeof path, "%s_loss.svg", c->name);
    gw_plot_loss(1, &(gw_series){"training", epochs, NULL, losses}, path, NULL, &failure);
    stop_on_failure(&failure);
    free(losses);
}

/* A program from the network's input to its output. */
static inline gw_program *predictor(const network *net) {
    gw_program *program = gw_compile(1, net->objective.inputs, 1, &net->output);
    stop_on(gw_error(net->output.graph));
    return program;
}

static inline void predict(gw_program *program, size_t rows, const float *in, float *out) {
    gw_run_rows_float(program, rows, &in, &out);
    stop_on(gw_program_error(program));
}

#endif
