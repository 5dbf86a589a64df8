/* A claimed derivative against the real one, at seeded random points. */
#include "check/claim.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "graph/handles.h"

enum { USUAL_POINTS = 500, TRIES_FOR_A_POINT = 20, FEWEST_POINTS = 20 };
enum { NODE_BUDGET = 100000 * USUAL_POINTS, POINTS_IN_HUGE_GRAPH = 50 };

/* An element's size is 10 to the power of a number in [low, high), plus one in ± shift that the
 * whole point shares. Points of one sign reach domains such as that of Σ log vᵢ. */
typedef struct {
    double low, high, shift, negative_share;
} point_style;

enum { MILD_POINT_STYLES = 2 };
static const point_style point_styles[] = {
    {-1, 0.5, 0, 0.5}, {-1.5, 0, 0, 0}, {-3, 3, 0, 0.5}, {-1, 1.3, 0, 0.5},
    {0, 1, 2, 0},      {-1, 0, 0, 0.5}, {0, 1, 6, 0.5},  {-1, 1, 1, 1},
};

typedef struct {
    gw_claim_check check;
    size_t points;
    uint64_t seed;
    const gw_domain *domains;
    bool has_factorization; /* whose rounding error has no bound where sizes differ widely */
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

static void normalise_rows(double *elements, size_t size, size_t length) {
    for (double *row = elements; row < elements + size; row += length) {
        double total = 0;
        for (size_t i = 0; i < length; i++) total += row[i];
        for (size_t i = 0; i < length; i++) row[i] /= total;
    }
}

/* A diagonal that outweighs the rest of its row makes the matrix positive definite. */
static void symmetrise(double *matrix, size_t n, bool definite) {
    for (size_t i = 0; i < n; i++) {
        double rest = 0;
        for (size_t j = 0; j < n; j++) {
            if (j < i) matrix[i * n + j] = matrix[j * n + i];
            rest += j == i ? 0 : fabs(matrix[i * n + j]);
        }
        if (definite && matrix[i * n + i] <= rest)
            matrix[i * n + i] = fabs(matrix[i * n + i]) + rest;
    }
}

static void set_within_domains(const gw_probe *probe, const gw_domain *domains, double *point) {
    double *elements = point;
    for (size_t k = 0; domains && k < probe->n_leaves; elements += gw_size(probe->leaves[k++])) {
        const size_t size = gw_size(probe->leaves[k]);
        const gw_shape shape = gw_shape_of(probe->leaves[k]);
        for (size_t i = 0;
             (domains[k] == GW_POSITIVE || domains[k] == GW_PROBABILITIES) && i < size; i++)
            elements[i] = fabs(elements[i]);
        if (domains[k] == GW_PROBABILITIES)
            normalise_rows(elements, size, shape.rank ? shape.dims[shape.rank - 1] : 1);
        if (domains[k] >= GW_SYMMETRIC)
            symmetrise(elements, shape.dims[0], domains[k] == GW_POSITIVE_DEFINITE);
    }
    gw_probe_set(probe, point);
}

void gw_draw_mild_point(const gw_probe *probe, const gw_domain *domains, gw_random *random,
                        bool positive, double *point) {
    draw_elements(random, (point_style){-0.7, 0.1, 0, positive ? 0 : 0.5}, probe->element_count,
                  point);
    set_within_domains(probe, domains, point);
}

static gw_point_finding judge_drawn_point(const claim_search *search, double factor) {
    set_within_domains(&search->check.probe, search->domains, search->point);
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
        const size_t style = tally.tried ? gw_random_below(&random, search->has_factorization
                                                                        ? MILD_POINT_STYLES
                                                                        : GW_LENGTH(point_styles))
                                         : 0;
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

/* A counterexample of few digits is easier to follow by hand. */
static gw_point_finding shorten_counterexample(const claim_search *search, gw_point_kind kind) {
    const size_t count = search->check.probe.element_count;
    for (size_t i = 0; i < count; i++) search->point[i] = gw_round_to_digits(search->inside[i], 3);
    const gw_point_finding finding = judge_drawn_point(search, 1);
    if (finding.kind == kind) return finding;
    memcpy(search->point, search->inside, count * sizeof(double));
    return judge_drawn_point(search, 1);
}

static double find_constant_factor(const claim_search *search, gw_point_finding at) {
    const double ratio = at.claimed / at.derived;
    if (!isnormal(ratio)) return 0;
    const double factor = gw_round_to_digits(ratio, search->check.probe.type == GW_FLOAT ? 5 : 11);
    /* At a single point, any two numbers differ by a factor. */
    if (search->points == 1 && factor != -1) return 0;
    const claim_tally tally = search_points(search, factor);
    return verdict_of_tally(search, &tally) == GW_HOLDS ? factor : 0;
}

void gw_say_factor(gw_report_message message, double factor) {
    if (factor == -1)
        gw_report_say(message, "it is off only by its sign");
    else
        gw_report_say(message, "it is off only by a constant factor (%.11g times the derivative)",
                      factor);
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
    gw_report_say(report->message, "the claim is wrong%s", report->factor != 0 ? ": " : "");
    if (report->factor != 0) gw_say_factor(report->message, report->factor);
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

void gw_say_shapes(gw_report_message message, gw_node claim, gw_node derived) {
    gw_report_say(message, "the claim has shape %s, ", gw_extent_print(gw_extent_of(claim)).text);
    gw_report_say(message, "but the derivative has shape %s",
                  gw_extent_print(gw_extent_of(derived)).text);
}

static bool claim_fits(const gw_probe *probe, gw_node x, gw_node claim) {
    if (gw_rank_of(claim) == 0 || gw_extent_equal(gw_extent_of(claim), gw_extent_of(x)))
        return true;
    gw_report_message shapes = "";
    gw_say_shapes(shapes, claim, x);
    gw_fail(probe->graph, GW_ERROR_SHAPE, "%s: %s", probe->caller, shapes);
    return false;
}

static bool domains_fit(const gw_probe *probe, const gw_claim_options *options) {
    for (size_t k = 0; options->domains && k < probe->n_leaves; k++) {
        const gw_shape shape = gw_shape_of(probe->leaves[k]);
        if (options->leaves && (options->domains[k] < GW_SYMMETRIC ||
                                (shape.rank == 2 && shape.dims[0] == shape.dims[1])))
            continue;
        gw_fail(probe->graph, GW_ERROR_ARGUMENT,
                "%s: to give domains, give leaves too; a symmetric leaf must be square",
                probe->caller);
    }
    return gw_probe_ok(probe);
}

/* Without a derivative, it is that by x. */
static bool prepare_claim_search(claim_search *search, gw_node x, const gw_claim_options *options) {
    gw_claim_check *check = &search->check;
    gw_probe *probe = &check->probe;
    if (!gw_probe_begin(probe, check->y, "check_claim") || !gw_probe_owns(probe, x) ||
        !gw_probe_owns(probe, check->claim) ||
        (!check->derived.graph && !gw_probe_needs_scalar(probe, check->y)) ||
        !claim_fits(probe, x, check->claim) ||
        !gw_probe_tolerance(probe, options->tolerance, probe->type == GW_FLOAT ? 1e-4 : 1e-9,
                            &check->tolerance) ||
        !gw_probe_take_leaves(probe, gw_add(gw_sum(check->y), gw_sum(check->claim)),
                              options->leaves, options->n_leaves) ||
        !domains_fit(probe, options))
        return false;
    search->seed = options->seed, search->domains = options->domains;
    for (size_t d = 0; d < probe->graph->n_tensors; d++)
        search->has_factorization |= probe->graph->tensors[d].operation.op == GW_OP_LU ||
                                     probe->graph->tensors[d].operation.op == GW_OP_CHOLESKY;
    const size_t affordable = NODE_BUDGET / gw_node_count(probe->graph);
    search->points = options->points
                         ? options->points
                         : gw_larger(gw_smaller(affordable, USUAL_POINTS), POINTS_IN_HUGE_GRAPH);
    if (probe->element_count == 0) search->points = 1;
    if (!check->derived.graph) check->derived = gw_derive(check->y, x);
    if (gw_size(check->y) > 1) check->y = gw_sum(check->y);
    search->point = gw_probe_zeros(probe, probe->element_count, 2 * sizeof(double));
    if (search->point) search->inside = search->point + probe->element_count;
    return search->point && gw_probe_ok(probe);
}

static gw_claim_report check_claim_by(gw_claim_check check, gw_node x,
                                      const gw_claim_options *options) {
    const gw_claim_options chosen = options ? *options : (gw_claim_options){0};
    claim_search search = {.check = check};
    gw_claim_report report = {0};
    if (prepare_claim_search(&search, x, &chosen)) report = run_claim_search(&search, &chosen);
    gw_release(&search.check.probe.allocator, search.point);
    if (gw_probe_end(&search.check.probe)) return report;
    report = (gw_claim_report){0};
    gw_report_say(report.message, "%s", gw_probe_error(check.y));
    return report;
}

gw_claim_report gw_check_claim(gw_node y, gw_node x, gw_node claim,
                               const gw_claim_options *options) {
    return check_claim_by((gw_claim_check){.y = y, .claim = claim}, x, options);
}

gw_claim_report gw_compare_claim(gw_node y, gw_node derived, gw_node claim,
                                 const gw_claim_options *options) {
    return check_claim_by((gw_claim_check){.y = y, .derived = derived, .claim = claim}, derived,
                          options);
}
