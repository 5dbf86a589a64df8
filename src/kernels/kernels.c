#include "kernels/kernels.h"

#include "kernels/sizes.h"

const gw_primitive_info gw_primitives[GW_PRIMITIVE_COUNT] = {
#define X(NAME, name, operands, value) {#name, operands, #value},
    GW_PRIMITIVES(X)
#undef X
};

extern const gw_kernels gw_portable_double, gw_portable_float, gw_neon_double, gw_neon_float,
    gw_avx2_double, gw_avx2_float, gw_avx512_double, gw_avx512_float;

const gw_kernels *gw_kernels_for(gw_isa_id isa, gw_type type) {
    static const gw_kernels *const all[GW_ISA_COUNT][2] = {
        [GW_ISA_PORTABLE] = {&gw_portable_double, &gw_portable_float},
#if defined(__x86_64__)
        [GW_ISA_AVX2] = {&gw_avx2_double, &gw_avx2_float},
        [GW_ISA_AVX512] = {&gw_avx512_double, &gw_avx512_float},
#elif defined(__aarch64__)
        [GW_ISA_NEON] = {&gw_neon_double, &gw_neon_float},
#endif
    };
    return all[isa][type];
}

gw_needs gw_product_needs(const gw_product *product, gw_type type) {
    const size_t width = gw_type_width(type), n = product->loop.dims[0], m = product->loop.dims[1];
    gw_needs needs = {
        .each = (size_t)GW_STAGED_ROWS * GW_STRIP_BYTES + gw_loop_scratch_bytes(&product->loop),
        .threads = gw_product_wants_threads(gw_loop_points(&product->loop), product->k)};
    if (m == 1) return needs;
    /* A packed strip. */
    needs.each = gw_bytes_after(needs.each, product->k,
                                gw_smaller(gw_round_up(n * width, GW_ALIGNMENT), GW_STRIP_BYTES));
    if (product->k_strides[product->swapped] != 1)
        needs.shared =
            gw_bytes_after(0, m, gw_round_up(product->k * width, GW_ALIGNMENT) + GW_ALIGNMENT);
    return needs;
}

gw_needs gw_needs_of_both(gw_needs a, gw_needs b) {
    return (gw_needs){gw_larger(a.shared, b.shared), gw_larger(a.each, b.each),
                      a.threads || b.threads};
}

bool gw_workers_reserve(gw_workers *workers, const gw_allocator *allocator, gw_needs needs,
                        size_t threads_at_most) {
    const gw_needs has = workers->has;
    needs = gw_needs_of_both(needs, has);
    if (needs.shared == has.shared && needs.each == has.each && needs.threads == has.threads)
        return true;
    size_t threads = gw_pool_threads(workers->pool);
    if (needs.threads && !has.threads) threads = gw_usable_threads(threads_at_most);
    const size_t shared = gw_bytes_after(GW_ALIGNMENT, 1, needs.shared);
    char *block = gw_allocate(allocator, 1, gw_bytes_after(shared, threads, needs.each));
    if (block && threads > 1 && !workers->pool) workers->pool = gw_pool_new(allocator, threads);
    if (!block || (threads > 1 && !workers->pool)) {
        gw_release(allocator, block);
        return false;
    }
    gw_release(allocator, workers->block);
    *workers =
        (gw_workers){workers->pool, block, gw_align(block), gw_align(block) + needs.shared, needs};
    return true;
}

void gw_workers_free(gw_workers *workers, const gw_allocator *allocator) {
    gw_pool_free(workers->pool);
    gw_release(allocator, workers->block);
    *workers = (gw_workers){0};
}
