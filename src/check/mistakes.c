/* Names a mistake by making it, or by mending it. The backward pass is run with one slope or one
 * path left out; and the claim and the true derivative are typed again with one phrase changed.
 * Whatever brings the two together at a few random points is the mistake. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "check/exercise.h"
#include "formula/print.h"
#include "formula/simplify.h"

/* These bound the time: a larger exercise gets a counterexample and no diagnosis. */
enum {
    MISTAKE_POINTS = 6,
    MOST_PHRASES = 120,
    LONGEST_EDITED_TEXT = 600,
    MOST_NODES_DIAGNOSED = 2000,
    MOST_TRIES = 6000
};

typedef struct {
    gw_marker *marker;
    gw_probe probe;
    double *points;
    size_t n_points, tries;
    gw_node truth; /* with the sign that is asked for */
    double factor; /* of the best match so far; 1 ends the search, and 0 is none */
    gw_text edited;
} mistake_search;

static bool is_searching(const mistake_search *search) {
    return search->factor != 1 && search->tries < MOST_TRIES && !gw_error(search->probe.graph);
}

static void forgive_error(gw_graph *graph) {
    if (gw_error_status(graph) != GW_ERROR_MEMORY) gw_error_clear(graph);
}

/* The c for which a is c times b at every point; or 0. */
static double ratio_between(const mistake_search *search, gw_node a, gw_node b) {
    double ratio = NAN;
    for (size_t p = 0; p < search->n_points; p++) {
        gw_probe_set(&search->probe, search->points + p * search->probe.element_count);
        double largest = 0;
        for (size_t i = 0; i < gw_size(b); i++) {
            const double size = fabs(gw_value_at(b, i));
            if (isnan(ratio) && size > 1e-6)
                ratio = gw_value_at(a, gw_size(a) > 1 ? i : 0) / gw_value_at(b, i);
            largest = fmax(largest, size);
        }
        for (size_t i = 0; i < gw_size(b); i++) {
            const double value = gw_value_at(a, gw_size(a) > 1 ? i : 0),
                         factor = isnan(ratio) ? 1 : ratio;
            if (!(fabs(value - factor * gw_value_at(b, i)) <=
                  1e-7 * fabs(factor) * (largest + 1e-6)))
                return 0;
        }
    }
    return isnormal(ratio) ? gw_round_to_digits(ratio, 6) : 0;
}

/* Whether the two match better than any before. Then the caller says what the mistake is. */
static bool is_best_match(mistake_search *search, gw_node claim, bool is_row, gw_node truth,
                          gw_mistake mistake) {
    gw_graph *graph = search->probe.graph;
    double factor = 0;
    search->tries++;
    for (gw_claim_layout layout = 0;
         layout < GW_LAYOUTS && factor != 1 && truth.graph && !gw_error(graph); layout++) {
        const gw_node laid = gw_lay_claim(search->marker, claim, is_row, layout);
        const double ratio = laid.graph ? ratio_between(search, laid, truth) : 0;
        if (ratio != 0) factor = ratio;
    }
    const bool is_best = !gw_error(graph) && (factor == 1 || (factor != 0 && search->factor == 0));
    forgive_error(graph);
    if (!is_best) return false;
    gw_marking *marking = search->marker->marking;
    search->factor = factor;
    marking->mistake = mistake;
    *marking->message = *marking->hint = '\0';
    return true;
}

static bool claim_matches(mistake_search *search, gw_node truth, gw_mistake mistake) {
    return search->marker->claim.graph &&
           is_best_match(search, search->marker->claim, search->marker->claim_reading.is_row, truth,
                         mistake);
}

static void say_formula(gw_report_message message, gw_node node) {
    const gw_allocator allocator = gw_graph_options_of(node.graph).allocator;
    gw_text text = {.allocator = &allocator};
    gw_write_formula(&text, gw_copy(node), (gw_formula_options){.pretty = true}, GW_ONE_LINE);
    if (text.failed) gw_fail(node.graph, GW_ERROR_MEMORY, "check: out of memory");
    gw_report_say(message, "%.200s", text.bytes ? text.bytes : "");
    gw_text_free(&text);
}

