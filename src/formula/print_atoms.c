/* Names and numbers, as text and as LaTeX. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "formula/lexer.h"
#include "formula/print.h"
#include "formula/spelling.h"

static const char ascii_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

static void write_text_name(gw_text *text, const char *name) {
    const size_t length = strlen(name);
    if (length && gw_name_length(name, length) == length && !gw_is_number_word(name, length)) {
        gw_text_put(text, name);
        return;
    }
    gw_text_put(text, "`");
    for (; *name; name++) {
        gw_text_append(text, name, 1);
        if (*name == '`') gw_text_put(text, "`");
    }
    gw_text_put(text, "`");
}

static void write_latex_escaped(gw_text *text, const char *name) {
    static const char *const spelled[][2] = {
        {"\\", "backslash"}, {"^", "asciicircum"}, {"~", "asciitilde"},
        {"<", "less"},       {">", "greater"},     {"|", "bar"},
    };
    for (; *name; name++) {
        size_t i = 0;
        while (i < GW_LENGTH(spelled) && *spelled[i][0] != *name) i++;
        if (strchr("#$%&_{}", *name)) gw_text_put(text, "\\");
        if (i < GW_LENGTH(spelled))
            gw_text_printf(text, "\\text%s{}", spelled[i][1]);
        else
            gw_text_append(text, (unsigned char)*name < ' ' ? " " : name, 1);
    }
}

/* Writes the Greek letter or the Latin word that the name begins with, and returns its bytes. */
static size_t write_latex_stem(gw_text *text, const char *name) {
    const size_t letters = strspn(name, ascii_letters);
    for (const gw_greek_letter *letter = gw_greek_letters; letter->glyph; letter++) {
        const char *glyph = letter->glyph, *word = letter->word;
        const bool spelled = letters == strlen(word) && strncmp(name, word, letters) == 0;
        if (!spelled && strncmp(name, glyph, strlen(glyph)) != 0) continue;
        gw_text_printf(text, "\\%s", word);
        return spelled ? letters : strlen(glyph);
    }
    if (letters > 1) gw_text_put(text, "\\mathrm{");
    gw_text_append(text, name, letters);
    if (letters > 1) gw_text_put(text, "}");
    return letters;
}

/* ₀ to ₉ are E2 82 80 to E2 82 89. */
static bool is_subscript_digit(const char *at) {
    return strncmp(at, "\xE2\x82", 2) == 0 && (unsigned char)at[2] - 0x80U < 10;
}

/* The 1 of w1, w_1 and w₁, or the i of w_i. Returns what is left of the name. */
static const char *write_latex_subscript(gw_text *text, const char *at) {
    const bool marked = at[0] == '_' && at[1];
    if (!marked && !is_subscript_digit(at) && (*at < '0' || *at > '9')) return at;
    gw_text_put(text, "_{");
    for (at += marked; *at;) {
        if (is_subscript_digit(at)) {
            gw_text_printf(text, "%u", (unsigned char)at[2] - 0x80U);
            at += 3;
        } else if (*at >= '0' && *at <= '9') {
            gw_text_append(text, at++, 1);
        } else if (marked && strchr(ascii_letters, *at)) {
            at += write_latex_stem(text, at);
        } else {
            break;
        }
    }
    gw_text_put(text, "}");
    return at;
}

static void write_latex_name(gw_text *text, const char *name) {
    const size_t start = text->length;
    const char *rest = name + write_latex_stem(text, name);
    if (rest > name && !strchr(ascii_letters, *name) && *rest && strchr(ascii_letters, *rest)) {
        gw_text_put(text, " "); /* as in Δw */
        rest += write_latex_stem(text, rest);
    }
    if (rest > name) rest = write_latex_subscript(text, rest);
    if (rest > name && !rest[strspn(rest, "'")]) {
        gw_text_put(text, rest);
        return;
    }
    text->length = start;
    gw_text_put(text, "\\text{");
    write_latex_escaped(text, name);
    gw_text_put(text, "}");
}

void gw_write_formula_name(gw_text *text, const char *name, bool latex) {
    (latex ? write_latex_name : write_text_name)(text, name);
}

void gw_write_formula_function(gw_text *text, const char *name, bool latex) {
    if (!latex) {
        write_text_name(text, name);
        return;
    }
    gw_text_put(text, "\\operatorname{");
    const bool plain = !name[strspn(name, ascii_letters)];
    if (!plain) gw_text_put(text, "\\text{");
    write_latex_escaped(text, name);
    gw_text_put(text, plain ? "}" : "}}");
}

void gw_write_formula_number(gw_text *text, double value, gw_type type, bool latex) {
    const gw_digits digits = gw_digits_of(value, type);
    const char *exponent = strchr(digits.text, 'e');
    if (latex && isnan(value))
        gw_text_put(text, "\\mathrm{NaN}");
    else if (latex && isinf(value))
        gw_text_put(text, value < 0 ? "-\\infty" : "\\infty");
    else if (latex && exponent)
        gw_text_printf(text, "\\left(%.*s \\times 10^{%ld}\\right)", (int)(exponent - digits.text),
                       digits.text, strtol(exponent + 1, NULL, 10));
    else
        gw_text_put(text, digits.text);
}

void gw_write_formula_shape(gw_text *text, gw_shape shape) {
    gw_text_put(text, "[");
    for (size_t i = 0; i < shape.rank; i++)
        gw_text_printf(text, "%s%zu", i ? ", " : "", shape.dims[i]);
    gw_text_put(text, "]");
}

/* How many axes begin anew at element i. */
static size_t axes_beginning_at(gw_shape shape, size_t i) {
    size_t count = 0;
    while (count < shape.rank && i % shape.dims[shape.rank - 1 - count] == 0)
        i /= shape.dims[shape.rank - 1 - count++];
    return count;
}

void gw_write_formula_values(gw_text *text, gw_node leaf, bool latex) {
    const gw_shape shape = gw_shape_of(leaf);
    const gw_type type = gw_graph_options_of(leaf.graph).type;
    const size_t size = gw_size(leaf);
    const bool table = latex && shape.rank <= 2;
    if (table) gw_text_put(text, "\\begin{bmatrix} ");
    for (size_t i = 0; i < size; i++) {
        const size_t opening = axes_beginning_at(shape, i);
        if (i && table) gw_text_put(text, opening || shape.rank == 1 ? " \\\\ " : " & ");
        if (i && !table) gw_text_put(text, ", ");
        for (size_t n = table ? 0 : opening; n > 0; n--) gw_text_put(text, "[");
        gw_write_formula_number(text, gw_value_at(leaf, i), type, latex);
        for (size_t n = table ? 0 : axes_beginning_at(shape, i + 1); n > 0; n--)
            gw_text_put(text, "]");
    }
    if (table) gw_text_put(text, " \\end{bmatrix}");
}
