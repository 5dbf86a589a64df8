/* Fits a graph into its budget of boxes. Scopes open from the outside in while they fit. If what
 * remains is still too much, landmarks and the nodes nearest the root are kept, and each landmark
 * gets one box for all that is left out on the way to it. */
#include <string.h>

#include "base/memory.h"
#include "draw/survey.h"

enum { FAULT_OPERANDS_SHOWN = 3, LANDMARK_SAMPLES = 3 };

static void keep_chosen_scopes_closed(gw_survey *survey) {
    for (const char *const *name = survey->options.collapse; name && *name; name++) {
        bool found = false;
        for (size_t i = 1; i < survey->scope_count; i++)
            if (strcmp(gw_survey_scope_name(survey, i), *name) == 0)
                survey->scopes[i].kept_closed = found = true;
        if (!found)
            gw_fail(survey->graph, GW_ERROR_ARGUMENT,
                    "cannot collapse \"%s\": no node of the drawing is in a scope of that name",
                    *name);
    }
}

static bool may_open(const gw_survey *survey, const gw_cluster *scope) {
    return !scope->open && !scope->kept_closed && survey->scopes[scope->parent].open;
}

/* Opens the scopes around a place that hold at least `least` nodes. */
static void open_scopes_around(gw_survey *survey, uint32_t place, size_t least) {
    if (place == GW_NONE) return;
    uint32_t path[GW_DEEPEST_CLUSTER + 1] = {0};
    for (uint32_t at = survey->places[place].scope; at != 0; at = survey->scopes[at].parent)
        if (survey->scopes[at].depth <= GW_DEEPEST_CLUSTER) path[survey->scopes[at].depth] = at;
    for (size_t depth = 1; depth <= GW_DEEPEST_CLUSTER; depth++) {
        gw_cluster *scope = &survey->scopes[path[depth]];
        if (may_open(survey, scope) && scope->nodes >= least) scope->open = true;
    }
}

static size_t count_boxes(const gw_survey *survey) {
    size_t boxes = 1;
    for (size_t i = 0; i < survey->scope_count; i++)
        if (survey->scopes[i].open) boxes += survey->scopes[i].items - 1;
    return boxes;
}

static bool is_next_to_open(const gw_survey *survey, const gw_cluster *scope, size_t depth,
                            bool crowded) {
    return scope->depth == depth && may_open(survey, scope) && (scope->has_children || !crowded);
}

/* Like scopes should look alike, so all of one depth open together. Where they do not fit, only
 * those far smaller than the rest do. Returns the room that is left. */
static size_t open_scopes_at(gw_survey *survey, size_t depth, size_t room, bool crowded) {
    size_t count = 0, cost = 0;
    for (size_t i = 1; i < survey->scope_count; i++)
        if (is_next_to_open(survey, &survey->scopes[i], depth, crowded)) {
            count++;
            cost += survey->scopes[i].items - 1;
        }
    const size_t dearest = cost <= room ? cost : cost / count / 4;
    for (size_t i = 1; i < survey->scope_count; i++) {
        gw_cluster *scope = &survey->scopes[i];
        if (!is_next_to_open(survey, scope, depth, crowded)) continue;
        scope->open = scope->items - 1 <= gw_smaller(room, dearest);
        if (scope->open) room -= scope->items - 1;
    }
    return room;
}

static void open_scopes(gw_survey *survey) {
    const size_t budget = survey->options.max_nodes;
    survey->scopes[0].open = true;
    for (size_t i = 1; i < survey->scope_count; i++)
        survey->scopes[i].open =
            may_open(survey, &survey->scopes[i]) && survey->scopes[i].depth <= GW_DEEPEST_CLUSTER;
    if (count_boxes(survey) <= budget) return;

    for (size_t i = 1; i < survey->scope_count; i++) survey->scopes[i].open = false;
    /* A fault must show, and so must more than one box for nearly the whole graph. */
    open_scopes_around(survey, survey->value_fault.place, 0);
    open_scopes_around(survey, survey->grad_fault.place, 0);
    open_scopes_around(survey, (uint32_t)survey->walk.count - 1,
                       survey->walk.count - survey->walk.count / 4);

    /* An overview reads better with room to spare. Even in a crowd, where nodes will be left out,
     * a few scopes within scopes are worth showing. */
    const size_t boxes = count_boxes(survey);
    const bool crowded = boxes > budget;
    size_t room = crowded ? budget / 8 : (budget - boxes) / 4;
    for (size_t depth = 1; depth <= GW_DEEPEST_CLUSTER; depth++)
        room = open_scopes_at(survey, depth, room, crowded);
}