/* The backward pass of a student who stops at a node, or who passes through it unchanged. */
typedef struct {
    gw_node node;
    bool stops;
    bool everywhere; /* at each node of that op */
} backward_slip;

static gw_node slipped(gw_node rebuilt, gw_node operand, bool stops) {
    return stops ? gw_stop_gradient(rebuilt)
                 : gw_add(operand, gw_stop_gradient(gw_sub(rebuilt, operand)));
}

/* `twins` has room for the walk, and then for any node's operands. */
static gw_node derive_with_slip(const mistake_search *search, const gw_walk *walk, gw_node *twins,
                                backward_slip slip) {
    const gw_marker *marker = search->marker;
    gw_node *operands = twins + walk->count;
    for (size_t place = 0; place < walk->count; place++) {
        const gw_node node = gw_walk_node(walk, place);
        const gw_node_info info = gw_inspect(node);
        bool follows_x = false;
        for (size_t k = 0; k < info.operands; k++) {
            operands[k] = twins[gw_walk_operand(walk, place, k)];
            follows_x |=
                !gw_same(operands[k], gw_operand(node, k)) || gw_same(operands[k], marker->x);
        }
        twins[place] = follows_x ? gw_rebuilt(node, operands) : node;
        if (follows_x &&
            (gw_same(node, slip.node) || (slip.everywhere && info.id == gw_inspect(slip.node).id)))
            twins[place] = slipped(twins[place], operands[0], slip.stops);
    }
    if (gw_same(twins[walk->place_of[slip.node.index]], slip.node)) return (gw_node){0};
    return gw_scale(gw_derivative_as_asked(marker, twins[walk->count - 1]), marker->sign);
}

static void say_missing_slope(mistake_search *search, backward_slip slip) {
    gw_marking *marking = search->marker->marking;
    const gw_node_info info = gw_inspect(slip.node);
    const gw_node x = gw_copy(gw_operand(slip.node, 0));
    gw_report_message of = "";
    if (info.has_constant || info.id == GW_OP_SQUARE)
        say_formula(of, slip.node);
    else
        gw_report_say(of, "%s", info.op);
    gw_report_say(marking->hint, "a factor is missing: look at the derivative of %s", of);
    gw_report_say(marking->message, "it is missing ");
    if (info.kind == GW_NODE_ELEMENTWISE) {
        gw_report_say(marking->message, "the factor ");
        say_formula(marking->message, gw_simplified(gw_derive(gw_sum(gw_rebuilt(slip.node, &x)), x),
                                                    search->marker->y));
        gw_report_say(marking->message, ", ");
    }
    gw_report_say(marking->message, "the derivative of %s%s", of,
                  slip.everywhere ? ", and the like at each other one" : "");
}

static void try_slips_at(mistake_search *search, const gw_walk *walk, gw_node *twins,
                         backward_slip slip) {
    gw_marking *marking = search->marker->marking;
    const gw_node_info info = gw_inspect(slip.node);
    const bool has_slope = info.operands == 1 && info.id != GW_OP_NEG && info.id != GW_OP_SCALE &&
                           info.id != GW_OP_SHIFT &&
                           (info.kind == GW_NODE_ELEMENTWISE || info.id == GW_OP_SOFTMAX);
    if (slip.stops ? !gw_name_of(slip.node) : !has_slope) return;
    const gw_position mark = gw_mark(slip.node.graph);
    if (claim_matches(search, derive_with_slip(search, walk, twins, slip),
                      slip.stops ? GW_MISTAKE_MISSING_TERM : GW_MISTAKE_MISSING_FACTOR)) {
        if (slip.stops) {
            gw_report_say(marking->message, "it is missing the path through %s",
                          gw_name_of(slip.node));
            gw_report_say(marking->hint,
                          "a term is missing: follow every path from %s to the result",
                          gw_name_of(search->marker->x));
        } else {
            say_missing_slope(search, slip);
        }
    }
    gw_rewind(mark);
}

