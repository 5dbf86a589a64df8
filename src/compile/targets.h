/* The targets that the cross-entropy losses accept. With others they have no lower bound. */
#ifndef GW_COMPILE_TARGETS_H
#define GW_COMPILE_TARGETS_H

#include <gradweave/base.h>
#include <gradweave/op_list.h>

static inline bool gw_limits_targets(gw_op op) {
    return op == GW_OP_BCE_LOGITS || op == GW_OP_CROSS_ENTROPY;
}

/* `count` if all are good. NaN is, as it shows in the loss. */
size_t gw_first_bad_target(gw_op loss, gw_type type, const void *targets, size_t count);

/* The limit, as a clause of a message. */
const char *gw_target_rule(gw_op loss);

#endif
