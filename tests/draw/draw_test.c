/* The graph view and the step view. */
#include "picture_support.h"

#include "base/number.h"
#include "base/random.h"

static gw_graph *g;

static void begin_test(void) {
    enter_picture_folder();
    g = gw_graph_new();
}

static void end_test(void) {
    gw_graph_free(g);
    leave_picture_folder();
}

/* It lasts until the next call. */
static const char *dot_of(gw_node root, gw_draw_options options) {
    static char dot[1 << 20];
    const size_t length = gw_draw_to_string(root, dot, sizeof dot, &options);
    ASSERT_NO_ERROR(root.graph);
    ck_assert_uint_eq(length, strlen(dot));
    return dot;
}

static const gw_draw_options usual = {0};

static const char *words_of(gw_node root, gw_draw_options options) {
    gw_draw(root, "a.svg", &options);
    ASSERT_NO_ERROR(root.graph);
    return words_in_svg("a.svg");
}

/* The statement that holds `part`. It lasts until the next call. */
static const char *line_with(const char *dot, const char *part) {
    static char line[1 << 14];
    const char *at = strstr(dot, part);
    ck_assert_msg(at, "no line has \"%s\"", part);
    while (at[-1] != '\n') at--;
    gw_format(line, sizeof line, "%.*s", (int)strcspn(at, "\n"), at);
    return line;
}

static size_t box_count(const char *dot) { return occurrences(dot, " [label=<"); }

static gw_node neuron(gw_graph *graph) {
    gw_node w = gw_vector(graph, "w", 3, (double[]){0.5, -0.3, 0.8});
    gw_node x = gw_vector(graph, "x", 3, (double[]){1, 2, -1});
    gw_node net = gw_name(gw_add(gw_dot(w, x), gw_var(graph, "b", 0.1)), "net");
    gw_node o = gw_name(gw_sigmoid(net), "o");
    return gw_scale(gw_square(gw_sub(gw_const(graph, 1), o)), 0.5);
}

START_TEST(a_neuron_shows_its_values_and_then_its_gradients) {
    gw_node E = neuron(g);
    ASSERT_HAS(words_of(E, usual), "\no\n= sigmoid(net)\nvalue \n0.31\n");
    ASSERT_LACKS(dot_of(E, usual), "grad ");
    gw_backward(E);
    const char *words = words_of(E, usual);
    ASSERT_HAS(words, "\nnet\n= v₁ + b\nvalue \n-0.8\ngrad \n-0.1476\n");
    ASSERT_HAS(words,
               "\nw\nvariable\nshape \n(3)\nvalue \n  0.5\n  -0.3\n  0.8\ngrad \n  -0.1476\n");
    ASSERT_HAS(words, "\n × 0.2139 \n ← -0.1476 \n");
    ASSERT_HAS(words, "\n= 1 − o\n");
    ASSERT_HAS(words, "\n 2nd \n × -1 \n ← -0.69 \n");
    ASSERT_HAS(dot_of(E, (gw_draw_options){.digits = 9, .top_down = true}), "↑ -0.147592232");
    ASSERT_LACKS(dot_of(E, (gw_draw_options){.hide_gradients = true}), "0.1476");
    ASSERT_LACKS(dot_of(E, (gw_draw_options){.hide_legend = true}), "derivative");
}
END_TEST

START_TEST(a_drawing_is_never_stale_and_changes_nothing) {
    gw_node x = gw_var(g, "x", 3), y = gw_mul(x, x);
    gw_backward(y);
    gw_set(x, 7);
    const char *dot = dot_of(y, usual);
    ck_assert_uint_eq(occurrences(dot, "n0 -> n1"), 2);
    ck_assert_uint_eq(occurrences(dot, "← 7 "), 2);
    ASSERT_HAS(dot, ">49<");
    ASSERT_HAS(dot, ">14<");
    ck_assert_uint_eq(gw_node_count(g), 2);
    ASSERT_RELATIVE(gw_grad(x), 6, 0);
    ck_assert(!gw_gradients_are_current(g));

    /* A newer node has no part in that backward pass. */
    ASSERT_LACKS(line_with(dot_of(gw_exp(y), usual), "exp("), "grad");
    ASSERT_LACKS(dot_of(gw_var(g, "z", 1), usual), "grad ");
    ASSERT_HAS(dot_of(x, usual), "derivative of the output");
}
END_TEST

