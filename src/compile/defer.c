/* With one row at a time, a matrix is read by a product and then changed by an outer product: two
 * passes over memory for very little arithmetic. Here the change waits for the next step, whose
 * product applies it on the way. The last step of a call applies its own. */
#include "compile/plan.h"

/* A smaller matrix stays in the first-level cache between the two. */
enum { FEWEST_DEFERRED_BYTES = 32768 };

static bool is_same_place(gw_place a, gw_place b) { return a.region == b.region && a.at == b.at; }

/* Its `stacked` is 0 for any other step. */
static gw_product_plan product_of_step(const gw_tensor_plan *plan, const gw_step *step) {
    if (!step->n_sources || gw_ops[step->operation.op].method != GW_BY_PRODUCT)
        return (gw_product_plan){0};
    const gw_step_operand *operands = plan->operands + step->first_operand;
    return gw_plan_product(&(gw_call){
        &step->operation, (gw_source[]){operands[0].source, operands[1].source}, 2, NULL});
}

static size_t mentions(const gw_tensor_plan *plan, const gw_step *step, gw_place place) {
    size_t count = 0;
    for (size_t i = step->first_operand; i < gw_first_view(step) + step->n_inputs + step->n_outputs;
         i++)
        count += is_same_place(plan->operands[i].place, place);
    return count;
}

/* The first step that reads the matrix, counted from 1, if it can apply the update; or 0. */
static size_t find_reader(const gw_tensor_plan *plan, size_t update, gw_place matrix, size_t rows) {
    size_t first = 0;
    while (mentions(plan, &plan->steps[first], matrix) == 0) first++;
    for (size_t later = update + 1; later < plan->n_steps; later++)
        if (mentions(plan, &plan->steps[later], matrix)) return 0;
    const gw_step *step = &plan->steps[first];
    const gw_product_plan reader = product_of_step(plan, step);
    const bool fits =
        reader.stacked == 1 && reader.product.m == 1 && mentions(plan, step, matrix) == 1 &&
        is_same_place(plan->operands[step->first_operand + !reader.swapped].place, matrix) &&
        rows == (reader.product.b.col == 1 ? reader.product.k : reader.product.n);
    return fits ? first + 1 : 0;
}

void gw_defer_updates(gw_plan *whole) {
    gw_tensor_plan *plan = &whole->tensors;
    /* A step that can fail would leave an update waiting. */
    if (whole->rows > 1 || whole->can_fail) return;
    const size_t line = GW_ALIGNMENT / gw_plan_width(whole);
    for (size_t s = 0; s < plan->n_steps; s++) {
        gw_step *step = &plan->steps[s];
        const gw_product_plan update = product_of_step(plan, step);
        const gw_product *p = &update.product;
        if (update.stacked != 1 || p->k != 1 || p->m == 1 || step->n_code ||
            p->m * p->n * gw_plan_width(whole) < FEWEST_DEFERRED_BYTES)
            continue;
        const gw_step_operand *extras = plan->operands + step->first_operand + step->n_sources;
        const gw_place matrix = extras[GW_STEP_RESULT].place;
        if (matrix.region != GW_IN_STATE || !is_same_place(matrix, extras[GW_STEP_ADDEND].place))
            continue;
        step->applied_by = find_reader(plan, s, matrix, p->m);
        step->waits_at = plan->buffer_size;
        if (step->applied_by)
            plan->buffer_size += gw_round_up(p->m, line) + gw_round_up(p->n, line);
    }
}
