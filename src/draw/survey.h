/* What a drawing learns of a graph before it chooses what to show. Nodes are known by their
 * place in the walk from the root. */
#ifndef GW_DRAW_SURVEY_H
#define GW_DRAW_SURVEY_H

#include <gradweave/draw.h>
#include <gradweave/inspect.h>

#include "base/arena.h"
#include "base/hash.h"
#include "graph/walk.h"

enum { GW_DEFAULT_BOXES = 120 };

/* Scopes that lie deeper are always collapsed. */
enum { GW_DEEPEST_CLUSTER = 12 };

/* How the last backward pass relates to a node. */
typedef enum { GW_UNRELATED, GW_CUT_OFF, GW_REACHED } gw_reach;

typedef struct {
    uint32_t operands;
    uint32_t scope; /* among the survey's */
    uint32_t unit;  /* the last place of the box that holds it */
    uint32_t head;  /* the last place of its statement, if the survey is by statement */
    bool left_out;  /* that box is neither a statement nor a scope */
} gw_survey_place;

/* All the graph's scopes of one name under one parent. Scope 0 is the graph, and parents come
 * before their children. */
typedef struct {
    size_t source; /* one of the graph's, for the name */
    uint32_t parent, depth;
    uint32_t items;        /* the nodes and scopes directly in it */
    uint32_t nodes;        /* at any depth */
    uint32_t last;         /* the place of the last of them */
    uint32_t closed_by;    /* the outermost collapsed scope around it, itself included; or 0 */
    uint32_t inner_layers; /* at any depth */
    bool has_variables;
    bool open, kept_closed, has_children;
} gw_cluster;

typedef struct {
    uint32_t place; /* or GW_NONE */
    bool infinite;  /* rather than NaN */
} gw_fault_mark;

typedef struct {
    gw_graph *graph;
    gw_allocator allocator;
    gw_arena arrays;
    gw_draw_options options; /* with the defaults filled in */

    gw_walk walk;
    gw_survey_place *places;
    bool by_statement, by_layer;

    gw_cluster *scopes;
    size_t scope_count;

    uint32_t output;      /* the node index of the backward pass's output */
    unsigned char *reach; /* by node index; NULL when no gradients are shown */
    gw_fault_mark value_fault, grad_fault;
} gw_survey;

/* The stages, in order. Each returns false when out of memory. The survey must not move. */
bool gw_survey_walk(gw_survey *survey, gw_node root, const gw_draw_options *options);
bool gw_survey_scopes(gw_survey *survey);
bool gw_survey_reach(gw_survey *survey);
void gw_survey_faults(gw_survey *survey);
bool gw_survey_statements(gw_survey *survey);
bool gw_survey_collapse(gw_survey *survey);
void gw_survey_free(gw_survey *survey);

/* An array that lasts as long as the survey, or NULL. */
void *gw_survey_zeros(gw_survey *survey, size_t count, size_t width);

static inline gw_node gw_survey_node(const gw_survey *survey, size_t place) {
    return gw_walk_node(&survey->walk, place);
}

const char *gw_survey_scope_name(const gw_survey *survey, size_t scope);

/* Whether the drawing gives the node a gradient, and whether any gets to its operand k. */
bool gw_survey_has_grad(const gw_survey *survey, size_t place);
bool gw_survey_passes(const gw_survey *survey, size_t place, size_t k);

#endif
