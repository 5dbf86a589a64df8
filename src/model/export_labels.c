/* The part of a model's C that compares a text with a label, by the rules of base/fold.c and
 * base/labels.c. Its tables come from there. */
#include <math.h>
#include <string.h>

#include "base/fold.h"
#include "model/export.h"

enum { LAST_FOLDED_CHARACTER = 0xFF5E };

static const char letter_reader[] =
    "};\n\n"
    "typedef struct {\n"
    "    const unsigned char *at, *end;\n"
    "    unsigned long accent;\n"
    "    int capital, in_word, keeps_case;\n"
    "} @_reader;\n\n"
    "static unsigned long @_letter(@_reader *r) {\n"
    "    unsigned long c = r->accent;\n"
    "    r->accent = 0, r->capital = 0;\n"
    "    if (c || r->at == r->end) return c;\n"
    "    c = *r->at++;\n"
    "    if (c >= 0xC0) c &= c < 0xE0 ? 0x1F : c < 0xF0 ? 0x0F : 0x07;\n"
    "    while (r->at < r->end && (*r->at & 0xC0) == 0x80) c = c << 6 | (*r->at++ & 0x3Fu);\n"
    "    for (size_t i = 0; i < sizeof @_letters / sizeof *@_letters && c >= @_letters[i][0]; i++) "
    "{\n"
    "        if (c > @_letters[i][1]) continue;\n"
    "        r->accent = @_letters[i][3], r->capital = @_letters[i][4];\n"
    "        return c - @_letters[i][0] + @_letters[i][2];\n"
    "    }\n"
    "    return c;\n"
    "}\n\n"
    "static int @_in_word(unsigned long c) {\n"
    "    if (c >= 0x80) return c < 0x2000 || c > 0x2BFF;\n"
    "    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');\n"
    "}\n\n"
    "/* Case does not count in yes, Yes and YES, but does in Co, mPa, Brca1 and Aabb. */\n"
    "static int @_is_ordinary(@_reader r) {\n"
    "    unsigned long c, first = 0, last = 0;\n"
    "    int letters = 0, capitals = 0, opening = 0, repeats = 0;\n"
    "    while (@_in_word(c = @_letter(&r))) {\n"
    "        if (c >= 0x300 && c < 0x370) continue;\n"
    "        if (c <= '9') return 0;\n"
    "        if (!letters++) first = c, opening = r.capital;\n"
    "        capitals += r.capital, repeats += c == last, last = c;\n"
    "    }\n"
    "    if (capitals != letters && capitals != opening) return 0;\n"
    "    return letters > 2 ? 2 * repeats < letters : 0";

static const char label_comparer[] =
    ";\n}\n\n"
    "static unsigned long @_folded(@_reader *r, int rules) {\n"
    "    @_reader before = *r;\n"
    "    unsigned long c = @_letter(r), spaced = 0;\n"
    "    for (; c == ' ' && !(rules & @_EXACT); spaced = 1) before = *r, c = @_letter(r);\n"
    "    if (rules & (@_EXACT | @_LOOSE)) return 4 * c + (r->capital && (rules & @_EXACT));\n"
    "    r->in_word = @_in_word(c);\n"
    "    if (r->in_word && (spaced || !before.in_word)) r->keeps_case = !@_is_ordinary(before);\n"
    "    return 4 * c + 2 * (spaced && before.in_word && r->in_word) + (r->capital && "
    "r->keeps_case);\n"
    "}\n\n"
    "/* Without the spaces around the text, or a period that ends it. */\n"
    "static @_reader @_read(const char *text, int rules) {\n"
    "    @_reader r = {(const unsigned char *)text, NULL, 0, 0, 0, 0}, rest;\n"
    "    r.end = r.at + strlen(text), rest = r;\n"
    "    while (@_letter(&rest) == ' ') r.at = rest.at;\n"
    "    for (rest = r, r.end = r.at; rest.at < rest.end;)\n"
    "        if (@_letter(&rest) != ' ') r.end = rest.at;\n"
    "    if (!(rules & @_EXACT) && r.end - r.at > 1 && r.end[-1] == '.' && r.end[-2] != '.') "
    "r.end--;\n"
    "    return r;\n"
    "}\n\n"
    "static int @_same_words(@_reader a, const char *label, int rules) {\n"
    "    @_reader b = @_read(label, rules);\n"
    "    for (unsigned long c; (c = @_folded(&a, rules)) == @_folded(&b, rules);)\n"
    "        if (!c) return 1;\n"
    "    return 0;\n"
    "}\n\n";

