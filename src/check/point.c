/* Whether a claim and the derivative differ at one point by more than arithmetic explains. Two
 * right formulas can differ in every digit: 1 − tanh² x is 0 where 1 / cosh² x is not. */
#include <math.h>
#include <string.h>

#include "check/claim.h"
#include "diff/fault.h"

/* Covers the ops' own errors, and the terms that a first-order bound leaves out. */
enum { ROUNDING_MARGIN = 64 };

static bool is_summing_op(gw_op op) {
    return op == GW_OP_ADD || op == GW_OP_SUB || op == GW_OP_SHIFT;
}

/* Its result is a copy of an operand, so subtracting it can give a true 0. */
static bool is_selecting_op(gw_op op) {
    return op == GW_OP_MIN || op == GW_OP_MAX || op == GW_OP_MAX_AXIS || op == GW_OP_MIN_AXIS ||
           op == GW_OP_CLAMP || op == GW_OP_ABS || op == GW_OP_RELU || op == GW_OP_WHERE;
}

/* It gives 0 for operands that are not 0 only by underflow. */
static bool is_underflowing_op(gw_op op) {
    return op == GW_OP_MUL || op == GW_OP_DIV || op == GW_OP_SQUARE || op == GW_OP_POW ||
           op == GW_OP_POWER || op == GW_OP_EXP || op == GW_OP_ERFC || op == GW_OP_SIGMOID;
}

/* Finite, and neither 0 nor nearly so. */
static bool has_ordinary_operands(gw_node node, const gw_node_info *info, size_t i) {
    for (size_t k = 0; k < info->operands; k++) {
        const gw_node operand = gw_operand(node, k);
        if (!isnormal(gw_value_at(operand, gw_paired_element(node, i, operand)))) return false;
    }
    return true;
}

/* A sum that lost every digit where the gradient is 0 too, as in (1 − o)² once o rounds to 1,
 * has an error that the first-order bound does not see. */
static bool cancels_unseen(gw_node node, const gw_node_info *info, size_t i) {
    if (gw_grad_at(node, i) != 0 || !is_summing_op(info->id)) return false;
    bool computed = false;
    for (size_t k = 0; k < info->operands; k++) {
        const gw_node_info operand = gw_inspect(gw_operand(node, k));
        if (operand.blocks_gradient || is_selecting_op(operand.id)) return false;
        computed |= operand.operands > 0;
    }
    return computed;
}

typedef struct {
    double rounding;
    bool broke_down;  /* by overflow, by underflow, or by cancelling unseen */
    bool left_domain; /* an op made NaN of ordinary numbers, as log does of −1 */
} arithmetic_record;

static void examine_node(const gw_probe *probe, gw_node node, bool has_gradients,
                         arithmetic_record *record) {
    const gw_node_info info = gw_inspect(node);
    for (size_t i = 0; info.kind == GW_NODE_ELEMENTWISE && i < gw_size(node); i++) {
        const double value = gw_value_at(node, i);
        if (isfinite(value) && fabs(value) >= probe->tiny) continue;
        if (!has_ordinary_operands(node, &info, i)) continue;
        if (isnan(value))
            record->left_domain = true;
        else if (isinf(value) || is_underflowing_op(info.id) ||
                 (has_gradients && cancels_unseen(node, &info, i)))
            record->broke_down = true;
    }
}

static arithmetic_record examine_element(const gw_probe *probe, gw_node node, size_t i) {
    const gw_position mark = gw_mark(probe->graph);
    const gw_node scalar =
        gw_size(node) == 1 ? node : gw_at(gw_reshape(node, (gw_shape){1, {gw_size(node)}}), i);
    gw_walk walk = {0};
    arithmetic_record record = {0};
    if (gw_probe_walk(probe, &walk, scalar)) {
        record.rounding = gw_probe_rounding(probe, &walk);
        const bool has_gradients = gw_probe_ok(probe);
        /* A custom op need not have a derivative. Then the tolerance alone decides. */
        if (!has_gradients && gw_error_status(probe->graph) != GW_ERROR_MEMORY) {
            gw_error_clear(probe->graph);
            record.rounding = probe->tiny;
        }
        for (size_t place = 0; place < walk.count; place++)
            examine_node(probe, gw_walk_node(&walk, place), has_gradients, &record);
    }
    gw_walk_free(&walk);
    gw_rewind(mark);
    return record;
}

static gw_point_kind judge_difference(const gw_claim_check *check, gw_point_finding at,
                                      double factor) {
    const arithmetic_record claim = examine_element(&check->probe, check->claim, at.element);
    if (!isfinite(at.claimed))
        return claim.left_domain && !claim.broke_down ? GW_POINT_DIFFERS : GW_POINT_UNDEFINED;
    const arithmetic_record derived = examine_element(&check->probe, check->derived, at.element);
    const double rounding = claim.rounding + fabs(factor) * derived.rounding;
    if (fabs(at.claimed - factor * at.derived) <= ROUNDING_MARGIN * rounding) return GW_POINT_NOISY;
    return claim.broke_down || derived.broke_down ? GW_POINT_UNCLEAR : GW_POINT_DIFFERS;
}

/* A matrix that cannot be factored is an error when it is read. */
static bool can_be_computed(const gw_probe *probe, gw_node node) {
    if (!gw_probe_ok(probe)) return false;
    gw_probe_value(probe, node, 0);
    const gw_status status = gw_error_status(probe->graph);
    if (status == GW_ERROR_ARGUMENT && strstr(gw_error(probe->graph), " matrix "))
        gw_error_clear(probe->graph);
    return status == GW_OK;
}

gw_point_finding gw_judge_point(const gw_claim_check *check, double factor) {
    const gw_point_finding outside = {.kind = GW_POINT_OUTSIDE};
    if (!can_be_computed(&check->probe, check->y) ||
        !isfinite(gw_probe_value(&check->probe, check->y, 0)) ||
        !can_be_computed(&check->probe, check->derived))
        return outside;
    if (!can_be_computed(&check->probe, check->claim))
        return (gw_point_finding){GW_POINT_UNDEFINED, 0, NAN, gw_value_at(check->derived, 0)};
    /* Judging costs backward passes, so only two elements get it: the one that differs most, and
     * the one that differs most for its size. */
    gw_point_finding suspects[2] = {{0}};
    double worst[2] = {0, 0};
    for (size_t i = 0; i < gw_size(check->derived); i++) {
        const gw_point_finding at = {GW_POINT_DIFFERS, i,
                                     gw_value_at(check->claim, gw_size(check->claim) == 1 ? 0 : i),
                                     gw_value_at(check->derived, i)};
        if (!isfinite(at.derived)) return outside;
        const double distance =
            isfinite(at.claimed) ? fabs(at.claimed - factor * at.derived) : INFINITY;
        const double size = fabs(factor * at.derived);
        if (distance <= check->tolerance * size) continue;
        const double measures[2] = {distance, distance / size};
        for (size_t k = 0; k < 2; k++) {
            if (measures[k] <= worst[k]) continue;
            worst[k] = measures[k];
            suspects[k] = at;
        }
    }
    if (suspects[0].kind == GW_POINT_AGREES) return suspects[0];
    suspects[0].kind = judge_difference(check, suspects[0], factor);
    if (suspects[0].kind == GW_POINT_DIFFERS || suspects[1].element == suspects[0].element)
        return suspects[0];
    suspects[1].kind = judge_difference(check, suspects[1], factor);
    return suspects[suspects[1].kind > suspects[0].kind];
}
