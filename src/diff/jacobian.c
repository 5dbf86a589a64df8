/* Jacobians and Hessians, dense and sparse: the pattern, its colours, the passes, and then each
 * entry from the pass that holds it. A Hessian is the Jacobian of the gradient. */
#include <gradweave/sparse.h>

#include "diff/derive.h"
#include "diff/passes.h"
#include "graph/build.h"
#include "graph/evaluate.h"

enum {
    FEWEST_COLOURED_LINES = 17, /* of a dense matrix */
    DENSE_SHARE = 4,            /* colours are tried if one entry in so many is set, or fewer */
    MOST_FLOAT_ENTRIES = 1 << 24
};

typedef struct {
    gw_graph *graph;
    gw_sharing sharing;
    gw_arena arena;
    gw_elements ys, xs;
    bool is_hessian;
    gw_colouring colouring;
} matrix_builder;

static gw_elements elements_of_nodes(size_t n, const gw_node *nodes) {
    size_t size = 0;
    for (size_t i = 0; i < n; i++) size += gw_size(nodes[i]);
    return (gw_elements){n, size, nodes};
}

/* After true, end_matrix follows. */
static bool begin_matrix(matrix_builder *m, const char *caller, const gw_node *y, size_t n,
                         const gw_node *xs) {
    if ((m->is_hessian && !gw_check_scalar_output(caller, *y, n, xs)) ||
        !gw_begin_deriving(caller, &m->sharing, *y, n, xs, NULL))
        return false;
    m->graph = y->graph, m->xs = elements_of_nodes(n, xs), m->ys = elements_of_nodes(1, y);
    if (gw_larger(m->xs.size, m->ys.size) >= GW_NONE)
        gw_fail(m->graph, GW_ERROR_LIMIT, "%s: there are 2^32 rows or columns, or more", caller);
    gw_node *gradients = m->is_hessian ? gw_scratch(m->graph, &m->arena, n, sizeof *xs) : NULL;
    if (!gradients) return true;
    gw_pull_back(1, y, (gw_node[]){gw_filled(m->graph, 1, gw_extent_of(*y))}, n, xs, gradients);
    m->ys = (gw_elements){n, m->xs.size, gradients};
    return true;
}

static gw_node end_matrix(matrix_builder *m, gw_node result) {
    gw_arena_free(&m->arena, gw_allocator_of(m->graph));
    gw_draft_keep(m->graph, 1, &result);
    return result;
}

/* The elements of all the nodes along one axis, behind `axis` that stay. Overwrites the nodes. */
static gw_node join_flat(size_t n, gw_node *nodes, uint32_t axis) {
    size_t alike = 1;
    while (alike < n && gw_shape_id_of(nodes[alike]) == gw_shape_id_of(*nodes)) alike++;
    if (alike == n && axis == 0 && (n > 1 || gw_rank_of(*nodes) == 0) &&
        gw_rank_of(*nodes) < GW_MAX_RANK)
        return gw_reshape_to(gw_stack(n, nodes), (gw_extent){1, 0, {n * gw_size(*nodes)}});
    for (size_t i = 0; i < n; i++) {
        const size_t kept = axis ? gw_extent_of(nodes[i]).dims[0] : 1;
        gw_extent shape = {axis + 1, 0, {kept}};
        shape.dims[axis] = gw_size(nodes[i]) / kept;
        nodes[i] = gw_reshape_to(nodes[i], shape);
    }
    return n == 1 ? nodes[0] : gw_concat(n, nodes, (int)axis);
}

/* Each line has a direction of its own. */
static gw_node uncoloured_matrix(matrix_builder *m) {
    const gw_matrix_side side = m->ys.size <= m->xs.size ? GW_BY_ROWS : GW_BY_COLUMNS;
    gw_passes p;
    if (!gw_run_passes(&m->arena, m->ys, m->xs, side, NULL, gw_smaller(m->ys.size, m->xs.size), &p))
        return gw_failed(m->graph);
    for (size_t i = 0; i < p.n_blocks; i++)
        p.results[i] = join_flat(p.targets.count, p.results + i * p.targets.count, p.width > 1);
    const gw_node lines = p.width == 1      ? gw_stack(p.n_blocks, p.results)
                          : p.n_blocks == 1 ? p.results[0]
                                            : gw_concat(p.n_blocks, p.results, 0);
    return side == GW_BY_ROWS ? lines : gw_transpose(lines);
}