static const char number_comparer[] =
    "/* The number, or NaN. The zeros are those that end a short fraction, and those before a "
    "code. */\n"
    "static double @_value(@_reader r, int rules, int *zeros) {\n"
    "    const char *text = (const char *)r.at, *end = (const char *)r.end;\n"
    "    const size_t length = (size_t)(end - text);\n"
    "    char *stop;\n"
    "    const double value = strtod(text, &stop);\n"
    "    if (!length || stop != end || strspn(text, \"0123456789+-.eE\") < length) return NAN;\n"
    "    for (*zeros = 0; (rules & @_EXACT) && *text == '0' && text[1] >= '0' && text[1] <= '9'; "
    "text++)\n"
    "        *zeros += 8;\n"
    "    if (!(rules & @_LOOSE) && length <= 7 && value != floor(value) && !strpbrk(text, "
    "\"eE\"))\n"
    "        while (*--end == '0') ++*zeros;\n"
    "    return value;\n"
    "}\n\n"
    "static int @_same_number(const char *text, const char *label, int rules) {\n"
    "    int a = 0, b = 0;\n"
    "    const double value = @_value(@_read(text, @_EXACT), rules, &a);\n"
    "    return value == @_value(@_read(label, @_EXACT), rules, &b) && a == b;\n"
    "}\n\n";

/* Each row is a run of characters that fold to a run. Accents matter only if a label has any. */
static void export_letters(gw_model_source *source, bool is_ascii) {
    gw_source_put(source,
                  "/* The first and last of a run of characters, the plain small form of the "
                  "first, its accent,\n * and whether they are capitals. */\n"
                  "static const unsigned short @_letters[][5] = {\n");
    for (uint32_t first = 1, last; first <= LAST_FOLDED_CHARACTER; first = last + 1) {
        uint32_t accent, next_accent;
        const uint32_t folded = gw_fold_character(first, &accent), small = folded % GW_FOLD_CAPITAL;
        for (last = first; gw_fold_character(last + 1, &next_accent) == folded + last + 1 - first &&
                           next_accent == accent && last < LAST_FOLDED_CHARACTER;)
            last++;
        if (folded == first || (is_ascii && (accent || small >= 0x80))) continue;
        gw_text_printf(source->out, "    {0x%X, 0x%X, 0x%X, 0x%X, %d},\n", (unsigned)first,
                       (unsigned)last, (unsigned)small, (unsigned)accent, folded != small);
        source->flash += 5 * sizeof(uint16_t);
    }
}

void gw_export_label_finder(gw_model_source *source) {
    const gw_model *model = source->model;
    bool is_ascii = true, has_numbers = false;
    for (size_t i = 0; i < model->column_count; i++) {
        const gw_labels *labels = &model->columns[i].labels;
        if (i == model->target || !labels->count) continue;
        for (size_t k = 0; k < labels->pool.length; k++)
            is_ascii &= !(labels->pool.bytes[k] & 0x80);
        for (size_t k = 0; k < labels->count; k++) has_numbers |= !isnan(labels->items[k].number);
    }
    gw_source_put(source, has_numbers ? "#include <stdlib.h>\n\n" : "");
    gw_source_put(source, "static const char *const @_gaps[] = {\n");
    gw_source_string(source, "");
    for (size_t i = 0; gw_missing_word(i); i++) gw_source_string(source, gw_missing_word(i));
    gw_source_put(source, "    NULL\n};\n\n");
    export_letters(source, is_ascii);
    gw_source_put(source, letter_reader);
    for (size_t i = 0; gw_two_letter_word(i); i++)
        gw_text_printf(source->out, "\n        || (first == 0x%X && last == 0x%X)",
                       (unsigned)gw_two_letter_word(i)[0], (unsigned)gw_two_letter_word(i)[1]);
    gw_source_put(source, label_comparer);
    gw_source_put(source, has_numbers ? number_comparer : "");
    gw_source_put(source,
                  "/* The text's place among the labels, or -1. */\n"
                  "static int @_find(const char *text, const char *const *labels, int rules) {\n"
                  "    const @_reader words = @_read(text, rules);\n"
                  "    for (int i = 0; labels[i]; i++)\n"
                  "        if (strcmp(text, labels[i]) == 0) return i;\n"
                  "    for (int i = 0; labels[i]; i++)\n"
                  "        if (@_same_words(words, labels[i], rules)");
    gw_source_put(source, has_numbers ? " || @_same_number(text, labels[i], rules)" : "");
    gw_source_put(source, ")\n            return i;\n    return -1;\n}\n\n");
}