static void try_slips(mistake_search *search) {
    gw_walk walk = {0};
    size_t most = 0;
    const bool walked = gw_probe_walk(&search->probe, &walk, search->marker->y);
    for (size_t place = 0; walked && place < walk.count; place++)
        most = gw_larger(most, gw_inspect(gw_walk_node(&walk, place)).operands);
    gw_node *twins =
        walked ? gw_probe_zeros(&search->probe, walk.count + most, sizeof *twins) : NULL;
    for (size_t kind = 0; twins && kind < 3; kind++)
        for (size_t place = walk.count;
             place-- > 0 && is_searching(search) &&
             search->tries * walk.count < 100 * (size_t)MOST_NODES_DIAGNOSED;)
            try_slips_at(search, &walk, twins,
                         (backward_slip){gw_walk_node(&walk, place), kind == 0, kind == 2});
    gw_release(&search->probe.allocator, twins);
    gw_walk_free(&walk);
}

/* In these texts % stands for the phrase, & for the second phrase or for a name, and ? for 1/
 * before a divisor. A mistake in the claim is mended, and one in the truth is made. */
typedef enum { OF_CLAIM, OF_TRUTH } edit_target;
typedef enum { AT_ONE, AT_TWO, EXCHANGING, WITH_NAME, WITH_TRUE_FACTOR } edit_reach;

typedef struct {
    edit_target target;
    edit_reach reach;
    gw_phrase_kind kind;
    gw_mistake mistake;
    const char *replacement, *message, *hint;
} phrase_edit;

static const phrase_edit phrase_edits[] = {
    {OF_CLAIM, AT_ONE, GW_PHRASE_FACTOR, GW_MISTAKE_TRANSPOSED, " (%)ᵀ ",
     "the operand % should be transposed", "an operand is transposed: check the shapes"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_TERM, GW_MISTAKE_TRANSPOSED, " (%)ᵀ ",
     "the term % should be transposed", "a term is transposed: check the shapes"},
    {OF_CLAIM, EXCHANGING, GW_PHRASE_FACTOR, GW_MISTAKE_ORDER, " (&) ",
     "the products are in the wrong order: % and & change places",
     "the products are in the wrong order"},
    {OF_TRUTH, AT_ONE, GW_PHRASE_TERM, GW_MISTAKE_MISSING_TERM, " 0*(%) ",
     "it is missing the term %", "a term is missing"},
    {OF_TRUTH, AT_ONE, GW_PHRASE_FACTOR, GW_MISTAKE_MISSING_FACTOR, " (1) ",
     "it is missing the factor ?%", "a factor is missing"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_FACTOR, GW_MISTAKE_EXTRA_FACTOR, " (1) ",
     "it has the extra factor ?%", "it has an extra factor"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_TERM, GW_MISTAKE_SIGN, " (-(%)) ", "the term % has the wrong sign",
     "one term has the wrong sign"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_TERM, GW_MISTAKE_EXTRA_TERM, " 0*(%) ", "it has the extra term %",
     "it has an extra term"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_TIMES, GW_MISTAKE_PRODUCT, " ⊙ ",
     "a matrix product should be one element by element, ⊙", "a product is of the wrong kind"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_TIMES, GW_MISTAKE_PRODUCT, " @ ",
     "a product element by element should be a matrix product", "a product is of the wrong kind"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_TERM, GW_MISTAKE_CONSTANT, " 2*(%) ",
     "the term % is missing the constant factor 2", "one term is off by a constant factor"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_TERM, GW_MISTAKE_CONSTANT, " (%)/2 ",
     "the term % has the extra constant factor 2", "one term is off by a constant factor"},
    {OF_CLAIM, WITH_TRUE_FACTOR, GW_PHRASE_FACTOR, GW_MISTAKE_MISSING_FACTOR, " ((&) (%)) ",
     "it is missing the factor & before %", "a factor is missing"},
    {OF_CLAIM, WITH_TRUE_FACTOR, GW_PHRASE_FACTOR, GW_MISTAKE_MISSING_FACTOR, " ((%) (&)) ",
     "it is missing the factor & after %", "a factor is missing"},
    {OF_CLAIM, WITH_TRUE_FACTOR, GW_PHRASE_FACTOR, GW_MISTAKE_MISSING_FACTOR, " (%) (&) ⊙ (1) ",
     "it is missing the factor & after %", "a factor is missing"},
    {OF_CLAIM, WITH_TRUE_FACTOR, GW_PHRASE_TERM, GW_MISTAKE_MISSING_FACTOR, " ((&) (%)) ",
     "it is missing the factor & before %", "a factor is missing"},
    {OF_CLAIM, WITH_TRUE_FACTOR, GW_PHRASE_TERM, GW_MISTAKE_MISSING_FACTOR, " ((%) (&)) ",
     "it is missing the factor & after %", "a factor is missing"},
    {OF_CLAIM, AT_TWO, GW_PHRASE_FACTOR, GW_MISTAKE_TRANSPOSED, " (%)ᵀ ",
     "the operands % and & should both be transposed",
     "two operands are transposed: check the shapes"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_POWER, GW_MISTAKE_EXPONENT, " ((%)⊙(&)) ",
     "the exponent of % is too low by 1", "an exponent is wrong"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_POWER, GW_MISTAKE_EXPONENT, " ((%)/(&)) ",
     "the exponent of % is too high by 1", "an exponent is wrong"},
    {OF_CLAIM, WITH_NAME, GW_PHRASE_NAME, GW_MISTAKE_NAME, " & ", "it has % where & belongs",
     "one of its names is the wrong one"},
    {OF_CLAIM, WITH_NAME, GW_PHRASE_TERM, GW_MISTAKE_MISSING_FACTOR, " (%)⊙& ",
     "it is missing the factor & beside %", "a factor is missing"},
    {OF_CLAIM, WITH_NAME, GW_PHRASE_TERM, GW_MISTAKE_EXTRA_FACTOR, " (%)/& ",
     "it has the extra factor & in %", "it has an extra factor"},
    {OF_TRUTH, AT_TWO, GW_PHRASE_FACTOR, GW_MISTAKE_MISSING_FACTOR, " (1) ",
     "it is missing the factors ?% and &", "two factors are missing"},
    {OF_CLAIM, AT_TWO, GW_PHRASE_FACTOR, GW_MISTAKE_EXTRA_FACTOR, " (1) ",
     "it has the extra factors ?% and &", "it has two extra factors"},
};

