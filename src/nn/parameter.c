/* Variables by name, and their first values. */
#include "nn/parameter.h"

#include <math.h>
#include <string.h>

#include "base/shape_words.h"
#include "base/text.h"
#include "nn/outcome.h"

gw_random gw_random_for_name(uint64_t start, const char *name) {
    for (; *name; name++) start = gw_scramble(start + (unsigned char)*name);
    return (gw_random){start};
}

static double draw_normal(gw_random *random) {
    const double radius = sqrt(-2 * log(1 - gw_random_between(random, 0, 1)));
    return radius * cos(gw_random_between(random, 0, 2 * M_PI));
}

/* Gram-Schmidt, on the rows or the columns, whichever are fewer. */
static void make_orthonormal(double *matrix, size_t rows, size_t cols) {
    const size_t n = gw_smaller(rows, cols), length = gw_larger(rows, cols);
    const size_t apart = rows <= cols ? cols : 1, step = rows <= cols ? 1 : cols;
    for (double *line = matrix; line < matrix + n * apart; line += apart) {
        for (const double *earlier = matrix; earlier <= line; earlier += apart) {
            double dot = 0;
            for (size_t i = 0; i < length; i++) dot += line[i * step] * earlier[i * step];
            const double share = earlier < line ? dot : 1 - 1 / sqrt(dot);
            for (size_t i = 0; i < length; i++) line[i * step] -= share * earlier[i * step];
        }
    }
}

gw_node gw_fill_leaf(gw_node leaf, gw_init_kind kind, double scale, gw_random *random) {
    const gw_allocator allocator = gw_graph_options_of(leaf.graph).allocator;
    const size_t size = gw_size(leaf), rows = gw_larger(gw_shape_of(leaf).dims[0], 1);
    double *values = size ? gw_allocate(&allocator, size, sizeof *values) : NULL;
    if (!values) return gw_fail(leaf.graph, GW_ERROR_MEMORY, "initialize: out of memory");
    for (size_t i = 0; i < size; i++)
        values[i] = kind == GW_INIT_CONSTANT  ? scale
                    : kind == GW_INIT_UNIFORM ? gw_random_between(random, -scale, scale)
                                              : scale * draw_normal(random);
    if (kind == GW_INIT_ORTHOGONAL) make_orthonormal(values, rows, size / rows);
    for (size_t i = 0; kind == GW_INIT_ORTHOGONAL && i < size; i++) values[i] *= fabs(scale);
    const gw_status status = gw_set_values(leaf, size, values);
    gw_release(&allocator, values);
    return status == GW_OK ? leaf : gw_fail(leaf.graph, status, "initialize: nothing was set");
}

/* The numbers depend on the graph's seed, the place and the name. */
static gw_node initialize_leaf(gw_node leaf, gw_init init, uint64_t place, const char *name) {
    if (gw_validate(leaf, "initialize") != GW_OK)
        return gw_fail(leaf.graph, GW_ERROR_HANDLE, "initialize: the leaf is not valid");
    if ((unsigned)init.kind > GW_INIT_ORTHOGONAL || !isfinite(init.scale))
        return gw_fail(leaf.graph, GW_ERROR_ARGUMENT,
                       "initialize: it needs a gw_init_kind and a finite scale");
    const gw_shape shape = gw_shape_of(leaf);
    const bool transposed = init.transposed || gw_inspect(leaf).transposed_in_files;
    const double size = (double)gw_size(leaf), scale = init.scale != 0 ? init.scale : 1;
    const double inputs = shape.rank > 1 ? size / (double)shape.dims[transposed] : size;
    const double outputs = shape.rank > 1 ? size / (double)shape.dims[!transposed] : 1;
    const struct {
        gw_init_kind kind;
        double scale;
    } forms[] = {[GW_INIT_DEFAULT] = {GW_INIT_UNIFORM, 1 / sqrt(inputs)},
                 [GW_INIT_ZEROS] = {GW_INIT_CONSTANT, 0},
                 [GW_INIT_CONSTANT] = {GW_INIT_CONSTANT, 1},
                 [GW_INIT_UNIFORM] = {GW_INIT_UNIFORM, 1},
                 [GW_INIT_NORMAL] = {GW_INIT_NORMAL, 1},
                 [GW_INIT_GLOROT] = {GW_INIT_UNIFORM, sqrt(6 / (inputs + outputs))},
                 [GW_INIT_HE] = {GW_INIT_NORMAL, sqrt(2 / inputs)},
                 [GW_INIT_ORTHOGONAL] = {GW_INIT_ORTHOGONAL, 1}};
    gw_random random = gw_random_for_name(gw_scramble(~gw_seed_of(leaf.graph)) + place, name);
    return gw_fill_leaf(leaf, forms[init.kind].kind, scale * forms[init.kind].scale, &random);
}

