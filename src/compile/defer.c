/* With one row at a time, a matrix is read by a product and then changed by an outer product: two
 * passes over memory for very little arithmetic. Here the change waits for the next step, whose
 * product applies it on the way. The last step of a call applies its own. */
#include "compile/bind.h"

/* A smaller matrix stays in the first-level cache between the two. */
enum { FEWEST_DEFERRED_BYTES = 32768 };

static bool lies_at(const gw_tensor_plan *plan, const gw_step *step, size_t i, gw_place place) {
    const uint32_t owner = gw_owner_of_operand(plan, step, i);
    return owner != GW_NONE && plan->arrays[owner].place.region == place.region &&
           plan->arrays[owner].place.at == place.at;
}

static size_t count_mentions(const gw_tensor_plan *plan, const gw_step *step, gw_place place) {
    size_t count = 0;
    for (size_t i = 0; i < gw_operand_count(step); i++) count += lies_at(plan, step, i, place);
    return count;
}

/* The first step that reads the matrix, counted from 1, if it can apply the update; or 0. */
static size_t find_reader(const gw_binding *binding, size_t update, gw_place matrix) {
    const gw_tensor_plan *plan = &binding->plan->tensors;
    size_t first = 0;
    while (count_mentions(plan, &plan->steps[first], matrix) == 0) first++;
    for (size_t later = update + 1; later < plan->n_steps; later++)
        if (count_mentions(plan, &plan->steps[later], matrix)) return 0;
    const gw_step *step = &plan->steps[first];
    const gw_product *reader = &binding->steps[first];
    if (!gw_is_product(step) || step->band_rows || reader->loop.rank != 2 ||
        reader->loop.dims[1] != 1 || count_mentions(plan, step, matrix) != 1 ||
        !lies_at(plan, step, !reader->swapped, matrix))
        return 0;
    const size_t n = binding->steps[update].loop.dims[0], m = binding->steps[update].loop.dims[1],
                 along_n = gw_product_views(reader)[!reader->swapped].strides[0],
                 along_k = reader->k_strides[!reader->swapped];
    const bool reads_all = along_n == 1
                               ? along_k == n && reader->k == m && reader->loop.dims[0] == n
                               : along_n == n && reader->k == n && reader->loop.dims[0] == m;
    return reads_all ? first + 1 : 0;
}

void gw_defer_updates(const gw_binding *binding, gw_tensor_plan *plan) {
    const gw_plan *whole = binding->plan;
    /* A step that can fail would leave an update waiting. */
    if (whole->rows > 1 || whole->can_fail) return;
    const size_t line = GW_ALIGNMENT / gw_plan_width(whole);
    for (size_t s = 0; s < plan->n_steps; s++) gw_arrange_step(binding, s);
    for (size_t s = 0; s < plan->n_steps; s++) {
        gw_step *step = &plan->steps[s];
        const gw_product *update = &binding->steps[s];
        const size_t n = update->loop.dims[0], m = update->loop.dims[1];
        if (!gw_is_product(step) || step->n_code || step->band_rows || update->loop.rank != 2 ||
            update->k != 1 || m == 1 || update->swapped ||
            m * n * gw_plan_width(whole) < FEWEST_DEFERRED_BYTES)
            continue;
        const gw_view *views = gw_product_views(update);
        const gw_place matrix =
            plan->arrays[gw_owner_of_operand(plan, step, GW_PRODUCT_VIEWS)].place;
        if (matrix.region != GW_IN_STATE || !lies_at(plan, step, GW_ADDEND, matrix) ||
            views[GW_FACTOR_A].strides[1] != 1 || views[GW_FACTOR_B].strides[0] != 1)
            continue;
        step->applied_by = find_reader(binding, s, matrix);
        step->waits_at = plan->buffer_size;
        if (step->applied_by) plan->buffer_size += gw_round_up(m, line) + gw_round_up(n, line);
    }
}
