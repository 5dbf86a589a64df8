/* Labelled images of 28×28, from a folder with the four IDX files of Fashion-MNIST or MNIST. */
#ifndef IMAGES_H
#define IMAGES_H

#include "course.h"

enum { SIDE = 28, PIXELS = SIDE * SIDE, CLASSES = 10 };

/* `part` is "train" or "t10k". The rows' arrays are the pixels, from 0 to 1, and the classes. */
static inline gw_rows read_images(const char *folder, const char *part) {
    char path[FILENAME_MAX], labels[FILENAME_MAX];
    snprintf(path, sizeof path, "%s/%s-images-idx3-ubyte", folder, part);
    snprintf(labels, sizeof labels, "%s/%s-labels-idx1-ubyte", folder, part);
    gw_failure failure = {0};
    gw_table *table = gw_table_read(path, &(gw_table_options){.labels = labels}, &failure);
    stop_on_failure(&failure);
    if (gw_table_inspect(table).pixels != PIXELS) stop_on("the images are not 28 by 28");

    const size_t count = gw_table_inspect(table).rows;
    float *pixels = zeroed(count, PIXELS * sizeof *pixels),
          *classes = zeroed(count, sizeof *classes);
    for (size_t i = 0; i < count; i++) {
        double row[PIXELS + 1]; /* the label comes last */
        gw_table_row(table, i, row);
        for (size_t k = 0; k < PIXELS; k++) pixels[i * PIXELS + k] = (float)row[k] / 255;
        classes[i] = (float)row[PIXELS];
    }
    gw_table_free(table);
    return (gw_rows){.count = count, .floats = {pixels, classes}};
}

/* The share of the images whose class gets the highest score. */
static inline double accuracy(network net, gw_rows images) {
    net.output = gw_argmax(net.output, -1);
    gw_program *program = predictor(&net);
    float *answers = zeroed(images.count, sizeof *answers);
    predict(program, images.count, images.floats[0], answers);
    size_t right = 0;
    for (size_t i = 0; i < images.count; i++) right += answers[i] == images.floats[1][i];
    free(answers);
    gw_program_free(program);
    return (double)right / (double)images.count;
}

static inline void free_images(gw_rows images) {
    for (size_t k = 0; k < 2; k++) free((float *)images.floats[k]);
}

#endif
