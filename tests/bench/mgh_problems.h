/* The 35 problems of J. J. Moré, B. S. Garbow and K. E. Hillstrom, "Testing unconstrained
 * optimization software", ACM Transactions on Mathematical Software 7 (1981). The definitions,
 * starts and data tables are theirs. Each is written as a formula of the vector x, where i counts
 * the m residuals from 1, and j the n unknowns. */
#ifndef GW_BENCH_MGH_PROBLEMS_H
#define GW_BENCH_MGH_PROBLEMS_H

#include <stdio.h>

#include <gradweave.h>

typedef struct {
    const char *name;
    size_t n, m;
    const char *start, *residuals;
} mgh_problem;

#define MGH_FULL_RANK "concat(x, 0*i[5:], 0) - 2*sum(x)/m - 1"
#define MGH_RANK_ONE "i*sum(j*x) - 1"
#define MGH_ZERO_ROWS "(i - 1)*(i < m)*sum((j*x)[1:-1]) - 1"
#define MGH_WATSON                                                                                 \
    "t = outer(i[:29]/29, j*0 + 1); P = t^(j - 1); Q = (j - 1)*P/t;"                               \
    "concat(Q@x - (P@x)^2 - 1, [x[0], x[1] - x[0]^2 - 1], 0)"
#define MGH_ALMOST_LINEAR "concat((x + sum(x) - n - 1)[:-1], [prod(x) - 1,], 0)"
#define MGH_NEIGHBOURS "before = concat([0,], x[:-1], 0); after = concat(x[1:], [0,], 0);"