START_TEST(a_drawing_in_the_middle_of_a_step_leaves_the_step_alone) {
    gw_node E = neuron(g), w = gw_find(g, "w"), x = gw_find(g, "x");
    gw_backward(E);
    const double before = gw_grad_at(x, 1);
    gw_set_at(w, 1, 0.1);
    ASSERT_HAS(dot_of(E, usual), ">-0.125<"); /* net is now 0 */
    ck_assert_uint_eq(gw_draw_steps(E, "a.dot", NULL), 14);
    ASSERT_RELATIVE(gw_grad_at(x, 1), before, 0);
}
END_TEST

START_TEST(the_order_of_creation_does_not_show) {
    char *dots[2];
    for (int order = 0; order < 2; order++) {
        gw_graph_reset(g);
        gw_node sides[2];
        for (int i = 0; i < 2; i++) {
            const int side = i ^ order;
            gw_scope_begin(g, side ? "right" : "left");
            sides[side] = gw_sin(gw_var(g, NULL, side + 0.5));
            gw_scope_end(g);
        }
        gw_node root = gw_div(sides[0], sides[1]);
        gw_backward(root);
        dots[order] = strdup(dot_of(root, usual));
    }
    ck_assert(strcmp(dots[0], dots[1]) == 0);
    ASSERT_HAS(dots[0], ">1.5<");
    free(dots[0]);
    free(dots[1]);
}
END_TEST

START_TEST(blocked_paths_are_dashed_to_their_end) {
    gw_node w = gw_var(g, "w", 2), v = gw_var(g, "v", 3);
    gw_node y = gw_mul(gw_sign(gw_mul(w, v)), v); /* boxes: w, v, w·v, sign, y */
    gw_backward(y);
    const char *dot = dot_of(y, usual);
    ASSERT_HAS(line_with(dot, "n2 -> n3"), "blocked");
    ASSERT_HAS(line_with(dot, "n0 -> n2"), "dashed");
    ck_assert_uint_eq(occurrences(dot, "dashed"), 3);

    y = gw_where(gw_less(w, v), gw_stop_gradient(w), gw_exp(v));
    gw_backward(y);
    dot = dot_of(y, usual);
    ASSERT_HAS(line_with(dot, " if "), "dashed");
    ASSERT_LACKS(line_with(dot, " then "), "dashed");
    ASSERT_HAS(line_with(dot, " else "), "dashed");
    ck_assert_uint_eq(occurrences(dot, "dashed"), occurrences(dot, " -> ") - 1);
}
END_TEST

START_TEST(edges_are_as_thick_as_their_gradient) {
    gw_node y = gw_add(gw_scale(gw_var(g, "a", 1), 0.01), gw_var(g, "b", 1));
    gw_backward(y);
    const char *dot = dot_of(y, usual);
    const double thin = gw_read_number(strstr(line_with(dot, "n0 -> n1"), "penwidth=") + 9, NULL);
    const double thick = gw_read_number(strstr(line_with(dot, "n2 -> n3"), "penwidth=") + 9, NULL);
    ck_assert_double_gt(thick, 3 * thin);
}
END_TEST

START_TEST(the_first_nan_is_the_one_that_matters) {
    gw_node x = gw_var(g, "x", -1);
    gw_node harmless = gw_where(gw_const(g, 0), gw_sqrt(x), x);
    const char *dot = dot_of(gw_exp(gw_add(harmless, gw_log(x))), usual);
    ck_assert_uint_eq(occurrences(dot, "first NaN"), 1);
    ASSERT_HAS(line_with(dot, "first NaN"), "log(x)");

    gw_set(x, 0);
    ASSERT_HAS(line_with(dot_of(gw_neg(gw_log(x)), usual), "first infinity"), "log(x)");
    gw_node length = gw_sqrt(gw_square(x));
    gw_backward(length);
    ASSERT_HAS(line_with(dot_of(length, usual), "first infinite gradient"), "square(x)");
    ASSERT_LACKS(
        dot_of(gw_max(x, gw_const(g, -INFINITY)), (gw_draw_options){.hide_gradients = true}),
        "first");
}
END_TEST

