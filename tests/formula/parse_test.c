#include "support.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"

static gw_graph *graph_with_inputs(const gw_graph_options *options) {
    gw_graph *g = gw_graph_new_with(options);
    gw_var(g, "x", 3);
    gw_var(g, "y", 2);
    gw_var(g, "δ", 5);
    gw_var(g, "w₁", 7);
    gw_var(g, "layer `1`.b", 11);
    gw_vector(g, "v", 3, (double[]){1, 2, 4});
    gw_matrix(g, "M", 2, 3, (double[]){1, 2, 3, 4, 5, 6});
    return g;
}

static const struct {
    const char *text;
    double value;
} meanings[] = {
    {"1 + 2 * 3 - 4 / 8", 6.5},
    {"x - y - 1", 0},
    {"12 / x / y", 2},
    {"2^3^2", 512},
    {"y**x**y", 512},
    {"-x^2", -9},
    {"-2^2", -4},
    {"(-2)^2", 4},
    {"2^-y*x", 0.75},
    {"2^-1^2", 0.5},
    {"x*-y", -6},
    {"--x", 3},
    {"+x", 3},
    {"1 - x", -2},
    {".5 + 5. + 1e1 + 2.5E-1 + 1e−1*0", 15.75},
    {"-inf", -INFINITY},
    {"∞", INFINITY},
    {"nan", NAN},
    {"cos(pi) + cos(π) + ln(e^x)", 1},
    {"e = 2; e^x", 8},
    {"x > y", 1},
    {"x + 1 <= y * 2", 1},
    {"(x == 3) + (x != 3) + (x < 3) + (x >= 3)", 2},
    {"(x ≤ y) + (x ≥ y) + (x ≠ y)", 2},
    {"δ * w₁ + `layer ``1``.b`", 46},
    {"変数 = x; x' = 2; 変数 * x'", 6},
    {"−x² + 2·x×y ÷ 4", -6},
    {"y⁻¹ + y¹⁰", 1024.5},
    {"2^y²", 16},
    {"½·√(x + 1)·x", 3},
    {"\xEF\xBB\xBFx\xC2\xA0– 1", 2},
    {"σ(0) + Σ(v)", 7.5},
    {"v·v + 1", 22},
    {"(M·v)[1]", 38},
    {"sum((v·v)·v)", 147},
    {"sum(v ⊙ v)", 21},
    {"a = x + 1; b = a * a; b - a", 12},
    {"a = x;; a;", 3},
    {"h = x; h = h * h; h = h + 1", 10},
    {"x = x + 1; x", 4},
    {"# note\r\na = x  # more\r\n\r\nb = a +\r\n  1\r\n(a * b)\r\n", 12},
    {"a = x\rb = 2\ra*b", 6},
    {"x\n + y\n - 1", 4},
    {"a = x\n + y\n - 1", 4},
    {"a = (x\n - 1)\n[a][0]", 2},
    {"a = x;\n-a", -3},
    {"[1, 2][1] + [[1, 2], [3, 4]][1][0]", 5},
    {"[x, 2 * y, -1,][1]", 4},
    {"[[x, 1], [2, 3]][0, 0]", 3},
    {"[v, [0, 0, 9]][1, 2]", 9},
    {"v[-1] + M[1, 0]", 8},
    {"sum(v[1:]) + sum(v[:1]) + sum(v[0:-1])", 10},
    {"sum(v[[2, 2, 0]])", 9},
    {"v[y]", 4},
    {"(M @ v)[0]", 17},
    {"([1, 1] @ M @ v)", 55},
    {"(Mᵀ)[2, 1] + transpose(M)[0, 1]", 10},
    {"outer(v, v)[1, 2]", 8},
    {"dot(v, v) + matmul(M, v)[1]", 59},
    {"mean(M) + norm([3, 4])", 8.5},
    {"sum(M, 0)[2] + sum_axis(M, 1)[0]", 15},
    {"mean(M, 1)[1] + mean_axis(M, 0)[0]", 7.5},
    {"max_axis(M, 1)[0] + max(M) + min(M) + min(x, y) + max(x, 4)", 16},
    {"softmax([0, 0])[0] + exp(log_softmax([0, 0])[1]) + logsumexp([0, -inf])", 1},
    {"cross_entropy([0, 0], [1, 0]) / log(2) + squared_error(v, [1, 2, 2])", 3},
    {"reshape(M, [3, 2])[2, 0] + reshape([x], [])", 8},
    {"sum(broadcast(v, [2, 3])) + expand(v, 1)[2, 0]", 18},
    {"at(stack(x, y), 1) + concat(v, [8], v, 0)[3]", 10},
    {"slice(M, 1, 1, 3)[1, 0] + pad(v, 0, 2, 6)[4]", 9},
    {"gather(M, [1])[0, 0] + scatter(v, [1, 1, 0], 2)[1] + row_count(M)", 9},
    {"sum(conv([[v]], [[[1, 1]]])) + sum(conv_transpose([[v]], [[[1, 1]]]))", 9 + 14},
    {"sum(max_pool([[v]], 2) + mean_pool([[v]], 2))", 3.5},
    {"sum(attention([[0]], [[1], [2]], M)) + class_loss([[0, 0]], [1]) / log(2)", 11.5},
    {"2x + xy - (x-y)y(1-y)", 14},
    {"1/2 x + ½y + x²y + x^2y", 38.5},
    {"vᵀv + v^T v + v^Tv + v.T@v + v'*v + v^\\top v", 126},
    {"(v vᵀ)[1, 2] + (v*v')[0, 1] + (v@v.T)[2, 2]", 26},
    {"r = vᵀ; r v + (r Mᵀ)[1]", 59},
    {"(Mv)[0] + (M'Mv)[0] + sum(M*v)", 17 + 169 + 55},
    {"norm(M*v - [17, 30])", 8},
    {"sum(v.*v./v.^2) + sum(v∘v)", 24},
    {"A = [[2, 0], [0, 4]]; tr(A⁻¹ + A^-1 + A^{-T} + yI) + sum(A.^-1 > 9) + |A|", 2.25 + 4 + 2 + 8},
    {"|y - x| + ‖[3, 4]‖ + ||v||_1 + ‖M‖²_F + ||y - 5| - |x||", 1 + 5 + 7 + 91},
    {"sin²(x) + cos^2 x + sin 2x - 2 sin x cos x + σ'(0) + tanh''(0)", 1.25},
    {"sum(M, axis=0)[1] + max(M, axis=1)[0] + sum(M - mean(M, axis=1))", 10},
    {"sum_i (v_i - 1)^2 + ∑ᵢⱼ MᵢⱼMᵢⱼ + 1ᵀv + v_3", 10 + 91 + 7 + 4},
    {"z_i = \\sum_{j=1}^{3} M_{ij} v_j \\\\ z[1]", 38},
    {"\\frac12 \\left( \\sqrt{x + 1} \\cdot \\delta \\right) + w_1 + \\frac{w^{(1)}}{7}", 13},
    {"－（x＋y）＊２", -10},
    {"-[x + y]y + 2[x - 1]", -6},
    {"f(x) = x², g = f(x) + 1", 10},
    {"T = 2; sum(v^T) + x^T + v^T v", 51},
    {"leaky_relu(-x, 0.5) + clamp(x, 0, 1) + where(x > 0, 1, 2) + power(x, 2) + scale(x, 2)", 15.5},
};

