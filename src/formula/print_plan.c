/* Which nodes a formula holds, which of them get a statement, and what they are called. */
#include <string.h>

#include "base/hash.h"
#include "formula/print.h"

/* Deeper parts get a statement: far inside the limits of gw_parse, of TeX and of readers. */
enum { DEEPEST_TERM = 24 };
enum { MOST_NUMBERS_IN_PLACE = 16 };

static const char *printable_name(gw_node node) {
    const char *name = gw_name_of(node);
    return name && *name ? name : NULL;
}

static bool has_printable_name(gw_node node) { return printable_name(node) != NULL; }

static void count_uses(gw_formula_plan *plan) {
    for (size_t place = 0; place < plan->walk.count; place++) {
        const gw_node node = gw_walk_node(&plan->walk, place);
        const bool open =
            plan->options.definitions || gw_same(node, plan->root) || !printable_name(node);
        const size_t operands = open ? gw_inspect(node).operands : 0;
        plan->terms[place] = (gw_term){.node = node, .expanded = operands > 0};
        for (size_t k = 0; k < operands; k++) {
            gw_term *operand = gw_term_of(plan, gw_operand(node, k));
            if (operand->uses < 2) operand->uses++;
        }
    }
}

/* A long sum or product nests no deeper for each further term. */
static uint8_t depth_of_term(const gw_formula_plan *plan, gw_node node, const gw_node_info *info) {
    const gw_notation form = gw_notation_of(node, info, plan->options);
    const gw_cohesion cohesion = form.cohesion;
    const bool chain = strncmp(form.pattern, "$04$j", 5) == 0 ||
                       strncmp(form.pattern, cohesion == GW_HOLDS_AS_SUM ? "$02 " : "$03 ", 4) == 0;
    size_t depth = 1, weight = 1;
    for (size_t k = 0; k < info->operands; k++) {
        const gw_term *operand = gw_term_of(plan, gw_operand(node, k));
        const bool goes_on = chain && k == 0 && operand->cohesion == cohesion;
        depth = gw_larger(depth, (size_t)operand->depth + !goes_on);
        gw_term_of(plan, node)->has_tensor_name |= operand->has_tensor_name;
        weight += operand->expanded && !operand->named ? operand->weight : 1;
    }
    gw_term_of(plan, node)->weight = (uint8_t)gw_smaller(weight, UINT8_MAX);
    gw_term_of(plan, node)->cohesion = (uint8_t)cohesion;
    return (uint8_t)depth;
}

/* Such as t - o, which reads better repeated than named. */
static bool is_short_term(const gw_formula_plan *plan, gw_node node, const gw_node_info *info) {
    /* A book's tr(X) and X⁻ᵀ look inside these two. */
    if (plan->options.pretty && (gw_term_of(plan, node)->weight <= plan->repeats ||
                                 info->id == GW_OP_DIAG || info->id == GW_OP_INV))
        return gw_term_of(plan, node)->weight < UINT8_MAX;
    if (info->kind != GW_NODE_ELEMENTWISE || info->operands > 2) return false;
    for (size_t k = 0; k < info->operands; k++)
        if (gw_term_of(plan, gw_operand(node, k))->depth > 0) return false;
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
    term->has_tensor_name =
        gw_shape_of(term->node).rank && (term->has_tensor_name || term->named || !term->expanded);
}

/* The terms of one name, or those that get names from one stem. */
typedef struct {
    const char *stem;
    uint32_t owner; /* the index of the newest node of that name, which keeps it */
    size_t number;  /* the last that was given */
} name_family;

typedef struct {
    name_family *families; /* with room for one for each term */
    gw_hash_table by_stem;
    gw_text candidate;
} name_registry;

/* NULL when out of memory. */
static name_family *family_of(const gw_formula_plan *plan, name_registry *registry,
                              const gw_term *term) {
    const char *own = printable_name(term->node), *stem = own ? own : term->expanded ? "u" : "v";
    gw_hash_search search = {.table = &registry->by_stem, .hash = gw_hash_string(stem, 0)};
    for (uint32_t id; (id = gw_hash_next(&search)) != GW_NONE;)
        if (strcmp(registry->families[id].stem, stem) == 0) return &registry->families[id];
    if (!gw_hash_reserve(&registry->by_stem, &plan->allocator)) return NULL;
    name_family *family = &registry->families[registry->by_stem.count];
    *family = (name_family){.stem = stem};
    gw_hash_add(&registry->by_stem, search.hash, registry->by_stem.count);
    return family;
}

/* u1, u2 ... for parts, v1, v2 ... for leaves, and w_1, w_2 ... for older nodes named w. No node
 * of the graph may have the new name. NULL when out of memory. */
static const char *name_of_term(const gw_term *term, name_family *family, gw_text *name) {
    const char *own = printable_name(term->node);
    if (own && family->owner == term->node.index) return own;
    do {
        name->length = 0;
        gw_text_printf(name, "%s%s%zu", family->stem, own ? "_" : "", ++family->number);
        if (name->failed) return NULL;
    } while (gw_find(term->node.graph, name->bytes).graph);
    return name->bytes;
}

static bool name_terms(gw_formula_plan *plan, name_registry *registry) {
    gw_term *const end = plan->terms + plan->walk.count;
    for (const gw_term *term = plan->terms; term < end; term++) {
        if (!term->named || !printable_name(term->node)) continue;
        name_family *family = family_of(plan, registry, term);
        if (!family) return false;
        if (family->owner < term->node.index) family->owner = term->node.index;
    }
    for (gw_term *term = plan->terms; term < end; term++) {
        if (!term->named) continue;
        name_family *family = family_of(plan, registry, term);
        const char *name = family ? name_of_term(term, family, &registry->candidate) : NULL;
        if (!name) return false;
        term->name = plan->spellings.length;
        gw_write_formula_name(&plan->spellings, name, plan->options.latex);
        gw_text_append(&plan->spellings, "", 1);
    }
    return !plan->spellings.failed;
}

bool gw_formula_plan_make(gw_formula_plan *plan) {
    const gw_allocator *allocator = plan->spellings.allocator = &plan->allocator;
    if (!gw_walk_from(&plan->walk, plan->root,
                      plan->options.definitions ? NULL : has_printable_name))
        return false;
    plan->terms = gw_allocate(allocator, plan->walk.count, sizeof *plan->terms);
    if (!plan->terms) return false;
    count_uses(plan);
    for (size_t place = 0; place < plan->walk.count; place++) place_term(plan, &plan->terms[place]);
    name_registry registry = {.families =
                                  gw_allocate(allocator, plan->walk.count, sizeof(name_family)),
                              .candidate.allocator = allocator};
    const bool ok = registry.families && name_terms(plan, &registry);
    gw_release(allocator, registry.families);
    gw_hash_free(&registry.by_stem, allocator);
    gw_text_free(&registry.candidate);
    return ok;
}

void gw_formula_plan_free(gw_formula_plan *plan) {
    gw_release(&plan->allocator, plan->terms);
    gw_walk_free(&plan->walk);
    gw_text_free(&plan->spellings);
}