/* A formula in plain text, and its phrases. */
typedef struct {
    const char *text;
    gw_reading reading;
    gw_phrase phrases[MOST_PHRASES + 2];
    size_t count;
} phrased_text;

typedef struct {
    const char *bytes;
    size_t length;
} text_span;

static text_span span_of(const phrased_text *source, gw_phrase phrase) {
    return (text_span){source->text + phrase.begin, phrase.end - phrase.begin};
}

static void fill_pattern(gw_text *text, const char *pattern, text_span own, text_span other,
                         bool divides) {
    for (; *pattern; pattern++) {
        const text_span span = *pattern == '%'   ? own
                               : *pattern == '&' ? other
                                                 : (text_span){pattern, 1};
        if (*pattern == '?')
            gw_text_put(text, divides ? "1/" : "");
        else
            gw_text_append(text, span.bytes, span.length);
    }
}

static gw_node read_edited(mistake_search *search, gw_reading *reading) {
    if (search->edited.failed)
        return gw_fail(search->probe.graph, GW_ERROR_MEMORY, "check: out of memory");
    return gw_read_formula(search->probe.graph, search->edited.bytes, reading);
}

/* If `other` is a later phrase of the same text, that is `second`, and it changes too. */
static void try_edit(mistake_search *search, const phrased_text *source, const phrase_edit *edit,
                     gw_phrase first, const gw_phrase *second, text_span other) {
    gw_text *text = &search->edited;
    text_span own = span_of(source, first);
    text->length = 0;
    gw_text_append(text, source->text, first.begin);
    fill_pattern(text, edit->replacement, own, other, false);
    if (second) {
        gw_text_append(text, source->text + first.end, second->begin - first.end);
        fill_pattern(text, edit->replacement, other, own, false);
    }
    gw_text_put(text, source->text + (second ? second->end : first.end));
    const gw_position mark = gw_mark(search->probe.graph);
    gw_reading reading = source->reading;
    const gw_node node = read_edited(search, &reading);
    const gw_node laid =
        edit->target == OF_TRUTH && !gw_error(node.graph)
            ? gw_lay_claim(search->marker, node, reading.is_row, GW_LAID_AS_DERIVED)
            : (gw_node){0};
    const bool matches =
        edit->target == OF_CLAIM
            ? is_best_match(search, node, reading.is_row, search->truth, edit->mistake)
            : claim_matches(search,
                            laid.graph ? gw_broadcast(gw_scale(laid, search->marker->sign),
                                                      gw_shape_of(search->truth))
                                       : laid,
                            edit->mistake);
    /* A term inside brackets is missing with the factors outside them. */
    gw_report_message term = "";
    if (matches && edit->mistake == GW_MISTAKE_MISSING_TERM)
        say_formula(term,
                    gw_simplified(gw_sub(gw_read_formula(node.graph, source->text, &reading), node),
                                  search->marker->y));
    if (*term && strlen(term) < 3 * own.length + 10) own = (text_span){term, strlen(term)};
    forgive_error(node.graph);
    gw_rewind(mark);
    if (!matches) return;
    size_t before = first.begin;
    while (before > 0 && source->text[before - 1] == ' ') before--;
    text->length = 0;
    fill_pattern(text, edit->message, own, other, before > 0 && source->text[before - 1] == '/');
    gw_report_say(search->marker->marking->message, "%s", text->failed ? edit->hint : text->bytes);
    gw_report_say(search->marker->marking->hint, "%s", edit->hint);
}