START_TEST(formulas_mean_what_they_say) {
    for (size_t i = 0; i < GW_LENGTH(meanings); i++) {
        gw_graph *g = graph_with_inputs(NULL);
        const double value = gw_value(gw_parse(g, meanings[i].text, NULL));
        ck_assert_msg(!gw_error(g), "%s: %s", meanings[i].text, gw_error(g));
        ck_assert_msg(is_close(value, meanings[i].value, 1e-15, 0), "%s is %g", meanings[i].text,
                      value);
        gw_graph_free(g);
    }
}
END_TEST

static const char *const mistakes[][2] = {
    {"", "column 1: the formula is empty"},
    {"x +", "column 4: expected a number, a name or a bracket, but the formula ends"},
    {"x * / y", "column 5: expected a number, a name or a bracket, not \"/\""},
    {"1/2x", "column 4: this has two readings; write (1/2)x or 1/(2x)"},
    {"x / y (1 - y)", "write (x / y)(…) or x / (y (…))"},
    {"e^2x", "write (e^2)x or e^(2x)"},
    {"log x y", "write (log x)y or log (x y)"},
    {"1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+δδδδδδδδδδδδδδδδδδ/2y", "write (…δδ"},
    {"logg(x)", "column 1: logg is not a function; did you mean log?"},
    {"Sigmoid(x)", "did you mean sigmoid?"},
    {"f(x)", "f is not a function; to multiply, write f*(...)"},
    {"f(x) = x * y; f(δ)", "f is a value, and not a function of δ"},
    {"sin^-1(x)", "a function takes only a whole power"},
    {"softmax'(v)", "a prime needs"},
    {"M(M v)", "a 2×3 matrix times a 2×1 column"},
    {"2 3", "an operator is missing"},
    {"|x", "never closed"},
    {"(|x)", "expected a closing bar"},
    {"sum(M, dims=0)", "only axis=N"},
    {"sum_i M_ij M_ki", "i runs over 3 entries here, and 2 before"},
    {"sum_j v_i", "no index j"},
    {"\\sum_{i=1}^{7} v_i", "i runs over 3 entries, not 7"},
    {"v_4", "must be from 1 to 3"},
    {"\\frac{x}{y} + \\beta", "column 15: β has no value"},
    {"0x10", "x10 has no value"},
    {"[1 2]", "a comma or an operator is missing"},
    {"[1, 2; 3, 4]", "as in [[1, 2], [3, 4]]"},
    {"[[1, 2], [3]]", "column 10: this entry differs in length"},
    {"[[[[[[[[[1]]]]]]]]]", "axes at most"},
    {"0,5 * x", "numbers have a decimal point"},
    {"a = 1, a", "statements end in ;"},
    {"a = x b = y", "column 7: a ; is missing"},
    {"x + z", "column 5: z has no value"},
    {"exp (x + (y)", "column 5: this bracket is never closed"},
    {"a = (x\nb = 2", "line 1, column 5: this bracket is never closed"},
    {"x)", "column 2: this bracket was never opened"},
    {"(x]", "expected ), not \"]\""},
    {"x < y < 3", "column 7: comparisons do not chain"},
    {"x + 1 = y", "to compare, write =="},
    {"x % 2", "column 3: \"%\" (U+0025)"},
    {"x\x01", "U+0001"},
    {"`x", "closing `"},
    {"x⁻", "expected a number"},
    {"1e999", "too large"},
    {"a = 1\r\nb = \xE9", "line 2, column 5: this is not UTF-8; save the formula as UTF-8"},
    {"a = x\n- y", "line 2, column 1: this minus could continue"},
    {"x\ny", "an operator may be missing"},
    {"exp(x, y)", "exp takes 1 argument, not 2"},
    {"exp()", "not 0"},
    {"slice(v, 0)", "expected slice(x, axis, begin, end), not 2 arguments"},
    {"row_count()", "not 0 arguments"},
    {"sum(M, 0.5)", "column 8: expected a whole number"},
    {"sum(M, y)", "expected a whole number"},
    {"reshape(M, v)", "expected a shape"},
    {"reshape(M, [-1, 2])", "expected a whole number"},
    {"v[3]", "column 3: index 3 is outside the 3 entries"},
    {"v[-4]", "outside"},
    {"x[0]", "a scalar has no entries"},
    {"v[0:y]", "must be numbers"},
    {"sum(1:2)", "a colon belongs"},
    {"v[::0]", "a step must be a whole number other than 0"},
    {"v[::1:]", "a slice is begin:end:step"},
    {"v[2:1]", "this slice has no entries"},
    {"v[1:2:-1]", "this slice has no entries"},
    {"v[:, 0]", "more indices than axes"},
    {"M[:,]", "expected a number"},
    {"M[[0, 1], [1, 0]]", "only one index may be a list"},
    {"v·v·v", "ambiguous"},
    {"1 + v + [1, 2]", "column 7: add"},
};

