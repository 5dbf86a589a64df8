/* Rewrites LaTeX and full-width signs in the formula language, and remembers where each byte was.
 */
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "formula/reading.h"
#include "formula/spelling.h"

/* It parts two names, and is no space. */
#define INVISIBLE_TIMES "\xE2\x81\xA2"

/* Where one spelling begins another, the longer comes first. */
static const char *const plain_spellings[][2] = {
    {"^{\\prime}", "'"},
    {"^\\prime", "'"},
    {"\\mathbf{1}", "𝟏"},
    {"\\mathbb{1}", "𝟏"},
    {"\\mathbb{I}", "𝟏"},
    {"\\mathbbm{1}", "𝟏"},
    {"\\boldsymbol{1}", "𝟏"},
    {"\\|", "‖"},
    {"\\{", "("},
    {"\\}", ")"},
    {"\\[", ""},
    {"\\]", ""},
    {"\\(", ""},
    {"\\)", ""},
    {"\\,", " "},
    {"\\;", " "},
    {"\\:", " "},
    {"\\ ", " "},
    {"\\!", ""},
    {"\\_", "_"},
    {"$", ""},
    {"~", " "},
    {"’", "'"},
    {"‘", "'"},
    {"【", "["},
    {"】", "]"},
    {"。", "."},
    {"……", "^"},
    {"⟨", INVISIBLE_TIMES "inner("},
    {"⟩", ")"},
    {"jnp.", ""},
    {"np.", ""},
    {"torch.", ""},
    {"linalg.", ""},
};

/* A command that is not here, such as \tanh, is its own name. */
static const char *const plain_commands[][2] = {
    {"cdot", "·"},        {"times", "×"},    {"odot", "⊙"},       {"circ", "∘"},
    {"ast", "*"},         {"div", "/"},      {"oslash", "/"},     {"otimes", "⊗"},
    {"top", "⊤"},         {"intercal", "⊤"}, {"prime", "'"},      {"le", "≤"},
    {"leq", "≤"},         {"ge", "≥"},       {"geq", "≥"},        {"ne", "≠"},
    {"neq", "≠"},         {"lt", "<"},       {"gt", ">"},         {"equiv", "="},
    {"triangleq", "="},   {"coloneqq", "="}, {"lVert", "‖"},      {"rVert", "‖"},
    {"Vert", "‖"},        {"lvert", "|"},    {"rvert", "|"},      {"vert", "|"},
    {"langle", "inner("}, {"rangle", ")"},   {"infty", "∞"},      {"sqrt", "√"},
    {"sum", "∑"},         {"prod", "∏"},     {"varepsilon", "ε"}, {"varphi", "φ"},
    {"vartheta", "θ"},    {"quad", " "},     {"qquad", " "},
};

static const char silent_commands[] = " left right big Big bigg Bigg bigl bigr Bigl Bigr biggl "
                                      "biggr displaystyle textstyle limits nonumber bf rm ";
static const char font_commands[] = " mathbf boldsymbol bm vec mathrm mathit mathsf mathcal mathbb "
                                    "text textbf textrm operatorname ";

/* What is open, as one byte of the stack. The first four close with plain_endings. */
typedef enum {
    OPEN_HAT = 1,
    OPEN_BAR,
    OPEN_TILDE,
    OPEN_BRACE,
    OPEN_DENOMINATOR,
    OPEN_NUMERATOR,
    OPEN_FONT,
    OPEN_SUBSCRIPT,
    OPEN_UNBRACED = 16 /* added to an argument that ends with its one character or command */
} plain_open;

static const char *const plain_endings[] = {
    "", "\xCC\x82", "\xCC\x84", "\xCC\x83", ")", "))", ")/(", "", "",
};

typedef struct {
    gw_plain_formula *plain;
    const char *typed, *at;
    size_t origin;
    gw_text stack;
    size_t subscripts; /* that are open */
    bool in_matrix, parts_names;
} plain_writer;

