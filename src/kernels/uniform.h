/* Included per type and instruction set: uniform random numbers. */

static void fill_uniform(uint64_t key, size_t n, void *result) {
    real *to = result;
    for (size_t i = 0; i < n; i += LANES) {
        vec_unsigned x = (vec_unsigned)vec_lane_numbers() + (natural)i;
        BY_TYPE(GW_HASH_FLOAT, GW_HASH_DOUBLE)(x, key);
        store_lanes(to + i, gw_smaller(n - i, LANES),
                    (vec)x - BY_TYPE(GW_BELOW_ONE_FLOAT, GW_BELOW_ONE_DOUBLE));
    }
}
