/* Labelled points over the regions of a classifier. */
#include <gradweave/plot.h>

#include <float.h>
#include <math.h>

#include "base/failure.h"
#include "base/memory.h"
#include "picture/markup.h"
#include "picture/palette.h"
#include "plot/boundary.h"
#include "plot/field.h"
#include "plot/marks.h"

enum { BOUNDARY_MOST_CLASSES = 1000, BOUNDARY_BATCH = GW_FIELD_COLUMNS, CONFIDENCE_LEVELS = 4 };

typedef struct {
    size_t winner; /* SIZE_MAX where a score is NaN */
    double lead;   /* over the runner-up; above 0 */
    double chance; /* the winner's score, if the scores could be probabilities; else NaN */
} class_verdict;

typedef struct {
    gw_boundary_view view;
    gw_height_field field;
    gw_crowd crowd;
    gw_pixel names[GW_MAX_PLOTTED_LINES];
    gw_ticks levels; /* of confidence */
    bool by_chance;  /* rather than by lead */
    class_verdict verdicts[GW_FIELD_ROWS][GW_FIELD_COLUMNS];
    double scores[]; /* [BOUNDARY_BATCH][outputs] */
} boundary_work;

static double top_probability(const gw_boundary_view *view, const double *scores) {
    double top = view->outputs == 1 && view->threshold == 0.5 ? 1 - scores[0] : 0, sum = top;
    for (size_t i = 0; i < view->outputs; i++) {
        top = fmax(top, scores[i]);
        sum += fabs(scores[i]);
    }
    return top <= 1 && fabs(sum - 1) < 1e-4 ? top : NAN;
}

static class_verdict verdict_of(const gw_boundary_view *view, const double *scores) {
    const double pair[] = {view->threshold, scores[0]};
    const size_t count = view->outputs == 1 ? 2 : view->outputs;
    const double chance = top_probability(view, scores);
    if (view->outputs == 1) scores = pair;
    size_t winner = 0;
    double second = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isnan(scores[i])) return (class_verdict){SIZE_MAX, NAN, NAN};
        if (i == 0) continue;
        second = fmax(second, fmin(scores[i], scores[winner]));
        if (scores[i] > scores[winner] || (view->outputs == 1 && scores[i] == scores[winner]))
            winner = i;
    }
    return (class_verdict){winner, fmax(scores[winner] - second, DBL_MIN), chance};
}

static bool classify_points(gw_canvas *canvas, boundary_work *work, size_t n, const double *points,
                            class_verdict *verdicts) {
    if (!gw_canvas_evaluate(canvas, &work->view.scores, n, points, work->scores)) return false;
    for (size_t i = 0; i < n; i++)
        verdicts[i] = verdict_of(&work->view, work->scores + i * work->view.outputs);
    return true;
}

static void choose_confidence_levels(boundary_work *work) {
    gw_bounds leads = {0};
    work->by_chance = true;
    for (size_t y = 0; y < GW_FIELD_ROWS; y++)
        for (size_t x = 0; x < GW_FIELD_COLUMNS; x++) {
            gw_bounds_add(&leads, work->verdicts[y][x].lead);
            work->by_chance &= !isnan(work->verdicts[y][x].chance);
        }
    if (leads.low == leads.high) return; /* decisions have no confidence to show */
    const gw_axis range = {.low = leads.high / 100, .high = leads.high * 0.95};
    work->levels = work->by_chance ? (gw_ticks){3, {0.7, 0.9, 0.99}, {{"0.7"}, {"0.9"}, {"0.99"}}}
                                   : gw_axis_ticks(&range, CONFIDENCE_LEVELS);
}

static void add_confidence_keys(gw_canvas *canvas, const boundary_work *work) {
    const char *heading = work->by_chance           ? "probability"
                          : work->view.outputs == 1 ? "|score − threshold|"
                                                    : "lead of the top score";
    if (work->levels.count) gw_canvas_add_key(canvas, (gw_key){GW_KEY_HEADING, .label = heading});
    for (size_t i = work->levels.count; i-- > 0;) {
        gw_key key = {.kind = GW_KEY_BAND};
        const unsigned grey = 90 + (unsigned)(165 * pow(1 - GW_TINT, (double)i + 2));
        gw_format(key.colour, sizeof key.colour, "#%06x", grey * 0x010101);
        gw_format(key.text, sizeof key.text, "≥ %s", work->levels.labels[i].text);
        gw_canvas_add_key(canvas, key);
    }
}

/* Counted against every other class, the lead passes through 0 at the border. False if the class
 * wins nowhere. */