static double twice(const double *x, void *data) {
    (void)data;
    return 2 * x[0];
}

static gw_node twice_back(const gw_node *x, gw_node y, gw_node grad, size_t wrt, void *data) {
    (void)x, (void)y, (void)wrt, (void)data;
    return gw_scale(grad, 2);
}

START_TEST(names_come_out_as_typed) {
    static const gw_custom_op op = {
        .name = "<op>\\G", .operands = 1, .scalar = twice, .derivative = twice_back};
    gw_scope_begin(g, "scope " HOSTILE_NAME);
    gw_node x = gw_var(g, HOSTILE_NAME, 1), two = gw_var(g, "one\ntwo\n\nfour", 1);
    gw_node y = gw_name(gw_add(gw_name(gw_custom(&op, &x), "\n"), two), "]>];}");
    gw_scope_end(g);
    gw_backward(y);
    const char *words = words_of(y, (gw_draw_options){.title = "title " HOSTILE_NAME});
    static const char *const expected[] = {"\n" HOSTILE_NAME "\n",
                                           "\nscope " HOSTILE_NAME "\n",
                                           "\ntitle " HOSTILE_NAME "\n",
                                           "\none\ntwo\n \nfour\n",
                                           "\n]>];}\n",
                                           "= <op>\\G(",
                                           "\n × 2 \n"};
    for (size_t i = 0; i < 7; i++) ASSERT_HAS(words, expected[i]);

    static char endless[100000];
    memset(endless, '&', sizeof endless - 1);
    ASSERT_HAS(words_of(gw_name(y, endless), usual), "&&&…\n");
}
END_TEST

START_TEST(every_op_draws) {
    gw_node x = gw_var(g, "x", 0.5), sum = x;
    for (size_t i = 0; gw_op_at(i).name; i++) {
        const gw_op_info op = gw_op_at(i);
        gw_node operands[] = {x, x, x, x};
        operands[op.operands] = gw_number(g, 2);
        sum = gw_add(sum, gw_apply(op.name, op.operands + op.has_constant, operands));
    }
    gw_backward(sum);
    const char *dot = dot_of(sum, (gw_draw_options){.max_nodes = 1000});
    for (size_t i = 0; gw_op_at(i).name; i++) ASSERT_HAS(dot, gw_op_at(i).name);
}
END_TEST

START_TEST(tensors_show_a_shape_and_a_corner) {
    double values[60];
    for (size_t i = 0; i < 60; i++) values[i] = i == 30 ? INFINITY : (double)i;
    gw_node t = gw_tensor(g, "t", (gw_shape){3, {2, 5, 6}}, values);
    gw_node part = gw_at(gw_sum_axis(gw_slice(t, 2, 1, 3), 1), 1);
    gw_node y = gw_sum(gw_softmax(gw_concat(2, (gw_node[]){part, part}, 0)));
    gw_backward(y);
    const char *words = words_of(y, usual);
    ASSERT_HAS(words, "\n(2,5,6)\nvalue \n  0\n  1\n  2\n  …\n  6\n  7\n  8\n  …\n⋮  from 0 to 59, "
                      "1 not finite\n");
    ASSERT_HAS(words, "= slice(t, axis 2, 1:3)");
    ASSERT_HAS(words, "= at(v₂, 1)");
    ASSERT_HAS(words, "\nto v₃\n ← δ");
}
END_TEST

static gw_node in_scope(const char *name, gw_node x, size_t length) {
    gw_scope_begin(x.graph, name);
    for (size_t i = 0; i < length; i++) x = gw_sin(x);
    gw_scope_end(x.graph);
    return x;
}

