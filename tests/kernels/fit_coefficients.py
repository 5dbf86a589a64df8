#!/usr/bin/env python3
"""Prints src/kernels/coefficients.h, before clang-format. Needs mpmath.

Each fit is weighted least squares at Chebyshev points. Lawson's iteration then moves the weight
to where the error is largest, which approaches the minimax fit. The errors go to stderr.
"""

import re
import sys

import mpmath as mp

mp.mp.dps = 60
BITS = {"float": 24, "double": 53}


def chebyshev_points(low, high, count=90):
    return [low + (high - low) * (1 - mp.cospi(mp.mpf(2 * i + 1) / (2 * count))) / 2
            for i in range(count)]


def value_at(terms, x):
    return mp.polyval(terms[::-1], x)


def fit(f, weight, points, n_above, n_below=0):
    """P with n_above terms, and Q = 1 + n_below more, such that weight · (P/Q − f) is small."""
    values, weights = [f(x) for x in points], [weight(x) for x in points]
    rows = [[x**k for k in range(n_above)] + [-y * x**(k + 1) for k in range(n_below)]
            for x, y in zip(points, values)]
    emphasis, below = [1] * len(points), [1]
    for turn in range(10):
        scales = [mp.sqrt(e) * w / value_at(below, x) for e, w, x in zip(emphasis, weights, points)]
        columns = [[s * term for s, term in zip(scales, column)] for column in zip(*rows)]
        wanted = [s * y for s, y in zip(scales, values)]
        with mp.workdps(120):
            terms = list(mp.lu_solve([[mp.fdot(a, b) for a in columns] for b in columns],
                                     [mp.fdot(a, wanted) for a in columns]))
        above, below = terms[:n_above], [1] + terms[n_above:]
        errors = [abs(w * (value_at(above, x) / value_at(below, x) - y))
                  for w, x, y in zip(weights, points, values)]
        if turn >= 3 or not n_below:
            emphasis = [e * error / max(errors) for e, error in zip(emphasis, errors)]
    return above, below, max(errors)


def put(name, kind, terms):
    with mp.workprec(BITS[kind]):
        numbers = [float(+mp.mpf(term)) for term in terms]
    digits = [f"{x:.9g}" if kind == "float" else repr(x) for x in numbers]
    print(f"static const double {name}_{kind}[] = {{{', '.join(digits)}}};")


def table(name, comment, f, weight, points, counts, first=(), ratio=False):
    print(f"\n/* {comment} */")
    for kind, count in zip(BITS, counts):
        above, below, error = fit(f, weight, points, count, count - 1 if ratio else 0)
        print(f"{name} {kind}: {float(error * 2**BITS[kind]):.3f} ulp", file=sys.stderr)
        put(name + "_terms", kind, [*first, *above])
        if ratio:
            put(name + "_divisor_terms", kind, below)


def odd_table(name, comment, f, limit, counts):
    """f(x) = x + x·z·P(z), where z = x²."""
    table(name, comment, lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
          lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)), chebyshev_points(0, limit**2), counts)


def half_pi_parts(widths):
    parts = []
    for width in widths:
        with mp.workprec(200):
            rest = mp.pi / 2 - mp.fsum(parts)
        with mp.workprec(width):
            parts.append(+rest)
    return ", ".join(re.sub("0+p", "p", float(part).hex()) for part in parts)


def erfcx(x):
    return mp.erfc(x) * mp.exp(x * x)


def gamma_ratio(x):
    return mp.loggamma(1 + x) / (x * (x - 1))


def stirling_rest(x):
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def log_by_atanh(t):
    return 2 * mp.atanh(t / 2)


print("""/* Polynomials P and Q, lowest power first, where z = x². The errors of the fits are well under
 * one rounding. tests/kernels/fit_coefficients.py derives them. */
#ifndef GW_KERNELS_COEFFICIENTS_H
#define GW_KERNELS_COEFFICIENTS_H""")

table("exp", "eˣ = P(x) for |x| ≤ ½ ln 2.", lambda x: (mp.expm1(x) - x) / x**2,
      lambda x: abs(x**2 / mp.expm1(x)), chebyshev_points(-0.35, 0.35), (5, 10), first=(1, 1))
odd_table("log", "2 atanh(x/2) = x + xz P(z) for |x| ≤ 0.344.", log_by_atanh, 0.344, (3, 7))
table("long_log", "The same is x + xz/12 + xz² P(z), to ten more bits.",
      lambda z: (log_by_atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 12) / z**2,
      lambda z: 1024 * z**2, chebyshev_points(0, 0.344**2), (3, 7))
odd_table("sin", "sin x = x + xz P(z) for |x| ≤ 0.8.", mp.sin, 0.8, (3, 7))
table("cos", "cos x = 1 + z P(z) for |x| ≤ 0.8.", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
      lambda z: z / mp.cos(mp.sqrt(z)), chebyshev_points(0, 0.8**2), (4, 7))
odd_table("asin", "asin x = x + xz P(z) for |x| ≤ ½.", mp.asin, 0.5, (5, 12))
odd_table("atan", "atan x = x + xz P(z) for |x| ≤ 1.", mp.atan, 1, (8, 20))
table("erf", "erf x = x + x P(z) for |x| ≤ 1.", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
      lambda z: 1, chebyshev_points(0, 1), (7, 12))
table("erfc", "erfc x = e⁻ᶻ / (1 + 2x − x P(x)/Q(x)) for x ≥ 0.",
      lambda x: 2 - (1 / erfcx(x) - 1) / x, lambda x: x / (1 / erfcx(x) - 1),
      [3 * u / (1 - u) for u in chebyshev_points(0, 1)], (6, 11), ratio=True)
odd_table("sin_pi", "sin(πx)/π = x + xz P(z) for |x| ≤ ½.", lambda x: mp.sinpi(x) / mp.pi, 0.5,
          (4, 8))
table("lgamma", "ln Γ(1 + x) = x(x − 1) P(x)/Q(x) for 0 ≤ x ≤ 7.", gamma_ratio,
      lambda x: 1 / gamma_ratio(x), [mp.expm1(u) for u in chebyshev_points(0, mp.log(8))], (5, 10),
      ratio=True)
table("stirling", "ln Γ(1/x) = (1/x − ½) ln(1/x) − 1/x + ½ ln 2π + x P(z) for 0 < x ≤ ⅛.",
      lambda z: stirling_rest(1 / mp.sqrt(z)) / mp.sqrt(z), lambda z: mp.sqrt(z) / 8,
      chebyshev_points(0, 1 / 64), (2, 5))

print(f"""
/* π/2 as a sum. The product of any part but the last with a whole number is exact, up to 2¹³
 * for float and 2¹⁷ for double. A fused multiply-add needs no such care. */
static const double half_pi_float[] = {{{half_pi_parts([11, 11, 11, 24])}}};
static const double half_pi_fused_float[] = {{{half_pi_parts([24, 24, 24])}}};
static const double half_pi_double[] = {{{half_pi_parts([36, 36, 53])}}};

#endif""")
