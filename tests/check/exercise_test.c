#include "support.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"

enum { FEW_POINTS = 25, MOST_INPUTS = 8 };

typedef struct {
    gw_exercise exercise;
    char words[256];
    const char *inputs[MOST_INPUTS];
} typed_exercise;

static void type_exercise(typed_exercise *typed, const char *formula, const char *inputs,
                          const char *wrt, const char *claim) {
    typed->exercise = (gw_exercise){formula, 0, typed->inputs, wrt, claim, .points = FEW_POINTS};
    gw_format(typed->words, sizeof typed->words, "%s", inputs);
    for (char *rest = typed->words, *word; (word = strsep(&rest, " "));)
        if (*word) typed->inputs[typed->exercise.n_inputs++] = word;
}

typedef struct {
    gw_table *table;
    size_t row;
    char numbers[8][32];
} sheet;

static sheet open_sheet(const char *name) {
    char path[4096];
    gw_failure failure = {0};
    gw_format(path, sizeof path, "%s/tests/data/%s", getenv("SOURCE_DIR"), name);
    gw_table *table = gw_table_read(
        path, &(gw_table_options){.separator = '\t', .header = GW_HEADER_PRESENT}, &failure);
    ck_assert_msg(table, "%s", failure.message);
    return (sheet){.table = table};
}

static const char *cell_of(sheet *s, const char *name) {
    const size_t column = gw_table_find(s->table, name);
    const gw_cell cell = gw_table_cell(s->table, s->row, column);
    gw_format(s->numbers[column], sizeof s->numbers[column], "%g", cell.number);
    return cell.kind == GW_CELL_MISSING ? "" : cell.text ? cell.text : s->numbers[column];
}

static char *book_derivative(gw_node y, gw_node x) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    ck_assert_int_eq(gw_derivative_to_stream(y, x, stream, NULL), GW_OK);
    (void)fclose(stream);
    return text;
}

/* Each row gets its verdict, and the answer that is printed for it passes the same check. */
START_TEST(derivations_are_marked_as_a_teacher_would) {
    sheet s = open_sheet(_i ? "derivations.tsv" : "homework.tsv");
    gw_graph *g = gw_graph_new();
    for (; s.row < gw_table_inspect(s.table).rows; s.row++) {
        typed_exercise typed;
        type_exercise(&typed, cell_of(&s, "formula"), cell_of(&s, "inputs"), cell_of(&s, "wrt"),
                      cell_of(&s, "claim"));
        gw_marking marking = gw_mark_exercise(g, &typed.exercise);
        const gw_verdict expected = *cell_of(&s, "exit") == '0' ? GW_HOLDS : GW_REFUTED;
        ck_assert_msg(marking.report.verdict == expected, "%s: %s %s", typed.exercise.claim,
                      marking.report.message, gw_error(g));
        ck_assert_msg(strstr(marking.message, cell_of(&s, "says")), "%s: %s", typed.exercise.claim,
                      marking.message);
        if (*marking.reading || marking.entry.graph) continue;
        char *answer = book_derivative(marking.y, marking.x), wrt[64];
        gw_format(wrt, sizeof wrt, "%s", gw_name_of(marking.x));
        typed.exercise.claim = answer, typed.exercise.wrt = wrt;
        marking = gw_mark_exercise(g, &typed.exercise);
        ck_assert_msg(marking.report.verdict == GW_HOLDS && !*marking.reading, "%s gives %s: %s",
                      typed.exercise.formula, answer, gw_error(g));
        free(answer);
    }
    ck_assert_uint_ge(s.row, _i ? 200 : 20);
    gw_graph_free(g);
    gw_table_free(s.table);
}
END_TEST

/* Names, numbers and signs, however the products are spelled and spaced. */
static size_t symbols_in(const char *text) {
    size_t count = 0;
    for (bool in_word = false; *text; text++) {
        const bool is_word = (*text | 0x20) >= 'a' && (*text | 0x20) <= 'z';
        count += is_word ? !in_word : !strchr(" *()^", *text) && (*text & 0xC0) != 0x80;
        in_word = is_word;
    }
    return count;
}

