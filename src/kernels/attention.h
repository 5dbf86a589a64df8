/* Included per type and instruction set: attention, a block of queries at a time. The weights of a
 * block stay in the cache, and the gradient computes them again, so memory grows with the length
 * and not with its square. They lie with a query in each lane, where a softmax needs no sums across
 * lanes. Keys that a causal block cannot see are skipped. */

#define QUERY_BLOCK ((size_t)GW_QUERY_BLOCK_BYTES / sizeof(real))
#define KEYS_IN_CACHE 64

typedef struct {
    const gw_attention_job *job;
    const gw_workers *workers;
} attention_task;

/* Queries `first` to first + rows of one head. */
typedef struct {
    const gw_attention_job *job;
    size_t head, first, rows, keys;
    size_t lanes; /* the rows, in whole vectors */
    const real *q, *k, *v;
    real *weights, *slopes; /* (keys, QUERY_BLOCK) */
    real *turned;           /* room for the block's queries, transposed */
} query_block;

static query_block query_block_at(const attention_task *task, size_t head, size_t first,
                                  size_t thread) {
    const gw_attention_job *job = task->job;
    const size_t rows = gw_smaller(job->queries - first, QUERY_BLOCK);
    real *scratch = (real *)gw_scratch_of(task->workers, thread);
    return (query_block){job,
                         head,
                         first,
                         rows,
                         job->causal ? gw_smaller(job->keys, first + rows) : job->keys,
                         gw_round_up(rows, LANES),
                         (const real *)job->q + (head * job->queries + first) * job->depth,
                         (const real *)job->k + head * job->keys * job->depth,
                         (const real *)job->v + head * job->keys * job->width,
                         scratch,
                         scratch + job->keys * QUERY_BLOCK,
                         scratch + 2 * job->keys * QUERY_BLOCK};
}

/* pairs[key][query] = scale · of_keys[key] · of_queries[query] + addend, for rows of n. */
static void pair_with_keys(const query_block *b, real *pairs, const real *of_keys,
                           const real *of_queries, size_t n, real scale, const real *addend) {
    transpose_into(b->turned, QUERY_BLOCK, of_queries, n, b->rows, n);
    multiply_rows(&(tile){of_keys, b->turned, addend, .c = pairs, n, 1, QUERY_BLOCK, 1, QUERY_BLOCK,
                          QUERY_BLOCK, n, b->lanes, scale},
                  b->keys);
}

/* to[query] = scale · Σ pairs[key][query] · of_keys[key] */
static void sum_over_keys(const query_block *b, real *to, const real *pairs, const real *of_keys,
                          size_t n, real scale) {
    for (size_t key = 0; key < b->keys; key += KEYS_IN_CACHE)
        multiply_rows(&(tile){pairs + key * QUERY_BLOCK, of_keys + key * n, key ? to : NULL,
                              .c = to, 1, QUERY_BLOCK, n, 1, n, n,
                              gw_smaller(b->keys - key, KEYS_IN_CACHE), n, scale},
                      b->rows);
}

/* to[key] += scale · Σ pairs[key][query] · of_queries[query] */
static void sum_over_queries(const query_block *b, real *to, const real *pairs,
                             const real *of_queries, size_t n, real scale) {
    multiply_rows(
        &(tile){pairs, of_queries, to, .c = to, QUERY_BLOCK, 1, n, 1, n, n, b->rows, n, scale},
        b->keys);
}

/* eˣ for x ≤ 0. The lowest x gives the exponent of 0, so a hidden key costs no denormals. */
GW_ALWAYS_INLINE vec exp_of_negative(vec x) {
    vec_unsigned n;
    const vec r = reduce_by_ln2(vec_max(vec_splat(BY_TYPE(-88, -709)), x), 1, &n);
    return POLYNOMIAL(exp, r) * power_of_two(n);
}

/* A lane that is all −∞ becomes zeros. Any other has a total of 1 or more. */
static void softmax_of_lanes(real *first, size_t keys) {
    real *const end = first + keys * QUERY_BLOCK;
    vec most = vec_splat(BY_TYPE(-FLT_MAX, -DBL_MAX)), total = vec_splat(0);
    _Pragma("GCC unroll 4") for (real *at = first; at < end; at += QUERY_BLOCK) most =
        vec_max(vec_load(at), most);
    for (real *at = first; at < end; at += QUERY_BLOCK) {
        const vec power = exp_of_negative(vec_load(at) - most);
        vec_store(at, power);
        total += power;
    }
    const vec share = 1 / vec_max(vec_splat(1), total);
    _Pragma("GCC unroll 4") for (real *at = first; at < end; at += QUERY_BLOCK)
        vec_store(at, vec_load(at) * share);
}