START_TEST(mistakes_are_named_and_change_nothing) {
    gw_graph *g = graph_with_inputs(NULL);
    const size_t count = gw_node_count(g);
    for (size_t i = 0; i < GW_LENGTH(mistakes); i++) {
        ck_assert_msg(isnan(gw_value(gw_parse(g, mistakes[i][0], NULL))), "%s parses",
                      mistakes[i][0]);
        ASSERT_ERROR(g, mistakes[i][1]);
        ck_assert_uint_eq(gw_node_count(g), count);
    }
    size_t offset = 0;
    gw_parse(g, "δ + z", &(gw_parse_options){.error_offset = &offset});
    ck_assert_uint_eq(offset, 5);
    /* The first error stays. */
    ck_assert(isnan(gw_value(gw_parse(g, "x", NULL))));
    ASSERT_ERROR(g, "z has no value");
    gw_parse(g, NULL, NULL);
    ASSERT_ERROR(g, "NULL");
    ck_assert(isnan(gw_value(gw_parse(NULL, "1", NULL))));
    gw_graph_free(g);
}
END_TEST

START_TEST(every_elementwise_op_has_its_name) {
    gw_graph *g = gw_graph_new();
    const gw_node x[] = {gw_number(g, 0.25), gw_number(g, 2), gw_number(g, 0.75)};
    for (size_t i = 0; gw_op_at(i).name; i++) {
        const gw_op_info op = gw_op_at(i);
        const size_t count = op.operands + op.has_constant;
        gw_text text = {0};
        gw_text_printf(&text, "%s(%.*s)", op.name, (int)(4 * count - 1), ".25,2.0,.75");
        ASSERT_RELATIVE(gw_value(gw_parse(g, text.bytes, NULL)),
                        gw_value(gw_apply(op.name, count, x)), 0);
        ASSERT_NO_ERROR(g);
        gw_text_free(&text);
    }
    gw_graph_free(g);
}
END_TEST

