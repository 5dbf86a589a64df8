/* The view of statements, and the rules on tensor edges. */
#include "picture_support.h"

#include "base/memory.h"
#include "base/number.h"
#include "draw/scene.h"
#include "random_graph.h"

static gw_graph *g;

static void begin_test(void) {
    enter_picture_folder();
    g = gw_graph_new();
}

static void end_test(void) {
    gw_graph_free(g);
    leave_picture_folder();
}

static const gw_draw_options by_statement = {.boxes = GW_BOXES_STATEMENTS};

static const char *words_of(gw_node root, const gw_draw_options *options) {
    gw_backward(root);
    gw_draw(root, "a.svg", options);
    ASSERT_NO_ERROR(root.graph);
    return words_in_svg("a.svg");
}

static size_t boxes_drawn(void) { return occurrences(contents_of("a.svg"), "class=\"node"); }

static gw_node scalar_network(void) {
    gw_node E = gw_parse(g,
                         "n1 = w1*x1 + w2*x2 + b1; h1 = sigmoid(n1); n2 = w3*x1 + w4*x2 + b2;"
                         "h2 = sigmoid(n2); n3 = w5*h1 + w6*h2 + b3; o1 = sigmoid(n3);"
                         "n4 = w7*h1 + w8*h2 + b4; o2 = sigmoid(n4);"
                         "E = ((t1 - o1)^2 + (t2 - o2)^2) / 2",
                         &(gw_parse_options){.make_variables = true});
    gw_node leaves[16];
    ck_assert_uint_eq(gw_variables(E, 16, leaves), 16);
    for (size_t i = 0; i < 16; i++) gw_set(leaves[i], 0.05 * (double)(i + 1));
    return E;
}

START_TEST(a_small_network_fits_a_slide_by_default) {
    gw_node E = scalar_network();
    const char *words = words_of(E, NULL);
    char row[64];
    gw_format(row, sizeof row, "\nw1 = %g\n  %.4g\n", gw_value(gw_find(g, "w1")),
              gw_grad(gw_find(g, "w1")));
    ASSERT_HAS(words, row);
    ck_assert_uint_eq(boxes_drawn(), 11);
    ck_assert_int_lt(strtol(strstr(contents_of("a.svg"), "<svg width=\"") + 12, NULL, 10), 1400);
    words_of(E, &(gw_draw_options){.boxes = GW_BOXES_OPS});
    ck_assert_uint_gt(boxes_drawn(), 40);

    gw_set(gw_find(g, "t1"), NAN);
    words_of(E, NULL);
    ck_assert_uint_gt(boxes_drawn(), 40);
}
END_TEST

/* y uses x both directly and through h. Its own edge must carry only the direct part. */
START_TEST(an_edge_carries_only_its_own_paths) {
    gw_var(g, "x", 2);
    const char *words =
        words_of(gw_parse(g, "h = x^3; y = 5*x*x + h; E = 10*y", NULL), &by_statement);
    ASSERT_HAS(words, " × 20 \n ← 200 \n");
    ASSERT_HAS(words, " × 12 \n ← 120 \n");
    ASSERT_HAS(words, "grad \n320\n");
    words = words_of(gw_parse(g, "s = 3*sign(x); F = s*h", NULL), &by_statement);
    ck_assert_uint_eq(occurrences(words, "blocked"), 1);
}
END_TEST

static void add_tensor_leaves(gw_graph *graph) {
    gw_matrix(graph, "W", 3, 2, (double[]){0.1, -0.2, 0.3, 0.4, -0.5, 0.6});
    gw_vector(graph, "x", 2, (double[]){0.7, -0.8});
    gw_vector(graph, "b", 3, (double[]){0.9, 0.1, -0.3});
}