static bool is_latin_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static bool is_latin_or_digit(char c) { return is_latin_letter(c) || (c >= '0' && c <= '9'); }

static bool plain_ends_with(const plain_writer *writer, const char *end) {
    const gw_text *text = &writer->plain->text;
    return text->length >= strlen(end) &&
           strcmp(text->bytes + text->length - strlen(end), end) == 0;
}

static void append_plain(plain_writer *writer, const char *bytes, size_t length) {
    gw_plain_formula *plain = writer->plain;
    const size_t before = plain->text.length;
    if (!GW_RESERVE(plain->text.allocator, plain->origins, plain->capacity, before + length + 1))
        plain->text.failed = true;
    gw_text_append(&plain->text, bytes, length);
    for (size_t i = before; !plain->text.failed && i <= before + length; i++)
        plain->origins[i] = writer->origin;
}

/* Δ w, ∂ E and ∇ f are one name each. */
static bool joins_next_name(const plain_writer *writer) {
    return writer->subscripts || plain_ends_with(writer, "_") || plain_ends_with(writer, "Δ") ||
           plain_ends_with(writer, "∂") || plain_ends_with(writer, "∇");
}

static void put_plain(plain_writer *writer, const char *bytes, size_t length) {
    if (length == 0 || (*bytes == ' ' && joins_next_name(writer))) return;
    if (writer->parts_names && (is_latin_or_digit(*bytes) || *bytes & 0x80) &&
        !joins_next_name(writer))
        append_plain(writer, INVISIBLE_TIMES, strlen(INVISIBLE_TIMES));
    writer->parts_names = false;
    append_plain(writer, bytes, length);
}

static void put_plain_text(plain_writer *writer, const char *text) {
    put_plain(writer, text, strlen(text));
}

static bool skips_typed(plain_writer *writer, const char *start) {
    const bool there = strncmp(writer->at, start, strlen(start)) == 0;
    if (there) writer->at += strlen(start);
    return there;
}

static void push_open(plain_writer *writer, int open) {
    gw_text_append(&writer->stack, &(char){(char)open}, 1);
    writer->subscripts += open == OPEN_SUBSCRIPT;
}

static void open_argument(plain_writer *writer, plain_open open) {
    writer->at += strspn(writer->at, " ");
    push_open(writer, (int)open + (skips_typed(writer, "{") ? 0 : OPEN_UNBRACED));
}

/* Closes the innermost. False if that leaves a fraction waiting for its denominator. */
static bool close_open(plain_writer *writer) {
    const int open = writer->stack.bytes[--writer->stack.length] % OPEN_UNBRACED;
    gw_text *text = &writer->plain->text;
    writer->parts_names = false;
    writer->subscripts -= open == OPEN_SUBSCRIPT;
    const bool is_y_hat = open == OPEN_HAT && plain_ends_with(writer, "y"); /* one character */
    text->length -= is_y_hat;
    put_plain_text(writer, is_y_hat ? "ŷ" : plain_endings[open]);
    writer->parts_names = true;
    if (open == OPEN_NUMERATOR) open_argument(writer, OPEN_DENOMINATOR);
    return open != OPEN_NUMERATOR;
}

static bool is_among_words(const char *words, const char *word) {
    for (const char *at = words; *word && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[strlen(word)] == ' ') return true;
    return false;
}

static void rewrite_environment(plain_writer *writer, bool begins) {
    const size_t length = strcspn(writer->at, "}");
    const bool is_matrix = length >= 6 && strncmp(writer->at + length - 6, "matrix", 6) == 0;
    writer->at += length + (writer->at[length] != '\0');
    if (!is_matrix) return;
    writer->in_matrix = begins;
    put_plain_text(writer, begins ? " [[" : "]]");
}

