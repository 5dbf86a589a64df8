/* gw_save and gw_load. */
#include "scratch.h"

#include "base/memory.h"

static scratch_file file;
static gw_graph *saved, *loaded;

static void set_up(void) {
    file = scratch_with("", 0);
    saved = gw_graph_new();
    loaded = gw_graph_new();
}

static void tear_down(void) {
    ASSERT_NO_ERROR(saved);
    ASSERT_NO_ERROR(loaded);
    gw_graph_free(saved);
    gw_graph_free(loaded);
    unlink(file.path);
}

/* The elements of all nodes, in order, become first, first + 1 ... */
static void count_from(gw_graph *graph, double first) {
    for (size_t i = 0; i < gw_node_count(graph); i++)
        for (size_t k = 0; k < gw_size(gw_node_at(graph, i)); k++)
            gw_set_at(gw_node_at(graph, i), k, first++);
}

static void assert_counts_from(gw_graph *graph, size_t nodes, double first) {
    ASSERT_NO_ERROR(graph);
    for (size_t i = 0; i < nodes; i++)
        for (size_t k = 0; k < gw_size(gw_node_at(graph, i)); k++)
            ASSERT_RELATIVE(gw_value_at(gw_node_at(graph, i), k), first++, 0);
}

static void add_scoped_matrix(gw_graph *graph, const char *scope, const char *name, size_t rows) {
    gw_scope_begin(graph, scope);
    gw_matrix(graph, name, rows, 2, NULL);
    gw_scope_end(graph);
}

/* Version 0.1.0 saved this graph, counting from 1, as tests/data/variables-0.1.safetensors. */
static void add_named_variables(gw_graph *graph) {
    gw_layer_new(graph, "top", 2, 2, NULL);
    gw_scope_begin(graph, "encoder");
    gw_layer_new(graph, "fc", 2, 3, &(gw_layer_options){.layer_norm = true});
    gw_layer_new(graph, "square", 3, 3, NULL);
    gw_vector(graph, "gain", 2, NULL);
    gw_scope_end(graph);
    add_scoped_matrix(graph, "pos", "pos.weight", 2);
    add_scoped_matrix(graph, "table", "table.weight", 3);
    gw_matrix(graph, "own.weight", 2, 2, NULL);
}

static void add_every_kind_of_leaf(gw_graph *graph, double first) {
    add_named_variables(graph);
    gw_var(graph, NULL, 0);
    gw_vector(graph, NULL, 3, NULL);
    gw_var(graph, "δ\"", 0);
    gw_var(graph, "δ\"", 0);
    gw_const_tensor(graph, "running_mean", (gw_shape){1, {4}}, NULL);
    gw_scope_begin(graph, "decoder");
    gw_layer_new(graph, "fc", 2, 3, NULL);
    gw_scope_end(graph);
    count_from(graph, first);
}

START_TEST(every_variable_and_all_named_data_come_back) {
    const gw_graph_options options = {.type = _i ? GW_FLOAT : GW_DOUBLE};
    gw_graph *from = gw_graph_new_with(&options);
    add_every_kind_of_leaf(from, 1);
    add_every_kind_of_leaf(loaded, 500);
    ck_assert_int_eq(gw_save(from, file.path), GW_OK);
    gw_load(loaded, file.path);
    assert_counts_from(loaded, gw_node_count(loaded), 1);

    gw_weights *weights = gw_weights_read(file.path, NULL, NULL);
    ck_assert_str_eq(gw_weights_find(weights, "#2").dtype, _i ? "F32" : "F64");
    ck_assert(gw_weights_find(weights, "δ\"#2").name && gw_weights_find(weights, "gain").name);
    ck_assert_uint_eq(gw_weights_find(weights, "encoder.fc.weight").shape.dims[0], 3);
    ck_assert_uint_eq(gw_weights_find(weights, "decoder.fc.bias").size, 3);
    gw_weights_free(weights);
    gw_graph_free(from);
}
END_TEST

