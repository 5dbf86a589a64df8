/* Lines that have no place in common can share a pass. One long row would give every column a
 * colour of its own, so long lines go apart: they take passes from the other side, or in a
 * symmetric matrix the first colours, which then give their mirror images too. */
#include "diff/pattern.h"

typedef struct {
    gw_graph *graph;
    gw_arena *arena;
    gw_colouring *out;
} colourer;

/* Its lines are in order, whatever those of `from` were. It has no places on failure. */
static gw_lines transposed_lines(const colourer *c, const gw_lines *from) {
    if (!from->places) return (gw_lines){0};
    const size_t count = from->starts[from->n_lines];
    size_t *starts = gw_scratch(c->graph, c->arena, from->n_places, sizeof *starts);
    uint32_t *places = gw_scratch(c->graph, c->arena, count, sizeof *places);
    if (!starts || !places) return (gw_lines){0};
    for (size_t e = 0; e < count; e++) starts[from->places[e]]++;
    for (size_t i = 0; i < from->n_places; i++) starts[i + 1] += starts[i];
    for (size_t i = from->n_lines; i-- > 0;)
        for (size_t e = from->starts[i]; e < from->starts[i + 1]; e++)
            places[--starts[from->places[e]]] = (uint32_t)i;
    return (gw_lines){from->n_places, from->n_lines, starts, places};
}

static gw_lines united_lines(const colourer *c, const gw_lines *a, const gw_lines *b) {
    size_t *starts = gw_scratch(c->graph, c->arena, a->n_lines, sizeof *starts), count = 0;
    uint32_t *places = gw_scratch(c->graph, c->arena, 2 * a->starts[a->n_lines], sizeof *places);
    if (!starts || !places) return (gw_lines){0};
    for (size_t line = 0, i = 0, j = 0; line < a->n_lines; starts[++line] = count) {
        while (i < a->starts[line + 1] || j < b->starts[line + 1]) {
            const uint32_t left = i < a->starts[line + 1] ? a->places[i] : GW_NONE,
                           right = j < b->starts[line + 1] ? b->places[j] : GW_NONE;
            places[count++] = left < right ? left : right;
            i += left <= right, j += right <= left;
        }
    }
    return (gw_lines){a->n_lines, a->n_places, starts, places};
}

/* Lines of `side` with more entries than `length` go apart. */
typedef struct {
    gw_matrix_side side;
    size_t length, cost;
} line_split;

static size_t longest_line_within(const gw_lines *lines, size_t limit) {
    size_t longest = 0;
    for (size_t i = 0; i < lines->n_lines; i++)
        if (gw_line_length(lines, i) <= limit)
            longest = gw_larger(longest, gw_line_length(lines, i));
    return longest;
}

/* The long lines need as many colours as meet at one place, and the other side as many as a short
 * line has entries. Using both sides costs one more, as they share less work. */
static void improve_split(const colourer *c, gw_matrix_side side, line_split *best) {
    const gw_lines *lines = &c->out->lines[side];
    uint32_t *meeting = gw_scratch(c->graph, c->arena, lines->n_places, sizeof *meeting);
    size_t length = longest_line_within(lines, SIZE_MAX), most = 0;
    while (meeting && most <= best->cost) {
        const size_t cost = length + most + (length && most);
        if (cost < best->cost || (cost == best->cost && side == GW_BY_ROWS && length == 0))
            *best = (line_split){side, length, cost};
        if (length == 0) break;
        const size_t shorter = longest_line_within(lines, length / 2);
        for (size_t i = 0; i < lines->n_lines; i++) {
            if (gw_line_length(lines, i) <= shorter || gw_line_length(lines, i) > length) continue;
            for (size_t e = lines->starts[i]; e < lines->starts[i + 1]; e++)
                most = gw_larger(most, ++meeting[lines->places[e]]);
        }
        length = shorter;
    }
}

/* The bit of the first of 64 colours from `base` that no place of the line has yet; or 0. A place
 * with a colour of its own minds no higher ones, as its own pass gives those entries. */
static uint64_t free_colour_bit(const gw_lines *lines, size_t line, const uint64_t *taken,
                                const uint32_t *place_colours, size_t base) {
    uint64_t used = 0;
    for (size_t e = lines->starts[line]; e < lines->starts[line + 1] && ~used; e++) {
        const uint32_t place = lines->places[e], own = place_colours[place];
        if (own >= base)
            used |=
                taken[place] & (own - base < 63 ? ((uint64_t)2 << (own - base)) - 1 : UINT64_MAX);
    }
    return ~used & (used + 1);
}

