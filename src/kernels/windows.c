/* Cuts work on sliding windows into boxes that fit the cache. */
#include "kernels/sizes.h"

enum {
    SLAB_ELEMENTS = 1 << 15,
    MOST_BOX_POINTS = 1024,
    FEWEST_BOX_POINTS = 128,
    MOST_POINTS_OF_IMAGES = 256, /* small images share a box, up to this */
    PARTIAL_SUM_ELEMENTS = 1 << 19,
    USUAL_LANES = 8,
    WORK_OF_A_COPY = 32
};

/* A box is cut short on one axis only, so the points of a smaller one are its first points. */
static void choose_box(const gw_window_job *job, gw_window_plan *plan) {
    const gw_side_axis *axes = job->sides[GW_NARROW].axes;
    const size_t depth = job->sides[!job->to].channels * (plan->across_groups ? USUAL_LANES : 1);
    size_t left = gw_smaller(gw_larger(SLAB_ELEMENTS / depth, FEWEST_BOX_POINTS), MOST_BOX_POINTS);
    plan->points = plan->boxes_in_image = 1;
    for (size_t i = GW_WINDOW_AXES; --i > 0;) {
        const size_t cuts = gw_divide_up(axes[i].length, left);
        plan->points *= plan->box[i] = gw_divide_up(axes[i].length, cuts);
        plan->boxes_in_image *= gw_divide_up(axes[i].length, plan->box[i]);
        left = cuts > 1 ? 1 : left / axes[i].length;
    }
    left = gw_smaller(left, gw_larger(MOST_POINTS_OF_IMAGES / plan->points, 1));
    plan->points *= plan->box[0] = gw_smaller(left, axes[0].length);
    plan->boxes = gw_divide_up(axes[0].length, plan->box[0]) * plan->boxes_in_image;
}

static gw_slab slab_of_side(const gw_window_job *job, const gw_window_plan *plan, gw_side_id id,
                            size_t unit) {
    gw_slab slab = {.unit = unit, .plane = unit, .taps = 1, .area = 1};
    for (size_t i = 0; i < GW_WINDOW_AXES; i++) {
        const gw_side_axis axis = job->sides[id].axes[i];
        /* An axis that is not cut is taken whole, even where no window reaches. */
        const bool whole = plan->box[i] == job->sides[GW_NARROW].axes[i].length;
        slab.room[i] =
            gw_larger(gw_span_of(axis, plan->box[i]), whole ? axis.padding + axis.length : 0);
        slab.plane *= slab.room[i], slab.taps *= axis.taps, slab.area *= i ? axis.length : 1;
    }
    /* An odd number of lines, so that the planes do not begin in the same cache sets. */
    const size_t line = GW_ALIGNMENT / sizeof(float);
    slab.plane = (gw_divide_up(slab.plane, line) | 1) * line;
    return slab;
}

gw_window_plan gw_plan_windows(const gw_window_job *job, size_t lanes, size_t strip) {
    const size_t from = job->sides[!job->to].channels, to = job->sides[job->to].channels;
    gw_window_plan plan = {.across_groups =
                               !(job->form == GW_CONVOLVE || job->form == GW_CORRELATE) ||
                               (job->groups > to && to < USUAL_LANES)};
    choose_box(job, &plan);
    plan.blocks = plan.across_groups ? gw_divide_up(job->groups, lanes) : job->groups;
    plan.vectors = plan.across_groups ? to : gw_divide_up(to, lanes);
    for (gw_side_id id = GW_WIDE; id <= GW_NARROW; id++) {
        gw_slab *slab = &plan.slabs[id];
        *slab = slab_of_side(job, &plan, id, id == job->to || plan.across_groups ? lanes : 1);
        slab->planes = id == job->to ? gw_smaller(strip, to) : from;
        slab->at = plan.scratch;
        plan.scratch += slab->planes * slab->plane * (job->form == GW_SHARE_AMONG_WINNERS ? 2 : 1);
    }
    const size_t taps = plan.slabs[GW_WIDE].taps, kernel = job->groups * from * to * taps;
    plan.terms = from * plan.slabs[!job->to].taps;
    size_t entries = 0;
    for (gw_slab *slab = plan.slabs; slab < plan.slabs + 2; slab++) {
        slab->points_at = entries;
        slab->taps_at = entries += gw_larger(plan.points, plan.terms);
        entries += slab->planes * slab->taps;
    }
    plan.table_bytes = gw_round_up(entries * sizeof(size_t), GW_ALIGNMENT);
    plan.parts = job->form == GW_CONVOLVE;
    if (job->form == GW_CORRELATE)
        plan.parts = gw_smaller(gw_smaller(plan.boxes, GW_FOLD_PARTS),
                                gw_larger(PARTIAL_SUM_ELEMENTS / kernel, 1));
    plan.packed = plan.blocks * plan.vectors * lanes * from * taps;
    plan.threads =
        gw_product_wants_threads(job->sides[GW_NARROW].axes[0].length * plan.slabs[GW_NARROW].area,
                                 kernel + job->groups * (from + to) * WORK_OF_A_COPY);
    return plan;
}

gw_needs gw_window_needs(const gw_window_job *job, gw_type type) {
    const size_t width = gw_type_width(type);
    const gw_window_plan plan =
        gw_plan_windows(job, GW_ALIGNMENT / width, GW_STRIP_BYTES / GW_ALIGNMENT);
    return (gw_needs){plan.table_bytes + plan.parts * plan.packed * width, plan.scratch * width,
                      plan.threads};
}
