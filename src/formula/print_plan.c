/* Which nodes a formula holds, which of them get a statement, and what they are called. */
#include <string.h>

#include "base/memory.h"
#include "formula/print.h"

/* Deeper parts get a statement: far inside the limits of gw_parse, of TeX and of readers. */
enum { DEEPEST_TERM = 24 };
enum { MOST_NUMBERS_IN_PLACE = 16 };

static const char *printable_name(gw_node node) {
    const char *name = gw_name_of(node);
    return name && *name ? name : NULL;
}

typedef struct {
    uint32_t index;
    size_t next, operands;
} plan_visit;

static plan_visit begin_visit(gw_formula_plan *plan, gw_node node) {
    const size_t operands = gw_inspect(node).operands;
    const bool open =
        plan->options.definitions || gw_same(node, plan->root) || !printable_name(node);
    gw_term *term = &plan->terms[node.index];
    term->node = node;
    term->expanded = open && operands > 0;
    return (plan_visit){node.index, 0, term->expanded ? operands : 0};
}

/* A walk from the root, so that the text does not depend on the order of building. */
static bool order_terms(gw_formula_plan *plan) {
    plan_visit *stack = NULL;
    size_t height = 0, capacity = 0;
    bool ok = GW_RESERVE(&plan->allocator, stack, capacity, 1);
    if (ok) stack[height++] = begin_visit(plan, plan->root);
    while (ok && height > 0) {
        plan_visit *visit = &stack[height - 1];
        if (visit->next == visit->operands) {
            ok = GW_RESERVE(&plan->allocator, plan->order, plan->capacity, plan->count + 1);
            if (ok) plan->order[plan->count++] = stack[--height].index;
            continue;
        }
        const gw_node operand = gw_operand(plan->terms[visit->index].node, visit->next++);
        gw_term *term = &plan->terms[operand.index];
        if (term->uses == 0) {
            ok = GW_RESERVE(&plan->allocator, stack, capacity, height + 1);
            if (ok) stack[height++] = begin_visit(plan, operand);
        }
        if (term->uses < 2) term->uses++;
    }
    gw_release(&plan->allocator, stack);
    return ok;
}

/* A long sum or product nests no deeper for each further term. */
static uint8_t depth_of_term(const gw_formula_plan *plan, gw_node node, const gw_node_info *info) {
    const gw_notation form = gw_notation_of(node, info, plan->options.latex);
    const gw_cohesion cohesion = form.cohesion;
    const bool chain = strncmp(form.pattern, cohesion == GW_HOLDS_AS_SUM ? "$02 " : "$03 ", 4) == 0;
    size_t depth = 1;
    for (size_t k = 0; k < info->operands; k++) {
        const gw_term *operand = &plan->terms[gw_operand(node, k).index];
        const bool goes_on = chain && k == 0 && operand->cohesion == cohesion;
        depth = gw_larger(depth, (size_t)operand->depth + !goes_on);
    }
    plan->terms[node.index].cohesion = (uint8_t)cohesion;
    return (uint8_t)depth;
}

/* Such as t - o, which reads better repeated than named. */
static bool is_short_term(const gw_formula_plan *plan, gw_node node, const gw_node_info *info) {
    if (info->kind != GW_NODE_ELEMENTWISE || info->operands > 2) return false;
    for (size_t k = 0; k < info->operands; k++)
        if (plan->terms[gw_operand(node, k).index].depth > 0) return false;
    return true;
}

static void place_term(gw_formula_plan *plan, gw_term *term) {
    const gw_node_info info = gw_inspect(term->node);
    const bool has_name = printable_name(term->node), root = gw_same(term->node, plan->root);
    if (term->expanded) {
        term->depth = depth_of_term(plan, term->node, &info);
        const bool shared = term->uses > 1 && !is_short_term(plan, term->node, &info);
        term->named = root ? has_name && plan->options.definitions
                           : has_name || shared || term->depth >= DEEPEST_TERM;
        term->statement = term->named;
    } else if (has_name || info.kind == GW_NODE_VARIABLE) {
        term->named = true;
        term->statement = plan->options.values;
    } else if (gw_shape_of(term->node).rank > 0) {
        term->depth = 1;
        term->named = term->statement =
            term->uses > 1 || (!root && gw_size(term->node) > MOST_NUMBERS_IN_PLACE);
    }
    if (term->named) term->depth = 0;
}

