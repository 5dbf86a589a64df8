/* What each file here builds. The examples, the benchmarks and the tests share them. */
#ifndef NETWORK_H
#define NETWORK_H

#include <gradweave.h>

typedef struct {
    gw_node output; /* the prediction, from objective.inputs[0] alone */
    gw_objective objective;
} network;

/* Trains the scores, [batch][...][class], on the number of the right class at each place. */
static inline network classifier(gw_node input, gw_node scores) {
    gw_shape places = gw_shape_of(scores);
    if (places.rank > 0) places.rank--;
    const gw_node classes = gw_batch(input.graph, "classes", places);
    const double places_in_row = (double)gw_size(classes) / (double)places.dims[0];
    const gw_node count = gw_scale(gw_row_count(classes), places_in_row);
    const gw_node loss = gw_name(gw_div(gw_class_loss(scores, classes), count), "loss");
    return (network){gw_name(scores, "scores"), {.loss = loss, .inputs = {input, classes}}};
}

#endif
