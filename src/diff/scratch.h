/* Arrays that last until a derivative is built, and are then freed together. */
#ifndef GW_DIFF_SCRATCH_H
#define GW_DIFF_SCRATCH_H

#include <string.h>

#include "base/arena.h"
#include "graph/handles.h"

static inline bool gw_graph_ok(const gw_graph *graph) { return graph->failure.status == GW_OK; }

/* Zeroed, with one more item than asked for. NULL after any failure. */
static inline void *gw_scratch(gw_graph *graph, gw_arena *arena, size_t count, size_t width) {
    if (!gw_graph_ok(graph)) return NULL;
    void *array = gw_arena_take(arena, gw_allocator_of(graph), count + 1, width);
    if (!array) return gw_out_of_memory(graph), NULL;
    return memset(array, 0, (count + 1) * width);
}

#endif