START_TEST(statements_get_nodes_of_their_own) {
    gw_graph *g = gw_graph_new();
    gw_var(g, "x", 100);
    const gw_node x = gw_var(g, "x", 3);
    gw_backward(gw_parse(g, "t = x; c = 2; t * x * c", NULL));
    ck_assert_str_eq(gw_name_of(x), "x");
    ASSERT_RELATIVE(gw_grad(x), 12, 0);
    ASSERT_RELATIVE(gw_grad(gw_find(g, "t")), 6, 0);
    ASSERT_RELATIVE(gw_grad(gw_find(g, "c")), 9, 0);
    const gw_node y = gw_parse(g, "p * p + q", &(gw_parse_options){.make_variables = true});
    ck_assert_uint_eq(gw_variables(y, 0, NULL), 2);
    gw_set(gw_find(g, "p"), 4);
    ASSERT_RELATIVE(gw_value(y), 16, 0);
    ck_assert_str_eq(gw_inspect(gw_parse(g, "x^2", NULL)).op, "square");
    ck_assert_str_eq(gw_inspect(gw_parse(g, "x/2", NULL)).op, "div");
    gw_graph_free(g);
}
END_TEST

static double difference_of(const double *x, void *data) {
    (void)data;
    return x[0] - x[1];
}

START_TEST(custom_ops_are_functions) {
    static const gw_custom_op gap = {.name = "my gap", .operands = 2, .scalar = difference_of};
    const gw_parse_options options = {.ops = (const gw_custom_op *[]){&gap, NULL}};
    gw_graph *g = graph_with_inputs(NULL);
    const gw_node y = gw_parse(g, "`my gap`(x, 1)", &options);
    ASSERT_RELATIVE(gw_value(y), 2, 0);
    char text[32];
    gw_formula_to_string(y, text, sizeof text, NULL);
    ck_assert_str_eq(text, "`my gap`(x, 1)");
    gw_graph_free(g);
}
END_TEST

static gw_text nested_text(const char *open, const char *close, size_t depth) {
    gw_text text = {0};
    for (size_t i = 0; i < depth; i++) gw_text_put(&text, open);
    gw_text_put(&text, "x");
    for (size_t i = 0; i < depth; i++) gw_text_put(&text, close);
    return text;
}

START_TEST(nesting_has_a_limit) {
    static const char *const kinds[][2] = {{"(", ")"},   {"-", ""},      {"sin(", ")"},
                                           {"1^", ""},   {"1+2*(", ")"}, {"{", "}"},
                                           {"sin ", ""}, {"∑ ", ""},     {"\\sqrt ", ""}};
    gw_graph *g = graph_with_inputs(NULL);
    for (size_t i = 0; i < GW_LENGTH(kinds); i++) {
        for (size_t over = 0; over < 2; over++) {
            gw_text text = nested_text(kinds[i][0], kinds[i][1], GW_MAX_NESTING + over);
            gw_parse(g, text.bytes, NULL);
            ck_assert_int_eq(gw_error_status(g), over ? GW_ERROR_LIMIT : GW_OK);
            gw_text_free(&text);
        }
        ASSERT_ERROR(g, "limit of 10000");
    }
    gw_graph_free(g);
}
END_TEST

