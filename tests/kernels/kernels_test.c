/* Every instruction set that runs here, against plain loops and libm. */
#include "support.h"

#include <float.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "kernels/kernels.h"

enum { VARIANTS = 2 * GW_ISA_COUNT };

static const gw_allocator c_library;
static const gw_kernels *kernels;
static gw_workers workers;
static gw_random chance;

static bool begin_variant(int variant) {
    if (!gw_isa_runs((gw_isa_id)(variant / 2))) return false;
    kernels = gw_kernels_for((gw_isa_id)(variant / 2), (gw_type)(variant % 2));
    chance.state = 1;
    return true;
}

static void end_variant(void) { gw_workers_free(&workers, &c_library); }

static double epsilon(void) { return kernels->type == GW_FLOAT ? FLT_EPSILON : DBL_EPSILON; }
static double at(const void *array, size_t i) { return gw_element(kernels->type, array, i); }

/* Exactly n elements, so that the sanitizers see any step outside. */
static void *random_array(size_t n) {
    void *array = malloc(n * gw_type_width(kernels->type));
    for (size_t i = 0; i < n; i++)
        gw_set_element(kernels->type, array, i, gw_random_between(&chance, -1, 1));
    return array;
}

static size_t awkward_size(void) {
    static const size_t sizes[] = {1, 1, 2, 3, 5, 7, 8, 13, 16, 17, 31, 33, 64, 65, 100, 131, 330};
    return sizes[gw_random_below(&chance, GW_LENGTH(sizes))];
}

static void run_map(const gw_map *map) {
    ck_assert(gw_workers_reserve(&workers, &c_library, gw_map_needs(map), 0));
    kernels->map(map, &workers);
}

static double any_number(void) {
    static const double special[] = {0,   -0.0, 1,     -1,     INFINITY, -INFINITY, NAN,
                                     800, -800, 1e-40, 1e-310, 88.6,     709.7};
    const double unit = gw_random_between(&chance, -1, 1);
    switch (gw_random_below(&chance, 8)) {
    case 0: return special[gw_random_below(&chance, GW_LENGTH(special))];
    case 1: return ldexp(unit, (int)gw_random_below(&chance, 2000) - 1000);
    case 2: return ldexp(unit, (int)gw_random_below(&chance, 60) - 50);
    case 3: return unit * 100;
    default: return unit * 3;
    }
}

START_TEST(arithmetic_is_within_four_ulp) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    enum { N = 20003 };
    void *arrays[4] = {random_array(N), random_array(N), random_array(N), random_array(N)};
    gw_view views[4];
    for (size_t v = 0; v < 4; v++) {
        views[v] = (gw_view){arrays[v], {0, 0, 0, 1}};
        for (size_t i = 0; i < N; i++) gw_set_element(kernels->type, arrays[v], i, any_number());
    }
    const double smallest = kernels->type == GW_FLOAT ? FLT_MIN : DBL_MIN;
    for (gw_primitive primitive = 0; primitive < GW_DO_EXP; primitive++) {
        const gw_instruction code = {primitive, 3, {0, 1, 2}};
        run_map(&(gw_map){{1, 1, 1, N}, 3, 1, 4, 1, views, &code});
        for (size_t i = 0; i < N; i++) {
            const double a = at(arrays[0], i), b = at(arrays[1], i), c = at(arrays[2], i);
            const double exact = gw_rounded(kernels->type, gw_primitive_value(primitive, a, b, c));
            const bool fused = primitive >= GW_DO_FMA && primitive <= GW_DO_FNMA;
            if (fused && !isfinite(gw_rounded(kernels->type, a * b))) continue;
            const double ulp =
                ldexp(1, ilogb(fmax(fabs(fused ? fabs(a * b) + fabs(c) : exact), smallest)));
            const double allowed = fabs(exact) < smallest ? smallest : 4 * epsilon() * ulp;
            const double got = at(arrays[3], i);
            if (!is_close(got, exact, 0, 0) && !(isfinite(exact) && fabs(got - exact) <= allowed))
                ck_abort_msg("%s(%a, %a) is %a, not %a", gw_primitives[primitive].name, a, b, got,
                             exact);
        }
    }
    for (size_t v = 0; v < 4; v++) free(arrays[v]);
    end_variant();
}
END_TEST

START_TEST(maps_follow_their_strides) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    const gw_instruction code[] = {{GW_DO_MUL, 4, {0, 1, 0}}, {GW_DO_SUB, 3, {4, 2, 0}}};
    for (int round = 0; round < 40; round++) {
        const size_t planes = 1 + (size_t)round % 3, rows = awkward_size(), cols = awkward_size();
        const size_t size = planes * rows * cols;
        const size_t layouts[][GW_MAX_RANK] = {{0, rows * cols, cols, 1},
                                               {0, 0, 0, 1},
                                               {0, rows, 1, 0},
                                               {0, 0, 0, 0},
                                               {0, rows * cols, 1, rows}};
        gw_view views[4], collapsed[4];
        for (size_t v = 0; v < 4; v++) {
            views[v].data = random_array(size);
            const size_t layout = v == 3 ? 4 * (size_t)(round % 2) : gw_random_below(&chance, 5);
            memcpy(views[v].strides, layouts[layout], sizeof layouts[0]);
            collapsed[v] = views[v];
        }
        gw_map map = {{1, planes, rows, cols}, 3, 1, 5, 2, collapsed, code};
        gw_map_collapse(&map);
        run_map(&map);
        for (size_t i = 0; i < size; i++) {
            double x[4];
            for (size_t v = 0; v < 4; v++) {
                const size_t *s = views[v].strides;
                x[v] = at(views[v].data,
                          i / cols / rows * s[1] + i / cols % rows * s[2] + i % cols * s[3]);
            }
            ASSERT_CLOSE(x[3], x[0] * x[1] - x[2], 2 * epsilon());
        }
        for (size_t v = 0; v < 4; v++) free(views[v].data);
    }
    end_variant();
}
END_TEST

