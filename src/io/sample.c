#include "io/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fold.h"
#include "base/memory.h"
#include "io/decimal.h"

enum { LONGEST_SAMPLE_NUMBER = 64 }; /* under a wrong separator, a whole row looks like one */

static void read_sample_numbers(gw_field *fields, size_t count) {
    for (gw_field *field = fields; field < fields + count; field++) {
        if (!isnan(field->number) || field->length > LONGEST_SAMPLE_NUMBER) continue;
        const gw_readings readings = gw_read_cell_number(field->text, field->length);
        field->number = isnan(readings.point) ? readings.comma : readings.point;
    }
}

void gw_sample_take(gw_sample *sample, gw_scanner scanner) {
    sample->count = sample->fields.count = 0;
    scanner.decimal = '.'; /* for the fast path; the file's own mark is settled later */
    while (sample->count < GW_SAMPLE_ROWS) {
        gw_sample_row row = {.start = scanner, .first = sample->fields.count};
        sample->stop = gw_split_record(&scanner, &sample->fields);
        sample->stop_line = scanner.line;
        sample->stop_column = row.width = sample->fields.count - row.first;
        if (sample->stop != GW_SPLIT_RECORD) return;
        read_sample_numbers(sample->fields.items + row.first, row.width);
        if (gw_filled_width(sample->fields.items + row.first, row.width))
            sample->rows[sample->count++] = row;
        else
            sample->fields.count = row.first;
    }
}

static gw_field sample_cell(const gw_sample *sample, size_t row, size_t column) {
    if (column >= sample->rows[row].width) return (gw_field){.text = "", .number = NAN};
    return gw_sample_fields(sample, row)[column];
}

static bool is_number_field(gw_field field) { return !isnan(field.number); }
static bool is_filled_field(gw_field field) { return field.length > 0; }
static bool is_word_field(gw_field field) {
    return isnan(field.number) && !gw_means_missing(field.text, field.length);
}

static size_t count_in_row(const gw_sample *sample, size_t row, bool (*is_kind)(gw_field)) {
    size_t count = 0;
    for (size_t column = 0; column < sample->rows[row].width; column++)
        count += is_kind(sample_cell(sample, row, column));
    return count;
}

size_t gw_sample_words(const gw_sample *sample, size_t row) {
    size_t words = 0;
    for (; row < sample->count; row++) words += count_in_row(sample, row, is_word_field);
    return words;
}

static bool recurs_below(const gw_sample *sample, size_t row, size_t column) {
    const gw_field word = sample_cell(sample, row, column);
    while (++row < sample->count) {
        const gw_field other = sample_cell(sample, row, column);
        if (gw_folded_equal(GW_FOLD_ALL, word.text, word.length, other.text, other.length))
            return true;
    }
    return false;
}

static int compare_sizes(const void *first, const void *second) {
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    return (a > b) - (a < b);
}

/* The median over the later rows, since titles come first. */
static size_t usual_filling(const gw_sample *sample) {
    size_t filled[GW_SAMPLE_ROWS], count = 0;
    for (size_t row = sample->count / 2; row < sample->count; row++)
        filled[count++] = sample->rows[row].start.aligned
                              ? sample->rows[row].width
                              : count_in_row(sample, row, is_filled_field);
    qsort(filled, count, sizeof *filled, compare_sizes);
    return filled[(count - 1) / 2];
}

static bool is_comment_row(const gw_sample *sample, size_t row) {
    return *sample->rows[row].start.at == '#';
}

static bool is_fraction_field(gw_field field) {
    return is_number_field(field) && field.number != floor(field.number);
}

/* Row names never repeat. Between commas they need quotes, or the extra cell could be the second
 * half of a number with a decimal comma. */
