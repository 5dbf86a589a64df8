/* Gives each element of each node the set of columns that it depends on, oldest node first. */
#include "diff/pattern.h"

#include "diff/reverse.h"
#include "diff/sets.h"
#include "graph/ancestors.h"
#include "graph/evaluate.h"
#include "graph/reductions.h"
#include "graph/windowed.h"

/* Sets for the elements of a tensor, seen through a layout. */
typedef struct {
    gw_set_id *sets;
    gw_extent shape;
    gw_layout layout;
} set_array;

typedef struct {
    gw_graph *graph;
    gw_deriver deriver;
    gw_sets sets;
    gw_arena arena;
    struct node_sets {
        gw_set_id *many, one; /* of a tensor, and of a scalar */
        uint32_t readers;
    } * nodes; /* one for each of the deriver's notes */
    gw_node *guard, changes;
} pattern_finder;

static set_array dense_sets(gw_set_id *sets, gw_extent shape) {
    return (set_array){sets, shape, gw_dense_layout(&shape)};
}

static set_array viewed_sets(set_array array, const gw_operation *view, gw_extent shape) {
    gw_view_layout(view, &array.shape, &shape, &array.layout);
    array.shape = shape;
    return array;
}

/* Adds `from` to `to`, element by element. Both are broadcast to the shape, so `to` may be smaller.
 */
static void unite_over(pattern_finder *f, gw_extent shape, set_array to, set_array from) {
    static const gw_operation broadcast = {.op = GW_OP_BROADCAST};
    const gw_layout out = viewed_sets(to, &broadcast, shape).layout,
                    in = viewed_sets(from, &broadcast, shape).layout;
    const size_t last = gw_larger(shape.rank, 1) - 1, length = shape.rank ? shape.dims[last] : 1;
    for (size_t line = 0, lines = gw_extent_size(shape) / length; line < lines; line++) {
        size_t o = out.offset, i = in.offset;
        for (size_t axis = last, rest = line; axis-- > 0; rest /= shape.dims[axis])
            o += rest % shape.dims[axis] * out.strides[axis],
                i += rest % shape.dims[axis] * in.strides[axis];
        for (size_t j = 0; j < length; j++, o += out.strides[last], i += in.strides[last])
            to.sets[o] = to.sets[o] ? gw_unite(&f->sets, to.sets[o], from.sets[i]) : from.sets[i];
    }
}

/* Reduces `from` to the shape `kept`, and spreads that over `to` as if it had the shape `seen`. */
static void unite_through(pattern_finder *f, set_array to, set_array from, gw_extent kept,
                          gw_extent seen) {
    const gw_arena_position top = f->arena.top;
    gw_set_id *reduced = gw_scratch(f->graph, &f->arena, gw_extent_size(kept), sizeof *reduced);
    if (!reduced) return;
    unite_over(f, from.shape, dense_sets(reduced, kept), from);
    unite_over(f, to.shape, to, dense_sets(reduced, seen));
    f->arena.top = top;
}

static void unite_all(pattern_finder *f, set_array to, set_array from) {
    unite_through(f, to, from, (gw_extent){0}, (gw_extent){0});
}

/* A row of the left factor feeds a row of the product, and a column of the right one a column. */
static void unite_factor(pattern_finder *f, gw_node y, size_t k, set_array to, set_array from) {
    const uint32_t rank = from.shape.rank;
    if (gw_op_of(y) == GW_OP_OUTER) {
        const gw_extent line = gw_extent_with(from.shape, 1 - k, 1, false);
        unite_over(f, to.shape, to, dense_sets(from.sets, line));
        return;
    }
    const size_t inner = rank > 1 ? rank - 1 - k : 0;
    const gw_extent kept = gw_extent_reduced(from.shape, inner);
    const bool loses_axis = rank == 1 || gw_rank_of(gw_operand_of(y, 1 - k)) == 1;
    unite_through(f, to, from, kept, loses_axis ? gw_extent_without(kept, inner) : kept);
}

/* The matrices of a stack, and the heads of attention, do not mix. */
static void unite_matrices(pattern_finder *f, gw_op op, set_array to, set_array from) {
    gw_extent kept = from.shape;
    for (size_t axis = gw_larger(kept.rank, 2) - 2; axis < kept.rank; axis++) kept.dims[axis] = 1;
    gw_extent seen = kept;
    if (op == GW_OP_DET || op == GW_OP_LOGDET) seen.rank -= 2;
    if (to.shape.rank == seen.rank && gw_extent_covers(to.shape, seen))
        unite_through(f, to, from, kept, seen);
    else
        unite_all(f, to, from);
}