static void try_names(mistake_search *search, const phrased_text *source, const phrase_edit *edit,
                      gw_phrase phrase) {
    gw_text name = {.allocator = &search->probe.allocator};
    for (size_t i = 0; i <= search->marker->y.index && is_searching(search); i++) {
        const char *own = gw_name_of(gw_node_at(search->probe.graph, i));
        if (!own) continue;
        name.length = 0;
        gw_write_formula_name(&name, own, false);
        search->edited.failed |= name.failed;
        try_edit(search, source, edit, phrase, NULL, (text_span){name.bytes, name.length});
    }
    gw_text_free(&name);
}

/* The 1 − o of a sigmoid's slope is one factor, and neither of its terms goes missing. */
static bool is_in_complement(const char *text, gw_phrase term) {
    return strncmp(text + term.begin, "1 - ", 4) == 0 ||
           (term.begin >= 5 && strncmp(text + term.begin - 5, "(1 - ", 5) == 0);
}

static void try_phrase(mistake_search *search, const phrased_text *sources, const phrase_edit *edit,
                       gw_phrase phrase) {
    const phrased_text *source = &sources[edit->target],
                       *others = edit->reach == WITH_TRUE_FACTOR ? &sources[OF_TRUTH] : source;
    if (edit->reach == WITH_NAME) {
        try_names(search, source, edit, phrase);
    } else if (edit->reach == AT_ONE) {
        if (edit->mistake != GW_MISTAKE_MISSING_TERM || !is_in_complement(source->text, phrase))
            try_edit(search, source, edit, phrase, NULL,
                     (text_span){source->text + phrase.begin, phrase.base_end - phrase.begin});
    } else {
        for (const gw_phrase *other = others->phrases;
             other < others->phrases + others->count && is_searching(search); other++)
            if (other->kind == GW_PHRASE_FACTOR && (others != source || other->begin >= phrase.end))
                try_edit(search, source, edit, phrase, others == source ? other : NULL,
                         span_of(others, *other));
    }
}

static void find_phrases(mistake_search *search, phrased_text *source) {
    gw_graph *graph = search->probe.graph;
    if (!source->text || strlen(source->text) > LONGEST_EDITED_TEXT) return;
    gw_reading reading = source->reading;
    reading.phrases = source->phrases, reading.phrase_capacity = MOST_PHRASES;
    const gw_position mark = gw_mark(graph);
    gw_read_formula(graph, source->text, &reading);
    forgive_error(graph);
    gw_rewind(mark);
    source->count = reading.n_phrases;
}