static void join_closed_scopes(gw_survey *survey) {
    for (uint32_t i = 1; i < survey->scope_count; i++) {
        gw_cluster *scope = &survey->scopes[i];
        const gw_cluster *parent = &survey->scopes[scope->parent];
        scope->closed_by = scope->open ? 0 : parent->open ? i : parent->closed_by;
    }
    for (uint32_t place = 0; place < survey->walk.count; place++) {
        gw_survey_place *at = &survey->places[place];
        const uint32_t closed_by = survey->scopes[at->scope].closed_by;
        at->unit = survey->by_statement ? at->head : place;
        if (closed_by) at->unit = survey->scopes[closed_by].last;
    }
}

typedef enum { UNIT_HIDDEN, UNIT_NEAR_ROOT, UNIT_LANDMARK } unit_role;

typedef struct {
    uint32_t waiting;  /* its uses that the search from the root has not come through */
    uint32_t distance; /* in boxes from the root */
    uint32_t landmark; /* the earliest that it leads to */
    uint32_t stand_in; /* of a landmark: the unit for what is left out before it */
    unit_role role;    /* of a unit */
} elision_note;

typedef struct {
    gw_survey *survey;
    elision_note *notes; /* by place */
    uint32_t *queue, *kept_at_distance;
    size_t room;
} elision;

static elision_note *unit_note(const elision *plan, size_t place) {
    return &plan->notes[plan->survey->places[place].unit];
}

static bool is_in_closed_scope(const gw_survey *survey, size_t place) {
    return survey->scopes[survey->places[place].scope].closed_by != 0;
}

static void keep_landmark(elision *plan, size_t place) {
    const bool leaf =
        plan->survey->places[place].operands == 0 && !is_in_closed_scope(plan->survey, place);
    const size_t cost = leaf ? 1 : 2;
    if (unit_note(plan, place)->role != UNIT_HIDDEN || plan->room < cost) return;
    unit_note(plan, place)->role = UNIT_LANDMARK;
    plan->room -= cost;
}

static void keep_fault(elision *plan, uint32_t place) {
    if (place == GW_NONE) return;
    keep_landmark(plan, place);
    for (size_t k = 0; k < gw_smaller(plan->survey->places[place].operands, FAULT_OPERANDS_SHOWN);
         k++)
        keep_landmark(plan, gw_walk_operand(&plan->survey->walk, place, k));
}

typedef enum {
    LANDMARK_SCOPE,
    LANDMARK_NAMED_LEAF,
    LANDMARK_NAMED_OP,
    LANDMARK_VARIABLE,
    LANDMARK_NONE
} landmark_kind;

static landmark_kind landmark_kind_at(const elision *plan, size_t place) {
    const gw_survey_place *at = &plan->survey->places[place];
    if (at->unit != place || plan->notes[place].role != UNIT_HIDDEN) return LANDMARK_NONE;
    if (is_in_closed_scope(plan->survey, place)) return LANDMARK_SCOPE;
    const gw_node node = gw_survey_node(plan->survey, place);
    if (gw_name_of(node)) return at->operands ? LANDMARK_NAMED_OP : LANDMARK_NAMED_LEAF;
    return !at->operands && gw_inspect(node).kind == GW_NODE_VARIABLE ? LANDMARK_VARIABLE
                                                                      : LANDMARK_NONE;
}

/* Keeps all of a kind if they are few, and else an even sample. */
static void keep_landmarks(elision *plan) {
    size_t totals[LANDMARK_NONE + 1] = {0};
    for (size_t place = 0; place < plan->survey->walk.count; place++) {
        plan->queue[place] = landmark_kind_at(plan, place);
        totals[plan->queue[place]]++;
    }
    for (landmark_kind kind = LANDMARK_SCOPE; kind < LANDMARK_NONE; kind++) {
        const size_t few = plan->survey->options.max_nodes / (kind == LANDMARK_SCOPE ? 5 : 12);
        const size_t stride =
            totals[kind] <= few ? 1 : gw_divide_up(totals[kind], LANDMARK_SAMPLES);
        for (size_t place = 0, seen = 0; place < plan->survey->walk.count; place++)
            if (plan->queue[place] == kind && seen++ % stride == 0) keep_landmark(plan, place);
    }
}