/* The functions below return whether they wrote a whole argument. */
static bool rewrite_command(plain_writer *writer) {
    char word[GW_LONGEST_WORD] = "";
    for (size_t i = 0; i + 1 < sizeof word && is_latin_letter(*writer->at);)
        word[i++] = *writer->at++;
    if (is_among_words(silent_commands, word)) {
        writer->at += strspn(writer->at, " ");
        return false;
    }
    writer->parts_names = true;
    plain_open open = is_among_words(font_commands, word)         ? OPEN_FONT
                      : is_among_words(" hat widehat ", word)     ? OPEN_HAT
                      : is_among_words(" bar overline ", word)    ? OPEN_BAR
                      : is_among_words(" tilde widetilde ", word) ? OPEN_TILDE
                                                                  : 0;
    if (is_among_words(" frac dfrac tfrac ", word)) {
        put_plain_text(writer, "((");
        open = OPEN_NUMERATOR;
    }
    if (open) open_argument(writer, open);
    if (is_among_words(" begin end ", word)) rewrite_environment(writer, *word == 'b');
    if (open || is_among_words(" begin end ", word)) return false;
    const char *spelling = gw_other_greek_spelling(word);
    for (size_t i = 0; i < GW_LENGTH(plain_commands); i++)
        if (strcmp(word, plain_commands[i][0]) == 0) spelling = plain_commands[i][1];
    put_plain_text(writer, spelling ? spelling : *word ? word : "\\");
    writer->parts_names = true;
    return true;
}

static void rewrite_subscript(plain_writer *writer) {
    const char *inside = writer->at;
    const size_t name = strcspn(inside, "=<>{}");
    if (inside[name] == '<' || inside[name] == '>') { /* 1_{x>0} */
        put_plain_text(writer, "(");
        push_open(writer, OPEN_BRACE);
        return;
    }
    put_plain_text(writer, "_");
    const char *start = inside + name + strspn(inside + name, "= ");
    if (inside[name] == '=' && (*start == '0' || *start == '1') && start[1] == '}') { /* ∑_{i=1} */
        put_plain(writer, inside, strcspn(inside, "= "));
        writer->at = start + 2;
        writer->parts_names = true;
    } else {
        push_open(writer, OPEN_SUBSCRIPT);
    }
}

/* W^{(1)} and W^{[l]} number a layer or a sample, so they are W_1 and W_l. */
static bool rewrite_layer(plain_writer *writer) {
    const gw_text *text = &writer->plain->text;
    const char last = text->length ? text->bytes[text->length - 1] : '\0';
    const bool of_e =
        last == 'e' && (text->length == 1 || !is_latin_letter(text->bytes[text->length - 2]));
    if (of_e || !(is_latin_or_digit(last) || last & 0x80)) return false;
    const char *at = writer->at;
    if (strncmp(at, "^{(", 3) != 0 && strncmp(at, "^{[", 3) != 0) return false;
    size_t length = 0;
    while (is_latin_or_digit(at[3 + length]) ||
           (length && at[3 + length] && strchr("+-", at[3 + length])))
        length++;
    const char *end = at + 3 + length;
    if (!length || *end != (at[2] == '(' ? ')' : ']') || !end[1] || !strchr("}T\\", end[1]))
        return false;
    writer->parts_names = false;
    put_plain_text(writer, "_");
    for (at += 3; at < end; at++)
        put_plain_text(writer, *at == '-' ? "₋" : *at == '+' ? "₊" : (char[]){*at, '\0'});
    writer->at = end + 1;
    writer->parts_names = true;
    if (skips_typed(writer, "}")) return true;
    put_plain_text(writer, "^(");
    push_open(writer, OPEN_BRACE);
    return true;
}

