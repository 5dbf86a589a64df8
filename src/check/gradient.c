/* Gradients against finite differences. No one step suits every scale, so each element's step
 * grows from a few units in the last place until the curve's bending outweighs the rounding. */
#include <math.h>

#include "base/memory.h"
#include "check/probe.h"

typedef struct {
    gw_probe probe;
    gw_node output;
    double value, rounding, tolerance;
    double steepest; /* of the slopes that were resolved */
    gw_gradient_report worst, vaguest;
    size_t checked, unresolved;
} gradient_check;

typedef struct {
    double slope;
    double gap;   /* half the difference of the slopes to the right and to the left */
    double noise; /* what rounding may have added to the slope */
} central_difference;

typedef struct {
    double slope, uncertainty;
} slope_estimate;

static central_difference difference_at(const gradient_check *check, gw_node leaf, size_t i,
                                        double x, double step) {
    double ends[2], values[2];
    for (size_t side = 0; side < 2; side++) {
        gw_set_at(leaf, i, side ? x + step : x - step);
        ends[side] = gw_value_at(leaf, i);
        values[side] = gw_probe_value(&check->probe, check->output, 0);
    }
    const double width = ends[1] - ends[0];
    const double rounding =
        check->rounding + check->probe.epsilon * fmax(fabs(values[0]), fabs(values[1]));
    return (central_difference){(values[1] - values[0]) / width,
                                ((values[1] - check->value) - (check->value - values[0])) / width,
                                2 * rounding / width};
}

/* Extrapolates two differences to a step of 0. A gap that is still there means a kink. */
static slope_estimate extrapolate_slope(central_difference near, central_difference far,
                                        double ratio) {
    const double change = near.slope - far.slope;
    const double kink = fabs(ratio * near.gap - far.gap) / (ratio - 1);
    return (slope_estimate){near.slope + change / (ratio * ratio - 1),
                            near.noise + 2 * fabs(change) / ratio + kink};
}

static slope_estimate estimate_slope(const gradient_check *check, gw_node leaf, size_t i) {
    const double x = gw_value_at(leaf, i), longest = fmax(fabs(x), 1) / 16;
    const double shortest = x == 0 ? 0x1p-100 : 16 * check->probe.epsilon * fabs(x);
    double step = ldexp(1, ilogb(fmax(shortest, check->probe.tiny)));
    slope_estimate best = {NAN, INFINITY};
    central_difference near = difference_at(check, leaf, i, x, step);
    while (step < longest) {
        const bool lost = fabs(near.slope) < 1000 * near.noise;
        const double ratio = lost && 4096 * step < longest ? 256 : 4;
        step *= ratio;
        const central_difference far = difference_at(check, leaf, i, x, step);
        const slope_estimate estimate = extrapolate_slope(near, far, ratio);
        if (estimate.uncertainty < best.uncertainty) best = estimate;
        if (!isfinite(far.slope) || estimate.uncertainty > 8 * near.noise + best.uncertainty * 2 ||
            best.uncertainty < check->tolerance / 64 * fabs(best.slope))
            break;
        near = far;
    }
    gw_set_at(leaf, i, x);
    return best;
}

static gw_gradient_report judge_element(const gradient_check *check, gw_node leaf, size_t i,
                                        double gradient) {
    const slope_estimate estimate = estimate_slope(check, leaf, i);
    gw_gradient_report report = {.leaf = leaf,
                                 .element = i,
                                 .gradient = gradient,
                                 .estimate = estimate.slope,
                                 .uncertainty = estimate.uncertainty};
    const double size = fmax(fabs(gradient), fabs(estimate.slope));
    const double distance = fabs(gradient - estimate.slope);
    report.error = isfinite(gradient) ? (distance > 0 ? distance / size : 0) : INFINITY;
    if (!isfinite(gradient) || distance > check->tolerance * size + 4 * estimate.uncertainty)
        report.verdict = GW_REFUTED;
    else if (estimate.uncertainty < sqrt(check->tolerance) * size &&
             distance <= check->tolerance * size + estimate.uncertainty)
        report.verdict = GW_HOLDS;
    return report;
}

static void record_element(gradient_check *check, const gw_gradient_report *report) {
    check->checked++;
    if (report->verdict == GW_UNDECIDED) {
        if (check->unresolved++ == 0 || report->uncertainty > check->vaguest.uncertainty)
            check->vaguest = *report;
        return;
    }
    if (report->verdict == GW_HOLDS)
        check->steepest = fmax(check->steepest, fabs(report->estimate));
    if (report->verdict > check->worst.verdict ||
        (report->verdict == check->worst.verdict && report->error > check->worst.error))
        check->worst = *report;
}

