/* A claimed derivative against the real one, at seeded random points. */
#include "check/claim.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"

enum { USUAL_POINTS = 500, TRIES_FOR_A_POINT = 20, FEWEST_POINTS = 20 };
enum { NODE_BUDGET = 100000 * USUAL_POINTS, POINTS_IN_HUGE_GRAPH = 50 };

/* An element's size is 10 to the power of a number in [low, high), plus one in ± shift that the
 * whole point shares. Points of one sign reach domains such as that of Σ log vᵢ. */
typedef struct {
    double low, high, shift, negative_share;
} point_style;

static const point_style point_styles[] = {
    {-1, 0.5, 0, 0.5}, {-1.5, 0, 0, 0}, {-3, 3, 0, 0.5}, {-1, 1.3, 0, 0.5},
    {0, 1, 2, 0},      {-1, 0, 0, 0.5}, {0, 1, 6, 0.5},  {-1, 1, 1, 1},
};

typedef struct {
    gw_claim_check check;
    size_t points;
    uint64_t seed;
    double *point, *inside; /* the one being tried, and the last one in the domain */
} claim_search;

typedef struct {
    size_t tried, counts[GW_POINT_KINDS];
    gw_point_finding finding; /* of the last point */
} claim_tally;

static void draw_elements(gw_random *random, point_style style, size_t count, double *elements) {
    const double shift = gw_random_between(random, -style.shift, style.shift);
    for (size_t i = 0; i < count; i++) {
        const double size = pow(10, shift + gw_random_between(random, style.low, style.high));
        elements[i] = gw_random_between(random, 0, 1) < style.negative_share ? -size : size;
    }
}

/* The last point inside, with one leaf or one element drawn anew: this explores a narrow domain. */
static void draw_neighbour(const claim_search *search, gw_random *random, point_style style) {
    const gw_probe *probe = &search->check.probe;
    memcpy(search->point, search->inside, probe->element_count * sizeof(double));
    size_t first = gw_random_below(random, probe->element_count), count = 1;
    if (gw_random_below(random, 2)) {
        const size_t leaf = gw_random_below(random, probe->n_leaves);
        first = 0;
        for (size_t k = 0; k < leaf; k++) first += gw_size(probe->leaves[k]);
        count = gw_size(probe->leaves[leaf]);
    }
    draw_elements(random, style, count, search->point + first);
}

static gw_point_finding judge_drawn_point(const claim_search *search, double factor) {
    gw_probe_set(&search->check.probe, search->point);
    return gw_judge_point(&search->check, factor);
}

/* Stops at a counterexample, which stays in search->point. */
static claim_tally search_points(const claim_search *search, double factor) {
    const gw_probe *probe = &search->check.probe;
    gw_random random = {search->seed};
    claim_tally tally = {0};
    bool near = false;
    while (tally.counts[GW_POINT_AGREES] < search->points && !tally.counts[GW_POINT_DIFFERS] &&
           tally.tried / TRIES_FOR_A_POINT < search->points && gw_probe_ok(probe)) {
        const size_t style = tally.tried ? gw_random_below(&random, GW_LENGTH(point_styles)) : 0;
        if (near)
            draw_neighbour(search, &random, point_styles[style]);
        else
            draw_elements(&random, point_styles[style], probe->element_count, search->point);
        tally.finding = judge_drawn_point(search, factor);
        tally.counts[tally.finding.kind]++;
        tally.tried++;
        if (probe->element_count == 0) break;
        const bool outside = tally.finding.kind == GW_POINT_OUTSIDE;
        if (!outside) memcpy(search->inside, search->point, probe->element_count * sizeof(double));
        near = outside && !near && tally.counts[GW_POINT_OUTSIDE] < tally.tried;
    }
    return tally;
}

static gw_verdict verdict_of_tally(const claim_search *search, const claim_tally *tally) {
    const size_t *counts = tally->counts, needed = gw_smaller(search->points, FEWEST_POINTS);
    if (counts[GW_POINT_DIFFERS]) return GW_REFUTED;
    /* Overflow does not explain a claim that is never finite. */
    if (counts[GW_POINT_UNDEFINED] >= needed &&
        counts[GW_POINT_UNDEFINED] + counts[GW_POINT_OUTSIDE] == tally->tried)
        return GW_REFUTED;
    const size_t doubts = counts[GW_POINT_UNCLEAR] + counts[GW_POINT_UNDEFINED];
    return counts[GW_POINT_AGREES] >= needed && counts[GW_POINT_AGREES] > doubts ? GW_HOLDS
                                                                                 : GW_UNDECIDED;
}

static double round_to_digits(double value, int digits) {
    char text[32];
    gw_format(text, sizeof text, "%.*g", digits, value);
    return gw_read_number(text, NULL);
}

/* A counterexample of few digits is easier to follow by hand. */
static gw_point_finding shorten_counterexample(const claim_search *search, gw_point_kind kind) {
    const size_t count = search->check.probe.element_count;
    for (size_t i = 0; i < count; i++) search->point[i] = round_to_digits(search->inside[i], 3);
    const gw_point_finding finding = judge_drawn_point(search, 1);
    if (finding.kind == kind) return finding;
    memcpy(search->point, search->inside, count * sizeof(double));
    return judge_drawn_point(search, 1);
}