/* W⁽¹⁾ */
static void rewrite_small_layer(plain_writer *writer) {
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵",
                                         "⁶", "⁷", "⁸", "⁹", "ⁱ", "ˡ"};
    put_plain_text(writer, "_");
    for (size_t i = 0; i < GW_LENGTH(raised);) {
        const bool there = skips_typed(writer, raised[i]);
        if (there) put_plain(writer, &"0123456789il"[i], 1);
        i = there ? 0 : i + 1;
    }
    writer->parts_names = skips_typed(writer, "⁾");
}

static bool rewrite_character(plain_writer *writer) {
    uint32_t c;
    const char *bytes = writer->at;
    size_t length = gw_utf8_decode(bytes, strnlen(bytes, 4), &c);
    if (*bytes == '#') length = strcspn(bytes, "\r\n");
    if (*bytes == '`' && strchr(bytes + 1, '`'))
        length = (size_t)(strchr(bytes + 1, '`') - bytes) + 1;
    writer->at += length;
    const char narrow = (char)(c - 0xFEE0);
    if (c > 0xFF00 && c <= 0xFF5E && !is_latin_letter(narrow)) {
        bytes = &narrow, length = 1;
        c = (uint32_t)narrow;
    }
    if (c == '{') {
        put_plain_text(writer, "(");
        push_open(writer, OPEN_BRACE);
        return false;
    }
    if (c == '}' && writer->stack.length) return close_open(writer);
    if (c == '&')
        put_plain_text(writer, writer->in_matrix ? "," : " ");
    else if (writer->subscripts && (c == '-' || c == '+'))
        put_plain_text(writer, c == '-' ? "₋" : "₊");
    else if (!writer->subscripts || c != ',')
        put_plain(writer, bytes, length);
    return true;
}

static bool rewrite_next(plain_writer *writer) {
    const bool in_word = writer->at > writer->typed && is_latin_or_digit(writer->at[-1]);
    for (size_t i = 0; i < GW_LENGTH(plain_spellings); i++) {
        if ((in_word && is_latin_letter(*writer->at)) ||
            !skips_typed(writer, plain_spellings[i][0]))
            continue;
        put_plain_text(writer, plain_spellings[i][1]);
        return true;
    }
    if (skips_typed(writer, "\\\\"))
        put_plain_text(writer, writer->in_matrix ? "],[" : ";");
    else if (skips_typed(writer, "\\"))
        return rewrite_command(writer);
    else if (skips_typed(writer, "_{"))
        rewrite_subscript(writer);
    else if (skips_typed(writer, "⁽"))
        rewrite_small_layer(writer);
    else if (!rewrite_layer(writer))
        return rewrite_character(writer);
    return false;
}

static bool is_plain_already(const char *typed) {
    static const char *const marks[] = {"⁽", "⟨", "’", "‘", "……", "np.", "torch."};
    bool plain = !strpbrk(typed, "\\{$&~\xE3\xEF");
    for (size_t i = 0; plain && i < GW_LENGTH(marks); i++) plain = !strstr(typed, marks[i]);
    return plain || typed[gw_utf8_valid_length(typed, strlen(typed))];
}

const char *gw_make_plain(gw_plain_formula *plain, const char *typed) {
    if (is_plain_already(typed)) return typed;
    plain_writer writer = {plain, typed, typed, .stack.allocator = plain->text.allocator};
    while (*writer.at && !plain->text.failed && !writer.stack.failed) {
        writer.origin = (size_t)(writer.at - typed);
        for (bool whole = rewrite_next(&writer);
             whole && writer.stack.length &&
             writer.stack.bytes[writer.stack.length - 1] > OPEN_UNBRACED;)
            whole = close_open(&writer);
    }
    writer.origin = strlen(typed);
    append_plain(&writer, "", 0);
    const bool failed = plain->text.failed || writer.stack.failed;
    gw_text_free(&writer.stack);
    return failed ? NULL : plain->text.bytes;
}

void gw_plain_free(gw_plain_formula *plain) {
    gw_release(plain->text.allocator, plain->origins);
    gw_text_free(&plain->text);
}
