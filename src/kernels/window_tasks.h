/* Included per type and instruction set: shares the boxes of windows among threads. One task alone
 * writes each element, in an order that the shapes decide. */

/* The offsets of a grid, with its last axis innermost. */
static void list_offsets(size_t *table, const size_t *counts, const size_t *steps, size_t first) {
    *table = first;
    for (size_t axis = GW_WINDOW_AXES, size = 1; axis-- > 0; size *= counts[axis])
        for (size_t i = size, end = size * counts[axis], step = steps[axis]; i < end; i++)
            table[i] = table[i - size] + step;
}

static void list_offsets_of_side(window_work *w, gw_side_id id) {
    const gw_slab *slab = &w->plan.slabs[id];
    size_t taps[GW_WINDOW_AXES], to_tap[GW_WINDOW_AXES], to_point[GW_WINDOW_AXES], first = 0;
    for (size_t i = GW_WINDOW_AXES, step = slab->unit; i-- > 0; step *= slab->room[i]) {
        const gw_side_axis axis = w->job->sides[id].axes[i];
        taps[i] = i ? axis.taps : slab->planes;
        to_tap[i] = i ? axis.dilation * step : slab->plane;
        to_point[i] = axis.stride * step;
        if (i && w->plan.flipped) first += (axis.taps - 1) * to_tap[i], to_tap[i] = -to_tap[i];
    }
    /* The narrow side is dense, so its table also serves for the rows of a packed kernel. */
    const size_t dense[] = {1, 1, 1, gw_larger(w->plan.points, w->plan.terms)};
    size_t *tables = (size_t *)w->workers->shared;
    list_offsets(tables + slab->points_at, id == GW_WIDE ? w->plan.box : dense, to_point, 0);
    list_offsets(tables + slab->taps_at, taps, to_tap, first);
    w->points[id] = tables + slab->points_at, w->taps[id] = tables + slab->taps_at;
}

/* What a packed kernel has for a plane of the side `to`: a column of terms for each of its taps. */
static real *packed_plane(const window_work *w, size_t block, size_t plane) {
    return w->packed + (block * w->plan.vectors + plane) * w->plan.slabs[w->job->to].taps *
                           w->plan.terms * LANES;
}

static void move_kernel_plane(const window_work *w, size_t block, size_t plane, plane_lanes lanes) {
    const gw_window_job *job = w->job;
    const size_t to = job->sides[job->to].channels, from = job->sides[!job->to].channels,
                 taps = w->plan.slabs[GW_WIDE].taps, channel = lanes.first % to,
                 to_group = w->plan.shares_kernel ? 0 : to * from * taps;
    const bool flipped = w->plan.flipped, turned = flipped || job->to == GW_WIDE;
    const size_t to_channel = turned ? taps : from * taps,
                 lane_step = w->plan.across_groups ? to_group : to_channel;
    real *packed = packed_plane(w, block, plane),
         *kernel = (real *)job->kernel + lanes.first / to * to_group + channel * to_channel;
    if (!turned)
        move_lanes(packed, LANES, kernel, lane_step, lanes.count, from * taps,
                   job->form == GW_CONVOLVE);
    for (size_t k = 0; turned && k < from; k++)
        move_lanes(packed + k * (flipped ? taps : 1) * LANES, (flipped ? 1 : from) * LANES,
                   kernel + k * to * taps, lane_step, lanes.count, taps, true);
}

static void pack_kernel_plane(const void *argument, size_t task, size_t thread) {
    (void)thread;
    const window_work *w = argument;
    const size_t block = task / w->plan.vectors, plane = task % w->plan.vectors;
    move_kernel_plane(w, block, plane, lanes_of_plane(w, w->job->to, block, plane));
}

/* Where the groups share the kernel, their blocks and lanes are partial sums too. */
static void sum_kernel_plane(const void *argument, size_t task, size_t thread) {
    (void)thread;
    const window_work *w = argument;
    const size_t block = task / w->plan.vectors, plane = task % w->plan.vectors,
                 sharers = w->plan.shares_kernel ? w->plan.blocks : 1,
                 count = w->plan.parts * sharers;
    plane_lanes lanes = lanes_of_plane(w, GW_NARROW, block, plane);
    real *sum = packed_plane(w, block, plane);
    for (size_t k = 0; k < w->plan.terms && (count > 1 || w->plan.shares_kernel);
         k++, sum += LANES) {
        vec_store(sum, reduce_vectors(GW_DO_ADD, sum, count, w->plan.packed / sharers, LANES));
        for (size_t i = 1; w->plan.shares_kernel && i < LANES; i++) *sum += sum[i];
    }
    if (w->plan.shares_kernel) lanes.count = 1;
    move_kernel_plane(w, block, plane, lanes);
}

static void convolve_strip(const window_work *w, const slab_planes *from, const slab_planes *to) {
    const size_t terms = w->plan.terms;
    add_window_product(&(window_product){from->slab, packed_plane(w, to->block, to->first),
                                         to->slab, w->points[from->id], w->taps[from->id],
                                         w->points[to->id], w->taps[to->id], to->box->points, terms,
                                         to->count * w->plan.slabs[to->id].taps, terms * LANES},
                       w->plan.across_groups);
}