START_TEST(scopes_of_one_name_are_one_cluster) {
    gw_scope_begin(g, "layer");
    gw_node w = gw_vector(g, "w", 2, (double[]){3, 4});
    gw_scope_end(g);
    gw_scope_begin(g, "other");
    gw_node x = in_scope("layer", gw_const(g, 1), 1);
    gw_scope_end(g);
    gw_scope_begin(g, "layer");
    gw_node y = gw_mul(gw_dot(w, w), gw_const(g, 0.5));
    gw_scope_end(g);
    y = gw_add(y, x);
    gw_backward(y);
    ck_assert_uint_eq(occurrences(words_of(y, usual), "\nlayer\n"), 2); /* one is other/layer */

    const char *words = words_of(y, (gw_draw_options){.collapse = (const char *[]){"layer", NULL}});
    ASSERT_HAS(words, "\nlayer\nscope of 4 nodes\n");
    ASSERT_HAS(words, "\nparameters \n2\n‖their grad‖ \n5\nresult\nvalue \n12.5\n");
    ASSERT_LACKS(words, "max_nodes");
    ck_assert_int_eq(
        gw_draw(y, "b.dot", &(gw_draw_options){.collapse = (const char *[]){"lair", NULL}}),
        GW_ERROR_ARGUMENT);
    ASSERT_ERROR(g, "\"lair\"");
}
END_TEST

START_TEST(large_scopes_collapse_first) {
    gw_node y = gw_neg(in_scope("small", in_scope("large", gw_var(g, "x", 1), 5000), 3));
    const char *words = words_of(y, usual);
    ASSERT_HAS(words, "\nlarge\nscope of 5,000 nodes\n5,000 sin\n");
    ASSERT_HAS(words, "of 5,005 nodes, 5,000 are in 1 collapsed scope (max_nodes is 120)");
    ck_assert_uint_eq(occurrences(words, "= sin("), 3);
}
END_TEST

START_TEST(a_million_nodes_show_their_ends_and_their_fault) {
    gw_node x = in_scope("before", gw_var(g, "start", 1), 500000);
    gw_scope_begin(g, "after");
    x = gw_log(gw_neg(x));
    for (size_t i = 0; i < 500000; i++) x = gw_cos(x);
    gw_scope_end(g);
    const char *dot = dot_of(gw_name(x, "end"), usual);
    ck_assert_uint_le(box_count(dot), 20);
    ASSERT_HAS(line_with(dot, "first NaN"), "log(");
    ASSERT_HAS(dot, "<b>start</b>");
    ASSERT_HAS(dot, "<b>end</b>");
    ASSERT_HAS(dot, "of 1,000,003 nodes, 500,000 are in 1 collapsed scope and 499,99");
}
END_TEST

START_TEST(wide_and_deeply_scoped_graphs_draw) {
    enum { COUNT = 20000 };
    static gw_node parts[COUNT];
    gw_node x = gw_var(g, "x", 1);
    for (size_t i = 0; i < COUNT; i++) parts[i] = x;
    gw_node y = gw_sum(gw_stack(COUNT, parts));
    gw_backward(y);
    ASSERT_HAS(words_of(y, usual), " 20,000 edges ");
    for (size_t i = 0; i < 60; i++) {
        gw_scope_begin(g, "call");
        x = gw_sin(x);
    }
    ASSERT_HAS(words_of(x, usual), "scope of 48 nodes");
}
END_TEST

START_TEST(too_many_edges_shrink_the_picture) {
    gw_node nodes[50] = {gw_var(g, "x", 1)};
    for (size_t i = 1; i < 50; i++)
        nodes[i] = _i ? gw_mul(nodes[i - 1], nodes[0]) : gw_mean(gw_stack(i, nodes));
    const char *dot = dot_of(nodes[49], usual);
    ASSERT_HAS(dot, "too many edges");
    ck_assert_uint_le(occurrences(dot, " -> "), 480);
    ck_assert_uint_eq(box_count(dot_of(nodes[49], (gw_draw_options){.max_nodes = 1000})),
                      _i ? 50 : 99);
}
END_TEST

/* The sum of the counts of nodes that follow `before`. */
static size_t sum_of_counts(const char *dot, const char *before) {
    size_t sum = 0;
    while ((dot = strstr(dot, before)) != NULL) {
        char *end;
        dot += strlen(before);
        const size_t count = strtoul(dot, &end, 10);
        if (strncmp(end, " node", 5) == 0) sum += count;
    }
    return sum;
}