/* Anything quadratic would outlast the test's time limit many times over. */
START_TEST(a_million_terms_go_in_and_out) {
    enum { TERMS = 1000000 };
    gw_text text = {0};
    gw_text_put(&text, "x");
    for (size_t i = 1; i < TERMS; i++) gw_text_put(&text, i % 2 ? " + x * y" : " - x");
    gw_graph *g = graph_with_inputs(NULL);
    const gw_node sum = gw_parse(g, text.bytes, NULL);
    gw_backward(sum);
    ASSERT_RELATIVE(gw_grad(gw_find(g, "x")), 0.5 * TERMS + 2, 0);
    ck_assert_uint_eq(gw_formula_to_string(sum, NULL, 0, NULL), text.length);
    gw_text_free(&text);
    gw_graph_free(g);
}
END_TEST

START_TEST(many_names_are_found) {
    enum { NAMES = 100000 };
    gw_text text = {0};
    gw_text_put(&text, "n0 = x;");
    for (size_t i = 1; i <= NAMES; i++) gw_text_printf(&text, "n%zu = n%zu + n0;", i, i - 1);
    gw_graph *g = graph_with_inputs(NULL);
    ASSERT_RELATIVE(gw_value(gw_parse(g, text.bytes, NULL)), 3.0 * (NAMES + 1), 0);
    ASSERT_RELATIVE(gw_value(gw_parse(g, "n1 + y", NULL)), 8, 0);
    gw_text_free(&text);
    gw_graph_free(g);
}
END_TEST

/* gw_find against a plain search, through naming, renaming and rewinding in any order. */
START_TEST(a_name_means_its_newest_node) {
    enum { NAMES = 150 };
    gw_graph *g = gw_graph_new();
    gw_random random = {1};
    gw_position mark = gw_mark(g);
    for (size_t turn = 0; turn < 20000; turn++) {
        char name[16];
        gw_format(name, sizeof name, "n%zu", gw_random_below(&random, NAMES));
        gw_node newest = {0};
        for (size_t i = 0; i < gw_node_count(g); i++) {
            const char *its_name = gw_name_of(gw_node_at(g, i));
            if (its_name && strcmp(its_name, name) == 0) newest = gw_node_at(g, i);
        }
        ck_assert(gw_same(gw_find(g, name), newest));
        const gw_node x = gw_var(g, turn % 2 ? name : NULL, 0);
        gw_name(gw_node_at(g, gw_random_below(&random, x.index)), turn % 5 ? name : NULL);
        if (turn == 100) mark = gw_mark(g);
        if (turn % 400 == 399) gw_rewind(mark);
    }
    ASSERT_NO_ERROR(g);
    gw_graph_free(g);
}
END_TEST

/* A search of the whole graph for each call would not end within the test's time limit. */
START_TEST(many_formulas_share_a_graph) {
    enum { CALLS = 200000 };
    gw_graph *g = graph_with_inputs(NULL);
    gw_parse(g, "total = 0", NULL);
    for (size_t i = 0; i < CALLS; i++) gw_parse(g, "total = total + x", NULL);
    ASSERT_RELATIVE(gw_value(gw_find(g, "total")), 3.0 * CALLS, 0);
    gw_graph_free(g);
}
END_TEST

START_TEST(a_list_of_the_highest_rank_goes_in_and_out) {
    gw_shape shape = {GW_MAX_RANK, {0}};
    for (size_t i = 0; i < GW_MAX_RANK; i++) shape.dims[i] = 2;
    double values[1 << GW_MAX_RANK];
    for (size_t i = 0; i < GW_LENGTH(values); i++) values[i] = (double)i;
    gw_graph *g = gw_graph_new();
    char text[1 << 13];
    gw_formula_to_string(gw_const_tensor(g, NULL, shape, values), text, sizeof text, NULL);
    const gw_node read = gw_parse(g, text, NULL);
    ASSERT_NO_ERROR(g);
    ck_assert_uint_eq(gw_shape_of(read).rank, GW_MAX_RANK);
    ck_assert_uint_eq(gw_size(read), GW_LENGTH(values));
    for (size_t i = 0; i < GW_LENGTH(values); i++)
        ASSERT_RELATIVE(gw_value_at(read, i), values[i], 0);
    gw_graph_free(g);
}
END_TEST

