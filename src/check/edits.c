/* Reads the claim, or the true derivative, again with one phrase changed. */
#include <string.h>

#include "check/mistakes.h"
#include "formula/print.h"
#include "formula/simplify.h"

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
     "a matrix product should be an elementwise product, ⊙", "a product is of the wrong kind"},
    {OF_CLAIM, AT_ONE, GW_PHRASE_TIMES, GW_MISTAKE_PRODUCT, " @ ",
     "an elementwise product should be a matrix product", "a product is of the wrong kind"},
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
            ? gw_is_best_match(search, node, reading.is_row, search->truth, edit->mistake)
            : gw_claim_matches(search,
                               laid.graph ? gw_broadcast(gw_scale(laid, search->marker->sign),
                                                         gw_shape_of(search->truth))
                                          : laid,
                               edit->mistake);
    /* A term inside brackets is missing with the factors outside them. */
    gw_report_message term = "";
    if (matches && edit->mistake == GW_MISTAKE_MISSING_TERM)
        gw_say_formula(
            term, gw_simplified(gw_sub(gw_read_formula(node.graph, source->text, &reading), node),
                                search->marker->y));
    if (*term && strlen(term) < 3 * own.length + 10) own = (text_span){term, strlen(term)};
    gw_forgive_error(node.graph);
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
    for (size_t i = 0; i <= search->marker->y.index && gw_is_searching(search); i++) {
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
             other < others->phrases + others->count && gw_is_searching(search); other++)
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
    gw_forgive_error(graph);
    gw_rewind(mark);
    source->count = reading.n_phrases;
}

void gw_try_edits(mistake_search *search) {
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
        for (size_t i = 0; i < sources[edit->target].count && gw_is_searching(search); i++)
            if (sources[edit->target].phrases[i].kind == edit->kind)
                try_phrase(search, sources, edit, sources[edit->target].phrases[i]);
    gw_release(&marker->allocator, sources);
    gw_text_free(&truth);
    gw_plain_free(&plain);
}