START_TEST(any_budget_is_kept_and_every_node_is_counted) {
    gw_random random = {(uint64_t)_i};
    enum { COUNT = 300 };
    gw_node nodes[COUNT];
    size_t depth = 0;
    nodes[0] = gw_var(g, "x", 1);
    for (size_t i = 1; i < COUNT; i++) {
        const size_t choice = gw_random_below(&random, 12);
        if (choice == 0) gw_scope_begin(g, &"abc"[gw_random_below(&random, 3)]), depth++;
        if (choice <= 2 && choice > 0 && depth > 0) gw_scope_end(g), depth--;
        const gw_node other = choice == 3 ? gw_var(g, NULL, 1) : nodes[gw_random_below(&random, i)];
        nodes[i] = gw_name(choice == 4 && _i % 2 ? gw_log(gw_neg(nodes[i - 1]))
                                                 : gw_max(nodes[i - 1], other),
                           choice == 5 ? "h" : NULL);
    }
    gw_backward(nodes[COUNT - 1]);
    for (size_t budget = 2; budget < 450; budget += 1 + budget / 4) {
        gw_draw_options options = {.max_nodes = budget, .boxes = GW_BOXES_STATEMENTS};
        if (_i < 2) ck_assert_uint_le(box_count(dot_of(nodes[COUNT - 1], options)), budget);
        options.boxes = GW_BOXES_OPS;
        const char *dot = dot_of(nodes[COUNT - 1], options);
        ck_assert_uint_le(box_count(dot), budget);
        const size_t groups = occurrences(dot, "scope of ") + occurrences(dot, " left out</b>");
        const size_t grouped = sum_of_counts(dot, "scope of ") + sum_of_counts(dot, "<b>");
        ck_assert_uint_eq(box_count(dot) - groups + grouped, gw_node_count(g));
    }
    words_of(nodes[COUNT - 1], (gw_draw_options){.max_nodes = 30});
}
END_TEST

/* Where an SVG puts its texts, seen or not, after those of the caption. */
static char *layout_of(const char *path) {
    char *svg = contents_of(path), *layout = calloc(strlen(svg), 1);
    ck_assert_ptr_nonnull(layout);
    const char *size = strstr(svg, "viewBox");
    strncat(layout, size, strcspn(size, ">"));
    for (char *at = strstr(svg, "class=\"node"); (at = strstr(at + 1, " x=\"")) != NULL;)
        strncat(layout, at, (size_t)(strstr(at, " font") - at));
    return layout;
}

START_TEST(steps_reveal_one_box_at_a_time_in_one_layout) {
    gw_node E = neuron(g);
    ck_assert_uint_eq(gw_draw_steps(E, "a.dot", NULL), 7);
    gw_backward(E);
    ck_assert_uint_eq(gw_draw_steps(E, "a.dot", NULL), 14);
    ASSERT_HAS(contents_of("a-003.dot"), "Forward: net = v₁ + b = -0.8");
    ASSERT_HAS(contents_of("a-003.dot"), "\"#ffffff01\" point-size=\"11\">0.31<");
    ASSERT_LACKS(contents_of("a-004.dot"), "\"#ffffff01\" point-size=\"11\">0.31<");
    ASSERT_HAS(contents_of("a-011.dot"), "\"#ffffff01\" point-size=\"11\">-0.1476<");
    ASSERT_HAS(contents_of("a-012.dot"), "to net: -0.69 × 0.2139 = -0.1476");
    ASSERT_LACKS(contents_of("a-014.dot"), "font color=\"#ffffff01\"");

    ck_assert_uint_eq(gw_draw_steps(E, "a.svg", &(gw_draw_options){.title = "Neuron"}), 14);
    char *first = layout_of("a-001.svg"), name[16];
    for (int frame = 2; frame <= 14; frame++) {
        gw_format(name, sizeof name, "a-%03d.svg", frame);
        char *layout = layout_of(name);
        ck_assert_msg(strcmp(layout, first) == 0, "%s has moved", name);
        free(layout);
    }
    free(first);
}
END_TEST

