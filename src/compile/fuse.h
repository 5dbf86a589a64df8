/* Groups of values that become one step: maps of one shape with the reductions of their results,
 * a product and the maps after it, or one other call. A group runs after every group that it reads.
 * Views are in no group. */
#ifndef GW_COMPILE_FUSE_H
#define GW_COMPILE_FUSE_H

#include "compile/ir.h"

typedef struct {
    uint32_t shape;
    uint32_t call;            /* or GW_NONE */
    uint32_t first;           /* map, or GW_NONE */
    uint32_t first_reduction; /* or GW_NONE */
    uint32_t finished; /* the call, or the map that a product's own scale and addend compute */
    uint32_t scale, addend;
    bool subtract;
    uint32_t size;
    size_t turn;
} gw_group;

typedef struct {
    uint32_t group; /* GW_NONE for a leaf or a view */
    uint32_t next;  /* map or reduction of the group */
    uint32_t uses;
    uint32_t first_reader; /* the group that runs first of those that read it */
    bool first_reads_view; /* which it can only do from memory */
    bool read_elsewhere;   /* by a second group, through a view, or as a result */
    bool updates_state, follows_product;
    bool is_early; /* a scalar that is computed from scalar leaves alone */
} gw_member;

typedef struct {
    gw_group *groups;
    size_t n_groups;
    uint32_t *order;
    gw_member *members; /* one for each value */
} gw_fusion;

/* Whether the value must be in memory, and not only inside its group. */
static inline bool gw_is_stored(const gw_fusion *fusion, uint32_t value) {
    const gw_member *member = &fusion->members[value];
    return member->read_elsewhere || member->first_reader != member->group;
}

bool gw_fuse(const gw_ir *ir, gw_fusion *fusion);
void gw_fusion_free(const gw_ir *ir, gw_fusion *fusion);

#endif
