/* Where each tensor lives. Results are computed straight into the user's arrays and, once the old
 * value has had its last reader, into the state. Other values borrow a buffer for their lifetime.
 */
#ifndef GW_COMPILE_PLACE_H
#define GW_COMPILE_PLACE_H

#include "compile/fuse.h"
#include "compile/plan.h"

/* Whether the value must be in memory, and not only inside its group. */
static inline bool gw_is_stored(const gw_fusion *fusion, uint32_t value) {
    const gw_member *member = &fusion->members[value];
    return member->read_elsewhere || member->first_reader != member->group;
}

static inline gw_place gw_place_of_result(const gw_ir_result *result) {
    return result->is_state ? (gw_place){GW_IN_STATE, result->offset}
                            : (gw_place){GW_IN_OUTPUT, result->port};
}

/* A place for each value, and the plan's constants. NULL on failure. */
gw_place *gw_place_values(const gw_ir *ir, const gw_fusion *fusion, gw_tensor_plan *plan);

/* A buffer that is never lent again. */
gw_place gw_new_buffer(const gw_ir *ir, gw_tensor_plan *plan, uint32_t value);

#endif