/* Gives each waiting line the first colour that fits, in rounds of 64 colours. */
static void colour_greedily(const colourer *c, gw_matrix_side side, uint32_t *waiting, size_t n) {
    const gw_lines *lines = &c->out->lines[side];
    uint64_t *taken = gw_scratch(c->graph, c->arena, lines->n_places, sizeof *taken);
    uint32_t *colours = c->out->colours[side];
    const uint32_t *others = c->out->is_symmetric ? colours : c->out->colours[!side];
    /* Lines that went apart count as lower than all colours of this side. */
    const size_t offset = c->out->is_symmetric ? 0 : c->out->n_colours[!side];
    for (size_t base = 0, left; taken && n > 0; base += 64, n = left) {
        if (base) memset(taken, 0, lines->n_places * sizeof *taken);
        left = 0;
        for (const uint32_t *line = waiting; line < waiting + n; line++) {
            const uint64_t bit = free_colour_bit(lines, *line, taken, others, base + offset);
            if (!bit) {
                waiting[left++] = *line;
                continue;
            }
            colours[*line] = (uint32_t)(base + (size_t)__builtin_ctzll(bit));
            c->out->n_colours[side] = gw_larger(c->out->n_colours[side], colours[*line] + 1);
            for (size_t e = lines->starts[*line]; e < lines->starts[*line + 1]; e++)
                taken[lines->places[e]] |= bit;
        }
    }
}

/* Whether a line has an entry that no line of the other side gives. */
static bool has_entry_left(const gw_colouring *colouring, gw_matrix_side side, size_t line) {
    const gw_lines *lines = &colouring->lines[side];
    for (size_t e = lines->starts[line]; e < lines->starts[line + 1]; e++)
        if (colouring->colours[!side][lines->places[e]] == GW_NONE) return true;
    return false;
}

static void colour_both_sides(const colourer *c, line_split split, uint32_t *waiting) {
    gw_colouring *out = c->out;
    const gw_lines *lines = &out->lines[split.side];
    size_t n = 0;
    for (uint32_t i = 0; i < lines->n_lines; i++)
        if (gw_line_length(lines, i) > split.length) waiting[n++] = i;
    for (uint32_t i = 0; out->is_symmetric && i < lines->n_lines; i++)
        if (gw_line_length(lines, i) && gw_line_length(lines, i) <= split.length) waiting[n++] = i;
    colour_greedily(c, split.side, waiting, n);
    if (out->is_symmetric) return;
    n = 0;
    for (uint32_t i = 0; i < lines->n_places; i++)
        if (has_entry_left(out, !split.side, i)) waiting[n++] = i;
    colour_greedily(c, !split.side, waiting, n);
}

bool gw_colour(gw_graph *graph, gw_arena *arena, const gw_lines *rows, bool is_symmetric,
               gw_colouring *colouring) {
    const colourer c = {graph, arena, colouring};
    gw_lines *lines = colouring->lines;
    *colouring = (gw_colouring){.is_symmetric = is_symmetric};
    lines[GW_BY_COLUMNS] = transposed_lines(&c, rows);
    lines[GW_BY_ROWS] = transposed_lines(&c, &lines[GW_BY_COLUMNS]);
    if (is_symmetric && lines[0].places && lines[1].places)
        lines[0] = lines[1] = united_lines(&c, &lines[0], &lines[1]);
    line_split split = {.cost = SIZE_MAX};
    for (gw_matrix_side side = GW_BY_ROWS; side < GW_SIDES && gw_graph_ok(graph); side++) {
        if (side == GW_BY_ROWS || !is_symmetric) improve_split(&c, side, &split);
        uint32_t *colours = gw_scratch(graph, arena, lines[side].n_lines, sizeof *colours);
        for (size_t i = 0; colours && i < lines[side].n_lines; i++) colours[i] = GW_NONE;
        colouring->colours[side] = colours;
    }
    colouring->first = split.side;
    uint32_t *waiting =
        gw_scratch(graph, arena, gw_larger(rows->n_lines, rows->n_places), sizeof *waiting);
    if (waiting) colour_both_sides(&c, split, waiting);
    return gw_graph_ok(graph);
}
