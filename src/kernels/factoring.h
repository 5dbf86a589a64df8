/* Factorizations of one dense matrix, and solving with them. The kernels compile this, and C source
 * out prints it with the type's name in place of `real`; so it is C99 and uses no macro of ours.
 * A function that takes only a job returns what is wrong with the matrix, or NULL.
 *
 * Each algorithm solves one half of its problem, takes that from the other half as a product, and
 * solves the other half. So nearly all work is in large products. The halving is written as a loop
 * over the smallest blocks: after each, real_half tells the size of the half that it completes. */

/* clang-format off */

FACTORING_CODE(
/* c −= a·b, where a is (m,k) and b is (k,n). The rows of b and of c lie `row` apart. Row p of b is
 * zero from column reach + p on. With `upper`, what is below c's diagonal may be left out. */
typedef struct {
    size_t m, n, k;
    const real *a;
    size_t a_row, a_col;
    const real *b;
    real *c;
    size_t row, reach;
    int upper;
} real_update;
static void real_subtract_product(const real_job *job, const real_update *u);

static inline double real_epsilon(void) {
    return sizeof(real) == sizeof(float) ? 0x1p-23 : 0x1p-52;
}
static inline real real_size(real x) { return (real)fabs((double)x); }
static inline real real_larger(real x, real y) { return x > y ? x : y; }
static inline size_t real_fewer(size_t m, size_t n) { return m < n ? m : n; }
static inline size_t real_half(size_t done) { return done & (0 - done); }

/* The largest size in a row. It may pass over NaN. */
static inline real real_largest(const real *x, size_t n) {
    real_vec even = {0}, odd = {0};
    size_t j = 0;
    for (; j + real_lanes < n; j += (size_t)2 * real_lanes) {
        even = real_maxima(even, real_sizes(real_load(x + j, real_lanes)));
        odd = real_maxima(odd, real_sizes(real_load(x + j + real_lanes, n - j - real_lanes)));
    }
    if (j < n) even = real_maxima(even, real_sizes(real_load(x + j, n - j)));
    even = real_maxima(even, odd);
    real largest = real_lane(even, 0);
    for (j = 1; j < real_lanes; j++) largest = real_larger(largest, real_lane(even, j));
    return largest;
}

static inline real real_total(real_vec v) {
    real total = 0;
    for (size_t j = 0; j < real_lanes; j++) total += real_lane(v, j);
    return total;
}

/* It is true too if an element is not finite. */
static inline int real_differ(const real *x, const real *y, size_t n) {
    real_vec gaps = {0};
    for (size_t j = 0; j < n; j += real_lanes)
        gaps += real_sizes(real_load(x + j, n - j) - real_load(y + j, n - j));
    return real_total(gaps) != 0;
}

static inline void real_scale_row(real *y, const real *x, real factor, size_t n) {
    if (n == 1) *y = *x * factor;
    for (size_t j = 0; n > 1 && j < n; j += real_lanes)
        real_store(y + j, n - j, real_load(x + j, n - j) * factor);
}

static inline void real_swap(real *x, real *y, size_t n) {
    size_t j = 0;
    for (; j + real_lanes <= n; j += real_lanes) {
        const real_vec kept = real_load(x + j, real_lanes);
        real_store(x + j, real_lanes, real_load(y + j, real_lanes));
        real_store(y + j, real_lanes, kept);
    }
    for (; j < n; j++) {
        const real kept = x[j];
        x[j] = y[j], y[j] = kept;
    }
}
)