static void weigh_keys(const query_block *b) {
    const gw_attention_job *job = b->job;
    const real *bias = job->bias;
    if (bias)
        transpose_into(b->weights, QUERY_BLOCK,
                       bias + b->head * job->bias_head + b->first * job->bias_query,
                       job->bias_query, b->rows, b->keys);
    pair_with_keys(b, b->weights, b->k, b->q, job->depth, (real)job->scale,
                   bias ? b->weights : NULL);
    for (size_t lane = 0; lane < b->lanes; lane += LANES) {
        const size_t query = b->first + lane;
        const size_t seen = job->causal ? gw_smaller(b->keys, query + LANES) : b->keys;
        real *column = b->weights + lane;
        for (size_t key = query + 1; job->causal && key < seen; key++) {
            real *at = column + key * QUERY_BLOCK;
            vec_store(at, vec_select(lanes_below(key - query), vec_splat(-INFINITY), vec_load(at)));
        }
        softmax_of_lanes(column, seen);
        for (size_t key = seen; key < b->keys; key++)
            vec_store(column + key * QUERY_BLOCK, vec_splat(0));
    }
}

static void attend_block(const void *argument, size_t number, size_t thread) {
    const attention_task *task = argument;
    const gw_attention_job *job = task->job;
    const size_t blocks = gw_divide_up(job->queries, QUERY_BLOCK);
    const query_block b =
        query_block_at(task, number / blocks, number % blocks * QUERY_BLOCK, thread);
    weigh_keys(&b);
    sum_over_keys(&b, (real *)job->y + (b.head * job->queries + b.first) * job->width, b.weights,
                  b.v, job->width, 1);
}

/* From the gradients of the weights to those of the scores. */
static void back_through_softmax(const query_block *b) {
    const real *weights = b->weights;
    real *slopes = b->slopes;
    for (size_t lane = 0, end = b->keys * QUERY_BLOCK; lane < b->lanes; lane += LANES) {
        vec mean = vec_splat(0);
        _Pragma("GCC unroll 4") for (size_t at = lane; at < end; at += QUERY_BLOCK) mean =
            vec_fma(vec_load(weights + at), vec_load(slopes + at), mean);
        _Pragma("GCC unroll 4") for (size_t at = lane; at < end; at += QUERY_BLOCK)
            vec_store(slopes + at, vec_load(weights + at) * (vec_load(slopes + at) - mean));
    }
}

static void differentiate_head(const void *argument, size_t head, size_t thread) {
    const attention_task *task = argument;
    const gw_attention_job *job = task->job;
    const size_t depth = job->depth, width = job->width, of_keys = job->keys * (depth + width);
    const real scale = (real)job->scale;
    real *dq = (real *)job->y + head * (job->queries * depth + of_keys);
    real *dk = dq + job->queries * depth, *dv = dk + job->keys * depth;
    memset(dk, 0, of_keys * sizeof *dk);
    for (size_t first = 0; first < job->queries; first += QUERY_BLOCK) {
        const query_block b = query_block_at(task, head, first, thread);
        const real *g = (const real *)job->g + (head * job->queries + first) * width;
        weigh_keys(&b);
        sum_over_queries(&b, dv, b.weights, g, width, 1);
        pair_with_keys(&b, b.slopes, b.v, g, width, 1, NULL);
        back_through_softmax(&b);
        sum_over_keys(&b, dq + first * depth, b.slopes, b.k, depth, scale);
        sum_over_queries(&b, dk, b.slopes, b.q, depth, scale);
    }
}

static void run_attention(const gw_attention_job *job, const gw_workers *workers) {
    const size_t blocks = job->g ? 1 : gw_divide_up(job->queries, QUERY_BLOCK);
    const bool threads =
        gw_product_wants_threads(job->count * job->queries, job->keys * (job->depth + job->width));
    gw_pool_run(threads ? workers->pool : NULL, job->count * blocks,
                job->g ? differentiate_head : attend_block, &(attention_task){job, workers});
}
