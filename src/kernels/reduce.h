/* Included per type and instruction set: sums and maxima along an axis. */

/* Longer runs are folded in pieces, which keeps the rounding error of a sum small. */
#define FOLD_PIECE 256

GW_ALWAYS_INLINE vec fold_pair(bool sum, vec a, vec b) {
    return sum ? a + b : vec_select((vec_bits)(a <= INFINITY), vec_max(a, b), a);
}

GW_ALWAYS_INLINE vec fold_identity(bool sum) { return vec_splat(sum ? 0 : -INFINITY); }

GW_ALWAYS_INLINE real fold_lanes(bool sum, vec v) {
    GW_UNROLL
    for (size_t width = LANES; width > 1; width /= 2)
        v = fold_pair(sum, vec_zip(v, v, 0), vec_zip(v, v, 1));
    return v[0];
}

GW_ALWAYS_INLINE vec load_lanes(const real *from, size_t n) {
    return n == LANES ? vec_load(from) : vec_load_part(from, n);
}

GW_ALWAYS_INLINE void store_lanes(real *to, size_t n, vec v) {
    if (n == LANES)
        vec_store(to, v);
    else
        vec_store_part(to, n, v);
}

/* Folds `count` vectors of `width` lanes that lie `stride` apart. */
GW_ALWAYS_INLINE vec fold_vectors(bool sum, const real *from, size_t count, size_t stride,
                                  size_t width) {
    vec total = fold_identity(sum);
    for (size_t i = 0; i < count;) {
        const size_t end = gw_smaller(i + FOLD_PIECE, count);
        vec ways[4] = {fold_identity(sum), fold_identity(sum), fold_identity(sum),
                       fold_identity(sum)};
        for (; i + 4 <= end; i += 4) {
            GW_UNROLL
            for (size_t w = 0; w < 4; w++)
                ways[w] = fold_pair(sum, ways[w], load_lanes(from + (i + w) * stride, width));
        }
        for (; i < end; i++)
            ways[0] = fold_pair(sum, ways[0], load_lanes(from + i * stride, width));
        total = fold_pair(
            sum, total,
            fold_pair(sum, fold_pair(sum, ways[0], ways[1]), fold_pair(sum, ways[2], ways[3])));
    }
    return total;
}

GW_ALWAYS_INLINE real fold_run(bool sum, const real *from, size_t length) {
    const size_t rest = length % LANES;
    const vec last = vec_select((vec_bits)(vec_lane_numbers() < (whole)rest),
                                vec_load_part(from + length - rest, rest), fold_identity(sum));
    if (length < LANES) return fold_lanes(sum, last);
    return fold_lanes(sum,
                      fold_pair(sum, last, fold_vectors(sum, from, length / LANES, LANES, LANES)));
}

GW_ALWAYS_INLINE void fold_axis(bool sum, const gw_reduction *reduction) {
    const size_t length = reduction->length, inner = reduction->inner;
    for (size_t o = 0; o < reduction->outer; o++) {
        const real *from = (const real *)reduction->from + o * length * inner;
        real *to = (real *)reduction->to + o * inner;
        if (inner == 1) {
            *to = fold_run(sum, from, length);
            continue;
        }
        size_t i = 0;
        for (; i + LANES <= inner; i += LANES)
            vec_store(to + i, fold_vectors(sum, from + i, length, inner, LANES));
        if (i < inner)
            vec_store_part(to + i, inner - i,
                           fold_vectors(sum, from + i, length, inner, inner - i));
    }
}

static void run_reduction(const gw_reduction *reduction) {
    if (reduction->fold == GW_DO_ADD)
        fold_axis(true, reduction);
    else
        fold_axis(false, reduction);
}
