/* Names are kept in pages, so that a run of unnamed nodes costs nothing. */
#include "graph/names.h"

#include <string.h>

#include "base/utf8.h"
#include "graph/handles.h"

enum { NAMES_PER_PAGE = 256 };

static char **name_place(const gw_graph *graph, size_t index) {
    const size_t page = index / NAMES_PER_PAGE;
    if (page >= graph->n_name_pages || !graph->name_pages[page]) return NULL;
    return &graph->name_pages[page][index % NAMES_PER_PAGE];
}

static bool make_name_place(gw_graph *graph, size_t index) {
    const gw_allocator *allocator = gw_allocator_of(graph);
    const size_t page = index / NAMES_PER_PAGE;
    if (!GW_RESERVE(allocator, graph->name_pages, graph->name_page_capacity, page + 1))
        return false;
    while (graph->n_name_pages <= page) graph->name_pages[graph->n_name_pages++] = NULL;
    if (!graph->name_pages[page])
        graph->name_pages[page] = gw_allocate_zeros(allocator, NAMES_PER_PAGE, sizeof(char *));
    return graph->name_pages[page] != NULL;
}

char *gw_copy_name(const char *caller, gw_graph *graph, const char *name) {
    const size_t valid = gw_utf8_valid_length(name, strlen(name));
    if (name[valid]) {
        gw_fail(graph, GW_ERROR_FORMAT,
                "%s: byte %zu of the name is not UTF-8; save the text as UTF-8", caller, valid + 1);
        return NULL;
    }
    char *copy = gw_copy_string(gw_allocator_of(graph), name);
    if (!copy) gw_out_of_memory(graph);
    return copy;
}

gw_node gw_name(gw_node node, const char *name) {
    gw_graph *graph = node.graph;
    if (!gw_check_node("name", node)) return gw_failed(graph);
    if (node.index >= graph->draft_from) return node;
    if (!make_name_place(graph, node.index)) {
        gw_out_of_memory(graph);
        return gw_failed(graph);
    }
    char *copy = name ? gw_copy_name("name", graph, name) : NULL;
    if (name && !copy) return gw_failed(graph);
    char **place = name_place(graph, node.index);
    gw_release(gw_allocator_of(graph), *place);
    *place = copy;
    graph->named_below = gw_larger(graph->named_below, (size_t)node.index + 1);
    return node;
}

const char *gw_name_of(gw_node node) {
    char **place = gw_check_node("name_of", node) ? name_place(node.graph, node.index) : NULL;
    return place ? *place : NULL;
}

gw_node gw_find(gw_graph *graph, const char *name) {
    for (size_t index = graph && name ? graph->named_below : 0; index-- > 0;) {
        char **place = name_place(graph, index);
        if (place && *place && strcmp(*place, name) == 0) return gw_handle(graph, index);
    }
    return GW_NO_NODE;
}

void gw_drop_names(gw_graph *graph, size_t from) {
    for (; graph->named_below > from; graph->named_below--) {
        char **place = name_place(graph, graph->named_below - 1);
        if (!place) continue;
        gw_release(gw_allocator_of(graph), *place);
        *place = NULL;
    }
}

void gw_free_names(gw_graph *graph) {
    gw_drop_names(graph, 0);
    for (size_t page = 0; page < graph->n_name_pages; page++)
        gw_release(gw_allocator_of(graph), graph->name_pages[page]);
    gw_release(gw_allocator_of(graph), graph->name_pages);
}