/* The limits of length and breadth keep a chain or a fan from making a ribbon of the picture. */
static bool keep_near_root(elision *plan, uint32_t place) {
    elision_note *unit = unit_note(plan, place);
    if (unit->role != UNIT_HIDDEN) return true;
    const size_t budget = plan->survey->options.max_nodes, distance = plan->notes[place].distance;
    if (plan->room == 0 || distance > 2 + budget / 40 ||
        plan->kept_at_distance[distance] >= 2 + budget / 30)
        return false;
    plan->kept_at_distance[distance]++;
    plan->room--;
    unit->role = UNIT_NEAR_ROOT;
    return true;
}

/* A node is kept only after all its users, so that no edge runs back into what is left out. */
static void search_from_root(elision *plan) {
    const gw_survey *survey = plan->survey;
    for (size_t place = 0; place < survey->walk.count; place++)
        for (size_t k = 0; k < survey->places[place].operands; k++)
            plan->notes[gw_walk_operand(&survey->walk, place, k)].waiting++;
    size_t queued = 0;
    plan->queue[queued++] = (uint32_t)survey->walk.count - 1;
    for (size_t next = 0; next < queued; next++) {
        const uint32_t place = plan->queue[next];
        if (!keep_near_root(plan, place)) continue;
        for (size_t k = 0; k < survey->places[place].operands; k++) {
            const uint32_t operand = gw_walk_operand(&survey->walk, place, k);
            elision_note *note = &plan->notes[operand];
            const bool apart = survey->places[operand].unit != survey->places[place].unit;
            note->distance =
                (uint32_t)gw_larger(note->distance, plan->notes[place].distance + apart);
            if (--note->waiting == 0) plan->queue[queued++] = operand;
        }
    }
}

static void gather_left_out(elision *plan) {
    gw_survey *survey = plan->survey;
    for (size_t place = 0; place < survey->walk.count; place++)
        plan->notes[place].landmark = (uint32_t)survey->walk.count - 1;
    for (uint32_t place = (uint32_t)survey->walk.count; place-- > 0;) {
        gw_survey_place *at = &survey->places[place];
        const unit_role role = unit_note(plan, place)->role;
        const uint32_t landmark = role == UNIT_LANDMARK ? at->unit : plan->notes[place].landmark;
        for (size_t k = 0; k < at->operands; k++) {
            elision_note *operand = &plan->notes[gw_walk_operand(&survey->walk, place, k)];
            if (landmark < operand->landmark) operand->landmark = landmark;
        }
        if (role != UNIT_HIDDEN) continue;
        /* A box for one node is that node. Place 0 comes last, so it can mean "none yet". */
        uint32_t *stand_in = &plan->notes[landmark].stand_in;
        if (*stand_in == 0) *stand_in = place;
        at->unit = *stand_in;
        if (at->unit != place || is_in_closed_scope(survey, place))
            at->left_out = survey->places[at->unit].left_out = true;
    }
}

static bool leave_out_nodes(gw_survey *survey) {
    const size_t count = survey->walk.count;
    elision plan = {.survey = survey, .room = gw_larger(survey->options.max_nodes, 2)};
    plan.notes = gw_survey_zeros(survey, count, sizeof *plan.notes);
    plan.queue = gw_survey_zeros(survey, count, sizeof *plan.queue);
    plan.kept_at_distance = gw_survey_zeros(survey, count, sizeof *plan.kept_at_distance);
    if (!plan.notes || !plan.queue || !plan.kept_at_distance) return false;
    keep_landmark(&plan, count - 1);
    keep_fault(&plan, survey->value_fault.place);
    keep_fault(&plan, survey->grad_fault.place);
    keep_landmarks(&plan);
    search_from_root(&plan);
    gather_left_out(&plan);
    return true;
}

bool gw_survey_collapse(gw_survey *survey) {
    keep_chosen_scopes_closed(survey);
    open_scopes(survey);
    const bool fits = count_boxes(survey) <= survey->options.max_nodes;
    survey->by_statement &= fits;
    join_closed_scopes(survey);
    return fits || leave_out_nodes(survey);
}