START_TEST(answers_are_as_short_as_the_books) {
    sheet s = open_sheet("textbook.tsv");
    gw_graph *g = gw_graph_new();
    size_t as_short = 0;
    for (; s.row < gw_table_inspect(s.table).rows; s.row++) {
        typed_exercise typed;
        type_exercise(&typed, cell_of(&s, "formula"), cell_of(&s, "inputs"), cell_of(&s, "wrt"),
                      cell_of(&s, "claim"));
        const gw_marking marking = gw_mark_exercise(g, &typed.exercise);
        ck_assert_msg(marking.report.verdict == GW_HOLDS, "%s", typed.exercise.claim);
        char *answer = book_derivative(marking.y, marking.x);
        ck_assert_msg(!strstr(answer, "where"), "%s", answer);
        if (symbols_in(answer) <= symbols_in(typed.exercise.claim))
            as_short++;
        else
            (void)fprintf(stderr, "%s is longer than %s\n", answer, typed.exercise.claim);
        typed.exercise.claim = answer;
        ck_assert_msg(gw_mark_exercise(g, &typed.exercise).report.verdict == GW_HOLDS, "%s",
                      answer);
        free(answer);
    }
    (void)fprintf(stderr, "%zu of %zu are as short\n", as_short, s.row);
    ck_assert_uint_eq(s.row, 40);
    ck_assert_uint_ge(as_short, 36);
    gw_graph_free(g);
    gw_table_free(s.table);
}
END_TEST

/* Right claims in pieces: a factor is {so}, a term is <so>, and the last is a name to slip in. */
static const char *const right_claims[][5] = {
    {"o = σ(wᵀx); E = ½(t-o)²", "w:3 x:3", "w", "-{(<t>-<o>)} {o} {(1-o)} {x}", "t"},
    {"z = Wx; y = σ(z); E = ½‖y-t‖²", "W:3x3 x:3 t:3", "W", "{({(y-t)}⊙{y}⊙{(1-y)})} {xᵀ}", "y"},
    {"a = Wx; h = tanh(a); E = ½‖Vh-t‖²", "W:3x2 x:2 V:4x3 t:4", "a",
     "{Vᵀ} {(<Vh>-<t>)} ⊙ {(1-h²)}", "a"},
    {"a = Wx; h = σ(a); E = ‖Vh-t‖²", "W:3x3 x:3 V:3x3 t:3", "x",
     "2 {Wᵀ} {({Vᵀ} {(Vh-t)} ⊙ {h} ⊙ {(1-h)})}", "t"},
    {"‖Ax-b‖² + λ‖x‖²", "A:4x3 x:3 b:4", "x", "<2 {Aᵀ} {(<Ax>-<b>)}> + <2 {λ} {x}>", "λ"},
    {"tr(AXB) + c tr(XᵀX)", "A:3x3 X:3x3 B:3x3", "X", "<{Aᵀ} {Bᵀ}> + <2 {c} {X}>", "c"},
    {"aᵀX⁻¹b", "X:3x3 a:3 b:3", "X", "-{X⁻ᵀ} {a} {bᵀ} {X⁻ᵀ}", "det(X)"},
    {"h1 = tanh(w h0); h2 = tanh(w h1); E = h2²", "", "w",
     "<2 {h2} {(1-h2²)} {h1}> + <2 {h2} {(1-h2²)} {w} {(1-h1²)} {h0}>", "h1"},
    {"p = σ(Xw); L = -sum(y⊙log(p) + (1-y)⊙log(1-p)) + k wᵀw", "X:4x2 w:2 y:4", "w",
     "<{Xᵀ} {(<p>-<y>)}> + <2 {k} {w}>", "k"},
    {"p = softmax(z); L = gᵀp", "z:3 g:3", "z", "<{p}⊙{g}> - <{(gᵀp)} {p}>", "z"},
    {"Y = XW; L = ½‖Y-T‖² + k sum(X)", "X:3x3 W:3x3 T:3x3", "X", "<{(<Y>-<T>)} {Wᵀ}> + <k>", "k"},
    {"x² exp(a x) + sin(b x)", "", "x",
     "<2 {x} {exp(a x)}> + <{a} {x²} {exp(a x)}> + <{b} {cos(b x)}>", "b"},
    {"h = tanh(Wx); y = x + h; L = gᵀy", "W:3x3 x:3 g:3", "x", "<g> + <{Wᵀ} {({g}⊙{(1-h²)})}>",
     "h"},
    {"det(AX) + tr(X)", "A:3x3 X:3x3", "X", "<{det(AX)} {X⁻ᵀ}> + <I>", "tr(A)"},
};