/* Chebyquad has no formula, as its polynomials come from a recurrence. */
static const mgh_problem mgh_problems[] = {
    {"Rosenbrock", 2, 2, "[-1.2, 1]", "[10*(x[1] - x[0]^2), 1 - x[0]]"},
    {"Freudenstein and Roth", 2, 2, "[0.5, -2]",
     "[-13 + x[0] + ((5 - x[1])*x[1] - 2)*x[1], -29 + x[0] + ((x[1] + 1)*x[1] - 14)*x[1]]"},
    {"Powell badly scaled", 2, 2, "[0, 1]",
     "[1e4*x[0]*x[1] - 1, exp(-x[0]) + exp(-x[1]) - 1.0001]"},
    {"Brown badly scaled", 2, 3, "[1, 1]", "[x[0] - 1e6, x[1] - 2e-6, x[0]*x[1] - 2]"},
    {"Beale", 2, 3, "[1, 1]", "[1.5, 2.25, 2.625] - x[0]*(1 - [x[1], x[1]^2, x[1]^3])"},
    {"Jennrich and Sampson", 2, 10, "[0.3, 0.4]", "2 + 2*i - exp(i*x[0]) - exp(i*x[1])"},
    {"Helical valley", 3, 3, "[-1, 0, 0]",
     "turn = atan(x[1]/x[0])/(2*pi) + (x[0] < 0)/2;"
     "[10*(x[2] - 10*turn), 10*(hypot(x[0], x[1]) - 1), x[2]]"},
    {"Bard", 3, 15, "[1, 1, 1]",
     "y = [.14, .18, .22, .25, .29, .32, .35, .39, .37, .58, .73, .96, 1.34, 2.10, 4.39];"
     "y - x[0] - i/((16 - i)*x[1] + min(i, 16 - i)*x[2])"},
    {"Gaussian", 3, 15, "[0.4, 1, 0]",
     "y = [.0009, .0044, .0175, .0540, .1295, .2420, .3521, .3989, .3521, .2420, .1295, .0540, "
     ".0175, .0044, .0009];"
     "x[0]*exp(-x[1]*((8 - i)/2 - x[2])^2/2) - y"},
    {"Meyer", 3, 16, "[0.02, 4000, 250]",
     "y = [34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744, 8261, 7030, 6005, 5147, 4427, "
     "3820, 3307, 2872];"
     "x[0]*exp(x[1]/(45 + 5*i + x[2])) - y"},
    {"Gulf research", 3, 10, "[5, 2.5, 0.15]",
     "t = i/100; y = 25 + (-50*log(t))^(2/3); exp(-abs(y - x[1])^x[2]/x[0]) - t"},
    {"Box three-dimensional", 3, 10, "[0, 10, 20]",
     "t = i/10; exp(-t*x[0]) - exp(-t*x[1]) - x[2]*(exp(-t) - exp(-i))"},
    {"Powell singular", 4, 4, "[3, -1, 0, 1]",
     "[x[0] + 10*x[1], sqrt(5)*(x[2] - x[3]), (x[1] - 2*x[2])^2, sqrt(10)*(x[0] - x[3])^2]"},
    {"Wood", 4, 6, "[-3, -1, -3, -1]",
     "[10*(x[1] - x[0]^2), 1 - x[0], sqrt(90)*(x[3] - x[2]^2), 1 - x[2], sqrt(10)*(x[1] + x[3] - "
     "2), (x[1] - x[3])/sqrt(10)]"},
    {"Kowalik and Osborne", 4, 11, "[0.25, 0.39, 0.415, 0.39]",
     "y = [.1957, .1947, .1735, .1600, .0844, .0627, .0456, .0342, .0323, .0235, .0246];"
     "u = [4, 2, 1, .5, .25, .167, .125, .1, .0833, .0714, .0625];"
     "y - x[0]*(u^2 + u*x[1])/(u^2 + u*x[2] + x[3])"},
    {"Brown and Dennis", 4, 20, "[25, 5, -5, -1]",
     "t = i/5; (x[0] + t*x[1] - exp(t))^2 + (x[2] + x[3]*sin(t) - cos(t))^2"},
    {"Osborne 1", 5, 33, "[0.5, 1.5, -1, 0.01, 0.02]",
     "y = [.844, .908, .932, .936, .925, .908, .881, .850, .818, .784, .751, .718, .685, .658, "
     ".628, .603, .580, .558, .538, .522, .506, .490, .478, .467, .457, .448, .438, .431, .424, "
     ".420, .414, .411, .406];"
     "t = 10*(i - 1); y - x[0] - x[1]*exp(-t*x[3]) - x[2]*exp(-t*x[4])"},
    {"Biggs EXP6", 6, 13, "[1, 2, 1, 1, 1, 1]",
     "t = i/10; y = exp(-t) - 5*exp(-i) + 3*exp(-4*t);"
     "x[2]*exp(-t*x[0]) - x[3]*exp(-t*x[1]) + x[5]*exp(-t*x[4]) - y"},
    {"Osborne 2", 11, 65, "[1.3, 0.65, 0.65, 0.7, 0.6, 3, 5, 7, 2, 4.5, 5.5]",
     "y = [1.366, 1.191, 1.112, 1.013, .991, .885, .831, .847, .786, .725, .746, .679, .608, .655, "
     ".616, .606, .602, .626, .651, .724, .649, .649, .694, .644, .624, .661, .612, .558, .533, "
     ".495, .500, .423, .395, .375, .372, .391, .396, .405, .428, .429, .523, .562, .607, .653, "
     ".672, .708, .633, .668, .645, .632, .591, .559, .597, .625, .739, .710, .729, .720, .636, "
     ".581, .428, .292, .162, .098, .054];"
     "t = (i - 1)/10; y - x[0]*exp(-t*x[4]) - x[1]*exp(-(t - x[8])^2*x[5]) - x[2]*exp(-(t - "
     "x[9])^2*x[6]) - x[3]*exp(-(t - x[10])^2*x[7])"},
    {"Watson", 6, 31, "0*j", MGH_WATSON},
    {"Watson", 9, 31, "0*j", MGH_WATSON},
    {"Watson", 12, 31, "0*j", MGH_WATSON},
    {"Extended Rosenbrock", 10, 10, "[-1.2, 1, -1.2, 1, -1.2, 1, -1.2, 1, -1.2, 1]",
     "concat(10*(x[1::2] - x[::2]^2), 1 - x[::2], 0)"},
    {"Extended Powell singular", 12, 12, "[3, -1, 0, 1, 3, -1, 0, 1, 3, -1, 0, 1]",
     "a = x[::4]; b = x[1::4]; c = x[2::4]; d = x[3::4];"
     "concat(a + 10*b, sqrt(5)*(c - d), (b - 2*c)^2, sqrt(10)*(a - d)^2, 0)"},
    {"Penalty I", 10, 11, "j", "concat(sqrt(1e-5)*(x - 1), [sum(x^2) - 1/4,], 0)"},
    {"Penalty II", 10, 20, "0*j + 0.5",
     "u = exp(x/10); y = exp(j[1:]/10) + exp(j[:-1]/10);"
     "concat([x[0] - 0.2,], sqrt(1e-5)*(u[1:] + u[:-1] - y), sqrt(1e-5)*(u[1:] - exp(-0.1)), "
     "[sum((n - j + 1)*x^2) - 1,], 0)"},
    {"Variably dimensioned", 10, 12, "1 - j/n", "s = sum(j*(x - 1)); concat(x - 1, [s, s^2], 0)"},
    {"Trigonometric", 10, 10, "0*j + 1/n", "n - sum(cos(x)) + i*(1 - cos(x)) - sin(x)"},
    {"Brown almost-linear", 10, 10, "0*j + 0.5", MGH_ALMOST_LINEAR},
    {"Brown almost-linear", 30, 30, "0*j + 0.5", MGH_ALMOST_LINEAR},
    {"Brown almost-linear", 40, 40, "0*j + 0.5", MGH_ALMOST_LINEAR},
    {"Discrete boundary value", 10, 10, "j/(n + 1)*(j/(n + 1) - 1)",
     MGH_NEIGHBOURS "h = 1/(n + 1); 2*x - before - after + h^2*(x + i*h + 1)^3/2"},
    {"Discrete integral equation", 10, 10, "j/(n + 1)*(j/(n + 1) - 1)",
     "t = i/(n + 1); u = (x + t + 1)^3; v = (1 - t)*u;"
     "x + ((1 - t)*cumsum(t*u) + t*(sum(v) - cumsum(v)))/(2*(n + 1))"},
    {"Broyden tridiagonal", 10, 10, "0*j - 1", MGH_NEIGHBOURS "(3 - 2*x)*x - before - 2*after + 1"},
    {"Broyden banded", 10, 10, "0*j - 1",
     "D = outer(i, 0*j + 1) - outer(0*i + 1, j); B = (D <= 5)*(D >= -1)*(D != 0);"
     "x*(2 + 5*x^2) + 1 - B@(x*(1 + x))"},
    {"Linear, full rank", 5, 10, "0*j + 1", MGH_FULL_RANK},
    {"Linear, full rank", 5, 50, "0*j + 1", MGH_FULL_RANK},
    {"Linear, rank 1", 5, 10, "0*j + 1", MGH_RANK_ONE},
    {"Linear, rank 1", 5, 50, "0*j + 1", MGH_RANK_ONE},
    {"Linear, rank 1 with zeros", 5, 10, "0*j + 1", MGH_ZERO_ROWS},
    {"Linear, rank 1 with zeros", 5, 50, "0*j + 1", MGH_ZERO_ROWS},
    {"Chebyquad", 1, 8, "j/(n + 1)", NULL},
    {"Chebyquad", 8, 8, "j/(n + 1)", NULL},
    {"Chebyquad", 9, 9, "j/(n + 1)", NULL},
    {"Chebyquad", 10, 10, "j/(n + 1)", NULL},
};