FACTORING_CODE(
/* The lower or upper triangle of the (n,n) matrix at[i·row + j·col]. */
typedef struct {
    const real *at;
    size_t n, row, col;
    int lower, unit_diagonal;
} real_triangle;

/* x ← T⁻¹x, where x is (n,k) with its rows `row` apart. Row i of x is zero from column reach + i
 * on, which only a lower triangle preserves. */
static inline void real_substitute(const real_job *job, real_triangle t, real *x, size_t row,
                                   size_t k, size_t reach) {
    for (size_t done = 0; done < t.n;) {
        const size_t size = real_fewer(t.n - done, real_block),
                     first = t.lower ? done : t.n - done - size,
                     cols = real_fewer(k, reach + done + size - 1);
        for (size_t known = 0; known < size; known++) {
            const size_t i = t.lower ? first + known : first + size - 1 - known,
                         from = t.lower ? first : i + (known > 0);
            const real *line = t.at + i * t.row, divisor = t.unit_diagonal ? 1 : line[i * t.col];
            if (k > 1) {
                real_reduce_row(x + i * row, cols, known, line + from * t.col, t.col,
                                x + from * row, row, divisor);
                continue;
            }
            /* The newest term comes last, so that the others need not wait for it. */
            real rest = x[i * row];
            for (size_t far = known; far > 0; far--) {
                const size_t j = t.lower ? i - far : i + far;
                rest -= line[j * t.col] * x[j * row];
            }
            x[i * row] = t.unit_diagonal ? rest : rest / divisor;
        }
        if ((done += size) == t.n) break;
        const size_t half = real_half(done), m = real_fewer(half, t.n - done),
                     from = t.lower ? done - half : first, to = t.lower ? done : first - m;
        real_subtract_product(job, &(real_update){m, cols, half, t.at + to * t.row + from * t.col,
                                                  t.row, t.col, x + from * row, x + to * row, row,
                                                  reach + from, 0});
    }
}

/* A triangular matrix is its own factorization. A definite one has L and Lᵀ, with one diagonal. */
enum { real_general, real_definite, real_lower, real_upper };

static inline int real_form_of(const real *f, size_t n) {
    size_t above = 1, below = 1;
    while (above < n && real_largest(f + (above - 1) * n + above, n - above) == 0) above++;
    if (above == n) return real_lower;
    while (below < n && real_largest(f + below * n, below) == 0) below++;
    return below == n ? real_upper : real_general;
}

/* Where the summary lies in a factorization. */
static inline size_t real_summary_at(size_t n) { return (n + 3 + real_fewer(n, real_block)) * n; }

/* Solves in place with the triangles in f, or with their transposes. */
static inline void real_undo(const real_job *job, const real *f, int transposed, real *x, size_t k,
                             size_t reach) {
    const size_t n = job->n, row = transposed ? 1 : n, col = transposed ? n : 1;
    const int form = (int)f[real_summary_at(n) + 3], general = form == real_general,
              both = general || form == real_definite, lower = (form == real_lower) != transposed;
    if (both || lower)
        real_substitute(job, (real_triangle){f, n, row, col, 1, general && !transposed}, x, k, k,
                        reach);
    if (both || !lower)
        real_substitute(job, (real_triangle){f, n, row, col, 0, general && transposed}, x, k, k, k);
}

/* Makes a factorization's swaps among n rows of k elements that lie `row` apart, or undoes them. */
static inline void real_permute(const real *swaps, size_t n, int back, real *x, size_t row,
                                size_t k) {
    for (size_t count = 0; count < n; count++) {
        const size_t i = back ? n - 1 - count : count, other = (size_t)(long)swaps[i];
        if (other != i) real_swap(x + i * row, x + other * row, k);
    }
}
)

