/* The boxes and links that a graph view shows. */
#ifndef GW_DRAW_SCENE_H
#define GW_DRAW_SCENE_H

#include <gradweave/diff.h>

#include "draw/survey.h"

typedef enum {
    GW_BOX_VARIABLE,
    GW_BOX_INPUT,
    GW_BOX_CONSTANT,
    GW_BOX_OP,
    GW_BOX_SCOPE, /* collapsed */
    GW_BOX_LEFT_OUT
} gw_box_kind;

enum { GW_TALLIED_OPS = 24 };

typedef struct {
    const char *op;
    size_t count;
} gw_op_tally;

/* What a box of many nodes says of them. */
typedef struct {
    size_t nodes;
    gw_op_tally ops[GW_TALLIED_OPS]; /* most frequent first */
    size_t parameters;               /* the elements of its variables */
    bool has_grad;
    double parameter_grad; /* the norm of their gradient */
} gw_box_summary;

typedef struct {
    gw_box_kind kind;
    uint32_t place;          /* of its last node */
    uint32_t cluster;        /* the open scope that it lies in */
    uint32_t scope;          /* the collapsed scope that it is */
    uint32_t number;         /* of a node without a name: v₁, v₂ ... */
    uint32_t first_user;     /* the earliest box that it feeds, or GW_NONE */
    uint32_t links;          /* that lead to it */
    bool fed;                /* by any box, or from within */
    bool many_results;       /* other boxes use more of it than its last node */
    gw_box_summary *summary; /* of a scope, or of what is left out */
    const char *formula;     /* of a statement; NULL in a view of ops */
    uint32_t first_place;    /* none of its nodes comes earlier */
} gw_box;

typedef enum {
    GW_LINK_PLAIN, /* no gradient applies */
    GW_LINK_FLOWING,
    GW_LINK_BLOCKING, /* the gradient stops here */
    GW_LINK_CUT_OFF   /* it stopped further on */
} gw_link_kind;

/* One edge, or a bundle of all those between two boxes. */
typedef struct {
    gw_link_kind kind;
    uint32_t from, to;       /* boxes */
    uint32_t place, operand; /* of its first edge */
    size_t edges;
    uint32_t length;  /* the least number of columns that it spans */
    bool by_norm;     /* its tail is a tensor */
    const char *rule; /* what flows back as a formula of δ, or NULL */
    gw_edge edge;     /* of a single one that is not plain */
} gw_scene_link;

typedef struct {
    gw_survey survey;
    gw_box *boxes; /* in the order of their last nodes */
    size_t box_count;
    uint32_t *box_of; /* by place */
    gw_scene_link *links;
    size_t link_count;
    double strongest_flow;
    size_t columns_crossed; /* by all links: about the size of dot's job */
    bool thinned;           /* it has fewer boxes than the budget allows, for their many edges */
} gw_scene;

/* False when out of memory; other errors are left on the graph. Free the scene either way. */
bool gw_scene_build(gw_scene *scene, gw_node root, const gw_draw_options *options);
void gw_scene_free(gw_scene *scene);

/* scene_formulas.c: the formulas of statements, and the rules of links. */
bool gw_scene_formulas(gw_scene *scene);
const char *gw_scene_delta(const gw_scene *scene); /* what the rules call the gradient */

/* How far the two passes have come. Boxes are computed in order, and send gradients in reverse. */
typedef struct {
    size_t computed; /* the boxes before this one have values, as do all that nothing feeds */
    size_t sent;     /* the boxes from this one on have sent theirs */
    bool backward;
    bool stepping; /* a frame of the step view, rather than the whole story */
} gw_moment;

/* Many long edges would take dot minutes to straighten and to curve. */
static inline bool gw_is_tangled(const gw_scene *scene) { return scene->columns_crossed > 1000; }

static inline bool gw_is_group(const gw_box *box) { return box->kind >= GW_BOX_SCOPE; }

static inline bool gw_is_statement(const gw_scene *scene, const gw_box *box) {
    return scene->survey.by_statement && box->kind == GW_BOX_OP;
}

static inline uint32_t gw_link_tail(const gw_scene *scene, const gw_scene_link *link) {
    return gw_walk_operand(&scene->survey.walk, link->place, link->operand);
}

/* The box that acts at this moment, or the number of boxes. */
static inline size_t gw_moment_focus(const gw_scene *scene, gw_moment moment) {
    if (!moment.stepping) return scene->box_count;
    return moment.backward ? moment.sent : moment.computed ? moment.computed - 1 : scene->box_count;
}

#endif
