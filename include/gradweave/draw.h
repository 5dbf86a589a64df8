/* Pictures of graphs and networks, through Graphviz. A path's extension picks the format: .dot
 * and .gv are text; .png, .svg and .pdf run the program `dot`. Files are replaced atomically. */
#ifndef GRADWEAVE_DRAW_H
#define GRADWEAVE_DRAW_H

#include <stdio.h>

#include <gradweave/graph.h>

GW_BEGIN_DECLS

/* A statement is a named node together with the unnamed ones that only it uses. A layer is a scope
 * that holds variables. */
typedef enum gw_box_choice {
    GW_BOXES_AUTOMATIC, /* chosen by the size of the graph */
    GW_BOXES_OPS,
    GW_BOXES_STATEMENTS,
    GW_BOXES_LAYERS /* the boxes show shapes instead of values */
} gw_box_choice;

typedef struct gw_draw_options {
    const char *title;
    size_t max_nodes;            /* the most boxes to draw; default 120 */
    const char *const *collapse; /* names of scopes to show as one box, ending in NULL */
    size_t digits;               /* significant digits of numbers; default 4 */
    bool hide_gradients;         /* otherwise they are shown once there was a backward pass */
    bool hide_legend;
    bool top_down; /* instead of left to right */
    gw_box_choice boxes;
} gw_draw_options;

/* Draws `root` and the nodes that it depends on. */
gw_status gw_draw(gw_node root, const char *path, const gw_draw_options *options);

/* These write the same picture as DOT text. As with snprintf, the string is cut to fit and the
 * result is its full length. The result is 0 after an error. */
gw_status gw_draw_to_stream(gw_node root, FILE *stream, const gw_draw_options *options);
size_t gw_draw_to_string(gw_node root, char *buffer, size_t size, const gw_draw_options *options);

/* Draws a frame for each op of the forward pass, and then of the last backward pass. For "step.png"
 * they are step-001.png, step-002.png and so on; frames left over from a longer run are deleted.
 * "step.html" is one page with a slider. Returns the number of frames, or 0 after an error. */
size_t gw_draw_steps(gw_node root, const char *path, const gw_draw_options *options);

typedef struct gw_layer_view {
    size_t width;
    const double *weights;  /* [width of the layer before][width]; NULL draws plain edges */
    const double *biases;   /* [width], or NULL */
    const char *activation; /* its name, or NULL */
} gw_layer_view;

typedef struct gw_network_view {
    size_t inputs;
    size_t n_layers;
    const gw_layer_view *layers;      /* the hidden layers, then the output layer */
    const char *const *input_labels;  /* [inputs], or NULL */
    const char *const *output_labels; /* [width of the last layer], or NULL */
} gw_network_view;

/* One sample on its way through a network. gw_mlp_draw works out the last two fields. */
typedef struct gw_sample_view {
    const double *inputs;
    const double *targets; /* or NULL */
    double rate;           /* η, in Δw = η δ x; default 1 */
    const double *outputs; /* of every unit, layer after layer */
    const double *deltas;  /* −∂E/∂net of the same units, or NULL */
} gw_sample_view;

typedef struct gw_network_view_options {
    const char *title;
    size_t max_units; /* the most units to show in a layer; default 10 */
    size_t digits;    /* significant digits of numbers; default 3 */
    bool hide_legend;
    gw_allocator allocator;
    const gw_sample_view *sample; /* or NULL */
} gw_network_view_options;

/* Draws a network, with a circle for each unit and an edge for each weight. */
gw_status gw_draw_network(const gw_network_view *network, const char *path,
                          const gw_network_view_options *options, gw_failure *failure);

GW_END_DECLS

#endif
