/* Convolution and pooling as plain C loops, which need no memory beyond their operands. The
 * counters are g for the group, o and c for the narrow and the wide channel, p0 to p3 for the
 * point, and t1 to t3 for the tap. One that only takes the value 0 has no loop. */
#include "compile/c_writer.h"
#include "graph/windowed.h"

typedef struct {
    gw_c_writer *w;
    gw_window_job job;
    gw_c_term elements[GW_AS_COMPARED_NARROW + 1]; /* by role, at the counters */
    gw_c_term inside;                              /* whether the tap misses the padding */
    size_t points, taps;
} window_writer;

static void open_counter(gw_c_writer *w, const char *name, size_t count) {
    if (count > 1) gw_c_line(w, "for (size_t %s = 0; %s < %zu; %s++) {", name, name, count, name);
}

static void open_points(const window_writer *v) {
    for (size_t i = 0; i < GW_WINDOW_AXES; i++)
        open_counter(v->w, gw_c_format("p%zu", i).text, v->job.sides[GW_NARROW].axes[i].length);
}

static void open_taps(const window_writer *v) {
    open_counter(v->w, "c", v->job.sides[GW_WIDE].channels);
    for (size_t i = 0; i < GW_WINDOW_AXES; i++)
        open_counter(v->w, gw_c_format("t%zu", i).text, v->job.sides[GW_WIDE].axes[i].taps);
}

static gw_c_term with_counter(gw_c_term sum, const char *name, size_t count, size_t stride) {
    if (count == 1) return sum;
    const char *plus = *sum.text ? " + " : "";
    return stride == 1 ? gw_c_format("%s%s%s", sum.text, plus, name)
                       : gw_c_format("%s%s%zu * %s", sum.text, plus, stride, name);
}

/* Adds how far the point and the tap have moved along an axis whose entries lie `stride` apart. */
static gw_c_term with_place(gw_c_term sum, const gw_window_job *job, gw_side_id id, size_t i,
                            size_t stride) {
    const gw_side_axis axis = job->sides[id].axes[i];
    sum = with_counter(sum, gw_c_format("p%zu", i).text, job->sides[GW_NARROW].axes[i].length,
                       axis.stride * stride);
    return with_counter(sum, gw_c_format("t%zu", i).text, axis.taps, axis.dilation * stride);
}

/* Unsigned, so that what lies before the start wraps around. */
static gw_c_term less_padding(gw_c_term sum, size_t padding) {
    return padding ? gw_c_format("%s - %zuu", *sum.text ? sum.text : "0", padding) : sum;
}

static gw_c_term index_on_side(const gw_window_job *job, gw_side_id id) {
    const gw_side *side = &job->sides[id];
    gw_c_term index = {""};
    size_t stride = 1, padding = 0;
    for (size_t i = GW_WINDOW_AXES; --i > 0; stride *= side->axes[i].length)
        index = with_place(index, job, id, i, stride), padding += side->axes[i].padding * stride;
    index = with_counter(index, id == GW_WIDE ? "c" : "o", side->channels, stride);
    index = with_counter(index, "g", job->groups, stride *= side->channels);
    return less_padding(with_place(index, job, id, 0, stride * job->groups), padding);
}

static gw_c_term index_in_kernel(const gw_window_job *job) {
    const gw_side *wide = &job->sides[GW_WIDE];
    const size_t outputs = job->sides[GW_NARROW].channels;
    gw_c_term index = {""};
    size_t stride = 1;
    for (size_t i = GW_WINDOW_AXES; --i > 0; stride *= wide->axes[i].taps)
        index = with_counter(index, gw_c_format("t%zu", i).text, wide->axes[i].taps, stride);
    index = with_counter(index, "c", wide->channels, stride);
    index = with_counter(index, "o", outputs, stride *= wide->channels);
    return with_counter(index, "g", job->groups, stride * outputs);
}