static bool fill_class_field(boundary_work *work, size_t which, bool by_chance) {
    bool wins = false;
    for (size_t y = 0; y < GW_FIELD_ROWS; y++)
        for (size_t x = 0; x < GW_FIELD_COLUMNS; x++) {
            const class_verdict verdict = work->verdicts[y][x];
            const double height = by_chance ? verdict.chance : verdict.lead;
            work->field.heights[y][x] = verdict.winner == which ? height : -height;
            wins |= verdict.winner == which;
        }
    return wins;
}

/* Each level of confidence adds a layer of the tint. */
static void put_class_region(gw_canvas *canvas, boundary_work *work, size_t which) {
    if (!fill_class_field(work, which, false)) return;
    for (size_t i = 0; i <= work->levels.count; i++) {
        if (i == 1 && work->by_chance) fill_class_field(work, which, true);
        gw_text_put(&canvas->marks, "<path");
        gw_put_tint(&canvas->marks, which);
        gw_text_printf(&canvas->marks, " class=\"%s\" d=\"", i ? "confidence" : "region");
        gw_field_outline(&work->field, i ? work->levels.values[i - 1] : 0, &canvas->marks);
        gw_text_printf(&canvas->marks,
                       "\" fill-rule=\"evenodd\" stroke=\"%s\" stroke-width=\"2\" "
                       "stroke-linejoin=\"round\"/>\n",
                       i ? "none" : GW_MUTED);
    }
}

static bool has_room_for_name(const boundary_work *work, size_t unit, gw_pixel at) {
    bool room = fabs(at.x - GW_CANVAS_WIDTH / 2.0) < GW_CANVAS_WIDTH / 2.0 - 30 &&
                fabs(at.y - GW_CANVAS_HEIGHT / 2.0) < GW_CANVAS_HEIGHT / 2.0 - 30;
    for (size_t i = 0; i < unit; i++)
        room &= hypot(at.x - work->names[i].x, at.y - work->names[i].y) > 30;
    return room;
}

/* The name goes near an end of the line, on a tick towards the side where the unit fires. */
static void put_unit_line(gw_canvas *canvas, boundary_work *work, size_t unit) {
    const gw_placed_line line = gw_canvas_place_line(canvas, work->view.lines + 3 * unit);
    gw_pixel *at = &work->names[unit];
    int along = -GW_CANVAS_WIDTH;
    do {
        along += 4;
        *at = (gw_pixel){line.foot.x - along * sin(line.angle) + 22 * cos(line.angle),
                         line.foot.y + along * cos(line.angle) + 22 * sin(line.angle)};
    } while (along < GW_CANVAS_WIDTH && !has_room_for_name(work, unit, *at));
    gw_begin_line_group(&canvas->marks, line);
    gw_text_printf(&canvas->marks,
                   "<path class=\"unit\" d=\"M0 -999V999M0 %dh11\"" GW_UNIT_STROKE "/></g>"
                   "<text x=\"%.1f\" y=\"%.1f\" font-size=\"14\" text-anchor=\"middle\" "
                   "fill=\"" GW_INK "\">h%s</text>\n",
                   along, at->x, at->y + 5, gw_subscript(unit + 1).text);
}

static bool put_class_regions(gw_canvas *canvas, boundary_work *work) {
    bool undefined = false;
    for (size_t row = 0; row < GW_FIELD_ROWS; row++) {
        double points[2 * GW_FIELD_COLUMNS];
        gw_field_row_points(canvas, row, points);
        if (!classify_points(canvas, work, GW_FIELD_COLUMNS, points, work->verdicts[row]))
            return false;
        for (size_t i = 0; i < GW_FIELD_COLUMNS; i++)
            undefined |= work->verdicts[row][i].winner == SIZE_MAX;
    }
    if (!work->view.hide_confidence) choose_confidence_levels(work);
    for (size_t i = 0; i < work->view.n_classes; i++) put_class_region(canvas, work, i);
    if (undefined) gw_text_put(&canvas->notes, "a score is NaN where the plot is white\n");
    return true;
}

