#include "graph/walk.h"

#include "graph/handles.h"

typedef struct {
    uint32_t index, operands, walked;
} walk_frame;

bool gw_walk_from(gw_walk *walk, gw_node root, bool (*stops)(gw_node)) {
    gw_graph *graph = root.graph;
    const gw_allocator *allocator = gw_allocator_of(graph);
    const size_t most = (size_t)root.index + 1;
    *walk = (gw_walk){.graph = graph};
    walk->order = gw_allocate(allocator, most, sizeof *walk->order);
    walk->place_of = gw_allocate_indices(allocator, most);
    walk_frame *stack = gw_allocate(allocator, most, sizeof *stack);
    size_t depth = 0;
    if (walk->order && walk->place_of && stack)
        stack[depth++] =
            (walk_frame){root.index, (uint32_t)gw_operand_count_at(graph, root.index), 0};
    while (depth > 0) {
        walk_frame *top = &stack[depth - 1];
        if (top->walked == top->operands) {
            walk->place_of[top->index] = (uint32_t)walk->count;
            walk->order[walk->count++] = stack[--depth].index;
            continue;
        }
        const uint32_t next = gw_operand_at(graph, top->index, top->walked++);
        if (walk->place_of[next] != GW_NONE) continue;
        const bool stop = stops && stops(gw_handle(graph, next));
        stack[depth++] =
            (walk_frame){next, stop ? 0 : (uint32_t)gw_operand_count_at(graph, next), 0};
    }
    gw_release(allocator, stack);
    return walk->count > 0;
}

void gw_walk_free(gw_walk *walk) {
    if (!walk->graph) return;
    gw_release(gw_allocator_of(walk->graph), walk->order);
    gw_release(gw_allocator_of(walk->graph), walk->place_of);
}
