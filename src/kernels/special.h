/* Functions of one number that libm lacks. C source out prints their text, so they are C99. */
#ifndef GW_KERNELS_SPECIAL_H
#define GW_KERNELS_SPECIAL_H

#include <math.h>

#include "system/system.h"

/* Compiles the code, and keeps it as a string. */
#define GW_WITH_TEXT(name, ...)                                                                    \
    __VA_ARGS__ __attribute__((unused)) static const char name[] = #__VA_ARGS__

static inline double log_gamma(double x) { return gw_log_gamma(x); }
__attribute__((unused)) static const char log_gamma_text[] =
    "static inline double log_gamma(double x) { return lgamma(x); }";

/* clang-format off */

GW_WITH_TEXT(polygamma_text,
    /* B₂ₘ / (2m)! */
    static const double bernoulli_terms[] = {
        1. / 12, -1. / 720, 1. / 30240, -1. / 1209600, 1. / 47900160, -691. / 1307674368000,
        1. / 74724249600, -3617. / 10670622842880000};

    /* n! Σₖ (x + k)⁻ⁿ⁻¹ for x > 0: the first terms, and the rest by Euler-Maclaurin.
     * For n = 0 it is −ψ(x). */
    static inline double hurwitz_sum(double x, int n) {
        double sum = 0, term = 0, integral = 0;
        for (;;) {
            term = 1 / x;
            for (int j = 1; j <= n; j++) integral = term, term *= j / x;
            if (x >= 10 + 2 * n) break;
            sum += term, x += 1;
        }
        double rest = term / 2;
        term *= (n + 1) / x;
        for (int m = 0; m < 8; m++) {
            rest += bernoulli_terms[m] * term;
            term *= (n + 2 * m + 2) / x * (n + 2 * m + 3) / x;
        }
        return sum + (rest + (n ? integral : -log(x)));
    }

    /* Below 0, the sum over all whole k repeats with period 1. */
    static inline double polygamma(double x, double order) {
        const int n = (int)order;
        const double sign = n % 2 ? 1 : -1, below = floor(x);
        if (isnan(x) || (isinf(x) && x < 0)) return NAN;
        if (x > 0) return sign * hurwitz_sum(x, n);
        if (x == below) return n % 2 ? INFINITY : x == 0 ? copysign(INFINITY, -x) : NAN;
        return sign * hurwitz_sum(x - below, n) + hurwitz_sum(below + 1 - x, n) - hurwitz_sum(1 - x, n);
    }
);

GW_WITH_TEXT(normal_tail_text,
    /* e^(−factor · x²), without the rounding of x². */
    static inline double bell_curve(double x, double factor) {
        return fabs(x) > 40 ? 0 : exp(-factor * x * x) * (1 - factor * fma(x, x, -x * x));
    }

    /* φ/Φ = h₁ − x, where hₖ = k / (hₖ₊₁ − x). Far to the left, the continued fraction converges
     * quickly. Elsewhere, the same relation is stable forward. */
    static inline double inverse_mills(double x, double order) {
        const int k = (int)order;
        const double u = x * -0.70710678118654752, scale = 0.79788456080286536;
        double h = 0;
        if (isnan(x)) return x;
        if (x < (k ? -1.5 : -12)) {
            const double root = sqrt((double)k) - 19 / x;
            for (int j = (int)(root * root) + 12; j > 0 && j >= k; j--) h = j / (h - x);
            return k ? h : h - x;
        }
        h = scale * (x < 0 ? bell_curve(u, 1) : bell_curve(x, 0.5)) / erfc(u);
        for (int j = 0; j < k; j++) h = (j ? j / h : h) + x;
        return h;
    }

    static inline double log_normal_cdf(double x) {
        if (isnan(x)) return x;
        if (x > 0) return log1p(-0.39894228040143268 * bell_curve(x, 0.5) / inverse_mills(-x, 0));
        return -0.5 * x * x - (0.91893853320467274 + log(inverse_mills(x, 0)));
    }
);

/* clang-format on */

#endif
