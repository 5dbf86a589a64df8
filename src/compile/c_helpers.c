/* The functions that C source needs and libm lacks: the kernels' own text, in the program's type.
 */
#include <string.h>

#include "base/c_names.h"
#include "compile/c_writer.h"

/* Code that holds one of the words needs the texts. */
static const struct {
    const char *words[2], *const *texts;
} c_helpers[] = {
    {{"log_gamma"}, (const char *const[]){log_gamma_text, NULL}},
    {{"polygamma"}, (const char *const[]){polygamma_text, NULL}},
    {{"log_normal_cdf", "inverse_mills"}, (const char *const[]){normal_tail_text, NULL}},
    {{"_lu_det"}, gw_factoring_texts}};

/* The code is one line; this gives each statement its own. */
static void put_c_statements(gw_text *text, const char *code) {
    for (int braces = 0, parentheses = 0; *code; code++) {
        parentheses += (*code == '(') - (*code == ')');
        braces += (*code == '{') - (*code == '}');
        gw_text_append(text, code, 1);
        if (parentheses || !strchr(";{}", *code) || code[1] != ' ') continue;
        code++;
        gw_text_printf(text, "\n%*s", 4 * (braces - (code[1] == '}')), "");
    }
}

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Fractions, functions and tables have float forms that end in f. Those of math.h's macros, such
 * as isnan, have the same name. */
static bool has_float_form(const char *word, size_t length) {
    if (!strchr(GW_C_LETTERS, *word)) return strcspn(word, ".ep") < length;
    return (word[length] == '(' && !begins_with(word, "is") && !begins_with(word, "sizeof")) ||
           begins_with(word, "bernoulli_terms");
}

static size_t length_of_c_word(const char *word) {
    size_t length = strspn(word, GW_C_NAME_CHARACTERS);
    while (length && !strchr(GW_C_LETTERS, *word) &&
           (word[length] == '.' || (word[length] == '-' && strchr("ep", word[length - 1]))))
        length += 1 + strspn(word + length + 1, GW_C_NAME_CHARACTERS);
    return length;
}

static void put_in_type(gw_text *text, const char *code, gw_type type) {
    gw_text typed = {.allocator = text->allocator};
    while (*code) {
        const size_t length = length_of_c_word(code), taken = gw_larger(length, 1);
        const size_t replaced = begins_with(code, "real")     ? strlen("real")
                                : begins_with(code, "double") ? strlen("double")
                                                              : 0;
        if (replaced) gw_text_put(&typed, gw_c_type(type));
        gw_text_append(&typed, code + replaced, taken - replaced);
        if (type == GW_FLOAT && length && !replaced && has_float_form(code, length))
            gw_text_put(&typed, "f");
        code += taken;
    }
    gw_text_put(&typed, "\n");
    text->failed |= typed.failed;
    if (!typed.failed) put_c_statements(text, typed.bytes);
    gw_text_free(&typed);
}

/* The guards let one file include several programs. */
void gw_put_c_helpers(gw_text *text, gw_type type, const gw_text *code) {
    for (size_t i = 0; !code->failed && i < GW_LENGTH(c_helpers); i++) {
        const char *const *words = c_helpers[i].words, *real = gw_c_type(type);
        if (!strstr(code->bytes, words[0]) && !(words[1] && strstr(code->bytes, words[1])))
            continue;
        gw_text_printf(text, "#ifndef gradweave_%s_%s\n#define gradweave_%s_%s\n", real, words[0],
                       real, words[0]);
        for (const char *const *part = c_helpers[i].texts; *part; part++)
            put_in_type(text, *part, type);
        gw_text_put(text, "#endif\n\n");
    }
}

bool gw_is_c_name(const char *name) {
    /* C's keywords, and the names that the source itself uses. */
    static const char taken[] =
        " auto break case char const continue default do double else enum "
        "extern float for goto if inline int long "
        "register restrict return short signed sizeof static struct switch "
        "typedef union unsigned void volatile while "
        "main memory in out state constants work given band t x y i k i0 i1 i2 i3 i4 i5 i6 i7 sum "
        "entry "
        "arrays sizes size_t NAN INFINITY NULL fabs fabsf sqrt sqrtf fma copysign "
        "isnan isinf log_gamma log_gammaf bernoulli_terms hurwitz_sum "
        "bell_curve bernoulli_termsf hurwitz_sumf bell_curvef ";
    const size_t length = name ? strlen(name) : 0;
    if (length == 0 || strspn(name, "0123456789") > 0 ||
        strspn(name, GW_C_NAME_CHARACTERS) != length)
        return false;
    for (const char *at = taken; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ') return false;
    for (gw_primitive function = GW_DO_EXP; function < GW_PRIMITIVE_COUNT; function++) {
        const size_t stem = strlen(gw_primitives[function].name);
        if (function != GW_DO_SIGMOID && function != GW_DO_SOFTPLUS &&
            strncmp(name, gw_primitives[function].name, stem) == 0 &&
            (length == stem || strcmp(name + stem, "f") == 0))
            return false;
    }
    return true;
}