/* Each rule that is shown, read back with δ as the head's gradient, gives the tail's gradient. */
START_TEST(rules_say_what_flows_back) {
    static const char *const formulas[] = {
        "z = W @ x; a = z + b; o = sigmoid(a); E = sum(o)",
        "o = tanh(W @ x + b); E = sum(o^2)",
        "z = W @ x; p = z * b; E = norm(p)",
        "z = transpose(W) @ b; q = z / x; E = mean(q)",
    };
    add_tensor_leaves(g);
    gw_node E = gw_parse(g, formulas[_i], NULL);
    gw_backward(E);
    gw_scene scene;
    ck_assert(gw_scene_build(&scene, E, &by_statement));
    for (size_t i = 0; i < scene.link_count; i++) {
        const gw_scene_link *link = &scene.links[i];
        const gw_node head = gw_survey_node(&scene.survey, scene.boxes[link->to].place);
        const gw_node tail = gw_survey_node(&scene.survey, gw_link_tail(&scene, link));
        ck_assert_ptr_nonnull(link->rule);
        double grads[6];
        gw_grads(head, gw_size(head), grads);
        gw_const_tensor(g, "δ", gw_shape_of(head), grads);
        const gw_node rule = gw_parse(g, link->rule, NULL);
        ASSERT_NO_ERROR(g);
        double norm = 0;
        for (size_t k = 0; k < gw_size(tail); k++) {
            ASSERT_CLOSE(gw_value_at(rule, gw_size(rule) > 1 ? k : 0), gw_grad_at(tail, k), 1e-12);
            norm = hypot(norm, gw_grad_at(tail, k));
        }
        ASSERT_CLOSE(link->edge.flow, norm, 1e-12);
    }
    ck_assert_uint_ge(scene.link_count, 4);
    gw_scene_free(&scene);
}
END_TEST

/* Whatever the ops, what flows to a scalar along its links adds up to its gradient. */
START_TEST(flows_add_up_in_random_graphs) {
    size_t checked = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        gw_graph_reset(g);
        const gw_node output = random_graph_new(g, seed, 12, seed % 3 != 0).output;
        gw_backward(output);
        gw_scene scene;
        const gw_draw_options options = {.max_nodes = 1000, .boxes = GW_BOXES_STATEMENTS};
        ck_assert(gw_scene_build(&scene, output, &options));
        ASSERT_NO_ERROR(g);
        for (size_t box = 0; box + 1 < scene.box_count; box++) {
            const gw_node node = gw_survey_node(&scene.survey, scene.boxes[box].place);
            if (gw_shape_of(node).rank > 0 || gw_inspect(node).kind == GW_NODE_NUMBER) continue;
            double sum = 0;
            for (size_t i = 0; i < scene.link_count; i++)
                if (scene.links[i].from == box) sum += scene.links[i].edge.flow;
            ASSERT_CLOSE(sum, gw_grad(node), 1e-9);
            checked++;
        }
        gw_scene_free(&scene);
    }
    ck_assert_uint_gt(checked, 60);
}
END_TEST

START_TEST(drawing_leaves_no_name_and_no_node_behind) {
    for (size_t fail_at = 1;; fail_at++) {
        ledger book = {0};
        gw_graph *graph =
            gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        add_tensor_leaves(graph);
        gw_node z = gw_matmul(gw_find(graph, "W"), gw_find(graph, "x"));
        gw_node E = gw_sum(gw_mul(gw_name(gw_exp(z), "e"), z));
        gw_backward(E);
        const size_t nodes = gw_node_count(graph);
        book.fail_at = book.requests + fail_at;
        const gw_status status = gw_draw(E, "a.dot", &by_statement);
        const bool refused = book.requests >= book.fail_at;
        ck_assert_int_eq(status, refused ? GW_ERROR_MEMORY : GW_OK);
        ck_assert(!gw_name_of(z) && !gw_name_of(E) && !gw_find(graph, "δ").graph);
        ck_assert(gw_node_count(graph) == nodes && gw_gradients_are_current(graph));
        gw_graph_free(graph);
        ck_assert_uint_eq(book.blocks, 0);
        if (!refused) break;
    }
}
END_TEST

START_TEST(a_layer_shows_the_rules_of_the_book) {
    add_tensor_leaves(g);
    const char *words = words_of(gw_parse(g, "z = W x + b; E = norm(z)", NULL), &by_statement);
    ASSERT_HAS(words, "\n= W x + b\n");
    ASSERT_HAS(words, "to x\n ← Wᵀδ \n");
    ASSERT_HAS(words, "to W\n ← δ xᵀ \n");
}
END_TEST

START_TEST(a_name_of_the_users_is_not_taken_for_the_gradient) {
    add_tensor_leaves(g);
    gw_name(gw_find(g, "b"), "δ");
    ASSERT_HAS(words_of(gw_parse(g, "z = W @ x + δ; E = norm(z)", NULL), &by_statement),
               "to δ\n ← grad \n");
}
END_TEST

