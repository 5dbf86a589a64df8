/* Names are kept in pages, so that a run of unnamed nodes costs nothing. The nodes of one name form
 * a list, and a hash table holds the newest of each. */
#include "graph/names.h"

#include <string.h>

#include "base/utf8.h"
#include "graph/handles.h"

enum { NAMES_PER_PAGE = 256 };

typedef struct gw_node_name {
    char *text;
    uint32_t older, newer; /* its namesakes, or GW_NONE */
} node_name;

static node_name *name_place(const gw_graph *graph, size_t index) {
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
        graph->name_pages[page] = gw_allocate_zeros(allocator, NAMES_PER_PAGE, sizeof(node_name));
    return graph->name_pages[page] != NULL;
}

static uint32_t newest_named(const gw_graph *graph, const char *text, uint32_t hash) {
    gw_hash_search search = {.table = &graph->newest_by_name, .hash = hash};
    uint32_t index;
    do index = gw_hash_next(&search);
    while (index != GW_NONE && strcmp(name_place(graph, index)->text, text) != 0);
    return index;
}

/* The node has its place and no name, and the table has room. */
static void attach_name(gw_graph *graph, uint32_t index, char *text) {
    const uint32_t hash = gw_hash_string(text, 0);
    uint32_t older = newest_named(graph, text, hash), newer = GW_NONE;
    for (; older != GW_NONE && older > index; older = name_place(graph, older)->older)
        newer = older;
    *name_place(graph, index) = (node_name){text, older, newer};
    if (older != GW_NONE) name_place(graph, older)->newer = index;
    if (newer != GW_NONE) {
        name_place(graph, newer)->older = index;
        return;
    }
    if (older != GW_NONE) gw_hash_remove(&graph->newest_by_name, hash, older);
    gw_hash_add(&graph->newest_by_name, hash, index);
}

static void drop_name(gw_graph *graph, size_t index) {
    node_name *name = name_place(graph, index);
    if (!name || !name->text) return;
    if (name->older != GW_NONE) name_place(graph, name->older)->newer = name->newer;
    if (name->newer != GW_NONE) {
        name_place(graph, name->newer)->older = name->older;
    } else {
        const uint32_t hash = gw_hash_string(name->text, 0);
        gw_hash_remove(&graph->newest_by_name, hash, index);
        if (name->older != GW_NONE) gw_hash_add(&graph->newest_by_name, hash, name->older);
    }
    gw_release(gw_allocator_of(graph), name->text);
    name->text = NULL;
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
    if (name && (!make_name_place(graph, node.index) ||
                 !gw_hash_reserve(&graph->newest_by_name, gw_allocator_of(graph)))) {
        gw_out_of_memory(graph);
        return gw_failed(graph);
    }
    char *copy = name ? gw_copy_name("name", graph, name) : NULL;
    if (name && !copy) return gw_failed(graph);
    drop_name(graph, node.index);
    if (copy) attach_name(graph, node.index, copy);
    graph->named_below = gw_larger(graph->named_below, (size_t)node.index + 1);
    return node;
}

const char *gw_name_of(gw_node node) {
    const node_name *place =
        gw_check_node("name_of", node) ? name_place(node.graph, node.index) : NULL;
    return place ? place->text : NULL;
}

gw_node gw_find(gw_graph *graph, const char *name) {
    const uint32_t index =
        graph && name ? newest_named(graph, name, gw_hash_string(name, 0)) : GW_NONE;
    return index == GW_NONE ? GW_NO_NODE : gw_handle(graph, index);
}

void gw_drop_names(gw_graph *graph, size_t from) {
    while (graph->named_below > from) drop_name(graph, --graph->named_below);
}

void gw_free_names(gw_graph *graph) {
    gw_drop_names(graph, 0);
    for (size_t page = 0; page < graph->n_name_pages; page++)
        gw_release(gw_allocator_of(graph), graph->name_pages[page]);
    gw_release(gw_allocator_of(graph), graph->name_pages);
    gw_hash_free(&graph->newest_by_name, gw_allocator_of(graph));
}