FACTORING_CODE(
/* Eliminates `size` columns from `first` on, in a copy where they lie along memory. */
static inline void real_eliminate_panel(size_t n, real *f, size_t first, size_t size, real *swaps,
                                        real *panel) {
    const size_t m = n - first;
    real *corner = f + first * n + first;
    real_transpose(panel, m, corner, n, m, size);
    for (size_t j = 0; j < size; j++) {
        real *column = panel + j * m;
        for (size_t p = 0; p + 1 < j; p++)
            for (size_t i = p + 1; i < j; i++) column[i] -= panel[p * m + i] * column[p];
        if (j > 0) real_reduce_row(column + j, m - j, j, column, 1, panel + j, m, 1);
        const real largest = real_largest(column + j, m - j);
        size_t best = j;
        while (best + 1 < m && real_size(column[best]) < largest) best++;
        const real pivot = column[best];
        swaps[first + j] = (real)(long)(first + best);
        if (best != j) {
            for (size_t p = 0; p < size; p++) real_swap(panel + p * m + j, panel + p * m + best, 1);
            real_swap(f + (first + j) * n, f + (first + best) * n, n);
        }
        if (pivot != 0) real_reduce_row(column + j + 1, m - j - 1, 0, column, 1, panel, m, pivot);
    }
    real_transpose(corner, n, panel, m, size, m);
}

/* Elimination with partial pivoting, in place. */
static inline void real_eliminate(const real_job *job, real *f, real *swaps, real *panel) {
    const size_t n = job->n;
    for (size_t done = 0;;) {
        const size_t size = real_fewer(n - done, real_block);
        real_eliminate_panel(n, f, done, size, swaps, panel);
        if ((done += size) == n) return;
        const size_t half = real_half(done), cols = real_fewer(half, n - done);
        real *corner = f + (done - half) * (n + 1), *right = corner + half;
        real_substitute(job, (real_triangle){corner, half, n, 1, 1, 1}, right, n, cols, cols);
        real_subtract_product(job, &(real_update){n - done, cols, half, corner + half * n, n, 1,
                                                  right, right + half * n, n, cols, 0});
    }
}

/* The power of two that brings x near 1, and so rounds nothing. Adds what it took to `exponent`. */
static inline real real_scale_for(real x, int *exponent) {
    const int most = sizeof(real) == sizeof(float) ? 126 : 1022;
    int own = 0;
    if (x >= 0.5 && x < 1) return 1;
    const real fraction = isfinite(x) ? (real)frexp(x, &own) : 0;
    const int taken = own > most ? most : own < -most ? -most : own;
    *exponent += taken;
    return taken == own && fraction != 0 ? fraction / x : (real)ldexp(1, -taken);
}

/* Copies a to f with its rows, then its columns, scaled to a largest element near 1. Returns the
 * largest sum of a row's sizes, or NaN if a is not finite. */
static inline real real_balance(size_t n, const real *a, real *f, real *rows, int *exponent) {
    real *cols = rows + n, norm = 0;
    for (size_t j = 0; j < n; j++) cols[j] = 0;
    for (size_t i = 0; i < n; i++) {
        const real *line = a + i * n, scale = real_scale_for(real_largest(line, n), exponent);
        rows[i] = scale;
        for (size_t j = 0; j < n; j += real_lanes) {
            const real_vec sizes = real_sizes(real_load(line + j, n - j) * scale);
            real_store(cols + j, n - j, real_maxima(real_load(cols + j, n - j), sizes));
        }
    }
    for (size_t j = 0; j < n; j++) cols[j] = real_scale_for(cols[j], exponent);
    for (size_t i = 0; i < n; i++) {
        real_vec sums = {0};
        const real scale = rows[i];
        for (size_t j = 0; j < n; j += real_lanes) {
            const real_vec scaled =
                real_load(a + i * n + j, n - j) * scale * real_load(cols + j, n - j);
            real_store(f + i * n + j, n - j, scaled);
            sums += real_sizes(scaled);
        }
        const real sum = real_total(sums);
        if (!isfinite(sum)) return NAN;
        norm = real_larger(norm, sum);
    }
    return norm;
}
)

FACTORING_CODE(
/* From a's upper triangle in u, makes Lᵀ there and L below it. False unless a is definite. */
static inline int real_take_root(const real_job *job, const real *a, real *u) {
    const size_t n = job->n;
    const double noise = 2 * sqrt((double)n) * real_epsilon();
    for (size_t first = 0, end;; first = end) {
        end = first + real_fewer(n - first, real_block);
        for (size_t i = first; i < end; i++) {
            real *line = u + i * n, square = line[i];
            for (size_t p = first; p < i; p++) line[p] = u[p * n + i], square -= line[p] * line[p];
            if (!(square > noise * real_size(a[i * n + i]))) return 0;
            const real root = (real)sqrt(square);
            real_reduce_row(line + i + 1, n - i - 1, i - first, line + first, 1,
                            u + first * n + i + 1, n, root);
            line[i] = root;
        }
        if (end == n) return 1;
        real_transpose(u + end * n + first, n, u + first * n + end, n, end - first, n - end);
        const size_t half = real_half(end), from = end - half;
        real_subtract_product(job, &(real_update){real_fewer(half, n - end), n - end, half,
                                                  u + end * n + from, n, 1, u + from * n + end,
                                                  u + end * n + end, n, n, 1});
    }
}

/* Finds the symmetric S for which Lᵀ·S has the upper triangle that s holds at first. It works from
 * the last corner back, and mirrors each part of S that it has found. */
static inline void real_solve_symmetric(const real_job *job, const real *l, real *s) {
    const size_t n = job->n;
    for (size_t end = n, first;; end = first) {
        first = end - real_fewer(end, real_block);
        for (size_t i = end; i-- > first;) {
            for (size_t j = end; j-- > i;) {
                real rest = s[i * n + j];
                for (size_t p = end; --p > i;) rest -= l[p * n + i] * s[p * n + j];
                s[i * n + j] = s[j * n + i] = rest / l[i * n + i];
            }
        }
        if (first == 0) return;
        const size_t half = real_half(n - first), m = real_fewer(half, first), top = first - m;
        const real *link = l + first * n + top;
        real *right = s + top * n + first, *below = s + first * n + top;
        real_subtract_product(
            job, &(real_update){m, half, half, link, 1, n, below + m, right, n, half, 0});
        real_substitute(job, (real_triangle){link - m * n, m, 1, n, 0, 0}, right, n, half, half);
        real_transpose(below, n, right, n, m, half);
        real_subtract_product(job,
                              &(real_update){m, m, half, link, 1, n, below, right - m, n, m, 1});
    }
}
)

