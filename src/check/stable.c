/* Each node gets a form from its op and the forms of its operands, so the order of terms, the
 * shapes and the way that constants are written make no difference. */
#include "check/stable.h"

#include <math.h>

#include "base/memory.h"

/* Of two forms with advice, the later holds the earlier. */
typedef enum {
    SPELLS_OTHER,
    SPELLS_ZERO,
    SPELLS_ONE,
    SPELLS_EXP, /* perhaps times a weight */
    SPELLS_ONE_PLUS_EXP,
    SPELLS_EXP_SUM,
    SPELLS_EXP_DIFFERENCE,
    SPELLS_OVER_EXP_SUM,
    SPELLS_MINUS_SIGMOID,
    SPELLS_SIGMOID, /* or 1 − sigmoid */
    SPELLS_TIMES_SIGMOID,
    SPELLS_TANH,
    SPELLS_SOFTMAX, /* or some of its entries */
    SPELLS_SOFTPLUS,
    SPELLS_LOGSUMEXP,
    SPELLS_LOG_SIGMOID,
    SPELLS_LOG_SOFTMAX,
    SPELLED_FORMS
} spelled_form;

static const gw_stable_op stable_ops[SPELLED_FORMS] = {
    [SPELLS_SIGMOID] = {"sigmoid", "in place of 1 / (1 + exp(-x))"},
    [SPELLS_TIMES_SIGMOID] = {"sigmoid", "in place of 1 / (1 + exp(-x))"},
    [SPELLS_TANH] = {"tanh", "in place of a quotient of exponentials"},
    [SPELLS_SOFTMAX] = {"softmax", "in place of exp(x) / sum(exp(x))"},
    [SPELLS_SOFTPLUS] = {"softplus", "in place of log(1 + exp(x))"},
    [SPELLS_LOGSUMEXP] = {"logsumexp", "in place of log(sum(exp(x)))"},
    [SPELLS_LOG_SIGMOID] = {"bce_logits",
                            "for this cross-entropy, or -softplus(-x) for log(sigmoid(x))"},
    [SPELLS_LOG_SOFTMAX] = {"log_softmax",
                            "in place of log(softmax(x)), or cross_entropy for the whole loss"},
};

static spelled_form form_of_number(double number) {
    return number == 0 ? SPELLS_ZERO : number == 1 ? SPELLS_ONE : SPELLS_OTHER;
}

static spelled_form form_of_data(gw_node leaf) {
    for (size_t i = 1; i < gw_size(leaf); i++)
        if (gw_value_at(leaf, i) != gw_value_at(leaf, 0)) return SPELLS_OTHER;
    return form_of_number(gw_value_at(leaf, 0));
}

static spelled_form form_of_sum(spelled_form a, spelled_form b) {
    const spelled_form low = a < b ? a : b, high = a < b ? b : a;
    if (low == SPELLS_ZERO || (low == SPELLS_SOFTMAX && high == low)) return high;
    if (low == SPELLS_ONE && high == SPELLS_EXP) return SPELLS_ONE_PLUS_EXP;
    if (low == SPELLS_ONE && high == SPELLS_MINUS_SIGMOID) return SPELLS_SIGMOID;
    return low >= SPELLS_ONE && high >= SPELLS_EXP && high <= SPELLS_EXP_SUM ? SPELLS_EXP_SUM
                                                                             : SPELLS_OTHER;
}

static spelled_form form_of_negative(spelled_form a) {
    return a == SPELLS_SIGMOID ? SPELLS_MINUS_SIGMOID : SPELLS_OTHER;
}

static spelled_form form_of_difference(spelled_form a, spelled_form b) {
    const spelled_form low = a < b ? a : b, high = a < b ? b : a;
    if (low >= SPELLS_ONE && high == SPELLS_EXP) return SPELLS_EXP_DIFFERENCE;
    return form_of_sum(a, form_of_negative(b));
}

static spelled_form form_of_product(spelled_form a, spelled_form b) {
    const spelled_form low = a < b ? a : b, high = a < b ? b : a;
    if (low == SPELLS_ONE || (low == SPELLS_EXP && high == SPELLS_SIGMOID)) return high;
    if (low == SPELLS_EXP && high == SPELLS_OVER_EXP_SUM) return SPELLS_SOFTMAX;
    const bool weighable = high == SPELLS_EXP || high == SPELLS_EXP_SUM || high == SPELLS_SOFTMAX;
    return low < SPELLS_ONE && weighable ? high : SPELLS_OTHER;
}