static void unite_running(pattern_finder *f, const gw_operation *run, set_array to,
                          set_array from) {
    unite_over(f, to.shape, to, from);
    const gw_split split = gw_extent_split(to.shape, run->axis);
    const size_t size = gw_extent_size(to.shape);
    for (size_t i = 0; i < size; i++) {
        if (i / split.inner % split.length == 0) continue;
        const bool back = gw_runs_backward(run->op);
        gw_set_id *own = &to.sets[back ? size - 1 - i : i];
        *own = gw_unite(&f->sets, *own, *(back ? own + split.inner : own - split.inner));
    }
}

/* One axis at a time: windows are boxes, and a group's channels all feed each other. */
static void unite_windows(pattern_finder *f, gw_node y, size_t k, set_array to, set_array from) {
    const gw_operation window = gw_tensor_record_at(y.graph, y.index)->operation;
    const gw_window_role role = gw_role_in_window(window.op, k);
    if (role == GW_AS_KERNEL || window.op == GW_OP_CONV_KERNEL) {
        const gw_extent channels = {to.shape.rank - 1, 0, {from.shape.dims[0], 1, 1, 1}},
                        kept = gw_extent_with(channels, 1, 1, false);
        window.op == GW_OP_CONV ? unite_through(f, to, from, kept, channels)
                                : unite_all(f, to, from);
        return;
    }
    const gw_arena_position top = f->arena.top;
    for (size_t axis = 2; axis < to.shape.rank; axis++) {
        gw_extent shape = from.shape;
        shape.dims[axis] = to.shape.dims[axis];
        gw_set_id *next = gw_scratch(f->graph, &f->arena, gw_extent_size(shape), sizeof *next);
        if (!next) return;
        const bool widens = role == GW_AS_NARROW;
        const gw_split narrow = gw_extent_split(widens ? from.shape : shape, axis);
        const size_t length = (widens ? shape : from.shape).dims[axis], inner = narrow.inner;
        const gw_window_axis taps = window.window[axis - 2];
        for (size_t i = 0; i < narrow.outer * narrow.length * inner; i++) {
            for (size_t tap = 0; tap < taps.taps; tap++) {
                const size_t at =
                    i / inner % narrow.length * taps.stride + tap * taps.dilation - taps.padding;
                if (at >= length) continue;
                const size_t wide = (i / inner / narrow.length * length + at) * inner + i % inner;
                gw_set_id *own = &next[widens ? wide : i];
                *own = gw_unite(&f->sets, *own, from.sets[widens ? i : wide]);
            }
        }
        from = dense_sets(next, shape);
    }
    const size_t groups = to.shape.dims[0] * (window.step ? window.step : to.shape.dims[1]),
                 points = gw_extent_split(to.shape, 1).inner;
    const gw_extent kept = {3, 0, {groups, 1, points}};
    gw_extent in = kept, out = kept;
    in.dims[1] = gw_extent_size(from.shape) / groups / points;
    out.dims[1] = gw_extent_size(to.shape) / groups / points;
    unite_through(f, dense_sets(to.sets, out), dense_sets(from.sets, in), kept, kept);
    f->arena.top = top;
}

static bool is_fixed_data(gw_reverse *pass, gw_node indices) {
    gw_graph *graph = pass->graph;
    bool fixed = gw_list_ancestors(graph, 1, &indices, &(gw_walk_options){0}, &graph->listed);
    for (size_t i = 0; fixed && i < graph->listed.count; i++) {
        const gw_node node = gw_handle(graph, graph->listed.nodes[i]);
        const gw_note *note = gw_known_note(pass, node.index);
        fixed = gw_op_of(node) != GW_OP_VAR && gw_op_of(node) != GW_OP_RANDOM_UNIFORM &&
                !gw_extent_of(node).batch && !(note && note->is_x);
    }
    return fixed;
}

/* A leaf with the values that the indices have now. It notes how many differ from it later. */
static gw_node pin_indices(pattern_finder *f, gw_node indices) {
    const size_t n = gw_size(indices);
    double *values = gw_scratch(f->graph, &f->arena, n, sizeof *values);
    if (!values || gw_values(indices, n, values) != GW_OK) return gw_failed(f->graph);
    const gw_node pinned = gw_leaf(f->graph, GW_OP_CONST, gw_extent_of(indices), values),
                  changes = gw_sum(gw_not_equal(indices, pinned));
    f->changes = f->changes.graph ? gw_add(f->changes, changes) : changes;
    return pinned;
}

