/* Blocked factorizations of one dense matrix, and solving with them. The kernels compile this, and
 * C source out prints it with the type's name in place of `real`; so it is C99 and uses no macro of
 * ours. A function that takes only a job returns what is wrong with the matrix, or NULL. */

/* clang-format off */

FACTORING_CODE(
static inline double real_epsilon(void) {
    return sizeof(real) == sizeof(float) ? 0x1p-23 : 0x1p-52;
}
static inline real real_size(real x) { return (real)fabs((double)x); }
static inline real real_larger(real x, real y) { return x > y ? x : y; }
static inline size_t real_block_end(size_t begin, size_t n) {
    return n - begin < real_block ? n : begin + real_block;
}

static inline void real_swap_rows(real *x, size_t length, size_t i, size_t other) {
    for (size_t j = 0; other != i && j < length; j++) {
        const real kept = x[i * length + j];
        x[i * length + j] = x[other * length + j];
        x[other * length + j] = kept;
    }
}

/* x ← T⁻¹x, where x is (n,k), and T is the lower or upper triangle of t[i·row + j·col]. */
static inline void real_substitute(const real_job *job, const real *t, size_t row, size_t col,
                                   int lower, int unit_diagonal, real *x, size_t k) {
    const size_t n = job->n;
    for (size_t done = 0, size; done < n; done += size) {
        size = real_block_end(done, n) - done;
        const size_t first = lower ? done : n - done - size, rest = lower ? done + size : 0;
        for (size_t known = 0; known < size; known++) {
            const size_t i = lower ? first + known : first + size - 1 - known;
            const size_t from = lower ? first : i + 1;
            const real *line = t + i * row;
            if (k == 1) {
                real sum = 0;
                for (size_t j = from; j < from + known; j++) sum += line[j * col] * x[j];
                x[i] -= sum;
            } else if (known) {
                real_subtract_product(job, 1, k, known, line + from * col, row, col, x + from * k,
                                      x + i * k, k, 0);
            }
            for (size_t j = 0; !unit_diagonal && j < k; j++) x[i * k + j] /= line[i * col];
        }
        if (done + size < n)
            real_subtract_product(job, n - done - size, k, size, t + rest * row + first * col,
                                  row, col, x + first * k, x + rest * k, k, 0);
    }
}

/* Solves in place with the scaled matrix that f factors, or with its transpose. */
static inline void real_undo(const real_job *job, const real *f, int transposed, real *x,
                             size_t k) {
    const size_t n = job->n, row = transposed ? 1 : n, col = transposed ? n : 1;
    const real *swaps = f + n * n;
    for (size_t i = 0; !transposed && i < n; i++) real_swap_rows(x, k, i, (size_t)swaps[i]);
    real_substitute(job, f, row, col, 1, !transposed, x, k);
    real_substitute(job, f, row, col, 0, transposed, x, k);
    for (size_t i = n; transposed && i-- > 0;) real_swap_rows(x, k, i, (size_t)swaps[i]);
}

static inline int real_is_lower(const real *t, size_t n, size_t row, size_t col) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = i + 1; j < n; j++)
            if (t[i * row + j * col] != 0) return 0;
    return 1;
}
)

FACTORING_CODE(
/* Elimination with partial pivoting, in place. A triangular matrix needs next to none. */
static inline void real_eliminate(const real_job *job, real *f, real *swaps) {
    const size_t n = job->n;
    const int lower = real_is_lower(f, n, n, 1);
    for (size_t i = 0; i < n; i++) {
        swaps[i] = (real)i;
        for (size_t j = 0; lower && j < i; j++)
            if (f[j * n + j] != 0) f[i * n + j] /= f[j * n + j];
    }
    if (lower || real_is_lower(f, n, 1, n)) return;
    for (size_t first = 0, end; first < n; first = end) {
        end = real_block_end(first, n);
        for (size_t j = first; j < end; j++) {
            size_t best = j;
            real largest = 0;
            for (size_t i = j; i < n; i++)
                if (real_size(f[i * n + j]) > largest) best = i, largest = real_size(f[i * n + j]);
            swaps[j] = (real)best;
            real_swap_rows(f, n, j, best);
            real *pivot = f + j * n + j;
            for (size_t i = 1; largest > 0 && i < n - j; i++) {
                pivot[i * n] /= *pivot;
                real_subtract_row(pivot + i * n + 1, pivot[i * n], pivot + 1, end - j - 1);
            }
            real_subtract_product(job, 1, n - end, j - first, f + j * n + first, n, 1,
                                  f + first * n + end, f + j * n + end, n, 0);
        }
        if (end < n)
            real_subtract_product(job, n - end, n - end, end - first, f + end * n + first, n, 1,
                                  f + first * n + end, f + end * n + end, n, 0);
    }
}

/* The power of two that brings x near 1, and so rounds nothing. Adds what it took to `exponent`. */
static inline real real_scale_for(real x, int *exponent) {
    const int most = sizeof(real) == sizeof(float) ? 126 : 1022;
    int own;
    frexp(x, &own);
    own = own > most ? most : own < -most ? -most : own;
    *exponent += own;
    return (real)ldexp(1, -own);
}

/* Copies a to f with its rows, then its columns, scaled to a largest element near 1. Returns the
 * largest sum of a row's sizes, or NaN if a is not finite. */
static inline real real_balance(size_t n, const real *a, real *f, real *rows, int *exponent) {
    real *cols = rows + n, norm = 0;
    for (size_t j = 0; j < n; j++) cols[j] = 0;
    for (size_t i = 0; i < n; i++) {
        real largest = 0;
        for (size_t j = 0; j < n; j++) {
            if (!isfinite(a[i * n + j])) return NAN;
            largest = real_larger(largest, real_size(a[i * n + j]));
        }
        const real scale = rows[i] = real_scale_for(largest, exponent);
        for (size_t j = 0; j < n; j++)
            cols[j] = real_larger(cols[j], real_size(f[i * n + j] = a[i * n + j] * scale));
    }
    for (size_t j = 0; j < n; j++) cols[j] = real_scale_for(cols[j], exponent);
    for (size_t i = 0; i < n; i++) {
        real sum = 0;
        for (size_t j = 0; j < n; j++) sum += real_size(f[i * n + j] *= cols[j]);
        norm = real_larger(norm, sum);
    }
    return norm;
}

/* Estimates the norm of the inverse. One solve turns an irregular vector towards what the inverse
 * stretches most, and a second measures the stretch. */
static inline real real_inverse_norm(const real_job *job, const real *f, real *probe) {
    real norm = 0;
    for (size_t i = 0; i < job->n; i++) probe[i] = (real)(1 + (i + 1) * (i + 7) * 40503 % 65521);
    real_undo(job, f, 1, probe, 1);
    for (size_t i = 0; i < job->n; i++) probe[i] = probe[i] < 0 ? -1 : 1;
    real_undo(job, f, 0, probe, 1);
    for (size_t i = 0; i < job->n; i++)
        norm = isfinite(probe[i]) ? real_larger(norm, real_size(probe[i])) : INFINITY;
    return norm;
}
)