typedef enum {
    DROP_FACTOR,
    ADD_FACTOR,
    TRANSPOSE_FACTOR,
    SWAP_FACTORS,
    DROP_TERM,
    FLIP_TERM,
    DOUBLE_TERM,
    MUTATIONS
} mutation;

static const gw_mistake names_of_mutations[MUTATIONS] = {
    GW_MISTAKE_MISSING_FACTOR, GW_MISTAKE_EXTRA_FACTOR, GW_MISTAKE_TRANSPOSED, GW_MISTAKE_ORDER,
    GW_MISTAKE_MISSING_TERM,   GW_MISTAKE_SIGN,         GW_MISTAKE_CONSTANT,
};

static const char *end_of_piece(const char *at) {
    for (size_t depth = 0;; at++) {
        depth += (size_t)(*at == '{' || *at == '<') - (size_t)(*at == '}' || *at == '>');
        if (depth == 0) return at + 1;
    }
}

static void put_unmarked(gw_text *text, const char *from, const char *to) {
    for (; from < to; from++)
        if (!strchr("{}<>", *from)) gw_text_append(text, from, 1);
}

/* False if the piece that was drawn cannot take that mutation. */
static bool mutate(gw_text *text, const char *const *right, mutation kind, gw_random *random) {
    const char *claim = right[3], *begin = claim + gw_random_below(random, strlen(claim));
    if (*begin != (kind < DROP_TERM ? '{' : '<')) return false;
    const char *end = end_of_piece(begin), *rest = end;
    text->length = 0;
    put_unmarked(text, claim, begin);
    if (kind == DROP_FACTOR) {
        const size_t after = strspn(end, " ⊙");
        const bool is_last = end[after] != '{';
        while (is_last && text->length && strchr(" ⊙", text->bytes[text->length - 1]))
            text->length--;
        rest += is_last ? 0 : after;
    } else if (kind == SWAP_FACTORS) {
        if (strncmp(end, " {", 2) != 0) return false;
        put_unmarked(text, end, rest = end_of_piece(end + 1));
        gw_text_put(text, " ");
    } else if (kind == DROP_TERM) {
        gw_text_put(text, "0");
    } else {
        gw_text_put(text, kind == FLIP_TERM ? "(-(" : kind == DOUBLE_TERM ? "(2(" : "((");
    }
    if (kind != DROP_FACTOR && kind != DROP_TERM) put_unmarked(text, begin, end);
    if (kind == ADD_FACTOR) gw_text_printf(text, ")⊙%s)", right[4]);
    if (kind == TRANSPOSE_FACTOR || kind > DROP_TERM)
        gw_text_put(text, kind == TRANSPOSE_FACTOR ? ")ᵀ)" : "))");
    put_unmarked(text, rest, claim + strlen(claim));
    return true;
}