/* A side's passes, and where their elements lie. */
typedef struct {
    gw_passes passes;
    uint32_t *target_of; /* each place */
    size_t *begins;      /* the first place of each target */
    size_t *pooled;      /* where each result begins in the pool, plus 1; 0 if it is not in it */
} pass_reader;

static void begin_reading(matrix_builder *m, gw_matrix_side side, pass_reader *reader) {
    const gw_colouring *c = &m->colouring;
    if (c->n_colours[side] == 0 || !gw_run_passes(&m->arena, m->ys, m->xs, side, c->colours[side],
                                                  c->n_colours[side], &reader->passes))
        return;
    const gw_elements targets = reader->passes.targets;
    reader->target_of = gw_scratch(m->graph, &m->arena, targets.size, sizeof(uint32_t));
    reader->begins = gw_scratch(m->graph, &m->arena, targets.count, sizeof(size_t));
    reader->pooled =
        gw_scratch(m->graph, &m->arena, reader->passes.n_blocks, targets.count * sizeof(size_t));
    for (size_t i = 0, place = 0; gw_graph_ok(m->graph) && i < targets.count; i++) {
        reader->begins[i + 1] = place + gw_size(targets.nodes[i]);
        while (place < reader->begins[i + 1]) reader->target_of[place++] = (uint32_t)i;
    }
}

/* The results that hold entries, end to end. */
typedef struct {
    gw_node *nodes;
    size_t count, capacity, size;
} entry_pool;

static size_t place_in_pool(const pass_reader *reader, gw_entry_source source, entry_pool *pool) {
    const gw_passes *p = &reader->passes;
    const size_t target = reader->target_of[source.place], *begin = &reader->begins[target],
                 result = source.colour / p->width * p->targets.count + target;
    if (!reader->pooled[result]) {
        const gw_node node = p->results[result];
        if (!GW_RESERVE(gw_allocator_of(node.graph), pool->nodes, pool->capacity, pool->count + 1))
            return gw_out_of_memory(node.graph);
        pool->nodes[pool->count++] = node;
        reader->pooled[result] = pool->size + 1;
        pool->size += gw_size(node);
    }
    return reader->pooled[result] - 1 + source.colour % p->width * (begin[1] - begin[0]) +
           source.place - begin[0];
}

/* A leaf with an index for each entry. Its numbers are NULL on failure. */
static gw_node index_leaf(const matrix_builder *m, void **numbers) {
    const gw_lines *rows = m->colouring.lines;
    const gw_node leaf =
        gw_leaf(m->graph, GW_OP_CONST, (gw_extent){1, 0, {rows->starts[rows->n_lines]}}, NULL);
    *numbers = gw_graph_ok(m->graph) ? gw_numbers_at(m->graph, leaf.index).data : NULL;
    return leaf;
}

/* The entries in compressed rows. There is at least one. */
static gw_node coloured_entries(matrix_builder *m) {
    const gw_lines *rows = m->colouring.lines;
    pass_reader readers[GW_SIDES] = {0};
    for (gw_matrix_side side = GW_BY_ROWS; side < GW_SIDES; side++)
        begin_reading(m, side, &readers[side]);
    void *numbers;
    const gw_node indices = index_leaf(m, &numbers);
    entry_pool pool = {0};
    bool in_order = true;
    for (size_t row = 0, e = 0; numbers && row < rows->n_lines; row++) {
        for (; e < rows->starts[row + 1]; e++) {
            const gw_entry_source source = gw_source_of_entry(&m->colouring, row, rows->places[e]);
            const size_t place = place_in_pool(&readers[source.side], source, &pool);
            gw_set_element(m->graph->options.type, numbers, e, (double)place);
            in_order &= place == e;
        }
    }
    const gw_node all =
        gw_graph_ok(m->graph) ? join_flat(pool.count, pool.nodes, 0) : gw_failed(m->graph);
    gw_release(gw_allocator_of(m->graph), pool.nodes);
    return in_order && pool.size == gw_size(indices) ? all : gw_gather(all, indices);
}

/* False if the pattern has more entries than `most`. */
static bool colour_matrix(matrix_builder *m, size_t most, gw_node *guard) {
    gw_lines rows;
    return gw_graph_ok(m->graph) && gw_find_pattern(&m->arena, m->ys, m->xs, most, guard, &rows) &&
           gw_colour(m->graph, &m->arena, &rows, m->is_hessian, &m->colouring);
}