START_TEST(steps_remove_their_earlier_frames_and_no_other_file) {
    const char *format = (const char *[]){"dot", "png", "SVG", "pdf"}[_i];
    char path[16], frames[10][16];
    gw_format(path, sizeof path, "a.%s", format);
    for (int i = 0; i < 10; i++) gw_format(frames[i], sizeof frames[i], "a-%03d.%s", i, format);
    gw_node x = gw_var(g, "x", 1), y = gw_sin(x), z = gw_exp(gw_exp(gw_exp(gw_exp(y))));
    ck_assert_uint_eq(gw_draw_steps(z, path, NULL), 6);
    ck_assert(rename(frames[4], frames[7]) == 0); /* a frame that the user put aside */
    ck_assert(symlink(frames[6], frames[8]) == 0);
    ck_assert_int_eq(gw_draw(z, frames[5], NULL), GW_OK);
    ck_assert_uint_eq(gw_draw_steps(y, path, NULL), 2);
    ck_assert(access(frames[3], F_OK) != 0 && access(frames[6], F_OK) != 0);
    ck_assert(access(frames[5], F_OK) == 0 && access(frames[7], F_OK) == 0);
    ck_assert_uint_eq(sweep_picture_folder(false), 5);
}
END_TEST

START_TEST(temporary_files_go_where_tmpdir_says) {
    SKIP_UNLESS(HAS_PROCESSES, "TMPDIR belongs to POSIX");
    gw_node x = gw_var(g, "x", 1);
    setenv("TMPDIR", "missing", 1);
    gw_draw(x, "a.svg", NULL);
    ASSERT_ERROR(g, "temporary file in missing");
    setenv("TMPDIR", picture_folder, 1);
    ck_assert_int_eq(gw_draw(x, "a.svg", NULL), GW_OK);
    unsetenv("TMPDIR");
    ck_assert_uint_eq(sweep_picture_folder(false), 1);
}
END_TEST

START_TEST(a_gradient_shows_only_once_it_is_whole) {
    gw_node x = gw_var(g, "x", 0), y = gw_add(gw_sin(x), gw_scale(x, 41));
    gw_backward(y);
    ck_assert_uint_eq(gw_draw_steps(y, "a.dot", NULL), 8);
    ASSERT_HAS(contents_of("a-007.dot"), "\"#ffffff01\" point-size=\"11\">42<");
    ASSERT_HAS(contents_of("a-008.dot"), "\"#c45100\" point-size=\"11\">42<");
}
END_TEST

START_TEST(streams_strings_and_files_agree) {
    gw_node E = neuron(g);
    FILE *stream = fopen("a.txt", "w");
    ck_assert_int_eq(gw_draw_to_stream(E, stream, NULL), GW_OK);
    fclose(stream);
    ck_assert_int_eq(gw_draw(E, "a.dot", NULL), GW_OK);
    const char *dot = dot_of(E, usual);
    ck_assert(strcmp(contents_of("a.txt"), dot) == 0 && strcmp(contents_of("a.dot"), dot) == 0);
    char start[8];
    ck_assert_uint_eq(gw_draw_to_string(E, start, sizeof start, NULL), strlen(dot));
    ck_assert_str_eq(start, "digraph");
    ck_assert_uint_eq(gw_draw_to_string(E, NULL, 0, NULL), strlen(dot));

    stream = fopen("a.txt", "r");
    ck_assert_int_eq(gw_draw_to_stream(E, stream, NULL), GW_ERROR_SYSTEM);
    ASSERT_ERROR(g, "stream");
    fclose(stream);
}
END_TEST