START_TEST(reductions_match_plain_loops) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    for (int round = 0; round < 100; round++) {
        const size_t outer = 2, length = round < 4 ? 9001 : awkward_size(),
                     inner = round % 4 < 2 ? 1 : awkward_size();
        void *from = random_array(outer * length * inner), *to = random_array(outer * inner);
        gw_set_element(kernels->type, from, gw_random_below(&chance, length * inner), NAN);
        kernels->reduce(
            &(gw_reduction){round % 2 ? GW_DO_MAX : GW_DO_ADD, outer, length, inner, from, to});
        for (size_t i = 0; i < outer * inner; i++) {
            double sum = 0, most = -INFINITY;
            for (size_t p = 0; p < length; p++) {
                const double x = at(from, (i / inner * length + p) * inner + i % inner);
                sum += x;
                most = fmax(most, x);
            }
            ASSERT_CLOSE(at(to, i), round % 2 && !isnan(sum) ? most : sum,
                         (double)length * epsilon());
        }
        free(from);
        free(to);
    }
}
END_TEST

static gw_factor random_factor(size_t rows, size_t cols) {
    const bool transposed = gw_random_below(&chance, 2) && rows > 1;
    return (gw_factor){random_array(rows * cols), transposed ? 1 : cols, transposed ? rows : 1};
}

START_TEST(products_match_plain_loops) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    const gw_instruction negate = {GW_DO_NEG, 1, {0, 0, 0}};
    for (unsigned round = 0; round < 120; round++) {
        /* The last few are long enough to pack one strip beside the work on another. */
        const bool large = round >= 116;
        const size_t m = large ? 127 : awkward_size(), n = large ? 230 : awkward_size(),
                     k = large ? 530 : awkward_size();
        gw_product p = {
            m, n, k, random_factor(m, k), random_factor(k, n), .c = random_array(m * n)};
        gw_view views[2] = {{NULL, {0}}, {p.c, {0, 0, n, 1}}};
        const gw_map map = {{1, 1, m, n}, 1, 1, 2, 1, views, &negate};
        void *extra = random_array(m * n);
        p.scale = round & 1 ? extra : NULL;
        p.addend = round & 2 ? extra : NULL;
        p.addend_row = round & 4 ? n : 0;
        p.then = round & 8 ? &map : NULL;
        ck_assert(gw_workers_reserve(&workers, &c_library, gw_product_needs(&p, kernels->type), 0));
        kernels->product(&p, &workers);
        for (size_t i = 0; i < m * n; i += 1 + m * n / 3000) {
            double sum = 0;
            for (size_t j = 0; j < k; j++)
                sum += at(p.a.data, i / n * p.a.row + j * p.a.col) *
                       at(p.b.data, j * p.b.row + i % n * p.b.col);
            if (p.scale) sum *= at(extra, 0);
            if (p.addend) sum += at(extra, i / n * p.addend_row + i % n);
            ASSERT_CLOSE(at(p.c, i), p.then ? -sum : sum, (double)(k + 2) * epsilon());
        }
        void *arrays[] = {(void *)p.a.data, (void *)p.b.data, p.c, extra};
        for (size_t i = 0; i < GW_LENGTH(arrays); i++) free(arrays[i]);
        end_variant();
    }
}
END_TEST

static void count_task(const void *job, size_t task, size_t thread) {
    (void)thread;
    (*(int *const *)job)[task]++;
}

START_TEST(pool_runs_each_task_once) {
    gw_pool *pool = gw_pool_new(&c_library, 5);
    int counts[40] = {0};
    int *job = counts;
    for (size_t round = 0; round < 400; round++)
        gw_pool_run(pool, round % 40 + 1, count_task, &job);
    for (int task = 0; task < 40; task++) ck_assert_int_eq(counts[task], 10 * (40 - task));
    gw_pool_free(pool);
}
END_TEST

START_TEST(environment_picks_the_instruction_set) {
    unsetenv("GRADWEAVE_ISA");
    const char *widest = gw_isa();
    setenv("GRADWEAVE_ISA", "Portable", 1);
    ck_assert_str_eq(gw_isa(), "portable");
    setenv("GRADWEAVE_ISA", "abacus", 1);
    ck_assert_str_eq(gw_isa(), widest);
    unsetenv("GRADWEAVE_ISA");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, arithmetic_is_within_four_ulp, 0, VARIANTS);
    tcase_add_loop_test(tests, maps_follow_their_strides, 0, VARIANTS);
    tcase_add_loop_test(tests, reductions_match_plain_loops, 0, VARIANTS);
    tcase_add_loop_test(tests, products_match_plain_loops, 0, VARIANTS);
    tcase_add_test(tests, pool_runs_each_task_once);
    tcase_add_test(tests, environment_picks_the_instruction_set);
}