START_TEST(only_a_layer_is_transposed) {
    const double values[] = {1, 2, 3, 4};
    const gw_named_array arrays[] = {{"pos.weight", {2, {2, 2}}, values},
                                     {"fc.weight", {2, {2, 2}}, values},
                                     {"fc.bias", {1, {2}}, values}};
    gw_weights_write(file.path, 3, arrays, NULL, NULL);
    add_scoped_matrix(loaded, "pos", "pos.weight", 2);
    const gw_layer layer = gw_layer_new(loaded, "fc", 2, 2, NULL);
    gw_load(loaded, file.path);
    ASSERT_RELATIVE(gw_value_at(gw_find(loaded, "pos.weight"), 1), 2, 0);
    ASSERT_RELATIVE(gw_value_at(layer.weights, 1), 3, 0);
}
END_TEST

START_TEST(a_file_of_version_0_1_loads_whole) {
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/data/variables-0.1.safetensors", getenv("SOURCE_DIR"));
    add_named_variables(loaded);
    const size_t named = gw_node_count(loaded);
    const gw_node unnamed = gw_var(loaded, NULL, -1), x = gw_name(gw_const(loaded, -2), "x");
    gw_load(loaded, path);
    assert_counts_from(loaded, named, 1);
    ck_assert(gw_value(unnamed) == -1 && gw_value(x) == -2);

    gw_scope_begin(loaded, "decoder");
    gw_layer_new(loaded, "fc", 2, 3, NULL);
    gw_load(loaded, path);
    ASSERT_ERROR(loaded, "has no tensor \"fc.weight#2\"");
}
END_TEST

START_TEST(numbers_that_are_not_finite_leave_the_old_file) {
    const gw_node w = gw_vector(saved, "w", 2, (double[]){1, 2});
    const gw_node mask = gw_name(gw_const(saved, -INFINITY), "mask");
    ck_assert_int_eq(gw_save(saved, file.path), GW_OK);
    gw_set_at(w, 1, _i ? INFINITY : NAN);
    ck_assert_int_eq(gw_save(saved, file.path), GW_ERROR_DIVERGED);
    ASSERT_ERROR(saved, _i ? "element 1 of \"w\" is inf" : "element 1 of \"w\" is nan");
    gw_set_at(w, 1, 5);
    gw_set(mask, NAN);
    gw_save(saved, file.path);
    ASSERT_ERROR(saved, "\"mask\" is nan");
    gw_load(saved, file.path);
    ck_assert(gw_value_at(w, 1) == 2 && gw_value(mask) == -INFINITY);
}
END_TEST

START_TEST(a_part_is_loaded_only_on_request) {
    gw_mlp *deep = gw_mlp_new(saved, 4, (size_t[]){2, 3, 3, 3}, NULL);
    gw_mlp *shallow = gw_mlp_new(loaded, 3, (size_t[]){2, 3, 3}, NULL);
    count_from(saved, 1);
    count_from(loaded, 100);
    gw_save(saved, file.path);
    ck_assert_int_eq(gw_load(loaded, file.path), GW_ERROR_FORMAT);
    ASSERT_ERROR(loaded, "also holds \"layer3.bias\"");
    assert_counts_from(loaded, 4, 100);
    gw_load_part(loaded, file.path, 0, NULL);
    assert_counts_from(loaded, 4, 1);

    const gw_layer *first = gw_mlp_inspect(shallow).layers;
    const gw_node head = gw_var(loaded, "head", 0);
    count_from(loaded, 100);
    gw_load_part(loaded, file.path, 2, (gw_node[]){first->bias, head});
    ASSERT_ERROR(loaded, "has no tensor \"head\"");
    gw_load_part(loaded, file.path, 2, (gw_node[]){first->bias, gw_sin(head)});
    ASSERT_ERROR(loaded, "node 1 is not a leaf");
    gw_load_part(loaded, file.path, 1, NULL);
    ASSERT_ERROR(loaded, "node 0 is not a leaf");
    assert_counts_from(loaded, 5, 100);
    gw_load_part(loaded, file.path, 2, (gw_node[]){first->bias, first->weights});
    assert_counts_from(loaded, 2, 1);
    ASSERT_RELATIVE(gw_value_at(first[1].weights, 0), 109, 0);
    gw_mlp_free(deep);
    gw_mlp_free(shallow);
}
END_TEST

