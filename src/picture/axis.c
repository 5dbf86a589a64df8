#include "picture/axis.h"

#include <float.h>
#include <math.h>

#include "picture/markup.h"
#include "system/target.h" /* for an accurate pow */

void gw_bounds_add(gw_bounds *bounds, double value) {
    if (!isfinite(value)) return;
    if (!bounds->found || value < bounds->low) bounds->low = value;
    if (!bounds->found || value > bounds->high) bounds->high = value;
    bounds->found = true;
}

static double within_doubles(double value) { return fmin(fmax(value, -DBL_MAX), DBL_MAX); }

/* Halves, here and below, because the whole length may overflow. */
static double half_length(double low, double high) { return high / 2 - low / 2; }

gw_axis gw_axis_around(gw_bounds bounds, double margin, bool logarithmic) {
    if (!bounds.found) bounds = (gw_bounds){logarithmic ? 0.1 : 0, 1, true};
    const double low = logarithmic ? log10(bounds.low) : bounds.low;
    const double high = logarithmic ? log10(bounds.high) : bounds.high;
    const double size = fmax(fabs(low), fabs(high)), half = half_length(low, high);
    double spare = 2 * margin * half;
    if (half <= 1e-14 * fmax(size, logarithmic ? 1 : 1e-286))
        spare = logarithmic ? 0.5 : size < 1e-290 ? 1 : size / 10;
    if (!logarithmic)
        return (gw_axis){.low = within_doubles(low - spare), .high = within_doubles(high + spare)};
    return (gw_axis){.low = fmax(pow(10, low - spare), DBL_TRUE_MIN),
                     .high = within_doubles(pow(10, high + spare)),
                     .logarithmic = true};
}

/* The quotient keeps the digits of a narrow range, but may overflow. */
static double log_of_ratio(double a, double b) {
    return isnormal(a / b) ? log(a / b) : log(a) - log(b);
}

double gw_axis_share(const gw_axis *axis, double value) {
    if (axis->logarithmic)
        return log_of_ratio(value, axis->low) / log_of_ratio(axis->high, axis->low);
    return (axis->reversed ? half_length(value, axis->high) : half_length(axis->low, value)) /
           half_length(axis->low, axis->high);
}

double gw_axis_value(const gw_axis *axis, double share) {
    if (axis->logarithmic) return exp(log(axis->low) * (1 - share) + log(axis->high) * share);
    return axis->low * (1 - share) + axis->high * share;
}

static void add_tick(gw_ticks *ticks, const gw_axis *axis, double value, gw_digits label) {
    const double share = gw_axis_share(axis, value);
    if (!(share > -1e-9 && share < 1 + 1e-9) || ticks->count == GW_MOST_TICKS) return;
    if (ticks->count > 0 && value <= ticks->values[ticks->count - 1]) return;
    ticks->values[ticks->count] = value;
    ticks->labels[ticks->count++] = label;
}

/* The least of 1, 2, 5, 10 ... that reaches `rough`. */
static double round_step(double rough) {
    const double power = pow(10, floor(log10(rough))), lead = rough / power;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

static gw_digits linear_tick_label(double value, double step, double size) {
    const double last_place = floor(log10(step) + 1e-9);
    if (size >= 1e7 || size < 1e-3)
        return gw_shown(value, (size_t)fmax(1, floor(log10(size)) - last_place + 1));
    gw_digits label;
    gw_format(label.text, sizeof label.text, "%.*f", (int)fmax(0, -last_place),
              value == 0 ? 0 : value);
    return label;
}

static gw_ticks linear_ticks(const gw_axis *axis, size_t wanted) {
    gw_ticks ticks = {0};
    const double rough = half_length(axis->low, axis->high) / (double)wanted * 2;
    const double step = round_step(fmax(rough, axis->whole ? 1 : DBL_MIN));
    const double first = floor(axis->low / step), size = fmax(fabs(axis->low), fabs(axis->high));
    for (size_t i = 0; i <= wanted + 1; i++) {
        const double value = (first + (double)i) * step;
        add_tick(&ticks, axis, value, linear_tick_label(value, step, size));
    }
    return ticks;
}

static gw_ticks logarithmic_ticks(const gw_axis *axis, size_t wanted) {
    static const double leads[] = {1, 2, 5};
    const double decades = log10(axis->high) - log10(axis->low);
    if (decades < 1) return linear_ticks(axis, wanted);
    gw_ticks ticks = {0};
    const int stride = (int)round_step(fmax(1, decades / (double)(wanted + 2)));
    const int first = stride * (int)floor(log10(axis->low) / stride);
    for (int power = first; power <= log10(axis->high) + 1; power += stride)
        for (size_t i = 0; i < (decades < 3 ? 3U : 1U); i++) {
            const double value = leads[i] * pow(10, power);
            gw_digits label = gw_shown(value, 6);
            if (axis->low <= 1e-5 || axis->high > 1e6)
                gw_format(label.text, sizeof label.text, "%.0fe%d", leads[i], power);
            add_tick(&ticks, axis, value, value == 1 ? (gw_digits){"1"} : label);
        }
    return ticks;
}

gw_ticks gw_axis_ticks(const gw_axis *axis, size_t wanted) {
    return axis->logarithmic ? logarithmic_ticks(axis, wanted) : linear_ticks(axis, wanted);
}