static window_writer begin_windows(gw_c_writer *w, const gw_call *call) {
    window_writer v = {w, gw_window_job_of(call), .points = 1, .taps = 1};
    for (size_t k = 0; k <= call->n_sources; k++) {
        const gw_window_role role = gw_role_in_window(call->operation->op, k);
        const gw_side_id id =
            role == GW_AS_WIDE || role == GW_AS_COMPARED_WIDE ? GW_WIDE : GW_NARROW;
        const gw_c_term index =
            role == GW_AS_KERNEL ? index_in_kernel(&v.job) : index_on_side(&v.job, id);
        v.elements[role] = gw_c_element(w, k, index.text);
    }
    for (size_t i = 0; i < GW_WINDOW_AXES; i++) {
        const gw_side_axis axis = v.job.sides[GW_WIDE].axes[i];
        const size_t points = v.job.sides[GW_NARROW].axes[i].length;
        v.points *= points, v.taps *= axis.taps;
        if (axis.padding == 0) continue;
        const gw_c_term place = with_place((gw_c_term){""}, &v.job, GW_WIDE, i, 1);
        v.inside = gw_c_format("%s%s%s < %zu", v.inside.text, *v.inside.text ? " && " : "",
                               less_padding(place, axis.padding).text, axis.length);
    }
    return v;
}

static void open_conditions(const window_writer *v) {
    if (*v->inside.text) gw_c_line(v->w, "if (%s) {", v->inside.text);
    if (v->job.form == GW_SHARE_AMONG_WINNERS)
        gw_c_line(v->w, "if (%s == %s) {", v->elements[GW_AS_COMPARED_WIDE].text,
                  v->elements[GW_AS_COMPARED_NARROW].text);
}

static void put_window_sum(const window_writer *v, const char *sum, const char *term) {
    const bool correlates = v->job.form == GW_CORRELATE;
    const size_t depth = v->w->depth,
                 terms = correlates ? v->points : v->taps * v->job.sides[GW_WIDE].channels;
    gw_c_begin_sum(v->w, sum, "0", terms);
    (correlates ? open_points : open_taps)(v);
    open_conditions(v);
    gw_c_add(v->w, sum, term, terms);
    gw_c_close(v->w, depth);
}

static void put_window_maximum(const window_writer *v) {
    const size_t depth = v->w->depth;
    gw_c_line(v->w, "%s most = -INFINITY;", v->w->real);
    open_taps(v);
    open_conditions(v);
    gw_c_line(v->w, "const %s x = %s;", v->w->real, v->elements[GW_AS_WIDE].text);
    gw_c_line(v->w, "if (x > most || isnan(x)) most = x;");
    gw_c_close(v->w, depth);
    gw_c_line(v->w, "%s = most;", v->elements[GW_AS_NARROW].text);
}

/* One point's part in a convolution or a share, in either direction. */
static void put_linear_window(const window_writer *v) {
    gw_c_writer *w = v->w;
    const bool convolves = v->job.form == GW_CONVOLVE;
    const char *to = v->elements[v->job.to].text, *divided = convolves ? "" : " / count";
    const gw_c_term term = gw_c_format("%s%s%s", v->elements[!v->job.to].text,
                                       convolves ? " * " : "", v->elements[GW_AS_KERNEL].text);
    if (v->job.form == GW_SHARE_EVENLY) gw_c_line(w, "const %s count = %zu;", w->real, v->taps);
    if (v->job.form == GW_SHARE_AMONG_WINNERS) {
        put_window_sum(v, "count", "1");
        gw_c_line(w, "if (count == 0) count = 1;");
    }
    if (v->job.to == GW_NARROW) {
        put_window_sum(v, "sum", term.text);
        gw_c_line(w, "%s = sum%s;", to, divided);
        return;
    }
    open_taps(v);
    open_conditions(v);
    gw_c_line(w, "%s += %s%s;", to, term.text, divided);
}

void gw_put_window_loops(gw_c_writer *w, const gw_call *call) {
    const window_writer v = begin_windows(w, call);
    if (v.job.to == GW_WIDE)
        gw_c_line(w, "for (size_t k = 0; k < %zu; k++) %s = 0;", gw_extent_size(*call->shape),
                  gw_c_element(w, call->n_sources, "k").text);
    open_counter(w, "g", v.job.groups);
    open_counter(w, "o", v.job.sides[GW_NARROW].channels);
    if (v.job.form != GW_CORRELATE) {
        open_points(&v);
        (v.job.form == GW_TAKE_MAXIMUM ? put_window_maximum : put_linear_window)(&v);
        return;
    }
    open_taps(&v);
    put_window_sum(
        &v, "sum",
        gw_c_format("%s * %s", v.elements[GW_AS_WIDE].text, v.elements[GW_AS_NARROW].text).text);
    gw_c_line(w, "%s = sum;", v.elements[GW_AS_KERNEL].text);
}
