/* Included per type and instruction set: moves what a box of windows touches between an array,
 * where each channel is a plane, and a slab, which is padded and may have channels as lanes. */

typedef struct {
    const gw_window_job *job; /* the plan's */
    gw_window_plan plan;
    const gw_workers *workers;
    const size_t *points[2], *taps[2]; /* their offsets in each side's slab; taps of all planes */
    real *packed;                      /* the kernel, or its partial sums */
    size_t chunks;                     /* tasks that share the planes of a block */
} window_work;

/* Where a box lies on one side: rows of `counts[3]` elements. */
typedef struct {
    size_t counts[GW_WINDOW_AXES], in_array, in_slab;
    bool has_padding;
} slab_region;

typedef struct {
    size_t points;
    slab_region regions[2];
} window_box;

/* The channels that one plane holds, counted through all groups. */
typedef struct {
    size_t first, step, count;
} plane_lanes;

GW_ALWAYS_INLINE void move_square(real *slab, size_t step, real *array, size_t lane_step,
                                  size_t lanes, size_t count, bool inward) {
    if (inward)
        transpose_square(slab, step, array, lane_step, lanes, count, count, LANES);
    else
        transpose_square(array, lane_step, slab, step, count, LANES, lanes, count);
}

/* The last square overlaps the one before. */
GW_ALWAYS_INLINE void move_squares(real *slab, size_t step, real *array, size_t lane_step,
                                   size_t lanes, size_t count, bool inward) {
    for (size_t i = 0;; i = gw_smaller(i + LANES, count - LANES)) {
        move_square(slab + i * step, step, array + i, lane_step, lanes, LANES, inward);
        if (i + LANES == count) return;
    }
}

/* `count` vectors that lie `step` apart, to or from runs in the array, one for each lane. Those
 * that go out lie side by side. */
static void move_lanes(real *slab, size_t step, real *array, size_t lane_step, size_t lanes,
                       size_t count, bool inward) {
    if (lane_step == 1 && inward)
        vec_store(slab, load_lanes(array, lanes));
    else if (count < LANES)
        move_square(slab, step, array, lane_step, lanes, count, inward);
    else if (inward && lanes == LANES && step == LANES)
        move_squares(slab, LANES, array, lane_step, LANES, count, true);
    else if (inward)
        move_squares(slab, step, array, lane_step, lanes, count, true);
    else if (lanes == LANES)
        move_squares(slab, LANES, array, lane_step, LANES, count, false);
    else
        move_squares(slab, LANES, array, lane_step, lanes, count, false);
}

static slab_region region_of_box(const gw_side *side, const gw_slab *slab, size_t groups,
                                 const size_t *at) {
    slab_region region = {.has_padding = false};
    for (size_t i = 0; i < GW_WINDOW_AXES; i++) {
        const gw_side_axis axis = side->axes[i];
        const size_t start = at[i] * axis.stride, first = gw_larger(start, axis.padding),
                     end = gw_smaller(start + slab->room[i], axis.padding + axis.length);
        region.counts[i] = gw_larger(end, first) - first;
        region.has_padding |= region.counts[i] < slab->room[i];
        region.in_array = region.in_array * axis.length +
                          (first - axis.padding) * (i ? 1 : groups * side->channels);
        region.in_slab = region.in_slab * slab->room[i] + first - start;
    }
    /* Rows that lie end to end in both become one. */
    for (size_t i = 3, run = side->axes[3].length;
         i > 1 && region.counts[3] == run && slab->room[i] == side->axes[i].length;
         run *= side->axes[--i].length)
        region.counts[3] *= region.counts[i - 1], region.counts[i - 1] = 1;
    if (region.counts[3] == 0) region.counts[0] = 0;
    return region;
}

static window_box box_number(const window_work *w, size_t number) {
    window_box box = {.points = 1};
    size_t at[GW_WINDOW_AXES];
    for (size_t i = GW_WINDOW_AXES; i-- > 0;) {
        const size_t length = w->job->sides[GW_NARROW].axes[i].length, step = w->plan.box[i],
                     cuts = gw_divide_up(length, step);
        at[i] = number % cuts * step, number /= cuts;
        box.points *= gw_smaller(length - at[i], step);
    }
    for (size_t id = 0; id < 2; id++)
        box.regions[id] = region_of_box(&w->job->sides[id], &w->plan.slabs[id], w->job->groups, at);
    return box;
}

static plane_lanes lanes_of_plane(const window_work *w, gw_side_id id, size_t block, size_t plane) {
    const size_t channels = w->job->sides[id].channels, unit = w->plan.slabs[id].unit;
    if (w->plan.across_groups)
        return (plane_lanes){block * LANES * channels + plane, channels,
                             gw_smaller(w->job->groups - block * LANES, LANES)};
    return (plane_lanes){block * channels + plane * unit, 1,
                         gw_smaller(channels - plane * unit, unit)};
}

/* The count is a multiple of LANES. Inlined, it would become a memset, which is slow to start. */
__attribute__((noinline)) static void fill_vectors(real *to, size_t count, real value) {
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i += LANES)
        vec_store(to + i, vec_splat(value));
}

/* One plane of a slab, to or from its channels in the array. Planes of scalars only come in. */
static void move_plane(const window_work *w, gw_side_id id, const slab_region *region, real *plane,
                       real *array, plane_lanes lanes, bool inward) {
    const gw_side *side = &w->job->sides[id];
    const gw_slab *slab = &w->plan.slabs[id];
    const size_t *counts = region->counts, *room = slab->room, unit = slab->unit,
                 image = w->job->groups * side->channels * slab->area;
    for (size_t n = 0; n < counts[0]; n++) {
        for (size_t i = 0; i < counts[1]; i++) {
            real *near = plane + (region->in_slab + (n * room[1] + i) * room[2] * room[3]) * unit,
                 *far = array + region->in_array + lanes.first * slab->area + n * image +
                        i * side->axes[2].length * side->axes[3].length;
            for (size_t j = 0; j < counts[2]; j++) {
                real *row = near + j * room[3] * unit, *run = far + j * side->axes[3].length;
                if (unit == 1)
                    memcpy(row, run, counts[3] * sizeof(real));
                else
                    move_lanes(row, LANES, run, lanes.step * slab->area, lanes.count, counts[3],
                               inward);
            }
        }
    }
}

/* Some planes of one block, for one box, and the thread's slab for them. */
typedef struct {
    gw_side_id id;
    const window_box *box;
    size_t block, first, count;
    real *slab;
} slab_planes;

static void load_planes(const window_work *w, const slab_planes *p, real *array, real padding) {
    const slab_region *region = &p->box->regions[p->id];
    const size_t size = w->plan.slabs[p->id].plane;
    for (size_t i = 0; i < p->count; i++) {
        if (region->has_padding) fill_vectors(p->slab + i * size, size, padding);
        move_plane(w, p->id, region, p->slab + i * size, array,
                   lanes_of_plane(w, p->id, p->block, p->first + i), true);
    }
}

static void store_planes(const window_work *w, const slab_planes *p, real *array) {
    for (size_t i = 0; i < p->count; i++)
        move_plane(w, p->id, &p->box->regions[p->id], p->slab + i * w->plan.slabs[p->id].plane,
                   array, lanes_of_plane(w, p->id, p->block, p->first + i), false);
}
