/* Judges a typed claim under each usual reading of it, before it calls it wrong. */
#include "check/exercise.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum { MOST_READINGS = 64, MOST_CHOICES_AT_ONCE = 3, NODES_FOR_READINGS = 2000000 };

static const char *const choice_words[] = {
    "* as the matrix product",
    "a sum or mean of each row as a column",
    "a vector beside a matrix as a column",
    "a power of a matrix as a matrix product",
    "· as the elementwise product",
    "|…| the other way: as a norm, a determinant or an absolute value",
    "Σ as covering the whole term after it",
    "^T the other way: as a transpose or a power",
    "axes as counted from 1",
    "subscripts as counted from 0",
    "vectors as rows",
    "adjacent letters as factors",
    "adjacent letters as one name",
};

typedef struct {
    unsigned formula, claim;
} reading_choices;

static void add_reading(gw_marking *marking, const char *words) {
    gw_report_say(marking->reading, "%s%s", *marking->reading ? ", and " : "", words);
}

static gw_claim_options options_for(const gw_marker *marker) {
    const gw_exercise *exercise = marker->exercise;
    return (gw_claim_options){marker->varied, marker->n_varied,    exercise->points,
                              exercise->seed, exercise->tolerance, .domains = marker->domains};
}

/* Tries each layout, and for δ each sign. Without one that holds, the first speaks for all. */
static gw_claim_report judge_reading(gw_marker *marker, gw_claim_options options, bool explains) {
    gw_claim_report first = {0};
    for (gw_claim_layout layout = 0; layout < GW_LAYOUTS && !gw_error(marker->graph); layout++) {
        const gw_node claim =
            gw_lay_claim(marker, marker->claim, marker->claim_reading.is_row, layout);
        if (!claim.graph) continue;
        gw_claim_report report =
            gw_compare_claim(marker->y, gw_scale(marker->derived, marker->sign), claim, &options);
        if (report.factor == -1 && marker->is_delta && marker->sign > 0) {
            marker->sign = -1;
            report = gw_compare_claim(marker->y, gw_neg(marker->derived), claim, &options);
        }
        if (report.verdict == GW_HOLDS && explains && layout != GW_LAID_AS_DERIVED)
            add_reading(marker->marking,
                        layout == GW_LAID_TRANSPOSED
                            ? "the Jacobian in the other layout, with a column for each output"
                            : "the claim as the Jacobian's diagonal");
        if (report.verdict == GW_HOLDS || report.factor != 0) return report;
        if (!*first.message) first = report;
        options.counterexample = NULL;
    }
    return first;
}

static bool has_logarithm(gw_graph *graph) {
    bool found = false;
    for (size_t i = 0; !found && i < gw_node_count(graph); i++) {
        const gw_op op = gw_inspect(gw_node_at(graph, i)).id;
        found = op == GW_OP_LOG || (op >= GW_OP_LOGSUMEXP && op <= GW_OP_CROSS_ENTROPY);
    }
    return found;
}

static bool could_have_domain(const gw_marker *marker, gw_node input, gw_domain domain) {
    const gw_shape shape = gw_shape_of(input);
    if (domain == GW_PROBABILITIES)
        return shape.rank > 0 && !gw_same(input, marker->x) && has_logarithm(marker->graph);
    return domain == GW_POSITIVE || (shape.rank == 2 && shape.dims[0] == shape.dims[1]);
}

/* Books take it for granted that targets sum to 1 and that Σ is symmetric. Any other such
 * condition is the claim's mistake. */
static void report_assumption(gw_marker *marker, const char *name, gw_domain domain,
                              gw_claim_report report) {
    gw_marking *marking = marker->marking;
    const char *kind = domain == GW_PROBABILITIES ? "probabilities that sum to 1"
                       : domain == GW_POSITIVE    ? "positive"
                                                  : "symmetric";
    if (domain == GW_PROBABILITIES ||
        (domain == GW_SYMMETRIC && (strcmp(name, "Σ") == 0 || strcmp(name, "Sigma") == 0))) {
        gw_report_message words = "";
        gw_report_say(words, "%s as %s", name, kind);
        add_reading(marking, words);
        marking->report = report;
        return;
    }
    gw_report_message condition = "";
    const char *shape = domain == GW_SYMMETRIC                           ? "nxn:sym"
                        : gw_shape_of(gw_find(marker->graph, name)).rank ? "n:pos"
                                                                         : "pos";
    gw_report_say(condition, "it holds only where %s is %s; if that is given, say %s:%s", name,
                  kind, name, shape);
    gw_find_mistake(marker);
    if (marking->mistake == GW_MISTAKE_TRANSPOSED) {
        gw_report_say(marking->message, ", so %s", condition);
        return;
    }
    marking->mistake = GW_MISTAKE_ASSUMPTION;
    *marking->message = *marking->hint = '\0';
    gw_report_say(marking->message, "%s", condition);
    gw_report_say(marking->hint, "%s", condition);
}