START_TEST(inputs_have_shapes_and_letters_have_sizes) {
    static const char *const inputs[] = {"W:mxn",       "x : n",     "b:3x1",
                                         "\\lambda=pi", "V:kxk:sym", "k=2"};
    gw_graph *g = gw_graph_new();
    gw_parse_options options = {.n_inputs = GW_LENGTH(inputs), .inputs = inputs};
    const gw_node y = gw_parse(g, "λWx/m", &options);
    ASSERT_NO_ERROR(g);
    const gw_shape shape = gw_shape_of(gw_find(g, "W"));
    ck_assert(shape.dims[0] != shape.dims[1] && shape.dims[0] != 3 && shape.dims[1] != 3);
    ASSERT_RELATIVE(gw_value(gw_find(g, "m")), (double)gw_size(y), 0);
    ck_assert_uint_eq(gw_shape_of(gw_find(g, "b")).rank, 1);
    ck_assert_uint_eq(gw_size(gw_find(g, "V")), 4);
    static const char *const bad[] = {"W",  "W:0", "W:3x2:sym", "W:3;2", "W:1x1x1x1x1x1x1x1x1",
                                      "W=z"};
    const size_t count = gw_node_count(g);
    for (size_t i = 0; i < GW_LENGTH(bad); i++) {
        gw_parse(g, "1", &(gw_parse_options){.n_inputs = 1, .inputs = &bad[i]});
        ASSERT_ERROR(g, bad[i]);
        ck_assert_uint_eq(gw_node_count(g), count);
    }
    gw_graph_free(g);
}
END_TEST

/* A formula of 0.1.0 names whole words, and I, T and x' among them. */
START_TEST(words_stay_whole_among_scalars) {
    static const struct {
        const char *text;
        size_t variables;
    } cases[] = {{"x*y + xy", 3}, {"v*x + vx", 3},        {"sin(ab)", 1},
                 {"I*R", 2},      {"(1 + r)^T", 2},       {"x + x'", 2},
                 {"w1 + w_1", 2}, {"sum_x * 2 + x_i", 2}, {"x + y + xy", 2}};
    for (size_t i = 0; i < GW_LENGTH(cases); i++) {
        gw_graph *g = gw_graph_new();
        const gw_node y = gw_parse(g, cases[i].text, &(gw_parse_options){.make_variables = true});
        ck_assert_msg(gw_variables(y, 0, NULL) == cases[i].variables && gw_size(y) == 1, "%s",
                      cases[i].text);
        gw_graph_free(g);
    }
}
END_TEST

START_TEST(every_allocation_may_fail) {
    const char *text = "a = sum(M @ [x, z, 1]) + σ(v[0]); b = a² * sum([[1, 2], [3, 4]]); max(a, "
                       "\\frac{b}{2}) + ∑_i v_i";
    for (size_t failing = 1, failed = 1; failed; failing++) {
        ledger book = {0};
        gw_graph *g = graph_with_inputs(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        const size_t count = gw_node_count(g);
        book.fail_at = book.requests + failing;
        gw_parse(g, text, &(gw_parse_options){.make_variables = true});
        failed = book.requests >= book.fail_at;
        ck_assert_int_eq(gw_error_status(g), failed ? GW_ERROR_MEMORY : GW_OK);
        ck_assert(!failed || gw_node_count(g) == count);
        gw_graph_free(g);
        ck_assert_uint_eq(book.blocks, 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, formulas_mean_what_they_say);
    tcase_add_test(tests, mistakes_are_named_and_change_nothing);
    tcase_add_test(tests, every_elementwise_op_has_its_name);
    tcase_add_test(tests, statements_get_nodes_of_their_own);
    tcase_add_test(tests, custom_ops_are_functions);
    tcase_add_test(tests, nesting_has_a_limit);
    tcase_add_test(tests, a_million_terms_go_in_and_out);
    tcase_add_test(tests, many_names_are_found);
    tcase_add_test(tests, a_name_means_its_newest_node);
    tcase_add_test(tests, many_formulas_share_a_graph);
    tcase_add_test(tests, a_list_of_the_highest_rank_goes_in_and_out);
    tcase_add_test(tests, inputs_have_shapes_and_letters_have_sizes);
    tcase_add_test(tests, words_stay_whole_among_scalars);
    tcase_add_test(tests, every_allocation_may_fail);
}