START_TEST(what_only_training_needs_does_not_hinder_loading) {
    const gw_node w = gw_var(saved, "w", 3), target = gw_name(gw_const(saved, 1), "target");
    gw_batch(saved, "x", (gw_shape){1, {32}});
    gw_optimizer_free(gw_optimizer_new(gw_dropout(gw_sub(w, target), 0.5), 0, NULL, NULL));
    gw_save(saved, file.path);
    gw_weights *weights = gw_weights_read(file.path, NULL, NULL);
    ck_assert(gw_weights_at(weights, 1).name && !gw_weights_at(weights, 2).name);
    gw_weights_free(weights);

    const gw_node y = gw_mul(gw_var(loaded, "w", 0), gw_name(gw_const(loaded, 2), "x"));
    gw_load(loaded, file.path);
    ASSERT_RELATIVE(gw_value(y), 6, 0);
}
END_TEST

START_TEST(a_failed_load_sets_nothing) {
    gw_save(saved, file.path);
    ASSERT_ERROR(saved, "has no variables");
    add_every_kind_of_leaf(saved, 1);
    gw_save(saved, NULL);
    ASSERT_ERROR(saved, "the path is NULL");
    gw_save(saved, file.path);
    const gw_node first = gw_var(loaded, "δ\"", 7),
                  second = gw_vector(loaded, "own.weight", 4, NULL);
    ck_assert_int_eq(gw_load(loaded, file.path), GW_ERROR_SHAPE);
    ASSERT_ERROR(loaded, "\"own.weight\" has the shape (2,2), not (4)");
    gw_name(second, "absent");
    gw_load(loaded, file.path);
    ASSERT_ERROR(loaded, "has no tensor \"absent\"");
    ASSERT_RELATIVE(gw_value(first), 7, 0);

    char bytes[4096];
    for (size_t size = scratch_contents(file.path, bytes, sizeof bytes); size--;) {
        ck_assert_int_eq(truncate(file.path, (off_t)size), 0);
        gw_load(saved, file.path);
        ASSERT_ERROR(saved, "is truncated");
    }
}
END_TEST

START_TEST(every_allocation_may_fail) {
    ledger book = {0};
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
    add_every_kind_of_leaf(graph, 1);
    gw_status status = GW_ERROR_MEMORY;
    for (size_t n = 1; status != GW_OK; n++) {
        book.fail_at = book.requests + n;
        status = gw_save(graph, file.path);
        if (status == GW_OK) status = gw_load(graph, file.path);
        if (status == GW_OK)
            status = gw_load_part(graph, file.path, 1, (gw_node[]){gw_node_at(graph, 0)});
        ck_assert_int_eq(status, book.requests < book.fail_at ? GW_OK : GW_ERROR_MEMORY);
        gw_error_clear(graph);
    }
    gw_graph_free(graph);
    ck_assert_uint_eq(book.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, every_variable_and_all_named_data_come_back, 0, 2);
    tcase_add_test(tests, only_a_layer_is_transposed);
    tcase_add_test(tests, a_file_of_version_0_1_loads_whole);
    tcase_add_loop_test(tests, numbers_that_are_not_finite_leave_the_old_file, 0, 2);
    tcase_add_test(tests, a_part_is_loaded_only_on_request);
    tcase_add_test(tests, what_only_training_needs_does_not_hinder_loading);
    tcase_add_test(tests, a_failed_load_sets_nothing);
    tcase_add_test(tests, every_allocation_may_fail);
}
