/* A scope is a range of nodes, so belonging to one costs a node nothing. */
#include "graph/handles.h"
#include "graph/names.h"

enum { MAX_SCOPE_DEPTH = 64 };

gw_status gw_scope_begin(gw_graph *graph, const char *name) {
    if (!graph) return GW_ERROR_HANDLE;
    if (graph->draft_from != SIZE_MAX) return GW_OK;
    const size_t parent = graph->open_scope,
                 depth = parent ? graph->scopes[parent - 1].depth + 1 : 1;
    char *copy = NULL;
    if (!name)
        gw_fail(graph, GW_ERROR_ARGUMENT, "scope_begin: the name is NULL");
    else if (depth > MAX_SCOPE_DEPTH)
        gw_fail(graph, GW_ERROR_LIMIT,
                "scope_begin: scopes nest at most %d deep; is a gw_scope_end missing?",
                MAX_SCOPE_DEPTH);
    else if (GW_RESERVE(gw_allocator_of(graph), graph->scopes, graph->scope_capacity,
                        graph->n_scopes + 1) ||
             gw_out_of_memory(graph))
        copy = gw_copy_name("scope_begin", graph, name);
    if (!copy) return gw_failed_status(graph);
    graph->scopes[graph->n_scopes++] = (gw_scope){copy, parent, depth, graph->tape.count, SIZE_MAX};
    graph->open_scope = graph->n_scopes;
    return GW_OK;
}

gw_status gw_scope_end(gw_graph *graph) {
    if (graph && graph->draft_from != SIZE_MAX) return GW_OK;
    if (!graph || graph->open_scope == 0)
        return gw_failed_status(
            gw_fail(graph, GW_ERROR_STATE, "scope_end: no scope is open").graph);
    gw_scope *scope = &graph->scopes[graph->open_scope - 1];
    scope->end = graph->tape.count;
    graph->open_scope = scope->parent;
    return GW_OK;
}

void gw_drop_scopes(gw_graph *graph, size_t n_scopes, size_t n_nodes) {
    while (graph->n_scopes > n_scopes ||
           (graph->n_scopes && graph->scopes[graph->n_scopes - 1].begin > n_nodes)) {
        const gw_scope *last = &graph->scopes[graph->n_scopes - 1];
        if (graph->open_scope == graph->n_scopes) graph->open_scope = last->parent;
        gw_release(gw_allocator_of(graph), last->name);
        graph->n_scopes--;
    }
    for (size_t id = graph->n_scopes; id; id = graph->scopes[id - 1].parent) {
        gw_scope *scope = &graph->scopes[id - 1];
        if (scope->end != SIZE_MAX) scope->end = gw_smaller(scope->end, n_nodes);
    }
}

size_t gw_scope_of(gw_node node) {
    if (!gw_check_node("scope_of", node)) return 0;
    const gw_scope *scopes = node.graph->scopes;
    size_t id = 0; /* the last that began at or before the node */
    for (size_t high = node.graph->n_scopes; id < high;) {
        const size_t middle = (id + high) / 2;
        if (scopes[middle].begin <= node.index)
            id = middle + 1;
        else
            high = middle;
    }
    while (id && scopes[id - 1].end <= node.index) id = scopes[id - 1].parent;
    return id;
}

size_t gw_open_scope(const gw_graph *graph) { return graph ? graph->open_scope : 0; }

gw_scope_info gw_scope_at(const gw_graph *graph, size_t scope) {
    if (!graph || scope == 0 || scope > graph->n_scopes) return (gw_scope_info){0};
    return (gw_scope_info){graph->scopes[scope - 1].name, graph->scopes[scope - 1].parent};
}
