/* Not for direct use: what the inline constructors of ops.h need to append a scalar node
 * without a call. Whatever is not the plain case goes to the library. */
#ifndef GRADWEAVE_TAPE_H
#define GRADWEAVE_TAPE_H

#include <gradweave/graph.h>

#define GW_INLINE inline __attribute__((always_inline))

GW_BEGIN_DECLS

/* These numbers are part of the binary interface. */
typedef enum gw_tape_op {
    GW_TAPE_VAR,
    GW_TAPE_CONST,
    GW_TAPE_ADD = 5,
    GW_TAPE_SUB,
    GW_TAPE_MUL,
    GW_TAPE_DIV,
    GW_TAPE_SCALE,
    GW_TAPE_SHIFT,
    GW_TAPE_SQUARE
} gw_tape_op;

typedef struct gw_record {
    uint16_t op, flags;
    uint32_t first;
    union {
        uint32_t others[2];
        double constant;
    } rest;
} gw_record;

/* The head of every graph. */
typedef struct gw_tape {
    gw_record *records;
    double *values;
    size_t count;
    size_t limit;   /* inline code appends below this; 0 sends everything to the library */
    uint32_t stamp; /* on the scalars built since the last rewind */
    uint32_t kept_stamp, kept_count; /* the same for the run of nodes before them */
} gw_tape;

gw_node gw_tape_leaf_call(gw_graph *graph, gw_tape_op op, const char *name, double value);
gw_node gw_tape_unary_call(gw_node a, gw_tape_op op, double constant);
gw_node gw_tape_binary_call(gw_node a, gw_node b, gw_tape_op op);

/* Whether `node` is a live scalar of a graph that takes one more record. */
GW_INLINE bool gw_tape_takes(gw_graph *graph, gw_node node) {
    const gw_tape *tape = (const gw_tape *)graph;
    return __builtin_expect(graph && node.graph == graph && tape->count < tape->limit, 1) &&
           (__builtin_expect(node.stamp == tape->stamp, 1) ||
            (node.stamp == tape->kept_stamp && node.index < tape->kept_count));
}

GW_INLINE double gw_tape_value(gw_node node) {
    return ((const gw_tape *)node.graph)->values[node.index];
}

/* Appends a record, all but its `rest`. */
GW_INLINE gw_node gw_tape_append(gw_graph *graph, unsigned op, uint32_t first, double value) {
    gw_tape *tape = (gw_tape *)graph;
    const size_t index = tape->count++;
    const gw_node node = {graph, (uint32_t)index, tape->stamp};
    tape->records[index].op = (uint16_t)op;
    tape->records[index].flags = 0;
    tape->records[index].first = first;
    tape->values[index] = value;
    return node;
}

GW_INLINE gw_node gw_tape_leaf(gw_graph *graph, gw_tape_op op, const char *name, double value) {
    const gw_tape *tape = (const gw_tape *)graph;
    if (!graph || name || tape->count >= tape->limit)
        return gw_tape_leaf_call(graph, op, name, value);
    return gw_tape_append(graph, op, 0, value);
}

GW_INLINE gw_node gw_tape_unary(gw_node a, gw_tape_op op, double constant) {
    if (!gw_tape_takes(a.graph, a)) return gw_tape_unary_call(a, op, constant);
    const double x = gw_tape_value(a);
    const double y = op == GW_TAPE_SHIFT ? x + constant : x * (op == GW_TAPE_SCALE ? constant : x);
    const gw_node node = gw_tape_append(a.graph, op, a.index, y);
    ((gw_tape *)a.graph)->records[node.index].rest.constant = constant;
    return node;
}

GW_INLINE gw_node gw_tape_binary(gw_node a, gw_node b, gw_tape_op op) {
    if (!gw_tape_takes(a.graph, a) || !gw_tape_takes(a.graph, b))
        return gw_tape_binary_call(a, b, op);
    const double x = gw_tape_value(a), z = gw_tape_value(b);
    const double y = op == GW_TAPE_ADD   ? x + z
                     : op == GW_TAPE_SUB ? x - z
                     : op == GW_TAPE_MUL ? x * z
                                         : x / z;
    const gw_node node = gw_tape_append(a.graph, op, a.index, y);
    ((gw_tape *)a.graph)->records[node.index].rest.others[0] = b.index;
    return node;
}

GW_END_DECLS

#endif
