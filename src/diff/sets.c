#include "diff/sets.h"

enum { SHALLOW_UNION = 8 };

static bool reserve_sets(gw_sets *sets, size_t more) {
    if (more >= UINT32_MAX - sets->count || sets->members.count >= UINT32_MAX - sets->n_columns)
        return gw_fail(sets->graph, GW_ERROR_LIMIT, "the sparse pattern is too large"), false;
    return GW_RESERVE(gw_allocator_of(sets->graph), sets->items, sets->capacity,
                      sets->count + more) ||
           gw_out_of_memory(sets->graph);
}

bool gw_sets_begin(gw_sets *sets, gw_graph *graph, size_t n_columns) {
    *sets = (gw_sets){.graph = graph, .n_columns = n_columns};
    if (!reserve_sets(sets, n_columns + 1)) return false;
    while (sets->count <= n_columns) sets->items[sets->count++] = (struct gw_set_item){.least = 1};
    return true;
}

void gw_sets_end(gw_sets *sets) {
    void *const blocks[] = {sets->items, sets->members.nodes, sets->stack.nodes, sets->found.nodes};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++)
        gw_release(gw_allocator_of(sets->graph), blocks[i]);
}

static inline void push_number(gw_graph *graph, gw_node_list *list, uint32_t number) {
    if (GW_RESERVE(gw_allocator_of(graph), list->nodes, list->capacity, list->count + 1))
        list->nodes[list->count++] = number;
    else
        gw_out_of_memory(graph);
}

static inline void visit_set(gw_sets *sets, gw_set_id set) {
    if (set == 0 || sets->items[set].seen == sets->walks) return;
    sets->items[set].seen = sets->walks;
    const bool is_column = set <= sets->n_columns;
    push_number(sets->graph, is_column ? &sets->found : &sets->stack, set - is_column);
}

void gw_list_set(gw_sets *sets, gw_set_id set) {
    sets->found.count = 0, sets->walks++;
    for (visit_set(sets, set); sets->stack.count > 0;) {
        const struct gw_set_item item = sets->items[sets->stack.nodes[--sets->stack.count]];
        if (item.depth > 0) visit_set(sets, item.a), visit_set(sets, item.b);
        for (size_t i = 0; item.depth == 0 && i < item.b; i++)
            visit_set(sets, sets->members.nodes[item.a + i] + 1);
    }
}

static void write_out_set(gw_sets *sets, gw_set_id set) {
    gw_list_set(sets, set);
    const uint32_t begin = (uint32_t)sets->members.count, count = (uint32_t)sets->found.count;
    for (size_t i = 0; i < count; i++)
        push_number(sets->graph, &sets->members, sets->found.nodes[i]);
    if (gw_graph_ok(sets->graph))
        sets->items[set] = (struct gw_set_item){begin, count, .least = count};
}

static inline bool is_union_with(const struct gw_set_item *item, gw_set_id part) {
    return item->depth > 0 && (item->a == part || item->b == part);
}

gw_set_id gw_unite(gw_sets *sets, gw_set_id a, gw_set_id b) {
    if (a == b || a == 0 || b == 0) return a | b;
    const struct gw_set_item *first = &sets->items[a], *second = &sets->items[b],
                             *newest = &sets->items[sets->count - 1];
    if (is_union_with(first, b)) return a;
    if (is_union_with(second, a)) return b;
    /* The elements of a tensor often join the same two sets, one after another. */
    if (is_union_with(newest, a) && is_union_with(newest, b)) return (gw_set_id)sets->count - 1;
    const struct gw_set_item both = {a, b, (uint32_t)gw_larger(first->depth, second->depth) + 1,
                                     .least = (uint32_t)gw_larger(first->least, second->least)};
    if (!gw_graph_ok(sets->graph) || !reserve_sets(sets, 1)) return 0;
    const gw_set_id set = (gw_set_id)sets->count++;
    sets->items[set] = both;
    if (both.depth > both.least + SHALLOW_UNION) write_out_set(sets, set);
    return set;
}