static void put_class_points(gw_canvas *canvas, boundary_work *work) {
    const gw_boundary_view *view = &work->view;
    gw_key ring = {.kind = GW_KEY_RING};
    size_t missing = 0, wrong = 0;
    class_verdict verdicts[BOUNDARY_BATCH];
    for (size_t i = 0; i < view->count; i++) {
        const double *point = view->points + 2 * i;
        const size_t n = gw_smaller(BOUNDARY_BATCH, view->count - i);
        if (i % BOUNDARY_BATCH == 0 && !classify_points(canvas, work, n, point, verdicts)) return;
        gw_pixel at;
        if (!gw_canvas_locate(canvas, point[0], point[1], &at)) {
            missing++;
            continue;
        }
        gw_canvas_marker(canvas, &work->crowd,
                         &(gw_key){.kind = GW_KEY_MARKER, .style = view->classes[i]}, at);
        if (verdicts[i % BOUNDARY_BATCH].winner == view->classes[i]) continue;
        gw_canvas_marker(canvas, &work->crowd, &ring, at);
        wrong++;
    }
    gw_format(ring.text, sizeof ring.text, "wrong: %s of %s", gw_counted(wrong).text,
              gw_counted(view->count - missing).text);
    if (wrong > 0) gw_canvas_add_key(canvas, ring);
    gw_canvas_note(canvas, missing, "not drawn: NaN or infinite");
}

static void put_boundary(gw_canvas *canvas, const gw_boundary_view *view) {
    boundary_work *work = gw_canvas_scratch(
        canvas, 1, sizeof *work + BOUNDARY_BATCH * view->outputs * sizeof(double));
    if (!work) return;
    work->view = *view;
    if (!put_class_regions(canvas, work)) return;
    for (size_t i = 0; i < view->n_lines; i++) put_unit_line(canvas, work, i);
    put_class_points(canvas, work);
    if (view->n_lines)
        gw_canvas_add_key(
            canvas, (gw_key){GW_KEY_UNIT,
                             .label = "net = 0 for a hidden unit,\nlabelled on the side net > 0"});
    add_confidence_keys(canvas, work);
}

bool gw_canvas_frame_classes(gw_canvas *canvas, const gw_boundary_view *view) {
    if (view->count > 0 && !(view->points && view->classes))
        return gw_canvas_require(canvas, false, "the points or their classes are NULL");
    gw_canvas_require(canvas, view->count <= PTRDIFF_MAX / (2 * sizeof(double)), "too many points");
    for (size_t i = 0; i < view->count && canvas->error.status == GW_OK; i++)
        if (view->classes[i] >= view->n_classes)
            gw_failure_set(&canvas->error, GW_ERROR_ARGUMENT,
                           "%s: point %zu has class %zu, but there are %zu classes", canvas->caller,
                           i, view->classes[i], view->n_classes);
    if (canvas->error.status != GW_OK) return false;
    gw_bounds x = {0}, y = {0};
    for (size_t i = 0; i < view->count; i++) {
        gw_bounds_add(&x, view->points[2 * i]);
        gw_bounds_add(&y, view->points[2 * i + 1]);
    }
    /* A few points, as of a truth table, need more room around them to show the regions. */
    const double margin = view->count <= 16 ? 0.3 : 0.07;
    gw_canvas_fit_x(canvas, x, margin);
    gw_canvas_fit_y(canvas, y, margin, false);
    for (size_t i = 0; i < view->n_classes; i++) {
        gw_key key = {.kind = GW_KEY_CLASS, .style = i};
        key.label = view->class_names ? view->class_names[i] : NULL;
        gw_format(key.text, sizeof key.text, "class %zu", i);
        gw_canvas_add_key(canvas, key);
    }
    return true;
}

static bool check_boundary(gw_canvas *canvas, const gw_boundary_view *view) {
    if (view->n_classes > BOUNDARY_MOST_CLASSES)
        gw_failure_set(&canvas->error, GW_ERROR_LIMIT, "%s: more than %d classes", canvas->caller,
                       BOUNDARY_MOST_CLASSES);
    gw_canvas_require(
        canvas, view->outputs == view->n_classes || (view->outputs == 1 && view->n_classes == 2),
        "outputs must equal n_classes, or be 1 for two classes");
    gw_canvas_require(canvas, view->n_lines <= (view->lines ? GW_MAX_PLOTTED_LINES : 0),
                      "the lines are NULL, or more than GW_MAX_PLOTTED_LINES");
    return gw_canvas_frame_classes(canvas, view);
}

gw_status gw_plot_boundary(const gw_boundary_view *boundary, const char *path,
                           const gw_plot_options *options, gw_failure *failure) {
    gw_boundary_view view = boundary ? *boundary : (gw_boundary_view){0};
    if (view.n_classes == 0) view.n_classes = 2;
    if (view.outputs == 0) view.outputs = 1;
    /* A lone class has no threshold to pass. */
    if (view.n_classes == 1) view.threshold = INFINITY;
    gw_canvas canvas;
    if (gw_canvas_begin(&canvas, __func__, path, options, failure) &&
        check_boundary(&canvas, &view))
        put_boundary(&canvas, &view);
    return gw_canvas_finish(&canvas);
}
