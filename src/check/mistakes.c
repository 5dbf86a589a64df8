/* The search for a mistake, and its test of a match. */
#include "check/mistakes.h"

#include <math.h>

#include "base/memory.h"
#include "base/number.h"
#include "formula/print.h"

bool gw_is_searching(const mistake_search *search) {
    return search->factor != 1 && search->tries < MOST_TRIES && !gw_error(search->probe.graph);
}

void gw_forgive_error(gw_graph *graph) {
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

bool gw_is_best_match(mistake_search *search, gw_node claim, bool is_row, gw_node truth,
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
    gw_forgive_error(graph);
    if (!is_best) return false;
    gw_marking *marking = search->marker->marking;
    search->factor = factor;
    marking->mistake = mistake;
    *marking->message = *marking->hint = '\0';
    return true;
}

bool gw_claim_matches(mistake_search *search, gw_node truth, gw_mistake mistake) {
    return search->marker->claim.graph &&
           gw_is_best_match(search, search->marker->claim, search->marker->claim_reading.is_row,
                            truth, mistake);
}

void gw_say_formula(gw_report_message message, gw_node node) {
    const gw_allocator allocator = gw_graph_options_of(node.graph).allocator;
    gw_text text = {.allocator = &allocator};
    gw_write_formula(&text, gw_copy(node), (gw_formula_options){.pretty = true}, GW_ONE_LINE);
    if (text.failed) gw_fail(node.graph, GW_ERROR_MEMORY, "check: out of memory");
    gw_report_say(message, "%.200s", text.bytes ? text.bytes : "");
    gw_text_free(&text);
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
        gw_forgive_error(marker->graph);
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
            gw_is_best_match(&search, gw_transpose(marker->claim), false, search.truth,
                             GW_MISTAKE_TRANSPOSED)) {
            gw_report_say(marking->message, "the result is transposed");
            gw_report_say(marking->hint, "something is transposed: a gradient has the shape of %s",
                          gw_name_of(marker->x));
        }
        if (marker->claim.graph) gw_try_slips(&search);
        gw_try_edits(&search);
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