FACTORING_CODE(
/* Estimates the norm of the inverse. One solve turns an irregular vector towards what the inverse
 * stretches most, and a second measures the stretch. Row swaps change neither. */
static inline real real_inverse_norm(const real_job *job, const real *f, real *probe) {
    real norm = 0;
    for (size_t i = 0; i < job->n; i++) probe[i] = (real)(1 + (i + 1) * (i + 7) * 40503 % 65521);
    real_undo(job, f, 1, probe, 1, 1);
    for (size_t i = 0; i < job->n; i++) probe[i] = probe[i] < 0 ? -1 : 1;
    real_undo(job, f, 0, probe, 1, 1);
    for (size_t i = 0; i < job->n; i++)
        norm = isfinite(probe[i]) ? real_larger(norm, real_size(probe[i])) : INFINITY;
    return norm;
}

/* Whether a pivot is only the rounding error of the terms that were taken from it. */
static inline int real_has_lost_pivot(size_t n, const real *f) {
    for (size_t i = 0; i < n; i++) {
        double terms = 0;
        for (size_t j = 0; j < i; j++) terms += real_size(f[i * n + j] * f[j * n + i]);
        if (real_size(f[i * n + i]) <= (double)n * real_epsilon() * terms) return 1;
    }
    return 0;
}

/* Fills in the summary of f, which factors a matrix of this norm that was scaled by 2^−exponent.
 * Returns an estimate of the relative error of a solution. */
static inline double real_summarize(const real_job *job, real *f, int form, real norm,
                                    int exponent) {
    const size_t n = job->n;
    real *swaps = f + n * n, *summary = f + real_summary_at(n);
    double fraction = 1;
    for (size_t i = 0; i < n; i++) {
        int more = 0;
        if (form != real_general) swaps[i] = (real)i;
        fraction *= (size_t)(long)swaps[i] == i ? f[i * n + i] : -f[i * n + i];
        if (i + 1 == n || !(fabs(fraction) > 0x1p-20 && fabs(fraction) < 0x1p20))
            fraction = frexp(fraction, &more);
        exponent += more;
        /* Pivots that have grown lose digits just as a large norm does. */
        if (form == real_general) norm = real_larger(norm, real_size(f[i * n + i]));
    }
    if (form == real_definite) fraction *= fraction, exponent *= 2;
    summary[3] = (real)form;
    const double error =
        fraction == 0 ? 1 : real_epsilon() * norm * real_inverse_norm(job, f, swaps + 3 * n);
    summary[0] = error >= 1 ? 1 : 0;
    summary[1] = error >= 1 && real_has_lost_pivot(n, f) ? 0 : (real)fraction;
    summary[2] = (real)exponent;
    return error;
}

/* Cholesky halves the work for a symmetric positive definite matrix. Its roots would spoil the
 * exact answers of small examples, and it leaves all doubtful cases to elimination. */
static inline int real_factor_if_definite(const real_job *job, const real *a, real *f) {
    const size_t n = job->n;
    real trace = 0;
    if (n <= (size_t)2 * real_block) return 0;
    for (size_t i = 0; i < n; trace += a[i * n + i], i++)
        if (!(a[i * n + i] > 0) || a[i] != a[i * n]) return 0;
    real_transpose(f, n, a, n, n, n);
    if (real_differ(a, f, n * n) || real_form_of(a, n) != real_general) return 0;
    for (size_t i = 0; i < 2 * n; i++) f[n * n + n + i] = 1;
    return real_take_root(job, a, f) && real_summarize(job, f, real_definite, trace, 0) < 0.1;
}

/* y gets L and U in one matrix, the row swaps, the scales of the rows and columns, room for a
 * panel, and a summary: whether a is singular, its determinant as a fraction and a power of two,
 * and its form. Several ops may share this, so it is for them to fail. */
static inline const char *real_lu(const real_job *job) {
    const size_t n = job->n;
    real *f = job->y, *swaps = f + n * n, *summary = f + real_summary_at(n);
    if (real_factor_if_definite(job, job->a, f)) return NULL;
    int exponent = 0;
    const real norm = real_balance(n, job->a, f, swaps + n, &exponent);
    summary[0] = summary[1] = summary[2] = summary[3] = NAN;
    if (isnan(norm)) return NULL;
    const int form = real_form_of(f, n);
    if (form == real_general) real_eliminate(job, f, swaps, swaps + 3 * n);
    real_summarize(job, f, form, norm, exponent);
    return NULL;
}
)