FACTORING_CODE(
/* Whether a pivot is only the rounding error of the terms that were taken from it. */
static inline int real_has_lost_pivot(size_t n, const real *f) {
    for (size_t i = 0; i < n; i++) {
        double terms = 0;
        for (size_t j = 0; j < i; j++) terms += real_size(f[i * n + j] * f[j * n + i]);
        if (real_size(f[i * n + i]) <= (double)n * real_epsilon() * terms) return 1;
    }
    return 0;
}

/* y gets L and U in one matrix, the row swaps, the scales of the rows and columns, the probe, and a
 * summary: whether a is singular, then its determinant as a fraction and a power of two. Several
 * ops may share this, so it is for them to fail. */
static inline const char *real_lu(const real_job *job) {
    const size_t n = job->n;
    real *f = job->y, *swaps = f + n * n, *summary = swaps + 4 * n;
    int exponent = 0, more;
    real norm = real_balance(n, job->a, f, swaps + n, &exponent);
    summary[0] = summary[1] = summary[2] = NAN;
    if (isnan(norm)) return NULL;
    real_eliminate(job, f, swaps);
    double fraction = 1;
    for (size_t i = 0; i < n; i++, exponent += more) {
        fraction = frexp(fraction * f[i * n + i] * ((size_t)swaps[i] == i ? 1 : -1), &more);
        /* Pivots that have grown lose digits just as a large norm does. */
        norm = real_larger(norm, real_size(f[i * n + i]));
    }
    const int singular =
        fraction == 0 || real_epsilon() * norm * real_inverse_norm(job, f, swaps + 3 * n) >= 1;
    summary[0] = (real)singular;
    summary[1] = singular && real_has_lost_pivot(n, f) ? 0 : (real)fraction;
    summary[2] = (real)exponent;
    return NULL;
}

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
    const real *f = job->a, *b = job->b, *rows = f + n * n + n, *cols = rows + n;
    const real *before = job->option ? cols : rows, *after = job->option ? rows : cols;
    real *x = job->y;
    const char *fault = real_fault(rows + 3 * n, 1);
    if (fault) return fault;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < k; j++)
            x[i * k + j] = before[i] * (b ? b[i * k + j] : (real)(i == j));
    real_undo(job, f, job->option, x, k);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < k; j++) x[i * k + j] *= after[i];
    return NULL;
}
)

FACTORING_CODE(
/* Factors the symmetric part of a. It builds Lᵀ, whose rows lie along memory, and then turns it. */
static inline const char *real_cholesky(const real_job *job) {
    const size_t n = job->n;
    const real *a = job->a;
    real *u = job->y;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            const real below = a[i * n + j], above = a[j * n + i];
            if (!isfinite(below) || !isfinite(above)) return "holds NaN or infinity";
            u[i * n + j] = u[j * n + i] = below + (above - below) / 2;
        }
        for (size_t j = 0; j < i; j++) {
            const real gap = real_size(a[i * n + j] - a[j * n + i]);
            const double own = a[i * n + i], other = a[j * n + j];
            if (gap > 0 && gap > 1e-3 * sqrt(fabs(own)) * sqrt(fabs(other)))
                return "is not symmetric";
        }
    }
    const double noise = 2 * sqrt((double)n) * real_epsilon();
    for (size_t first = 0, end; first < n; first = end) {
        end = real_block_end(first, n);
        for (size_t i = first; i < end; i++) {
            real *line = u + i * n + i;
            real_subtract_product(job, 1, n - i, i - first, u + first * n + i, 1, n,
                                  u + first * n + i, line, n, 0);
            if (!(*line > noise * real_size(a[i * n + i]))) return "is not positive definite";
            const real root = *line = (real)sqrt(*line);
            for (size_t j = 1; j < n - i; j++) line[j] /= root;
        }
        if (end < n)
            real_subtract_product(job, n - end, n - end, end - first, u + first * n + end, 1, n,
                                  u + first * n + end, u + end * n + end, n, 1);
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) u[i * n + j] = u[j * n + i], u[j * n + i] = 0;
    return NULL;
}
)

/* clang-format on */