bool gw_sample_lacks_corner(const gw_sample *sample, size_t row) {
    if (row + 1 >= sample->count || sample->rows[row + 1].width != sample->rows[row].width + 1 ||
        is_comment_row(sample, row) || count_in_row(sample, row, is_word_field) == 0 ||
        gw_sample_judge(sample, row + 1) == GW_FIRST_IS_HEADER)
        return false;
    const bool needs_quotes = sample->rows[row].start.separator == ',';
    bool fills_last = false;
    uint64_t hashes[GW_SAMPLE_ROWS];
    for (size_t other = row + 1; other < sample->count; other++) {
        const gw_field name = sample_cell(sample, other, 0);
        if (!name.quoted && (needs_quotes || is_fraction_field(name))) return false;
        hashes[other] = gw_folded_hash(GW_FOLD_ALL, name.text, name.length);
        for (size_t above = row + 1; above < other; above++)
            if (hashes[above] == hashes[other] && recurs_below(sample, above, 0)) return false;
        fills_last |= is_filled_field(sample_cell(sample, other, sample->rows[row].width));
    }
    /* Otherwise it is a title, or the rows end in a spare separator. */
    return fills_last && (sample->rows[row].width > 1 || sample_cell(sample, row, 0).quoted);
}

/* A row without numbers is only a title or comment when the header is still to come. */
static bool precedes_header(const gw_sample *sample, size_t row, size_t usual) {
    if (row + 2 >= sample->count || count_in_row(sample, row + 1, is_number_field)) return false;
    if (!count_in_row(sample, sample->count - 1, is_number_field)) return false;
    if (is_comment_row(sample, row))
        return count_in_row(sample, row, is_filled_field) != usual ||
               is_comment_row(sample, row + 1);
    const bool set_apart = sample->rows[row + 1].start.line > sample->rows[row].start.line + 1 &&
                           sample->rows[row + 2].start.line == sample->rows[row + 1].start.line + 1;
    return set_apart && gw_sample_judge(sample, row) != GW_FIRST_IS_DATA &&
           count_in_row(sample, row + 1, is_word_field) == usual &&
           gw_sample_judge(sample, row + 1) == GW_FIRST_IS_HEADER;
}

size_t gw_sample_table_start(const gw_sample *sample) {
    const size_t usual = usual_filling(sample);
    size_t row = 0;
    for (; row + 1 < sample->count; row++) {
        /* An index column has no name. */
        const size_t filled = count_in_row(sample, row, is_filled_field) +
                              (usual == 2 && !sample_cell(sample, row, 0).length);
        const size_t width = sample->rows[row].width;
        /* Spaces cut a title into any number of cells. */
        const bool fits =
            sample->rows[row].start.aligned ? width == usual : width >= usual && 2 * filled > usual;
        const bool full = fits || gw_sample_lacks_corner(sample, row);
        if (full && !precedes_header(sample, row, usual)) break;
    }
    return row;
}

bool gw_sample_is_title(const gw_sample *sample, size_t row) {
    if (is_comment_row(sample, row)) return true;
    if (sample->rows[row].start.aligned)
        return 2 * count_in_row(sample, row, is_word_field) > sample->rows[row].width &&
               !recurs_below(sample, row, 0);
    return count_in_row(sample, row, is_filled_field) == 1 &&
           is_word_field(sample_cell(sample, row, 0)) && !recurs_below(sample, row, 0);
}

static bool holds_numbers_below(const gw_sample *sample, size_t row, size_t column) {
    size_t numbers = 0, words = 0;
    while (++row < sample->count) {
        numbers += is_number_field(sample_cell(sample, row, column));
        words += is_word_field(sample_cell(sample, row, column));
    }
    return numbers > words;
}

/* Whether the row's numbers, of which it has `least` or more, rise; by exactly 1 if `counting`. */
static bool numbers_rise(const gw_sample *sample, size_t row, size_t least, bool counting) {
    size_t count = 0;
    double last = 0;
    for (size_t column = 0; column < sample->rows[row].width; column++) {
        const double number = sample_cell(sample, row, column).number;
        if (isnan(number)) continue;
        if (count++ && (counting ? number != last + 1 : number <= last)) return false;
        last = number;
    }
    return count >= least;
}

