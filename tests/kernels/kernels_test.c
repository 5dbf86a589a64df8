/* Every instruction set that runs here, against plain loops and libm. */
#include "support.h"

#include <float.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/fault_flags.h"
#include "base/memory.h"
#include "base/random.h"
#include "kernels/sizes.h"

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

static void run_arranged(gw_loop loop, size_t threads) {
    gw_view views[8];
    loop.views = memcpy(views, loop.views, gw_loop_views(&loop) * sizeof *views);
    gw_arrange_loop(&loop);
    gw_workers own = {0};
    ck_assert(gw_workers_reserve(&own, &c_library, gw_loop_needs(&loop), threads));
    kernels->loop(&loop, &own);
    gw_workers_free(&own, &c_library);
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
        views[v] = (gw_view){arrays[v], {1}};
        for (size_t i = 0; i < N; i++) gw_set_element(kernels->type, arrays[v], i, any_number());
    }
    const double smallest = kernels->type == GW_FLOAT ? FLT_MIN : DBL_MIN;
    for (gw_primitive primitive = 0; primitive < GW_DO_EXP; primitive++) {
        const gw_instruction code = {primitive, 3, {0, 1, 2}};
        run_arranged((gw_loop){1, {N}, 3, 1, 0, 4, 1, views, .code = &code}, 0);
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

/* Up to 5 axes, some of them short, with about `most` points. */
static size_t random_axes(gw_loop *loop, size_t most) {
    size_t size = 1;
    loop->rank = gw_random_below(&chance, 6);
    for (size_t axis = 0; axis < loop->rank; size *= loop->dims[axis++]) {
        const size_t length =
            gw_random_below(&chance, 3) ? awkward_size() : 1 + gw_random_below(&chance, 6);
        loop->dims[axis] = loop->rank == 1        ? length * most / 331 + 1
                           : size * length > most ? 2
                                                  : length;
    }
    return size;
}

/* An array of its own, with its axes in some order, perhaps with gaps, and without those in
 * `absent`. */
static gw_view random_view(const gw_loop *loop, unsigned absent) {
    gw_view view = {0};
    const bool plain = gw_random_below(&chance, 2);
    size_t size = plain ? 1 : 1 + gw_random_below(&chance, 4) / 3, last = 0;
    for (size_t i = 0, first = plain ? 0 : gw_random_below(&chance, 5); i < loop->rank; i++) {
        const size_t axis = (first + i) % loop->rank;
        if (absent >> axis & 1) continue;
        view.strides[axis] = size;
        last += (loop->dims[axis] - 1) * size;
        size *= loop->dims[axis] + (!plain && gw_random_below(&chance, 4) == 0);
    }
    view.data = random_array(last + 1);
    return view;
}

static double at_point(const gw_loop *loop, size_t v, size_t i) {
    return at(loop->views[v].data, gw_offset_of_point(loop, &loop->views[v], i));
}

START_TEST(loops_follow_their_strides) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    /* The division would raise a flag in a lane that held a made-up 0. */
    const gw_instruction code[] = {
        {GW_DO_DIV, 4, {0, 1, 0}}, {GW_DO_SUB, 4, {4, 2, 0}}, {GW_DO_NEG, 3, {4}}};
    for (int round = 0; round < 300; round++) {
        gw_view views[4];
        gw_loop loop = {0, {0}, 3, 1, 0, 5, 3, views, .code = code};
        const size_t size = random_axes(&loop, round % 50 ? 3000 : 100000);
        for (size_t v = 0; v < 4; v++)
            views[v] =
                random_view(&loop, v < 3 && round % 3 ? (unsigned)gw_random_below(&chance, 32) : 0);
        ck_assert_int_eq(feclearexcept(FE_ALL_EXCEPT), 0);
        run_arranged(loop, 0);
        ck_assert_int_eq(fetestexcept(GW_FAULT_FLAGS), 0);
        for (size_t i = 0; i < size; i++)
            ASSERT_CLOSE(at_point(&loop, 3, i),
                         at_point(&loop, 2, i) - at_point(&loop, 0, i) / at_point(&loop, 1, i),
                         4 * epsilon());
        for (size_t v = 0; v < 4; v++) free(views[v].data);
    }
}
END_TEST

static double reduce_by_hand(gw_primitive reduction, double total, double x) {
    return isnan(total) ? total : gw_primitive_value(reduction, total, x, 0);
}

static void reduce_with_plain_loops(gw_loop loop, size_t size, size_t room, double *expected) {
    const gw_view *views = loop.views;
    const gw_reduction reduction = *loop.reductions;
    const bool has_body = loop.n_code;
    for (size_t i = 0; i < room; i++)
        expected[i] =
            loop.continues ? at(views[2].data, i) : gw_reduction_identity(reduction.primitive);
    for (size_t i = 0; i < size; i++) {
        double *total = &expected[gw_offset_of_point(&loop, &views[2], i)];
        *total =
            reduce_by_hand(reduction.primitive, *total,
                           gw_rounded(kernels->type, at_point(&loop, 0, i) -
                                                         (has_body ? at_point(&loop, 1, i) : 0)));
    }
}