static void try_assumptions(gw_marker *marker) {
    enum { MOST_INPUTS_TRIED = 16 };
    static const gw_domain domains[] = {GW_PROBABILITIES, GW_SYMMETRIC, GW_POSITIVE};
    for (size_t d = 0; d < GW_LENGTH(domains); d++) {
        for (size_t k = 0; k < gw_smaller(marker->n_varied, MOST_INPUTS_TRIED); k++) {
            if (marker->domains[k] != GW_ANY_NUMBERS ||
                !could_have_domain(marker, marker->varied[k], domains[d]))
                continue;
            marker->domains[k] = domains[d];
            const gw_claim_report report = judge_reading(marker, options_for(marker), true);
            marker->domains[k] = GW_ANY_NUMBERS;
            if (report.verdict != GW_HOLDS) continue;
            report_assumption(marker, gw_name_of(marker->varied[k]), domains[d], report);
            return;
        }
    }
}

static void describe_choices(gw_marker *marker, reading_choices choices) {
    for (size_t bit = 0; bit < GW_LENGTH(choice_words); bit++) {
        if (!((choices.formula | choices.claim) >> bit & 1)) continue;
        add_reading(marker->marking, choice_words[bit]);
        if ((choices.formula ^ choices.claim) >> bit & 1)
            gw_report_say(marker->marking->reading, " in the %s",
                          choices.claim >> bit & 1 ? "claim" : "formula");
    }
}

typedef struct {
    reading_choices items[MOST_READINGS];
    size_t count;
} reading_queue;

static void queue_reading(reading_queue *queue, reading_choices choices) {
    for (size_t i = 0; i < queue->count; i++)
        if (queue->items[i].formula == choices.formula && queue->items[i].claim == choices.claim)
            return;
    if (queue->count < MOST_READINGS) queue->items[queue->count++] = choices;
}

/* The readings that differ from this one in one more choice. Rows are the custom of a whole course,
 * and a word is one name only where its letters make no sense. */
static void queue_neighbours(const gw_marker *marker, reading_queue *queue, reading_choices from) {
    const unsigned in_formula = marker->formula_reading.doubts,
                   in_claim = marker->claim_reading.doubts, taken = from.formula | from.claim;
    if (__builtin_popcount(taken) == MOST_CHOICES_AT_ONCE) return;
    for (unsigned choice = 1; choice < GW_READ_END; choice <<= 1) {
        if (taken & choice || !((in_formula | in_claim) & choice) ||
            (choice == GW_READ_WORDS && marker->progress >= GW_READ_CLAIM))
            continue;
        queue_reading(queue, (reading_choices){from.formula | choice, from.claim | choice});
        if (choice == GW_READ_ROWS || !(in_formula & in_claim & choice)) continue;
        queue_reading(queue, (reading_choices){from.formula, from.claim | choice});
        queue_reading(queue, (reading_choices){from.formula | choice, from.claim});
    }
}

/* The first reading that holds, which stays built; or else the first of those that get furthest. */
static bool search_readings(gw_marker *marker, reading_choices *best) {
    reading_queue queue = {.count = 1};
    gw_read_so_far furthest = GW_READ_NOTHING;
    for (size_t i = 0, nodes = 0; i < queue.count && nodes < NODES_FOR_READINGS; i++) {
        const reading_choices choices = queue.items[i];
        gw_read_exercise(marker, choices.formula, choices.claim);
        if (gw_error_status(marker->graph) == GW_ERROR_MEMORY) return false;
        nodes += gw_node_count(marker->graph) + strlen(marker->exercise->formula);
        if (marker->progress > furthest) furthest = marker->progress, *best = choices;
        queue_neighbours(marker, &queue, choices);
        if (marker->progress < GW_READ_ALL) continue;
        describe_choices(marker, choices);
        marker->marking->report = judge_reading(marker, options_for(marker), true);
        if (marker->marking->report.verdict == GW_HOLDS ||
            gw_error_status(marker->graph) == GW_ERROR_MEMORY)
            return true;
        /* A reading that is only a sign or a constant off is the one meant. */
        if (marker->marking->report.factor != 0 && furthest == GW_READ_ALL)
            *best = choices, furthest++;
    }
    return false;
}

static void say_misfit(gw_marker *marker) {
    gw_marking *marking = marker->marking;
    marking->report.verdict = GW_REFUTED;
    marking->mistake = GW_MISTAKE_SHAPE;
    if (marker->claim.graph) gw_say_shapes(marking->message, marker->claim, marker->derived);
    gw_report_say(marking->hint, "%s", marking->message);
}