static void check_leaf(gradient_check *check, gw_node leaf, const double *gradients, size_t most) {
    const size_t size = gw_size(leaf), count = most ? gw_smaller(most, size) : size;
    for (size_t n = 0; n < count && gw_probe_ok(&check->probe); n++) {
        /* The offset keeps a sample of a matrix from staying in one column. */
        const size_t i = (size_t)((uint64_t)n * size / count) + n % (size / count);
        if (isinf(gw_value_at(leaf, i))) continue; /* a mask: no step moves it */
        const gw_gradient_report report = judge_element(check, leaf, i, gradients[i]);
        record_element(check, &report);
    }
}

static void check_leaves(gradient_check *check, size_t most) {
    const gw_probe *probe = &check->probe;
    gw_walk walk = {0};
    double *gradients = gw_probe_zeros(probe, probe->element_count, sizeof *gradients);
    if (gradients && gw_probe_walk(probe, &walk, check->output)) {
        check->rounding = gw_probe_rounding(probe, &walk);
        for (size_t k = 0, at = 0; k < probe->n_leaves; at += gw_size(probe->leaves[k++]))
            gw_grads(probe->leaves[k], gw_size(probe->leaves[k]), gradients + at);
        for (size_t k = 0, at = 0; k < probe->n_leaves; at += gw_size(probe->leaves[k++]))
            check_leaf(check, probe->leaves[k], gradients + at, most);
    }
    gw_walk_free(&walk);
    gw_release(&probe->allocator, gradients);
}

/* An unresolved element is harmless only when its whole uncertainty is small beside the slopes
 * that were resolved. */
static gw_gradient_report conclude_gradient_check(const gradient_check *check) {
    const bool vague = check->unresolved &&
                       !(check->vaguest.uncertainty < sqrt(check->tolerance) * check->steepest);
    gw_gradient_report report =
        check->worst.verdict != GW_REFUTED && vague ? check->vaguest : check->worst;
    report.checked = check->checked;
    report.unresolved = check->unresolved;
    if (report.checked == 0) {
        gw_report_say(report.message, "there is no element to check");
        return report;
    }
    if (report.verdict == GW_HOLDS)
        gw_report_say(report.message, "%zu of %zu elements agree and none differs; the worst is ",
                      report.checked - report.unresolved, report.checked);
    else if (report.verdict == GW_REFUTED)
        gw_report_say(report.message, "the gradient is wrong at ");
    else
        gw_report_say(report.message,
                      "the slope cannot be measured here (it is 0, at a kink, or lost in "
                      "rounding), so try another point; the least certain is ");
    gw_report_say(report.message, "%s: backward gives %.9g, finite differences %.9g ± %.1g",
                  gw_label_element(report.leaf, report.element).text, report.gradient,
                  report.estimate, report.uncertainty);
    return report;
}

static gw_gradient_report run_gradient_check(gradient_check *check, size_t most) {
    check->value = gw_value_at(check->output, 0);
    if (isfinite(check->value)) {
        check_leaves(check, most);
        return conclude_gradient_check(check);
    }
    gw_gradient_report report = {
        .verdict = GW_REFUTED, .gradient = NAN, .estimate = NAN, .error = INFINITY};
    gw_report_say(report.message, "the output is not finite; gw_trace finds where that began");
    return report;
}

gw_gradient_report gw_check_gradient(gw_node output, const gw_gradient_check_options *options) {
    const gw_gradient_check_options chosen = options ? *options : (gw_gradient_check_options){0};
    gradient_check check = {.output = output};
    gw_probe *probe = &check.probe;
    gw_gradient_report report = {0};
    if (gw_probe_begin(probe, output, "check_gradient") && gw_probe_needs_scalar(probe, output) &&
        gw_probe_tolerance(probe, chosen.tolerance, probe->type == GW_FLOAT ? 1e-2 : 1e-6,
                           &check.tolerance) &&
        gw_probe_take_leaves(probe, output, chosen.leaves, chosen.n_leaves))
        report = run_gradient_check(&check, chosen.max_elements);
    if (gw_probe_end(probe)) return report;
    report = (gw_gradient_report){0};
    gw_report_say(report.message, "%s", gw_probe_error(output));
    return report;
}