START_TEST(reductions_match_plain_loops_on_any_thread_count) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    static const gw_primitive kinds[] = {GW_DO_ADD, GW_DO_MAX, GW_DO_MIN, GW_DO_MUL};
    const gw_instruction code = {GW_DO_SUB, 2, {0, 1, 0}};
    for (size_t round = 0; round < 400; round++) {
        const bool has_body = round / 4 % 2, large = round % 41 < 2;
        const gw_reduction reduction = {kinds[round % 4], has_body ? 2 : 0};
        gw_view views[3];
        gw_loop loop = {0,
                        {0},
                        2,
                        0,
                        1,
                        3,
                        has_body,
                        views,
                        &code,
                        &reduction,
                        .continues = !large && round % 3 == 0};
        const size_t size = random_axes(&loop, large ? 300000 : 3000);
        views[0] = random_view(&loop, round % 5 ? 0 : (unsigned)gw_random_below(&chance, 32));
        views[1] = random_view(&loop, has_body ? (unsigned)gw_random_below(&chance, 32) : 0);
        views[2] = random_view(&loop, (unsigned)gw_random_below(&chance, 32));
        if (round % 7 == 0) gw_set_element(kernels->type, views[0].data, 0, NAN);
        const size_t room = gw_offset_of_point(&loop, &views[2], size - 1) + 1;
        double *expected = calloc(2 * room, sizeof *expected), *alone = expected + room;
        reduce_with_plain_loops(loop, size, room, expected);
        run_arranged(loop, 1);
        for (size_t i = 0; i < room; i++) alone[i] = at(views[2].data, i);
        if (large) run_arranged(loop, 0);
        for (size_t i = 0; i < size; i++) {
            const size_t place = gw_offset_of_point(&loop, &views[2], i);
            ASSERT_CLOSE(alone[place], at(views[2].data, place), 0);
            if (reduction.primitive != GW_DO_MUL || size < 50 * room)
                ASSERT_CLOSE(alone[place], expected[place], 30 * sqrt((double)size) * epsilon());
        }
        for (size_t v = 0; v < 3; v++) free(views[v].data);
        free(expected);
    }
}
END_TEST

/* A stack of matrices, perhaps transposed, perhaps with gaps, perhaps all the same one. */
static gw_view random_factor(size_t stack, size_t free_axis, size_t length, size_t k,
                             size_t *k_stride) {
    const bool along_k = gw_random_below(&chance, 2) || length == 1;
    const size_t line = (along_k ? k : length) + gw_random_below(&chance, 2),
                 size = line * (along_k ? length : k);
    gw_view view = {random_array(stack * size), {0, 0, gw_random_below(&chance, 3) ? size : 0}};
    view.strides[free_axis] = along_k ? line : 1;
    *k_stride = along_k || k == 1 ? 1 : line;
    return view;
}

static double dot_by_hand(const gw_loop *loop, const gw_product *p, size_t i) {
    const gw_view *a = &loop->views[GW_FACTOR_A], *b = &loop->views[GW_FACTOR_B];
    double sum = 0;
    for (size_t j = 0; j < p->k; j++)
        sum += at(a->data, gw_offset_of_point(loop, a, i) + j * p->k_strides[0]) *
               at(b->data, gw_offset_of_point(loop, b, i) + j * p->k_strides[1]);
    return sum;
}

START_TEST(products_match_plain_loops) {
    SKIP_UNLESS(begin_variant(_i), "this CPU lacks the instruction set");
    const gw_instruction negate = {GW_DO_NEG, 1, {0, 0, 0}};
    for (unsigned round = 0; round < 200; round++) {
        /* The last ones are a lone row of several strips, then large in every way. */
        size_t m = awkward_size(), n = awkward_size(), k = awkward_size();
        if (round >= 180) m = 1, n = 1700 + round;
        if (round >= 196) m = 127, n = 230, k = 530;
        const size_t stack = round & 16 ? 3 : 1, size = stack * m * n;
        gw_view views[GW_PRODUCT_VIEWS + 2] = {{0}}, plain[GW_PRODUCT_VIEWS + 2];
        const size_t has_code = round >> 3 & 1;
        gw_product p = {{3,
                         {n, m, stack},
                         1,
                         has_code,
                         0,
                         2,
                         has_code,
                         views + GW_PRODUCT_VIEWS,
                         .code = &negate},
                        .k = k};
        views[GW_FACTOR_A] = random_factor(stack, 1, m, k, &p.k_strides[0]);
        views[GW_FACTOR_B] = random_factor(stack, 0, n, k, &p.k_strides[1]);
        void *extra = random_array(size), *result = random_array(size);
        if (round & 1) views[GW_SCALE].data = extra;
        const size_t is_whole = round & 4 || n == 1;
        if (round & 2) views[GW_ADDEND] = (gw_view){extra, {1, is_whole * n, is_whole * m * n}};
        p.loop.views[has_code] = (gw_view){result, {1, n, m * n}};
        gw_loop by_hand = p.loop;
        by_hand.views = memcpy(plain, views, sizeof views);
        gw_arrange_product(&p);
        ck_assert(gw_workers_reserve(&workers, &c_library, gw_product_needs(&p, kernels->type), 0));
        kernels->product(&p, &workers);
        for (size_t i = 0; i < size; i += 1 + size / 3000) {
            double sum = dot_by_hand(&by_hand, &p, i);
            if (round & 1) sum *= at(extra, 0);
            if (round & 2) sum += at_point(&by_hand, GW_ADDEND, i);
            ASSERT_CLOSE(at(result, i), has_code ? -sum : sum, (double)(k + 2) * epsilon());
        }
        void *arrays[] = {plain[0].data, plain[1].data, result, extra};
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
    tcase_add_loop_test(tests, loops_follow_their_strides, 0, VARIANTS);
    tcase_add_loop_test(tests, reductions_match_plain_loops_on_any_thread_count, 0, VARIANTS);
    tcase_add_loop_test(tests, products_match_plain_loops, 0, VARIANTS);
    tcase_add_test(tests, pool_runs_each_task_once);
    tcase_add_test(tests, environment_picks_the_instruction_set);
}
