/* Cuts work on sliding windows into boxes that fit the cache. */
#include "kernels/window_plan.h"

#include "kernels/sizes.h"

enum {
    SLAB_ELEMENTS = 1 << 15,
    MOST_BOX_POINTS = 1024,
    FEWEST_BOX_POINTS = 128,
    MOST_POINTS_OF_IMAGES = 256, /* small images share a box, up to this */
    PARTIAL_SUM_ELEMENTS = 1 << 19,
    USUAL_LANES = 8,
    WORK_OF_A_COPY = 32,
    TERMS_LIKE_A_STORE = 4, /* what it costs to add a finished sum to memory */
    FEWEST_POINTS_FOR_IMAGE_LANES = 16
};

static size_t area_of_side(const gw_side *side) {
    return side->axes[1].length * side->axes[2].length * side->axes[3].length;
}

/* Without strides, a transposed convolution is also a plain one with the kernel turned around. Its
 * sums are then longer and its boxes independent, but it multiplies zeros along the edges. */
static void flip_if_it_pays(gw_window_plan *plan) {
    gw_window_job job = plan->job;
    const gw_side *wide = &plan->job.sides[GW_WIDE], *narrow = &plan->job.sides[GW_NARROW];
    if (job.form != GW_CONVOLVE || job.to != GW_WIDE ||
        area_of_side(wide) * narrow->channels >
            area_of_side(narrow) * (narrow->channels + TERMS_LIKE_A_STORE))
        return;
    job.to = GW_NARROW, job.sides[GW_WIDE] = *narrow, job.sides[GW_NARROW] = *wide;
    for (size_t i = 0; i < GW_WINDOW_AXES; i++) {
        const gw_side_axis axis = wide->axes[i];
        const size_t reach = gw_span_of(axis, 1) - 1;
        if (axis.stride > 1 || axis.padding > reach) return;
        job.sides[GW_WIDE].axes[i] = (gw_side_axis){narrow->axes[i].length, axis.taps, 1,
                                                    reach - axis.padding, axis.dilation};
        job.sides[GW_NARROW].axes[i] = (gw_side_axis){axis.length, 1, 1, 0, 1};
    }
    plan->job = job, plan->flipped = true;
}

/* Whether `count` groups or images fill the vectors better than the channels of one do. They must
 * beat many channels by a quarter, as they need more copying. */
static bool fills_more_lanes(const gw_window_job *job, size_t count, size_t lanes) {
    const size_t channels = job->sides[job->to].channels;
    return 4 * count * gw_divide_up(channels, lanes) >
           (channels < USUAL_LANES ? 4 : 5) * channels * gw_divide_up(count, lanes);
}

/* Each image then has a copy of the kernel, which must not dwarf it. What holds for some lanes
 * holds for more. */
static bool can_take_images_as_lanes(const gw_window_job *job, size_t lanes) {
    return job->groups == 1 && fills_more_lanes(job, lanes, lanes) &&
           area_of_side(&job->sides[GW_NARROW]) >=
               gw_larger(FEWEST_POINTS_FOR_IMAGE_LANES, 3 * job->sides[job->to].channels);
}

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
    left = gw_smaller(left, MOST_POINTS_OF_IMAGES / plan->points);
    plan->points *= plan->box[0] = gw_larger(gw_smaller(left, axes[0].length), 1);
    plan->boxes = gw_divide_up(axes[0].length, plan->box[0]) * plan->boxes_in_image;
}

static gw_slab slab_of_side(const gw_window_job *job, const gw_window_plan *plan, gw_side_id id,
                            size_t unit) {
    gw_slab slab = {.unit = unit, .plane = unit, .taps = 1, .area = area_of_side(&job->sides[id])};
    for (size_t i = 0; i < GW_WINDOW_AXES; i++) {
        const gw_side_axis axis = job->sides[id].axes[i];
        /* An axis that is not cut is taken whole, even where no window reaches. */
        const bool whole = plan->box[i] == job->sides[GW_NARROW].axes[i].length;
        slab.room[i] =
            gw_larger(gw_span_of(axis, plan->box[i]), whole ? axis.padding + axis.length : 0);
        slab.plane *= slab.room[i], slab.taps *= axis.taps;
    }
    /* An odd number of lines, so that the planes do not begin in the same cache sets. */
    const size_t line = GW_ALIGNMENT / sizeof(float);
    slab.plane = (gw_divide_up(slab.plane, line) | 1) * line;
    return slab;
}

static gw_window_plan plan_with_lanes(const gw_window_job *given, size_t lanes, size_t strip,
                                      bool images_as_lanes) {
    gw_window_plan plan = {*given, .shares_kernel = images_as_lanes};
    gw_window_job *job = &plan.job;
    flip_if_it_pays(&plan);
    if (images_as_lanes) {
        job->groups = job->sides[GW_WIDE].axes[0].length;
        job->sides[GW_WIDE].axes[0].length = job->sides[GW_NARROW].axes[0].length = 1;
    }
    const size_t from = job->sides[!job->to].channels, to = job->sides[job->to].channels;
    plan.across_groups = (job->form != GW_CONVOLVE && job->form != GW_CORRELATE) ||
                         images_as_lanes ||
                         (to < USUAL_LANES && fills_more_lanes(job, job->groups, USUAL_LANES));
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
        plan.parts =
            gw_smaller(gw_smaller(plan.boxes, GW_REDUCTION_PARTS),
                       gw_larger(PARTIAL_SUM_ELEMENTS / (given->groups * from * to * taps), 1));
    plan.packed = plan.blocks * plan.vectors * lanes * from * taps;
    plan.threads =
        gw_product_wants_threads(job->sides[GW_NARROW].axes[0].length * plan.slabs[GW_NARROW].area,
                                 kernel + job->groups * (from + to) * WORK_OF_A_COPY);
    return plan;
}

gw_window_plan gw_plan_windows(const gw_window_job *job, size_t lanes, size_t strip) {
    return plan_with_lanes(job, lanes, strip,
                           can_take_images_as_lanes(job, lanes) &&
                               fills_more_lanes(job, job->sides[GW_WIDE].axes[0].length, lanes));
}

/* Those of the widest vectors, and of both ways that a shorter batch may take. */
gw_needs gw_window_needs(const gw_window_job *job, gw_type type) {
    const size_t width = gw_type_width(type);
    gw_needs needs = {0};
    for (size_t way = 0; way <= can_take_images_as_lanes(job, GW_ALIGNMENT / width); way++) {
        const gw_window_plan plan =
            plan_with_lanes(job, GW_ALIGNMENT / width, GW_STRIP_BYTES / GW_ALIGNMENT, way);
        needs = gw_needs_of_both(
            needs, (gw_needs){gw_bytes_after(plan.table_bytes, plan.packed, plan.parts * width),
                              gw_bytes_after(0, plan.scratch, width), plan.threads});
    }
    return needs;
}