static void unite_indexed(pattern_finder *f, gw_node y, size_t k, set_array to, set_array from) {
    const bool gathers = gw_op_of(y) == GW_OP_GATHER;
    const gw_extent table = gathers ? from.shape : to.shape, entry = gw_extent_without(table, 0);
    gw_node indices = gw_twin_operand(y, k + 1);
    if (!f->guard || !is_fixed_data(&f->deriver.pass, indices)) {
        unite_through(f, to, from, entry, entry);
        return;
    }
    if (!gw_is_live(indices = pin_indices(f, indices))) return;
    const gw_numbers numbers = gw_numbers_at(f->graph, indices.index);
    for (size_t i = 0, inner = gw_extent_size(entry); i < numbers.size; i++) {
        const double index = gw_element(numbers.type, numbers.data, i);
        /* Reading the values reports a bad index. */
        if (!isgreaterequal(index, 0) || index >= (double)table.dims[0]) continue;
        gw_set_id *out = to.sets + (gathers ? i : (size_t)index) * inner;
        const gw_set_id *in = from.sets + (gathers ? (size_t)index : i) * inner;
        for (size_t j = 0; j < inner; j++) out[j] = gw_unite(&f->sets, out[j], in[j]);
    }
}

static void unite_diagonal(pattern_finder *f, set_array to, set_array from) {
    set_array *matrix = to.shape.rank == 2 ? &to : &from;
    matrix->layout.strides[0]++;
    matrix->shape = to.shape.rank == 2 ? from.shape : to.shape;
    unite_over(f, to.shape, to, from);
}

/* An op that is not named here mixes all its elements, which is always safe to assume. */
static void unite_operand(pattern_finder *f, gw_node y, size_t k, set_array to, set_array from) {
    const gw_operation operation = gw_tensor_record_at(f->graph, y.index)->operation;
    const gw_op op = operation.op;
    const gw_evaluation method = gw_ops[op].method;
    if (method == GW_BY_MAP || op == GW_OP_FUSED ||
        (operation.custom && operation.custom->scalar)) {
        unite_over(f, to.shape, to, from);
    } else if (method == GW_BY_VIEW) {
        unite_over(f, to.shape, to, viewed_sets(from, &operation, to.shape));
    } else if (method == GW_BY_PLACE) {
        const gw_operation slice = gw_place_of_part(&operation, gw_operand_begin(y, k));
        unite_over(f, from.shape, viewed_sets(to, &slice, from.shape), from);
    } else if (op >= GW_OP_SUM && op <= GW_OP_LOG_SOFTMAX) {
        const gw_extent kept = gw_extent_reduced(from.shape, operation.axis);
        unite_through(f, to, from, kept, op > GW_OP_LOGSUMEXP ? kept : to.shape);
    } else if (method == GW_BY_PRODUCT) {
        unite_factor(f, y, k, to, from);
    } else if (op == GW_OP_GATHER || op == GW_OP_SCATTER) {
        unite_indexed(f, y, k, to, from);
    } else if (gw_is_windowed(op)) {
        unite_windows(f, y, k, to, from);
    } else if (gw_is_running(op)) {
        unite_running(f, &operation, to, from);
    } else if (op == GW_OP_DIAG) {
        unite_diagonal(f, to, from);
    } else if ((op >= GW_OP_SOLVE && op <= GW_OP_CHOLESKY) || op == GW_OP_ATTENTION) {
        unite_matrices(f, op, to, from);
    } else {
        unite_all(f, to, from);
    }
}

/* NULL for a node that depends on no x. */
static struct node_sets *sets_of_node(const pattern_finder *f, uint32_t index) {
    const gw_note *note = gw_known_note(&f->deriver.pass, gw_twin_of(f->graph, index));
    return note && note->depends ? &f->nodes[note - f->deriver.pass.notes] : NULL;
}

static struct node_sets *sets_of_operand(const pattern_finder *f, uint32_t index, size_t k) {
    if (gw_op_blocks(gw_op_of_index(f->graph, index), k)) return NULL;
    return sets_of_node(f, gw_operand_at(f->graph, index, k));
}

/* Empty sets at first. NULL on failure. */
static gw_set_id *elements_of_sets(pattern_finder *f, struct node_sets *own, uint32_t index) {
    if (gw_is_scalar_at(f->graph, index)) return &own->one;
    if (!own->many &&
        !(own->many = gw_allocate_zeros(gw_allocator_of(f->graph), gw_size_at(f->graph, index),
                                        sizeof own->one)))
        gw_out_of_memory(f->graph);
    return own->many;
}

static void find_sets_of_node(pattern_finder *f, struct node_sets *own, uint32_t index) {
    gw_graph *graph = f->graph;
    const gw_node y = gw_handle(graph, index);
    gw_set_id *sets = elements_of_sets(f, own, index);
    for (size_t k = 0; k < gw_operand_count_at(graph, index) && gw_graph_ok(graph); k++) {
        struct node_sets *operand = sets_of_operand(f, index, k);
        if (!operand) continue;
        if (own->many || operand->many)
            unite_operand(f, y, k, dense_sets(sets, gw_extent_of(y)),
                          dense_sets(operand->many ? operand->many : &operand->one,
                                     gw_extent_of(gw_operand_of(y, k))));
        else
            own->one = gw_unite(&f->sets, own->one, operand->one);
        if (--operand->readers == 0)
            gw_release(gw_allocator_of(graph), operand->many), operand->many = NULL;
    }
}