/* With x:n, a factor of 3 is really one of n. */
static bool say_size_factor(gw_marker *marker, double factor) {
    gw_marking *marking = marker->marking;
    for (size_t i = 0; i < marker->formula_reading.n_sizes; i++) {
        const gw_node size = marker->formula_reading.sizes[i];
        const bool lacks = factor == gw_value(size);
        if (!gw_name_of(size) || (!lacks && fabs(factor * gw_value(size) - 1) > 1e-9)) continue;
        marking->mistake = lacks ? GW_MISTAKE_MISSING_FACTOR : GW_MISTAKE_EXTRA_FACTOR;
        gw_report_say(marking->message, "it %s factor 1/%s",
                      lacks ? "is missing the" : "has the extra", gw_name_of(size));
        return true;
    }
    return false;
}

static void explain_refutation(gw_marker *marker) {
    gw_marking *marking = marker->marking;
    const double factor = marking->report.factor;
    marking->mistake = factor == -1  ? GW_MISTAKE_SIGN
                       : factor != 0 ? GW_MISTAKE_CONSTANT
                                     : GW_MISTAKE_UNKNOWN;
    if (factor == 0) {
        try_assumptions(marker);
        return;
    }
    if (!say_size_factor(marker, factor)) gw_say_factor(marking->message, factor);
    gw_report_say(marking->hint, "it is off only by %s",
                  factor == -1 ? "its sign" : "a constant factor");
    if (factor == -1 && marker->sign > 0 && gw_inspect(marker->x).operands)
        gw_report_say(marking->message, ". For δ with its usual minus, begin the claim with δ =");
}

/* Leaves the graph's inputs at the counterexample. */
static void judge_last_reading(gw_marker *marker) {
    gw_marking *marking = marker->marking;
    gw_claim_options options = options_for(marker);
    for (size_t k = 0; k < marker->n_varied; k++) options.capacity += gw_size(marker->varied[k]);
    double *point = options.counterexample =
        gw_allocate_zeros(&marker->allocator, options.capacity, sizeof(double));
    if (!point) {
        gw_fail(marker->graph, GW_ERROR_MEMORY, "check: out of memory");
        return;
    }
    if (marker->progress == GW_READ_ALL)
        marking->report = judge_reading(marker, options, false);
    else
        say_misfit(marker);
    marking->has_counterexample =
        marker->progress == GW_READ_ALL && marking->report.verdict == GW_REFUTED;
    if (marking->has_counterexample) explain_refutation(marker);
    if (marking->report.verdict == GW_REFUTED &&
        (marking->mistake == GW_MISTAKE_UNKNOWN || marking->mistake == GW_MISTAKE_SHAPE))
        gw_find_mistake(marker);
    marking->has_counterexample &= marking->report.verdict == GW_REFUTED;
    for (size_t k = 0; marking->has_counterexample && k < marker->n_varied;
         point += gw_size(marker->varied[k++]))
        gw_set_values(marker->varied[k], gw_size(marker->varied[k]), point);
    gw_release(&marker->allocator, options.counterexample);
}

gw_marking gw_mark_exercise(gw_graph *graph, const gw_exercise *exercise) {
    gw_marking marking = {0};
    if (!graph || !exercise || !exercise->formula || !exercise->claim) {
        gw_fail(graph, GW_ERROR_ARGUMENT, "mark_exercise: the formula or the claim is NULL");
        return marking;
    }
    gw_marker marker = {graph, gw_graph_options_of(graph).allocator, exercise, .marking = &marking};
    marker.claim_text.allocator = &marker.allocator;
    marker.inputs = gw_allocate(&marker.allocator, exercise->n_inputs, sizeof(gw_formula_input));
    gw_graph_reset(graph);
    reading_choices best = {0};
    if (!marker.inputs || !gw_split_claim(&marker)) {
        gw_fail(graph, GW_ERROR_MEMORY, "check: out of memory");
    } else if (!search_readings(&marker, &best) && gw_error_status(graph) != GW_ERROR_MEMORY) {
        gw_read_exercise(&marker, best.formula, best.claim);
        describe_choices(&marker, best);
        if (!gw_error(graph)) judge_last_reading(&marker);
    }
    if (marker.progress >= GW_READ_FORMULA) {
        marking.y = marker.y, marking.x = marker.x, marking.entry = marker.entry;
        marking.claim = marker.progress >= GW_READ_CLAIM ? marker.claim : (gw_node){0};
        if (marking.claim.graph && marker.claim_reading.is_row && !gw_name_of(marking.claim))
            marking.claim = gw_mark_as_row(marking.claim);
        marking.is_negative = marker.sign < 0;
    }
    if (gw_error(graph)) marking.report = (gw_claim_report){0};
    gw_text_free(&marker.claim_text);
    gw_release(&marker.allocator, marker.inputs);
    gw_release(&marker.allocator, marker.varied);
    gw_release(&marker.allocator, marker.domains);
    return marking;
}
