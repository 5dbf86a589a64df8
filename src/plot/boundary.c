/* Labelled points over the regions of a classifier. */
#include <gradweave/plot.h>

#include <float.h>
#include <math.h>

#include "base/failure.h"
#include "base/memory.h"
#include "picture/markup.h"
#include "picture/palette.h"
#include "plot/field.h"
#include "plot/marks.h"

enum { BOUNDARY_MOST_CLASSES = 1000, BOUNDARY_BATCH = GW_FIELD_COLUMNS };

typedef struct {
    size_t winner; /* SIZE_MAX where a score is NaN */
    double lead;   /* over the runner-up; above 0 */
} class_verdict;

typedef struct {
    gw_boundary_view view;
    gw_height_field field;
    gw_crowd crowd;
    class_verdict verdicts[GW_FIELD_ROWS][GW_FIELD_COLUMNS];
    double scores[]; /* [BOUNDARY_BATCH][outputs] */
} boundary_work;

static class_verdict verdict_of(const gw_boundary_view *view, const double *scores) {
    const double pair[] = {view->threshold, scores[0]};
    const size_t count = view->outputs == 1 ? 2 : view->outputs;
    if (view->outputs == 1) scores = pair;
    size_t winner = 0;
    double second = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isnan(scores[i])) return (class_verdict){SIZE_MAX, NAN};
        if (i == 0) continue;
        second = fmax(second, fmin(scores[i], scores[winner]));
        if (scores[i] > scores[winner] || (view->outputs == 1 && scores[i] == scores[winner]))
            winner = i;
    }
    return (class_verdict){winner, fmax(scores[winner] - second, DBL_MIN)};
}

static bool classify_points(gw_canvas *canvas, boundary_work *work, size_t n, const double *points,
                            class_verdict *verdicts) {
    if (!gw_canvas_evaluate(canvas, &work->view.scores, n, points, work->scores)) return false;
    for (size_t i = 0; i < n; i++)
        verdicts[i] = verdict_of(&work->view, work->scores + i * work->view.outputs);
    return true;
}

/* The lead, counted against every other class, passes through 0 at the border. */
static void put_class_region(gw_canvas *canvas, boundary_work *work, size_t which) {
    bool wins = false;
    for (size_t y = 0; y < GW_FIELD_ROWS; y++)
        for (size_t x = 0; x < GW_FIELD_COLUMNS; x++) {
            const class_verdict verdict = work->verdicts[y][x];
            work->field.heights[y][x] = verdict.winner == which ? verdict.lead : -verdict.lead;
            wins |= verdict.winner == which;
        }
    if (!wins) return;
    gw_text_put(&canvas->marks, "<path");
    gw_put_tint(&canvas->marks, which);
    gw_text_put(&canvas->marks, " class=\"region\" d=\"");
    gw_field_outline(&work->field, 0, &canvas->marks);
    gw_text_put(&canvas->marks, "\" fill-rule=\"evenodd\" stroke=\"" GW_MUTED
                                "\" stroke-width=\"1.2\" stroke-linejoin=\"round\"/>\n");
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
    if (put_class_regions(canvas, work)) put_class_points(canvas, work);
}

static bool check_boundary(gw_canvas *canvas, const gw_boundary_view *view) {
    if (view->n_classes > BOUNDARY_MOST_CLASSES)
        gw_failure_set(&canvas->error, GW_ERROR_LIMIT, "%s: more than %d classes", canvas->caller,
                       BOUNDARY_MOST_CLASSES);
    gw_canvas_require(
        canvas, view->outputs == view->n_classes || (view->outputs == 1 && view->n_classes == 2),
        "outputs must equal n_classes, or be 1 for two classes");
    gw_canvas_require(canvas, view->count == 0 || (view->points && view->classes),
                      "the points or their classes are NULL");
    gw_canvas_require(canvas, view->count <= PTRDIFF_MAX / (2 * sizeof(double)), "too many points");
    for (size_t i = 0; i < view->count && canvas->error.status == GW_OK; i++)
        if (view->classes[i] >= view->n_classes)
            gw_failure_set(&canvas->error, GW_ERROR_ARGUMENT,
                           "%s: point %zu has class %zu, but there are %zu classes", canvas->caller,
                           i, view->classes[i], view->n_classes);
    return canvas->error.status == GW_OK;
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