enum { MGH_PROBLEMS = sizeof mgh_problems / sizeof *mgh_problems, MGH_MOST = 65 };

/* The mean of each shifted Chebyshev polynomial at the x, less its integral from 0 to 1. */
static inline gw_node mgh_chebyquad(gw_node x, size_t m) {
    const gw_node z = gw_shift(gw_scale(x, 2), -1);
    gw_node residuals[MGH_MOST], lower = gw_number(x.graph, 1), polynomial = z;
    for (size_t i = 1; i <= m; i++) {
        residuals[i - 1] = gw_shift(gw_mean(polynomial), i % 2 ? 0 : 1 / (double)(i * i - 1));
        const gw_node higher = gw_sub(gw_scale(gw_mul(z, polynomial), 2), lower);
        lower = polynomial;
        polynomial = higher;
    }
    return gw_stack(m, residuals);
}

/* Makes the variable x, `factor` times as far out as the usual start, and returns the residuals.
 * Where that start is 0, each element of a far one is the factor. */
static inline gw_node mgh_build(gw_graph *graph, const mgh_problem *problem, double factor) {
    double numbers[MGH_MOST];
    for (size_t i = 0; i < MGH_MOST; i++) numbers[i] = (double)i + 1;
    gw_const_tensor(graph, "i", (gw_shape){1, {problem->m}}, numbers);
    gw_const_tensor(graph, "j", (gw_shape){1, {problem->n}}, numbers);
    gw_name(gw_number(graph, (double)problem->n), "n");
    gw_name(gw_number(graph, (double)problem->m), "m");
    const gw_node start = gw_parse(graph, problem->start, NULL);
    const bool is_zero = gw_value(gw_norm(start)) == 0;
    gw_values(is_zero && factor > 1 ? gw_shift(start, factor) : gw_scale(start, factor), problem->n,
              numbers);
    const gw_node x = gw_vector(graph, "x", problem->n, numbers);
    return problem->residuals ? gw_parse(graph, problem->residuals, NULL)
                              : mgh_chebyquad(x, problem->m);
}

#endif