START_TEST(bad_arguments_are_errors_and_the_first_error_stays) {
    const gw_node dropped = gw_var(g, "old", 1), zeroed = {0};
    gw_graph_reset(g);
    char buffer[4] = "abc";
    ck_assert_int_eq(gw_draw(zeroed, "a.dot", NULL), GW_ERROR_HANDLE);
    ck_assert_int_eq(gw_draw_to_stream(zeroed, stdout, NULL), GW_ERROR_HANDLE);
    ck_assert_uint_eq(gw_draw_to_string(zeroed, buffer, sizeof buffer, NULL), 0);
    ck_assert_str_eq(buffer, "");
    ck_assert_uint_eq(gw_draw_steps(dropped, "a.dot", NULL), 0);
    ASSERT_ERROR(g, "gw_draw_steps");

    gw_node x = gw_var(g, "x", 1);
    ck_assert_int_eq(gw_draw_to_stream(x, NULL, NULL), GW_ERROR_ARGUMENT);
    ck_assert_uint_eq(gw_draw_steps(x, NULL, NULL), 0);
    ASSERT_ERROR(g, "stream is NULL");
    ck_assert_uint_eq(
        gw_draw_steps(in_scope("s", x, 600), "a.dot", &(gw_draw_options){.max_nodes = SIZE_MAX}),
        0);
    ASSERT_ERROR(g, "lower max_nodes");
    ck_assert_uint_eq(sweep_picture_folder(false), 0);

    ck_assert_int_eq(gw_draw(x, "a.jpg", NULL), GW_ERROR_ARGUMENT);
    ck_assert_int_eq(gw_draw(x, "a.dot", &(gw_draw_options){.digits = SIZE_MAX}), GW_OK);
    ck_assert_int_eq(gw_draw(x, "no/a.dot", NULL), GW_ERROR_SYSTEM);
    ASSERT_ERROR(g, "cannot draw a.jpg");
}
END_TEST

START_TEST(drawing_survives_every_failed_allocation) {
    const gw_draw_options options = {.max_nodes = _i ? 4 : 0};
    for (size_t failing = 1;; failing++) {
        ledger book = {0};
        gw_graph *graph =
            gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        gw_node E = in_scope("last", neuron(graph), 2);
        gw_backward(E);
        book.fail_at = book.requests + failing;
        const bool drawn =
            _i ? gw_draw_steps(E, "a.dot", &options) > 0 : gw_draw(E, "a.dot", &options) == GW_OK;
        const bool refused = book.requests >= book.fail_at;
        ck_assert(drawn != refused);
        ck_assert_int_eq(gw_error_status(graph), refused ? GW_ERROR_MEMORY : GW_OK);
        book.fail_at = 0;
        gw_error_clear(graph);
        ASSERT_HAS(dot_of(E, usual), ">-0.8<");
        gw_graph_free(graph);
        ck_assert_uint_eq(book.blocks, 0);
        if (!refused) break;
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, begin_test, end_test);
    tcase_add_test(tests, a_neuron_shows_its_values_and_then_its_gradients);
    tcase_add_test(tests, a_drawing_is_never_stale_and_changes_nothing);
    tcase_add_test(tests, a_drawing_in_the_middle_of_a_step_leaves_the_step_alone);
    tcase_add_test(tests, the_order_of_creation_does_not_show);
    tcase_add_test(tests, blocked_paths_are_dashed_to_their_end);
    tcase_add_test(tests, edges_are_as_thick_as_their_gradient);
    tcase_add_test(tests, the_first_nan_is_the_one_that_matters);
    tcase_add_test(tests, names_come_out_as_typed);
    tcase_add_test(tests, every_op_draws);
    tcase_add_test(tests, tensors_show_a_shape_and_a_corner);
    tcase_add_test(tests, scopes_of_one_name_are_one_cluster);
    tcase_add_test(tests, large_scopes_collapse_first);
    tcase_add_test(tests, a_million_nodes_show_their_ends_and_their_fault);
    tcase_add_loop_test(tests, too_many_edges_shrink_the_picture, 0, 2);
    tcase_add_test(tests, wide_and_deeply_scoped_graphs_draw);
    tcase_add_loop_test(tests, any_budget_is_kept_and_every_node_is_counted, 0, 8);
    tcase_add_test(tests, steps_reveal_one_box_at_a_time_in_one_layout);
    tcase_add_loop_test(tests, steps_remove_their_earlier_frames_and_no_other_file, 0, 4);
    tcase_add_test(tests, temporary_files_go_where_tmpdir_says);
    tcase_add_test(tests, a_gradient_shows_only_once_it_is_whole);
    tcase_add_test(tests, streams_strings_and_files_agree);
    tcase_add_test(tests, bad_arguments_are_errors_and_the_first_error_stays);
    tcase_add_loop_test(tests, drawing_survives_every_failed_allocation, 0, 2);
}