static void find_all_sets(pattern_finder *f, gw_elements ys, gw_elements xs) {
    const gw_note *notes = f->deriver.pass.notes;
    struct node_sets *own;
    for (size_t i = 0; i < ys.count; i++)
        if ((own = sets_of_node(f, ys.nodes[i].index))) own->readers++;
    for (size_t i = 0; i < f->deriver.n_nodes; i++)
        for (size_t k = gw_operand_count_at(f->graph, notes[i].node); k-- > 0;)
            if ((own = sets_of_operand(f, notes[i].node, k))) own->readers++;
    for (size_t i = 0, column = 0; i < xs.count; column += gw_size(xs.nodes[i++])) {
        own = sets_of_node(f, xs.nodes[i].index);
        gw_set_id *sets = own ? elements_of_sets(f, own, xs.nodes[i].index) : NULL;
        for (size_t j = 0, size = sets ? gw_size(xs.nodes[i]) : 0; j < size; j++)
            sets[j] = gw_unite(&f->sets, sets[j], (gw_set_id)(column + j + 1));
    }
    for (size_t i = 0; i < f->deriver.n_nodes && gw_graph_ok(f->graph); i++)
        if (notes[i].depends && f->nodes[i].readers)
            find_sets_of_node(f, &f->nodes[i], notes[i].node);
}

/* Counts the entries of each row; and writes them too, once they have room. */
static bool list_pattern_rows(pattern_finder *f, gw_elements ys, size_t most,
                              const gw_lines *rows) {
    const gw_node_list *found = &f->sets.found;
    size_t *end = rows->starts;
    gw_set_id listed = GW_NONE;
    for (const gw_node *y = ys.nodes; y < ys.nodes + ys.count; y++) {
        const struct node_sets *own = sets_of_node(f, y->index);
        for (size_t i = 0, size = gw_size(*y); i < size; i++, end++) {
            const gw_set_id set = !own ? 0 : own->many ? own->many[i] : own->one;
            if (set != listed) gw_list_set(&f->sets, listed = set);
            if ((end[1] = end[0] + found->count) > most || !gw_graph_ok(f->graph)) return false;
            for (size_t j = 0; rows->places && j < found->count; j++)
                rows->places[end[0] + j] = found->nodes[j];
        }
    }
    return true;
}

/* ONNX cannot fail, and is written from the operand, which turns to NaN. */
static gw_node guard_against(gw_node changes) {
    gw_graph *graph = changes.graph;
    const gw_operation check = {.op = GW_OP_BRANCH,
                                .constant = true,
                                .label = "'the indices are those of the sparse pattern'"};
    const gw_node same = gw_equal(changes, gw_number(graph, 0)),
                  factor = gw_where(same, gw_number(graph, 1), gw_number(graph, NAN)),
                  body = gw_append_operation(&check, (gw_extent){0}, 1, &same);
    if (!gw_graph_ok(graph)) return gw_failed(graph);
    return gw_wrap_body(&(gw_operation){.op = GW_OP_FUSED}, 1, &factor, body, graph->tape.count);
}

bool gw_find_pattern(gw_arena *arena, gw_elements ys, gw_elements xs, size_t most, gw_node *guard,
                     gw_lines *rows) {
    gw_graph *graph = xs.nodes->graph;
    pattern_finder f = {.graph = graph, .guard = guard};
    *rows =
        (gw_lines){ys.size, xs.size, .starts = gw_scratch(graph, arena, ys.size, sizeof(size_t))};
    gw_deriver_begin(&f.deriver, ys.count, ys.nodes, xs.count, xs.nodes);
    gw_sets_begin(&f.sets, graph, xs.size);
    f.nodes = gw_scratch(graph, &f.arena, f.deriver.n_nodes, sizeof *f.nodes);
    if (f.nodes) find_all_sets(&f, ys, xs);
    const bool found =
        rows->starts && f.nodes && gw_graph_ok(graph) && list_pattern_rows(&f, ys, most, rows) &&
        (rows->places = gw_scratch(graph, arena, rows->starts[ys.size], sizeof *rows->places)) &&
        list_pattern_rows(&f, ys, most, rows);
    if (guard && f.changes.graph) *guard = guard_against(f.changes);
    for (size_t i = 0; f.nodes && i < f.deriver.n_nodes; i++)
        gw_release(gw_allocator_of(graph), f.nodes[i].many);
    gw_arena_free(&f.arena, gw_allocator_of(graph));
    gw_sets_end(&f.sets);
    gw_deriver_end(&f.deriver);
    return found && gw_graph_ok(graph);
}