START_TEST(a_large_network_has_a_box_for_each_layer) {
    gw_mlp *mlp = gw_mlp_new(g, 4, (size_t[]){20, 10, 10, 3}, NULL);
    gw_node x = gw_batch(g, "x", (gw_shape){2, {5, 20}});
    gw_node loss = gw_mlp_loss(mlp, x, gw_batch(g, "t", (gw_shape){2, {5, 3}}));
    const char *words = words_of(loss, NULL);
    ASSERT_HAS(words, "\nlayer1\nparameters \n210\n‖their grad‖ \n");
    ASSERT_HAS(words, "\n(5,10)\n");
    ASSERT_LACKS(words, "layer1.weight");
    ASSERT_HAS(words_of(loss, &by_statement), "layer1.weight");
    gw_mlp_free(mlp);
}
END_TEST

START_TEST(the_mode_is_called_training) {
    gw_node x = gw_var(g, "x", 1);
    ASSERT_HAS(words_of(gw_where(gw_training(g), gw_exp(x), x), &by_statement), "where(training, ");
    ck_assert_ptr_null(gw_name_of(gw_training(g)));
}
END_TEST

START_TEST(a_long_statement_is_split) {
    gw_node x = gw_var(g, "x", 1);
    for (int i = 0; i < 100; i++) x = gw_sin(x);
    words_of(x, &by_statement);
    ck_assert_uint_eq(boxes_drawn(), 3);
}
END_TEST

START_TEST(a_sample_shows_the_delta_rule) {
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){1, 1, 1}, &(gw_mlp_options){.hidden = GW_RELU});
    const gw_layer *layers = gw_mlp_inspect(mlp).layers;
    const double weights[] = {2, 3}, biases[] = {1, -4};
    for (size_t i = 0; i < 2; i++) {
        gw_set_at(layers[i].weights, 0, weights[i]);
        gw_set_at(layers[i].bias, 0, biases[i]);
    }
    gw_sample_view sample = {(double[]){5}, (double[]){22}, .rate = 0.1};
    const gw_network_view_options options = {.sample = &sample};
    const size_t nodes = gw_node_count(g);
    ck_assert_int_eq(gw_mlp_draw(mlp, NULL, NULL, "a.svg", &options), GW_OK);
    ck_assert_uint_eq(gw_node_count(g), nodes);
    static const char *const expected[] = {"b 1\n11\nδ -21\n", "b -4\n29\nδ -7\n", "t = 22",
                                           " 2 \n Δ -10.5 \n", " 3 \n Δ -7.7 \n"};
    for (size_t i = 0; i < GW_LENGTH(expected); i++) ASSERT_HAS(words_in_svg("a.svg"), expected[i]);

    sample.targets = NULL;
    gw_mlp_draw(mlp, NULL, NULL, "a.svg", &options);
    ASSERT_HAS(words_in_svg("a.svg"), "\n29\n");
    ASSERT_LACKS(words_in_svg("a.svg"), "δ");
    sample.inputs = NULL;
    gw_mlp_draw(mlp, NULL, NULL, "a.svg", &options);
    ASSERT_ERROR(g, "a sample needs its inputs");
    gw_mlp_free(mlp);

    mlp = gw_perceptron_new(g, 1, 1);
    sample = (gw_sample_view){.inputs = (double[]){5}, .targets = (double[]){-1}};
    gw_mlp_draw(mlp, NULL, NULL, "a.svg", &options);
    ASSERT_HAS(words_in_svg("a.svg"), " Δ -5 ");
    gw_mlp_free(mlp);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, begin_test, end_test);
    tcase_add_test(tests, a_small_network_fits_a_slide_by_default);
    tcase_add_test(tests, an_edge_carries_only_its_own_paths);
    tcase_add_loop_test(tests, rules_say_what_flows_back, 0, 4);
    tcase_add_test(tests, flows_add_up_in_random_graphs);
    tcase_add_test(tests, drawing_leaves_no_name_and_no_node_behind);
    tcase_add_test(tests, a_layer_shows_the_rules_of_the_book);
    tcase_add_test(tests, a_name_of_the_users_is_not_taken_for_the_gradient);
    tcase_add_test(tests, a_large_network_has_a_box_for_each_layer);
    tcase_add_test(tests, the_mode_is_called_training);
    tcase_add_test(tests, a_long_statement_is_split);
    tcase_add_test(tests, a_sample_shows_the_delta_rule);
}