START_TEST(mutations_of_right_claims_are_named) {
    enum { MUTANTS = 200 };
    gw_graph *g = gw_graph_new();
    gw_random random = {1};
    gw_text claim = {0};
    size_t named = 0;
    for (size_t wrong = 0; wrong < MUTANTS;) {
        const char *const *right = right_claims[gw_random_below(&random, GW_LENGTH(right_claims))];
        const mutation kind = (mutation)gw_random_below(&random, MUTATIONS);
        if (!mutate(&claim, right, kind, &random)) continue;
        typed_exercise typed;
        type_exercise(&typed, right[0], right[1], right[2], claim.bytes);
        const gw_marking marking = gw_mark_exercise(g, &typed.exercise);
        ck_assert_msg(!gw_error(g), "%s: %s", claim.bytes, gw_error(g));
        if (marking.report.verdict == GW_HOLDS) continue; /* as two scalars may change places */
        wrong++;
        if (marking.mistake == names_of_mutations[kind] ||
            (kind == DOUBLE_TERM && strstr(marking.message, "extra factor 2")))
            named++;
        else
            (void)fprintf(stderr, "mutation %d, %s: %s\n", (int)kind, claim.bytes, marking.message);
    }
    (void)fprintf(stderr, "%zu of %d are named\n", named, MUTANTS);
    ck_assert_uint_ge(named, MUTANTS * 9 / 10);
    gw_text_free(&claim);
    gw_graph_free(g);
}
END_TEST

START_TEST(every_allocation_may_fail) {
    typed_exercise typed;
    type_exercise(&typed, "h = \\sigma(Wx); E = hᵀh", "W:nxn x=[1,2]", NULL, "∂E/∂x = 2Wᵀh");
    typed.inputs[typed.exercise.n_inputs++] = "n=2";
    typed.exercise.points = 1;
    FILE *sink = fopen("/dev/null", "w");
    for (size_t failing = 1, failed = 1; failed; failing += 1 + failing / 200) {
        ledger book = {0};
        gw_graph *g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        book.fail_at = book.requests + failing;
        const gw_marking marking = gw_mark_exercise(g, &typed.exercise);
        if (!gw_error(g))
            gw_steps_to_stream(marking.y, 1, &marking.x, sink,
                               &(gw_formula_options){.values = true});
        failed = book.requests >= book.fail_at;
        ck_assert_msg(gw_error_status(g) == (failed ? GW_ERROR_MEMORY : GW_OK), "request %zu: %s",
                      failing, gw_error(g));
        ck_assert(failed || marking.mistake == GW_MISTAKE_MISSING_FACTOR);
        gw_graph_free(g);
        ck_assert_uint_eq(book.blocks, 0);
    }
    (void)fclose(sink);
}
END_TEST

static gw_verdict verdict_with_values_varied(const char *formula, const char *inputs,
                                             const char *claim) {
    typed_exercise typed;
    type_exercise(&typed, formula, inputs, "w", claim);
    gw_graph *g = gw_graph_new();
    ck_assert_int_eq(gw_mark_exercise(g, &typed.exercise).report.verdict, GW_HOLDS);
    typed.exercise.vary_values = true;
    const gw_verdict verdict = gw_mark_exercise(g, &typed.exercise).report.verdict;
    gw_graph_free(g);
    return verdict;
}

START_TEST(given_values_may_vary_except_indices_and_sizes) {
    ck_assert_int_eq(verdict_with_values_varied("w*x", "w=1 x=2", "x"), GW_HOLDS);
    ck_assert_int_eq(verdict_with_values_varied("w*x", "w=1 x=2", "2"), GW_REFUTED);
    ck_assert_int_eq(verdict_with_values_varied("wᵀx", "w:2 x=[1,2]", "[1,2]"), GW_REFUTED);
    ck_assert_int_eq(verdict_with_values_varied("mean(w²)", "w:m m=4", "2w/m"), GW_HOLDS);
    ck_assert_int_eq(verdict_with_values_varied("sum(w[k])", "w:3 k=[2,0]", "[1,0,1]"), GW_HOLDS);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, given_values_may_vary_except_indices_and_sizes);
    tcase_add_loop_test(tests, derivations_are_marked_as_a_teacher_would, 0, 2);
    tcase_add_test(tests, answers_are_as_short_as_the_books);
    tcase_add_test(tests, mutations_of_right_claims_are_named);
    tcase_add_test(tests, every_allocation_may_fail);
}