/* Columns may be named 1, 2, 3, or by years or wavelengths. */
static bool might_be_numbered_header(const gw_sample *sample, size_t row, bool has_lone_word) {
    const size_t least = has_lone_word ? 2 : 3;
    if (row + 5 > sample->count || !numbers_rise(sample, row, least, !has_lone_word)) return false;
    for (size_t other = row + 1; other < sample->count; other++)
        if (numbers_rise(sample, other, least, !has_lone_word)) return false;
    return true;
}

/* How many numbers the row has if they are 0, 1, 2 ..., as pandas names columns; else 0. */
static size_t count_place_names(const gw_sample *sample, size_t row) {
    size_t count = 0;
    for (size_t column = 0; column < sample->rows[row].width; column++) {
        const gw_field field = sample_cell(sample, row, column);
        if (!is_number_field(field)) continue;
        if (field.number != (double)count++ || strspn(field.text, "0123456789") != field.length)
            return 0;
    }
    return count;
}

static bool names_a_target(gw_field field) {
    static const char *const names[] = {"label", "labels", "class", "target"};
    for (size_t i = 0; i < GW_LENGTH(names); i++)
        if (gw_folded_equal(GW_FOLD_ALL, field.text, field.length, names[i], strlen(names[i])))
            return true;
    return false;
}

/* Whether the word stands over numbers, or over labels that recur. */
static bool stands_out(const gw_sample *sample, size_t row, size_t column) {
    if (!is_word_field(sample_cell(sample, row, column))) return false;
    for (size_t other = row + 1; other < sample->count; other++)
        if (recurs_below(sample, other, column)) return true;
    return holds_numbers_below(sample, row, column);
}

/* For a row such as 0,1,label, which has `places` numbers, and no word that recurs. */
static gw_first_row judge_place_names(const gw_sample *sample, size_t row, size_t places) {
    bool has_odd_word = false, over_fractions = false, recurs = false;
    for (size_t column = 0; column < sample->rows[row].width; column++) {
        if (names_a_target(sample_cell(sample, row, column))) return GW_FIRST_IS_HEADER;
        has_odd_word = has_odd_word || stands_out(sample, row, column);
    }
    bool over_index = !is_filled_field(sample_cell(sample, row, 0)) && row + 2 < sample->count;
    for (size_t other = row + 1; other < sample->count; other++) {
        over_index &= sample_cell(sample, other, 0).number == (double)(other - row - 1);
        over_fractions |= count_in_row(sample, other, is_fraction_field) >= places;
        recurs |= count_place_names(sample, other) == places;
    }
    if (over_index || (has_odd_word && over_fractions && places > 1)) return GW_FIRST_IS_HEADER;
    /* A few rows of whole numbers, such as a truth table, are data. */
    const bool stands_apart = has_odd_word || (places > 1 && !recurs);
    return stands_apart && (over_fractions || row + 5 <= sample->count) ? GW_FIRST_IS_UNCLEAR
                                                                        : GW_FIRST_IS_DATA;
}

gw_first_row gw_sample_judge(const gw_sample *sample, size_t row) {
    size_t over_numbers = 0, recurring = 0, lone = 0;
    for (size_t column = 0; column < sample->rows[row].width; column++) {
        if (!is_word_field(sample_cell(sample, row, column))) continue;
        if (holds_numbers_below(sample, row, column))
            over_numbers++;
        else if (recurs_below(sample, row, column))
            recurring++;
        else
            lone++;
    }
    const size_t places = recurring ? 0 : count_place_names(sample, row);
    const gw_first_row by_places =
        places ? judge_place_names(sample, row, places) : GW_FIRST_IS_DATA;
    if (by_places != GW_FIRST_IS_DATA) return by_places;
    if (count_in_row(sample, row, is_number_field))
        return over_numbers || might_be_numbered_header(sample, row, lone > 0) ? GW_FIRST_IS_UNCLEAR
                                                                               : GW_FIRST_IS_DATA;
    if (!recurring) return over_numbers + lone ? GW_FIRST_IS_HEADER : GW_FIRST_IS_DATA;
    if (!over_numbers) return GW_FIRST_IS_DATA;
    return over_numbers > 1 ? GW_FIRST_IS_HEADER : GW_FIRST_IS_UNCLEAR;
}
