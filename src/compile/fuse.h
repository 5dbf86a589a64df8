/* Groups of values that become one step: a call, a chain of maps of one shape, or a product and
 * the maps after it. A group runs after every group that it reads. */
#ifndef GW_COMPILE_FUSE_H
#define GW_COMPILE_FUSE_H

#include "compile/ir.h"

typedef struct {
    uint32_t shape;
    uint32_t call;     /* or GW_NONE */
    uint32_t first;    /* map, or GW_NONE */
    uint32_t finished; /* the call, or the map that a product's own scale and addend compute */
    uint32_t scale, addend;
    bool subtract;
    uint32_t size;
    size_t turn;
} gw_group;

typedef struct {
    uint32_t group; /* GW_NONE for a leaf */
    uint32_t next;  /* map of the group */
    uint32_t uses;
    uint32_t first_reader; /* the group that runs first of those that read it */
    bool read_elsewhere;   /* by a second group, or as a result */
    bool updates_state;
} gw_member;

typedef struct {
    gw_group *groups;
    size_t n_groups;
    uint32_t *order;
    gw_member *members; /* one for each value */
} gw_fusion;

bool gw_fuse(const gw_ir *ir, gw_fusion *fusion);
void gw_fusion_free(const gw_ir *ir, gw_fusion *fusion);

#endif