static void try_edits(mistake_search *search) {
    gw_marker *marker = search->marker;
    gw_plain_formula plain = {.text.allocator = &marker->allocator};
    gw_text truth = {.allocator = &marker->allocator};
    phrased_text *sources = gw_probe_zeros(&search->probe, 2, sizeof *sources);
    if (!sources) return;
    const gw_reading usual = {.choices = marker->claim_reading.choices,
                              .usual_size = marker->claim_reading.usual_size,
                              .indices = marker->wrt_indices};
    sources[OF_CLAIM].text = gw_make_plain(&plain, marker->claim_text.bytes);
    sources[OF_CLAIM].reading = sources[OF_TRUTH].reading = usual;
    sources[OF_TRUTH].reading.choices = 0;
    if (!marker->entry.graph) {
        const gw_position mark = gw_mark(marker->graph);
        gw_write_formula(&truth, gw_copy(gw_simplified_derivative(marker->y, marker->x)),
                         (gw_formula_options){.pretty = true}, GW_ONE_LINE);
        gw_rewind(mark);
        sources[OF_TRUTH].text = truth.bytes;
    }
    if (truth.failed || !sources[OF_CLAIM].text)
        gw_fail(marker->graph, GW_ERROR_MEMORY, "check: out of memory");
    find_phrases(search, &sources[OF_CLAIM]);
    find_phrases(search, &sources[OF_TRUTH]);
    for (const phrase_edit *edit = phrase_edits; edit < phrase_edits + GW_LENGTH(phrase_edits);
         edit++)
        for (size_t i = 0; i < sources[edit->target].count && is_searching(search); i++)
            if (sources[edit->target].phrases[i].kind == edit->kind)
                try_phrase(search, sources, edit, sources[edit->target].phrases[i]);
    gw_release(&marker->allocator, sources);
    gw_text_free(&truth);
    gw_plain_free(&plain);
}

static bool find_mistake_points(mistake_search *search) {
    const gw_marker *marker = search->marker;
    const size_t size = search->probe.element_count;
    gw_random random = {marker->exercise->seed};
    search->points = gw_probe_zeros(&search->probe, size, MISTAKE_POINTS * sizeof(double));
    const gw_node total = gw_add(gw_sum(marker->y), gw_sum(search->truth));
    for (size_t i = 0; search->points && size && i < 100 * (size_t)MISTAKE_POINTS &&
                       search->n_points < MISTAKE_POINTS;
         i++) {
        double *point = search->points + search->n_points * size;
        gw_draw_mild_point(&search->probe, marker->domains, &random, i % 2, point);
        search->n_points += isfinite(gw_value(total)) != 0;
        forgive_error(marker->graph);
    }
    return search->n_points == MISTAKE_POINTS;
}

void gw_find_mistake(gw_marker *marker) {
    mistake_search search = {marker, .edited.allocator = &marker->allocator};
    gw_marking *marking = marker->marking;
    if (gw_node_count(marker->graph) > MOST_NODES_DIAGNOSED) return;
    search.truth = gw_scale(marker->derived, marker->sign);
    if (gw_probe_begin(&search.probe, marker->y, "check") &&
        gw_probe_take_leaves(&search.probe, marker->y, marker->varied, marker->n_varied) &&
        find_mistake_points(&search)) {
        if (marker->claim.graph && gw_shape_of(marker->claim).rank == 2 &&
            is_best_match(&search, gw_transpose(marker->claim), false, search.truth,
                          GW_MISTAKE_TRANSPOSED)) {
            gw_report_say(marking->message, "the result is transposed");
            gw_report_say(marking->hint, "something is transposed: a gradient has the shape of %s",
                          gw_name_of(marker->x));
        }
        if (marker->claim.graph) try_slips(&search);
        try_edits(&search);
    }
    if (search.factor != 0 && search.factor != 1) {
        const char *also = search.factor == -1 ? "; and the sign is wrong"
                                               : "; and it is off by a constant factor";
        gw_report_say(marking->message, "%s", also);
        gw_report_say(marking->hint, "%s", also);
    }
    gw_text_free(&search.edited);
    gw_release(&marker->allocator, search.points);
    gw_probe_end(&search.probe);
}