typedef struct {
    gw_name_table owners; /* 1 + the index of the newest node of that name */
    gw_name_table counts; /* the last number given to each stem */
    gw_text candidate;
    bool knows_graph;
} name_registry;

/* A new name must not be that of a node outside the formula either. */
static bool learn_graph_names(name_registry *registry, gw_graph *graph) {
    for (size_t i = 0; !registry->knows_graph && i < gw_node_count(graph); i++) {
        const char *name = gw_name_of(gw_node_at(graph, i));
        if (name && !gw_name_table_get(&registry->owners, name) &&
            !gw_name_table_set(&registry->owners, name, SIZE_MAX))
            return false;
    }
    registry->knows_graph = true;
    return true;
}

/* u1, u2 ... for parts, v1, v2 ... for leaves, and w_1, w_2 ... for older nodes named w. */
static const char *invent_name(name_registry *registry, const gw_term *term) {
    if (!learn_graph_names(registry, term->node.graph)) return NULL;
    const char *own = printable_name(term->node), *unnamed = term->expanded ? "u" : "v";
    const char *stem = own ? own : unnamed;
    gw_text *name = &registry->candidate;
    size_t number = gw_name_table_get(&registry->counts, stem);
    do {
        name->length = 0;
        gw_text_printf(name, "%s%s%zu", stem, own ? "_" : "", ++number);
        if (name->failed) return NULL;
    } while (gw_name_table_get(&registry->owners, name->bytes));
    return gw_name_table_set(&registry->counts, stem, number) ? name->bytes : NULL;
}

static bool name_terms(gw_formula_plan *plan, name_registry *registry) {
    for (size_t i = 0; i < plan->count; i++) {
        const gw_term *term = &plan->terms[plan->order[i]];
        const char *name = term->named ? printable_name(term->node) : NULL;
        if (name && gw_name_table_get(&registry->owners, name) <= term->node.index &&
            !gw_name_table_set(&registry->owners, name, (size_t)term->node.index + 1))
            return false;
    }
    for (size_t i = 0; i < plan->count; i++) {
        gw_term *term = &plan->terms[plan->order[i]];
        if (!term->named) continue;
        const char *name = printable_name(term->node);
        if (!name || gw_name_table_get(&registry->owners, name) != (size_t)term->node.index + 1)
            name = invent_name(registry, term);
        if (!name) return false;
        term->name = plan->spellings.length;
        gw_write_formula_name(&plan->spellings, name, plan->options.latex);
        gw_text_append(&plan->spellings, "", 1);
    }
    return !plan->spellings.failed;
}

bool gw_formula_plan_make(gw_formula_plan *plan) {
    const gw_text empty = {.allocator = &plan->allocator};
    plan->spellings = empty;
    plan->terms =
        gw_allocate_zeros(&plan->allocator, (size_t)plan->root.index + 1, sizeof(gw_term));
    if (!plan->terms || !order_terms(plan)) return false;
    for (size_t i = 0; i < plan->count; i++) place_term(plan, &plan->terms[plan->order[i]]);
    name_registry registry = {.owners.keys = empty, .counts.keys = empty, .candidate = empty};
    const bool ok = name_terms(plan, &registry);
    gw_name_table_free(&registry.owners);
    gw_name_table_free(&registry.counts);
    gw_text_free(&registry.candidate);
    return ok;
}

void gw_formula_plan_free(gw_formula_plan *plan) {
    gw_release(&plan->allocator, plan->terms);
    gw_release(&plan->allocator, plan->order);
    gw_text_free(&plan->spellings);
}