gw_node gw_initialize(gw_node leaf, gw_init init) {
    return initialize_leaf(leaf, init, gw_scramble(leaf.index), "");
}

static void put_scope_path(gw_text *text, const gw_graph *graph, size_t id) {
    if (id == 0) return;
    const gw_scope_info scope = gw_scope_at(graph, id);
    put_scope_path(text, graph, scope.parent);
    gw_text_printf(text, "%s.", scope.name);
}

static gw_node reuse_leaf(gw_node leaf, gw_node_kind kind, gw_shape shape) {
    const gw_shape_words has = gw_words_for_shape(gw_shape_of(leaf)),
                         needs = gw_words_for_shape(shape);
    if (gw_inspect(leaf).kind == kind && !strcmp(has.text, needs.text)) return leaf;
    return gw_fail(leaf.graph, GW_ERROR_SHAPE,
                   "layer: '%s' is already a %s %s, and cannot be %s %s. Give each layer a name "
                   "of its own",
                   gw_name_of(leaf), gw_inspect(leaf).op, has.text,
                   kind == GW_NODE_DATA ? "data" : "a variable", needs.text);
}

/* Without `init`, the leaf is always a new one. */
static gw_node scoped_leaf(gw_graph *graph, const char *name, gw_shape shape, gw_node_kind kind,
                           const gw_init *init) {
    if (!graph || !name || !*name)
        return gw_fail(graph, GW_ERROR_ARGUMENT, "layer: a variable needs a name");
    const gw_allocator allocator = gw_graph_options_of(graph).allocator;
    const gw_position mark = gw_mark(graph);
    gw_text path = {.allocator = &allocator};
    put_scope_path(&path, graph, gw_open_scope(graph));
    gw_text_put(&path, name);
    gw_node leaf = init && !path.failed ? gw_find(graph, path.bytes) : (gw_node){0};
    if (path.failed) {
        leaf = gw_fail(graph, GW_ERROR_MEMORY, "layer: out of memory");
    } else if (leaf.graph) {
        leaf = reuse_leaf(leaf, kind, shape);
    } else {
        leaf = (kind == GW_NODE_DATA ? gw_const_tensor : gw_tensor)(graph, path.bytes, shape, NULL);
        if (init && init->transposed) leaf = gw_mark_transposed(leaf);
        if (init) leaf = initialize_leaf(leaf, *init, 0, path.bytes);
    }
    gw_text_free(&path);
    return gw_nn_whole(mark, leaf);
}

gw_node gw_scoped_variable(gw_graph *graph, const char *name, gw_shape shape) {
    return scoped_leaf(graph, name, shape, GW_NODE_VARIABLE, NULL);
}

gw_node gw_parameter(gw_graph *graph, const char *name, gw_shape shape, gw_init init) {
    return scoped_leaf(graph, name, shape, GW_NODE_VARIABLE, &init);
}

gw_node gw_buffer(gw_graph *graph, const char *name, gw_shape shape, gw_init init) {
    return scoped_leaf(graph, name, shape, GW_NODE_DATA, &init);
}