static bool colours_pay(matrix_builder *m) {
    const size_t fewer = gw_smaller(m->ys.size, m->xs.size), *colours = m->colouring.n_colours;
    const double size = (double)m->ys.size * (double)m->xs.size;
    return fewer >= FEWEST_COLOURED_LINES &&
           size <= (m->graph->options.type == GW_FLOAT ? MOST_FLOAT_ENTRIES : (double)UINT32_MAX) &&
           colour_matrix(m, (size_t)size / DENSE_SHARE, NULL) && colours[0] + colours[1] > 0 &&
           colours[0] + colours[1] <= fewer / 2;
}

static gw_node dense_matrix(const char *caller, bool is_hessian, gw_node y, size_t n,
                            const gw_node *xs) {
    matrix_builder m = {.is_hessian = is_hessian};
    if (!begin_matrix(&m, caller, &y, n, xs)) return gw_failed(y.graph);
    if (!colours_pay(&m)) return end_matrix(&m, uncoloured_matrix(&m));
    const gw_lines *rows = m.colouring.lines;
    void *numbers;
    const gw_node entries = coloured_entries(&m), places = index_leaf(&m, &numbers);
    for (size_t row = 0, e = 0; numbers && row < rows->n_lines; row++)
        for (; e < rows->starts[row + 1]; e++)
            gw_set_element(m.graph->options.type, numbers, e,
                           (double)(row * rows->n_places + rows->places[e]));
    return end_matrix(&m, gw_reshape_to(gw_scatter(entries, places, m.ys.size * m.xs.size),
                                        (gw_extent){2, 0, {m.ys.size, m.xs.size}}));
}

gw_node gw_jacobian(gw_node y, size_t n, const gw_node *xs) {
    return dense_matrix("jacobian", false, y, n, xs);
}

gw_node gw_hessian(gw_node y, size_t n, const gw_node *xs) {
    return dense_matrix("hessian", true, y, n, xs);
}

typedef struct {
    gw_sparse sparse;
    gw_allocator allocator;
    size_t numbers[]; /* the starts, then the columns */
} sparse_block;

static gw_sparse *copy_pattern(const matrix_builder *m) {
    const gw_lines *rows = m->colouring.lines;
    const size_t found = rows->starts[rows->n_lines], count = gw_larger(found, 1);
    sparse_block *block =
        gw_allocate(gw_allocator_of(m->graph),
                    sizeof *block / sizeof(size_t) + rows->n_lines + 2 + count, sizeof(size_t));
    if (!block) return gw_out_of_memory(m->graph), NULL;
    size_t *starts = block->numbers, *columns = starts + rows->n_lines + 1;
    for (size_t row = 0; row <= rows->n_lines; row++)
        starts[row] = found ? rows->starts[row] : row > 0;
    for (size_t e = 0; e < count; e++) columns[e] = rows->places[e];
    block->allocator = m->graph->options.allocator;
    block->sparse = (gw_sparse){rows->n_lines,
                                rows->n_places,
                                count,
                                starts,
                                columns,
                                .forward_colours = m->colouring.n_colours[GW_BY_COLUMNS],
                                .reverse_colours = m->colouring.n_colours[GW_BY_ROWS]};
    return &block->sparse;
}

static gw_sparse *sparse_matrix(const char *caller, bool is_hessian, gw_node y, size_t n,
                                const gw_node *xs) {
    matrix_builder m = {.is_hessian = is_hessian};
    if (!begin_matrix(&m, caller, &y, n, xs)) return NULL;
    gw_node guard = GW_NO_NODE, values = gw_failed(m.graph);
    gw_sparse *sparse = colour_matrix(&m, SIZE_MAX, &guard) ? copy_pattern(&m) : NULL;
    if (sparse)
        values = sparse->forward_colours + sparse->reverse_colours
                     ? coloured_entries(&m)
                     : gw_filled(m.graph, 0, (gw_extent){1, 0, {1}});
    values = end_matrix(&m, guard.graph ? gw_mul(values, guard) : values);
    if (!sparse || !gw_graph_ok(m.graph)) return gw_sparse_free(sparse), NULL;
    sparse->values = values;
    return sparse;
}

gw_sparse *gw_sparse_jacobian(gw_node y, size_t n, const gw_node *xs) {
    return sparse_matrix("sparse_jacobian", false, y, n, xs);
}

gw_sparse *gw_sparse_hessian(gw_node y, size_t n, const gw_node *xs) {
    return sparse_matrix("sparse_hessian", true, y, n, xs);
}

void gw_sparse_free(gw_sparse *sparse) {
    if (!sparse) return;
    const gw_allocator allocator = ((sparse_block *)sparse)->allocator;
    gw_release(&allocator, sparse);
}
