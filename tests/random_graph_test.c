/* The random graphs reach the shapes that they should, and their programs take any batch. */
#include "random_graph.h"
#include "support.h"

#include "base/memory.h"

enum { MOST_RESULTS = 1 + RANDOM_MOST_ELEMENTS + RANDOM_LARGEST_NODE };

START_TEST(graphs_reach_every_rank_and_awkward_lengths) {
    size_t ranks[GW_MAX_RANK + 1] = {0}, last_axes[18] = {0}, stacked_products = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        gw_graph *graph = gw_graph_new();
        const random_graph made = random_graph_new(graph, seed, 12, true);
        ck_assert_msg(!gw_error(graph), "seed %zu: %s", (size_t)seed, gw_error(graph));
        ck_assert(isfinite(gw_value(made.output)));
        ck_assert_uint_le(made.input_size, RANDOM_MOST_ELEMENTS);
        for (size_t i = 0; i < gw_node_count(graph); i++) {
            const gw_node node = gw_node_at(graph, i);
            const gw_shape shape = gw_shape_of(node);
            ranks[shape.rank]++;
            if (shape.rank > 1) last_axes[gw_smaller(shape.dims[shape.rank - 1], 17)]++;
            stacked_products += shape.rank > 2 && strcmp(gw_inspect(node).op, "matmul") == 0;
        }
        gw_graph_free(graph);
    }
    for (size_t rank = 0; rank <= RANDOM_MOST_RANK; rank++) ck_assert_uint_ge(ranks[rank], 500);
    for (size_t length = 1; length <= 6; length++) ck_assert_uint_ge(last_axes[length], 500);
    ck_assert_uint_ge(last_axes[17], 500);
    ck_assert_uint_ge(stacked_products, 100);
}
END_TEST

typedef struct {
    gw_node batch, results[2 + RANDOM_INPUTS];
} batch_function;

static batch_function batch_function_new(gw_graph *graph, uint64_t seed, size_t rows) {
    const random_graph made = random_batch_graph_new(graph, seed, 8, rows);
    batch_function f = {made.batch, {made.output, made.per_row}};
    gw_derive_all(made.output, RANDOM_INPUTS, made.inputs, f.results + 2);
    ck_assert_msg(!gw_error(graph), "seed %zu: %s", (size_t)seed, gw_error(graph));
    return f;
}

static void expect_program_takes_rows(gw_program *program, uint64_t seed, size_t rows) {
    gw_graph *graph = gw_graph_new();
    const batch_function eager = batch_function_new(graph, seed, rows);
    double in[RANDOM_LARGEST_NODE], expected[MOST_RESULTS], got[MOST_RESULTS];
    double *out[GW_LENGTH(eager.results)];
    size_t size = 0;
    for (size_t k = 0; k < GW_LENGTH(out); size += gw_size(eager.results[k++])) out[k] = got + size;
    ck_assert_uint_le(size, MOST_RESULTS);
    read_flat(gw_values, 1, &eager.batch, in);
    read_flat(gw_values, GW_LENGTH(out), eager.results, expected);
    ck_assert_msg(gw_run_rows(program, rows, (const double *[]){in}, out) == GW_OK,
                  "seed %zu with %zu rows: %s", (size_t)seed, rows, gw_program_error(program));
    for (size_t i = 0; i < size; i++)
        if (!is_close(got[i], expected[i], 1e-10, 1))
            ck_abort_msg("seed %zu with %zu rows: result %zu is %.17g, not %.17g", (size_t)seed,
                         rows, i, got[i], expected[i]);
    gw_graph_free(graph);
}

START_TEST(short_batches_match_graphs_built_that_short) {
    for (size_t seed = 0; seed < 150; seed++) {
        gw_graph *graph = gw_graph_new();
        const batch_function f = batch_function_new(graph, seed, RANDOM_MOST_ROWS);
        gw_program *program =
            gw_compile_with(1, &f.batch, GW_LENGTH(f.results), f.results,
                            &(gw_compile_options){.without = seed % 2 ? GW_PASS_UNROLL : 0});
        ASSERT_NO_ERROR(graph);
        expect_program_takes_rows(program, seed, 1 + seed % (RANDOM_MOST_ROWS - 1));
        expect_program_takes_rows(program, seed, RANDOM_MOST_ROWS);
        gw_program_free(program);
        gw_graph_free(graph);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, graphs_reach_every_rank_and_awkward_lengths);
    tcase_add_test(tests, short_batches_match_graphs_built_that_short);
}