FACTORING_CODE(
static inline const char *real_fault(const real *summary, int needs_inverse) {
    if (isnan(summary[0])) return "holds NaN or infinity";
    return needs_inverse && summary[0] != 0 ? "is singular to working precision" : NULL;
}

/* a is a summary. The option asks for the logarithm. */
static inline const char *real_lu_det(const real_job *job) {
    const real *summary = job->a;
    const char *fault = real_fault(summary, job->option);
    if (fault) return fault;
    const double fraction = summary[1], exponent = summary[2];
    *(real *)job->y = (real)(job->option ? log(2 * fabs(fraction)) + (exponent - 1) * log(2)
                                         : ldexp(fraction, (int)exponent));
    return NULL;
}

/* a is a factorization. Without b, y is the inverse. The option asks for the transpose. */
static inline const char *real_lu_solve(const real_job *job) {
    const size_t n = job->n, k = job->k;
    const real *f = job->a, *b = job->b, *swaps = f + n * n, *rows = swaps + n, *cols = rows + n;
    const real *before = job->option ? cols : rows, *after = job->option ? rows : cols;
    real *x = job->y;
    const real *summary = f + real_summary_at(n);
    const char *fault = real_fault(summary, 1);
    if (fault) return fault;
    for (size_t i = 0; !b && i < n * n; i++) x[i] = 0;
    if (!b && (int)summary[3] == real_definite) { /* Lᵀ·A⁻¹ is the lower triangular L⁻¹ */
        for (size_t i = 0; i < n; i++) x[i * n + i] = 1 / f[i * n + i];
        real_solve_symmetric(job, f, x);
        return NULL;
    }
    for (size_t i = 0; i < n; i++) {
        if (b) real_scale_row(x + i * k, b + i * k, before[i], k);
        if (!b) x[i * n + i] = before[i];
    }
    /* A diagonal matrix stays so if its columns are swapped too. Its zeros save a third. */
    if (!job->option) real_permute(swaps, n, 0, x, b ? k : n + 1, b ? k : 1);
    real_undo(job, f, job->option, x, k, b ? k : 1);
    if (job->option) real_permute(swaps, n, 1, x, k, k);
    for (size_t i = 0; i < n; i++) {
        real_scale_row(x + i * k, x + i * k, after[i], k);
        if (!b && !job->option) real_permute(swaps, n, 1, x + i * n, 1, 1);
    }
    return NULL;
}
)

FACTORING_CODE(
/* Gives u the upper triangle of a's symmetric part. */
static inline const char *real_symmetrize(size_t n, const real *a, real *u) {
    real_transpose(u, n, a, n, n, n);
    for (size_t i = 0; i < n; i++) {
        if (!real_differ(a + i * n + i, u + i * n + i, n - i)) continue;
        const double own = 1e-3 * sqrt(real_size(a[i * n + i]));
        for (size_t j = i; j < n; j++) {
            const real below = u[i * n + j], above = a[i * n + j];
            if (!isfinite(below) || !isfinite(above)) return "holds NaN or infinity";
            if (real_size(above - below) > own * sqrt(real_size(a[j * n + j])))
                return "is not symmetric";
            u[i * n + j] = below + (above - below) / 2;
        }
    }
    return NULL;
}

/* y is the factor L of a's symmetric part. With b, a is that factor and b its gradient G, and y is
 * the matrix's gradient: the symmetric S for which 2·S·L and G have the same lower triangle. */
static inline const char *real_cholesky(const real_job *job) {
    const size_t n = job->n;
    real *y = job->y;
    if (job->b) {
        real_transpose(y, n, job->b, n, n, n);
        for (size_t i = 0; i < n; i++) real_scale_row(y + i * n + i, y + i * n + i, 0.5, n - i);
        real_solve_symmetric(job, job->a, y);
        return NULL;
    }
    const char *fault = real_symmetrize(n, job->a, y);
    if (fault) return fault;
    if (!real_take_root(job, job->a, y)) return "is not positive definite";
    for (size_t i = 0; i < n; i++)
        for (size_t j = i + 1; j < n; j++) y[i * n + j] = 0;
    return NULL;
}
)

/* clang-format on */