static spelled_form form_of_quotient(spelled_form a, spelled_form b) {
    if (b != SPELLS_ONE_PLUS_EXP && b != SPELLS_EXP_SUM)
        return b == SPELLS_OTHER || b == SPELLS_ONE ? form_of_product(a, b) : SPELLS_OTHER;
    if (a == SPELLS_EXP_DIFFERENCE) return SPELLS_TANH;
    if (b == SPELLS_ONE_PLUS_EXP)
        return a == SPELLS_ONE || a == SPELLS_EXP ? SPELLS_SIGMOID : SPELLS_TIMES_SIGMOID;
    return a == SPELLS_EXP ? SPELLS_SOFTMAX : a == SPELLS_ONE ? SPELLS_OVER_EXP_SUM : SPELLS_OTHER;
}

static spelled_form form_of_log(spelled_form a) {
    static const spelled_form logs[SPELLED_FORMS] = {[SPELLS_ONE_PLUS_EXP] = SPELLS_SOFTPLUS,
                                                     [SPELLS_EXP_SUM] = SPELLS_LOGSUMEXP,
                                                     [SPELLS_SIGMOID] = SPELLS_LOG_SIGMOID,
                                                     [SPELLS_SOFTMAX] = SPELLS_LOG_SOFTMAX};
    return logs[a];
}

/* a and b are the forms of the first operand and the last. */
static spelled_form form_of_op(gw_node node, const gw_node_info *info, spelled_form a,
                               spelled_form b) {
    const double c = info->constant;
    switch (info->id) {
    case GW_OP_CONST:
    case GW_OP_NUMBER: return form_of_data(node);
    case GW_OP_EXP: return SPELLS_EXP;
    case GW_OP_SIGMOID: return SPELLS_SIGMOID;
    case GW_OP_SOFTMAX: return SPELLS_SOFTMAX;
    case GW_OP_ADD: return form_of_sum(a, b);
    case GW_OP_SUB: return form_of_difference(a, b);
    case GW_OP_SHIFT: return (c < 0 ? form_of_difference : form_of_sum)(a, form_of_number(fabs(c)));
    case GW_OP_NEG: return form_of_negative(a);
    case GW_OP_MUL: return form_of_product(a, b);
    case GW_OP_SCALE: return c == -1 ? form_of_negative(a) : form_of_product(a, form_of_number(c));
    case GW_OP_DIV: return form_of_quotient(a, b);
    case GW_OP_POWER: return c == -1 ? form_of_quotient(SPELLS_ONE, a) : SPELLS_OTHER;
    case GW_OP_LOG: return form_of_log(a);
    case GW_OP_LOG1P: return form_of_log(form_of_sum(SPELLS_ONE, a));
    case GW_OP_DOT:
    case GW_OP_MATMUL: return form_of_sum(form_of_product(a, b), form_of_product(a, b));
    case GW_OP_SUM:
    case GW_OP_SUM_AXIS:
    case GW_OP_MEAN:
    case GW_OP_MEAN_AXIS: return form_of_sum(a, a);
    case GW_OP_STACK:
    case GW_OP_CONCAT: return a == b ? a : SPELLS_OTHER;
    case GW_OP_AT:
    case GW_OP_SLICE:
    case GW_OP_GATHER:
    case GW_OP_RESHAPE:
    case GW_OP_TRANSPOSE:
    case GW_OP_PERMUTE:
    case GW_OP_BROADCAST: return a;
    default: return SPELLS_OTHER;
    }
}

typedef struct {
    spelled_form form;
    bool holds_source; /* the source is one of the ops that make the form */
} spelled_part;

gw_stable_op gw_stable_op_for(const gw_probe *probe, const gw_walk *walk, gw_node source) {
    spelled_form found = SPELLS_OTHER;
    spelled_part *parts = gw_probe_zeros(probe, walk->count, sizeof *parts);
    for (size_t place = 0; parts && place < walk->count; place++) {
        const gw_node node = gw_walk_node(walk, place);
        const gw_node_info info = gw_inspect(node);
        const bool begins_form =
            info.id == GW_OP_EXP || info.id == GW_OP_SIGMOID || info.id == GW_OP_SOFTMAX;
        spelled_form first = SPELLS_OTHER, last = SPELLS_OTHER;
        bool holds_source = gw_same(node, source) && info.operands > 0;
        for (size_t k = 0; k < info.operands && !begins_form; k++) {
            const spelled_part operand = parts[gw_walk_operand(walk, place, k)];
            if (k == 0) first = operand.form;
            last = operand.form;
            holds_source |= operand.holds_source;
        }
        const spelled_form form = form_of_op(node, &info, first, last);
        parts[place] = (spelled_part){form, holds_source && form >= SPELLS_EXP};
        if (holds_source && form > found) found = form;
    }
    gw_release(&probe->allocator, parts);
    return stable_ops[found];
}