static double find_constant_factor(const claim_search *search, gw_point_finding at) {
    const double ratio = at.claimed / at.derived;
    if (!isnormal(ratio)) return 0;
    const double factor = round_to_digits(ratio, search->check.probe.type == GW_FLOAT ? 5 : 11);
    /* At a single point, any two numbers differ by a factor. */
    if (search->points == 1 && factor != -1) return 0;
    const claim_tally tally = search_points(search, factor);
    return verdict_of_tally(search, &tally) == GW_HOLDS ? factor : 0;
}

static void report_refutation(const claim_search *search, const claim_tally *tally,
                              const gw_claim_options *options, gw_claim_report *report) {
    const gw_point_finding at = shorten_counterexample(
        search, tally->counts[GW_POINT_DIFFERS] ? GW_POINT_DIFFERS : GW_POINT_UNDEFINED);
    const size_t kept = gw_smaller(options->capacity, search->check.probe.element_count);
    if (options->counterexample)
        memcpy(options->counterexample, search->point, kept * sizeof(double));
    report->element = at.element;
    report->claimed = at.claimed;
    report->derived = at.derived;
    report->factor = find_constant_factor(search, at);
    gw_report_say(report->message, "the claim is wrong");
    if (report->factor == -1)
        gw_report_say(report->message, ": it is off only by its sign");
    else if (report->factor != 0)
        gw_report_say(report->message,
                      ": it is off only by a constant factor, being %.11g times the derivative",
                      report->factor);
}

static gw_claim_report run_claim_search(const claim_search *search,
                                        const gw_claim_options *options) {
    const claim_tally tally = search_points(search, 1);
    gw_claim_report report = {.verdict = verdict_of_tally(search, &tally),
                              .tried = tally.tried,
                              .agreed = tally.counts[GW_POINT_AGREES],
                              .outside = tally.counts[GW_POINT_OUTSIDE]};
    if (report.verdict == GW_REFUTED)
        report_refutation(search, &tally, options, &report);
    else if (report.verdict == GW_HOLDS && search->check.probe.element_count == 0)
        gw_report_say(report.message, "the claim holds at the one point given");
    else if (report.verdict == GW_HOLDS)
        gw_report_say(report.message, "the claim holds at %zu random point%s", report.agreed,
                      report.agreed == 1 ? "" : "s");
    else
        gw_report_say(
            report.message,
            "too few points were usable to tell: of %zu tried, %zu agreed, %zu lay outside "
            "the formula's domain, and %zu were lost to rounding or overflow",
            report.tried, report.agreed, report.outside,
            report.tried - report.agreed - report.outside);
    return report;
}

static bool claim_fits(const gw_probe *probe, gw_node x, gw_node claim) {
    const gw_shape wanted = gw_shape_of(x), given = gw_shape_of(claim);
    if (given.rank == 0 || (given.rank == wanted.rank &&
                            memcmp(given.dims, wanted.dims, given.rank * sizeof(size_t)) == 0))
        return true;
    gw_report_message shapes = "";
    for (size_t k = 0; k < 2; k++) {
        const gw_shape shape = k ? wanted : given;
        gw_report_say(shapes, "%s (", k ? ", but the derivative has shape" : "the claim has shape");
        for (size_t i = 0; i < shape.rank; i++)
            gw_report_say(shapes, "%s%zu", i ? "," : "", shape.dims[i]);
        gw_report_say(shapes, ")");
    }
    gw_fail(probe->graph, GW_ERROR_SHAPE, "%s: %s", probe->caller, shapes);
    return false;
}

static bool prepare_claim_search(claim_search *search, gw_node x, const gw_claim_options *options) {
    gw_claim_check *check = &search->check;
    gw_probe *probe = &check->probe;
    if (!gw_probe_begin(probe, check->y, "check_claim") || !gw_probe_owns(probe, x) ||
        !gw_probe_owns(probe, check->claim) || !gw_probe_needs_scalar(probe, check->y) ||
        !claim_fits(probe, x, check->claim) ||
        !gw_probe_tolerance(probe, options->tolerance, probe->type == GW_FLOAT ? 1e-4 : 1e-9,
                            &check->tolerance) ||
        !gw_probe_take_leaves(probe, gw_add(gw_sum(check->y), gw_sum(check->claim)),
                              options->leaves, options->n_leaves))
        return false;
    search->seed = options->seed;
    const size_t affordable = NODE_BUDGET / gw_node_count(probe->graph);
    search->points = options->points
                         ? options->points
                         : gw_larger(gw_smaller(affordable, USUAL_POINTS), POINTS_IN_HUGE_GRAPH);
    if (probe->element_count == 0) search->points = 1;
    check->derived = gw_derive(check->y, x);
    search->point = gw_probe_zeros(probe, probe->element_count, 2 * sizeof(double));
    if (search->point) search->inside = search->point + probe->element_count;
    return search->point && gw_probe_ok(probe);
}

gw_claim_report gw_check_claim(gw_node y, gw_node x, gw_node claim,
                               const gw_claim_options *options) {
    const gw_claim_options chosen = options ? *options : (gw_claim_options){0};
    claim_search search = {.check = {.y = y, .claim = claim}};
    gw_claim_report report = {0};
    if (prepare_claim_search(&search, x, &chosen)) report = run_claim_search(&search, &chosen);
    gw_release(&search.check.probe.allocator, search.point);
    if (gw_probe_end(&search.check.probe)) return report;
    report = (gw_claim_report){0};
    gw_report_say(report.message, "%s", gw_probe_error(y));
    return report;
}