static void correlate_strip(const window_work *w, const slab_planes *wide,
                            const slab_planes *narrow, size_t part, bool is_first) {
    const size_t terms = w->plan.terms;
    real *sums = packed_plane(w, narrow->block, narrow->first) + part * w->plan.packed;
    size_t cols[TILE_VECS];
    for (size_t v = 0; v < TILE_VECS; v++) cols[v] = v * terms * LANES;
    if (is_first) fill_vectors(sums, narrow->count * terms * LANES, 0);
    load_planes(w, narrow, w->job->sides[GW_NARROW].data, 0);
    add_window_product(&(window_product){wide->slab, narrow->slab, sums, w->taps[GW_WIDE],
                                         w->points[GW_WIDE], w->points[GW_NARROW], cols, terms,
                                         wide->box->points, narrow->count,
                                         w->plan.slabs[GW_NARROW].plane},
                       w->plan.across_groups);
}

/* Padding equals nothing. */
static void pool_strip(const window_work *w, const slab_planes *wide, const slab_planes *narrow) {
    const gw_slab *slabs = w->plan.slabs;
    for (size_t id = 0; id < 2 && w->job->form == GW_SHARE_AMONG_WINNERS; id++) {
        slab_planes compared = id == GW_WIDE ? *wide : *narrow;
        compared.slab += slabs[id].plane;
        load_planes(w, &compared, w->job->sides[id].compared, NAN);
    }
    pool_planes((pooled_planes){wide->slab, narrow->slab, w->points[GW_WIDE], w->taps[GW_WIDE],
                                wide->box->points, slabs[GW_WIDE].taps, slabs[GW_WIDE].plane,
                                slabs[GW_NARROW].plane},
                w->job->form, w->job->to == GW_WIDE);
}

/* The boxes of one image overlap on the wide side, so there each adds to what the others left. */
static bool boxes_overlap(const window_work *w) {
    return w->job->to == GW_WIDE && w->plan.boxes_in_image > 1;
}

static void write_strip(const window_work *w, const slab_planes *from, const slab_planes *to) {
    real *result = w->job->sides[to->id].data;
    if (boxes_overlap(w))
        load_planes(w, to, result, 0);
    else if (w->job->form == GW_CONVOLVE || to->id == GW_WIDE)
        fill_vectors(to->slab, to->count * w->plan.slabs[to->id].plane, 0);
    if (w->job->form == GW_CONVOLVE)
        convolve_strip(w, from, to);
    else
        pool_strip(w, to->id == GW_WIDE ? to : from, to->id == GW_WIDE ? from : to);
    store_planes(w, to, result);
}

/* A run is some boxes that one task takes in order. */
static size_t count_box_runs(const window_work *w) {
    if (w->job->form == GW_CORRELATE) return w->plan.parts;
    return w->plan.boxes / (boxes_overlap(w) ? w->plan.boxes_in_image : 1);
}

static void run_window_task(const void *argument, size_t task, size_t thread) {
    const window_work *w = argument;
    const gw_window_job *job = w->job;
    const gw_window_plan *plan = &w->plan;
    const size_t chunk = task % w->chunks, block = task / w->chunks % plan->blocks,
                 run = task / w->chunks / plan->blocks, runs = count_box_runs(w),
                 strips = gw_divide_up(plan->vectors, TILE_VECS), first = plan->boxes * run / runs;
    const gw_side_id source = job->to == GW_WIDE ? GW_NARROW : GW_WIDE;
    real *scratch = (real *)gw_scratch_of(w->workers, thread);
    for (size_t i = first, end = plan->boxes * (run + 1) / runs; i < end; i++) {
        const window_box box = box_number(w, i);
        const slab_planes from = {
            source, &box, block, 0, plan->slabs[source].planes, scratch + plan->slabs[source].at};
        load_planes(w, &from, job->sides[source].data,
                    job->form == GW_TAKE_MAXIMUM ? -INFINITY : 0);
        for (size_t s = strips * chunk / w->chunks; s < strips * (chunk + 1) / w->chunks; s++) {
            const slab_planes to = {job->to,
                                    &box,
                                    block,
                                    s * TILE_VECS,
                                    gw_smaller(plan->vectors - s * TILE_VECS, TILE_VECS),
                                    scratch + plan->slabs[job->to].at};
            if (job->form == GW_CORRELATE)
                correlate_strip(w, &from, &to, run, i == first);
            else
                write_strip(w, &from, &to);
        }
    }
}

static void run_windows(const gw_window_job *given, const gw_workers *workers) {
    window_work w = {NULL, gw_plan_windows(given, LANES, TILE_VECS), workers, .chunks = 1};
    const gw_window_job *job = w.job = &w.plan.job;
    w.packed = (real *)(workers->shared + w.plan.table_bytes);
    list_offsets_of_side(&w, GW_WIDE);
    list_offsets_of_side(&w, GW_NARROW);
    gw_pool *pool = w.plan.threads ? workers->pool : NULL;
    const size_t tasks = count_box_runs(&w) * w.plan.blocks,
                 planes = w.plan.blocks * w.plan.vectors;
    if (pool)
        w.chunks = gw_smaller(gw_divide_up(2 * gw_pool_threads(pool), tasks),
                              gw_divide_up(w.plan.vectors, TILE_VECS));
    const gw_side *wide = &job->sides[GW_WIDE];
    if (boxes_overlap(&w))
        memset(wide->data, 0,
               wide->axes[0].length * job->groups * wide->channels * w.plan.slabs[GW_WIDE].area *
                   sizeof(real));
    gw_pool *for_kernel = w.plan.packed >= GW_THREADED_MAP_WORK / 8 ? pool : NULL;
    if (job->form == GW_CONVOLVE) gw_pool_run(for_kernel, planes, pack_kernel_plane, &w);
    gw_pool_run(pool, tasks * w.chunks, run_window_task, &w);
    if (job->form == GW_CORRELATE)
        gw_pool_run(for_kernel, w.plan.shares_kernel ? w.plan.vectors : planes, sum_kernel_plane,
                    &w);
}
