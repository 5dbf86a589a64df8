/* Do not use this header directly. It lets inline functions append a scalar node, or read its
 * gradient, without a call. Unusual cases go to the library. */
#ifndef GRADWEAVE_TAPE_H
#define GRADWEAVE_TAPE_H

#include <gradweave/graph.h>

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
        uint64_t bits;
    } rest;
} gw_record;

/* The head of every graph. */
typedef struct gw_tape {
    gw_record *records;
    double *values;
    uint32_t count, stamp; /* the handle of the next scalar; the stamp changes with each rewind */
    uint32_t limit;        /* inline code appends below this; 0 sends everything to the library */
    uint32_t kept_stamp, kept_count; /* of the run of nodes before the last rewind's */
    uint32_t n_gradients;            /* of the first nodes, which inline code may read */
    const double *gradients;
} gw_tape;

gw_node gw_tape_leaf_call(gw_graph *graph, gw_tape_op op, const char *name, double value);
gw_node gw_tape_unary_call(gw_node a, gw_tape_op op, double constant);
gw_node gw_tape_binary_call(gw_node a, gw_node b, gw_tape_op op);
double gw_tape_grad_call(gw_node node);

/* A handle's index and stamp travel as one word. Compilers would otherwise shuffle the two
 * through vector registers, which costs more than the op itself. */
#define GW_TAPE_INDEX_SHIFT (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 32 : 0)

GW_INLINE uint64_t gw_tape_word(const void *owner, size_t offset) {
    uint64_t word;
    __builtin_memcpy(&word, (const char *)owner + offset, sizeof word);
    return word;
}

#define GW_TAPE_WORD_OF(node) gw_tape_word(&(node), offsetof(gw_node, index))
#define GW_TAPE_INDEX(word) ((uint32_t)((word) >> GW_TAPE_INDEX_SHIFT))
#define GW_TAPE_STAMP(word) ((uint32_t)((word) >> (32 - GW_TAPE_INDEX_SHIFT)))

GW_INLINE uint32_t gw_tape_index(gw_node node) { return GW_TAPE_INDEX(GW_TAPE_WORD_OF(node)); }

GW_INLINE bool gw_tape_holds(const gw_tape *tape, uint64_t word) {
    return GW_TAPE_STAMP(word) == tape->stamp ||
           (GW_TAPE_STAMP(word) == tape->kept_stamp && GW_TAPE_INDEX(word) < tape->kept_count);
}

/* Whether a and b are live scalars of a graph that takes one more record. */
GW_INLINE bool gw_tape_takes(gw_node a, gw_node b) {
    const gw_tape *tape = (const gw_tape *)a.graph;
    if (__builtin_expect(!tape || a.graph != b.graph, 0)) return false;
    const uint64_t next = gw_tape_word(tape, offsetof(gw_tape, count)), first = GW_TAPE_WORD_OF(a),
                   second = GW_TAPE_WORD_OF(b);
    return __builtin_expect(GW_TAPE_INDEX(next) < tape->limit, 1) &&
           (__builtin_expect(GW_TAPE_STAMP((first ^ next) | (second ^ next)) == 0, 1) ||
            (gw_tape_holds(tape, first) && gw_tape_holds(tape, second)));
}

/* Of a live scalar. */
GW_INLINE double gw_tape_value(gw_node node) {
    if (!node.graph) __builtin_unreachable();
    return ((const gw_tape *)node.graph)->values[gw_tape_index(node)];
}

/* `rest` holds the bits of the record's rest. */
GW_INLINE gw_node gw_tape_append(gw_graph *graph, unsigned op, uint32_t first, uint64_t rest,
                                 double value) {
    gw_tape *tape = (gw_tape *)graph;
    const uint64_t word = gw_tape_word(tape, offsetof(gw_tape, count)),
                   next = word + ((uint64_t)1 << GW_TAPE_INDEX_SHIFT);
    const size_t index = GW_TAPE_INDEX(word);
    gw_record *record = &tape->records[index];
    double *values = tape->values;
    const uint64_t head = (uint64_t)op << (GW_TAPE_INDEX_SHIFT ? 48 : 0) |
                          (uint64_t)first << (32 - GW_TAPE_INDEX_SHIFT);
    __builtin_memcpy(record, &head, sizeof head); /* the op, no flags, and `first` */
    record->rest.bits = rest;
    values[index] = value;
    __builtin_memcpy((char *)tape + offsetof(gw_tape, count), &next, sizeof next);
    gw_node node;
    node.graph = graph;
    __builtin_memcpy((char *)&node + offsetof(gw_node, index), &word, sizeof word);
    return node;
}

/* Tells the compiler that a result is on its operand's graph, so that later checks fall away. */
GW_INLINE gw_node gw_tape_on(gw_graph *graph, gw_node result) {
    result.graph = graph;
    return result;
}

GW_INLINE uint64_t gw_tape_bits(double constant) {
    uint64_t bits;
    __builtin_memcpy(&bits, &constant, sizeof bits);
    return bits;
}

GW_INLINE gw_node gw_tape_leaf(gw_graph *graph, gw_tape_op op, const char *name, double value) {
    const gw_tape *tape = (const gw_tape *)graph;
    if (!graph || name || tape->count >= tape->limit)
        return gw_tape_on(graph, gw_tape_leaf_call(graph, op, name, value));
    return gw_tape_append(graph, op, 0, 0, value);
}

GW_INLINE gw_node gw_tape_unary(gw_node a, gw_tape_op op, double constant) {
    if (__builtin_expect(!gw_tape_takes(a, a), 0))
        return gw_tape_on(a.graph, gw_tape_unary_call(a, op, constant));
    const double x = gw_tape_value(a);
    const double y = op == GW_TAPE_SHIFT ? x + constant : x * (op == GW_TAPE_SCALE ? constant : x);
    return gw_tape_append(a.graph, op, gw_tape_index(a), gw_tape_bits(constant), y);
}

GW_INLINE gw_node gw_tape_binary(gw_node a, gw_node b, gw_tape_op op) {
    if (__builtin_expect(!gw_tape_takes(a, b), 0))
        return gw_tape_on(a.graph, gw_tape_binary_call(a, b, op));
    const double x = gw_tape_value(a), z = gw_tape_value(gw_tape_on(a.graph, b));
    const double y = op == GW_TAPE_ADD   ? x + z
                     : op == GW_TAPE_SUB ? x - z
                     : op == GW_TAPE_MUL ? x * z
                                         : x / z;
    return gw_tape_append(a.graph, op, gw_tape_index(a),
                          (uint64_t)gw_tape_index(b) << GW_TAPE_INDEX_SHIFT, y);
}

GW_INLINE double gw_tape_grad(gw_node node) {
    const gw_tape *tape = (const gw_tape *)node.graph;
    const bool at_hand = tape && gw_tape_index(node) < tape->n_gradients &&
                         gw_tape_holds(tape, GW_TAPE_WORD_OF(node));
    return __builtin_expect(at_hand, 1) ? tape->gradients[gw_tape_index(node)]
                                        : gw_tape_grad_call(node);
}

GW_END_DECLS

#endif
