/* The functions of libm that target.h renames. mingw reduces angles with a short π, raises to whole
 * powers by multiplying, and lets acosh cancel near 1. */
#include "system/target.h"

#ifdef GW_REPLACES_LIBM
#include <fenv.h>
#include <math.h>

/* Windows has good ones in its own C library, which mingw's hide. These names still reach them. */
extern double (*const system_sine)(double) __asm__("__imp_sin");
extern double (*const system_cosine)(double) __asm__("__imp_cos");
extern double (*const system_tangent)(double) __asm__("__imp_tan");
extern double (*const system_power)(double, double) __asm__("__imp_pow");

double sin(double x) { return system_sine(x); }
double cos(double x) { return system_cosine(x); }
double tan(double x) { return system_tangent(x); }
double pow(double x, double y) { return system_power(x, y); }

/* mingw's turns traps on, so that the next overflow would end the program. */
int fesetexceptflag(const fexcept_t *flags, int which) {
    return feclearexcept(which) || feraiseexcept(*flags & which);
}

double acosh(double x) {
    if (isless(x, 1)) return NAN;
    const double above = x - 1;
    return isless(x, 0x1p28) ? log1p(above + sqrt(above * (x + 1))) : log(x) + M_LN2;
}
#endif
